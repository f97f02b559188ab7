"""What the checks can say of any question, with no `check.mistake` to go by."""

import sys

import numpy as np
import pytest
from assignments.notebooks import run
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from course_lib import checks
from course_lib.checks import differences, edits

pytestmark = pytest.mark.usefixtures("recwarn")

SETUP = "import numpy as np, pandas as pd\nfrom course_lib import checks\ntable = np.arange(20.0)"
# The shares of x, to the power k.
TEST = "check.equal(check.call(np.array([1.0, 2, 4]), 2), [0.0204082, 0.0816327, 0.326531], 'Use paper.')"
RIGHT = "(x / x.sum()) ** k"


def failure(body, test=TEST):
    answer = "def f(x, k):\n    " + body.replace("\n", "\n    ")
    with pytest.raises(checks.CheckFailed) as caught:
        run(SETUP, answer, f"@checks.question('f')\ndef _check(check):\n    {test}")
    return caught.value


def shown(body, test=TEST):
    return "\n".join(failure(body, test)._render_traceback_())


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        (f"y = {RIGHT}\nraise NotImplementedError()", "Delete that line"),
        (f"raise NotImplementedError()\nreturn {RIGHT}", "Delete that line"),
        ("'''Shares.'''\nraise NotImplementedError()", checks.NOT_ANSWERED),
        (f"print({RIGHT})", "Printing a result is not enough"),
        (f"y = {RIGHT}", "no return statement"),
        (f"return list({RIGHT}).sort()", "what follows return is None"),
        ("y = []\nfor v in x:\n    y.append((v / x.sum()) ** k)\n    return y", "return inside a loop"),
        ("return (x / table.sum()) ** k", "from the notebook"),
        ("return x / x.sum()", "ignores one of its arguments"),
        (f"k = 3\nreturn {RIGHT}", "ignores one of its arguments"),
        (f"return np.round({RIGHT}, 2)", "rounded"),
        (f"return -{RIGHT}", "Each value has the wrong sign"),
        (f"return {RIGHT} * [1, -1, 1]", "The second value has the wrong sign"),
        (f"return 100 * {RIGHT}", "100 times too large"),
        (f"return {RIGHT} / 3", "too small by one and the same factor"),
        (f"return {RIGHT} + 0.3", "one and the same amount"),
        (f"return np.log({RIGHT})", "log scale"),
        (f"return ({RIGHT})[[1, 0, 2]]", "their order"),
        (
            f"return ({RIGHT})[1:]",
            "has 2 values, but should have 3 values. It has the right values, but too few at the",
        ),
        (f"return {RIGHT} * [1, 1, 1.7]", "only in the third value"),
        (f"return ({RIGHT}).tolist", "round brackets"),
        ("return x ^ k", "`^` is not a power"),
        ("return max(x, k)", "entry by entry"),
        ("return x.values ** k", "NumPy array as a pandas"),
    ],
)
def test_the_hint_names_the_slip(body, hint):
    assert hint in str(failure(body))


def test_an_error_is_shown_at_its_own_line_and_not_blamed_on_the_def_line():
    text = shown("y = x / x.sum()\nreturn round(list(y), k)")
    assert "Line 3: return round(list(y), k)" in text and "__round__" in text and "def line" not in text


def test_an_error_comes_with_the_shapes_or_the_labels():
    assert "`table`, from the notebook, has the shape (20,)" in shown("return (x / table) ** k")
    assert "'a', 'b', 'c'" in shown("return pd.Series(x, list('abc'))['d'] ** k")


def test_labels_are_named_but_only_in_the_detail():
    test = "check.equal(check.call(1.37, 2), {'old': 1.37, 'kept': 2})"
    error = failure("return {'new': x, 'kept': k}", test)
    assert "Missing: `old`\nNot wanted: `new`" in error.detail and "new" not in str(error)
    assert "wrong labels" in str(failure("return {'old': k, 'kept': x}", test))


