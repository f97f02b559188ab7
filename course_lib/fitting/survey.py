"""The first pass over the data: count the rows, check them, find the levels, and keep a thin sample."""

import heapq
from collections import Counter
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np
import pandas as pd

from course_lib.fitting.families import Family
from course_lib.fitting.formula import Formula, Key, Values, check_levels, raise_first
from course_lib.fitting.sources import Chunks

SAMPLE_ROWS = 4096


@dataclass(frozen=True)
class Survey:
    """What is known of some chunks. For a category, the `sample` holds labels."""

    rows: int
    dropped: int
    weighted: int  # the rows whose weight is not zero
    faults: Counter[str]
    used: dict[Key, set]  # the levels that occur
    orders: dict[Key, set[tuple]]  # the orders in which chunks list their levels
    sample: dict[Key, np.ndarray]
    stride: int  # the sample holds every stride-th row

    def levels(self, key: Key, unused: bool = False) -> list:
        """The levels in an order that every chunk agrees with, and sorted where that leaves a choice."""
        orders = self.orders[key]
        merged = next(iter(orders)) if len(orders) == 1 else _merge(orders)
        return [level for level in merged if unused or level in self.used[key]]


def survey(formula: Formula, family: Family, chunks: Chunks) -> Survey:
    """Survey evaluated chunks, and refuse data that the model cannot be fitted to."""
    found: Survey = chunks.total(partial(_survey_chunk, formula, family), partial(_add, formula))
    raise_first(found.faults)
    if not found.rows and found.dropped:
        columns = ", ".join(f"`{name}`" for name in formula.columns)
        raise ValueError(f"No rows are left to fit: each has a missing value in one of {columns}.")
    if not found.weighted:
        raise ValueError(f"There are no rows to fit: {'every weight is zero' if found.rows else 'the data is empty'}.")
    return found


def _survey_chunk(formula: Formula, family: Family, values: Values) -> Survey:
    faults, weighted = values.faults.copy(), values.rows
    stride = 1 << (max(values.rows - 1, 0) // SAMPLE_ROWS).bit_length()
    used, orders, sample = {}, {}, {}
    for key, x in values.of.items():
        name = formula.expressions[key].text
        if isinstance(key, str) and (x.ndim == 2 or (key != "y" and isinstance(x, pd.Categorical))):
            raise ValueError(f"`{name}` must give one number for each row: check its type.")
        if isinstance(x, pd.Categorical):
            labels, codes = x.categories.to_numpy(object), x.codes[::stride]
            used[key], orders[key], sample[key] = set(labels[_occurs(x, codes)]), {tuple(labels)}, labels[codes]
            check_levels(name, len(used[key]))
            continue
        sample[key] = x[..., ::stride].copy()
        if key == "weights":
            faults[f"The weights `{name}` are negative in {{rows}}: weights must be zero or positive."] = (x < 0).sum()
            weighted = int(np.count_nonzero(x))
        if key == "y" and family.name != "gaussian":
            faults[
                f"The {family.name} family needs a response that is {family.needs}, and `{name}` is not in {{rows}}: "
                "choose another family, or filter those rows out."
            ] = len(x) - int(family.allows(x).sum())
    dropped = 0 if values.kept is None else len(values.kept) - values.rows
    return Survey(values.rows, dropped, weighted, +faults, used, orders, sample, stride)


def _occurs(x: pd.Categorical, sampled: np.ndarray) -> np.ndarray:
    """Which levels occur. Counting every row is as much work as the fit, so look only for those the sample missed."""
    seen = np.bincount(sampled[sampled >= 0], minlength=len(x.categories)) > 0
    if len(missed := np.flatnonzero(~seen).tolist()) > 32:
        return np.bincount(x.codes[x.codes >= 0], minlength=len(seen)) > 0
    seen[missed] = [(x.codes == code).any() for code in missed]
    return seen


def _add(formula: Formula, a: Survey, b: Survey) -> Survey:
    if a.rows and b.rows and (mixed := a.used.keys() ^ b.used.keys()):
        name = formula.expressions[mixed.pop()].text
        raise ValueError(f"`{name}` holds numbers in some chunks and labels in others: give it one type.")
    used = {key: a.used.get(key, set()) | b.used.get(key, set()) for key in a.used | b.used}
    for key, levels in used.items():
        check_levels(formula.expressions[key].text, len(levels))
    orders = {key: a.orders.get(key, set()) | b.orders.get(key, set()) for key in used}
    stride = 1 << (max(a.rows + b.rows - 1, 0) // SAMPLE_ROWS).bit_length()
    sample = {
        key: np.concatenate([s.sample[key][..., :: stride // s.stride] for s in (a, b) if s.rows], axis=-1)
        for key in a.sample | b.sample
    }
    counts = a.rows + b.rows, a.dropped + b.dropped, a.weighted + b.weighted
    return Survey(*counts, a.faults + b.faults, used, orders, sample, stride)


def _merge(orders: set[tuple]) -> list:
    labels = pd.Index(list({level for order in orders for level in order}), dtype=object)
    ranked = list(pd.factorize(labels, sort=True)[1])
    rank = {level: i for i, level in enumerate(ranked)}
    graph: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(ranked)), ()))
    for order in orders:
        for earlier, later in pairwise(order):
            graph.add(rank[later], rank[earlier])
    try:
        graph.prepare()
    except CycleError:  # the chunks contradict each other
        return ranked
    ready: list[int] = []
    merged = []
    while graph.is_active():
        for i in graph.get_ready():
            heapq.heappush(ready, i)
        graph.done(first := heapq.heappop(ready))
        merged.append(ranked[first])
    return merged
