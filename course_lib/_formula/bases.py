"""What a formula learns from a column: its mean, its quantiles, a polynomial or a spline basis.

Each is learnt once, from all the training rows, and replayed on new data. A learner takes the column's
`Tally` and returns a number, or a basis: a function from n values to an array with a row for each column.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import qr

from course_lib._formula.rows import Array
from course_lib._formula.tally import Tally

MAX_DEGREE = 30


def poly(tally: Tally, degree: int = 1) -> Callable:
    """R's `poly`: the powers of x up to `degree`, made orthonormal on the training rows.

    >>> x = np.array([1.0, 2.0, 6.0])
    >>> poly(Tally.of(x), 1)(x).round(3)
    array([[-0.535, -0.267,  0.802]])
    """
    if degree not in range(1, min(len(tally.values), MAX_DEGREE + 1)):
        raise ValueError(f"choose a degree from 1 to {MAX_DEGREE} that is below the number of distinct values")
    return partial(_polynomials, *tally.recurrence(int(degree)))


def _polynomials(shifts: Array, norms: Array, x: Array) -> Array:
    P = np.zeros((len(shifts) + 2, len(x)))
    P[1] = 1 / norms[0]
    for k, shift in enumerate(shifts):
        P[k + 2] = ((x - shift) * P[k + 1] - norms[k] * P[k]) / norms[k + 1]
    return P[2:]


def raw_powers(degree: int = 1) -> Callable:
    """R's `poly` with `raw = TRUE`."""
    if degree not in range(1, MAX_DEGREE + 1):
        raise ValueError(f"poly cannot be computed: choose a degree from 1 to {MAX_DEGREE}.")
    return partial(_powers, int(degree))


def _powers(degree: int, x: Array) -> Array:
    return x ** np.arange(1, degree + 1)[:, None]


def ns(tally: Tally, df: int = 1, knots: Sequence | None = None, boundary_knots: Sequence | None = None) -> Callable:
    """R's `ns`: cubic between the knots, smooth at them, and linear beyond the two boundary knots.

    Without `knots`, df - 1 inner knots lie at quantiles of x. The boundary is by default the range of x.
    """
    from scipy.interpolate import BSpline

    knot = _knots(tally, df - 1, knots, boundary_knots, 3)
    splines = np.eye(len(knot) - 4)[:, 1:]  # the first B-spline is left to the intercept
    curvature = BSpline(knot, splines, 3)(knot[[0, -1]], nu=2)
    straight_at_both_ends = qr(curvature.T)[0][:, 2:]
    return partial(_linear_beyond, BSpline(knot, splines @ straight_at_both_ends, 3))


def _linear_beyond(spline: Any, x: Array) -> Array:
    inside = np.clip(x, spline.t[0], spline.t[-1])
    columns, beyond = spline(inside).T, np.flatnonzero(x != inside)
    columns[:, beyond] += spline(inside[beyond], nu=1).T * (x - inside)[beyond]
    return np.ascontiguousarray(columns)


def bs(tally: Tally, df: int | None = None, knots: Sequence | None = None, degree: int = 3) -> Callable:
    """R's `bs`: B-splines, whose outer pieces go on as polynomials beyond the range of x."""
    from scipy.interpolate import BSpline

    knot = _knots(tally, (df or degree) - degree, knots, None, degree)
    return partial(_transposed, BSpline(knot, np.eye(len(knot) - degree - 1)[:, 1:], degree))


def _transposed(spline: Any, x: Array) -> Array:
    return np.ascontiguousarray(spline(x).T)


def _knots(tally: Tally, count: int, knots: Any, boundary: Any, degree: int) -> Array:
    low, high = (tally.min(), tally.max()) if boundary is None else sorted(boundary)
    if knots is None:
        if count not in range(1000):
            raise ValueError("choose a whole number for df that is large enough for the degree, and below 1000")
        within = (tally.values >= low) & (tally.values <= high)
        knots = Tally(tally.values[within], tally.counts[within]).quantile(np.arange(1, count + 1) / (count + 1))
        # As in R, a quantile that falls on the boundary moves an eighth of the way to the next knot.
        for edge in (low, high):
            if len(others := knots[knots != edge]):
                knots[knots == edge] += (others[np.abs(others - edge).argmin()] - edge) / 8
    knots = np.sort(np.atleast_1d(knots).astype(float))
    if not (low < high and ((low < knots) & (knots < high)).all()):
        raise ValueError(f"give knots that lie strictly between the boundary knots {low:g} and {high:g}")
    return np.r_[[low] * (degree + 1), knots, [high] * (degree + 1)]


def scale(tally: Tally, center: bool = True, scale: bool = True) -> Callable:
    """R's `scale`: subtract the mean, and divide by the root mean square of what is left."""
    shift = tally.mean() if center is True else float(center)
    spread = np.sqrt(tally.counts @ (tally.values - shift) ** 2 / (tally.counts.sum() - 1))
    return partial(_standardised, shift, spread if scale is True else float(scale or 1))


def _standardised(shift: float, spread: float, x: Array) -> Array:
    return (x - shift) / spread


BASES: dict[str, Callable] = {"poly": poly, "ns": ns, "bs": bs, "scale": scale, "center": partial(scale, scale=False)}
STATISTICS: dict[str, Callable] = {
    name: getattr(Tally, name) for name in ("mean", "std", "var", "sum", "min", "max", "median", "quantile")
} | {"sd": Tally.std}


def degree_needed(name: str, args: list, options: dict) -> int | None:
    """The `degree` to which this learner's tally may shrink, or None if it needs quantiles."""
    if name in ("ns", "bs"):
        return None if options.get("knots") is None else 1
    if name == "poly":
        return int(min(max(options.get("degree", args[0] if args else 1), 1), MAX_DEGREE))
    return None if name in ("median", "quantile") else 1
