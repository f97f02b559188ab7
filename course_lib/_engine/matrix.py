"""The design matrix of a fit in progress. Each question that is put to it takes one pass over the rows."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from course_lib._engine.algebra import ClusterSums, Gram, Inverse, find_basis
from course_lib._engine.design import Block, Design
from course_lib._engine.model import Model
from course_lib._engine.sources import Source, opened
from course_lib._engine.sums import Products, Sums, add
from course_lib._engine.survey import Response, Survey
from course_lib._engine.threads import in_threads
from course_lib._formula.formula import Formula, parse
from course_lib._formula.layout import Column, columns_of
from course_lib._formula.rows import Array, Chunk, Rows

HELD_VALUES = 2**24  # a stream of no more numbers than this is read once, and kept
HELD_BLOCKS = 2**22  # likewise for the rows of Z
Blocks = Iterable[tuple[Rows, Block]]


@contextmanager
def design_matrix(
    formula: str | Model, data: Any, response: Response, scope: Mapping[str, Any] = {}, **extras: str | None
) -> Iterator["DesignMatrix"]:
    """X for a formula, or for the terms of an earlier fit, for the length of a `with` block."""
    if not isinstance(formula, str | Model):
        raise ValueError('The formula comes first and is text, and the data second: write lm("y ~ x", data).')
    with opened(data) as source, np.errstate(all="ignore"):
        if isinstance(formula, Model):
            formula.check_columns(formula.design.formula, source)
        parsed = parse(formula, source, scope, **extras) if isinstance(formula, str) else formula.design.formula
        yield DesignMatrix(source, parsed, response)


class DesignMatrix:
    """X, with the response, weights and offset of its rows.

    The first call of `sums` settles which columns can be estimated, and the `model` that keeps that. Coefficients
    belong to that model's orthonormal columns, and it translates them back.
    """

    model: Model

    def __init__(self, source: Source, formula: Formula, response: Response) -> None:
        self._source, self._formula, self._response = source, formula, response
        self._fingerprint: Array | None = None
        self._held = self._hold()
        self._guessed = self._held is None
        if self._guessed:  # If the first rows show every level, a stream can be surveyed and summed in one pass.
            try:
                self._lay_out(source.head(source.needed(formula.columns), self._survey_of()))
            except ValueError:
                self._guessed = False
        if self._held is not None:
            self._lay_out(reduce(Survey.__add__, in_threads(partial(Survey.of, formula, response), self._held)))
            self._held = list(in_threads(partial(_counted, self._design), self._held))
        elif not self._guessed:
            self._lay_out(source.total(formula.columns, self._survey_of()))

    def _survey_of(self) -> Callable[[Chunk], Survey]:
        return partial(_surveyed, self._formula, self._response)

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
        self._survey, levels = survey, survey.levels(self._response, unused=self._guessed)
        self._sample = self._formula.expand(Rows(survey.sample, 0))
        self._use(levels, columns_of(self._formula, self._sample, levels))

    def _use(self, levels: dict, columns: list[Column]) -> None:
        n = 2**62 if self._guessed else self._survey.n
        self._design = Design(self._formula, levels, columns, self._sample, n)
        self._products, self._settled = Products(self._design), False
        self._blocks: list | None = None

    def with_terms(self, terms: Iterable[tuple[int, ...]]) -> "DesignMatrix":
        """The same rows, with the columns of only these terms."""
        other, wanted = copy.copy(self), set(terms)
        other._use(self._design.levels, [column for column in self._design.columns if column.term in wanted])
        return other

    def intercept_only(self) -> "DesignMatrix":
        return self.with_terms([()])

    @property
    def has_intercept(self) -> bool:
        return () in self._formula.terms

    @property
    def has_clusters(self) -> bool:
        return "cluster" in self._formula.expressions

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

    def sums(self, function: Callable, beta: Array | None = None, V: Inverse | None = None) -> tuple[Gram, Array, Sums]:
        """X'WX, X'u and other sums over all the rows.

        `function(rows, eta)` is called with some rows at a time, where eta = offset + X beta, or `function(rows)`
        without `beta`. Given `V`, it also gets x'Vx for each row x. It returns the rows' w, their u and a dict of
        sums. A product is left out if its w or u is None.
        """
        if not self._settled:
            return self._settle(function)
        to_z, products = self.model.basis.to_z, self._products
        linear = None if beta is None else products.linear(to_z @ beta)
        quadratic = None if V is None else products.quadratic(to_z.covariance(V))
        sums = self._pass(partial(_sums, products, function, linear, quadratic))
        gram: Any = self.model.basis.gram(products.gram(sums)) if "plain" in sums else None
        score: Any = to_z.transposed(products.score(sums)) if "plain score" in sums else None
        return gram, score, sums

    def total(self, function: Callable, beta: Array) -> Sums:
        """The total of the dicts of sums that `function(rows, eta)` returns."""
        return self.sums(partial(_only_sums, function), beta)[2]

    def sums_by_cluster(self, function: Callable, beta: Array) -> ClusterSums:
        """X'u over the rows of each cluster, with u = `function(rows, eta)`."""
        to_z = self.model.basis.to_z
        work = partial(_cluster_sums, self._products, function, self._products.linear(to_z @ beta))
        if len(sums := ClusterSums(self._pass(work)["clusters"].merged()[1], to_z)) < 2:
            raise ValueError(
                f"All rows are in one cluster of `{self.model.text('cluster')}`: there must be two or more."
            )
        return sums

    def is_mostly_rounding(self, difference: float, of: float) -> bool:
        """Whether a difference of sums of this size has fewer than 11 right digits."""
        return bool(difference <= 1e-5 * self._rounding * of)

    def _settle(self, function: Callable) -> tuple[Gram, Array, Sums]:
        function = partial(_with_signature, function)
        sums = self._pass(partial(_sums, self._products, function, None, None))
        if self._guessed:
            self._guessed, self._survey = False, sums["survey"]
            if self._survey.levels(self._response) != self._design.levels or "unforeseen" in sums:
                self._fingerprint = None
                self._lay_out(self._survey)
                sums = self._pass(partial(_sums, self._products, function, None, None))
        G, design = self._products.gram(sums), self._design
        # The numbers were whitened by a sample. If it was unlike the whole, as with sorted rows, mend that.
        for _ in range(2 if self._survey.n > len(self._sample["y"]) else 0):
            E = design.numbers_in()
            if not (np.isfinite(moments := E.T @ (G @ E)).all() and design.mend(moments)):
                break
            self._blocks = None
            G = self._products.gram(sums := self._pass(partial(_sums, self._products, function, None, None)))
        if not np.isfinite(G.border).all():
            raise ValueError("Some values are too large to be squared: change their units.")
        basis = find_basis(design, G)
        self.model, self._settled = Model(design, basis, sums["signature"], self._survey.sample), True
        self.ones = basis.to_z.transposed(G @ design.constant)  # X @ ones is as near to 1 as X can come
        self._rounding = np.max(np.r_[G.border.diagonal(), G.diagonal] @ basis.to_z.dense**2)  # of sums, in 1e-16ths
        return basis.gram(G), basis.to_z.transposed(self._products.score(sums)), sums

    def _pass(self, work: Callable[[Blocks], Sums]) -> Sums:
        design = self._design
        if self._held is not None:
            if self._blocks is None and self.n * (design.count + len(design.bundles)) <= HELD_BLOCKS:
                self._blocks = list(in_threads(lambda rows: list(design.blocks(rows)), self._held))
            return reduce(
                add,
                self._source.progress.through(in_threads(work, self._blocks or list(map(design.blocks, self._held)))),
            )
        streamed = partial(_streamed, design, work, self._response if self._guessed else None)
        sums = self._source.total(self._formula.columns, streamed, add)
        if not self._guessed:
            self._check_unchanged(sums)
        self._fingerprint = sums.get("fingerprint") if self._fingerprint is None else self._fingerprint
        return sums

    def _check_unchanged(self, sums: Sums) -> None:
        """Rows may come in another order, and a query may round otherwise. Anything more would spoil the fit."""
        same = "unforeseen" not in sums and "fingerprint" in sums and sums["fingerprint"][0, 0] == self.n
        if same and self._fingerprint is not None:
            n, _, squares, _ = self._fingerprint.T
            scale = np.sqrt([0 * n, n * squares, squares**2, squares * squares[0]]).T
            same = (np.abs(sums["fingerprint"] - self._fingerprint) <= 1e-11 * scale).all()
        if not same:
            raise ValueError(
                "The data changed between two passes of the fit. A query must give the same rows each time: "
                "seed any sampling in it, or collect it first, and let nothing write to its files meanwhile."
            )


