"""Score each submission whose grade is not up to date, and save it. One that fails costs no other its grade."""

import contextlib
import importlib.metadata
import logging
import os
import queue
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import fields
from datetime import datetime
from pathlib import Path

import psutil

import course_lib
from course_lib._files import digest, read_tree, write
from course_lib._scoring import repair, scores
from course_lib._scoring.assignment import Assignment
from course_lib._scoring.cells import Cell, Ungradable
from course_lib._scoring.running.execution import Bench
from course_lib._scoring.running.limits import MB, Limits
from course_lib._scoring.running.processes import CannotRun, Processes
from course_lib._scoring.scores import Score
from course_tools import drawing, solutions
from course_tools.grading.intake import choice, submission
from course_tools.grading.intake.submission import Submission
from course_tools.grading.intake.versions import EXCHANGE, History
from course_tools.grading.run.confined import Confined, require_sandbox
from course_tools.grading.store import saving
from course_tools.grading.store.gradebook import MODEL, Book
from course_tools.grading.store.record import Record
from course_tools.project import Course, CourseError
from course_tools.term.people import People
from course_tools.term.person import as_folder

_LIBRARIES = ("numpy", "pandas", "scipy", "formulaic", "polars", "pyarrow", "statsmodels", "matplotlib")
_MOST_WORKERS = 8


def limits_of(course: Course) -> Limits:
    names = [each.name for each in fields(Limits)]
    for name, value in course.config.Limits.items():
        if name not in names or not isinstance(value, int | float) or value <= 0:
            raise CourseError(
                f"In nbgrader_config.py, c.Limits.{name} is no limit: give a number to one of {', '.join(names)}."
            )
    return Limits(**course.config.Limits)


