"""The process in which `checks.question` tests run. It holds the hidden tests, and runs no student's code."""

import ast
import builtins
import copy
import random
import re
import tempfile
from contextlib import suppress
from typing import Any

import numpy as np

from course_lib._scoring.cells import bound_names, questions_in, statements
from course_lib._scoring.running import crossing
from course_lib._scoring.running.channel import Channel, Message
from course_lib._scoring.running.kernel import describe
from course_lib._scoring.running.shell import Shell


class _Names(dict[str, Any]):
    """The names of the given cells. Any other name is the student's, and is fetched from the kernel."""

    caller: crossing.Caller | None = None

    def __missing__(self, name: str) -> Any:
        if self.caller is None or hasattr(builtins, name):
            raise KeyError(name)
        return self.caller.ask(crossing.look_up, name)


def _changed_names(node: ast.stmt) -> set[str]:
    """Those that a statement binds, or assigns into as `wine["weight"] = ...` does."""
    names = bound_names(node)
    for target in ast.walk(node) if not isinstance(node, ast.FunctionDef | ast.ClassDef) else ():
        if isinstance(target, ast.Subscript | ast.Attribute) and isinstance(target.ctx, ast.Store):
            names.update(re.findall(r"^\w+", ast.unparse(target)))
    return names


class Judge:
    """Each public method is a job that the grader can ask for. One judge serves many students in turn."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._shell = channel, Shell.ready()
        self._names = _Names(__name__="__main__", get_ipython=self._shell.get_ipython)
        self._tests: dict[str, tuple[str, dict[str, Any]]] = {}

    def prepare(self, cells: list[dict[str, Any]], shared: str, **_: Any) -> Message:
        """Run the given code, and keep the names as they stand at each test."""
        for cell in cells:
            if cell["is_apart"]:
                self._tests[cell["name"]] = cell["source"], dict(self._names)
            for node in statements(cell["source"]):
                is_ours = not cell["is_answer"] or isinstance(node, ast.Import | ast.ImportFrom)
                if node not in questions_in(cell["source"]) and not (is_ours and self._ran(node)):
                    # It is an answer, or needs one.
                    for name in _changed_names(node):
                        self._names.pop(name, None)
        # The kernel may read this folder, so that a test can pass the path of a file that it has made.
        tempfile.tempdir = shared
        return {}

    def _ran(self, node: ast.stmt) -> bool:
        with suppress(Exception, SystemExit):
            exec(compile(ast.Module([node], []), "<given>", "exec"), self._names)
            return True
        return False

    def test(self, name: str, **_: Any) -> Message:
        (source, given), names = self._tests[name], self._names
        names.clear()
        names.update(given)
        # What a test changes must not reach the next student.
        for used in given.keys() & set(re.findall(r"\w+", source)):
            with suppress(Exception):
                names[used] = copy.deepcopy(given[used])
        random.seed(0)
        np.random.seed(0)
        names.caller = crossing.Caller(self._channel)
        try:
            exec(compile(self._shell.transform_cell(source), "<test>", "exec"), names)
        except (Exception, SystemExit) as error:
            return {"verdict": describe(error) | {"cause": getattr(error, "cause", "")}}
        return {"verdict": describe(None)}
