"""The decorator that runs a test cell, and the object through which the cell talks to the answer."""

import copy
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np

from course_lib.checks import advice, calling, compare, differences, edits, source
from course_lib.checks.failure import RUN_ABOVE, CheckFailed, fault, without_traceback

_MODEL_LIBRARIES = (
    "course_lib.fitting",
    "statsmodels",
    "sklearn",
    "glum",
    "formulaic",
    "patsy",
    "scipy.optimize",
)
_NOT_RIGHT = "The result is not right."
_OTHER_DATA = "Your function passes the visible check, but not on other data that the question allows."
_SAME_RESULT = (
    "Your function gives a result that belongs to other arguments. "
    "Compute it from all of the arguments, not from typed-in numbers or the notebook's variables."
)

_TOO_BIG = (
    "Your function goes over the memory budget: it holds too many rows at once. "
    "Take smaller chunks if they are large, and keep nothing of a chunk but its sums."
)
_OWN_DATA: tuple[str, ...] = ("notebook variable", "unused argument")
# With more rows than this, an edited function could take long, or ask for a matrix of n by n.
_FEW_ROWS = 2000


class _Mismatch(CheckFailed):
    """A wrong result that is none of the test's usual mistakes. `facts` is its hint without the test's advice."""

    def __init__(self, facts: str, advice: str, detail: str) -> None:
        super().__init__(_joined(facts, advice), detail)
        self.facts = facts


def _joined(*parts: str, by: str = " ") -> str:
    return by.join(filter(None, parts))


class Check:
    """One student's function, to be called and judged."""

    def __init__(
        self, function: Callable[..., Any], name: str, banned: Collection[str], rtol: float, atol: float
    ) -> None:
        self._function = function
        self._name = name
        self._banned = banned
        self._rtol, self._atol = rtol, atol
        self._accepted: list[Any] = []
        self._case = ""
        self._args: tuple[Any, ...] = ()
        self._rows, self._is_measured = 0, False
        self.hidden = False

    def hide(self) -> None:
        """From here on show nothing but hints: no printed output, result or error text."""
        self.hidden = True

    def call(self, *args: Any, case: str = "") -> Any:
        """The function's result for copies of these arguments.

        `case` says what is new in a later example, such as "five knots". If that one fails, the hint says so.
        """
        self._case, self._args = case, args
        shapes = [each.shape for each in args if isinstance(getattr(each, "shape", None), tuple)]
        self._rows = max([self._rows, *(size for shape in shapes for size in shape if isinstance(size, int))])
        return self._run(calling.call, args=args, quiet=self.hidden)

    def _run(self, job: Callable[..., Any], **options: Any) -> Any:
        return calling.run_beside(self._function, job, name=self._name, banned=self._banned, **options)

    def call_within(self, megabytes: float, *args: Any, warm_up: tuple[Any, ...]) -> Any:
        """Like `call`, but fail if the function needs more memory than this.

        `warm_up` holds the arguments of a small call that is made first, and not measured.
        """
        from course_lib.checks import memory

        self._case, self._args, self._is_measured = "", (), True
        result, peak = self._run(memory.measured_call, args=args, warm_up=warm_up)
        if peak > megabytes:
            raise CheckFailed(_TOO_BIG, f"It needed {peak:.0f} MB, and the budget is {megabytes:g} MB.")
        return result

    def that(self, condition: Any, hint: str) -> None:
        """Fail with `hint` unless `condition` holds."""
        if not condition:
            raise CheckFailed(hint)

    def mistake(self, got: Any, wrong: Any, hint: str) -> None:
        """Fail with `hint` if `got` is `wrong`, the result of a usual mistake. In a list, `...` is any value."""
        if compare.resembles(got, wrong, self._rtol, self._atol):
            raise CheckFailed(hint, self._describe(got))

    def equal(self, got: Any, expected: Any, hint: str = "") -> None:
        """Fail unless `got` is close to `expected`: a number, a sequence, a matrix, or numbers by label.

        `hint` is shown where nothing more exact can be said, so it should fit any mistake.
        """
        if compare.matches(got, expected, self._rtol, self._atol):
            self._accepted.append(copy.deepcopy(expected))
            return
        if any(compare.matches(got, earlier, self._rtol, self._atol) for earlier in self._accepted):
            facts = "It gives the same result as for an earlier example." if hint else ""
            raise _Mismatch(facts, hint or _SAME_RESULT, self._describe(got, expected))
        try:
            pair = differences.Pair(*compare.line_up(got, expected), self._rtol, self._atol)
        except CheckFailed as failure:
            raise _Mismatch(str(failure), "", _joined(failure.detail, self._describe(got), by="\n")) from None
        if self.hidden:
            # How a result differs from the expected one would tell something of that.
            raise _Mismatch(pair.in_outline(), hint, "")
        labels = list(expected.keys()) if hasattr(expected, "keys") else []
        detail = _joined(pair.by_label(labels), self._describe(got, expected), by="\n")
        if exact := pair.form() or pair.rounding() or pair.relation(bool(labels)):
            raise _Mismatch(exact, "", detail)
        facts = pair.places(bool(labels)) or ("" if self._case else _NOT_RIGHT)
        raise _Mismatch(facts, hint, detail)

    def _reviewed(self, failure: CheckFailed, test: Callable[["Check"], None]) -> CheckFailed:
        """The failure, with what the function's code adds to it."""
        hint, detail = str(failure), failure.detail
        is_error, is_mismatch = failure.cause in (*advice.ADVICE, "error"), isinstance(failure, _Mismatch)
        flaws = {} if failure.cause and not is_error else self._flaws()
        if is_error:
            # Its line and its message are known, and either flaw alone may have nothing to do with them.
            telling = _OWN_DATA if set(_OWN_DATA) <= flaws.keys() else ()
        else:
            telling = ("return in loop", *(_OWN_DATA if is_mismatch else ()), *["whole file"] * (hint == _TOO_BIG))
        flaws = {cause: flaws[cause] for cause in telling if cause in flaws}
        if flaws:
            facts = hint if is_error else getattr(failure, "facts", "").replace(_NOT_RIGHT, "")
            hint = _joined(str(fault(next(iter(flaws)), self._name)), facts)
            detail = _joined(*flaws.values(), detail, by="\n")
        elif is_error or is_mismatch:
            is_costly = self._is_measured or failure.cause in ("RecursionError", "MemoryError")
            if not (self.hidden or is_costly) and (edit := self._mending_edit(test)):
                hint, detail = getattr(failure, "facts", hint), _joined(edit, detail, by="\n\n")
            if self._case:
                hint = _joined(f"Your function is right on the example before, but not with {self._case}.", hint)
            elif self.hidden and self._accepted and hint != _SAME_RESULT:
                hint = _joined(_OTHER_DATA, hint)
        return CheckFailed(hint or _NOT_RIGHT, "" if self.hidden else detail, failure.cause)

    def _flaws(self) -> dict[str, str]:
        """From the student's process, so a cause may be any text, and a detail must stay a detail."""
        try:
            found = calling.run_beside(self._function, source.flaws)
        except CheckFailed:
            return {}
        return {cause: str(detail) for cause, detail in found.items()} if type(found) is dict else {}

    def _mending_edit(self, test: Callable[["Check"], None]) -> str:
        def passes(function: Callable[..., Any]) -> bool:
            trial = _Trial(function, self._name, (), self._rtol, self._atol)
            with suppress(_Enough):
                test(trial)
            # A test of form alone cannot tell that an edit is right.
            return bool(trial._accepted)

        return edits.search(self._function, passes, all_kinds=self._rows <= _FEW_ROWS)

    def _describe(self, got: Any, expected: Any = None) -> str:
        """With the example, if it is small enough to work out on paper: the test's cell may be folded."""
        # The older style prints 0.5 for np.float64(0.5).
        with np.printoptions(legacy="1.25", suppress=True, precision=6):
            text = f"`{self._name}` returned:\n{got!r:.1000}"
            if expected is None or self.hidden:
                return text
            text += f"\nThe right result is:\n{expected!r:.1000}"
            if not self._args or self._rows > 20 or any(map(callable, self._args)):
                return text
            return "\n".join([text, "The arguments were:", *(f"{each!r:.500}" for each in self._args)])


