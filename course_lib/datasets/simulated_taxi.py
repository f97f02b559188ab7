"""A simulated stand-in for a month of taxi trips, made from the shipped sample and published figures.

Each simulated trip borrows its hour, zones and payment from a trip of the sample, its "donor". Its minute and
distance are drawn near the donor's. Its log duration is the published regression's prediction, plus most of
the donor's residual, plus fresh noise.
"""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from course_lib._files import replacing
from course_lib.datasets import published
from course_lib.datasets.shipped import FILES
from course_lib.datasets.store import folder

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 2**19
MAX_ROWS = 200_000_000
SAMPLE = FILES / "taxi_sample.parquet"
LOG_DISTANCE_SD = 0.663356 / 0.740956  # H2O's standardised coefficient over the plain one
JITTER_SD = 0.1
NOISE_SD = 0.1
OUTSIDE_MONTH = 10 / 360_000  # Meters with a wrong clock, as counted in three years of sampled trips
FARE_PARTS = ["extra", "mta_tax", "tip_amount", "tolls_amount", "improvement_surcharge"]


def simulate_taxi(rows: int = published.TAXI_ROWS, *, seed: int = 0) -> Path:
    """The path of a Parquet file of simulated trips in January 2018, with the 19 official columns.

    By default it has as many rows as the real month, and the same share of implausible ones. The published
    coefficients are built into it, so the file shows how a method scales, and nothing new about taxis.
    It is written once, to the data folder, and takes about 12 bytes a row.
    """
    if not isinstance(rows, int | np.integer) or not 1 <= rows <= MAX_ROWS:
        raise ValueError(f"rows must be a whole number from 1 to {MAX_ROWS:,}, not {rows!r}.")
    path = folder() / f"simulated_taxi_{rows}_seed{seed}_{_fingerprint()}.parquet"
    if not path.is_file():
        try:
            with replacing(path) as draft:
                _write(draft, rows, np.random.default_rng(seed))
        except PermissionError:
            # Windows will not replace a file that another process has just finished and is now reading.
            if not path.is_file():
                raise
    return path


def _fingerprint() -> str:
    """Changes with anything that the trips are made from, so that an old file is never taken for new."""
    inputs = [Path(__file__), Path(published.__file__), FILES / "published.csv", SAMPLE]
    return hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:8]


def _write(path: Path, rows: int, rng: np.random.Generator) -> None:
    import pyarrow.parquet as pq

    sample = pq.read_table(SAMPLE).sort_by("tpep_pickup_datetime")
    donors = _donors(sample)
    edges = donors["share"].cumsum().to_numpy()[:-1]
    schema = sample.schema.with_metadata({"simulated": "These are not real trips."})
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for start in range(0, rows, BATCH_ROWS):
            row = np.arange(start, min(start + BATCH_ROWS, rows))
            # One draw from each of `rows` equal slices: donors get their shares, and time runs forward.
            donor = np.searchsorted(edges, (row + rng.random(len(row))) / rows)
            writer.write_table(_trips(sample, donors, donor, rng))


def _trips(sample: "pa.Table", donors: pd.DataFrame, donor: np.ndarray, rng: np.random.Generator) -> "pa.Table":
    import pyarrow as pa

    n = len(donor)
    pickup = donors["hour"].to_numpy("datetime64[s]")[donor] + rng.integers(3600, size=n).astype("m8[s]")
    order = pickup.argsort(kind="stable")
    pickup, donor = pickup[order], donor[order]
    pickup[rng.random(n) < OUTSIDE_MONTH] -= np.timedelta64(52, "W")
    given = {name: values.to_numpy()[donor] for name, values in donors.select_dtypes("number").items()}

    miles = np.exp(given["log_distance"] + JITTER_SD * rng.standard_normal(n)).clip(0.2, 100)
    miles = np.where(given["VendorID"] == 1, miles.round(1), miles.round(2))  # as the two vendors' meters do
    longest = np.log(120)
    mean = (given["level"] + given["slope"] * np.log(miles)).clip(0, longest)
    error = NOISE_SD * rng.standard_normal(n)
    # Cutting both tails alike keeps the trip inside the filter and leaves its mean where it was.
    room = np.minimum(mean, longest - mean)
    minutes = np.exp(mean + error.clip(-room, room))

    dirty = given["dirty"] == 1
    miles = np.where(dirty, given["trip_distance"], miles)
    minutes = np.where(dirty, given["duration"], minutes)
    # The sample's fares at the standard rate follow this line, in steps of 50 cents.
    fare = np.where(dirty, given["fare_amount"], ((2.6 + 2.27 * miles + 0.24 * minutes) * 2).round() / 2)
    drawn = {
        "tpep_pickup_datetime": pickup,
        "tpep_dropoff_datetime": pickup + (minutes * 60).round().astype("m8[s]"),
        "trip_distance": miles,
        "fare_amount": fare,
        "total_amount": (fare + given["other_charges"]).round(2),
    }
    columns = {name: drawn[name] if name in drawn else sample[name].take(donor) for name in sample.column_names}
    return pa.table(columns).cast(sample.schema)


