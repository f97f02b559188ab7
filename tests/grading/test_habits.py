"""Notebooks that worked on the student's own computer, but not as they stand from the top."""

import pytest
from grading.courses import RIGHT, SECRET, Course, insert_after, needs_sandbox, strip_labels

pytestmark = needs_sandbox
USES_HELPER = "def double(x):\n    return times(2, x)"
HELPER = "def times(a, b):\n    return a * b"
WRONG = "def double(x):\n    return 0"


def reversed_and_stripped(course):
    notebook = strip_labels(course.answered())
    notebook.cells.reverse()
    return notebook


# A name, the notebook, and its status, automatic points and points to mark.
HABITS = {
    "helper below": (lambda c: insert_after(c.answered(double=USES_HELPER), "why", HELPER), "repaired 5 4"),
    "second try": (lambda c: insert_after(c.answered(double=WRONG), "why", RIGHT["double"]), "repaired 5 4"),
    "wrong twice": (lambda c: insert_after(c.answered(double=WRONG), "why", WRONG), "graded 3 4"),
    "reversed": (reversed_and_stripped, "repaired 5 4"),
    "input": (lambda c: c.answered(double="input()\nTWO = 2\ndef double(x):\n    return TWO * x"), "repaired 5 4"),
    "input needed": (lambda c: c.answered(double="k = int(input())\ndouble = lambda x: k * x"), "review 3 4"),
    "widget": (lambda c: c.answered(double=f"%matplotlib widget\n{RIGHT['double']}"), "graded 5 4"),
    "unknown magic": (lambda c: c.answered(double=f"%unknown\n{RIGHT['double']}"), "repaired 5 4"),
    "dead draft": (lambda c: insert_after(c.answered(), "double", f"1 / 0\n{WRONG}"), "graded 5 4"),
    "text on top": (lambda c: insert_after(c.answered({}), "title", RIGHT["why"], "markdown"), "graded 0 4"),
    "solution": (lambda c: c.solution.read_bytes(), "graded 5 4"),
    "traceback": (
        lambda c: insert_after(c.answered(double="def double(x):\n    return 4 if x == 2 else 1 / 0"), "why", "%tb"),
        "graded 3 4",
    ),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("habits"))
    for name, (make, _) in HABITS.items():
        course.hand_in(name, make(course))
    course.grade()
    return course


@pytest.mark.parametrize("name", HABITS)
def test_each_habit_gets_its_grade(graded, name):
    row = graded.rows()[name]
    assert f"{row['status']} {row['score']} {row['to_mark']}" == HABITS[name][1], row["notes"]
    assert SECRET not in graded.feedback(name)


def test_a_copy_of_the_solution_is_named_in_the_notes(graded):
    assert [name for name, row in graded.rows().items() if "holds hidden tests" in row["notes"]] == ["solution"]


def test_a_mark_follows_an_answer_that_is_out_of_place(course):
    for text, status in (("First thoughts.", "graded"), ("Second thoughts.", "review")):
        course.hand_in("one", insert_after(course.answered({}), "title", text, "markdown"))
        assert course.grade()["one"]["status"] == status
        course.mark("one", "why", 4)


def test_reused_names_cost_nothing_and_an_answer_on_top_is_drawn(tmp_path):
    course = Course(tmp_path, "02-interactions")
    answers = {
        name: slot.solution
        for slot in course.task.slots
        if slot.is_answer and (name := slot.name) in ("carat_slope", "plot-slopes")
    }
    notebook = course.answered({})
    insert_after(notebook, notebook.cells[1].id, f"pd = dict = 1\n{answers['carat_slope']}")
    insert_after(notebook, notebook.cells[1].id, answers["plot-slopes"].partition("with once_answered")[0])
    course.hand_in("one", notebook)
    row = course.grade()["one"]
    assert (row["score"], row["to_mark"]) == ("2", "2")
    assert "data:image/png" in course.feedback("one")
