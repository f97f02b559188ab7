"""grades.csv and files.csv."""

from typing import Any

from course_tools.grading.store.results import Result, Results
from course_tools.term import tables

COLUMNS = ["student", "status", "score", "max_score", "to_mark", "notes"]


def row(result: Result) -> list[Any]:
    return [result.student, result.status, result.score, result.max_score, result.to_mark, " ".join(result.notes)]


def grades_table(results: Results) -> bytes:
    """It has a column for the penalty where a late rule applies."""
    has_penalty = bool(results.rules.due and results.settings.late.per_day) or any(each.penalty for each in results.all)
    rows: list[list[Any]] = [[*COLUMNS, *results.assignment.questions, *["penalty"] * has_penalty, "name"]]
    for result in results.all:
        points = (each.earned for each in result.points.values())
        rows.append([*row(result), *points, *[result.penalty] * has_penalty, result.name])
    return tables.write(rows)


def files_table(results: Results, nobodys: dict[str, str]) -> bytes:
    fates = {"": nobodys} | {student: entry.record.files for student, entry in results.entries.items()}
    rows = [[student, name, str(fate)] for student in fates for name, fate in sorted(fates[student].items())]
    return tables.write([["student", "file", "fate"], *rows])
