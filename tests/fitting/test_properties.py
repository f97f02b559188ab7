"""Invariants of every fit, on seeded random designs, against a dense fitter that shares no code with the library."""

import tempfile
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from formulaic import model_matrix
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline
from scipy.special import expit, xlogy

from course_lib import datasets, glm, lm
from course_lib._engine import design, gram, matrix, sources

close = np.testing.assert_allclose
quick = settings(derandomize=True, deadline=None, max_examples=20, database=None, phases=[Phase.generate])
pytestmark = pytest.mark.filterwarnings("ignore:Aliased")
TERMS = ["x", "z", "a", "b", "c", "x * z", "a * x", "b * z", "a * b", "b * c", "a * c * x", "c:x", "I(x**2) + x"]
TERMS += ["of_b", "in_b", "I(2 * x - 1)"]  # these can be aliased, or make b so
# The mean, its slope, the variance and the unit deviance.
FAMILIES = {
    "gaussian": (lambda eta: eta, np.ones_like, np.ones_like, lambda y, mu: (y - mu) ** 2),
    "binomial": (expit, lambda mu: mu - mu**2, lambda mu: mu - mu**2, lambda y, mu: -2 * np.log(abs(1 - y - mu))),
    "poisson": (np.exp, lambda mu: mu, lambda mu: mu, lambda y, mu: 2 * (xlogy(y, y / mu) - y + mu)),
    "gamma": (np.exp, lambda mu: mu, np.square, lambda y, mu: 2 * (y / mu - 1 - np.log(y / mu))),
}


def dense_fit(formula, d, family, errors):
    """The coefficients, their covariance, the deviance and the leverages, as in a textbook."""
    mean, slope, variance, deviance = FAMILIES[family]
    full, kept = model_matrix(formula, d).rhs.astype(float), []
    for name in full:
        kept += [name] * int(np.linalg.matrix_rank(full[[*kept, name]]) > len(kept))
    X, y, prior, offset = (part.to_numpy() for part in (full[kept], d.y, d.w, d.o))
    (n, p), beta = X.shape, np.zeros(len(kept))
    for _ in range(25):
        mu = mean(offset + X @ beta)
        w, r = prior * slope(mu) ** 2 / variance(mu), (y - mu) / slope(mu)
        bread = np.linalg.inv(X.T @ (w[:, None] * X))
        beta += bread @ X.T @ (w * r)
    leverage, scores = w * np.sum(X @ bread * X, axis=1), (w * r)[:, None] * X
    if errors.get("cov") == "HC3":
        scores /= 1 - leverage[:, None]
    if "cluster" in errors:
        G = d.firm.nunique()
        scores = pd.DataFrame(scores).groupby(d.firm.to_numpy()).sum().to_numpy() * np.sqrt(G / (G - 1))
    phi = w @ r**2 / (n - p) if family in ("gaussian", "gamma") else 1
    V = bread @ scores.T @ scores @ bread if errors else phi * bread
    return pd.Series(beta, kept).reindex(full.columns), V, prior @ deviance(y, mu), leverage


@st.composite
def problems(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(500, 900))
    d = pd.DataFrame({"x": rng.normal(size=n), "z": rng.uniform(size=n), "w": rng.integers(1, 4, n)})
    d = d.assign(**{name: rng.choice(list("pqrs"[:size]), n) for name, size in zip("abc", (2, 4, 3), strict=True)})
    d["o"], d["firm"] = rng.normal(0, 0.2, n), rng.integers(draw(st.sampled_from([7, 400])), size=n)
    d["of_b"], d["in_b"] = d.b.map({"p": 0.3, "q": 1.0, "r": 2.5, "s": 0.3}), np.where(d.b < "r", "low", "high")
    mu, family = np.exp(0.3 * d.x - 0.4 * (d.a == "p") + d.o), draw(st.sampled_from(list(FAMILIES)))
    draws = {"gaussian": rng.normal(mu), "binomial": rng.binomial(1, mu / (1 + mu)), "poisson": rng.poisson(mu)}
    d["y"] = draws.get(family, rng.gamma(4, mu / 4))
    formula = "y ~ " + " + ".join(draw(st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True)))
    return formula, d, family


