"""Where chunks of rows come from.

All that a fit asks of its data is: apply this function to each chunk, and add up the results.
Memory, Parquet, Polars and Dask differ only in how they do that. Each library is imported by whoever uses it.
"""

import json
import operator
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from course_lib._engine.conversions import from_arrow, from_polars
from course_lib._engine.threads import BLAS, THREADS, Progress, in_threads
from course_lib._formula.rows import Chunk

CHUNK_ROWS = 2**19


class Source:
    """The user's data. A subclass has `each(columns, function)`, which yields the result for each chunk in order."""

    columns: list[str]
    in_memory = True
    small = False  # whether a stream is worth keeping in memory, if it turns out to have few rows

    def __init__(self, data: Any) -> None:
        self.data, self.progress = data, Progress()
        self.columns = self.names()

    def names(self) -> list[str]:
        return [str(name) for name in self.data.columns]

    def each(self, columns: list[str], function: Callable) -> Iterable:
        raise NotImplementedError

    def head(self, columns: list[str], function: Callable) -> Any:
        """The result for some first rows."""
        return next(iter(self.each(columns, function)))

    def needed(self, columns: list[str]) -> list[str]:
        for name in columns:
            if name not in self.columns:  # a formula has checked its own data, so these are new
                raise ValueError(f"The new data has no column `{name}`, which the model uses: add it.")
            if self.columns.count(name) > 1:
                raise ValueError(f"The data has more than one column called `{name}`: rename them.")
        return columns or self.columns[:1]

    def total(self, columns: list[str], function: Callable, add: Callable = operator.add) -> Any:
        """One pass: the sum of `function(chunk)` over the chunks of these columns."""
        return reduce(add, self.progress.through(self.each(self.needed(columns), function)))


@contextmanager
def opened(data: Any) -> Iterator[Source]:
    source = _source(data)
    try:
        with BLAS.one_thread():
            yield source
    finally:
        source.progress.close()


def _source(data: Any) -> Source:
    if isinstance(data, pd.Series):  # one row
        data = data.to_dict()
    if isinstance(data, Mapping):  # of columns, or of one row's values
        data = pd.DataFrame(data if any(map(np.ndim, data.values())) else [data])
    for module, kind, source in _KINDS:
        if isinstance(data, getattr(sys.modules.get(module), kind, ())):
            return source(data)
    paths = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(path, str | os.PathLike | list) for path in paths):
        raise ValueError(
            f"`data` is of type {type(data).__name__}: give a pandas, Polars or Dask frame, "
            "an Arrow table, or the path of Parquet files."
        )
    return _Parquet(data)


def _slices(rows: int) -> list[slice]:
    return [slice(start, start + CHUNK_ROWS) for start in range(0, max(rows, 1), CHUNK_ROWS)]


def _chunks(whole: Chunk) -> list[Chunk]:
    if (n := len(next(iter(whole.values()), ()))) <= CHUNK_ROWS:
        return [whole]
    return [{name: x.iloc[rows] for name, x in whole.items()} for rows in _slices(n)]


class _Pandas(Source):
    def names(self) -> list[str]:
        self.labels = self.data.columns.tolist()  # a column may be named by a number
        return list(map(str, self.labels))

    def labelled(self, columns: list[str]) -> list:
        return [self.labels[self.columns.index(name)] for name in columns]

    def each(self, columns: list[str], function: Callable) -> Iterable:
        return in_threads(function, _chunks({str(label): self.data[label] for label in self.labelled(columns)}))


class _Arrow(Source):
    def names(self) -> list[str]:
        return self.data.column_names

    def each(self, columns: list[str], function: Callable) -> Iterable:
        parts = [self.data.select(columns)[rows] for rows in _slices(len(self.data))]
        return in_threads(lambda part: function(from_arrow(part)), parts)


