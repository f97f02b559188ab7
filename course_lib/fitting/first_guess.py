"""Where IRLS starts.

Chapter 14 starts from the baseline. It saves a few steps to start each row's mean at its own response. No beta
gives those means, so there is nothing to add a step to. We regress the *working response* z = eta + r on X in
place of r, and so get beta itself: X'WX beta = X'Wz.
"""

from functools import partial
from typing import Any

import numpy as np

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting.families import Family, Link
from course_lib.fitting.irls import Start, working


def first_guess(X: DesignMatrix, family: Family, link: Link) -> Start:
    sample = X.sample
    mean = sample.sum(sample.y) / sample.sum(1.0)
    mean = mean if _usable(family, link, mean) else np.float64(0.5)  # as when every count is zero
    intercept = link.eta(mean) - np.mean(sample.offset)

    gram, score, sums = X.sums(partial(_at_the_responses, family, link, mean, intercept))
    beta = intercept * X.ones  # if the guess gives impossible means, halving the step leads back to this

    # The baseline's mean is that of the sample plus the weighted mean of what that misses, slope * r.
    null_mean = link.mu(intercept)
    null_mean += link.slope(intercept, null_mean) * sums["null score"] / sums["null gram"]
    return Start(
        beta=beta,
        step=gram.solve(score) - beta,
        mean=mean,
        size=sums["size"],
        mean_weight=sums["weight"] / X.n,
        edges=[b for b in np.array(family.bounds, float) if np.isfinite(b) and np.isfinite(link.eta(b))],
        null_intercept=link.eta(null_mean),
    )


def _at_the_responses(family: Family, link: Link, mean: float, intercept: float, rows: Rows) -> tuple:
    mu = family.start(rows.y, rows.weights)
    if not (_usable(family, link, mu.min()) and _usable(family, link, mu.max()) and mu.all()):
        mu = np.where(_usable(family, link, mu), mu, mean)  # such as a zero under the log link
    eta = link.eta(mu)
    mu, w, r = working(family, link, rows, eta)
    z = eta + r - rows.offset
    sums = {"size": rows.sum(mu**2 / family.variance(mu)), "weight": rows.sum(1.0)}
    return w, w * z, sums | baseline(family, link, rows, intercept)[1]


def baseline(family: Family, link: Link, rows: Rows, intercept: float) -> tuple[Array, dict]:
    """The means of the model that has only this intercept. Its X is all ones, so X'WX and X'Wr are plain sums."""
    mu, w, r = working(family, link, rows, np.float64(intercept) + rows.offset)
    return mu, {"null gram": rows.n * np.mean(w), "null score": np.sum(w * r)}


def _usable(family: Family, link: Link, mu: Any) -> Array:
    low, high = family.bounds
    return (low < mu) & (mu < high) & np.isfinite(link.eta(mu))
