"""Each assignment as a whole: its form, its blank release, and the independence of its questions."""

import ast
import re
import subprocess
import sys

import matplotlib
import matplotlib.pyplot as plt
import nbformat
import pytest
from assignments import notebooks
from nbgrader.utils import compute_checksum

from course_lib._scoring.cells import wording
from course_lib.checks import NOT_ANSWERED, CheckFailed

each_assignment = pytest.mark.parametrize("name", notebooks.ASSIGNMENTS)
each_specified = pytest.mark.parametrize("name", notebooks.SPECIFIED)

# Wraps a right answer so that it prints, warns, and ruins the arguments that it was given.
CARELESS = """
def careless(function):
    import warnings

    def answer(*args):
        result = function(*args)
        print("debugging")
        warnings.warn("careless")
        for argument in args:
            if isinstance(argument, np.ndarray | pd.Series):
                argument[:] = 0
            elif isinstance(argument, pd.DataFrame):
                argument.drop(columns=argument.columns, inplace=True)
            elif isinstance(argument, list | dict):
                argument.clear()
        return result

    return answer
"""


@pytest.fixture
def no_windows():
    matplotlib.use("agg")
    yield
    plt.close("all")


def released(name):
    return nbformat.read(notebooks.ROOT / "exercises" / name / f"{name}.ipynb", as_version=4)


@each_assignment
def test_each_question_has_one_graded_cell_worth_what_its_heading_says(name):
    stated, graded = [], []
    for cell in notebooks.read(name).cells:
        for number, points in re.findall(r"^## Question (\d+): .+ \((\d+) points?\)$", cell.source, flags=re.M):
            stated.append((int(number), int(points)))
        if cell.metadata.get("nbgrader", {}).get("grade"):
            graded.append((len(stated), cell.metadata.nbgrader.points))
    assert stated == graded
    assert 5 <= len(graded) <= 8


@each_assignment
def test_has_a_plot_and_a_written_answer_whose_rubrics_add_up_and_are_not_released(name):
    marks = [cell.metadata.get("nbgrader", {}) | {"source": cell.source} for cell in notebooks.read(name).cells]
    manual = [cell for cell in marks if cell.get("grade") and cell["solution"]]
    assert {cell["grade_id"].split("-")[0] for cell in manual} == {"plot", "written"}
    for cell in manual:
        rubric = cell["source"].split("Rubric")[1]
        assert sum(map(int, re.findall(r"(\d+) point", rubric))) == cell["points"]
    assert not re.search("rubric|model answer|check.hide", nbformat.writes(released(name)), flags=re.I)


@each_specified
def test_hidden_tests_hide_their_details_before_the_first_call(name):
    for question in notebooks.questions(name):
        hidden = notebooks.cells(name)[f"{question}-test"].split("### BEGIN HIDDEN TESTS")[1]
        assert hidden.index("check.hide()") < hidden.index("check.call")


@each_assignment
def test_links_to_chapters_that_exist(name):
    text = "\n".join(cell.source for cell in notebooks.read(name).cells)
    linked = set(re.findall(r"\]\(\.\./chapters/(.+?)\.ipynb\)", text))
    assert linked
    assert linked <= {path.stem for path in notebooks.ROOT.glob("book/*/*.md")}


@each_specified
@pytest.mark.usefixtures("no_windows")
def test_the_blank_runs_to_its_end_and_every_check_says_only_that_it_is_unanswered(name):
    namespace, shown = notebooks.run(), []
    for cell in released(name).cells:
        try:
            if cell.cell_type == "code":
                notebooks.run(cell.source, namespace=namespace)
        except CheckFailed as failure:
            shown.append(failure._render_traceback_())
    assert shown == [[NOT_ANSWERED]] * len(notebooks.questions(name))


@each_assignment
def test_a_right_answer_checked_before_the_set_up_is_told_to_run_the_cells_above(name):
    cells = notebooks.cells(name)
    for question in notebooks.questions(name):
        for answer in ("", cells[question]):
            try:
                notebooks.run(answer, notebooks.visible(cells[f"{question}-test"]))
            except (NameError, CheckFailed) as error:
                lines = error._render_traceback_()
                # That example needs nothing from above, so only the answer's own `np` is missed.
                if answer and question == "risk_ratios":
                    assert lines[-1].endswith("run the cells above first.")
                else:
                    assert len(lines) == 1 and "Run the cells above first" in lines[0]
            else:
                assert answer and question == "count_parameters"


@each_specified
def test_a_released_check_is_short_and_the_same_code_and_cell_to_the_grader(name):
    given = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in released(name).cells}
    for test in (f"{question}-test" for question in notebooks.questions(name)):
        short, long = given[test].source, notebooks.visible(notebooks.cells(name)[test])
        assert len(short.splitlines()) <= 40
        assert ast.dump(ast.parse(short)) == ast.dump(ast.parse(long)) and wording(short) == wording(long)
        assert compute_checksum(given[test]) == given[test].metadata.nbgrader.checksum


@each_specified
@pytest.mark.usefixtures("recwarn")
def test_careless_answers_harm_no_question(name, capsys):
    cells = notebooks.cells(name)
    # fit_parquet runs in a process of its own, where it can harm nothing, and takes seconds.
    questions = [question for question in notebooks.questions(name) if question != "fit_parquet"]
    namespace = notebooks.run(cells["setup"], CARELESS)
    for question in questions:
        wrap = f"{question} = careless({question})"
        notebooks.run(cells[question], wrap, cells[f"{question}-test"], namespace=namespace)
    out, err = capsys.readouterr()
    assert re.findall(r"Passed: (\w+)", out) == questions
    assert err == ""


def test_the_solutions_pass_nbval():
    paths = [str(notebooks.path_of(name)) for name in notebooks.ASSIGNMENTS]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--nbval-lax", "--nbval-current-env"]
    result = subprocess.run([*command, *paths], capture_output=True, encoding="utf-8", errors="replace", check=False)
    assert result.returncode == 0, result.stdout
