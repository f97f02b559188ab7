"""What nbgrader has no column for. It is kept as JSON, in the gradebook's table course_record."""

import json
from dataclasses import dataclass, field, fields
from typing import Any

from course_tools.project import CourseError

_VERSION = 2


@dataclass
class Record:
    """Of one submission. A field may be added, with a default. None may change its meaning unless _VERSION does."""

    # Of all that the grade depends on, of the notebook in autograded/, and of the student's files.
    fingerprint: str = ""
    notebook: str = ""
    work: str = ""
    scored: bool = False
    late: bool = False
    # As `History.receipt` gives it.
    receipt: dict[str, Any] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    # The id by which the notebook picks its data set, in an assignment with data of one's own.
    typed_id: str = ""
    # The automatic points before and after the last regrading, if it changed them.
    regraded: list[float | None] = field(default_factory=list)
    # A review that the instructor has ended: {"work": ..., "doubts": [...], "over": the rival hand-ins}.
    accepted: dict[str, Any] = field(default_factory=dict)
    # The rest are by cell.
    hints: dict[str, str] = field(default_factory=dict)
    answers: dict[str, list[str]] = field(default_factory=dict)
    # Marks whose answer, or whose test's result, has since changed: {"mark": ..., "answer": ..., "auto": ...}.
    outdated: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Comments on an answer that has since changed: {"comment": ..., "question": ..., "answer": ...}.
    held: dict[str, dict[str, Any]] = field(default_factory=dict)
    # What a marker entered for cells that have left the assignment, in case they return.
    retired: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Record":
        stored = json.loads(text)
        if stored.pop("version", _VERSION) > _VERSION:
            raise CourseError("The gradebook was written by a later release of the course: upgrade to that.")
        return cls(**{name: value for name, value in stored.items() if name in _FIELDS})

    def text(self) -> str:
        return json.dumps({"version": _VERSION, **vars(self)})


_FIELDS = {each.name for each in fields(Record)}
