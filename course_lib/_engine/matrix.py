"""The design matrix of a fit in progress. Each question that is put to it takes one pass over the rows."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import numpy as np

from course_lib._engine.basis import find_basis
from course_lib._engine.clusters import ByCluster
from course_lib._engine.design import Block, Design
from course_lib._engine.gram import Gram, run
from course_lib._engine.inverse import Inverse
from course_lib._engine.model import Model, OnBlock
from course_lib._engine.sources import Source, opened
from course_lib._engine.sums import Products, Sums, add
from course_lib._engine.survey import Survey
from course_lib._engine.threads import BLAS, in_threads
from course_lib._formula.formula import Formula, parse
from course_lib._formula.layout import Column, columns_of
from course_lib._formula.rows import Array, Chunk, Rows

HELD_VALUES = 2**24  # a stream of no more numbers than this is read once, and kept
HELD_BLOCKS = 2**22  # likewise for the rows of Z
Blocks = Iterable[tuple[Rows, Block]]


@contextmanager
def design_matrix(
    formula: str | Model, data: Any, family: Any, scope: Mapping[str, Any] = {}, **extras: str | None
) -> Iterator["DesignMatrix"]:
    """X for a formula, or for the terms of an earlier fit, for the length of a `with` block."""
    if not isinstance(formula, str | Model):
        raise ValueError('The formula comes first and is text, and the data second: write lm("y ~ x", data).')
    with opened(data) as source, np.errstate(all="ignore"):
        parsed = parse(formula, source, scope, **extras) if isinstance(formula, str) else formula.design.formula
        yield DesignMatrix(source, parsed, family)


class DesignMatrix:
    """X, with the response, weights and offset of its rows. The `family` says which responses are possible.

    The first call of `sums` settles which columns can be estimated, and the `model` that keeps that. Coefficients
    belong to that model's own columns, and it translates them back.
    """

    model: Model

    def __init__(self, source: Source, formula: Formula, family: Any) -> None:
        self._source, self._formula, self._family = source, formula, family
        self.has_intercept, self.has_clusters = () in formula.terms, "cluster" in formula.expressions
        self._fingerprint: Array | None = None
        self._held, survey = self._hold(), partial(Survey.of, formula, family)
        self._guessed = self._held is None  # If its first rows show every level, a stream needs no survey beforehand.
        if self._held is not None:
            self._lay_out(reduce(Survey.__add__, in_threads(survey, self._held)))
            counted = in_threads(partial(_counted, self._design), self._held)
            step = HELD_BLOCKS // (self._design.count or 1)  # rows of many numbers are worth sharing among threads
            self._held = [part for rows in counted for part in rows.split(step)]
            return
        try:
            self._lay_out(source.head(source.needed(formula.columns), lambda chunk: survey(formula.evaluate(chunk))))
        except ValueError:
            self._guessed = False
            self._lay_out(source.total(formula.columns, lambda chunk: survey(formula.evaluate(chunk))))

    def _hold(self) -> list[Rows] | None:
        source, held, values = self._source, [], 0
        if not (source.in_memory or source.small):
            return None
        for rows in source.each(source.needed(self._formula.columns), self._formula.evaluate):
            held.append(rows)
            if (values := values + rows.n * len(rows.of)) > HELD_VALUES and not source.in_memory:
                return None
        return held

    def _lay_out(self, survey: Survey) -> None:
        levels = survey.levels(self._family, unused=self._guessed)
        self._survey, self._expanded = survey, self._formula.expand(Rows(survey.sample, 0))
        self._use(levels, columns_of(self._formula, self._expanded, levels))

    def _use(self, levels: dict, columns: list[Column]) -> None:
        self._design = Design(
            self._formula, levels, columns, self._expanded, np.inf if self._guessed else self._survey.n
        )
        self._products = Products(self._design)
        self._blocks: list | None = None

    def with_terms(self, terms: Iterable[tuple[int, ...]]) -> "DesignMatrix":
        """The same rows, with the columns of only these terms. The intercept is the empty term."""
        other, wanted = copy.copy(self), set(terms)
        other._use(self._design.levels, [column for column in self._design.columns if column.term in wanted])
        return other

    @property
    def n(self) -> int:
        """The rows that count. For a stream, it is known after the first `sums`."""
        return self._survey.weighted

    @property
    def n_dropped(self) -> int:
        return self._survey.dropped

    @property
    def sample(self) -> Rows:
        """The response, weights and offset of a few thousand of the rows."""
        of: dict = {key: x for key, x in self._survey.sample.items() if isinstance(key, str)}
        return self._design.encode(Rows(of, len(of["y"])))

    @property
    def ones(self) -> Array:
        """The beta for which X @ beta is as near to 1 as it can come."""
        G, gram = self._first
        return gram.solve(self.model.basis.to_z.transposed(G @ self._design.constant))

    def sums(self, function: Callable, beta: Array | None = None, V: Inverse | None = None) -> tuple[Gram, Array, Sums]:
        """X'WX, X'u and other sums over all the rows.

        `function(rows, eta)` is called with some rows at a time, where eta = offset + X beta. Given `V`, it also
        gets x'Vx for each row x. It returns the rows' w, their u and a dict of sums. A product is left out if its
        w or u is None. The first call has no `beta`, and calls `function(rows)`.
        """
        if beta is None:
            return self._settle(function)
        sums, basis = self._sums(self.model.given_eta(function, beta, V)), self.model.basis
        gram: Any = basis.gram(self._products.gram(sums)) if "plain" in sums else None
        score: Any = basis.to_z.transposed(self._products.score(sums)) if "plain score" in sums else None
        return gram, score, sums

    def squares_by_cluster(self, function: Callable, beta: Array) -> tuple[Gram, int]:
        """S'S and the number of clusters. S has a row for each: X'u over its rows, with u = `function(rows, eta)`."""
        design, u, basis = self._design, self.model.given_eta(function, beta), self.model.basis

        def work(blocks: Blocks) -> Sums:
            parts = [(block, u(rows, block), rows.of["cluster"]) for rows, block in blocks]
            return {"clusters": ByCluster.of(design, parts)} if parts else {}

        clusters = self._pass(work)["clusters"]
        with BLAS.all_threads_for(design.width):
            squares, count = clusters.squares()
        if count < 2:
            raise ValueError(
                f"All rows are in one cluster of `{self.model.text('cluster')}`: there must be two or more."
            )
        wide = run(basis.to_z.index)
        return basis.gram(squares, squares[wide][:, wide]), count

    def is_mostly_rounding(self, difference: float, of: float, beta: Array) -> bool:
        """Whether a difference between a sum of this size and beta' X'WX beta has fewer than 11 right digits."""
        squares, to_z = self._first[0].diagonal(), self.model.basis.to_z
        loose = np.max(squares @ to_z.dense**2) > 1e5  # then beta itself has no more
        return bool(loose or difference <= 1e-5 * max(of, squares @ (to_z @ beta) ** 2))

    def _settle(self, function: Callable) -> tuple[Gram, Array, Sums]:
        def signed(rows: Rows, block: Block) -> tuple:
            w, u, sums = function(rows)
            return w, u, sums | {"signature": np.array([rows.n, rows.sum(1.0), rows.sum(rows.y), rows.y @ rows.y])}

        sums = self._sums(signed)
        if self._guessed:
            self._guessed, guess, self._survey = False, self._design.levels, sums["survey"]
            if self._survey.levels(self._family) != guess or "unforeseen" in sums:
                self._fingerprint = None
                self._lay_out(self._survey)
                sums = self._sums(signed)
        G, design = self._products.gram(sums), self._design
        # The numbers were whitened by a sample. If it was unlike the whole, as with sorted rows, mend that.
        for _ in range(2 if self._survey.n > len(self._expanded["y"]) else 0):
            E = design.numbers_in()
            if not (np.isfinite(moments := E.T @ (G @ E)).all() and design.mend(moments)):
                break
            self._blocks = None
            G = self._products.gram(sums := self._sums(signed))
        if not np.isfinite(G.diagonal()).all():
            raise ValueError("Some values are too large to be squared: change their units.")
        basis, gram = find_basis(design, G)
        self.model = Model(self._products, basis, sums["signature"], self._survey.sample)
        self._first = G, gram
        return gram, basis.to_z.transposed(self._products.score(sums)), sums

    def _sums(self, call: OnBlock) -> Sums:
        products = self._products

        def work(blocks: Blocks) -> Sums:
            total: Sums = {}
            with np.errstate(all="ignore"):  # a step too far shows as a deviance that is not finite
                for rows, block in blocks:
                    w, u, sums = call(rows, block)
                    add(total, sums | products.sums(block, w, u))
            return total

        return self._pass(work)

    def _pass(self, work: Callable[[Blocks], Sums]) -> Sums:
        design, family, guessed = self._design, self._family, self._guessed
        if self._held is not None:
            if self._blocks is None and self.n * (design.count + len(design.bundles)) <= HELD_BLOCKS:
                self._blocks = list(in_threads(lambda rows: list(design.blocks(rows)), self._held))
            chunks = self._blocks or list(map(design.blocks, self._held))
            return reduce(add, self._source.progress.through(in_threads(work, chunks)))

        def share(chunk: Chunk) -> Sums:
            rows = design.formula.evaluate(chunk)
            sums: Sums = {"survey": Survey.of(design.formula, family, rows)} if guessed else {}
            try:
                rows = _counted(design, rows)
            except ValueError:
                return sums | {"unforeseen": 1}
            return add(work(_fingerprinted(design, design.blocks(rows), sums)), sums)

        sums = self._source.total(self._formula.columns, share, add)
        if not guessed:
            self._check_unchanged(sums)
        self._fingerprint = sums.get("fingerprint") if self._fingerprint is None else self._fingerprint
        return sums

    def _check_unchanged(self, sums: Sums) -> None:
        """Rows may come in another order, and a query may round otherwise. Anything more would spoil the fit."""
        same = "unforeseen" not in sums and sums.get("rows") == self.n
        if same and self._fingerprint is not None:
            squares = self._fingerprint[:, 0]
            scale = np.array([squares, np.sqrt(squares * squares[0])]).T
            same = (np.abs(sums["fingerprint"] - self._fingerprint) <= 1e-11 * scale).all()
        if not same:
            raise ValueError(
                "The data changed between two passes of the fit. A query must give the same rows each time: "
                "seed any sampling in it, or collect it first, and let nothing write to its files meanwhile."
            )


def _counted(design: Design, rows: Rows) -> Rows:
    """The encoded rows, without those of weight zero."""
    rows = design.encode(rows)
    return rows if "weights" not in rows.of or rows.weights.all() else rows[np.flatnonzero(rows.weights)]


def _fingerprinted(design: Design, blocks: Blocks, sums: Sums) -> Blocks:
    """Also adds up each column's squares and its products with the response. The codes count as one column."""
    for rows, block in blocks:
        columns, mixed = [rows.y], np.ones(rows.n, np.int16)
        for key, x in rows.of.items():
            if key in design.levels and key != "y":
                mixed *= 31
                mixed += x
            elif key not in ("y", "cluster"):
                columns.append(x if x.ndim == 1 else x.sum(0))
        prints = [[np.dot(x, x), np.dot(x, rows.y)] for x in (*columns, mixed.astype(float))]
        add(sums, {"rows": rows.n, "fingerprint": np.array(prints)})
        yield rows, block
