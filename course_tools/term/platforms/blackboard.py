"""Blackboard: *Assignment File Download*, and the Grade Center's *Work Offline*."""

import os
import re
from datetime import datetime
from pathlib import PurePosixPath

from course_tools.term.person import Person
from course_tools.term.platforms.common import Column, Download, HandIn, Placed, full_names, inner, read_number
from course_tools.term.tables import Table

NAME, EXCUSED = "Blackboard", ""
# The head is TITLE_USERNAME, and both can hold underscores. A file without a name of its own is the receipt.
_FILE = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<own>.+)|\.txt)")
_RECEIPT = re.compile(r"[^:\n]+: *(?P<name>.*?) *\((?P<user>[^()\n]+)\) *\r?$", re.MULTILINE)
_COLUMN = re.compile(r"(?P<title>.*?) *(?:\[[^\[\]]*?(?P<most>\d[\d.,]*)[^\[\]]*\])? *\|\d+")
_WHO = ("Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability")


def place(download: Download, paths: dict[int, PurePosixPath]) -> dict[int, Placed]:
    found = {at: match for at, path in paths.items() if (match := _FILE.fullmatch(path.name))}
    heads = sorted({match["head"] for match in found.values()})
    names, titles = {}, set()
    for at, match in found.items():
        receipt = None if match["own"] else _RECEIPT.match(download.read(at)[:500].decode("utf-8-sig", "replace"))
        if receipt and match["head"].endswith(f"_{receipt['user']}"):
            names[receipt["user"]] = receipt["name"]
            titles.add(match["head"].removesuffix(receipt["user"]))
    shared = os.path.commonprefix(heads).rpartition("_")[0] + "_"

    def username(head: str) -> str:
        """By the title in a receipt, else by a known user name, else by what all the names start with."""
        by_title = [head.removeprefix(title) for title in titles if head.startswith(title)]
        ends = [head[cut.end() :] for cut in re.finditer("_", head)]
        known = [end for end in ends if download.known.find(Person(username=end))]
        return [*by_title, *known, head.removeprefix(shared) if shared != "_" else ends[-1]][0]

    users, placed = {head: username(head) for head in heads}, {}
    for at, match in found.items():
        user = users[match["head"]]
        try:
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            continue
        hand_in = HandIn(Person(user, names.get(user, ""), username=user), NAME, time.isoformat(), time)
        placed[at] = Placed(hand_in, inner(match["own"]) if match["own"] else None)
    return placed


def is_sheet(table: Table) -> bool:
    has_grades = any(_COLUMN.fullmatch(heading) for heading in table.header)
    return len(table.header) > 3 and (has_grades or None not in map(table.column, _WHO))


def people(table: Table) -> dict[int, Person]:
    """By position, since the headings are in the teacher's language."""
    last, first, users, numbers = ([row[at] for row in table.rows] for at in range(4))
    if _COLUMN.fullmatch(table.header[3]):
        numbers = [""] * len(users)
    facts = enumerate(zip(full_names(first, last), numbers, users, strict=True))
    return {
        at: Person("", name, number, user) for at, (name, number, user) in facts if not user.endswith("_previewuser")
    }


def columns(table: Table) -> list[Column]:
    found = {at: _COLUMN.fullmatch(heading) for at, heading in enumerate(table.header)}
    return [Column(at, match["title"], read_number(match["most"] or "")) for at, match in found.items() if match]


def upload(table: Table, column: Column, grades: dict[int, str]) -> list[list[str]]:
    """The importer knows the column by the number in its heading."""
    start = columns(table)[0].at
    return [[*table.header[:start], table.header[column.at]]] + [
        [*table.rows[at][:start], each] for at, each in grades.items()
    ]
