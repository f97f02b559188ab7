"""`course init`, and the wheel that it depends on."""

import subprocess
import sys
from pathlib import Path

import pytest

from course_lib._files import read_tree
from course_tools import instructor_copy
from course_tools.project import CourseError, find_root
from course_tools.term import settings

ROOT = Path(__file__).parents[1]


def test_the_copy_is_a_course_with_its_content_and_none_of_our_code(tmp_path, monkeypatch):
    copy = tmp_path / "mon cours é" / "new"
    instructor_copy.write(copy)
    monkeypatch.chdir(copy / "book")
    assert find_root() == copy
    # The problems, and an assignment's scripts, are content.
    with_code = {path.relative_to(copy).parts[0] for path in copy.rglob("*.py")}
    assert with_code == {"nbgrader_config.py", "problems", "solutions"}
    for folder in ("book", "solutions", "exercises", "docs"):
        assert read_tree(copy / folder) == read_tree(ROOT / folder) != {}
    instructor_copy.write(tmp_path / "other")
    assert settings.read(copy).seed != settings.read(tmp_path / "other").seed


@pytest.mark.parametrize("name", [".", "notes.txt", "notes.txt/below"])
def test_refuses_what_is_not_an_empty_folder(tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    with pytest.raises(CourseError, match="not an empty folder|cannot be written"):
        instructor_copy.write(tmp_path / name)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["mine"]


def test_a_failed_copy_leaves_the_folder_empty(tmp_path, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(CourseError, match="No space left"):
        instructor_copy.write(tmp_path)
    assert not list(tmp_path.iterdir())


def test_help_imports_none_of_the_machinery():
    code = "import sys, course_tools.cli; print(*{'numpy', 'nbgrader', 'nbformat', 'sphinx'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
