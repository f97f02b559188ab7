"""Right and wrong answers to every automatic question, as the source of a student's answer cell.

>>> answer = answers("01-wine")["weighted_rmse"][0]
>>> answer.hint is None, answer.source.splitlines()[0]
(True, 'def weighted_rmse(y, prediction, w):')
"""

import ast
import importlib
import inspect
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    question: str  # the function's name, which is also the grade_id of its cell
    label: str
    source: str
    hint: str | None  # a part of the hint that a wrong answer must get; None for a right one


def wrong(question, hint):
    """Mark a function as a wrong answer. It may use the names that the notebook's set-up cell imports."""

    def mark(function):
        tree = ast.parse(inspect.getsource(function)).body[0]
        tree.name, tree.decorator_list = question, []
        function.answer = Answer(question, function.__name__, ast.unparse(tree), hint)
        return function

    return mark


def right(question):
    return wrong(question, None)


def answers(assignment):
    """The written answers by question. `assignments.notebooks.hard_coded` makes one more wrong one."""
    module = importlib.import_module(f"assignments.answers.{assignment[3:].replace('-', '_')}")
    found = {}
    for value in vars(module).values():
        if inspect.isfunction(value) and hasattr(value, "answer"):
            found.setdefault(value.answer.question, []).append(value.answer)
    return found
