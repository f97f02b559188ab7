"""Chapter 28's estimates against statsmodels, and the findings that its text puts in words."""

import numpy as np
import pytest
import statsmodels.api as sm
from analysis.chapters import run
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def chapter():
    return run(28, "as_large", "simulated", "by_hand", "from_survey", "real", "pretended", "among_earners")


def reference(data, covariates=()):
    fit = sm.OLS(data.re78, sm.add_constant(data[["treat", *covariates]])).fit(cov_type="HC3", use_t=True)
    return [fit.params["treat"], *fit.conf_int().loc["treat"]]


def test_the_two_answers_are_the_published_ones(chapter):
    assert (round(chapter.by_lot.estimate), round(chapter.naive.estimate)) == (1794, -8498)
    assert chapter.as_large < 0.01


def test_adjusted_estimates_and_intervals(chapter):
    for name, covariates in chapter.choices.items():
        assert_allclose(chapter.from_survey.loc[name], reference(chapter.observed, covariates))
        assert_allclose(chapter.from_lottery.loc[name], reference(chapter.experiment, covariates))
    assert_allclose(chapter.among_earners, reference(chapter.experiment.query("re78 > 0")))
    assert chapter.from_survey.upper["Personal facts"] < 0
    assert chapter.from_survey.lower["All eight"] < 0 < chapter.by_lot.estimate < chapter.from_survey.upper["All eight"]


def test_the_bands_by_hand_are_a_regression_on_the_survey(chapter):
    men = chapter.men
    X = np.eye(5)[np.digitize(men.re75, [0, 2500, 5000, 10_000], right=True)]
    survey, trained = men.group == "survey", men.group == "trained"
    untrained = sm.OLS(men.re78[survey], X[survey]).fit().predict(X[trained])
    assert_allclose(chapter.by_hand, np.mean(men.re78[trained] - untrained))


def test_the_placebo_fails_with_all_men_and_passes_with_low_earners(chapter):
    for table, data in [(chapter.real, chapter.observed), (chapter.pretended, chapter.placebo)]:
        for limit, row in table.iterrows():
            assert_allclose(row, reference(data[data.re75 <= limit], chapter.everything))
    assert not (chapter.placebo.group == "trained").any()
    assert chapter.pretended.upper[np.inf] < 0
    low = chapter.pretended.loc[:10_000]
    assert ((low.lower < 0) & (low.upper > 0)).all()
    assert chapter.real.estimate.is_monotonic_decreasing


def test_the_limit_does_not_remove_all_the_bias(chapter):
    assert (chapter.bands["gap in 1978"].iloc[2:] < -3000).all()
    assert_allclose(chapter.one_band, reference(chapter.placebo.query("2500 < re75 <= 5000"), chapter.everything))
    assert chapter.one_band.upper < 0
    assert chapter.effect(chapter.observed.query("re75 <= 5000"), chapter.everything[:-1], "re75").upper < 0


@pytest.mark.parametrize("role", ["Confounder", "Mediator", "Collider"])
def test_only_a_confounder_should_be_adjusted_for(chapter, role):
    right = role == "Confounder"
    for strength in chapter.strengths:
        low, high = chapter.fits[role, strength, right].confint().loc["treat"]
        assert low < 2000 < high
    assert chapter.simulated[role, not right] < 500
    assert chapter.fits[role, 1, True].r_squared > chapter.fits[role, 1, False].r_squared


@pytest.mark.parametrize("role", ["Confounder", "Mediator", "Collider"])
def test_the_true_effect_is_2000_whatever_the_seed(chapter, role):
    data = chapter.world(role, n=200_000, seed=1)
    X = sm.add_constant(data[["treat", "z"] if role == "Confounder" else ["treat"]])
    assert sm.OLS(data.pay, X).fit().params["treat"] == pytest.approx(2000, abs=50)
