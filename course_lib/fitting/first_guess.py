"""Where IRLS starts.

Chapter 14 starts from the baseline. It saves a few steps to start each row's mean at its own response. No beta
gives those means, so there is nothing to add a step to. We regress the *working response* z = eta + r on X in
place of r, and so get beta itself: X'WX beta = X'Wz.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting import baseline
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working
from course_lib.fitting.safeguards import Safeguards


class Start(NamedTuple):
    beta: Array
    guards: Safeguards
    null_intercept: float  # this first pass finds it on its way, which saves one: see `baseline`


def first_guess(X: DesignMatrix, family: Family, link: Link) -> Start:
    sample = X.sample
    mean = sample.sum(sample.y) / sample.sum(1.0)
    mean = mean if _usable(family, link, mean) else np.float64(0.5)  # as when every count is zero
    intercept = link.eta(mean) - np.mean(sample.offset)  # gives every row about that mean

    gram, score, sums = X.sums(partial(_working_response, family, link, mean, intercept))
    beta = gram.solve(score)

    reachable = [bound for bound in np.array(family.bounds, float) if np.isfinite([bound, link.eta(bound)]).all()]
    guards = Safeguards(intercept * X.ones, mean, sums["weight"] / X.n, sums["deviance scale"], reachable)
    return Start(beta, guards, baseline.improved(link, intercept, sums))


def _working_response(family: Family, link: Link, mean: float, intercept: float, rows: Rows) -> tuple:
    mu = family.start(rows.y, rows.weights)  # y itself, or nearly
    if not _usable(family, link, np.array([mu.min(), mu.max()])).all() or (mu == 0).any():
        mu = np.where(_usable(family, link, mu), mu, mean)  # a zero, say, has no logarithm
    eta = link.eta(mu)
    mu, w, r = working(family, link, rows, eta)
    z = eta + r - rows.offset
    sums = {"deviance scale": rows.sum(mu**2 / family.variance(mu)), "weight": rows.sum(1.0)}
    return w, w * z, sums | baseline.equations(family, link, rows, intercept)


def _usable(family: Family, link: Link, mu: Any) -> Array:
    low, high = family.bounds
    return (low < mu) & (mu < high) & np.isfinite(link.eta(mu))
