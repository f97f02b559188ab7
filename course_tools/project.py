"""Where the course is, and the error that every command shows its user."""

from importlib.resources import files
from pathlib import Path
from typing import Any


class CourseError(Exception):
    """A mistake that the user can mend. Its message is one sentence that names the remedy."""


def find_root() -> Path:
    """The course folder: the working folder or the nearest parent that holds the book and the solutions."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "_toc.yml").is_file() and (folder / "solutions").is_dir():
            _check_library(folder)
            return folder
    raise CourseError("This is not a course folder: change to one, or create one with `course init DIR`.")


def nbgrader_config(root: Path) -> Any:
    """The settings that the course's nbgrader_config.py makes."""
    from traitlets.config import PyFileConfigLoader

    try:
        return PyFileConfigLoader("nbgrader_config.py", str(root)).load_config()
    except Exception as error:
        raise CourseError(f"nbgrader_config.py cannot be loaded ({error}): mend or restore it.") from error


def _check_library(root: Path) -> None:
    """Students get the folder's course_lib, but the installed one runs the chapters and grades. They must agree."""
    own, installed = root / "course_lib", Path(str(files("course_lib")))
    if not own.is_dir() or own.samefile(installed):
        return
    names = {path.relative_to(own) for path in own.rglob("[!.]*.py")}
    names |= {path.relative_to(installed) for path in installed.rglob("[!.]*") if path.is_file()}
    for name in sorted(names):
        litter = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
        if not litter and _lines(own / name) != _lines(installed / name):
            raise CourseError(
                f"course_lib/{name.as_posix()} differs from the installed copy, which builds and grades: "
                f"run `pip install -e .` in {root}, so that yours is used."
            )


def _lines(path: Path) -> list[bytes] | None:
    """Lines, because Git on Windows changes their ends."""
    return path.read_bytes().splitlines() if path.is_file() else None
