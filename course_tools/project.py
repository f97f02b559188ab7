"""Where the course is and what its folders hold, and the error that every command shows its user."""

import functools
import json
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from course_lib._files import is_litter, write

# The files that came with the package: in the wheel, or else in the checkout.
SHIPPED = next(path for path in (Path(__file__).with_name("_course"), Path(__file__).parents[1]) if path.is_dir())


class CourseError(Exception):
    """A mistake that the user can mend. Its message is one sentence that names the remedy."""


def find_root() -> Path:
    """The course folder: the working folder or the nearest parent that holds the book and the solutions."""
    from course_tools import upgrade

    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "_toc.yml").is_file() and (folder / "solutions").is_dir():
            upgrade.migrate(folder)
            return folder
    raise CourseError("This is not a course folder: change to one, or create one with `course init DIR`.")


def nbgrader_config(root: Path) -> Any:
    """The settings that the course's nbgrader_config.py makes."""
    from traitlets.config import PyFileConfigLoader

    try:
        return PyFileConfigLoader("nbgrader_config.py", str(root)).load_config()
    except Exception as error:
        raise CourseError(f"nbgrader_config.py cannot be loaded ({error}): mend or restore it.") from error


def read_stored(path: Path, version: int) -> dict[str, Any]:
    """A JSON file of ours, which is empty until it has been written."""
    try:
        stored = json.loads(path.read_bytes())
        is_later = stored["version"] > version
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise CourseError(f"{path} is damaged: restore it from a backup.") from None
    if is_later:
        raise CourseError(f"{path} was written by a later release of the course: upgrade to that.")
    return stored


def write_stored(path: Path, version: int, **content: Any) -> None:
    write(path, json.dumps({"version": version, **content}, indent=1).encode())


class Course:
    """A course folder, laid out as its nbgrader settings say. It does not import nbgrader, which takes a second."""

    def __init__(self, root: Path, config: Any = None) -> None:
        self.root, self.config = root, nbgrader_config(root) if config is None else config
        self._settings = dict(self.config.CourseDirectory)
        self.db_url: str = self._settings.get("db_url") or f"sqlite:///{root / 'gradebook.db'}"
        self.id: str = self._settings.get("course_id", "")

    def directory(self, step: str) -> Path:
        """nbgrader's folder for "source", "release", "submitted", "autograded" or "feedback"."""
        return self.root / self._settings.get(f"{step}_directory", step)

    def folder(self, step: str, student: str, name: str) -> Path:
        structure = self._settings.get("directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}")
        step = self._settings.get(f"{step}_directory", step)
        return self.root / structure.format(nbgrader_step=step, student_id=student, assignment_id=name)

    def solution(self, name: str) -> Path:
        return self.folder("source", ".", name) / f"{name}.ipynb"

    def autograded(self, student: str, name: str) -> Path:
        return self.folder("autograded", student, name) / f"{name}.ipynb"

    def model(self, name: str) -> Path:
        """The solution as it ran, in the form of a notebook in autograded/."""
        return self.own / "models" / f"{name}.ipynb"

    def assignments(self) -> list[str]:
        return sorted(
            path.name for path in self.directory("source").glob("[!.]*") if self.solution(path.name).is_file()
        )

    def students(self, name: str = "") -> list[str]:
        """Those who have a folder in submitted/, or one for this assignment in that."""
        submitted = self.directory("submitted")
        found = sorted(each.name for each in os.scandir(submitted) if each.is_dir()) if submitted.is_dir() else []
        found = [each for each in found if not is_litter(Path(each))]
        return [each for each in found if not name or self.folder("submitted", each, name).is_dir()]

    @functools.cached_property
    def own(self) -> Path:
        """The folder for what the commands keep for themselves."""
        write(self.root / ".course" / ".gitignore", b"*\n")
        return self.root / ".course"

    def lock(self) -> AbstractContextManager[object]:
        """One run at a time works in a course. The system frees the lock however its holder ends."""
        import filelock

        held = filelock.FileLock(self.root / "gradebook.db.lock", is_singleton=True)
        try:
            return held.acquire(blocking=False)
        except filelock.Timeout:
            print("Another run is grading in this course. Waiting for it to finish.", file=sys.stderr)
            return held.acquire()
