"""Weighted least squares: the beta that solves the normal equations, X'WX beta = X'Wz.

W has the rows' weights on its diagonal, and z is the response less any offset. With neither, this is X'X beta = X'y.
"""

from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting.measures import Estimates

FEW_ROWS = 2**18  # up to here, a second pass over the rows costs next to nothing


def least_squares(X: DesignMatrix) -> tuple[Estimates, Array]:
    """The fit, and its residuals times the roots of their weights: those of a sample, if the rows are many."""
    gram, score, sums = X.sums(_response)
    beta = gram.solve(score)

    # The SSE is what the model leaves of z'Wz, and the SST what the baseline leaves. Without an intercept that is 0.
    mean = sums["wz"] / sums["w"] if X.has_intercept else 0.0
    sse, sst = sums["z'Wz"] - score @ beta, sums["z'Wz"] - mean * sums["wz"]

    # A small difference of large sums is mostly rounding. Then we compute the residuals themselves.
    # `X.rounding` says how many times larger than usual the rounding is, where columns are nearly collinear.
    residuals = []
    if X.n <= FEW_ROWS or sse <= 1e-5 * X.rounding * sums["z'Wz"]:
        _, score, again = X.sums(partial(_residuals, mean, X.n <= FEW_ROWS), beta)
        step = gram.solve(score)  # their regression on X would be zero if beta had no rounding error, so it is that
        beta, sse, residuals = beta + step, max(again["sse"] - score @ step, 0.0), again["residuals"]
        sst = again["sst"] - X.has_intercept * again["centred"] ** 2 / sums["w"]  # the same for the mean
        sst = sst if sst > 1e-30 * sums["z'Wz"] else 0.0  # else the response is constant

    log_likelihood = (sums["log w"] - X.n * (np.log(2 * np.pi * sse / X.n) + 1)) / 2  # of normal errors
    found = Estimates(beta, gram, deviance=sse, null_deviance=sst, pearson=sse, log_likelihood=log_likelihood)
    return found, np.concatenate(residuals) if residuals else X.model.on_sample(_weighted_residuals, beta)


def _response(rows: Rows) -> tuple:
    w, z = rows.weights, rows.y - rows.offset
    wz = w * z
    return w, wz, {"w": rows.sum(1.0), "wz": wz.sum(), "z'Wz": np.dot(wz, z), "log w": np.log(w).sum()}


def _residuals(mean: float, keep: bool, rows: Rows, eta: Array) -> tuple:
    e, centred = rows.y - eta, rows.y - rows.offset - mean
    sums = {"sse": rows.sum(e**2), "sst": rows.sum(centred**2), "centred": rows.sum(centred)}
    return None, rows.weights * e, sums | {"residuals": [_weighted_residuals(rows, eta)] if keep else []}


def _weighted_residuals(rows: Rows, eta: Array) -> Array:
    return np.sqrt(rows.weights) * (rows.y - eta)
