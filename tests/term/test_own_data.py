"""Data of one's own, in a small assignment such as an instructor might write: from the seed to the grade."""

import io
import json
import zipfile

import nbformat
import pytest
from grading.courses import ROOT, Course, cell
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib import own_data
from course_lib._scoring import report
from course_lib.checks import CheckFailed
from course_tools import drawing, releasing
from course_tools.grading import batch
from course_tools.grading.store.gradebook import Book
from course_tools.marking.desk import Desk
from course_tools.project import CourseError
from course_tools.student import bundle, exercises

SEED = 4_815_162_342_108_000
SCRIPT = b"""
import pandas as pd

SETS = 200


def draw(rng):
    mean = rng.uniform(0, 1000)
    return pd.DataFrame({"y": rng.normal(mean, 0.01, 5).round(2)}), {"mean": mean}, f"The true mean is {mean}."
"""
TEST = """
from course_lib import checks

@checks.question("guess")
def _check(check):
    got = check.call()
    ### BEGIN HIDDEN TESTS
    check.hide()
    check.that(abs(got - own_data.truth()["mean"]) < 0.1, "That is not the mean.")
    ### END HIDDEN TESTS
"""
ROSTER = """student,name,id,username,email,group
ann,Sample Ann,00417,aa1,Ann.A@example.edu,
bob,Sample Bob,00418,bb2,bob@example.edu,
cat,Sample Cat,00419,cc3,cat@example.edu,
dan,Sample Dan,00420,dd4,dan@example.edu,Pair
eve,Sample Eve,00421,ee5,eve@example.edu,Pair
fay,Sample Fay,00422,ff6,fay@example.edu,
gus,Sample Gus,00423,gg7,gus@example.edu,
hal,Sample Hal,00424,hh8,hal@example.edu,
ida,Sample Ida,00425,ii9,ida@example.edu,
jon,Sample Jon,00426,jj0,jon@example.edu,
"""
PRIVATE, PRACTICE = own_data.Edition("mean", SCRIPT, SEED), own_data.Edition("mean", SCRIPT)


def labelled(new, name, source, points=0, is_answer=False):
    label = {"grade_id": name, "grade": bool(points), "solution": is_answer, "locked": not is_answer}
    label |= {"schema_version": 3, "task": False} | ({"points": points} if points else {})
    return new(source, id=name, metadata={"nbgrader": label})


def lines(student, edition):
    return f"STUDENT_ID = {student!r}\nDATA_CODE = {edition.of(student).code!r}"


@pytest.fixture
def course(tmp_path):
    solution = "### BEGIN SOLUTION\n{}\n### END SOLUTION".format
    setup = 'from course_lib import own_data\ndata = own_data.load("mean-data.json", STUDENT_ID, DATA_CODE)'
    cells = [
        labelled(new_code_cell, "my-id", solution(lines("example", PRACTICE)), is_answer=True),
        labelled(new_code_cell, "setup", setup),
        labelled(new_code_cell, "guess", solution("def guess():\n    return data.y.mean()"), is_answer=True),
        labelled(new_code_cell, "guess-test", TEST, 2),
        new_markdown_cell("## Why? (1 point)", id="ask"),
        labelled(new_markdown_cell, "why", solution("It is unbiased."), 1, is_answer=True),
    ]
    demo = Course(tmp_path / "course")
    (demo.root / "solutions/mean/hidden").mkdir(parents=True)
    (demo.root / "solutions/mean/hidden/draw.py").write_bytes(SCRIPT)
    (demo.root / "_toc.yml").write_text("format: jb-book\nroot: index\n")
    (demo.root / "index.md").write_text("# A book\n")
    (demo.root / "_config.yml").write_bytes((ROOT / "_config.yml").read_bytes())
    set_seed(demo, SEED)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return demo.another("mean", new_notebook(cells=cells, metadata=kernel))


