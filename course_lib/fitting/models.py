"""`lm` and `glm`: from a formula and data to a fit."""

import warnings
from typing import Any, TypeVar

import numpy as np

from course_lib._engine import DesignMatrix, caller_scope, design_matrix
from course_lib._report.doubts import doubts
from course_lib._report.refusals import choose_cov, choose_family
from course_lib._report.summary import Quartiles
from course_lib.fitting.families import FAMILIES, GAUSSIAN, IDENTITY, LINKS, Family, Link
from course_lib.fitting.first_guess import first_guess
from course_lib.fitting.irls import irls
from course_lib.fitting.least_squares import least_squares
from course_lib.fitting.measures import Estimates, measure
from course_lib.fitting.overdispersion import fit_theta
from course_lib.fitting.results import Fit, FitWarning, LinearFit
from course_lib.fitting.sandwich import sandwich

AnyFit = TypeVar("AnyFit", bound=Fit)


def lm(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    offset: str | None = None,
    cov: str | None = None,
    cluster: str | None = None,
) -> LinearFit:
    r"""Fit a linear model: minimise $\sum_i w_i (y_i - \mu_i)^2$, where $\mu = \text{offset} + X\beta$.

    Parameters
    ----------
    formula
        Such as ``"log(price) ~ log(carat) + color"``. Text and categorical columns get dummy coding.
    data
        A pandas or Polars frame or an Arrow table; a Parquet path or glob or a Polars LazyFrame, which are read
        in chunks; or a Dask DataFrame, which is computed where it lies. Rows with a missing value are dropped.
    weights
        A column, or an expression in columns. A row's variance is taken to be proportional to 1 / weight.
    offset
        A column, or an expression in columns, that enters the model with its coefficient fixed at 1.
    cov
        ``"HC0"``, ``"HC1"`` or ``"HC3"``, for standard errors that allow each row a variance of its own.
    cluster
        A column whose values mark groups of related rows, for standard errors that allow for that. Tests then
        have one degree of freedom fewer than there are groups.

    Examples
    --------
    >>> from course_lib import datasets
    >>> fit = lm("log(price) ~ log(carat)", datasets.diamonds())
    >>> print(f"{fit.coef['log(carat)']:.4f} {fit.r_squared:.3f}")
    1.6758 0.933
    >>> robust = lm("log(price) ~ log(carat)", datasets.diamonds(), cov="HC3")
    >>> print(f"{fit.se['log(carat)']:.5f} {robust.se['log(carat)']:.5f}")
    0.00193 0.00203
    >>> clustered = lm("log(price) ~ log(carat)", datasets.diamonds(), cluster="carat")
    >>> print(f"{clustered.se['log(carat)']:.5f} {clustered.n_clusters}")
    0.01424 273
    """
    cov = choose_cov(cov, cluster, for_clusters="HC1")
    with design_matrix(formula, data, GAUSSIAN, caller_scope(), weights=weights, offset=offset, cluster=cluster) as X:
        found, residuals = least_squares(X)
        return _fit(LinearFit, X, GAUSSIAN, IDENTITY, found, cov, formula=formula, _quartiles=Quartiles.of(residuals))


def glm(
    formula: str,
    data: Any,
    family: str | Family,
    *,
    link: str | Link | None = None,
    weights: str | None = None,
    offset: str | None = None,
    cov: str | None = None,
    cluster: str | None = None,
) -> Fit:
    r"""Fit a GLM, $g(\mu) = \text{offset} + X\beta$: minimise the deviance, $\sum_i w_i \, d(y_i, \mu_i)$.

    Parameters
    ----------
    formula, data, offset, cov, cluster
        As for `lm`. Robust and clustered tests use the normal distribution.
    family
        ``"gaussian"``, ``"binomial"``, ``"poisson"``, ``"gamma"``, ``"quasibinomial"``, ``"quasipoisson"``,
        ``"negative_binomial"``, ``families.tweedie(1.5)`` or a `Family` of your own. A binomial response is a share
        of successes, a boolean, or a category of two levels whose second is success.
    link
        ``"identity"``, ``"log"``, ``"inverse"``, ``"logit"``, ``"probit"``, ``"cloglog"`` or a `Link` of your own.
        The default is the identity for the Gaussian family, the logit for the binomial ones, and else the log.
    weights
        As for `lm`. For a binomial share, the number of trials.

    Examples
    --------
    >>> from course_lib import datasets
    >>> formula = "price ~ log(carat) + color + cut + clarity"
    >>> fit = glm(formula, datasets.diamonds(), family="gamma")
    >>> print(f"{fit.coef['log(carat)']:.4f}")
    1.8816
    >>> counts = {"x": [0, 1, 2, 3, 4, 5], "y": [4, 0, 9, 1, 25, 8]}
    >>> print(f"{glm('y ~ x', counts, 'quasipoisson').dispersion:.2f}")
    8.42
    >>> print(f"{glm('y ~ x', counts, 'negative_binomial').theta:.2f}")
    1.11
    """
    family, link = choose_family(family, link, FAMILIES, LINKS)
    cov = choose_cov(cov, cluster, for_clusters="HC0")
    with design_matrix(formula, data, family, caller_scope(), weights=weights, offset=offset, cluster=cluster) as X:
        beta, guards, baseline = first_guess(X, family, link)
        best = irls(X, family, link, beta, guards)
        if family.with_theta:
            family, best = fit_theta(X, family, link, best, guards)
        return _fit(Fit, X, family, link, measure(X, family, link, best, guards, baseline), cov, formula=formula)


def _fit(
    kind: type[AnyFit], X: DesignMatrix, family: Family, link: Link, found: Estimates, cov: str | None, **more: Any
) -> AnyFit:
    n, p, loop = X.n, len(found.beta), found.loop
    # For a linear model this is SSE / (n - p), the square of the residual standard error.
    pearson_dispersion = float(found.pearson) / (n - p) if n > p else np.nan
    phi = pearson_dispersion if family.has_dispersion else 1.0

    covariance, n_clusters = phi * found.gram.inverse(), None  # of beta
    if (loop and loop.bound is not None) or (cov and n == p):  # there are no standard errors to be had
        covariance = np.nan * covariance
    elif cov:
        covariance, n_clusters = sandwich(X, family, link, found.beta, found.gram, cov)

    parameters = p + family.has_dispersion + (family.theta is not None)
    fit = kind(
        family=family,
        link=link,
        nobs=n,
        n_dropped=X.n_dropped,
        df_resid=n - p,
        df_null=n - X.has_intercept,
        deviance=float(found.deviance),
        null_deviance=float(found.null_deviance),
        dispersion=phi,
        pearson_dispersion=pearson_dispersion,
        aic=float(-2 * found.log_likelihood + 2 * parameters),
        cov=cov,
        n_clusters=n_clusters,
        iterations=loop.iterations if loop else 1,
        converged=not loop or loop.ending != "no convergence",
        doubts=tuple(doubts(X, family, link, found)),
        _model=X.model,
        _beta=found.beta,
        _covariance=covariance,
        **more,
    )
    for doubt in fit.doubts:
        warnings.warn(doubt, FitWarning, stacklevel=3)
    return fit
