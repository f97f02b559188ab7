"""The tests are tested: right answers pass, and wrong ones fail with a hint that fits the mistake."""

import pytest
from assignments import notebooks
from assignments.answers import answers

from course_lib.checks import NOT_ANSWERED

# A check shows an answer's warnings to the student, and pytest would collect them for its summary.
pytestmark = pytest.mark.usefixtures("recwarn")

# Each run of fit_parquet takes seconds, so it has test_memory_budget.py.
QUESTIONS = [
    (name, question)
    for name in notebooks.SPECIFIED
    for question in notebooks.questions(name)
    if question != "fit_parquet"
]
ANSWERS = [
    pytest.param(name, answer, id=f"{name}-{question}-{answer.label}")
    for name, question in QUESTIONS
    for answer in answers(name).get(question, [])
]


@pytest.mark.parametrize(("name", "question"), QUESTIONS)
class TestEachQuestion:
    def test_the_solution_passes_with_all_other_questions_blank(self, name, question):
        assert notebooks.hint_for(name, question, notebooks.cells(name)[question]) is None

    def test_a_blank_is_only_called_unanswered(self, name, question):
        assert notebooks.hint_for(name, question, "") == NOT_ANSWERED

    def test_typed_in_numbers_pass_the_visible_test_but_earn_nothing(self, name, question):
        answer = notebooks.hard_coded(name, question)
        assert notebooks.hint_for(name, question, answer.source, hidden=False) is None
        assert answer.hint in notebooks.hint_for(name, question, answer.source)

    def test_has_two_right_answers_and_two_mistakes_besides_typed_in_numbers(self, name, question):
        hints = [answer.hint for answer in answers(name).get(question, [])]
        assert hints.count(None) >= 2, "Add right answers in tests/assignments/answers/."
        assert len(set(hints) - {None}) >= 2, "Add wrong answers in tests/assignments/answers/."


@pytest.mark.parametrize(("name", "answer"), ANSWERS)
def test_an_answer_passes_or_gets_its_hint_before_it_is_handed_in(name, answer):
    notebooks.try_out(name, answer)
