"""Nested models (chapter 22): does the deviance fall by more than chance when terms are added?"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from course_lib._engine import DesignMatrix, design_matrix
from course_lib._engine.nesting import check_nested, same_rows
from course_lib._report.tables import Tests
from course_lib.fitting.first_guess import first_guess
from course_lib.fitting.irls import irls
from course_lib.fitting.least_squares import least_squares
from course_lib.fitting.results import Fit, LinearFit, chi2_sf, f_sf


def anova(*fits: Fit) -> pd.DataFrame:
    """Test each of some nested models against the one before: a row for each, the smallest first.

    The columns are `df_resid`, `deviance`, `df`, `statistic` and `p`. The statistic is F where the dispersion is
    estimated, and else chi-squared. If the larger model has robust standard errors, it is Wald's, from those.

    >>> from course_lib import anova, datasets, lm
    >>> wine = datasets.wine()
    >>> anova(lm("Price ~ AGST", wine), lm("Price ~ poly(AGST, 2)", wine)).round(3)
                           df_resid  deviance  df  statistic      p
    Price ~ AGST                 23     5.735   0
    Price ~ poly(AGST, 2)        22     5.733   1      0.008  0.931
    """
    if len(fits) < 2 or not all(isinstance(fit, Fit) for fit in fits):
        raise ValueError("Give two or more fits, as in anova(small, large). To test one's terms, use drop1(fit, data).")
    ordered = sorted(fits, key=lambda fit: -fit.df_resid)
    largest, tests = ordered[-1], [(0, np.nan, np.nan)]
    for small, large in pairwise(ordered):
        check_nested(small, large)
        df, fall = small.df_resid - large.df_resid, small.deviance - large.deviance
        if large.theta is not None:  # each has its own theta, so only their likelihoods can be compared
            fall = small.aic - large.aic + 2 * df
        added = list(large.coef.dropna().index.difference(small.coef.dropna().index))
        tests.append((df, *(large._wald(added) if large.cov and df else _test(fall, df, largest, largest.dispersion))))
    rows = [(fit.df_resid, fit.deviance, *test) for fit, test in zip(ordered, tests, strict=True)]
    return Tests(rows, [fit.formula for fit in ordered], ["df_resid", "deviance", "df", "statistic", "p"])


def _test(fall: float, df: int, fit: Fit, phi: float) -> tuple[float, float]:
    """If df more coefficients are useless, the fall in deviance over phi is chi-squared with df degrees of freedom."""
    if not df:
        return np.nan, np.nan
    if not fit.family.has_dispersion:
        return max(fall, 0), chi2_sf(df, max(fall, 0))
    f = max(fall, 0) / df / phi if phi else np.inf  # an estimate of phi in its place makes that an F
    return f, f_sf(df, fit.df_resid, f)


def drop1(fit: Fit, data: Any) -> pd.DataFrame:
    """Test each term by fitting the model to `data` again without it. A term stays while an interaction holds it.

    The first row, ``<none>``, is the model itself. The columns are `df`, `deviance`, `aic`, `statistic` and `p`,
    with the tests of `anova`. As in R, `aic` leaves out a constant that `fit.aic` has, in a linear or negative
    binomial model: read its differences.

    >>> from course_lib import datasets, drop1, lm
    >>> wine = datasets.wine()
    >>> drop1(lm("Price ~ AGST + HarvestRain", wine), wine).round(3)
                 df  deviance     aic  statistic    p
    <none>        0     2.970 -47.255
    AGST          1     6.930 -28.077     29.323  0.0
    HarvestRain   1     5.735 -32.808     20.475  0.0
    """
    if not isinstance(fit, Fit):
        raise ValueError("Give the fit first and its data second, as in drop1(fit, data).")
    n, p, terms = fit.nobs, fit.nobs - fit.df_resid, fit._model.terms
    rows = {"<none>": (0, fit.deviance, _aic(fit, fit.deviance, p), np.nan, np.nan)}
    with design_matrix(fit._model, data, fit.family) as X:
        deviance, _ = _refit(fit, X)
        if X.n != n or not same_rows(X.model, fit._model) or not np.isclose(deviance, fit.deviance, 1e-6):
            raise ValueError("These are not the rows of the fit: give drop1 the data that the model was fitted to.")
        for name, term in terms.items():
            if not term or any(set(term) < set(other) for other in terms.values()):
                continue
            rest = [other for other in terms.values() if other != term]
            deviance, left = _refit(fit, X.with_terms(rest)) if rest else (fit.null_deviance, 0)
            if fit.cov:
                own = [column for column in fit._model.names_of(term) if column not in fit.aliased]
                test = fit._wald(own) if len(own) == p - left > 0 else (np.nan, np.nan)
            else:  # here R estimates phi from the deviance, and not from Pearson's statistic
                test = _test(deviance - fit.deviance, p - left, fit, fit.deviance / (fit.df_resid or np.nan))
            rows[name] = (p - left, deviance, _aic(fit, deviance, left), *test)
    return Tests(rows.values(), list(rows), ["df", "deviance", "aic", "statistic", "p"])


def _refit(fit: Fit, X: DesignMatrix) -> tuple[float, int]:
    """The deviance and the number of coefficients of the same kind of model on X. Any theta stays as it is."""
    if isinstance(fit, LinearFit):
        return (linear := least_squares(X)[0]).deviance, len(linear.beta)
    beta, guards, _ = first_guess(X, fit.family, fit.link)
    found = irls(X, fit.family, fit.link, beta, guards)
    return found.deviance, len(found.beta)


def _aic(fit: Fit, deviance: float, p: int) -> float:
    """The AIC of a model with this deviance and p coefficients, reckoned from that of `fit`."""
    n, penalty = fit.nobs, 2 * (p - (fit.nobs - fit.df_resid) - (fit.theta is not None))
    with np.errstate(all="ignore"):
        if isinstance(fit, LinearFit):
            return n * np.log(deviance / n) + 2 * p
        if not fit.family.weights_are_counts:  # the normal family, whose phi is estimated afresh
            return fit.aic + n * np.log(np.float64(deviance) / fit.deviance) + penalty
        return fit.aic + np.float64(deviance - fit.deviance) / fit.dispersion + penalty