def _donors(sample: "pa.Table") -> pd.DataFrame:
    """For each trip of the sample, its share of the simulated trips and what they inherit."""
    import polars as pl

    from course_lib import taxi

    raw = sample.to_pandas()
    pickup, dropoff = raw["tpep_pickup_datetime"], raw["tpep_dropoff_datetime"]
    kept = taxi.keep_plausible(pl.from_pandas(raw).lazy().with_row_index()).collect()["index"].to_numpy()
    # The published hours and weekdays are on a clock that runs one hour late.
    late = pd.Timedelta(hours=1)
    trips = taxi.prepare(raw.assign(tpep_pickup_datetime=pickup + late, tpep_dropoff_datetime=dropoff + late))
    clean = trips.collect().to_pandas().set_index(kept)

    weight = _rake(clean)
    centred = clean["log_distance"] - np.average(clean["log_distance"], weights=weight)
    shrink = np.sqrt((LOG_DISTANCE_SD**2 - JITTER_SD**2) / np.average(centred**2, weights=weight))
    log_distance = published.TAXI_SUMMARY.loc["mean", "log_distance"] + shrink * centred
    level, slope = _duration_model(clean, weight)

    donors = raw[["VendorID", "trip_distance", "fare_amount"]].assign(
        hour=pickup.dt.floor("h"),
        duration=(dropoff - pickup).dt.total_seconds() / 60,
        other_charges=raw[FARE_PARTS].sum(axis=1),
        dirty=(~raw.index.isin(kept)).astype(int),
        share=weight / published.TAXI_ROWS,
        log_distance=log_distance,
        level=level + _residuals(clean, weight),
        slope=slope,
    )
    dirty_share = (1 - donors["share"].sum()) / donors["dirty"].sum()
    return donors.fillna({"share": dirty_share, "log_distance": 0, "level": 0})


def _rake(clean: pd.DataFrame) -> pd.Series:
    """Trips for each donor to stand for, scaled in turn to each published count until all of them hold."""
    total = published.TAXI_FIT["nobs"]
    weight = pd.Series(total / len(clean), clean.index)
    for _ in range(15):
        for column, known in published.TAXI_COUNTS.items():
            now = weight.groupby(clean[column].astype(str)).sum()
            rest = now.drop(list(known))
            rest *= (total - sum(known.values())) / rest.sum()
            if column == "pu_loc":
                rest = rest.clip(lower=101_000)  # every zone that was not lumped had at least 100,000
            weight *= clean[column].astype(str).map(pd.concat([pd.Series(known), rest]) / now)
    return weight * total / weight.sum()


def _residuals(clean: pd.DataFrame, weight: pd.Series) -> np.ndarray:
    """What the model misses in the sample, scaled so that with the noise it has the published spread.

    Being orthogonal to the design, it gives durations their real shape and moves no coefficient.
    """
    root = np.sqrt(weight.to_numpy())
    design = pd.get_dummies(clean[["log_distance", "weekday", "pu_hour", "pu_loc"]]).to_numpy(float)
    y = clean["log_duration"].to_numpy()
    residual = y - design @ np.linalg.lstsq(design * root[:, None], y * root)[0]
    variance = published.TAXI_FIT["sigma"] ** 2 - NOISE_SD**2
    return residual * np.sqrt(variance / np.average(residual**2, weights=weight))


def _duration_model(clean: pd.DataFrame, weight: pd.Series) -> tuple[pd.Series, float]:
    """Each donor's mean log duration at one mile, and the slope in log distance."""
    coef = published.estimates("taxi")["coef"].to_dict()
    # H2O's table, whose reference is zone 100, prints some zones that the other leaves out.
    h2o = published.estimates("taxi in H2O")["coef"]
    zone_100 = h2o["Intercept"] - coef["Intercept"]
    coef |= dict(h2o.filter(like="pu_loc") + zone_100) | {"pu_loc[T.100]": zone_100}
    coef |= dict.fromkeys(["weekday[T.Sun]", "pu_hour[T.0]", "pu_loc[T.43]"], 0.0)
    effect = {c: (c + "[T." + clean[c].astype(str) + "]").map(coef) for c in ["weekday", "pu_hour", "pu_loc"]}
    level = coef["Intercept"] + effect["weekday"] + effect["pu_hour"]

    # The remaining zones get their mean residual in the sample, moved together to give the published mean.
    residual = clean["log_duration"] - level - coef["log_distance"] * clean["log_distance"]
    level += effect["pu_loc"].fillna(residual.groupby(clean["pu_loc"]).transform("mean"))
    means, unprinted = published.TAXI_SUMMARY.loc["mean"], effect["pu_loc"].isna()
    gap = means["log_duration"] - coef["log_distance"] * means["log_distance"] - np.average(level, weights=weight)
    return level + unprinted * gap / np.average(unprinted, weights=weight), coef["log_distance"]
