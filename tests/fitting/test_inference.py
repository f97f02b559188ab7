"""What R's reference values do not cover: refusals, robust tests, families of one's own, and what is shown."""

import pickle
import warnings
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import minimize, nnls

from course_lib import anova, compare, datasets, drop1, families, glm, lm
from course_lib.fitting.results import FitWarning

pytestmark = pytest.mark.filterwarnings("error")
close = np.testing.assert_allclose
INVERSE_GAUSSIAN = families.Family("inverse Gaussian", lambda mu: mu**3, lambda y, mu: (y - mu) ** 2 / (y * mu**2))


@pytest.fixture
def d():
    rng, n = np.random.default_rng(0), 240
    d = pd.DataFrame({"x": rng.uniform(1, 5, n), "z": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    d["firm"], d["dose"] = rng.integers(12, size=n), rng.integers(4, size=n)
    return d.assign(y=rng.gamma(5, d.x / 5), k=rng.poisson(d.x), yes=rng.random(n) < d.x / 6)


@pytest.mark.parametrize(
    ("small", "large", "df"),
    [
        ("y ~ 1", "y ~ 0 + g", 2),
        ("y ~ x", "y ~ ns(x, df=3)", 2),
        ("y ~ I(x + z)", "y ~ x + z", 1),
        ("y ~ dose", "y ~ C(dose)", 2),
        ("y ~ I(firm < 5)", "y ~ C(firm)", 10),
    ],
)
def test_nesting_is_by_what_the_models_can_fit_and_not_by_names(d, small, large, df):
    assert anova(lm(large, d), lm(small, d)).df.tolist()[1:] == [df]


def test_an_offset_is_nested_in_a_free_coefficient(d):
    fixed, free = glm("k ~ 1", d, "poisson", offset="log(x)"), glm("k ~ log(x)", d, "poisson")
    close(anova(fixed, free).statistic.iloc[1], fixed.deviance - free.deviance)


def test_three_models_share_the_dispersion_of_the_largest(d):
    formulas = ["y ~ x", "y ~ x + g", "y ~ x * g"]
    theirs = sm.stats.anova_lm(*(smf.ols(formula, d).fit() for formula in formulas))
    close(anova(*(lm(formula, d) for formula in formulas)).statistic, theirs.F)


def test_saved_or_shuffled_fits_are_compared_by_their_columns(d):
    small, large = lm("y ~ x", d), lm("y ~ x + g", d)
    for other in (pickle.loads(pickle.dumps(large)), lm("y ~ x + g", d.sample(frac=1, random_state=0))):
        close(anova(small, other), anova(small, large))
        with pytest.raises(ValueError, match="not nested"):
            anova(lm("y ~ z", d), other)
    assert d.y.to_numpy()[:3].tobytes() not in pickle.dumps(large)


def test_mistakes_name_their_remedy(d):
    fit, gappy = lm("y ~ x + g", d), d.assign(z=d.z.where(d.index > 0), x=d.x.where(d.index != 1))
    alone, reference = (d.assign(g=d.g.where(d.index != 5, level)) for level in ("only", "A"))
    for message, mistake in [
        ("not nested", lambda: anova(lm("y ~ z", d), fit)),
        ("not nested", lambda: anova(lm("y ~ ns(x, df=3)", d), lm("y ~ ns(x, df=4)", d))),
        ("not nested", lambda: anova(lm("y ~ x", d, offset="z"), fit)),
        ("not nested", lambda: anova(lm("y ~ x", d.assign(x=d.z)), fit)),
        ("different rows, 239 and 238", lambda: anova(lm("y ~ x", gappy), lm("y ~ x + z", gappy))),
        ("different rows", lambda: anova(lm("y ~ x", d[:120]), lm("y ~ x + g", d[120:]))),
        ("responses or weights", lambda: anova(lm("log(y) ~ x", d), fit)),
        ("responses or weights", lambda: anova(lm("y ~ x", d, weights="x"), fit)),
        ("family or link", lambda: anova(glm("y ~ x", d, "gamma"), fit)),
        ("use drop1", lambda: anova(fit)),
        ("with terms added", lambda: anova(lm("y ~ x", d), lm("y ~ poly(x, 2)", d, cov="HC1"))),
        ("the same offset", lambda: anova(lm("y ~ 1", d, offset="x"), lm("y ~ x", d, cov="HC1"))),
        ("not the rows of the fit", lambda: drop1(fit, d[1:])),
        ("not the rows of the fit", lambda: drop1(fit, d.assign(x=d.z))),
        ("the fit first", lambda: drop1(d, fit)),
        ("no column `y`", lambda: fit.diagnose(d[["x", "g"]])),
        ("with their names", lambda: compare([fit])),
        ("reference level has none", lambda: fit.contrast({"g[T.a]": 1})),
        ("by its name", lambda: fit.contrast([0, 1, -1, 0])),
        ("'HC0', 'HC1', 'HC3'", lambda: lm("y ~ x", d, cov="robust")),
        ("when there are clusters", lambda: lm("y ~ x", d, cov="HC3", cluster="firm")),
        ("is 1 in 1 of .* through `g` = 'only'\\.", lambda: lm("y ~ x + g + C(dose)", alone, cov="HC3")),
        ("through `g` = 'A'\\.", lambda: glm("y ~ x + g + C(dose)", reference, "gamma", cov="HC3")),
        (r"through `I\(x == x.max\(\)\)`\.", lambda: lm("y ~ x + I(x == x.max()) + g", d, cov="HC3")),
        ("one cluster", lambda: lm("y ~ x", d.assign(firm=1), cluster="firm")),
        ("did you mean `firm`", lambda: lm("y ~ x", d, cluster="frim")),
        ("for `lm`, 'prediction'", lambda: glm("y ~ x", d, "gamma").predict(d, interval="prediction")),
        ("no Tweedie family", lambda: families.tweedie(0.5)),
        ("derivative of the deviance", lambda: replace(families.POISSON, variance=np.square)),
        ("`slope` must be", lambda: replace(families.INVERSE, slope=lambda eta, mu: mu**2)),
        ("`mu` must undo", lambda: replace(families.LOG, mu=np.square)),
        ("is a tuple", lambda: replace(families.GAMMA, links="log")),
        ("no response 'counts'", lambda: replace(families.POISSON, response="counts")),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()


@pytest.mark.parametrize("errors", [{"cov": "HC3"}, {"cluster": "firm"}])
def test_robust_fits_get_robust_tests(d, errors):
    how = {"cov_type": "HC3"} if "cov" in errors else {"cov_type": "cluster", "cov_kwds": {"groups": d.firm}}
    theirs = smf.ols("y ~ x + g", d).fit(use_t=True, **how)
    wald, fit = theirs.f_test("g[T.b] = g[T.c] = 0"), lm("y ~ x + g", d, **errors)
    close(anova(lm("y ~ x", d), fit).iloc[1][["statistic", "p"]], [wald.fvalue, wald.pvalue])
    close(drop1(fit, d).loc["g", ["statistic", "p"]], [wald.fvalue, wald.pvalue])
    close(fit.confint().loc["x"], theirs.conf_int().loc["x"])
    assert f"Robust F-statistic: {theirs.fvalue:.4g} on 3 and {fit.df_test}" in fit.summary()
    assert ("robust (HC3)" if "cov" in errors else "clustered by firm, in 12 clusters") in fit.summary()


def test_too_few_clusters_give_no_joint_test(d):
    assert np.isnan(drop1(lm("y ~ C(firm)", d, cluster="g"), d).p.iloc[1])


def test_clusters_may_be_of_any_type_and_number(d):
    expected = lm("y ~ x", d, cluster="firm").se
    for firm in (d.firm.astype(str), pd.Categorical(d.firm, range(99)), pd.to_datetime(d.firm, unit="D"), d.firm / 2):
        close(lm("y ~ x", d.assign(firm=firm), cluster="firm").se, expected)
    many = datasets.diamonds().reset_index()
    close(lm("price ~ carat", many, cluster="index").se, lm("price ~ carat", many, cov="HC1").se)


def test_a_family_and_a_link_of_ones_own_fit_and_pickle(d):
    link = families.Link("1/mu^2", lambda mu: mu**-2, lambda eta: eta**-0.5, lambda eta, mu: -(mu**3) / 2)
    fit = pickle.loads(pickle.dumps(glm("y ~ I(x**-2)", d, INVERSE_GAUSSIAN, link=link)))
    theirs = smf.glm("y ~ I(x**-2)", d, family=sm.families.InverseGaussian()).fit(tol=1e-13)
    close([fit.coef, fit.se], [theirs.params, theirs.bse], rtol=1e-6)
    close(fit.predict(d), theirs.predict(d), rtol=1e-6)
    assert "Inverse Gaussian GLM with 1/mu^2 link" in fit.summary()


@pytest.mark.parametrize(("power", "family"), [(1, "quasipoisson"), (2, "gamma")])
def test_tweedie_takes_in_its_neighbours(d, power, family):
    close(glm("y ~ x", d, families.tweedie(power)).table(), glm("y ~ x", d, family).table())


def test_counts_that_are_not_overdispersed_give_the_poisson_fit(d):
    with pytest.warns(FitWarning, match="theta is infinite"):
        fit = glm("dose ~ x", d, "negative_binomial")
    close(fit.table(), glm("dose ~ x", d, "poisson").table())


def test_a_poisson_fit_on_the_boundary_has_no_standard_errors():
    with pytest.warns(FitWarning, match="boundary: some means have reached 0") as caught:
        fit = glm("events ~ dose", {"dose": range(6), "events": [0, 1, 5, 9, 15, 20]}, "poisson", link="identity")
    close(fit.coef, [0, 50 / 15], atol=1e-5)
    assert fit.se.isna().all() and len(caught) == 1


def test_a_log_binomial_fit_finds_the_best_point_of_its_boundary(d):
    d["yes"] |= d.x > 4
    with pytest.warns(FitWarning, match="boundary: some means have reached 1") as caught:
        fit = glm("yes ~ x", d, "binomial", link="log")

    def deviance(slope):
        return -2 * np.log(np.abs(~d.yes - np.exp(slope * (d.x - d.x.max())))).sum()

    close(fit.deviance, minimize(lambda b: deviance(b[0]), [0.3], bounds=[(0.01, 2)]).fun, rtol=1e-7)
    assert fit.converged and len(caught) == 1


def test_an_inverse_gaussian_fit_that_takes_r_37_steps_agrees_with_it():
    """R 4.5.3: glm(price ~ carat, inverse.gaussian("identity"), diamonds, epsilon = 1e-13, maxit = 500)."""
    fit = glm("price ~ carat", datasets.diamonds(), INVERSE_GAUSSIAN, link="identity")
    close([fit.deviance, *fit.coef], [2.952307063, -741.213952446, 4779.964197780], rtol=1e-6)
    assert fit.iterations < 15


@pytest.mark.parametrize(
    ("family", "link"),
    [
        (INVERSE_GAUSSIAN, "identity"),
        ("gamma", "identity"),
        (families.tweedie(1.5), "identity"),
        ("gaussian", "inverse"),
    ],
    ids=str,
)
def test_a_model_that_fits_badly_still_finds_its_minimum(family, link):
    diamonds = datasets.diamonds()[::20]
    fit = glm("price ~ log(carat)", diamonds, family, link=link)
    X, y = fit.design_matrix(diamonds).to_numpy(), diamonds.price.to_numpy()

    def deviance(beta):
        return fit.family.deviance(y, fit.link.mu(X @ beta)).sum()

    close(fit.deviance, deviance(fit.coef), rtol=1e-12)
    for shift in np.array([[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1]]):
        assert deviance(fit.coef + 1e-3 * shift * fit.se) > fit.deviance


def test_means_that_reach_infinity_are_a_boundary_too():
    """Under this link the deviance is the sum of y (eta - 1 / y)**2, so the best fit is a least-squares problem."""
    diamonds = datasets.diamonds()[::20]
    with pytest.warns(FitWarning, match="boundary: some means have reached infinity") as caught:
        fit = glm("price ~ log(carat) + color + clarity", diamonds, INVERSE_GAUSSIAN, link="inverse")
    X, root = fit.design_matrix(diamonds).to_numpy(), np.sqrt(diamonds.price.to_numpy())
    Q, R = np.linalg.qr(root[:, None] * X)
    free = Q.T @ (1 / root)  # R beta without the condition that X beta >= 0, whose dual is a non-negative problem
    A = np.linalg.solve(R.T, X.T)
    held = free + A @ nnls(A, -free)[0]
    close(fit.deviance, np.sum((Q @ held - 1 / root) ** 2), rtol=1e-8)
    assert fit.converged and fit.se.isna().all() and len(caught) == 1


def test_a_mean_near_the_boundary_is_not_on_it():
    counts = {"g": list("aabb"), "k": [1, 3, 900_000, 1_100_000]}
    fit = glm("k ~ g", counts, "poisson", link="identity")
    close([*fit.coef, fit.se["Intercept"]], [2, 999_998, 1], rtol=1e-7)


def test_tests_show_whole_degrees_of_freedom_and_no_nan(d):
    fit = lm("y ~ x + g", d)
    for table in (anova(lm("y ~ x", d), fit), drop1(fit, d).round(3)):
        assert table.df.dtype.kind == "i" and np.isnan(table.p.iloc[0])
        assert "NaN" not in repr(table) + table._repr_html_()


def test_exponentiating_leaves_the_test_alone(d):
    fit = glm("yes ~ x", d, "binomial")
    plain, factors = fit.table(0.9), fit.table(0.9, exponentiate=True)
    close(factors[["estimate", "lower", "upper"]], np.exp(plain[["estimate", "lower", "upper"]]))
    close(factors[["se", "statistic", "p"]], plain[["se", "statistic", "p"]])
    close(fit.contrast({"x": 1}, 0.9, exponentiate=True), factors.loc["x"])


def test_an_interval_across_the_inverse_links_leap_has_one_end(d):
    fit = glm("y ~ x", d, "gamma", link="inverse")
    leap = -fit.coef["Intercept"] / fit.coef["x"]
    found = fit.predict({"x": [leap - 0.01, None]}, interval="confidence")
    assert 0 < found.lower[0] < found.fit[0] < found.upper[0] == np.inf
    assert found.loc[1].isna().all()


def test_rows_keep_their_labels(d):
    d = d.assign(x=d.x.where(d.index != 2)).rename(index="row {}".format)
    fit = lm("y ~ x + g", d)
    assert list(fit.diagnose(d).index) == list(fit.design_matrix(d).index) == list(d.index.drop("row 2"))
    close(fit.design_matrix(d[["x", "g"]]) @ fit.coef, fit.diagnose(d).fitted)


def test_compare_keeps_full_precision_and_shows_labels_as_text(d):
    d = d.replace({"g": {"c": "z<b>"}})
    fits = {"line": lm("y ~ x", d), "<i>counts": glm("k ~ x + g", d, "poisson", cluster="firm")}
    table = compare(fits)
    assert table.loc["x", "se"].tolist() == [fit.se["x"] for fit in fits.values()]
    assert table.loc["model", "aic"].tolist() == [fit.aic for fit in fits.values()]
    assert np.isnan(table.loc["g[T.b]", "estimate"]["line"])
    assert f"({fits['line'].se['x']:.4g})" in repr(table) and "NaN" not in repr(table)
    assert "<b>" not in table._repr_html_() and "<i>" not in table._repr_html_()


def test_the_plot_names_the_outlier_and_draws_few_of_many_points():
    diamonds = datasets.diamonds()
    diamonds.loc[123, "price"] *= 100
    figure = lm("log(price) ~ log(carat)", diamonds).plot(diamonds)
    plt.close(figure)
    assert len(figure.axes) == 4
    for ax in figure.axes:
        assert "123" in [text.get_text() for text in ax.texts]
        assert 0 < len(ax.collections[-1].get_offsets()) < 4000


@pytest.mark.parametrize("formula", ["yes ~ 1", "yes ~ g", "yes ~ x + I(x == x.max())"])
def test_awkward_fits_can_be_plotted(d, formula):
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        fits = lm(formula, d, weights="dose + (x == x.max())"), glm(formula, d, "binomial")
    for fit in fits:
        figure = fit.plot(d)
        figure.canvas.draw()
        plt.close(figure)
        assert all(len(ax.collections[-1].get_offsets()) > 100 for ax in figure.axes)


def test_summaries_give_pearsons_dispersion_and_the_level_that_is_success(d):
    fit = glm("k ~ x", d, "poisson")
    assert f"Pearson's estimate is {(fit.diagnose(d).pearson ** 2).sum() / 238:.4g}" in fit.summary()
    answers = d.assign(answer=np.where(d.yes, "yes", "no"))
    assert "Success: answer is 'yes'" in glm("answer ~ x", answers, "binomial").summary()
