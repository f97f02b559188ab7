"""The three kinds of question. A mistake of the author's is an error; bad luck in a draw is a flaw."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from numbers import Integral

from numpy.random import Generator

from course_lib.figures.numbers import num
from course_lib.problems.exhibits import Exhibit, Plot, Printed

Part = str | Exhibit


class Variant:
    """A question in paragraphs and exhibits, and its worked solution."""

    def __init__(self, parts: tuple[Part, ...], solution: str | Iterable[Part]) -> None:
        self.parts = list(parts)
        self.solution: list[Part] = [solution] if isinstance(solution, str) else list(solution)
        for name, some in (("question", self.parts), ("solution", self.solution)):
            if not all(isinstance(part, Part) for part in some):
                raise TypeError(f"each part of the {name} must be text, a Plot, a Printed, a Table or a Code.")
            if not any(isinstance(part, str) and part.strip() for part in some):
                raise ValueError(f"the {name} has no text.")

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @property
    def key(self) -> str:
        """The answer as it is printed, where there is just one."""
        return ""

    @property
    def worth(self) -> int:
        """Its points in an exam."""
        return 2

    @property
    def is_reading(self) -> bool:
        """Whether there is a plot or a printed summary to read."""
        return any(isinstance(part, Plot | Printed) for part in self.parts)

    def flaws(self) -> Iterator[str]:
        for part in (*self.parts, *self.solution):
            if isinstance(part, Plot):
                yield from part.flaws()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variant) and self.question == other.question

    def __hash__(self) -> int:
        return hash(self.question)

    @property
    def question(self) -> tuple[object, ...]:
        """What the reader is asked, in a form that can be compared."""
        return tuple(part if isinstance(part, str) else part.content() for part in self.parts)


def _explained(wrong: Iterable[tuple[object, str]], least: int) -> list:
    pairs = list(wrong.items() if isinstance(wrong, dict) else wrong)
    if not all(isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[1], str) and pair[1] for pair in pairs):
        raise ValueError('`wrong` must be a list of pairs: (a wrong answer, "why it is wrong").')
    if len(pairs) < least:
        raise ValueError(f"`wrong` must list at least {least}.")
    return pairs


class Number(Variant):
    """A number to type, to `digits` decimals. An answer within `tolerance` of `answer` is right.

    The tolerance is by default one in the last decimal, and none for an answer of type int.
    """

    def __init__(
        self,
        *parts: Part,
        answer: float,
        digits: int,
        wrong: Iterable[tuple[float, str]],
        solution: str | Iterable[Part],
        tolerance: float | None = None,
        unit: str = "",
    ) -> None:
        super().__init__(parts, solution)
        if not isinstance(digits, int) or digits < 0:
            raise ValueError("`digits` must be 0 or more. For a rough answer, give a `tolerance`.")
        if tolerance is None:
            tolerance = 0 if isinstance(answer, Integral) and not digits else 10.0**-digits
        self.answer, self.digits, self.tolerance, self.unit = float(answer), digits, float(tolerance), unit
        self.wrong: list[tuple[float, str]] = [(float(value), why) for value, why in _explained(wrong, 1)]
        if not math.isfinite(self.answer + self.tolerance):
            raise ValueError(f"the answer is {self.answer}, with a tolerance of {self.tolerance}.")
        if abs(round(self.answer, digits) - self.answer) > self.tolerance + 1e-12:
            raise ValueError(f"the tolerance would refuse the answer itself, rounded to {digits} decimals.")

    @property
    def instruction(self) -> str:
        """How to give the answer."""
        form = f"{self.digits} decimal{'s' * (self.digits > 1)}" if self.digits else "a whole number"
        # A tolerance that only forgives rounding needs no mention.
        rough = f" Anything within {self._margin} counts." if self.tolerance > 3.01 * 10.0**-self.digits else ""
        return f"Give {form}{f' ({self.unit})' if self.unit else ''}.{rough}"

    @property
    def _margin(self) -> str:
        """The tolerance, rounded down to the decimals that are asked for."""
        return num(math.floor(self.tolerance * 10**self.digits + 1e-6) / 10**self.digits, self.digits)

    def around(self, value: float) -> tuple[float, float]:
        """The least and the greatest number that are taken for the answer, or for a wrong one."""
        rounded = round(value, self.digits)
        # Ten decimals keep an end such as 0.3 − 0.1 from falling just short of the number that is typed.
        return round(min(value - self.tolerance, rounded), 10), round(max(value + self.tolerance, rounded), 10)

    @property
    def key(self) -> str:
        return f"{num(self.answer, self.digits)}{'' if self.unit in ('', '%') else ' '}{self.unit}"

    def flaws(self) -> Iterator[str]:
        yield from super().flaws()
        if not all(math.isfinite(value) for value, _ in self.wrong):
            yield "a wrong answer is not finite"
        named = [("the answer", self.answer), *((f"wrong answer {k}", w[0]) for k, w in enumerate(self.wrong, 1))]
        for (first, a), (second, b) in combinations(named, 2):
            # Otherwise some typed number would be taken for both.
            if abs(a - b) <= 2 * self.tolerance + 1e-9 or round(a, self.digits) == round(b, self.digits):
                yield f"{second} is too near {first}"


class Choice(Variant):
    """One right choice among two to five wrong ones. They are shuffled."""

    def __init__(
        self, *parts: Part, answer: str, wrong: Iterable[tuple[str, str]], solution: str | Iterable[Part]
    ) -> None:
        super().__init__(parts, solution)
        self.answer = answer
        self.wrong: list[tuple[str, str]] = _explained(wrong, 2)
        if len(self.wrong) > 5:
            raise ValueError("`wrong` must list at most 5.")
        self.order, self.are_names = list(range(1 + len(self.wrong))), False
        if not all(isinstance(text, str) and text.strip() for text, _ in self.choices):
            raise TypeError("each choice must be text: format a number with num().")

    @property
    def key(self) -> str:
        return self.answer

    @property
    def worth(self) -> int:
        return 1

    def shuffle(self, rng: Generator) -> None:
        """Mere names, such as "Plot A" to "Plot D", are put in their order instead."""
        texts = [self.answer, *(text for text, _ in self.wrong)]
        self.are_names = len({re.sub(r"(?<![\w.,−-])[A-F1-9]\.?$", "", text) for text in texts}) == 1
        self.order = (
            sorted(self.order, key=texts.__getitem__) if self.are_names else rng.permutation(len(texts)).tolist()
        )

    @property
    def choices(self) -> list[tuple[str, str]]:
        """The choices as they are shown, each with why it is wrong. The right one has no such reason."""
        listed = [(self.answer, ""), *self.wrong]
        return [listed[position] for position in self.order]

    @property
    def question(self) -> tuple[object, ...]:
        return (*super().question, frozenset(text for text, _ in self.choices))

    def flaws(self) -> Iterator[str]:
        yield from super().flaws()
        if len({" ".join(text.split()) for text, _ in self.choices}) < len(self.order):
            yield "two choices are the same"


class Written(Variant):
    """A few sentences. `solution` is the model answer, and `points` are what a marker looks for, all worth alike."""

    def __init__(
        self,
        *parts: Part,
        solution: str | Iterable[Part],
        points: Iterable[str],
        wrong: Iterable[tuple[str, str]],
    ) -> None:
        super().__init__(parts, solution)
        self.points = [points] if isinstance(points, str) else list(points)
        self.wrong: list[tuple[str, str]] = _explained(wrong, 1)
        if not 2 <= len(self.points) <= 4:
            raise ValueError("`points` must list 2 to 4 things that a good answer says.")

    @property
    def worth(self) -> int:
        return len(self.points)
