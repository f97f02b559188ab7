"""A copy that the first release made and graded opens whole, and goes on. That release is taken from git."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from grading.courses import ROOT, Course, as_bytes, cell, demo, insert_after, needs_sandbox, write_zip
from nbformat import write

from course_lib._files import read_tree
from course_tools import project
from course_tools.grading import sheets

pytestmark = needs_sandbox
FIRST_RELEASE = "6a98c4c"
OWN_SETTING = "c.Limits.cell_seconds = 45  # mine\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    archive = shutil.which("git") and subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if not archive or archive.returncode:
        pytest.skip("needs a clone with the project's history")
    folder = tmp_path_factory.mktemp("first")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "code", filter="data")

    def first(*arguments, cwd):
        command = [sys.executable, "-P", "-c", "from course_tools.cli import main; main()", *arguments]
        subprocess.run(command, cwd=cwd, env=os.environ | {"PYTHONPATH": str(folder / "code")}, check=True)

    first("init", "copy", cwd=folder)
    course = Course(folder / "new")
    course.root, course.inbox = folder / "copy", folder / "copy/in"
    with (course.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write(OWN_SETTING)
    # A second assignment, in which Moodle gives the same person another number.
    for name in ("demo", "again"):
        (course.root / "solutions" / name).mkdir()
        write(demo(), course.root / "solutions" / name / f"{name}.ipynb")
    members = {
        "leeann_LATE_51_900_demo.ipynb": insert_after(course.answered(), "why", "And more.", "markdown"),
        "raybob_52_901_demo.ipynb": "{",
        "foxcy_53_902_demo.pdf": "%PDF",
        "Di Ito_77_assignsubmission_file/demo.ipynb": course.answered(double=""),
    }
    write_zip(course.root / "demo.zip", members)
    write_zip(course.root / "again.zip", {"Di Ito_177_assignsubmission_file/again.ipynb": course.answered()})
    first("grade", "again", "again.zip", cwd=course.root)
    first("grade", "demo", "demo.zip", cwd=course.root)
    (course.root / "submitted/raybob_52/demo/demo.ipynb").write_bytes(as_bytes(course.answered(why="Mended.")))
    first("grade", "demo", cwd=course.root)
    course.project = project.Course(course.root, course.project.config)
    for student, question, points in [
        ("leeann_51", "why", 3.5),
        ("raybob_52", "why", 1),
        ("foxcy_53", "why", 2),
        ("Di Ito_77", "double-test", 1),
    ]:
        course.mark(student, question, points, "A comment." if question == "why" else None)
    first("grade", "demo", cwd=course.root)
    return course


@pytest.fixture
def course(original, tmp_path):
    copy = Course.__new__(Course)
    vars(copy).update(vars(original), root=shutil.copytree(original.root, tmp_path / "copy"))
    return copy


def test_it_opens_whole_and_goes_on_with_the_same_students(course):
    before, config = course.rows(), (course.root / "nbgrader_config.py").read_bytes()
    assert [row["score"] for row in before.values()] == ["4", "2", "8.5", "6"]
    course.run("course", "export")
    assert "Di Ito_177,Di Ito,,,,,,,waiting,waiting" in (course.root / "grades/term.csv").read_text("utf-8-sig")
    migrated = (course.root / "nbgrader_config.py").read_text(encoding="utf-8")
    assert OWN_SETTING in migrated and "course_tools.grading" not in migrated
    assert (course.root / "before-upgrade/nbgrader_config.py").read_bytes() == config
    assert not list(course.root.glob("course_*"))
    course.run("nbgrader", "export")
    assert "demo,leeann_51,graded,8.5" in (course.root / "grades.csv").read_text(encoding="utf-8-sig")

    # The old download changes nothing, the mend included.
    rows = course.grade(course.root / "demo.zip")
    assert {student: {key: row[key] for key in before[student] if key != "notes"} for student, row in rows.items()} == {
        student: {key: value for key, value in row.items() if key != "notes"} for student, row in before.items()
    }
    assert "late" in rows["leeann_51"]["notes"] and "A comment." in course.feedback("raybob_52")
    assert b"{" in read_tree(course.root / "submitted/raybob_52/.versions").values()

    (course.root / "class.csv").write_text(
        "name,email\nAnn Lee,a@example.edu\nDi Ito,d@example.edu\n", encoding="utf-8"
    )
    assert [each.student for each in sheets.read_roster(course.root, course.root / "class.csv")[1]] == [
        "leeann_51",
        "Di Ito_177",
    ]
    later = course.answered()
    cell(later, "square").source = "square = 0"
    rows = course.grade(
        write_zip(
            course.root / "later.zip", {"kimann_51_950_demo.ipynb": insert_after(later, "why", "And more.", "markdown")}
        )
    )
    assert list(rows) == list(before) and rows["leeann_51"]["score"] == "5.5"


def test_nbgrader_can_be_the_first_to_read_it(course):
    # As long as the copy has the first release's code, nbgrader runs that.
    for package in ("course_lib", "course_tools"):
        shutil.rmtree(course.root / package)
    course.run("nbgrader", "export")
    assert "demo,leeann_51,graded,8.5" in (course.root / "grades.csv").read_text(encoding="utf-8-sig")
    assert "configure_nbgrader" in (course.root / "nbgrader_config.py").read_text(encoding="utf-8")