def set_seed(course, seed):
    (course.root / "course.toml").write_text(f"seed = {seed}\n" * bool(seed) + "[assignments.demo]\ndraft = true\n")


def work(course, student, edition=PRIVATE, guess="data.y.mean()"):
    answers = {"my-id": lines(student, edition), "guess": f"def guess():\n    return {guess}", "why": "Because."}
    return course.answered(answers)


def release(course):
    said = []
    releasing.release(course.root, said.append)
    return " ".join(said)


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}


def test_only_the_instructors_zip_has_the_private_data_and_no_kit_has_a_truth(course, tmp_path):
    assert "private data" in release(course)
    handed_out = unzipped((course.root / "dist/students.zip").read_bytes())
    on_the_site = unzipped(bundle.students_zip(course.root, {}, exercises.released(course.root)))
    assert handed_out["mean-data.json"] == PRIVATE.files()["mean-data.json"]
    assert on_the_site["mean-data.json"] == PRACTICE.files()["mean-data.json"] != handed_out["mean-data.json"]
    assert exercises.stale(course.root) == []
    for secret in (str(SEED), str(json.loads(PRIVATE[0].truth)["mean"]), "The true mean"):
        assert not any(secret.encode() in content for content in handed_out.values())

    # A student's own check needs nothing but the tables beside the notebook.
    (tmp_path / "mean-data.json").write_bytes(handed_out["mean-data.json"])
    nbformat.write(work(course, "aa1"), tmp_path / "mean.ipynb")
    assert "2 of 2 automatic points, for the form of the answers only" in str(report.check(tmp_path / "mean.ipynb"))

    course.hand_in("ann", work(course, "ann"))
    for seed in (SEED + 1, None):
        set_seed(course, seed)
        for command in (course.grade, lambda: release(course)):
            with pytest.raises(CourseError, match="no longer those that you released"):
                command()
    (course.root / ".course/drawn/mean.json").unlink()
    assert "PUBLIC PRACTICE" in release(course)
    assert unzipped((course.root / "dist/students.zip").read_bytes())["mean-data.json"] == on_the_site["mean-data.json"]
    course.hand_in("bob", work(course, "bob", PRACTICE))
    rows = course.grade()
    assert rows["ann"]["status"] == "review" and "no seed" in rows["bob"]["notes"]


def test_each_is_scored_on_their_own_data_and_what_is_odd_goes_to_review(course):
    (course.root / "roster.csv").write_text(ROSTER)
    friends_number = json.loads(PRIVATE.of("417").truth)["mean"]
    switched = work(course, "ii9", guess=friends_number)
    cell(switched, "my-id").source += f"\nexec({lines('417', PRIVATE)!r})"
    handed_in = {
        "ann": work(course, " 417 "),
        "bob": work(course, "BOB@Example.edu", guess=friends_number),
        "cat": work(course, "aa1"),
        "dan": work(course, "ee5"),
        "fay": work(course, "ff6", PRACTICE),
        "gus": work(course, "nobody"),
        "hal": work(course, "hh8", own_data.Edition("mean", SCRIPT, SEED + 1)),
        "ida": switched,
        "jon": course.released,
    }
    for student, notebook in handed_in.items():
        course.hand_in(student, notebook)
    rows = course.grade()
    assert {student: (row["status"], row["guess-test"]) for student, row in rows.items()} == {
        "ann": ("graded", "2"),
        "bob": ("graded", "0"),
        "cat": ("review", "2"),
        "dan": ("graded", "2"),
        "eve": ("graded", "2"),
        "fay": ("review", "2"),
        "gus": ("review", "2"),
        "hal": ("review", "0"),
        "ida": ("graded", "0"),
        "jon": ("graded", "0"),
    }
    for student, note in {"cat": "'aa1' is ann", "fay": "practice kit", "gus": "roster", "hal": "seed"}.items():
        assert note in rows[student]["notes"]

    truth = PRIVATE.of("bob").note
    stored = json.loads(course.project.autograded("bob", "mean").read_bytes())["cells"]
    shown = [each["metadata"]["course"] for each in stored if truth in each["source"]]
    assert shown == [{"role": "for marker", "heading": "Why?"}]
    assert "That is not the mean." in course.feedback("bob") and truth not in course.feedback("bob")
    with Book(course.project) as book:
        desk = Desk(course.project, book, "mean")
        [question] = desk.state()["questions"]
        hands = {result.filed: hand for hand, result in desk.hands.items()}
        assert truth in desk.answer(hands["bob"], "why")["truth"]
        # All wrote the same words, but the same words about other data are another answer.
        assert [hands["bob"]] in [group for _, group in question["groups"]]

    assert batch.accept(course.root, "mean", "cat").status == "graded"
    (course.root / "roster.csv").write_text(ROSTER.replace("gg7", "nobody"))
    assert course.grade()["gus"]["status"] == "graded"


