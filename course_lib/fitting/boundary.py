"""Links that can take a mean out of its family's range, as the identity link can make a count's mean negative.

The best fit may then lie on that boundary. Every step would cross it, and be halved to nothing. So a *barrier* is
added to the deviance: a cost that is infinite at the boundary. As it is weakened, the minimum nears the best fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib._engine import Array, DesignMatrix, Rows
from course_lib.fitting.families import Family, Link


class NoStartError(ValueError):
    """No beta was found from which the loop could start."""


@dataclass(frozen=True)
class Barrier:
    edges: dict[float, float]  # each bound of the mean that the link can reach, with its eta. Most links reach none.
    typical: float  # the eta of a typical row
    strength: float | None = None  # None until some row comes near an edge

    @classmethod
    def of(cls, family: Family, link: Link, mean: float) -> "Barrier":
        bounds = np.array(family.bounds if family.bounds[0] > -np.inf else [], float)
        return cls({bound: eta for bound in bounds if np.isfinite(eta := link.eta(bound))}, link.eta(mean))

    def distance(self, eta: Array, edge: float) -> Array:
        return (eta - edge) / (self.typical - edge)

    def added(self, rows: Rows, eta: Array, w: Array, wr: Array, deviance: float) -> tuple:
        """What `X.sums` needs, with the barrier's share. A row at the distance d costs 2 (d - 1 - log d)."""
        near = 0
        for edge in self.edges.values():
            d = self.distance(eta, edge)
            if self.strength is None:
                near += int(np.count_nonzero(d < 1e-4))
            else:
                push = self.strength * rows.weights / (eta - edge)
                w, wr = w + push / (eta - edge), wr + push * (1 - d)
                deviance += 2 * self.strength * rows.sum(d - 1 - np.log(d))
        return w, wr, {"deviance": deviance, "near edge": near}


def best_inside(irls: Callable, X: DesignMatrix, family: Family, link: Link, best: Any, guards: Any) -> Any:
    """Go on from a guess that is near an edge, with `irls` under ever weaker barriers.

    A row that the barrier alone holds back comes ten times nearer the edge each time. If none does, the minimum
    lies inside after all.
    """
    barrier, deviance, iterations = guards.barrier, best.deviance, best.iterations

    def measures(rows: Rows, eta: Array) -> tuple:
        nearest = {bound: [barrier.distance(eta, edge).min()] for bound, edge in barrier.edges.items()}
        return None, None, nearest | {"deviance": rows.sum(family.deviance(rows.y, link.mu(eta)))}

    first, sums = (best.beta + guards.safe_beta) / 2, X.sums(measures, best.beta)[2]
    for power in range(1, 25):
        weaker = replace(barrier, strength=deviance / (X.n * guards.mean_weight) / 10**power)
        try:
            best = irls(X, family, link, first, replace(guards, safe_beta=best.beta, barrier=weaker))
        except NoStartError:  # so near the edge that the equations are singular
            break
        first, before, sums = best.beta, sums, X.sums(measures, best.beta)[2]
        reached = [bound for bound in barrier.edges if min(sums[bound]) < min(before[bound]) / 2]
        best = best._replace(deviance=sums["deviance"], bound=min(reached, default=None))
        iterations += best.iterations
        if power > 1 and before["deviance"] - best.deviance <= 1e-9 * best.deviance + 1e-11 * deviance:
            break
    if best.bound is not None:
        return best._replace(iterations=iterations, ending="boundary")
    best = irls(X, family, link, best.beta, replace(guards, barrier=replace(barrier, edges={})))
    return best._replace(iterations=iterations + best.iterations)
