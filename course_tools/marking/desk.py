"""All that the marking page shows of one assignment, and does to it."""

import contextlib
import functools
import json
import re
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import jinja2

from course_lib._files import digest
from course_lib._scoring.repair import GIVEN, Part
from course_tools import solutions
from course_tools.grading import batch, inert
from course_tools.grading.intake.versions import History
from course_tools.grading.publish import feedback, folder, pages
from course_tools.grading.publish.answers import Answers, Cell, name_of, truth_of, work_of
from course_tools.grading.store.gradebook import MODEL, Book
from course_tools.grading.store.results import Result, Results
from course_tools.marking import rubric
from course_tools.marking.marks import Change, ItemChange, MarkChange, Marks
from course_tools.project import Course, CourseError

_FEW = 10


@functools.cache
def templates() -> jinja2.Environment:
    published = pages.environment()
    return published.overlay(loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), published.loader]))  # type: ignore[list-item]


def _html(cells: Iterable[Cell]) -> str:
    content = templates().get_template("cell.html").module.content  # type: ignore[attr-defined]
    return "".join(content(feedback.shown(cell)) for cell in cells)


def for_reading(cells: list[Cell]) -> list[Cell]:
    """As notebook.html takes them."""
    return [feedback.shown(cell) | {"stored": cell} for cell in cells if cell["id"] != "notes"]


def _is_about_a_mark(doubt: str) -> bool:
    return "changed after it was marked" in doubt


class Desk:
    """A hand-in is known to the page by the id of its notebook in the gradebook, which tells nothing."""

    def __init__(self, course: Course, book: Book, name: str) -> None:
        self.course, self.book, self.name = course, book, name
        with course.lock():
            self._fresh: Results | None = batch.results_of(course, book, name)
        self.marks = Marks(book, self._fresh.assignment)
        # A browser that opens at once is spared a second reading of the gradebook.
        self._fresh_until = time.monotonic() + 2
        self.hands: dict[str, Result] = {}

    def _results(self) -> Results:
        results, self._fresh = self._fresh, None
        if results and time.monotonic() < self._fresh_until:
            return results
        if self.book.record(self.name, MODEL).work not in ("", solutions.fingerprint(self.marks.assignment)):
            self.marks = Marks(self.book, solutions.load(self.course, self.name))
        return Results(self.course, self.marks.assignment, self.book)

    def state(self, with_names: bool = False) -> dict[str, Any]:
        results = self._results()
        marks, assignment, answers = self.marks, results.assignment, Answers(results)
        marks.read(results.entries)
        ids, counted = {filed: entry.id for filed, entry in results.entries.items()}, dict[str, list[Result]]()
        for result in results.all:
            if result.filed and not result.excused:
                counted.setdefault(ids[result.filed], []).append(result)
        self.hands = {id: found[0] for id, found in counted.items()}
        questions = []
        for name, groups in answers.groups().items():
            kept = [(text, [ids[each] for each in group if ids[each] in counted]) for text, group in groups]
            questions.append({"name": name, "groups": [each for each in kept if each[1]], **self._asked(name)})
        people = results.people.known.people.values() if with_names else ()
        return {
            "id": digest(str(self.course.root), self.name),
            "name": self.name,
            "cells": {
                slot.name: {
                    "heading": slot.heading,
                    "most": slot.points if slot.has_points else None,
                    "test": slot.is_test,
                    "commented": slot.name in marks.commented,
                }
                for slot in assignment.slots
                if slot.name in marks.items
            },
            "questions": questions,
            "items": {cell: {id: vars(item) for id, item in items.items()} for cell, items in marks.items.items()},
            "hands": {id: self._hand(id, counted[id], with_names) for id in sorted(counted)},
            "people": [[each.student, each.name] for each in people],
        }

    def _asked(self, name: str) -> dict[str, str]:
        """The question's text, and its model answer."""
        slots, slot = self.marks.assignment.slots, self.marks.questions[name]
        before = slots[: slots.index(slot) + (not slot.is_answer)]
        texts = [each for each in before if each.kind == "markdown" and not each.is_answer]
        asked = [each for each in texts if each.heading == slot.heading]
        parts = [
            Part(kind=each.kind, source=each.released, attachments=each.attachments, heading="", role=GIVEN, place="")
            for each in asked
        ]
        ask = "".join(inert.from_part(part, self.marks.assignment.files) for part in parts)
        source, path = rubric.read(slot)[0], self.course.model(self.name)
        model = (
            inert.from_instructor(source)
            if slot.kind != "code"
            else f"<pre>{templates().filters['python'](source)}</pre>"
        )
        if slot.kind == "code" and path.is_file():
            cells = [cell | {"source": ""} for cell in json.loads(path.read_bytes())["cells"] if name_of(cell) == name]
            if any(cell["outputs"] for cell in cells):
                model = f"{_html(cells)}<details><summary>Its code</summary>{model}</details>"
        return {"ask": re.sub(r"(?s)<h(\d)>.*?</h\1>", "", ask), "model": model}

    def _hand(self, id: str, people: list[Result], with_names: bool) -> dict[str, Any]:
        marks, entry = self.marks, self.marks.entries[id]
        doubts = [each for result in people for each in result.doubts if not _is_about_a_mark(each)]
        # The page has buttons in place of the advice, whose command names the student.
        reasons = [re.sub(r": (say who with .*--as STUDENT|`course accept)`[^.]*", "", each) for each in doubts]
        entered = {cell for cell, grade in entry.grades.items() if grade.is_marked} | entry.comments.keys()
        offers = {
            cell: note["offers"] for cell in marks.items if (note := marks.notes.get((cell, id), {})).get("offers")
        }
        return {
            "name": ", ".join(_called(each) for each in people) if with_names else "",
            "folder": f"{self.course.directory('submitted').name}/{entry.student}/{self.name}" if with_names else "",
            "scored": entry.record.scored,
            "stamp": entry.record.notebook[:10],
            # A comment on a cell without points goes by the answer to its question.
            "answers": {cell: marks.answer(entry, cell) for cell in marks.items},
            "auto": {cell: grade.auto for cell, grade in entry.grades.items()},
            "extra": {cell: grade.extra for cell, grade in entry.grades.items() if grade.extra},
            "marks": {cell: vars(marks.mark(entry, cell)) for cell in entered if cell in marks.items},
            "outdated": [cell for cell in entry.record.outdated if cell in marks.items],
            "offers": offers,
            "doubts": [each if with_names else _unnamed(each, people[0]) for each in dict.fromkeys(reasons)],
            "unknown": any("--as STUDENT" in each for each in doubts),
            "accepted": "Accepted as it stands." in people[0].remarks,
        }

    def _cells(self, hand: str) -> list[Cell]:
        if hand not in self.hands:
            raise CourseError("This hand-in is no longer graded: load the page again.")
        return feedback.stored_cells(self.course, self.marks.assignment, self.hands[hand])

    def answer(self, hand: str, question: str) -> dict[str, str]:
        """The student's work, their data's truth, the output that stands just before it, and all earlier output."""
        cells = self._cells(hand)
        work, near, earlier, is_near = work_of(cells, question), list[Cell](), list[Cell](), True
        is_written = self.marks.questions[question].kind != "code"
        for cell in reversed(cells[: list(map(name_of, cells)).index(question)]):
            if feedback.shown(cell)["kind"] == "test":
                is_near = is_near and not near
            elif cell.get("outputs") and cell not in work:
                (near if is_near and is_written else earlier).insert(0, cell)
        return {"work": _html(work), "truth": truth_of(cells), "near": _html(near), "earlier": _html(earlier)}

    def notebook(self, hand: str) -> dict[str, str]:
        cells = for_reading(self._cells(hand))
        page = templates().get_template("notebook.html")
        return {"work": page.render(cells=cells, marked=self.marks.items, record=self.hands[hand].record)}

    def save(self, sent: list[Any]) -> list[str]:
        """For each change, why it was refused, or nothing."""
        changes = list(map(_change, sent))
        hands = {each.hand if isinstance(each, MarkChange) else "" for each in changes}
        is_few = len(hands) <= _FEW and hands <= self.hands.keys()
        self._fresh = None
        with self.marks.changing({self.hands[each].filed for each in hands} if is_few else None):
            return [self.marks.apply(change) if change else "it is not valid" for change in changes]

    def review(self, hand: str, stamp: str, action: str, person: str = "") -> None:
        """Accept a hand-in, take that back, or say whose it is."""
        with self.course.lock():
            results = batch.results_of(self.course, self.book, self.name)
            mine = [each for each in results.all if each.filed and results.entries[each.filed].id == hand]
            if not mine or mine[0].record.notebook[:10] != stamp:
                raise CourseError("This hand-in has changed in the meantime: look at it again.")
            filed = mine[0].filed
            if action == "link":
                results.people.link(filed, self.name, person)
                results.people.save()
            elif action == "accept":
                doubts = [each for result in mine for each in result.doubts if not _is_about_a_mark(each)]
                files = History(self.course, filed, self.name).settle()
                results.accept(replace(mine[0], doubts=doubts), files.content if files else "")
            else:
                with self.book.changing():
                    self.book.put_record(self.name, filed, replace(self.book.record(self.name, filed), accepted={}))


