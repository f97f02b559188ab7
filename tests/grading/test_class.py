"""A class with every accident, from the zips of both platforms. benchmarks/grading.py does this with 200."""

import csv
import re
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

    with zipfile.ZipFile(course.root / "grades/01-wine/moodle-feedback.zip") as archive:
        assert len(archive.namelist()) == len(students[1::2])
        page = archive.read("Smith, Jr._1001_assignsubmission_file_/feedback.html").decode()
        assert page == course.feedback("Smith, Jr._1001")

    plotted = [name for name, s in named.items() if s.points and s.to_mark == 5]
    assert plotted and all("data:image/png" in course.feedback(name) for name in plotted)
    report = (course.root / "grades/01-wine/report.html").read_text(encoding="utf-8")
    graded = [s for s in students if s.points]
    passed = round(100 * sum(s.points["descend"] > 0 for s in graded) / len(graded))
    assert re.search(rf"Question 6: [^%]*>{passed}%", report)
    assert "<code>" in report


def test_polars_arrow_and_a_child_process_work_in_the_sandbox(tmp_path):
    course = Course(tmp_path, "06-big-data")
    course.hand_in("sample", course.solution.read_bytes())
    row = course.grade()["sample"]
    assert (row["status"], float(row["score"]) + float(row["to_mark"])) == ("graded", float(row["max_score"]))
