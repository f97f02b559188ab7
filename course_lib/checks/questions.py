"""The decorator that runs a test cell, and the object through which the cell talks to the answer."""

import copy
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from course_lib.checks import calling, compare
from course_lib.checks.failure import CheckFailed

_MODEL_LIBRARIES = (
    "course_lib.fitting",
    "statsmodels",
    "sklearn",
    "glum",
    "formulaic",
    "patsy",
    "scipy.optimize",
)
_OTHER_DATA = "Your function passes the visible check, but is wrong on other data that the question allows."
_SAME_RESULT = (
    "Your function gives a result that belongs to other arguments. "
    "Compute it from all of the arguments, not from typed-in numbers or the notebook's variables."
)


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
        self.hidden = False

    def hide(self) -> None:
        """From here on show nothing but hints: no printed output, result or error text."""
        self.hidden = True

    def call(self, *args: Any) -> Any:
        """The function's result for copies of these arguments."""
        return self._run(calling.call, args=args, quiet=self.hidden)

    def _run(self, job: Callable[..., Any], **options: Any) -> Any:
        return calling.run_beside(self._function, job, name=self._name, banned=self._banned, **options)

    def call_within(self, megabytes: float, *args: Any, warm_up: tuple[Any, ...]) -> Any:
        """Like `call`, but fail if the function needs more memory than this.

        `warm_up` holds the arguments of a small call that is made first, and not measured.
        """
        from course_lib.checks import memory

        result, peak = self._run(memory.measured_call, args=args, warm_up=warm_up)
        if peak > megabytes:
            raise CheckFailed(
                "Your function goes over the memory budget. Does it read the whole file, keep old chunks, "
                "or take too many rows at a time?",
                f"It needed {peak:.0f} MB, and the budget is {megabytes:g} MB.",
            )
        return result

    def that(self, condition: Any, hint: str) -> None:
        """Fail with `hint` unless `condition` holds."""
        if not condition:
            raise CheckFailed(hint)

    def mistake(self, got: Any, wrong: Any, hint: str) -> None:
        """Fail with `hint` if `got` is `wrong`, the result of a usual mistake."""
        if compare.matches(got, wrong, self._rtol, self._atol):
            raise CheckFailed(hint, self._describe(got))

    def equal(self, got: Any, expected: Any, hint: str = _OTHER_DATA) -> None:
        """Fail unless `got` is close to `expected`: a number, a sequence, a matrix, or numbers by label."""
        if compare.matches(got, expected, self._rtol, self._atol):
            self._accepted.append(copy.deepcopy(expected))
            return
        for earlier in self._accepted:
            self.mistake(got, earlier, _SAME_RESULT)
        try:
            numbers, wanted = compare.line_up(got, expected)
        except CheckFailed as failure:
            raise CheckFailed(str(failure), self._describe(got)) from None
        if np.isfinite(wanted).all() and not np.isfinite(numbers).all():
            hint = f"The result holds NaN or infinity. {hint}"
        raise CheckFailed(hint, self._describe(got))

    def _describe(self, got: Any) -> str:
        # The older style prints 0.5 for np.float64(0.5).
        with np.printoptions(legacy="1.25", suppress=True, precision=6):
            return f"`{self._name}` returned:\n{got!r:.1000}"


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
            raise CheckFailed(f"There is no function `{name}`. Run its cell, fix any error there, and keep its name.")
        check = Check(function, name, (*(_MODEL_LIBRARIES if by_hand else ()), *without), rtol, atol)
        try:
            test(check)
        except CheckFailed as failure:
            raise CheckFailed(str(failure), "" if check.hidden else failure.detail, failure.cause) from None
        print(f"Passed: {name}")

    return run
