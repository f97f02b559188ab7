"""Whose a file is, in every layout, with and without a roster. Nothing is run."""

import pytest
from grading.courses import as_bytes, multiplying, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st

from course_tools.grading import sheets
from course_tools.grading.intake import download, submission
from course_tools.grading.intake.versions import History
from course_tools.project import CourseError
from course_tools.term.people import People

# Sample students.
ROSTER = """name,id,username,email
Ann Lee,1001,alee,ann.lee@example.edu
Bob van Dijk,00123,b_dijk,bob@example.edu
Jane Doe,20270001,jdoe,jdoe@example.edu
Jane Doe,20270002,jdoe2,jdoe2@example.edu
Zoë Müller,1005,zmuller,zoe@example.edu
"""
TIME = "2027-02-01-23-10-05"
GRADESCOPE = """
submission_111:
  :submitters:
  - {":name": Ann Lee, ":sid": "1001", ":email": ann.lee@example.edu}
  :created_at: 2027-02-01 22:10:05.000000000 Z
submission_112:
  :submitters:
  - {":name": Bob van Dijk, ":sid": 00123, ":email": bob@example.edu}
"""


def enrol(course, text=ROSTER):
    (course.root / "class.csv").write_text(text, encoding="utf-8")
    sheets.read_roster(course.root, course.root / "class.csv")


def take(course, *paths, source="all.zip", **options):
    """The students that these files give, each with their files. A notebook's content differs with its path."""
    contents = {path: course.answered(why=path) if ".ipynb" in path else path for path in paths}
    contents |= {path: GRADESCOPE for path in paths if path.endswith(".yml")}
    download.take_in(course.project, course.task, write_zip(course.root / source, contents), **options)
    folders = {
        each: course.project.folder("submitted", each, course.name) for each in course.project.students(course.name)
    }
    return {student: sorted(submission.read(folder).files) for student, folder in folders.items()}


def owners(course):
    return People(course.project).owners(course.name, course.project.students(course.name))


