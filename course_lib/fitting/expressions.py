"""One factor of a formula, such as ``log(carat)``: code that gives a value for each complete row of a chunk."""

from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from course_lib.fitting.sources import Chunk

ROW_WISE: dict[str, Any] = {name: f for name, f in vars(np).items() if isinstance(f, np.ufunc) and not f.signature}
ROW_WISE |= {"where": np.where, "clip": np.clip, "round": np.round, "I": lambda x: x}
ROW_WISE |= {"pmin": np.minimum, "pmax": np.maximum, "ifelse": np.where, "exp10": TRANSFORMS["exp10"]}


@dataclass(frozen=True)
class Expression:
    """`text` as the user wrote it, and the `code` that computes it from `columns` and `constants`."""

    text: str
    columns: tuple[str, ...]  # called _0, _1, ... in the code
    code: str = "_0"
    constants: dict[str, Any] = field(default_factory=dict)
    coding: dict[str, Any] | None = None  # the options of C(), which makes categories of any values

    def __call__(self, chunk: Chunk) -> Any:
        if self.code == "_0":
            return chunk[self.columns[0]]
        names = {f"_{i}": _operand(chunk[name]) for i, name in enumerate(self.columns)}
        try:
            with np.errstate(all="ignore"):  # log(0) and its like are counted and reported by the caller
                return eval(_compiled(self.code), {**_HELPERS, **self.constants, **names})
        except (TypeError, ValueError, AttributeError, KeyError, IndexError) as error:
            raise ValueError(f"`{self.text}` cannot be computed, so check its columns' types: {error}") from error


def complete_rows(chunk: Chunk) -> tuple[Chunk, np.ndarray | None]:
    """The rows without a missing value, and a mask of them. The mask is None if all are complete."""
    missing = [gaps for x in chunk.values() if (gaps := _missing(x)) is not None]
    if not missing:
        return chunk, None
    kept = ~np.logical_or.reduce(missing)
    return {name: pd.Series(x.array[kept], copy=False) for name, x in chunk.items()}, kept


def _missing(x: pd.Series) -> np.ndarray | None:
    if isinstance(x.dtype, pd.CategoricalDtype):
        gaps = x.array.codes < 0
    elif x.dtype.kind == "f":  # nullable and Arrow floats can hold NaN as well as NA
        gaps = np.isnan(x.to_numpy() if isinstance(x.dtype, np.dtype) else x.to_numpy(float, na_value=np.nan))
    else:
        gaps = np.asarray(pd.isna(x.array))
    return gaps if gaps.any() else None


def is_numeric(x: pd.Series) -> bool:
    """Whether these are numbers or booleans, however they are stored."""
    if x.dtype.kind != "O" or isinstance(x.dtype, pd.CategoricalDtype):
        return x.dtype.kind in "biuf"
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    return pd.api.types.infer_dtype(x) in numeric


def plain_pandas(x: pd.Series) -> pd.Series:
    """A category that Arrow holds, as an ordinary one with the same order."""
    if isinstance(x.dtype, pd.ArrowDtype) and hasattr(x.dtype.pyarrow_dtype, "index_type"):
        return x.array.__arrow_array__().to_pandas().set_axis(x.index)
    return x


def _operand(x: pd.Series) -> pd.Series:
    """A column's values, whatever their storage: in an int8, 100 * 100 would be 16."""
    if isinstance((x := plain_pandas(x)).dtype, pd.CategoricalDtype):
        x = x.astype(x.dtype.categories.dtype)
    if is_numeric(x):
        return x.astype(bool if pd.api.types.infer_dtype(x) == "boolean" else float)
    return x.dt.as_unit("us") if x.dtype.kind in "mM" and isinstance(x.dtype, np.dtype) else x


def _number(x: Any) -> Any:
    """True + True is 2, and a year to the fourth power does not overflow."""
    return x.astype(float) if hasattr(x, "dtype") and x.dtype.kind in "biu" else x


def _ranked(x: Any) -> Any:
    """Labels would be compared by the alphabet, and not in their category's order."""
    if isinstance(x, pd.Series) and x.dtype.kind in "OU":
        raise TypeError("labels cannot be compared with < or >; list those that you mean with .isin([...])")
    return x


def _raw_powers(x: Any, degree: int = 1) -> np.ndarray:
    return np.asarray(x, float) ** np.arange(1, degree + 1)[:, None]


_HELPERS = {f"_{name}": f for name, f in ROW_WISE.items()} | {
    "_number": _number,
    "_ranked": _ranked,
    "_raw": _raw_powers,
}
_HELPERS |= {"_array": partial(np.asarray, dtype=float), "__builtins__": {"__import__": __import__}}


@cache
def _compiled(code: str) -> Any:
    return compile(code, "<formula>", "eval")
