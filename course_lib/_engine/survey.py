"""A look at the data before any sums: count the rows, check them, find the levels, and keep a thin sample."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib._engine.conversions import merged
from course_lib._formula.formula import MAX_PARAMETERS, Formula
from course_lib._formula.rows import Array, Key, Labels, Rows, raise_first

SAMPLE_ROWS = 4096
_JITTER = np.random.default_rng(0).random(SAMPLE_ROWS)  # an even stride could fall in step with the rows' own period
_NUMBER = re.compile(r"\s*[-+−]?[$€£]?\s*(\d[\d,.' ]*|[.,]\d+)([eE][-+]?\d+)?\s*[%$€£]?\s*")


@dataclass(frozen=True)
class Survey:
    """What is known of some chunks. For a category, the `sample` holds labels."""

    formula: Formula
    n: int
    dropped: int
    weighted: int  # the rows whose weight is not zero
    faults: Counter[str]
    used: dict[Key, set]  # the levels that occur
    orders: dict[Key, set[tuple]]  # the orders in which chunks list their levels
    text: set[Key]  # the categories that are plain text
    sample: dict[Key, Array]
    stride: int  # the sample holds one row in this many

    @classmethod
    def of(cls, formula: Formula, family: Any, rows: Rows) -> "Survey":
        faults, weighted = rows.faults.copy(), rows.n
        stride = _stride(rows.n)
        picks = slice(None) if stride == 1 else ((np.arange(k := rows.n // stride) + _JITTER[:k]) * stride).astype(int)
        used, orders, text, sample = {}, {}, set(), {}
        for key, x in rows.of.items():
            name = formula.expressions[key].text
            if key == "cluster":
                continue
            if isinstance(x, Labels):
                labels, codes = np.asarray(x.levels, object), x.codes[picks]
                used[key], orders[key], sample[key] = set(labels[_occurs(x, codes)]), {tuple(labels)}, labels[codes]
                text |= {key} if x.is_text else set()
                _check_levels(name, len(used[key]))
                continue
            sample[key] = x[..., picks].copy()
            if key == "weights":
                complaint = f"The weights `{name}` are negative in {{rows}}: weights must be zero or positive."
                faults[complaint], weighted = (x < 0).sum(), int(np.count_nonzero(x))
            if key == "y":
                faults[
                    f"The {family.name} family needs a response that is {family.response}, and `{name}` is not in "
                    "{rows}: choose another family, or filter those rows out."
                ] = rows.n - int(np.count_nonzero(family.allows(x)))
        dropped = 0 if rows.kept is None else len(rows.kept) - rows.n
        return cls(formula, rows.n, dropped, weighted, +faults, used, orders, text, sample, stride)

    def __add__(self, other: "Survey") -> "Survey":
        a, b = self, other
        if a.n and b.n and (mixed := a.used.keys() ^ b.used.keys()):
            name = a.formula.expressions[mixed.pop()].text
            raise ValueError(f"`{name}` holds numbers in some chunks and labels in others: give it one type.")
        used = {key: a.used.get(key, set()) | b.used.get(key, set()) for key in a.used | b.used}
        for key, levels in used.items():
            _check_levels(a.formula.expressions[key].text, len(levels))
        orders = {key: a.orders.get(key, set()) | b.orders.get(key, set()) for key in used}
        stride = _stride(a.n + b.n)
        sample = {
            key: np.concatenate([s.sample[key][..., :: stride // s.stride] for s in (a, b) if s.n], axis=-1)
            for key in a.sample | b.sample
        }
        counts = a.n + b.n, a.dropped + b.dropped, a.weighted + b.weighted
        return Survey(a.formula, *counts, a.faults + b.faults, used, orders, a.text | b.text, sample, stride)

    def levels(self, family: Any, unused: bool = False) -> dict[Key, list]:
        """The levels of each category, the reference first. Refuses data that the model cannot be fitted to."""
        raise_first(self.faults)
        if not self.n and self.dropped:
            columns = ", ".join(f"`{name}`" for name in self.formula.columns)
            raise ValueError(f"No rows are left to fit: each has a missing value in one of {columns}.")
        if not self.weighted:
            raise ValueError(f"There are no rows to fit: {'every weight is zero' if self.n else 'the data is empty'}.")
        levels = {key: self._levels(key, unused) for key in self.used}
        if "y" in levels and not (family.bounds == (0, 1) and len(levels["y"]) == 2):
            raise ValueError(
                f"The response `{self.formula.expressions['y'].text}` has {len(levels['y']):,} levels: it must be "
                "numeric or, for the binomial family, have two levels."
            )
        return levels

    def _levels(self, key: Key, unused: bool) -> list:
        expression, levels = self.formula.expressions[key], merged(self.orders[key])
        if not unused and not (key == "y" and len(levels) == 2):  # as in R, levels that no row has are left out
            levels = [level for level in levels if level in self.used[key]]
        if key in self.text and _are_numbers(levels, self.n):
            raise ValueError(
                f"`{expression.text}` holds numbers as text, such as {levels[len(levels) // 2]!r}. Convert it with "
                "pd.to_numeric, or read it with decimal=',' or thousands=','. If you do want a coefficient for each of "
                f"its {len(levels):,} values, write C({expression.text})."
            )
        if expression.code != "_0" and all(isinstance(level, float) and level.is_integer() for level in levels):
            levels = list(map(int, levels))  # arithmetic is done in floats, but k // 2 is a whole number
        if (listed := (expression.coding or {}).get("levels")) is not None:
            if unlisted := [level for level in levels if level not in np.ravel(np.array(listed, object))]:
                raise ValueError(f"`{expression.text}` does not list the level {unlisted[0]!r}: add it.")
            levels = [level for level in listed if level in levels]
        if len(levels) < 2:
            raise ValueError(f"`{expression.text}` has only the level {levels[0]!r}, and needs two or more.")
        return levels


def _stride(n: int) -> int:
    return 1 << (max(n - 1, 0) // SAMPLE_ROWS).bit_length()


def _occurs(x: Labels, sampled: Array) -> Array:
    """Which levels occur. Counting every row is as much work as the fit, so look only for those the sample missed."""
    seen = np.bincount(sampled[sampled >= 0], minlength=len(x.levels)) > 0
    if len(sampled) == len(x.codes):
        return seen
    if len(missed := np.flatnonzero(~seen).tolist()) > 32:
        return np.bincount(x.codes if x.codes.min() >= 0 else x.codes[x.codes >= 0], minlength=len(seen)) > 0
    seen[missed] = [(x.codes == code).any() for code in missed]
    return seen


def _are_numbers(labels: list, n: int) -> bool:
    """Whether labels are measurements written as text. Codes are few, and each is shared by several rows."""
    if len(labels) < 4:
        return False
    numbers = [text for text in map(str, labels) if _NUMBER.fullmatch(text)]
    few = 40 if all(map(str.isdigit, numbers)) else 10
    return len(numbers) >= 0.8 * len(labels) and len(numbers) > min(few, n / 2)


def _check_levels(name: str, count: int) -> None:
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"`{name}` has {count:,} levels or more, and a model can have at most {MAX_PARAMETERS:,} parameters: "
            "leave it out, merge its rare levels or, if it holds numbers as text, convert it with pd.to_numeric."
        )
