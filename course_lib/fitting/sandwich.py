"""Standard errors that do not rely on the family's variance, or on independent rows (chapter 23).

Each row gives beta a *push*, x w r: its row of X times its weighted residual. In a GLM, w and r are the working
weight and residual of `irls`. At the fit the pushes add up to X'Wr = 0. Call the covariance of that sum the *meat*,
and the inverse of X'WX the *bread*. Then beta has the covariance bread @ meat @ bread.

The classical errors take the meat from the model, as phi X'WX, which leaves phi times the bread. These measure it.
"""

from functools import partial

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working


def sandwich(
    X: DesignMatrix, family: Family, link: Link, beta: Array, gram: Gram, cov: str
) -> tuple[Array, int | None]:
    """The covariance of beta, and the number of clusters if there are any.

    Residuals are smaller than the errors, because the fit leans towards them. HC1 and HC3 make up for that.
    """
    n, p, G = X.n, len(beta), None
    if X.has_clusters:  # rows of one cluster may be related, so each cluster counts as one push
        pushes = X.sums_by_cluster(partial(_wr, family, link), beta)  # a row for each cluster: X'Wr over its rows
        G = len(pushes)
        meat = pushes.gram() * G / (G - 1) * ((n - 1) / (n - p) if cov == "HC1" else 1)  # pushes.T @ pushes
    elif cov == "HC3":
        squares, _, sums = X.sums(partial(_wr_left_out, family, link), beta, gram.inverse())
        if sums["alone"]:
            raise ValueError(
                f"HC3 divides by 1 - leverage, and the leverage is 1 in {sums['alone']:,} of the rows, as for the "
                'only row of a level. Merge rare levels, or use cov="HC1".'
            )
        meat = np.asarray(squares)
    else:  # with a push for each row, pushes.T @ pushes is X'WX with (w r)**2 for the weights
        squares, _, _ = X.sums(partial(_wr_squared, family, link), beta)
        meat = np.asarray(squares) * (n / (n - p) if cov == "HC1" else 1)
    bread_meat = gram.solve(meat)  # to solve with X'WX is to multiply by the bread
    return gram.solve(bread_meat.T), G  # both are symmetric, so that transpose is meat @ bread


def _wr(family: Family, link: Link, rows: Rows, eta: Array) -> Array:
    _, w, r = working(family, link, rows, eta)
    return w * r


def _wr_squared(family: Family, link: Link, rows: Rows, eta: Array) -> tuple:
    return _wr(family, link, rows, eta) ** 2, None, {}


def _wr_left_out(family: Family, link: Link, rows: Rows, eta: Array, x_bread_x: Array) -> tuple:
    """r / (1 - leverage) is the residual that a row would have if the fit had left it out (chapter 24)."""
    _, w, r = working(family, link, rows, eta)
    leverage = w * x_bread_x  # x' bread x, for each row x of X
    return (w * r / (1 - leverage)) ** 2, None, {"alone": np.count_nonzero(leverage > 1 - 1e-9)}


def choose_cov(cov: str | None, cluster: str | None, for_clusters: str) -> str | None:
    """The kind of standard errors that the user asked for. None is the classical kind.

    The default `for_clusters` is that of R's sandwich package: HC1's allowance was derived for least squares, so
    `lm` makes it and `glm` does not.
    """
    kinds = ("HC0", "HC1", "HC3") if cluster is None else ("HC0", "HC1")
    if cov is None:
        return None if cluster is None else for_clusters
    if str(cov).upper() not in kinds:
        remedy = 'or pass cluster="column"' if cluster is None else "or leave it out, when there are clusters"
        raise ValueError(f"There is no cov={cov!r}: use one of {', '.join(map(repr, kinds))}, {remedy}.")
    return cov.upper()
