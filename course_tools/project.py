"""Where the course is, and the error that every command shows its user."""

from pathlib import Path


class CourseError(Exception):
    """A mistake that the user can mend. Its message is one sentence that names the remedy."""


def find_root() -> Path:
    """The course folder: the working folder or the nearest parent that holds the book and the solutions."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "_toc.yml").is_file() and (folder / "solutions").is_dir():
            return folder
    raise CourseError("This is not a course folder: change to one, or create one with `course init DIR`.")
