"""Chapter 26's numbers, against statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from analysis.chapters import run
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, log_loss, roc_auc_score

pytestmark = pytest.mark.filterwarnings("ignore:Separation")


@pytest.fixture(scope="module")
def chapter():
    return run(26, "effects", "income", "before", "after", "auc", "scores", "cost", "penalised", "low", "by_party")


def logit(terms, rows):
    return smf.logit(f"vote ~ {terms} + income + educ + age", rows).fit(disp=False)


def test_average_effects(chapter):
    with_position, without = logit("selfLR", chapter.voters), logit("1", chapter.voters)
    assert chapter.effects.mean() == pytest.approx(with_position.get_margeff().margeff[0])
    points = [100 * fit.get_margeff().summary_frame()["dy/dx"]["income"] for fit in (without, with_position)]
    ratios = [np.exp(fit.params["income"]) for fit in (without, with_position)]
    np.testing.assert_allclose(chapter.income, np.transpose([ratios, points]), rtol=1e-6)
    assert ratios[1] > ratios[0]
    assert points[1] < points[0]


def test_binned_residuals_find_the_missing_covariate(chapter):
    fit = logit("selfLR", chapter.voters)
    left = chapter.voters.ClinLR == 1
    mu = fit.predict()[left]
    expected = [fit.resid_response[left].mean(), 2 * np.sqrt(np.sum(mu * (1 - mu))) / left.sum()]
    np.testing.assert_allclose(chapter.before.loc[("ClinLR", 1), ["residual", "limit"]], expected, rtol=1e-6)
    assert chapter.outside(chapter.before).mean() > 0.5 > chapter.outside(chapter.after).mean()
    assert chapter.second.aic == pytest.approx(logit("closer", chapter.voters).aic)


def test_the_second_model_repairs_position_7(chapter):
    place = chapter.voters.selfLR
    for fit, missed in [(chapter.first, True), (chapter.second, False)]:
        assert chapter.outside(chapter.binned(fit.predict(chapter.voters), place, place))[7] == missed


def test_the_reported_interval_is_wider_than_with_fixed_covariates(chapter):
    low, high = 100 * logit("closer", chapter.voters).get_margeff().conf_int()[0]
    assert chapter.low < low < high < chapter.high


def test_held_out_scores(chapter):
    voters, scores = chapter.voters, chapter.scores
    fold = np.random.default_rng(26).permutation(len(voters)) % 10
    expected = logit("closer", voters[fold != 3]).predict(voters[fold == 3])
    np.testing.assert_allclose(chapter.chance[fold == 3], expected, rtol=1e-6)
    assert chapter.auc == pytest.approx(roc_auc_score(voters.vote, chapter.chance))
    assert scores.Second["mean deviance"] == pytest.approx(2 * log_loss(voters.vote, chapter.chance))
    assert scores.Spoiled["AUC"] == pytest.approx(chapter.auc)
    assert list(scores.loc["mean deviance"].sort_values().index) == ["Second", "First", "Spoiled"]


def test_costs(chapter):
    cost, chances = chapter.cost, chapter.chances
    (_, wasted), (missed, _) = confusion_matrix(chapter.dole, chapter.chance > 0.2)
    assert cost(chapter.chance, 0.2) == wasted + 4 * missed < cost(chapter.chance, 0.5)
    assert cost(chapter.chance, 0.2, 1) > cost(chapter.chance, 0.5, 1)
    assert cost(chances["Spoiled"], 0.2) > cost(chances["First"], 0.2)


def test_separation(chapter):
    voters = chapter.voters
    ridge = LogisticRegression(C=1 / 0.16, tol=1e-10).fit(voters[["clear"]], voters.vote)
    assert chapter.penalised == pytest.approx(ridge.coef_.item(), abs=0.1)

    def excess(beta):
        fit = smf.logit("vote ~ 1", voters, offset=beta * voters.clear).fit(disp=False)
        return 2 * (best - fit.llf) - stats.chi2.ppf(0.95, 1)

    best = smf.logit("vote ~ 1", voters[voters.clear == 0]).fit(disp=False).llf
    assert chapter.lowest == pytest.approx(optimize.brentq(excess, 3, 8), abs=0.002)
