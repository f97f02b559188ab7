"""Every source of data gives the in-memory fit, and a broken one is named."""

import os
import signal
import threading
import time
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from distributed import Client

from course_lib import datasets, drop1, glm, lm
from course_lib._engine import design, matrix, parquet, sources, threads
from course_lib._formula import tally

FORMULA = "price ~ ns(log(carat), df=3) + poly(noisy, 4) + I(table - table.mean()) + cut * x + text + grade"
close = np.testing.assert_allclose


@pytest.fixture(scope="module")
def data():
    """Sorted, so that no chunk has all the levels or the whole range, and with gaps."""
    d = datasets.diamonds().sort_values(["cut", "carat"], ignore_index=True)
    d["noisy"] = d.depth + np.random.default_rng(0).normal(size=len(d))
    d["text"] = d.color.astype(str).where(d.index % 1000 > 0)
    d["grade"] = pd.Categorical(d.clarity.cat.codes)
    d.loc[20_000:27_999, "carat"] = np.nan
    return d


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("données [1]")
    for i, start in enumerate(range(0, len(data), 14_000)):
        part = data[start : start + 14_000]
        part.assign(cut=part.cut.cat.remove_unused_categories()).to_parquet(folder / f"{i}.parquet")
    data[:0].to_parquet(folder / "empty.parquet")
    return folder


@pytest.fixture(scope="module")
def cluster():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        yield client


@pytest.fixture(scope="module")
def expected(data):
    return lm(FORMULA, data, weights="1 / carat"), glm(FORMULA, data, "gamma", offset="log(table)")


def assert_same_fits(source, data, expected):
    fits = lm(FORMULA, source, weights="1 / carat"), glm(FORMULA, source, "gamma", offset="log(table)")
    for fit, other in zip(fits, expected, strict=True):
        pd.testing.assert_series_equal(fit.coef, other.coef, rtol=1e-7)
        close(fit.se, other.se, rtol=1e-7)
        close([fit.deviance, fit.null_deviance, fit.aic], [other.deviance, other.null_deviance, other.aic], rtol=1e-10)
        assert (fit.nobs, fit.n_dropped) == (other.nobs, other.n_dropped)
        close(fit.predict(source), other.predict(data), rtol=1e-6)
    assert fits[0].summary() == expected[0].summary()


def polars_frame(data):
    frame = pl.from_pandas(data.astype({"grade": str}))
    return frame.with_columns(pl.col("cut").cast(pl.Enum(data.cut.cat.categories)), pl.col("text").cast(pl.Categorical))


@pytest.mark.parametrize("kind", ["pandas", "arrow", "polars", "lazy", "folder", "list", "polars file", "dask"])
def test_sources_agree(kind, data, folder, expected, monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "CHUNK_ROWS", 9000)
    monkeypatch.setattr(matrix, "HELD_VALUES", 0 if kind == "folder" else 2**24)
    source = {
        "pandas": lambda: data,
        "arrow": lambda: pa.table(data),
        "polars": lambda: polars_frame(data),
        "lazy": lambda: polars_frame(data).lazy(),
        "folder": lambda: folder,
        "list": lambda: sorted(folder.iterdir()),
        "polars file": lambda: polars_frame(data).write_parquet(tmp_path / "a.parquet") or str(tmp_path / "*.parquet"),
        "dask": lambda: dd.from_pandas(data, npartitions=3),
    }[kind]()
    assert_same_fits(source, data, expected)


def test_on_a_cluster(cluster, data, expected):
    assert_same_fits(dd.from_pandas(data, npartitions=3), data, expected)


def test_inference_on_a_cluster(cluster, data):
    data = data[["price", "x", "cut", "table"]][::20]
    frame = dd.from_pandas(data, npartitions=2)
    fit, other = (glm("price ~ x + cut", rows, "poisson", cluster="table") for rows in (frame, data))
    close(fit.se, other.se, rtol=1e-7)
    close(fit.diagnose(frame), other.diagnose(data), rtol=1e-5, atol=1e-4)
    close(drop1(lm("price ~ x", frame), frame), drop1(lm("price ~ x", data), data), rtol=1e-7)


