"""Z'u within each cluster: a matrix with a row for each, which is sparse if the clusters are many."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course_lib._engine.design import Block, Design
from course_lib._engine.sums import by_cell, look_up, times
from course_lib._formula.rows import Array, Labels


@dataclass(frozen=True)
class ByCluster:
    """The rows of sums, in parts that may share clusters. Parts are merged when they pile up."""

    parts: list[tuple[pd.Index, Any]]  # labels, and a dense or sparse matrix

    @classmethod
    def of(cls, design: Design, blocks: list[tuple[Block, Array, Labels]]) -> "ByCluster":
        """From the blocks of one chunk, each with its u and its clusters."""
        codes, labels = np.concatenate([x.codes for _, _, x in blocks], dtype=np.int32), pd.Index(blocks[0][2].levels)
        used = np.bincount(codes, minlength=len(labels)) > 0
        if not used.all():
            codes, labels = (used.cumsum(dtype=np.int32) - 1).take(codes), labels[used]

        def pieces() -> Iterator[tuple[int, int, Any, Array]]:
            """The first column of each piece of Z, its width, each row's place in it, and each row's z times u."""
            for s, a, columns in [(0, b, np.array([b])) for b in range(design.plain)] + design.pieces:
                level = (columns - columns[0]).astype(np.int32)
                places = 0 if len(level) == 1 else np.concatenate([look_up(level, b.cells[s]) for b, _, _ in blocks])
                yield columns[0], level[-1] + 1, places, np.concatenate([times(u, b, a) for b, u, _ in blocks])

        if len(labels) * design.width <= 4 * len(codes) * (design.plain + len(design.pieces)):
            scores = np.empty((len(labels), design.width))
            for first, width, places, values in pieces():
                sums = by_cell(codes * width + places, len(labels) * width, len(codes), values)()
                scores[:, first : first + width] = sums.reshape(-1, width)
            return cls([(labels, scores)])
        columns, values = zip(*((np.broadcast_to(j + at, len(v)), v) for j, _, at, v in pieces()), strict=True)
        where = np.tile(codes, len(values)), np.concatenate(columns)
        return cls([(labels, sparse.csr_array((np.concatenate(values), where), (len(labels), design.width)))])

    def __add__(self, other: "ByCluster") -> "ByCluster":
        both = ByCluster(self.parts + other.parts)
        piled = sum(scores.size for _, scores in both.parts) > 3 * both.parts[0][1].size + 2**20
        return ByCluster([both._merged()]) if piled else both

    def _merged(self) -> tuple[pd.Index, Any]:
        codes, labels = pd.factorize(self.parts[0][0].append([labels for labels, _ in self.parts[1:]]))
        members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        parts = [scores for _, scores in self.parts]
        if all(isinstance(scores, np.ndarray) for scores in parts):
            return labels, members @ np.vstack(parts)
        return labels, members @ sparse.vstack(list(map(sparse.csr_array, parts)), format="csr")

    def squares(self) -> tuple[Any, int]:
        """The matrix's transpose times itself, and the number of clusters."""
        labels, S = self._merged()
        if isinstance(S, np.ndarray):
            return S.T @ S, len(labels)
        if S.nnz < 0.05 * S.shape[0] * S.shape[1]:
            return (S.T @ S).tocsr(), len(labels)
        parts = (S[i : i + 2**14].toarray() for i in range(0, len(labels), 2**14))
        return sum((part.T @ part for part in parts), np.zeros(())), len(labels)
