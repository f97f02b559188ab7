"""Run a rebuilt notebook, and then its tests, so that a cell which runs wild costs only what depends on it."""

import ast
import builtins
import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from course_lib._scoring.assignment import Assignment
from course_lib._scoring.cells import Ungradable, bound_names, questions_in, statements, text_of
from course_lib._scoring.repair import Part
from course_lib._scoring.running.channel import Broken, Message
from course_lib._scoring.running.limits import MB, Died, Limits, Stopped, Watch
from course_lib._scoring.running.processes import CannotRun, Process, Processes
from course_lib._scoring.running.scratch import remove_tree
from course_lib.checks.failure import NOT_ANSWERED

STOPPED = "CellStopped"
_KEPT_BYTES_IN_ALL = 40_000_000
_END = ""
_IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    # What feedback may say.
    hint: str = ""
    # What a student's own check adds. It can quote the test's data, and so is kept nowhere.
    detail: str = ""
    cause: str = ""

    @classmethod
    def of(cls, reply: Message) -> "Verdict":
        if reply.get("passed") is True:
            return cls(True)
        error, message, detail = (text_of(str(reply.get(key, "")))[:1000] for key in ("error", "message", "detail"))
        if error == "NotImplementedError":
            return cls(False, NOT_ANSWERED)
        hint = message if error == "CheckFailed" else f"The test stopped with {error[:100]}."
        return cls(False, hint, detail, str(reply.get("cause") or error))


class Bench(contextlib.AbstractContextManager["Bench"]):
    """Where one notebook after another is run. It keeps its judge between them."""

    def __init__(self, assignment: Assignment, processes: Processes, limits: Limits) -> None:
        self.assignment, self.limits, self._processes = assignment, limits, processes
        self._shared = processes.new_folder()
        self._stack = contextlib.ExitStack()
        self._judge: Process | None = None
        self._prepared = False
        slots = [slot for slot in assignment.slots if slot.kind == "code" and not slot.skip]
        last = max((at for at, slot in enumerate(slots) if slot.is_apart), default=-1)
        self._for_judge = [
            {"name": slot.name, "source": slot.solution, "is_answer": slot.is_answer, "is_apart": slot.is_apart}
            for slot in slots[: last + 1]
        ]

    def __exit__(self, *_: object) -> None:
        self.dismiss_judge()

    def dismiss_judge(self) -> None:
        self._stack.close()
        self._judge, self._prepared = None, False

    @contextlib.contextmanager
    def kernel(self, files: Mapping[str, bytes]) -> Iterator[Process]:
        for left in self._shared.iterdir():
            remove_tree(left) if left.is_dir() else left.unlink()
        files, rlimits = {**files, **self.assignment.files}, self.limits.rlimits()
        with self._processes.start(files, rlimits, read=self._shared) as kernel:
            if self._for_judge and not self._judge:
                # Its time adds up over all the students.
                del rlimits["RLIMIT_CPU"]
                files = {**self.assignment.files, **self.assignment.hidden}
                self._judge = self._stack.enter_context(self._processes.start(files, rlimits, write=self._shared))
                self._greet(self._judge, "judge")
                self._judge.channel.send({"job": "prepare", "cells": self._for_judge, "shared": str(self._shared)})
            self._greet(kernel, "kernel")
            yield kernel

    def _greet(self, process: Process, role: str) -> None:
        try:
            process.channel.send({"role": role, "output_bytes": self.limits.output_mb * MB})
            process.channel.receive()
        except Broken:
            raise CannotRun(
                f"Python did not start ({process.last_words()}): mend that, or reinstall the course, and try again."
            ) from None

    def judge(self) -> Process:
        """It has been running the given code meanwhile."""
        assert self._judge
        if not self._prepared:
            with Watch(replace(self.limits, cell_seconds=self.limits.notebook_seconds), self._judge):
                self._judge.channel.receive()
            self._prepared = True
        return self._judge


