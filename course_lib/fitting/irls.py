"""Iteratively reweighted least squares: the one loop that fits every model.

With working weights w = mu'(eta)**2 / V(mu) and working residuals r = (y - mu) / mu'(eta), each step is the
weighted least-squares fit of r on X. Solving for the step, and not for the coefficients, lets each pass mend
the rounding errors of the one before.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky

from course_lib.fitting.design import Block, Design, Rows
from course_lib.fitting.families import Family, Link, is_linear
from course_lib.fitting.least_squares import Basis, CrossProducts, Sums, add, orthonormal_basis, times
from course_lib.fitting.sources import Chunks

Array = np.ndarray
MAX_ITERATIONS = 100
TOLERANCE = 1e-15  # of the fall in deviance that one more step promises, relative to the deviance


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
class Solution:
    """The coefficients `theta` of `basis`, whose covariance is the dispersion times inv(root' root)."""

    basis: Basis
    theta: Array
    root: Array
    deviance: float
    pearson: float
    iterations: int
    converged: bool
    runaway: Array | None  # under separation, the direction in which theta would grow without end
    first: Sums
    residuals: list[Array]


def irls(problem: Problem, chunks: Chunks, M: Array) -> Solution:
    """Minimise the deviance of the model whose design matrix is Z M."""
    family, link, products = problem.family, problem.link, CrossProducts(problem.design)
    linear = is_linear(family, link)
    reweighted = not linear and (family.name, link.name) != ("gamma", "log")  # else w does not depend on mu

    def sweep(gamma: Array | None) -> Sums:
        return chunks.total(partial(_sums, problem, products, gamma, gamma is None or reweighted), add)

    # The first pass starts from a guess at each row's mean. It settles which columns can be estimated.
    sums = first = sweep(None)
    gram = products.gram(first)
    basis = orthonormal_basis(gram, M, problem.design.constant)
    B = basis.B
    root = cholesky(B.T @ gram @ B, check_finite=False)
    step = cho_solve((root, False), score := B.T @ products.score(first))
    if linear and not problem.keep_residuals:
        sse = first["size"] - score @ step
        if first["size"] * (np.diag(gram) @ B**2).max() < 1e5 * sse:  # little cancels, so little is left to mend
            return Solution(basis, step, root, sse, sse, 1, True, None, first, [])

    theta = B.T @ (gram @ problem.design.constant) * link.eta(np.array(problem.typical))  # to fall back towards
    step -= theta
    deviance, gain, runaway, iteration = np.inf, np.inf, None, 0
    for iteration in range(1, MAX_ITERATIONS + 1):  # noqa: B007
        trial = sweep(B @ (theta + step))
        if not trial["deviance"] < deviance * (1 + 1e-9) + 1e-14 * first["size"] + 1e-300:
            step /= 2  # the step overshot, or led to a mean that the family does not allow
            continue
        theta, sums, deviance = theta + step, trial, trial["deviance"]
        if reweighted:
            try:
                root = cholesky(B.T @ products.gram(sums) @ B)
            except (LinAlgError, ValueError):  # some rows have lost all their weight
                step, runaway, gain = 0 * step, step, 0
                break
        step = cho_solve((root, False), score := B.T @ products.score(sums))
        gain, last_gain = score @ step, gain
        if linear or gain <= TOLERANCE * deviance + 1e-26 * first["size"]:
            break
        # Under separation the steps stay long, but the rows that they move weigh less and less.
        flat = gain < max(1e-8 * first["weight"] / first["rows"], 1e-13 * deviance)
        if flat and 0.1 * last_gain < gain < 1e-6 * (step @ step):
            runaway = step
            break
    if np.isinf(deviance):
        raise ValueError(f"The {link.name} link gives means that the {family.name} family rules out: use another link.")
    converged = linear or runaway is not None or gain <= 1e-10 * deviance + 1e-26 * first["size"]
    if converged:
        theta, deviance = theta + step, max(deviance - gain, 0.0)
    pearson = deviance if linear else sums.get("pearson", np.nan)
    residuals = sums.get("residuals", [])
    return Solution(basis, theta, root, deviance, pearson, iteration, bool(converged), runaway, first, residuals)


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
                w, u, sums = _working_values(problem, block, design.times(block, gamma, tables), gram)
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


def _working_values(problem: Problem, block: Block, eta: Array, gram: bool) -> tuple[Array | None, Array, Sums]:
    """The working weights w, w times the working residuals, and the sums that judge the fit."""
    family, link, y, prior = problem.family, problem.link, block.y, block.weights
    if block.offset is not None:
        eta += block.offset
    mu = link.mu(eta)
    residual, slope, variance = y - mu, link.slope(mu), family.variance(mu)
    ratio = times(prior, slope / variance)
    sums = {"deviance": times(prior, family.deviance(y, mu)).sum()}
    if link.name != family.links[0] and not (family.bounds[0] < mu.min() and mu.max() < family.bounds[1]):
        sums["deviance"] = np.nan
    if problem.keep_residuals:
        sums["residuals"] = [residual if prior is None else residual * np.sqrt(prior)]
    elif family.has_dispersion:
        sums["pearson"] = times(prior, residual / variance) @ residual
    return times(ratio, slope) if gram else None, times(ratio, residual), sums
