"""Weighted least squares: the beta that solves the normal equations, X'WX beta = X'Wy.

W has the rows' weights on its diagonal. Without weights, these are chapter 4's X'X beta = X'y. An offset is a
part of the response that needs no coefficient, so here y stands for the response less its offset.
"""

import numpy as np

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting.measures import Estimates

FEW_ROWS = 2**18  # up to here, a second pass over the rows costs next to nothing


def least_squares(X: DesignMatrix) -> tuple[Estimates, Array]:
    """The fit, and some residuals for its summary: all of them if the rows are few."""

    def equations(rows: Rows) -> tuple:
        w, y = rows.weights, rows.y - rows.offset
        wy = w * y
        return w, wy, {"w": rows.sum(1.0), "wy": wy.sum(), "y'Wy": np.dot(wy, y), "log w": np.log(w).sum()}

    gram, score, sums = X.sums(equations)  # X'WX and X'Wy
    beta = gram.solve(score)

    # The residuals are uncorrelated with the predictions, so y'Wy is the SSE plus the predictions' sum of squares,
    # beta' X'WX beta = score @ beta. The same goes for the baseline, which predicts the mean, or 0 with no intercept.
    baseline = sums["wy"] / sums["w"] if X.has_intercept else 0.0
    sse = sums["y'Wy"] - score @ beta
    sst = sums["y'Wy"] - baseline * sums["wy"]

    # The rest only wins back the last digits, and can be skipped. A small difference of large sums has few right
    # ones, so a second pass computes the residuals themselves. If beta were exact, their regression on X would be
    # zero. What it gives is therefore beta's error. In the same way, the mean of y - baseline is the baseline's.
    def again(rows: Rows, eta: Array) -> tuple:
        e, centred = rows.y - eta, rows.y - rows.offset - baseline
        sums = {"sse": rows.sum(e**2), "sst": rows.sum(centred**2), "y - baseline": rows.sum(centred)}
        return None, rows.weights * e, sums | {"residuals": [_residuals(rows, eta)] if few else []}  # lists add too

    if (few := X.n <= FEW_ROWS) or X.is_mostly_rounding(sse, sums["y'Wy"], beta):
        _, score, sums_again = X.sums(again, beta)
        step, sums = gram.solve(score), sums | sums_again
        beta, sse = beta + step, max(sums["sse"] - score @ step, 0.0)
        sst = sums["sst"] - (sums["y - baseline"] ** 2 / sums["w"] if X.has_intercept else 0)
        sst = sst if sst > 1e-30 * sums["w"] * baseline**2 else 0.0  # else the response is constant

    log_likelihood = (sums["log w"] - X.n * (np.log(2 * np.pi * sse / X.n) + 1)) / 2  # of normal errors
    found = Estimates(beta, gram, deviance=sse, null_deviance=sst, pearson=sse, log_likelihood=log_likelihood)
    return found, np.concatenate(sums["residuals"]) if few else X.model.on_sample(_residuals, beta)


def _residuals(rows: Rows, eta: Array) -> Array:
    return np.sqrt(rows.weights) * (rows.y - eta)
