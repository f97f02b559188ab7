"""Chapter 27's numbers, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from analysis.chapters import run

BIKES = "bikers ~ rain + celsius + I(celsius**2) + mnth + C(hr) * workingday"
VISITS = "mdvis ~ C(pays) + C(site)"


@pytest.fixture(scope="module")
def chapter():
    return run(27, "by_hand", "rain", "false_alarms", "factors", "tally", "inflated", "plans")


def test_the_standard_errors_of_rain(chapter):
    model = smf.glm(BIKES, chapter.hours, family=sm.families.Poisson())
    plain = model.fit()
    again = {"start_params": plain.params}
    days = {"groups": chapter.hours.day, "use_correction": False}
    phi = plain.pearson_chi2 / plain.df_resid
    expected = {
        "Poisson": plain.bse["rain"],
        "Quasi-Poisson": plain.bse["rain"] * np.sqrt(phi),
        "Sandwich": model.fit(cov_type="HC0", **again).bse["rain"],
        "Clustered by day": model.fit(cov_type="cluster", cov_kwds=days, **again).bse["rain"],
    }
    rain = chapter.rain.loc[list(expected)]
    assert chapter.phi == pytest.approx(phi)
    np.testing.assert_allclose(rain.estimate, plain.params["rain"], rtol=1e-6)
    np.testing.assert_allclose(chapter.by_hand, list(expected.values()), rtol=1e-5)
    small_sample = np.sqrt([1, 1, 1, 365 / 364])
    np.testing.assert_allclose(rain.se, small_sample * list(expected.values()), rtol=1e-5)


def test_the_negative_binomial_of_rain(chapter):
    family = sm.families.NegativeBinomial(alpha=1 / chapter.negbin.theta)
    fit = smf.glm(BIKES, chapter.hours, family=family).fit()
    ours = chapter.rain.loc["Negative binomial", ["estimate", "se"]]
    np.testing.assert_allclose(ours, [fit.params["rain"], fit.bse["rain"]], rtol=1e-4)
    assert chapter.best == pytest.approx(chapter.negbin.theta, rel=0.05)


def test_only_clusters_keep_false_alarms_rare(chapter):
    assert chapter.false_alarms["Clustered by day"] < 0.1
    assert chapter.false_alarms.drop("Clustered by day").min() > 0.2


def test_visits(chapter):
    people = chapter.people
    poisson = smf.poisson(VISITS, people).fit(disp=False, cov_type="cluster", cov_kwds={"groups": people.zper})
    negbin = smf.negativebinomial(VISITS, people).fit(disp=False, method="newton")
    intervals = np.exp(poisson.conf_int()).filter(like="pays", axis=0)
    np.testing.assert_allclose(chapter.factors[["lower", "upper"]], intervals, rtol=1e-4)
    assert chapter.wide.theta == pytest.approx(1 / negbin.params["alpha"], rel=1e-5)
    assert chapter.wide.aic == pytest.approx(negbin.aic)
    for name, fit in [("Poisson", poisson), ("Negative binomial", negbin)]:
        expected = fit.predict(which="prob", y_values=chapter.counts).sum(axis=0)
        np.testing.assert_allclose(chapter.tally[name], expected, rtol=1e-4)
    assert chapter.tally["Zero-inflated"][0] == pytest.approx(people.none.sum(), rel=0.001)
    assert negbin.aic < chapter.inflated.aic < poisson.aic
    zeros = np.asarray(negbin.predict(which="prob", y_values=np.array([0])))
    np.testing.assert_allclose(chapter.plans.expected, people.assign(p=zeros).groupby("pays").p.mean(), rtol=1e-4)


def test_the_sites_explain_the_gap_between_the_dearest_plans(chapter):
    people, plain = chapter.people, chapter.plans["mean"]
    busiest = people.query("pays == 0").groupby("site").mdvis.mean().idxmax()
    assert 95 not in set(people.pays[people.site == busiest])
    _, half, nearly_all = chapter.factors.estimate
    assert abs(half - nearly_all) < (plain[50] - plain[95]) / plain[0] / 5


def test_the_negative_binomial_misses_the_far_tail(chapter):
    assert (chapter.people.mdvis > 40).sum() > 5 * chapter.each_row.sf(40).sum()
