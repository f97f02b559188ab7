"""Saving a submission's new scores. What a marker entered is never changed, but waits if its answer has."""

from typing import Any

from course_lib._scoring.assignment import Assignment
from course_lib._scoring.scores import Score, is_same_answer
from course_tools import nbgrader_compat as db
from course_tools.grading.store.gradebook import Book, Entry
from course_tools.grading.store.record import Record


def question_of(assignment: Assignment) -> dict[str, str]:
    """For each named cell, the question that it is part of: the next cell with points, or the last."""
    questions, following = {}, list(assignment.questions)[-1]
    for slot in reversed(assignment.slots):
        following = slot.name if slot.has_points else following
        questions[slot.name] = following
    return questions


def save(book: Book, assignment: Assignment, entry: Entry, record: Record, scores: dict[str, Score]) -> None:
    old = entry.record
    for name, grade in entry.grades.items():
        score, waits = scores[name], scores[name].points is None
        if grade.is_marked:
            marked: dict[str, Any] = {"mark": grade.manual, "answer": old.answers.get(name), "auto": grade.auto}
            marked |= old.outdated[name] if entry.is_outdated(name) else {}
            # A mark on a test was a judgement of the test's result too.
            is_same_result = marked["auto"] == score.points or not assignment.questions[name].is_test
            if waits := not (_is_same(marked["answer"], score) and is_same_result):
                record.outdated[name] = marked
        book.update(db.GRADE, grade.id, auto_score=score.points, needs_manual_grade=waits)

    questions = question_of(assignment)
    for cell, comment in entry.comments.items():
        question = questions[cell]
        answer = old.held[cell]["answer"] if entry.is_held(cell) else old.answers.get(question)
        answer = answer or old.outdated.get(question, {}).get("answer")
        if question in record.outdated or (answer and not _is_same(answer, scores[question])):
            record.held[cell] = {"comment": comment, "question": question, "answer": answer}

    record.hints = {cell: score.hint for cell, score in scores.items() if score.hint}
    record.answers = {cell: score.answer for cell, score in scores.items()}
    record.retired, record.accepted = old.retired, old.accepted
    record.outdated |= {cell: mark for cell, mark in old.outdated.items() if cell not in scores}
    before = sum(grade.auto or 0 for grade in entry.grades.values()) if old.scored else None
    after = sum(score.points or 0 for score in scores.values()) if record.scored else None
    record.regraded = [before, after] if old.answers and before != after else []
    book.put_record(assignment.name, entry.student, record)


def _is_same(answer: list[str] | None, score: Score) -> bool:
    return bool(answer and is_same_answer(answer, score.answer))
