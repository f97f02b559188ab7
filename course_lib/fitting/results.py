"""What `lm` and `glm` return, and the tests, intervals and predictions that follow from beta and its covariance."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd
from scipy import special

from course_lib._engine import Array, Inverse, Model, inverse_form
from course_lib._report.doubts import undetermined
from course_lib._report.refusals import check_prediction, checked_level
from course_lib._report.remedies import no_attribute
from course_lib._report.summary import Quartiles, Summary, summary, title
from course_lib.fitting.diagnostics import COLUMNS, diagnostics
from course_lib.fitting.families import Family, Link

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# These are stats.norm.ppf, stats.t.cdf and so on, with the degrees of freedom first. `scipy.stats` is slow to import.
normal_ppf, t_ppf, t_cdf, chi2_sf, f_sf = special.ndtri, special.stdtrit, special.stdtr, special.chdtrc, special.fdtrc


class FitWarning(UserWarning):
    """A fit or a prediction that should not be taken at face value."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """A fitted generalized linear model. It is small however large the data were, so methods about rows take `data`.

    Attributes
    ----------
    nobs, n_dropped
        The rows that count, and those dropped for a missing value. Rows of weight zero are neither.
    df_resid, df_null
        `nobs` minus the number of estimated coefficients, and minus those of the null model.
    deviance, null_deviance
        The weighted sum of unit deviances: of this model, and of its intercept and offset alone.
    dispersion, pearson_dispersion
        The second is Pearson's statistic over `df_resid`. So is the first, unless the family fixes it at 1.
    aic
        Minus twice the log-likelihood, plus twice the number of parameters. NaN for a quasi or Tweedie family.
    cov, n_clusters
        The kind of robust standard errors, and the number of clusters. None where there are none.
    iterations, converged
        How many steps IRLS took, and whether it reached the minimum.
    doubts
        The warnings that the fit gave.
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
    pearson_dispersion: float
    aic: float
    cov: str | None
    n_clusters: int | None
    iterations: int
    converged: bool
    doubts: tuple[str, ...]
    _model: Model  # makes X for any data, and translates the next two to the user's columns
    _beta: Array
    _covariance: Inverse

    @property
    def coef(self) -> pd.Series:
        """The estimates, by column name. NaN where a column is aliased."""
        return pd.Series(self._model.coefficients(self._beta), self._model.names, name="coef")

    @property
    def se(self) -> pd.Series:
        """The standard errors: the square roots of the diagonal of `vcov`."""
        return pd.Series(np.sqrt(self._variances), self._model.names, name="se")

    @cached_property
    def _variances(self) -> Array:
        return self._model.variances(self._covariance)

    @property
    def vcov(self) -> pd.DataFrame:
        r"""The covariance of the estimates: $\phi (X^\top W X)^{-1}$, unless it is robust."""
        return pd.DataFrame(self._model.covariance(self._covariance), self._model.names, self._model.names)

    @property
    def aliased(self) -> list[str]:
        """The columns that earlier ones already explain, and that therefore have no estimate."""
        return self._model.aliased

    @property
    def theta(self) -> float | None:
        r"""The negative binomial's $\theta$: a count's variance is $\mu + \mu^2 / \theta$. None for other families."""
        return self.family.theta

    @property
    def df_test(self) -> float:
        """The degrees of freedom of the t distribution that tests use. Infinite where they use the normal."""
        return self.df_resid if self.family.has_dispersion and not self.cov else np.inf

    def _multiple(self, level: float) -> float:
        """How many standard errors an interval reaches to each side.

        Only least squares has an exact t distribution. For a GLM both t and the normal are approximations that
        agree on many rows, and we follow R's habit: the normal for intervals, and t for tests if phi is estimated.
        """
        return -normal_ppf((1 - checked_level(level)) / 2)

    @property
    def p_values(self) -> pd.Series:
        """Two-sided, for a coefficient of zero."""
        return self.table()["p"]

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Each estimate plus and minus a multiple of its standard error: R's `confint` for a linear model, and
        its `confint.default` for a GLM."""
        return self.table(level)[["lower", "upper"]]

    def table(self, level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """A row for each coefficient: `estimate`, `se`, `statistic`, `p`, `lower` and `upper`.

        `exponentiate` turns the estimate and its interval into a factor, such as an odds ratio. The standard error
        and the test stay on the scale of the link.

        >>> from course_lib import datasets, lm
        >>> lm("Price ~ AGST", datasets.wine()).table().round(3)
                   estimate     se  statistic      p  lower  upper
        Intercept    -3.418  2.494     -1.371  0.184 -8.576  1.740
        AGST          0.635  0.151      4.208  0.000  0.323  0.947
        """
        columns = self._tested(self.coef.to_numpy(), self.se.to_numpy(), level, exponentiate)
        return pd.DataFrame(columns, self._model.names)

    def contrast(self, weights: Mapping[str, float], level: float = 0.95, exponentiate: bool = False) -> pd.Series:
        """A weighted sum of coefficients, such as a difference between two levels, with the entries of `table`.

        >>> from course_lib import datasets, lm
        >>> fit = lm("log(price) ~ log(carat) + color", datasets.diamonds())
        >>> fit.contrast({"color[T.E]": 1, "color[T.F]": -1})[["estimate", "se"]].round(4).tolist()
        [0.009, 0.0034]
        """
        estimate, variance = self._model.combinations([weights], self._beta, self._covariance)
        return pd.Series(self._tested(estimate[0], np.sqrt(variance[0, 0]), level, exponentiate), name="contrast")

    def _tested(self, estimate: Any, se: Any, level: float, exponentiate: bool) -> dict[str, Any]:
        shown: Any = np.exp if exponentiate else lambda x: x
        with np.errstate(all="ignore"):  # an exact fit has standard errors of zero
            statistic, half = estimate / se, self._multiple(level) * se
            p = 2 * t_cdf(self.df_test, -np.abs(statistic))  # both tails of the t distribution
            estimate, lower, upper = shown(estimate), shown(estimate - half), shown(estimate + half)
        return {"estimate": estimate, "se": se, "statistic": statistic, "p": p, "lower": lower, "upper": upper}

    def _wald(self, names: list[str]) -> tuple[float, float]:
        """Wald's test that all these coefficients are zero, from their covariance V: the statistic and its p-value.

        For one, (beta / se)**2 is chi-squared. For several it is beta' V^-1 beta or, divided by their number, F.
        """
        beta, V = self._model.combinations([{name: 1} for name in names], self._beta, self._covariance)
        statistic, df = inverse_form(beta, V), len(names)  # NaN with, say, fewer clusters than coefficients to test
        if self.df_test == np.inf:
            return statistic, chi2_sf(df, statistic)
        return statistic / df, f_sf(df, self.df_test, statistic / df)

    @overload
    def predict(self, data: Any, type: Literal["response", "link"] = ...) -> Array: ...
    @overload
    def predict(self, data: Any, type: str = ..., *, interval: str, level: float = ...) -> pd.DataFrame: ...
    def predict(
        self, data: Any, type: str = "response", *, interval: str | None = None, level: float = 0.95
    ) -> Array | pd.DataFrame:
        """The mean, or with ``type="link"`` the linear predictor, for each row. A missing covariate gives NaN.

        With `interval`, a frame of `fit`, `lower` and `upper`. A ``"confidence"`` interval covers the mean; it is
        formed for the linear predictor, and then put through the link. A ``"prediction"`` interval, which only a
        linear model has, covers a new response of weight 1.

        >>> from course_lib import datasets, lm
        >>> fit = lm("Price ~ AGST", datasets.wine())
        >>> fit.predict({"AGST": [18, None]}).round(3)
        array([8.014,   nan])
        >>> fit.predict({"AGST": [18]}, interval="prediction").round(2)
            fit  lower  upper
        0  8.01   6.86   9.17
        """
        check_prediction(type, interval, isinstance(self, LinearFit))
        (eta, *variance), unseen = self._model.predict(data, self._beta, self._covariance if interval else None)
        if unseen:
            warnings.warn(undetermined(unseen, self.aliased), FitWarning, stacklevel=2)
        shown = self.link.mu if type == "response" else np.asarray
        if interval is None:
            return shown(eta)
        noise = self.dispersion if interval == "prediction" else 0.0  # a new response varies around its mean
        half = self._multiple(level) * np.sqrt(variance[0] + noise)
        fit, ends = shown(eta), np.array([shown(eta - half), shown(eta + half)])
        # The lower end is whichever lies below the fit, since the inverse link swaps them. That link also leaps from
        # -inf to inf at eta = 0. An interval across the leap has both on one side, and no end on the other.
        lower = np.where(ends > fit, -np.inf, ends).max(axis=0)
        upper = np.where(ends < fit, np.inf, ends).min(axis=0)
        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame({"fit": fit, "lower": lower, "upper": upper}, index)

    def diagnose(self, data: Any) -> pd.DataFrame:
        """A row for each complete row of the fit's `data`, with its index.

        `fitted` is the mean and `residual` the response less that. `pearson` and `deviance` are the residuals of
        those names. `standardized` is the deviance residual over its standard deviation, as R's `rstandard`.
        `leverage` and `cooks_distance` are R's `hatvalues` and `cooks.distance`.

        >>> from course_lib import datasets, lm
        >>> wine = datasets.wine()
        >>> print(f"{lm('Price ~ AGST', wine).diagnose(wine).leverage.sum():.6f}")
        2.000000
        """
        each = partial(diagnostics, self.family, self.link, self.dispersion, len(self._beta))
        return self._model.table(data, each, COLUMNS, self._beta, self._covariance.gram.inverse())

    def plot(self, data: Any) -> "Figure":
        """The four panels of R's `plot.lm`, from `diagnose`. With many rows, shading shows where they crowd.

        >>> from course_lib import datasets, lm
        >>> wine = datasets.wine()
        >>> [panel.get_ylabel() for panel in lm("Price ~ AGST", wine).plot(wine).axes[:2]]
        ['Residual', 'Standardized residual']
        """
        from course_lib._report.panels import panels

        return panels(self, self.diagnose(data))

    def design_matrix(self, data: Any) -> pd.DataFrame:
        """$X$, for the complete rows of `data`.

        >>> from course_lib import datasets, lm
        >>> lm("Price ~ log(Age)", datasets.wine()).design_matrix({"Age": [1, 10]}).round(2)
           Intercept  log(Age)
        0        1.0       0.0
        1        1.0       2.3
        """
        return self._model.matrix(data)

    def summary(self) -> Summary:
        """The coefficients with their tests, and the measures of fit: what R's `summary` shows."""
        return summary(self)

    def __repr__(self) -> str:
        return f"{title(self)}: {self.formula}\n{self.coef.to_string(max_rows=40)}"

    if not TYPE_CHECKING:
        __getattr__ = no_attribute  # tells those who know R or statsmodels what things are called here


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(Fit):
    """A fitted linear model: a `Fit` whose deviance is the sum of squared errors."""

    _quartiles: Quartiles  # of the residuals, for the summary

    @property
    def sigma(self) -> float:
        r"""The residual standard error, $\sqrt{\text{SSE} / (n - p)}$."""
        return float(np.sqrt(self.dispersion))

    @property
    def r_squared(self) -> float:
        r"""$1 - \text{SSE} / \text{SST}$. Without an intercept, SST is the sum of squares around zero, as in R."""
        if self.df_null == self.df_resid:
            return 0.0
        return max(1 - self.deviance / self.null_deviance, 0.0) if self.null_deviance else np.nan

    @property
    def adj_r_squared(self) -> float:
        """$R^2$ with each sum of squares divided by its degrees of freedom."""
        return 1 - (1 - self.r_squared) * self.df_null / self.df_resid if self.df_resid else np.nan

    @property
    def df_test(self) -> float:
        """The degrees of freedom of the t distribution that tests and intervals use."""
        return self.n_clusters - 1 if self.n_clusters else self.df_resid

    def _multiple(self, level: float) -> float:
        return -t_ppf(self.df_test, (1 - checked_level(level)) / 2)

    def _f_test(self) -> tuple[float, float]:
        """The test of the model against its baseline."""
        if self.cov:
            return self._wald([name for name in self.coef.dropna().index if name != "Intercept"])
        df = self.df_null - self.df_resid
        f = max(self.null_deviance - self.deviance, 0.0) / df / self.dispersion if self.dispersion else np.inf
        return f, f_sf(df, self.df_resid, f)
