"""What IRLS needs beyond the textbook: every tolerance, and two kinds of data that have no minimum to settle in.

A float has about 16 digits. None of these tolerances matters to a fit's first 8.
"""

from dataclasses import dataclass

import numpy as np

from course_lib._engine import Array


@dataclass(frozen=True)
class Safeguards:
    safe_beta: Array  # gives every row about the mean response. An impossible first guess retreats towards it.
    mean: float  # of the response, roughly
    mean_weight: float  # of the weights that the user gave
    deviance_scale: float  # about what predictions that miss by 100% would cost. Rounding errors grow with it.
    reachable: list[float]  # the family's bounds that the link can reach: 0 for counts under the identity link

    def is_negligible(self, fall: float, deviance: float) -> bool:
        """Whether a fall is lost in the deviance's last digit or, where the fit is exact, in that of the responses."""
        return bool(fall <= 1e-15 * deviance + 1e-26 * self.deviance_scale)

    def is_near_enough(self, fall: float, deviance: float) -> bool:
        """Whether a loop that can go no further, or has used up its steps, has as good as converged."""
        return bool(fall <= 1e-10 * deviance)

    def is_worse(self, new: float, old: float) -> bool:
        """Whether the deviance has risen by more than rounding could explain, or is not a number."""
        return not new < old + 1e-9 * old + 1e-14 * self.deviance_scale

    def trouble(self, step: Array, falls: list[float], deviance: float, boundary: float | None) -> str | None:
        """Why the loop should end although it is not at a minimum, if it should.

        Under *separation* (chapter 16), some rows can be predicted perfectly, but only by an infinite coefficient.
        At a *boundary*, the deviance would go on falling if a mean could leave its family's range.
        In both, the deviance creeps down for ever.
        """
        fall = falls[-1]
        if boundary is not None:
            return "boundary" if fall <= 1e-8 * deviance else None
        tiny = fall < max(1e-8 * self.mean_weight, 1e-13 * deviance)
        steady = len(falls) > 1 and fall > 0.1 * falls[-2]  # near a true minimum, each is far less than the last
        # X's columns are so scaled that under the first guess's weights, this step's fall would have been step @ step.
        weightless = step @ step > 1e6 * fall  # so the rows that it moves have a millionth of their weight left
        return "separation" if tiny and steady and weightless else None

    def brake(self, w: Array, y: Array, mu: Array, bound: float) -> tuple[Array, int]:
        """The weights, raised for the means that press against this bound, and the number of those.

        A count of 0 would like a mean below 0. Under the identity link every step would take it there, and so be
        halved to nothing. A large weight holds that mean still, and lets the steps improve the others.
        """
        distance = np.abs((mu - bound) / (self.mean - bound))  # 1 for a typical row
        pressing = (y == bound) & (distance < 1e-6)
        return np.where(pressing, w * 1e-6 / distance, w), int(np.count_nonzero(pressing))
