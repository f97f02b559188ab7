"""What the gradebook says now: the one source of grades.csv, the feedback and the report."""

from dataclasses import dataclass
from typing import Any

from nbgrader import api
from nbgrader.coursedir import CourseDirectory

from course_tools.grading import layout
from course_tools.grading.assignment import Assignment
from course_tools.grading.gradebook import MODEL, Book, Record


def number(points: float | None) -> str:
    return "" if points is None else f"{round(points, 6):g}"


@dataclass(frozen=True)
class Points:
    # None while it waits for a person.
    earned: float | None
    possible: float
    hint: str


@dataclass(frozen=True)
class Result:
    student: str
    record: Record
    # These two are by grade_id.
    points: dict[str, Points]
    comments: dict[str, str]
    penalty: float
    # Why a person must look, and what else is worth knowing.
    doubts: list[str]
    remarks: list[str]

    @property
    def status(self) -> str:
        return "review" if self.doubts else "repaired" if self.record.repairs else "graded"

    @property
    def score(self) -> float | None:
        earned = [each.earned for each in self.points.values() if each.earned is not None]
        return max(sum(earned) - self.penalty, 0) if earned or self.record.scored else None

    @property
    def max_score(self) -> float:
        return sum(each.possible for each in self.points.values())

    @property
    def to_mark(self) -> float:
        return sum(each.possible for each in self.points.values() if each.earned is None)

    @property
    def notes(self) -> list[str]:
        return self.doubts + self.record.repairs + self.remarks


def results(coursedir: CourseDirectory, task: Assignment) -> list[Result]:
    """A result for each student who has been graded."""
    with Book(coursedir) as book:
        rows = {row.student_id: row for row in book.assignment_submissions(task.name)}
        model = book.record(task.name, MODEL)
        found = []
        for student in layout.students(coursedir, task.name):
            record = book.record(task.name, student)
            if student in rows and record.notebook:
                found.append(_result(rows[student], record, task, model))
        return found


def _result(row: api.SubmittedAssignment, record: Record, task: Assignment, model: Record) -> Result:
    (notebook,) = row.notebooks
    grades: dict[str, Any] = {grade.name: grade for grade in notebook.grades}
    comments = {each.name: each.manual_comment for each in notebook.comments if each.manual_comment}
    points, doubts, remarks, broken = {}, list(record.doubts), list(record.remarks), []
    for name in (name for name in task.questions if name in grades):
        grade = grades[name]
        earned = None if grade.auto_score is None and grade.manual_score is None else grade.score
        if record.is_outdated(name, grade):
            earned = None
            comments.pop(name, None)
            doubts.append(
                f"`{name}` or its points changed after it was marked {number(grade.score)}: "
                "mark it again in Formgrader, or press Resolve."
            )
        elif name in model.hints and grade.auto_score == 0 and grade.manual_score is None:
            broken.append(f"`{name}`")
        points[name] = Points(earned, grade.cell.max_score, record.hints.get(name, ""))
    if broken:
        doubts.append(f"The solution itself fails {', '.join(broken)}: mend that in solutions/.")
    if notebook.flagged:
        doubts.append("Flagged in Formgrader.")

    penalty = notebook.late_submission_penalty or 0
    if record.late or row.total_seconds_late:
        remarks.append("Handed in late" + (f": {number(penalty)} points taken off." if penalty else "."))
    if record.regraded:
        before, after = (number(each) or "none" for each in record.regraded)
        remarks.append(f"Regrading changed the automatic points from {before} to {after}.")
    remarks += [f"`{name}` has left the assignment; its mark is kept but not counted." for name in record.retired]
    return Result(row.student_id, record, points, comments, penalty, doubts, remarks)
