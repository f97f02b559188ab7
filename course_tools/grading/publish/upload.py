"""A platform's sheet with an assignment's final scores filled in, and nothing else that its importer would act on."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from course_tools.grading.store.results import Result, Results
from course_tools.project import CourseError
from course_tools.term import tables
from course_tools.term.person import Person, words
from course_tools.term.platforms import Platform, moodle
from course_tools.term.platforms.common import Column, read_number
from course_tools.term.tables import Table, number


@dataclass(frozen=True)
class Upload:
    content: bytes
    filled: int
    # By reason, who is not in it.
    left_out: dict[str, list[str]]
    remarks: list[str]


def fill(results: Results, platform: Platform, table: Table, wanted: str | None) -> Upload:
    rows, name = platform.people(table), results.assignment.name
    column, most = (
        _column(results, platform, table, wanted),
        sum(each.points for each in results.assignment.questions.values()),
    )
    if platform is moodle:
        _refuse_another_worksheet(results, table, rows)
    students = results.people.identify(list(rows.values()), name)
    names = Counter(person.name for person in rows.values())
    counts, by_person = Counter(students), {result.person: result for result in results.all}
    comma = table.separator == ";" or any(
        re.fullmatch(r"\d+,\d\d", row[at]) for row in table.rows for at in range(column.at, len(row))
    )
    comma &= not any(re.fullmatch(r"\d+\.\d\d", row[at]) for row in table.rows for at in range(column.at, len(row)))
    grades, left_out, changed, capped = {}, defaultdict(list), [], []
    for (at, person), student in zip(rows.items(), students, strict=True):
        result, there, label = (
            by_person.get(student or ""),
            table.rows[at][column.at],
            person.name or student or table.rows[at][0],
        )
        if reason := _reason(
            result, student is not None and counts[student] > 1, there, platform, bool(results.people.roster.people)
        ):
            left_out[reason].append(label if names[label] < 2 else f"{label} ({student or person.email or person.id})")
        elif result and result.excused:
            grades[at] = platform.EXCUSED
        elif result:
            score = round((result.score or 0) * (column.maximum / most if column.maximum and most else 1), 2)
            if platform is moodle and column.maximum and score > column.maximum:
                score = column.maximum
                capped.append(label)
            grades[at] = number(score).replace(".", "," if comma else ".")
            changed += [f"{label} ({there} → {grades[at]})"] if read_number(there) not in (None, score) else []
    for result in results.all:
        if result.filed and (not result.person or result.person not in counts):
            left_out["Handed in, but no row of the sheet is clearly theirs"].append(result.student)

    remarks = [f"The grades go to the column {table.header[column.at]!r}."]
    if column.maximum is None:
        remarks.append(f"The sheet gives no maximum, so the scores are out of {number(most)}.")
    elif column.maximum != most:
        remarks.append(f"The scores are scaled from {number(most)} points to the sheet's {number(column.maximum)}.")
    remarks += [f"Moodle takes no grade above its maximum, so that is what these get: {', '.join(capped)}."] * bool(
        capped
    )
    remarks += [f"These grades in the sheet change: {', '.join(changed)}."] * bool(changed)
    header, *body = platform.upload(table, column, grades)
    cells = [[cell if cell == "-" else tables.as_text(cell) for cell in row] for row in body]
    return Upload(table.encode([header, *cells]), len(grades), dict(left_out), remarks)


def _reason(result: Result | None, is_twice: bool, there: str, platform: Platform, has_roster: bool) -> str:
    if is_twice:
        return "Two rows of the sheet fit one student"
    if result is None:
        return "Not on the roster" if has_roster else "No hand-in is known to be theirs"
    if result.excused:
        return "" if platform.EXCUSED else f"Excused, which you enter in {platform.NAME} itself"
    if platform.EXCUSED and there.upper() == platform.EXCUSED:
        return f"Excused in {platform.NAME}"
    if not result.filed:
        return "Handed in nothing"
    return "In review" if result.doubts else "" if result.is_final else "Waiting for marks"


def _column(results: Results, platform: Platform, table: Table, wanted: str | None) -> Column:
    """Never the only one for being the only one: it may be another assignment's."""
    columns, assignment = [each for each in platform.columns(table) if each.maximum != 0], results.assignment
    if not columns:
        raise CourseError(
            f"{table.path.name} has no column for points: "
            f"create the assignment in {platform.NAME}, graded in points, and download the sheet again."
        )
    if platform is moodle:
        return columns[0]

    def spaced(text: str) -> str:
        return f" {' '.join(word.lstrip('0') or '0' for word in words(text))} "

    texts = [spaced(each) for each in ([wanted] if wanted else [assignment.name, assignment.title])]
    same = [each for each in columns if spaced(each.title) in texts or spaced(table.header[each.at]) in texts]
    holding = [
        each
        for each in columns
        if any(text in spaced(table.header[each.at] if wanted else each.title) for text in texts)
    ]
    if len(found := same or holding) != 1:
        listed = ", ".join(repr(table.header[each.at]) for each in found or columns)
        raise CourseError(
            f"{'Several columns fit' if found else 'No column fits'} {wanted or assignment.name!r} "
            f"in {table.path.name}: add `--column TEXT`, with a part of one of {listed}."
        )
    return found[0]


def _refuse_another_worksheet(results: Results, table: Table, rows: dict[int, Person]) -> None:
    """It does not name its assignment, but its participant numbers are that assignment's own."""
    people, name = results.people, results.assignment.name
    listed = {each for person in rows.values() for each in person.platform_ids}

    def ids(assignment: str) -> set[str]:
        return {
            each
            for student in people.filed
            for each in people.ids_of(student, assignment)
            if each.startswith("moodle:")
        }

    if not listed & ids(name):
        other = next((each for each in results.course.assignments() if listed & ids(each)), None)
        is_by_group = all(people.group_of(each, name) and each not in people.roster.people for each in results.entries)
        if other or (ids(name) and not is_by_group):
            raise CourseError(
                f"{table.path.name} is the worksheet of {other or 'another assignment'}, by its participant numbers: "
                f"download that of {name}."
            )
