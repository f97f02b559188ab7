"""Call a student's function so that nothing it does reaches another question."""

import copy
import io
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any

import numpy as np

from course_lib.checks import source
from course_lib.checks.failure import explain, fault


class Elsewhere:
    """An object in another process. In grading, the test has the student's function only in this form."""

    def _run(self, job: Callable[..., Any], *args: Any, **options: Any) -> Any:
        raise NotImplementedError


def run_beside(function: Any, job: Callable[..., Any], **options: Any) -> Any:
    """`job(function, **options)`, in the process where the function is."""
    return function._run(job, **options) if isinstance(function, Elsewhere) else job(function, **options)


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _watch(banned: Collection[str]) -> Iterator[set[str]]:
    """Collect those of the `banned` packages and function names that are called in the block."""
    used: set[str] = set()

    def on_event(frame: FrameType, event: str, _: object) -> None:
        if event != "call":
            return
        module = f"{frame.f_globals.get('__name__')}."
        found = {name for name in banned if module.startswith(f"{name}.")}
        if frame.f_code.co_name in banned and not module.startswith("__main__."):
            found.add(frame.f_code.co_name)
        if found - used and not _importing(frame):
            used.update(found)

    previous = sys.getprofile()
    if banned:
        sys.setprofile(on_event)
    try:
        yield used
    finally:
        if banned:
            sys.setprofile(previous)


def _importing(frame: FrameType | None) -> bool:
    """Whether the student's function is only importing: that runs a package's code, but fits nothing."""
    while frame is not None and frame.f_code is not call.__code__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False


def call(
    function: Callable[..., Any],
    name: str,
    args: tuple[Any, ...],
    *,
    quiet: bool = False,
    banned: Collection[str] = (),
) -> Any:
    """Return `function(*args)`, computed on copies of the arguments, or raise CheckFailed.

    What it prints is dropped if `quiet`. Warnings go to stdout, since nbgrader takes stderr for a failure.
    """
    args = copy.deepcopy(args)
    out: Any = _Discard() if quiet else sys.stdout
    with (
        redirect_stdout(out),
        redirect_stderr(out),
        warnings.catch_warnings(action="ignore" if quiet else "default"),
        np.errstate(all="warn", under="ignore"),
        _watch(banned) as used,
    ):
        try:
            result = function(*args)
        except (Exception, SystemExit) as error:
            raise explain(error, name) from None
    if used:
        raise fault(f"calls: {next(tool for tool in banned if tool in used)}", name)
    if result is None:
        cause, detail = source.why_none(function)
        raise fault(cause, name, detail)
    return result
