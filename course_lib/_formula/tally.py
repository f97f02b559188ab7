"""All that a learner needs to know of a column, gathered in one pass."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.linalg import eigh_tridiagonal

from course_lib._formula.expressions import Expression
from course_lib._formula.rows import Array, Chunk, complete_rows, plain

MAX_DISTINCT = 2**22  # values held to find exact quantiles of data that is not in memory


class Data(Protocol):
    """What a formula asks of its data."""

    columns: list[str]
    in_memory: bool

    def total(self, columns: list[str], function: Callable[[Chunk], Any], add: Callable) -> Any: ...


@dataclass(frozen=True)
class Tally:
    """The distinct values of a column, in order, and how often each occurs. Tallies of chunks add."""

    values: Array
    counts: Array
    origin: Any = None  # times are tallied as microseconds since this

    @classmethod
    def of(cls, x: Array, degree: int | None = None) -> "Tally":
        """Given `degree`, a long tally shrinks to a few points with the same extremes and the same sums of
        powers up to 2 * degree + 1: the nodes and weights of Gaussian quadrature."""
        tally = cls(*np.unique(x, return_counts=True))
        if degree is None or len(tally.values) <= 4096:
            return tally
        shifts, norms = tally.recurrence(degree + 1)
        nodes, vectors = eigh_tridiagonal(shifts, norms[1:-1])
        weights = len(x) * vectors[0] ** 2
        return cls(np.r_[tally.values[0], nodes, tally.values[-1]], np.r_[0, weights, 0])

    def __add__(self, other: "Tally") -> "Tally":
        values, counts = np.r_[self.values, other.values], np.r_[self.counts, other.counts]
        order = values.argsort(kind="stable")  # merges two sorted runs in linear time
        values = values[order]
        first = np.flatnonzero(np.diff(values, prepend=-np.inf))
        counts = np.add.reduceat(counts[order], first) if len(first) else counts
        return Tally(values[first], counts, other.origin if self.origin is None else self.origin)

    def sum(self) -> float:
        return self.counts @ self.values

    def mean(self) -> float:
        return self.sum() / self.counts.sum()

    def var(self, ddof: int = 1) -> float:
        return self.counts @ (self.values - self.mean()) ** 2 / (self.counts.sum() - ddof)

    def std(self, ddof: int = 1) -> float:
        return np.sqrt(self.var(ddof))

    def min(self) -> float:
        return self.values[0]

    def max(self) -> float:
        return self.values[-1]

    def median(self) -> Array:
        return self.quantile(0.5)

    def quantile(self, q: Any = 0.5) -> Array:
        """R's and NumPy's default: linear between the two nearest rows."""
        ends = np.cumsum(self.counts)
        position = np.asarray(q) * (ends[-1] - 1)
        below, above = (self.values[ends.searchsorted(f(position), "right")] for f in (np.floor, np.ceil))
        return below + (position % 1) * (above - below)

    def recurrence(self, degree: int) -> tuple[Array, Array]:
        """The a and b of orthonormal polynomials: b[k+1] P[k+1] = (x - a[k]) P[k] - b[k] P[k-1]."""
        shifts, norms = np.zeros(degree), np.full(degree + 1, np.sqrt(self.counts.sum()))
        before, now = np.zeros(len(self.values)), np.full(len(self.values), 1 / norms[0])
        for k in range(degree):
            shifts[k] = self.counts @ (self.values * now**2)
            after = (self.values - shifts[k]) * now - norms[k] * before
            norms[k + 1] = np.sqrt(self.counts @ after**2)
            before, now = now, after / norms[k + 1]
        return shifts, norms


def tally_of(subject: Expression, data: Data, degree: int | None) -> Tally:
    """The tally of the rows where `subject` is known."""

    def add(left: Tally, right: Tally) -> Tally:
        if len(left.values) > MAX_DISTINCT and not data.in_memory:
            raise ValueError(f"quantiles of over {MAX_DISTINCT:,} distinct values need too much memory: give knots=")
        return left + right

    tally = data.total(list(subject.columns), partial(_tally, subject, degree), add)
    if not len(tally.values):
        raise ValueError("there are no rows with a finite value")
    return tally


def _tally(subject: Expression, degree: int | None, chunk: Chunk) -> Tally:
    rows, origin = complete_rows(chunk)[0], None
    x = subject(rows) if len(rows[subject.columns[0]]) else np.empty(0)
    if isinstance(x, pd.Series) and (x := plain(x)).dtype.kind in "mM":
        origin = pd.Timedelta(0) if x.dtype.kind == "m" else pd.Timestamp(0, unit="s", tz=x.dt.tz)
        x = x.dt.as_unit("us").astype("int64")
    x = np.asarray(x, float)
    return replace(Tally.of(x[np.isfinite(x)], degree), origin=origin)