# The paths, and the students without and with the roster.
LAYOUTS = {
    "canvas": (
        ["leeann_51_900_demo.ipynb", "vandijkbob_LATE_52_901_hw_1_2.ipynb"],
        "leeann_51|vandijkbob_52",
        "alee|b_dijk",
    ),
    "canvas, wrapped": (["submissions/leeann_51_900_demo.ipynb"], "leeann_51", "alee"),
    "canvas, text": (["leeann_51_text.html"], "leeann_51", "alee"),
    "canvas, an id in the file's name": (["leeann_5101_90001_20271234_demo.ipynb"], "leeann_5101", "alee"),
    "canvas, quiz": (
        ["lee_ann51_question_7_900_demo.ipynb", "van_dijk_bob52_question_7_901_demo.ipynb"],
        "lee_ann_51|van_dijk_bob_52",
        "alee|b_dijk",
    ),
    "moodle": (
        ["Ann Lee_77_assignsubmission_file/demo.ipynb", "Zoe\u0308 Müller_78_assignsubmission_file_/demo.ipynb"],
        "Ann Lee_77|Zoë Müller_78",
        "alee|zmuller",
    ),
    "moodle, flat": (["Ann Lee_77_assignsubmission_file_demo.ipynb"], "Ann Lee_77", "alee"),
    "blackboard": (
        [f"HW_1_{user}_attempt_{TIME}{end}" for user in ("alee", "b_dijk") for end in ("_demo.ipynb", ".txt")],
        "alee|b_dijk",
        "alee|b_dijk",
    ),
    "brightspace": (
        [
            "41-9 - Ann Lee - Feb 1, 2027 1110 PM/demo.ipynb",
            "42-9 - Bob van Dijk - Feb 1, 2027 905 AM - demo.ipynb",
            "index.html",
        ],
        "Ann Lee_41|Bob van Dijk_42",
        "alee|b_dijk",
    ),
    "gradescope": (
        [
            f"assignment_5_export/{each}"
            for each in ("submission_111/demo.ipynb", "submission_112/a.ipynb", "submission_metadata.yml")
        ],
        "ann.lee|bob",
        "alee|b_dijk",
    ),
    "ilias": (
        ["Blatt 1/Abgaben/Lee_Ann_alee_7/demo.ipynb", "Blatt 1/Abgaben/Doe_Jane_jdoe2_8/demo.ipynb"],
        None,
        "alee|jdoe2",
    ),
    "openolat": (
        ["Lee_Ann_alee/demo.ipynb", "Doe_Jane_jdoe/demo.ipynb", "results.xlsx", "solutions/demo.ipynb"],
        "Doe_Jane_jdoe|Lee_Ann_alee",
        "alee|jdoe",
    ),
    "shared drive": (
        ["Homework/Ann Lee - demo (1).ipynb", "Homework/Copy of hw1_20270002.ipynb"],
        "Ann Lee - demo (1)|Copy of hw1_20270002",
        "alee|jdoe2",
    ),
    "a named shared drive": (["Statistics/annlee.ipynb", "Statistics/ZOE_MULLER_final.ipynb"], None, "alee|zmuller"),
    "late": (
        ["late/alee/demo.ipynb", "late/jdoe/demo.ipynb", "zmuller/demo.ipynb"],
        "alee|jdoe|zmuller",
        "alee|jdoe|zmuller",
    ),
    "not canvas": (["hw_1_1001_ann.ipynb", "hw_1_00123_bob.ipynb"], "hw_1_00123_bob|hw_1_1001_ann", "alee|b_dijk"),
    "one student's zip": (["alee/homework.ipynb", "alee/plot.png"], "alee", "alee"),
    "nbgrader's": (["alee/demo/demo.ipynb", "__MACOSX/._alee", "README.txt"], "alee", "alee"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("has_roster", [False, True])
def test_each_layout_gives_its_students_or_a_question(course, layout, has_roster):
    paths, *expected = LAYOUTS[layout]
    if has_roster:
        enrol(course)
    if expected[has_roster] is None:
        with pytest.raises(CourseError, match="(?s)two ways.*--level"):
            take(course, *paths)
        assert not (course.root / "submitted").exists()
    else:
        assert "|".join(take(course, *paths)) == expected[has_roster]
        assert None not in owners(course).values()


def test_a_question_is_answered_by_a_level_or_a_student(course):
    assert list(take(course, *LAYOUTS["ilias"][0], level=3)) == ["Doe_Jane_jdoe2_8", "Lee_Ann_alee_7"]
    assert take(course, "x/mine.ipynb", "x/yours.ipynb", student="kim")["kim"] == ["x/mine.ipynb", "x/yours.ipynb"]


def test_one_students_folder_is_that_student_or_a_question(course):
    folder = course.hand_in("Ann Lee", course.answered()).parent
    for source in (folder, folder / "demo.ipynb"):
        with pytest.raises(CourseError, match="--student STUDENT"):
            download.take_in(course.project, course.task, source)
    enrol(course)
    for source in (folder, folder / "demo.ipynb"):
        download.take_in(course.project, course.task, source)
        assert course.project.students() == ["alee"]


def test_a_students_whole_folder_with_the_chapters_in_it_is_one_student(course):
    chapters = {f"kim/chapters/{name}.ipynb": {"cells": []} for name in "abcdefg"}
    path = write_zip(course.root / "all.zip", {**chapters, "kim/mine.ipynb": course.answered(), "lou/demo.ipynb": "{}"})
    download.take_in(course.project, course.task, path)
    assert course.project.students() == ["kim", "lou"]


@pytest.mark.parametrize("pattern", ["all/hw-{}.ipynb", "stats/hw-{}/demo.ipynb", "download/stats/hw-{}/demo.ipynb"])
def test_a_class_in_one_folder_is_not_one_student(course, pattern):
    assert list(take(course, *map(pattern.format, range(6)))) == [f"hw-{number}" for number in range(6)]


@pytest.mark.parametrize(
    "path",
    [
        "Jane Doe.ipynb",
        "Mary Ann Lee.ipynb",
        "ann.ipynb",
        "alee_and_jdoe.ipynb",
        "doejane_60_900_demo.ipynb",
        "Jane Doe_77_assignsubmission_file/demo.ipynb",
        "41-9 - Jane Doe - Feb 1, 2027 1110 PM/demo.ipynb",
    ],
)
def test_a_name_that_fits_no_row_or_two_is_nobodys(course, path):
    enrol(course)
    take(course, path, "zmuller.ipynb")
    assert sorted(owners(course).values(), key=str) == [None, "zmuller"]


def test_two_with_one_name_are_not_the_one_on_the_roster(course):
    enrol(course)
    assert len(take(course, *(f"Ann Lee_{number}_assignsubmission_file/demo.ipynb" for number in (7, 8)))) == 2
    assert set(owners(course).values()) == {None}


def test_a_namesake_who_hands_in_later_is_not_merged(course):
    take(course, "Ann Lee_7_assignsubmission_file/demo.ipynb")
    assert list(take(course, "Ann Lee_8_assignsubmission_file/demo.ipynb")) == ["Ann Lee_7", "Ann Lee_8"]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("leeann_51_900_demo.ipynb", "kimann_51_950_demo.ipynb"),
        ("anon_Ab3dE_900_demo.ipynb", "leeann_51_900_demo.ipynb"),
        ("Participant_77_assignsubmission_file/demo.ipynb", "Ann Lee_77_assignsubmission_file/demo.ipynb"),
        ("41-9 - Ann Lee - Feb 1, 2027 1110 PM/demo.ipynb", "41-9 - Ann Kim - Feb 2, 2027 110 AM/demo.ipynb"),
    ],
)
def test_a_new_or_revealed_name_is_the_same_student(course, first, later):
    assert list(take(course, first)) == list(take(course, later))


