"""What a fit keeps of its design matrix: enough to name the coefficients, and to make the rows of X for any data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from course_lib._engine.algebra import Basis, Inverse
from course_lib._engine.design import Design
from course_lib._engine.sources import Source, opened
from course_lib._engine.sums import Products, Sums, add
from course_lib._formula.formula import Formula
from course_lib._formula.rows import Array, Chunk, Key, Rows, raise_first

Covariance = Array | Inverse
_NOT_COVARIATES = ("y", "weights", "cluster")


@dataclass(frozen=True, eq=False)
class Model:
    design: Design
    basis: Basis
    signature: Array  # some sums of the response and the weights
    sample: dict[Key, Array] | None  # a few thousand rows, by which `spans` knows that x lies within poly(x, 3)

    def __reduce__(self) -> tuple:
        return Model, (self.design, self.basis, self.signature, None)  # a saved fit holds no rows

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

    def variances(self, V: Covariance) -> Array:
        return self._blanked(self.basis.to_x.variances(V))

    def covariance(self, V: Covariance) -> Array:
        return self._blanked(self._blanked(self.basis.to_x.covariance(V)).T)

    def _blanked(self, values: Array) -> Array:
        values[self.basis.aliased] = np.nan
        return values

    def combinations(self, sums: list[Mapping[str, float]], beta: Array, V: Covariance) -> tuple[Array, Array]:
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
        if isinstance(V, np.ndarray):
            return beta @ weights, weights.T @ V @ weights
        first, rest = weights[: len(V.diagonal)], V.factor.T @ weights
        return beta @ weights, (first.T * V.diagonal) @ first + rest.T @ rest

    def moved_by(self, step: Array) -> list[str]:
        """The columns whose coefficients this step changes by more than a trifle."""
        change = np.abs(self.basis.to_x @ step) * self.basis.size
        return list(self.names[change > 1e-4 * change.max()])

    def predict(self, data: Any, beta: Array, V: Covariance | None = None) -> tuple[Array, int]:
        """Rows of eta and, given V, its variance, with NaN for incomplete data. Also how many are not determined."""
        formula = self.design.formula.without(_NOT_COVARIATES)
        values, kept, sums = self._by_row(data, formula, self._work(_as_they_are, beta, V), 1 + (V is not None))
        if not kept.all():
            known, values = values, np.full((len(values), len(kept)), np.nan)
            values[:, kept] = known
        return values, sums.get("unseen", 0)

    def table(self, data: Any, function: Callable, names: list[str], beta: Array, V: Covariance) -> pd.DataFrame:
        """A frame of the complete rows, with the columns that `function(rows, eta, x'Vx)` gives."""
        values, kept, _ = self._by_row(data, self.design.formula, self._work(function, beta, V), len(names))
        return pd.DataFrame(values.T, _index(data, kept), names)

    def matrix(self, data: Any) -> pd.DataFrame:
        """X for the complete rows. The response and the weights count towards that if `data` has them."""
        with opened(data) as source:
            expressions = self.design.formula.expressions
            absent = [key for key, e in expressions.items() if not set(e.columns) <= set(source.columns)]
        formula = self.design.formula.without([key for key in absent if isinstance(key, str)])
        values, kept, _ = self._by_row(data, formula, partial(_columns, self.design), len(self.names))
        return pd.DataFrame(values.T, _index(data, kept), self.names)

    def on_sample(self, function: Callable, beta: Array) -> Array:
        """`function(rows, eta)` for the rows of the sample."""
        return np.concatenate(self._work(function, beta, None)(self._sampled())["parts"], axis=-1)

    def _sampled(self) -> Rows:
        assert self.sample is not None
        return self.design.encode(Rows(self.sample, len(self.sample["y"])))

    def _work(self, function: Callable, beta: Array, V: Covariance | None) -> Callable[[Rows], Sums]:
        products, to_z = Products(self.design), self.basis.to_z
        quadratic = None if V is None else products.quadratic(to_z.covariance(V))
        unseen = products.linear(self.basis.unseen) if len(self.basis.aliased) else None
        return partial(_row_values, products, function, products.linear(to_z @ beta), quadratic, unseen)

    def _by_row(self, data: Any, formula: Formula, work: Callable, count: int) -> tuple[Array, Array, Sums]:
        with opened(data) as source:
            self.check_columns(formula, source)
            sums = source.total(formula.columns, partial(_evaluated, formula, self.design, work), add)
        raise_first(sums["faults"])
        return (
            np.concatenate([np.empty((count, 0)), *sums.get("parts", [])], axis=1),
            np.concatenate(sums["kept"]),
            sums,
        )

    def check_columns(self, formula: Formula, source: Source) -> None:
        if missing := [name for name in formula.columns if name not in source.columns]:
            raise ValueError(f"The new data has no column `{missing[0]}`, which the model uses: add it.")

    def has_rows_of(self, other: "Model") -> bool:
        """Whether both were fitted to the same responses and weights, and the same values of what they share."""
        n, weight, _, squares = self.signature
        scale = np.array([0, weight, weight * np.sqrt(squares / n), squares])
        if (np.abs(self.signature - other.signature) > 1e-9 * scale).any():
            return False
        mine, theirs = (dict(zip(m.names, m.basis.size, strict=True)) for m in (self, other))
        shared = [name for name in mine if name in theirs]
        return self._in_step(other) or np.allclose([mine[k] for k in shared], [theirs[k] for k in shared], rtol=1e-7)

    def _in_step(self, other: "Model") -> bool:
        return bool(self.sample and other.sample and np.array_equal(self._sampled().y, other._sampled().y))

    def spans(self, other: "Model") -> bool:
        """Whether X can give every linear predictor that the other model can."""
        if not self._in_step(other):
            return set(other.names) <= set(self.names) and self.text("offset") == other.text("offset")
        mine, theirs = self._sampled(), other._sampled()
        values, their_values = self.design.formula.expand(mine), other.design.formula.expand(theirs)
        by_name = {column.name: column for column in self.design.columns}
        new = [np.zeros(mine.n) + theirs.offset - mine.offset]
        for column in other.design.columns:
            x = column.values(their_values, theirs.n)
            if column.name not in by_name or not np.array_equal(x, by_name[column.name].values(values, mine.n)):
                new.append(x)
        if not (Y := np.array(new).T).any():
            return True
        X = np.array([column.values(values, mine.n) for column in self.design.columns]).T
        X /= np.maximum(np.linalg.norm(X, axis=0), 1e-300)
        left = np.linalg.norm(Y - X @ np.linalg.lstsq(X, Y, rcond=1e-14)[0], axis=0)
        return bool(
            (left <= 1e-5 * np.linalg.norm(Y - Y.mean(axis=0), axis=0) + 1e-9 * np.linalg.norm(Y, axis=0)).all()
        )


@lru_cache(maxsize=16)
def _names(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def _index(data: Any, kept: Array) -> pd.Index:
    index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(kept))
    return index if kept.all() else index[kept]


def _evaluated(formula: Formula, design: Design, work: Callable, chunk: Chunk) -> Sums:
    if not formula.columns:  # the model is a constant, and the chunk only tells how many rows there are
        chunk = {name: pd.Series(np.zeros(len(x))) for name, x in chunk.items()}
    rows = formula.evaluate(chunk)
    sums = {"faults": rows.faults, "kept": [np.ones(rows.n, bool) if rows.kept is None else rows.kept]}
    return sums if rows.faults or not rows.n else sums | work(design.encode(rows))


def _row_values(
    products: Products, function: Callable, linear: Sums, quadratic: Sums | None, unseen: Sums | None, rows: Rows
) -> Sums:
    sums: Sums = {"parts": [], "unseen": 0}
    with np.errstate(all="ignore"):
        for part, block in products.design.blocks(rows):
            variance = [] if quadratic is None else [products.form(block, quadratic)]
            sums["parts"].append(function(part, products.eta(part, block, linear), *variance))
            sums["unseen"] += 0 if unseen is None else np.count_nonzero(np.abs(products.times(block, unseen)) > 1e-4)
    return sums


def _as_they_are(rows: Rows, eta: Array, *variance: Array) -> Array:
    return np.array([eta, *variance]) if variance else eta[None]


def _columns(design: Design, rows: Rows) -> Sums:
    values = design.formula.expand(rows)
    return {"parts": [np.array([column.values(values, rows.n) for column in design.columns])]}
