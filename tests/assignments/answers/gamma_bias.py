import numpy as np
import pandas as pd
from assignments.answers import right, wrong

from course_lib import glm, lm, metrics


@right("elasticities")
def elasticities_by_statsmodels(diamonds):
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    x = "np.log(carat) + color + cut + clarity"
    gamma = smf.glm(f"price ~ {x}", diamonds, family=sm.families.Gamma(sm.families.links.Log()))
    return [model.fit().params["np.log(carat)"] for model in (gamma, smf.ols(f"np.log(price) ~ {x}", diamonds))]


@right("elasticities")
def elasticities_from_overwritten_columns(diamonds):
    diamonds["carat"] = np.log(diamonds["carat"])
    gamma = glm("price ~ cut + color + clarity + carat", diamonds, "gamma").coef["carat"]
    diamonds["price"] = np.log(diamonds["price"])
    return np.array([gamma, lm("price ~ cut + color + clarity + carat", diamonds).coef["carat"]])


@wrong("elasticities", "Do not log")
def logged_twice(diamonds):
    formula = "log(price) ~ log(carat) + color + cut + clarity"
    return glm(formula, diamonds, "gamma").coef["log(carat)"], lm(formula, diamonds).coef["log(carat)"]


@wrong("elasticities", "base")
def base_ten(diamonds):
    stones, x = diamonds.assign(size=np.log10(diamonds["carat"])), "size + color + cut + clarity"
    return glm(f"price ~ {x}", stones, "gamma").coef["size"], lm(f"log(price) ~ {x}", stones).coef["size"]


@wrong("elasticities", "order")
def log_model_first(diamonds):
    x = "log(carat) + color + cut + clarity"
    fits = lm(f"log(price) ~ {x}", diamonds), glm(f"price ~ {x}", diamonds, "gamma")
    return [fit.coef["log(carat)"] for fit in fits]


@wrong("elasticities", "missing from your models")
def carat_alone(diamonds):
    fits = glm("price ~ log(carat)", diamonds, "gamma"), lm("log(price) ~ log(carat)", diamonds)
    return [fit.coef["log(carat)"] for fit in fits]


@right("relative_biases")
def biases_by_statsmodels(diamonds):
    import statsmodels.api as sm

    X = pd.get_dummies(diamonds[["color", "cut", "clarity"]], drop_first=True, dtype=float)
    X, y = X.assign(one=1.0, size=np.log(diamonds["carat"])), diamonds["price"]
    gamma = sm.GLM(y, X, family=sm.families.Gamma(sm.families.links.Log())).fit().fittedvalues
    logged = np.exp(sm.OLS(np.log(y), X).fit().fittedvalues)
    return pd.DataFrame({"gamma": gamma, "log": logged}).sum() / y.sum() - 1


@right("relative_biases")
def biases_from_the_link_scale(diamonds):
    x, y = "log(carat) + color + cut + clarity", diamonds["price"]
    fits = glm(f"price ~ {x}", diamonds, "gamma"), lm(f"log(price) ~ {x}", diamonds)
    return tuple((np.exp(fit.predict(diamonds, type="link")) - y).mean() / y.mean() for fit in fits)


@wrong("relative_biases", "back to dollars")
def no_back_transformation(diamonds):
    x = "log(carat) + color + cut + clarity"
    fits = glm(f"price ~ {x}", diamonds, "gamma"), lm(f"log(price) ~ {x}", diamonds)
    return [metrics.relative_bias(diamonds["price"], fit.predict(diamonds)) for fit in fits]


@wrong("relative_biases", "on the log scale")
def on_the_log_scale(diamonds):
    x, y = "log(carat) + color + cut + clarity", diamonds["price"]
    gamma, logged = glm(f"price ~ {x}", diamonds, "gamma"), lm(f"log(price) ~ {x}", diamonds)
    return gamma.predict(diamonds).mean() / y.mean() - 1, logged.predict(diamonds).mean() / np.log(y).mean() - 1


@wrong("relative_biases", "ratio of means")
def mean_of_ratios(diamonds):
    x = "log(carat) + color + cut + clarity"
    fits = glm(f"price ~ {x}", diamonds, "gamma"), lm(f"log(price) ~ {x}", diamonds)
    return [np.mean(np.exp(fit.predict(diamonds, type="link")) / diamonds["price"]) - 1 for fit in fits]


@wrong("relative_biases", "not percentages")
def percentages(diamonds):
    x, y = "log(carat) + color + cut + clarity", diamonds["price"]
    fits = glm(f"price ~ {x}", diamonds, "gamma"), lm(f"log(price) ~ {x}", diamonds)
    return [100 * metrics.relative_bias(y, np.exp(fit.predict(diamonds, type="link"))) for fit in fits]