def test_moodles_students_are_the_same_in_the_next_assignment_blind_or_not(course):
    take(course, "Ann Lee_7_assignsubmission_file/demo.ipynb", "Kim Lou_8_assignsubmission_file/demo.ipynb")
    second = course.another("second", multiplying(3))
    second.answered = lambda why: {"cells": [*second.released.cells, {"cell_type": "raw", "source": why}]}
    assert list(
        take(second, "Ann Lee_17_assignsubmission_file/a.ipynb", "Participant_18_assignsubmission_file/a.ipynb")
    ) == ["Ann Lee_7", "Participant_18"]
    take(second, "Kim Lou_18_assignsubmission_file/a.ipynb")
    assert owners(second) == {"Ann Lee_7": "Ann Lee_7", "Participant_18": "Kim Lou_8"}


def test_a_roster_that_comes_later_keeps_the_names_that_are_filed(course):
    take(course, "leeann_51_900_demo.ipynb", "jdoe2.ipynb")
    enrol(course)
    assert list(People(course.project).roster.people) == ["leeann_51", "b_dijk", "jdoe", "jdoe2", "zmuller"]


def test_a_canvas_groups_numbers_are_not_the_users(course):
    found = take(
        course, "team_7_5101_90001_demo.ipynb", "team_12_3_5102_90007_01_demo.ipynb", "solo_5103_90004_demo.ipynb"
    )
    assert found == {"solo_5103": ["demo.ipynb"], "team_12_3_5102": ["01_demo.ipynb"], "team_7_5101": ["demo.ipynb"]}


def test_the_latest_attempt_counts_whatever_the_order_of_the_downloads(course):
    paths = [f"HW_alee_attempt_2027-02-0{day}-10-00-00_day{day}.ipynb" for day in (2, 3, 1)]
    take(course, *paths[:2])
    assert take(course, paths[2]) == {"alee": ["day3.ipynb"]}
    assert len(History(course.project, "alee", "demo").versions) == 3


