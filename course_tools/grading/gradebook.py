"""nbgrader's gradebook: kept in step with solutions/, and written one whole submission at a time.

What nbgrader has no column for goes in one table of our own, as a JSON record for each submission. It is
written in the same transaction as the grades, so a run that is killed leaves both as they were.
"""

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api, utils
from nbgrader.coursedir import CourseDirectory

from course_tools.grading.assignment import Assignment, grade_id
from course_tools.grading.scoring import Score, is_same_answer
from course_tools.project import CourseError

# The record of the instructor's own notebook, which is no student's.
MODEL = ""
_VERSION = 1
_RECORDS = sql.Table(
    "course_record",
    sql.MetaData(),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("student", sql.String(255), primary_key=True),
    sql.Column("record", sql.Text, nullable=False),
)


@dataclass
class Record:
    """A field may be added, with a default. None may change its meaning unless _VERSION does."""

    # Of all that the grade depends on, and of the notebook in autograded/.
    fingerprint: str = ""
    notebook: str = ""
    scored: bool = False
    late: bool = False
    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    # The automatic points before and after the last regrading, if it changed them.
    regraded: list[float | None] = field(default_factory=list)
    # These are by grade_id.
    hints: dict[str, str] = field(default_factory=dict)
    answers: dict[str, list[str]] = field(default_factory=dict)
    # Marks whose answer has since changed: {"mark": ..., "answer": the one that was marked}.
    outdated: dict[str, dict[str, Any]] = field(default_factory=dict)
    # What a marker entered for cells that have left the assignment, in case they return.
    retired: dict[str, dict[str, Any]] = field(default_factory=dict)

    def is_outdated(self, name: str, grade: api.Grade) -> bool:
        """Whether the mark still waits for a marker to change it, or to confirm it with Resolve."""
        old = self.outdated.get(name)
        return old is not None and bool(grade.needs_manual_grade) and grade.manual_score == old["mark"]


