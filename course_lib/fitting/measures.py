"""How well a GLM fits: the null deviance, Pearson's statistic and the log-likelihood, from one last pass."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib._engine.algebra import Gram
from course_lib._engine.matrix import DesignMatrix
from course_lib._formula.rows import Array, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import Solution, Start, baseline_sums, first_guess, irls, working


@dataclass(frozen=True)
class Measures:
    null_deviance: float  # of the baseline: the intercept, if there is one, and the offset
    pearson: float  # the sum of w r**2, which is that of (y - mu)**2 / V(mu) times the weights
    log_likelihood: float
    gram: Gram  # X'WX with the plain working weights, which gives the standard errors
    edge: float | None  # the bound of the family's means that some row's mean has reached, if any


def measure(X: DesignMatrix, family: Family, link: Link, start: Start, solution: Solution) -> Measures:
    # In the likelihood, R takes the mean deviance for the dispersion.
    phi = np.float64(solution.deviance) / (X.n * (start.mean_weight if family.weights_repeat else 1))
    # A link such as the identity can reach a bound at a finite eta. Under the log, 0 lies infinitely far away.
    edges = [bound for bound in family.bounds if np.isfinite([bound, link.eta(np.float64(bound))]).all()]
    intercept = start.intercept if X.has_intercept else 0.0
    gram, _, sums = X.sums(partial(_measures, family, link, phi, intercept, edges), solution.beta)

    null_deviance = sums["null deviance"]
    fall = sums["baseline w r"] ** 2 / sums["baseline w"]
    if X.has_intercept and not fall <= 1e-12 * null_deviance + 1e-26 * start.scale:  # an offset can do that
        ones = X.with_terms([()])
        null_deviance = irls(ones, family, link, first_guess(ones, family, link)).deviance

    near = 1e-6 if solution.converged else 1e-3
    reached = (edge for edge in edges if min(sums["nearest", edge]) < near * sums["distance", edge] / X.n)
    return Measures(
        null_deviance=float(null_deviance) if not null_deviance < 1e-28 * start.scale else 0.0,
        pearson=float(sums["pearson"]),
        log_likelihood=float(sums["log-likelihood"]) if phi or not family.has_dispersion else np.inf,
        gram=solution.gram if gram is None or gram.singular else gram,
        edge=next(reached, None),
    )


def _measures(family: Family, link: Link, phi: float, intercept: float, edges: list, rows: Rows, eta: Array) -> tuple:
    mu, w, r = working(family, link, rows, eta)
    baseline, sums = baseline_sums(family, link, rows, intercept)
    sums["null deviance"] = rows.sum(family.deviance(rows.y, baseline))
    sums["pearson"] = np.dot(w * r, r)
    sums["log-likelihood"] = (
        family.log_likelihood(rows.y, mu, rows.weights, phi).sum() if family.log_likelihood else np.nan
    )
    for edge in edges:
        sums["nearest", edge], sums["distance", edge] = [np.abs(mu - edge).min()], np.abs(mu - edge).sum()
    return w if link.name in family.curvature else None, None, sums  # else the loop's last X'WX will do
