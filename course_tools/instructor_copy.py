"""An instructor's own copy of the course: its content and settings. The code stays in the installed package."""

import secrets
import shutil
import tempfile
from pathlib import Path

from course_lib._files import read_tree
from course_tools.project import SHIPPED, CourseError
from course_tools.student.wheel import PYPROJECT

_SETTINGS = """\
# The term's rules. docs/term.md explains each. Keep this file private.
seed = {seed}

# [late]
# per_day = 0.1
# grace_minutes = 15

# [assignments.01-wine]
# due = 2027-02-01T23:59:00+01:00
# weight = 2
# draft = false
# extensions = {{ "jdoe" = 2027-02-04T23:59:00+01:00 }}
# excused = ["asmith"]
"""
_README = """\
# Your copy of Linear Models

It holds the book, the solutions and your settings, so keep it private. The `course` command and `course_lib` come from
the installed package, `linear-models-course`. On another computer, install it in a virtual environment with
`pip install`, from the same wheel or git URL as here. Upgrading that package brings its fixes to this copy too.

Start with the [instructor's guide](docs/instructor-guide.md).
"""


def write(target: Path) -> None:
    """`target` must be empty or new. A failure leaves it as it was."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise CourseError(f"{target} is not an empty folder: name an empty or a new one.")
    files = {"README.md": _README.encode(), "course.toml": _SETTINGS.format(seed=secrets.randbelow(2**63)).encode()}
    for name in PYPROJECT["tool"]["course"]["contents"]:
        if (part := SHIPPED / name).is_dir():
            files |= {f"{name}/{file}": content for file, content in read_tree(part).items()}
        else:
            files[name] = part.read_bytes()
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            for name, content in files.items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(content)
            for part in list(Path(scratch).iterdir()):
                shutil.move(part, target / part.name)
    except OSError as error:
        raise CourseError(f"{target} cannot be written ({error.strerror or error}): name another folder.") from error
