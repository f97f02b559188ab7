"""A class with every accident, from the zips of both platforms. benchmarks/grading.py does this with 200."""

import csv
import zipfile

from grading import classroom
from grading.courses import Course, needs_sandbox

pytestmark = needs_sandbox


def test_everyone_gets_the_grade_that_they_deserve(tmp_path):
    course = Course(tmp_path / "course", "01-wine", classroom.LIMITS)
    students = classroom.generate(course, len(classroom.ACCIDENTS) + 2, len(classroom.ACCIDENTS))
    named, members = {}, 0
    for style, half in (("canvas", students[::2]), ("moodle", students[1::2])):
        path = tmp_path / f"{style}.zip"
        named |= classroom.write_zip(path, half, style)
        original = path.read_bytes()
        rows = course.grade(path)
        assert path.read_bytes() == original
        with zipfile.ZipFile(path) as archive:
            members += len(archive.namelist())
    differences = classroom.differences(named, rows)
    assert not differences, "\n".join(differences)

    with (course.root / "grades/01-wine/files.csv").open(encoding="utf-8-sig", newline="") as file:
        assert sum(".zip/" not in row["file"] for row in csv.DictReader(file)) == members


def test_polars_arrow_and_a_child_process_work_in_the_sandbox(tmp_path):
    course = Course(tmp_path, "06-big-data")
    course.hand_in("solution", course.solution.read_bytes())
    row = course.grade()["solution"]
    assert (row["status"], float(row["score"]) + float(row["to_mark"])) == ("graded", float(row["max_score"]))
