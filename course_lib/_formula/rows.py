"""The two forms that rows take: a `Chunk` of the user's columns, and the `Rows` that a formula makes of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

Array = np.ndarray
Chunk = dict[str, pd.Series]
Key = int | str  # a factor's position in the formula, or "y", "weights", "offset" or "cluster"
TEXT = "text"  # the name that a source gives to the categories that it made of plain text


@dataclass(frozen=True)
class Labels:
    """A category: row i has the label `levels[codes[i]]`. `is_text` if the user did not declare it one."""

    codes: Array
    levels: pd.Index | Array
    is_text: bool = False

    def __getitem__(self, rows: Any) -> "Labels":
        return Labels(self.codes[rows], self.levels, self.is_text)


@dataclass(frozen=True)
class Rows:
    """The values of a formula's expressions on `n` complete rows. An array's last axis runs over the rows."""

    of: dict[Key, Any]
    n: int
    kept: Array | None = None  # which of the chunk's rows were complete, unless all were
    faults: Counter[str] = field(default_factory=Counter)  # how many rows each complaint applies to

    @property
    def y(self) -> Array:
        return self.of["y"]

    @property
    def weights(self) -> Any:
        return self.of.get("weights", 1.0)

    @property
    def offset(self) -> Any:
        return self.of.get("offset", 0.0)

    def sum(self, x: Any) -> float:
        """The sum over the rows of their weights times x."""
        if not (isinstance(x, Array) and x.ndim):
            return x * (self.of["weights"].sum() if "weights" in self.of else self.n)
        return self.of["weights"] @ x if "weights" in self.of else x.sum()

    def __getitem__(self, which: slice | Array) -> "Rows":
        n = len(range(self.n)[which]) if isinstance(which, slice) else len(which)
        return Rows({key: x[..., which] for key, x in self.of.items()}, n)

    def split(self, most: int) -> list["Rows"]:
        return [self] if 0 < self.n <= most else [self[start : start + most] for start in range(0, self.n, most)]


def raise_first(faults: Counter[str]) -> None:
    for complaint, count in faults.items():
        raise ValueError(complaint.replace("{rows}", f"{count:,} row{'' if count == 1 else 's'}"))


def complete_rows(chunk: Chunk) -> tuple[Chunk, Array | None]:
    """The rows without a missing value, and a mask of them. The mask is None if all are complete."""
    missing = [gaps for x in chunk.values() if (gaps := _missing(x)) is not None]
    if not missing:
        return chunk, None
    kept = ~np.logical_or.reduce(missing)
    return {name: pd.Series(x.array[kept], copy=False) for name, x in chunk.items()}, kept


def _missing(x: pd.Series) -> Array | None:
    if isinstance(dtype := x.dtype, pd.CategoricalDtype):
        gaps = x.array.codes < 0
    elif isinstance(dtype, np.dtype) and dtype.kind in "biu":
        return None
    elif dtype.kind == "f":  # nullable and Arrow floats can hold NaN as well as NA
        gaps = np.isnan(x.values if isinstance(dtype, np.dtype) else x.to_numpy(float, na_value=np.nan))
    else:
        gaps = np.asarray(pd.isna(x.array))
    return gaps if gaps.any() else None


def is_numeric(x: pd.Series) -> bool:
    """Whether these are numbers or booleans, however they are stored."""
    if x.dtype.kind != "O" or isinstance(x.dtype, pd.CategoricalDtype):
        return x.dtype.kind in "biuf"
    return pd.api.types.infer_dtype(x) in ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def plain(x: pd.Series) -> pd.Series:
    """A category that Arrow holds as an ordinary one, and dates and periods of every storage as timestamps."""
    if isinstance(x.dtype, pd.ArrowDtype) and (x.dtype.kind in "mM" or hasattr(x.dtype.pyarrow_dtype, "index_type")):
        return x.array.__arrow_array__().to_pandas(date_as_object=False).set_axis(x.index)
    if x.dtype.kind != "O" or isinstance(x.dtype, pd.CategoricalDtype | pd.StringDtype):
        return x
    match pd.api.types.infer_dtype(x):
        case "period":
            return pd.Series(pd.PeriodIndex(x).to_timestamp(), x.index)
        case "date" | "datetime":
            return pd.to_datetime(x)
        case "timedelta":
            return pd.to_timedelta(x)
        case "time":
            return pd.to_timedelta(x.astype(str))
    return x
