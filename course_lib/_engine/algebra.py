"""From Z'WZ to the columns of X that can be estimated, and to the equations that a fit solves.

A fit works with columns that give the same predictions as X, but are orthonormal under its first weights.
The dummies of one wide category come first. They share no row, so their block of X'WX stays diagonal, and
the cost of a fit does not grow with the cube of their number.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr_delete

from course_lib._engine.design import Design
from course_lib._engine.sums import Bordered
from course_lib._formula.rows import Array


@dataclass(frozen=True)
class Inverse:
    """A symmetric matrix: `factor` times its transpose, with `diagonal` added to the start of its own."""

    diagonal: Array
    factor: Array
    __array_ufunc__ = None  # so that a NumPy number times this is left to __rmul__

    def __rmul__(self, scale: float) -> "Inverse":
        return Inverse(scale * self.diagonal, np.sqrt(scale) * self.factor)


@dataclass(frozen=True)
class Map:
    """A matrix that scales the first entries of a vector into the places `index`, and has `dense` for the rest."""

    index: Array
    scale: Array
    dense: Array

    def __matmul__(self, v: Array) -> Array:
        out = self.dense @ v[len(self.index) :]
        if len(self.index):
            out[self.index] += (self.scale * v[: len(self.index)].T).T
        return out

    def transposed(self, v: Array) -> Array:
        return np.concatenate([(self.scale * v[self.index].T).T, self.dense.T @ v])

    def covariance(self, V: Array | Inverse) -> Array:
        """This times V times its transpose."""
        if isinstance(V, np.ndarray):
            return self @ (self @ V).T
        out = (factor := self @ V.factor) @ factor.T
        out[self.index, self.index] += self.scale**2 * V.diagonal
        return out

    def variances(self, V: Array | Inverse) -> Array:
        """The diagonal of that."""
        if isinstance(V, np.ndarray):
            a = len(self.index)
            out = np.sum(self.dense * (self.dense @ V[a:, a:]), axis=1)
            crossed = np.sum(self.dense[self.index] * V[:a, a:], axis=1)
            out[self.index] += self.scale * (2 * crossed + self.scale * V.diagonal()[:a])
            return np.maximum(out, 0)
        out = np.sum((self @ V.factor) ** 2, axis=1)
        out[self.index] += self.scale**2 * V.diagonal
        return out


@dataclass(frozen=True)
class Gram:
    """X'WX, as the blocks [[diag(d), C], [C', K]]."""

    d: Array
    C: Array
    K: Array

    @cached_property
    def _root(self) -> Array | None:
        if not (self.d > 0).all():
            return None
        root, failed = lapack.dpotrf(self.K - self.C.T @ (self.C / self.d[:, None]) if len(self.d) else self.K)
        return None if failed or not np.isfinite(root.diagonal()).all() else root

    @property
    def singular(self) -> bool:
        """Whether so many rows have lost their weight that the equations have no one solution."""
        return self._root is None

    def solve(self, v: Array) -> Array:
        """The b for which X'WX b = v."""
        if not (a := len(self.d)):
            return lapack.dpotrs(self._root, v)[0]
        first = (v[:a].T / self.d).T
        rest = lapack.dpotrs(self._root, v[a:] - self.C.T @ first)[0]
        return np.concatenate([first - (self.C / self.d[:, None]) @ rest, rest])

    def inverse(self) -> Inverse:
        root = lapack.dtrtri(self._root)[0]
        return Inverse(1 / self.d, np.concatenate([-(self.C / self.d[:, None]) @ root, root]))

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return np.block([[np.diag(self.d), self.C], [self.C.T, self.K]])


@dataclass(frozen=True)
class ClusterSums:
    """A matrix with a row for each cluster, held as S @ to_z, where S may be sparse."""

    S: Any
    to_z: Map

    def __len__(self) -> int:
        return self.S.shape[0]

    def gram(self) -> Array:
        """Its transpose times itself."""
        if isinstance(S := self.S, np.ndarray):
            products = S.T @ S
        elif S.nnz < 0.05 * S.shape[0] * S.shape[1]:
            products = (S.T @ S).toarray()
        else:
            parts = (S[i : i + 2**14].toarray() for i in range(0, len(self), 2**14))
            products = reduce(np.add, (part.T @ part for part in parts))
        return self.to_z.transposed(self.to_z.transposed(products).T)


@dataclass(frozen=True)
class Basis:
    """The columns that a fit works with. Its coefficients lead `to_z` and `to_x`, with zeros for `aliased` columns."""

    to_z: Map
    to_x: Map
    aliased: Array
    size: Array  # of each column of X
    unseen: Array  # a row of Z is like none of the fit's if its product with this is not zero

    def gram(self, G: Bordered) -> Gram:
        index, scale, B = self.to_z.index, self.to_z.scale, self.to_z.dense
        GB = G @ B
        return Gram(G.diagonal[index - len(G.border)] * scale**2, GB[index] * scale[:, None], B.T @ GB)


