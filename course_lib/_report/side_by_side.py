"""The frame that `compare` returns. It holds full precision, and is shown as a paper would print it."""

import numpy as np
import pandas as pd

from course_lib._report.summary import number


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
