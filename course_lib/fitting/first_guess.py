"""Where IRLS starts.

Chapter 14 starts from the baseline. It saves a few steps to start each row's mean at its own response. No beta
gives those means, so there is nothing to add a step to. We regress the *working response* z = eta + r on X in
place of r, and so get beta itself: X'WX beta = X'Wz.
"""

from typing import Any

import numpy as np

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting.boundary import Barrier
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import working
from course_lib.fitting.safeguards import Safeguards


def first_guess(X: DesignMatrix, family: Family, link: Link) -> tuple[Array, Safeguards, float]:
    """A beta, the safeguards that suit these data, and the baseline's intercept, which this pass finds on its way."""
    (low, high), sample = family.bounds, X.sample

    def usable(mu: Any, eta: Any) -> Array:  # a zero, say, has no logarithm
        return (low < mu) & (mu < high) & np.isfinite(eta)

    mean = sample.sum(sample.y) / sample.sum(1.0)
    mean = mean if usable(mean, link.eta(mean)) else np.float64(0.5)  # as when every count is zero
    intercept = link.eta(mean) - np.mean(sample.offset)  # gives every row about that mean

    def equations(rows: Rows) -> tuple:
        eta = link.eta(rows.y)
        eta = np.where(usable(rows.y, eta), eta, link.eta(min(mean, 0.5)))
        mu, w, r = working(family, link, rows, eta)
        z = eta + r - rows.offset
        sums = {"deviance scale": rows.sum(mu**2 / family.variance(mu)), "weight": rows.sum(1.0)}
        return w, w * z, sums | baseline_equations(family, link, rows, intercept)

    gram, score, sums = X.sums(equations)
    guards = Safeguards(
        safe_beta=intercept * X.ones,
        first_gram=gram,
        mean_weight=sums["weight"] / X.n,
        deviance_scale=sums["deviance scale"],
        separable=family.allows(0.0),
        barrier=Barrier.of(family, link, mean),
    )

    # Without an offset, the baseline gives every row the same mu, and its step is the mean of (y - mu) / slope.
    # So mu + slope * step is the mean of y, which is the baseline's prediction.
    mu, step = link.mu(intercept), sums["null score"] / sums["null gram"]
    return gram.solve(score), guards, link.eta(mu + link.slope(intercept, mu) * step)


def baseline_equations(family: Family, link: Link, rows: Rows, intercept: float) -> dict:
    """X'WX and X'Wr of the baseline, or null model: an intercept and any offset. Its X is a column of ones.

    It could have a loop of its own. But each pass over large data is slow, and one step is nearly always enough.
    """
    _, w, r = working(family, link, rows, np.float64(intercept) + rows.offset)
    return {"null gram": w.sum() if isinstance(w, Array) else w * rows.n, "null score": (w * r).sum()}
