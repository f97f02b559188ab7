"""Any order of downloads, mends, marks, regrades and kills keeps every version and mark, and ends in the right grades.

To be quick, the scorer is replaced by one that reads the points off the notebook. All else is the real code.
"""

import contextlib
import itertools
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from grading.courses import Course, as_bytes, write_zip
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from course_lib._files import read_tree
from course_lib._scoring import repair, scores
from course_lib._scoring.running.execution import Verdict
from course_tools import project
from course_tools.grading import batch
from course_tools.grading.intake.versions import History
from course_tools.grading.store.gradebook import Book

STUDENTS = ["ann", "bob"]
WHO = st.sampled_from(STUDENTS)
# Whether the first function is right, and the written answer. None is a damaged file.
WORK = st.none() | st.tuples(st.booleans(), st.sampled_from(["It grows.", "No idea."]))
# The change to a file or to the gradebook at which the run dies, if it gets that far.
KILL = st.none() | st.integers(0, 14)


class Killed(BaseException):
    pass


def read_off(cells, files, bench):
    parts, repairs = repair.rebuild(cells, bench.assignment)
    is_right = "2 * x" in next(part.source for part in parts if part.name == "double")
    verdicts = {part: Verdict(is_right or part.name != "double-test") for part in parts if part.is_test}
    points = {part.name: scores._score(parts, at, verdicts, {}) for at, part in enumerate(parts) if part.has_points}
    return scores.Scored(parts, points, verdicts, repairs, [])


@contextlib.contextmanager
def dying(at):
    count = itertools.count()

    def fatal(real):
        def call(*args, **options):
            if at is not None and next(count) >= at:
                raise Killed
            return real(*args, **options)

        return call

    with contextlib.ExitStack() as stack:
        for owner, name in ((Path, "replace"), (Path, "rename"), (shutil, "copyfile"), (Book, "put_record")):
            stack.enter_context(mock.patch.object(owner, name, fatal(getattr(owner, name))))
        stack.enter_context(contextlib.suppress(Killed))
        yield


class Term(RuleBasedStateMachine):
    """The model: the last thing that was new or chosen is graded, and a mark counts while its answer stands."""

    template = None

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.course = course = Course.__new__(Course)
        vars(course).update(vars(self.template), root=Path(self.folder.name, "course"))
        shutil.copytree(self.template.root, course.root)
        course.project = project.Course(course.root)
        self.numbers = itertools.count(100)
        self.on_platform, self.downloads, self.received = {}, [], {each: set() for each in STUDENTS}
        self.graded, self.marks, self.works = {}, {}, {}

    def teardown(self):
        self.folder.cleanup()

    def content(self, work):
        number = next(self.numbers)
        double = f"def double(x):\n    return {'2 * x' if work and work[0] else 0}  # {number}"
        content = as_bytes(self.course.answered(double=double, why=work[1])) if work else b'{"cells": [%d' % number
        self.works[content] = work
        return content

    def grade(self, source, kill, **options):
        """After a kill, the instructor runs the command again."""
        for at in [kill, None][kill is None :]:
            with dying(at):
                batch.grade(self.course.root, "demo", source, unsandboxed=True, **options)

    def receive(self, student, content):
        if content not in self.received[student]:
            self.received[student].add(content)
            self.graded[student] = content

    @rule(student=WHO, work=WORK, kill=KILL)
    def download(self, student, work, kill):
        self.on_platform[student] = self.content(work)
        members = {
            f"{each}_{ord(each[0])}_assignsubmission_file/demo.ipynb": text for each, text in self.on_platform.items()
        }
        self.downloads.append(write_zip(Path(self.folder.name, f"{next(self.numbers)}.zip"), members))
        self.grade(self.downloads[-1], kill)
        self.receive(student, self.on_platform[student])

    @precondition(lambda self: self.downloads)
    @rule(data=st.data(), kill=KILL, force=st.booleans())
    def old_download_or_regrade(self, data, kill, force):
        self.grade(data.draw(st.sampled_from([None, *self.downloads])), kill, force=force)

    def filed(self, data):
        student = data.draw(st.sampled_from(sorted(self.graded)))
        return student, f"{student}_{ord(student[0])}"

    @precondition(lambda self: self.graded)
    @rule(data=st.data(), work=WORK, in_place=st.booleans(), kill=KILL)
    def mend(self, data, work, in_place, kill):
        (student, filed), content = self.filed(data), self.content(work)
        folder = self.course.project.folder("submitted", filed, "demo") if in_place else Path(self.folder.name, filed)
        folder.mkdir(exist_ok=True)
        (folder / "demo.ipynb").write_bytes(content)
        self.grade(None if in_place else folder, kill)
        self.receive(student, content)

    @precondition(lambda self: self.graded)
    @rule(data=st.data(), kill=KILL)
    def choose(self, data, kill):
        student, filed = self.filed(data)
        history = History(self.course.project, filed, "demo")
        number = data.draw(st.sampled_from(sorted(history.versions)))
        for at in (kill, None):
            with dying(at):
                batch.history_of(self.course.root, "demo", filed, number)
        self.grade(None, None)
        self.graded[student] = (history.store / str(number) / "demo.ipynb").read_bytes()

    @precondition(lambda self: self.graded)
    @rule(data=st.data(), points=st.integers(0, 4))
    def mark(self, data, points):
        student, filed = self.filed(data)
        work = self.works[self.graded[student]]
        self.course.mark(filed, "why", points, f"Comment {next(self.numbers)}")
        self.marks[student] = points, work[1] if work else self.graded[student]
        self.grade(None, None)

    @invariant()
    def nothing_is_lost_and_the_grades_are_the_models(self):
        for student, content in self.graded.items():
            filed, work = f"{student}_{ord(student[0])}", self.works[content]
            assert self.received[student] <= set(read_tree(History(self.course.project, filed, "demo").store).values())
            points, marked = self.marks.get(student, (None, None))
            with Book(self.course.project) as book:
                assert book.entries("demo")[filed].grades["why"].manual == points
            counts = marked == (work[1] if work else content)
            score = (3 + 2 * work[0] if work else 0) + (points if counts else 0)
            row = self.course.rows()[filed]
            assert row["score"] == (str(score) if work or counts else "")
            assert row["status"] == ("graded" if work and (counts or points is None) else "review")
            assert ("Comment" in self.course.feedback(filed)) == counts
        assert not self.graded or len(self.course.rows()) == len(self.graded)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_any_order_of_events(tmp_path, monkeypatch):
    Term.template = Course(tmp_path / "template", settings="c.Autograde.workers = 1")
    Book(Term.template.project).__exit__()
    monkeypatch.setattr(scores, "score", read_off)
    options = {"derandomize": True, "deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(Term, settings=settings(max_examples=12, stateful_step_count=12, **options))
