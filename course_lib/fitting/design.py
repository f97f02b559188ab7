"""The design matrix, without its dummy columns.

The solver works with a matrix Z that is easier than X, and with the small matrix M for which X = Z M.

* Z has a column for every level, so a row needs only its level's code: Z @ gamma is a table look-up.
* Z's numbers are centred and decorrelated. That changes nothing but the rounding, and is why sums of
  products, which square the condition number, are as accurate here as a QR decomposition of X.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd
from scipy.linalg import qr, solve_triangular

from course_lib.fitting.formula import Formula, Key, Values
from course_lib.fitting.layout import Column, Product
from course_lib.fitting.survey import Survey

Array = np.ndarray
BLOCK_ROWS = 2**17  # few enough for the processor's cache, and enough to hide Python's overhead
MAX_CELLS = 2**15
ONE = -1  # in place of a row of `Block.numbers`: the constant 1


@dataclass(frozen=True)
class Rows:
    """A chunk of `n` rows, with each category as codes into the model's levels."""

    of: dict[Key, Array]
    n: int


@dataclass(frozen=True)
class Block:
    """Part of a chunk, as the sums need them."""

    y: Array
    weights: Array | None
    offset: Array | None
    numbers: Array  # a row for each whitened product
    cells: list[Array | None]  # for each bundle, each row's cell; None if it has only one


@dataclass(frozen=True)
class Piece:
    """Some columns of Z: a row in cell c of `bundle` has its `number` in column `columns[c]`, else zeros."""

    bundle: int
    number: int
    columns: Array


@dataclass(frozen=True)
class Whitening:
    """products = centre + R.T @ whitened. R is None if the products are uncorrelated enough as they are."""

    products: tuple[Product, ...]
    centre: Array
    R: Array | None

    @classmethod
    def learn(cls, products: tuple[Product, ...], sample: dict[Key, Array]) -> "Whitening":
        U = np.array([_multiply(product, sample) for product in products])
        w = sample.get("weights", np.ones(U.shape[1]))
        w = w / w.sum() if w.any() else np.full(len(w), 1 / len(w))
        centre = U @ w
        U = (U - centre[:, None]) * np.sqrt(w)
        spread = np.maximum(np.linalg.norm(U, axis=1), 1e-7 * np.abs(centre))
        spread[spread == 0] = 1
        if np.linalg.eigvalsh(U @ U.T / np.outer(spread, spread))[0] > 0.05 or len(products) == 1:
            return cls(products, centre, None)
        # The extra rows keep R invertible where columns are collinear, or only seem so in the sample.
        return cls(products, centre, qr(np.vstack([U.T, np.diag(1e-7 * spread)]), mode="economic")[1])

    def apply(self, values: dict[Key, Array], out: Array) -> None:
        for row, product, centre in zip(out, self.products, self.centre, strict=True):
            np.subtract(_multiply(product, values), centre, out=row)
        if self.R is not None:
            out[:] = self._inverse @ out

    @cached_property
    def _inverse(self) -> Array:
        return solve_triangular(self.R, np.eye(len(self.products))).T

    def coordinates(self, product: Product) -> Array:
        """A product as a combination of 1 and the whitened products."""
        j = self.products.index(product)
        return np.append(self.centre[j], np.arange(len(self.products)) == j if self.R is None else self.R[:, j])


def _multiply(product: Product, values: dict[Key, Array]) -> Array:
    return reduce(np.multiply, (values[key][j] if values[key].ndim == 2 else values[key] for key, j in product))


