"""The design matrix, without its dummy columns.

The sums are those of a matrix Z that is easier than X. A small matrix M leads back, with X = Z M.

* Z has a column for every level, so a row needs only its level's code: Z @ gamma is a table look-up.
* Z's numbers are centred and decorrelated. That changes nothing but the rounding, and is why sums of
  products, which square the condition number, are as accurate here as a QR decomposition of X.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from course_lib._formula.formula import Formula
from course_lib._formula.layout import Column, Product, multiply
from course_lib._formula.rows import Array, Key, Labels, Rows

BLOCK_ROWS = 2**17  # few enough for the processor's cache, and enough to hide Python's overhead
MAX_CELLS = 2**15
WIDE = 64  # a category of this many levels is worth treating as the diagonal that it is
ONE = -1  # in place of a row of `Block.numbers`: the constant 1


class Block(NamedTuple):
    """Some rows of Z."""

    numbers: Array  # a row for each whitened product
    cells: list[Array | None]  # for each bundle, each row's cell; None if it has only one


class Piece(NamedTuple):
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
    def learn(cls, products: tuple[Product, ...], sample: dict[Key, Array], n: float) -> "Whitening":
        U = np.array([multiply(product, sample) for product in products])
        w = sample.get("weights")
        w = w / w.sum() if w is not None and w.any() else np.full(U.shape[1], 1 / U.shape[1])
        centre = U @ w
        if len(products) == 1:
            return cls(products, centre, None)
        U = (U - centre[:, None]) * np.sqrt(w)
        covariance = U @ U.T
        spread = np.maximum(np.sqrt(covariance.diagonal()), 1e-7 * np.abs(centre))
        spread[spread == 0] = 1
        # On many rows, to decorrelate costs as much as the sums. It is then left out if that loses at most 3 digits.
        if _exceeds(covariance, (0.05 if n <= BLOCK_ROWS else 0.003) * spread**2):
            return cls(products, centre, None)
        return cls(products, centre, _root(U.T, spread))

    def mended(self, moments: Array) -> "Whitening":
        """A better one, if the mean products of 1 and the whitened numbers show that the sample misled."""
        squares = moments.diagonal()
        real = squares > (0 if self.R is None else 1e-14)  # the others are what rounding leaves of collinear columns
        if _exceeds(moments[np.ix_(real, real)], 1e-4 * squares[real]):
            return self
        mean, R = moments[0, 1:], np.eye(len(self.products)) if self.R is None else self.R
        ridge = np.diag(1e-12 * squares[1:] + 1e-300)
        U, centre = lapack.dpotrf(moments[1:, 1:] - np.outer(mean, mean) + ridge)[0] @ R, self.centre + mean @ R
        spread = np.maximum(np.linalg.norm(U, axis=0), 1e-7 * np.abs(centre))
        return Whitening(self.products, centre, _root(U, np.where(spread > 1e-140, spread, 1)))

    def apply(self, values: dict[Key, Array], out: Array) -> None:
        centred = out if self.R is None else np.empty_like(out)
        for row, product, centre in zip(centred, self.products, self.centre, strict=True):
            np.subtract(multiply(product, values), centre, out=row)
        if self.R is not None:
            np.dot(self._inverse, centred, out=out)

    @cached_property
    def _inverse(self) -> Array:
        return lapack.dtrtri(self.R)[0].T

    @cached_property
    def coordinates(self) -> dict[Product, Array]:
        """Each product as a combination of 1 and the whitened products."""
        R = np.eye(len(self.products)) if self.R is None else self.R
        return dict(zip(self.products, np.vstack([self.centre, R]).T, strict=True))


def _root(U: Array, spread: Array) -> Array:
    """The extra rows keep R invertible where columns are collinear, or only seem so in the sample."""
    return np.asarray(np.linalg.qr(np.vstack([U, np.diag(1e-7 * spread)]), mode="r"))


def _exceeds(matrix: Array, diagonal: Array) -> bool:
    return not lapack.dpotrf(matrix - np.diag(diagonal))[1]


class Design:
    """How to get from `Rows` to the rows of Z, and from Z to X.

    Categories are put together in *bundles*, and a *cell* is one combination of a bundle's levels. When all
    fit in one bundle, a row costs the same whether the model has one category or five.
    """

    def __init__(
        self, formula: Formula, levels: dict[Key, list], columns: list[Column], sample: dict[Key, Array], n: float
    ) -> None:
        self.formula, self.levels, self.columns = formula, levels, columns
        groups = _groups(columns)
        self._plain = plain = groups.pop((), ())  # products without a category
        groups = dict(sorted(groups.items(), key=lambda group: self.size(group[0])))
        self._groups = groups = groups or {(): ()}  # with no category at all, the constant is a group of one level
        sets = [products for products in dict.fromkeys([plain, *groups.values()]) if products]
        self.whitenings = [Whitening.learn(products, sample, n) for products in sets]
        self.count = sum(map(len, sets))
        first_number = {products: sum(map(len, sets[:i])) for i, products in enumerate(sets)}
        self.plain = self.width = len(plain)  # these come first, among the numbers and among the columns of Z
        self.bundles = self._bundles(list(groups), n)
        # The dummies of wide groups are the last columns, and the widest last of all: see `gram`.
        self.wide = [keys for keys in groups if self.size(keys) >= WIDE][-len(self.bundles) :]
        places = [(keys, first_number[products] + j) for keys, products in groups.items() for j in range(len(products))]
        self.pieces: list[Piece] = []
        self._starts: dict[tuple[int, ...], list[int]] = {keys: [] for keys in groups}  # the constant's last
        self._numbers = {j: slice(j, j + 1) for j in range(self.plain)}  # the columns of Z that add up to each number
        for keys, number in places + [(keys, ONE) for keys in groups]:
            hosts = [i for i, bundle in enumerate(self.bundles) if set(keys) <= set(bundle)]
            bundle = self.bundles.index(keys) if keys in self.bundles else hosts[0]
            self.pieces.append(Piece(bundle, number, self.width + self._level_of_cells(self.bundles[bundle], keys)))
            self._starts[keys].append(self.width)
            self._numbers.setdefault(number, slice(self.width, self.width + self.size(keys)))
            self.width += self.size(keys)
        self.narrow = self.width - sum(map(self.size, self.wide))
        self.constant = np.zeros(self.width)  # Z @ constant is a column of ones
        self.constant[self._numbers[ONE]] = 1

    def M(self, which: Array) -> Array:
        """These columns of the matrix M for which X = Z M."""
        coordinates = {w.products: w.coordinates for w in self.whitenings}
        M = np.zeros((len(which), self.width))
        for m, column in zip(M, (self.columns[j] for j in which), strict=True):
            if not column.by_level and column.product in coordinates.get(self._plain, ()):
                numbers = coordinates[self._plain][column.product]
                m += numbers[0] * self.constant
                m[: self.plain] = numbers[1:]
                continue
            keys, products = next(
                (keys, products)
                for keys, products in self._groups.items()
                if column.by_level.keys() <= set(keys) and column.product in ((), *products)
            )
            by_cell = reduce(
                np.multiply.outer, [column.at_levels(k, len(self.levels[k])) for k in keys] or [np.ones(1)]
            )
            numbers = coordinates[products][column.product] if column.product else np.ones(1)
            *starts, constant = self._starts[keys]
            for start, number in zip([constant, *starts], numbers, strict=False):
                m[start : start + by_cell.size] = number * by_cell.ravel()
        return M.T

    def dummies(self) -> tuple[Array, Array]:
        """The columns of X that are among the wide dummies of Z, and which those are, in Z's order."""
        starts, found = {keys: self._starts[keys][-1] for keys in self.wide}, {}
        for j, (_, _, product, by_level) in enumerate(self.columns if self.wide else []):
            keys = tuple(sorted(by_level))
            cell: Any = 0
            if keys in starts and not product and np.ndarray not in map(type, by_level.values()):
                for key in keys:
                    cell = cell * len(self.levels[key]) + by_level[key]
                found[starts[keys] + cell] = j
        return np.array([found[cell] for cell in sorted(found)], int), np.array(sorted(found), int)

    def numbers_in(self) -> Array:
        """The matrix for which Z times it has the columns 1, number 0, number 1, ..."""
        E = np.zeros((self.width, 1 + self.count))
        for number in range(ONE, self.count):
            E[self._numbers[number], 1 + number] = 1
        return E

    def mend(self, moments: Array) -> bool:
        """Whiten anew where the moments of `numbers_in` call for it, and say whether they did."""
        before, ends = self.whitenings, np.cumsum([1, *(len(w.products) for w in self.whitenings)])
        own = [np.r_[0, start:end] for start, end in zip(ends, ends[1:], strict=False)]
        self.whitenings = [w.mended(moments[np.ix_(i, i)] / moments[0, 0]) for w, i in zip(before, own, strict=True)]
        return any(new is not old for new, old in zip(self.whitenings, before, strict=True))

    def size(self, keys: tuple[int, ...]) -> int:
        """How many combinations the levels of these categories have."""
        return math.prod([len(self.levels[key]) for key in keys])

    def _bundles(self, groups: list[tuple[int, ...]], n: float) -> list[tuple[int, ...]]:
        limit = min(MAX_CELLS, n)
        if self.size(everything := tuple(sorted({key for keys in groups for key in keys}))) <= limit:
            return [everything]
        bundles: list[tuple[int, ...]] = []
        for keys in groups:  # small enough that a cross-tab of two stays within the limit
            joined = tuple(sorted({*bundles[-1], *keys})) if bundles else keys
            if bundles and self.size(keys) < WIDE and self.size(joined) ** 2 <= limit:
                bundles[-1] = joined
            else:
                bundles.append(keys)
        return bundles

    def _level_of_cells(self, bundle: tuple[int, ...], keys: tuple[int, ...]) -> Array:
        if bundle == keys:
            return np.arange(self.size(keys))
        shape = [len(self.levels[key]) for key in bundle]
        own = [size if key in keys else 1 for key, size in zip(bundle, shape, strict=True)]
        return np.broadcast_to(np.arange(self.size(keys)).reshape(own), shape).ravel()

    def encode(self, rows: Rows) -> Rows:
        """Match the categories to the model's levels, by label."""
        encoded = dict(rows.of)
        for key, x in rows.of.items():
            if key in self.levels:
                encoded[key] = self._codes(key, x if isinstance(x, Labels) else Labels(*pd.factorize(x)))
            elif isinstance(x, Labels) and key != "cluster":
                name = self.formula.expressions[key].text
                raise ValueError(f"`{name}` held numbers in the fit, but holds labels here: convert it to numbers.")
        if "y" in encoded:
            encoded["y"] = np.asarray(encoded["y"], float)
        return Rows(encoded, rows.n, rows.kept)

    def _codes(self, key: Key, x: Labels) -> Array:
        levels, labels = self.levels[key], x.levels.tolist()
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

    def blocks(self, rows: Rows) -> Iterator[tuple[Rows, Block]]:
        """Encoded rows, a few at a time, each with its part of Z."""
        step = BLOCK_ROWS // (1 if self.count < 4 else 4 if self.count < 16 else 8)
        step = max(step, math.prod(map(self.size, self.bundles[-2:])))  # each block fills a cross-tab of its own
        for part in rows.split(step):
            values, numbers, row = self.formula.expand(part), np.empty((self.count, part.n)), 0
            for whitening in self.whitenings:
                whitening.apply(values, numbers[row : (row := row + len(whitening.products))])
            yield part, Block(numbers, [self._cells(bundle, values) if bundle else None for bundle in self.bundles])

    def _cells(self, bundle: tuple[int, ...], values: dict[Key, Array]) -> Array:
        cell = values[bundle[0]].astype(np.uint16)
        for key in bundle[1:]:
            cell *= len(self.levels[key])
            cell += values[key].astype(np.uint16)
        return cell.astype(np.int32)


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
