"""One factor of a formula, such as ``log(carat)``: code that gives a value for each complete row of a chunk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from course_lib._formula.portable import Portable
from course_lib._formula.rows import Chunk, is_numeric, plain

ROW_WISE: dict[str, Any] = {name: f for name, f in vars(np).items() if isinstance(f, np.ufunc) and not f.signature}
ROW_WISE |= {"where": np.where, "clip": np.clip, "round": np.round, "I": lambda x: x}
ROW_WISE |= {"pmin": np.minimum, "pmax": np.maximum, "ifelse": np.where, "exp10": TRANSFORMS["exp10"]}


@dataclass(frozen=True)
class Expression(Portable):
    """`text` as the user wrote it, and the `code` that computes it from `columns` and `constants`."""

    text: str
    columns: tuple[str, ...]  # called _0, _1, ... in the code
    code: str = "_0"
    constants: dict[str, Any] = field(default_factory=dict)
    coding: dict[str, Any] | None = None  # the options of C(), which makes categories of any values
    basis: Callable | None = None  # turns the value into several columns. That is left until they are needed.
    first: int = 1  # the number in the name of the first of those

    def __call__(self, chunk: Chunk) -> Any:
        if self.code == "_0" and self.basis is None:
            return chunk[self.columns[0]]
        # Arithmetic on plain numbers needs nothing of pandas, which would cost more than a small fit does.
        bare = all(name[0] == "_" for name in _compiled(self.code).co_names)
        bare = bare and all(isinstance(x := chunk[name].dtype, np.dtype) and x.kind in "iuf" for name in self.columns)
        names = {
            f"_{i}": np.asarray(chunk[name].values, float) if bare else _operand(chunk[name])
            for i, name in enumerate(self.columns)
        }
        try:
            with np.errstate(all="ignore"):  # log(0) and its like are counted and reported by the caller
                value = eval(_compiled(self.code), _HELPERS, self.constants | names)
                return np.asarray(value, float) if self.basis else value
        except (TypeError, ValueError, AttributeError, KeyError, IndexError) as error:
            raise ValueError(f"`{self.text}` cannot be computed, so check its columns' types: {error}") from error


def _operand(x: pd.Series) -> pd.Series:
    """A column's values, whatever their storage: in an int8, 100 * 100 would be 16."""
    if isinstance((x := plain(x)).dtype, pd.CategoricalDtype):
        x = plain(x.astype(x.dtype.categories.dtype))
    if is_numeric(x):
        return x.astype(bool if pd.api.types.infer_dtype(x) == "boolean" else float)
    return x.dt.as_unit("us") if x.dtype.kind in "mM" else x


def _number(x: Any) -> Any:
    """True + True is 2, and a year to the fourth power does not overflow."""
    return x.astype(float) if hasattr(x, "dtype") and x.dtype.kind in "biu" else x


def _ranked(x: Any) -> Any:
    """Labels would be compared by the alphabet, and not in their category's order."""
    if isinstance(x, pd.Series) and x.dtype.kind in "OU":
        raise TypeError("labels cannot be compared with < or >; list those that you mean with .isin([...])")
    return x


_HELPERS = {f"_{name}": f for name, f in ROW_WISE.items()} | {"_number": _number, "_ranked": _ranked}
_HELPERS |= {"_array": partial(np.asarray, dtype=float), "__builtins__": {"__import__": __import__}}


@cache
def _compiled(code: str) -> Any:
    return compile(code, "<formula>", "eval")
