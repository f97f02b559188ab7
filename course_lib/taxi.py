"""From New York's official yellow-cab files to the columns of the taxi model.

The steps only build a Polars query. Rows are read when it is collected or fitted, batch by batch, so the
same code serves ten thousand trips and a billion.
"""

import glob
import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import polars as pl

FORMULA = "log_duration ~ log_distance + weekday + pu_hour + pu_loc"
WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
HOURS = tuple(str(hour) for hour in range(24))
LAST_ZONE = 265

#: The columns that the model needs. Their types in the files change over the years.
COLUMNS = pl.Schema(
    {
        "tpep_pickup_datetime": pl.Datetime("us"),
        "tpep_dropoff_datetime": pl.Datetime("us"),
        "trip_distance": pl.Float64(),
        "PULocationID": pl.Int64(),
    }
)

Files: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Trips: TypeAlias = Files | pd.DataFrame | pl.DataFrame | pl.LazyFrame


def prepare(trips: Trips, zones: Sequence[int] | None = None) -> pl.LazyFrame:
    """The plausible trips, with the response and the covariates of `FORMULA`.

    `trips` is a Parquet path, a glob, a list of them, or a frame with the official columns. The pickup
    `zones` keep a level of their own and the rest become "Other". If none are given, one pass over the
    trips finds the `busiest_zones`.

    >>> from course_lib import datasets
    >>> prepare(datasets.taxi_sample()).collect().shape
    (9878, 7)
    """
    trips = scan(trips)
    zones = busiest_zones(trips) if zones is None else sorted(set(zones))
    return add_model_columns(keep_plausible(trips), zones)


def keep_plausible(trips: pl.LazyFrame) -> pl.LazyFrame:
    """Add `duration` in minutes, and keep trips of plausible time and length."""
    elapsed = pl.col("tpep_dropoff_datetime") - pl.col("tpep_pickup_datetime")
    return trips.with_columns(duration=elapsed.dt.total_seconds() / 60).filter(
        pl.col("duration").is_between(1, 120),
        pl.col("trip_distance").is_between(0.2, 100),
        pl.col("PULocationID").is_not_null(),
    )


def add_model_columns(trips: pl.LazyFrame, zones: Sequence[int]) -> pl.LazyFrame:
    """Take logarithms, and turn the pickup's time and place into categories."""
    pickup = pl.col("tpep_pickup_datetime")
    zone = pl.col("PULocationID").clip(0, LAST_ZONE + 1)
    lumped = [str(z) if z in zones else "Other" for z in range(LAST_ZONE + 2)]
    return trips.select(
        "duration",
        "trip_distance",
        log_duration=pl.col("duration").log(),
        log_distance=pl.col("trip_distance").log(),
        weekday=look_up(pickup.dt.weekday() % 7, WEEKDAYS),
        pu_hour=look_up(pickup.dt.hour(), HOURS),
        pu_loc=look_up(zone, lumped, levels=[*map(str, zones), "Other"]),
    )


def look_up(position: pl.Expr, labels: Sequence[str], levels: Sequence[str] | None = None) -> pl.Expr:
    """`labels[position]` as a category. Indexing a small table is several times faster than making text."""
    return pl.lit(pl.Series(labels, dtype=pl.Enum(levels or labels))).gather(position)


def busiest_zones(trips: Trips, count: int = 37) -> list[int]:
    """The `count` pickup zones with the most plausible trips, in the order of their numbers.

    In January 2018, 37 zones have 100,000 trips or more. A number of zones, unlike a number of trips, gives
    a model of the same size for a sample, a month or a decade.
    """
    busiest = (
        keep_plausible(scan(trips))
        .group_by("PULocationID")
        .len()
        .filter(pl.col("PULocationID").is_between(1, LAST_ZONE))
        .sort("len", "PULocationID", descending=[True, False])
        .head(count)
    )
    return sorted(busiest.collect(engine="streaming")["PULocationID"])


def scan(trips: Trips) -> pl.LazyFrame:
    """The `COLUMNS` of any official files from 2011 on, or of a frame, as one lazy table."""
    if isinstance(trips, pd.DataFrame):
        trips = pl.from_pandas(trips)
    if isinstance(trips, pl.DataFrame | pl.LazyFrame):
        _check_columns("The table", trips.collect_schema())
        return trips.lazy().select(COLUMNS.names()).cast(COLUMNS)
    files = _files(trips)
    schemas = {file: _schema(file) for file in set(files)}
    alike = [(schema, list(run)) for schema, run in groupby(files, schemas.get)]
    return pl.concat(
        pl.scan_parquet(run, glob=False, schema=schema, extra_columns="ignore").cast(COLUMNS) for schema, run in alike
    )


def _schema(file: Path) -> dict[str, pl.DataType]:
    """The file's own types of the `COLUMNS`, or a ValueError that names it."""
    try:
        schema = pl.scan_parquet(file, glob=False).collect_schema()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise ValueError(f"{file.name} is cut short or is not a Parquet file: download it again.") from error
    _check_columns(file.name, schema)
    return {column: schema[column] for column in COLUMNS}


def _check_columns(name: str, schema: pl.Schema) -> None:
    if "Start_Lon" in schema or "pickup_longitude" in schema:
        raise ValueError(
            f"{name} gives coordinates and no zone ids, like all files of 2009 and 2010: use 2011 or later."
        )
    if missing := [column for column in COLUMNS if column not in schema]:
        raise ValueError(f"{name} has no {', '.join(missing)}: use the official yellow-cab columns.")
    for column, dtype in COLUMNS.items():
        # Text would be refused late and obscurely, and a time zone would move every trip to another hour.
        if dtype == pl.Datetime and schema[column] not in (dtype, pl.Datetime("ms"), pl.Datetime("ns")):
            raise ValueError(
                f"{name} has {column} as {schema[column]}: give New York's local time, as timestamps "
                "without a time zone."
            )


def _files(patterns: Files) -> list[Path]:
    files = []
    for pattern in [patterns] if isinstance(patterns, str | os.PathLike) else patterns:
        path = Path(pattern).expanduser()
        matches = [path] if path.is_file() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not matches or any(match.is_dir() for match in matches):
            raise ValueError(f"{pattern} names no file: give Parquet files, or a glob such as 'taxi/*.parquet'.")
        files += matches
    if not files:
        raise ValueError("The list of taxi files is empty: give at least one Parquet file.")
    return files
