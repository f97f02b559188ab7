"""What a student is told when a check fails."""

import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from course_lib.checks import advice, clues, source

NOT_ANSWERED = "Not answered yet."
RUN_ABOVE = "Run the cells above first"
LEFTOVER = "leftover"

# All that can be said of a student's function, by cause. In grading, only the cause leaves the student's process.
_FAULTS = {cause: f"`{{name}}` {text}" for cause, text in advice.ADVICE.items()} | {
    "error": "`{name}` stopped with an error.",
    "def line": "`{name}` does not take the arguments that the question names. Put its def line back as it was.",
    "stub": NOT_ANSWERED,
    "inner stub": "`{name}` calls a function that is not answered yet.",
    LEFTOVER: "`{name}` still stops at the line `raise NotImplementedError()`. Delete that line, and see that the "
    "function ends with return.",
    "no result": "`{name}` returns nothing: it has no return statement.",
    "prints": "`{name}` returns nothing. Printing a result is not enough: hand it back with return.",
    "returns None": "`{name}` returns nothing. Either no return is reached, or what follows return is None, as the "
    "result of `print`, `.append` or `inplace=True` is.",
    "return in loop": "`{name}` has its return inside a loop, so that loop ends in its first round. Look at the "
    "indentation.",
    "notebook variable": "`{name}` uses data or a fit from the notebook. Compute from its arguments alone.",
    "unused argument": "`{name}` ignores one of its arguments.",
    "whole file": "`{name}` reads the whole file at once, and so goes over the memory budget. Read it in chunks.",
    "unreadable": "`{name}` returns something that cannot be read. Look at what to return.",
    "calls": "This question is to be done by hand, but `{name}` calls {tool}.",
    "not copied": "Your function uses something from another cell, such as an open file, that cannot be copied "
    "to a fresh process. Create it inside the function.",
    "died": "The process that ran your function stopped, perhaps for lack of memory.",
}

_TOOLS = {"course_lib.fitting": "`lm`, `glm` or another part of the course's fitting code"}


class CheckFailed(AssertionError):
    """A failed check. Its message is a hint that says nothing of the data on which the check ran.

    `detail` is shown under the hint in a notebook, and is left empty by hidden checks.
    """

    def __init__(self, hint: str, detail: str = "", cause: str = "") -> None:
        super().__init__(hint)
        self.detail, self.cause = detail, cause

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would bury the hint and quote hidden tests.
        return [str(self), *([f"\n{self.detail}"] if self.detail else [])]


def fault(cause: str, name: str, detail: str = "") -> CheckFailed:
    """The failure of a call of the function `name`. A banned tool's cause is "calls: TOOL"."""
    kind, _, tool = cause.partition(": ")
    return CheckFailed(_FAULTS[kind].format(name=name, tool=_TOOLS.get(tool, tool)), detail, cause)


def vetted(cause: object, name: str, banned: Collection[str], detail: str) -> CheckFailed:
    """The same, for a cause that comes from a student's process and could be any text."""
    known = [*_FAULTS, *(f"calls: {tool}" for tool in banned)]
    return fault(str(cause) if cause in known else "error", name, detail)


def _frames(error: BaseException) -> list[tuple[FrameType, int]]:
    # The first frame is the check's own call of the function.
    return list(traceback.walk_tb(error.__traceback__))[1:]


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()[:500]


def _is_stub(error: BaseException) -> bool:
    """Whether this is a NotImplementedError from the notebook itself: libraries raise them too."""
    frames = [frame for frame, _ in _frames(error)]
    return isinstance(error, NotImplementedError) and bool(frames) and frames[-1].f_globals is frames[0].f_globals


def explain(error: BaseException, name: str) -> CheckFailed:
    """Turn an error that the student's function `name` raised into a hint."""
    frames, message = _frames(error), _message(error)
    if not frames:
        return fault("def line" if isinstance(error, TypeError) else advice.cause_of(error), name, message)
    own = [(frame, line) for frame, line in frames if frame.f_globals is frames[0][0].f_globals]
    lines = list(dict.fromkeys(source.quote(frame.f_code, line) for frame, line in own))[-3:]
    if _is_stub(error):
        if len(frames) == 1 and source.has_work(own[0][0].f_code):
            return fault(LEFTOVER, name, lines[0])
        return fault("stub" if len(frames) == 1 else "inner stub", name)
    notes = dict.fromkeys(clues.about(error, own))
    return fault(advice.cause_of(error), name, "\n".join([*lines, message, *notes]))


@contextmanager
def without_traceback(test: Callable[..., Any]) -> Iterator[None]:
    """Have a notebook show what stops the test itself in a line or two: a traceback would quote the test's hints.

    The error stays what it is, so a release and the grader still report a fault in a test by its kind and message.
    """
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if not hasattr(error, "_render_traceback_"):
            lines = _in_brief(error, test)
            error._render_traceback_ = lambda: lines  # type: ignore[union-attr]
        raise


def _in_brief(error: BaseException, test: Callable[..., Any]) -> list[str]:
    frames = [(frame.f_code, line) for frame, line in _frames(error) if frame.f_globals is test.__globals__]
    # A test may also call functions of other cells, the student's among them.
    called = [(code, line) for code, line in frames if code.co_filename != test.__code__.co_filename][-1:]
    quoted = [source.quote(*each) for each in called]
    if isinstance(error, KeyboardInterrupt):
        return ["The check was interrupted.", *quoted]
    if called:
        return [str(fault(advice.cause_of(error), called[0][0].co_name)), *quoted, _message(error)]
    if isinstance(error, NameError) and error.name:
        return [f"{RUN_ABOVE}: `{error.name}` is not defined."]
    where = f" in its line {frames[-1][1]}" if frames else ""
    return [f"The check itself stopped{where}. If you reused a name from above, run its cell again.", _message(error)]


@contextmanager
def once_answered() -> Iterator[None]:
    """Run code that uses the student's functions, or say that one of them is still to be written."""
    try:
        yield
    except NotImplementedError as error:
        if not _is_stub(error):
            raise
        code = _frames(error)[-1][0].f_code
        print(fault(LEFTOVER, code.co_name) if code.co_name != "<module>" and source.has_work(code) else NOT_ANSWERED)
