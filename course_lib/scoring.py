"""The points that an assignment's visible tests give, when it is run from the top in a clean kernel."""

import re
import subprocess
import warnings
from dataclasses import dataclass
from html import escape
from pathlib import Path
from textwrap import indent
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from course_lib.checks.failure import NOT_ANSWERED

SECONDS_PER_CELL = 30  # as in grading


class NotAnAssignment(ValueError):
    """The file cannot be checked. The message says why, and what to do."""


@dataclass(frozen=True)
class Question:
    """A graded cell. `earned` is None where a person gives the points."""

    title: str
    points: float
    earned: float | None
    remark: str

    @property
    def result(self) -> str:
        return f"{'?' if self.earned is None else f'{self.earned:g}'} / {self.points:g}"


@dataclass(frozen=True)
class Report:
    """A table in a notebook, and text in a terminal. `errors` are those of cells that carry no points."""

    file: str
    questions: list[Question]
    errors: list[str]

    @property
    def earned(self) -> float:
        return sum(question.earned or 0 for question in self.questions)

    @property
    def possible(self) -> float:
        return sum(question.points for question in self.questions if question.earned is not None)

    def _total(self) -> str:
        return f"{self.file}: {self.earned:g} of {self.possible:g} automatic points"

    def _caveat(self) -> str:
        marked = sum(question.points for question in self.questions) - self.possible
        return "Grading also tries your functions on other data." + (
            f" A person marks the other {marked:g} points." if marked else ""
        )

    def __repr__(self) -> str:
        rows = (f"{row.result:>7}  {row.title}\n{indent(row.remark, ' ' * 9)}" for row in self.questions)
        return "\n".join([*rows, "", *self.errors, self._total(), self._caveat()])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left; vertical-align: top; max-width: none; white-space: {}">{}</td>'
        rows = "".join(
            "<tr>"
            + cell.format("normal", "" if row.earned is None else "✓" if row.earned == row.points else "✗")
            + cell.format("normal", escape(row.title))
            + cell.format("nowrap", row.result)
            + cell.format("pre-wrap", escape(row.remark))
            + "</tr>"
            for row in self.questions
        )
        notes = "".join(f"<p>{escape(note)}</p>" for note in [*self.errors, self._caveat()])
        return (
            f'<div class="course-points mathjax_ignore"><p><strong>{escape(self._total())}</strong></p>'
            f'<table style="table-layout: auto; margin-left: 0; font-size: inherit">{rows}</table>'
            f"{notes}</div>"
        )


def score(path: Path) -> Report:
    """Run the saved notebook, which is left as it is."""
    notebook = _read(path)
    failures = _run(notebook, path.resolve().parent)
    questions: dict[str, Question] = {}
    errors = []
    heading = "The start"
    for index, cell in enumerate(notebook.cells):
        grading, failure = cell.metadata.get("nbgrader", {}), failures.get(index)
        if cell.cell_type == "markdown" and not grading.get("solution"):
            headings = re.findall(r"^#+ +(.+?)(?: \([\d.]+ points?\))? *$", cell.source, re.MULTILINE)
            heading = headings[-1] if headings else heading
        if grading.get("grade") or grading.get("task"):
            # A pasted copy of a graded cell does not count twice.
            questions.setdefault(grading["grade_id"], _question(heading, cell, failure))
        elif failure and failure != NOT_ANSWERED:
            errors.append(f"A cell under “{heading}” failed. {failure}")
    return Report(path.name, list(questions.values()), errors)


def _question(title: str, cell: NotebookNode, failure: str | None) -> Question:
    grading = cell.metadata.nbgrader
    if grading.get("solution") or grading.get("task"):
        blank = re.search(r"\A\s*(YOUR ANSWER HERE)?\s*\Z|^\s*raise NotImplementedError", cell.source, re.M)
        remark = NOT_ANSWERED if blank else failure or "To be marked by a person."
        return Question(title, grading["points"], None, remark)
    if cell.cell_type != "code" or not cell.source.strip():
        failure = "This check is damaged: copy it from the original notebook."
    return Question(title, grading["points"], 0 if failure else grading["points"], failure or "Passed.")


def _read(path: Path) -> NotebookNode:
    try:
        with warnings.catch_warnings(action="ignore"):  # about cell ids, which play no part here
            notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except OSError as error:
        raise NotAnAssignment(f"{path} cannot be read ({error.strerror}): check the name.") from None
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise NotAnAssignment(
            f"{path.name} is damaged or is no notebook: restore the original, and copy your work into it."
        ) from None
    if not any(cell.metadata.get("nbgrader", {}).get("grade") for cell in notebook.cells):
        raise NotAnAssignment(
            f"{path.name} has no graded cells: if it is an assignment, copy your work into the original."
        )
    return notebook


class _Client(NotebookClient):
    def output(self, *_: Any, **__: Any) -> None:
        """Keep none, so that a loop that prints without end costs no memory."""


def _failing_line(reply: dict[str, Any]) -> str:
    """The last line of the notebook's own that IPython's traceback points to, if there is one."""
    frames = (re.sub(r"\x1b\[[\d;]*m", "", frame) for frame in reply.get("traceback", []))
    arrows = [re.search(r"^-*> *(\d+) +(.+)", frame, re.M) for frame in frames if frame.startswith("Cell ")]
    return f"\nLine {arrows[-1][1]}: {arrows[-1][2][:200]}" if arrows and arrows[-1] else ""


def _run(notebook: NotebookNode, folder: Path) -> dict[int, str]:
    """What went wrong, by the position of the cell."""
    fatal: dict[int, str] = {}
    failures: dict[int, str] = {}

    def record(cell: NotebookNode, cell_index: int, execute_reply: dict[str, Any]) -> None:
        if (reply := execute_reply["content"])["status"] != "ok":
            name, message = reply.get("ename"), reply.get("evalue", "")[:1000]
            # A failed check's traceback is its hint, and what the notebook shows below it.
            hint = "\n".join(reply.get("traceback", [])).replace("\n\n", "\n")[:1000]
            known = {"CheckFailed": hint, "NotImplementedError": NOT_ANSWERED}
            failures[cell_index] = known.get(name, f"{name}: {message}{_failing_line(reply)}")

    # A cell that takes the kernel with it is left out of a new run, so that the others keep their points.
    while True:
        failures.clear()
        # The code alone: a tag could have a cell skipped, and so pass.
        code = [
            new_code_cell(cell.source if cell.cell_type == "code" and index not in fatal else "")
            for index, cell in enumerate(notebook.cells)
        ]
        # With no folders to search, "python3" can only be the Python that is running now.
        manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        client = _Client(
            new_notebook(cells=code),
            manager,
            timeout=SECONDS_PER_CELL,
            allow_errors=True,
            shutdown_kernel="immediate",
        )
        client.on_cell_executed = record
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with client.setup_kernel(cwd=str(folder), cleanup_kc=True, **silent):
            try:
                for index, cell in enumerate(code):
                    client.execute_cell(cell, index)
            except CellTimeoutError:
                fatal[index] = f"It was stopped after {SECONDS_PER_CELL} seconds. Does every loop end?"
            except DeadKernelError:
                fatal[index] = "The kernel died. Does the code exit, or use too much memory?"
            else:
                return failures | fatal
