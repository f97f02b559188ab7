"""The reasons not to take a fit at face value. Each becomes a warning, and a line of the summary."""

from collections.abc import Iterator

import numpy as np

from course_lib._engine.model import Model
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import Solution


def about_any_fit(model: Model, family: Family, df_resid: int, null_deviance: float) -> Iterator[str]:
    if aliased := model.aliased:
        yield (
            f"Aliased, and so without an estimate: {_some(aliased)}. The earlier columns explain "
            f"{'it' if len(aliased) == 1 else 'them'} exactly, or too nearly to tell."
        )
    if family.has_dispersion and not df_resid:
        yield "There are as many coefficients as rows, so the fit is exact and has no standard errors."
    elif family.has_dispersion and not null_deviance:
        yield "The response is constant, so the standard errors and tests show nothing but rounding."


def about_irls(model: Model, family: Family, link: Link, solution: Solution, edge: float | None) -> Iterator[str]:
    if edge is not None:
        yield (
            f"The fit lies on the boundary: some means have reached {edge:g}, and the {link.name} link would take them "
            f"past it. Standard errors do not hold there, so none are given. Try the {family.links[0]} link."
        )
    elif solution.runaway is not None:
        yield (
            "Separation: some responses can be predicted perfectly, so the estimates for "
            f"{_some(model.moved_by(solution.runaway))} grow without end. Do not read them or their standard errors; "
            "merge rare levels or drop the covariate."
        )
    elif not solution.converged:
        yield f"The fit did not converge in {solution.iterations} iterations: try another link or fewer terms."
    if family.theta == np.inf:
        yield "The counts vary no more than Poisson counts do, so theta is infinite and this is the Poisson fit."


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
