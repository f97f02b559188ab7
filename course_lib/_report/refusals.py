"""The checks of what a user passes, each with an error that names the remedy."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

_NEARBY = np.array([0.399, 0.4, 0.401])  # means at which a new link or family is checked for slips


def check_link(link: Any) -> None:
    eta = link.eta(_NEARBY)
    _check(link.mu(eta), _NEARBY, f"In the {link.name} link, `mu` must undo `eta`")
    slope = (_NEARBY[2] - _NEARBY[0]) / (eta[2] - eta[0])
    _check(link.slope(eta[1:2], _NEARBY[1:2]), slope, f"In the {link.name} link, `slope` must be d mu / d eta")


def check_family(family: Any, responses: Mapping, links: Mapping) -> None:
    if family.response not in responses:
        raise ValueError(f"There is no response {family.response!r}: use one of {_listed(responses)}.")
    if not isinstance(family.links, tuple | list) or not all(hasattr(k, "slope") or k in links for k in family.links):
        raise ValueError(f'`links` is a tuple, such as ("log",), of Links of your own or of {_listed(links)}.')
    d = family.deviance(np.full(3, 0.7), _NEARBY)
    rule = f"In the {family.name} family, the derivative of the deviance at y = 0.7 must be -2 (y - mu) / V(mu)"
    _check((d[2] - d[0]) / 0.002, -2 * (0.7 - 0.4) / family.variance(_NEARBY[1:2]), rule)


def _check(found: np.ndarray, expected: np.ndarray, rule: str) -> None:
    if np.any(np.abs(found / expected - 1) > 1e-3):
        raise ValueError(
            f"{rule}. Near a mean of 0.4 that is {np.mean(expected):.4g}, but yours gives {np.mean(found):.4g}."
        )


def choose_family(family: Any, link: Any, families: Mapping, links: Mapping) -> tuple[Any, Any]:
    """The family and the link that the user made, or named among these."""
    found = family if hasattr(family, "weights_are_counts") else families.get(str(family).lower())
    if found is None:
        raise ValueError(
            f"There is no family {family!r}: use one of {_listed(families)}, a families.tweedie(power), "
            "or a families.Family of your own."
        )
    if hasattr(link, "slope"):
        return found, link
    suited = {known.name: known for known in (links[k] if isinstance(k, str) else k for k in found.links)}
    if link is not None and link not in suited:
        raise ValueError(f"The {found.name} family has no link {link!r}: use one of {_listed(suited)}, or a Link.")
    return found, suited[link or next(iter(suited))]


def choose_cov(cov: str | None, cluster: str | None, for_clusters: str) -> str | None:
    """The kind of standard errors that the user asked for. None is the classical kind.

    The default `for_clusters` is that of R's sandwich package: HC1's allowance was derived for least squares, so
    `lm` makes it and `glm` does not.
    """
    kinds = ("HC0", "HC1", "HC3") if cluster is None else ("HC0", "HC1")
    if cov is None:
        return None if cluster is None else for_clusters
    if str(cov).upper() not in kinds:
        remedy = 'or pass cluster="column"' if cluster is None else "or leave it out, when there are clusters"
        raise ValueError(f"There is no cov={cov!r}: use one of {_listed(kinds)}, {remedy}.")
    return cov.upper()


def check_prediction(type: str, interval: str | None, linear: bool) -> None:
    if type not in ("response", "link"):
        raise ValueError(f"There is no prediction of type {type!r}: use 'response' or 'link'.")
    if interval not in (None, "confidence", "prediction" if linear else None):
        raise ValueError(f"There is no interval {interval!r}: use 'confidence' or, for `lm`, 'prediction'.")


def checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"The level {level!r} must lie between 0 and 1, as 0.95 does.")
    return level


def leverage_of_one(count: int, first: str) -> ValueError:
    return ValueError(
        f"HC3 divides by 1 - leverage, and the leverage is 1 in {count:,} of the rows. "
        f"{'That row' if count == 1 else 'The first'} alone decides a coefficient, through {first}. "
        'Merge rare levels or leave such rows out, or use cov="HC1".'
    )


def _listed(names: Iterable) -> str:
    return ", ".join(map(repr, names))
