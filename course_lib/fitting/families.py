"""Links and families: all that distinguishes one generalized linear model from another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from course_lib._engine import Array, Portable
from course_lib._report.refusals import check_family, check_link


@dataclass(frozen=True, repr=False)
class Link(Portable):  # `Portable` only lets Python save and print it
    r"""A link $g$ between the mean and the linear predictor, $\eta = g(\mu)$.

    Attributes
    ----------
    name
        What the summary calls it.
    eta, mu
        `eta(mu)` is the link, and `mu(eta)` its inverse.
    slope
        `slope(eta, mu)` is the derivative $d\mu / d\eta$. Use whichever argument is handier.

    Examples
    --------
    >>> from course_lib import families, glm
    >>> root = families.Link("root", eta=np.sqrt, mu=np.square, slope=lambda eta, mu: 2 * eta)
    >>> glm("y ~ x", {"x": [0, 1, 2], "y": [1, 4, 9]}, "poisson", link=root).coef.round(6).tolist()
    [1.0, 1.0]
    """

    name: str
    eta: Callable
    mu: Callable
    slope: Callable

    def __post_init__(self) -> None:
        check_link(self)


# A mean that rounds to 0 or 1 has no variance, and its row could not be weighted. So each eta is clipped where its
# mean is about 1e-130, or within 1e-15 of 1.
IDENTITY = Link("identity", eta=lambda mu: mu, mu=lambda eta: eta, slope=lambda eta, mu: 1.0)
INVERSE = Link("inverse", eta=lambda mu: 1 / mu, mu=lambda eta: 1 / eta, slope=lambda eta, mu: -(mu**2))
LOG = Link("log", eta=np.log, mu=lambda eta: np.exp(np.maximum(eta, -300)), slope=lambda eta, mu: mu)
LOGIT = Link(
    "logit",
    eta=lambda mu: np.log(mu / (1 - mu)),
    mu=lambda eta: 1 / (1 + np.exp(-np.clip(eta, -300, 36))),
    slope=lambda eta, mu: mu * (1 - mu),
)
PROBIT = Link(
    "probit",
    eta=special.ndtri,
    mu=lambda eta: special.ndtr(np.clip(eta, -24, 8)),
    slope=lambda eta, mu: np.exp(-(np.clip(eta, -24, 8) ** 2) / 2) / np.sqrt(2 * np.pi),
)
CLOGLOG = Link(
    "cloglog",
    eta=lambda mu: np.log(-np.log1p(-mu)),
    mu=lambda eta: -np.expm1(-np.exp(np.clip(eta, -300, 3.55))),
    slope=lambda eta, mu: -(1 - mu) * np.log1p(-mu),
)
LINKS = {link.name: link for link in (IDENTITY, INVERSE, LOG, LOGIT, PROBIT, CLOGLOG)}

# What a response may be: the test of y, and the bounds between which its mean must lie.
RESPONSES: dict[str, tuple[Callable, float, float]] = {
    "any number": (np.isfinite, -np.inf, np.inf),
    "positive": (lambda y: y > 0, 0, np.inf),
    "zero or positive": (lambda y: y >= 0, 0, np.inf),
    "between 0 and 1": (lambda y: (y >= 0) & (y <= 1), 0, 1),
}


@dataclass(frozen=True, repr=False)
class Family(Portable):
    r"""A kind of response, whose variance is $\phi V(\mu)$: the dispersion times the variance function.

    Attributes
    ----------
    name
        What the summary calls it.
    variance, deviance
        The variance function $V(\mu)$, and the unit deviance $d(y, \mu)$. They must agree, as in chapter 14:
        $\partial d / \partial \mu = -2 (y - \mu) / V(\mu)$.
    response
        ``"any number"``, ``"positive"``, ``"zero or positive"`` or ``"between 0 and 1"``.
    links
        The links that suit it, the default first: each the name of one of ours, or a `Link`.
    has_dispersion
        Whether $\phi$ is estimated. Otherwise it is 1.
    log_likelihood
        `log_likelihood(y, mu, weights, phi)`: each row's weight times the logarithm of its density. Without it, a
        fit has no AIC.

    Examples
    --------
    >>> from course_lib import datasets, families, glm
    >>> inverse_gaussian = families.Family(
    ...     "inverse Gaussian",
    ...     variance=lambda mu: mu**3,
    ...     deviance=lambda y, mu: (y - mu) ** 2 / (y * mu**2),
    ...     response="positive",
    ...     links=("log",),
    ... )
    >>> fit = glm("price ~ log(carat)", datasets.diamonds(), inverse_gaussian)
    >>> print(f"{fit.coef['log(carat)']:.3f}")
    1.643
    """

    name: str
    variance: Callable
    deviance: Callable
    response: str = "positive"
    links: tuple[str | Link, ...] = ("log", "inverse", "identity")
    has_dispersion: bool = True
    log_likelihood: Callable | None = None

    # The rest are refinements, which a family of your own can do without.
    weights_are_counts: bool = True  # whether, in the likelihood, a row of weight 2 counts as two identical rows
    theta: float | None = None  # a parameter of the variance function, which the fit estimates...
    with_theta: Callable[[float], "Family"] | None = None  # ...by trying other values

    def __post_init__(self) -> None:
        check_family(self, RESPONSES, LINKS)

    @property
    def bounds(self) -> tuple[float, float]:
        """The mean lies strictly between these."""
        return RESPONSES[self.response][1:]

    def allows(self, y: Any) -> Any:
        """Which of these responses are possible."""
        return RESPONSES[self.response][0](y)

    def allows_means(self, mu: Array) -> bool:
        low, high = self.bounds
        return low < mu.min() and mu.max() < high

    def is_natural(self, link: Link) -> bool:
        """Whether the link's slope is a multiple of the variance, as the log's is of the Poisson variance."""
        first, second = (link.slope(link.eta(mu), mu) / self.variance(mu) for mu in np.array([0.3, 0.6]))
        return bool(abs(first / second - 1) < 1e-12)


def _y_log(y: Array, mu: Array) -> Array:
    """y log(y / mu), where 0 log 0 = 0: the book's `xlogy(y, y / mu)`, but faster."""
    return y * np.log(np.maximum(y / mu, 1e-300))