@wrong("relative_biases", "upside down")
def upside_down(diamonds):
    x, y = "log(carat) + color + cut + clarity", diamonds["price"]
    fits = glm(f"price ~ {x}", diamonds, "gamma"), lm(f"log(price) ~ {x}", diamonds)
    return [metrics.relative_bias(np.exp(fit.predict(diamonds, type="link")), y) for fit in fits]


@right("deviance_gradient")
def gradient_by_columns(X, y, beta):
    mu = np.exp(X @ beta)
    return [2 * sum((1 / mu - y / mu**2) * mu * x) for x in X.T]


@right("deviance_gradient")
def gradient_by_differences(X, y, beta):
    def deviance(b):
        ratio = y / np.exp(X @ b)
        return 2 * np.sum(ratio - 1 - np.log(ratio))

    return pd.Series([(deviance(beta + h) - deviance(beta - h)) / 2e-5 for h in 1e-5 * np.eye(len(beta))])


@wrong("deviance_gradient", "Poisson")
def poisson_gradient(X, y, beta):
    return -2 * X.T @ (y - np.exp(X @ beta))


@wrong("deviance_gradient", "chain rule")
def no_chain_rule(X, y, beta):
    return -2 * X.T @ ((y - np.exp(X @ beta)) / np.exp(X @ beta) ** 2)


@wrong("deviance_gradient", "sign")
def downhill(X, y, beta):
    return 2 * X.T @ (y / np.exp(X @ beta) - 1)


@wrong("deviance_gradient", "factor in front")
def no_two(X, y, beta):
    return X.T @ (1 - y / np.exp(X @ beta))


@wrong("deviance_gradient", "not yet the mean")
def no_inverse_link(X, y, beta):
    return 2 * X.T @ (1 - y / (X @ beta))


@right("bias_by_band")
def bands_by_groupby(y, mu, edges):
    means = pd.DataFrame({"y": y, "mu": mu}).groupby(pd.cut(mu, edges, right=False)).mean()
    return means["mu"] / means["y"] - 1


@right("bias_by_band")
def bands_by_masks(y, mu, edges):
    masks = [(edges[b] <= mu) & (mu < edges[b + 1]) for b in range(len(edges) - 1)]
    return [metrics.relative_bias(y[rows], mu[rows]) for rows in masks]


@wrong("bias_by_band", "by the response")
def bands_of_y(y, mu, edges):
    band = pd.cut(y, edges, right=False).codes
    return np.bincount(band, mu) / np.bincount(band, y) - 1


@wrong("bias_by_band", "equals an edge")
def closed_on_the_right(y, mu, edges):
    band = pd.cut(mu, edges).codes
    return np.bincount(band, mu) / np.bincount(band, y) - 1


@wrong("bias_by_band", "ratio of means")
def band_mean_of_ratios(y, mu, edges):
    return pd.Series(mu / y - 1).groupby(np.digitize(mu, edges)).mean()


@right("rebalance")
def by_a_new_intercept(y, eta, eta_new):
    eta_new += np.log(y.mean()) - np.log(np.exp(eta).mean())
    return list(np.exp(eta_new))


@right("rebalance")
def by_the_bias(y, eta, eta_new):
    return pd.Series(np.exp(eta_new)) / (1 + metrics.relative_bias(y, np.exp(eta)))


@wrong("rebalance", "Adding dollars")
def added_dollars(y, eta, eta_new):
    return np.exp(eta_new) + np.mean(y - np.exp(eta))


@wrong("rebalance", "smearing")
def smearing(y, eta, eta_new):
    return np.exp(eta_new) * np.mean(np.exp(np.log(y) - eta))


@wrong("rebalance", "log scale")
def left_as_logs(y, eta, eta_new):
    return eta_new + np.log(y.sum() / np.exp(eta).sum())


@wrong("rebalance", "in stock alone")
def scaled_to_the_new(y, eta, eta_new):
    return np.exp(eta_new) * y.sum() / np.exp(eta_new).sum()


@wrong("rebalance", "wrong way")
def inverted_factor(y, eta, eta_new):
    return np.exp(eta_new) * np.exp(eta).sum() / y.sum()


@wrong("elasticities", "inverse link")
def default_link_of_statsmodels(diamonds):
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    covariates = "np.log(carat) + color + cut + clarity"
    gamma = smf.glm(f"price ~ {covariates}", diamonds, family=sm.families.Gamma()).fit()
    logged = smf.ols(f"np.log(price) ~ {covariates}", diamonds).fit()
    return gamma.params["np.log(carat)"], logged.params["np.log(carat)"]


@wrong("bias_by_band", "upside down")
def bands_upside_down(y, mu, edges):
    band = np.digitize(mu, edges) - 1
    return np.bincount(band, weights=y) / np.bincount(band, weights=mu) - 1


@wrong("rebalance", "totals in dollars")
def balanced_on_the_log_scale(y, eta, eta_new):
    return np.exp(eta_new + np.log(y).mean() - eta.mean())
