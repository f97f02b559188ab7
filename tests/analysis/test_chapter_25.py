"""Chapter 25's hand-written methods against statsmodels and scikit-learn, and the findings that its prose states."""

from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from analysis.chapters import run
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On fits this small, BLAS threads mostly wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def chapter():
    names = "scores searched trials coef curve by_month boosted ahead nightly weekly"
    return run(25, *names.split())


def held_out_misses(X, y, turns):
    X = sm.add_constant(X)
    return np.concatenate([y[test] - sm.OLS(y[train], X[train]).fit().predict(X[test]) for train, test in turns])


def rms(values):
    return np.sqrt(np.mean(values**2))


@pytest.mark.parametrize("name", ["short", "wide"])
def test_cross_validation(chapter, name):
    X, y = getattr(chapter, name), chapter.y
    for row, fold in [("shuffled folds", chapter.shuffled), ("month folds", chapter.month)]:
        misses = held_out_misses(X, y, [(fold != k, fold == k) for k in set(fold)])
        assert chapter.scores[name][row] == pytest.approx(rms(misses))
    assert chapter.by_month[f"Least squares, {name}"] == pytest.approx(chapter.scores[name]["month folds"])


def test_selection_finds_effects_in_noise(chapter):
    assert (chapter.searched.p_values.drop("Intercept") < 0.05).all()
    assert chapter.trials.before.quantile(0.1) > 0 > chapter.trials.inside.max()


def test_ridge_by_coordinate_descent(chapter):
    expected = sm.OLS(chapter.Y - chapter.Y.mean(), chapter.Z).fit_regularized(alpha=0.3, L1_wt=0).params
    np.testing.assert_allclose(chapter.coef.Ridge, expected, atol=0.05)


def test_lasso_by_coordinate_descent(chapter):
    expected = Lasso(alpha=20, tol=1e-10, max_iter=100_000).fit(chapter.Z, chapter.Y).coef_
    np.testing.assert_allclose(chapter.coef.Lasso, expected, atol=0.5)
    np.testing.assert_array_equal(chapter.coef.Lasso == 0, expected == 0)


def test_the_figures_curve(chapter):
    lasso = chapter.make_pipeline(chapter.StandardScaler(), Lasso(alpha=chapter.best, max_iter=20_000))
    assert chapter.curve.min() == pytest.approx(chapter.score(lasso, chapter.wide, chapter.month), abs=0.5)
    first_to_enter = chapter.path.iloc[:, 0].abs().idxmax()
    assert chapter.path[chapter.best][first_to_enter] == 0


def test_last_week_holds_only_earlier_days(chapter):
    assert chapter.recent.last_week[200] == pytest.approx(chapter.hires.loc[193:199].mean())


def test_forecasts(chapter):
    rows = chapter.recent.index
    month = chapter.month[rows]
    misses = held_out_misses(chapter.recent, chapter.y[rows], [(month < k, month == k) for k in range(7, 13)])
    assert chapter.ahead["Least squares, with last week"] == pytest.approx(rms(misses))


def test_the_verdicts_in_the_prose(chapter):
    months, ahead = chapter.by_month, chapter.ahead
    assert max(months["Ridge, wide"], months["Lasso, wide"]) < 0.95 * months["Least squares, wide"]
    assert months["Ridge, wide"] == pytest.approx(months["Least squares, short"], rel=0.02)
    assert chapter.cross_validate(chapter.stepwise, chapter.wide, chapter.y, chapter.month) > months.max()

    ratio = chapter.boosted / chapter.scores.short
    assert ratio["shuffled folds"] < ratio["month folds"] < 1

    assert ahead.idxmin() == "Least squares, with last week"
    assert ahead["Trees, short"] < ahead["Trees, with last week"]
    assert ahead["Ridge, wide"] < ahead["Least squares, short"]
    assert (chapter.weekly["centred"] < chapter.weekly["last week"]).all()


def test_twenty_steps_beat_the_wide_model_but_not_the_short(chapter):
    longer = chapter.cross_validate(partial(chapter.stepwise, steps=20), chapter.wide, chapter.y, chapter.month)
    assert chapter.scores.short["month folds"] < longer < chapter.scores.wide["month folds"]


def test_the_trees_lead_when_both_are_refitted_daily(chapter):
    rows = chapter.recent.index
    turns = [(rows < day, rows == day) for day in rows[chapter.month[rows] >= 7][::2]]
    expected = rms(held_out_misses(chapter.recent, chapter.y[rows], turns))
    assert chapter.nightly["Least squares, with last week"] == pytest.approx(expected)
    assert chapter.nightly["Trees, short"] < expected
