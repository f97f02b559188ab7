"""Iteratively reweighted least squares: the one loop that fits every model.

With working weights w = mu'(eta)**2 / V(mu) and working residuals r = (y - mu) / mu'(eta), each step is the
weighted least-squares fit of r on X. Solving for the step, and not for the coefficients, lets each pass mend
the rounding errors of the one before. A linear model is the case w = 1, which its first step already solves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve

from course_lib.fitting.families import is_linear
from course_lib.fitting.passes import Pass, Passes

Array = np.ndarray
MAX_ITERATIONS = 100


@dataclass(frozen=True)
class Solution:
    """The coefficients of the passes' basis, their deviance, and the last pass that led to them."""

    theta: Array
    deviance: float
    last: Pass
    iterations: int
    converged: bool = True
    runaway: Array | None = None  # under separation, the direction in which theta would grow without end


def irls(passes: Passes) -> Solution:
    """Minimise the deviance."""
    linear = is_linear(passes.problem.family, passes.problem.link)
    if linear and (solution := _without_refinement(passes)):
        return solution
    now, theta = passes.first, passes.constant_model
    step, gain = _solve(now) - theta, np.inf
    for iteration in range(1, MAX_ITERATIONS + 1):
        trial = passes.at(theta + step)  # the deviance, X'WX and X'Wr
        if _is_worse(trial, now, passes):
            step = step / 2
            continue
        if trial.root is None:  # the rows that this step moved have no weight left
            return Solution(theta, now.deviance, now, iteration, runaway=step)
        now, theta = trial, theta + step
        step = _solve(now)
        gain, last_gain = now.score @ step, gain  # the fall in deviance that the step promises
        separated = _is_separated(step, gain, last_gain, now, passes)
        if linear or separated or _is_negligible(gain, 1e-15, now, passes):
            deviance = max(now.deviance - gain, 0.0)
            return Solution(theta + step, deviance, now, iteration, runaway=step if separated else None)
    if now is passes.first:
        family, link = passes.problem.family.name, passes.problem.link.name
        raise ValueError(f"The {link} link gives means that the {family} family rules out: use another link.")
    return Solution(theta, now.deviance, now, MAX_ITERATIONS, _is_negligible(gain, 1e-10, now, passes))


def _solve(found: Pass) -> Array:
    """Weighted least squares: the solution of X'WX step = X'Wr."""
    return cho_solve((found.root, False), found.score, check_finite=False)


def _is_worse(trial: Pass, now: Pass, passes: Passes) -> bool:
    """Whether the step led to a mean that the family rules out, or raised the deviance by more than rounding."""
    if trial.root is None and (now is passes.first or passes.problem.family.has_dispersion):
        return True  # too far, and not a sign of separation
    return np.isinf(trial.deviance) or trial.deviance > now.deviance * (1 + 1e-9) + 1e-14 * passes.size


def _is_negligible(gain: float, tolerance: float, now: Pass, passes: Passes) -> bool:
    """Whether the gain is nothing beside the deviance or, where the fit is exact, beside rounding."""
    return bool(gain <= tolerance * now.deviance + 1e-26 * passes.size)


def _is_separated(step: Array, gain: float, last_gain: float, now: Pass, passes: Passes) -> bool:
    """Near a minimum, steps and gains both shrink fast. Under separation the steps stay long, and the gains
    dwindle at a steady rate, because the rows that the steps move weigh less and less."""
    mean_weight = passes.first.sums["weight"] / passes.first.sums["rows"]
    flat = gain < max(1e-8 * mean_weight, 1e-13 * now.deviance)
    return bool(flat and 0.1 * last_gain < gain < 1e-6 * (step @ step))


def _without_refinement(passes: Passes) -> Solution | None:
    """A large linear model from its first pass alone, if so little cancelled that a second would mend nothing."""
    theta = _solve(passes.first)
    sse = passes.size - passes.first.score @ theta
    if passes.problem.keep_residuals or passes.size * passes.cancellation >= 1e5 * sse:
        return None
    return Solution(theta, sse, passes.first, 1)
