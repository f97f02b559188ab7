"""Links and families: all that distinguishes one generalized linear model from another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Array = np.ndarray


@dataclass(frozen=True)
class Link:
    """A link g, with eta = g(mu). `slope` is d mu / d eta, as a function of mu."""

    name: str
    eta: Callable[[Array], Array]
    mu: Callable[[Array], Array]
    slope: Callable[[Array], Array | float]

    def __reduce__(self) -> tuple:
        return _link, (self.name,)


# Beyond these bounds on eta, a mean would round to 0 or 1 and its row could not be weighted.
LINKS = {
    "identity": Link("identity", lambda mu: mu, lambda eta: eta, lambda mu: 1.0),
    "log": Link("log", np.log, lambda eta: np.exp(np.maximum(eta, -300)), lambda mu: mu),
    "logit": Link(
        "logit",
        lambda mu: np.log(mu / (1 - mu)),
        lambda eta: 1 / (1 + np.exp(-np.clip(eta, -300, 36))),
        lambda mu: mu * (1 - mu),
    ),
    "inverse": Link("inverse", lambda mu: 1 / mu, lambda eta: 1 / eta, lambda mu: -(mu**2)),
}


@dataclass(frozen=True)
class Family:
    """A distribution for the response: Var(Y) = phi * variance(mu), and its unit deviance d(y, mu).

    >>> FAMILIES["poisson"].deviance(np.array([0.0, 2.0]), np.array([1.0, 2.0]))
    array([2., 0.])
    """

    name: str
    links: tuple[str, ...]  # the default comes first
    variance: Callable[[Array], Array | float]
    deviance: Callable[[Array, Array], Array]
    start: Callable[[Array, Array | float], Array]  # the first guess at mu, from y and the weights
    bounds: tuple[float, float]  # mu lies strictly between them
    allows: Callable[[Array], Array]
    needs: str  # what `allows` asks of the response, in words
    has_dispersion: bool

    def __reduce__(self) -> tuple:
        return _family, (self.name,)


def _y_log(y: Array, mu: Array) -> Array:
    """y log(y / mu), where 0 log 0 = 0."""
    return y * np.log(np.maximum(y / mu, 1e-300))


def _gamma_deviance(y: Array, mu: Array) -> Array:
    ratio = y / mu
    return 2 * (ratio - 1 - np.log(ratio))


FAMILIES = {
    "gaussian": Family(
        "gaussian",
        links=("identity", "log", "inverse"),
        variance=lambda mu: 1.0,
        deviance=lambda y, mu: (y - mu) ** 2,
        start=lambda y, w: y,
        bounds=(-np.inf, np.inf),
        allows=np.isfinite,
        needs="a number",
        has_dispersion=True,
    ),
    "binomial": Family(
        "binomial",
        links=("logit", "log", "identity"),
        variance=lambda mu: mu * (1 - mu),
        deviance=lambda y, mu: 2 * (_y_log(y, mu) + _y_log(1 - y, 1 - mu)),
        start=lambda y, w: (w * y + 0.5) / (w + 1),
        bounds=(0, 1),
        allows=lambda y: (y >= 0) & (y <= 1),
        needs="between 0 and 1",
        has_dispersion=False,
    ),
    "poisson": Family(
        "poisson",
        links=("log", "identity", "inverse"),
        variance=lambda mu: mu,
        deviance=lambda y, mu: 2 * (_y_log(y, mu) - (y - mu)),
        start=lambda y, w: y + 0.1,
        bounds=(0, np.inf),
        allows=lambda y: y >= 0,
        needs="zero or positive",
        has_dispersion=False,
    ),
    "gamma": Family(
        "gamma",
        links=("log", "inverse", "identity"),
        variance=lambda mu: mu**2,
        deviance=_gamma_deviance,
        start=lambda y, w: y,
        bounds=(0, np.inf),
        allows=lambda y: y > 0,
        needs="positive",
        has_dispersion=True,
    ),
}


def _link(name: str) -> Link:
    return LINKS[name]


def _family(name: str) -> Family:
    return FAMILIES[name]


def choose(family: str, link: str | None) -> tuple[Family, Link]:
    """The family and link of these names."""
    found = FAMILIES.get(str(family).lower())
    if found is None:
        raise ValueError(f"There is no family {family!r}: use one of {', '.join(map(repr, FAMILIES))}.")
    if link is not None and link not in found.links:
        choices = ", ".join(map(repr, found.links))
        raise ValueError(f"The {found.name} family has no link {link!r}: use one of {choices}.")
    return found, LINKS[link or found.links[0]]


def is_linear(family: Family, link: Link) -> bool:
    """Whether the model is ordinary least squares."""
    return (family.name, link.name) == ("gaussian", "identity")
