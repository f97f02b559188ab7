"""What the variables held when an error struck. These lines quote data, so they are for a failure's detail alone."""

import ast
import re
import traceback
from collections.abc import Iterator
from difflib import get_close_matches
from types import FrameType
from typing import Any

import numpy as np

import course_lib
from course_lib.checks import source

_OF_SIZES = re.compile(r"shape|dimension|size|[Ll]ength|range|aligned|square")


def about(error: BaseException, own: list[tuple[FrameType, int]]) -> Iterator[str]:
    """`own` has the student's frames and their lines, the outermost first."""
    frame = own[-1][0]
    if isinstance(error, NameError) and error.name:
        known = [name for name in [*frame.f_locals, *frame.f_globals] if name != error.name]
        yield from (f"There is a `{near}`." for near in get_close_matches(error.name, known, 1, 0.8))
        if error.name in vars(np):
            yield f"NumPy's is `np.{error.name}`."
        if error.name in ("np", "pd", "plt", *course_lib.__all__):
            yield "If a cell above imports it, run the cells above first."
    if isinstance(error, KeyError):
        key = str(error).strip("'")
        if isinstance(frame.f_locals.get(key), str):
            yield f"In quotes, {key!r} is that very text, and not what the variable `{key}` holds."
        *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
        if hasattr(type(index := innermost.f_locals.get("self")), "get_loc"):
            labels = [str(label) for label in index[:1000]]  # type: ignore[index]
            near = labels if len(labels) <= 8 else get_close_matches(key, labels, 4, 0)
            yield f"The labels there include {', '.join(map(repr, near))}."
    for subject, value in _variables(*own[0]):
        if isinstance(value, dict) and "unpack" in str(error):
            yield f"{subject} is a dict: a loop over it gives only its keys, and one over its `.items()` gives pairs."
        elif isinstance(value, list | tuple) and _OF_SIZES.search(str(error)):
            yield f"{subject} is a {type(value).__name__} of length {len(value)}."
        elif hasattr(type(value), "shape") and value.shape and _OF_SIZES.search(str(error)):
            yield f"{subject} has the shape {value.shape}."


def _variables(frame: FrameType, line: int) -> Iterator[tuple[str, Any]]:
    """Those that a line reads."""
    for node in ast.walk(tree) if (tree := source.definition(frame.f_code)) else ():
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.lineno == line:
            if node.id in frame.f_locals:
                yield f"`{node.id}`", frame.f_locals[node.id]
            else:
                yield f"`{node.id}`, from the notebook,", frame.f_globals.get(node.id)
