"""Frames that hold full precision, and are shown as a paper would print them: models side by side, and tests."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from course_lib._report.summary import number

SCORES = ("nobs", "df_resid", "n_clusters", "r_squared", "adj_r_squared", "sigma", "theta", "deviance", "aic")


def compare(fits: Mapping[str, Any]) -> pd.DataFrame:
    """Models side by side: a column for each, with its estimates, their standard errors, and its size and scores.

    The rows are ``(term, "estimate")``, ``(term, "se")`` and, for instance, ``("model", "aic")``. Only the display
    is rounded.

    >>> from course_lib import compare, datasets, lm
    >>> wine = datasets.wine()
    >>> both = compare({"warmth": lm("Price ~ AGST", wine), "and age": lm("Price ~ AGST + Age", wine)})
    >>> both.loc["AGST"].round(3)
              warmth  and age
    estimate   0.635    0.563
    se         0.151    0.147
    """
    if not (isinstance(fits, Mapping) and fits and all(hasattr(fit, "df_test") for fit in fits.values())):
        raise ValueError('Give the fits with their names, as in compare({"small": small, "large": large}).')
    terms = pd.Index(list(dict.fromkeys(term for fit in fits.values() for term in fit.coef.index)))
    scores = [score for score in SCORES if any(getattr(fit, score, None) is not None for fit in fits.values())]
    rows = [(term, kind) for term in terms for kind in ("estimate", "se")] + [("model", score) for score in scores]
    columns = {
        name: [
            *fit.table().reindex(terms)[["estimate", "se"]].to_numpy().flat,
            *(getattr(fit, s, None) for s in scores),
        ]
        for name, fit in fits.items()
    }
    return SideBySide(columns, pd.MultiIndex.from_tuples(rows), dtype=float)


class SideBySide(pd.DataFrame):
    def _shown(self) -> pd.DataFrame:
        rows, labels = [], []
        for (term, kind), values in zip(self.index, self.to_numpy(), strict=True):
            pattern, digits = "({})" if kind == "se" else "{}", 5 if kind in ("deviance", "aic") else 4
            counts = kind in ("nobs", "df_resid", "n_clusters")
            shown = [f"{value:,.0f}" if counts else pattern.format(number(value, digits)) for value in values]
            rows.append(np.where(np.isnan(values), "", shown))
            labels.append({"estimate": term, "se": ""}.get(kind, kind))
        return pd.DataFrame(rows, labels, self.columns)

    def __repr__(self) -> str:
        return self._shown().to_string()

    def _repr_html_(self) -> str:
        return self._shown().to_html(border=0)


class Tests(pd.DataFrame):
    """A row that tests nothing, such as the first, shows blanks for its NaN."""

    @property
    def _constructor(self) -> type:
        return Tests  # so that it still does after .round(3)

    def __repr__(self) -> str:
        return "\n".join(map(str.rstrip, self.to_string(na_rep="").splitlines()))

    def _repr_html_(self) -> str:
        return self.to_html(na_rep="", notebook=True)
