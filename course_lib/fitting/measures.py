"""How well a GLM fits: the null deviance, Pearson's statistic and the log-likelihood, from one last pass."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting import baseline
from course_lib.fitting.families import Family, Link
from course_lib.fitting.first_guess import Start, first_guess
from course_lib.fitting.irls import Solution, irls, working


@dataclass(frozen=True)
class Estimates:
    """All that a `Fit` is made from."""

    beta: Array
    gram: Gram  # X'WX
    deviance: float
    null_deviance: float
    pearson: float  # the weighted sum of (y - mu)**2 / V(mu). Each term is the dispersion on average.
    log_likelihood: float
    loop: Solution | None = None  # how IRLS ended, if it was needed


def measure(X: DesignMatrix, family: Family, link: Link, start: Start, solution: Solution) -> Estimates:
    # The AIC wants the dispersion that makes the data most probable. For normal errors that is SSE / n, and for the
    # others the mean deviance is close to it. Standard errors use another estimate: see `models._fit`.
    count = X.n * start.guards.mean_weight if family.weights_are_counts else X.n
    phi_for_aic = np.float64(solution.deviance) / count
    intercept = start.null_intercept if X.has_intercept else 0.0
    gram, _, sums = X.sums(partial(_measures, family, link, phi_for_aic, intercept), solution.beta)

    null_deviance, fall = sums["null deviance"], sums["null score"] ** 2 / sums["null gram"]
    if X.has_intercept and not start.guards.is_negligible(fall, null_deviance):  # one step was not enough
        ones = X.intercept_only()
        beta, guards, _ = first_guess(ones, family, link)
        null_deviance = irls(ones, family, link, beta, guards).deviance

    return Estimates(
        beta=solution.beta,
        gram=solution.last.gram if gram is None or gram.singular else gram,
        deviance=solution.deviance,
        null_deviance=null_deviance if sums["y varies"] else 0.0,
        pearson=sums["pearson"],
        log_likelihood=np.inf if family.has_dispersion and phi_for_aic == 0 else sums["log-likelihood"],
        loop=solution,
    )


def _measures(family: Family, link: Link, phi: float, intercept: float, rows: Rows, eta: Array) -> tuple:
    mu, w, r = working(family, link, rows, eta)
    log_likelihood = family.log_likelihood(rows.y, mu, rows.weights, phi) if family.log_likelihood else np.nan
    sums = {"pearson": np.dot(w * r, r), "log-likelihood": np.sum(log_likelihood)}
    sums |= baseline.deviance(family, link, rows, intercept) | baseline.equations(family, link, rows, intercept)
    if link.name in family.curvature:  # the loop's X'WX had other weights, and standard errors need the plain ones
        return w, None, sums
    return None, None, sums
