"""The real data sets of Parts I to IV that ship with the package. Each call reads a fresh frame."""

import functools
from pathlib import Path

import pandas as pd

FILES = Path(__file__).parent / "files"


def read(name: str, **levels: list[str]) -> pd.DataFrame:
    """A shipped CSV file, in which each column named in `levels` is a category with those levels in that order."""
    return _parsed(name, tuple((column, tuple(order)) for column, order in levels.items())).copy()


@functools.cache
def _parsed(name: str, levels: tuple[tuple[str, tuple[str, ...]], ...]) -> pd.DataFrame:
    table = pd.read_csv(FILES / name, encoding="utf-8")
    return table.astype({column: pd.CategoricalDtype(list(order)) for column, order in levels})


def wine() -> pd.DataFrame:
    """25 Bordeaux vintages from 1952 to 1978 (Ashenfelter, Ashmore and Lalonde, 1995).

    `Price` is the logarithm of a price index. `AGST` is the average growing season temperature in °C,
    `WinterRain` and `HarvestRain` are in mm, `Age` is in years in 1983, and `FrancePop` is in thousands.

    >>> wine().shape
    (25, 7)
    """
    return read("wine.csv")


def wine_test() -> pd.DataFrame:
    """The two vintages held out of `wine`, with the same columns.

    >>> wine_test()["Year"].tolist()
    [1979, 1980]
    """
    return read("wine_test.csv")


def diamonds() -> pd.DataFrame:
    """Prices in US dollars and properties of 53,940 diamonds (Wickham, ggplot2).

    `cut` and `clarity` are ordered categories from worst to best, and `color` from best (D) to worst (J).
    `carat` is the weight, `x`, `y` and `z` are sizes in mm, and `depth` and `table` are percentages.

    >>> diamonds()["cut"].cat.categories.tolist()
    ['Fair', 'Good', 'Very Good', 'Premium', 'Ideal']
    """
    grades = {
        "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
        "color": list("DEFGHIJ"),
        "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
    }
    stones = read("diamonds.csv.gz", **grades)
    return stones.assign(**{column: stones[column].cat.as_ordered() for column in grades})


def taxi_sample() -> pd.DataFrame:
    """10,000 real yellow-cab trips of January 2018 (New York City Taxi and Limousine Commission).

    The columns have the names and types of the official monthly file, and nothing is cleaned. Times are
    New York's local time, `trip_distance` is in miles, and amounts are in US dollars.

    >>> taxi_sample().shape
    (10000, 19)
    """
    return pd.read_parquet(FILES / "taxi_sample.parquet")