def _surveyed(formula: Formula, response: Response, chunk: Chunk) -> Survey:
    return Survey.of(formula, response, formula.evaluate(chunk))


def _counted(design: Design, rows: Rows) -> Rows:
    """The encoded rows, without those of weight zero."""
    rows = design.encode(rows)
    return rows if "weights" not in rows.of or rows.weights.all() else rows[np.flatnonzero(rows.weights)]


def _streamed(design: Design, work: Callable, response: Response | None, chunk: Chunk) -> Sums:
    """A chunk's share of a pass, with its survey if `response` is given."""
    rows = design.formula.evaluate(chunk)
    sums: Sums = {"survey": Survey.of(design.formula, response, rows)} if response else {}
    try:
        rows = _counted(design, rows)
    except ValueError:
        return sums | {"unforeseen": 1}
    return add(work(_fingerprinted(design.blocks(rows), sums)), sums)


def _fingerprinted(blocks: Blocks, sums: Sums) -> Blocks:
    for rows, block in blocks:
        columns = (np.asarray(x if x.ndim == 1 else x.sum(0), float) for key, x in rows.of.items() if key != "cluster")
        add(sums, {"fingerprint": np.array([[rows.n, x.sum(), np.dot(x, x), np.dot(x, rows.y)] for x in columns])})
        yield rows, block


def _sums(products: Products, function: Callable, linear: Sums | None, quadratic: Sums | None, blocks: Blocks) -> Sums:
    total: Sums = {}
    with np.errstate(all="ignore"):  # a step too far shows as a deviance that is not finite
        for rows, block in blocks:
            eta = [] if linear is None else [products.eta(rows, block, linear)]
            w, u, sums = function(rows, *eta, *([] if quadratic is None else [products.form(block, quadratic)]))
            add(total, sums | products.sums(block, w, u))
    return total


def _cluster_sums(products: Products, function: Callable, linear: Sums, blocks: Blocks) -> Sums:
    parts = []
    for rows, block in blocks:
        parts.append((block, function(rows, products.eta(rows, block, linear)), rows.of["cluster"].codes))
    return {"clusters": products.by_cluster(parts, pd.Index(rows.of["cluster"].levels))} if parts else {}


def _only_sums(function: Callable, rows: Rows, eta: Array) -> tuple:
    return None, None, function(rows, eta)


def _with_signature(function: Callable, rows: Rows) -> tuple:
    w, u, sums = function(rows)
    return w, u, sums | {"signature": np.array([rows.n, rows.sum(1.0), rows.sum(rows.y), np.dot(rows.y, rows.y)])}
