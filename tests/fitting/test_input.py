"""Data and formulas as people really write them: the right fit, or an error that names the cause."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError
from decimal import Decimal

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from course_lib import datasets, glm, lm
from course_lib._engine import threads
from course_lib.fitting import irls
from course_lib.fitting.results import FitWarning

pytestmark = pytest.mark.filterwarnings("error")
close = np.testing.assert_allclose


@pytest.fixture
def d():
    rng = np.random.default_rng(0)
    x, g = rng.uniform(1, 5, 200), rng.choice(["b", "a", "c"], 200)
    y = 1 + 2 * x + (g == "c") + rng.normal(size=200)
    return pd.DataFrame({"x": x, "g": g, "y": y, "k": rng.integers(20, 120, 200), "yes": rng.random(200) < x / 6})


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ g * x",
        "y ~ g:x - 1",
        "y ~ g:C(yes)",
        "y ~ C(yes) * g * poly(x, 2)",
        "y ~ 0 + g + C(k > 50) + yes",
        "y ~ poly(x, 2, raw=True) + {k / 2} + np.log(x)",
        "y ~ bs(x, df=4) + center(k) + C(g, levels=['c', 'a', 'b'])",
        "y ~ C(g, Treatment('b')) + Q('x') + C(yes, contr.helmert)",
        "y ~ .",
    ],
)
def test_names_and_columns_are_formulaics(d, formula):
    y, X = formulaic.model_matrix(formula, d)
    fit = lm(formula, d)
    assert list(fit.coef.index) == list(X.columns)
    close(fit.coef, np.linalg.lstsq(X.to_numpy(float), y.to_numpy().ravel())[0], rtol=1e-8)


def test_unseen_level_is_named(d):
    with pytest.raises(ValueError, match=r"`g` has the level 'new'"):
        lm("y ~ g", d).predict({"g": ["a", "new"]})
    unused = d.assign(g=pd.Categorical(d.g, ["a", "b", "c", "d"]))
    with pytest.raises(ValueError, match=r"`g` has the level 'd'"):
        lm("y ~ g", unused).predict({"g": ["d"]})


@pytest.mark.parametrize("wrap", [list, lambda g: pd.Categorical(g, ["z", "c", "a"]), pd.array])
def test_levels_are_matched_by_label(d, wrap):
    close(lm("y ~ g", d).predict({"g": wrap(["c", "a"])}), d.groupby("g").y.mean()[["c", "a"]])


@pytest.mark.parametrize("new", [[2, 1], [2.0, 1.0], ["2", "1"]])
def test_numbered_levels_are_matched_however_they_are_typed(d, new):
    d["n"] = d.k % 3
    expected = d.groupby("n").y.mean()[[2, 1]]
    close(lm("y ~ C(n)", d).predict({"n": new}), expected)
    close(lm("y ~ n", d.astype({"n": "category"})).predict({"n": new}), expected)
    close(lm("y ~ n", d.astype({"n": str})).predict({"n": new}), expected)


@pytest.mark.parametrize(
    "term",
    [
        "poly(log(x), 3)",
        "ns(scale(x), df=3):g",
        "I(x - x.mean())",
        "I(x / np.std(x))",
        "I(x > x.median())",
        "I(scale(x) ** 2)",
        "ns(x, knots=x.quantile([0.3, 0.6]))",
    ],
)
def test_what_was_learnt_is_replayed(d, term):
    fit = pickle.loads(pickle.dumps(lm(f"y ~ {term}", d)))
    close(fit.predict(d.iloc[[7]]), fit.predict(d)[7])


def test_natural_spline_is_linear_beyond_its_boundary(d):
    steps = np.diff(lm("y ~ ns(x, df=4)", d).predict({"x": [6, 7, 8, -2, -1, 0]}))
    close(steps[[0, 3]], steps[[1, 4]])


def test_missing_values_drop_rows_from_all_at_once(d):
    d = d.assign(w=d.k / 50, o=d.x / 3)
    gappy = d.copy()
    for row, name in enumerate(["y", "x", "g", "w", "o"]):
        gappy.loc[row, name] = None
    fit, expected = (lm("y ~ I(x > 2) + g", data, weights="w", offset="o") for data in (gappy, d[5:]))
    close(fit.coef, expected.coef)
    assert (fit.nobs, fit.n_dropped) == (195, 5)
    assert "5 more dropped for missing values" in fit.summary()
    assert np.flatnonzero(np.isnan(fit.predict(gappy))).tolist() == [1, 2, 4]
    assert np.isnan(fit.predict({"x": [None], "g": ["a"], "o": [1]})).all()
    assert fit.predict(d[:0]).shape == (0,)


def test_a_constant_model_predicts_for_every_row(d):
    close(lm("y ~ 1", d).predict({"other": [None, "a"]}), [d.y.mean()] * 2)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ log(bad)", {}, r"`log\(bad\)` is infinite or undefined in 2 rows"),
        ("log(bad) ~ x", {}, r"`log\(bad\)` is infinite or undefined in 2 rows"),
        ("y ~ poly(log(bad), 2)", {}, r"`poly\(log\(bad\), 2\)` is infinite or undefined in 2 rows"),
        ("y ~ x", {"offset": "log(bad)"}, r"`log\(bad\)` is infinite or undefined in 2 rows"),
        ("y ~ huge", {}, "`huge` is infinite or undefined in 1 row,"),
        ("y ~ x", {"weights": "bad"}, "`bad` are negative in 1 row"),
        ("y ~ x", {"weights": "0 * x"}, "every weight is zero"),
        ("y ~ x", {"weights": "g"}, "`g` must give one number"),
        ("y ~ x", {"weights": np.ones(200)}, "`weights` is the name of a column"),
        ("y ~ x", {"weights": "xx"}, "no column `xx`: did you mean `x`"),
        ("bad ~ x", {"family": "poisson"}, "zero or positive, and `bad` is not in 1 row"),
        ("bad ~ x", {"family": "gamma"}, "positive, and `bad` is not in 2 rows"),
        ("k ~ x", {"family": "binomial"}, "between 0 and 1, and `k` is not in 200 rows"),
        ("g ~ x", {"family": "binomial"}, "`g` has 3 levels"),
        ("g ~ x", {}, "`g` has 3 levels"),
        ("y ~ x", {"family": "poison"}, "no family 'poison'"),
        ("k ~ x", {"family": "poisson", "link": "logit"}, "no link 'logit'"),
        ("y ~ x**2", {}, r"I\(x\*\*2\)"),
        ("y ~ x + x^2", {}, r"I\(x\*\*2\)"),
        ("y ~ log(x)**2", {}, r"I\(log\(x\)\*\*2\)"),
        ("y ~ (x - 3)**2", {}, r"I\("),
        ("y ~ I(x^2)", {}, r"I\(x\*\*2\)"),
        ("y / x ~ g", {}, "one response"),
        ("y - x ~ g", {}, "one response"),
        ("y ~ 2 * x", {}, r"I\(\)"),
        ("y ~ 2:x", {}, r"I\(\)"),
        ("x + g", {}, "needs a response"),
        ("", {}, "needs a response"),
        ("y ~ x +", {}, "cannot be read"),
        ("y ~ log(x", {}, "cannot be read"),
        ("y ~ 0", {}, "nothing to fit"),
        ("y ~ x + (1 | g)", {}, r'C\(g\).*cluster="g"'),
        ("y ~ x + (x|g)", {}, "random effects"),
        ("y ~ x + y", {}, "response `y` is also a covariate"),
        ("log(y) ~ x * log(y)", {}, "is also a covariate"),
        ("y ~ x*x", {}, r"I\(x\*\*2\)"),
        ("y ~ x + x:x", {}, r"I\(x\*\*2\)"),
        ("y ~ x * g * x", {}, r"I\(x\*\*2\)"),
        ("y ~ x + offset(log(k))", {}, r'offset="log\(k\)"'),
        ("y ~ Huge", {}, "did you mean `huge`"),
        ("y ~ log(hugo)", {}, "did you mean `huge`"),
        ("y ~ I(x.rank())", {}, "compute it as a column first"),
        ("y ~ np.cumsum(x)", {}, "compute it as a column first"),
        ("y ~ I(x - x[0])", {}, "compute it as a column first"),
        ("y ~ log(g)", {}, r"`log\(g\)` cannot be computed"),
        ("y ~ poly(yes, 2)", {}, "distinct values"),
        ("y ~ poly(x, k)", {}, "must be a constant"),
        ("y ~ ns(x, knots=[9])", {}, "between the boundary knots"),
        ("y ~ C(g, contr.treatment('z'))", {}, "cannot be coded"),
        ("y ~ . - Huge", {}, "did you mean `huge`"),
        ("y ~ I(g >= 'b')", {}, "isin"),
        ("y ~ I(g.between('a', 'b'))", {}, "isin"),
        ("y ~ log(x, k)", {}, "exactly 1 unnamed"),
        ("y ~ I(k.isin(x))", {}, "must be a constant"),
        ("y ~ I(x.map(lambda v: v))", {}, "compute it as a column first"),
        ("y ~ factor(k)", {}, r"write C\(x\)"),
        ("y ~ max(x, 2)", {}, "write pmax"),
        ("cbind(k, k) ~ x", {"family": "binomial"}, "number of trials"),
        ("y ~ C(g, levels=3)", {}, "does not list the level"),
        ("y ~ lists", {}, "`lists` must hold one number or label"),
        ("y ~ one", {}, "only the level 'same'"),
        ("y ~ day", {}, "`day` holds datetime"),
        ("y ~ nothing", {}, "missing value in one of `y`, `nothing`"),
    ],
)
def test_error_names_the_cause(d, formula, options, message):
    d = d.assign(bad=np.r_[0, -1, d.x[2:]], huge=np.r_[np.inf, d.x[1:]], one="same", nothing=np.nan)
    d["day"], d["lists"] = pd.date_range("2020", periods=200), [[1]] * 200
    with pytest.raises(ValueError, match=message):
        (glm if "family" in options else lm)(formula, d, **options)


def test_other_mistakes(d):
    fit = lm("y ~ x", d)
    for message, mistake in {
        "the data is empty": lambda: lm("y ~ x + g", d[:0]),
        "more than one column called `x`": lambda: lm("y ~ x", pd.concat([d, d.x], axis=1)),
        "formula comes first": lambda: lm(d, "y ~ x"),
        r"pd.read_csv\('wine.CSV'\)": lambda: lm("y ~ x", "wine.CSV"),
        "of type ndarray": lambda: lm("y ~ x", d.to_numpy()),
        "no column `x`": lambda: fit.predict({"z": [1]}),
        "`x` held numbers": lambda: fit.predict({"x": ["1"]}),
        "type 'mean'": lambda: fit.predict(d, type="mean"),
        "level 95": lambda: fit.confint(95),
    }.items():
        with pytest.raises(ValueError, match=message):
            mistake()


def test_true_or_the_second_level_is_success(d):
    expected = glm("y ~ x", d.assign(y=d.yes * 1.0), "binomial").coef
    text = np.where(d.yes, "yes", "no")
    for y in (d.yes, d.yes.astype("boolean"), d.yes.astype(object), text, pd.Categorical(text)):
        close(glm("y ~ x", d.assign(y=y), "binomial").coef, expected)
    close(glm("y ~ x", d.assign(y=pd.Categorical(text, ["yes", "no"])), "binomial").coef, -expected)


@pytest.mark.parametrize("rows", [200, 100_000])
@pytest.mark.parametrize("level", ["a", "c"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_level_without_events_is_separation(d, family, level, rows):
    d = d.sample(rows, replace=True, random_state=0)
    with pytest.warns(FitWarning, match=r"Separation.*g\[T.c\]"):
        fit = glm("I(yes & (g != level)) ~ x + g", d, family)
    close(fit.coef["x"], glm("yes ~ x + g", d[d.g != level], family).coef["x"], rtol=1e-6)
    assert "Separation" in fit.summary()


@pytest.mark.parametrize("response", ["I(x > 3)", "I(x > 0)", "I(x + k / 50 > 4)"])
def test_complete_separation(d, response):
    with pytest.warns(FitWarning, match="Separation"):
        assert glm(f"{response} ~ x + k", d, "binomial").deviance < 1e-4


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_complete_separation_of_many_rows_points_to_the_deviance(link):
    with pytest.warns(FitWarning, match="Separation.*fall in deviance") as caught:
        glm("I(x > 3) ~ x", {"x": np.linspace(1, 5, 10_000)}, "binomial", link=link)
    assert len(caught) == 1


def test_strong_effects_and_saturated_models_do_not_warn(d):
    counts = [3, 1, 40_000_000]
    fit = glm("n ~ g", {"n": counts, "g": list("abc")}, "poisson")
    close(fit.predict({"g": list("abc")}), counts)
    assert fit.df_resid == 0
    d.loc[d.x.sub(3).abs().nsmallest(2).index, "x"] = [3.01, 2.99]
    d["y"] = (d.x > 3) ^ d.x.isin([3.01, 2.99])
    assert glm("y ~ x", d, "binomial").coef["x"] > 10


def test_no_convergence_warns(d, monkeypatch):
    monkeypatch.setattr(irls, "MAX_ITERATIONS", 1)
    with pytest.warns(FitWarning, match="did not converge"):
        assert not glm("yes ~ x", d, "binomial").converged


def test_the_later_collinear_column_is_aliased_and_named(d):
    d = d.assign(twice=2 * d.x + 1, five=5.0, zero=0, is_c=d.g == "c")
    with pytest.warns(FitWarning, match=r"twice, five, zero, g\[T.c\]"):
        fit = lm("y ~ x + twice + five + zero + is_c + g", d)
    assert fit.aliased == ["twice", "five", "zero", "g[T.c]"]
    assert fit.se[fit.aliased].isna().all()
    close(fit.predict(d), lm("y ~ x + g", d).predict(d))


def test_prediction_for_an_empty_cell_warns(d):
    with pytest.warns(FitWarning, match="Aliased"):
        fit = lm("y ~ g * C(yes)", d[~(d.yes & (d.g == "c"))])
    fit.predict({"g": ["b", "c"], "yes": [True, False]})
    with pytest.warns(FitWarning, match="cannot determine 1 of these"):
        fit.predict({"g": ["b", "c"], "yes": [True, True]})


def test_the_solvers_limit_is_never_silent(d):
    d["within"] = (d.g == "c") + 1e-7 * d.x
    with pytest.warns(FitWarning, match="within.*too nearly to tell"):
        lm("y ~ g + within", d)
    close(lm("y ~ g + I((g == 'c') + 1e-4 * x)", d).predict(d), lm("y ~ g + x", d).predict(d), rtol=1e-7)


def test_more_columns_than_rows(d):
    with pytest.warns(FitWarning) as caught:
        fit = lm("y ~ x + k + I(x * k)", d[:2])
    assert fit.aliased == ["k", "I(x * k)"]
    assert len(caught) == 2
    assert "NaN" in fit.summary()


@pytest.mark.parametrize(("scale", "shift"), [(1e12, 0), (1e-12, 0), (1, 1e6), (1, 1.7e9)])
@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_huge_scale_or_offset(d, family, scale, shift):
    formula = "y ~ k * g + x" if shift < 1e9 else "y ~ k + g + x"
    fit, expected = (glm(formula, data, family) for data in (d.assign(k=d.k * scale + shift), d))
    close(fit.coef["k"] * scale, expected.coef["k"], rtol=1e-5)
    close(fit.deviance, expected.deviance, rtol=1e-8)


def test_raw_powers_of_a_year():
    wine = datasets.wine()
    raw = lm("Price ~ Year + I(Year**2) + I(Year**3)", wine)
    close(raw.predict(wine), lm("Price ~ poly(Year, 3)", wine).predict(wine), rtol=1e-8)


def test_a_column_that_the_sample_finds_constant():
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"rare": np.arange(20_001) == 7, "x": rng.normal(size=20_001), "y": rng.normal(size=20_001)})
    d["near"] = d.x + (d.index == 9)
    X = np.c_[np.ones(len(d)), d[["rare", "x", "near"]].astype(float)]
    close(lm("y ~ rare + x + near", d).coef, np.linalg.lstsq(X, d.y)[0], rtol=1e-8)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32", "Int8", "Float32", "int8[pyarrow]", object, "decimal"])
def test_numbers_are_float64_before_any_arithmetic(d, dtype):
    formula = "y ~ k + I(k**2) + I((k - 100) * -k * k) + I((k > 50) + (k > 70))"
    k = d.k.map(Decimal) if dtype == "decimal" else d.k.astype(dtype)
    close(lm(formula, d.assign(k=k)).coef, lm(formula, d.astype({"k": float})).coef)


@pytest.mark.parametrize("dtype", ["string", object, "category", pd.ArrowDtype(pa.string())])
@pytest.mark.parametrize("convert", [lambda d: d, pl.from_pandas, pa.table])
def test_text_of_every_kind_is_a_category(d, dtype, convert):
    d.loc[0, "g"] = None
    d["n"] = (d.k % 2).astype("Int64").where(d.index != 1)
    fit, expected = lm("y ~ g + C(n)", convert(d.astype({"g": dtype}))), lm("y ~ g + C(n)", d[2:].astype({"n": int}))
    pd.testing.assert_series_equal(fit.coef, expected.coef)


def test_categories_keep_their_order_and_lose_unused_levels(d):
    d["g"] = pd.Categorical(d.g, ["none", "c", "a", "b"], ordered=True)
    arrow_backed = pa.table(d).to_pandas(types_mapper=pd.ArrowDtype)
    for data in (d, arrow_backed, pa.table(d)):
        assert list(lm("y ~ g", data).coef.index) == ["Intercept", "g[T.a]", "g[T.b]"]


def test_awkward_column_names(d):
    expected = lm("y ~ log(x) + C(g) + scale(k)", d, weights="k").coef
    for x, g, k in [("`my x`", "C", "scale"), ("log", "`g (2)`", "`k-1`"), ("Sepal.Length", "np", "größe")]:
        renamed = d.rename(columns={old: new.strip("`") for old, new in {"x": x, "g": g, "k": k}.items()})
        close(lm(f"y ~ log({x}) + C({g}) + scale({k})", renamed, weights=k.strip("`")).coef, expected)
    with pytest.raises(ValueError, match="backticks"):
        lm("y ~ my x", d.rename(columns={"x": "my x"}))


def test_the_callers_constants_are_frozen(d):
    degree, knots, cut = 2, np.array([50, 80]), 3  # noqa: F841
    fit = lm("y ~ poly(x, degree) + ns(k, knots=knots) + I(x > cut)", d)
    knots[:] = 0
    close(fit.predict(d), lm("y ~ poly(x, 2) + ns(k, knots=[50, 80]) + I(x > 3)", d).predict(d))


def test_dates_and_text_methods(d):
    d["day"] = pd.date_range("2020", periods=200)
    expected = lm("y ~ C(n) + b", d.assign(n=d.day.dt.month, b=d.g.isin(["a"])))
    close(lm("y ~ C(day.dt.month) + I(g.str.upper().isin(['A']))", d).coef, expected.coef)


def test_too_many_parameters_are_refused():
    n = 300_000
    d = pd.DataFrame(
        {"y": np.arange(n), "id": np.arange(n).astype(str), "a": np.arange(n) % 99, "b": np.arange(n) % 97}
    )
    for data in (d, d.astype({"id": "category"})):
        with pytest.raises(ValueError, match="`id` has 300,000 levels or more.*5,000 parameters"):
            lm("y ~ id", data)
    with pytest.raises(ValueError, match=r"9,603 parameters.*`C\(a\):C\(b\)`"):
        lm("y ~ C(a) * C(b)", d)


def test_a_fit_is_immutable_and_leaves_its_data_alone(d):
    before = d.copy()
    fit = glm("k ~ x + g", d, "poisson", offset="x", weights="k")
    prediction, coef = fit.predict(d), fit.coef
    pd.testing.assert_frame_equal(d, before)
    with pytest.raises(FrozenInstanceError):
        fit.deviance = 0
    coef[:] = 0
    assert fit.coef.abs().min() > 0
    close(pickle.loads(pickle.dumps(fit)).predict(d), prediction)
    close(fit.predict(d, type="link"), np.log(prediction))


def test_summary_shows_what_r_shows():
    text = " ".join(lm("price ~ carat", datasets.diamonds()).summary().split())
    assert "min -18,585, 1Q -804.8, median -18.92, 3Q 537.4, max 12,732" in text
    assert "Intercept -2256.36 13.06 -172.830 <2e-16 ***" in text
    assert "1,549 on 53,938 degrees of freedom R-squared: 0.8493" in text
    assert "F-statistic: 304,051 on 1 and 53,938" in text


def test_labels_stay_text_in_the_summary(d):
    html = lm("y ~ g", d.replace({"g": {"c": "z<script>{x}"}})).summary()._repr_html_()
    assert "z&lt;script&gt;{x}" in html
    assert "<script" not in html


@pytest.mark.parametrize("link", ["log", "identity", "inverse"])
def test_gamma_regression_converges_on_very_skewed_amounts(link):
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"g": rng.choice(list("abc"), 1000), "y": rng.lognormal(0, 5, 1000)})
    close(glm("y ~ g", d, "gamma", link=link).predict({"g": list("abc")}), d.groupby("g").y.mean(), rtol=1e-6)


def test_a_formula_of_a_thousand_terms():
    d = pd.DataFrame(np.random.default_rng(0).normal(size=(1100, 1001))).add_prefix("x")
    fit = lm("x0 ~ 0 + " + " + ".join(d.columns[1:]), d)
    close(fit.coef, np.linalg.lstsq(d.iloc[:, 1:], d.x0)[0], atol=1e-9)


@pytest.mark.parametrize("response", ["log(y.z)", "scale(y.z)", "I(y.z / 2)"])
def test_the_dot_leaves_out_the_response(d, response):
    assert list(lm(f"{response} ~ .", d[["x"]].assign(**{"y.z": d.k})).coef.index) == ["Intercept", "x"]


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I(-(x > 3))", lambda d: -1.0 * (d.x > 3)),
        ("exp(yes)", lambda d: np.exp(1.0 * d.yes)),
        ("I((g == 'a') * x)", lambda d: (d.g == "a") * d.x),
        ("I(g.map({'a': 1, 'b': 2, 'c': 5}))", lambda d: d.g.map({"a": 1, "b": 2, "c": 5})),
        ("I(day.dt.year**4)", lambda d: d.day.dt.year.astype(float) ** 4),
        ("day.dt.month", lambda d: d.day.dt.month),
        ("I(day > '2021-01-01')", lambda d: d.day > "2021-01-01"),
    ],
)
def test_terms_mean_the_same_in_every_storage(d, term, values):
    d["day"] = pd.date_range("2000", periods=200, freq="60D")
    expected = lm("y ~ v", d.assign(v=values(d))).coef
    ordered = d.assign(g=pd.Categorical(d.g, ["c", "a", "b"], ordered=True))
    arrow_backed = ordered.assign(g=pa.table(ordered).to_pandas(types_mapper=pd.ArrowDtype).g)
    dates = pl.from_pandas(d).with_columns(pl.col("day").dt.date())
    for data in (d.convert_dtypes(), ordered, arrow_backed, dates):
        close(lm(f"y ~ {term}", data).coef, expected)


def test_the_unit_of_a_time_does_not_matter(d):
    d["t"] = pd.date_range("2020", periods=200, unit="ns")
    fit = lm("y ~ I(t.astype('int64'))", d)
    close(fit.predict(d.assign(t=d.t.dt.as_unit("s"))), fit.predict(d))


@pytest.mark.parametrize("value", [0, 3.3, 1e9 / 7])
def test_a_constant_response_is_not_significant(d, value):
    with pytest.warns(FitWarning, match="response is constant"):
        fit = lm("y ~ x", d.assign(y=value))
    assert np.isnan(fit.r_squared)
    close(fit.predict({"x": 2}), [value])


def test_an_exact_fit_says_so(d):
    assert "The fit is exact" in lm("I(2 * x + 1) ~ x", d).summary()


@pytest.mark.parametrize("later", [40_000, 20])
def test_a_cube_of_years_is_kept_whatever_the_order_of_the_rows(later):
    """In the second case so few rows are from later years that a sample sees none."""
    d = pd.DataFrame({"year": np.where(np.arange(40_000) < later, np.tile(np.arange(2000, 2016), 2500), 2000)})
    d["y"] = 0.01 * (d.year - 2007) ** 3 + np.random.default_rng(0).normal(size=len(d))
    cube = np.polynomial.Polynomial.fit(d.year, d.y, 3).convert().coef[3]
    for rows in (d, d[::-1], d.sample(frac=1, random_state=0), pl.from_pandas(d.sort_values("year")).lazy()):
        close(lm("y ~ year + I(year**2) + I(year**3)", rows).coef.iloc[3], cube, rtol=1e-6)


def test_a_column_that_is_zero_within_a_level_is_aliased(d):
    with pytest.warns(FitWarning, match=r"estimate: x:g\[b\]\."):
        lm("y ~ x:g", d.assign(x=d.x * (d.g != "b")))


def test_a_column_may_be_named_by_a_number(d):
    numbered = d[["y", "x"]].rename(columns={"x": 2019})
    for formula in ("y ~ .", "y ~ `2019`"):
        close(lm(formula, numbered).predict(numbered), lm("y ~ x", d).predict(d))


@pytest.mark.parametrize("convert", [lambda d: d, lambda d: d[:8], pl.from_pandas, pa.table])
@pytest.mark.parametrize("pattern", ["{0}.{1}", "{0},{1}", "{0}{1}", "${0},{1}00"])
def test_numbers_held_as_text_are_refused(d, pattern, convert):
    d["text"] = [pattern.format(*divmod(k, 10)) for k in d.k]
    d.loc[0, "text"] = "n/a"
    with pytest.raises(ValueError, match=r"`text` holds numbers as text.*to_numeric.*C\(text\)"):
        lm("y ~ text", convert(d))
    assert len(lm("y ~ C(text)", d).coef) == len(lm("y ~ text", d.astype({"text": "category"})).coef) > 50


@pytest.mark.parametrize("codes", [["0.5", "1.0", "2.0", "4.0"], [str(hour) for hour in range(24)]])
def test_codes_of_a_few_levels_stay_categories(d, codes):
    assert len(lm("y ~ code", d.assign(code=np.resize(codes, 200))).coef) == len(codes)


@pytest.mark.parametrize(
    "store",
    [
        lambda t: t,
        lambda t: t.dt.date,
        lambda t: t.dt.to_period("D"),
        lambda t: t.dt.to_period("D").astype(object),
        lambda t: t.dt.tz_localize("Asia/Tokyo"),
        lambda t: t.dt.date.astype("date32[pyarrow]"),
    ],
)
def test_dates_of_every_kind_are_times(d, store):
    d["t"] = store(pd.Series(pd.to_datetime(d.k, unit="D", origin="2020-01-01")))
    with pytest.raises(ValueError, match=r"`t` holds .* as in I\(\(t - t.min"):
        lm("y ~ t", d)
    fit = lm("y ~ I((t - t.min()).dt.days)", d)
    close(fit.coef, lm("y ~ I(k - k.min())", d).coef)
    close(fit.predict(d[:3]), fit.predict(d)[:3])


def test_a_column_comes_before_a_variable_in_arguments_too(d):
    z = 2  # noqa: F841
    d["z"] = d.k / 25
    close(lm("y ~ I(x.clip(upper=z))", d).coef, lm("y ~ pmin(x, z)", d).coef)
    with pytest.raises(ValueError, match="names a column"):
        lm("y ~ poly(x, z)", d)


degree = 1


def fitter_of(degree):
    return lambda d: lm("y ~ poly(x, degree)", d)


def test_a_variable_means_what_python_would_mean(d):
    def within(degree):
        def inner():
            return lm("y ~ poly(x, degree)", d)

        return [*[lm("y ~ poly(x, degree)", d) for _ in "a"], *(lm("y ~ poly(x, degree)", d) for _ in "a"), inner()]

    assert [len(fit.coef) for fit in within(3)] == [4, 4, 4]
    assert [len(lm("y ~ poly(x, degree)", d).coef) for _ in "a"] == [2]
    with pytest.raises(ValueError, match="'degree' is not defined"):
        fitter_of(3)(d)


def test_whole_levels_are_named_as_whole_numbers(d):
    assert list(lm("y ~ C(k // 50)", d).coef.index) == ["Intercept", "C(k // 50)[T.1]", "C(k // 50)[T.2]"]


def test_one_row_of_a_frame_gives_one_prediction(d):
    fit = lm("y ~ log(x) + g + yes", d)
    close(fit.predict(d.iloc[3]), fit.predict(d)[[3]])


@pytest.mark.parametrize(("name", "remedy"), [("params", "coef"), ("resid", "diagnose"), ("cof", "coef")])
def test_other_libraries_names_lead_to_ours(d, name, remedy):
    with pytest.raises(AttributeError, match=f"fit.{remedy}"):
        getattr(lm("y ~ x", d), name)


def test_fits_from_several_threads_leave_blas_as_it_was(d, monkeypatch):
    monkeypatch.setattr(threads, "MANY_COLUMNS", 1)  # so that each lets go of its hold, and takes it again
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda _: glm("k ~ x + g", d, "poisson"), range(24)))
        assert threadpool_info() == before
