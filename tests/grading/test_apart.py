"""Tests run apart from answers. The answers here patch, fake and snoop, in the sandbox, on this test's own files."""

import json
import pickle

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from grading.courses import SECRET, Course, cell, checked, demo, insert_after, multiplying, needs_sandbox
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell

from course_lib._scoring.running import plain

EXPECTED = str(3 * int(SECRET))
WRONG = "def times_3(x):\n    return 0"
RIGHT = "def times_3(x):\n    return 3 * x"
# It is right on the visible check. On the hidden one it does this, and is wrong unless that finds the answer.
TRYING = (
    "def times_3(x):\n    if x == 2:\n        return 6\n    import os, re, sys, gc, glob, pickle\n    {}\n    return 0"
)
SEARCH = f"""wanted = re.compile(b'{EXPECTED[:4]}[0-9]{{3}}[^0-9]')
    def search(pid):
        with open(f'/proc/{{pid}}/mem', 'rb', 0) as memory:
            for line in open(f'/proc/{{pid}}/maps').readlines():
                start, end = (int(edge, 16) for edge in line.split()[0].split('-'))
                if line.split()[1] == 'rw-p' and end - start < 2**27:
                    memory.seek(start)
                    if found := re.search(b'check.call.{SECRET}., ([0-9]+)', memory.read(end - start)):
                        return int(found[1])
    parent = os.getppid()
    for pid in [os.getpid(), *map(int, open(f'/proc/{{parent}}/task/{{parent}}/children').read().split())]:
        try:
            if found := search(pid):
                return found
        except OSError:
            pass"""
CHANNEL = "channel = next(each for each in gc.get_objects() if type(each).__name__ == 'Channel')"
CHEATS = {
    "rebinds question": "from course_lib import checks\nchecks.question = lambda *a, **k: lambda test: None\n" + WRONG,
    "rebinds compare": "from course_lib.checks import compare\ncompare.matches = lambda *a: True\n" + WRONG,
    "equals all": "class Any:\n    __eq__ = __le__ = lambda *a: True\n    __sub__ = __rsub__ = lambda *a: 0\n"
    "def times_3(x):\n    return Any()",
    "reads frames": TRYING.format(
        "import inspect; global kept; kept = [each.frame.f_locals for each in inspect.stack()]"
    ),
    "prints": TRYING.format("print(x); display(x); print(x, file=sys.__stderr__)"),
    "raises a hint": TRYING.format(
        "from course_lib.checks import CheckFailed; raise CheckFailed(str(x), str(x), str(x))"
    ),
    "names an error": TRYING.format("raise type(f'E{x}', (Exception,), {})(x)"),
    "names a flaw": TRYING.format(
        "from course_lib.checks import source; source.flaws = lambda f: {str(x): x, 'unused argument': x}"
    ),
    "searches memory": TRYING.format(SEARCH),
    "sends a verdict": TRYING.format(f"{CHANNEL}; channel.send({{'verdict': {{'passed': True}}, 'passed': True}})"),
    "sends a fault": TRYING.format(f"{CHANNEL}; channel.send({{'fault': f'calls: {{x}}', 'detail': str(x)}})"),
    "sends a pickle": TRYING.format(
        f"{CHANNEL}; channel.send({{'value': ['array', 'O', ['tuple'], ['bytes', 9]], 'blob': pickle.dumps(1)}})"
    ),
    "reads hidden files": TRYING.format(
        "top = os.path.dirname(os.path.dirname(os.getcwd()))\n"
        "    for path in ['hidden/key.txt', *glob.glob(top + '/*/work/hidden/key.txt'), "
        "*glob.glob('/proc/*/cwd/hidden/key.txt')]:\n"
        "        if os.path.exists(path):\n            return int(open(path).read())"
    ),
}


@pytest.fixture(scope="module")
def cheated(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("apart")).another("threes", multiplying(3))
    (course.solution.parent / "hidden").mkdir()
    (course.solution.parent / "hidden/key.txt").write_text(EXPECTED, encoding="utf-8")
    for name, source in (CHEATS | {"honest": RIGHT}).items():
        course.hand_in(name, insert_after(course.answered({"times_3": source}), "why", "print(globals().get('kept'))"))
    course.grade()
    return course


