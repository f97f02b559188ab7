"""The summary of a fit: text in a terminal, a table in a notebook."""

from html import escape
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Significance: " + ", ".join(f"{stars} p < {level}" for level, stars in _STARS)

# No colours of its own, so that it suits a light page and a dark one.
_STYLE = """<style>
.fit-summary{font-size:.9em;line-height:1.45;font-variant-numeric:tabular-nums}
.fit-summary p{margin:.2em 0!important;overflow-wrap:anywhere}
.fit-summary div{overflow-x:auto;margin:.5em 0}
.fit-summary table{border-collapse:collapse;margin:0!important;width:auto;table-layout:auto;color:inherit;
font-size:inherit!important;border-top:2px solid;border-bottom:2px solid}
.fit-summary tr{background:none!important}
.fit-summary thead{border-bottom:1px solid}
.fit-summary th,.fit-summary td{padding:.15em .6em!important;text-align:right;white-space:nowrap;max-width:none}
.fit-summary tr>:first-child,.fit-summary tr>:last-child{text-align:left}
.fit-summary tbody th{font-weight:normal}
</style>"""


class Summary(str):
    """Lines of text above and below a table of coefficients. As a string it is the terminal's version."""

    _html: str

    @classmethod
    def of(cls, above: list[str], table: pd.DataFrame, below: list[str]) -> Self:
        """`table` has the estimate, standard error, test statistic and p-value of each coefficient."""
        estimate, se, statistic, p = table.to_numpy().T
        both = _aligned(np.r_[estimate, se])
        columns = [
            ["Term", *table.index],
            [table.columns[0], *both[: len(table)]],
            [table.columns[1], *both[len(table) :]],
            [
                table.columns[2],
                *("NaN" if np.isnan(t) else f"{t:.3f}" if abs(t) < 1e6 else f"{t:.3g}" for t in statistic),
            ],
            [table.columns[3], *map(p_value, p)],
            ["", *(next((stars for level, stars in _STARS if value < level), "") for value in p)],
        ]
        rows, widths = list(zip(*columns, strict=True)), [max(map(len, column)) for column in columns]
        lines = [
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<>>>><", widths, strict=True))
            for row in rows
        ]
        summary = cls("\n".join([*above, "", *map(str.rstrip, lines), _LEGEND, "", *below]))
        head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in rows[0][:-1]) + "<td></td>"
        body = "".join(
            f'<tr><th scope="row">{escape(name)}</th><td>{"</td><td>".join(map(escape, cells))}</td></tr>'
            for name, *cells in rows[1:]
        )
        summary._html = (
            f'{_STYLE}<div class="fit-summary tex2jax_ignore mathjax_ignore">{_paragraphs(above)}'
            f'<div tabindex="0" role="group" aria-label="Coefficients"><table><thead><tr>{head}</tr></thead>'
            f"<tbody>{body}</tbody></table></div>{_paragraphs([_LEGEND, *below])}</div>"
        )
        return summary

    def __repr__(self) -> str:
        return str.__str__(self)

    def _repr_html_(self) -> str:
        return self._html


class Quartiles(NamedTuple):
    five: list[float]  # with the minimum and the maximum
    n: int

    @classmethod
    def of(cls, x: np.ndarray) -> Self:
        return cls(np.interp(np.arange(5) * (len(x) - 1) / 4, np.arange(len(x)), np.sort(x)).tolist(), len(x))


def title(fit: Any) -> str:
    if hasattr(fit, "sigma"):
        return "Linear model"
    return f"{fit.family.name[0].upper()}{fit.family.name[1:].replace('_', ' ')} GLM with {fit.link.name} link"


def summary(fit: Any) -> Summary:
    model, letter = fit._model, "z" if fit.df_test == np.inf else "t"
    table = fit.table().iloc[:, :4]
    table.columns = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    extras = "".join(f", {key} {model.text(key)}" for key in ("weights", "offset") if model.text(key))
    dropped = f" ({fit.n_dropped:,} more dropped for missing values)" if fit.n_dropped else ""
    above = [f"{title(fit)}: {fit.formula}{extras}", f"Rows: {fit.nobs:,}{dropped}"]
    if model.levels_of_response:
        failure, success = model.levels_of_response
        above.append(f"Success: {model.text('y')} is {success!r}, and not {failure!r}")
    if fit.n_clusters:
        above.append(f"Standard errors: clustered by {model.text('cluster')}, in {fit.n_clusters:,} clusters")
    elif fit.cov:
        above.append(f"Standard errors: robust ({fit.cov})")
    if not hasattr(fit, "sigma"):
        return Summary.of(above, table, [*_glm_lines(fit), *fit.doubts])
    kind = "Weighted residuals" if model.text("weights") else "Residuals"
    sample = f" of a sample of {fit._quartiles.n:,} rows" if fit._quartiles.n < fit.nobs else ""
    five = zip(("min", "1Q", "median", "3Q", "max"), fit._quartiles.five, strict=True)
    above.append(f"{kind}{sample}: " + ", ".join(f"{name} {number(value)}" for name, value in five))
    return Summary.of(above, table, [*_lm_lines(fit), *fit.doubts])


def _glm_lines(fit: Any) -> list[str]:
    how = "estimated" if fit.family.has_dispersion else f"fixed; Pearson's estimate is {number(fit.pearson_dispersion)}"
    return [
        *([] if fit.theta is None else [f"Theta: {number(fit.theta, 5)} (estimated)"]),
        f"Dispersion: {number(fit.dispersion, 5)} ({how})",
        f"Null deviance: {number(fit.null_deviance, 5)} on {fit.df_null:,} degrees of freedom",
        f"Residual deviance: {number(fit.deviance, 5)} on {fit.df_resid:,} degrees of freedom",
        f"AIC: {number(fit.aic, 5) if fit.family.log_likelihood else 'none, since the family has no likelihood here'}",
        f"IRLS iterations: {fit.iterations}",
    ]


def _lm_lines(fit: Any) -> list[str]:
    lines = [f"Residual standard error: {number(fit.sigma)} on {fit.df_resid:,} degrees of freedom"]
    if (df := fit.df_null - fit.df_resid) and fit.null_deviance:
        lines.append(f"R-squared: {fit.r_squared:.4f}, adjusted R-squared: {fit.adj_r_squared:.4f}")
        f, p = fit._f_test() if df < fit.df_test + 1 or not fit.n_clusters else (np.nan, np.nan)
        if not (fit.cov and np.isnan(f)):
            lines.append(
                f"{'Robust ' if fit.cov else ''}F-statistic: {number(f)} on {df:,} and {fit.df_test:,} "
                f"degrees of freedom, p-value: {p_value(p)}"
            )
    if fit.df_resid and fit.deviance < 1e-26 * fit.null_deviance:
        lines.append("The fit is exact, so the standard errors and tests show nothing but rounding.")
    return lines


def _paragraphs(lines: list[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def _aligned(values: np.ndarray) -> list[str]:
    """The same decimals for all, enough to give the smallest four digits; where that is too long, exponents."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    decimals = max(0, 3 - int(np.floor(np.log10(sizes.min())))) if len(sizes) else 0
    style = f".{decimals}f" if not len(sizes) or sizes.max() < 10.0 ** (11 - decimals) and decimals < 10 else ".4e"
    return ["NaN" if np.isnan(value) else format(value, style) for value in values]


def number(value: float, digits: int = 4) -> str:
    """At least `digits` significant digits, and every digit before the point."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def p_value(p: float) -> str:
    return "NaN" if np.isnan(p) else "<2e-16" if p < 2e-16 else f"{p:.3g}"
