"""What an instructor does between two downloads, and what the marker and the student then see."""

import base64
import io
import zipfile

import nbformat
import numpy as np
import pytest
from grading.courses import RIGHT, Course, cell, demo, labelled, multiplying, needs_sandbox, write_zip
from matplotlib.image import imsave
from nbformat.v4 import new_code_cell

from course_tools.grading import batch, sheets
from course_tools.project import CourseError
from course_tools.term import tables

pytestmark = needs_sandbox


def totals(row):
    return row["status"], row["score"], row["to_mark"]


def test_a_mend_outlasts_the_next_download_and_keeps_its_lateness_and_its_way_back(course, capsys):
    damaged = {"kimlou_LATE_51_900_demo.ipynb": "{", "Lou Ann_77_assignsubmission_file/demo.ipynb": "{"}
    path = write_zip(course.root / "all.zip", damaged)
    for student in course.grade(path):
        course.hand_in(student, course.answered())
    course.grade()
    rows = course.grade(path)
    assert {student: row["score"] for student, row in rows.items()} == {"Lou Ann_77": "5", "kimlou_51": "5"}
    assert "late" in rows["kimlou_51"]["notes"] and "Another version" in capsys.readouterr().out
    with zipfile.ZipFile(course.root / "grades/demo/moodle-feedback.zip") as archive:
        assert archive.read("Lou Ann_77_assignsubmission_file_/feedback.html").decode() == course.feedback("Lou Ann_77")

    assert "* 2: taken in" in course.run("course", "versions", "demo", "Lou Ann")
    course.run("course", "versions", "demo", "kimlou_51", "--use", 1)
    assert totals(course.rows()["kimlou_51"]) == ("review", "", "9")


def test_a_review_can_be_ended_until_the_work_changes(course):
    course.hand_in("paper", b"%PDF 1", "scan.pdf")
    course.grade()
    course.mark("paper", "double-test", 2)
    assert totals(course.grade()["paper"]) == ("review", "2", "7")
    assert "All checks pass" not in course.feedback("paper") and "Marked by hand" in course.feedback("paper")
    assert "paper has 2 of 9." in course.run("course", "accept", "demo", "paper")
    assert totals(course.rows()["paper"]) == totals(course.grade(force=True)["paper"]) == ("graded", "2", "0")
    with pytest.raises(CourseError, match="not in review"):
        batch.accept(course.root, "demo", "paper")
    course.hand_in("paper", b"%PDF 2", "scan.pdf")
    assert course.grade()["paper"]["status"] == "review"


def test_a_comment_waits_when_its_answer_changes(course):
    course.hand_in("one", course.answered())
    course.grade()
    course.mark("one", "double", None, "Neat code.")
    course.mark("one", "why", 3, "Well put.")
    course.hand_in("one", course.answered(double="def double(x):\n    return x + x", why="Hm."))
    assert "comment on `double` is about an earlier answer" in course.grade()["one"]["notes"]
    assert "Neat code" not in course.feedback("one") and "Well put" not in course.feedback("one")
    course.mark("one", "why", 3)
    course.grade()
    assert "Neat code" not in course.feedback("one") and "Well put" in course.feedback("one")


def test_a_mark_on_a_test_is_listed_once_the_test_is_mended_and_a_rewording_leaves_blanks_blank(course):
    faulty = demo()
    cell(faulty, "double-test").source += "\nassert double(1) == 3"
    nbformat.write(faulty, course.solution)
    course.hand_in("one", course.answered({"double": RIGHT["double"]}))
    course.grade()
    course.mark("one", "double-test", 1)
    assert totals(course.grade()["one"]) == ("graded", "1", "0")

    mended = demo()
    cell(mended, "ask-why").source = "## Why so? (4 points)\n\nExplain the overtaking in your own words."
    nbformat.write(mended, course.solution)
    row = course.grade()["one"]
    assert "The result of `double-test` changed after it was marked 1" in row["notes"]
    assert (*totals(row), row["why"]) == ("review", "0", "2", "0")


def test_what_is_missing_inside_an_answer_goes_to_review(course):
    course = course.another("threes", multiplying(3))
    for name, body in {"package": "import absent", "file": "open('mine.csv')", "typo": "absent"}.items():
        course.hand_in(name, course.answered({"times_3": f"def times_3(x):\n    {body}\n    return 3 * x"}))
    assert {name: row["status"] for name, row in course.grade().items()} == {
        "package": "review",
        "file": "review",
        "typo": "graded",
    }