def test_a_repeated_result_gets_the_questions_own_hint_and_the_case():
    test = "check.equal(check.call(3, 1), 3); check.equal(check.call(3, 2, case='two rounds'), 9, 'Count rounds.')"
    hint = str(failure("return max(x, k)", test))
    assert "not with two rounds" in hint and hint.endswith("Count rounds.")


@pytest.mark.parametrize(
    ("body", "place", "kind"),
    [
        ("total = x.mean()\nreturn (x / total) ** k", "Line 2", "`mean` is not the right function"),
        ("total = x.sum()\nreturn x / total ** k", "Line 3", "brackets"),
        ("t = 0\nfor v in x:\n    t = v\nreturn (x / t) ** k", "Line 4", "should be added to"),
        ("for v in x:\n    t = 0\n    t += v\nreturn (x / t) ** k", "Line 3", "belongs before that loop"),
        ("t = sum(x[i] for i in range(1, 3))\nreturn (x / t) ** k", "Line 2", "off by one"),
        ("t = x.sum()\nt += k\nreturn (x / t) ** k", "Line 3", "does not belong"),
    ],
)
def test_a_slip_that_one_edit_mends_is_shown_at_its_line(body, place, kind, monkeypatch):
    monkeypatch.setattr(edits, "_SECONDS", 60)
    lines = [line for line in failure(body).detail.splitlines() if line.startswith(("Line", "    Why"))]
    assert len(lines) == 2 and lines[0].startswith(place) and kind in lines[1]


def test_edits_that_loop_for_ever_end_and_a_function_with_effects_is_not_run_again(tmp_path, monkeypatch):
    monkeypatch.setattr(edits, "_SECONDS", 0.05)
    tracer = sys.gettrace()
    assert "Use paper." in str(failure("i = 0\nwhile i < k:\n    i = i + 1\nreturn np.cos(x)"))
    assert sys.gettrace() is tracer
    monkeypatch.chdir(tmp_path)
    failure("with open('log', 'a') as file:\n    file.write('.')\nreturn (x / x.mean()) ** k")
    assert (tmp_path / "log").read_text(encoding="utf-8") == "."


@pytest.mark.parametrize(
    "body",
    [
        "if k < 0:\n    return x\nfor v in x:\n    if v < 0:\n        return x\nreturn np.cos(x)",
        "def inner(table):\n    return np.cos(table)\nreturn inner(x) ** k",
        "return pd.DataFrame({'v': x}).eval('cos(v) * @k')",
    ],
)
def test_sound_code_is_not_blamed(body):
    assert str(failure(body)) == "The result is not right. Use paper."


def test_a_hidden_check_does_not_say_how_the_result_differs():
    hints = {shown(f"return {wrong}", f"check.hide(); {TEST}") for wrong in (f"-{RIGHT}", f"2 * {RIGHT}", "x * k")}
    assert hints == {"Use paper."}


def test_a_mistake_can_leave_entries_open():
    assert str(failure("return x * k", "check.mistake(check.call(np.ones(2), 3), [..., 3], 'Three.')")) == "Three."


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, 2**31), st.integers(1, 5))
def test_unrelated_numbers_are_not_called_related(seed, size):
    got, right = np.random.RandomState(seed).normal(0, 10, (2, size))
    pair = differences.Pair(got.squeeze(), right.squeeze(), 1e-4, 1e-7)
    assert pair.form() + pair.rounding() + pair.relation(False) + pair.places(False) == ""


@pytest.mark.parametrize(("got", "right"), [(4, 2), (18, 19), (2, 1.86071), (0, 0.3), (1, 0.5)])
def test_simple_numbers_prove_no_relation(got, right):
    pair = differences.Pair(np.array(float(got)), np.array(float(right)), 1e-4, 1e-7)
    assert pair.rounding() + pair.relation(False) == ""


ARRAYS = arrays.arrays(float, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(ARRAYS, ARRAYS, st.booleans())
def test_any_result_passes_or_gets_a_hint(got, right, alike):
    check = checks.Check(len, "f", (), 1e-4, 1e-7)
    try:
        check.equal(np.resize(got, right.shape) if alike else got, right)
    except checks.CheckFailed as error:
        assert str(error)
