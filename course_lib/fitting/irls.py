"""Iteratively reweighted least squares: the loop of chapter 14, for every family and link.

At the current beta, each row has a working residual r and a working weight w. The weighted least-squares fit
of r on X is the step to a better beta, and we repeat until a step would no longer lower the deviance.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.families import Family, Link

MAX_ITERATIONS = 100
MAX_HALVINGS = 40


def working(family: Family, link: Link, rows: Rows, eta: Array) -> tuple[Array, Array, Array]:
    """Each row's mean mu, working weight w and working residual r."""
    mu = link.mu(eta)
    slope, variance = link.slope(eta, mu), family.variance(mu)
    r = (rows.y - mu) / slope
    w = rows.weights * slope**2 / variance
    return mu, w, r


def irls(X: DesignMatrix, family: Family, link: Link, start: "Start") -> "Solution":
    """The beta that minimises the deviance."""
    beta, step, deviance, fall, solution = start.beta, start.step, np.inf, np.inf, None
    for iteration in range(1, MAX_ITERATIONS + 1):
        # Far from the minimum a full step can overshoot. Halve it until the deviance rises by no more than rounding.
        for _ in range(MAX_HALVINGS):
            gram, score, sums = X.sums(partial(_at, family, link, start), beta + step)  # X'WX and X'Wr
            if sums["deviance"] < deviance + 1e-9 * deviance + 1e-14 * start.size and not gram.singular:
                break
            step = step / 2
        else:  # no halving helped, so give up
            break
        beta, deviance = beta + step, sums["deviance"]

        step = gram.solve(score)
        fall, last_fall = score @ step, fall  # about what this step will take off the deviance
        if fall <= 1e-15 * deviance + 1e-26 * start.size:
            return Solution(beta + step, max(deviance - fall, 0.0), gram, iteration, sums["edges"])

        # Two kinds of data have no minimum for the steps to settle in: see the last two functions.
        runaway = step if _is_separation(step, fall, last_fall, deviance, start) else None
        settled = runaway is not None or bool(fall <= (1e-8 if sums["edges"] else 1e-10) * deviance)
        solution = Solution(beta, deviance, gram, iteration, sums["edges"], runaway, converged=settled)
        if runaway is not None or (solution.edges and settled):
            break
    if solution is None:
        raise ValueError(f"The {link.name} link gives means that the {family.name} family rules out: use another link.")
    return solution


def _at(family: Family, link: Link, start: "Start", rows: Rows, eta: Array) -> tuple:
    """The w and w r of these rows, and their deviance. That is infinite if the family rules out one of the means."""
    mu, w, r = working(family, link, rows, eta)
    low, high = family.bounds
    deviance = rows.sum(family.deviance(rows.y, mu)) if low < mu.min() and mu.max() < high else np.inf

    # The loop ends where X'Wr = 0. So other weights in X'WX alone change the steps, but not where they lead.
    wr = w * r
    if link.name in family.curvature:
        w = w * family.curvature[link.name](rows.y, mu)
    w, edges = _braked(w, rows.y, mu, start)
    return w, wr, {"deviance": deviance, "edges": edges}


@dataclass(frozen=True)
class Start:
    """Where the loop begins, and the sizes by which it judges what is small. See `first_guess`."""

    beta: Array  # gives every row about the same mean, which the family allows
    step: Array  # from there to the first real guess
    mean: float  # of the response, roughly
    size: float  # the sum of y**2 / V(y), roughly. Rounding errors in the deviance grow with it.
    mean_weight: float
    edges: list[float]  # the bounds of the family that the link can reach, as the identity reaches a mean of 0
    null_intercept: float  # of the baseline, for the null deviance


@dataclass(frozen=True)
class Solution:
    """Where the loop ends."""

    beta: Array
    deviance: float
    gram: Gram  # X'WX
    iterations: int
    edges: list[float]  # those that some mean has reached
    runaway: Array | None = None  # under separation, the direction in which beta would grow without end
    converged: bool = True


def _is_separation(step: Array, fall: float, last_fall: float, deviance: float, start: Start) -> bool:
    """Under separation (chapter 16), some rows can be predicted perfectly, but only by an infinite coefficient.

    Near a true minimum the steps shrink fast. Here they stay long although they take next to nothing off the
    deviance, and each takes off about a third of what the one before did.
    """
    next_to_nothing = fall < max(1e-8 * start.mean_weight, 1e-13 * deviance)
    return bool(next_to_nothing and fall > 0.1 * last_fall and step @ step > 1e6 * fall)


def _braked(w: Array, y: Array, mu: Array, start: Start) -> tuple[Array, list[float]]:
    """The weights, raised for means that press against an edge, and the edges where there are such means.

    A count of 0 would like a mean below 0, and under the identity link every step would take it there and be halved
    to nothing. A large weight holds that mean still, and lets the steps improve the others.
    """
    reached = []
    for edge in start.edges:
        brake = (y == edge) * 1e-6 * abs(start.mean - edge) / np.abs(mu - edge)  # above 1 within a millionth of it
        w = w * np.maximum(brake, 1)
        reached += [edge] if brake.max() > 1 else []
    return w, reached
