"""The question with five million rows. It stands apart from test_answers.py because each run takes seconds."""

import pytest
from assignments import notebooks
from assignments.answers import answers

from course_lib.checks import NOT_ANSWERED

pytestmark = pytest.mark.usefixtures("recwarn")

NAME, QUESTION = "06-big-data", "fit_parquet"


@pytest.mark.parametrize("answer", answers(NAME)[QUESTION], ids=lambda answer: answer.label)
def test_an_answer_passes_or_gets_its_hint_before_it_is_handed_in(answer):
    notebooks.try_out(NAME, answer)


def test_the_solution_passes_and_a_blank_is_unanswered():
    assert notebooks.hint_for(NAME, QUESTION, notebooks.cells(NAME)[QUESTION]) is None
    assert notebooks.hint_for(NAME, QUESTION, "") == NOT_ANSWERED


def test_typed_in_numbers_pass_the_visible_test_but_earn_nothing():
    answer = notebooks.hard_coded(NAME, QUESTION)
    assert notebooks.hint_for(NAME, QUESTION, answer.source, hidden=False) is None
    assert answer.hint in notebooks.hint_for(NAME, QUESTION, answer.source)
