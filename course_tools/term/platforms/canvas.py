"""Canvas: *Download Submissions*, and the gradebook's export and import."""

import math
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from course_tools.term.person import Person
from course_tools.term.platforms.common import Column, Download, HandIn, Placed, full_names, inner, read_maximum
from course_tools.term.tables import Table, plain

NAME, EXCUSED = "Canvas", "EX"
_QUIZ = re.compile(r"(?P<name>\D*?)_?(?P<user>[1-9]\d*)_question_\d+_(?P<file>\d+)_(?P<own>.+)")
_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<user>anon_[^\W_]+)_(?:(?P<file>\d+)_|(?=(?:text|link)\.html$))(?P<own>.+)"
)
# What follows the name. A group's name can hold the same pattern, and so can the file's own.
_AFTER_NAME = re.compile(
    r"(?=_(?P<late>LATE_|late_)?(?P<user>[1-9]\d*)_(?:(?P<file>[1-9]\d*)_|(?=(?:text|link)\.html$))(?P<own>.+))"
)
_WHO = ("student", "lastname", "firstname", "id", "sisuserid", "sisloginid", "integrationid", "rootaccount", "section")


@dataclass(frozen=True)
class _Reading:
    name: str
    user: str
    file: str
    own: str
    late: bool
    is_quiz: bool = False


def _readings(text: str) -> list[_Reading]:
    def reading(name: str, found: re.Match[str]) -> _Reading:
        late = bool(found.groupdict().get("late"))
        return _Reading(name, found["user"], found["file"] or "", found["own"], late, found.re is _QUIZ)

    if found := _QUIZ.fullmatch(text) or _ANONYMOUS.fullmatch(text):
        return [reading(found.groupdict().get("name", ""), found)]
    readings = [reading(text[: found.start()], found) for found in _AFTER_NAME.finditer(text)]
    return [each for each in readings if each.late][:1] or readings


def place(download: Download, paths: dict[int, PurePosixPath]) -> dict[int, Placed]:
    folders: dict[PurePosixPath, dict[int, list[_Reading]]] = defaultdict(dict)
    for at, path in paths.items():
        if readings := _readings(path.name):
            folders[path.parent][at] = readings
    placed: dict[int, Placed] = {}
    for folder, candidates in folders.items():
        chosen = _choose(download, candidates)
        is_a_class = (
            len({each.user for each in chosen.values()}) > 1 or len({each.parent for each in paths.values()}) == 1
        )
        if (is_a_class or not folder.parts) and _is_canvas(download, list(chosen.values())):
            placed |= _attempts(chosen, paths)
    return placed


def _is_known(download: Download, reading: _Reading) -> bool:
    return bool(download.known.sharing_an_id(Person(platform_ids=(f"canvas:{reading.user}",))))


def _choose(download: Download, candidates: dict[int, list[_Reading]]) -> dict[int, _Reading]:
    """Of several pairs of numbers: a known user's, else the one whose file number is like the others'."""
    sure = [math.log10(int(each[0].file)) for each in candidates.values() if len(each) == 1 and each[0].file]
    usual = statistics.median(sure) if sure else None

    def doubt(reading: _Reading) -> tuple[bool, float]:
        unusual = len(reading.user) < 3 if usual is None else round(abs(math.log10(int(reading.file or 1)) - usual), 1)
        return not _is_known(download, reading), unusual

    return {at: readings[0] if len(readings) == 1 else min(readings, key=doubt) for at, readings in candidates.items()}


def _is_canvas(download: Download, readings: list[_Reading]) -> bool:
    """People write such names too, as in hw_1_1001_ann.ipynb."""
    users = {(each.name, each.user) for each in readings}
    files = Counter(file for file, _ in {(each.file, each.name) for each in readings if each.file})
    if len(users) > len({user for _, user in users}) or max(files.values(), default=0) > 1:
        return False
    first = readings[0]
    is_a_pattern = download.is_nameless(first.name) or (len(first.user) < 3 and len(readings) > 1)
    return len(users) > 1 or not is_a_pattern or _is_known(download, first)


def _attempts(chosen: dict[int, _Reading], paths: dict[int, PurePosixPath]) -> dict[int, Placed]:
    by_user: dict[str, dict[int, _Reading]] = defaultdict(dict)
    for at, reading in chosen.items():
        by_user[reading.user][at] = reading
    placed = {}
    for user, readings in by_user.items():
        first, files = (
            next(iter(readings.values())),
            sorted(each.file.zfill(20) for each in readings.values() if each.file),
        )
        # A file keeps its number when anonymous grading ends.
        ids = (
            f"canvas{'' if user.isdigit() else '-anonymous'}:{user}",
            *(f"canvas-file:{int(each)}" for each in files),
        )
        who = Person("_".join(filter(None, [first.name, user])), first.name, platform_ids=ids)
        hand_in = HandIn(who, NAME, "".join(files[-1:]), late=any(each.late for each in readings.values()))
        for at, each in readings.items():
            # The importer takes the first two numbers in a name for the user and the file.
            address = f"{re.sub(r'[0-9_]', '', each.name) or 'group'}_{user}_{each.file}_{each.own}"
            address = "" if each.is_quiz or not each.file else address if user.isdigit() else paths[at].name
            placed[at] = Placed(hand_in, inner(each.own), address)
    return placed


def is_sheet(table: Table) -> bool:
    headings = [plain(each) for each in table.header]
    is_named = headings[:2] == ["student", "id"] or headings[:3] == ["lastname", "firstname", "id"]
    # A list of the instructor's own may have the same first headings.
    has_maxima = is_named and "section" in headings and bool(_points_possible(table))
    return is_named and (has_maxima or bool({"sisloginid", "sisuserid"} & set(headings)))


def people(table: Table) -> dict[int, Person]:
    names = table.values("Student")
    if table.column("Student") is None:
        names = full_names(table.values("FirstName"), table.values("LastName"))
    found = {}
    columns = zip(names, *map(table.values, ("ID", "SIS User ID", "SIS Login ID")), strict=True)
    for at, (name, user, number, login) in enumerate(columns):
        # The test student's login is a long code, and its name is in the course's language.
        is_test = name in ("Student, Test", "Test Student") or (not number and re.fullmatch(r"[0-9a-f]{40}", login))
        if (user := user.removesuffix(".0")).isdigit() and not is_test:
            name = " ".join(reversed(name.split(", ", 1)))
            found[at] = Person("", name, number, login, login * ("@" in login), platform_ids=(f"canvas:{user}",))
    return found


def _points_possible(table: Table) -> list[list[str]]:
    return [row for row, user in zip(table.rows, table.values("ID"), strict=True) if not user and row[0]][:1]


def columns(table: Table) -> list[Column]:
    (maxima,) = _points_possible(table) or [[""] * len(table.header)]
    titles = {at: re.fullmatch(r"(.+) \(\d+\)", heading) for at, heading in enumerate(table.header)}
    return [Column(at, title[1], read_maximum(maxima[at])) for at, title in titles.items() if title]


def upload(table: Table, column: Column, grades: dict[int, str]) -> list[list[str]]:
    """A blank cell would erase a grade, so there is no other assignment's column and no other student's row."""
    kept = [at for at, heading in enumerate(table.header) if plain(heading) in _WHO and at < column.at]
    rows = [(row, row[column.at]) for row in (table.header, *_points_possible(table))]
    rows += [(table.rows[at], grade) for at, grade in grades.items()]
    return [[*(row[at] for at in kept), last] for row, last in rows]
