"""A simulated stand-in for dataCar, made from published figures alone."""

from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from course_lib.datasets import published

N = published.CAR_ROWS
SUMMARY = published.CAR_SUMMARY

# Shares of the bands 1, 2, ... that have the published quartiles and means.
VEH_AGE_SHARES = (0.18, 0.25, 0.286, 0.284)
AGECAT_SHARES = (0.09, 0.19, 0.23, 0.23, 0.155, 0.105)
# Old cars are cheap. This much correlation gives veh_age its published standard error.
VALUE_AGE_CORRELATION = -0.77
# Claims grow like this power of exposure. It gives the drop in deviance that R finds with the offset.
EXPOSURE_POWER = 0.74


def simulate_car(*, seed: int = 0) -> pd.DataFrame:
    """67,856 simulated policies with the columns and types of `car`, and none of its rows.

    Level counts, quartiles, the number of claims and the coefficients of the Poisson and logistic models
    follow the published ones. Of claim costs only the mean and the maximum are published, so here they are
    log-normal and depend on no covariate.

    >>> int(simulate_car()["clm"].sum())
    4624
    """
    rng = np.random.default_rng(seed)
    cars = _covariates(rng)
    eta = _linear_predictor(cars, "poisson")
    # The offset changes the coefficients just as far as the log of mean exposure depends on the covariates.
    lean = eta - _linear_predictor(cars, "poisson with exposure")
    cars["exposure"] = _exposure(lean, rng)
    risk = np.exp(eta + EXPOSURE_POWER * (np.log(cars["exposure"].to_numpy()) - lean))
    cars["numclaims"] = _claim_counts(cars, risk, rng)
    cars["clm"] = (cars["numclaims"] > 0).astype("int32")
    cars["claimcst0"] = _costs(cars["numclaims"].to_numpy(), rng)
    columns = "veh_value exposure clm numclaims claimcst0 veh_body veh_age gender area agecat"
    return cars[columns.split()]


def _covariates(rng: np.random.Generator) -> pd.DataFrame:
    cars = pd.DataFrame(index=range(N))
    for column, counts in {**published.CAR_COUNTS, "veh_body": _body_counts()}.items():
        codes = rng.permutation(_codes([counts[level] for level in sorted(counts)]))
        cars[column] = pd.Categorical.from_codes(codes, sorted(counts))
    cars["agecat"] = rng.permutation(_codes(AGECAT_SHARES)) + 1
    z = rng.permutation(_normal_scores(N))
    cars["veh_age"] = _codes(VEH_AGE_SHARES)[_correlated_ranks(z, VALUE_AGE_CORRELATION, rng)] + 1
    # Nearly log-normal: through the quartiles to the maximum, with bends that give the mean.
    lowest, q1, median, q3, highest, _ = SUMMARY["veh_value"]
    knots = [z.min(), -2.5, -0.6745, 0, 0.6745, 2, 3.5, z.max()]
    value = np.exp(np.interp(z, knots, np.log([0.15, 0.33, q1, median, q3, 5.2, 11, highest])))
    cars["veh_value"] = np.where(z == z.min(), lowest, value.round(2))
    return cars


def _body_counts() -> dict[str, float]:
    """The published counts, and for the seven rare types those that the standard errors imply.

    A level's variance is about 1 / (its claims) + 1 / (the claims of the reference, BUS), and its claims
    are proportional to its policies times its relative rate.
    """
    known = published.CAR_COUNTS["veh_body"]
    table = published.estimates("poisson").filter(like="veh_body", axis=0)
    table.index = table.index.str.removeprefix("veh_body[T.").str.removesuffix("]")
    bus_variance = table.loc["SEDAN", "se"] ** 2 - 1 / (known["SEDAN"] * SUMMARY.loc["mean", "numclaims"])
    rare = table.drop(list(known))
    policies = np.exp(-rare["coef"]) / (rare["se"] ** 2 - bus_variance)
    policies["BUS"] = 1 / bus_variance
    return {**known, **(policies / policies.sum() * (N - sum(known.values())))}


def _linear_predictor(cars: pd.DataFrame, model: str) -> np.ndarray:
    coef = published.estimates(model)["coef"]
    design = pd.get_dummies(cars, prefix_sep="[T.").reindex(columns=coef.index.str.rstrip("]"), fill_value=1)
    return design.to_numpy(float) @ coef.to_numpy()


def _exposure(lean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole days with the published quartiles, longer on average in proportion to exp(lean)."""
    quantiles = np.interp(np.linspace(0, 4, N), range(5), SUMMARY["exposure"].iloc[:5])
    correlation = lean.std() * quantiles.mean() / quantiles.std()
    return (quantiles * 365.25).round()[_correlated_ranks(lean, correlation, rng)] / 365.25


def _claim_counts(cars: pd.DataFrame, risk: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal out the first claims, then the further ones, in proportion to risk.

    Dealing at even steps through similar policies gives every group close to its expected number, which
    keeps the estimates near the published ones even for rare body types.
    """
    order = cars.sort_values(["veh_body", "area", "gender", "agecat", "veh_value"], kind="stable").index
    first, total = (SUMMARY.loc["mean", ["clm", "numclaims"]] * N).round()
    counts = np.zeros(N, dtype="int32")
    counts[order] = _deal(first, -np.expm1(-risk[order]), rng)
    # Each round is about as much rarer than the last as the second is than the first.
    third = round((total - first) ** 2 / first * 0.85)
    for had, claims in enumerate([total - first - third - 1, third, 1], start=1):
        counts[order] += _deal(claims, (risk * (counts == had))[order], rng)
    return counts


def _deal(claims: float, chance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.diff(np.floor(np.cumsum(chance) / chance.sum() * claims + rng.random()), prepend=0).astype("int32")


def _costs(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each policy's total of log-normal claims with the published mean and about the published maximum."""
    z = _normal_scores(counts.sum())
    mean = SUMMARY.loc["mean", "claimcst0"] * N / counts.sum()
    # Solves maximum = mean * exp(sigma * z.max() - sigma**2 / 2).
    sigma = z.max() - np.sqrt(z.max() ** 2 - 2 * np.log(SUMMARY.loc["max", "claimcst0"] / mean))
    claims = mean * np.exp(sigma * rng.permutation(z) - sigma**2 / 2)
    return np.bincount(np.repeat(np.arange(N), counts), claims, minlength=N).round(2)


def _codes(shares: ArrayLike) -> np.ndarray:
    """N sorted codes 0, 1, ... in the given proportions."""
    return np.searchsorted(np.cumsum(shares) / np.sum(shares), (np.arange(N) + 0.5) / N).astype("int32")


def _normal_scores(n: int) -> np.ndarray:
    return np.array(list(map(NormalDist().inv_cdf, ((np.arange(n) + 0.5) / n).tolist())))


def _correlated_ranks(x: np.ndarray, correlation: float, rng: np.random.Generator) -> np.ndarray:
    noisy = correlation * x / x.std() + np.sqrt(1 - correlation**2) * rng.standard_normal(N)
    return noisy.argsort().argsort()
