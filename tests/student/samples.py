"""A tiny assignment, as its instructor writes it."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

ROOT = Path(__file__).parents[2]

OPENING = """# Sums

Add numbers up.

Read [Adding](../chapters/01-adding.ipynb) and [a dropped chapter](../chapters/02-gone.ipynb).

## Question 1: The total (3 points)"""
ANSWER = """def total(values):
    ### BEGIN SOLUTION
    secret_running_total = 0
    for value in values:
        secret_running_total = secret_running_total + value
    return secret_running_total
    ### END SOLUTION"""
TEST = """assert total([1, 2]) == 3, "Add them all."
### BEGIN HIDDEN TESTS
assert total([40, 2]) == 42, "secret"
### END HIDDEN TESTS"""
ESSAY = "### BEGIN SOLUTION\nA secret reason.\n\n**Rubric.** 2 points for the reason.\n### END SOLUTION"


def graded(cell, grade_id, *, solution=False, points=None):
    cell.id = grade_id
    cell.metadata.nbgrader = {
        "grade": points is not None,
        "grade_id": grade_id,
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": False,
    } | ({} if points is None else {"points": points})
    return cell


def sums():
    cells = [
        new_markdown_cell(OPENING, id="title"),
        graded(new_code_cell(ANSWER), "answer", solution=True),
        graded(new_code_cell(TEST), "test", points=3),
        new_markdown_cell("## Question 2: Why?", id="why"),
        graded(new_markdown_cell(ESSAY), "essay", solution=True, points=2),
        graded(new_code_cell('from course_lib.validate import validate\n\nvalidate("sums")'), "validate"),
    ]
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernelspec})


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.from_dict(notebook), path)
    return path