def _log_factorial(k: Array) -> Array:
    """log(k!). Most counts are 0 or 1, where it is 0 and need not be computed."""
    logs, large = np.zeros(np.size(k)), np.flatnonzero((k != 0) & (k != 1))
    logs[large] = special.gammaln(np.take(k, large) + 1)
    return logs


def _binomial_log_likelihood(y: Array, mu: Array, weights: Array, phi: float) -> Array:
    successes = np.rint(weights * y)  # a weight is the number of trials
    failures = np.rint(weights) - successes
    ways = _log_factorial(np.rint(weights)) - _log_factorial(successes) - _log_factorial(failures)
    return ways + successes * np.log(mu) + failures * np.log(1 - mu)


def _poisson_log_likelihood(y: Array, mu: Array, weights: Array, phi: float) -> Array:
    whole = np.abs(y - np.rint(y)) <= 1e-7 * np.maximum(y, 1)  # any other count has probability zero
    return weights * np.where(whole, y * np.log(mu) - mu - _log_factorial(y), -np.inf)


def _gamma_log_likelihood(y: Array, mu: Array, weights: Array, phi: float) -> Array:
    scaled = y / (mu * phi)
    return weights * (np.log(scaled) / phi - scaled - np.log(y) - special.gammaln(1 / phi))