class Grader(contextlib.AbstractContextManager["Grader"]):
    def __init__(self, course: Course, unsandboxed: bool = False, log: logging.Logger | None = None) -> None:
        self._course, self._limits, self._log = course, limits_of(course), log or logging.getLogger(__name__)
        self._unsandboxed = unsandboxed or bool(course.config.Autograde.get("unsandboxed"))
        self._processes: Processes | None = None
        self._writing = threading.Lock()
        if not self._unsandboxed:
            require_sandbox()

    def __exit__(self, *_: object) -> None:
        if self._processes:
            self._processes.close()

    def start(self) -> Processes:
        """It takes a second, so call it early when there will be something to run."""
        self._processes = self._processes or (Processes() if self._unsandboxed else Confined(self._course))
        return self._processes

    def _workers(self) -> int:
        # All of them must be able to reach the memory limit at once, with room for the rest of the machine.
        fitting = psutil.virtual_memory().total // (self._limits.memory_mb * MB) - 1
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        return max(1, int(self._course.config.Autograde.get("workers") or min(cores or 1, fitting, _MOST_WORKERS)))

    def grade(
        self,
        assignment: Assignment,
        book: Book,
        students: list[str],
        force: bool = False,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[str]:
        """Returns the students who were graded anew."""
        self._assignment, self._book, name = assignment, book, assignment.name
        self._source = solutions.fingerprint(assignment)
        # All that a grade depends on, other than the submission.
        code = read_tree(Path(course_lib.__file__).parent) | read_tree(Path(__file__).parents[1])
        code = {file: content for file, content in code.items() if not file.startswith("publish/")}
        libraries = [sys.version, *map(importlib.metadata.version, _LIBRARIES)]
        self._sets = drawing.Sets.of(self._course, assignment)
        data = self._sets and self._sets.fingerprint
        self._setting = digest(self._source, data, *code.values(), libraries, vars(self._limits), self._unsandboxed)

        entries, due = book.entries(name), []
        if book.record(name, MODEL).fingerprint != self._setting or not entries:
            due.append(MODEL)
            self.start()
            with book.changing():
                book.follow(assignment)
            entries = book.entries(name)
        for student in students:
            record, (files, receipt) = entries[student].record if student in entries else Record(), self._read(student)
            if force or record.fingerprint != self._fingerprint(files) or not self._is_stored(student, record):
                due.append(student)
            elif record.receipt != receipt:
                with book.changing():
                    record = book.record(name, student)
                    record.receipt, record.late = receipt, receipt["late"]
                    book.put_record(name, student, record)
        if due:
            self._names = People(self._course)
            self._grade_all(due, progress)
        return [student for student in due if student != MODEL]

    def _read(self, student: str) -> tuple[Submission, dict]:
        history = History(self._course, student, self._assignment.name)
        return history.settle() or Submission(), history.receipt()

    def _fingerprint(self, files: Submission) -> str:
        return digest(self._setting, files.content, files.fates)

    def _is_stored(self, student: str, record: Record) -> bool:
        path = self._course.autograded(student, self._assignment.name)
        return path.is_file() and digest(path.read_bytes()) == record.notebook

    def _grade_all(self, due: list[str], progress: Callable[[int, int], None]) -> None:
        processes, workers = self.start(), min(self._workers(), len(due))
        benches = queue.SimpleQueue[Bench]()

        def grade_one(student: str) -> str:
            bench = benches.get()
            try:
                self._grade_one(student, bench)
            finally:
                benches.put(bench)
            return student

        with contextlib.ExitStack() as stack:
            for _ in range(workers):
                benches.put(stack.enter_context(Bench(self._assignment, processes, self._limits)))
            pool = stack.enter_context(ThreadPoolExecutor(workers))
            done, total = 0, len(set(due) - {MODEL})
            progress(done, total)
            try:
                for job in as_completed([pool.submit(grade_one, student) for student in due]):
                    done += job.result() != MODEL
                    progress(done, total)
            except BaseException as error:
                pool.shutdown(wait=False, cancel_futures=True)
                processes.close()
                raise CourseError(str(error)) if isinstance(error, CannotRun) else error from None

    def _score(self, cells: list[Cell], files: Mapping[str, bytes], dealt: Assignment, bench: Bench) -> scores.Scored:
        if dealt is bench.assignment:
            return scores.score(cells, files, bench)
        # A judge of its own, which has this student's truth and no other.
        with Bench(dealt, self.start(), self._limits) as own:
            return scores.score(cells, files, own)

    def _grade_one(self, student: str, bench: Bench) -> None:
        # They take a moment to import, and a run in which nothing has changed needs none of them.
        from course_tools.grading.store import notebooks

        assignment, name = self._assignment, self._assignment.name
        if student == MODEL:
            solved = solutions.solved(assignment)
            scored = self._score(solved, {}, drawing.for_solution(assignment, solved), bench)
            hints = {cell: score.hint for cell, score in scored.scores.items() if score.points == 0}
            write(self._course.model(name), notebooks.encode(assignment, scored.parts, scored.scores, [], {}))
            with self._writing, self._book.changing():
                self._book.put_record(name, MODEL, Record(self._setting, work=self._source, hints=hints))
            return

        packed, receipt = self._read(student)
        record = Record(self._fingerprint(packed), work=packed.content, late=receipt["late"], receipt=receipt)
        files, beside, dealt = submission.unpacked(packed), assignment.files, drawing.Dealt(assignment)
        try:
            chosen = choice.choose(files, assignment)
            dealt = self._sets.deal(chosen.cells) if self._sets else dealt
            scored = self._score(chosen.cells, chosen.files, dealt.assignment, bench)
            parts, points, beside = scored.parts, scored.scores, chosen.files | beside
            record.scored, record.remarks = True, [*chosen.remarks, *dealt.remarks]
            record.repairs, record.doubts = chosen.repairs + scored.repairs, chosen.doubts + scored.doubts
            record.typed_id = dealt.typed_id
            if any(part.by_student for part in parts):
                record.doubts += dealt.doubts
        except CannotRun:
            raise
        except Exception as error:
            record.doubts = [str(error)]
            if not isinstance(error, Ungradable):
                self._log.debug("Grading failed for %s", student, exc_info=True)
                record.fingerprint, record.doubts = "", [f"Grading failed, and will be tried again: {error!r:.200}."]
            # The marker gets the blank assignment, so that they can still enter marks.
            parts, _ = repair.rebuild([], assignment)
            answer = digest(list(files.files), *files.files.values(), files.fates, files.problems, record.late)
            points = dict.fromkeys(assignment.questions, Score(None, "", [answer, "", ""]))
        record.files = files.fates
        content = notebooks.encode(assignment, parts, points, record.doubts + record.repairs, beside, dealt.for_marker)
        record.notebook = digest(content)
        is_collected = receipt["platform"] == EXCHANGE and receipt["time"]
        timestamp = datetime.fromisoformat(receipt["time"]).replace(tzinfo=None) if is_collected else None
        with self._writing, self._book.changing():
            write(self._course.autograded(student, name), content)
            entry = self._book.enrol(name, student, as_folder(self._names.name_of(student) or student), timestamp)
            saving.save(self._book, assignment, entry, record, points)
        self._log.info("Graded %s. %s", student, " ".join(record.doubts + record.repairs))
