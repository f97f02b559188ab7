import zipfile
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_tools.grading import export, intake, layout, students, submission
from course_tools.project import CourseError


def owners(*paths, zipped=True):
    found = students.owners(list(map(PurePosixPath, paths)), "hw", zipped)
    return [(owner.student, str(owner.path), owner.late) for owner in found.values()]


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("path", "student", "file", "late"),
    [
        ("lastfirst_123_456_hw.ipynb", "lastfirst_123", "hw.ipynb", False),
        ("lastfirst_LATE_123_456_hw_1_2_b-1.ipynb", "lastfirst_123", "hw_1_2_b-1.ipynb", True),
        ("last_first_123_456_hw.ipynb", "last_first_123", "hw.ipynb", False),
        ("LATE_anon_Ab3dE_456_hw.ipynb", "anon_Ab3dE", "hw.ipynb", True),
        ("lastfirst_123_text.html", "lastfirst_123", "text.html", False),
        ("submissions/lastfirst_123_456_hw.ipynb", "lastfirst_123", "hw.ipynb", False),
        ("First Last_77_assignsubmission_file/hw.ipynb", "First Last_77", "hw.ipynb", False),
        ("First Last_77_assignsubmission_file_/a/hw.ipynb", "First Last_77", "a/hw.ipynb", False),
        ("First Last_77_assignsubmission_file_hw.ipynb", "First Last_77", "hw.ipynb", False),
        ("Participant_77_assignsubmission_onlinetext/onlinetext.html", "Participant_77", "onlinetext.html", False),
        ("a[1]/hw (1).ipynb", "a[1]", "hw (1).ipynb", False),
        ("a[1]/hw/hw.ipynb", "a[1]", "hw.ipynb", False),
        ("Smith, Jr..ipynb", "Smith, Jr.", "hw.ipynb", False),
        ("first.last.ipynb.txt", "first.last", "first.last.ipynb.txt", False),
        ("E\u0301tudiante.ipynb", "\u00c9tudiante", "hw.ipynb", False),
    ],
)
def test_whose_a_file_is(path, student, file, late):
    assert owners(path) == [(student, file, late)]


def test_the_folder_at_the_top_of_a_zip_is_no_student():
    found = owners("all/one.ipynb", "all/two/x.ipynb", "all/.DS_Store", "__MACOSX/all/._one.ipynb")
    assert [student for student, _, _ in found] == ["one", "two"]
    assert {student for student, _, _ in owners("one/hw.ipynb", "one/hw (1).ipynb")} == {"one"}


@settings(derandomize=True, deadline=None)
@given(st.sets(st.text("aA _\t\n[*", min_size=1, max_size=3), min_size=2))
def test_different_folders_stay_different_students(names):
    found = owners(*(f"{name}/hw.ipynb" for name in names))
    assert len({student for student, _, _ in found}) == len(names)


@pytest.mark.parametrize("member", ["../outside.ipynb", "/outside.ipynb", "a\\..\\..\\outside", "C:\\outside"])
def test_a_zip_with_a_path_that_leaves_it_is_refused_whole(course, tmp_path, member):
    path = write_zip(tmp_path / "all.zip", {"a/demo.ipynb": "{}", member: "{}"})
    with pytest.raises(CourseError, match="leads out"):
        intake.take_in(course.coursedir, "demo", path)
    assert not (course.root / "submitted").exists()


def test_sizes_are_limited(course, tmp_path, monkeypatch):
    path = write_zip(tmp_path / "all.zip", {"small/demo.ipynb": "{}", "large/demo.ipynb": bytes(5000)})
    monkeypatch.setattr(submission, "MAX_BYTES", 1000)
    intake.take_in(course.coursedir, "demo", path)
    small, large = (submission.read(layout.submitted(course.coursedir, s, "demo")) for s in ("small", "large"))
    assert (small.files, large.files, large.problems) == ({"demo.ipynb": b"{}"}, {}, [submission.TOO_LARGE])

    monkeypatch.setattr(intake, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(CourseError, match="more than"):
        intake.take_in(course.coursedir, "demo", path)


@pytest.mark.parametrize(("name", "message"), [("none", "There is no"), ("cut.zip", "refused"), ("in", "holds no")])
def test_input_that_is_no_batch(course, name, message):
    course.inbox.mkdir()
    (course.root / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(CourseError, match=message):
        intake.take_in(course.coursedir, "demo", course.root / name)


def test_loose_files_in_submitted_are_not_passed_over(course):
    course.hand_in("a", b"{}")
    course.inbox.rename(course.root / "submitted")
    with pytest.raises(CourseError, match="folder of their own"):
        intake.take_in(course.coursedir, "demo", course.root / "submitted")


def test_links_empty_folders_and_litter_are_accounted_for(course):
    (course.inbox / "empty").mkdir(parents=True)
    (course.inbox / "link").mkdir()
    (course.inbox / "link/demo.ipynb").symlink_to(course.solution)
    (course.inbox / ".DS_Store").touch()
    assert list(intake.take_in(course.coursedir, "demo", course.inbox)) == [".DS_Store"]
    assert layout.students(course.coursedir, "demo") == ["empty", "link"]
    link = submission.read(layout.submitted(course.coursedir, "link", "demo"))
    assert (link.files, link.fates) == ({}, {"link/demo.ipynb": submission.NO_FILE})


def test_the_instructors_mending_lasts_until_the_student_hands_in_something_else(course):
    course.hand_in("a", b"first")
    copy = layout.submitted(course.coursedir, "a", "demo") / "demo.ipynb"
    intake.take_in(course.coursedir, "demo", course.inbox)
    copy.write_bytes(b"mended")
    intake.take_in(course.coursedir, "demo", course.inbox)
    assert copy.read_bytes() == b"mended"
    course.hand_in("a", b"second")
    intake.take_in(course.coursedir, "demo", course.inbox)
    assert copy.read_bytes() == b"second"


def test_names_stay_text_in_a_spreadsheet():
    assert (
        export.table([["=1+1", "Smith, Jr.", "É", "@a", "3.5"]]) == "\ufeff'=1+1,\"Smith, Jr.\",É,'@a,3.5\r\n".encode()
    )


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("pattern", ["all/hw-{}.ipynb", "all/hw-{}/hw.ipynb", "download/all/hw-{}/hw.ipynb"])
def test_a_class_in_one_folder_is_not_one_student(pattern, zipped):
    found = owners(*map(pattern.format, range(6)), zipped=zipped)
    assert [student for student, _, _ in found] == [f"hw-{number}" for number in range(6)]