GAUSSIAN = Family(
    "gaussian",
    variance=lambda mu: 1.0,
    deviance=lambda y, mu: (y - mu) ** 2,
    response="any number",
    links=("identity", "log", "inverse"),
    log_likelihood=lambda y, mu, weights, phi: -(weights * (y - mu) ** 2 / phi + np.log(2 * np.pi * phi / weights)) / 2,
    weights_are_counts=False,
)
BINOMIAL = Family(
    "binomial",
    variance=lambda mu: mu * (1 - mu),
    deviance=lambda y, mu: 2 * (_y_log(y, mu) + _y_log(1 - y, 1 - mu)),  # chapter 13's, if y is 0 or 1
    response="between 0 and 1",
    links=("logit", "probit", "cloglog", "log", "identity"),
    has_dispersion=False,
    log_likelihood=_binomial_log_likelihood,
)
POISSON = Family(
    "poisson",
    variance=lambda mu: mu,
    deviance=lambda y, mu: 2 * (_y_log(y, mu) - (y - mu)),
    response="zero or positive",
    links=("log", "identity", "inverse"),
    has_dispersion=False,
    log_likelihood=_poisson_log_likelihood,
)
GAMMA = Family(
    "gamma",
    variance=lambda mu: mu**2,
    deviance=lambda y, mu: 2 * ((ratio := y / mu) - 1 - np.log(ratio)),
    log_likelihood=_gamma_log_likelihood,
)
# A quasi family has the same estimates, but a dispersion to estimate. No distribution, and so no AIC, goes with it.
QUASIBINOMIAL = replace(BINOMIAL, name="quasibinomial", has_dispersion=True, log_likelihood=None)
QUASIPOISSON = replace(POISSON, name="quasipoisson", has_dispersion=True, log_likelihood=None)


def tweedie(power: float) -> Family:
    r"""The family with $V(\mu) = \mu^\text{power}$. Between 1 and 2 it suits amounts that are often exactly zero.

    >>> from course_lib import families, glm
    >>> losses = {"group": list("aaabbb"), "loss": [0, 0, 9, 0, 6, 12]}
    >>> glm("loss ~ group", losses, families.tweedie(1.5)).table(exponentiate=True).estimate.round(6).tolist()
    [3.0, 2.0]
    """
    if not (power == 0 or 1 <= power < np.inf):
        raise ValueError(
            f"There is no Tweedie family of power {power!r}: use 0, or a number of at least 1 such as 1.5."
        )
    name, a, b = f"tweedie({power:g})", 1 - power, 2 - power
    if known := {0.0: GAUSSIAN, 1.0: POISSON, 2.0: GAMMA}.get(power):  # the general deviance would divide by zero
        return replace(known, name=name, links=GAMMA.links, has_dispersion=True, log_likelihood=None)
    return Family(
        name,
        variance=lambda mu: mu**power,
        deviance=lambda y, mu: 2 * (y**b / (a * b) - mu**a * (y / a - mu / b)),
        response="zero or positive" if power < 2 else "positive",
    )


def _negative_binomial(theta: float) -> Family:
    """Counts with V(mu) = mu + mu**2 / theta. As theta grows, they become Poisson counts."""
    family = replace(POISSON, name="negative_binomial", theta=theta, with_theta=_negative_binomial)
    if theta == np.inf:
        return family

    def log_likelihood(y: Array, mu: Array, weights: Array, phi: float) -> Array:
        ways = -np.log(y + theta) - special.betaln(theta, y + 1)
        return weights * (ways + y * np.log(mu / (mu + theta)) - theta * np.log1p(mu / theta))

    return replace(
        family,
        variance=lambda mu: mu + mu**2 / theta,
        deviance=lambda y, mu: 2 * (_y_log(y, mu) - (y + theta) * np.log1p((y - mu) / (mu + theta))),
        log_likelihood=log_likelihood,
    )


NEGATIVE_BINOMIAL = _negative_binomial(np.inf)  # where the search for theta starts
FAMILIES = {f.name: f for f in (GAUSSIAN, BINOMIAL, POISSON, GAMMA, QUASIBINOMIAL, QUASIPOISSON, NEGATIVE_BINOMIAL)}
