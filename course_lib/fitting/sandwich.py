"""Standard errors that do not rely on the family's variance, or on independent rows.

A fit makes the sum of x u over the rows zero, where u = w r; in a linear model, u is the weighted residual.
If that sum has the variance `meat`, beta has the covariance bread @ meat @ bread, where bread is the inverse of
X'WX. The classical errors take the meat from the model, as phi X'WX. These measure it from the residuals.
"""

from functools import partial

import numpy as np

from course_lib._engine.algebra import Gram
from course_lib._engine.matrix import DesignMatrix
from course_lib._formula.rows import Array, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working


def choose_cov(cov: str | None, cluster: str | None, default: str) -> str | None:
    """The kind of standard errors that the user asked for. None is the classical kind."""
    kinds = ("HC0", "HC1", "HC3") if cluster is None else ("HC0", "HC1")
    if cov is None:
        return None if cluster is None else default
    if str(cov).upper() not in kinds:
        remedy = 'or pass cluster="column"' if cluster is None else "or leave it out, when there are clusters"
        raise ValueError(f"There is no cov={cov!r}: use one of {', '.join(map(repr, kinds))}, {remedy}.")
    return cov.upper()


def robust(X: DesignMatrix, family: Family, link: Link, beta: Array, gram: Gram, cov: str) -> Array:
    """Each row has a variance of its own: the meat is X' diag(u**2) X."""
    n, p = X.n, len(beta)
    # Residuals are smaller than the errors, because the fit leans towards them. HC1 and HC3 make up for that.
    if cov == "HC3":
        meat, _, sums = X.sums(partial(_left_out, family, link), beta, gram.inverse())
        if sums["alone"]:
            raise ValueError(
                f"HC3 divides by 1 - leverage, and the leverage is 1 in {sums['alone']:,} of the rows, as for the "
                'only row of a level. Merge rare levels, or use cov="HC1".'
            )
    else:
        meat, _, _ = X.sums(partial(_squared, family, link), beta)
    return _sandwich(gram, np.asarray(meat)) * (np.float64(n) / (n - p) if cov == "HC1" else 1)


def clustered(X: DesignMatrix, family: Family, link: Link, beta: Array, gram: Gram, cov: str) -> tuple[Array, int]:
    """Rows of one cluster may be related, so their x u are added up before they are squared. Also the clusters."""
    n, p = X.n, len(beta)
    meat, G = X.sums_by_cluster(partial(_u, family, link), beta)
    if G < 2:
        raise ValueError(f"All rows are in one cluster of `{X.model.text('cluster')}`: there must be at least two.")
    return _sandwich(gram, meat) * (G / (G - 1) * (np.float64(n - 1) / (n - p) if cov == "HC1" else 1)), G


def _sandwich(gram: Gram, meat: Array) -> Array:
    return gram.solve(gram.solve(meat).T)  # to solve with X'WX is to multiply by the bread


def _u(family: Family, link: Link, rows: Rows, eta: Array) -> Array:
    _, w, r = working(family, link, rows, eta)
    return w * r


def _squared(family: Family, link: Link, rows: Rows, eta: Array) -> tuple:
    return _u(family, link, rows, eta) ** 2, None, {}


def _left_out(family: Family, link: Link, rows: Rows, eta: Array, x_bread_x: Array) -> tuple:
    """r / (1 - leverage) is the residual that a row would have if the fit had left it out."""
    _, w, r = working(family, link, rows, eta)
    leverage = w * x_bread_x
    return (w * r / (1 - leverage)) ** 2, None, {"alone": np.count_nonzero(leverage > 1 - 1e-9)}
