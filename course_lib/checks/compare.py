"""Compare a result with the expected one, whichever container holds it."""

from typing import Any

import numpy as np

from course_lib.checks.calling import Elsewhere
from course_lib.checks.failure import CheckFailed


def _numbers(value: Any) -> np.ndarray:
    try:
        if isinstance(value, list | tuple):
            value = [_numbers(item) for item in value]
        # Squeezing lets a column of shape (n, 1) stand for n values, and [x] for x.
        return np.array(value, dtype=float).squeeze()
    except (TypeError, ValueError, OverflowError):
        raise CheckFailed("The result is not a number or a sequence of numbers. Look at what to return.") from None


def line_up(got: Any, expected: Any) -> tuple[np.ndarray, np.ndarray]:
    """Both as arrays of one shape, or CheckFailed if `got` has the wrong form.

    Labels count only where `expected` has them (a dict or a Series), and then their order does not.

    >>> line_up({"b": 2, "a": 1}, {"a": 1.5, "b": 2.5})
    (array([1., 2.]), array([1.5, 2.5]))
    """
    if hasattr(expected, "keys"):
        labels = list(expected.keys())
        if getattr(got, "ndim", 1) == 2:
            raise CheckFailed("The result is a table. Return a Series, such as one of its columns, or a dict.")
        # To look a label up in another process would tell it the label.
        if isinstance(got, Elsewhere) or not hasattr(got, "keys"):
            raise CheckFailed("The result needs labels: return a Series or a dict, as the question says.")
        if len(got.keys()) != len(labels) or set(got.keys()) != set(labels):
            raise CheckFailed("The result has other labels than the question asks for: too many, too few or misspelt.")
        got, expected = [got[label] for label in labels], [expected[label] for label in labels]
    got, expected = _numbers(got), _numbers(expected)
    if got.shape == expected.shape:
        return got, expected
    if expected.ndim == 0:
        raise CheckFailed("The result should be a single number, but it holds several or none.")
    if got.ndim == 2 and got.T.shape == expected.shape:
        raise CheckFailed("The result has its rows and columns the wrong way round.")
    raise CheckFailed("The result has the wrong number of values, rows or columns. Look at what to return.")


def matches(got: Any, expected: Any, rtol: float, atol: float) -> bool:
    """Whether `got` has the form of `expected`, and each number is within `atol + rtol * |expected|`."""
    try:
        return bool(np.allclose(*line_up(got, expected), rtol=rtol, atol=atol, equal_nan=True))
    except CheckFailed:
        return False
