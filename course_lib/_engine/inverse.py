"""The covariance of beta, kept as the matrices that it comes from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from course_lib._engine.threads import BLAS
from course_lib._formula.rows import Array

if TYPE_CHECKING:
    from course_lib._engine.basis import Map
    from course_lib._engine.gram import Gram


@dataclass
class Inverse:
    """A multiple of a `Gram`'s inverse or, with some `meat`, of inverse @ meat @ inverse.

    Its entries are many, so only those that are asked for are computed.
    """

    gram: "Gram"
    scale: float = 1.0
    meat: "Gram | None" = None
    __array_ufunc__ = None  # so that a NumPy number times this is left to __rmul__

    def around(self, meat: "Gram") -> "Inverse":
        return Inverse(self.gram, self.scale**2, meat)

    def __rmul__(self, scale: float) -> "Inverse":
        return Inverse(self.gram, scale * self.scale, self.meat)

    def __matmul__(self, v: Array) -> Array:
        solved = self.gram.solve(v)
        return self.scale * (solved if self.meat is None else self.gram.solve(self.meat @ solved))

    def variances(self, T: "Map") -> Array:
        """The diagonal of T times this times T's transpose."""
        p, m = len(self.gram), len(self.gram) - len(self.gram.widest)
        own = np.concatenate([np.zeros(m), 1 / self.gram.widest.d])  # the inverse is F F' + diag(own)
        with BLAS.one_thread(), BLAS.all_threads_for(m):
            blocks = self.gram.factors()
            if self.meat is None:
                for upper, lower in blocks[1:]:  # T only moves these rows
                    own[-len(upper) - len(lower) :] += np.concatenate([_dots(upper, upper), _dots(lower, lower)])
                TF = T @ np.concatenate(blocks[0])
                return self.scale * (_dots(TF, TF) + T @ own)
            F = np.zeros((p, m))
            for upper, lower in blocks:
                own_rows = slice(p - len(lower) - len(upper), p - len(lower))
                F[own_rows, own_rows], F[own_rows.stop :, own_rows] = upper, lower
            TF, MF = T @ F, self.meat @ F
            crossed = TF @ (F.T @ MF) + T @ (2 * own[:, None] * MF)
        return self.scale * np.maximum(_dots(TF, crossed) + T @ (own**2 * self.meat.diagonal()), 0)


def _dots(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->i", A, B)