class _Polars(Source):
    def each(self, columns: list[str], function: Callable) -> Iterable:
        # Converting has a cost for each call, so it is done in one part for each thread.
        frame = type(self.data)([self.data[name] for name in columns])
        size = CHUNK_ROWS * (len(frame) // (CHUNK_ROWS * THREADS) + 1)
        parts = in_threads(from_polars, [frame[i : i + size] for i in range(0, max(len(frame), 1), size)])
        return in_threads(function, [chunk for part in parts for chunk in _chunks(part)])


class _Query(Source):
    in_memory = False

    def names(self) -> list[str]:
        with _reading(self):
            return self.data.collect_schema().names()

    def paths(self) -> list:
        found: list = []

        def note(node: dict) -> dict:
            if "Parquet" in node.get("scan_type", ()):
                found.extend(path for each in node["sources"].get("Paths", ()) for path in each.values())
            return node

        # Polars shows a query's files only in this form, which it has deprecated. Without it, no file is named.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            json.loads(self.data.serialize(format="json"), object_hook=note)
        return found

    def select(self, columns: list[str]) -> Any:
        return self.data.select(sys.modules["polars"].selectors.by_name(columns))

    def head(self, columns: list[str], function: Callable) -> Any:
        with _reading(self):
            return function(from_polars(self.select(columns).head(CHUNK_ROWS // 4).collect(engine="streaming")))

    def each(self, columns: list[str], function: Callable) -> Iterator:
        query = self.select(columns)
        with _reading(self):
            # The empty frame is there so that a query without rows still has a chunk. It is made first, because to
            # ask a query for its columns while it runs can deadlock.
            empty = query.clear().collect()
            batches = query.collect_batches(chunk_size=CHUNK_ROWS)
            yield from in_threads(lambda batch: function(from_polars(batch)), chain([empty], batches))
            if task := getattr(batches, "_fut", None):  # Polars 1 ends the batches in silence when the query fails
                batches._fut = None
                task.result()


class _Parquet(Source):
    in_memory = False

    def names(self) -> list[str]:
        from course_lib._engine.parquet import Files

        self.files = Files(self.data)
        self.small = self.files.bytes < 2**28
        return self.files.columns

    def each(self, columns: list[str], function: Callable) -> Iterable:
        return in_threads(lambda part: function(from_arrow(*part)), self.files.batches(columns, CHUNK_ROWS))


class _Dask(_Pandas):
    in_memory = False

    def paths(self) -> list:
        return [step.path for step in self.data.expr.walk() if type(step).__name__.startswith("ReadParquet")]

    def head(self, columns: list[str], function: Callable) -> Any:
        return next(self.each(columns, function, 1))

    def each(self, columns: list[str], function: Callable, partitions: int | None = None) -> Iterator:
        import dask

        distributed, labels = sys.modules.get("distributed"), self.labelled(columns)
        try:
            client = distributed and distributed.default_client()
        except ValueError:  # no cluster, so Dask's threads do the work
            client = None
        with _reading(self):
            parts = self.data[labels].to_delayed()[:partitions]
            tasks = [dask.delayed(_in_partition)(part, function) for part in parts]
            # The scheduler reruns the tasks of a lost worker. Adding in order keeps even the rounding the same.
            results = deque(client.compute(tasks) if client else dask.compute(*tasks))
            while results:
                yield from results.popleft().result() if client else results.popleft()


def _in_partition(partition: pd.DataFrame, function: Callable) -> list:
    return list(map(function, _chunks({str(label): x for label, x in partition.items()})))


_KINDS = [
    ("pandas", "DataFrame", _Pandas),
    ("polars", "DataFrame", _Polars),
    ("polars", "LazyFrame", _Query),
    ("pyarrow", "Table", _Arrow),
    ("pyarrow", "RecordBatch", _Arrow),
    ("dask.dataframe", "DataFrame", _Dask),
]


@contextmanager
def _reading(source: _Query | _Dask) -> Iterator[None]:
    """Polars and Dask say that some Parquet file is corrupt, but not which. So each is then read on its own."""
    kinds = ("polars.exceptions", "PolarsError"), ("pyarrow", "ArrowException")
    errors = tuple(getattr(sys.modules.get(module), name, OSError) for module, name in kinds) + (OSError,)
    try:
        yield
    except errors as error:
        if isinstance(error, OSError | errors[1]) or "parquet" in str(error).lower():
            from course_lib._engine.parquet import check_readable

            check_readable([path for path in source.paths() if "://" not in str(path)])
        raise ValueError(f"The data could not be read, so check its files and columns: {error}") from error
