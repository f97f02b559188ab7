"""A simulated stand-in for dataCar, made from summary figures of the real file and none of its rows.

Drawing policies from the real file's fitted models is not enough: a fresh sample moves each estimate by a
standard error, which reverses the closer findings. So the columns are drawn first, and their values are then
swapped between policies until the real estimates solve the stand-in's own estimating equations.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from course_lib.datasets import published
from course_lib.datasets.shipped import FILES

FIGURES = FILES / "car_figures.json"
#: The shares at which `FIGURES` gives each column's quantiles.
SHARES = (0, 0.002, 0.01, 0.015, 0.03, 0.05, 0.1, 0.16, *np.arange(4, 18) / 20, *(1 - 0.1 * 0.6 ** np.arange(18)), 1)
#: Chapter 17 fits its model again with every cost cut off here.
CAP = 10_000
ROUNDS, PAIRS, SWAPS = 4, 4000, 150

Figures = dict[str, Any]
#: For each model, what every row adds to its estimating equations at the real file's estimates.
Equations = Callable[[pd.DataFrame, Figures], list[np.ndarray]]


def simulate_car(*, seed: int = 0) -> pd.DataFrame:
    """67,856 simulated policies with the columns and types of `car`, and none of its rows.

    The book's models of claims and their costs give nearly the real file's estimates on them, because those
    are built in. A pattern that the book does not discuss, such as an interaction, is not.

    >>> int(simulate_car()["clm"].sum())
    4624
    """
    # The products are many and small, and on a busy computer BLAS's threads would spend seconds waiting for each other.
    with threadpool_limits(1, "blas"):
        return _simulate(json.loads(FIGURES.read_text(encoding="utf-8")), np.random.default_rng(seed))


def _simulate(figures: Figures, rng: np.random.Generator) -> pd.DataFrame:
    cars = _covariates(figures, rng)
    cars["numclaims"] = _claim_counts(cars, figures, rng)
    cars["claimcst0"] = 0.0

    table = _dummies(with_model_columns(cars))
    body, time = cars["veh_body"].cat.codes, list(table.filter(regex="exposure|tenth"))
    for _ in range(ROUNDS):
        _swap(table, ["numclaims"], body, _claim_equations, figures, rng)
        _swap(table, time, table["numclaims"], _claim_equations, figures, rng)

    claims = table[table["numclaims"] > 0].copy()
    several = claims["numclaims"] > 1
    for name, rows in {"cost of one": ~several, "cost of several": several}.items():
        claims.loc[rows, "cost"] = _in_order_of(rng.random(rows.sum()), name, figures)
    for _ in range(6 * ROUNDS):
        _swap(claims, ["cost"], several, _cost_equations, figures, rng)

    cars["exposure"], cars["numclaims"] = table["exposure"], table["numclaims"].astype("int32")
    cars["clm"] = (cars["numclaims"] > 0).astype("int32")
    cars.loc[claims.index, "claimcst0"] = (claims["cost"] * claims["numclaims"]).round(2)
    columns = "veh_value exposure clm numclaims claimcst0 veh_body veh_age gender area agecat"
    return cars[columns.split()]


def with_model_columns(cars: pd.DataFrame) -> pd.DataFrame:
    """Add the derived columns that the models in `FIGURES` use."""
    return cars.assign(
        log_exposure=np.log(cars["exposure"]),
        tenth=np.ceil(10 * cars["exposure"]).astype(int).astype("category"),
        value_class=pd.Categorical(np.digitize(cars["veh_value"], [0.75, 1.25, 2, 3, 5])),
        band=cars["agecat"].astype("category"),
        cost=cars["claimcst0"] / cars["numclaims"].clip(lower=1),
    )


def spreads_of_counts(cars: pd.DataFrame, mu: np.ndarray) -> dict[str, np.ndarray]:
    """Each policy's part in the Pearson dispersion, and in the sandwich variance of the driver's age."""
    y, exposure, age = (cars[name].to_numpy() for name in ["numclaims", "exposure", "agecat"])
    return {
        "pearson": (y - mu) ** 2 / mu,
        "pearson, over a month": (y - mu) ** 2 / mu * (exposure > 1 / 12),
        "sandwich": ((y - mu) * (age - published.CAR_SUMMARY.loc["mean", "agecat"])) ** 2,
    }


def _covariates(figures: Figures, rng: np.random.Generator) -> pd.DataFrame:
    cars = pd.DataFrame(index=range(published.CAR_ROWS))
    bodies = {body: sum(counts) for body, counts in figures["policies by body and claims"].items()}
    for column, counts in {**published.CAR_COUNTS, "veh_body": bodies}.items():
        cars[column] = pd.Categorical.from_codes(rng.permutation(_codes(list(counts.values()))), list(counts))
    for column, counts in figures["policies"].items():
        cars[column] = rng.permutation(_codes(counts)) + 1

    def draw(model: str) -> np.ndarray:
        return rng.normal(_design(_dummies(cars), figures, model)[1], figures["sigma"][model])

    cars["veh_value"] = _in_order_of(draw("log value"), "veh_value", figures).round(2)
    # The few very valuable vehicles decide the standard error of the value, so they must be of the right kinds.
    table = _dummies(cars)
    for _ in range(ROUNDS):
        _swap(table, ["veh_value"], table["Intercept"], _value_equations, figures, rng)
    cars["veh_value"] = table["veh_value"]
    cars["exposure"] = (_in_order_of(draw("exposure"), "exposure", figures) * 365.25).round() / 365.25
    return cars


def _claim_counts(cars: pd.DataFrame, figures: Figures, rng: np.random.Generator) -> np.ndarray:
    """Each body type's real numbers of claims, given to the policies that would wait least for one."""
    table = _dummies(cars).assign(log_exposure=np.log(cars["exposure"]))
    wait = rng.exponential(np.exp(-_design(table, figures, "count with free exposure")[1]))
    counts = np.zeros(len(cars), dtype="int32")
    by_body = figures["policies by body and claims"].values()
    counts[np.lexsort([-wait, cars["veh_body"].cat.codes])] = np.concatenate([_codes(body) for body in by_body])
    return counts


