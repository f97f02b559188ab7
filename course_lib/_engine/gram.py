"""X'WX and its equations, for an X with wide categories.

The dummies of one category share no row, so their block of X'WX is diagonal. The widest category's is eliminated
first, at no cost. What that leaves of the next block, its Schur complement, has one Cholesky factor, and so on.
Where two very wide categories are well mixed, a few conjugate gradients put that factor off until it is needed.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from course_lib._engine.inverse import Inverse
from course_lib._engine.threads import BLAS
from course_lib._formula.rows import Array

LEVELS_PER_SOLVE = 400  # a Cholesky factor costs as much as several runs of conjugate gradients for each so many levels


@dataclass
class Diagonal:
    """A diagonal matrix, with the methods of a `Gram`."""

    d: Array

    def __len__(self) -> int:
        return len(self.d)

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return np.diag(self.d)

    def __matmul__(self, v: Array) -> Array:
        return (self.d * v.T).T

    def diagonal(self) -> Array:
        return self.d

    def take(self, index: Array) -> "Diagonal":
        return Diagonal(self.d[index])

    def dependent(self) -> Array:
        return np.flatnonzero(~(self.d > 0))

    @property
    def singular(self) -> bool:
        return not (self.d > 0).all()

    def solve(self, v: Array) -> Array:
        return (v.T / self.d).T

    def factors(self) -> list[tuple[Array, Array]]:
        return []


@dataclass
class Gram:
    """The symmetric matrix [[K, B], [B', inner]]."""

    K: Array | Diagonal
    B: Array
    inner: "Gram | Diagonal"

    def __len__(self) -> int:
        return sum(self.B.shape)

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        K = np.array(self.K)
        return np.block([[K, self.B], [self.B.T, np.asarray(self.inner)]]) if len(self.inner) else K

    def __matmul__(self, v: Array) -> Array:
        if (k := len(self.K)) == len(v):
            return self.K @ v
        return np.concatenate([self.K @ v[:k] + _times(self.B, v[k:]), _times(self.B.T, v[:k]) + self.inner @ v[k:]])

    def diagonal(self) -> Array:
        return np.concatenate([self.K.diagonal(), self.inner.diagonal()])

    @property
    def widest(self) -> Diagonal:
        return self.inner if isinstance(self.inner, Diagonal) else self.inner.widest

    def take(self, index: Array) -> "Gram | Diagonal":
        """The rows and columns of `index`, which is in order. They must all be those of wide categories."""
        own, rest = index[index < len(self.K)], index[index >= len(self.K)] - len(self.K)
        inner = self.inner.take(rest)
        return Gram(self.K.take(own), self.B[run(own)][:, run(rest)], inner) if len(own) else inner

    @cached_property
    def _H(self) -> Array:
        return self.inner.solve(self.B.T)

    def _schur(self) -> Array:
        """At least the upper half of K - B inner^-1 B'."""
        K = np.array(self.K).T
        if not self.B.size:
            return K
        if isinstance(self.inner, Gram):
            return K - self.B @ self._H
        return blas.dsyrk(-1.0, (self.B / np.sqrt(self.inner.d)).T, 1.0, K, trans=1, overwrite_c=True)

    @cached_property
    def _root(self) -> Array | None:
        if self.B.size and self.inner.singular:
            return None
        with BLAS.all_threads_for(len(self.K)):
            root, failed = lapack.dpotrf(self._schur(), overwrite_a=True)
        return None if failed or not np.isfinite(root.diagonal()).all() else root

    def _iterated(self, v: Array, tolerance: float) -> Array | None:
        """The Schur complement's solution for v by conjugate gradients, if they soon find it."""
        from scipy.sparse import linalg  # which is slow to import

        def operator(product: Any) -> Any:
            return linalg.LinearOperator((len(v), len(v)), product, dtype=float)

        schur, d = operator(lambda x: self.K @ x - self.B @ self.inner.solve(x @ self.B)), self.K.diagonal()
        x, failed = linalg.cg(schur, v, rtol=tolerance, maxiter=25, M=operator(lambda x: x / d))
        return None if failed else x

    @cached_property
    def _is_well_mixed(self) -> bool:
        """Whether this is the block of two very wide categories, and far from singular.

        With no negative weights, their Schur complement S has nothing positive beside its diagonal. If such a matrix
        takes a positive x to a positive S x, it is positive definite, and the size of x bounds that of its inverse.
        """
        two = isinstance(self.K, Diagonal) and isinstance(self.inner, Diagonal)
        if not two or len(self.K) < 2 * LEVELS_PER_SOLVE or self.inner.singular or not self.B.min() >= 0:
            return False
        d = self.K.diagonal()
        x = self._iterated(d, d.min() / np.linalg.norm(d) / 2) if d.min() > 0 else None  # so that S x > d / 2
        return x is not None and bool(x.min() > 0 and x.max() < 1e6)

    @property
    def singular(self) -> bool:
        """Whether so many rows have lost their weight that the equations have no one solution."""
        return not self._is_well_mixed and self._root is None

    def dependent(self) -> Array:
        """Some columns that the others explain, or nearly, if there are any."""
        if len(found := self.inner.dependent()) or self._is_well_mixed:
            return found + len(self.K)
        scale = np.sqrt(np.maximum(self.K.diagonal(), 1e-300))
        if self._root is not None and (self._root.diagonal() > 1e-4 * scale).all():
            return found
        _, pivots, rank = pivoted_root(self._schur(), scale, 1e-8)
        return pivots[rank:]

    def solve(self, v: Array) -> Array:
        """The b for which X'WX b = v."""
        if not self.B.size:
            return self._solve_schur(v)
        rest = self.inner.solve(v[len(self.K) :])
        first = self._solve_schur(v[: len(self.K)] - _times(self.B, rest))
        moved = self._H @ first if isinstance(self.inner, Gram) else self.inner.solve(_times(self.B.T, first))
        return np.concatenate([first, rest - moved])

    def _solve_schur(self, v: Array) -> Array:
        if "_root" not in vars(self) and v.size * LEVELS_PER_SOLVE <= len(v) ** 2 and self._is_well_mixed:
            if v.ndim == 2:
                return np.column_stack([self._solve_schur(column) for column in v.T])
            if (x := self._iterated(v, 1e-14)) is not None:
                return x
        return lapack.dpotrs(self._root, v)[0]

    def factors(self) -> list[tuple[Array, Array]]:
        """The F for which the inverse is F F', plus that of the widest category's diagonal in its corner.

        Each pair is the upper and lower part of some columns of F, below any zeros.
        """
        first = lapack.dtrtri(self._root)[0]
        rest = blas.dtrmm(-1.0, first, self._H, side=1) if self.B.size else self.B.T
        return [(first, rest), *self.inner.factors()]

    def inverse(self) -> Inverse:
        return Inverse(self)


def pivoted_root(upper: Array, scale: Array, tolerance: float) -> tuple[Array, Array, int]:
    """A Cholesky factor that takes the columns in the order of `pivots`, and stops at `rank`.

    By then, less than `tolerance` times its `scale` squared is left of each column's diagonal entry.
    """
    root, pivots, rank, _ = lapack.dpstrf(upper / scale / scale[:, None], tol=tolerance)
    return root, pivots - 1, rank if root[0, 0] ** 2 > tolerance else 0  # LAPACK does not test the first


def inverse_form(v: Array, V: Array) -> float:
    """v' V^-1 v for a covariance V, or NaN if that has no inverse."""
    if not (V.diagonal() > 0).all():
        return np.nan
    root, pivots, rank = pivoted_root(V, scale := np.sqrt(V.diagonal()), 1e-11)
    return np.sum(lapack.dtrtrs(root, (v / scale)[pivots], trans=1)[0] ** 2) if rank == len(v) else np.nan


def _times(B: Array, v: Array) -> Array:
    """B @ v. For a large B and a few columns, BLAS is twice as fast this way round."""
    return (v.T @ B.T).T


def run(index: Array) -> Array | slice:
    """An index without gaps as a slice, which copies nothing."""
    return slice(index[0], index[-1] + 1) if len(index) and index[-1] - index[0] < len(index) else index
