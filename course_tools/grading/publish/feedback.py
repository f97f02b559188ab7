"""A student's feedback page. It shows a test's verdict and hint, and never its code or output."""

import itertools
import json
from typing import Any

from course_lib._files import digest
from course_lib._scoring.assignment import Assignment
from course_lib._scoring.repair import GIVEN
from course_tools.grading.publish import pages
from course_tools.grading.store.results import Points, Result
from course_tools.project import Course, CourseError
from course_tools.term.tables import number


def verdict(points: Points) -> str:
    if points.earned is None:
        return f"{number(points.possible)} to be marked"
    return f"{number(points.earned)} of {number(points.possible)}"


def remark(points: Points) -> str:
    if points.earned is None:
        return "A marker will read this answer."
    if points.hint and points.earned < points.possible:
        return points.hint.replace("answered yet", "answered")
    if points.by_hand:
        return "Marked by hand."
    return "All checks pass." if points.passed else "There was nothing here that could be graded."


def stored_cells(course: Course, assignment: Assignment, result: Result) -> list[dict[str, Any]]:
    """The cells of the notebook as it ran. Only the notebook that grading wrote is known to be inert."""
    path = course.autograded(result.filed, assignment.name)
    content = path.read_bytes() if path.is_file() else b""
    if digest(content) != result.record.notebook:
        raise CourseError(f"{path} is not as grading would leave it: run `course grade {assignment.name}`.")
    return list(json.loads(content)["cells"])


def page(course: Course, assignment: Assignment, result: Result) -> bytes:
    from course_tools.grading.store.notebooks import FOR_MARKER

    cells = [cell for cell in map(shown, stored_cells(course, assignment, result)) if cell["role"] != FOR_MARKER]
    sections = []
    for heading, group in itertools.groupby(cells, key=lambda cell: cell["heading"]):
        members = list(group)
        names = [cell["name"] for cell in members if cell["name"] in result.points]
        if names or any(cell["role"] != GIVEN for cell in members):
            runs = itertools.groupby(members, key=lambda cell: cell["folded"])
            sections.append({"heading": heading, "names": names, "runs": [(key, list(run)) for key, run in runs]})
    return pages.render(
        "feedback.html", task=assignment, result=result, sections=sections, verdict=verdict, remark=remark
    )


def shown(cell: dict[str, Any]) -> dict[str, Any]:
    marks, course = cell["metadata"].get("nbgrader", {}), cell["metadata"]["course"]
    scored = bool(marks.get("grade") or marks.get("task"))
    test = bool(marks.get("grade")) and not marks.get("solution")
    shown = (
        {"kind": "test"}
        if test
        else {"kind": cell["cell_type"], "source": cell["source"], "outputs": cell.get("outputs", [])}
    )
    return course | shown | {"name": marks.get("grade_id"), "folded": course["role"] == GIVEN and not scored}
