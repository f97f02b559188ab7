"""Standard errors that do not rely on the family's variance, or on independent rows (chapter 23).

A fit makes X'u zero, where u = w r; in a linear model, u is the weighted residual. Call the covariance of X'u the
*meat*, and the inverse of X'WX the *bread*. Then beta has the covariance bread @ meat @ bread. The classical errors
take the meat from the model, as phi X'WX, which leaves phi times the bread. These measure it from the residuals.
"""

from functools import partial
from typing import Any

import numpy as np

from course_lib._engine import Array, DesignMatrix, Gram, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working


def choose_cov(cov: str | None, cluster: str | None, for_clusters: str) -> str | None:
    """The kind of standard errors that the user asked for. None is the classical kind."""
    kinds = ("HC0", "HC1", "HC3") if cluster is None else ("HC0", "HC1")
    if cov is None:
        return None if cluster is None else for_clusters
    if str(cov).upper() not in kinds:
        remedy = 'or pass cluster="column"' if cluster is None else "or leave it out, when there are clusters"
        raise ValueError(f"There is no cov={cov!r}: use one of {', '.join(map(repr, kinds))}, {remedy}.")
    return cov.upper()


def sandwich(X: DesignMatrix, family: Family, link: Link, beta: Array, gram: Gram, cov: str) -> tuple[Array, Any]:
    """The covariance of beta, and the number of clusters if there are any.

    Residuals are smaller than the errors, because the fit leans towards them. HC1 and HC3 make up for that.
    """
    n, p, G = X.n, len(beta), None
    if X.has_clusters:  # rows of one cluster may be related, so we add up their x u before squaring
        meat, G = X.sums_by_cluster(partial(_u, family, link), beta)
        meat = meat * G / (G - 1) * ((n - 1) / (n - p) if cov == "HC1" else 1)
    elif cov == "HC3":
        squares, _, sums = X.sums(partial(_u_left_out, family, link), beta, gram.inverse())
        if sums["alone"]:
            raise ValueError(
                f"HC3 divides by 1 - leverage, and the leverage is 1 in {sums['alone']:,} of the rows, as for the "
                'only row of a level. Merge rare levels, or use cov="HC1".'
            )
        meat = np.asarray(squares)
    else:  # each row has a variance of its own, so the meat is X'WX with u**2 for w
        squares, _, _ = X.sums(partial(_u_squared, family, link), beta)
        meat = np.asarray(squares) * (n / (n - p) if cov == "HC1" else 1)
    return gram.solve(gram.solve(meat).T), G  # to solve with X'WX is to multiply by the bread


def _u(family: Family, link: Link, rows: Rows, eta: Array) -> Array:
    _, w, r = working(family, link, rows, eta)
    return w * r


def _u_squared(family: Family, link: Link, rows: Rows, eta: Array) -> tuple:
    return _u(family, link, rows, eta) ** 2, None, {}


def _u_left_out(family: Family, link: Link, rows: Rows, eta: Array, x_bread_x: Array) -> tuple:
    """r / (1 - leverage) is the residual that a row would have if the fit had left it out."""
    _, w, r = working(family, link, rows, eta)
    leverage = w * x_bread_x
    return (w * r / (1 - leverage)) ** 2, None, {"alone": np.count_nonzero(leverage > 1 - 1e-9)}
