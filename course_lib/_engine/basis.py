"""From Z'WZ to the columns of X that can be estimated, and to the columns that a fit works with.

Those give the same predictions as X. They are the dummies of the wide categories as they are, and before them an
orthonormal basis, under the first weights, of what those dummies leave of the other columns.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr_delete

from course_lib._engine.design import Design
from course_lib._engine.gram import Diagonal, Gram, pivoted_root
from course_lib._engine.inverse import Inverse
from course_lib._formula.rows import Array


@dataclass(frozen=True)
class Map:
    """A matrix whose first columns are `dense`. Each of the others has a single 1, in the row that `index` gives."""

    dense: Array
    index: Array

    def __matmul__(self, v: Array) -> Array:
        out = self.dense @ v[: self.dense.shape[1]]
        if len(self.index):
            out[self.index] += v[self.dense.shape[1] :]
        return out

    def transposed(self, v: Array) -> Array:
        return np.concatenate([self.dense.T @ v, v[self.index]])

    def covariance(self, V: Inverse) -> Array:
        """This times V times its transpose."""
        return self @ (V @ self.transposed(np.eye(len(self.dense))))


@dataclass(frozen=True)
class Basis:
    """The columns that a fit works with. Its coefficients lead `to_z` and `to_x`, with zeros for `aliased` columns."""

    to_z: Map
    to_x: Map
    aliased: Array
    size: Array  # of each column of X
    unseen: Array  # a row of Z is like none of the fit's if its product with this is not zero

    def gram(self, G: Any, wide: Any = None) -> Gram:
        """X'WX from Z'WZ, of which the `wide` dummies' block may be at hand."""
        GB, cells = G @ self.to_z.dense, self.to_z.index
        if wide is None:
            wide = G.take(cells) if len(G.inner) else G.inner
        return Gram(self.to_z.dense.T @ GB, GB[cells].T, wide)


def find_basis(design: Design, G: Gram) -> tuple[Basis, Gram]:
    """Find the columns of X that the earlier ones do not already explain, from Z'WZ alone. Also gives X'WX.

    Taking the dummies first gives R's choice if R would keep them all. Those that explain each other, or that an
    aliased column shows to be in doubt, go back to their place in the order.
    """
    dummies, cells = design.dummies()
    doubtful = [0] if len(dummies) == len(design.columns) else []  # so that some dense column remains
    while True:
        if len(doubtful):
            dummies, cells = np.delete(dummies, doubtful), np.delete(cells, doubtful)
        wide = G.take(cells)
        if not len(doubtful := wide.dependent().tolist()):
            basis, doubtful = _basis(design, G, wide, dummies, cells)
            if basis and not doubtful:
                gram = basis.gram(G, wide)
                gram.B[:] = 0  # but for rounding, which is not worth solving for
                return basis, gram


def _basis(
    design: Design, G: Gram, wide: Gram | Diagonal, dummies: Array, cells: Array
) -> tuple[Basis | None, list[int]]:
    """A pivoted Cholesky factor of Z'WZ stands in for the data: it has few rows, but the same cross-products.

    Going through X from the left, as R does, a column is aliased if less than 1e-7 of its spread, or 1e-11 of its
    size, is new.
    """
    p, others, rest = len(design.columns), _all_but(dummies, len(design.columns)), _all_but(cells, design.width)
    M = np.column_stack([design.M(others), design.constant])
    products = G @ (1.0 * (np.arange(design.width)[:, None] == rest)) if len(cells) else np.asarray(G)
    by_cell, within = wide.solve(products[cells]), products[rest]
    scale = np.sqrt(within.diagonal())
    parts = scale @ np.abs(M[rest, :-1])  # a column that is far smaller than these is only their rounding
    scale[scale == 0] = 1
    root, pivots, rank = pivoted_root(within - products[cells].T @ by_cell, scale, 1e-11)
    # Each column, and last that of ones, is its `means` by the wide dummies plus something `new`.
    means, new = M[cells] + by_cell @ M[rest], (np.triu(root)[:rank, pivots.argsort()] * scale) @ M[rest]
    whole, weighted = np.concatenate([means, new]), np.concatenate([wide @ means, new])
    squares = (whole * weighted).sum(0)
    average = weighted[:, -1] @ whole / squares[-1]
    centred = ((whole - whole[:, -1:] * average) * (weighted - weighted[:, -1:] * average)).sum(0)
    size, spread = np.sqrt(np.abs([squares, centred]))[:, :-1]
    least = np.maximum(1e-7 * spread, np.maximum(1e-11 * size, 1e-13 * parts))
    kept, R = _from_the_left(new[:, :-1], least)
    if not kept and len(dummies):
        return None, [int(dummies.argmax())]
    if not kept:
        raise ValueError("Every column of the model is zero, so there is nothing to fit: add an intercept.")
    B, T = np.zeros((design.width, len(kept))), np.zeros((p, len(kept)))
    B[rest] = lapack.dtrtrs(R, M[rest][:, kept].T, trans=1)[0].T
    B[cells] = -by_cell @ B[rest]
    T[others[kept]] = lapack.dtrtri(R)[0]
    T[dummies] = -means[:, kept] @ T[others[kept]]
    sizes, aliased, unseen = np.empty(p), _all_but(kept, len(others)), np.zeros(design.width)
    sizes[dummies], sizes[others] = np.sqrt(wide.diagonal()), size
    to_z, to_x, doubtful = Map(B, cells), Map(T, dummies), list[int]()
    if len(aliased):
        explained = np.concatenate([B.T @ (G @ M[:, aliased]), means[:, aliased]])
        for j, shares in zip(aliased, np.abs((to_x @ explained)[dummies].T) * sizes[dummies], strict=True):
            shares[doubtful] = 0
            if len(later := np.flatnonzero((shares > least[j]) & (dummies > others[j]))):
                doubtful.append(later[dummies[later].argmax()])
        # Mix the aliased columns, and remove what the others explain: the rest is zero on the fit's own rows.
        mix = np.cos(aliased) / np.where(size > least, 1e7 * least / np.sqrt(squares[-1]), 1)[aliased]
        unseen = M[:, aliased] @ mix - to_z @ (explained @ mix)
    return Basis(to_z, to_x, others[aliased], sizes, unseen), doubtful


def _from_the_left(X: Array, least: Array) -> tuple[list[int], Array]:
    """The columns of which more than `least` is new, and the R of their QR decomposition."""
    kept = np.flatnonzero((X**2).sum(0) > least**2).tolist()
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
