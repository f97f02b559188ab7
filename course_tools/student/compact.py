"""A check as students get it. VS Code folds no cell, and there its usual mistakes would fill screens."""

import ast
import re

from course_lib._scoring.cells import statements

_MISTAKES = re.compile(r"^( +)check\.mistake\(.*(?:\n\1(?:check\.mistake\(|[ )]).*)*", re.MULTILINE)


def compact(source: str) -> str:
    """The same code, with each run of `check.mistake` calls on one line. Only blanks and semicolons differ.

    >>> print(compact("if x:\\n  check.mistake(1)\\n  check.mistake(\\n    2,\\n    3\\n  )\\n  check.equal(4)"))
    if x:
      check.mistake(1); check.mistake(2, 3)
      check.equal(4)
    """

    def one_line(run: re.Match[str]) -> str:
        text = re.sub(r"\n *(?=check\.mistake\()", "; ", run[0])
        return re.sub(r"\n *", " ", re.sub(r"(?<=[(\[])\n *|\n *(?=[)\]])", "", text))

    short = _MISTAKES.sub(one_line, source)
    # A comment among the calls, or a string of several lines, would not survive it.
    before, after = (list(map(ast.dump, statements(each))) for each in (source, short))
    return short if before and before == after else source
