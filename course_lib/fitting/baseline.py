"""The baseline, or null model: an intercept and any offset. Its X is a column of ones, so X'WX and X'Wr are numbers.

It could have an IRLS loop of its own. But each pass over large data is slow, and one step is nearly always enough.
So the fit's first pass also collects the sums for that step, and its last pass the deviance.
"""

import numpy as np

from course_lib._engine import Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working


def equations(family: Family, link: Link, rows: Rows, intercept: float) -> dict:
    _, w, r = working(family, link, rows, np.float64(intercept) + rows.offset)
    return {"null gram": np.broadcast_to(w, rows.n).sum(), "null score": np.sum(w * r)}  # w may be one for all rows


def improved(link: Link, intercept: float, sums: dict) -> float:
    """The intercept after one step, which we take on the scale of the mean.

    Without an offset every row has the same mu, and the step is the mean of (y - mu) / slope. So mu + slope * step
    is the mean of y, which is the baseline's prediction.
    """
    step = sums["null score"] / sums["null gram"]
    mu = link.mu(intercept)
    return link.eta(mu + link.slope(intercept, mu) * step)


def deviance(family: Family, link: Link, rows: Rows, intercept: float) -> dict:
    mu = link.mu(np.float64(intercept) + rows.offset)
    varies = np.abs(rows.y - mu).max() > 1e-14 * abs(rows.y[0])  # else y is constant, and the deviance only rounding
    return {"null deviance": rows.sum(family.deviance(rows.y, mu)), "y varies": varies}
