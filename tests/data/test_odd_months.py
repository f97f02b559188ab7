"""Real months have oddities that the simulated one lacks. The chapters that load a month must run on them."""

import subprocess
import sys
from pathlib import Path

import jupytext
import polars as pl
import pytest

from course_lib import datasets

BOOK = Path(__file__).parents[2] / "book" / "large-data"


@pytest.mark.parametrize("chapter", ["18-parquet-arrow-polars", "19-taxi-model"])
def test_a_month_with_null_columns_and_missing_zones(tmp_path, monkeypatch, chapter):
    monkeypatch.setenv("COURSE_DATA", str(tmp_path))
    zone = pl.when(pl.int_range(pl.len()) % 50 > 0).then(pl.col("PULocationID").cast(pl.Int32))
    month = pl.read_parquet(datasets.simulate_taxi(40_000))
    month = month.with_columns(zone, congestion_surcharge=None, airport_fee=None)
    month.write_parquet(tmp_path / "yellow_tripdata_2018-01.parquet")
    cells = [cell.source for cell in jupytext.read(BOOK / f"{chapter}.md").cells if cell.cell_type == "code"]
    monkeypatch.setenv("MPLBACKEND", "Agg")
    code = "\n".join([*cells, "assert real"]).encode()
    subprocess.run([sys.executable, "-W", "error", "-"], input=code, check=True)
