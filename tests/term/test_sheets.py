"""Rosters as people save them, course.toml, and what an upload may and may not hold."""

import csv
import io
import json
import zipfile
from datetime import datetime, timedelta, timezone

import nbformat
import openpyxl
import pytest
from grading.courses import Course, as_bytes, needs_sandbox, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st
from term.platforms import PLATFORMS, Canvas, Moodle, Sample, encoded

from course_tools.grading import batch, sheets
from course_tools.project import CourseError
from course_tools.term import dates, roster
from course_tools.term import settings as rules
from course_tools.term.person import Person

ROWS = [
    ["Name", "Student ID", "E-mail"],
    ["Zoë Müller", "00123", "zoe@example.edu"],
    ["=Sum, Jr.", "7", "sum@example.edu"],
]
PEOPLE = [
    Person("zoe", "Zoë Müller", "00123", email="zoe@example.edu"),
    Person("sum", "=Sum, Jr.", "7", email="sum@example.edu"),
]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Spring term"], [], *ROWS]:
        sheet.append(row)
    sheet["B4"], sheet["B4"].number_format, sheet["B5"], sheet["A5"].data_type = 123, "00000", 7.0, "s"
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "plain": encoded(ROWS),
    "Excel in Europe": encoded(ROWS, "cp1252", delimiter=";"),
    "Unicode text": encoded(ROWS, "utf-16", delimiter="\t"),
    "a title and empty rows": encoded(
        [["Spring term; group 1"], [], ROWS[0], ["", "", ""], *ROWS[1:], []], "utf-8-sig"
    ),
    "capitals and blanks": encoded(
        [[f" {cell.upper()} " for cell in ROWS[0]], *([f" {cell}" for cell in row] for row in ROWS[1:])]
    ),
    "a row twice": encoded([*ROWS, ROWS[1]]),
    "xlsx": workbook(),
}


def read(tmp_path, content):
    (tmp_path / "nbgrader_config.py").touch()
    (tmp_path / "class").write_bytes(content)
    sheets.read_roster(tmp_path, tmp_path / "class")
    return roster.load(tmp_path)


@pytest.mark.parametrize("form", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == PEOPLE
    assert b"'=Sum" in (tmp_path / "roster.csv").read_bytes()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_platforms_sheet_is_a_roster(tmp_path, platform):
    people = read(
        tmp_path, PLATFORMS[platform]([Sample(1, "Zoë", "van Dijk"), Sample(2, "Zoë", "van Dijk")]).sheet("hw")
    )
    assert [(each.student, each.name) for each in people] == [("u0001", "Zoë van Dijk"), ("u0002", "Zoë van Dijk")]


def test_reading_again_adds_and_updates_and_keeps_the_instructors_edits(tmp_path):
    read(tmp_path, SAVED["plain"])
    path = tmp_path / "roster.csv"
    path.write_bytes(path.read_bytes().replace(b"zoe@example.edu,", b"zoe@example.edu,Team 1,,Sits in front"))
    path.write_bytes(path.read_bytes().replace(b"platform_ids", b"platform_ids,Notes"))
    people = read(tmp_path, b"first name,last name,id\nZoe,Kim,123\nNew,Comer,9\n")
    assert [(each.student, each.name, each.group) for each in people] == [
        ("zoe", "Zoe Kim", "Team 1"),
        ("sum", "=Sum, Jr.", ""),
        ("New Comer_9", "New Comer", ""),
    ]
    assert b"Team 1,,Sits in front" in path.read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header"),
        (b"name\nAnn Lee\n", "no header"),
        (b"name,id\n", "lists nobody"),
        (b"name,id\nAnn Lee,\n", "Row 2 .* no id"),
        (b"name,id\nLee, Ann,1\n", "Row 2 .* more cells"),
        (b"name,id\nAnn Lee,1\nBob Ray,1\n", "Two rows have the id 1"),
        (b"PK\x03\x04", "xlsx"),
        (b"\xd0\xcf\x11\xe0\x00\x00\x81\x00\x00", "neither text"),
    ],
)
def test_a_faulty_roster_is_named_and_nothing_is_written(tmp_path, content, message):
    with pytest.raises(CourseError, match=message):
        read(tmp_path, content)
    assert not (tmp_path / "roster.csv").exists()


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 1 March 2027, 11:10 PM",
        "Monday, March 1, 2027, 11:10\u202fPM",
        "Mar 1, 2027 1110 PM",
        "Montag, 1. März 2027, 23:10",
        "lundi 1 mars 2027, 23:10",
        "lunes, 1 de marzo de 2027, 23:10",
        "poniedziałek, 1 marca 2027, 23:10",
        "2027年 03月 1日(月曜日) 23:10",
    ],
)
def test_times_are_read_in_the_teachers_language(text):
    assert dates.read_all([text, "-"]) == [datetime(2027, 3, 1, 23, 10), None]


