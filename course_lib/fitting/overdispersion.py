"""The negative binomial's theta, by maximum likelihood (chapter 27).

For a given theta, IRLS finds beta. For the means that it gives, a step of Newton's method improves theta.
The two hardly affect each other, so taking turns soon settles both.
"""

import numpy as np
from scipy.special import digamma, polygamma

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import Guess, irls
from course_lib.fitting.safeguards import Safeguards

MAX_TURNS = 50


def fit_theta(X: DesignMatrix, family: Family, link: Link, poisson: Guess, guards: Safeguards) -> tuple[Family, Guess]:
    """The family with the best theta, and its fit. Theta stays infinite if the counts vary no more than Poisson's."""

    def excess(rows: Rows, eta: Array) -> tuple:
        mu = link.mu(eta)
        return None, None, {"excess": rows.sum((rows.y - mu) ** 2 - rows.y), "mu squared": rows.sum(mu**2)}

    def derivatives(rows: Rows, eta: Array) -> tuple:
        """The first and second, of the log-likelihood with respect to log(theta)."""
        y, mu = rows.y, link.mu(eta)
        counts = np.unique(y)  # digamma and polygamma, the derivatives of log Gamma, are slow, and the counts are few
        which = counts.searchsorted(y)
        first = (digamma(counts + theta) - digamma(theta))[which] - np.log1p(mu / theta) + (mu - y) / (mu + theta)
        second = (polygamma(1, counts + theta) - polygamma(1, theta))[which]
        second += mu / (theta * (mu + theta)) - (mu - y) / (mu + theta) ** 2
        return None, None, {"slope": theta * rows.sum(first), "bend": theta * rows.sum(first + theta * second)}

    assert family.with_theta
    *_, sums = X.sums(excess, poisson.beta)
    if sums["excess"] <= 1e-8 * sums["mu squared"]:
        return family, poisson
    theta = sums["mu squared"] / sums["excess"]  # since Var(y) - mu = mu**2 / theta
    best, iterations = poisson, poisson.iterations
    for _ in range(MAX_TURNS):
        fitted = family.with_theta(float(theta))
        best = irls(X, fitted, link, best.beta, guards)
        iterations += best.iterations
        *_, sums = X.sums(derivatives, best.beta)
        # Newton's step is to the top of the parabola with this slope and bend. We take it in log(theta), so that
        # theta stays positive, and go at most 2. We stop when it would raise the log-likelihood only by rounding.
        step = sums["slope"] / max(-sums["bend"], abs(sums["slope"]) / 2)
        if sums["slope"] * step < 1e-16 * guards.mean_weight * X.n * max(theta, 1):
            return fitted, best._replace(iterations=iterations)
        theta *= np.exp(step)
    return fitted, best._replace(iterations=iterations, ending="no convergence")