SOURCES = {
    "pandas": lambda d, folder: d,
    "arrow": lambda d, folder: pa.table(d),
    "polars": lambda d, folder: pl.from_pandas(d).with_columns(pl.col("b").cast(pl.Categorical)),
    "lazy": lambda d, folder: pl.from_pandas(d).lazy(),
    "parquet": lambda d, folder: (
        [d[i : i + 200].to_parquet(f"{folder}/{i}.parquet") for i in range(0, len(d), 200)] and folder
    ),
    "dask": lambda d, folder: dd.from_pandas(d, npartitions=2),
}


@settings(quick, max_examples=60)
@given(
    problems(),
    st.sampled_from(["", " - 1"]),
    st.sampled_from([{}, {"cov": "HC0"}, {"cov": "HC3"}, {"cov": "HC0", "cluster": "firm"}]),
    st.sampled_from(["o", "x", "b", "y"]),
    st.sampled_from(list(SOURCES)),
    st.fixed_dictionaries(
        {
            (sources, "CHUNK_ROWS"): st.sampled_from([230, 400, 1000]),
            (design, "BLOCK_ROWS"): st.sampled_from([1024, 2**17]),
            (design, "MAX_CELLS"): st.sampled_from([1, 12, 2**15]),
            (design, "WIDE"): st.sampled_from([1, 64]),
            (matrix, "HELD_VALUES"): st.sampled_from([0, 2**24]),
        }
    ),
)
def test_row_order_chunking_and_source_never_change_a_fit(problem, intercept, errors, order, source, limits):
    formula, d, family = problem
    coef, V, deviance, leverage = dense_fit(formula + intercept, d, family, errors)
    ordered, options = d.sort_values(order, ignore_index=True), {"weights": "w", "offset": "o", **errors}
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for (module, name), value in limits.items():
            patch.setattr(module, name, value)
        data = SOURCES[source](ordered, folder)
        fit = lm(formula + intercept, data, **options) if family == "gaussian" else None
        fit = fit or glm(formula + intercept, data, family, **options)
    pd.testing.assert_series_equal(fit.coef, coef, check_names=False, atol=1e-7, rtol=1e-7)
    close(fit.vcov.loc[coef.notna(), coef.notna()], V, rtol=1e-5, atol=1e-7 * V.max())
    close(fit.se.dropna() ** 2, V.diagonal(), rtol=1e-5)
    close(fit.deviance, deviance, rtol=1e-10)
    close(fit.diagnose(d).leverage, leverage, rtol=1e-5, atol=1e-12)


@quick
@given(problems(), st.integers(-8, 8), st.permutations("pqrs"))
def test_units_and_reference_level_change_no_prediction(problem, power, order):
    formula, d, family = problem
    formula = formula.replace("2 * x - 1", "2 * x")
    other = d.assign(x=d.x * 10.0**power, b=pd.Categorical(d.b, order))
    close(glm(formula, other, family).predict(other), glm(formula, d, family).predict(d), atol=1e-6)


@quick
@given(problems())
def test_whole_weights_repeat_rows(problem):
    formula, d, family = problem
    weighted, repeated = glm(formula, d, family, weights="w"), glm(formula, d.loc[d.index.repeat(d.w)], family)
    close(weighted.coef, repeated.coef, atol=1e-6)
    close([weighted.deviance, weighted.null_deviance], [repeated.deviance, repeated.null_deviance], rtol=1e-10)


@quick
@given(problems().filter(lambda problem: problem[2] == "poisson"))
def test_an_offset_is_a_weighted_rate(problem):
    formula, d, _ = problem
    rate = glm(formula, d.assign(y=d.y / d.w), "poisson", weights="w")
    close(glm(formula, d, "poisson", offset="log(w)").coef, rate.coef, atol=1e-7)


