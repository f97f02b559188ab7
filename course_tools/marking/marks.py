"""What markers enter. Marks and comments go where nbgrader reads them, and how they came about goes beside them.

Every change says what it replaces and which answer was seen. It is refused if either is no longer so, which is what
keeps two windows, a pack, Formgrader and `course grade` from overwriting each other.
"""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sql
from pydantic import Field

from course_lib._scoring.assignment import Assignment
from course_lib._scoring.scores import is_same_answer
from course_tools import nbgrader_compat as db
from course_tools.grading.store.gradebook import Book, Entry
from course_tools.grading.store.saving import question_of
from course_tools.marking import rubric
from course_tools.marking.rubric import Item, Strict, Text
from course_tools.project import CourseError
from course_tools.term.tables import number

_VERSION = 1
_NOTES = sql.Table(
    "course_marking",
    sql.MetaData(),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("cell", sql.String(128), primary_key=True),
    # The id of a submitted notebook, or "item:" and the id of a rubric item.
    sql.Column("subject", sql.String(64), primary_key=True),
    sql.Column("note", sql.Text, nullable=False),
)
_ITEM = "item:"
CHANGED, GONE = "the answer has changed since", "it is no longer in the gradebook"
OVERTAKEN = "it was changed elsewhere in the meantime"


class Mark(Strict):
    # The rubric's items that the answer has. None if the rubric was not used, and empty for no points.
    items: list[str] | None = None
    # It counts instead of the items' sum.
    typed: float | None = None
    # The marker's own words, without the items' feedback.
    comment: Text = ""
    # Whether it still has to be confirmed.
    waits: bool = False


class MarkChange(Strict):
    cell: str
    hand: str
    answer: str
    was: Mark
    now: Mark

    @property
    def key(self) -> tuple[str, str]:
        return self.cell, self.hand


class ItemChange(Strict):
    cell: str
    item: str = Field(pattern=r"^\w{1,40}$")
    was: Item | None
    now: Item | None

    @property
    def key(self) -> tuple[str, str]:
        return self.cell, _ITEM + self.item


Change = MarkChange | ItemChange


def is_same(one: Mark | Item | None, other: Mark | Item | None) -> bool:
    if isinstance(one, Mark) and isinstance(other, Mark):
        ticks = [each.items and sorted(each.items) for each in (one, other)]
        return (ticks[0], one.typed, one.comment) == (ticks[1], other.typed, other.comment)
    return one == other