class Design:
    """How to get from a chunk to the rows of Z.

    Categories are put together in *bundles*, and a *cell* is one combination of a bundle's levels. When all
    fit in one bundle, a row costs the same whether the model has one category or five.
    """

    def __init__(self, formula: Formula, survey: Survey, levels: dict[Key, list], columns: list[Column]) -> None:
        self.formula, self.levels = formula, levels
        self.names = [column.name for column in columns]
        groups = _groups(columns)
        plain = groups.pop((), ())  # products without a category
        groups = groups or {(): ()}  # with no category at all, the constant is a group of one level
        sets = [products for products in dict.fromkeys([plain, *groups.values()]) if products]
        self.whitenings = [Whitening.learn(products, survey.sample) for products in sets]
        first_number = dict(zip(sets, np.cumsum([0, *map(len, sets)]).tolist(), strict=False))
        self.plain = len(plain)  # these come first, among the numbers and among the columns of Z
        self.bundles = self._bundles(list(groups), survey.rows)
        self.pieces: list[Piece] = []
        self.width = self.plain
        span = {}
        for keys, products in groups.items():
            bundle = next(i for i, bundle in enumerate(self.bundles) if set(keys) <= set(bundle))
            level = self._level_of_cells(self.bundles[bundle], keys)
            start = self.width
            for number in [ONE, *(first_number[products] + j for j in range(len(products)))]:
                self.pieces.append(Piece(bundle, number, self.width + level))
                self.width += self.size(keys)
            span[keys] = slice(start, self.width)
        self.constant = np.zeros(self.width)  # Z @ constant is a column of ones
        self.constant[self.pieces[0].columns] = 1
        self._hosts = plain, groups, span

    def transform(self, columns: list[Column]) -> Array:
        """The matrix M for which X = Z M."""
        plain, groups, span = self._hosts
        whitening = {w.products: w for w in self.whitenings}
        M = np.zeros((len(columns), self.width))
        for m, column in zip(M, columns, strict=True):
            if not column.by_level and column.product in plain:
                centre, *m[: self.plain] = whitening[plain].coordinates(column.product)
                m += centre * self.constant
                continue
            keys = next(
                keys
                for keys, products in groups.items()
                if column.by_level.keys() <= set(keys) and column.product in ((), *products)
            )
            numbers = whitening[groups[keys]].coordinates(column.product) if column.product else np.ones(1)
            by_level = [column.by_level.get(key, np.ones(len(self.levels[key]))) for key in keys]
            entries = reduce(np.multiply.outer, by_level, numbers).ravel()
            m[span[keys]][: len(entries)] = entries
        return M.T

    def size(self, keys: tuple[int, ...]) -> int:
        """How many combinations the levels of these categories have."""
        return math.prod(len(self.levels[key]) for key in keys)

    def _bundles(self, groups: list[tuple[int, ...]], rows: int) -> list[tuple[int, ...]]:
        limit = min(MAX_CELLS, rows)
        if self.size(everything := tuple(sorted({key for keys in groups for key in keys}))) <= limit:
            return [everything]
        bundles: list[tuple[int, ...]] = []
        for keys in sorted(groups, key=self.size):  # small enough that a cross-tab of two stays within the limit
            if bundles and self.size(joined := tuple(sorted({*bundles[-1], *keys}))) ** 2 <= limit:
                bundles[-1] = joined
            else:
                bundles.append(keys)
        return bundles

    def _level_of_cells(self, bundle: tuple[int, ...], keys: tuple[int, ...]) -> Array:
        shape = [len(self.levels[key]) for key in bundle]
        own = [size if key in keys else 1 for key, size in zip(bundle, shape, strict=True)]
        return np.broadcast_to(np.arange(self.size(keys)).reshape(own), shape).ravel()

    def encode(self, values: Values) -> Rows:
        """Match a chunk's categories to the model's levels, by label."""
        encoded = {}
        for key, x in values.of.items():
            if key in self.levels:
                encoded[key] = self._codes(key, pd.Categorical(x) if isinstance(x, np.ndarray) else x)
            elif isinstance(x, np.ndarray):
                encoded[key] = x
            else:
                name = self.formula.expressions[key].text
                raise ValueError(f"`{name}` held numbers in the fit, but holds labels here: convert it to numbers.")
        if "y" in encoded:
            encoded["y"] = np.asarray(encoded["y"], float)
        if "weights" in encoded and not (counted := encoded["weights"] > 0).all():
            return Rows({key: x[..., counted] for key, x in encoded.items()}, int(counted.sum()))
        return Rows(encoded, values.rows)

    def _codes(self, key: Key, x: pd.Categorical) -> Array:
        levels, labels = self.levels[key], x.categories.tolist()
        if labels == levels:
            return x.codes
        position = {str(level): i for i, level in enumerate(levels)} | {level: i for i, level in enumerate(levels)}
        whole = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
        table = np.array([position.get(label, position.get(str(label), -1)) for label in whole], np.int16)
        codes = table.take(x.codes)
        if codes.min() < 0:
            known = ", ".join(map(repr, levels[:10])) + ", ..." * (len(levels) > 10)
            raise ValueError(
                f"`{self.formula.expressions[key].text}` has the level {labels[x.codes[codes.argmin()]]!r}, which "
                f"the fit never saw: recode it as one of {known}, or fit again with it."
            )
        return codes

    def blocks(self, rows: Rows) -> Iterator[Block]:
        count = sum(len(w.products) for w in self.whitenings)
        step = BLOCK_ROWS // (1 if count < 8 else 8)
        for start in range(0, rows.n, step):
            values = {key: x[..., start : start + step] for key, x in rows.of.items()}
            numbers = np.empty((count, min(step, rows.n - start)))
            row = 0
            for whitening in self.whitenings:
                whitening.apply(values, numbers[row : (row := row + len(whitening.products))])
            cells = [self._cells(bundle, values) if bundle else None for bundle in self.bundles]
            yield Block(values.get("y", np.empty(0)), values.get("weights"), values.get("offset"), numbers, cells)

    def _cells(self, bundle: tuple[int, ...], values: dict[Key, Array]) -> Array:
        cell = values[bundle[0]].astype(np.uint16)
        for key in bundle[1:]:
            cell *= len(self.levels[key])
            cell += values[key].astype(np.uint16)
        return cell.astype(np.int32)

    def tables(self, gamma: Array) -> dict[tuple[int, int], Array]:
        """The coefficients of Z, added up into one for each cell of a bundle and each number."""
        tables: dict[tuple[int, int], Array] = {}
        for piece in self.pieces:
            key = piece.bundle, piece.number
            tables[key] = tables.get(key, 0) + gamma[piece.columns]
        return tables

    def times(self, block: Block, gamma: Array, tables: dict[tuple[int, int], Array]) -> Array:
        """Z @ gamma for a block, given `tables(gamma)`."""
        plain = block.numbers[: self.plain]
        total = gamma[0] * plain[0] if self.plain == 1 else gamma[: self.plain] @ plain
        for (bundle, number), table in tables.items():
            cell = block.cells[bundle]
            coefficient = table if cell is None else table.take(cell, mode="wrap")
            total += coefficient if number == ONE else coefficient * block.numbers[number]
        return total

    def linear_predictor(self, rows: Rows, gamma: Array, offset: bool = True) -> Array:
        """Z @ gamma for a chunk, plus its offset."""
        tables = self.tables(gamma)
        eta = np.concatenate([np.empty(0), *(self.times(block, gamma, tables) for block in self.blocks(rows))])
        return eta + rows.of["offset"] if offset and "offset" in rows.of else eta

    def intercept_only(self) -> "Design":
        """The design that reads the same chunks, and is one column of ones."""
        empty = copy.copy(self)
        empty.whitenings, empty.bundles, empty.plain, empty.width, empty.constant = [], [()], 0, 1, np.ones(1)
        empty.pieces = [Piece(0, ONE, np.zeros(1, int))]
        return empty


def _groups(columns: list[Column]) -> dict[tuple[int, ...], tuple[Product, ...]]:
    """The products that go with each set of categories. A group that another one spans is left out."""
    groups: dict[tuple[int, ...], set[Product]] = {}
    for column in columns:
        groups.setdefault(tuple(sorted(column.by_level)), set()).update([column.product] if column.product else [])
    return {
        keys: tuple(sorted(products, key=lambda product: (len(product), product)))
        for keys, products in groups.items()
        if not any(set(keys) < set(other) and products <= more for other, more in groups.items())
    }