@settings(quick, max_examples=6)
@given(st.integers(0, 99), st.floats(0, 1), st.sampled_from([0, 3, 9]), st.booleans())
def test_quantiles_of_many_rows_are_exact(seed, q, decimals, ordered):
    x = np.random.default_rng(seed).lognormal(5, 2, 250_000).round(decimals)
    d = pd.DataFrame({"x": np.sort(x) if ordered else x})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "CHUNK_ROWS", 100_000)
        fit = lm("x ~ 0 + I(x + x.quantile(q))", d)
    close(fit.design_matrix({"x": 0}), [[np.quantile(x, q)]], rtol=1e-12)


@quick
@given(st.integers(1, 4), st.lists(st.sampled_from([0.1, 0.2, 0.5, 0.9]), max_size=6))
def test_splines_are_scipys_even_with_repeated_knots_and_beyond_the_range(degree, knots):
    d = pd.DataFrame({"x": np.linspace(0, 1, 60), "y": np.arange(60) % 7})
    x, t = np.linspace(-0.5, 1.5, 41), [*[0] * (degree + 1), *sorted(knots), *[1] * (degree + 1)]
    expected = BSpline(t, np.eye(len(t) - degree - 1)[:, 1:], degree)(x)
    close(lm("y ~ 0 + bs(x, knots=knots, degree=degree)", d).design_matrix({"x": x}), expected, atol=1e-11)


@pytest.mark.parametrize(("noise", "shift", "passes"), [(1, 0, 1), (1e-7, 0, 2), (1, 1e7, 2)])
def test_a_large_linear_model_is_refined_only_where_it_needs_to_be(noise, shift, passes):
    rng, n = np.random.default_rng(0), 300_000
    d = pd.DataFrame({"x": rng.normal(size=n), "b": rng.random(n) < 0.3})
    d["y"] = shift + d.x + d.b + noise * rng.normal(size=n)
    coef, sse, *_ = np.linalg.lstsq(np.c_[np.ones(n), d.x, d.b], d.y - shift)
    made, one_pass = [], matrix.DesignMatrix._pass
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrix.DesignMatrix, "_pass", lambda *args: made.append(1) or one_pass(*args))
        fit = lm("y ~ x + C(b)", d)
    assert len(made) == passes
    close(fit.coef, coef + [shift, 0, 0], rtol=1e-9, atol=1e-13)
    close([fit.deviance, fit.null_deviance], [sse[0], n * d.y.var(ddof=0)], rtol=1e-8)
    assert "Residuals of a sample" in fit.summary()


def test_cross_tabs_of_full_blocks_agree_with_one_table_of_cells(monkeypatch):
    formula, diamonds = "price ~ log(carat) * color + cut + clarity + depth", datasets.diamonds()
    expected = glm(formula, diamonds, "gamma")
    monkeypatch.setattr(design, "MAX_CELLS", 1)
    fit = glm(formula, diamonds, "gamma")
    close([fit.coef, fit.se], [expected.coef, expected.se], rtol=1e-8)


