"""nbgrader's gradebook: kept in step with solutions/, and written one whole submission at a time.

A submission's record is written in the same transaction as its grades, so a killed run leaves both as they were.
"""

import contextlib
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sql

from course_lib._scoring.assignment import Assignment
from course_tools import nbgrader_compat as db
from course_tools.grading.store.record import Record
from course_tools.project import Course, CourseError

# The record of the instructor's own notebook, which is no student's.
MODEL = ""
_RECORDS = sql.Table(
    "course_record",
    sql.MetaData(),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("student", sql.String(255), primary_key=True),
    sql.Column("record", sql.Text, nullable=False),
)
_ENTERED = {db.GRADE: ("manual_score", "extra_credit"), db.COMMENT: ("manual_comment",)}


@dataclass(slots=True)
class Grade:
    id: str
    auto: float | None
    manual: float | None
    extra: float | None
    # nbgrader's `needs_manual_grade`. Formgrader clears it when a marker enters or resolves a mark.
    waits: bool

    @property
    def is_marked(self) -> bool:
        return self.manual is not None or bool(self.extra)

    @property
    def score(self) -> float | None:
        points = self.auto if self.manual is None else self.manual
        return None if points is None else points + (self.extra or 0)


@dataclass(slots=True)
class Entry:
    """All that the gradebook has on one submission."""

    student: str
    id: str
    flagged: bool
    # These two follow nbgrader's own due dates.
    is_late: bool
    penalty: float | None
    record: Record = field(default_factory=Record)
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)

    def is_outdated(self, name: str) -> bool:
        """Whether the mark still waits for a marker to change it, or to confirm it."""
        old, grade = self.record.outdated.get(name), self.grades.get(name)
        return bool(old and grade and grade.waits and grade.manual == old["mark"])

    def is_held(self, cell: str) -> bool:
        """Whether a comment waits with its question's mark, or until it is edited."""
        old = self.record.held.get(cell)
        if not old or old["comment"] != self.comments.get(cell):
            return False
        grade = self.grades.get(old["question"])
        return not (grade and grade.is_marked) or self.is_outdated(old["question"])