def _value_equations(rows: pd.DataFrame, figures: Figures) -> list[np.ndarray]:
    value = rows["veh_value"].to_numpy()
    X, mean = _design(rows, figures, "value")
    return [X * (value - mean), X * (value**2 - _design(rows, figures, "squared value")[1])]


def _claim_equations(rows: pd.DataFrame, figures: Figures) -> list[np.ndarray]:
    y, exposure = rows["numclaims"].to_numpy(), rows["exposure"].to_numpy()
    equations = []
    for model in ["count", "count by tenth", "count with free exposure", "rate by band", "rate by value", "rate"]:
        X, eta = _design(rows, figures, model)
        mu = np.exp(eta) * (exposure if model.startswith("rate") else 1)
        equations.append(X * (y - mu))
    spreads = spreads_of_counts(rows, mu)
    equations += [np.array([spreads[name] - mean]) for name, mean in figures["spreads of counts"].items()]
    X, eta = _design(rows, figures, "any claim")
    return [*equations, X * ((y > 0) - 1 / (1 + np.exp(-eta)))]


def _cost_equations(rows: pd.DataFrame, figures: Figures) -> list[np.ndarray]:
    y, weight = rows["cost"].to_numpy(), rows["numclaims"].to_numpy()
    equations = []
    for model in ["capped cost", "cost by band", "cost by tenth", "cost"]:
        X, eta = _design(rows, figures, model)
        residual = (y.clip(max=CAP) if model == "capped cost" else y) / np.exp(eta) - 1
        equations.append(X * weight * residual)
    equations.append(np.array([weight * residual**2 - figures["dispersion of costs"]]))
    for tau in (0.5, 0.9):
        X, eta = _design(rows, figures, f"quantile {tau}")
        equations.append(X * (weight == 1) * (tau - (np.log(y) < eta)))
    X, eta = _design(rows, figures, "log cost")
    return [*equations, X * weight * (np.log(y) - eta)]


def _swap(
    table: pd.DataFrame,
    columns: list[str],
    groups: pd.Series,
    equations: Equations,
    figures: Figures,
    rng: np.random.Generator,
) -> None:
    """Pair rows at random within `groups`, and swap their `columns` where that helps most to solve `equations`.

    Each model's equations are scaled by their own spread, so what falls is the sum of the squared distances
    from the real estimates, in standard errors.
    """
    group, values = groups.to_numpy(), table[columns].to_numpy(copy=True)
    pairs = np.lexsort([rng.random(len(table)), group])[: len(table) // 2 * 2].reshape(-1, 2)
    a, b = pairs.T
    difference = np.abs(values[a, 0] - values[b, 0]) * (group[a] == group[b])
    # Extreme values matter most and are few, so pairs that differ more are likelier to be tried.
    pairs = pairs[np.argsort(-difference * rng.random(len(pairs)), kind="stable")[: min(PAIRS, np.sum(difference > 0))]]
    rows, partners = pairs.ravel(), pairs[:, ::-1].ravel()
    swapped = table.iloc[rows].assign(**dict(zip(columns, values[partners].T, strict=True)))

    gaps, moves = [], []
    for before, after in zip(equations(table, figures), equations(swapped, figures), strict=True):
        scale = np.linalg.inv(np.linalg.cholesky(before @ before.T))
        change = after - before[:, rows]
        gaps.append(scale @ before.sum(axis=1))
        moves.append(scale @ (change[:, ::2] + change[:, 1::2]))
    gap, move = np.concatenate(gaps), np.concatenate(moves)
    lengths = (move**2).sum(axis=0)
    for _ in range(SWAPS):
        rise = 2 * gap @ move + lengths
        best = rise.argmin()
        if rise[best] >= 0:
            break
        gap += move[:, best]
        lengths[best] = np.inf
        values[pairs[best]] = values[pairs[best, ::-1]]
    table[columns] = values


def _dummies(cars: pd.DataFrame) -> pd.DataFrame:
    """A column for every term that a model of `cars` can have, named as its coefficient is."""
    table = pd.get_dummies(cars, prefix_sep="[T.", dtype=float).assign(Intercept=1.0)
    return table.rename(columns=lambda name: name + "]" * ("[" in name))


def _design(table: pd.DataFrame, figures: Figures, model: str) -> tuple[np.ndarray, np.ndarray]:
    """A model's design matrix, with a row for each term, and its linear predictor at the real estimates."""
    coef = figures["coef"][model]
    X = np.array([table[term].to_numpy() for term in coef], dtype=float)
    return X, np.array(list(coef.values())) @ X


def _in_order_of(score: np.ndarray, column: str, figures: Figures) -> np.ndarray:
    """Values with the quantiles and the mean of a real column, in the order of `score`."""
    quantiles = figures["quantiles"][column]
    values = np.interp(np.linspace(0, 1, len(score)), SHARES, quantiles)
    # Straight lines between quantiles overstate a long tail, so the mean is put right there.
    room = (values - np.median(values)).clip(0) * (quantiles[-1] - values)
    values += room * (figures["means"][column] - values.mean()) / room.mean()
    return values[score.argsort().argsort()]


def _codes(counts: ArrayLike) -> np.ndarray:
    """The codes 0, 1, ..., each as often as `counts` says."""
    return np.repeat(np.arange(np.size(counts), dtype="int32"), np.asarray(counts))
