"""What an author is told of a faulty problem, and what is mended for them."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib import anova, datasets, lm
from course_lib.problems import Chart, Choice, Number, Plot, Printed, bend, fan, problem, skew, trend
from course_tools.bank import svg
from course_tools.bank.chapters import Chapter, select
from course_tools.bank.checking import check
from course_tools.project import SHIPPED, CourseError

SOUND = {"text": 'f"{a}?"', "answer": "a", "wrong": "-a", "more": ""}


def said_of(tmp_path, source):
    (tmp_path / "01-a.py").write_text(source, encoding="utf-8")
    chapter = Chapter(tmp_path / "01-a.py")
    try:
        return " ".join(fault for each in chapter.problems for fault in check(chapter, each)[1])
    except CourseError as error:
        return str(error)


def number(**changes):
    return """import numpy as np
from course_lib.problems import *
@problem("A", "apply")
def a(rng):
    a = int(rng.integers(1, 500))
    return Number({text}, {more} answer={answer}, digits=1, wrong=[({wrong}, "No.")], solution="So.")
""".format(**SOUND | changes)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (number(wrong="a + 0.15"), "wrong answer 1 is too near the answer"),
        (number(wrong="a if a > 40 else -a"), "draws were refused"),
        (number(text='f"{a // 10}?"'), "two different answers"),
        (number(answer="0"), "the answer is '0.0' for 100 of 100"),
        (number(text='f"{a % 4}?"', answer="a % 4"), "only 4 different questions"),
        (number(text='f"{a} {np.random.randint(10**9)}?"'), "take all random numbers from `rng`"),
        (number(text='f"{a / 7}?"'), "missing num()"),
        (number(text='f"{a} $\\beta$?"'), "missing f or r"),
        (number(text='rf"{a} $\\nonsense$?"'), r"\nonsense in $\nonsense$ cannot be printed"),
        (number(answer="np.log(-a)"), "01-a.py:6, in a: RuntimeWarning"),
        (number(more="tolerance=0,", answer="a / 7"), "would refuse the answer itself"),
        (number(more='Plot(Chart("x", "y").points(1, 1), alt="A.", shows={"a rise": False}),'), "not show: a rise"),
        (number(more='Plot(Chart("x", "y", xlim=(2, 3)).points(1, 1), alt="A.", shows={"a": True}),'), "outside"),
        (number(more="(("), "01-a.py:6: SyntaxError"),
        (number() + number(), "two functions named a"),
        (number().replace('"apply"', '"easy"'), "LEVEL is one of"),
        (number().replace("return ", ""), "must return a Number"),
    ],
    ids=lambda value: value[:30] if "\n" not in value else "",
)
def test_a_fault_is_named(tmp_path, source, said):
    assert said in said_of(tmp_path, source)


def test_a_sound_problem_passes_and_so_does_the_example_in_the_docs(tmp_path):
    example = re.search(r"```python\n(.*?)```", (SHIPPED / "docs/writing-a-problem.md").read_text("utf-8"), re.DOTALL)
    assert "@problem" in example[1]
    assert said_of(tmp_path, number()) == said_of(tmp_path, example[1]) == ""


def test_choices_are_shuffled_evenly_but_names_keep_their_order():
    def choice(*texts):
        wrong = [(text, "No.") for text in texts[1:]]
        return problem("A", "recall")(lambda rng: Choice("?", answer=texts[0], wrong=wrong, solution="So."))

    places = np.bincount([choice("0.1", "0.2", "0.3").draw(seed).order.index(0) for seed in range(600)])
    assert len(places) == 3 and places.min() > 160
    assert [text for text, _ in choice("Plot C", "Plot A", "Plot B").draw(0).choices] == ["Plot A", "Plot B", "Plot C"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-1e5, 1e5), st.integers(0, 4))
def test_the_printed_answer_is_accepted_and_two_steps_away_is_not(answer, digits):
    asked = Number("?", answer=answer, digits=digits, wrong=[(1e9, "No.")], solution="So.")
    low, high = asked.around(answer)
    printed = float(asked.key.replace(",", "").replace("−", "-"))
    assert printed - 2 * 10**-digits < low <= printed <= high < printed + 2 * 10**-digits


def test_the_patterns_are_the_t_values_of_fits():
    rng = np.random.default_rng(1)
    x = rng.exponential(size=200)
    y = x - 0.3 * x**2 + x * rng.normal(size=200)
    line = lm("y ~ x", {"x": x, "y": y})
    spread = np.abs(y - line.coef.iloc[0] - line.coef.x * x)
    assert trend(x, y) == pytest.approx(line.table().statistic.x)
    assert bend(x, y) == pytest.approx(lm("y ~ x + z", {"x": x, "z": x**2, "y": y}).table().statistic.z)
    assert fan(x, y) == pytest.approx(lm("y ~ x", {"x": x, "y": spread}).table().statistic.x)
    assert skew(x) > 4 > -4 > skew(-x)


@pytest.mark.parametrize("log", [False, True])
def test_a_point_is_drawn_where_the_ticks_say(log):
    chart = Chart("x", "y", xticks=[1, 10, 100], yticks=[2, 20, 50], xlog=log, ylog=log).points([10, 100], [20, 2])
    ((picture, _, _),) = svg.pictures(Plot(chart, alt="Dots.", shows={"dots": True}))
    drawn = ElementTree.fromstring(picture)
    ticks = {text.text: (float(text.get("x")), float(text.get("y"))) for text in drawn.findall("{*}text")}
    dots = np.array(re.findall(r"M([\d.]+) ([\d.]+)h", drawn.findall("{*}path")[-1].get("d")), dtype=float)
    baseline = 5
    wanted = [[ticks["10"][0], ticks["20"][1] - baseline], [ticks["100"][0], ticks["2"][1] - baseline]]
    assert dots == pytest.approx(np.array(wanted), abs=0.6)


def test_a_printed_frame_hides_the_cell_that_is_asked_for():
    frame = pd.DataFrame({"df": [np.nan, 2], "statistic": [1.23456, -7.0]}, index=["a", "long"])
    assert Printed(frame, hide=[("long", "statistic")]).text.splitlines() == [
        "       df  statistic",
        "a     NaN      1.235",
        "long    2          ?",
    ]


def test_a_printed_analysis_of_variance_has_the_blanks_of_the_librarys_own():
    table = anova(*(lm(formula, datasets.wine()) for formula in ["Price ~ 1", "Price ~ Age"]))
    assert Printed(table).text.split() == str(table.round(3)).split()
    assert "NaN" not in Printed(table).text


@pytest.mark.parametrize(
    ("wanted", "found"),
    [("1-12", [1, 2, 12]), ("22, 01", [1, 22]), ("2 – 12", [2, 12]), ("problems/22-a.py", [22])],
)
def test_chapters_are_named_as_people_write_them(tmp_path, wanted, found):
    chapters = [Chapter(tmp_path / f"{number:02}-a.py") for number in (1, 2, 12, 22)]
    assert [chapter.number for chapter in select(chapters, wanted)] == found
