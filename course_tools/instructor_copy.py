"""An instructor's own copy of the course, to change and to keep under version control."""

import shutil
import tempfile
import tomllib
from pathlib import Path

import course_lib
from course_tools.project import CourseError

_TOOLS = Path(__file__).parent
_LITTER = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "_course")


def write(target: Path) -> None:
    """Write the whole project to `target`, which must be empty or new. A failure leaves it as it was."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise CourseError(f"{target} is not an empty folder: name an empty or a new one.")
    course = _TOOLS / "_course" if (_TOOLS / "_course").is_dir() else _TOOLS.parent  # the wheel's, or the checkout
    contents = tomllib.loads((course / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["course"]["contents"]
    parts = [_TOOLS, Path(course_lib.__file__).parent, *(course / name for name in contents)]
    if any(target.resolve().is_relative_to(part.resolve()) for part in parts):
        raise CourseError(f"{target} lies inside what would be copied: name a folder outside the course.")
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            for part in parts:
                if part.is_dir():
                    shutil.copytree(part, Path(scratch, part.name), ignore=_LITTER)
                elif part.exists():
                    shutil.copy(part, scratch)
            for part in list(Path(scratch).iterdir()):
                part.rename(target / part.name)
    except OSError as error:
        raise CourseError(f"{target} cannot be written ({error.strerror or error}): name another folder.") from error
