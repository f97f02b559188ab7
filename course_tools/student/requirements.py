"""A student's share of the project's pinned requirements."""

import re
import tomllib
from pathlib import Path

from course_tools.project import CourseError
from course_tools.student.launcher.commands import LARGE_DATA_REQUIREMENTS, REQUIREMENTS

# A pin, and below it the indented comment in which the compiler lists the packages that need it.
PIN = re.compile(r"^(?P<line>(?P<name>[\w.-]+)==.*)\n(?P<via>(?:[ \t]+#.*\n)*)", re.MULTILINE)


def files(root: Path) -> dict[str, bytes]:
    """The two requirements files of students.zip, by name."""
    pins = list(PIN.finditer((root / "requirements.txt").read_text(encoding="utf-8") + "\n"))
    if not all(pin["via"] for pin in pins):
        raise CourseError(
            "requirements.txt does not say which package needs each pin: "
            "compile it again from pyproject.toml, with its `# via` comments."
        )
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["course"]
    basic = _closure(settings["student-packages"], pins)
    large = _closure(settings["student-large-data-packages"], pins) - basic

    def file(purpose: str, names: set[str]) -> bytes:
        lines = [f"# {purpose}", *(pin["line"] for pin in pins if pin["name"] in names)]
        return "".join(f"{line}\n" for line in lines).encode()

    return {
        REQUIREMENTS: file("What the chapters and assignments need. `python start.py` installs it.", basic),
        LARGE_DATA_REQUIREMENTS: file("For Part IV. `python start.py large-data` adds it.", large),
    }


def _closure(packages: list[str], pins: list[re.Match[str]]) -> set[str]:
    """These packages and all that they need, on any system."""
    names = set(packages)
    if unpinned := names - {pin["name"] for pin in pins}:
        raise CourseError(
            f"requirements.txt has no pin for {', '.join(sorted(unpinned))}, which [tool.course] in "
            "pyproject.toml gives to students: add it to the dependencies and compile the pins again."
        )
    while more := {pin["name"] for pin in pins if names.intersection(pin["via"].split())} - names:
        names |= more
    return names