class Execution:
    """The notebook runs first, without hidden tests, and its outputs are then final. Then the tests run.

    When a cell has to be stopped, its kernel is thrown away and the notebook is run again without that cell.
    An interrupt would not do: a bare `except:` swallows it, and it leaves the cell half done.
    """

    def __init__(self, parts: list[Part], files: Mapping[str, bytes], bench: Bench) -> None:
        self._parts, self._files, self._bench, self._limits = parts, files, bench, bench.limits
        self._slots = bench.assignment.questions
        self._code = [part for part in parts if part.kind == "code" and not part.skip]
        self._stopped: dict[Part, str] = {}
        self._judged: dict[Part, Verdict] = {}
        self._notes: dict[Part, str] = {}
        self._seconds = 0.0

    @property
    def repairs(self) -> list[str]:
        return [f"{part.place} {self._notes[part]}." for part in self._parts if part in self._notes]

    def run(self) -> dict[Part, Verdict]:
        """Fill in each part's outputs. Returns the verdict on each test, and on each other cell that failed."""
        died_once = set()
        while True:
            try:
                with self._bench.kernel(self._files) as self._kernel:
                    failed = self._run_notebook()
                    self._run_tests(failed)
                break
            except Stopped as reason:
                # A kernel can also be killed from outside, so a cell is only blamed for a death that repeats.
                if isinstance(reason, Died) and self._current not in died_once:
                    died_once.add(self._current)
                    continue
                self._stopped[self._current] = str(reason)
                if len(self._stopped) > self._limits.stopped_cells:
                    raise Ungradable(
                        f"More than {self._limits.stopped_cells} cells had to be stopped, the last as {reason}."
                    ) from None
        verdicts = failed | self._judged
        for part, why in self._stopped.items():
            message = f"{'The test of your answer' if part.is_test else 'This cell'} was stopped because {why}."
            verdicts[part] = Verdict(False, message, message, STOPPED)
            self._notes[part] = f"was stopped because {why}; the rest was run without it"
        for part, verdict in verdicts.items():
            if part.is_test or part in self._stopped:
                error = {"ename": verdict.cause, "evalue": verdict.hint, "traceback": [verdict.hint]}
                part.outputs = [] if verdict.passed else [{"output_type": "error", **error}]
        return verdicts

    @contextlib.contextmanager
    def _watched(self, part: Part, judge: Process | None = None) -> Iterator[None]:
        self._current = part
        watch = Watch(self._limits, self._kernel, judge)
        try:
            with watch:
                yield
        finally:
            self._seconds += watch.seconds
        if self._seconds > self._limits.notebook_seconds:
            raise Ungradable(f"It ran for more than {self._limits.notebook_seconds:g} seconds in all.")

    def _ask(self, **request: Any) -> Message:
        self._kernel.channel.send(request)
        reply = self._kernel.channel.receive()
        if reply.get("overflow"):
            raise Stopped(f"it gave more than {self._limits.output_mb} MB of output")
        return reply

    def _run_notebook(self) -> dict[Part, Verdict]:
        failed, room = {}, _KEPT_BYTES_IN_ALL
        for part in self._code:
            if part in self._stopped:
                continue
            with self._watched(part):
                if part.is_test:
                    self._ask(job="remember", moment=part.name)
                    reply = self._plain_test(part, _visible(self._slots[part.name].released, part.is_apart))
                else:
                    reply = self._ask(job="cell", source=part.source)
                    part.outputs, room = _sound_outputs(reply.get("outputs"), room)
                if not (verdict := Verdict.of(reply)).passed:
                    failed[part] = verdict
                    if part.by_student and self._ask(job="rest", source=part.source).get("defined"):
                        self._notes[part] = "stopped with an error; the definitions after it were still made"
        return failed

    def _run_tests(self, failed: dict[Part, Verdict]) -> None:
        tests = [part for part in self._code if part.is_test and part not in self._stopped]
        # The judge's tests come first, so that no plain test's hidden text is in the kernel yet.
        tests = sorted((part for part in tests if part not in self._judged), key=lambda part: not part.is_apart)
        for number, part in enumerate(tests):
            if number == 0:
                with self._watched(part):
                    self._ask(job="remember", moment=_END)
            if part.is_apart:
                verdict = self._test(part, part.name)
            elif part in failed or part.source == self._slots[part.name].released:
                verdict = failed.get(part, Verdict(True))
            else:
                verdict = self._test(part, part.name)
            if not verdict.passed and self._may_need_later_code(part) and self._test(part, _END).passed:
                verdict, self._notes[part] = (
                    Verdict(True),
                    "needed code from further down, and passed once that had run",
                )
            self._judged[part] = verdict

    def _may_need_later_code(self, test: Part) -> bool:
        at = self._code.index(test)
        above = "\n".join([test.source, *(part.source for part in self._code[:at] if part.by_student)])
        below = [node for part in self._code[at:] if part.by_student for node in statements(part.source)]
        return bool(set(re.findall(r"\w+", above)) & {name for node in below for name in bound_names(node)})

    def _test(self, part: Part, moment: str) -> Verdict:
        if not part.is_apart:
            with self._watched(part):
                self._ask(job="return_to", moment=moment)
                return _without_the_kernels_words(Verdict.of(self._plain_test(part, part.source)), part.source)
        self._current = part
        try:
            judge = self._bench.judge()
            with self._watched(part, judge):
                self._ask(job="return_to", moment=moment)
                judge.channel.send({"job": "test", "name": part.name})
                while "verdict" not in (request := judge.channel.receive()):
                    judge.channel.send(self._ask(**request))
        except BaseException:
            # It may be in the middle of the test.
            self._bench.dismiss_judge()
            raise
        return Verdict.of(request["verdict"])

    def _plain_test(self, part: Part, source: str) -> Message:
        """With what the names in a test mean in the instructor's notebook."""
        slots = [slot for slot in self._bench.assignment.slots if slot.kind == "code"]
        before = slots[: slots.index(self._slots[part.name])]
        given = [node for slot in before if not (slot.is_answer or slot.is_test) for node in statements(slot.source)]
        assigned = {name for slot in slots for name in _assigned(slot.solution)} & set(re.findall(r"\w+", source))
        imports = [ast.unparse(node) for node in given if isinstance(node, _IMPORTS)]
        return self._ask(job="test", source=source, imports=imports, assigned=list(assigned))


