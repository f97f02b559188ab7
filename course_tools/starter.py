"""`course new`: a small assignment that works, for the instructor to change."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from course_lib import datasets
from course_lib._files import write_all
from course_tools.project import CourseError
from course_tools.term import settings

# Each cell is headed by its kind, and then by nbgrader's type, id and points if it has them.
_CELLS = """
%% markdown
# NAME: Warm summers and the price of wine

Does a warm growing season make a wine more expensive? `NAME.csv` has 25 vintages of Bordeaux, from Ashenfelter, \
Ashmore and Lalonde (1995). `Price` is the logarithm of a price, and `AGST` the season's average temperature in °C.

Write each answer in place of `YOUR CODE HERE` and its `raise` line, or of `YOUR ANSWER HERE`. Then run the check \
under it. Grading also calls your function on other data, so compute from its arguments alone.
%% code given setup
import matplotlib.pyplot as plt
import pandas as pd

from course_lib import lm
from course_lib.checks import once_answered

data = pd.read_csv("NAME.csv")
data.head()
%% markdown
## Question 1: The slope (4 points)

Write `slope(data)`. It fits a line to `Price` against `AGST` in the frame `data`, and returns its slope as one number.
%% code answer slope
def slope(data):
    ### BEGIN SOLUTION
    return lm("Price ~ AGST", data).coef["AGST"]
    ### END SOLUTION
%% code test slope-test 4
from course_lib import checks


@checks.question("slope")
def _check(check):
    got = check.call(pd.read_csv("NAME.csv"))
    check.mistake(got, -3.41776, "This is the intercept. The slope belongs to the covariate.")
    check.mistake(got, 0.684972, "You predict the temperature from the price. Which is the response?")
    check.equal(got, 0.635094, "Print your formula and the coefficients of your fit.")
    ### BEGIN HIDDEN TESTS
    check.hide()
    other = pd.read_csv("hidden/other.csv")
    check.equal(check.call(other), lm("Price ~ AGST", other).coef["AGST"])
    ### END HIDDEN TESTS
%% markdown
## Question 2: A picture (3 points)

Write `plot_line(data)`. It draws the vintages as points, with the fitted line and labelled axes.
%% code marked plot-line 3
def plot_line(data):
    ### BEGIN SOLUTION
    # Rubric: 2 points for the points and the fitted line.
    # If missed: The points or the line are missing or off: draw your fit's predictions over the vintages.
    # 1 point for axes that are labelled, with units.
    # If missed: An axis lacks its label or its unit: the introduction says what each column measures.
    _, ax = plt.subplots()
    ax.scatter(data["AGST"], data["Price"])
    ax.plot(data["AGST"], lm("Price ~ AGST", data).predict(data))
    ax.set(xlabel="Growing-season temperature (°C)", ylabel="Log price")
    ### END SOLUTION


with once_answered():
    plot_line(data)
%% markdown
## Question 3: What it means (3 points)

Say in two sentences what the slope means for the price itself, and what it does not show.
%% markdown marked written-meaning 3
### BEGIN SOLUTION

A vintage from a season that is one degree warmer is predicted to cost exp(0.635) ≈ 1.9 times as much. That is an \
association among 25 vintages, and does not show that the warmth is the cause.

**Rubric**

- 2 points: turns the slope into a factor or a percentage. Feedback: Well read. If missed: You do not say how the \
price itself changes: see in the introduction what `Price` measures.
- 1 point: says that it is an association. If missed: You do not say what the slope cannot show: think about how \
these data came about.

### END SOLUTION
%% markdown
## Hand in

Run the next cell. It saves your work, runs it from the top, and shows which checks pass. Then hand in this file.
%% code given validate
from course_lib.validate import validate

validate("NAME")
"""


def _cell(number: int, text: str) -> dict[str, Any]:
    head, _, source = text.partition("\n")
    kind, *label = head.split()
    cell: dict[str, Any] = {
        "cell_type": kind,
        "id": f"text-{number}",
        "metadata": {},
        "source": source.strip().splitlines(True),
    }
    if label:
        role, name, *points = label
        is_answer = role in ("answer", "marked")
        marks = {"grade": bool(points), "grade_id": name, "locked": not is_answer, "solution": is_answer, "task": False}
        cell["id"], cell["metadata"]["nbgrader"] = (
            name,
            marks | {"schema_version": 3} | ({"points": int(points[0])} if points else {}),
        )
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def write(root: Path, name: str) -> None:
    folder, rules = root / "solutions" / name, root / settings.FILE
    if not re.fullmatch(r"[^\W_][\w-]{0,60}", name):
        raise CourseError(f"{name!r} cannot name an assignment: use letters, digits and hyphens, as in 09-houses.")
    if name.casefold() in (each.name.casefold() for each in folder.parent.iterdir()):
        raise CourseError(f"solutions/{name} exists already: choose another name.")
    before = rules.read_bytes() if rules.exists() else b""
    with_draft = (
        before
        + f"\n[assignments.{name if name.isascii() else json.dumps(name, ensure_ascii=False)}]\ndraft = true\n".encode()
    )
    try:
        tomllib.loads(with_draft.decode("utf-8-sig"))
    except ValueError as error:
        raise CourseError(
            f"{name} cannot be added to course.toml ({error}): remove it there, or mend the file."
        ) from None

    cells = [_cell(number, text) for number, text in enumerate(_CELLS.replace("NAME", name).split("\n%% ")[1:])]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    wine = datasets.wine()[["Year", "Price", "AGST"]]
    # course.toml takes its place first, so that the assignment is never there without being a draft.
    write_all(
        {
            folder / f"{name}.ipynb": json.dumps(notebook, indent=1, ensure_ascii=False).encode(),
            folder / f"{name}.csv": wine.to_csv(index=False).encode(),
            folder / "hidden" / "other.csv": wine[::2].to_csv(index=False).encode(),
            rules: with_draft,
        }
    )