def test_a_killed_worker_changes_nothing(cluster, data, tmp_path):
    marker = tmp_path / "running"

    def stall_once(part):
        if part.index[0] == 0 and not marker.exists():
            marker.with_suffix(".new").write_text(str(os.getpid()))
            marker.with_suffix(".new").rename(marker)
            time.sleep(60)
        return part

    def kill():
        for _ in range(600):
            if marker.exists():
                return os.kill(int(marker.read_text()), getattr(signal, "SIGKILL", signal.SIGTERM))
            time.sleep(0.05)

    frame = dd.from_pandas(data[["price", "depth", "cut"]], npartitions=4)
    calm = lm("price ~ depth + cut", frame)
    killer = threading.Thread(target=kill)
    killer.start()
    fit = lm("price ~ depth + cut", frame.map_partitions(stall_once, meta=frame))
    killer.join()
    assert int(marker.read_text()) not in cluster.run(os.getpid).values()
    assert fit.coef.equals(calm.coef)


def test_only_needed_columns_are_read_and_a_large_linear_model_reads_them_once(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.normal(size=(300_000, 3)), columns=["y", "x", "other"]).to_parquet(tmp_path / "a.parquet")
    reads, read = [], parquet.Files.batches
    monkeypatch.setattr(parquet.Files, "batches", lambda self, *args: reads.append(args[0]) or read(self, *args))
    lm("y ~ x", tmp_path / "a.parquet")
    assert reads == [["y", "x"]]


def test_broken_sources_are_named(data, tmp_path):
    data[["price", "carat"]].to_parquet(tmp_path / "a.parquet")
    whole = (tmp_path / "a.parquet").read_bytes()
    with pytest.raises(ValueError, match=r"No Parquet file matches .*nothing\*"):
        lm("price ~ carat", str(tmp_path / "nothing*"))
    for broken in (whole[:1000], b"price,carat\n1,2\n", whole[:4] + bytes(5000) + whole[5004:]):
        (tmp_path / "b.parquet").write_bytes(broken)
        listed = pl.scan_parquet([tmp_path / "b.parquet", tmp_path / "a.parquet"]).filter(pl.col("price") > 0)
        for source in (tmp_path, pl.scan_parquet(tmp_path / "*.parquet"), listed):
            with pytest.raises(ValueError, match="b.parquet is not a readable Parquet file"):
                lm("price ~ carat", source)
        with pytest.raises(ValueError, match="b.parquet"):
            lm("price ~ carat", dd.read_parquet(tmp_path))
    with pytest.raises(ValueError, match="could not be read.*cost"):
        lm("price ~ carat", pl.scan_parquet(tmp_path / "a.parquet").with_columns(price=pl.col("cost")))
    data[["price"]].to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ValueError, match="b.parquet has no column `carat`"):
        lm("price ~ carat", tmp_path)
    data[["price", "carat"]].astype({"carat": str}).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ValueError, match="`carat` is text in only some files.*b.parquet"):
        lm("price ~ C(carat)", tmp_path)
    data[["price", "carat"]].astype({"carat": "category"}).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ValueError, match="`carat` holds numbers in some chunks and labels in others"):
        lm("price ~ carat", tmp_path)


def test_faults_are_counted_over_all_chunks(data, folder):
    with pytest.raises(ValueError, match=f"in {(data.z == 0).sum()} rows"):
        lm("price ~ log(z)", folder)
    with pytest.raises(ValueError, match="the data is empty"):
        lm("price ~ cut", pl.from_pandas(data).lazy().filter(pl.col("price") < 0))


def test_quantiles_that_would_fill_memory_are_refused_with_the_remedy(folder, monkeypatch):
    monkeypatch.setattr(tally, "MAX_DISTINCT", 1000)
    monkeypatch.setattr(sources, "CHUNK_ROWS", 7000)
    with pytest.raises(ValueError, match="give knots="):
        lm("price ~ ns(noisy, df=3)", folder)
    assert len(lm("price ~ ns(noisy, knots=[60, 62])", folder).coef) == 4


