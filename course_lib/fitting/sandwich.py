"""Standard errors that do not rely on the family's variance, or on independent rows (chapter 23).

Each row gives beta a *push*, x w r: its row of X times its weighted residual. In a GLM, w and r are the working
weight and residual of `irls`. At the fit the pushes add up to X'Wr = 0. Call the covariance of that sum the *meat*,
and the inverse of X'WX the *bread*. Then beta has the covariance bread @ meat @ bread.

The classical errors take the meat from the model, as phi X'WX, which leaves phi times the bread. These measure it.
"""

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Inverse, Rows
from course_lib._report.refusals import leverage_of_one
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working


def sandwich(
    X: DesignMatrix, family: Family, link: Link, beta: Array, gram: Gram, cov: str
) -> tuple[Inverse, int | None]:
    """The covariance of beta, and the number of clusters if there are any.

    Residuals are smaller than the errors, because the fit leans towards them. HC1 and HC3 make up for that.
    """
    n, p, bread = X.n, len(beta), gram.inverse()

    def wr(rows: Rows, eta: Array) -> Array:
        _, w, r = working(family, link, rows, eta)
        return w * r

    def left_out(rows: Rows, eta: Array, x_bread_x: Array) -> tuple:
        """r / (1 - leverage) is the residual that a row would have if the fit had left it out (chapter 24)."""
        _, w, r = working(family, link, rows, eta)
        leverage = w * x_bread_x  # x' bread x, for each row x of X
        alone = [rows[np.array([i])] for i in np.flatnonzero(leverage > 1 - 1e-9)]
        return (w * r / (1 - leverage)) ** 2, None, {"alone": alone}

    if X.has_clusters:  # rows of one cluster may be related, so their pushes are added up, and count as one
        meat, G = X.squares_by_cluster(wr, beta)  # pushes.T @ pushes, with a row of pushes for each cluster
        return G / (G - 1) * ((n - 1) / (n - p) if cov == "HC1" else 1) * bread.around(meat), G
    if cov == "HC3":
        meat, _, sums = X.sums(left_out, beta, bread)
        if alone := sums["alone"]:
            raise leverage_of_one(len(alone), X.model.singled_out(alone[0], bread))
    else:  # with a push for each row, pushes.T @ pushes is X'WX with (w r)**2 for the weights
        meat, _, _ = X.sums(lambda rows, eta: (wr(rows, eta) ** 2, None, {}), beta)
    return (n / (n - p) if cov == "HC1" else 1) * bread.around(meat), None
