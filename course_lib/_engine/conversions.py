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
            x = x.cat.reorder_categories(x.cat.categories.sort_values()).array
            x = _category(x.codes, x.categories.rename(unordered[name]))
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
    if isinstance(x.dtype, pl.Enum):
        codes, levels = x.to_physical(), x.dtype.categories.to_list()
        codes = (codes.cast(pl.Int32).fill_null(-1) if x.null_count() else codes).to_numpy()
        return _category(
            codes.view("i1") if codes.itemsize == 1 and len(levels) < 128 else codes, pd.Index(levels, object)
        )
    if isinstance(x.dtype, pl.Categorical):
        codes, levels = _ranked(x.drop_nulls().to_physical().to_numpy(), x.dtype.categories)
        if x.null_count():
            known, codes = codes, np.full(len(x), -1, codes.dtype)
            codes[x.is_not_null().to_numpy()] = known
        return _category(codes, levels.rename(name))
    if x.dtype.is_integer() and x.null_count():
        return pd.Series(pd.arrays.IntegerArray(x.fill_null(0).to_numpy(), x.is_null().to_numpy()))
    if x.dtype.is_nested():
        return pd.Series(x.to_list(), dtype=object)
    values = pd.Series(x.to_numpy(), copy=False)
    zone = getattr(x.dtype, "time_zone", None)
    return values.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else values


def _ranked(codes: Array, labels: Any) -> tuple[Array, pd.Index]:
    """Polars' codes point into labels that many columns share. These point into the column's own, in sorted order."""
    used = np.unique(codes[:: len(codes) // 4096 + 1])
    while True:
        rank, levels = pd.factorize(pd.Index([labels[code] for code in used.tolist()]), sort=True)
        table = np.full(int(used.max(initial=0)) + 1, -1, np.min_scalar_type(-2 - len(used)))
        table[used] = rank
        ranks = _looked_up(table, codes)
        if ranks.min(initial=0) == 0:
            return ranks, levels
        used = np.union1d(used, pd.unique(codes[ranks < 0]))  # those that the first look missed


def _looked_up(table: Array, codes: Array) -> Array:
    """table[codes], or -1 around any code that lies beyond the table.

    `take` widens its indices, which is quick while they fit in the cache. Codes of one byte are taken two at a time.
    """
    small = len(table) <= 256 and table.itemsize == 1
    pairs = np.stack(np.meshgrid(*[np.resize(table, 256)] * 2), axis=-1).view(np.uint16) if small else table
    found = np.empty(len(codes), table.dtype)
    for i in range(0, len(codes), 2**16):
        part, out = codes[i : i + 2**16], found[i : i + 2**16]
        if part.max() >= len(table):
            out.fill(-1)
        elif small and len(part) % 2 == 0:
            pairs.take(part.astype(np.uint8).view(np.uint16), mode="wrap", out=out.view(np.uint16))
        else:
            table.take(part, mode="wrap", out=out)
    return found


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
