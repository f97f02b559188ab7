import numpy as np
import pandas as pd
from assignments.answers import right, wrong

from course_lib import glm


@right("claim_rates")
def rates_by_groupby(claims, exposure, group):
    return pd.Series(claims).groupby(group).sum() / pd.Series(exposure).groupby(group).sum()


@right("claim_rates")
def rates_by_weighted_means(claims, exposure, group):
    return {g: np.average(claims / exposure, weights=exposure * (group == g)) for g in group}


@wrong("claim_rates", "per policy")
def per_policy(claims, exposure, group):
    return pd.Series(claims).groupby(group).mean()


@wrong("claim_rates", "own rates")
def mean_of_rates(claims, exposure, group):
    return pd.Series(claims / exposure).groupby(group).mean()


@wrong("claim_rates", "years per claim")
def years_per_claim(claims, exposure, group):
    return pd.Series(exposure).groupby(group).sum() / pd.Series(claims).groupby(group).sum()


@wrong("claim_rates", "needs labels")
def unlabelled(claims, exposure, group):
    return [claims[group == g].sum() / exposure[group == g].sum() for g in np.unique(group)]


@right("deviance_explained")
def deviance_by_scipy(claims, mu, exposure):
    from scipy.special import xlogy

    null = exposure * claims.mean() / exposure.mean()
    d, d0 = (2 * np.sum(xlogy(claims, claims / m) - claims + m) for m in (mu, null))
    return np.array([d, (d0 - d) / d0])


@right("deviance_explained")
def deviance_with_a_warning(claims, mu, exposure):
    null = exposure * claims.sum() / exposure.sum()
    d, d0 = (2 * sum(np.where(claims > 0, claims * np.log(claims / m), 0) - claims + m) for m in (mu, null))
    return [d, 1 - d / d0]


@wrong("deviance_explained", "log(0)")
def zero_log_zero(claims, mu, exposure):
    null = exposure * claims.sum() / exposure.sum()
    d, d0 = (2 * np.sum(claims * np.log(claims / m) - claims + m) for m in (mu, null))
    return d, 1 - d / d0


@wrong("deviance_explained", "add to the deviance too")
def zeros_dropped(claims, mu, exposure):
    null = exposure * claims.sum() / exposure.sum()
    d, d0 = (2 * np.nansum(claims * np.log(claims / m) - claims + m) for m in (mu, null))
    return d, 1 - d / d0


@wrong("deviance_explained", "ignores the exposure")
def null_without_exposure(claims, mu, exposure):
    d, d0 = (2 * np.sum(claims * np.log(claims.clip(1) / m) - claims + m) for m in (mu, claims.mean()))
    return d, 1 - d / d0


@wrong("deviance_explained", "base")
def base_ten(claims, mu, exposure):
    null = exposure * claims.sum() / exposure.sum()
    d, d0 = (2 * np.sum(claims * np.log10(claims.clip(1) / m) - claims + m) for m in (mu, null))
    return d, 1 - d / d0


@wrong("deviance_explained", "y - mu is missing")
def no_linear_term(claims, mu, exposure):
    null = exposure * claims.sum() / exposure.sum()
    d, d0 = (2 * np.sum(claims * np.log(claims.clip(1) / m)) for m in (mu, null))
    return d, 1 - d / d0


@right("expected_claims")
def claims_by_statsmodels(portfolio, new):
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    model = smf.glm("claims ~ young + city", portfolio, family=sm.families.Poisson(), exposure=portfolio["exposure"])
    return model.fit().predict(new, exposure=new["exposure"])


@right("expected_claims")
def claims_from_weighted_rates(portfolio, new):
    portfolio["claims"] = portfolio["claims"] / portfolio["exposure"]
    fit = glm("claims ~ C(young) + C(city)", portfolio, "poisson", weights="exposure")
    return list(fit.predict(new) * new["exposure"])


@wrong("expected_claims", "plays no part")
def no_exposure(portfolio, new):
    return glm("claims ~ young + city", portfolio, "poisson").predict(new)


@wrong("expected_claims", "In what form")
def offset_not_logged(portfolio, new):
    return glm("claims ~ young + city", portfolio, "poisson", offset="exposure").predict(new)


@wrong("expected_claims", "proportionality")
def exposure_as_covariate(portfolio, new):
    return glm("claims ~ young + city + log(exposure)", portfolio, "poisson").predict(new)


@wrong("expected_claims", "yearly rates")
def yearly_rates(portfolio, new):
    return glm("claims ~ young + city", portfolio, "poisson", offset="log(exposure)").predict(new.assign(exposure=1))


@wrong("expected_claims", "scale of the link")
def link_scale(portfolio, new):
    return glm("claims ~ young + city", portfolio, "poisson", offset="log(exposure)").predict(new, type="link")


@right("risk_ratios")
def ratios_by_math(rate_a, rate_b, exposure):
    from math import expm1

    a, b = rate_a * exposure, rate_b * exposure
    return [expm1(-a) / expm1(-b), expm1(a) / expm1(b)]


