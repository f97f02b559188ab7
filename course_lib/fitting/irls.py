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
from course_lib.fitting.safeguards import Safeguards, curvature, is_natural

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
    pressing: int  # the rows whose means are about to leave the family's range. None under a default link.
    iterations: int = 0
    ending: str = "minimum"  # or "separation", "boundary" or "no convergence"
    bound: float | None = None  # that the means have reached, at a boundary


def irls(X: DesignMatrix, family: Family, link: Link, first: Array, guards: Safeguards) -> Guess:
    """The beta that minimises the deviance, from a `first` guess at it."""

    def equations(newton: bool, rows: Rows, eta: Array) -> tuple:
        mu, w, r = working(family, link, rows, eta)
        deviance = rows.sum(family.deviance(rows.y, mu)) if family.allows_means(mu) else np.inf
        # The loop ends where X'Wr = 0. So other weights in X'WX alone change the steps, but not where they lead.
        steering = curvature(family, link, rows, eta, mu, w, r) if newton else w
        return guards.barrier.added(rows, eta, steering, w * r, deviance)

    def move(beta: Array, step: Array, deviance: float) -> Guess | None:
        """Far from the minimum a step can overshoot, so it is halved while the deviance rises."""
        for _ in range(MAX_HALVINGS):
            for newton in (False,) if natural else (True, False):  # Newton's steps need a deviance that curves upwards
                gram, score, sums = X.sums(partial(equations, newton), beta + step)
                if guards.is_worse(sums["deviance"], deviance):
                    break
                if not gram.singular:
                    return Guess(beta + step, sums["deviance"], gram, score, sums["pressing"])
            step = step / 2
        return None

    natural, falls = is_natural(family, link), []
    now = move(guards.safe_beta, first - guards.safe_beta, np.inf)
    if now is None:
        raise NoStartError(f"The {link.name} link gives means that the {family.name} family rules out: use another.")
    for iteration in range(1, MAX_ITERATIONS + 1):
        if now.pressing:
            return best_inside(irls, X, family, link, now._replace(iterations=iteration), guards)
        step = now.gram.solve(now.score)
        falls.append(now.score @ step)  # about what this step takes off the deviance
        if guards.is_negligible(falls[-1], now.deviance):
            return now._replace(beta=now.beta + step, deviance=max(now.deviance - falls[-1], 0), iterations=iteration)
        if guards.is_separated(step, falls, now.deviance):
            return now._replace(iterations=iteration, ending="separation")
        if (better := move(now.beta, step, now.deviance)) is None:
            break
        now = better
    ending = "minimum" if guards.is_near_enough(falls[-1], now.deviance) else "no convergence"
    return now._replace(iterations=iteration, ending=ending)