class Book(api.Gradebook):
    def __init__(self, coursedir: CourseDirectory) -> None:
        try:
            super().__init__(coursedir.db_url, coursedir.course_id)
            _RECORDS.create(self.engine, checkfirst=True)
        except sql.exc.DatabaseError as error:
            raise CourseError(
                f"The gradebook cannot be opened ({error.orig}): restore gradebook.db from a backup."
            ) from None

    def __enter__(self) -> "Book":
        return self

    def record(self, assignment: str, student: str) -> Record:
        text = self.db.scalar(sql.select(_RECORDS.c.record).filter_by(assignment=assignment, student=student))
        stored = json.loads(text or "{}")
        if stored.get("version", _VERSION) > _VERSION:
            raise CourseError("The gradebook was written by a later release of the course: upgrade to that.")
        return Record(**{each.name: stored[each.name] for each in fields(Record) if each.name in stored})

    def put_record(self, assignment: str, student: str, record: Record) -> None:
        key = {"assignment": assignment, "student": student}
        self.db.execute(sql.delete(_RECORDS).filter_by(**key))
        text = json.dumps({"version": _VERSION, **asdict(record)})
        self.db.execute(sql.insert(_RECORDS).values(**key, record=text))

    def has_submission(self, assignment: str, student: str) -> bool:
        try:
            return bool(self.find_submission(assignment, student))
        except api.MissingEntry:
            return False

    def save(
        self, name: str, student: str, record: Record, scores: dict[str, Score], timestamp: datetime | None
    ) -> None:
        """Replace the automatic points and the record. What a marker entered is never changed."""
        self.update_or_create_student(student)
        # nbgrader builds a new submission before it adds it, and SQLAlchemy warns if it flushes meanwhile.
        with self.db.no_autoflush:
            (notebook,) = self.update_or_create_submission(name, student, timestamp=timestamp).notebooks
        old = self.record(name, student)
        before = sum(grade.auto_score or 0 for grade in notebook.grades) if old.scored else None
        for grade in notebook.grades:
            score, marked = scores[grade.name], old.answers.get(grade.name)
            if old.is_outdated(grade.name, grade):
                marked = old.outdated[grade.name]["answer"]
            grade.auto_score = score.points
            if grade.manual_score is None and not grade.extra_credit:
                grade.needs_manual_grade = score.points is None
            else:
                grade.needs_manual_grade = not (marked and is_same_answer(marked, score.answer))
                if grade.needs_manual_grade:
                    record.outdated[grade.name] = {"mark": grade.manual_score, "answer": marked}
        record.hints = {cell: score.hint for cell, score in scores.items() if score.hint}
        record.answers = {cell: score.answer for cell, score in scores.items()}
        record.retired = old.retired
        record.outdated |= {cell: mark for cell, mark in old.outdated.items() if cell not in scores}
        after = sum(score.points or 0 for score in scores.values()) if record.scored else None
        record.regraded = [before, after] if old.answers and before != after else []
        self.put_record(name, student, record)
        self.db.commit()

    def follow(self, assignment: Assignment) -> None:
        """Make the gradebook's cells those of the assignment. nbgrader refuses once it has submissions."""
        name = assignment.name
        self.update_or_create_assignment(name)
        kernelspec = json.dumps(assignment.metadata.get("kernelspec", {}))
        notebook = self.update_or_create_notebook(name, name, kernelspec=kernelspec)
        wanted = dict(_rows(assignment))
        present = {(type(row), row.name): row for row in (*notebook._base_cells, *notebook.source_cells)}
        gone = [present.pop(key) for key in present.keys() - wanted.keys()]
        new = []
        for (kind, cell), values in wanted.items():
            if (kind, cell) not in present:
                present[kind, cell] = kind(name=cell, notebook=notebook, **values)
                self.db.add(present[kind, cell])
                new.append(present[kind, cell])
            for column, value in values.items():
                setattr(present[kind, cell], column, value)
        for submitted in notebook.submissions if gone or new else ():
            record = self.record(name, submitted.student.id)
            self._retire(submitted, gone, record)
            self._extend(submitted, new, record)
            # Its new rows have no points yet, even if the assignment is changed back.
            record.fingerprint = ""
            self.put_record(name, submitted.student.id, record)
        for row in gone:
            self.db.delete(row)
        self.db.commit()

    def _retire(self, submitted: api.SubmittedNotebook, gone: list[Any], record: Record) -> None:
        for row in [row for row in (*submitted.grades, *submitted.comments) if row.cell in gone]:
            entered = {key: getattr(row, key) for key in _ENTERED[type(row)] if getattr(row, key) is not None}
            if entered:
                record.retired.setdefault(row.name, {}).update(entered)
                if isinstance(row, api.Grade) and not record.is_outdated(row.name, row):
                    record.outdated[row.name] = {"mark": row.manual_score, "answer": record.answers.get(row.name)}
            self.db.delete(row)

    def _extend(self, submitted: api.SubmittedNotebook, new: list[Any], record: Record) -> None:
        for cell in new:
            entered = record.retired.get(cell.name, {})
            for kind in _ROWS_PER_SUBMISSION[type(cell)]:
                values = {key: entered.pop(key) for key in _ENTERED[kind] if key in entered}
                self.db.add(kind(cell=cell, notebook=submitted, **values))
        record.retired = {cell: entered for cell, entered in record.retired.items() if entered}


_ENTERED = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}
_ROWS_PER_SUBMISSION: dict[type, tuple[type, ...]] = {
    api.GradeCell: (api.Grade,),
    api.SolutionCell: (api.Comment,),
    api.TaskCell: (api.Grade, api.Comment),
    api.SourceCell: (),
}


def _rows(assignment: Assignment) -> list[tuple[tuple[type, str], dict[str, Any]]]:
    """The rows that nbgrader's SaveCells would write."""
    rows: list[tuple[tuple[type, str], dict[str, Any]]] = []
    for cell in (slot.cell for slot in assignment.slots):
        if not (name := grade_id(cell)):
            continue
        marks, kind = cell.metadata.nbgrader, {"cell_type": cell.cell_type}
        source = {"source": cell.source, "locked": utils.is_locked(cell), "checksum": marks.get("checksum")}
        rows.append(((api.SourceCell, name), kind | source))
        if utils.is_grade(cell) or utils.is_task(cell):
            table = api.TaskCell if utils.is_task(cell) else api.GradeCell
            rows.append(((table, name), kind | {"max_score": float(marks.points)}))
        if utils.is_solution(cell):
            rows.append(((api.SolutionCell, name), {}))
    return rows
