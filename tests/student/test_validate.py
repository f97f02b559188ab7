import subprocess
import sys

import nbclient
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from student.samples import graded, save, sums

from course_lib._scoring import report as scoring
from course_lib._scoring.running.limits import Limits

HINT = 'from course_lib.checks import CheckFailed\nraise CheckFailed("Look at <b>β</b>.", "Line 2")'


def check(source, name, **metadata):
    return graded(new_code_cell(source, metadata=metadata), name, points=1)


def test_the_terminal_shows_points_and_leaves_the_file_alone(tmp_path):
    path = save(sums(), tmp_path / "mon été" / "sums.ipynb")
    before = path.read_bytes()
    command = [sys.executable, "-m", "course_lib.validate", path]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.splitlines() == [
        "  3 / 3  Question 1: The total",
        "         Passed.",
        "  ? / 2  Question 2: Why?",
        "         To be marked by a person.",
        "",
        "sums.ipynb: 3 of 3 automatic points",
        "Grading also tries your functions on other data. A person marks the other 2 points.",
    ]
    assert path.read_bytes() == before


def test_the_last_cell_does_nothing_when_a_program_runs_it():
    last = nbclient.execute(sums()).cells[-1]
    assert last.execution_count and last.outputs == []


def test_points_need_a_test_that_ran_and_passed(tmp_path):
    cells = [
        new_markdown_cell("## Set-up"),
        new_code_cell("import os; os._exit(1)"),
        new_code_cell("def broken(:"),
        check("import warnings; warnings.warn('harmless'); 0.5", "warns"),
        check("pass", "warns") | {"id": "pasted-copy"},
        check(HINT, "hint", tags=["skip-execution", "raises-exception"]),
        check("", "emptied"),
        check("raise NotImplementedError", "blank"),
        check("defined_later", "order"),
        new_code_cell("defined_later = 1"),
        new_markdown_cell("## Essay"),
        graded(new_markdown_cell("YOUR ANSWER HERE"), "essay", solution=True, points=2),
    ]
    report = scoring.check(save(new_notebook(cells=cells), tmp_path / "a.ipynb"))
    assert [(question.earned, question.remark) for question in report.questions] == [
        (1, "Passed."),
        (0, "Look at <b>β</b>.\nLine 2"),
        (0, "This check is damaged: restore the original."),
        (0, "Not answered yet."),
        (1, "Passed."),
        (None, "Not answered yet."),
    ]
    assert (report.earned, report.possible) == (2, 5)
    assert "ended the kernel" in report.notes[0] and "“Set-up” failed. SyntaxError" in report.notes[1]
    assert "&lt;b&gt;β" in report._repr_html_()


def test_a_fault_in_a_test_is_named_and_not_put_down_to_the_cells_above(tmp_path):
    test = "from course_lib import checks\n@checks.question('f')\ndef _check(check):\n    check.call(mispelt)"
    cells = [graded(new_code_cell("def f(x): return x"), "f", solution=True), check(test, "test")]
    (question,) = scoring.check(save(new_notebook(cells=cells), tmp_path / "a.ipynb")).questions
    assert question.remark == "The test stopped with NameError.\nNameError: name 'mispelt' is not defined"


def test_an_endless_loop_costs_only_its_own_question(tmp_path):
    loop = "import time\nwhile True:\n    try: print(time.sleep(0.01))\n    except: pass"
    notebook = new_notebook(cells=[check(loop, "loop"), check("pass", "fine")])
    stopped, fine = scoring.check(save(notebook, tmp_path / "a.ipynb"), Limits(cell_seconds=2)).questions
    assert (stopped.earned, fine.earned) == (0, 1) and "more than 2 seconds" in stopped.remark


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"", "is empty"),
        (b'{"cells": [', "is cut short"),
        (b"[]", "is not a notebook"),
        (b"%PDF\xff", "is a PDF"),
        (b'\xef\xbb\xbf{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}', "no graded cells"),
    ],
)
def test_what_is_no_assignment_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.ipynb").write_bytes(content)
    with pytest.raises(scoring.NotAnAssignment, match=f"a.ipynb.*{message}"):
        scoring.check(tmp_path / "a.ipynb")


def test_an_error_inside_a_library_points_to_the_students_own_line(tmp_path):
    source = "import json\ndef plot():\n    return json.loads('')\nplot()"
    cell = graded(new_code_cell(source), "plot", solution=True, points=2)
    (question,) = scoring.check(save(new_notebook(cells=[cell]), tmp_path / "a.ipynb")).questions
    assert question.remark.startswith("JSONDecodeError") and question.remark.endswith("Line 3: return json.loads('')")