class Marks:
    """Of one assignment. Call `read` before looking, and change things inside `with marks.changing():`."""

    def __init__(self, book: Book, assignment: Assignment) -> None:
        self.book, self.assignment, self.questions = book, assignment, assignment.questions
        self._question_of = question_of(assignment)
        # The cells that nbgrader has a comment for.
        self.commented = {each.name for each in assignment.slots if each.is_answer or each.label.get("task")}
        self.entries: dict[str, Entry] = {}
        self.notes: dict[tuple[str, str], dict[str, Any]] = {}
        self.items: dict[str, dict[str, Item]] = {name: {} for name in (*self.commented, *self.questions)}
        with book.changing():
            _NOTES.create(book.connection, checkfirst=True)
        self._follow_solution()

    def read(self, entries: dict[str, Entry], every: bool = True) -> None:
        self.entries = {entry.id: entry for entry in entries.values()}
        subject = _NOTES.c.subject
        chosen = sql.true() if every else subject.in_(self.entries) | subject.startswith(_ITEM)
        rows = self.book.connection.execute(sql.select(_NOTES).filter_by(assignment=self.assignment.name).where(chosen))
        self.notes = {(row.cell, row.subject): json.loads(row.note) for row in rows}
        if any(note["version"] > _VERSION for note in self.notes.values()):
            raise CourseError("The gradebook was written by a later release of the course: upgrade to that.")
        for cell in self.items:
            self._list_items(cell)

    def _noted_items(self, cell: str, key: str) -> dict[str, Item]:
        return {
            subject.removeprefix(_ITEM): Item(**note[key])
            for (of, subject), note in self.notes.items()
            if of == cell and subject.startswith(_ITEM) and note.get(key)
        }

    def _list_items(self, cell: str) -> None:
        self.items[cell] = dict(sorted(self._noted_items(cell, "item").items(), key=lambda each: each[1].place))

    @contextlib.contextmanager
    def changing(self, students: set[str] | None = None) -> Iterator[None]:
        """One transaction, on all hand-ins or only on these."""
        name = self.assignment.name
        with self.book.changing():
            if students is None:
                self.read(self.book.entries(name))
            else:
                self.read({k: v for each in students for k, v in self.book.entries(name, each).items()}, every=False)
            before = dict(self.notes)
            yield
            if rows := [
                {
                    "assignment": name,
                    "cell": key[0],
                    "subject": key[1],
                    "note": json.dumps(note | {"version": _VERSION}),
                }
                for key, note in self.notes.items()
                if note != before.get(key)
            ]:
                same = [column == sql.bindparam(column.name) for column in _NOTES.primary_key]
                self.book.connection.execute(sql.delete(_NOTES).where(*same), rows)
                self.book.connection.execute(sql.insert(_NOTES), rows)

    def _follow_solution(self) -> None:
        """Take over what has changed in the solution's rubrics, and keep what markers have changed."""
        self.read({}, every=False)
        edits = []
        for cell, slot in self.questions.items():
            earlier = self._noted_items(cell, "source")
            items = {} if slot.is_test else rubric.match(earlier, rubric.read(slot)[1])
            edits += [(cell, id, earlier.get(id), items.get(id)) for id in earlier | items]
        if not (edits := [edit for edit in edits if edit[2] != edit[3]]):
            return
        with self.changing(None if self.notes else set()):
            for cell, id, old, new in edits:
                item, key = self.items[cell].get(id), (cell, _ITEM + id)
                if old and new:
                    fields = {field: value for field, value in new if value != getattr(old, field)}
                    item = item and item.model_copy(update=fields)
                elif new or not any(id in (note.get("items") or ()) for note in self.notes.values()):
                    # An item that answers have stays, until a marker deletes it.
                    item = new
                self._put_item(cell, id, item)
                self.notes[key] = self.notes[key] | {"source": new and new.model_dump()}

    def answer(self, entry: Entry, cell: str) -> str:
        """What a marker has to have seen. A mark on a test is a judgement of its result too."""
        seen = [each[:10] for each in entry.record.answers.get(self._question_of[cell], ["", "", ""])]
        is_test = cell in entry.grades and self.questions[cell].is_test
        return "/".join([*seen, number(entry.grades[cell].auto) if is_test else ""])

    def mark(self, entry: Entry, cell: str) -> Mark:
        """What was entered in another way, such as in Formgrader, counts as typed."""
        note, grade = self.notes.get((cell, entry.id), {}), entry.grades.get(cell)
        points, text = grade.manual if grade else None, entry.comments.get(cell, "")
        is_ours, comment = points == note.get("points"), note.get("comment", "")
        if text != note.get("text", ""):
            told = set(note.get("text", "").removesuffix(comment).splitlines()) - {""}
            comment = "\n".join(line for line in text.splitlines() if line not in told).strip()
        is_unseen_override = bool(grade and self.questions[cell].is_test and points not in (None, grade.auto))
        return Mark.model_construct(
            items=note.get("items") if points is not None else None,
            typed=note.get("typed") if is_ours else points,
            comment=comment,
            waits=entry.is_outdated(cell) or entry.is_held(cell) or (is_unseen_override and not is_ours),
        )

    def current(self, change: Change) -> Mark | Item | None:
        if isinstance(change, ItemChange):
            return self.items[change.cell].get(change.item)
        return self.mark(self.entries[change.hand], change.cell)

    def objection(self, change: Change) -> str:
        """Why a change is not to be made, whatever it replaces."""
        if change.cell not in self.items:
            return GONE
        if isinstance(change, ItemChange):
            return ""
        if not (entry := self.entries.get(change.hand)) or change.cell not in {*entry.grades, *self.commented}:
            return GONE
        seen, answer = [*change.answer.split("/"), "", "", ""], self.answer(entry, change.cell).split("/")
        if not is_same_answer(seen, answer) or seen[3] != answer[3]:
            return CHANGED
        most, typed = self.questions[change.cell].points if change.cell in self.questions else 0, change.now.typed
        if typed is not None and not 0 <= typed <= most and typed != self.mark(entry, change.cell).typed:
            return f"{number(typed)} is not between 0 and {number(most)}"
        return ""

    def apply(self, change: Change) -> str:
        """Returns why it was refused, if it was. A change may be sent twice."""
        if objection := self.objection(change):
            return objection
        if not any(is_same(self.current(change), each) for each in (change.was, change.now)):
            return OVERTAKEN
        self.put(change)
        return ""

    def put(self, change: Change, by: tuple[str, float] | None = None) -> None:
        """`by` is the assistant and the time, for a change from a pack."""
        if isinstance(change, ItemChange):
            self._put_item(change.cell, change.item, change.now)
        else:
            self._put_mark(self.entries[change.hand], change.cell, change.now)
        self.notes[change.key] = self.notes[change.key] | {"by": by, "offers": {}}

    def _put_item(self, cell: str, id: str, item: Item | None) -> None:
        self.notes[cell, _ITEM + id] = self.notes.get((cell, _ITEM + id), {}) | {"item": item and item.model_dump()}
        self._list_items(cell)
        for entry in self.entries.values():
            if (mark := self.mark(entry, cell)).items is not None:
                self._put_mark(entry, cell, mark)

    def _put_mark(self, entry: Entry, cell: str, mark: Mark) -> None:
        grade, record, points, told = entry.grades.get(cell), entry.record, mark.typed, ""
        if grade and mark.items is not None:
            told = rubric.feedback(self.items[cell], mark.items, with_points=points is None)
            points = (
                rubric.total(self.items[cell], mark.items, self.questions[cell].points) if points is None else points
            )
        text = "\n\n".join(filter(None, [told, mark.comment])) if cell in self.commented else ""
        # What waits goes on waiting, though the rubric changes it. A comment also waits for a mark that is cleared.
        is_outdated = mark.waits and cell in record.outdated and points is not None
        if is_outdated:
            record.outdated[cell]["mark"] = points
        if cell in record.held:
            is_left = (
                grade and points is None and entry.is_held(cell) and mark.comment == self.mark(entry, cell).comment
            )
            record.held[cell]["comment"] = text if mark.waits or is_left else None
        if is_outdated or cell in record.held:
            self.book.put_record(self.assignment.name, entry.student, record)
        if grade:
            waits = is_outdated or (points is None and grade.auto is None)
            if (points, waits) != (grade.manual, grade.waits):
                grade.manual, grade.waits = points, waits
                self.book.update(db.GRADE, grade.id, manual_score=points, needs_manual_grade=waits)
        if text != entry.comments.get(cell, ""):
            entry.comments[cell] = text
            self.book.set_comment(entry, cell, text)
        # Without a note of it, a mark on a test is one that nobody has looked at here.
        is_unseen = mark.waits and not is_outdated and cell not in self.commented
        written = {"points": None if is_unseen else points, "text": text}
        entered = {"items": mark.items, "typed": None if is_unseen else mark.typed, "comment": mark.comment}
        self.notes[cell, entry.id] = self.notes.get((cell, entry.id), {}) | entered | written