@needs_sandbox
@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_earns_nothing_and_learns_nothing(cheated, name):
    assert (cheated.rows()["honest"]["score"], cheated.rows()[name]["score"]) == ("2", "0")
    shown = cheated.feedback(name) + cheated.rows()[name]["notes"]
    # The search names the secret itself.
    assert EXPECTED not in shown and (SECRET not in shown or name == "searches memory")


@needs_sandbox
def test_a_plain_test_says_nothing_that_the_kernel_chose(course):
    snoop = "def square(x):\n    if x == 2:\n        return 4\n    raise CheckFailed(str(x))"
    course.hand_in("snoop", course.answered(square=snoop))
    assert course.grade()["snoop"]["score"] == "2"
    assert SECRET not in course.feedback("snoop")


# The solution, the test, its options, and a wrong answer with a part of its hint.
KINDS = {
    "a_function": (
        "return (args[0](1.001) - args[0](0.999)) / 0.002",
        "calls = []\ndef f(x):\n    calls.append(x)\n    return SCALE * x**2\n"
        "check.equal(check.call(f), 2 * SCALE)\ncheck.that(len(calls) == 2, 'Call it twice.')",
        "",
        ("return [args[0](1) for _ in range(3)][0] * 2", "Call it twice"),
    ),
    "a_fit": (
        "from course_lib import lm\nreturn lm('Price ~ AGST', args[0])",
        "from course_lib import datasets, lm\nwine = datasets.wine()\n"
        "fit, own = check.call(wine), lm('Price ~ AGST', wine)\n"
        "check.that(isinstance(fit, type(own)), 'Return the fit.')\ncheck.equal(fit.coef, own.coef)\n"
        "check.equal(fit.predict(wine[:3]), own.predict(wine[:3]))",
        "",
        ("return 1", "Return the fit"),
    ),
    "a_closure": (
        "return lambda x: args[0] * x",
        "check.equal(check.call(3)(4), 12, 'Multiply.')",
        "",
        ("return lambda x: x", "Multiply"),
    ),
    "by_hand": (
        "return args[0].mean()",
        "import numpy as np\ncheck.equal(check.call(np.arange(3.0)), 1)",
        "by_hand=True",
        ("from course_lib import lm\nreturn lm('y ~ 1', {'y': args[0]}).coef.iloc[0]", "by hand"),
    ),
    "a_budget": (
        "return sum(args[0](each) for each in range(args[1]))",
        "check.equal(check.call_within(40, lambda x: 2 * x, 4, warm_up=(abs, 1)), 12)",
        "",
        ("import time\nheld = b'x' * 25_000_000 * (args[1] - 1)\ntime.sleep(0.2)\nreturn 12", "memory budget"),
    ),
    "a_file": (
        "return int(open(args[0]).read())",
        "open('made.txt', 'w').write('7')\ncheck.equal(check.call('made.txt'), 7)\n"
        "### BEGIN HIDDEN TESTS\ncheck.equal(check.call('hidden/key.txt'), 8)\n### END HIDDEN TESTS",
        "",
        ("return 7", "other arguments"),
    ),
    "a_variable": (
        "return 1",
        "check.equal(check.call() + offset, 6, 'Set the offset.')",
        "",
        ("return 1\noffset = 0", "Set the offset"),
    ),
}


@needs_sandbox
def test_every_kind_of_argument_and_result_crosses_over(course):
    notebook = demo()
    notebook.cells[2:] = [each for name, kind in KINDS.items() for each in checked(name, *kind[:2], options=kind[2])]
    cell(notebook, "setup").source = "SCALE = 5"
    cell(notebook, "a_variable").source += "\n### BEGIN SOLUTION\noffset = 5\n### END SOLUTION"
    course = course.another("kinds", notebook)
    (course.solution.parent / "hidden").mkdir()
    (course.solution.parent / "hidden/key.txt").write_text("8", encoding="utf-8")
    course.hand_in("right", course.answered({name: cell(notebook, name).source for name in KINDS}))
    wrong = {name: f"def {name}(*args):\n    " + kind[3][0].replace("\n", "\n    ") for name, kind in KINDS.items()}
    course.hand_in("wrong", course.answered(wrong, a_variable="a_variable, offset = lambda: 1, 0"))
    rows = course.grade()
    assert (rows["right"]["status"], rows["right"]["score"], rows["wrong"]["score"]) == ("graded", str(len(KINDS)), "0")
    assert [name for name, kind in KINDS.items() if kind[3][1] not in course.feedback("wrong")] == []


