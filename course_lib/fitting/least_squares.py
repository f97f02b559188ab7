"""Weighted least squares from sums: Z'WZ and Z'u, and the columns of X that they can tell apart.

A dummy column times anything is the sum of that thing over the rows of one level. So every entry of Z'WZ
that involves a category is a sum by cell, which one sweep over the rows finds for all cells at once.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr, qr_delete, solve_triangular
from scipy.sparse import csc_array

from course_lib.fitting.design import BLOCK_ROWS, ONE, Block, Design

Array = np.ndarray
Sums = dict[Any, Any]


def add(total: Sums, more: Sums) -> Sums:
    """Sums add: those of a table are the sums of those of its chunks. Updates and returns `total`."""
    for key, value in more.items():
        total[key] = total[key] + value if key in total else value
    return total


def times(*factors: Any) -> Any:
    """The product of those factors that are neither None nor the number 1, or None if there are none."""
    product = None
    for factor in factors:
        if factor is not None and not (isinstance(factor, float) and factor == 1):
            product = factor if product is None else product * factor
    return product


_ONES, _ROWS = np.ones(BLOCK_ROWS), np.arange(BLOCK_ROWS + 1, dtype=np.int32)


def _by_cell(cell: Array | None, size: int, values: Array | None, rows: int) -> Array:
    """The sum of the values, or the number of rows, in each cell: `np.bincount(cell, values, size)`.

    `bincount` holds Python's lock for most of its work, so threads would wait for each other. The row sums of a
    sparse matrix with one entry a column are the same numbers, and need no lock.
    """
    values = _ONES[:rows] if values is None else values
    if cell is None:
        return values.sum(keepdims=True)
    if rows < 2**15:  # too few to repay setting up the matrix
        return np.bincount(cell, values, size)
    return csc_array((values, cell, _ROWS[: rows + 1]), shape=(size, rows)) @ _ONES[:rows]


class CrossProducts:
    """Collects the sums of a design block by block, and arranges their totals as Z'WZ and Z'u."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.sizes = [design.size(bundle) for bundle in design.bundles]
        self.pairs = list(combinations_with_replacement(sorted(design.pieces, key=lambda p: p.bundle), 2))
        self.sides = sorted({(piece.bundle, piece.number) for piece in design.pieces})
        # (s, t, a, b) is the sum of w * a * b for each cell of bundle s crossed with bundle t.
        keys = {_key(left.bundle, right.bundle, left.number, right.number) for left, right in self.pairs}
        keys |= {_key(s, s, a, b) for s, a in self.sides for b in range(design.plain)}
        # A bundle's own sums are the margins of any cross-tab that it is part of.
        crossed = [key for key in sorted(keys) if key[0] != key[1]]
        self.margins = {(key[side], key[side], *key[2:]): (key, 1 - side) for key in crossed for side in (0, 1)}
        self.keys = sorted(keys - self.margins.keys())

    def gram_sums(self, block: Block, w: Array | None) -> Sums:
        """The sums behind Z'WZ. Weights of None are all 1."""
        plain = block.numbers[: self.design.plain]
        rooted = plain if w is None else plain * np.sqrt(w)
        sums: Sums = {"plain": np.dot(rooted, rooted.T)}
        cells: dict[tuple[int, int], Any] = {(s, s): cell for s, cell in enumerate(block.cells)}
        for s, t, a, b in self.keys:
            if (s, t) not in cells:
                cells[s, t] = cells[s, s] * self.sizes[t] + cells[t, t]
            values = times(w, *(block.numbers[k] for k in (a, b) if k != ONE))
            size = self.sizes[s] * (self.sizes[t] if s != t else 1)
            sums[s, t, a, b] = _by_cell(cells[s, t], size, values, len(block.y))
        return sums

    def score_sums(self, block: Block, u: Array) -> Sums:
        """The sums behind Z'u."""
        sums: Sums = {"plain score": block.numbers[: self.design.plain] @ u}
        for s, a in self.sides:
            sums[s, a] = _by_cell(block.cells[s], self.sizes[s], u if a == ONE else u * block.numbers[a], len(u))
        return sums

    def gram(self, sums: Sums) -> Array:
        """Z'WZ."""
        q, plain = self.design.width, self.design.plain
        sums = sums | {
            own: sums[key].reshape(self.sizes[key[0]], -1).sum(axis) for own, (key, axis) in self.margins.items()
        }
        half = np.zeros((q, q))  # Z'WZ is half + half'
        half[:plain, :plain] = sums["plain"] / 2
        for left, right in self.pairs:
            table = sums[_key(left.bundle, right.bundle, left.number, right.number)] / (2 if left is right else 1)
            rows = left.columns if left.bundle == right.bundle else left.columns[:, None]
            np.add.at(half.ravel(), (rows * q + right.columns).ravel(), table)
        for piece in self.design.pieces:
            for b in range(plain):
                half[b] += np.bincount(piece.columns, sums[_key(piece.bundle, piece.bundle, piece.number, b)], q)
        return half + half.T

    def score(self, sums: Sums) -> Array:
        """Z'u."""
        score = np.zeros(self.design.width)
        score[: self.design.plain] = sums["plain score"]
        for piece in self.design.pieces:
            score += np.bincount(piece.columns, sums[piece.bundle, piece.number], len(score))
        return score


