"""`lm` and `glm`: from a formula and data to a fit."""

import sys
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from course_lib.fitting import likelihood
from course_lib.fitting.design import Design
from course_lib.fitting.families import Family, Link, choose
from course_lib.fitting.formula import Values, parse
from course_lib.fitting.irls import Solution, irls
from course_lib.fitting.layout import columns_of, levels_of
from course_lib.fitting.least_squares import Basis
from course_lib.fitting.passes import Passes, Problem
from course_lib.fitting.results import Estimates, Fit, FitWarning, LinearFit
from course_lib.fitting.sources import Source
from course_lib.fitting.survey import Survey, survey

EXACT_RESIDUALS = 2**18  # up to this many rows the summary's quartiles come from every residual


def lm(formula: str, data: Any, *, weights: str | None = None, offset: str | None = None) -> LinearFit:
    """Fit a linear model: minimise the sum of w * (y - offset - X beta)**2.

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

    Examples
    --------
    >>> from course_lib import datasets
    >>> fit = lm("log(price) ~ log(carat)", datasets.diamonds())
    >>> print(f"{fit.coef['log(carat)']:.4f} {fit.r_squared:.3f}")
    1.6758 0.933
    """
    return _fit(LinearFit, formula, data, *choose("gaussian", None), weights, offset)