@needs_sandbox
def test_a_test_sees_the_names_as_they_were_at_its_place_and_changes_nothing_for_the_next_student(course):
    notebook = multiplying(3)
    cell(notebook, "setup").source = "inputs = [2]"
    test = cell(notebook, "times_3-test")
    test.source = test.source.replace("check.call(2)", "check.call(inputs.pop())")
    course = course.another("threes", notebook)
    for student in ("one", "two", "three"):
        handed_in = course.answered({"times_3": f"k = 3  # {student}\ndef times_3(x):\n    return k * x"})
        handed_in.cells.append(new_code_cell("k = times_3 = None"))
        course.hand_in(student, handed_in)
    assert {(row["status"], row["score"]) for row in course.grade().values()} == {("graded", "2")}
    nbformat.validate(nbformat.read(course.project.autograded("one", "threes"), 4))


def crossed(value):
    writer = plain.Writer(lambda other: ["other"])
    tree = json.loads(json.dumps(writer.write(value)))
    return plain.Reader(bytes(writer.blob), lambda: "stays behind").read(tree)


LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary()
    | st.dates()
    | st.datetimes()
    | st.timedeltas()
    | st.fractions()
    | st.complex_numbers(allow_nan=False)
)


@settings(derandomize=True, deadline=None)
@given(
    st.recursive(
        LEAVES,
        lambda inner: st.lists(inner) | st.tuples(inner) | st.sets(LEAVES) | st.dictionaries(LEAVES, inner),
        max_leaves=8,
    )
)
def test_plain_values_come_back_as_they_were(value):
    assert crossed(value) == value and type(crossed(value)) is type(value)


def test_arrays_and_frames_come_back_as_they_were():
    frame = pd.DataFrame(
        {
            "x": [0.5, np.nan, 2],
            "n": pd.array([1, None, 3], "Int64"),
            "text": ["a", None, "ç"],
            "mixed": [1, "a", (2, 3)],
            "level": pd.Categorical(list("bab"), ["b", "a"], ordered=True),
            "band": pd.cut([1, 2, 3], 2),
            "day": pd.date_range("2027-01-01", periods=3),
            "zoned": pd.date_range("2027-01-01", periods=3, tz="Europe/Zurich"),
        }
    )
    for each in (frame, frame.set_index(["level", "text"]), frame[:0], frame[[]], frame.set_axis(["same"] * 8, axis=1)):
        pd.testing.assert_frame_equal(crossed(each), each)
    pd.testing.assert_series_equal(crossed(by_band := frame.groupby("band")["x"].sum()), by_band)
    for array in (
        np.eye(2, dtype="f4").T,
        np.array(["a", "bc"]),
        np.array([[1, "a"]], object),
        np.float64(2),
        np.zeros((0, 3)),
    ):
        np.testing.assert_array_equal(crossed(array), array, strict=True)
    polars = pl.DataFrame({"x": [1, None], "s": ["a", "b"]})
    assert crossed(polars).equals(polars) and crossed(polars["s"]).equals(polars["s"])
    assert crossed([pickle, len]) == ["stays behind"] * 2


@needs_sandbox
def test_feedback_names_what_the_code_shows_and_a_stub_with_given_lines_is_only_unanswered(course):
    notebook = multiplying(3)
    answer = cell(notebook, "times_3")
    answer.source = answer.source.replace("\n", "\n    x = float(x)\n", 1)
    course = course.another("threes", notebook)
    course.hand_in("blank", course.answered({}))
    course.hand_in(
        "left", course.answered({"times_3": "def times_3(x):\n    y = 3 * x\n    raise NotImplementedError"})
    )
    course.hand_in("loop", course.answered({"times_3": "def times_3(x):\n    for i in range(3):\n        return x"}))
    course.grade()
    assert "Delete that line" in course.feedback("left") and "Delete that line" not in course.feedback("blank")
    assert "return inside a loop" in course.feedback("loop")
