"""The null deviance and the AIC, as R defines them, from sums that the first pass collects."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from course_lib.fitting.design import Block, Rows
from course_lib.fitting.families import Family, Link, is_linear
from course_lib.fitting.irls import Solution, irls
from course_lib.fitting.least_squares import Sums, times
from course_lib.fitting.passes import Passes, Problem

Array = np.ndarray


def first_sums(family: Family, link: Link, intercept: bool, typical: float, block: Block) -> Sums:
    """What `null_deviance` and `aic` need to know of a block."""
    y, w, offset = block.y, block.weights, block.offset
    sums = _saturated(family, y, w)
    if not intercept:
        return sums | {"null": _total(w, family.deviance(y, link.mu(0 * y if offset is None else offset)))}
    # These offsets can be moved into the response and the weights without changing the deviance.
    if offset is not None and is_linear(family, link):
        y = y - offset
    elif offset is not None and link.name == "log" and family.name != "binomial":
        y, w = y / (size := np.exp(offset)), times(w, size**2 / family.variance(size))
    elif offset is not None:
        return sums
    deviance = _total(w, family.deviance(y, np.array(typical)))
    return sums | {"null": deviance, "null y": _total(w, y), "null weight": len(y) if w is None else w.sum()}


def _total(w: Array | None, x: Array) -> float:
    return x.sum() if w is None else w @ x


def null_deviance(passes: Passes) -> float:
    """The deviance of the model with only its intercept, if it has one, and its offset.

    Without an offset that model predicts the mean m, and the deviance around any other constant c exceeds
    its deviance by exactly sum(w) * d(m, c). So no further pass is needed.
    """
    problem, sums = passes.problem, passes.first.sums
    if "null y" in sums:
        mean = np.array(sums["null y"] / sums["null weight"])
        excess = sums["null weight"] * problem.family.deviance(mean, np.array(problem.typical))
        deviance = float(sums["null"] - excess)
        return deviance if deviance > 1e-13 * excess + 1e-30 * passes.size else 0.0  # else it is only rounding
    if "null" in sums:
        return float(sums["null"])
    empty = replace(problem, design=problem.design.intercept_only(), once=_no_sums)
    return float(irls(Passes(empty, passes.chunks, np.ones((1, 1)))).deviance)


def _no_sums(block: Block) -> Sums:
    return {}


def _saturated(family: Family, y: Array, w: Array | None) -> Sums:
    """The part of the log-likelihood that does not depend on the fit."""
    if family.name == "gaussian":
        return {"constant": 0.0 if w is None else np.log(w).sum()}
    if family.name == "gamma":
        return {"constant": _total(w, np.log(y))}
    if family.name == "poisson":
        large = np.flatnonzero(y > 1)  # for a count of 0 or 1, y log(y) and log(y!) are both 0
        logs = _total(None if w is None else w[large], y[large] * np.log(y[large]) - gammaln(y[large] + 1))
        return {"constant": logs - _total(w, y), "fractions": _fractions(y)}
    successes, mixed = times(w, y), (y > 0) & (y < 1)
    fractions = _fractions(successes) + (0 if w is None else _fractions(w))
    return {"constant": _log_binomial(y[mixed], 1.0 if w is None else w[mixed], y[mixed]), "fractions": fractions}


def _fractions(x: Array) -> int:
    return int(np.count_nonzero(np.abs(x - np.rint(x)) > 1e-7 * np.maximum(x, 1)))


def _log_binomial(y: Array, w: Array | float, mu: Array) -> float:
    k, m = np.rint(w * y), np.rint(w)
    return np.sum(gammaln(m + 1) - gammaln(k + 1) - gammaln(m - k + 1) + xlogy(k, mu) + xlog1py(m - k, -mu))


def aic(passes: Passes, solution: Solution) -> float:
    """Minus twice the log-likelihood, plus twice the number of parameters, a dispersion among them."""
    family, deviance, sums = passes.problem.family, solution.deviance, passes.first.sums
    penalty = 2 * (len(solution.theta) + family.has_dispersion)
    if family.has_dispersion and deviance == 0:
        return -np.inf
    if family.name == "gaussian":
        return sums["rows"] * (np.log(2 * np.pi * deviance / sums["rows"]) + 1) - sums["constant"] + penalty
    if family.name == "gamma":
        shape = sums["weight"] / deviance
        scaled = sums["weight"] * (shape * np.log(shape) - shape - gammaln(shape))
        return shape * deviance - 2 * (scaled - sums["constant"]) + penalty
    if not sums["fractions"]:
        return deviance - 2 * sums["constant"] + penalty
    if family.name == "poisson":
        return np.inf  # a count that is not whole has probability zero
    return (
        -2 * passes.chunks.total(partial(_rounded_binomial, passes.problem, passes.basis.B @ solution.theta)) + penalty
    )


def _rounded_binomial(problem: Problem, gamma: Array, rows: Rows) -> float:
    """Where trials or successes are not whole numbers, R rounds them."""
    mu = problem.link.mu(problem.design.linear_predictor(rows, gamma))
    return _log_binomial(rows.of["y"], rows.of.get("weights", 1.0), mu) if rows.n else 0.0
