"""Brightspace: an assignment's *Download*, and *Export Grades*, which has other ids than the download."""

import re
from pathlib import PurePosixPath

from course_tools.term import dates
from course_tools.term.person import Person
from course_tools.term.platforms.common import (
    Column,
    Download,
    HandIn,
    Placed,
    first_matches,
    full_names,
    inner,
    read_number,
)
from course_tools.term.tables import Table

NAME, EXCUSED = "Brightspace", ""
# As a folder, or before the file's own name. A group's name may stand before the student's.
_FILE = re.compile(
    r"(?P<id>\d+)-\d+ - (?:.+? - )??(?P<name>(?:(?! - ).)+?) ?- "
    r"(?P<time>[^-]*\d{4},? \d{1,2}[:h]?\d\d(?:\s[AaPp]\.?[Mm]\.?)?)(?: - (?P<own>.+))?"
)
_COLUMN = re.compile(r"(?P<title>.+) Points Grade(?: *<.*?MaxPoints: *(?P<most>[\d.,]+).*>)?", re.IGNORECASE)
_END = "End-of-Line Indicator"


def place(download: Download, paths: dict[int, PurePosixPath]) -> dict[int, Placed]:
    found = first_matches(_FILE, paths)
    texts = sorted({match["time"] for match, _ in found.values()})
    times, placed = dict(zip(texts, dates.read_all(texts), strict=True)), {}
    for at, (match, below) in found.items():
        who = Person(f"{match['name']}_{match['id']}", match["name"], platform_ids=(f"brightspace:{match['id']}",))
        # Attempts whose times cannot be read cannot be put in order, and so are taken together.
        time = times[match["time"]]
        placed[at] = Placed(
            HandIn(who, NAME, time.isoformat() if time else "", time), inner(match["own"] or "", *below)
        )
    return placed


def is_sheet(table: Table) -> bool:
    return table.column(_END) is not None and table.column("OrgDefinedId", "Username") is not None


def people(table: Table) -> dict[int, Person]:
    names = full_names(table.values("First Name"), table.values("Last Name"))
    facts = enumerate(zip(names, *map(table.values, ("OrgDefinedId", "Username", "Email")), strict=True))
    return {
        at: Person("", name, number.removeprefix("#"), user.removeprefix("#"), email)
        for at, (name, number, user, email) in facts
    }


def columns(table: Table) -> list[Column]:
    found = {at: _COLUMN.fullmatch(heading) for at, heading in enumerate(table.header)}
    return [Column(at, match["title"], read_number(match["most"] or "")) for at, match in found.items() if match]


def upload(table: Table, column: Column, grades: dict[int, str]) -> list[list[str]]:
    kept = [at for at in map(table.column, ("OrgDefinedId", "Username")) if at is not None]
    header = [*(table.header[at] for at in kept), table.header[column.at], _END]
    return [header] + [[*(table.rows[row][at] for at in kept), grade, "#"] for row, grade in grades.items()]
