"""X'WX and its inverse, for an X with wide categories.

The dummies of one category share no row, so their block of X'WX is diagonal. The widest category's is eliminated
first, at no cost. What that leaves of the next block, its Schur complement, has one Cholesky factor, and so on.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from course_lib._engine.threads import BLAS
from course_lib._formula.rows import Array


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

    def forward(self, v: Array) -> Array:
        return (v.T / np.sqrt(self.d)).T

    back = forward

    @property
    def inverse_diagonal(self) -> Array:
        return 1 / self.d


@dataclass
class Gram:
    """The symmetric matrix [[K, B], [B', inner]]. With L L' for it, `forward` solves with L, and `back` with L'."""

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
        return np.concatenate([self.K @ v[:k] + self.B @ v[k:], self.B.T @ v[:k] + self.inner @ v[k:]])

    def diagonal(self) -> Array:
        return np.concatenate([self.K.diagonal(), self.inner.diagonal()])

    def take(self, index: Array) -> "Gram | Diagonal":
        """The rows and columns of `index`, which is in order. They must all be those of wide categories."""
        own, rest = index[index < len(self.K)], index[index >= len(self.K)] - len(self.K)
        inner = self.inner.take(rest)
        return Gram(self.K.take(own), self.B[_run(own)][:, _run(rest)], inner) if len(own) else inner

    @cached_property
    def _H(self) -> Array:
        return self.inner.forward(self.B.T)

    def _schur(self) -> Array:
        """The upper half of K - B inner^-1 B'."""
        K = np.array(self.K).T
        return blas.dsyrk(-1.0, self._H, 1.0, K, trans=1, overwrite_c=True) if self.B.size else K

    @cached_property
    def _root(self) -> Array | None:
        if self.B.size and self.inner.singular:
            return None
        with BLAS.all_threads_for(len(self.K)):
            root, failed = lapack.dpotrf(self._schur(), overwrite_a=True)
        return None if failed or not np.isfinite(root.diagonal()).all() else root

    @property
    def singular(self) -> bool:
        """Whether so many rows have lost their weight that the equations have no one solution."""
        return self._root is None

    def dependent(self) -> Array:
        """Some columns that the others explain, or nearly, if there are any."""
        if len(found := self.inner.dependent()):
            return found + len(self.K)
        scale = np.sqrt(np.maximum(self.K.diagonal(), 1e-300))
        if self._root is not None and (self._root.diagonal() > 1e-4 * scale).all():
            return found
        _, pivots, rank = pivoted_root(self._schur(), scale, 1e-8)
        return pivots[rank:]

    def solve(self, v: Array) -> Array:
        """The b for which X'WX b = v."""
        return self.back(self.forward(v)) if self.B.size else lapack.dpotrs(self._root, v)[0]

    def forward(self, v: Array) -> Array:
        rest = self.inner.forward(v[len(self.K) :])
        return np.concatenate([lapack.dtrtrs(self._root, v[: len(self.K)] - self._H.T @ rest, trans=1)[0], rest])

    def back(self, v: Array) -> Array:
        first = lapack.dtrtrs(self._root, v[: len(self.K)])[0]
        return np.concatenate([first, self.inner.back(v[len(self.K) :] - self._H @ first)])

    def factor(self) -> tuple[Array, Array]:
        """The two blocks of the F for which the inverse is F F', plus the inverse of `inner` in its corner."""
        first = lapack.dtrtri(self._root)[0]
        return first, self.inner.back(blas.dtrmm(-1.0, first, self._H, side=1)) if self.B.size else self.B.T

    @cached_property
    def inverse_diagonal(self) -> Array:
        with BLAS.all_threads_for(len(self.K)):
            first, rest = (np.einsum("ij,ij->i", block, block) for block in self.factor())
        return np.concatenate([first, rest + self.inner.inverse_diagonal])

    def inverse(self) -> "Inverse":
        return Inverse(self, 1.0)


@dataclass
class Inverse:
    """A multiple of a `Gram`'s inverse. Its entries are many, so only those that are asked for are computed."""

    gram: Gram
    scale: float
    __array_ufunc__ = None  # so that a NumPy number times this is left to __rmul__

    def __rmul__(self, scale: float) -> "Inverse":
        return Inverse(self.gram, scale * self.scale)

    def __matmul__(self, v: Array) -> Array:
        return self.scale * self.gram.solve(v)


def pivoted_root(upper: Array, scale: Array, tolerance: float) -> tuple[Array, Array, int]:
    """A Cholesky factor that takes the columns in the order of `pivots`, and stops at `rank`.

    By then, less than `tolerance` times its `scale` squared is left of each column's diagonal entry.
    """
    root, pivots, rank, _ = lapack.dpstrf(upper / scale / scale[:, None], tol=tolerance)
    return root, pivots - 1, rank if root[0, 0] ** 2 > tolerance else 0  # LAPACK does not test the first


def _run(index: Array) -> Array | slice:
    """An index without gaps as a slice, which copies nothing."""
    return slice(index[0], index[-1] + 1) if len(index) and index[-1] - index[0] < len(index) else index
