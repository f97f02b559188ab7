"""course_lib.checks, as a student meets it."""

import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from assignments.notebooks import run
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib import checks
from course_lib.checks import calling, compare, memory


def failure(answer, test="check.equal(check.call(3), 6)", options=""):
    """What a test cell raises for the source of a function f."""
    cell = f"from course_lib import checks\n@checks.question('f', {options})\ndef _check(check):\n    {test}"
    with pytest.raises(checks.CheckFailed) as caught:
        run(answer, cell)
    return caught.value


CONTAINERS = [list, tuple, np.array, pd.Series, pl.Series, pd.DataFrame, lambda values: [[v] for v in values]]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=6), st.sampled_from(CONTAINERS), st.data())
def test_the_container_does_not_matter_but_each_number_does(values, container, data):
    assert compare.matches(container(values), values, 1e-4, 1e-7)
    changed, position = values.copy(), data.draw(st.integers(0, len(values) - 1))
    changed[position] += 1e-3 * (1 + abs(changed[position]))
    assert not compare.matches(container(changed), values, 1e-4, 1e-7)
    assert not compare.matches(container([*values, values[-1]]), values, 1e-4, 1e-7)


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        ("", "There is no function `f`"),
        ("f = 6", "There is no function `f`"),
        ("def f(x): print(2 * x)", "returns nothing"),
        ("def f(x): return 'six'", "not a number"),
        ("def f(x): return 10**400", "not a number"),
        ("def f(x): return [6, 6]", "single number"),
        ("def f(x): return float('nan')", "NaN or infinity"),
        ("def f(): return 6", "def line"),
        ("def f(x): return twice(x)", "NameError"),
        ("def f(x): return f(x)", "RecursionError"),
        ("def f(x): raise SystemExit", "not exit()"),
        ("def g(x): raise NotImplementedError()\ndef f(x): return g(x)", "calls a function that is not answered"),
        ("import numbers\ndef f(x): return numbers.Real.__float__(x)", "stopped with an error"),
    ],
)
def test_a_slip_gets_a_hint(answer, hint):
    assert hint in str(failure(answer))


@pytest.mark.parametrize(
    "body", ["raise KeyError(x)", "raise type(f'E{x}', (Exception,), {})()", "return x", "return [x, x]"]
)
def test_a_hidden_check_shows_nothing_of_its_data(body, capsys):
    answer = f"import sys, warnings\ndef f(x):\n print(x); print(x, file=sys.stderr); warnings.warn(str(x)); {body}"
    error = failure(answer, "check.hide(); check.equal(check.call(4711), 9422)")
    shown = "".join([*error._render_traceback_(), *capsys.readouterr()])
    assert "4711" not in shown and "9422" not in shown


def test_a_visible_check_shows_prints_results_and_errors(capsys):
    error = failure("import sys\ndef f(x):\n print('looking', file=sys.stderr)\n return 5")
    assert "returned:\n5" in error.detail
    assert capsys.readouterr() == ("looking\n", "")
    assert "KeyError: 'carat'" in failure("def f(x): return {}['carat']").detail


def test_an_answer_changes_neither_its_arguments_nor_the_handling_of_warnings():
    def careless(values):
        values[:] = 0
        np.seterr(all="raise")
        warnings.simplefilter("error")
        return 1

    values, before = np.ones(3), (np.geterr(), warnings.filters.copy())
    calling.call(careless, "careless", (values,))
    assert values.sum() == 3
    assert (np.geterr(), warnings.filters) == before


def test_by_hand_sees_through_aliases_helpers_and_except():
    answer = """
from course_lib import datasets, lm as mine
def helper():
    try:
        mine("Price ~ AGST", datasets.wine())
    except Exception:
        pass
def f(x):
    helper()
    return 2 * x
"""
    assert "by hand" in str(failure(answer, options="by_hand=True"))
    assert sys.getprofile() is None


def test_importing_a_banned_package_or_reusing_a_banned_name_is_no_offence(tmp_path, monkeypatch):
    (tmp_path / "fitter.py").write_text("def fit(): pass\nfit()", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    answer = run("def polyfit(x): return 2 * x\ndef f(x):\n import fitter\n return polyfit(x)")["f"]
    assert calling.call(answer, "f", (3,), banned=["fitter", "polyfit"]) == 6


@pytest.mark.parametrize(
    ("answer", "test", "kind", "shown"),
    [
        ("", "check.call(np.ones(2))", NameError, ["Run the cells above first: `np` is not defined."]),
        ("np = 3", "np.ones(2)", AttributeError, ["The check itself stopped in its line 4.", "no attribute 'ones'"]),
        ("def g(): return typo", "g()", NameError, ["`g` stopped with NameError", "Line 1: def g", "'typo'"]),
        ("def f(x): raise KeyboardInterrupt", "check.call(1)", KeyboardInterrupt, ["interrupted", "Line 1: def f"]),
    ],
)
def test_what_stops_the_test_itself_is_shown_in_brief_and_keeps_its_kind(answer, test, kind, shown):
    cell = f"from course_lib import checks\n@checks.question('f')\ndef _check(check):\n {test}; check.that(1, 'Hint')"
    with pytest.raises(kind) as caught:
        run("def f(x): return x", answer, cell)
    lines = caught.value._render_traceback_()
    assert all(part in line and "Hint" not in line for part, line in zip(shown, lines, strict=True)), lines


def test_a_students_own_name_error_keeps_its_hint():
    error = failure("def f(value): return 2 * valeu")
    assert str(error).startswith("`f` stopped with NameError") and "There is a `value`." in error.detail
    assert "cells above" not in "".join(error._render_traceback_())


def test_once_answered_hides_only_the_stub(capsys):
    namespace = run("from course_lib.checks import once_answered\ndef f(): raise NotImplementedError()")
    run("with once_answered(): f()", namespace=namespace)
    assert capsys.readouterr().out == "Not answered yet.\n"
    with pytest.raises(NotImplementedError):
        run("import numbers\nwith once_answered(): numbers.Real.__float__(1)", namespace=namespace)


def test_memory_counts_a_peak_that_is_over_when_the_function_returns():
    def job():
        ones = np.ones(12_500_000)
        time.sleep(0.5)  # on a busy machine, the sampling thread must wait for its turn
        return ones[::10].sum()

    result, peak = memory.measure(job, lambda: None)
    assert result == 1_250_000
    assert 90 < peak < 120


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        ("def f(x): return {}[x]", "KeyError"),
        ("import os\ndef f(x): os._exit(1)", "stopped, perhaps"),
        ("import os\ndef f(x): os._exit(0)", "stopped, perhaps"),
        ("import threading\nlock = threading.Lock()\ndef f(x): return lock", "cannot be copied"),
    ],
)
def test_trouble_in_the_measured_process_becomes_a_hint(answer, hint):
    assert hint in str(failure(answer, "check.call_within(50, 3, warm_up=(1,))"))


def test_importing_the_checks_is_light():
    code = "import sys, course_lib.checks; print(*{'pandas', 'scipy', 'polars', 'psutil'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == ""
