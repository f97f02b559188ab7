"""Iteratively reweighted least squares: the loop of chapter 14, for every family and link.

At the current beta, each row has a working residual r and a working weight w. The weighted least-squares fit
of r on X is the step to a better beta, and we repeat until a step would no longer lower the deviance.

On a first reading, skip the lines with `guards`. They deal with rounding, and with data that have no best beta.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.boundary import NoStartError, best_inside
from course_lib.fitting.families import Family, Link
from course_lib.fitting.safeguards import Safeguards, curvature

MAX_ITERATIONS = 100
MAX_HALVINGS = 40


def working(family: Family, link: Link, rows: Rows, eta: Array) -> tuple[Array, Array, Array]:
    """Each row's mean mu, working weight w and working residual r."""
    mu = link.mu(eta)
    slope, variance = link.slope(eta, mu), family.variance(mu)
    r = (rows.y - mu) / slope
    w = rows.weights * slope**2 / variance
    return mu, w, r


class Guess(NamedTuple):
    """A beta, and what one pass over the rows found there."""

    beta: Array
    deviance: float
    gram: Gram  # X'WX
    score: Array  # X'Wr
    near_edge: bool  # whether some mean is about to leave the family's range. Never under a default link.
    iterations: int = 0
    ending: str = "minimum"  # or "separation", "boundary" or "no convergence"
    bound: float | None = None  # that the means have reached, at a boundary


def irls(X: DesignMatrix, family: Family, link: Link, first: Array, guards: Safeguards) -> Guess:
    """The beta that minimises the deviance, from a `first` guess at it."""
    now = _move(X, family, link, guards, guards.safe_beta, first - guards.safe_beta, np.inf)
    if now is None:
        raise NoStartError(f"The {link.name} link gives means that the {family.name} family rules out: use another.")
    falls = []
    for iteration in range(1, MAX_ITERATIONS + 1):
        now = now._replace(iterations=iteration)
        if now.near_edge:
            return best_inside(irls, X, family, link, now, guards)
        step = now.gram.solve(now.score)
        falls.append(now.score @ step)  # about what this step takes off the deviance
        if guards.is_negligible(falls[-1], now.deviance):
            return now._replace(beta=now.beta + step, deviance=max(now.deviance - falls[-1], 0.0))
        if guards.is_separated(step, falls, now.deviance):
            return now._replace(ending="separation")
        if (better := _move(X, family, link, guards, now.beta, step, now.deviance)) is None:
            break
        now = better
    ending = "minimum" if guards.is_near_enough(falls[-1], now.deviance) else "no convergence"
    return now._replace(iterations=iteration, ending=ending)


def _move(
    X: DesignMatrix, family: Family, link: Link, guards: Safeguards, beta: Array, step: Array, deviance: float
) -> Guess | None:
    """The guess at beta + step. Far from the minimum a step can overshoot, so it is halved while the deviance rises."""
    barrier = guards.barrier

    def equations(rows: Rows, eta: Array, newton: bool = not family.is_natural(link)) -> tuple:
        mu, w, r = working(family, link, rows, eta)
        deviance = rows.sum(family.deviance(rows.y, mu)) if family.allows_means(mu) else np.inf
        # The loop ends where X'Wr = 0. So other weights in X'WX alone change the steps, but not where they lead.
        steering = curvature(family, link, rows, eta, mu, w, r) if newton else w
        return barrier.added(rows, eta, steering, w * r, deviance)

    for _ in range(MAX_HALVINGS):
        gram, score, sums = X.sums(equations, beta + step)
        if not guards.is_worse(sums["deviance"], deviance):
            if gram.singular:  # a curvature can be negative, but w cannot
                gram, _, _ = X.sums(partial(equations, newton=False), beta + step)
            if not gram.singular:
                return Guess(beta + step, sums["deviance"], gram, score, sums["near edge"] > 0)
        step = step / 2
    return None
