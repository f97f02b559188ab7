"""roster.csv: the class, as read from a platform's sheet or any list of names. The instructor may edit it."""

import itertools
import re
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path

from course_lib._files import write
from course_tools.project import CourseError
from course_tools.term import platforms, tables
from course_tools.term.person import Directory, Person, as_folder
from course_tools.term.tables import Table

FILE = "roster.csv"
COLUMNS = [each.name for each in fields(Person)]
_HEADINGS = {
    "name": "name, full name, student name, student, display name, nom complet, nombre completo, vollständiger name",
    "first": "first name, first, given name, forename, first names, vorname, prénom, nombre, voornaam, nome",
    "last": "last name, last, surname, family name, nachname, nom, apellido, apellidos, achternaam, cognome, name",
    "id": "student id, id, id number, student number, student no, sid, sis user id, user id, matriculation number, "
    "matrikelnummer, number",
    "username": "username, user, login, login id, sis login id, netid, benutzername",
    "email": "email, email address, mail, emailadresse, adresse de courriel, courriel, correo",
    "group": "group, group name, team, gruppe, groupe, grupo",
}


def _table(root: Path) -> Table:
    if not (root / FILE).exists():
        return Table(root / FILE, COLUMNS, [], [])
    table = tables.read(root / FILE, lambda table: None not in (table.column("student"), table.column("name")))
    if table is None:
        raise CourseError(f"{FILE} has lost its header: make its first row {','.join(COLUMNS)}.")
    return table


def load(root: Path) -> list[Person]:
    table = _table(root)
    columns = [map(tables.from_text, table.values(name)) for name in COLUMNS]
    people = [Person(*row[:-1], platform_ids=tuple(row[-1].split())) for row in zip(*columns, strict=True)]  # type: ignore[misc]
    counts = Counter(person.student for person in people)
    for line, person in zip(table.lines, people, strict=True):
        if not person.student or counts[person.student] > 1 or re.search(r"^\.|[/\\\x00]", person.student):
            raise CourseError(
                f"Row {line} of {FILE} needs a `student` that no other row has, and that can name a folder: "
                f"write one, such as a user name, in place of {person.student!r}."
            )
    return people


def save(root: Path, people: list[Person]) -> None:
    """Columns that the instructor has added are kept."""
    table = _table(root)
    added = [at for at in range(len(table.header)) if at not in map(table.column, COLUMNS)]
    theirs = dict(zip(map(tables.from_text, table.values("student")), table.rows, strict=True))
    rows = [[*COLUMNS, *(table.header[at] for at in added)]]
    for each in people:
        notes = (tables.from_text(theirs[each.student][at]) if each.student in theirs else "" for at in added)
        rows.append([*(getattr(each, name) for name in COLUMNS[:-1]), " ".join(each.platform_ids), *notes])
    write(root / FILE, tables.write(rows))


def read_class(path: Path) -> tuple[Table, list[Person]]:
    """The people in a platform's sheet, or in any table with a name and an id, a user name or an address."""
    table = tables.read(path, lambda table: bool(platforms.of_sheet(table) or _is_a_list(table)))
    if table is None:
        raise CourseError(
            f"{path.name} has no header that says who is who: give it a column `name` (or `first name` and "
            "`last name`), and one called `id`, `username` or `email`."
        )
    platform = platforms.of_sheet(table)
    found = platform.people(table) if platform else dict(enumerate(_listed(table)))
    is_blind = platform and not any(person.name for person in found.values())
    for at, person in found.items():
        if not (person.name and (person.id or person.username or person.email or person.platform_ids)):
            lacks = "id, user name or address" if person.name else "name"
            remedy = "reveal the students' identities first" if is_blind else "add one, or delete the row"
            raise CourseError(f"Row {table.lines[at]} of {path.name} has no {lacks}: {remedy}.")
    if not found:
        raise CourseError(f"{path.name} lists nobody: name a file with a row for each student.")
    return table, list(found.values())


def _columns(table: Table) -> dict[str, int | None]:
    columns = {key: table.column(*names.split(", ")) for key, names in _HEADINGS.items()}
    if columns["email"] is None and table.rows:
        columns["email"] = next((at for at, cell in enumerate(table.rows[0]) if re.fullmatch(r"\S+@\S+", cell)), None)
    return columns


def _is_a_list(table: Table) -> bool:
    has = {key for key, at in _columns(table).items() if at is not None}
    return bool(("name" in has or {"first", "last"} <= has) and has & {"id", "username", "email"})


def _listed(table: Table) -> list[Person]:
    people, columns = [], _columns(table)
    for row in table.rows:
        cell = {key: "" if at is None else " ".join(tables.from_text(row[at]).split()) for key, at in columns.items()}
        first, last = cell.pop("first"), cell.pop("last")
        if first and last and (not cell["name"] or (cell["name"] == last and first not in last)):
            cell["name"] = f"{first} {last}"
        cell["name"] = cell["name"] or first or last
        # What a spreadsheet makes of an id that it takes for a number.
        cell["id"] = re.sub(r"^(\d+)[.,]0+$", r"\1", cell["id"].lstrip("'"))
        people.append(Person(**cell))  # type: ignore[arg-type]
    return people


def merge(roster: list[Person], read: list[Person], filed: list[Person]) -> list[Person]:
    """The roster with these people added or updated. Who is filed already keeps that name."""
    rows, known = {person.student: person for person in roster}, Directory(roster)
    # The same person can stand in a list twice, for two sections.
    read = list(dict.fromkeys(read))
    namesakes = Directory(replace(person, student=str(at)) for at, person in enumerate(read))
    first_filed: dict[str, str] = {}
    for earlier, found in zip(filed, namesakes.find_all(filed), strict=True):
        if found and earlier.student not in rows:
            first_filed.setdefault(found.student, earlier.student)
    taken, met = {student.casefold() for student in (*rows, *(each.student for each in filed))}, set[str]()
    for at, (person, row) in enumerate(zip(read, known.find_all(read), strict=True)):
        student = row.student if row else first_filed.get(str(at)) or _new_name(person, taken)
        facts = {"student": student, "id": person.id, "address": person.email, "user name": person.username}
        keys = {f"the {kind} {value.casefold()}" for kind, value in facts.items() if value} | {*person.platform_ids}
        if shared := keys & met:
            raise CourseError(f"Two rows have {min(shared)}, and differ otherwise: mend or delete one of them.")
        met |= keys
        rows[student] = rows.get(student, Person(student)).updated(person)
        taken.add(student.casefold())
    return list(rows.values())


def _new_name(person: Person, taken: set[str]) -> str:
    logins = [each.partition("@")[0] for each in (person.username, person.email) if each]
    number = person.id or next((each.partition(":")[2] for each in person.platform_ids), "")
    wishes = [*logins, f"{person.name}_{number}" if number else person.name]
    numbered = (f"{as_folder(wishes[0])} ({count})" for count in itertools.count(2))
    return next(wish for wish in itertools.chain(map(as_folder, wishes), numbered) if wish.casefold() not in taken)
