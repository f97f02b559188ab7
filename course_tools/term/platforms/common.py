"""What the platforms' readers give and take."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from course_tools.project import CourseError
from course_tools.term.person import FILLER, Directory, Person, words


@dataclass(frozen=True)
class HandIn:
    """One attempt of one person."""

    who: Person
    platform: str = ""
    # It tells one attempt from the next, and sorts them.
    attempt: str = ""
    # In the course's zone.
    time: datetime | None = None
    late: bool = False


@dataclass(frozen=True)
class Placed:
    """Whose a file of a download is."""

    hand_in: HandIn
    # Among the student's files. None for a file that the platform made.
    path: PurePosixPath | None
    # The name under which the platform takes feedback on it.
    address: str = ""


@dataclass(frozen=True)
class Download:
    assignment: str
    # The names of the folder that holds it, and of the zip, the folder or the file itself.
    names: tuple[str, ...]
    paths: dict[int, PurePosixPath]
    read: Callable[[int], bytes]
    known: Directory

    @property
    def filler(self) -> frozenset[str]:
        numbers = [word.lstrip("0") for word in words(self.assignment) if word.isdigit()]
        return FILLER | {*words(self.assignment), *numbers}

    def is_nameless(self, text: str) -> bool:
        """Whether the name of a file or a folder says nothing of whose it is."""
        parts = words(re.sub(r" ?\(\d+\)", "", text))
        return set(parts) <= self.filler and not "".join(parts).isdigit() and bool(parts)


@dataclass(frozen=True)
class Column:
    """One that takes an assignment's grades."""

    at: int
    title: str
    maximum: float | None


def first_matches(
    pattern: re.Pattern[str], paths: dict[int, PurePosixPath]
) -> dict[int, tuple[re.Match[str], tuple[str, ...]]]:
    """For each path with a part that fits the pattern, the first such match and the parts below it."""
    found = {}
    for at, path in paths.items():
        for depth, part in enumerate(path.parts):
            if match := pattern.fullmatch(part):
                found[at] = match, path.parts[depth + 1 :]
                break
    return found


def inner(*parts: str) -> PurePosixPath:
    """A student's file would be hidden, and so passed over, if its own name started with a point."""
    return PurePosixPath(parts[0].lstrip("."), *parts[1:])


def read_maximum(text: str) -> float | None:
    if text and read_number(text) is None:
        raise CourseError(
            f"The sheet gives {text!r} as an assignment's points: download it again, and leave it as it is."
        )
    return read_number(text)


def full_names(first: Iterable[str], last: Iterable[str]) -> list[str]:
    return [f"{one} {other}".strip() for one, other in zip(first, last, strict=True)]


def read_number(text: str) -> float | None:
    """With a decimal point or comma, and perhaps the other between thousands."""
    found = re.fullmatch(r"(\d[\d.,\s]*?)(?:[.,](\d{1,2}|\d{4,}))?", text.strip())
    return float(f"{re.sub(r'[^0-9]', '', found[1])}.{found[2] or 0}") if found else None
