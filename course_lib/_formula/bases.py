"""What a formula learns from a column: its mean, its quantiles, a polynomial or a spline basis.

Each is learnt once, from all the training rows, and replayed on new data. A learner takes the
`Variable` and returns a number, or a basis: a function from n values to an array with a row for each column.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import qr

from course_lib._formula.rows import Array
from course_lib._formula.tally import Variable

MAX_DEGREE = 30


def poly(x: Variable, degree: int = 1) -> Callable:
    """R's `poly`: the powers of x up to `degree`, made orthonormal on the training rows."""
    if degree not in range(1, MAX_DEGREE + 1) or degree >= len((tally := x.powers(int(degree))).values):
        raise ValueError(f"choose a degree from 1 to {MAX_DEGREE} that is below the number of distinct values")
    shifts, norms = tally.recurrence(int(degree))

    def polynomials(x: Array) -> Array:
        P = np.zeros((len(shifts) + 2, len(x)))
        P[1] = 1 / norms[0]
        for k, shift in enumerate(shifts):
            P[k + 2] = ((x - shift) * P[k + 1] - norms[k] * P[k]) / norms[k + 1]
        return P[2:]

    return polynomials


def raw_powers(degree: int = 1) -> Callable:
    """R's `poly` with `raw = TRUE`."""
    if degree not in range(1, MAX_DEGREE + 1):
        raise ValueError(f"poly cannot be computed: choose a degree from 1 to {MAX_DEGREE}.")
    return lambda x: x ** np.arange(1, int(degree) + 1)[:, None]


def ns(x: Variable, df: int = 1, knots: Sequence | None = None, boundary_knots: Sequence | None = None) -> Callable:
    """R's `ns`: cubic between the knots, smooth at them, and linear beyond the two boundary knots.

    Without `knots`, df - 1 inner knots lie at quantiles of x. The boundary is by default the range of x.
    """
    knot = _knots(x, df - 1, knots, boundary_knots, 3)
    splines = np.eye(len(knot) - 4)[:, 1:]  # the first B-spline is left to the intercept
    curvature = _b_spline(knot, splines, 3)(knot[[0, -1]], nu=2)
    straight_at_both_ends = qr(curvature.T)[0][:, 2:]
    return _spline(knot, splines @ straight_at_both_ends, 3, linear_beyond=True)


def bs(x: Variable, df: int | None = None, knots: Sequence | None = None, degree: int = 3) -> Callable:
    """R's `bs`: B-splines, whose outer pieces go on as polynomials beyond the range of x."""
    knot = _knots(x, (df or degree) - degree, knots, None, degree)
    return _spline(knot, np.eye(len(knot) - degree - 1)[:, 1:], degree, linear_beyond=False)


def _spline(knot: Array, combinations: Array, degree: int, linear_beyond: bool) -> Callable:
    """These combinations of B-splines, as a matrix product. That is several times faster than finding each row's piece.

    Let t be the share of a piece that lies below x. Every spline is a sum over the pieces of polynomials in their t.
    """
    spline, (breaks, repeats) = _b_spline(knot, combinations, degree), np.unique(knot, return_counts=True)
    leaps = not degree or (repeats[1:-1] > degree).any()  # then it is no such sum
    taylor = [spline(breaks[:-1], nu=k).T * np.diff(breaks) ** k / math.factorial(k) for k in range(degree + 1)]
    coefficients = np.hstack([taylor[0][:, :1], *taylor[1:]])  # of 1, and of each power of each t
    step = max(2**15 // len(breaks), 256)  # so that the powers stay in the processor's cache

    def within(x: Array) -> Array:
        powers = np.empty((coefficients.shape[1], len(x)))
        powers[0], (t, *higher) = 1, powers[1:].reshape(degree, len(breaks) - 1, len(x))
        np.subtract(x, breaks[:-1, None], out=t)
        t *= 1 / np.diff(breaks)[:, None]
        np.clip(t, 0, 1, out=t)
        for lower, power in zip([t, *higher], higher, strict=False):
            np.multiply(lower, t, out=power)
        columns = coefficients @ powers
        columns *= np.abs(columns) > 1e-14  # where a spline has come back to zero, leave no rounding
        return columns

    def basis(x: Array) -> Array:
        columns = spline(x).T if leaps else np.hstack([within(x[i : i + step]) for i in range(0, len(x) or 1, step)])
        if len(beyond := np.flatnonzero((x < breaks[0]) | (x > breaks[-1]))):
            at = np.clip(x[beyond], breaks[0], breaks[-1]) if linear_beyond else x[beyond]
            columns[:, beyond] = spline(at).T + spline(at, nu=1).T * (x[beyond] - at)
        return columns

    return basis


def _b_spline(knot: Array, combinations: Array, degree: int) -> Callable:
    from scipy.interpolate import BSpline  # which is slow to import

    return BSpline(knot, combinations, degree)


def _knots(x: Variable, count: int, knots: Any, boundary: Any, degree: int) -> Array:
    if at_quantiles := knots is None:
        if count not in range(1000):
            raise ValueError("choose a whole number for df that is large enough for the degree, and below 1000")
        inside = x if boundary is None else replace(x, within=(min(boundary), max(boundary)))
        knots = inside.quantile(np.arange(1, count + 1) / (count + 1))
    low, high = (x.min(), x.max()) if boundary is None else sorted(boundary)
    # As in R, a quantile that falls on the boundary moves an eighth of the way to the next knot.
    for edge in (low, high) if at_quantiles else ():
        if len(others := knots[knots != edge]):
            knots[knots == edge] += (others[np.abs(others - edge).argmin()] - edge) / 8
    knots = np.sort(np.atleast_1d(knots).astype(float))
    if not (low < high and ((low < knots) & (knots < high)).all()):
        raise ValueError(f"give knots that lie strictly between the boundary knots {low:g} and {high:g}")
    return np.r_[[low] * (degree + 1), knots, [high] * (degree + 1)]


def scale(x: Variable, center: bool = True, scale: bool = True) -> Callable:
    """R's `scale`: subtract the mean, and divide by the root mean square of what is left."""
    tally = x.powers(1)
    shift = np.average(tally.values, weights=tally.counts) if center is True else float(center)
    spread = np.sqrt(tally.counts @ (tally.values - shift) ** 2 / (tally.counts.sum() - 1))
    divisor = spread if scale is True else float(scale or 1)
    return lambda x: (x - shift) / divisor


BASES: dict[str, Callable] = {"poly": poly, "ns": ns, "bs": bs, "scale": scale, "center": partial(scale, scale=False)}
STATISTICS: dict[str, Callable] = {
    name: getattr(Variable, name) for name in ("mean", "std", "var", "sum", "min", "max", "median", "quantile")
} | {"sd": Variable.std}