@functools.lru_cache(maxsize=256)
def _assigned(source: str) -> set[str]:
    return {name for node in statements(source) if not isinstance(node, _IMPORTS) for name in bound_names(node)}


def _visible(released: str, is_apart: bool) -> str:
    """What the kernel runs of a test cell on its way down, since later cells may use what that defines."""
    if not is_apart:
        return released
    return "\n".join(ast.unparse(node) for node in statements(released) if node not in questions_in(released))


def _without_the_kernels_words(verdict: Verdict, source: str) -> Verdict:
    """The kernel has seen this test's hidden part, so only the instructor's own hints may come out of it."""
    nodes = [node for statement in statements(source) for node in ast.walk(statement)]
    raised = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("CheckFailed")]
    hints = {hint.value for call in raised for hint in call.args[:1] if isinstance(hint, ast.Constant)}
    if verdict.passed or verdict.hint in {*hints, NOT_ANSWERED}:
        return Verdict(verdict.passed, verdict.hint)
    cause = verdict.cause if isinstance(vars(builtins).get(verdict.cause), type) else ""
    return Verdict(False, f"The test stopped with {cause or 'an error'}.", cause=cause)


def _sound_outputs(sent: Any, room: int) -> tuple[list[dict[str, Any]], int]:
    """The outputs that are well formed and fit, and the room that is then left."""
    outputs = []
    for each in sent if isinstance(sent, list) else ():
        with contextlib.suppress(KeyError, TypeError, AttributeError):
            output: dict[str, Any]
            if each["output_type"] == "stream":
                output = {"name": "stderr" if each["name"] == "stderr" else "stdout", "text": text_of(each["text"])}
            elif each["output_type"] == "error":
                output = {key: text_of(each[key]) for key in ("ename", "evalue")}
                output["traceback"] = [text_of(each["traceback"])]
            elif each["output_type"] == "display_data":
                output = {"data": {kind: text_of(text) for kind, text in each["data"].items()}, "metadata": {}}
            else:
                continue
            if (size := len(repr(output))) <= room:
                room -= size
                outputs.append({"output_type": each["output_type"], **output})
    return outputs, room
