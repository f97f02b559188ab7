"""Products with Z, without its dummies: Z @ gamma, Z'u, Z'WZ, z'Vz for each row, and Z'u for each cluster.

A dummy column times anything is the sum of that thing over the rows of one level. So every entry of Z'WZ
that involves a category is a sum by cell, which one sweep over the rows finds for all cells at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course_lib._engine.design import ONE, Block, Design
from course_lib._formula.rows import Array, Rows

Sums = dict[Any, Any]


def add(total: Sums, more: Sums) -> Sums:
    """Sums add: those of a table are the sums of those of its chunks. Updates and returns `total`."""
    for key, value in more.items():
        total[key] = total[key] + value if key in total else value
    return total


def _times(w: Any, block: Block, *numbers: int) -> Any:
    """w times these numbers of the block, without multiplying by the constant 1."""
    for number in numbers:
        if number != ONE:
            w = block.numbers[number] if np.ndim(w) == 0 and w == 1 else w * block.numbers[number]
    return w


@lru_cache(maxsize=4)
def _ones(n: int) -> tuple[Array, Array]:
    """The entries of a sparse matrix with a 1 in each of n columns, and where each column starts."""
    return np.ones(n), np.arange(n + 1, dtype=np.int32)


def _by_cell(cell: Array | None, size: int, n: int) -> Callable[[Array], Array]:
    """The function that sums n values by cell: `np.bincount(cell, values, size)`.

    `bincount` holds Python's lock for most of its work, so threads would wait for each other. The product with a
    sparse matrix that has one entry a column gives the same numbers, and needs no lock.
    """
    if cell is None:
        return partial(np.sum, keepdims=True)
    if n < 2**13:  # too few to repay setting up the matrix
        return partial(np.bincount, cell, minlength=size)
    return sparse.csc_array((_ones(n)[0], cell, _ones(n)[1]), shape=(size, n)).__matmul__


@dataclass(frozen=True)
class Bordered:
    """A symmetric matrix whose last block is `diagonal`. `border` holds all its other rows."""

    border: Array
    diagonal: Array

    def __matmul__(self, B: Array) -> Array:
        if not len(self.diagonal):
            return self.border @ B
        r = len(self.border)
        return np.concatenate([self.border @ B, self.border[:, r:].T @ B[:r] + (self.diagonal * B[r:].T).T])

    def columns(self, last: Array) -> Array:
        """The columns of the border, and then these of the last block."""
        more = np.zeros((self.border.shape[1], len(last)))
        more[: len(self.border)] = self.border[:, last]
        more[last, np.arange(len(last))] = self.diagonal[last - len(self.border)]
        return np.hstack([self.border.T, more])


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

        def by_cell(s: int, t: int, values: Any) -> Array:
            if (s, t) not in block.adders:
                size = self.sizes[s] * (self.sizes[t] if s != t else 1)
                block.adders[s, t] = _by_cell(self._crossed(block, s, t), size, n)
            return block.adders[s, t](values) if np.ndim(values) else values * block.adders[s, t](_ones(n)[0])

        if w is not None:
            weighted = plain if np.ndim(w) == 0 and w == 1 else plain * w
            sums["plain"] = np.dot(weighted, plain.T)
            for s, t, a, b in self.keys:
                values = weighted[b] if a == ONE and 0 <= b < self.plain else _times(w, block, a, b)
                sums[s, t, a, b] = by_cell(s, t, values)
        if u is not None:
            sums["plain score"] = np.dot(plain, u)
            sums |= {(s, a): by_cell(s, s, _times(u, block, a)) for s, a in self.sides}
        return sums

    @cached_property
    def _places(self) -> Array:
        """Where the sums go in the upper half of the border, and in the diagonal that follows it."""
        q, r = self.design.width, self.design.narrow
        ordered = ((np.minimum(rows, columns), np.maximum(rows, columns)) for _, rows, columns, _ in self.entries)
        return np.concatenate([np.where(i < r, i * q + j, r * q + j - r).ravel() for i, j in ordered])

    def gram(self, sums: Sums) -> Bordered:
        """Z'WZ."""
        q, r = self.design.width, self.design.narrow
        sums = sums | {
            own: sums[key].reshape(self.sizes[key[0]], -1).sum(axis) for own, (key, axis) in self.margins.items()
        }
        flat: Array = np.bincount(
            self._places, np.concatenate([sums[entry[0]] for entry in self.entries]), r * q + q - r
        )
        border = flat[: r * q].reshape(r, q)
        border[:, :r] += border[:, :r].T.copy()
        flat[: r * q : q + 1] /= 2
        border[: self.plain, : self.plain] = sums["plain"]
        return Bordered(border, flat[r * q :])

    def score(self, sums: Sums) -> Array:
        """Z'u."""
        score = np.zeros(self.design.width)
        score[: self.plain] = sums["plain score"]
        for piece in self.design.pieces:
            score += np.bincount(piece.columns, sums[piece.bundle, piece.number], len(score))
        return score

    def linear(self, gamma: Array) -> Sums:
        """The tables with which `times` finds Z @ gamma: a coefficient for each cell of a bundle and each number."""
        tables: Sums = {"plain": gamma[: self.plain]}
        for piece in self.design.pieces:
            add(tables, {(piece.bundle, piece.number): gamma[piece.columns]})
        return tables

    def eta(self, rows: Rows, block: Block, tables: Sums) -> Array:
        total = self.times(block, tables)
        return np.add(total, rows.offset, out=total) if "offset" in rows.of else total

    def times(self, block: Block, tables: Sums) -> Array:
        plain = block.numbers[: self.plain]
        total = tables["plain"][0] * plain[0] if self.plain == 1 else np.dot(tables["plain"], plain)
        for s, a in self.sides:
            total += _times(_look_up(tables[s, a], block.cells[s]), block, a)
        return total

    def quadratic(self, V: Array) -> Sums:
        """The tables with which `form` finds z'Vz for each row z."""
        tables: Sums = {}
        for key, rows, columns, count in self.entries:
            add(tables, {key: count * V[rows, columns].ravel()})
        return {"plain": V[: self.plain, : self.plain].copy(), "cells": tables}

    def form(self, block: Block, tables: Sums) -> Array:
        plain = block.numbers[: self.plain]
        total = np.einsum("ji,ji->i", plain, np.dot(tables["plain"], plain))
        for (s, t, a, b), table in tables["cells"].items():
            total += _times(_look_up(table, self._crossed(block, s, t)), block, a, b)
        return np.maximum(total, 0, out=total)

    def by_cluster(self, blocks: list[tuple[Block, Array, Array]], labels: pd.Index) -> "ByCluster":
        """Z'u within each cluster, from blocks with their u and their codes into `labels`."""
        codes, q = np.concatenate([codes for _, _, codes in blocks], dtype=np.int32), self.design.width
        if len(used := np.flatnonzero(np.bincount(codes, minlength=len(labels)))) < len(labels):
            renumbered = np.zeros(len(labels), np.int32)
            renumbered[used] = np.arange(len(used))
            codes, labels = renumbered.take(codes), labels[used]

        def pieces() -> Iterator[tuple[int, int, Any, Array]]:
            """The first column of each piece of Z, its width, each row's place in it, and each row's z times u."""
            for b in range(self.plain):
                yield b, 1, 0, np.concatenate([u * block.numbers[b] for block, u, _ in blocks])
            for s, a, columns in self.design.pieces:
                level = (columns - columns[0]).astype(np.int32)
                places = 0 if len(level) == 1 else np.concatenate([_look_up(level, b.cells[s]) for b, _, _ in blocks])
                yield columns[0], level[-1] + 1, places, np.concatenate([_times(u, b, a) for b, u, _ in blocks])

        if len(labels) * q <= 4 * len(codes) * (self.plain + len(self.design.pieces)):
            scores = np.empty((len(labels), q))
            for first, width, places, values in pieces():
                sums = _by_cell(codes * width + places, len(labels) * width, len(codes))(values)
                scores[:, first : first + width] = sums.reshape(-1, width)
            return ByCluster([(labels, scores)])
        columns, values = zip(*((np.broadcast_to(j + at, len(v)), v) for j, _, at, v in pieces()), strict=True)
        where = np.tile(codes, len(values)), np.concatenate(columns)
        return ByCluster([(labels, sparse.csr_array((np.concatenate(values), where), (len(labels), q)))])


@dataclass(frozen=True)
class ByCluster:
    """A row of sums for each cluster, in parts that may share clusters. Parts are merged when they pile up."""

    parts: list[tuple[pd.Index, Any]]  # labels, and a dense or sparse matrix

    def __add__(self, other: "ByCluster") -> "ByCluster":
        both = ByCluster(self.parts + other.parts)
        piled = sum(scores.size for _, scores in both.parts) > 3 * both.parts[0][1].size + 2**20
        return ByCluster([both.merged()]) if piled else both

    def merged(self) -> tuple[pd.Index, Any]:
        codes, labels = pd.factorize(self.parts[0][0].append([labels for labels, _ in self.parts[1:]]))
        members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        parts = [scores for _, scores in self.parts]
        if all(isinstance(scores, np.ndarray) for scores in parts):
            return labels, members @ np.vstack(parts)
        return labels, members @ sparse.vstack(list(map(sparse.csr_array, parts)), format="csr")


def _look_up(table: Array, cell: Array | None) -> Any:
    return table[0] if cell is None else table.take(cell, mode="wrap")


def _key(s: int, t: int, a: int, b: int) -> tuple[int, int, int, int]:
    return s, t, min(a, b), max(a, b)
