"""Chapter 23's standard errors against statsmodels, and the findings that its text puts in words."""

import numpy as np
import pytest
import statsmodels.api as sm
from analysis.chapters import run
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def chapter():
    return run(23, "hc3", "slopes", "boot", "fanned", "elasticity", "by_hand", "values", "simulate", "held")


def half_width(result):
    return np.diff(np.asarray(result.conf_int())[1]).item() / 2


def firms_model(chapter, response=None):
    logs = np.log(chapter.grunfeld[["invest", "value", "capital"]].to_numpy())
    return sm.OLS(logs[:, 0] if response is None else response, sm.add_constant(logs[:, 1:]))


def clustered(model, groups):
    return model.fit(cov_type="cluster", cov_kwds={"groups": np.unique(groups, return_inverse=True)[1]}, use_t=True)


def test_the_sandwich_by_hand_and_in_the_table(chapter):
    model = sm.OLS(chapter.engel.foodexp, sm.add_constant(chapter.engel.income))
    assert_allclose(chapter.hc0, model.fit().HC0_se)
    assert_allclose(chapter.hc3, model.fit().HC3_se)
    for kind, row in chapter.slopes.iterrows():
        expected = model.fit(cov_type=kind.replace("Usual", "nonrobust"), use_t=True)
        assert_allclose(row[["lower", "upper"]], expected.conf_int().loc["income"])
    assert chapter.boot.std() == pytest.approx(model.fit().HC0_se["income"], rel=0.1)
    assert chapter.elasticity.upper < 1


def test_the_simulations_use_the_same_intervals_as_statsmodels(chapter):
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(size=(2, 3, 40))
    _, dx, e = chapter.lines(x, y)
    counts = rng.multinomial(40, np.full(40, 1 / 40), size=2)
    for i in range(3):
        X = sm.add_constant(x[i])
        model = sm.OLS(y[i], X)
        for kind, margin in chapter.margins(dx, e).items():
            assert_allclose(margin[i], half_width(model.fit(cov_type=kind.replace("Usual", "nonrobust"), use_t=True)))
        assert_allclose(chapter.clustered_margin(dx, e, 5)[i], half_width(clustered(model, np.arange(40) // 8)))
        refits = [sm.OLS(y[i].repeat(count), X.repeat(count, axis=0)).fit().params[1] for count in counts]
        assert_allclose(chapter.resampled_slopes(x, y, counts)[i], refits)


def test_hc3_and_the_bootstrap_nearly_hold_under_a_fan(chapter):
    assert (chapter.fanned.HC3 > chapter.fanned.HC0).all()
    assert chapter.fanned.loc[235, ["HC3", "Bootstrap"]].between(0.9, 0.95).all()
    assert 1 - chapter.fanned.HC3[25] == pytest.approx(2 * 0.05, abs=0.02)
    assert chapter.fanned.Usual[700] < chapter.fanned.Usual[25] < 0.8
    assert_allclose(chapter.even[["Usual", "HC3"]], 0.95, atol=0.02)


def test_clustering_the_firms_brings_one_into_the_interval(chapter):
    expected = clustered(firms_model(chapter), chapter.grunfeld.firm)
    assert_allclose(chapter.by_hand, expected.bse)
    assert_allclose(chapter.values.loc["Clustered", ["lower", "upper"]], expected.conf_int()[1])
    assert chapter.values.upper["HC3"] < 1 < chapter.values.upper["Clustered"]


def test_the_simulated_firms_get_the_intervals_of_a_refit(chapter):
    firm, errors = chapter.grunfeld.firm.to_numpy(), chapter.errors[0]
    model = firms_model(chapter, errors)
    first = {kind: widths[0] for kind, widths in chapter.margin.items()}
    assert_allclose(first["Usual"], half_width(model.fit()))
    assert_allclose(first["HC3"], half_width(model.fit(cov_type="HC3", use_t=True)))
    assert_allclose(first["Clustered"], half_width(clustered(model, firm)))

    def jackknife(model):
        without = [sm.OLS(model.endog[firm != f], model.exog[firm != f]).fit().params[1] for f in set(firm)]
        return np.sqrt(10 / 11) * np.linalg.norm(without - model.fit().params[1])

    assert_allclose(first["Jackknife of firms"], chapter.t_firms * jackknife(model))
    assert_allclose(chapter.jackknife, jackknife(firms_model(chapter)))


def test_only_the_jackknife_holds_with_eleven_firms(chapter):
    assert chapter.held["Jackknife of firms"] == pytest.approx(0.95, abs=0.02)
    assert chapter.held.drop("Jackknife of firms").max() < 0.925
    assert chapter.held[["Usual", "HC3"]].max() < 0.5


def test_clusters_matter_when_the_covariate_is_shared(chapter):
    shared, free = (chapter.simulate(11, covariate)[1] for covariate in (chapter.SHARED, chapter.FREE))
    assert shared.Usual[0.3] < 0.6 < 0.85 < shared.Clustered[0.3]
    assert_allclose(free, 0.95, atol=0.025)


def test_a_free_covariate_is_no_protection_if_the_clusters_have_slopes_of_their_own(chapter):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 1000, 40 * 20))
    miss, dx, e = chapter.lines(x, x * rng.normal(0, 0.5, (1000, 40)).repeat(20, axis=1) + noise)
    assert np.mean(np.abs(miss) < chapter.margins(dx, e)["HC3"]) < 0.8
    assert np.mean(np.abs(miss) < chapter.clustered_margin(dx, e, 40)) > 0.92
