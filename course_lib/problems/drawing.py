"""A problem, and how a variant of it is drawn from a seed."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from course_lib.problems.kinds import Choice, Variant

LEVELS = ("recall", "apply", "interpret", "transfer")
MAX_TRIES = 200
T = TypeVar("T")


class _Unsuitable(Exception):
    """These random numbers make a poor question."""


def require(condition: object, what: str = "a call of require") -> None:
    """Draw again unless the condition holds."""
    if not condition:
        raise _Unsuitable(what)


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    """One of the options, as it is. `rng.choice` would turn them into an array."""
    return options[int(rng.integers(len(options)))]


@dataclass(frozen=True)
class Problem:
    """A function from random numbers to a question with its answer."""

    function: Callable[[np.random.Generator], Variant]
    title: str
    level: str
    exam_only: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    def draw(self, *seed: int, refusals: Counter[str] | None = None) -> Variant:
        """The seed's first variant that has no flaw. `refusals` counts why others were passed over."""
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), *seed])
        refusals = Counter() if refusals is None else refusals
        for _ in range(MAX_TRIES):
            try:
                variant = self.function(rng)
            except _Unsuitable as unsuitable:
                refusals[str(unsuitable)] += 1
                continue
            if not isinstance(variant, Variant):
                raise TypeError("a problem must return a Number, a Choice or a Written.")
            if flaw := next(variant.flaws(), None):
                refusals[flaw] += 1
                continue
            if isinstance(variant, Choice):
                variant.shuffle(rng)
            return variant
        raise ValueError(f"{MAX_TRIES} draws in a row were refused, mostly for this: {refusals.most_common(1)[0][0]}.")


def problem(
    title: str, level: str, *, exam_only: bool = False
) -> Callable[[Callable[[np.random.Generator], Variant]], Problem]:
    """Put a function into the bank. One that is `exam_only` stays off the site and out of the notebooks."""
    if not isinstance(title, str) or level not in LEVELS:
        raise ValueError(f'write @problem("A title", LEVEL), where LEVEL is one of {", ".join(map(repr, LEVELS))}.')
    return lambda function: Problem(function, title, level, exam_only)
