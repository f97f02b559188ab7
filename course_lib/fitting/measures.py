"""How well a GLM fits: the null deviance, Pearson's statistic and the log-likelihood, from one last pass."""

from typing import NamedTuple

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.first_guess import baseline_equations, first_guess
from course_lib.fitting.irls import Guess, irls, working
from course_lib.fitting.safeguards import Safeguards


class Estimates(NamedTuple):
    """All that a `Fit` is made from."""

    beta: Array
    gram: Gram  # X'WX
    deviance: float
    null_deviance: float
    pearson: float  # the weighted sum of (y - mu)**2 / V(mu). Each term is the dispersion on average.
    log_likelihood: float
    loop: Guess | None = None  # where IRLS ended, if it was needed


def measure(X: DesignMatrix, family: Family, link: Link, best: Guess, guards: Safeguards, baseline: float) -> Estimates:
    # The AIC wants the dispersion that makes the data most probable. For normal errors that is SSE / n, and for the
    # others the mean deviance is close to it. Standard errors use another estimate: see `models._fit`.
    phi = np.float64(best.deviance) / (X.n * guards.mean_weight if family.weights_are_counts else X.n)
    intercept, natural = np.float64(baseline if X.has_intercept else 0), family.is_natural(link)

    def measures(rows: Rows, eta: Array) -> tuple:
        mu, w, r = working(family, link, rows, eta)
        log_likelihood = family.log_likelihood(rows.y, mu, rows.weights, phi) if family.log_likelihood else np.nan
        null_mu = link.mu(intercept + rows.offset)
        sums = baseline_equations(family, link, rows, intercept) | {
            "pearson": np.dot(w * r, r),
            "log-likelihood": np.sum(log_likelihood),
            "null deviance": rows.sum(family.deviance(rows.y, null_mu)),
            "y varies": np.abs(rows.y - null_mu).max() > 1e-14 * abs(rows.y[0]),  # else that is only rounding
        }
        return (None if natural else w), None, sums  # standard errors need X'WX with w, and not with the curvature

    gram, _, sums = X.sums(measures, best.beta)
    null_deviance, fall = sums["null deviance"], sums["null score"] ** 2 / sums["null gram"]
    if X.has_intercept and not guards.is_negligible(fall, null_deviance):  # one step was not enough
        ones = X.with_terms([()])
        null_deviance = irls(ones, family, link, *first_guess(ones, family, link)[:2]).deviance

    return Estimates(
        beta=best.beta,
        gram=best.gram if gram is None or gram.singular else gram,
        deviance=best.deviance,
        null_deviance=null_deviance if sums["y varies"] else 0.0,
        pearson=sums["pearson"],
        log_likelihood=np.inf if family.has_dispersion and phi == 0 else sums["log-likelihood"],
        loop=best,
    )
