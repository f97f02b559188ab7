"""The process in which a student's code runs. Nothing that it sends is trusted."""

import ast
import builtins
import re
import sys
import traceback
from contextlib import suppress
from typing import Any

import matplotlib.pyplot as plt

from course_lib._scoring.cells import bound_names
from course_lib._scoring.running.channel import Channel, Message
from course_lib._scoring.running.crossing import Callee
from course_lib._scoring.running.shell import Shell


def describe(error: BaseException | None) -> Message:
    """How a cell or a test ended."""
    if error is None:
        return {"passed": True}
    own = [at for at in traceback.extract_tb(error.__traceback__) if at.filename.startswith("<ipython-input")]
    line = f"\nLine {own[-1].lineno}: {(own[-1].line or '')[:200]}" if own else ""
    kind, message = type(error).__name__, str(error)[:1000]
    if kind == "CheckFailed":
        return {"error": kind, "message": message, "detail": getattr(error, "detail", "")}
    return {"error": kind, "message": message, "detail": f"{kind}: {message}{line}"}


class Kernel:
    """Each public method is a job that the grader can ask for."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._shell, self._callee = channel, Shell.ready(), Callee(channel)
        self._names = self._shell.user_ns
        self._moments: dict[str, dict[str, Any]] = {}
        self._from_tests: dict[str, Any] = {}
        sys.path.insert(0, "")

    def cell(self, source: str, **_: Any) -> Message:
        result = self._shell.run_cell(source, store_history=True)
        # With `plt.ioff()`, a figure may still be open.
        plt.close("all")
        return {"outputs": self._shell.outputs.as_list(), **describe(result.error_before_exec or result.error_in_exec)}

    def rest(self, source: str, **_: Any) -> Message:
        """Make the functions, imports and constants that an error kept a cell from reaching."""
        before = set(self._names)
        with suppress(SyntaxError, ValueError):
            for node in ast.parse(self._shell.transform_cell(source)).body:
                is_constant = isinstance(node, ast.Assign) and (
                    isinstance(node.value, ast.Lambda) or not any(isinstance(each, ast.Call) for each in ast.walk(node))
                )
                is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
                if (is_constant or is_definition) and bound_names(node) - self._names.keys():
                    with suppress(Exception):
                        exec(compile(ast.Module([node], []), "<cell>", "exec"), self._names)
        return {"defined": bool(self._names.keys() - before)}

    def remember(self, moment: str, **_: Any) -> Message:
        """Tests run after the whole notebook, but each with the names as they stood at its place."""
        self._moments[moment] = dict(self._names)
        return {}

    def return_to(self, moment: str, **_: Any) -> Message:
        plt.close("all")
        self._callee.kept.clear()
        self._names.clear()
        self._names.update(self._from_tests | self._moments[moment])
        return {}

    def ask(self, **request: Any) -> Message:
        return self._callee.answer(request)

    def test(self, source: str, imports: list[str], assigned: list[str], **_: Any) -> Message:
        """Run a plain test with the built-ins and imports that it was written for, though a student reused `dict`.

        The answers keep the student's meaning of each name. `assigned` names are those that the solution binds.
        """
        names, meant = self._names, dict(vars(builtins))
        for statement in imports:
            with suppress(Exception):
                exec(statement, {}, meant)
        used = set(re.findall(r"\b[^\W_]\w*", source)).difference(assigned) & meant.keys()
        lost = {name: meant[name] for name in used if names.get(name, vars(builtins).get(name)) is not meant[name]}
        # A test may change the notebook's names on purpose, so it gets a copy only where it must.
        scope = names | lost if lost else names
        before = set(scope)
        try:
            exec(compile(self._shell.transform_cell(source), "<test>", "exec"), scope)
        except BaseException as error:
            return describe(error)
        finally:
            # A later test may use what this one defines.
            defined = {name: scope[name] for name in scope.keys() - before}
            self._from_tests |= defined
            names.update(defined)
            plt.close("all")
        return describe(None)
