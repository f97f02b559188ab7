"""The reasons not to take a fit at face value. Each becomes a warning, and a line of the summary."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def doubts(X: Any, family: Any, link: Any, found: Any) -> Iterator[str]:
    if aliased := X.model.aliased:
        yield (
            f"Aliased, and so without an estimate: {_some(aliased)}. The earlier columns explain "
            f"{'it' if len(aliased) == 1 else 'them'} exactly, or too nearly to tell."
        )
    if family.has_dispersion and X.n == len(found.beta):
        yield "There are as many coefficients as rows, so the fit is exact and has no standard errors."
    elif family.has_dispersion and not found.null_deviance:
        yield "The response is constant, so the standard errors and tests show nothing but rounding."
    if family.theta == np.inf:
        yield "The counts vary no more than Poisson counts do, so theta is infinite and this is the Poisson fit."
    if (loop := found.loop) is None:
        return
    if loop.bound is not None:
        reached = "infinity" if loop.bound == np.inf else f"{loop.bound:g}"
        yield (
            f"The fit lies on the boundary: some means have reached {reached}, and the {link.name} link "
            "would take them past it. Standard errors do not hold there, so none are given. Try the default link."
        )
    elif loop.ending == "separation":
        moving = X.model.moved_by(loop.gram.solve(loop.score))  # by the step that would have come next
        yield (
            "Separation: some responses can be predicted perfectly, so the estimates for "
            f"{_some(moving)} grow without end. Do not read them, their standard errors or their "
            "p-values: the effect may well be strong. Test it by the fall in deviance, with anova or drop1. For a "
            "finite estimate, merge rare levels or use a penalty."
        )
    if loop.ending == "no convergence":
        yield f"The fit did not converge in {loop.iterations} iterations: try another link or fewer terms."


def undetermined(count: int, aliased: list[str]) -> str:
    return (
        f"The fit cannot determine {count:,} of these predictions, because they depend on an aliased "
        f"column ({', '.join(aliased[:5])}). Its coefficient was taken as zero."
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
