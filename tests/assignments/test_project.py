"""08-project: its checks take any model and only that model's numbers, and the model report is true."""

import re

import matplotlib
import matplotlib.pyplot as plt
import pytest
from assignments import notebooks

from course_lib import datasets
from course_lib.checks import CheckFailed

CELLS = notebooks.cells("08-project")
PRESSURE = 'lm("sbp ~ bmi + poly(age, 2) + sex + race", people.eval("bmi = wt71 / (ht / 100) ** 2"), cov="HC3")'
SCHOOL = 'smf.ols("smkintensity82_71 ~ school + age + sex + race", people).fit(cov_type="HC3", use_t=True)'
B = {"brief": "B", "terms": {"bmi": 5}, "estimate": 1.7, "lower": 0.75, "upper": 2.66, "rows": 1552}
C = {"brief": "C", "terms": {"school": 4}, "estimate": -0.8, "lower": -1.7, "upper": 0.1, "rows": 1629}


def check(model, numbers):
    answers = f"def final_model(people):\n    return {model}\ndef reported():\n    return {numbers}"
    tests = CELLS["final_model-test"], CELLS["reported-test"]
    notebooks.run(CELLS["setup"], "import statsmodels.formula.api as smf", answers, *tests)


@pytest.mark.parametrize(("model", "numbers"), [(PRESSURE, B), (SCHOOL, C)])
def test_the_other_briefs_pass_with_either_library(model, numbers, capsys):
    check(model, numbers)
    assert re.findall(r"Passed: (\w+)", capsys.readouterr().out) == ["final_model", "reported"]


@pytest.mark.parametrize(
    ("model", "numbers", "hint"),
    [
        (PRESSURE, B | {"estimate": 1.8}, '"estimate" is not'),
        (PRESSURE, B | {"upper": 3}, '"upper" is not'),
        (PRESSURE, B | {"lower": "0.75"}, "without quotes"),
        (PRESSURE, B | {"rows": 1629}, '"rows" is not'),
        (PRESSURE, B | {"terms": {"BMI": 5}}, '"terms" is'),
        (PRESSURE, B | {"terms": {"bmi": 0}}, '"terms" is'),
        (SCHOOL, C | {"estimate": 0.8}, '"estimate" is not'),
        (PRESSURE.replace("people", "datasets.nhefs()"), B, "Fit it to the argument"),
        (f"{PRESSURE}.table()", B, "the fit itself"),
    ],
)
def test_numbers_that_are_not_the_models_fail(model, numbers, hint):
    with pytest.raises(CheckFailed, match=hint):
        check(model, numbers)


def test_the_model_report_has_the_solutions_figures_and_keeps_to_its_own_length(capsys):
    matplotlib.use("agg")
    notebooks.run(CELLS["setup"], CELLS["final_model"], CELLS["plot-checks"])
    plt.close("all")
    rows = re.findall(r"(?m)^\w.+? +(\d\.\d) +(\d\.\d) +(\d\.\d)$", capsys.readouterr().out)
    (final, lower, upper), influence, crude, drinking, young, assumed = rows
    others = sorted(each[0] for each in (influence, drinking, young))
    people, report = datasets.nhefs(), CELLS["written-report"].partition("**Rubric")[0]
    change = people.groupby("qsmk")["wt82_71"]
    missing = 1 - change.count() / change.size()
    for words in (
        f"about {final} kg more",
        f"from {lower} to {upper} kg",
        f"only {crude[0]} kg",
        f"gave {others[0]} to {others[-1]} kg",
        f"still be {assumed[0]} kg",
        f"gained {change.mean()[0]:.1f} kg",
        f"{(change.get_group(1).dropna() < 0).mean():.0%} of those who quit",
        f"the {change.count().sum():,} who were weighed both times, of whom {change.count()[1]}",
        f"{missing[1]:.0%} of those who quit and {missing[0]:.0%}",
    ):
        assert words in report
    assert len(report.split()) <= 400