class Book(contextlib.AbstractContextManager["Book"]):
    """Write inside `with book.changing():`."""

    def __init__(self, course: Course) -> None:
        self._course = course
        waiting = {"timeout": 60, "check_same_thread": False} if course.db_url.startswith("sqlite") else {}
        self._engine = sql.create_engine(course.db_url, connect_args=waiting, poolclass=sql.NullPool)
        try:
            if not sql.inspect(self._engine).has_table(_RECORDS.name):
                db.create_gradebook(course.db_url, course.id)
                _RECORDS.create(self._engine, checkfirst=True)
            self.connection = self._engine.connect()
        except sql.exc.DatabaseError as error:
            raise CourseError(
                f"The gradebook cannot be opened ({error.orig}): restore gradebook.db from a backup."
            ) from None

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction. It starts with a write, so that no marker can change what it goes on to read."""
        try:
            self.connection.execute(sql.delete(_RECORDS).where(sql.false()))
            yield
            self.connection.commit()
        except sql.exc.OperationalError as error:
            raise CourseError(f"The gradebook cannot be written ({error.orig}): mend that, and try again.") from None
        finally:
            self.connection.rollback()

    def _rows(self, table: sql.TableClause, **where: Any) -> list[Any]:
        return list(self.connection.execute(sql.select(table).filter_by(**where)))

    def _insert(self, table: sql.TableClause, **values: Any) -> str:
        values.setdefault("id", uuid.uuid4().hex)
        self.connection.execute(sql.insert(table), values)
        return str(values["id"])

    def _find_or_add(self, table: sql.TableClause, key: dict[str, Any], **values: Any) -> str:
        found = self._rows(table, **key)
        return found[0].id if found else self._insert(table, **key, **values)

    def update(self, table: sql.TableClause, id: str, **values: Any) -> None:
        self.connection.execute(sql.update(table).where(table.c.id == id), values)

    def _notebook(self, name: str) -> Any:
        ids = sql.select(db.ASSIGNMENT.c.id).filter_by(name=name)
        found = sql.select(db.NOTEBOOK).where(db.NOTEBOOK.c.assignment_id.in_(ids), db.NOTEBOOK.c.name == name)
        return self.connection.execute(found).first()

    def students(self) -> set[str]:
        return {row.id for row in self._rows(db.STUDENT)}

    def record(self, name: str, student: str) -> Record:
        text = self.connection.scalar(sql.select(_RECORDS.c.record).filter_by(assignment=name, student=student))
        return Record.parse(text or "{}")

    def put_record(self, name: str, student: str, record: Record) -> None:
        key = {"assignment": name, "student": student}
        self.connection.execute(sql.delete(_RECORDS).filter_by(**key))
        self.connection.execute(sql.insert(_RECORDS), {**key, "record": record.text()})

    def entries(self, name: str, student: str | None = None) -> dict[str, Entry]:
        """Those of an assignment, or only one student's, by student."""
        if not (notebook := self._notebook(name)):
            return {}
        (due,) = (row.duedate for row in self._rows(db.ASSIGNMENT, name=name))
        handed, submitted = db.SUBMISSION.c, db.SUBMITTED.c
        chosen = [submitted.assignment_id == handed.id, submitted.notebook_id == notebook.id]
        chosen += [handed.student_id == student] if student is not None else []
        columns: tuple[Any, ...] = (
            handed.student_id,
            submitted.id,
            submitted.flagged,
            submitted.late_submission_penalty,
        )
        by_id = {}
        for who, id, flagged, penalty, time, extension in self._all(
            chosen, *columns, handed.timestamp, handed.extension
        ):
            by_id[id] = Entry(
                who, id, bool(flagged), bool(due and time and time > (due + extension if extension else due)), penalty
            )
        cells = {row.id: row.name for row in self._rows(db.CELL, notebook_id=notebook.id)}
        grade, comment = db.GRADE.c, db.COMMENT.c
        columns = (grade.id, grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade)
        # By cell, since that is where the tables' indexes start.
        mine: list[Any] = [
            grade.cell_id.in_(cells),
            grade.notebook_id.in_(by_id) if student is not None else sql.true(),
        ]
        for id, cell, *values in self._all(mine, grade.notebook_id, grade.cell_id, *columns):
            if id in by_id:
                by_id[id].grades[cells[cell]] = Grade(*values)
        mine = [comment.cell_id.in_(cells), comment.notebook_id.in_(by_id) if student is not None else sql.true()]
        for id, cell, text in self._all(
            [*mine, comment.manual_comment != ""], comment.notebook_id, comment.cell_id, comment.manual_comment
        ):
            if id in by_id:
                by_id[id].comments[cells[cell]] = text
        entries = {entry.student: entry for entry in by_id.values()}
        mine = [_RECORDS.c.assignment == name, _RECORDS.c.student == student if student is not None else sql.true()]
        for who, text in self._all(mine, _RECORDS.c.student, _RECORDS.c.record):
            if who in entries:
                entries[who].record = Record.parse(text)
        return entries

    def _all(self, conditions: list[Any], *columns: Any) -> Any:
        return self.connection.execute(sql.select(*columns).where(*conditions)).all()

    def enrol(self, name: str, student: str, full_name: str, timestamp: datetime | None) -> Entry:
        """A student's entry, with the rows that nbgrader would make for it."""
        notebook = self._notebook(name)
        first, _, last = (full_name or student).rpartition(" ")
        self._find_or_add(db.STUDENT, {"id": student}, first_name=first or None, last_name=last)
        submission = self._find_or_add(db.SUBMISSION, {"assignment_id": notebook.assignment_id, "student_id": student})
        self.update(db.SUBMISSION, submission, timestamp=timestamp)
        key = {"assignment_id": submission, "notebook_id": notebook.id}
        if not self._rows(db.SUBMITTED, **key):
            submitted = self._insert(db.SUBMITTED, **key, flagged=False, late_submission_penalty=0)
            for cell in self._rows(db.CELL, notebook_id=notebook.id):
                self._add_rows(submitted, cell.id, cell.type, {})
        return self.entries(name, student)[student]

    def _add_rows(self, submitted: str, cell: str, kind: str, entered: dict[str, Any]) -> None:
        for table in db.ROWS_FOR[kind]:
            values = {key: entered.pop(key) for key in _ENTERED[table] if key in entered}
            values |= {"needs_manual_grade": True} if table is db.GRADE else {}
            self._insert(table, notebook_id=submitted, cell_id=cell, **values)

    def set_comment(self, entry: Entry, cell: str, text: str) -> None:
        cells = sql.select(db.CELL.c.id).filter_by(name=cell)
        chosen = sql.update(db.COMMENT).where(db.COMMENT.c.notebook_id == entry.id, db.COMMENT.c.cell_id.in_(cells))
        self.connection.execute(chosen, {"manual_comment": text or None})

    def follow(self, assignment: Assignment) -> None:
        """Make the gradebook's cells those of the assignment. nbgrader refuses that once it has submissions."""
        name = assignment.name
        own = self._find_or_add(db.ASSIGNMENT, {"name": name}, course_id=self._course.id)
        kernelspec = json.dumps(assignment.kernelspec)
        notebook = self._find_or_add(db.NOTEBOOK, {"name": name, "assignment_id": own}, kernelspec=kernelspec)
        self.connection.execute(sql.delete(db.SOURCE_CELL).filter_by(notebook_id=notebook))
        wanted: dict[tuple[str, str], dict[str, Any]] = {}
        for slot in (slot for slot in assignment.slots if slot.name):
            locked = not slot.is_answer and bool(slot.label.get("grade") or slot.label.get("locked"))
            source = {"source": slot.source, "locked": locked, "checksum": slot.label.get("checksum")}
            self._insert(db.SOURCE_CELL, name=slot.name, notebook_id=notebook, cell_type=slot.kind, **source)
            if slot.has_points:
                kind = "TaskCell" if slot.label.get("task") else "GradeCell"
                wanted[kind, slot.name] = {"cell_type": slot.kind, "max_score": slot.points}
            if slot.is_answer:
                wanted["SolutionCell", slot.name] = {}

        present = {(row.type, row.name): row.id for row in self._rows(db.CELL, notebook_id=notebook)}
        entries = list(self.entries(name).values()) if present.keys() != wanted.keys() else []
        for kind, cell in present.keys() - wanted.keys():
            for entry in entries:
                _retire(entry, kind, cell)
            for table in db.ROWS_FOR[kind]:
                self.connection.execute(sql.delete(table).filter_by(cell_id=present[kind, cell]))
            for table in (db.CELL_KINDS[kind], db.CELL):
                self.connection.execute(sql.delete(table).filter_by(id=present[kind, cell]))
        for (kind, cell), values in wanted.items():
            if (kind, cell) not in present:
                id = self._insert(db.CELL, name=cell, notebook_id=notebook, type=kind)
                self._insert(db.CELL_KINDS[kind], id=id, **values)
                for entry in entries:
                    self._add_rows(entry.id, id, kind, entry.record.retired.get(cell, {}))
            elif values:
                self.update(db.CELL_KINDS[kind], present[kind, cell], **values)
        for entry in entries:
            entry.record.retired = {cell: entered for cell, entered in entry.record.retired.items() if entered}
            # Its new rows have no points yet, even if the assignment is changed back.
            entry.record.fingerprint = ""
            self.put_record(name, entry.student, entry.record)


def _retire(entry: Entry, kind: str, cell: str) -> None:
    record, entered = entry.record, dict[str, Any]()
    if db.COMMENT in db.ROWS_FOR[kind] and cell in entry.comments:
        entered["manual_comment"] = entry.comments[cell]
    if db.GRADE in db.ROWS_FOR[kind] and (grade := entry.grades.get(cell)) and grade.is_marked:
        entered |= {"manual_score": grade.manual, "extra_credit": grade.extra}
        if not entry.is_outdated(cell):
            record.outdated[cell] = {"mark": grade.manual, "answer": record.answers.get(cell), "auto": grade.auto}
    record.retired.setdefault(cell, {}).update(entered)