def test_without_a_roster_an_id_that_two_have_used_is_shown_and_no_answer_can_read_its_truth(course):
    for student, typed in {"ann": "ann", "bob": "Ann", "cat": "7", "dan": "007", "eve": "8"}.items():
        course.hand_in(student, work(course, typed))
    course.hand_in("fay", work(course, "fay", guess='own_data.truth()["mean"]'))
    rows = course.grade()
    assert [student for student, row in rows.items() if row["status"] == "review"] == ["bob", "cat", "dan", "fay"]
    assert "Without a roster" in rows["eve"]["notes"] and rows["fay"]["guess-test"] == "0"


def test_a_seed_that_could_be_guessed_is_refused(course):
    set_seed(course, 582201934)
    assert drawing.Sets(course.project, course.task).is_private
    set_seed(course, 2027)
    with pytest.raises(CourseError, match=r"could guess .* put `seed = \d{13,}`"):
        release(course)
    assert not (course.root / "dist").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"rng.uniform", b"rng.unicorn", "fails in line 8"),
        (b"SETS = 200", b"", "needs a number `SETS`"),
        (b"rng.uniform", b"__import__('random').uniform", "other data each time"),
    ],
)
def test_a_faulty_script_is_named(course, old, new, message):
    (course.root / "solutions/mean/hidden/draw.py").write_bytes(SCRIPT.replace(old, new))
    with pytest.raises(CourseError, match=message):
        release(course)


@pytest.mark.parametrize(
    ("kit", "student", "code", "told"),
    [
        (PRIVATE, " ", "", "Type your id"),
        (PRIVATE, "ann", "", f'DATA_CODE = "{PRIVATE.of("ann").code}"'),
        (PRACTICE, "ann", "", "PRACTICE data"),
        (PRIVATE, "ann", PRACTICE.of("ann").code, "Your code is from the practice kit"),
        (PRACTICE, "ann", PRIVATE.of("ann").code, "Unzip your instructor's"),
        (PRIVATE, "bob", PRIVATE.of("ann").code, "changed your id"),
    ],
)
def test_a_student_is_told_what_to_type(tmp_path, monkeypatch, kit, student, code, told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mean-data.json").write_bytes(kit.files()["mean-data.json"])
    with pytest.raises(CheckFailed) as failure:
        own_data.load("mean-data.json", student, code)
    assert told in f"{failure.value} {failure.value.detail}"


@settings(derandomize=True, deadline=None)
@given(
    st.from_regex(r"[a-z1-9][a-z0-9.]{0,9}", fullmatch=True), st.text(" \t\xa0\u200b", max_size=2), st.integers(0, 3)
)
def test_an_id_picks_the_same_data_however_it_is_typed(plain, blank, zeros):
    assert PRIVATE.of(f"{blank}{'0' * zeros}{blank.join(plain.upper())}@Example.edu{blank}") == PRIVATE.of(plain)