@pytest.mark.parametrize(
    "terms",
    [
        "x + a + b + c",
        "0 + b + a * x + small",
        "nested + a + b",  # each explains some dummies of the other
        "a + apart + x",  # whose levels meet only some of a's
        "of_both + a + b",
        "a + C(b, contr.sum) + c",
    ],
)
@pytest.mark.parametrize("errors", [{}, {"cov": "HC0"}, {"cov": "HC0", "cluster": "c"}])
def test_several_wide_factors_agree_with_the_dense_fitter(terms, errors, monkeypatch):
    monkeypatch.setattr(design, "WIDE", 8)
    monkeypatch.setattr(design, "MAX_CELLS", 50)
    rng, n = np.random.default_rng(0), 300
    a, b, c, small = (rng.integers(size, size=n) for size in (15, 10, 9, 3))
    d = pd.DataFrame({"a": a, "b": b, "c": c, "small": small, "nested": a * 2 // 3, "apart": a % 3 * 3 + c % 3})
    d = d.astype("category").assign(firm=c, x=rng.normal(size=n), of_both=np.cos(a) + np.sin(b), w=1.0, o=0.0)
    d["y"] = rng.poisson(np.exp(1 + d.x / 3))
    coef, V, deviance, _ = dense_fit(f"y ~ {terms}", d, "poisson", errors)
    fit = glm(f"y ~ {terms}", d, "poisson", **errors)
    pd.testing.assert_series_equal(fit.coef, coef, check_names=False, atol=1e-7, rtol=1e-7)
    close(fit.vcov.loc[coef.notna(), coef.notna()], V, rtol=1e-5, atol=1e-7 * V.max())
    close([*fit.se.dropna() ** 2, fit.deviance], [*V.diagonal(), deviance], rtol=1e-5)


@pytest.mark.parametrize("errors", [{}, {"cov": "HC0"}, {"cov": "HC0", "cluster": "g"}])
def test_a_wide_factor_gives_the_slope_within_its_levels_in_little_memory(errors):
    rng, n = np.random.default_rng(0), 60_000
    d = pd.DataFrame({"g": pd.Categorical(rng.integers(4000, size=n)), "x": rng.normal(size=n)})
    d["of_g"], d["y"] = np.cos(d.g.cat.codes), d.x + rng.normal(size=n)
    tracemalloc.start()
    fit = lm("y ~ x + of_g + g", d, **errors)
    se, peak = fit.se, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    within = d[["x", "y"]] - d.groupby("g", observed=True)[["x", "y"]].transform("mean")
    slope = within.x @ within.y / (within.x @ within.x)
    pushes = within.x * (within.y - slope * within.x) if errors else within.x * fit.sigma
    if "cluster" in errors:
        pushes = pushes.groupby(d.g, observed=True).sum() * np.sqrt(4000 / 3999)
    close([fit.coef["x"], se["x"]], [slope, np.linalg.norm(pushes) / (within.x @ within.x)])
    assert fit.aliased == ["g[T.3999]"]
    assert peak < 4000**2 * 8 / 4  # a dense X'WX alone would be four times this


@settings(quick, max_examples=16)
@given(
    st.integers(0, 2**32),
    st.sampled_from(["mixed", "chain", "islands", "nested"]),
    st.sampled_from(["gaussian", "poisson", "gamma"]),
    st.sampled_from([{}, {"cov": "HC0"}, {"cov": "HC0", "cluster": "firm"}]),
)
def test_conjugate_gradients_change_no_fit_however_two_factors_meet(seed, meeting, family, errors):
    rng, n = np.random.default_rng(seed), 500
    a, other = rng.integers(20, size=n), rng.integers(16, size=n)
    b = {"mixed": other, "chain": a + other % 3, "islands": other // 2 * 2 + a % 2, "nested": a // 2}[meeting]
    d = pd.DataFrame({"a": a, "b": b, "firm": a}).astype("category").assign(x=rng.normal(size=n), w=1.0, o=0.0)
    d["y"] = 1 + rng.poisson(np.exp(d.x / 3))
    coef, V, deviance, _ = dense_fit("y ~ x + a + b", d, family, errors)
    found, iterated = [], gram.Gram._iterated
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(design, "WIDE", 8)
        patch.setattr(design, "MAX_CELLS", 50)
        patch.setattr(gram, "LEVELS_PER_SOLVE", 1)
        patch.setattr(gram.Gram, "_iterated", lambda *args: found.append(iterated(*args)) or found[-1])
        fit = glm("y ~ x + a + b", d, family, **errors)
    assert found and (meeting != "mixed" or all(x is not None for x in found))
    pd.testing.assert_series_equal(fit.coef, coef, check_names=False, atol=1e-7, rtol=1e-7)
    close([*fit.se.dropna() ** 2, fit.deviance], [*V.diagonal(), deviance], rtol=1e-5, atol=1e-12)