@right("risk_ratios")
def ratios_by_table(rate_a, rate_b, exposure):
    p = 1 - np.exp(-exposure * np.array([rate_a, rate_b]))
    table = pd.DataFrame({"probability": p, "odds": p / (1 - p)})
    return table.loc[0] / table.loc[1]


@wrong("risk_ratios", "plays no part")
def whole_year(rate_a, rate_b, exposure):
    return np.expm1(-rate_a) / np.expm1(-rate_b), np.expm1(rate_a) / np.expm1(rate_b)


@wrong("risk_ratios", "not a probability")
def mean_as_probability(rate_a, rate_b, exposure):
    a, b = rate_a * exposure, rate_b * exposure
    return a / b, a / (1 - a) / (b / (1 - b))


@wrong("risk_ratios", "no claim")
def no_claim(rate_a, rate_b, exposure):
    a, b = np.exp(-rate_a * exposure), np.exp(-rate_b * exposure)
    return a / b, a / (1 - a) / (b / (1 - b))


@wrong("risk_ratios", "order")
def odds_first(rate_a, rate_b, exposure):
    a, b = rate_a * exposure, rate_b * exposure
    return np.expm1(a) / np.expm1(b), np.expm1(-a) / np.expm1(-b)


@right("cloglog_irls")
def irls_by_lstsq(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        m = exposure * np.exp(X @ beta)
        mu, slope = 1 - np.exp(-m), m * np.exp(-m)
        root = slope / np.sqrt(mu * (1 - mu))
        beta = np.linalg.lstsq(X * root[:, None], root * (X @ beta + (y - mu) / slope))[0]
    return beta.tolist()


@right("cloglog_irls")
def irls_by_scoring(X, y, exposure, n_steps):
    beta = pd.Series(0.0, index=range(X.shape[1]))
    for _ in range(n_steps):
        eta = X @ beta.to_numpy() + np.log(exposure)
        mu, slope = 1 - np.exp(-np.exp(eta)), np.exp(eta - np.exp(eta))
        information = X.T @ ((slope**2 / (mu - mu**2))[:, None] * X)
        beta += np.linalg.inv(information) @ X.T @ ((y - mu) * slope / (mu - mu**2))
    return beta


@wrong("cloglog_irls", "logistic regression")
def logistic(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        mu = 1 / (1 + np.exp(-X @ beta) / exposure)
        beta += np.linalg.solve(X.T * (mu - mu**2) @ X, X.T @ (y - mu))
    return beta


@wrong("cloglog_irls", "plays no part")
def irls_without_exposure(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        m = np.exp(X @ beta)
        beta += np.linalg.solve(X.T * (m**2 / np.expm1(m)) @ X, X.T @ (m * (y / (1 - np.exp(-m)) - 1)))
    return beta


@wrong("cloglog_irls", "step 3")
def offset_left_in(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        m = exposure * np.exp(X @ beta)
        w, z = m**2 / np.expm1(m), np.log(m) + (y - 1 + np.exp(-m)) / (m * np.exp(-m))
        beta = np.linalg.solve(X.T * w @ X, X.T * w @ z)
    return beta


@wrong("cloglog_irls", "natural link")
def natural_weights(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        m = exposure * np.exp(X @ beta)
        mu = 1 - np.exp(-m)
        XtW = X.T * (mu - mu**2)
        beta += np.linalg.solve(XtW @ X, XtW @ ((y - mu) / (m * np.exp(-m))))
    return beta


@wrong("cloglog_irls", "by hand")
def irls_by_statsmodels(X, y, exposure, n_steps):
    import statsmodels.api as sm

    family = sm.families.Binomial(sm.families.links.CLogLog())
    return sm.GLM(y, X, family, offset=np.log(exposure)).fit(np.zeros(X.shape[1]), maxiter=n_steps).params


@wrong("claim_rates", "is a table")
def rates_as_a_table(claims, exposure, group):
    totals = pd.DataFrame({"claims": claims, "exposure": exposure}).groupby(group).sum()
    return totals.assign(rate=totals["claims"] / totals["exposure"])[["rate"]]


@right("cloglog_irls")
def irls_with_a_diagonal_matrix(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        m = exposure * np.exp(X @ beta)
        mu, slope = 1 - np.exp(-m), m * np.exp(-m)
        W = np.diag(slope**2 / (mu * (1 - mu)))
        beta = np.linalg.inv(X.T @ W @ X) @ X.T @ W @ (X @ beta + (y - mu) / slope)
    return beta


@wrong("cloglog_irls", "both exponentials")
def no_inner_derivative(X, y, exposure, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        mu = 1 - np.exp(-exposure * np.exp(X @ beta))
        w = (1 - mu) / mu
        beta += np.linalg.solve(X.T * w @ X, X.T * w @ ((y - mu) / (1 - mu)))
    return beta
