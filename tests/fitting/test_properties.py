"""Invariants of every fit, on seeded random designs."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from formulaic import model_matrix
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib import datasets, glm, lm
from course_lib._engine import design, sources

close = np.testing.assert_allclose
quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)
TERMS = ["x", "z", "a", "b", "c", "x * z", "a * x", "b * z", "a * b", "b * c", "a * c * x", "c:x", "I(x**2) + x"]
PEERS = {
    "gaussian": sm.families.Gaussian(),
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
}


@st.composite
def problems(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(500, 900))
    d = pd.DataFrame({"x": rng.normal(size=n), "z": rng.uniform(size=n), "w": rng.integers(1, 4, n)})
    d = d.assign(**{name: rng.choice(list("pqrs"[:size]), n) for name, size in zip("abc", (2, 4, 3), strict=True)})
    d["o"] = rng.normal(0, 0.2, n)
    mu, family = np.exp(0.3 * d.x - 0.4 * (d.a == "p") + d.o), draw(st.sampled_from(list(PEERS)))
    draws = {"gaussian": rng.normal(mu), "binomial": rng.binomial(1, mu / (1 + mu)), "poisson": rng.poisson(mu)}
    d["y"] = draws.get(family, rng.gamma(4, mu / 4))
    formula = "y ~ " + " + ".join(draw(st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True)))
    return formula, d, family


def full_rank(formula, d):
    X = model_matrix(formula, d).rhs
    return np.linalg.matrix_rank(X.to_numpy(float)) == X.shape[1]


@quick
@given(problems().filter(lambda p: full_rank(*p[:2])), st.booleans(), st.sampled_from([1, 12, 2**15]))
def test_agrees_with_statsmodels(problem, intercept, cells):
    formula, d, family = problem
    formula += "" if intercept else " - 1"
    X = model_matrix(formula, d).rhs
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(design, "MAX_CELLS", cells)
        patch.setattr(design, "BLOCK_ROWS", 128)
        patch.setattr(sources, "CHUNK_ROWS", 300)
        fit = glm(formula, d, family, weights="w", offset="o")
    peer = sm.GLM(d.y, X, PEERS[family], offset=d.o, var_weights=d.w).fit(tol=1e-11, tol_criterion="params")
    assert list(fit.coef.index) == list(X.columns)
    close(fit.coef, peer.params, atol=1e-6)
    close(fit.vcov, peer.cov_params(), rtol=1e-5, atol=1e-8)
    close(fit.deviance, peer.deviance, rtol=1e-10)


@pytest.mark.filterwarnings("ignore:Aliased")
@quick
@given(problems(), st.integers(-8, 8), st.permutations("pqrs"))
def test_row_order_units_and_reference_level_change_no_prediction(problem, power, order):
    formula, d, family = problem
    other = d.sample(frac=1, random_state=0).assign(x=lambda d: d.x * 10.0**power)
    other["b"] = pd.Categorical(other.b, order)
    close(glm(formula, other, family).predict(other.sort_index()), glm(formula, d, family).predict(d), atol=1e-6)


@pytest.mark.filterwarnings("ignore:Aliased")
@quick
@given(problems())
def test_whole_weights_repeat_rows(problem):
    formula, d, family = problem
    weighted, repeated = glm(formula, d, family, weights="w"), glm(formula, d.loc[d.index.repeat(d.w)], family)
    close(weighted.coef, repeated.coef, atol=1e-6)
    close([weighted.deviance, weighted.null_deviance], [repeated.deviance, repeated.null_deviance], rtol=1e-10)


@pytest.mark.filterwarnings("ignore:Aliased")
@quick
@given(problems().filter(lambda problem: problem[2] == "poisson"))
def test_an_offset_is_a_weighted_rate(problem):
    formula, d, _ = problem
    rate = glm(formula, d.assign(y=d.y / d.w), "poisson", weights="w")
    close(glm(formula, d, "poisson", offset="log(w)").coef, rate.coef, atol=1e-7)


@pytest.mark.parametrize(("noise", "shift"), [(1, 0), (1e-7, 0), (1, 1e7)])
def test_a_large_linear_model_is_refined_only_where_it_needs_to_be(noise, shift):
    rng, n = np.random.default_rng(0), 300_000
    d = pd.DataFrame({"x": rng.normal(size=n), "b": rng.random(n) < 0.3})
    d["y"] = shift + d.x + d.b + noise * rng.normal(size=n)
    X = np.c_[np.ones(n), d.x, d.b]
    coef, sse, *_ = np.linalg.lstsq(X, d.y - shift)
    fit = lm("y ~ x + C(b)", d)
    close(fit.coef, coef + [shift, 0, 0], rtol=1e-9, atol=1e-13)
    close([fit.deviance, fit.null_deviance], [sse[0], n * d.y.var(ddof=0)], rtol=1e-8)
    assert "Residuals of a sample" in fit.summary()


def test_cross_tabs_of_full_blocks_agree_with_one_table_of_cells(monkeypatch):
    formula, diamonds = "price ~ log(carat) * color + cut + clarity + depth", datasets.diamonds()
    expected = glm(formula, diamonds, "gamma")
    monkeypatch.setattr(design, "MAX_CELLS", 1)
    fit = glm(formula, diamonds, "gamma")
    close([fit.coef, fit.se], [expected.coef, expected.se], rtol=1e-8)
