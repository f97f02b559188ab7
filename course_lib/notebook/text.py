"""A chapter's text with numbers in it. It is the output of a folded code cell, so it follows the code above it."""

import re
import sys
from collections.abc import Mapping
from typing import Any

EVAL = re.compile(r"\{eval\}`([^`]+)`")
PENDING = "…"
# Alone in an element, a dollar cannot be paired with another by JupyterLab's MathJax.
DOLLAR = r"<span>\$</span>"


def prose(template: str) -> None:
    """Show Markdown in which each {eval}`expression` is replaced by its present value.

    An expression that fails leaves a gap and a note, and does not stop the notebook.
    """
    from IPython.display import display

    names, values, note = sys._getframe(1).f_globals, {}, ""
    for expression in EVAL.findall(template):
        try:
            values[expression] = str(eval(expression, names))
        except Exception as error:
            remedy = "Run the cells above first" if isinstance(error, NameError) else "The code above has changed"
            note = note or f"\n\n*{remedy}: “{PENDING}” stands for what cannot be computed ({_escaped(repr(error))}).*"
    display(filled(template + note, values), raw=True)


def filled(template: str, values: Mapping[str, str]) -> dict[str, Any]:
    """The output, by MIME type.

    >>> print(filled("It costs {eval}`price` or {eval}`other`.", {"price": "2*3"})["text/markdown"])
    It costs 2\\*3 or ….
    """
    text = EVAL.sub(lambda match: _escaped(values.get(match[1], PENDING)), template).strip()
    return {"text/markdown": text, "text/plain": "A passage of the chapter's text"}


def _escaped(value: str) -> str:
    # A backslash before a bracket would open maths, so those are written as entities.
    entities = re.sub(r"[][<&\\]", lambda match: f"&#{ord(match[0])};", " ".join(value.split()))
    return re.sub(r"[*_`|~]", r"\\\g<0>", entities).replace("$", DOLLAR)
