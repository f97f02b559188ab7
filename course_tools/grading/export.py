"""Grades and feedback in the forms that other programs take."""

import csv
import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from course_tools.grading import assignment, files
from course_tools.grading.results import Result, number, results

COLUMNS = ["student", "status", "score", "max_score", "to_mark", "notes"]


def table(rows: Iterable[Iterable[str]]) -> bytes:
    """CSV in which text stays text. Without the byte order mark, Excel garbles accents."""
    text = io.StringIO()
    for row in rows:
        csv.writer(text).writerow(f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _row(result: Result) -> list[str]:
    totals = map(number, (result.score, result.max_score, result.to_mark))
    return [result.student, result.status, *totals, " ".join(result.notes)]


def grades_table(found: list[Result], questions: list[str]) -> bytes:
    rows = [[*_row(result), *(number(result.points[name].earned) for name in questions)] for result in found]
    return table([COLUMNS + questions, *rows])


def files_table(found: list[Result], nobodys: dict[str, str]) -> bytes:
    fates = {"": nobodys} | {result.student: result.record.files for result in found}
    rows = [[student, name, str(fate)] for student in fates for name, fate in sorted(fates[student].items())]
    return table([["student", "file", "fate"], *rows])


def moodle_zip(pages: dict[str, Path]) -> bytes:
    """Each student's page, in the folder by which Moodle's upload of feedback files knows that student."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for student, path in pages.items():
            archive.write(path, f"{student}_assignsubmission_file_/feedback.html")
    return packed.getvalue()


class Export(ExportPlugin):
    """`nbgrader export`, which by itself writes 0 for a file that it could not read and quotes no name."""

    def export(self, gradebook: Gradebook) -> None:
        coursedir = self.parent.coursedir
        rows = [["assignment", *COLUMNS]]
        for name in map(str, self.assignment or assignment.names(coursedir)):
            for result in results(coursedir, assignment.load(coursedir, name)):
                if not self.student or result.student in map(str, self.student):
                    rows.append([name, *_row(result)])
        files.write(Path(self.to or "grades.csv"), table(rows))
