"""Run the real cells of the solution notebooks in this process."""

import functools
import io
import linecache
import re
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import nbformat
import numpy as np
import pandas as pd
from assignments.answers import Answer

from course_lib import checks

ROOT = Path(__file__).parents[2]
ASSIGNMENTS = sorted(path.parent.name for path in ROOT.glob("solutions/*/[0-9]*.ipynb"))
# Those whose functions have one right result. test_diagnosis.py and test_project.py have the others.
SPECIFIED = [name for name in ASSIGNMENTS if name not in ("07-diagnosis", "08-project")]


def path_of(assignment):
    return ROOT / "solutions" / assignment / f"{assignment}.ipynb"


@functools.cache
def read(assignment):
    return nbformat.read(path_of(assignment), as_version=4)


@functools.cache
def cells(assignment):
    """The source of each of nbgrader's cells, by grade_id."""
    graded = [cell for cell in read(assignment).cells if "nbgrader" in cell.metadata]
    return {cell.metadata.nbgrader.grade_id: cell.source for cell in graded}


def questions(assignment):
    """The names of the functions that are graded automatically."""
    return [name.removesuffix("-test") for name in cells(assignment) if name.endswith("-test")]


def blank(source):
    return re.sub(r"### BEGIN SOLUTION.*?### END SOLUTION", "raise NotImplementedError()", source, flags=re.S)


def visible(source):
    return re.sub(r"### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", "", source, flags=re.S)


def run(*sources, namespace=None):
    namespace = {"__name__": "__main__"} if namespace is None else namespace
    for source in sources:
        # As IPython does, so that the checks can read an answer's source.
        name = f"<cell {hash(source)}>"
        linecache.cache[name] = len(source), None, f"{source}\n".splitlines(True), name
        exec(compile(source, name, "exec"), namespace)
    return namespace


def hint_for(assignment, question, source, hidden=True):
    """The hint that this answer gets while every other question is blank, or None if it passes."""
    cell = cells(assignment)
    namespace = run(cell["setup"], *(blank(cell[other]) for other in questions(assignment)), source)
    test = cell[f"{question}-test"]
    try:
        with redirect_stdout(io.StringIO()):
            run(test if hidden else visible(test), namespace=namespace)
    except checks.CheckFailed as failure:
        return str(failure)
    return None


def try_out(assignment, answer):
    """A right answer passes, and a wrong one gets its hint from the visible check."""
    hint = hint_for(assignment, answer.question, answer.source, hidden=answer.hint is None)
    assert hint is None if answer.hint is None else answer.hint in (hint or "passed"), hint


def _literal(value):
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))},)"
    if isinstance(value, dict) or (isinstance(value, pd.Series) and value.index.inferred_type == "string"):
        return repr({label: float(number) for label, number in value.items()})
    return repr(np.asarray(value).tolist())


@functools.cache
def hard_coded(assignment, question):
    """An answer that returns, in turn, the typed-in results that the visible test wants."""
    results = []
    call = checks.Check.call

    def record(check, *args, case=""):
        results.append(call(check, *args))
        return results[-1]

    def record_within(check, megabytes, *args, warm_up):
        # Twice, because the warm-up takes a turn too.
        results.extend([call(check, *args)] * 2)
        return results[-1]

    with mock.patch.multiple(checks.Check, call=record, call_within=record_within):
        assert hint_for(assignment, question, cells(assignment)[question], hidden=False) is None
    source = (
        f"typed_{question} = [{', '.join(map(_literal, results))}]\n\n\n"
        f"def {question}(*args):\n"
        f"    typed_{question}.append(typed_{question}.pop(0))\n"
        f"    return typed_{question}[-1]"
    )
    return Answer(question, "hard_coded", source, "typed-in numbers")
