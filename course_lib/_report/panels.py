"""The four diagnostic panels of a fit."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from scipy import special

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#6b7179"
CROWD = 2000  # past this many rows, points would hide each other


class Panels(Figure):
    def _ipython_display_(self) -> None:
        """As the last line of a cell, show once: a notebook also shows every figure that is still open."""
        from IPython.core.pylabtools import print_figure
        from IPython.display import Image, display

        plt.close(self)
        display(Image(print_figure(self, dpi=200), retina=True, alt="Four diagnostic plots of the fit's residuals"))


def panels(fit: Any, rows: pd.DataFrame) -> Figure:
    """`rows` is the fit's `diagnose`. As in R, a GLM shows Pearson residuals against the linear predictor."""
    rows = rows[(rows.leverage > 0) | (rows.pearson != 0)]  # the others have no weight
    linear = hasattr(fit, "sigma")
    x, x_label = (rows.fitted, "Fitted value") if linear else (fit.link.eta(rows.fitted), "Linear predictor")
    pearson = rows.pearson / np.sqrt(fit.dispersion * (1 - rows.leverage).where(rows.standardized.notna()))
    figure = plt.figure(figsize=(7.6, 6.4), layout="constrained", FigureClass=Panels)
    first, second, third, fourth = figure.subplots(2, 2).flat
    extreme, influential = rows.standardized.abs(), rows.cooks_distance

    _scatter(first, x, rows.pearson, rows.pearson.abs())
    first.axhline(0, color=GREY, linewidth=1, linestyle=":")
    first.set(title="Is the mean right?", xlabel=x_label, ylabel="Residual" if linear else "Pearson residual")

    # A GLM's residuals need not be symmetric, so only their sizes are set against the normal's.
    ordered = (rows.standardized if linear else extreme).dropna().sort_values()
    n, shift = len(ordered), 3 / 8 if len(ordered) <= 10 else 1 / 2
    share = (np.arange(1, n + 1) - shift) / (n + 1 - 2 * shift)
    expected = special.ndtri(share if linear else (1 + share) / 2)
    drawn = np.unique(np.r_[:n][(np.r_[:n] % (n // CROWD + 1) == 0) | (np.minimum(share, 1 - share) * n < 500)])
    second.scatter(expected[drawn], ordered.iloc[drawn], s=14, color=BLUE, linewidths=0)
    _name(second, pd.Series(expected, ordered.index), ordered, ordered.abs())
    second.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle=":")
    second.set(
        title="Are the tails normal?",
        xlabel="Normal quantile" if linear else "Half-normal quantile",
        ylabel="Standardized residual" if linear else "|Standardized residual|",
    )

    _scatter(third, x, np.sqrt(pearson.abs()), pearson.abs())
    third.set(title="Is the spread right?", xlabel=x_label, ylabel="√|Standardized residual|", ylim=(0, None))

    _scatter(fourth, rows.leverage, pearson, influential, trend=False)
    fourth.set(title="Does one row decide?", xlabel="Leverage", ylabel="Standardized residual", xlim=(0, None))
    fourth.set(xlim=fourth.get_xlim(), ylim=fourth.get_ylim())
    h = np.linspace(0, min(fourth.get_xlim()[1], 1), 200)[1:]
    for distance, style in ((0.5, "--"), (1, "-")):
        bound = np.sqrt(distance * (fit.nobs - fit.df_resid) * (1 - h) / h)
        if bound[-1] < np.abs(fourth.get_ylim()).max():
            fourth.plot([*h, np.nan, *h], [*bound, np.nan, *-bound], style, color=GREY, linewidth=1)
            corner = h[-1], bound[-1] * (1 if bound[-1] < fourth.get_ylim()[1] else -1)
            words = "Cook's distance 0.5" if distance < 1 else "1"
            fourth.annotate(words, corner, ha="right", va="top" if distance < 1 else "bottom", color=GREY, fontsize=9)
    for ax in figure.axes:
        ax.locator_params(nbins=5)
    return figure


def _scatter(ax: Any, x: pd.Series, y: pd.Series, notable: pd.Series, trend: bool = True) -> None:
    known = (np.isfinite(x) & np.isfinite(y)).to_numpy()
    x, y = x[known], y[known]
    alone = np.ones(len(x), bool)
    if len(x) > CROWD:  # shade where the rows crowd, and draw the others one by one
        counts, *edges = np.histogram2d(x, y, 70)
        i, j = (np.clip(e.searchsorted(v, "right") - 1, 0, 69) for e, v in zip(edges, (x, y), strict=True))
        alone = counts[i, j] < 3
        shades = LinearSegmentedColormap.from_list("crowd", ["#9ccbe8", BLUE, "#06263b"])
        ax.pcolormesh(*edges, np.ma.masked_less(counts.T, 3), cmap=shades, norm=LogNorm(3, max(counts.max(), 4)))
        ax.use_sticky_edges = False
    size, colour = (14, BLUE) if len(x) <= CROWD else (5, "#5aa6d4")
    ax.scatter(x[alone], y[alone], s=size, color=colour, alpha=0.9 if len(x) < 300 else 0.6, linewidths=0)
    if trend and x.nunique() > 1:
        ax.plot(*_trend(x.to_numpy(), y.to_numpy()), color=ORANGE, linewidth=2)
    _name(ax, x, y, notable[known])


def _trend(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Local straight lines, each through the nearest rows. Not medians: those of a count's residuals are not 0."""
    groups = np.array_split(np.argsort(x), min(len(x), 400))
    span = 2 / 3 if len(x) < 200 else 1 / 4
    x, y = (np.array([v[group].mean() for group in groups]) for v in (x, y))
    grid, trend = np.unique(np.quantile(x, np.linspace(0, 1, 60))), []
    for at in grid:
        distance = np.abs(x - at)
        reach = max(np.quantile(distance, span), 1.01 * distance.min(), 1e-9 * np.ptp(x))
        w = np.clip(1 - (distance / reach) ** 3, 0, None) ** 3
        mean = np.average(x, weights=w)
        slope = w @ ((x - mean) * y) / (w @ (x - mean) ** 2 + 1e-6 * reach**2)
        trend.append(np.average(y, weights=w) + slope * (at - mean))
    return grid, np.array(trend)


def _name(ax: Any, x: pd.Series, y: pd.Series, notable: pd.Series) -> None:
    """Label the three most notable rows with their index, unless the labels would overlap."""
    placed: list[tuple[float, float]] = []
    for i in np.argsort(-notable.fillna(0).to_numpy())[:3]:
        at = (x.iloc[i] - x.min()) / (np.ptp(x) or 1), (y.iloc[i] - y.min()) / (np.ptp(y) or 1)
        if all(abs(at[0] - a) > 0.2 or abs(at[1] - b) > 0.06 for a, b in placed):
            placed.append(at)
            shift, side = (-4, "right") if at[0] > 0.5 else (4, "left")
            style = {"textcoords": "offset points", "ha": side, "va": "center", "fontsize": 9, "parse_math": False}
            ax.annotate(str(x.index[i]), (x.iloc[i], y.iloc[i]), (shift, 0), **style)
