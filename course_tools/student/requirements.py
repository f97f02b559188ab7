"""A student's share of the project's pinned requirements."""

import importlib.metadata
import re
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name as canonical

from course_lib.notebook.starting import LATER
from course_tools.project import SHIPPED, CourseError
from course_tools.student.launcher import environment
from course_tools.student.wheel import PYPROJECT
from course_tools.term import settings

# A pin, and below it the indented comment in which the compiler lists the packages that need it.
PIN = re.compile(r"^(?P<line>(?P<name>[\w.-]+)==.*)\n(?P<via>(?:[ \t]+#.*\n)*)", re.MULTILINE)


def files(root: Path) -> dict[str, bytes]:
    """The requirements files of students.zip, by name."""
    pins = list(PIN.finditer((SHIPPED / "requirements.txt").read_text(encoding="utf-8") + "\n"))
    if not all(pin["via"] for pin in pins):
        raise CourseError(
            "requirements.txt does not say which package needs each pin: "
            "compile it again from pyproject.toml, with its `# via` comments."
        )
    ours = PYPROJECT["tool"]["course"]
    basic = _closure(ours["library-packages"] + ours["student-packages"], pins)
    added = _as_installed(settings.read(root).student_packages, basic)

    def file(purpose: str, names: set[str], *more: str) -> bytes:
        lines = [f"# {purpose}", *(pin["line"] for pin in pins if pin["name"] in names), *more]
        return "".join(f"{line}\n" for line in lines).encode()

    first = file("What `python start.py` installs at first.", basic, *added.values())
    return {environment.REQUIREMENTS: first} | {
        environment.LATER.format(module): file(
            f"Installed when a notebook first imports {module}.", _closure(packages, pins) - basic - added.keys()
        )
        for module, packages in LATER.items()
    }


def packages(root: Path) -> set[str]:
    """The names of all that students get."""
    return {name for content in files(root).values() for name in re.findall(r"(?m)^[\w.-]+", content.decode())}


def _as_installed(packages: list[str], present: set[str]) -> dict[str, str]:
    """A line for each of the instructor's own packages and all that they need, at the versions that grade here."""
    lines: dict[str, str] = {}
    pending: list[tuple[str, Marker | None]] = [(name, None) for name in packages]
    while pending:
        given, marker = pending.pop()
        if (name := canonical(given)) in present or name in lines or (marker and "extra" in str(marker)):
            continue
        if marker and not marker.evaluate():
            lines[name] = f"{name} ; {marker}"
            continue
        try:
            lines[name] = f"{name}=={importlib.metadata.version(name)}"
        except (importlib.metadata.PackageNotFoundError, ValueError):
            raise CourseError(
                f"In course.toml, `student_packages` needs {given!r}, which is not installed here, where it would be "
                f"graded: give only its name, and run `pip install {given}`."
            ) from None
        pending += [(each.name, each.marker) for each in map(Requirement, importlib.metadata.requires(name) or ())]
    return dict(sorted(lines.items()))


def _closure(packages: list[str], pins: list[re.Match[str]]) -> set[str]:
    """These packages and all that they need, on any system."""
    names = set(packages)
    if unpinned := names - {pin["name"] for pin in pins}:
        raise CourseError(
            f"requirements.txt has no pin for {', '.join(sorted(unpinned))}, which students get: "
            "add it to the dependencies and compile the pins again."
        )
    while more := {pin["name"] for pin in pins if names.intersection(pin["via"].split())} - names:
        names |= more
    return names
