"""A student's feedback page. It shows a test's verdict and hint, and never its code or output."""

import itertools
import json
from pathlib import Path
from typing import Any

from nbgrader import converters
from nbgrader.coursedir import CourseDirectory

from course_tools.grading import assignment, files, layout, pages, repair, submission
from course_tools.grading.assignment import Assignment
from course_tools.grading.autograde import as_nbgrader_errors
from course_tools.grading.results import Result, results
from course_tools.project import CourseError


def page(coursedir: CourseDirectory, task: Assignment, result: Result) -> bytes:
    path = layout.autograded(coursedir, result.student, task.name)
    content = path.read_bytes() if path.is_file() else b""
    # Only the notebook that grading wrote is known to be inert.
    if files.digest(content) != result.record.notebook or result.points.keys() != task.questions.keys():
        raise CourseError(f"{path} is not as grading would leave it: run `course grade {task.name}`.")
    cells = [_shown(cell) for cell in json.loads(content)["cells"]]
    cells = [cell for cell in cells if cell["role"] != repair.FOR_MARKER]
    sections = []
    for heading, group in itertools.groupby(cells, key=lambda cell: cell["heading"]):
        members = list(group)
        names = [cell["name"] for cell in members if cell["name"] in result.points]
        if names or any(cell["role"] != repair.GIVEN for cell in members):
            runs = itertools.groupby(members, key=lambda cell: cell["folded"])
            sections.append({"heading": heading, "names": names, "runs": [(key, list(run)) for key, run in runs]})
    return pages.render("feedback.html", task=task, result=result, sections=sections)


def _shown(cell: dict[str, Any]) -> dict[str, Any]:
    marks, course = cell["metadata"].get("nbgrader", {}), cell["metadata"]["course"]
    scored = bool(marks.get("grade") or marks.get("task"))
    test = bool(marks.get("grade")) and not marks.get("solution")
    shown = (
        {"kind": "test"}
        if test
        else {"kind": cell["cell_type"], "source": cell["source"], "outputs": cell.get("outputs", [])}
    )
    return course | shown | {"name": marks.get("grade_id"), "folded": course["role"] == repair.GIVEN and not scored}


class GenerateFeedback(converters.GenerateFeedback):
    """`nbgrader generate_feedback` writes the same page, where the exchange looks for it."""

    def start(self) -> None:
        coursedir = self.coursedir
        with as_nbgrader_errors(self), layout.lock(coursedir):
            for name in layout.assignments(coursedir):
                task = assignment.load(coursedir, name)
                if not (found := results(coursedir, task)):
                    raise CourseError(f"Nothing is graded for {name}: run `nbgrader autograde {name}` first.")
                for result in found:
                    folder = Path(coursedir.format_path(coursedir.feedback_directory, result.student, name))
                    carried = submission.exchange_files(layout.submitted(coursedir, result.student, name))
                    for file, content in {**carried, f"{name}.html": page(coursedir, task, result)}.items():
                        files.write(folder / file, content)
                    self.log.info("Wrote feedback in %s", folder)