def test_the_marker_sees_every_plot_and_picture(tmp_path):
    notebook = demo()
    notebook.cells.append(
        labelled(new_code_cell("### BEGIN SOLUTION\n1\n### END SOLUTION"), "plot", grade=True, solution=True, points=1)
    )
    course = Course(tmp_path).another("plots", notebook)
    draw = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
    plots = {
        "agg": f"import matplotlib\nmatplotlib.use('Agg')\n{draw}\nplt.show()",
        "magic": f"%matplotlib notebook\n{draw}",
        "seaborn": "import seaborn as sns\nsns.scatterplot(x=[1, 2], y=[1, 2]);",
    }
    for name, source in plots.items():
        course.hand_in(name, course.answered(plot=source))
    imsave(file := io.BytesIO(), np.random.default_rng(0).uniform(size=(600, 600, 3)), format="png")
    picture = base64.b64encode(file.getvalue()).decode()
    assert len(picture) > 1_000_000
    texts = {
        "pasted": f"![](data:image/png;base64,{picture})",
        "linked": "![a](figures/my%20plot.png)",
        "tag": '<img src="my plot.png" width=9>',
    }
    for name, text in texts.items():
        course.hand_in(name, course.answered(why=text))
        course.hand_in(name, file.getvalue(), "my plot.png")
    assert {totals(row)[:2] for row in course.grade().values()} == {("graded", "5")}
    assert [name for name in plots if 'src="data:image/png' not in course.feedback(name)] == []
    assert [name for name in texts if f'src="data:image/png;base64,{picture}"' not in course.feedback(name)] == []


def test_numbers_stay_numbers_and_names_stay_text():
    row = ["=1+1", "Smith, Jr.", "É", "@a", "-x", -1.5, 3.0, None, 1234567.25]
    assert tables.write([row]) == "\ufeff'=1+1,\"Smith, Jr.\",É,'@a,'-x,-1.5,3,,1234567.25\r\n".encode()


def test_a_name_prints_on_a_stream_that_cannot_spell_it(course):
    course.hand_in("学生 É", b"")
    process = course.start("course", "grade", "demo", course.inbox, env={"PYTHONIOENCODING": "cp1252"})
    assert b"?? \xc9" in process.stdout.buffer.read() and process.wait() == 0


def test_strangers_groups_and_those_who_handed_in_nothing(course):
    roster = "name,username,group\nAnn Lee,ann,A\nBob Ray,bob,A\nCy Fox,cy,B\nDi Ito,di,B\nEd Orr,ed,\nFay Poe,fay,\n"
    (course.root / "class.csv").write_text(roster, encoding="utf-8")
    sheets.read_roster(course.root, course.root / "class.csv")
    for student, notebook in {
        "ann": course.answered(),
        "cy": course.answered(),
        "di": course.released,
        "eddie orr": course.released,
    }.items():
        course.hand_in(student, notebook)
    rows = course.grade()
    assert {student: (row["status"], row["score"]) for student, row in rows.items()} == {
        **dict.fromkeys(["ann", "bob"], ("graded", "5")),
        "cy": ("review", "5"),
        **dict.fromkeys(["di", "eddie orr"], ("review", "0")),
        **dict.fromkeys(["ed", "fay"], ("missing", "")),
    }
    assert "Nearest: ed (Ed Orr)" in rows["eddie orr"]["notes"] and list(rows["ann"].items())[-1] == ("name", "Ann Lee")

    course.mark("ann", "why", 4)
    batch.accept(course.root, "demo", "cy")
    batch.accept(course.root, "demo", "eddie orr", "Ed Orr")
    scores = {student: row["score"] for student, row in course.grade().items() if row["status"] == "graded"}
    assert scores == {"ann": "9", "bob": "9", "cy": "5", "di": "5", "ed": "0"}
    assert "9 of 9" in course.feedback("bob")

    # The next assignment's teams change no grade of this one, unless that is asked for.
    (course.root / "class.csv").write_text(roster.replace("fay,", "fay,A"), encoding="utf-8")
    sheets.read_roster(course.root, course.root / "class.csv")
    assert (course.grade()["fay"]["score"], course.grade(regroup=True)["fay"]["score"]) == ("", "9")

    (course.root / "course.toml").write_text("[assignments.demo]\ngroups = false", encoding="utf-8")
    assert [row["score"] for row in course.grade().values()] == ["9", "", "5", "0", "0", ""]
