"""What IRLS needs beyond the textbook: its tolerances, a test for separation, and better weights for its steps.

A float has about 16 digits. None of these tolerances matters to a fit's first 8.
"""

from dataclasses import dataclass

from course_lib._engine import Array, Gram, Rows
from course_lib.fitting.boundary import Barrier
from course_lib.fitting.families import Family, Link


@dataclass(frozen=True)
class Safeguards:
    safe_beta: Array  # gives every row about the mean response. An impossible first guess retreats towards it.
    first_gram: Gram  # X'WX, when every mean was near its response
    mean_weight: float  # of the weights that the user gave
    deviance_scale: float  # about what predictions that miss by 100% would cost. Rounding errors grow with it.
    separable: bool  # whether a response can be one that no finite eta gives, such as a count of 0
    barrier: Barrier

    def is_negligible(self, fall: float, deviance: float) -> bool:
        """Whether a fall is lost in the deviance's last digit or, where the fit is exact, in that of the responses."""
        roughly = 0.01 * (self.barrier.strength or 0) * self.mean_weight  # a barrier's minimum is only on the way
        return bool(fall <= 1e-15 * deviance + 1e-26 * self.deviance_scale + roughly)

    def is_near_enough(self, fall: float, deviance: float) -> bool:
        """Whether a loop that can go no further, or has used up its steps, has as good as converged."""
        return bool(fall <= 1e-10 * deviance)

    def is_worse(self, new: float, old: float) -> bool:
        """Whether the deviance has risen by more than rounding could explain, or is not a number."""
        return not new < old + 1e-9 * old + 1e-14 * self.deviance_scale

    def is_separated(self, step: Array, falls: list[float], deviance: float) -> bool:
        """Whether some rows can be predicted perfectly, but only by an infinite coefficient (chapter 26).

        Then the deviance creeps down for ever, while near a true minimum each fall is far less than the last.
        """
        fall = falls[-1]  # which is step @ gram @ step, so the last test is whether the rows that move weigh nothing
        tiny = fall < max(1e-8 * self.mean_weight, 1e-13 * deviance) or len(falls) > 60  # rounding can keep it up
        steady = len(falls) > 1 and fall > 0.1 * falls[-2]
        return bool(self.separable and tiny and steady and step @ (self.first_gram @ step) > 1e6 * fall)


def curvature(family: Family, link: Link, rows: Rows, eta: Array, mu: Array, w: Array, r: Array) -> Array:
    """Half the second derivative of each row's deviance with respect to eta: the weights of Newton's method.

    w is only its average over all the responses that the row might have had, unless the link is the natural one.
    Where the model fits badly, steps that use w overshoot or crawl. The first derivative is -2 w r, so we see how
    much w r shrinks when eta goes a small share h of the way to y.
    """
    h, slope = 1e-6, link.slope(eta, mu)
    nearer = mu + slope * (nudge := h * r)
    after = rows.weights * (1 - h) / h * slope * link.slope(eta + nudge, nearer) / family.variance(nearer)
    return w * (1 / h + h) - after  # h w more than the curvature, so that where that is 0 the step is still finite
