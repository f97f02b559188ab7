"""Weighted least squares: the beta that solves the normal equations, X'WX beta = X'Wy.

W has the rows' weights on its diagonal. Without weights, these are chapter 4's X'X beta = X'y. An offset is a
part of the response that needs no coefficient, so here y stands for the response less its offset.
"""

from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.measures import Estimates

FEW_ROWS = 2**18  # up to here, a second pass over the rows costs next to nothing


def least_squares(X: DesignMatrix) -> tuple[Estimates, Array]:
    """The fit, and some residuals for its summary: all of them if the rows are few."""
    gram, score, sums = X.sums(_response)  # X'WX and X'Wy
    beta = gram.solve(score)

    # The residuals are uncorrelated with the predictions, so y'Wy is the SSE plus the predictions' sum of squares,
    # beta' X'WX beta = score @ beta. The same goes for the baseline, which predicts the mean, or 0 with no intercept.
    baseline = sums["wy"] / sums["w"] if X.has_intercept else 0.0
    sse = sums["y'Wy"] - score @ beta
    sst = sums["y'Wy"] - baseline * sums["wy"]

    if X.n <= FEW_ROWS or X.is_mostly_rounding(sse, of=sums["y'Wy"]):
        beta, sse, sst, residuals = _mend_rounding(X, gram, beta, baseline)
    else:
        residuals = X.model.on_sample(_weighted_residuals, beta)

    log_likelihood = (sums["log w"] - X.n * (np.log(2 * np.pi * sse / X.n) + 1)) / 2  # of normal errors
    return Estimates(beta, gram, deviance=sse, null_deviance=sst, pearson=sse, log_likelihood=log_likelihood), residuals


def _response(rows: Rows) -> tuple:
    w, y = rows.weights, rows.y - rows.offset
    wy = w * y
    return w, wy, {"w": rows.sum(1.0), "wy": wy.sum(), "y'Wy": np.dot(wy, y), "log w": np.log(w).sum()}


def _weighted_residuals(rows: Rows, eta: Array) -> Array:
    return np.sqrt(rows.weights) * (rows.y - eta)


# The rest only wins back the last digits, and can be skipped.


def _mend_rounding(X: DesignMatrix, gram: Gram, beta: Array, baseline: float) -> tuple[Array, float, float, Array]:
    """A small difference of large sums has few right digits. So a second pass computes the residuals themselves.

    If beta were exact, the regression of its residuals on X would be zero. What it gives is therefore beta's error.
    """
    _, score, sums = X.sums(partial(_residuals, baseline, X.n <= FEW_ROWS), beta)
    step = gram.solve(score)
    sse, sst = max(sums["sse"] - score @ step, 0.0), sums["sst"]
    if X.has_intercept:  # in the same way, the mean of y - baseline is the baseline's error
        sst -= sums["y - baseline"] ** 2 / sums["w"]
    if sst <= 1e-30 * sums["w"] * baseline**2:  # the response is constant
        sst = 0.0
    return beta + step, sse, sst, np.concatenate(sums["residuals"] or [X.model.on_sample(_weighted_residuals, beta)])


def _residuals(baseline: float, keep: bool, rows: Rows, eta: Array) -> tuple:
    e, centred = rows.y - eta, rows.y - rows.offset - baseline
    sums = {"sse": rows.sum(e**2), "sst": rows.sum(centred**2), "y - baseline": rows.sum(centred), "w": rows.sum(1.0)}
    kept = [_weighted_residuals(rows, eta)] if keep else []  # the sum of lists is a longer list
    return None, rows.weights * e, sums | {"residuals": kept}