def test_only_a_long_fit_shows_progress(folder, monkeypatch, capsys):
    monkeypatch.setattr(threads, "QUIET_SECONDS", 600)
    lm("price ~ carat", folder)
    assert not "".join(capsys.readouterr())
    monkeypatch.setattr(threads, "QUIET_SECONDS", 0)
    lm("price ~ carat", folder)
    assert "chunk" in "".join(capsys.readouterr())


def watched(frame, change):
    """A query whose rows go through `change(rows, how often they were read before)`, and the list of their numbers."""
    counts = []

    def read(rows):
        counts.append(len(rows))
        return change(rows, len(counts) - 1)

    return frame.lazy().map_batches(read, slice_pushdown=False, projection_pushdown=False), counts


@pytest.fixture(scope="module")
def many():
    rng, n = np.random.default_rng(0), 300_000
    g = pl.Series(np.sort(rng.choice(list("abc"), n)))
    return pl.DataFrame({"x": rng.normal(size=n), "y": rng.poisson(2, n), "g": g, "e": g.cast(pl.Enum(list("abc")))})


@pytest.mark.parametrize(
    ("formula", "errors", "passes"),
    [("y ~ x + e", {}, 1), ("y ~ x + g", {}, 2), ("y ~ x + e", {"cov": "HC3"}, 2), ("y ~ x + e", {"cluster": "g"}, 2)],
)
def test_a_stream_is_read_once_if_its_start_has_every_level_and_once_more_for_robust_errors(
    many, formula, errors, passes
):
    query, counts = watched(many, lambda rows, read: rows)
    close(lm(formula, query, **errors).table(), lm(formula, many, **errors).table(), rtol=1e-7)
    assert counts[1:] == [len(many)] * passes  # after a look at the first rows


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows[1:],
        lambda rows: rows.with_columns(pl.col("x").reverse()),
        lambda rows: rows.with_columns(pl.col("e").reverse()),
        lambda rows: rows.with_columns(pl.col("y") + (pl.int_range(pl.len()) == 9)),
    ],
)
def test_a_query_that_changes_between_passes_is_an_error(many, change):
    query, _ = watched(many, lambda rows, read: change(rows) if read >= 2 else rows)
    with pytest.raises(ValueError, match="changed between two passes"):
        glm("y ~ x + e", query, "poisson")


def test_a_query_may_give_its_rows_in_any_order(many):
    query, _ = watched(many, lambda rows, read: rows.sample(fraction=1, shuffle=True, seed=read))
    close(glm("y ~ x + e", query, "poisson").table(), glm("y ~ x + e", many, "poisson").table(), rtol=1e-7)


def test_a_file_that_changes_between_passes_is_an_error(many, tmp_path, monkeypatch):
    many.write_parquet(path := tmp_path / "a.parquet")
    read = parquet.Files.batches

    def read_and_rewrite(self, *args):
        yield from read(self, *args)
        many.with_columns(x=pl.col("x") + 1).write_parquet(path)

    monkeypatch.setattr(parquet.Files, "batches", read_and_rewrite)
    with pytest.raises(ValueError, match="a.parquet changed during the fit"):
        lm("y ~ center(x)", path)


def test_a_spline_takes_the_memory_of_a_chunk(monkeypatch):
    monkeypatch.setattr(design, "BLOCK_ROWS", 2**15)
    monkeypatch.setattr(threads, "THREADS", 2)
    d = pd.DataFrame(np.random.default_rng(0).normal(size=(400_000, 2)), columns=["x", "y"])
    lm("y ~ ns(x, df=2)", d[:99])  # so that its imports are not counted
    tracemalloc.start()
    lm("y ~ ns(x, df=30)", d)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(d) * 30 * 8 / 3  # of what the columns would take


def test_rare_levels_and_gaps_in_a_polars_category_are_found(many):
    rows = pl.int_range(pl.len())
    rare = pl.when(rows == 7).then(pl.lit("Rare")).when(rows == 200_001).then(pl.lit("z")).when(rows != 9).then("g")
    for kind in (pl.String, pl.Categorical):
        frame = many.with_columns(g=rare.cast(kind))
        expected = lm("y ~ g", frame.with_columns(pl.col("g").cast(pl.String)).to_pandas())
        pd.testing.assert_series_equal(lm("y ~ g", frame).coef, expected.coef)
