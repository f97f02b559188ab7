"""What a student is told when a check fails."""

import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager

NOT_ANSWERED = "Not answered yet."

# The first of these that an error belongs to names it, so a hint never repeats text from the error itself.
_ADVICE = {
    "LinAlgError": "A matrix is singular or not square: look at what you solve for.",
    "NameError": "It uses a name that does not exist: look for a typo, a missing import or a deleted cell.",
    "KeyError": "It looks up a column or label that is not there.",
    "IndexError": "It looks up a position that is not there: positions run from 0 to the length less one.",
    "AttributeError": "It asks for a method or attribute that is not there. Is it misspelt, or is that an array?",
    "TypeError": "A call got arguments of the wrong number, name or type. Is your def line still as it was?",
    "ValueError": "Look at the shapes and values that it passes on, and do not rely on a fixed size.",
    "ZeroDivisionError": "It divides by zero.",
    "ModuleNotFoundError": "It imports a package that is not part of the course, or a file that is not handed in.",
    "ImportError": "It imports a name that its package does not have.",
    "FileNotFoundError": "It opens a file that is not there. Only the assignment's own files are.",
    "PermissionError": "It uses a file or a connection that grading does not allow.",
    "StdinNotImplementedError": "It waits for input(), but should take all that it needs as arguments.",
    "MemoryError": "It asks for too much memory: look for an array with n rows and n columns.",
    "RecursionError": "It calls itself without end.",
    "SystemExit": "End a function with return, not exit().",
}
# All that can be said of a call that failed, by cause. In grading, only the cause leaves the student's process.
_FAULTS = {kind: f"`{{name}}` stopped with {kind}. {advice}" for kind, advice in _ADVICE.items()} | {
    "error": "`{name}` stopped with an error. Call it in a cell of your own to see where.",
    "stub": NOT_ANSWERED,
    "inner stub": "`{name}` calls a function that is not answered yet.",
    "no result": "`{name}` returns nothing. End it with return: printing a result is not enough.",
    "unreadable": "`{name}` returns something that cannot be read. Look at what to return.",
    "calls": "This question is to be done by hand, but `{name}` calls {tool}.",
    "not copied": "Your function uses something from another cell, such as an open file, that cannot be copied "
    "to a fresh process. Create it inside the function.",
    "died": "The process that ran your function stopped, perhaps for lack of memory.",
}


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
    return CheckFailed(_FAULTS[kind].format(name=name, tool=tool), detail, cause)


def vetted(cause: object, name: str, banned: Collection[str], detail: str) -> CheckFailed:
    """The same, for a cause that comes from a student's process and could be any text."""
    known = [*_FAULTS, *(f"calls: {tool}" for tool in banned)]
    return fault(str(cause) if cause in known else "error", name, detail)


def _is_stub(error: BaseException) -> bool:
    """Whether this is a NotImplementedError from the notebook itself: libraries raise them too."""
    _, *frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return isinstance(error, NotImplementedError) and bool(frames) and frames[-1].f_globals is frames[0].f_globals


def explain(error: BaseException, name: str) -> CheckFailed:
    """Turn an error that the student's function `name` raised into a hint."""
    # The first frame is the check's own call of the function.
    frames = traceback.extract_tb(error.__traceback__)[1:]
    if _is_stub(error):
        return fault("stub" if len(frames) == 1 else "inner stub", name)
    kind = next((base.__name__ for base in type(error).__mro__ if base.__name__ in _ADVICE), "error")
    own_lines = [f"Line {at.lineno}: {at.line}\n" for at in frames if at.filename == frames[0].filename]
    return fault(kind, name, "".join(own_lines[-3:] + traceback.format_exception_only(error)).strip())


@contextmanager
def once_answered() -> Iterator[None]:
    """Run code that uses the student's functions, or say that one of them is still to be written."""
    try:
        yield
    except NotImplementedError as error:
        if not _is_stub(error):
            raise
        print(NOT_ANSWERED)
