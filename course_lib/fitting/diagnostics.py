"""What a fit makes of each row: its residuals, its leverage and its influence (chapter 24)."""

import numpy as np

from course_lib._engine import Array, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working

COLUMNS = ["fitted", "residual", "pearson", "deviance", "standardized", "leverage", "cooks_distance"]


def diagnostics(family: Family, link: Link, phi: float, p: int, rows: Rows, eta: Array, x_bread_x: Array) -> Array:
    """The `COLUMNS` for these rows, in a fit with dispersion phi and p coefficients. Bread is the inverse of X'WX."""
    mu, w, _ = working(family, link, rows, eta)
    residual = rows.y - mu
    # The squares of these two add up to Pearson's statistic and to the deviance.
    pearson = residual * np.sqrt(rows.weights / family.variance(mu))
    deviance = np.sign(residual) * np.sqrt(rows.weights * np.maximum(family.deviance(rows.y, mu), 0))

    leverage = w * x_bread_x  # how far a row's fitted value follows its own response
    free = np.where(leverage < 1 - 1e-9, 1 - leverage, np.nan)  # at 1 it follows entirely, and nothing can be judged
    standardized = deviance / np.sqrt(phi * free)
    cooks_distance = (pearson / free) ** 2 * leverage / (phi * p)
    return np.array([mu, residual, pearson, deviance, standardized, leverage, cooks_distance])