def find_basis(design: Design, G: Bordered) -> Basis:
    """Find the columns of X that the earlier ones do not already explain, from Z'WZ alone.

    Taking the dummies first gives R's choice if R would keep them all. Those that an aliased column shows to be
    in doubt go back to their place in the order.
    """
    dummies, cells = design.dummies()
    sure = G.diagonal[cells - design.narrow] > 0
    sure[-1:] &= len(dummies) < len(design.columns)  # so that some dense column remains
    while True:
        basis, doubtful = _basis(design, G, dummies[sure], cells[sure])
        if not doubtful:
            return basis
        sure[np.flatnonzero(sure)[doubtful]] = False


def _basis(design: Design, G: Bordered, dummies: Array, cells: Array) -> tuple[Basis, list[int]]:
    """A pivoted Cholesky factor of Z'WZ stands in for the data: it has few rows, but the same cross-products.

    Going through X from the left, as R does, a column is aliased if less than 1e-7 of its spread, or 1e-11 of its
    size, is new.
    """
    p, others, rest = len(design.columns), _all_but(dummies, len(design.columns)), _all_but(cells, design.width)
    M = np.column_stack([design.M(others), design.constant])
    d, products = G.diagonal[cells - design.narrow], G.columns(rest[design.narrow :])
    by_cell, within = products[cells] / d[:, None], products[rest]
    scale = np.sqrt(within.diagonal())
    parts = scale @ np.abs(M[rest, :-1])  # a column that is far smaller than these is only their rounding
    scale[scale == 0] = 1
    within -= products[cells].T @ by_cell
    factor, pivots, rank, _ = lapack.dpstrf(within / scale / scale[:, None], tol=1e-11)
    means = M[cells] + by_cell @ M[rest]
    new = (np.triu(factor)[:rank, pivots.argsort()] * scale) @ M[rest]
    whole = np.concatenate([np.sqrt(d)[:, None] * means, new])
    X, ones = whole[:, :-1], whole[:, -1]
    spread = np.sqrt(np.sum((X - ones[:, None] * (ones @ X / (ones @ ones))) ** 2, axis=0))
    size = np.sqrt(np.sum(X**2, axis=0))
    least = np.maximum(1e-7 * spread, np.maximum(1e-11 * size, 1e-13 * parts))
    kept, R = _from_the_left(new[:, :-1], least)
    if not kept and len(dummies):
        return None, [len(dummies) - 1]  # type: ignore[return-value]
    if not kept:
        raise ValueError("Every column of the model is zero, so there is nothing to fit: add an intercept.")
    B, T = np.zeros((design.width, len(kept))), np.zeros((p, len(kept)))
    B[rest] = lapack.dtrtrs(R, M[rest][:, kept].T, trans=1)[0].T
    B[cells] = -by_cell @ B[rest]
    T[others[kept]] = lapack.dtrtri(R)[0]
    T[dummies] = -means[:, kept] @ T[others[kept]]
    to_z, to_x = Map(cells, 1 / np.sqrt(d), B), Map(dummies, 1 / np.sqrt(d), T)
    sizes, aliased, unseen = np.empty(p), _all_but(kept, len(others)), np.zeros(design.width)
    doubtful: list[int] = []
    sizes[dummies], sizes[others] = np.sqrt(d), size
    if len(aliased):
        explained = to_z.transposed(G @ M[:, aliased])
        for j, shares in zip(aliased, np.abs((to_x @ explained)[dummies].T) * np.sqrt(d), strict=True):
            shares[doubtful] = 0
            doubtful += np.flatnonzero((shares > least[j]) & (dummies > others[j]))[-1:].tolist()
        # Mix the aliased columns, and remove what the others explain: the rest is zero on the fit's own rows.
        mix = np.cos(aliased) / np.where(size > least, 1e7 * least / np.sqrt(ones @ ones), 1)[aliased]
        unseen = M[:, aliased] @ mix - to_z @ (explained @ mix)
    return Basis(to_z, to_x, others[aliased], sizes, unseen), doubtful


def _from_the_left(X: Array, least: Array) -> tuple[list[int], Array]:
    """The columns of which more than `least` is new, and the R of their QR decomposition."""
    kept = np.flatnonzero(np.sum(X**2, axis=0) > least**2).tolist()
    if not kept:
        return kept, X
    R = np.triu(lapack.dgeqrf(X[:, kept], lwork=64 * len(kept))[0])
    Q = np.eye(len(R), order="F")
    while len(weak := np.flatnonzero(np.abs(R.diagonal()) < least[kept[: len(R)]])):
        Q, R = qr_delete(Q, R, int(weak[0]), which="col", overwrite_qr=True, check_finite=False)
        del kept[weak[0]]
    kept = kept[: len(R)]
    return kept, R[: len(kept), : len(kept)]


def _all_but(some: Array | list[int], count: int) -> Array:
    wanted = np.ones(count, bool)
    wanted[some] = False
    return wanted.nonzero()[0]
