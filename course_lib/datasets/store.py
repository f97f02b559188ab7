"""The data folder, and the real files that `course data` has put in it."""

import os
import re
from pathlib import Path

import pandas as pd
import platformdirs


def folder() -> Path:
    """Where downloaded and simulated files are kept: `COURSE_DATA` if it is set, or else the user's cache."""
    if chosen := os.environ.get("COURSE_DATA"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("linear-models-course", appauthor=False)


def path_of(name: str) -> Path:
    """The place of a real file, whether or not it is there. `name` is "car" or a month such as "2018-01"."""
    if name == "car":
        return folder() / "dataCar.parquet"
    if re.fullmatch(r"20[0-9]{2}-(0[1-9]|1[0-2])", name):
        return folder() / f"yellow_tripdata_{name}.parquet"
    raise ValueError(f"There is no data set {name!r}: name car, or a month of taxi trips such as 2018-01.")


def downloaded(name: str) -> bool:
    """Whether the real file is in the data folder. `name` is "car" or a month such as "2018-01"."""
    return path_of(name).is_file()


def car() -> pd.DataFrame:
    """The real dataCar: 67,856 one-year vehicle insurance policies (de Jong and Heller, 2008).

    `clm` says whether a policy had a claim, `numclaims` how many, and `claimcst0` what they cost. `exposure`
    is the insured share of the year and `veh_value` is in units of 10,000 dollars. `veh_age` (1 to 4) and
    `agecat` (the driver's, 1 to 6) are age bands, and `veh_body`, `gender` and `area` are categories.

    Raises FileNotFoundError until `course data car` has downloaded it.
    """
    return pd.read_parquet(_existing("car", stand_in="simulate_car()"))


def taxi_month(month: str = "2018-01") -> Path:
    """The path of the official Parquet file with all of a month's yellow-cab trips in New York City.

    Raises FileNotFoundError until `course data` has downloaded that month.
    """
    if month == "car":
        raise ValueError("taxi_month takes a month such as 2018-01: the insurance data are datasets.car().")
    return _existing(month, stand_in="simulate_taxi()")


def _existing(name: str, stand_in: str) -> Path:
    path = path_of(name)
    if not path.is_file():
        raise FileNotFoundError(
            f"{path.name} is not in {path.parent}: run `course data {name}` to download it (with "
            f"students.zip: `python start.py data {name}`), or use the simulated stand-in, "
            f"datasets.{stand_in}."
        )
    return path
