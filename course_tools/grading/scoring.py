"""Turn an executed notebook into points and hints. A test earns points only if it was seen to pass."""

from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.preprocessors import NbGraderPreprocessor

from course_lib.checks import NOT_ANSWERED
from course_tools.grading import repair
from course_tools.grading.assignment import grade_id, has_points, is_test
from course_tools.grading.cells import defined_names
from course_tools.grading.files import digest
from course_tools.grading.running.execution import STOPPED

# On the student's own computer, the cell may well have run.
_ERRORS_OF_PLACE = {
    "ModuleNotFoundError": "imports a package that is not installed here",
    "PermissionError": "tried something that the sandbox denies",
    "StdinNotImplementedError": "waits for somebody to type",
    "FileNotFoundError": "opens a file that was not handed in",
}


@dataclass(frozen=True)
class Score:
    # None where a person must mark.
    points: float | None
    hint: str
    # Fingerprints of the answer, of the student's code before it, and of what it showed.
    answer: list[str]


def is_same_answer(old: list[str], new: list[str]) -> bool:
    """A change in earlier code changes an answer only if it shows."""
    return old[0] == new[0] and (old[1] == new[1] or old[2] == new[2])


class ScoreCells(NbGraderPreprocessor):
    """Puts a Score for each cell with points in `resources["scores"]`."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        resources["scores"] = scores = {
            cell.metadata.nbgrader.grade_id: _score(nb.cells, index, cell.id in resources["succeeded"])
            for index, cell in enumerate(nb.cells)
            if has_points(cell)
        }
        failed = {name for name, score in scores.items() if score.points == 0 and score.hint != NOT_ANSWERED}
        last = max((index for index, cell in enumerate(nb.cells) if grade_id(cell) in failed), default=-1)
        for cell in nb.cells[: last + 1]:
            if (error := _error(cell)) and error.ename in _ERRORS_OF_PLACE:
                resources["doubts"].append(f"{cell.metadata.course.place} {_ERRORS_OF_PLACE[error.ename]}.")
        return nb, resources


def _error(cell: NotebookNode) -> NotebookNode | None:
    return next((output for output in cell.get("outputs", ()) if output.output_type == "error"), None)


def _hint(cell: NotebookNode) -> str:
    error = _error(cell)
    if error is None:
        return "The test did not finish."
    if error.ename == STOPPED:
        return str(error.evalue).replace("This cell", "The test of your answer")
    if error.ename == "CheckFailed":
        return str(error.evalue)[:1000]
    if error.ename == "NotImplementedError":
        return NOT_ANSWERED
    # Any other message could quote a hidden test.
    return f"The test stopped with {error.ename[:100]}."


def _score(cells: list[NotebookNode], index: int, succeeded: bool) -> Score:
    cell = cells[index]
    points = float(cell.metadata.nbgrader.points)
    work = _work_for(cells, index) or _work_elsewhere(cells, cell)
    # A question's edited text may hold the answer, but it may as well be the text of an earlier release.
    sources = [[each.source, each.get("attachments")] for each in work if _role(each) != repair.EDITED]
    earlier = [each for each in cells[:index] if each.cell_type == "code" and _role(each) in repair.BY_STUDENT]
    shown = [output.get("data") or output.get("text") for each in work for output in each.get("outputs", ())]
    answer = [digest(points, sources), digest([each.source for each in earlier]), digest(succeeded, shown)]
    if is_test(cell):
        return Score(points, "", answer) if succeeded else Score(0.0, _hint(cell), answer)
    if work or utils.is_task(cell):
        return Score(None, "", answer)
    return Score(0.0, NOT_ANSWERED, answer)


def _role(cell: NotebookNode) -> str:
    return str(cell.metadata.course.role)


def _work_elsewhere(cells: list[NotebookNode], blank: NotebookNode) -> list[NotebookNode]:
    """Students also write answers at the very top or end, and a person must judge those."""
    if is_test(blank):
        return []
    if blank.cell_type == "markdown":
        return [each for each in cells if each.cell_type != "code" and _role(each) == repair.ADDED]
    asked = defined_names(blank.source)
    return [each for each in cells if _role(each) in repair.BY_STUDENT and asked & defined_names(each.source)]


def _work_for(cells: list[NotebookNode], index: int) -> list[NotebookNode]:
    """The student's cells that a mark on cell `index` is a judgement of."""
    cell, start, end = cells[index], index, index + 1
    if utils.is_task(cell):
        start, end = 0, len(cells)
    elif is_test(cell):
        while start > 0 and not has_points(cells[start - 1]):
            start -= 1
    else:
        # An answer may spill into new cells on either side, or be typed into the question.
        while start > 0 and _role(cells[start - 1]) in (repair.ADDED, repair.EDITED):
            start -= 1
        while end < len(cells) and _role(cells[end]) == repair.ADDED:
            end += 1
    return [each for each in cells[start:end] if _role(each) in repair.BY_STUDENT]
