"""Bring a course folder from the first release up to date. Hand-ins and the gradebook migrate as they are read."""

import ast
import json
import re
import sys
import tokenize
import tomllib
from pathlib import Path

from course_lib._files import write

_ENTRY = """\
try:
    from course_tools import configure_nbgrader
except ImportError as error:
    # nbgrader would log any other error, and go on to run submissions without the sandbox.
    raise SystemExit(f"Use the nbgrader in the course's own environment ({error}).") from error

configure_nbgrader(get_config(), __file__)  # noqa: F821
"""
_OURS = re.compile(r"course_tools\.grading|\bplugin\.switch_on\b")
KEPT = "before-upgrade"
_COMMENT = "# The repairs and guards: see docs/grading.md.\n"
_FIRST_STUDENT_PACKAGES = """
    cloudpickle formulaic ipykernel jupyterlab jupyterlab-myst matplotlib nbclient nbformat numpy pandas platformdirs
    polars pooch psutil pyarrow requests scipy statsmodels threadpoolctl tqdm
"""


def migrate(root: Path) -> None:
    """Make nbgrader_config.py name our one entry point, and keep every setting that is nbgrader's own."""
    config = root / "nbgrader_config.py"
    try:
        with tokenize.open(config) as file:
            lines = file.readlines()
        ours = [node for node in ast.parse("".join(lines)).body if _OURS.search(ast.unparse(node))]
    except (OSError, SyntaxError, ValueError):
        return  # Loading it will say what is wrong.
    if not any("switch_on" in ast.unparse(node) for node in ours):
        return
    for node in reversed(ours):
        lines[node.lineno - 1 : node.end_lineno] = [_ENTRY] if node is ours[0] else []
    write(root / KEPT / config.name, config.read_bytes())
    _keep_student_packages(root)
    # nbgrader would import these in place of the installed ones. In a clone, they may be the installed ones.
    for package in (
        ("course_lib", "course_tools")
        if not Path(__file__).resolve().is_relative_to(root.resolve() / "course_tools")
        else ()
    ):
        if (root / package).is_dir():
            (root / package).rename(root / KEPT / package)
    if (ignored := root / ".gitignore").is_file() and b"roster.csv" not in (listed := ignored.read_bytes()):
        write(ignored, listed + b"\n/roster.csv\n")
    # Last, since it is the sign that all of this has been done.
    write(config, "".join(lines).replace(_COMMENT, "").encode())
    print(
        "Updated nbgrader_config.py for this release. The installed package now does all the work, so the old file "
        f"and this folder's own course_lib and course_tools were moved to {KEPT}/.",
        file=sys.stderr,
    )


def _keep_student_packages(root: Path) -> None:
    """Those that the instructor added to the copy's pyproject.toml are now named in course.toml."""
    project, settings = root / "pyproject.toml", root / "course.toml"
    if project.is_file() and not settings.exists():
        course = tomllib.loads(project.read_text(encoding="utf-8-sig")).get("tool", {}).get("course", {})
        if added := sorted(set(course.get("student-packages", ())) - set(_FIRST_STUDENT_PACKAGES.split())):
            write(settings, f"student_packages = {json.dumps(added)}\n".encode())
