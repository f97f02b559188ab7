"""The reasons not to take a fit at face value. Each becomes a warning, and a line of the summary."""

from collections.abc import Iterator

import numpy as np

from course_lib._engine import DesignMatrix
from course_lib.fitting.families import Family, Link
from course_lib.fitting.measures import Estimates


def doubts(X: DesignMatrix, family: Family, link: Link, found: Estimates) -> Iterator[str]:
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
    if loop.last.boundary is not None:
        yield (
            f"The fit lies on the boundary: some means have reached {loop.last.boundary:g}, and the {link.name} link "
            "would take them past it. Standard errors do not hold there, so none are given. Try the default link."
        )
    elif loop.ending == "separation":
        moving = X.model.moved_by(loop.last.gram.solve(loop.last.score))  # by the step that would have come next
        yield (
            "Separation: some responses can be predicted perfectly, so the estimates for "
            f"{_some(moving)} grow without end. Do not read them or their standard errors; "
            "merge rare levels or drop the covariate."
        )
    if loop.ending == "no convergence":
        yield f"The fit did not converge in {loop.iterations} iterations: try another link or fewer terms."


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
