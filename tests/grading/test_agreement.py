"""A student's own check gives the grader's points, for every accident, where the hidden tests add nothing."""

import contextlib
import functools
from concurrent.futures import ThreadPoolExecutor

from grading import classroom
from grading.courses import Course, as_bytes, insert_after, needs_sandbox
from grading.test_habits import HABITS

from course_lib._scoring import report
from course_tools.grading.run.autograde import limits_of
from course_tools.grading.run.confined import Confined
from course_tools.student import exercises
from course_tools.student.launcher.workspace import Workspace

pytestmark = needs_sandbox


def own_checks(course, notebooks, folder, monkeypatch):
    """Forked kernels take the place of plain ones, which take a second each to start."""
    files = exercises.generate(course.root)[course.name]
    Workspace(folder).update({f"assignments/{name}": content for name, content in files.items()})
    for name, notebook in notebooks.items():
        (folder / "assignments" / f"{name}.ipynb").write_bytes(as_bytes(notebook))
    with contextlib.closing(Confined(course.project)) as forked, ThreadPoolExecutor(2) as pool:
        monkeypatch.setattr(report, "Processes", lambda: forked)
        monkeypatch.setattr(report, "closing", contextlib.nullcontext)
        check = functools.partial(report.check, limits=limits_of(course.project))
        return dict(
            zip(
                notebooks,
                pool.map(check, (folder / "assignments" / f"{name}.ipynb" for name in notebooks)),
                strict=True,
            )
        )


def test_they_agree_on_every_accident_inside_a_notebook(tmp_path, monkeypatch):
    course = Course(tmp_path / "course", "01-wine", classroom.LIMITS.replace("= 6", "= 3"))
    students = classroom.generate(course, len(classroom.ACCIDENTS), len(classroom.ACCIDENTS), hidden_faults=False)
    students = {str(s.number): s for s in students if s.points is not None}
    checked = own_checks(course, {name: s.notebook for name, s in students.items()}, tmp_path / "work", monkeypatch)
    assert {name: each.earned for name, each in checked.items()} == {
        name: sum(s.points.values()) for name, s in students.items()
    }


def test_they_agree_on_every_habit_and_on_a_file_of_helpers(course, tmp_path, monkeypatch):
    # That one is right on the visible check alone.
    habits = {name: habit for name, habit in HABITS.items() if name != "traceback"}
    notebooks = {name: make(course) for name, (make, _) in habits.items()}
    notebooks["helpers"] = insert_after(course.answered(double="from helpers import double"), "why", "")
    (tmp_path / "work/assignments").mkdir(parents=True)
    (tmp_path / "work/assignments/helpers.py").write_text("def double(x):\n    return 2 * x", encoding="utf-8")
    checked = own_checks(course, notebooks, tmp_path / "work", monkeypatch)
    course.hand_in("helpers", notebooks["helpers"])
    wanted = {name: float(grade.split()[1]) for name, (_, grade) in habits.items()}
    assert {name: each.earned for name, each in checked.items()} == wanted | {
        "helpers": float(course.grade()["helpers"]["score"])
    }
    assert "put all your code in the notebook" in repr(checked["helpers"])
