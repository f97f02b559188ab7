"""The real data sets that ship with the package. Each call reads a fresh frame."""

from pathlib import Path

import pandas as pd

FILES = Path(__file__).parent / "files"


def wine() -> pd.DataFrame:
    """25 Bordeaux vintages from 1952 to 1978 (Ashenfelter, Ashmore and Lalonde, 1995).

    `Price` is the logarithm of a price index. `AGST` is the average growing season temperature in °C,
    `WinterRain` and `HarvestRain` are in mm, `Age` is in years in 1983, and `FrancePop` is in thousands.

    >>> wine().shape
    (25, 7)
    """
    return pd.read_csv(FILES / "wine.csv", encoding="utf-8")


def wine_test() -> pd.DataFrame:
    """The two vintages held out of `wine`, with the same columns.

    >>> wine_test()["Year"].tolist()
    [1979, 1980]
    """
    return pd.read_csv(FILES / "wine_test.csv", encoding="utf-8")


def diamonds() -> pd.DataFrame:
    """Prices in US dollars and properties of 53,940 diamonds (Wickham, ggplot2).

    `cut` and `clarity` are ordered categories from worst to best, and `color` from best (D) to worst (J).
    `carat` is the weight, `x`, `y` and `z` are sizes in mm, and `depth` and `table` are percentages.

    >>> diamonds()["cut"].cat.categories.tolist()
    ['Fair', 'Good', 'Very Good', 'Premium', 'Ideal']
    """
    return pd.read_parquet(FILES / "diamonds.parquet")


def taxi_sample() -> pd.DataFrame:
    """10,000 real yellow-cab trips of January 2018 (New York City Taxi and Limousine Commission).

    The columns have the names and types of the official monthly file, and nothing is cleaned. Times are
    New York's local time, `trip_distance` is in miles, and amounts are in US dollars.

    >>> taxi_sample().shape
    (10000, 19)
    """
    return pd.read_parquet(FILES / "taxi_sample.parquet")
