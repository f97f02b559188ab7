"""What a problem of the bank is written with: see docs/writing-a-problem.md.

>>> @problem("A mean", "apply")
... def mean(rng):
...     a, b = rng.integers(1, 50, size=2)
...     return Number(
...         f"What is the mean of {a} and {b}?",
...         answer=(a + b) / 2,
...         digits=1,
...         wrong=[(a + b, "That is their sum.")],
...         solution=f"Half of {a + b}.",
...     )
>>> mean.draw(1) == mean.draw(1) != mean.draw(2)
True
"""

from numpy.random import Generator

from course_lib.problems.drawing import Problem, pick, problem, require
from course_lib.problems.exhibits import Chart, Code, Plot, Printed, Table
from course_lib.problems.kinds import Choice, Number, Written
from course_lib.problems.patterns import bend, fan, skew, trend

__all__ = [
    "Chart",
    "Choice",
    "Code",
    "Generator",
    "Number",
    "Plot",
    "Printed",
    "Problem",
    "Table",
    "Written",
    "bend",
    "fan",
    "pick",
    "problem",
    "require",
    "skew",
    "trend",
]
