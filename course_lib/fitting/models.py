"""`lm` and `glm`: from a formula and data to a fit."""

import warnings
from typing import Any, TypeVar

import numpy as np

from course_lib._engine.algebra import Gram
from course_lib._engine.matrix import DesignMatrix, design_matrix
from course_lib._engine.survey import Response
from course_lib._formula.rows import Array
from course_lib._formula.scope import caller_scope
from course_lib.fitting import doubts, sandwich
from course_lib.fitting.families import GAUSSIAN, IDENTITY, RESPONSES, Family, Link, choose
from course_lib.fitting.irls import first_guess, irls
from course_lib.fitting.least_squares import least_squares
from course_lib.fitting.measures import measure
from course_lib.fitting.overdispersion import fit_theta
from course_lib.fitting.results import Fit, FitWarning, LinearFit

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
    """Fit a linear model: minimise the sum of the squared residuals, each times its weight.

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
    """
    cov, extras = sandwich.choose_cov(cov, cluster, "HC1"), {"weights": weights, "offset": offset, "cluster": cluster}
    with design_matrix(formula, data, response_of(GAUSSIAN), caller_scope(), **extras) as X:
        found, n = least_squares(X), X.n
        log_likelihood = (found.log_weights - n * (np.log(2 * np.pi * found.sse / n) + 1)) / 2
        return _fit(
            LinearFit, X, GAUSSIAN, IDENTITY, found.beta, found.gram, found.sse, log_likelihood, found.sst, cov, [],
            formula=formula, deviance=float(found.sse), iterations=1, converged=True,
            _quartiles=_five_numbers(found.residuals), _quartile_rows=len(found.residuals),
        )  # fmt: skip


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
    """Fit a generalized linear model, g(mu) = offset + X beta: minimise the deviance.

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
    """
    family, link = choose(family, link)
    cov, extras = sandwich.choose_cov(cov, cluster, "HC0"), {"weights": weights, "offset": offset, "cluster": cluster}
    with design_matrix(formula, data, response_of(family), caller_scope(), **extras) as X:
        start = first_guess(X, family, link)
        found = irls(X, family, link, start)
        if family.with_theta:
            family, found = fit_theta(X, family, link, start, found)
        measures = measure(X, family, link, start, found)
        trouble = list(doubts.about_irls(X.model, family, link, found, measures.edge))
        return _fit(
            Fit, X, family, link, found.beta, measures.gram, measures.pearson, measures.log_likelihood,
            measures.null_deviance, cov, trouble, measures.edge is not None,
            formula=formula, deviance=float(found.deviance), iterations=found.iterations, converged=found.converged,
        )  # fmt: skip


def response_of(family: Family) -> Response:
    complaint = (
        f"The {family.name} family needs a response that is {family.response}, and `{{name}}` is not in {{rows}}: "
        "choose another family, or filter those rows out."
    )
    return Response(RESPONSES[family.response][0], complaint, two_levels=family.bounds == (0, 1))


def _fit(
    kind: type[AnyFit],
    X: DesignMatrix,
    family: Family,
    link: Link,
    beta: Array,
    gram: Gram,
    pearson: float,
    log_likelihood: float,
    null_deviance: float,
    cov: str | None,
    trouble: list[str],
    on_edge: bool = False,
    **more: Any,
) -> AnyFit:
    df_resid = X.n - len(beta)
    pearson_dispersion = pearson / df_resid if df_resid else np.nan
    dispersion = pearson_dispersion if family.has_dispersion else 1.0
    parameters = len(beta) + family.has_dispersion + (family.with_theta is not None)
    covariance: Any
    clusters = None
    if on_edge or (cov and not df_resid):
        covariance = np.nan * gram.inverse()
    elif X.model.text("cluster"):
        covariance, clusters = sandwich.clustered(X, family, link, beta, gram, str(cov))
    elif cov:
        covariance = sandwich.robust(X, family, link, beta, gram, cov)
    else:
        covariance = dispersion * gram.inverse()
    fit = kind(
        family=family,
        link=link,
        nobs=X.n,
        n_dropped=X.n_dropped,
        df_resid=df_resid,
        df_null=X.n - X.has_intercept,
        null_deviance=float(null_deviance),
        dispersion=float(dispersion),
        pearson_dispersion=float(pearson_dispersion),
        aic=float(-2 * log_likelihood + 2 * parameters),
        cov=cov,
        n_clusters=clusters,
        doubts=(*doubts.about_any_fit(X.model, family, df_resid, null_deviance), *trouble),
        _model=X.model,
        _beta=beta,
        _gram=gram,
        _covariance=covariance,
        **more,
    )
    for doubt in fit.doubts:
        warnings.warn(doubt, FitWarning, stacklevel=3)
    return fit


def _five_numbers(x: Array) -> tuple[float, ...]:
    return tuple(np.interp(np.linspace(0, len(x) - 1, 5), np.arange(len(x)), np.sort(x)).tolist())