class _Enough(Exception):
    """A trial has passed all that is visible and quick."""


class _Trial(Check):
    """The same test on an edited function, for no more than a yes or a no."""

    def hide(self) -> None:
        raise _Enough

    def call_within(self, *_: Any, **__: Any) -> Any:
        raise _Enough

    def call(self, *args: Any, case: str = "") -> Any:
        return self._function(*copy.deepcopy(args))

    def mistake(self, got: Any, wrong: Any, hint: str) -> None:
        pass

    def equal(self, got: Any, expected: Any, hint: str = "") -> None:
        self.that(compare.matches(got, expected, self._rtol, self._atol), hint)
        self._accepted.append(expected)


def question(
    name: str, *, by_hand: bool = False, without: Collection[str] = (), rtol: float = 1e-4, atol: float = 1e-7
) -> Callable[[Callable[[Check], None]], None]:
    """Run the decorated test at once on the notebook's function `name`.

    With `by_hand`, the function may not call a library that fits models.
    `without` names further packages or functions that it may not call. The question must say so.
    A number counts as right within `atol + rtol * |expected|`.
    """

    def run(test: Callable[[Check], None]) -> None:
        try:
            function = test.__globals__[name]
        except KeyError:
            function = None
        if not callable(function):
            raise CheckFailed(f"There is no function `{name}`. {RUN_ABOVE}, fix any error there, and keep its name.")
        check = Check(function, name, (*(_MODEL_LIBRARIES if by_hand else ()), *without), rtol, atol)
        with without_traceback(test):
            try:
                test(check)
            except CheckFailed as failure:
                raise check._reviewed(failure, test) from None
        print(f"Passed: {name}")

    return run
