"""One pass over the data: the deviance at some coefficients, and the least-squares equations for a step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from course_lib.fitting.design import Block, Design, Rows
from course_lib.fitting.families import Family, Link, is_linear
from course_lib.fitting.least_squares import CrossProducts, Sums, add, orthonormal_basis, times
from course_lib.fitting.sources import Chunks

Array = np.ndarray


@dataclass(frozen=True)
class Problem:
    """What a pass needs to know. `once` gives further sums for the first pass to collect on its way."""

    design: Design
    family: Family
    link: Link
    typical: float  # a mean that is valid for the family and the link
    once: Callable[[Block], Sums]
    keep_residuals: bool = False


@dataclass(frozen=True)
class Pass:
    """What a pass found. The equations are X'WX step = X'Wr, with X'WX = root' root and X'Wr = score."""

    deviance: float
    root: Array | None  # None if so many rows have lost their weight that X'WX is singular
    score: Array
    sums: Sums


class Passes:
    """The passes of one fit. The first starts from a guess at each row's mean, and settles which columns of
    X = Z M can be estimated. From then on X stands for an orthonormal `basis` of those, with coefficients theta."""

    def __init__(self, problem: Problem, chunks: Chunks, M: Array) -> None:
        self.problem, self.chunks, self.products = problem, chunks, CrossProducts(problem.design)
        sums = chunks.total(partial(_sums, problem, self.products, None, True), add)
        gram, constant = self.products.gram(sums), problem.design.constant
        self.basis = orthonormal_basis(gram, M, constant)
        B = self.basis.B
        self.first = Pass(np.inf, self._root(gram), B.T @ self.products.score(sums), sums)
        self.size = sums["size"]  # the scale of the deviance's rounding errors
        self.cancellation = (np.diag(gram) @ B**2).max()  # by how much the basis magnifies those of the sums
        self.constant_model = B.T @ (gram @ constant) * problem.link.eta(np.array(problem.typical))

    def at(self, theta: Array) -> Pass:
        fixed = is_linear(self.problem.family, self.problem.link)  # then X'WX does not depend on theta
        sums = self.chunks.total(partial(_sums, self.problem, self.products, self.basis.B @ theta, not fixed), add)
        if not np.isfinite(sums["deviance"]):
            return Pass(np.inf, None, theta, sums)
        root = self.first.root if fixed else self._root(self.products.gram(sums))
        return Pass(sums["deviance"], root, self.basis.B.T @ self.products.score(sums), sums)

    def information(self, last: Pass) -> Array | None:
        """The root of the X'WX that gives standard errors. Under Gamma's log link its weights never change."""
        return self.first.root if _is_log_gamma(self.problem) else last.root

    def _root(self, gram: Array) -> Array | None:
        root, failed = lapack.dpotrf(self.basis.B.T @ gram @ self.basis.B)
        return None if failed else root


def _is_log_gamma(problem: Problem) -> bool:
    return (problem.family.name, problem.link.name) == ("gamma", "log")


def _sums(problem: Problem, products: CrossProducts, gamma: Array | None, gram: bool, rows: Rows) -> Sums:
    """One chunk's share of a pass at the coefficients `gamma` of Z, or at the first guess."""
    design = problem.design
    total: Sums = {}
    tables = {} if gamma is None else design.tables(gamma)
    with np.errstate(all="ignore"):  # a step too far shows as a deviance that is not finite
        for block in design.blocks(rows):
            if gamma is None:
                w, u, sums = _first_guess(problem, block)
            else:
                w, u, sums = _working_values(problem, block, design.times(block, gamma, tables))
            add(total, sums | products.score_sums(block, u) | (products.gram_sums(block, w) if gram else {}))
    return total


def _first_guess(problem: Problem, block: Block) -> tuple[Array | None, Array, Sums]:
    """The working weights w and w times the working response, for a mean near each row's own response."""
    family, link, y, prior = problem.family, problem.link, block.y, block.weights
    sums = problem.once(block) | {"rows": len(y), "weight": len(y) if prior is None else prior.sum()}
    if is_linear(family, link):
        z = y if block.offset is None else y - block.offset
        return prior, (u := times(prior, z)), sums | {"size": u @ z}
    mu = family.start(y, 1.0 if prior is None else prior)
    if not np.isfinite(eta := link.eta(mu)).all():
        eta = link.eta(mu := np.where(np.isfinite(eta), mu, problem.typical))
    slope, variance = link.slope(mu), family.variance(mu)
    w = times(prior, slope**2 / variance)
    z = eta + (y - mu) / slope - (0 if block.offset is None else block.offset)
    return w, w * z, sums | {"size": times(prior, mu**2 / variance).sum()}


def _working_values(problem: Problem, block: Block, eta: Array) -> tuple[Array | None, Array, Sums]:
    """The working weights w, w times the working residuals, and the sums that judge the fit."""
    family, link, y, prior = problem.family, problem.link, block.y, block.weights
    if block.offset is not None:
        eta += block.offset
    mu = link.mu(eta)
    residual, slope, variance = y - mu, link.slope(mu), family.variance(mu)
    ratio = times(prior, slope / variance)
    w, u = times(ratio, slope), times(ratio, residual)
    sums = {"deviance": times(prior, family.deviance(y, mu)).sum()}
    if link.name != family.links[0] and not (family.bounds[0] < mu.min() and mu.max() < family.bounds[1]):
        sums["deviance"] = np.nan
    if problem.keep_residuals:
        sums["residuals"] = [residual if prior is None else residual * np.sqrt(prior)]
    if family.name == "gamma":  # the Gaussian family's Pearson statistic is its deviance
        sums["pearson"] = u @ (residual / slope)
    # w is the deviance's expected curvature. Here the true one is w * y / mu, and on very skewed amounts only steps
    # that use it converge. Under a natural link the two are the same.
    return (w + u if _is_log_gamma(problem) else w), u, sums
