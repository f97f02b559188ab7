import ast
import json
from textwrap import indent

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell
from student.samples import ANSWER, ROOT, save, sums

from course_lib._files import write_all
from course_tools.project import CourseError
from course_tools.student import exercises, leaks
from course_tools.student.compact import compact

SOURCE = "solutions/sums/sums.ipynb"


def test_exercises_are_not_stale():
    assert exercises.stale(ROOT) == [], "exercises/ does not follow solutions/: run `course release`"


def test_release_keeps_the_questions_and_nothing_secret(small_course):
    released = exercises.generate(small_course)["sums"]["sums.ipynb"].decode()
    assert "secret" not in released and "Rubric" not in released
    assert "Add them all." in released and "YOUR CODE HERE" in released and "YOUR ANSWER HERE" in released
    assert [cell.id for cell in nbformat.reads(released, 4).cells] == [cell.id for cell in sums().cells]


@pytest.mark.parametrize("first", ["1)  # why", "\n    1,  # why\n)", "'''a\n b''')"])
def test_mistakes_that_one_line_would_change_stay_as_they_are(first):
    source = "if True:\n" + indent(f"check.mistake({first}\ncheck.mistake(2)", "    ")
    ast.parse(source)
    assert compact(source) == source


def test_release_is_the_same_each_time_though_cell_ids_are_missing_or_taken(small_course):
    notebook = sums()
    del notebook.cells[0]["id"]
    notebook.cells[3].id = "test"
    (small_course / SOURCE).write_text(json.dumps(notebook), encoding="utf-8")
    assert exercises.generate(small_course) == exercises.generate(small_course)


def test_changed_new_and_dropped_assignments_are_stale_until_released(small_course):
    save(sums(), small_course / "solutions/dropped/dropped.ipynb")
    exercises.write(small_course, exercises.generate(small_course))
    assert exercises.stale(small_course) == []

    (small_course / "solutions/dropped/dropped.ipynb").unlink()
    save(sums(), small_course / "solutions/new/new.ipynb")
    changed = sums()
    changed.cells[0].source += " of a list"
    save(changed, small_course / SOURCE)
    assert exercises.stale(small_course) == ["dropped", "new", "sums"]

    exercises.write(small_course, exercises.generate(small_course))
    assert exercises.stale(small_course) == []


def test_release_never_touches_the_gradebook(small_course):
    (small_course / "gradebook.db").write_bytes(b"any attempt to open this fails")
    before = sorted(small_course.rglob("*"))
    assert "sums" in exercises.generate(small_course)
    assert (small_course / "gradebook.db").read_bytes() == b"any attempt to open this fails"
    assert sorted(small_course.rglob("*")) == before


@pytest.mark.parametrize(
    ("cell", "changes", "remedy"),
    [
        (1, {"BEGIN SOLUTION": "BEGIN SOLUTOIN"}, "cell 2 .answer., write `### BEGIN SOLUTION`"),
        (1, {"    ### END SOLUTION": ""}, "close the region"),
        (2, {"### BEGIN HIDDEN TESTS\n": ""}, "put `### BEGIN HIDDEN TESTS` before"),
        (2, {"HIDDEN TESTS": "HIDDEN TEST"}, "write `### BEGIN HIDDEN TESTS`"),
        (2, {"BEGIN HIDDEN TESTS": "start hidden tests", "END HIDDEN TESTS": "stop"}, "write `### BEGIN"),
        (2, {"END HIDDEN TESTS": "END SOLUTION"}, "put `### END HIDDEN TESTS` before"),
        (4, {"\n### END SOLUTION": "", "**Rubric": "### END SOLUTION\n**Rubric"}, "move the rubric"),
    ],
)
def test_misplaced_delimiters_are_refused(small_course, cell, changes, remedy):
    notebook = sums()
    for old, new in changes.items():
        notebook.cells[cell].source = notebook.cells[cell].source.replace(old, new)
    save(notebook, small_course / SOURCE)
    with pytest.raises(CourseError, match=remedy):
        exercises.generate(small_course)


@pytest.mark.parametrize(
    ("cell", "remedy"),
    [
        (new_code_cell("\n".join(line for line in ANSWER.split("\n") if "###" not in line)), "its copy"),
        (new_code_cell(ANSWER), "cell 7, make it an answer cell"),
        (new_markdown_cell("", attachments={"answer.png": {"image/png": ""}}), "attachment answer.png"),
        (new_markdown_cell("", metadata={"user_expressions": [{"expression": "total"}]}), "results stored"),
        (sums().cells[2] | {"id": "twin"}, "Duplicate grade id: test"),
    ],
)
def test_other_leaks_and_faults_are_refused(small_course, cell, remedy):
    notebook = sums()
    notebook.cells.append(nbformat.from_dict(cell))
    save(notebook, small_course / SOURCE)
    with pytest.raises(CourseError, match=remedy):
        exercises.generate(small_course)


@pytest.mark.parametrize(
    ("name", "content"), [("answers.py", ANSWER), ("sums-Copy1.ipynb", "{}"), ("sums.pdf", "%PDF")]
)
def test_files_travel_with_the_notebook_unless_they_are_hidden_or_give_it_away(small_course, name, content):
    folder = small_course / "solutions/sums"
    write_all(
        {folder / each: b"1" for each in (".ipynb_checkpoints/sums-checkpoint.ipynb", "data/x.csv", "hidden/y.csv")}
    )
    assert list(exercises.generate(small_course)["sums"]) == ["sums.ipynb", "data/x.csv"]
    (folder / name).write_text(content, encoding="utf-8")
    with pytest.raises(CourseError, match=f"move {name}"):
        exercises.generate(small_course)


@pytest.mark.parametrize("content", [b"", b'{"cells": [', b"[]", b"{}", b"%PDF\xff"])
def test_a_broken_solution_is_named(small_course, content):
    (small_course / SOURCE).write_bytes(content)
    with pytest.raises(CourseError, match="sums.ipynb is not a valid notebook"):
        exercises.generate(small_course)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(leaks.REGIONS), st.integers(0, 7), st.sampled_from(["", "X", "_", "e"]))
def test_one_slip_made_in_both_delimiters_is_caught(region, position, slip):
    typed = region[:position] + slip + region[position + 1 :]
    with pytest.raises(leaks.Leak):
        list(leaks.secrets(f"### BEGIN {typed}\nx = 1\n### END {typed}"))


@pytest.mark.parametrize("line", ["## The solution", "Begin with the solution of Question 1.", "END = 3"])
def test_ordinary_lines_are_not_taken_for_delimiters(line):
    assert list(leaks.secrets(line)) == []
