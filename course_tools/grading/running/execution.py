"""Execute a notebook so that a cell which crashes or runs wild costs only what depends on it."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import Any

from nbclient.exceptions import CellExecutionComplete
from nbformat import NotebookNode, ValidationError
from nbformat.v4 import new_output
from nbgrader.preprocessors import Execute

from course_tools.grading.assignment import is_test
from course_tools.grading.cells import statements
from course_tools.grading.repair import BY_STUDENT, GIVEN
from course_tools.grading.running import shell
from course_tools.grading.running.kernels import Kernel
from course_tools.grading.running.limits import Died, Limits, Stopped, Watch
from course_tools.grading.submission import Ungradable

STOPPED = "CellStopped"
_KEPT_TEXT = 20_000
_KEPT_BYTES = 4_000_000
_KEPT_OUTPUTS = 100
_KEPT_BYTES_IN_ALL = 40_000_000
_SHOWN = {"stream", "display_data", "execute_result", "update_display_data"}


class GuardedExecute(Execute):
    """Runs the cells in a kernel from `resources["kernels"]`, under the limits.

    When a cell has to be stopped, its kernel is thrown away and the notebook is run again without that cell.
    An interrupt would not do: a bare `except:` swallows it, and it leaves the cell half done.
    The ids of the cells that the kernel ran without an error go to `resources["succeeded"]`.
    """

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> tuple[NotebookNode, Any]:
        self.nb, self.record_timing, self.store_widget_state = nb, False, False
        self.comm_open_handlers.clear()
        self._limits, self._seconds = Limits(parent=self), 0.0
        stopped: dict[int, str] = {}
        died_once = set()
        while failure := self._run_notebook(resources, stopped):
            index, reason = failure
            # A kernel can also be killed from outside, so a cell is only blamed for a death that repeats.
            if isinstance(reason, Died) and index not in died_once:
                died_once.add(index)
                continue
            stopped[index] = str(reason)
            if len(stopped) > self._limits.stopped_cells:
                raise Ungradable(f"More than {len(stopped) - 1} cells had to be stopped, the last as {reason}.")
        resources["repairs"] += self._repairs
        for index, why in sorted(stopped.items()):
            cell = nb.cells[index]
            message = f"This cell was stopped because {why}."
            cell.outputs = [new_output("error", ename=STOPPED, evalue=message, traceback=[message])]
            resources["repairs"].append(
                f"{cell.metadata.course.place} was stopped because {why}; the rest was run without it."
            )
        return nb, resources

    def _run_notebook(self, resources: Any, stopped: dict[int, str]) -> tuple[int, Stopped] | None:
        self.reset_execution_trackers()
        resources["succeeded"], self._bytes_in_all = set(), 0
        self._repairs: list[str] = []
        with resources["kernels"].start(resources["files"], self._limits.rlimits()) as kernel:
            for index, again in self._turns(resources["succeeded"], stopped):
                cell = self.nb.cells[index]
                watch = Watch(kernel, self._limits)
                try:
                    if self._take_turn(kernel, watch, index, again, resources):
                        resources["succeeded"].add(cell.id)
                except Stopped as reason:
                    return index, reason
                finally:
                    self._seconds += watch.seconds
                if self._seconds > self._limits.notebook_seconds:
                    raise Ungradable(f"It ran for more than {self._limits.notebook_seconds:g} seconds in all.")
        return None

    def _turns(self, succeeded: set[str], stopped: dict[int, str]) -> Iterator[tuple[int, bool]]:
        """Each cell from the top, then again each failed test that may need something from below it."""
        code = {
            index: cell
            for index, cell in enumerate(self.nb.cells)
            if cell.cell_type == "code" and index not in stopped and not cell.metadata.course.get("skip")
        }
        yield from ((index, False) for index in code)
        own = {index: cell.source for index, cell in code.items() if cell.metadata.course.role in BY_STUDENT}
        for index, cell in code.items():
            if is_test(cell) and cell.id not in succeeded:
                above = "\n".join([cell.source, *(source for at, source in own.items() if at < index)])
                below = [node for at, source in own.items() if at > index for node in statements(source)]
                if set(re.findall(r"\w+", above)) & {name for node in below for name in shell.bound_names(node)}:
                    yield index, True

    def _take_turn(self, kernel: Kernel, watch: Watch, index: int, again: bool, resources: Any) -> bool:
        cell = self.nb.cells[index]
        place, aside = cell.metadata.course.place, copy.copy(cell)
        if is_test(cell):
            job = {"job": "test", "source": cell.source, **self._meanings(index, resources)}
            passed = self._run_cell(kernel, watch, aside if again else cell, index, job)
            if passed and again:
                cell.outputs = aside.outputs
                self._repairs.append(f"{place} needed code from further down, and passed once that had run.")
            return passed
        passed = self._run_cell(kernel, watch, cell, index)
        if not passed and cell.metadata.course.role in BY_STUDENT:
            self._run_cell(kernel, watch, aside, index, {"job": "rest", "source": cell.source})
            if any(output.get("text", "").strip() for output in aside.outputs if output.get("name") == "stdout"):
                self._repairs.append(f"{place} stopped with an error; the definitions after it were still made.")
        return passed

    def _meanings(self, index: int, resources: Any) -> dict[str, list[str]]:
        """What the names in a test mean in the instructor's notebook."""
        imports = (ast.Import, ast.ImportFrom)
        given = [cell for cell in self.nb.cells[:index] if cell.metadata.course.role == GIVEN and not is_test(cell)]
        before = [node for cell in given if cell.cell_type == "code" for node in statements(cell.source)]
        slots = [slot for slot in resources["assignment"].slots if slot.cell.cell_type == "code"]
        solved = [node for slot in slots for node in statements(slot.solution) if not isinstance(node, imports)]
        return {
            "imports": [ast.unparse(node) for node in before if isinstance(node, imports)],
            "assigned": [name for node in solved for name in shell.bound_names(node)],
        }

    def _run_cell(
        self, kernel: Kernel, watch: Watch, cell: NotebookNode, index: int, job: dict[str, Any] | None = None
    ) -> bool:
        cell.outputs, self.clear_before_next_output = [], False
        self._text = self._bytes = 0
        self._shortened = False
        request = kernel.send(
            "execute_request",
            code=shell.CALL if job else cell.source,
            grading=job,
            silent=False,
            store_history=not job,
            allow_stdin=False,
            stop_on_error=False,
        )
        status, idle = None, False
        while status is None or not idle:
            watch.check()
            try:
                if not (received := kernel.receive()):
                    continue
                message, size = received
                watch.count_output(size)
                if message["parent_header"].get("msg_id") != request:
                    continue
                if message["msg_type"] == "execute_reply":
                    status = message["content"]["status"]
                elif self._has_room(cell, message, size):
                    self.process_message(message, cell, index)
            except CellExecutionComplete:
                idle = True
            except (ValueError, KeyError, TypeError, AttributeError, IndexError, ValidationError):
                # Submitted code can display a malformed output, which is then left out.
                continue
        watch.check(now=True)
        if self._shortened:
            cell.outputs.append(new_output("stream", text="\n[The rest of this output is left out.]\n"))
        return status == "ok" and not any(output.output_type == "error" for output in cell.outputs)

    def _has_room(self, cell: NotebookNode, message: dict[str, Any], size: int) -> bool:
        """Whether to keep a message. Printing much is no mistake, so the excess is only left out."""
        kind, content = message["msg_type"], message["content"]
        if kind == "error":
            content["evalue"] = content["evalue"][:_KEPT_TEXT]
            content["traceback"] = ["\n".join(content["traceback"])[-_KEPT_TEXT:]]
            return len(cell.outputs) < 2 * _KEPT_OUTPUTS
        if kind not in _SHOWN:
            return True
        if kind == "stream":
            room = max(_KEPT_TEXT - self._text, 0)
            self._text += len(content["text"])
            self._shortened |= self._text > _KEPT_TEXT
            content["text"] = content["text"][:room]
            last = cell.outputs[-1] if cell.outputs and not self.clear_before_next_output else {}
            # How the text is cut into messages depends on timing, and must not show.
            if last.get("name") == content["name"]:
                last["text"] += content["text"]
                return False
            fits = room > 0
        else:
            self._bytes += size
            fits = self._bytes <= _KEPT_BYTES and self._bytes_in_all + size <= _KEPT_BYTES_IN_ALL
            self._bytes_in_all += size * fits
        fits = fits and len(cell.outputs) < _KEPT_OUTPUTS
        self._shortened |= not fits
        return fits
