import numpy as np
import pandas as pd
from assignments.answers import right, wrong

from course_lib import lm, metrics


@right("choose_knots")
def knots_by_pandas(x, k):
    return pd.Series(x).quantile([0.05 + 0.9 * j / (k - 1) for j in range(k)])


@right("choose_knots")
def knots_by_percentile(x, k):
    x.sort()
    return [np.percentile(x, p) for p in np.linspace(5, 95, k)]


@wrong("choose_knots", "equally spaced in x")
def equal_in_x(x, k):
    return np.linspace(*np.quantile(x, [0.05, 0.95]), k)


@wrong("choose_knots", "smallest and largest")
def from_end_to_end(x, k):
    return np.quantile(x, np.linspace(0, 1, k))


@wrong("choose_knots", "percentages")
def percentile_of_fractions(x, k):
    return np.percentile(x, np.linspace(0.05, 0.95, k))


@right("restricted_basis")
def basis_as_frame(x, knots):
    t, basis = knots, pd.DataFrame({"x": x})
    for j in range(len(t) - 2):
        basis[f"s{j}"] = (
            (x - t[j]).clip(0) ** 3
            - (x - t[-2]).clip(0) ** 3 * (t[-1] - t[j]) / (t[-1] - t[-2])
            + (x - t[-1]).clip(0) ** 3 * (t[-2] - t[j]) / (t[-1] - t[-2])
        )
    return basis


@right("restricted_basis")
def basis_by_divided_differences(x, knots):
    last = knots.pop()

    def d(v, t):
        return (max(v - t, 0) ** 3 - max(v - last, 0) ** 3) / (last - t)

    return [[v] + [(last - t) * (d(v, t) - d(v, knots[-1])) for t in knots[:-1]] for v in x]


@wrong("restricted_basis", "small +")
def no_truncation(x, knots):
    *t, a, b = knots
    s = [(x - u) ** 3 - (b - u) / (b - a) * (x - a) ** 3 + (a - u) / (b - a) * (x - b) ** 3 for u in t]
    return np.column_stack([x, *s])


@wrong("restricted_basis", "cubic for ever")
def unrestricted(x, knots):
    return np.column_stack([x] + [(x - t).clip(0) ** 3 for t in knots[:-2]])


@wrong("restricted_basis", "sign of the last term")
def last_sign(x, knots):
    c, (*t, a, b) = {u: (x - u).clip(0) ** 3 for u in knots}, knots
    return np.column_stack([x] + [c[u] - ((b - u) * c[a] + (a - u) * c[b]) / (b - a) for u in t])


@wrong("restricted_basis", "x itself")
def no_linear_column(x, knots):
    c, (*t, a, b) = {u: (x - u).clip(0) ** 3 for u in knots}, knots
    return np.column_stack([c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a) for u in t])


@wrong("restricted_basis", "column of ones")
def with_ones(x, knots):
    c, (*t, a, b) = {u: (x - u).clip(0) ** 3 for u in knots}, knots
    return np.column_stack([x**0, x] + [c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a) for u in t])


@right("spline_rmse")
def rmse_with_own_columns(diamonds, knots):
    c, (*t, a, b) = {u: (diamonds["carat"] - u).clip(0) ** 3 for u in knots}, knots
    formula = "price ~ carat + color + cut + clarity"
    for j, u in enumerate(t):
        diamonds[f"s{j}"] = c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a)
        formula += f" + s{j}"
    return np.sqrt(lm(formula, diamonds).deviance / len(diamonds))


@right("spline_rmse")
def rmse_by_statsmodels(diamonds, knots):
    import statsmodels.formula.api as smf

    spline = f"cr(carat, knots={knots[1:-1]}, lower_bound={knots[0]}, upper_bound={knots[-1]})"
    return smf.ols(f"price ~ {spline} + color + cut + clarity", diamonds).fit().resid.std(ddof=0)


@wrong("spline_rmse", "n - p")
def sigma(diamonds, knots):
    spline = f"ns(carat, knots={knots[1:-1]}, boundary_knots={[knots[0], knots[-1]]})"
    return lm(f"price ~ {spline} + color + cut + clarity", diamonds).sigma


@wrong("spline_rmse", "lightest and heaviest")
def default_boundary(diamonds, knots):
    fit = lm(f"price ~ ns(carat, knots={knots[1:-1]}) + color + cut + clarity", diamonds)
    return metrics.rmse(diamonds["price"], fit.predict(diamonds))


@wrong("spline_rmse", "as inner knots")
def all_inner(diamonds, knots):
    fit = lm(f"price ~ ns(carat, knots={knots}) + color + cut + clarity", diamonds)
    return metrics.rmse(diamonds["price"], fit.predict(diamonds))


