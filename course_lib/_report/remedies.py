"""What to write in place of the names that R and statsmodels give to a fit's parts."""

from difflib import get_close_matches
from typing import Any, NoReturn

_REMEDIES = {
    "params coefficients coef_ intercept_": "use fit.coef",
    "bse": "use fit.se",
    "pvalues": "use fit.p_values",
    "tvalues": "use fit.table().statistic",
    "conf_int": "use fit.confint()",
    "cov_params": "use fit.vcov",
    "scale": "use fit.dispersion",
    "ssr": "use fit.deviance",
    "llf": "use fit.aic, which is minus twice the log-likelihood plus twice the number of parameters",
    "rsquared": "use fit.r_squared",
    "rsquared_adj": "use fit.adj_r_squared",
    "r_squared adj_r_squared sigma": "only `lm` gives it. A GLM's pseudo-R² is 1 - fit.deviance / fit.null_deviance",
    "resid residuals resid_response": "it keeps no rows, so use fit.diagnose(data).residual",
    "resid_pearson resid_deviance get_influence": "it keeps no rows, so use fit.diagnose(data)",
    "fitted fittedvalues fitted_values": "it keeps no rows, so use fit.predict(data)",
    "get_prediction": "use fit.predict(data, interval='confidence')",
    "t_test": "use fit.contrast({'name': 1, 'other name': -1})",
    "f_test": "use anova(small, large) or drop1(fit, data)",
    "get_robustcov_results": "pass cov='HC3' or cluster='column' to lm or glm",
    "fit": "lm and glm return the model already fitted, so leave out .fit()",
}


def no_attribute(fit: Any, name: str) -> NoReturn:
    remedy = next((remedy for names, remedy in _REMEDIES.items() if name in names.split()), None)
    if remedy is None and name[0] != "_":
        remedy = next((f"perhaps you mean fit.{near}" for near in get_close_matches(name, dir(fit), 1)), None)
    raise AttributeError(f"A fit has no `{name}`{f': {remedy}' if remedy else ''}.")