def glm(
    formula: str,
    data: Any,
    family: str,
    *,
    link: str | None = None,
    weights: str | None = None,
    offset: str | None = None,
) -> Fit:
    """Fit a generalized linear model, g(mu) = offset + X beta: minimise the deviance, the sum of w * d(y, mu).

    Parameters
    ----------
    formula, data, offset
        As for `lm`.
    family
        ``"gaussian"``, ``"binomial"``, ``"poisson"`` or ``"gamma"``. A binomial response is a share of successes,
        a boolean, or a category of two levels whose second is success.
    link
        ``"identity"``, ``"logit"``, ``"log"`` or ``"inverse"``. The default is the natural link, but log for Gamma.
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
    return _fit(Fit, formula, data, *choose(family, link), weights, offset)


def _fit(kind: type, text: str, data: Any, family: Family, link: Link, weights: Any, offset: Any) -> Any:
    caller = sys._getframe(2)  # as in R, a formula may use the caller's constants: poly(x, degree)
    with Source(data) as source:
        formula = parse(text, source, {**caller.f_globals, **caller.f_locals}, weights=weights, offset=offset)
        values = source.read(formula.columns).map(formula.evaluate)
        found = survey(formula, family, values)
        levels = levels_of(formula, found)
        if "y" in levels and (family.name != "binomial" or len(levels["y"]) != 2):
            raise ValueError(
                f"The response `{formula.expressions['y'].text}` has {len(levels['y']):,} levels: it must be "
                "numeric or, for the binomial family, have two levels."
            )
        columns = columns_of(formula, found, levels)
        design = Design(formula, found, levels, columns)
        chunks = values.map(design.encode)
        intercept, typical = () in formula.terms, _typical(family, link, found)
        once = partial(likelihood.first_sums, family, link, intercept, typical)
        problem = Problem(design, family, link, typical, once, kind is LinearFit and found.rows <= EXACT_RESIDUALS)
        passes = Passes(problem, chunks, design.transform(columns))
        solution = irls(passes)
        df_resid = found.weighted - len(solution.theta)
        pearson = solution.last.sums.get("pearson", solution.deviance)
        dispersion = (pearson / df_resid if df_resid else np.nan) if family.has_dispersion else 1.0
        estimates = _estimates(passes, solution, dispersion, kind is LinearFit)
        null_deviance = likelihood.null_deviance(passes)
        fit = kind(
            formula=text,
            family=family,
            link=link,
            nobs=found.weighted,
            n_dropped=found.dropped,
            df_resid=df_resid,
            df_null=found.weighted - intercept,
            deviance=float(solution.deviance),
            null_deviance=null_deviance,
            dispersion=float(dispersion),
            aic=float(likelihood.aic(passes, solution)),
            iterations=solution.iterations,
            converged=solution.converged,
            _estimates=estimates,
            _doubts=_doubts(estimates, passes.basis, solution, family, df_resid, null_deviance),
            **(_residuals(estimates, solution, found) if kind is LinearFit else {}),
        )
    for doubt in fit._doubts:
        warnings.warn(doubt, FitWarning, stacklevel=3)
    return fit


def _typical(family: Family, link: Link, found: Survey) -> float:
    """A mean near that of the response, at which the deviance and the link are both finite."""
    y, offset, w = found.sample["y"], found.sample.get("offset", 0.0), found.sample.get("weights")
    if "y" in found.used:
        return 0.5
    with np.errstate(all="ignore"):
        y = y - offset if link.name == "identity" else y / np.exp(offset) if link.name == "log" else y
        mean = np.average(y, weights=w if w is not None and w.any() else None)
        valid = family.bounds[0] < mean < family.bounds[1] and np.isfinite(link.eta(mean))
    return float(mean) if valid else 0.5


def _estimates(passes: Passes, solution: Solution, dispersion: float, intervals: bool) -> Estimates:
    design, basis = passes.problem.design, passes.basis
    p = len(design.names)
    inverse_root = solve_triangular(passes.information(solution.last), np.eye(len(basis.kept)), check_finite=False)
    factor = solve_triangular(basis.R, inverse_root, check_finite=False)
    beta, covariance = np.full(p, np.nan), np.full((p, p), np.nan)
    beta[basis.kept] = solve_triangular(basis.R, solution.theta, check_finite=False)
    covariance[np.ix_(basis.kept, basis.kept)] = dispersion * (factor @ factor.T)
    spread = basis.B @ inverse_root if intervals else None
    return Estimates(design, beta, covariance, basis.B @ solution.theta, spread, basis.unseen)


def _residuals(estimates: Estimates, solution: Solution, found: Survey) -> dict[str, Any]:
    if "residuals" in solution.last.sums:
        residuals = np.concatenate(solution.last.sums["residuals"])
    else:
        sample = {key: pd.Categorical(x) if key in found.used else x for key, x in found.sample.items()}
        rows = estimates.design.encode(Values(sample, len(sample["y"]), None, found.faults))
        residuals = rows.of["y"] - estimates.design.linear_predictor(rows, estimates.gamma)
        residuals *= np.sqrt(rows.of.get("weights", 1.0))
    position = np.linspace(0, len(residuals) - 1, 5)
    five = np.interp(position, np.arange(len(residuals)), np.sort(residuals)) if len(residuals) else np.empty(0)
    return {"_residuals": tuple(five.tolist()), "_residual_rows": len(residuals)}


def _doubts(
    estimates: Estimates, basis: Basis, solution: Solution, family: Family, df_resid: int, null_deviance: float
) -> tuple[str, ...]:
    names, doubts = np.array(estimates.design.names), []
    if len(aliased := names[np.isnan(estimates.beta)]):
        doubts.append(
            f"Aliased, and so without an estimate: {_some(aliased)}. The earlier columns explain "
            f"{'it' if len(aliased) == 1 else 'them'} exactly, or too nearly to tell."
        )
    if solution.runaway is not None:
        growth = np.abs(solve_triangular(basis.R, solution.runaway)) * np.linalg.norm(basis.R, axis=0)
        doubts.append(
            f"Separation: some responses can be predicted perfectly, so the estimates for "
            f"{_some(names[basis.kept][growth > 1e-4 * growth.max()])} grow without end. Do not read them or their "
            "standard errors; merge rare levels or drop the covariate."
        )
    if not solution.converged:
        doubts.append(f"The fit did not converge in {solution.iterations} iterations: try another link or fewer terms.")
    if family.has_dispersion and not df_resid:
        doubts.append("There are as many coefficients as rows, so the fit is exact and has no standard errors.")
    elif family.has_dispersion and not null_deviance:
        doubts.append("The response is constant, so the standard errors and tests show nothing but rounding.")
    return tuple(doubts)


def _some(names: np.ndarray) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
