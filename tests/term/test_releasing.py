"""`course new`, and what a release proves, holds back and leaves whole."""

import errno
import io
import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest
from grading.courses import ROOT, Course, cell, needs_sandbox

from course_lib._files import read_tree
from course_lib._scoring import report
from course_tools import releasing, starter
from course_tools.project import CourseError
from course_tools.site.pages import read_contents
from course_tools.student import bundle, exercises, requirements
from course_tools.student.launcher.workspace import Workspace

pytestmark = needs_sandbox


@pytest.fixture
def root(tmp_path):
    Course(tmp_path)
    (tmp_path / "book").mkdir()
    (tmp_path / "book/index.md").write_text("# Welcome", encoding="utf-8")
    (tmp_path / "_toc.yml").write_text("root: book/index", encoding="utf-8")
    starter.write(tmp_path, "09-secret")
    return tmp_path


def release(root):
    releasing.release(root, (said := []).append)
    with zipfile.ZipFile(io.BytesIO((root / "dist/students.zip").read_bytes())) as archive:
        return "\n".join(said), {name.split("/", 3)[-1]: archive.read(name) for name in archive.namelist()}


def test_a_draft_is_held_back_until_its_day_and_a_full_disk_leaves_the_last_release(root, monkeypatch):
    said, files = release(root)
    assert "Held back as drafts: 09-secret" in said and "Plain test cells" in said and "`double-test`" in said
    assert not [
        name for name, content in files.items() if b"09-secret" in name.encode() + content or b"Warm summers" in content
    ]
    assert list(exercises.released(root)) == ["demo"] and exercises.stale(root) == []

    (root / "course.toml").write_text("assignments.demo.draft = true", encoding="utf-8")
    before, write = [read_tree(root / "exercises"), read_tree(root / "dist")], Path.write_bytes

    def until_the_zip(path, content):
        if path.parent.name == "dist":
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patched, pytest.raises(OSError, match="No space"):
        patched.setattr(Path, "write_bytes", until_the_zip)
        release(root)
    assert [read_tree(root / "exercises"), read_tree(root / "dist")] == before
    assert [path.name for folder in ("exercises", "dist") for path in (root / folder).iterdir()] == [
        "demo",
        "students.zip",
    ]

    said, files = release(root)
    assert "earns all 4 automatic points" in said and "Plain" not in said
    assert [name for name in files if "09-secret" in name or "other.csv" in name] == [
        "assignments/09-secret.ipynb",
        "files/09-secret/09-secret.csv",
    ]
    assert [path.name for path in (root / "exercises").iterdir()] == ["09-secret"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("slope-test", "0.635094", "0.7", "fails as the grader runs it.*`slope-test`: The result is not right"),
        ("setup", '"09-secret.csv"', '"../../data.csv"', "`setup`: FileNotFoundError(.|\n)*only the files beside"),
        (
            "setup",
            '"09-secret.csv"',
            repr(str(ROOT / "course_lib/datasets/files/wine.csv")),
            "which students do not have",
        ),
        (
            "slope-test",
            '"09-secret.csv"))',
            '"09-secret.csv"))\n    open("hidden/other.csv")',
            "in a student's own check",
        ),
        ("text-2", "(4 points)", "(2 points)", "says 2 points, but its cells give 4"),
        ("plot-line", "ax.scatter", "ax.scater", "`plot-line`: AttributeError"),
        ("setup", "import pandas", "import seaborn, pandas", 'student_packages = ."seaborn".'),
    ],
)
def test_what_no_student_could_run_is_refused(root, name, old, new, message):
    notebook = nbformat.read(path := root / "solutions/09-secret/09-secret.ipynb", 4)
    cell(notebook, name).source = cell(notebook, name).source.replace(old, new)
    nbformat.write(notebook, path)
    with pytest.raises(CourseError, match=message):
        releasing.check(root, "09-secret", print)


def test_a_test_that_a_blank_passes_is_refused(root):
    notebook = nbformat.read(path := root / "solutions/demo/demo.ipynb", 4)
    cell(notebook, "double-test").source = "assert double"
    nbformat.write(notebook, path)
    with pytest.raises(CourseError, match="a blank demo passes `double-test`"):
        release(root)
    assert not (root / "dist").exists()


def test_the_instructors_packages_reach_the_students(root):
    (root / "course.toml").write_text('student_packages = ["OpenPyXL"]', encoding="utf-8")
    assert {"openpyxl", "et-xmlfile", "numpy"} <= requirements.packages(root)


def test_two_files_of_one_name_are_refused(root):
    (root / "course.toml").unlink()
    (root / "solutions/demo/09-Secret.csv").write_text("other", encoding="utf-8")
    with pytest.raises(CourseError, match="each have another"):
        release(root)


@pytest.mark.parametrize("name", ["Demo", "a b", "../up", ".hidden", ""])
def test_a_new_assignment_needs_a_name_of_its_own(root, name):
    with pytest.raises(CourseError, match="exists already|cannot name"):
        starter.write(root, name)


def test_sections_are_pages_too(root):
    (root / "_toc.yml").write_text(
        "root: book/index\nparts:\n- chapters:\n  - file: book/a\n"
        "    sections: [{file: book/b.md}]\n  - file: book/c\n- chapters:\n",
        encoding="utf-8",
    )
    assert [page.name for page in read_contents(root).pages] == ["index", "a", "b", "c"]


@pytest.mark.parametrize("has_originals", [True, False])
def test_a_students_own_check_has_the_assignments_files(root, tmp_path_factory, monkeypatch, has_originals):
    work = tmp_path_factory.mktemp("work")
    monkeypatch.chdir(work)
    Workspace(work).restore("09-secret", bundle.originals_of({}, exercises.generate(root, ["09-secret"])))
    if not has_originals:
        shutil.rmtree(work / ".originals")
    notebook = nbformat.read(path := work / "assignments/09-secret.ipynb", 4)
    cell(notebook, "slope").source = "def slope(data):\n    return lm('Price ~ AGST', data).coef['AGST']"
    nbformat.write(notebook, path)
    assert report.check(path).earned == 4
