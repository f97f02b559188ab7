"""Weighted least squares: the beta that solves the normal equations, X'WX beta = X'Wz.

W has the rows' weights on its diagonal, and z is the response less any offset.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib._engine.algebra import Gram
from course_lib._engine.matrix import DesignMatrix
from course_lib._formula.rows import Array, Rows

FEW_ROWS = 2**18  # up to here, a second look at every row costs next to nothing


@dataclass(frozen=True)
class LeastSquares:
    beta: Array
    gram: Gram  # X'WX
    sse: float  # the weighted sum of squared residuals
    sst: float  # the same for the baseline: the mean, or zero in a model without an intercept
    log_weights: float  # the sum of the weights' logarithms, for the AIC
    residuals: Array  # times the roots of their weights; of a sample, if the rows are many


def least_squares(X: DesignMatrix) -> LeastSquares:
    gram, score, sums = X.sums(_response)
    beta = gram.solve(score)
    mean = sums["z"] / sums["weight"] if X.has_intercept else 0.0

    # What the model and the baseline leave of z'Wz. These are differences, which lose digits if they are small.
    sse, sst = sums["z'Wz"] - score @ beta, sums["z'Wz"] - mean * sums["z"]
    if X.n > FEW_ROWS and sse > 1e-5 * X.rounding * sums["z'Wz"]:
        return LeastSquares(beta, gram, sse, sst, sums["log weights"], X.model.on_sample(_weighted_residuals, beta))

    # So compute the residuals themselves. Regressing them on X would give zero but for rounding, and so mends that.
    _, score, again = X.sums(partial(_residuals, mean, X.n <= FEW_ROWS), beta)
    step = gram.solve(score)
    sse = max(again["sse"] - score @ step, 0.0)
    sst = again["sst"] - X.has_intercept * again["z - mean"] ** 2 / sums["weight"]
    residuals = np.concatenate(again["residuals"] or [X.model.on_sample(_weighted_residuals, beta)])
    sst = sst if sst > 1e-30 * sums["z'Wz"] else 0.0
    return LeastSquares(beta + step, gram, sse, sst, sums["log weights"], residuals)


def _response(rows: Rows) -> tuple:
    z = rows.y - rows.offset
    wz = rows.weights * z
    sums = {"weight": rows.sum(1.0), "z": wz.sum(), "z'Wz": np.dot(wz, z), "log weights": np.log(rows.weights).sum()}
    return rows.weights, wz, sums


def _residuals(mean: float, keep: bool, rows: Rows, eta: Array) -> tuple:
    residuals, centred = rows.y - eta, rows.y - rows.offset - mean
    sums = {"sse": rows.sum(residuals**2), "sst": rows.sum(centred**2), "z - mean": rows.sum(centred)}
    kept = [_weighted_residuals(rows, eta)] if keep else []
    return None, rows.weights * residuals, sums | {"residuals": kept}  # None: we have X'WX already


def _weighted_residuals(rows: Rows, eta: Array) -> Array:
    return np.sqrt(rows.weights) * (rows.y - eta)
