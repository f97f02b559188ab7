"""What a fit keeps of its design matrix: enough to name the coefficients, and to make the rows of X for any data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from course_lib._engine.basis import Basis
from course_lib._engine.design import Block, Design
from course_lib._engine.inverse import Inverse
from course_lib._engine.sources import opened
from course_lib._engine.sums import Products, Sums, add
from course_lib._formula.formula import Formula
from course_lib._formula.rows import Array, Chunk, Key, Rows, raise_first

OnBlock = Callable[[Rows, Block], Any]


@dataclass(frozen=True, eq=False)
class Model:
    products: Products
    basis: Basis
    signature: Array  # some sums of the response and the weights
    surveyed: dict[Key, Array] | None  # a few thousand rows, by which `nesting` knows that x lies within poly(x, 3)

    def __reduce__(self) -> tuple:
        return Model, (self.products, self.basis, self.signature, None)  # a saved fit holds no rows

    @property
    def design(self) -> Design:
        return self.products.design

    @cached_property
    def sample(self) -> Rows | None:
        return self.design.encode(Rows(self.surveyed, len(self.surveyed["y"]))) if self.surveyed else None

    @property
    def names(self) -> pd.Index:
        return _names(tuple([column.name for column in self.design.columns])).view()

    @property
    def terms(self) -> dict[str, tuple[int, ...]]:
        """Each term by its name, as the set of its factors. The intercept has none."""
        return {self.design.formula.name(term): term for term in self.design.formula.terms}

    def names_of(self, term: tuple[int, ...]) -> list[str]:
        return [column.name for column in self.design.columns if column.term == term]

    def text(self, key: str) -> str | None:
        """The user's words for "y", "weights", "offset" or "cluster"."""
        return getattr(self.design.formula.expressions.get(key), "text", None)

    @property
    def levels_of_response(self) -> list | None:
        return self.design.levels.get("y")

    @property
    def aliased(self) -> list[str]:
        return [self.design.columns[j].name for j in self.basis.aliased]

    def coefficients(self, beta: Array) -> Array:
        """A fit's `beta` as the coefficients of the user's columns, NaN where those are aliased."""
        return self._blanked(self.basis.to_x @ beta)

    def variances(self, V: Inverse) -> Array:
        return self._blanked(V.variances(self.basis.to_x))

    def covariance(self, V: Inverse) -> Array:
        return self._blanked(self._blanked(self.basis.to_x.covariance(V)).T)

    def _blanked(self, values: Array) -> Array:
        values[self.basis.aliased] = np.nan
        return values

    def combinations(self, sums: list[Mapping[str, float]], beta: Array, V: Inverse) -> tuple[Array, Array]:
        """Weighted sums of coefficients, and their covariance. Going by `vcov` would lose digits to correlation."""
        names, aliased = self.names, set(self.aliased)
        L = np.zeros((len(names), len(sums)))
        for column, given in zip(L.T, sums, strict=True):
            if not isinstance(given, Mapping | pd.Series) or not any(dict(given).values()):
                raise ValueError(f"Give each coefficient's weight by its name, as in {{{names[-1]!r}: 1}}.")
            for name, weight in given.items():
                if name not in names:
                    near = get_close_matches(str(name), names, cutoff=0.5) or names[:8]
                    raise ValueError(
                        f"The fit has no coefficient {name!r}, but has {', '.join(map(repr, near))}. "
                        "A reference level has none: its effect is zero, so leave it out."
                    )
                if weight and name in aliased:
                    raise ValueError(f"{name!r} is aliased and has no estimate: fit again without what explains it.")
                column[names.get_loc(name)] = weight
        weights = self.basis.to_x.transposed(L)
        return beta @ weights, weights.T @ (V @ weights)

    def moved_by(self, step: Array) -> list[str]:
        """The columns whose coefficients this step changes by more than a trifle."""
        change = np.abs(self.basis.to_x @ step) * self.basis.size
        return list(self.names[change > 1e-4 * change.max()])

    def singled_out(self, row: Rows, V: Inverse) -> str:
        """In words, what sets apart a row of leverage 1: its levels, or the numbers whose coefficients it decides."""
        design, values = self.design, self.design.formula.expand(row)
        x = np.concatenate([column.values(values, 1) for column in design.columns])
        moved = set(self.moved_by(V @ self.basis.to_x.transposed(x)))
        return ", ".join(
            f"`{design.formula.name((key,))}`"
            + (f" = {design.levels[key][row.of[key][0]]!r}" if key in design.levels else "")
            for key in sorted({key for column in design.columns if column.name in moved for key in column.term})[:8]
        )

    def given_eta(self, function: Callable, beta: Array, V: Inverse | None = None) -> OnBlock:
        """The work of calling `function(rows, eta)` for a block or, given V, `function(rows, eta, x'Vx)`."""
        linear = self.products.linear(self.basis.to_z @ beta)
        forms = [] if V is None else [self.products.quadratic(self.basis.to_z.covariance(V))]

        def call(rows: Rows, block: Block) -> Any:
            eta = linear(block)
            if "offset" in rows.of:
                eta += rows.offset
            return function(rows, eta, *(form(block) for form in forms))

        return call

    def on_sample(self, function: Callable, beta: Array) -> Array:
        """`function(rows, eta)` for the rows of the sample."""
        assert self.sample
        call = self.given_eta(function, beta)
        return np.concatenate([call(*block) for block in self.design.blocks(self.sample)])

    def predict(self, data: Any, beta: Array, V: Inverse | None = None) -> tuple[Array, int]:
        """Rows of eta and, given V, its variance, with NaN for incomplete data. Also how many are not determined."""
        call = self.given_eta(
            lambda rows, eta, *variance: np.array([eta, *variance]) if variance else eta[None], beta, V
        )
        unseen = self.products.linear(self.basis.unseen) if len(self.basis.aliased) else None

        def work(rows: Rows, block: Block) -> Sums:
            return {
                "parts": [call(rows, block)],
                "unseen": np.count_nonzero(abs(unseen(block)) > 1e-4) if unseen else 0,
            }

        formula = self.design.formula.without(("y", "weights", "cluster"))
        values, kept, sums = self._by_row(data, formula, work, 1 + (V is not None))
        if not kept.all():
            known, values = values, np.full((len(values), len(kept)), np.nan)
            values[:, kept] = known
        return values, sums.get("unseen", 0)

    def table(self, data: Any, function: Callable, names: list[str], beta: Array, V: Inverse) -> pd.DataFrame:
        """A frame of the complete rows, with the columns that `function(rows, eta, x'Vx)` gives."""
        return self._frame(data, self.design.formula, self.given_eta(function, beta, V), pd.Index(names))

    def matrix(self, data: Any) -> pd.DataFrame:
        """X for the complete rows. The response and the weights count towards that if `data` has them."""
        formula, columns = self.design.formula, self.design.columns
        with opened(data) as source:
            absent = [key for key, e in formula.expressions.items() if not set(e.columns) <= set(source.columns)]

        def X(rows: Rows, block: Block) -> Array:
            values = formula.expand(rows)
            return np.array([column.values(values, rows.n) for column in columns])

        return self._frame(data, formula.without([key for key in absent if isinstance(key, str)]), X, self.names)

    def _frame(self, data: Any, formula: Formula, call: OnBlock, names: pd.Index) -> pd.DataFrame:
        values, kept, _ = self._by_row(data, formula, lambda *block: {"parts": [call(*block)]}, len(names))
        index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(kept))
        return pd.DataFrame(values.T, index if kept.all() else index[kept], names)

    def _by_row(self, data: Any, formula: Formula, work: OnBlock, count: int) -> tuple[Array, Array, Sums]:
        """The `count` values of each complete row that `work` gives as "parts", which rows those are, and its sums."""
        design = self.design

        def share(chunk: Chunk) -> Sums:
            if not formula.columns:  # the model is a constant, and the chunk only tells how many rows there are
                chunk = {name: pd.Series(np.zeros(len(x))) for name, x in chunk.items()}
            rows = formula.evaluate(chunk)
            sums = {"faults": rows.faults, "kept": [np.ones(rows.n, bool) if rows.kept is None else rows.kept]}
            with np.errstate(all="ignore"):
                for block in () if rows.faults else design.blocks(design.encode(rows)):
                    add(sums, work(*block))
            return sums

        with opened(data) as source:
            sums = source.total(formula.columns, share, add)
        raise_first(sums["faults"])
        return np.hstack([np.empty((count, 0)), *sums.get("parts", [])]), np.concatenate(sums["kept"]), sums


@lru_cache(maxsize=16)
def _names(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)
