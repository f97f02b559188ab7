"""Iteratively reweighted least squares: the loop of chapter 14, for every family and link.

At the current beta, each row has a working residual r and a working weight w. The weighted least-squares fit
of r on X is the step to a better beta, and we repeat until a step would no longer lower the deviance.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from course_lib._engine.algebra import Gram
from course_lib._engine.matrix import DesignMatrix
from course_lib._formula.rows import Array, Rows
from course_lib.fitting.families import Family, Link

MAX_ITERATIONS = 100
MAX_HALVINGS = 40


@dataclass(frozen=True)
class Start:
    """Where the loop begins."""

    beta: Array  # a flat model, whose means the family allows
    step: Array  # from there to the first real guess
    scale: float  # the deviance that missing every row by its whole size would give. Rounding is judged by it.
    mean_weight: float
    intercept: float  # a guess at that of the baseline, for the null deviance


@dataclass(frozen=True)
class Solution:
    """Where it ends."""

    beta: Array
    deviance: float
    gram: Gram  # X'WX
    iterations: int
    converged: bool = True
    runaway: Array | None = None  # under separation, the direction in which beta would grow without end


def working(family: Family, link: Link, rows: Rows, eta: Any) -> tuple[Array, Array, Array]:
    """Each row's mean mu, working weight w and working residual r."""
    mu = link.mu(eta)
    slope, variance = link.slope(eta, mu), family.variance(mu)
    r = (rows.y - mu) / slope
    w = rows.weights * slope**2 / variance
    return mu, w, r


def irls(X: DesignMatrix, family: Family, link: Link, start: Start) -> Solution:
    """The beta that minimises the deviance."""
    beta, step, deviance, fall, gram = start.beta, start.step, np.inf, np.inf, None
    for iteration in range(1, MAX_ITERATIONS + 1):
        # Far from the minimum a full step can overshoot. Halve it until the deviance does not rise.
        for _ in range(MAX_HALVINGS):
            new_gram, score, sums = X.sums(partial(_at, family, link), beta + step)  # X'WX and X'Wr
            if sums["deviance"] < deviance * (1 + 1e-9) + 1e-14 * start.scale and not new_gram.singular:
                break
            step = step / 2
        else:
            break
        beta, deviance, gram = beta + step, sums["deviance"], new_gram

        step = gram.solve(score)
        fall, last_fall = score @ step, fall  # about what this step will take off the deviance
        if _runs_away(step, fall, last_fall, deviance, start):
            return Solution(beta, deviance, gram, iteration, runaway=step)
        if fall <= 1e-15 * deviance + 1e-26 * start.scale:
            return Solution(beta + step, max(deviance - fall, 0.0), gram, iteration)
    if gram is None:
        raise ValueError(f"The {link.name} link gives means that the {family.name} family rules out: use another link.")
    return Solution(beta, deviance, gram, iteration, converged=bool(fall <= 1e-10 * deviance))


def _at(family: Family, link: Link, rows: Rows, eta: Array) -> tuple:
    """The w and w r of these rows, and their deviance. That is infinite if the family rules out one of the means."""
    mu, w, r = working(family, link, rows, eta)
    low, high = family.bounds
    deviance = rows.sum(family.deviance(rows.y, mu)) if low < mu.min() and mu.max() < high else np.inf
    # w is how sharply a row's deviance bends on average. How it bends at this very y can be far from that, with
    # skewed amounts. Where a family knows the ratio, steps that use it reach the same minimum much sooner.
    curvature = family.curvature.get(link.name)
    return w * curvature(rows.y, mu) if curvature else w, w * r, {"deviance": deviance}


def _runs_away(step: Array, fall: float, last_fall: float, deviance: float, start: Start) -> bool:
    """Whether this is separation: some rows can be predicted perfectly, but only by an infinite coefficient.

    Near a true minimum, the steps shrink fast. Under separation they stay long, although they take next to
    nothing off the deviance, and each about a third of what the one before did.
    """
    next_to_nothing = fall < max(1e-8 * start.mean_weight, 1e-13 * deviance)
    return bool(next_to_nothing and 0.1 * last_fall < fall < 1e-6 * (step @ step))


def first_guess(X: DesignMatrix, family: Family, link: Link) -> Start:
    """The book starts from the baseline. It saves a few steps to start each row's mean at its own response.

    No beta gives those means, so we regress the *working response* z = eta + r on X, and solve X'WX beta = X'Wz.
    """
    sample = X.sample
    mean = sample.sum(sample.y) / sample.sum(1.0)
    flat = link.eta(mean if _allowed(family, link, mean) else np.float64(0.5))  # an eta that is safe for every row
    intercept = flat - np.mean(sample.offset)

    gram, score, sums = X.sums(partial(_at_the_responses, family, link, flat, intercept))
    # One step of the baseline's own IRLS, taken on the scale of the mean, which mostly lands on its minimum.
    mu = link.mu(intercept)
    mu += link.slope(intercept, mu) * sums["baseline w r"] / sums["baseline w"]
    beta = intercept * X.ones
    return Start(beta, gram.solve(score) - beta, sums["scale"], sums["weight"] / X.n, link.eta(mu))


def _at_the_responses(family: Family, link: Link, flat: float, intercept: float, rows: Rows) -> tuple:
    guess = family.start(rows.y, rows.weights)
    eta = link.eta(guess)
    if not _allowed(family, link, np.array([guess.min(), guess.max()])).all() or not np.isfinite(eta).all():
        eta = np.where(_allowed(family, link, guess), eta, flat)  # such as a zero under the log link
    mu, w, r = working(family, link, rows, eta)
    z = eta + r - rows.offset
    sums = {"scale": rows.sum(mu**2 / family.variance(mu)), "weight": rows.sum(1.0)}
    return w, w * z, sums | baseline_sums(family, link, rows, intercept)[1]


def baseline_sums(family: Family, link: Link, rows: Rows, intercept: float) -> tuple[Array, dict]:
    """The means under the model that has only this intercept, and its X'WX and X'Wr, which are plain sums."""
    mu, w, r = working(family, link, rows, np.float64(intercept) + rows.offset)
    return mu, {"baseline w": np.broadcast_to(w, rows.n).sum(), "baseline w r": np.sum(w * r)}


def _allowed(family: Family, link: Link, mu: Any) -> Array:
    low, high = family.bounds
    return (low < mu) & (mu < high) & np.isfinite(link.eta(mu))
