"""Arrow's and Polars' columns as pandas' own, without a copy where that can be done."""

import heapq
import sys
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from course_lib._formula.rows import TEXT, Array, Chunk


def from_arrow(table: Any, unordered: Mapping[str, str | None] = {}) -> Chunk:
    """Arrow columns as Series. Those in `unordered` are categories whose levels have no order of their own."""
    pa, chunk = sys.modules["pyarrow"], {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Left alone, whole numbers with gaps would become floats, and their levels 1.0 in place of 1.
        keep = column.null_count and pa.types.is_integer(column.type)
        x = column.to_pandas(types_mapper=pd.ArrowDtype if keep else None, date_as_object=False)
        if name in unordered:
            x = x.astype("category")
            x = _sorted(x.array.codes, x.cat.categories, unordered[name])
        elif pa.types.is_dictionary(column.type) and getattr(column, "num_chunks", 1) > 1:
            orders = {tuple(part.dictionary.to_pylist()) for part in column.chunks}
            x = x.cat.reorder_categories(merged(orders)) if len(orders) > 1 else x
        chunk[name] = x
    return chunk


def from_polars(frame: Any) -> Chunk:
    return {x.name: _polars_column(x) for x in frame}


def _polars_column(x: Any) -> pd.Series:
    pl, name = sys.modules["polars"], None
    if x.dtype == pl.String:
        x, name = x.cast(pl.Categorical(pl.Categories.random())), TEXT
    if x.dtype in (pl.Enum, pl.Categorical):
        codes = x.to_physical()
        codes = (codes.cast(pl.Int64).fill_null(-1) if x.null_count() else codes).to_numpy()
        if x.dtype == pl.Enum:
            small = codes.view("i1") if codes.itemsize == 1 and len(x.dtype.categories) < 128 else codes
            return _category(small, pd.Index(x.dtype.categories.to_list()))
        # These codes point into a list of labels that all the process's categories share.
        known = codes[codes >= 0] if x.null_count() else codes
        low, high = (int(known.min()), int(known.max())) if len(known) else (0, -1)
        used = np.arange(low, high + 1) if high - low < 1000 else np.sort(pd.unique(known))
        return _sorted(codes, pd.Index([x.dtype.categories[int(code)] for code in used]), name, used)
    if x.dtype.is_integer() and x.null_count():
        return pd.Series(pd.arrays.IntegerArray(x.fill_null(0).to_numpy(), x.is_null().to_numpy()))
    if x.dtype.is_nested():
        return pd.Series(x.to_list(), dtype=object)
    values = pd.Series(x.to_numpy(), copy=False)
    zone = getattr(x.dtype, "time_zone", None)
    return values.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else values


def _sorted(codes: Array, labels: pd.Index, name: str | None, used: Array | None = None) -> pd.Series:
    """The category with its levels in sorted order. `used` has the code of each label, if they are not 0, 1, ..."""
    order = labels.argsort()
    used = np.arange(len(labels)) if used is None else used
    rank = np.full(used.max(initial=0) + 2, -1, np.min_scalar_type(-2 - len(labels)))  # the last is for a gap
    rank[used[order]] = np.arange(len(labels))
    return _category(rank.take(codes, mode="wrap"), labels[order].rename(name))


def _category(codes: Array, levels: pd.Index) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, levels, validate=False), copy=False)


def merged(orders: set[tuple]) -> list:
    """The levels in an order that every chunk agrees with, and sorted where that leaves a choice."""
    if len(orders) == 1:
        return list(next(iter(orders)))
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
    levels = []
    while graph.is_active():
        for i in graph.get_ready():
            heapq.heappush(ready, i)
        graph.done(first := heapq.heappop(ready))
        levels.append(ranked[first])
    return levels