def _key(s: int, t: int, a: int, b: int) -> tuple[int, int, int, int]:
    return s, t, min(a, b), max(a, b)


@dataclass(frozen=True)
class Basis:
    """Orthonormal columns Z B that span the same space as X. With X[:, kept] = Z B R, theta = R beta."""

    kept: list[int]
    B: Array
    R: Array
    unseen: Array  # a row is like none of the fit's if its product with this is not zero


def orthonormal_basis(gram: Array, M: Array, constant: Array) -> Basis:
    """Find the columns of X = Z M that the earlier ones do not already explain, from Z'WZ alone.

    A pivoted Cholesky factor C, with C'C = Z'WZ, stands in for the data: C M has at most as many rows as Z
    has columns, but the same cross-products as X. Going through it from the left, as R does, a column is
    aliased if less than 1e-7 of its spread, or 1e-11 of its size, is new.
    """
    scale = np.sqrt(np.diag(gram))
    scale[scale == 0] = 1
    factor, pivots, rank, _ = lapack.dpstrf(gram / np.outer(scale, scale), tol=1e-11)
    C = np.triu(factor)[:rank, np.argsort(pivots)] * scale
    X, ones = C @ M, C @ constant
    spread = np.linalg.norm(X - np.outer(ones, ones @ X / (ones @ ones)), axis=0)
    least = np.maximum(1e-7 * spread, 1e-11 * np.linalg.norm(X, axis=0))
    kept = np.flatnonzero(least > 0).tolist()
    if not kept:
        raise ValueError("Every column of the model is zero, so there is nothing to fit: add an intercept.")
    R = qr(X[:, kept], mode="r", check_finite=False)[0]
    Q = np.eye(len(R), order="F")
    while len(weak := np.flatnonzero(np.abs(np.diag(R)) < least[kept[: len(R)]])):
        Q, R = qr_delete(Q, R, int(weak[0]), which="col", overwrite_qr=True, check_finite=False)
        del kept[weak[0]]
    kept = kept[: len(R)]
    R = R[: len(kept), : len(kept)]
    B = solve_triangular(R, M[:, kept].T, trans="T", check_finite=False).T
    # Mix the aliased columns, and remove what the others explain: the rest is zero on the fit's own rows.
    mix = np.cos(np.arange(M.shape[1])) / np.where(least > 0, 1e7 * least / np.linalg.norm(ones), 1)
    mix[kept] = 0
    return Basis(kept, B, R, M @ mix - B @ (B.T @ (gram @ (M @ mix))))