@wrong("spline_rmse", "missing from your model")
def carat_alone(diamonds, knots):
    fit = lm(f"price ~ ns(carat, knots={knots[1:-1]}, boundary_knots={[knots[0], knots[-1]]})", diamonds)
    return metrics.rmse(diamonds["price"], fit.predict(diamonds))


@right("carat_effect")
def effect_on_a_real_stone(diamonds, knots, carats):
    first, *inner, last = knots
    fit = lm(f"price ~ cut + color + clarity + ns(carat, knots={inner}, boundary_knots={[first, last]})", diamonds)
    stone = diamonds.head(1)
    return [fit.predict(stone.assign(carat=c)) - fit.predict(stone.assign(carat=1)) for c in carats]


@right("carat_effect")
def effect_from_coefficients(diamonds, knots, carats):
    def basis(x):
        c, (*t, a, b) = {u: (x - u).clip(0) ** 3 for u in knots}, knots
        return np.column_stack([x] + [c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a) for u in t])

    dummies = pd.get_dummies(diamonds[["color", "cut", "clarity"]], dtype=float)
    beta = np.linalg.lstsq(np.hstack([basis(diamonds["carat"]), dummies]), diamonds["price"])[0]
    return pd.Series((basis(carats) - basis(np.ones(1))) @ beta[: len(knots) - 1], index=carats)


@wrong("carat_effect", "first of `carats`")
def against_the_first(diamonds, knots, carats):
    spline = f"ns(carat, knots={knots[1:-1]}, boundary_knots={[knots[0], knots[-1]]})"
    fit = lm(f"price ~ {spline} + color + cut + clarity", diamonds)
    prices = fit.predict(diamonds.iloc[[0] * len(carats)].assign(carat=carats))
    return prices - prices[0]


@wrong("carat_effect", "hold them fixed")
def unadjusted(diamonds, knots, carats):
    fit = lm(f"price ~ ns(carat, knots={knots[1:-1]}, boundary_knots={[knots[0], knots[-1]]})", diamonds)
    return fit.predict(pd.DataFrame({"carat": carats})) - fit.predict(pd.DataFrame({"carat": [1.0]}))


@wrong("carat_effect", "These are the predicted prices")
def prices_themselves(diamonds, knots, carats):
    spline = f"ns(carat, knots={knots[1:-1]}, boundary_knots={[knots[0], knots[-1]]})"
    fit = lm(f"price ~ {spline} + color + cut + clarity", diamonds)
    return fit.predict(diamonds.iloc[[0] * len(carats)].assign(carat=carats))


@right("spline_predict")
def predict_with_own_basis(x, y, x_new):
    *t, a, b = knots = np.percentile(x, [5, 35, 65, 95])

    def design(v):
        c = {u: (v - u).clip(0) ** 3 for u in knots}
        return np.column_stack([v**0, v] + [c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a) for u in t])

    return (design(x_new) @ np.linalg.lstsq(design(x), y)[0]).tolist()


@right("spline_predict")
def predict_by_statsmodels(x, y, x_new):
    import statsmodels.formula.api as smf

    a, b, c, d = pd.Series(x).quantile([0.05, 0.35, 0.65, 0.95])
    formula = f"y ~ 0 + cr(x, knots=[{b}, {c}], lower_bound={a}, upper_bound={d})"
    return smf.ols(formula, pd.DataFrame({"x": x, "y": y})).fit().predict(pd.DataFrame({"x": x_new}))


@wrong("spline_predict", "knots again")
def knots_again(x, y, x_new):
    def design(v):
        *t, a, b = knots = np.quantile(v, [0.05, 0.35, 0.65, 0.95])
        c = {u: (v - u).clip(0) ** 3 for u in knots}
        return np.column_stack([v**0, v] + [c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a) for u in t])

    return design(x_new) @ np.linalg.lstsq(design(x), y)[0]


@wrong("spline_predict", "another rule")
def default_knots(x, y, x_new):
    return lm("y ~ ns(x, df=3)", pd.DataFrame({"x": x, "y": y})).predict(pd.DataFrame({"x": x_new}))


@wrong("spline_predict", "no intercept")
def through_the_origin(x, y, x_new):
    *t, a, b = knots = np.quantile(x, [0.05, 0.35, 0.65, 0.95])
    c = {u: (np.append(x, x_new) - u).clip(0) ** 3 for u in knots}
    X = np.column_stack([np.append(x, x_new)] + [c[u] - ((b - u) * c[a] - (a - u) * c[b]) / (b - a) for u in t])
    return X[len(x) :] @ np.linalg.lstsq(X[: len(x)], y)[0]
