"""07-diagnosis: a quick form of its calibration, and the notebook's own cells on the practice data."""

import io
import runpy

import numpy as np
import pandas as pd
import pytest
from assignments import notebooks

from course_lib import anova, lm, own_data
from course_lib.checks import CheckFailed

NAME = "07-diagnosis"
calibration = runpy.run_path(str(notebooks.ROOT / "benchmarks" / "diagnosis.py"))


@pytest.fixture(scope="module")
def results():
    return calibration["trial"](range(12))[0]


@pytest.mark.parametrize("style", calibration["CAREFUL"])
def test_a_careful_analysis_earns_every_point(results, style):
    assert [hint for each in results[style] for hint in each.values() if hint] == []


@pytest.mark.parametrize(
    "shortcut",
    ["Plain additive model", "Everything", "A friend's notebook, on my data", "A friend's fitted numbers"],
)
def test_a_shortcut_fails_to_predict_and_earns_little(results, shortcut):
    earned = calibration["shares"](results).loc[shortcut]
    assert earned["predict"] == earned["shape"] == 0 and earned["points"] < 2


@pytest.mark.parametrize(
    ("kind", "questions", "word"),
    [
        ("miscoded", ["faults", "predict"], "miscoded"),
        ("leak", ["faults", "predict"], "leak"),
        ("curve", ["shape", "predict"], "curve"),
        ("interaction", ["shape", "predict"], "interaction"),
        ("unequal", ["noise", "plot_interval"], "unequal variance"),
        ("clusters", ["noise", "effect_interval"], "clusters"),
    ],
)
def test_one_oversight_fails_where_it_should_and_the_hint_names_its_kind_only(results, kind, questions, word):
    found = results[f"Careful, but for: {kind}"]
    assert found
    for hints in found:
        assert all(word in hints[question].lower() for question in questions)
        assert not any(column in " ".join(hints.values()) for column in [*calibration["READINGS"], "soil", "variety"])


@pytest.fixture
def solved(monkeypatch):
    monkeypatch.chdir(notebooks.path_of(NAME).parent)
    monkeypatch.setattr(own_data, "_last_loaded", [])
    cells = notebooks.cells(NAME)
    return notebooks.run(*(cells[each] for each in ("my-id", "setup", *notebooks.questions(NAME))))


@pytest.mark.parametrize(
    ("question", "result", "hint"),
    [
        ("faults", '{"miscoded": ["x1"], "leak": None}', "name of a column"),
        ("faults", '{"miscoded": "x1", "leak": None}', "not where you say. You missed a leak."),
        ("shape", '{"curve": "x4", "interaction": None, "useless": {"x3", "x2", "x1"}}', None),
        ("shape", '{"curve": "x4", "interaction": "x1:soil", "useless": []}', "is a pair"),
        ("shape", '{"curve": "x4", "interaction": ["soil", "x5"], "useless": ["x1", "x3"]}', "there is none"),
        ("shape", '{"curve": "x4", "interaction": None, "useless": ["x1", "x3", "x5"]}', "that matters"),
        ("noise", '{"unequal": np.str_("variety"), "clusters": np.False_}', None),
        ("predict", "np.full(40, 100.0)", "however many"),
        ("predict", 'lm("harvest ~ poly(x4, 3) + x5", past.query("harvest < 300")).predict(*new)', "leaves out"),
        ("plot_interval", 'lm("harvest ~ x5", past).predict(*new, interval="prediction")', "a pair"),
        ("plot_interval", "predict(*new) - 1, predict(*new) + 1", "Your intervals"),
        ("effect_interval", "-100, 102", "wider than the right"),
        ("effect_interval", "pd.DataFrame([solution()])", None),
        ("predict", 'lm("harvest ~ x5", past)', "whole fitted model"),
        ("effect_interval", "np.array([1.8, 0.6])", "the lower end, then the upper"),
    ],
)
def test_the_notebooks_tests_take_any_right_form_and_explain_a_wrong_one(solved, question, result, hint):
    solved = solved | {"solution": solved[question]}
    sources = f"def {question}(*new):\n    return {result}", notebooks.cells(NAME)[f"{question}-test"]
    if hint is None:
        notebooks.run(*sources, namespace=solved)
    else:
        with pytest.raises(CheckFailed, match=hint):
            notebooks.run(*sources, namespace=solved)


def test_the_model_answer_quotes_the_solutions_own_figures(solved):
    clean, text = solved["past"].query("harvest <= 300"), notebooks.cells(NAME)["written-report"]
    fit = lm(formula := "harvest ~ treated + soil + variety + poly(x4, 3) + x5 + x6", clean)
    curve = fit.predict(clean.iloc[[0] * 101].assign(x4=np.arange(101.0)))
    assert formula in text and len(clean) == 396
    assert f"p = {anova(fit, lm(f'{formula} + x1 + x3', clean))['p'].iloc[-1]:.2f}" in text
    assert f"near {curve.argmin()}. It is {curve[0] - curve.min():.0f} kg higher at 0" in text
    assert "from {:.1f} to {:.1f}".format(*solved["effect_interval"]()) in text


def test_every_practice_table_is_as_the_notebook_describes_it():
    edition = own_data.Edition(NAME, (calibration["HIDDEN"] / "draw.py").read_bytes())
    assert edition.size >= 40
    for drawn in map(edition.__getitem__, range(edition.size)):
        table = pd.read_csv(io.StringIO(drawn.table))
        assert list(table) == ["farm", "treated", "soil", "variety", *calibration["READINGS"], "harvest"]
        assert table["harvest"].notna().tolist() == [True] * 400 + [False] * 40
        assert (table.groupby("farm")["treated"].nunique() == 1).all()
        wrong = sum(calibration["impossible"](table.dropna(), name).sum() for name in table.columns[4:])
        assert f"in {wrong} rows" in drawn.note if wrong else "**Miscoded:** none" in drawn.note
