"""`course init`, and the wheel that it depends on."""

import filecmp
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from course_tools import instructor_copy
from course_tools.project import CourseError, find_root

ROOT = Path(__file__).parents[1]


def test_the_copy_is_a_course_with_everything_that_git_tracks(tmp_path, monkeypatch):
    copy = tmp_path / "mon cours é" / "new"
    instructor_copy.write(copy)
    monkeypatch.chdir(copy / "book")
    assert find_root() == copy
    assert not (copy / ".venv").exists()
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("comparing with the tracked files needs a git checkout")
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, check=True, encoding="utf-8")
    names = [name for name in tracked.stdout.split("\0") if (ROOT / name).is_file()]
    assert filecmp.cmpfiles(ROOT, copy, names, shallow=False)[0] == names


@pytest.mark.parametrize("name", [".", "notes.txt", "notes.txt/below"])
def test_refuses_what_is_not_an_empty_folder(tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    with pytest.raises(CourseError, match="not an empty folder|cannot be written"):
        instructor_copy.write(tmp_path / name)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["mine"]


def test_a_failed_copy_leaves_the_folder_empty(tmp_path, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copy", full)
    with pytest.raises(CourseError, match="No space left"):
        instructor_copy.write(tmp_path)
    assert not list(tmp_path.iterdir())


def test_help_imports_none_of_the_machinery():
    code = "import sys, course_tools.cli; print(*{'numpy', 'nbgrader', 'nbformat', 'sphinx'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
