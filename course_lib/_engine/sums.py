"""Products with Z, without its dummies: Z @ gamma, Z'u, Z'WZ, and z'Vz for each row.

A dummy column times anything is the sum of that thing over the rows of one level. So every entry of Z'WZ
that involves a category is a sum by cell, which one sweep over the rows finds for all cells at once.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, groupby
from typing import Any

import numpy as np
from scipy import sparse

from course_lib._engine.design import ONE, Block, Design
from course_lib._engine.gram import Diagonal, Gram
from course_lib._formula.rows import Array

Sums = dict[Any, Any]


def add(total: Sums, more: Sums) -> Sums:
    """Sums add: those of a table are the sums of those of its chunks. Updates `total` and its values in place."""
    for key, value in more.items():
        total[key] = operator.iadd(total[key], value) if key in total else value
    return total


def times(w: Any, block: Block, *numbers: int) -> Any:
    """w times these numbers of the block, without multiplying by the constant 1."""
    for number in numbers:
        if number != ONE:
            w = block.numbers[number] if not isinstance(w, Array) and w == 1 else w * block.numbers[number]
    return w


@lru_cache(maxsize=4)
def _ones(n: int) -> tuple[Array, Array]:
    """The entries of a sparse matrix with a 1 in each of n columns, and where each column starts."""
    return np.ones(n), np.arange(n + 1, dtype=np.int32)


def by_cell(cell: Array | None, size: int, n: int, w: Any) -> Callable[..., Array]:
    """The function that sums w times n values, or w alone, by cell: `np.bincount(cell, w * values, size)`.

    `bincount` holds Python's lock for most of its work, so threads would wait for each other. The product with a
    sparse matrix that has one entry a column gives the same numbers, and needs no lock.
    """
    ones, starts = _ones(n)
    w = w if isinstance(w, Array) else ones if w == 1 else w * ones
    if cell is None:
        return lambda values=ones: np.dot(w[None], values)
    if n < 2**13:  # too few to repay setting up the matrix
        return lambda values=ones: np.bincount(cell, w * values, size)
    matrix = sparse.csc_array((w, cell, starts), shape=(size, n))
    return lambda values=ones: matrix @ values


class Products:
    """Collects the sums of a design block by block, and arranges their totals as Z'WZ and Z'u."""

    def __init__(self, design: Design) -> None:
        self.design, self.plain = design, design.plain
        self.sizes = [design.size(bundle) for bundle in design.bundles]
        self.sides = sorted({(piece.bundle, piece.number) for piece in design.pieces})
        # The key (s, t, a, b) stands for the sums of w * a * b by the cells of bundle s crossed with those of t.
        # Each entry says to which rows and columns of Z'WZ such sums go, and how often they occur there.
        self.entries: list[tuple[tuple, Array, Array, int]] = []
        for left, right in combinations_with_replacement(sorted(design.pieces, key=lambda piece: piece.bundle), 2):
            rows = left.columns if left.bundle == right.bundle else left.columns[:, None]
            key = _key(left.bundle, right.bundle, left.number, right.number)
            self.entries.append((key, rows, right.columns, 1 if left is right else 2))
        for s, a, columns in design.pieces:
            self.entries += [(_key(s, s, a, b), np.array(b), columns, 2) for b in range(design.plain)]
        # A bundle's own sums are the margins of any cross-tab that it is part of.
        keys = {entry[0] for entry in self.entries}
        crossed = [key for key in sorted(keys) if key[0] != key[1]]
        self.margins = {(key[side], key[side], *key[2:]): (key, 1 - side) for key in crossed for side in (0, 1)}
        self.keys = sorted(keys - self.margins.keys())

    def __getstate__(self) -> dict:
        return {name: value for name, value in vars(self).items() if name != "_places"}  # a worker needs none

    def _crossed(self, block: Block, s: int, t: int) -> Any:
        cells: Any = block.cells
        return cells[s] if s == t else cells[s] * self.sizes[t] + cells[t]

    def sums(self, block: Block, w: Any, u: Array | None) -> Sums:
        """The sums behind Z'WZ and Z'u, unless w or u is None. The weights may be one number for all rows."""
        plain, n = block.numbers[: self.plain], block.numbers.shape[1]
        sums: Sums = {}

        def add_up(w: Any, keys: Iterable[tuple[int, int, int, int]]) -> Iterator[Array]:
            for (s, t), same in groupby(keys, lambda key: key[:2]):
                summed = by_cell(self._crossed(block, s, t), self.sizes[s] * (self.sizes[t] if s != t else 1), n, w)
                yield from (summed() if b == ONE else summed(times(1, block, a, b)) for _, _, a, b in same)

        if w is not None:
            if not isinstance(w, Array):
                sums["plain"] = w * np.dot(plain, plain.T)
            elif len(plain) > 12 and w.min() >= 0:  # a matrix times its own transpose is half the work
                sums["plain"] = np.dot(rooted := plain * np.sqrt(w), rooted.T)
            else:
                sums["plain"] = np.dot(plain * w, plain.T)
            sums.update(zip(self.keys, add_up(w, self.keys), strict=True))
        if u is not None:
            sums["plain score"] = np.dot(plain, u)
            sums.update(zip(self.sides, add_up(u, [_key(s, s, ONE, a) for s, a in self.sides]), strict=True))
        return sums

    @cached_property
    def _places(self) -> tuple[list[tuple], Array]:
        """The sums that go to the upper half of the narrow rows or to the diagonal that follows them, and where."""
        q, r = self.design.width, self.design.narrow
        entries = [entry for entry in self.entries if entry[1].ndim < 2 or min(entry[1][0, 0], entry[2][0]) < r]
        ordered = ((np.minimum(rows, columns), np.maximum(rows, columns)) for _, rows, columns, _ in entries)
        places = [np.where(i < r, i * q + j, r * q + j - r).ravel() for i, j in ordered]
        return [entry[0] for entry in entries], np.concatenate(places)

    def gram(self, sums: Sums) -> Gram:
        """Z'WZ."""
        q, r, (keys, places) = self.design.width, self.design.narrow, self._places
        sums = sums | {
            own: sums[key].reshape(self.sizes[key[0]], -1).sum(axis) for own, (key, axis) in self.margins.items()
        }
        flat: Array = np.bincount(places, np.concatenate([sums[key] for key in keys]), r * q + q - r)
        border, counts = flat[: r * q].reshape(r, q), flat[r * q :]
        border[:, :r] += border[:, :r].T.copy()
        flat[: r * q : q + 1] /= 2
        border[: self.plain, : self.plain] = sums["plain"]
        # Wide groups before the widest are each a bundle of their own, so a cross-tab of two is a block as it stands.
        wide: Gram | Diagonal = Diagonal(counts[-self.sizes[-1] :])
        for s in range(len(self.sizes) - 2, len(self.sizes) - len(self.design.wide) - 1, -1):
            tables = [sums[s, t, ONE, ONE].reshape(self.sizes[s], -1) for t in range(s + 1, len(self.sizes))]
            own = Diagonal(counts[-len(wide) - self.sizes[s] : -len(wide)])
            wide = Gram(own, np.hstack(tables) if len(tables) > 1 else tables[0], wide)
        return Gram(border[:, :r], border[:, r:], wide)

    def score(self, sums: Sums) -> Array:
        """Z'u."""
        score = np.zeros(self.design.width)
        score[: self.plain] = sums["plain score"]
        for piece in self.design.pieces:
            score += np.bincount(piece.columns, sums[piece.bundle, piece.number], len(score))
        return score

    def linear(self, gamma: Array) -> Callable[[Block], Array]:
        """The function that gives Z @ gamma, from a coefficient for each cell of a bundle and each number."""
        slopes, tables = gamma[: self.plain], Sums()
        for piece in self.design.pieces:
            add(tables, {(piece.bundle, piece.number): gamma[piece.columns]})

        def product(block: Block) -> Array:
            total = slopes[0] * block.numbers[0] if len(slopes) == 1 else np.dot(slopes, block.numbers[: len(slopes)])
            for (s, a), table in tables.items():
                total += times(look_up(table, block.cells[s]), block, a)
            return total

        return product

    def quadratic(self, V: Array) -> Callable[[Block], Array]:
        """The function that gives z'Vz for each row z."""
        corner, tables = V[: self.plain, : self.plain].copy(), Sums()
        for key, rows, columns, count in self.entries:
            add(tables, {key: count * V[rows, columns].ravel()})

        def form(block: Block) -> Array:
            plain = block.numbers[: self.plain]
            total = np.einsum("ji,ji->i", plain, np.dot(corner, plain))
            for (s, t, a, b), table in tables.items():
                total += times(look_up(table, self._crossed(block, s, t)), block, a, b)
            return np.maximum(total, 0, out=total)

        return form


def look_up(table: Array, cell: Array | None) -> Any:
    return table[0] if cell is None else table.take(cell, mode="wrap")


def _key(s: int, t: int, a: int, b: int) -> tuple[int, int, int, int]:
    return s, t, min(a, b), max(a, b)