def test_a_date_that_could_be_two_is_not_read():
    assert dates.read_all(["01/02/2027 23:10"]) == [None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[late]\nper_dya = 0.1", "`late.per_dya` is no setting: did you mean `per_day`"),
        ("[late]\nper_day = 10", "`late.per_day` must be a share"),
        ("[late]\nseed = 1", "`late.seed` .* at the top"),
        ("late = 1", "`late` must be a table"),
        ("[assignments.dmeo]", "`assignments.dmeo` .* did you mean `demo`"),
        ("assignments.demo = 1", "`assignments.demo` must be tables"),
        ("[assignments.demo]\ndue = 2027-02-01", "`assignments.demo.due` must be .* offset"),
        ("[assignments.demo]\ndue = 2027-02-01T23:59:00", "`assignments.demo.due` must be .* offset"),
        ("[assignments.demo]\ndraft = 'yes'", "true or false"),
        ("[assignments.demo]\nweight = nan", "`assignments.demo.weight`"),
        ("[assignments.demo]\nexcused = 'ann'", "a list of students"),
        ("[assignments.demo]\nextensions = { ann = 2027-02-01T23:59:00Z }", "add `due`"),
        ("[assignments.demo\n", "line 1"),
    ],
)
def test_a_mistake_in_course_toml_names_its_key_and_the_remedy(tmp_path, text, message):
    (tmp_path / "solutions/demo").mkdir(parents=True)
    (tmp_path / "course.toml").write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match=message):
        rules.read(tmp_path)


@settings(derandomize=True)
@given(st.integers(-3000, 9000), st.integers(-12, 12))
def test_each_day_begun_after_the_grace_counts(minutes, offset):
    due = datetime(2027, 2, 1, 23, 59, tzinfo=timezone(timedelta(hours=offset)))
    time, days = due + timedelta(minutes=minutes), sum(minutes > 1440 * day for day in range(9)) * (minutes > 15)
    late = rules.Late(grace_minutes=15)
    assert late.days(time.replace(tzinfo=None), due) == late.days(time.astimezone(timezone(timedelta(0))), due) == days


STUDENTS = [Sample(n, "Sample", last) for n, last in enumerate(["Done", "Unmarked", "Damaged", "Absent", "=<b>Extra"])]


def graded(tmp_path, platform, maximum=9):
    course, platform = Course(tmp_path), platform(STUDENTS, maximum=maximum)
    for s in (0, 1, 2, 4):
        platform.hand_in(
            "demo", STUDENTS[s], b"{" if s == 2 else as_bytes(course.answered()), datetime(2026, 2, 3), late=s == 0
        )
    (tmp_path / "sheet.csv").write_bytes(platform.sheet("demo"))
    sheets.read_roster(tmp_path, tmp_path / "sheet.csv")
    course.grade(write_zip(tmp_path / "all.zip", platform.download("demo")))
    course.mark("u0000", "why", 2.5, "Good $x$.")
    course.mark("u0004", "why", 6)
    return course, platform


def fill(course, content=None, column=None):
    if content:
        (course.root / "sheet.csv").write_bytes(content)
    return sheets.fill_sheet(course.root, "demo", course.root / "sheet.csv", column)[0]


