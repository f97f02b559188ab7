"""Compare a result with the expected one, whichever container holds it."""

from typing import Any

import numpy as np

from course_lib.checks.calling import Elsewhere
from course_lib.checks.failure import CheckFailed


def numbers(value: Any) -> np.ndarray:
    """A result as an array of floats, or CheckFailed with a hint that says what else it is."""
    try:
        if isinstance(value, list | tuple):
            value = [numbers(item) for item in value]
        # Squeezing lets a column of shape (n, 1) stand for n values, and [x] for x.
        return np.array(value, dtype=float).squeeze()
    except (TypeError, ValueError, OverflowError):
        raise CheckFailed(_what_else(value)) from None


def _what_else(value: Any) -> str:
    if repr(value).startswith(("<bound method", "<function", "<built-in")):
        return "The result holds a function or a method, not a number. To call one, put round brackets after its name."
    if repr(value).startswith(("<generator", "<map", "<zip")):
        return "The result is a generator, which has computed nothing yet. Return a list, in square brackets."
    if isinstance(value, str):
        return "The result holds text, not a number. Return the numbers themselves, without words or formatting."
    if isinstance(value, dict | set):
        kind = "dict" if isinstance(value, dict) else "set"
        return f"The result is a {kind}, not a number or a sequence. Return just the values, in the question's order."
    if isinstance(value, list) and len(value) == 4 and value[2].ndim == 0 and value[3].shape == value[0].shape != ():
        return "The result is all that `lstsq` returns. Only its first part holds the coefficients."
    if isinstance(value, list):
        return "The parts of the result have different lengths: one holds several numbers where another holds fewer."
    if not isinstance(value, Elsewhere) and hasattr(value, "predict"):
        return "The result holds a whole fitted model, not a number. Take from it what the question asks for."
    return "The result is not a number or a sequence of numbers. Look at what to return."


def line_up(got: Any, expected: Any) -> tuple[np.ndarray, np.ndarray]:
    """Both as arrays, or CheckFailed if `got` has other labels or holds no numbers.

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
            raise _other_labels(list(got.keys()), labels)
        got, expected = [got[label] for label in labels], [expected[label] for label in labels]
    return numbers(got), numbers(expected)


def _other_labels(got: list[Any], wanted: list[Any]) -> CheckFailed:
    missing, extra = [each for each in wanted if each not in got], [each for each in got if each not in wanted]
    hint = {
        (True, True): "The result has other labels than the question asks for.",
        (True, False): "The result lacks an entry that the question asks for.",
        (False, True): "The result has an entry that should not be there.",
        (False, False): "The result has a label more than once.",
    }[bool(missing), bool(extra)]
    lists = {"Missing": missing, "Not wanted": extra}
    lines = [f"{what}: {', '.join(f'`{label}`' for label in some[:8])}" for what, some in lists.items() if some]
    return CheckFailed(hint, "\n".join(lines))


def matches(got: Any, expected: Any, rtol: float, atol: float) -> bool:
    """Whether `got` has the form of `expected`, and each number is within `atol + rtol * |expected|`."""
    try:
        got, expected = line_up(got, expected)
    except CheckFailed:
        return False
    return got.shape == expected.shape and bool(np.allclose(got, expected, rtol=rtol, atol=atol, equal_nan=True))


def resembles(got: Any, pattern: Any, rtol: float, atol: float) -> bool:
    """Like `matches`, but `...` in a list or a tuple stands for any entry or row.

    >>> resembles([1, 2], [..., 2], 0, 0), resembles([1, 2], [..., 3], 0, 0), resembles([2], [..., 2], 0, 0)
    (True, False, False)
    """
    if not isinstance(pattern, list | tuple) or not any(part is ... for part in pattern):
        return matches(got, pattern, rtol, atol)
    try:
        parts = np.atleast_1d(numbers(got))
    except CheckFailed:
        return False
    pairs = zip(parts, pattern, strict=True)
    return len(parts) == len(pattern) and all(want is ... or matches(part, want, rtol, atol) for part, want in pairs)
