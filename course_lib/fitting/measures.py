"""How well a GLM fits: the null deviance, Pearson's statistic and the log-likelihood, from one last pass."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.first_guess import baseline, first_guess
from course_lib.fitting.irls import Solution, Start, irls, working


@dataclass(frozen=True)
class Estimates:
    """All that a `Fit` is made from."""

    beta: Array
    gram: Gram  # X'WX
    deviance: float
    null_deviance: float  # of the baseline: the intercept, if there is one, and the offset
    pearson: float  # the weighted sum of (y - mu)**2 / V(mu), which is the sum of w r**2
    log_likelihood: float
    irls: Solution | None = None  # how the loop ended, if there was one


def measure(X: DesignMatrix, family: Family, link: Link, start: Start, solution: Solution) -> Estimates:
    # The likelihood needs a dispersion phi, for which R takes the mean deviance.
    phi = np.float64(solution.deviance) / (X.n * start.mean_weight if family.weights_repeat else X.n)
    intercept = start.null_intercept if X.has_intercept else 0.0
    gram, _, sums = X.sums(partial(_measures, family, link, phi, intercept), solution.beta)

    # With an offset, the baseline's intercept may have no closed form. If a step would still help, it needs IRLS too.
    null_deviance, fall = sums["null deviance"], sums["null score"] ** 2 / sums["null gram"]
    if X.has_intercept and not fall <= 1e-12 * null_deviance + 1e-26 * start.size:
        ones = X.with_terms([()])
        null_deviance = irls(ones, family, link, first_guess(ones, family, link)).deviance

    return Estimates(
        beta=solution.beta,
        gram=solution.gram if gram is None or gram.singular else gram,
        deviance=solution.deviance,
        null_deviance=null_deviance if sums["null misses"] else 0.0,
        pearson=sums["pearson"],
        log_likelihood=np.inf if family.has_dispersion and phi == 0 else sums["log-likelihood"],
        irls=solution,
    )


def _measures(family: Family, link: Link, phi: float, intercept: float, rows: Rows, eta: Array) -> tuple:
    mu, w, r = working(family, link, rows, eta)
    null_mu, sums = baseline(family, link, rows, intercept)
    sums["null deviance"] = rows.sum(family.deviance(rows.y, null_mu))
    sums["null misses"] = np.abs(rows.y - null_mu).max() > 1e-14 * abs(rows.y[0])  # else y is constant
    sums["pearson"] = np.dot(w * r, r)
    log_likelihood = family.log_likelihood(rows.y, mu, rows.weights, phi) if family.log_likelihood else np.nan
    sums["log-likelihood"] = np.sum(log_likelihood)
    # Standard errors need X'WX with the plain working weights. The loop's last one has them, unless it used others.
    return w if link.name in family.curvature else None, None, sums
