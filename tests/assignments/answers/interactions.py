import numpy as np
import pandas as pd
from assignments.answers import right, wrong

from course_lib import lm, metrics


@right("price_differences")
def by_predictions(diamonds):
    fit = lm("price ~ clarity + cut + color + carat", diamonds)
    stones = pd.DataFrame(
        {"carat": [1, 1.1, 1, 1], "color": list("DDHD"), "cut": "Ideal", "clarity": ["SI1"] * 3 + ["VS1"]}
    )
    prices = fit.predict(stones)
    return prices[1:] - prices[0]


@right("price_differences")
def by_statsmodels(diamonds):
    import statsmodels.formula.api as smf

    diamonds["carat"] *= 10
    b = smf.ols("price ~ carat + color + cut + clarity", diamonds).fit().params
    return pd.Series([b["carat"], b["color[T.H]"], b["clarity[T.VS1]"] - b["clarity[T.SI1]"]])


@wrong("price_differences", "0.1 carats")
def whole_carat(diamonds):
    b = lm("price ~ carat + color + cut + clarity", diamonds).coef
    return b["carat"], b["color[T.H]"], b["clarity[T.VS1]"] - b["clarity[T.SI1]"]


@wrong("price_differences", "not the reference")
def against_reference(diamonds):
    b = lm("price ~ carat + color + cut + clarity", diamonds).coef
    return b["carat"] / 10, b["color[T.H]"], b["clarity[T.VS1]"]


@wrong("price_differences", "signs")
def old_less_new(diamonds):
    b = lm("price ~ carat + color + cut + clarity", diamonds).coef
    return b["carat"] / 10, -b["color[T.H]"], b["clarity[T.SI1]"] - b["clarity[T.VS1]"]


@wrong("price_differences", "model of its own")
def separate_models(diamonds):
    a, b, c = (lm(f"price ~ {x}", diamonds).coef for x in ("carat", "color", "clarity"))
    return a["carat"] / 10, b["color[T.H]"], c["clarity[T.VS1]"] - c["clarity[T.SI1]"]


@right("interaction_columns")
def by_get_dummies(x, labels, levels):
    return pd.get_dummies(pd.Categorical(labels, levels), drop_first=True).mul(x, axis=0)


@right("interaction_columns")
def by_lists(x, labels, levels):
    levels.pop(0)
    return [[x[i] if labels[i] == level else 0 for level in levels] for i in range(len(x))]


@wrong("interaction_columns", "reference level too")
def all_levels(x, labels, levels):
    return np.column_stack([x * (labels == level) for level in levels])


@wrong("interaction_columns", "the dummies")
def dummies_only(x, labels, levels):
    return np.column_stack([labels == level for level in levels[1:]])


@wrong("interaction_columns", "alphabetical")
def alphabetical(x, labels, levels):
    return pd.get_dummies(labels, drop_first=True).mul(x, axis=0)


@wrong("interaction_columns", "wrong way round")
def transposed(x, labels, levels):
    return [x * (labels == level) for level in levels[1:]]


@right("count_parameters")
def count_by_arrays(n_levels):
    return np.array([2, 0]) + np.sum(n_levels) - len(n_levels)


@right("count_parameters")
def count_in_a_loop(n_levels):
    additive, extra = 2, 0
    for k in n_levels:
        additive, extra = additive + k - 1, extra + k - 1
    return [additive, extra]


@wrong("count_parameters", "every level")
def every_level(n_levels):
    return 2 + sum(n_levels), sum(n_levels)


@wrong("count_parameters", "only what the interactions add")
def total_not_extra(n_levels):
    p = 2 + sum(n_levels) - len(n_levels)
    return p, 2 * p - 2


@wrong("count_parameters", "one short")
def no_intercept(n_levels):
    return 1 + sum(n_levels) - len(n_levels), sum(n_levels) - len(n_levels)


@right("compare_rmse")
def rmse_spelt_out(train, test):
    base = "price ~ carat + color + cut + clarity"
    fits = lm(base, train), lm(base + " + carat:color + carat:cut + carat:clarity", train)
    return tuple(((test["price"] - fit.predict(test)) ** 2).mean() ** 0.5 for fit in fits)


@right("compare_rmse")
def rmse_by_numpy(train, test):
    def design(stones, interact):
        dummies = pd.get_dummies(stones[["color", "cut", "clarity"]], drop_first=True).to_numpy(float)
        X = np.column_stack([np.ones(len(stones)), dummies])
        return np.hstack([X, (X if interact else X[:, :1]) * stones[["carat"]].to_numpy()])

    result = []
    for interact in (False, True):
        beta = np.linalg.lstsq(design(train, interact), train["price"])[0]
        result.append(metrics.rmse(test["price"], design(test, interact) @ beta))
    return np.array(result)


@wrong("compare_rmse", "n - p")
def sigma(train, test):
    return [lm(f"price ~ carat {sign} (color + cut + clarity)", train).sigma for sign in "+*"]


@wrong("compare_rmse", "squared dollars")
def mean_squares(train, test):
    fits = [lm(f"price ~ carat {sign} (color + cut + clarity)", train) for sign in "+*"]
    return [metrics.mse(test["price"], fit.predict(test)) for fit in fits]


@wrong("compare_rmse", "Only colour interacts")
def no_brackets(train, test):
    fits = [lm(f"price ~ carat {sign} color + cut + clarity", train) for sign in "+*"]
    return [metrics.rmse(test["price"], fit.predict(test)) for fit in fits]


@wrong("compare_rmse", "lost the dummies")
def colon(train, test):
    fits = [lm(f"price ~ carat {sign} (color + cut + clarity)", train) for sign in "+:"]
    return [metrics.rmse(test["price"], fit.predict(test)) for fit in fits]


@wrong("compare_rmse", "`train` alone")
def fitted_to_test(train, test):
    fits = [lm(f"price ~ carat {sign} (color + cut + clarity)", test) for sign in "+*"]
    return [metrics.rmse(test["price"], fit.predict(test)) for fit in fits]


@right("carat_slope")
def slope_by_selection(coef, stone):
    names = ["carat"] + [f"carat:{factor}[T.{stone[factor]}]" for factor in stone]
    return coef[coef.index.isin(names)].sum()


@right("carat_slope")
def slope_by_parsing(coef, stone):
    slope = coef.pop("carat")
    for name, value in coef.items():
        if ":" in name:
            factor, level = name[6:-1].split("[T.")
            slope += value * (stone[factor] == level)
    return slope


@wrong("carat_slope", "reference levels only")
def main_effect(coef, stone):
    return coef["carat"]


@wrong("carat_slope", "not a slope")
def differences_only(coef, stone):
    return sum(coef.get(f"carat:{factor}[T.{level}]", 0) for factor, level in stone.items())


@wrong("carat_slope", "does not tilt")
def with_dummies(coef, stone):
    return coef["carat"] + sum(coef.filter(like=f"{factor}[T.{level}]").sum() for factor, level in stone.items())


@wrong("carat_slope", "KeyError")
def reference_looked_up(coef, stone):
    return coef["carat"] + sum(coef[f"carat:{factor}[T.{level}]"] for factor, level in stone.items())


@wrong("interaction_columns", "the reference is the first")
def last_level_as_reference(x, labels, levels):
    return np.column_stack([x * (labels == level) for level in levels[:-1]])


@wrong("carat_slope", "third covariate")
def colour_and_cut_only(coef, stone):
    return coef["carat"] + sum(coef.get(f"carat:{name}[T.{stone[name]}]", 0) for name in ("color", "cut"))
