"""What a formula can learn about a column, in a pass or two over it and in little memory."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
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
    """Values in order, and how many rows each stands for. Tallies of chunks add."""

    values: Array
    counts: Array
    slack: int = 0  # how many more rows than it says may lie at or below a value

    @classmethod
    def of_sorted(cls, x: Array, most: float = np.inf) -> "Tally":
        """If there are more than `most` values, about a thousand stand for those just below them."""
        last, stride = np.flatnonzero(np.append(x[1:] != x[:-1], len(x) > 0)), 1
        if len(last) > most:
            stride = len(x) // 1024
            last = np.r_[0 : len(x) - 1 : stride, len(x) - 1]
        return cls(x[last], np.diff(last, prepend=-1), stride - 1)

    @classmethod
    def of_powers(cls, degree: int, x: Array) -> "Tally":
        """Few values with the sums of powers of x up to 2 * degree + 1: the nodes of Gaussian quadrature."""
        varied = len(np.unique(x[:2048])) > 1024
        tally = cls(x, np.ones(len(x))) if varied else cls.of_sorted(np.sort(x))
        if len(tally.values) <= 1024:
            return tally
        shifts, norms = tally.recurrence(degree + 1)
        nodes, vectors = eigh_tridiagonal(shifts, norms[1:-1])
        return cls(nodes, len(x) * vectors[0] ** 2)

    def __add__(self, other: "Tally") -> "Tally":
        values, counts = np.r_[self.values, other.values], np.r_[self.counts, other.counts]
        order = values.argsort(kind="stable")  # merges two sorted runs in linear time
        values = values[order]
        first = np.flatnonzero(np.diff(values, prepend=-np.inf))
        counts = np.add.reduceat(counts[order], first) if len(first) else counts
        return Tally(values[first], counts, self.slack + other.slack)

    def at(self, rank: Any) -> Array:
        return self.values[np.cumsum(self.counts).searchsorted(rank, "right")]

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


@dataclass
class Variable:
    """The finite values of an expression that lie `within` some bounds. Times count as microseconds."""

    expression: Expression
    data: Data
    within: tuple[float, float] | None = None
    origin: Any = None  # after a pass, the time that 0 stands for; None if the values are numbers

    def _total(self, function: Callable[[Array], list]) -> list:
        """One pass: the sums of the tallies and counts that `function` gives for each chunk's values."""
        expression, within = self.expression, self.within

        def share(chunk: Chunk) -> list:
            rows, origin = complete_rows(chunk)[0], None
            x = expression(rows) if len(rows[expression.columns[0]]) else np.empty(0)
            if isinstance(x, pd.Series) and (x := plain(x)).dtype.kind in "mM":
                origin = pd.Timedelta(0) if x.dtype.kind == "m" else pd.Timestamp(0, unit="s", tz=x.dt.tz)
                x = x.dt.as_unit("us").astype("int64")
            x = np.asarray(x, float)
            wanted = np.isfinite(x) if within is None else (within[0] <= x) & (x <= within[1])
            x = x if wanted.all() else x[wanted]
            return [{origin} if len(x) else set(), *function(x)]

        def add(left: list, right: list) -> list:
            if max(len(getattr(part, "values", ())) for part in left[1:]) > MAX_DISTINCT and not self.data.in_memory:
                raise ValueError("its quantiles would need too much memory: give knots=")
            return [left[0] | right[0], *map(operator.add, left[1:], right[1:])]

        origins, *totals = self.data.total(list(expression.columns), share, add)
        if not origins:
            raise ValueError("there are no rows with a finite value")
        self.origin = origins.pop()
        return totals

    def powers(self, degree: int) -> Tally:
        return self._total(lambda x: [Tally.of_powers(degree, x)])[0]

    def sum(self) -> float:
        return (tally := self.powers(0)).counts @ tally.values

    def mean(self) -> float:
        return np.average((tally := self.powers(0)).values, weights=tally.counts)

    def var(self, ddof: int = 1) -> float:
        tally = self.powers(1)
        mean = np.average(tally.values, weights=tally.counts)
        return tally.counts @ (tally.values - mean) ** 2 / (tally.counts.sum() - ddof)

    def std(self, ddof: int = 1) -> float:
        return np.sqrt(self.var(ddof))

    @cached_property
    def _ends(self) -> Tally:
        if "_coarse" in vars(self):
            return self._coarse
        return self._total(lambda x: [Tally.of_sorted(np.r_[x.min(), x.max()] if len(x) else x)])[0]

    def min(self) -> float:
        return self._ends.values[0]

    def max(self) -> float:
        return self._ends.values[-1]

    def median(self) -> Array:
        return self.quantile(0.5)

    @cached_property
    def _coarse(self) -> Tally:
        return self._total(lambda x: [Tally.of_sorted(np.sort(x), 2**16)])[0]

    def quantile(self, q: Any = 0.5) -> Array:
        """R's and NumPy's default: linear between the two nearest rows.

        Of many values, a coarse tally tells between which each quantile lies, and a second pass keeps just those.
        """
        if not ((np.asarray(q) >= 0) & (np.asarray(q) <= 1)).all():
            raise ValueError("a quantile lies between 0 and 1")
        coarse = self._coarse
        position = np.ravel(q) * (coarse.counts.sum() - 1)
        ranks = np.array([np.floor(position), np.ceil(position)])
        below, above = coarse.at(ranks)
        if coarse.slack and len(position):
            low, high = coarse.at(ranks[0] - coarse.slack), above

            def between(x: Array) -> list:
                x = np.sort(x)
                starts, ends = np.ravel(x.searchsorted(low)), np.ravel(x.searchsorted(high, "right"))
                return [starts, *(Tally.of_sorted(x[start:end]) for start, end in zip(starts, ends, strict=True))]

            before, *near = self._total(between)
            below, above = np.array([tally.at(k) for tally, k in zip(near, (ranks - before).T, strict=True)]).T
        return (below + (position % 1) * (above - below)).reshape(np.shape(q))[()]
