"""What `lm` and `glm` return. A fit keeps no rows of the data, so it is small however large they were."""

import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from scipy import special

from course_lib.fitting.design import Design
from course_lib.fitting.families import Family, Link
from course_lib.fitting.formula import Formula, raise_first
from course_lib.fitting.least_squares import Sums, add
from course_lib.fitting.sources import Chunk, Source
from course_lib.fitting.summary import Summary, number, p_value

Array = np.ndarray


class FitWarning(UserWarning):
    """A fit or a prediction that should not be taken at face value."""


@dataclass(frozen=True)
class Estimates:
    """The numbers behind a fit. `beta` belongs to the columns of X, and `gamma` to those of Z."""

    design: Design
    beta: Array
    covariance: Array
    gamma: Array
    spread: Array | None  # of a linear model: Var(Z @ gamma) is the dispersion times (Z @ spread)(Z @ spread)'
    unseen: Array


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """A fitted generalized linear model.

    Attributes
    ----------
    nobs, n_dropped
        The rows that count, and those dropped for a missing value. Rows of weight zero are neither.
    df_resid, df_null
        `nobs` minus the number of estimated coefficients, and minus those of the null model.
    deviance, null_deviance
        The weighted sum of unit deviances: of this model, and of its intercept and offset alone.
    dispersion
        1 for the binomial and Poisson families. Otherwise Pearson's statistic over `df_resid`.
    aic
        Minus twice the log-likelihood, plus twice the number of parameters.
    iterations, converged
        How many steps IRLS took, and whether it reached the minimum.
    """

    formula: str
    family: Family
    link: Link
    nobs: int
    n_dropped: int
    df_resid: int
    df_null: int
    deviance: float
    null_deviance: float
    dispersion: float
    aic: float
    iterations: int
    converged: bool
    _estimates: Estimates
    _doubts: tuple[str, ...]

    def _series(self, values: Array, name: str) -> pd.Series:
        return pd.Series(values, self._estimates.design.names, name=name, copy=True)

    @property
    def coef(self) -> pd.Series:
        """The estimates, by column name. NaN where a column is aliased."""
        return self._series(self._estimates.beta, "coef")

    @property
    def se(self) -> pd.Series:
        """The standard errors: the square roots of the diagonal of `vcov`."""
        return self._series(np.sqrt(np.diag(self._estimates.covariance)), "se")

    @property
    def vcov(self) -> pd.DataFrame:
        """The estimated covariance of the coefficients: the dispersion times the inverse of X'WX."""
        names = self._estimates.design.names
        return pd.DataFrame(self._estimates.covariance, names, names, copy=True)

    @property
    def aliased(self) -> list[str]:
        """The columns that earlier ones already explain, and that therefore have no estimate."""
        return list(self.coef.index[np.isnan(self._estimates.beta)])

    @property
    def p_values(self) -> pd.Series:
        """Two-sided, for a coefficient of zero: from t if the dispersion is estimated, else from the normal."""
        below = -np.abs((self.coef / self.se).to_numpy())
        tail = special.stdtr(self.df_resid, below) if self.family.has_dispersion else special.ndtr(below)
        return self._series(2 * tail, "p")

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Each estimate plus and minus a multiple of its standard error: R's `confint` for a linear model, and
        its `confint.default` for a GLM."""
        half = self._quantile(level) * self.se
        return pd.DataFrame({"lower": self.coef - half, "upper": self.coef + half})

    def _quantile(self, level: float) -> float:
        return -special.ndtri(_tail(level))

    def predict(self, data: Any, type: Literal["response", "link"] = "response") -> Array:
        """The mean, or the linear predictor, for each row of `data`. A row with a missing covariate gives NaN.

        >>> from course_lib import datasets, lm
        >>> lm("Price ~ AGST", datasets.wine()).predict({"AGST": [18, None]}).round(3)
        array([8.014,   nan])
        """
        if type not in ("response", "link"):
            raise ValueError(f"There is no prediction of type {type!r}: use 'response' or 'link'.")
        eta = self._evaluate(data, None)[0]
        return eta if type == "link" else self.link.mu(eta)

    def _evaluate(self, data: Any, spread: Array | None) -> Array:
        estimates = self._estimates
        formula = estimates.design.formula.for_prediction()
        unseen = estimates.unseen if estimates.unseen.any() else None
        with Source(data) as source:
            if missing := [name for name in formula.columns if name not in source.columns]:
                raise ValueError(f"The new data has no column `{missing[0]}`, which the model uses: add it.")
            work = partial(_predict, formula, estimates.design, estimates.gamma, spread, unseen)
            sums = source.read(formula.columns).total(work, add)
        raise_first(sums["faults"])
        if sums.get("unseen"):
            warnings.warn(
                f"The fit cannot determine {sums['unseen']:,} of these predictions, because they depend on an aliased "
                f"column ({', '.join(self.aliased[:5])}). Its coefficient was taken as zero.",
                FitWarning,
                stacklevel=3,
            )
        return np.concatenate(sums["parts"], axis=1)

    def summary(self) -> Summary:
        """The coefficients with their tests, and the measures of fit: what R's `summary` shows."""
        letter = "t" if self.family.has_dispersion else "z"
        table = pd.concat([self.coef, self.se, self.coef / self.se, self.p_values], axis=1)
        table.columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
        expressions = self._estimates.design.formula.expressions
        extras = "".join(f", {key} {expressions[key].text}" for key in ("weights", "offset") if key in expressions)
        dropped = f" ({self.n_dropped:,} more dropped for missing values)" if self.n_dropped else ""
        above = [f"{self._title()}: {self.formula}{extras}", f"Rows: {self.nobs:,}{dropped}", *self._above()]
        return Summary.of(above, table, [*self._below(), *self._doubts])

    def _title(self) -> str:
        return f"{self.family.name.capitalize()} GLM with {self.link.name} link"

    def _above(self) -> list[str]:
        return []

    def _below(self) -> list[str]:
        return [
            f"Dispersion: {number(self.dispersion, 5)} ({'estimated' if self.family.has_dispersion else 'fixed'})",
            f"Null deviance: {number(self.null_deviance, 5)} on {self.df_null:,} degrees of freedom",
            f"Residual deviance: {number(self.deviance, 5)} on {self.df_resid:,} degrees of freedom",
            f"AIC: {number(self.aic, 5)}",
            f"IRLS iterations: {self.iterations}",
        ]

    def __repr__(self) -> str:
        return f"{self._title()}: {self.formula}\n{self.coef.to_string(max_rows=40)}"


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(Fit):
    """A fitted linear model: a `Fit` whose deviance is the sum of squared errors."""

    _residuals: tuple[float, ...] = field(default=())  # minimum, quartiles and maximum
    _residual_rows: int = 0  # how many rows those come from

    @property
    def sigma(self) -> float:
        """The residual standard error, sqrt(SSE / (n - p))."""
        return float(np.sqrt(self.dispersion))

    @property
    def r_squared(self) -> float:
        """1 - SSE / SST. Without an intercept, SST is the sum of squares around zero, as in R."""
        if self.df_null == self.df_resid:
            return 0.0
        return max(1 - self.deviance / self.null_deviance, 0.0) if self.null_deviance else np.nan

    @property
    def adj_r_squared(self) -> float:
        """R squared with each sum of squares divided by its degrees of freedom."""
        return 1 - (1 - self.r_squared) * self.df_null / self.df_resid if self.df_resid else np.nan

    def _quantile(self, level: float) -> float:
        return -special.stdtrit(self.df_resid, _tail(level))

    @overload
    def predict(self, data: Any, type: Literal["response", "link"] = ...) -> Array: ...
    @overload
    def predict(self, data: Any, *, interval: str, level: float = ...) -> pd.DataFrame: ...
    def predict(
        self, data: Any, type: Any = "response", *, interval: str | None = None, level: float = 0.95
    ) -> Array | pd.DataFrame:
        """The prediction for each row of `data` or, with `interval`, a frame of `fit`, `lower` and `upper`.

        A "confidence" interval covers the mean response, and a "prediction" interval a new response of weight 1.

        >>> from course_lib import datasets, lm
        >>> lm("Price ~ AGST", datasets.wine()).predict({"AGST": [18]}, interval="prediction").round(2)
            fit  lower  upper
        0  8.01   6.86   9.17
        """
        if interval is None:
            return super().predict(data, type)
        if interval not in ("confidence", "prediction"):
            raise ValueError(f"There is no interval {interval!r}: use 'confidence' or 'prediction'.")
        fit, leverage = self._evaluate(data, self._estimates.spread)
        half = self._quantile(level) * self.sigma * np.sqrt(leverage + (interval == "prediction"))
        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame({"fit": fit, "lower": fit - half, "upper": fit + half}, index)

    def _title(self) -> str:
        return "Linear model"

    def _above(self) -> list[str]:
        kind = "Weighted residuals" if "weights" in self._estimates.design.formula.expressions else "Residuals"
        sample = f" of a sample of {self._residual_rows:,} rows" if self._residual_rows < self.nobs else ""
        five = zip(("min", "1Q", "median", "3Q", "max"), self._residuals, strict=False)
        return [f"{kind}{sample}: " + ", ".join(f"{name} {number(value)}" for name, value in five)]

    def _below(self) -> list[str]:
        lines = [f"Residual standard error: {number(self.sigma)} on {self.df_resid:,} degrees of freedom"]
        if (df := self.df_null - self.df_resid) and self.null_deviance:
            explained = max(self.null_deviance - self.deviance, 0.0) / df
            f = explained / self.dispersion if self.dispersion else np.inf
            p = p_value(special.fdtrc(df, self.df_resid, f))
            lines.append(f"R-squared: {self.r_squared:.4f}, adjusted R-squared: {self.adj_r_squared:.4f}")
            lines.append(f"F-statistic: {number(f)} on {df:,} and {self.df_resid:,} degrees of freedom, p-value: {p}")
        if self.df_resid and self.deviance < 1e-26 * self.null_deviance:
            lines.append("The fit is exact, so the standard errors and tests show nothing but rounding.")
        return lines


def _tail(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"The level {level!r} must lie between 0 and 1, as 0.95 does.")
    return (1 - level) / 2


def _predict(
    formula: Formula, design: Design, gamma: Array, spread: Array | None, unseen: Array | None, chunk: Chunk
) -> Sums:
    """A chunk's linear predictor and, given `spread`, its variance in units of the dispersion."""
    if not formula.columns:  # the model is a constant, and the chunk only tells how many rows there are
        chunk = {name: pd.Series(np.zeros(len(x))) for name, x in chunk.items()}
    values = formula.evaluate(chunk)
    if values.faults:
        return {"faults": values.faults}
    rows = design.encode(values)
    part = design.linear_predictor(rows, gamma)[None]
    if spread is not None:
        part = np.vstack([part, sum(design.linear_predictor(rows, s, offset=False) ** 2 for s in spread.T)])
    if values.kept is not None:
        known, part = part, np.full((len(part), len(values.kept)), np.nan)
        part[:, values.kept] = known
    doubtful = unseen is not None and (np.abs(design.linear_predictor(rows, unseen, offset=False)) > 1e-4).sum()
    return {"faults": values.faults, "parts": [part], "unseen": int(doubtful)}