def publish(course: Course, names: Iterable[str]) -> None:
    """Bring grades/NAME/ up to date for each of these assignments, and say what is left."""
    problems = []
    with course.lock(), Book(course) as book:
        for name in names:
            try:
                results = batch.results_of(course, book, name)
                folder.publish(results)
            except CourseError as error:
                problems.append(str(error))
                continue
            counted = {each.filed: each for each in results.all if each.record.scored and not each.excused}.values()
            left = sum(points.earned is None for each in counted for points in each.points.values())
            reviews = sum(each.status == "review" for each in results.all)
            # The terminal may have been closed.
            with contextlib.suppress(OSError):
                print(f"\ngrades/{name} is up to date. Answers still to mark: {left}. In review: {reviews}.")
    if problems:
        raise CourseError(f"The marks are saved, but not yet in grades/. {' '.join(problems)}")


def _change(sent: Any) -> Change | None:
    try:
        return MarkChange(**sent) if "hand" in sent else ItemChange(**sent)
    except (ValueError, TypeError):
        return None


def _called(result: Result) -> str:
    return result.student if result.name in result.student else f"{result.name} ({result.student})"


def _unnamed(doubt: str, result: Result) -> str:
    """Files are often named after their authors."""
    doubt = re.sub(r" Nearest: .*|(?<=different hand-ins) \(.*\)", "", doubt)
    for file in sorted(result.record.files, key=len, reverse=True):
        doubt = doubt.replace(file, "(a file)")
    return doubt
