"""A small course with a bank of its own, whose answers can be read off the questions."""

import re

SUMS = """
from course_lib.problems import *

@problem("A half", "apply")
def half(rng):
    a = int(rng.integers(10, 4000))
    return Number(
        f"What is half of −{a}, in $x_1$?",
        Plot(Chart("x <b>", "y & z").points([1, 2], [a, 2 * a]), alt='Two "dots"', shows={"a rise": a > 0}),
        answer=-a / 2, digits=1, unit="kg", wrong=[(a / 2, "Mind the sign.")], solution="Halve it.",
    )

@problem("The double", "recall")
def double(rng):
    a = int(rng.integers(3, 900))
    return Choice(
        f"What is twice {a}? <script>alert(1)</script> #panic() ]]> costs \\\\$5 @ref",
        answer=f"{2 * a} in all", wrong=[(f"{3 * a} in all", "That is thrice."), (f"{a} in all", "That is once.")],
        solution="Double it.",
    )

@problem("Why", "transfer")
def why(rng):
    return Written(
        f"Why {rng.integers(1000)}?", solution="Just because.", points=["Says so.", "Says why."],
        wrong=[("No reason.", "There is one.")],
    )

@problem("Unseen", "interpret", exam_only=True)
def unseen(rng):
    a = int(rng.integers(1, 900))
    return Number(f"Secretly, what is {a} − {a}?", answer=0, digits=0, wrong=[(a, "Subtract.")], solution="Nothing.")
"""


def write_course(root, seed=582201934582201934):
    files = {
        "_toc.yml": "root: book/index\nchapters:\n  - file: book/01-sums\n",
        "book/index.md": "# Welcome\n",
        "book/01-sums.md": "# 1. Sums\n\n```{code-cell}\nx = 1\n```\n\nSome text.\n\n## Take-aways\n\n- Add.\n",
        "problems/01-sums.py": SUMS,
        "solutions/.keep": "",
        "course.toml": f"seed = {seed}\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def half_asked(text):
    return -int(re.search(r"half of −(\d+)", text)[1]) / 2


def double_asked(text):
    return f"{2 * int(re.search(r'twice ([0-9]+)', text)[1])} in all"


# What is typed for an answer in kg, and what it may mean.
TYPED = {
    "2.5": [2.5],
    " −2,5 ": [-2.5],
    "+,5": [0.5],
    "3.": [3],
    "0,125": [0.125],
    "1,234": [1.234, 1234],
    "1.234": [1.234],
    "1,234.5": [1234.5],
    "1.234,5": [1234.5],
    "1 234,5": [1234.5],
    "1'234.5": [1234.5],
    "1.234.567": [1234567],
    "1,234,567": [1234567],
    "2,5E-3": [0.0025],
    "-$40": [-40],
    "2.5 KG": [2.5],
    **{text: [] for text in ["", ".", "-", "2.5 g", "50%", "1/2", "1,2,3", "1.2.3", "nan", "inf", "2 or 3", "1e", "²"]},
}
