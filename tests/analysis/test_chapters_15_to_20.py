"""What chapters 15 to 20 say in words about their models' faults, against statsmodels and NumPy."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from analysis.chapters import run

from course_lib import datasets, taxi


@pytest.fixture(scope="module")
def trips():
    return taxi.prepare(datasets.taxi_sample()).collect().to_pandas()


def test_the_excess_variance_is_in_short_policies_whose_mean_is_wrong():
    chapter = run(15, "terms", "classes")
    cars, brief = chapter.cars, chapter.brief
    fit = smf.glm(f"numclaims ~ {chapter.covariates}", cars, family=sm.families.Poisson(), exposure=cars.exposure).fit()
    np.testing.assert_allclose(chapter.terms, fit.resid_pearson**2, rtol=1e-5)
    assert (chapter.terms[brief] - 1).sum() > 0.7 * (chapter.terms - 1).sum()
    assert cars.numclaims[brief].sum() > 2 * fit.fittedvalues[brief].sum()

    limits = chapter.classes.confint()
    assert limits.lower["veh_age"] < 0 < limits.upper["veh_age"]


def test_the_premium_pays_the_bill_only_for_this_mix_of_policies():
    chapter = run(17, "paid")
    paid, ratio = chapter.paid, chapter.cost_per_dollar
    assert ratio(paid) == pytest.approx(1, abs=0.005)
    assert ratio(paid[paid.exposure > 0.8]) < 0.8
    assert ratio(paid[paid.exposure <= 0.2]) > 2


def test_the_youngest_drivers_lie_above_all_three_curves():
    chapter = run(17, "curves")
    youngest = chapter.single.query("agecat == 1").cost
    assert youngest.mean() > chapter.mean_curve[0]
    for tau, curve in chapter.curves.items():
        assert youngest.quantile(tau) > curve[0]


def test_the_diamonds_ranges_hold_about_80_percent_with_unequal_tails():
    chapter = run(17, "tails")
    x, y = np.log(chapter.carat), np.log(chapter.price)
    upper = sm.QuantReg(y, sm.add_constant(x)).fit(0.9).fittedvalues
    above = np.bincount(chapter.band, y > upper) / np.bincount(chapter.band)
    np.testing.assert_allclose(chapter.tails.above, above, atol=0.005)
    assert above.min() < 0.02 < 0.15 < above.max()
    np.testing.assert_allclose(chapter.logged, 0.8, atol=0.11)


def test_the_curve_explains_kennedy_but_not_laguardia(trips):
    fit = smf.ols(f"{taxi.FORMULA} + I(log_distance**2)", trips).fit()
    airports = ["pu_loc[T.132]", "pu_loc[T.138]"]
    np.testing.assert_allclose(run(19, "airports").airports["Squared term"], np.exp(fit.params[airports]))
    kennedy, laguardia = fit.tvalues[airports]
    assert laguardia < -4 < -2 < kennedy


def test_weights_do_not_repair_the_average_of_slopes(trips):
    zones = trips.groupby("pu_loc")
    slopes = [np.polyfit(zone.log_distance, zone.log_duration, 1)[0] for _, zone in zones]
    pooled = np.polyfit(trips.log_distance, trips.log_duration, 1)[0]
    assert np.average(slopes, weights=zones.size()) - pooled > 0.9 * (np.mean(slopes) - pooled) > 0.03
