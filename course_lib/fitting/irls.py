"""Iteratively reweighted least squares: the loop of chapter 14, for every family and link.

At the current beta, each row has a working residual r and a working weight w. The weighted least-squares fit
of r on X is the step to a better beta, and we repeat until a step would no longer lower the deviance.

On a first reading, skip the lines with `guards`. They deal with rounding, and with data that have no best beta.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.safeguards import Safeguards

MAX_ITERATIONS = 100
MAX_HALVINGS = 40


def working(family: Family, link: Link, rows: Rows, eta: Array) -> tuple[Array, Array, Array]:
    """Each row's mean mu, working weight w and working residual r."""
    mu = link.mu(eta)
    slope, variance = link.slope(eta, mu), family.variance(mu)
    r = (rows.y - mu) / slope
    w = rows.weights * slope**2 / variance
    return mu, w, r


@dataclass(frozen=True)
class Guess:
    """A beta, and what one pass over the rows found there."""

    beta: Array
    deviance: float
    gram: Gram  # X'WX
    score: Array  # X'Wr
    boundary: float | None  # a bound of the family that some mean has reached. Never under a default link.


@dataclass(frozen=True)
class Solution:
    beta: Array
    deviance: float
    last: Guess
    iterations: int
    ending: str  # "minimum"; "separation" or "boundary" (see `safeguards`); or "no convergence"


def irls(X: DesignMatrix, family: Family, link: Link, first: Array, guards: Safeguards) -> Solution:
    """The beta that minimises the deviance, from a `first` guess at it."""
    now = _move(X, family, link, guards, guards.safe_beta, first - guards.safe_beta, np.inf)
    if now is None:
        raise ValueError(f"The {link.name} link gives means that the {family.name} family rules out: use another link.")
    falls = []
    for iteration in range(1, MAX_ITERATIONS + 1):
        step = now.gram.solve(now.score)
        falls.append(now.score @ step)  # about what this step takes off the deviance
        if guards.is_negligible(falls[-1], now.deviance):
            return Solution(now.beta + step, max(now.deviance - falls[-1], 0.0), now, iteration, "minimum")
        if trouble := guards.trouble(step, falls, now.deviance, now.boundary):
            return Solution(now.beta, now.deviance, now, iteration, trouble)
        better = _move(X, family, link, guards, now.beta, step, now.deviance)
        if better is None:
            break
        now = better
    ending = "minimum" if guards.is_near_enough(falls[-1], now.deviance) else "no convergence"
    return Solution(now.beta, now.deviance, now, iteration, ending)


def _move(
    X: DesignMatrix, family: Family, link: Link, guards: Safeguards, beta: Array, step: Array, deviance: float
) -> Guess | None:
    """The guess at beta + step. Far from the minimum a step can overshoot, so it is halved while the deviance rises."""
    for _ in range(MAX_HALVINGS):
        gram, score, sums = X.sums(partial(_weights_and_residuals, family, link, guards), beta + step)
        if not guards.is_worse(sums["deviance"], deviance) and not gram.singular:
            reached = [bound for bound in guards.reachable if sums["rows at", bound]]
            return Guess(beta + step, sums["deviance"], gram, score, reached[0] if reached else None)
        step = step / 2
    return None


def _weights_and_residuals(family: Family, link: Link, guards: Safeguards, rows: Rows, eta: Array) -> tuple:
    """What `X.sums` needs from some rows: their w, their w r, and their deviance."""
    mu, w, r = working(family, link, rows, eta)
    wr = w * r
    low, high = family.bounds
    possible = low < mu.min() and mu.max() < high
    sums: dict = {"deviance": rows.sum(family.deviance(rows.y, mu)) if possible else np.inf}

    # The loop ends where X'Wr = 0. So other weights in X'WX alone change the steps, but not where they lead.
    if link.name in family.curvature:
        w = w * family.curvature[link.name](rows.y, mu)
    for bound in guards.reachable:
        w, sums["rows at", bound] = guards.brake(w, rows.y, mu, bound)
    return w, wr, sums
