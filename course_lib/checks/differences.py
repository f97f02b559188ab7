"""Say how a result differs from the right one. Each sentence is a fact of the numbers, and guesses at no cause."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# How a wrong value may follow from the right one.
_RELATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "has the wrong sign, but the right size": np.negative,
    "is 100 times too large, as a percentage is beside a fraction": lambda right: 100 * right,
    "is 100 times too small": lambda right: right / 100,
    "is 10 times too large": lambda right: 10 * right,
    "is 10 times too small": lambda right: right / 10,
    "is twice what it should be": lambda right: 2 * right,
    "is half of what it should be": lambda right: right / 2,
    "is too large by exactly 1": lambda right: right + 1,
    "is too small by exactly 1": lambda right: right - 1,
    "is 1 minus what it should be": lambda right: 1 - right,
    "is 1 over what it should be: a ratio is upside down": np.reciprocal,
    "is the square of what it should be": np.square,
    "is the square root of what it should be": np.sqrt,
    "is the exponential of what it should be": np.exp,
    "is the logarithm of what it should be: it is still on the log scale": np.log,
}
_SUMMARIES: dict[str, Callable[[np.ndarray], Any]] = {
    "first": lambda values: values[0],
    "last": lambda values: values[-1],
    "sum": lambda values: values.sum(axis=0),
    "mean": lambda values: values.mean(axis=0),
}
_NOT_FINITE = (
    "The result holds NaN or infinity. That comes of a missing value, a division by 0, an overflow, "
    "or the logarithm or root of a number that has none."
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def _size(shape: tuple[int, ...]) -> str:
    """
    >>> _size(()), _size((3,)), _size((4, 2))
    ('a single number', '3 values', '4 rows and 2 columns')
    """
    if len(shape) == 2:
        return f"{shape[0]} rows and {shape[1]} columns"
    return "a single number" if not shape else f"{shape[0]} values" if len(shape) == 1 else f"the shape {shape}"


def _named(chosen: np.ndarray, noun: str) -> str:
    *others, last = (_ORDINALS[at] for at in np.flatnonzero(chosen))
    return f"the {', '.join(others)} and {last} {noun}s" if others else f"the {last} {noun}"


def _is_telling(values: np.ndarray) -> bool:
    """Whether a match with these is more than chance: 4 is the square of 2, its double and much else."""
    values = np.unique(np.abs(values[np.isfinite(values) & (values != 0)]))
    return len(values) > 2 or any(float(f"{value:.2g}") != float(f"{value:.6g}") for value in values)


@dataclass(frozen=True)
class Pair:
    """Each method gives a sentence, or "" if it has nothing to say."""

    got: np.ndarray
    right: np.ndarray
    rtol: float
    atol: float

    def _same(self, one: Any, other: Any) -> bool:
        return np.shape(one) == np.shape(other) and np.allclose(one, other, self.rtol, self.atol)

    @property
    def _wrong(self) -> np.ndarray:
        return ~np.isclose(self.got, self.right, self.rtol, self.atol, equal_nan=True)

    def in_outline(self) -> str:
        """As much as may be said of hidden data."""
        if self.got.shape != self.right.shape:
            return "The result has the wrong number of values, rows or columns."
        return self._not_finite() or self.rounding()

    def _not_finite(self) -> str:
        return _NOT_FINITE if np.isfinite(self.right).all() and not np.isfinite(self.got).all() else ""

    def form(self) -> str:
        got, right = self.got, self.right
        if got.shape == right.shape:
            return ""
        if got.ndim == 2 and got.T.shape == right.shape:
            return "The result has its rows and columns the wrong way round."
        sizes = f"The result has {_size(got.shape)}, but should have {_size(right.shape)}."
        return f"{sizes} {self._overlap() if got.size and _is_telling(right) else ''}".strip()

    def _overlap(self) -> str:
        got, right = self.got, self.right
        for name, summary in _SUMMARIES.items():
            if got.ndim == right.ndim + 1 and self._same(summary(got), right):
                return f"What is wanted is just the {name} of them."
            if got.ndim == right.ndim - 1 and self._same(got, summary(right)):
                return f"It is only the {name} of those that are wanted."
        if got.ndim == 2 and self._same(np.diag(got), right):
            return "The right values are on its diagonal."
        for axis in range(got.ndim if got.ndim == right.ndim else 0):
            short, long = sorted((got, right), key=lambda each: each.shape[axis])
            noun = "values" if got.ndim == 1 else ("rows", "columns", "parts")[min(axis, 2)]
            count, kept = long.shape[axis], short.shape[axis]
            for end, positions in (("end", range(kept)), ("start", range(count - kept, count))):
                if self._same(long.take(positions, axis), short):
                    return f"It has the right {noun}, but {'more' if long is got else 'too few'} at the {end}."
        return ""

    def rounding(self) -> str:
        got, right = self.got, self.right
        if got.shape != right.shape or not _is_telling(got):
            return ""
        got, right = got[self._wrong], right[self._wrong]
        for decimals in range(7):
            is_near = np.abs(got - right) <= 0.5 * 10.0**-decimals + 1e-5 * np.abs(right)
            if got.any() and (got == got.round(decimals)).all() and is_near.all():
                return "The result is right, but rounded. Return it with all its digits."
        if got.any() and (got == np.trunc(right)).all():
            return "The result has lost its decimals, as happens in `int`, in `//` and in an array of whole numbers."
        return ""

    def relation(self, has_labels: bool) -> str:
        wrong = self._wrong
        got, right = self.got[wrong], self.right[wrong]
        if not np.isfinite(got).all():
            return ""
        if len(np.unique(right)) > 1 and self._same(np.sort(got), np.sort(right)) and _is_telling(self.right):
            if has_labels:
                return "The numbers are right, but they are under the wrong labels."
            if self.got.ndim == 2 and self._same(self.got.T, self.right):
                return "The result has its rows and columns the wrong way round."
            return "The numbers are right, but their order is not: see in which order the question asks for them."
        if not _is_telling(right):
            return ""
        with np.errstate(all="ignore"):
            found = [words for words, relation in _RELATIONS.items() if self._same(got, relation(right))]
            ratios, shifts = got / right, got - right
        # Only where the right values lie well apart does one factor differ from one shift, or from mere noise.
        if not found and np.ptp(right) > 0.2 * np.abs(right).max():
            if ratios[0] != 0 and np.allclose(ratios, ratios[0], 2e-5, 0) and abs(ratios[0] - 1) > 0.005:
                found = [f"is too {'large' if abs(ratios[0]) > 1 else 'small'} by one and the same factor"]
            elif np.ptp(shifts) < min(2e-5 * np.abs(right).max(), 0.01 * abs(shifts[0])):
                found = ["is off by one and the same amount: a constant is added or left out"]
        if len(found) != 1:
            return ""
        if wrong[self.right != 0].all():
            return f"{'The result' if wrong.size == 1 else 'Each value'} {found[0]}."
        if wrong.sum() == 1 and wrong.ndim == 1 and len(wrong) <= len(_ORDINALS) and not has_labels:
            return f"{_named(wrong, 'value').capitalize()} {found[0]}. The rest is right."
        return f"{self.places(has_labels)} Each wrong value {found[0]}.".strip()

    def places(self, has_labels: bool) -> str:
        wrong = self._wrong
        if self._not_finite():
            return _NOT_FINITE
        # Zeros are often right by chance.
        if wrong[self.right != 0].all():
            return ""
        for axis, noun in {1: [(0, "value")], 2: [(1, "column"), (0, "row")]}.get(wrong.ndim, []):
            bad = wrong if wrong.ndim == 1 else np.asarray(wrong.any(axis=1 - axis))
            if not bad.all() and len(bad) <= len(_ORDINALS) and not has_labels:
                return f"The mistake shows only in {_named(bad, noun)}: the rest is right."
        return "Some of the values are right, and some are not."

    def by_label(self, labels: list[Any]) -> str:
        if self.got.shape != self.right.shape or self.got.shape != (len(labels),) or self._wrong.all():
            return ""
        return "Wrong: " + ", ".join([f"`{labels[at]}`" for at in np.flatnonzero(self._wrong)][:8])
