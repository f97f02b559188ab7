"""Moodle: *Download all submissions*, and the grading worksheet, whose headings are in the teacher's language."""

import re
from datetime import datetime
from pathlib import PurePosixPath

from course_tools.term import dates
from course_tools.term.person import Person, words
from course_tools.term.platforms.common import Column, Download, HandIn, Placed, first_matches, inner, read_number
from course_tools.term.tables import Table

NAME, EXCUSED = "Moodle", ""
# As a folder, or before the file's own name.
_FILE = re.compile(r"(?P<student>(?P<name>.*?)_(?P<id>\d+))_assignsubmission_[a-z]+_?(?P<own>.*)")
_IDENTIFIER = re.compile(r"(\D{5,}|[^\x00-\x7f]+ ?)(\d+)")
_DECIMAL = re.compile(r"\d+[.,]\d{2,5}")
_HIDDEN = {"participant", "participante", "partecipante", "teilnehmer in", "deelnemer"}
_NO_GROUP = re.compile(r"default|standa+rd|défaut|defecto|predefinito|padrão|not a member|more than one", re.IGNORECASE)


def place(download: Download, paths: dict[int, PurePosixPath]) -> dict[int, Placed]:
    found = first_matches(_FILE, paths)
    # In blind marking, everybody has the same name.
    ids, names = ({match[key] for match, _ in found.values()} for key in ("id", "name"))
    is_blind = len(names) == 1 and len(ids) > 2
    placed = {}
    for at, (match, below) in found.items():
        name = "" if is_blind or " ".join(words(match["name"].rpartition("-")[2])) in _HIDDEN else match["name"]
        who = Person(match["student"], name, platform_ids=(f"moodle:{match['id']}",))
        path = inner(match["own"], *below)
        address = f"{match['name'].replace('_', ' ')}_{match['id']}_assignsubmission_file_"
        placed[at] = Placed(HandIn(who, NAME), path if path.parts else PurePosixPath(match[0]), address)
    return placed


def _dated(table: Table) -> list[int]:
    """The columns of the last change to the submission and to the grade. Moodle writes "-" for never."""
    return [
        at
        for at in range(2, len(table.header))
        if all(row[at] == "-" or re.search(r"\d{4}.*\d[:.h]\d\d", row[at][:80]) for row in table.rows)
    ]


def is_sheet(table: Table) -> bool:
    if len(table.header) < 5 or not table.rows or _IDENTIFIER.fullmatch(table.header[0]):
        return False
    prefixes = {found and found[1] for row in table.rows for found in [_IDENTIFIER.fullmatch(row[0])]}
    return len(prefixes) == 1 and None not in prefixes and bool(_dated(table))


def _ids(table: Table) -> list[str]:
    return [f"moodle:{re.sub(r'[^0-9]', '', row[0])}" for row in table.rows]


def people(table: Table) -> dict[int, Person]:
    mail = next(
        (at for at in range(len(table.header)) if any(re.fullmatch(r"\S+@\S+", row[at]) for row in table.rows)), None
    )
    # A blind worksheet has the status where the name would be.
    is_blind = (
        mail is None
        and table.column("Full name") is None
        and 2 * len({row[1] for row in table.rows}) <= len(table.rows) + 1
    )
    groups = table.values("Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep")
    facts = zip(table.rows, _ids(table), groups, table.values("ID number"), table.values("Username"), strict=True)
    return {
        at: Person(
            name="" if is_blind else row[1],
            id=number,
            username=username,
            email="" if mail is None else row[mail],
            group="" if _NO_GROUP.search(group) else group,
            platform_ids=(key,),
        )
        for at, (row, key, group, number, username) in enumerate(facts)
    }


def times(table: Table) -> dict[str, datetime]:
    """When each participant last handed in."""
    dated = _dated(table)
    found = dates.read_all([row[dated[0]] for row in table.rows]) if len(dated) > 1 else []
    return {key: time for key, time in zip(_ids(table), found, strict=False) if time}


def columns(table: Table) -> list[Column]:
    """The grade stands before the maximum, which is the last column with one number in every row."""
    named = table.column("Maximum Grade")
    for at in reversed(range(2, _dated(table)[0])) if named is None else [named]:
        values = {row[at] for row in table.rows}
        if len(values) == 1 and (maximum := values.pop()) and (_DECIMAL.fullmatch(maximum) or maximum.isdigit()):
            return [Column(at - 1, "", read_number(maximum))]
    return []


def upload(table: Table, column: Column, grades: dict[int, str]) -> list[list[str]]:
    """The columns after the grade's date hold feedback, which the importer would set as well."""
    end = _dated(table)[-1] + 1
    rows = [[*table.rows[at][: column.at], grade, *table.rows[at][column.at + 1 : end]] for at, grade in grades.items()]
    return [table.header[:end], *rows]
