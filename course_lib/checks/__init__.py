"""Checks for the assignments: call a student's function, and give a hint where it goes wrong.

A test cell names the function and says what it should return:

>>> from course_lib import checks
>>> def double(x):
...     return x + 2
>>> @checks.question("double")
... def _check(check):
...     got = check.call(5)
...     check.mistake(got, 7, "Did you add where you should multiply?")
...     check.equal(got, 10, "Try it on paper.")
Traceback (most recent call last):
course_lib.checks.failure.CheckFailed: Did you add where you should multiply?
"""

from course_lib.checks.compare import numbers
from course_lib.checks.failure import NOT_ANSWERED, CheckFailed, once_answered
from course_lib.checks.questions import Check, question

__all__ = ["NOT_ANSWERED", "Check", "CheckFailed", "numbers", "once_answered", "question"]
