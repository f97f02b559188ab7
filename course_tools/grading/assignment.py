"""The instructor's notebook, as grading sees it."""

import copy
import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator

from course_tools.project import CourseError

_HEADING = re.compile(r"^#{1,6} +(.+?)(?: *\([\d.]+ points?\))? *$", re.MULTILINE)


def is_test(cell: NotebookNode) -> bool:
    return utils.is_grade(cell) and not utils.is_solution(cell) and cell.cell_type == "code"


def has_points(cell: NotebookNode) -> bool:
    return bool(utils.is_grade(cell) or utils.is_task(cell))


def grade_id(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def headings(markdown: str) -> list[str]:
    return _HEADING.findall(re.sub(r"```.*?```", "", markdown, flags=re.DOTALL))


@dataclass(frozen=True)
class Slot:
    """One of the instructor's cells, in its three forms."""

    cell: NotebookNode  # as it is graded: a stub for an answer, and with the hidden tests
    released: str
    solution: str
    heading: str

    @property
    def is_answer(self) -> bool:
        return bool(utils.is_solution(self.cell))

    @property
    def place(self) -> str:
        """Its name in a note."""
        kind = "answer" if self.is_answer else "test" if is_test(self.cell) else "given"
        name = grade_id(self.cell)
        return f"The {kind} cell `{name}`" if name else f'A given cell under "{self.heading}"'


@dataclass(frozen=True)
class Assignment:
    name: str
    path: Path
    slots: list[Slot]
    metadata: NotebookNode

    @property
    def title(self) -> str:
        return next(iter(headings(self.slots[0].released)), self.name)

    @property
    def questions(self) -> dict[str, Slot]:
        """The cells that carry points, by grade_id."""
        return {slot.cell.metadata.nbgrader.grade_id: slot for slot in self.slots if has_points(slot.cell)}


def source_of(coursedir: CourseDirectory, name: str) -> Path:
    return Path(coursedir.format_path(coursedir.source_directory, ".", name), f"{name}.ipynb")


def names(coursedir: CourseDirectory) -> list[str]:
    folders = Path(coursedir.root, coursedir.source_directory).glob("*")
    return sorted(folder.name for folder in folders if source_of(coursedir, folder.name).is_file())


def load(coursedir: CourseDirectory, name: str) -> Assignment:
    """Read an assignment, and take it through nbgrader's own steps towards the students' version."""
    if name not in names(coursedir):
        raise CourseError(f"There is no assignment {name!r}: choose one of {', '.join(names(coursedir))}.")
    path = source_of(coursedir, name)

    def after(notebook: NotebookNode, *steps: type) -> NotebookNode:
        notebook = copy.deepcopy(notebook)
        for step in steps:
            notebook, _ = step(parent=coursedir).preprocess(notebook, {})
        return notebook

    try:
        solution = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        MetadataValidator().validate_nb(solution)
        blank = after(solution, preprocessors.ClearOutput, preprocessors.ClearSolutions, preprocessors.ComputeChecksums)
        released = after(blank, preprocessors.ClearHiddenTests, preprocessors.ClearMarkScheme)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise CourseError(f"nbgrader refuses {path} ({cause}): mend that and grade again.") from error

    slots, heading = [], name
    for cell, shown, solved in zip(blank.cells, released.cells, solution.cells, strict=True):
        if cell.cell_type == "markdown" and not utils.is_solution(cell):
            heading = [heading, *headings(shown.source)][-1]
        slots.append(Slot(cell, shown.source, solved.source, heading))
    assignment = Assignment(name, path, slots, blank.metadata)
    if not assignment.questions:
        raise CourseError(f"{path} has no cell with points: add one, as docs/writing-an-assignment.md says.")
    return assignment