@needs_sandbox
def test_an_upload_holds_only_final_scores_and_says_whom_it_leaves_out(tmp_path):
    course, canvas = graded(tmp_path, Canvas)
    (tmp_path / "course.toml").write_text("late.per_day = 0.5\nassignments.demo.due = 2026-02-01T00:00:00Z", "utf-8")
    upload = fill(course)
    assert canvas.take("demo", upload.content) == {STUDENTS[0]: 7.5, STUDENTS[4]: 11}
    assert upload.left_out == {
        "Waiting for marks": ["Sample Unmarked"],
        "In review": ["Sample Damaged"],
        "Handed in nothing": ["Sample Absent"],
    }
    assert b"\n'=<b>Extra" in upload.content and "Canvas applies its own" in course.rows()["u0000"]["notes"]

    with zipfile.ZipFile(tmp_path / "grades/demo/canvas-feedback.zip") as archive:
        notebooks = {canvas.feedback_for("demo", name): archive.read(name) for name in archive.namelist()}
    for content in notebooks.values():
        nbformat.validate(json.loads(content))
    text = notebooks[STUDENTS[0]].decode()
    assert all(part in text for part in ("7.5 of 9", "Good $x$.", "return 2 * x")) and "987654" not in text

    # A column is never taken for being the only one, and an excusal in Canvas is not undone.
    renamed = canvas.sheet("Homework 1").replace(b"u0000;A;4,50;", b"u0000;A;4,50;EX")
    with pytest.raises(CourseError, match="No column fits.*--column.*'Homework 1 .8.'"):
        fill(course, renamed)
    assert canvas.take("Homework 1", fill(course, column="homework").content) == {STUDENTS[4]: 11}

    sheets.export_term(tmp_path)
    with (tmp_path / "grades/term.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[2:] for row in csv.reader(file)]
    assert cells[:5] == [["demo", "total"], ["7.5", "83.33"], ["waiting"] * 2, ["waiting"] * 2, ["missing", "0"]]
    assert "<b>Extra" not in (tmp_path / "grades/term.html").read_text(encoding="utf-8")

    (tmp_path / "course.toml").write_text("assignments.demo.excused = ['u001']", "utf-8")
    with pytest.raises(CourseError, match="`assignments.demo.excused` names 'u001'.* did you mean"):
        sheets.export_term(tmp_path)


@needs_sandbox
def test_moodles_maximum_worksheet_and_times(tmp_path):
    course, moodle = graded(tmp_path, Moodle, 18)
    assert moodle.take("demo", (upload := fill(course)).content) == {STUDENTS[0]: 15, STUDENTS[4]: 18}
    assert "scaled from 9 points to the sheet's 18" in upload.remarks[1] and "Extra" in upload.remarks[2]
    with pytest.raises(CourseError, match="worksheet of another assignment"):
        fill(course, moodle.sheet("other"))

    # The penalty is taken once, however often it is worked out.
    (tmp_path / "course.toml").write_text("late.per_day = 0.1\nassignments.demo.due = 2026-02-01T12:00:00Z", "utf-8")
    for _ in range(2):
        assert moodle.take("demo", fill(course, moodle.sheet("demo")).content)[STUDENTS[0]] == 11.4
        batch.grade(tmp_path, "demo", None, force=True)
    assert course.rows()["u0000"]["penalty"] == "1.8" and "<b>1.8</b>taken off" in course.feedback("u0000")

    course.solution.write_bytes(course.solution.read_bytes().replace(b"!= 4", b"!= 5"))
    with pytest.raises(CourseError, match="has changed since it was graded"):
        fill(course)


@needs_sandbox
def test_the_worksheet_names_those_who_were_marked_blind(tmp_path):
    course, moodle = Course(tmp_path), Moodle(STUDENTS[:2], maximum=9)
    (tmp_path / "class.csv").write_bytes(moodle.sheet("earlier"))
    sheets.read_roster(tmp_path, tmp_path / "class.csv")
    blind = f"Participant_{moodle.participant('demo', STUDENTS[1])}"
    path = write_zip(tmp_path / "all.zip", {f"{blind}_assignsubmission_file/demo.ipynb": course.answered()})
    assert course.grade(path)[blind]["status"] == "review"
    course.mark(blind, "why", 1)
    assert moodle.take("demo", fill(course, moodle.sheet("demo")).content) == {STUDENTS[1]: 6}
    assert list(course.rows()) == ["u0000", "u0001"]
