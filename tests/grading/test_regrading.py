"""Grading again: after a resubmission, a changed assignment, a kill, or beside another run."""

import os
import sqlite3
import time

import nbformat
import psutil
import pytest
from grading.courses import RIGHT, SECRET, cell, demo, insert_after, needs_sandbox, question

from course_tools.grading import batch
from course_tools.grading.run import sandbox
from course_tools.project import CourseError


def totals(row):
    return row["status"], row["score"], row["to_mark"]


@needs_sandbox
def test_resubmissions_are_graded_afresh_and_marks_follow_their_answers(course, capsys):
    students = ["same", "other code", "other words", "crashes", "unreadable"]
    for student in students:
        course.hand_in(student, course.answered())
    course.grade()
    for student in students:
        course.mark(student, "why", 3, "Good, but how fast?")
    assert {totals(row) for row in course.grade().values()} == {("graded", "8", "0")}
    assert "5 had not changed" in capsys.readouterr().out

    path = course.inbox / "other code/demo.ipynb"
    before = path.stat()
    course.hand_in("other code", course.answered(square=RIGHT["square"].replace("*", "+")))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    course.hand_in("other words", course.answered(why="No idea."))
    course.hand_in("crashes", course.answered(setup="", double="import os\nos.abort()", square=""))
    course.hand_in("unreadable", b"")
    rows = course.grade()
    assert [totals(rows[student]) for student in students] == [
        ("graded", "8", "0"),
        ("graded", "5", "0"),
        ("review", "5", "4"),
        ("repaired", "3", "0"),
        ("review", "", "9"),
    ]
    assert "changed after it was marked 3" in rows["other words"]["notes"]
    assert "how fast" in course.feedback("other code")
    assert "how fast" not in course.feedback("other words")
    # The hidden assertion fails here, and its text and traceback hold the hidden values.
    assert "stopped with AssertionError" in course.feedback("other code")
    assert not any(secret in course.feedback("other code") for secret in (SECRET, "it is 9", "model's words"))

    course.mark("other words", "why", 3)
    course.hand_in("unreadable", course.answered(double=RIGHT["double"] + "  # again"))
    rows = course.grade(force=True)
    assert totals(rows["other words"]) == totals(rows["unreadable"]) == ("graded", "8", "0")


@needs_sandbox
def test_the_assignment_can_change_after_marking(course, capsys):
    course.hand_in("right", course.answered())
    course.hand_in("lucky", course.answered(double="def double(x):\n    return 2 * abs(x)"))
    course.grade()
    course.mark("lucky", "why", 4, "Well put.")

    changed = demo()
    cell(changed, "double-test").source += "\nassert double(-1) == -2"
    cell(changed, "ask-why").source += " Be brief."
    nbformat.write(changed, course.solution)
    capsys.readouterr()
    rows = course.grade()
    assert (totals(rows["right"]), totals(rows["lucky"])) == (("graded", "5", "4"), ("graded", "7", "0"))
    listed = capsys.readouterr().out.partition("Changed by regrading")[2]
    assert "lucky  5 → 3" in listed and "right" not in listed

    course.grade(force=True)
    assert "Changed by regrading" not in capsys.readouterr().out

    # One question goes and another comes, with a test that the solution itself fails.
    changed.cells[-2:] = question("cube", "x * x * x", 9, 0, 1)
    nbformat.write(changed, course.solution)
    row = course.grade()["lucky"]
    assert (*totals(row), row["max_score"]) == ("review", "3", "0", "6")
    assert "The solution itself fails `cube-test`" in row["notes"]

    nbformat.write(demo(), course.solution)
    assert totals(course.grade()["lucky"]) == ("graded", "9", "0")
    assert "Well put." in course.feedback("lucky")


@needs_sandbox
def test_what_goes_to_a_person(course):
    code = {name: RIGHT[name] for name in ("double", "square")}
    course.hand_in("blank", course.released)
    course.hand_in("new cell", insert_after(course.answered(code), "why", "It grows faster.", "markdown"))
    course.hand_in("in the question", course.answered(code, **{"ask-why": "## Why?\nIt grows faster."}))
    course.hand_in("package", course.answered(square="import absent\ndef square(x):\n    return absent.square(x)"))
    course.hand_in("number", course.answered(square="def square(x):\n    display(3)\n    return 0"))
    course.hand_in("paper", b"%PDF", "scan.pdf")
    rows = course.grade()
    assert {student: totals(row) for student, row in rows.items()} == {
        "blank": ("graded", "0", "0"),
        "new cell": ("graded", "5", "4"),
        "in the question": ("graded", "5", "4"),
        "package": ("review", "2", "4"),
        "number": ("graded", "2", "4"),
        "paper": ("review", "", "9"),
    }
    course.mark("paper", "double-test", 2)
    assert totals(course.grade()["paper"]) == ("review", "2", "7")


def graded_so_far(course):
    database = sqlite3.connect(course.root / "gradebook.db", timeout=30)
    try:
        return database.execute("select count(*) from course_record").fetchone()[0]
    finally:
        database.close()


@needs_sandbox
def test_a_killed_run_loses_nothing_and_two_runs_at_once_finish_it(course):
    course.hand_in("marked", course.answered())
    course.grade()
    course.mark("marked", "why", 1)
    for number in range(8):
        course.hand_in(f"student-{number}", insert_after(course.answered(), "setup", "import time\ntime.sleep(0.5)"))

    run = course.start("course", "grade", "demo", course.inbox, "--force")
    while graded_so_far(course) < 4 and run.poll() is None:
        time.sleep(0.05)
    children = psutil.Process(run.pid).children(recursive=True)
    run.kill()
    run.communicate()
    assert children
    _, alive = psutil.wait_procs(children, timeout=0.5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(alive, timeout=2)[1])

    runs = [course.start("course", "grade", "demo", course.inbox) for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert sum("9 had not changed" in output for output in outputs) == 1
    assert [row["score"] for row in course.rows().values()] == ["6"] + ["5"] * 8


def test_without_a_sandbox_grading_stops_unless_told_to_go_on(course, monkeypatch):
    monkeypatch.setattr(sandbox, "missing", lambda: "the sandbox needs Linux")
    course.hand_in("a", insert_after(course.answered(), "double", "import os\nos._exit(1)"))
    with pytest.raises(CourseError, match="needs Linux.*--unsandboxed"):
        course.grade()
    assert not (course.root / "submitted").exists()
    assert totals(course.grade(unsandboxed=True)["a"]) == ("repaired", "5", "4")


def test_mistakes_get_a_sentence(course):
    with pytest.raises(CourseError, match="choose one of demo"):
        batch.grade(course.root, "dmeo", course.inbox, unsandboxed=True)
    with pytest.raises(CourseError, match="Nothing is handed in"):
        batch.grade(course.root, "demo", None, unsandboxed=True)
    course.hand_in("a", course.answered())
    (course.root / "gradebook.db").write_bytes(b"not a database, " * 20)
    with pytest.raises(CourseError, match="restore gradebook.db"):
        course.grade(unsandboxed=True)