def test_a_download_of_another_assignment_is_refused_before_anything_is_written(course):
    other = course.another("other", multiplying(3, 4))
    path = write_zip(
        course.root / "all.zip", {"a.ipynb": course.answered(), "b.ipynb": course.released, "c.ipynb": other.released}
    )
    with pytest.raises(CourseError, match="2 of the 3 .* not other .*Two functions"):
        download.take_in(course.project, other.task, path)
    assert not (course.root / "submitted").exists()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sets(st.text("aA _\t\n[*", min_size=1, max_size=3), min_size=2, max_size=6))
def test_different_folders_stay_different_students_and_find_theirs_again(tmp_path_factory, demo, names):
    course = type(demo.project)(tmp_path_factory.mktemp("names"), demo.project.config)
    path = write_zip(course.root / "all.zip", {f"{name}/demo.ipynb": name for name in names})
    for _ in range(2):
        download.take_in(course, demo.task, path, level=1)
        assert len(course.students("demo")) == len(names)


@pytest.mark.parametrize("member", ["../outside.ipynb", "/outside.ipynb", "a\\..\\..\\outside", "C:\\outside"])
def test_a_zip_with_a_path_that_leaves_it_is_refused_whole(course, member):
    with pytest.raises(CourseError, match="leads out"):
        take(course, "a/demo.ipynb", member)
    assert not (course.root / "submitted").exists()


def test_sizes_are_limited(course, tmp_path, monkeypatch):
    path = write_zip(tmp_path / "all.zip", {"small/demo.ipynb": "{}", "large/demo.ipynb": bytes(5000)})
    monkeypatch.setattr(submission, "MAX_BYTES", 1000)
    download.take_in(course.project, course.task, path)
    small, large = (History(course.project, each, "demo").settle() for each in ("small", "large"))
    assert (small.files, large.files, large.problems) == ({"demo.ipynb": b"{}"}, {}, [submission.TOO_LARGE])

    monkeypatch.setattr(download, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(CourseError, match="more than"):
        download.take_in(course.project, course.task, path)


@pytest.mark.parametrize(("name", "message"), [("none", "There is no"), ("cut.zip", "refused"), ("in", "holds no")])
def test_input_that_is_no_batch(course, name, message):
    course.inbox.mkdir()
    (course.root / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(CourseError, match=message):
        download.take_in(course.project, course.task, course.root / name)


def test_loose_files_in_submitted_are_not_passed_over(course):
    course.hand_in("a", b"{}")
    course.inbox.rename(course.root / "submitted")
    with pytest.raises(CourseError, match="folder of their own"):
        download.take_in(course.project, course.task, course.root / "submitted")


def test_links_empty_folders_and_litter_are_accounted_for(course):
    (course.inbox / "empty").mkdir(parents=True)
    (course.inbox / "link").mkdir()
    (course.inbox / "link/demo.ipynb").symlink_to(course.solution)
    (course.inbox / ".DS_Store").touch()
    assert list(download.take_in(course.project, course.task, course.inbox).nobodys) == [".DS_Store"]
    assert course.project.students("demo") == ["empty", "link"]
    link = History(course.project, "link", "demo").settle()
    assert (link.files, link.fates) == ({}, {"link/demo.ipynb": submission.NO_FILE})


def test_a_students_file_cannot_set_the_time_of_handing_in(course):
    stamp = "HW_alee_attempt_2027-02-09-10-00-00_timestamp.txt"
    path = write_zip(course.root / "all.zip", {stamp: "2027-01-01 00:00:00 UTC", stamp[:-13] + "demo.ipynb": "{"})
    download.take_in(course.project, course.task, path)
    history = History(course.project, "alee", "demo")
    (history.folder / "demo.ipynb").write_bytes(as_bytes(course.answered()))
    history.settle()
    assert (history.graded, history.receipt()["time"]) == (2, "2027-02-09T10:00:00")
