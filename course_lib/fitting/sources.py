"""Where chunks of rows come from.

All that the solver asks of its data is: apply this function to each chunk, and add up the results.
Memory, Parquet, Polars and Dask differ only in how they do that.
"""

import glob
import operator
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import ThreadpoolController

CHUNK_ROWS = 2**19
QUIET_SECONDS = 2
THREADS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)

Chunk = dict[str, pd.Series]
Each = Callable[[Callable], Iterable]  # applies a function to each chunk, and yields the results in order


@dataclass(frozen=True)
class Chunks:
    """A sequence of chunks that can be passed over again and again."""

    each: Each
    source: "Source"

    def map(self, step: Callable) -> "Chunks":
        """The chunks after `step`. In memory it is done once; otherwise on the way, in every pass."""
        if not self.source.in_memory:
            return Chunks(lambda function: self.each(partial(_compose, function, step)), self.source)
        done = list(self.each(step))
        return Chunks(lambda function: self.source.in_threads(function, done), self.source)

    def total(self, function: Callable, add: Callable = operator.add) -> Any:
        """One pass: the sum of `function(chunk)` over the chunks."""
        return reduce(add, self.source.with_progress(self.each(function)))


class Source:
    """The user's data, open for the length of a `with` block."""

    def __init__(self, data: Any) -> None:
        pl, dd = sys.modules.get("polars"), sys.modules.get("dask.dataframe")
        if isinstance(data, Mapping):  # of columns, or of one row's values
            data = pd.DataFrame(data if any(map(np.ndim, data.values())) else [data])
        self.data = data
        self.in_memory = True
        if isinstance(self.data, pd.DataFrame):
            self.columns, self._each = list(self.data.columns), self._pandas
        elif isinstance(data, pa.Table | pa.RecordBatch):
            self.columns, self._each = data.column_names, self._arrow
        elif pl and isinstance(data, pl.DataFrame):
            self.columns, self._each = data.columns, self._polars
        else:
            self.in_memory = False
            if pl and isinstance(data, pl.LazyFrame):
                with _naming_the_file(data):
                    self.columns, self._each = data.collect_schema().names(), self._lazy
            elif dd and isinstance(data, dd.DataFrame):
                self.columns, self._each = list(data.columns), self._dask
            elif files := _parquet_files(data):
                self.data, self.columns, self._each = files, list(_parquet_columns(files[0])), self._parquet
            else:
                raise ValueError("The list of Parquet files is empty: give at least one.")

    def __enter__(self) -> Self:
        self._exit = ExitStack()
        # Our products are small and many. BLAS threads would only fight the threads that run the chunks.
        self._exit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        self._pool = self._exit.enter_context(ThreadPoolExecutor(THREADS))
        self._began, self._passes = time.monotonic(), 0
        self._chunks_a_pass: int | None = None
        self._bar: Any = None
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    def read(self, columns: list[str]) -> Chunks:
        """These columns alone, in chunks."""
        for name in columns:
            if self.columns.count(name) > 1:
                raise ValueError(f"The data has more than one column called `{name}`: rename them.")
        return Chunks(partial(self._each, columns or self.columns[:1]), self)

    def in_threads(self, function: Callable, items: Iterable) -> Iterator:
        """`map` on the thread pool. It reads only a little ahead, so that memory stays flat."""
        if isinstance(items, list | range) and len(items) == 1:
            yield function(items[0])
            return
        running: deque[Future] = deque()
        for item in items:
            running.append(self._pool.submit(function, item))
            if len(running) > THREADS * (8 if self.in_memory else 1):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def with_progress(self, results: Iterable) -> Iterator:
        """The results of one pass. Once a fit has taken a while, a bar shows how far it has come."""
        self._passes += 1
        for done, result in enumerate(results):
            if self._bar is None and time.monotonic() - self._began > QUIET_SECONDS:
                from tqdm import tqdm

                shape = "{desc}: chunk {n_fmt} of {total_fmt} [{elapsed}]"
                stream = sys.stdout if "ipykernel" in sys.modules else None  # a notebook paints stderr as an error
                bar = tqdm(desc="Fitting", leave=False, miniters=0, bar_format=shape, file=stream)
                self._bar = self._exit.enter_context(bar)
            if self._bar is not None:
                self._bar.desc, self._bar.total = f"Pass {self._passes}", self._chunks_a_pass
                self._bar.n = self._bar.last_print_n = done
                self._bar.update()
            yield result
        self._chunks_a_pass = done + 1

    def _pandas(self, columns: list[str], function: Callable) -> Iterable:
        whole = {name: self.data[name] for name in columns}
        if len(self.data) <= CHUNK_ROWS:
            return [function(whole)]
        parts = [{name: x.iloc[rows] for name, x in whole.items()} for rows in _slices(len(self.data))]
        return self.in_threads(function, parts)

    def _arrow(self, columns: list[str], function: Callable) -> Iterable:
        parts = [self.data.select(columns)[rows] for rows in _slices(len(self.data))]
        return self.in_threads(partial(_compose, function, _from_arrow), parts)

    def _polars(self, columns: list[str], function: Callable) -> Iterable:
        frame = self.data.select([self.data[name] for name in columns])
        return self.in_threads(partial(_compose, function, _from_polars), [frame[r] for r in _slices(len(frame))])

    def _lazy(self, columns: list[str], function: Callable) -> Iterator:
        query = self.data.select(sys.modules["polars"].selectors.by_name(columns))
        with _naming_the_file(query):
            # The empty frame is there so that a query without rows still has a chunk.
            batches = chain([query.clear().collect()], query.collect_batches(chunk_size=CHUNK_ROWS))
            yield from self.in_threads(partial(_compose, function, _from_polars), batches)

    def _parquet(self, columns: list[str], function: Callable) -> Iterable:
        is_text: dict[str, bool] = {}
        for path in self.data:
            kinds = _parquet_columns(path)
            for name in columns:
                if name not in kinds:
                    raise ValueError(f"{path} has no column `{name}`: leave that file or that column out.")
                if kinds[name] != pa.null() and is_text.setdefault(name, text := _is_text(kinds[name])) != text:
                    raise ValueError(f"`{name}` is text in only some files (see {path}): give it one type.")
        parts = (part for path in self.data for part in _parquet_batches(path, columns))
        return self.in_threads(lambda part: function(_from_arrow(*part)), parts)

    def _dask(self, columns: list[str], function: Callable) -> Iterator:
        import dask
        from distributed import default_client

        try:
            client = default_client()
        except ValueError:  # no cluster, so Dask's threads do the work
            client = None
        with _naming_the_file(self.data):
            tasks = [dask.delayed(_in_partition)(part, function) for part in self.data[columns].to_delayed()]
            # The scheduler reruns the tasks of a lost worker. Adding in order keeps even the rounding the same.
            results = deque(client.compute(tasks) if client else dask.compute(*tasks))
            while results:
                yield from results.popleft().result() if client else results.popleft()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _compose(outer: Callable, inner: Callable, value: Any) -> Any:
    return outer(inner(value))


def _slices(rows: int) -> list[slice]:
    return [slice(start, start + CHUNK_ROWS) for start in range(0, max(rows, 1), CHUNK_ROWS)]


def _in_partition(partition: pd.DataFrame, function: Callable) -> list:
    return [function(dict(partition.iloc[rows].items())) for rows in _slices(len(partition))]


def _from_arrow(table: pa.Table | pa.RecordBatch, to_sort: Iterable[str] = ()) -> Chunk:
    """Arrow columns as Series. Those in `to_sort` are categories whose levels have no order of their own."""
    chunk = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Left alone, whole numbers with gaps would become floats, and their levels 1.0 in place of 1.
        keep = column.null_count and pa.types.is_integer(column.type)
        chunk[name] = column.to_pandas(types_mapper=pd.ArrowDtype if keep else None, date_as_object=False)
    for name in to_sort:
        labels = chunk[name].astype("category")
        chunk[name] = labels.cat.reorder_categories(labels.cat.categories.sort_values())
    return chunk


def _from_polars(frame: Any) -> Chunk:
    unordered = [name for name, kind in frame.schema.items() if kind == sys.modules["polars"].Categorical]
    return _from_arrow(frame.to_arrow(), unordered)


@contextmanager
def _naming_the_file(frame: Any) -> Iterator[None]:
    """Polars and Dask say that some file is corrupt, but not which. Read their files until one fails."""
    polars = sys.modules.get("polars")
    polars_error = polars.exceptions.PolarsError if polars else OSError
    try:
        yield
    except (pa.ArrowException, OSError, polars_error) as error:
        if not hasattr(frame, "serialize"):
            paths = [step.path for step in frame.expr.walk() if type(step).__name__.startswith("ReadParquet")]
        elif "parquet" in str(error):  # only the serialised plan lists all of a query's paths
            found = re.findall(rb"(?s)\xa5inner(?:[\xa0-\xbf]|\xd9.|\xda..)([^\0]*?\.parquet)", frame.serialize())
            paths = list(map(os.fsdecode, dict.fromkeys(found)))
        else:
            paths = []
        for file in _parquet_files([path for path in paths if "://" not in str(path)]):
            deque(_parquet_batches(file, list(_parquet_columns(file))), maxlen=0)
        raise ValueError(f"The data could not be read, so check its files and columns: {error}") from error


def _parquet_files(data: Any) -> list[str]:
    """The files that a path, a folder, a glob or a list of them stands for."""
    if isinstance(data, list | tuple) and all(isinstance(item, str | os.PathLike | list) for item in data):
        return [path for item in data for path in _parquet_files(item)]
    if not isinstance(data, str | os.PathLike):
        raise ValueError(
            f"`data` is of type {type(data).__name__}: give a pandas, Polars or Dask frame, "
            "an Arrow table, or the path of Parquet files."
        )
    path = Path(data).expanduser()
    if path.is_file():
        return [str(path)]
    found = path.rglob("*.parquet") if path.is_dir() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    if files := sorted(map(str, found)):
        return files
    raise ValueError(f"No Parquet file matches {data}: check the path.")


def _unreadable(path: str, error: Exception) -> ValueError:
    return ValueError(f"{path} is not a readable Parquet file, so replace it or leave it out ({error}).")


def _is_text(kind: pa.DataType) -> bool:
    return getattr(kind, "value_type", kind) in (pa.string(), pa.large_string(), pa.string_view())


def _parquet_columns(path: str) -> dict[str, pa.DataType]:
    import pyarrow.parquet as pq

    try:
        return {f.name: f.type for f in pq.read_schema(path) if not f.name.startswith("__index_level_")}
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, error) from error


def _parquet_batches(path: str, columns: list[str]) -> Iterator[tuple[pa.Table, list[str]]]:
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(path)
        fields = [schema.field(name) for name in columns]
        text = [f.name for f in fields if _is_text(f.type) and not pa.types.is_dictionary(f.type)]
        # Parquet keeps only categories of text. That whole numbers were categories is in pandas' notes.
        notes = (schema.pandas_metadata or {}).get("columns", [])
        coded = {note["name"] for note in notes if note["pandas_type"] == "categorical"}
        to_sort = text + [f.name for f in fields if f.name in coded and not pa.types.is_dictionary(f.type)]
        to_sort += [f.name for f in fields if any(key.startswith(b"_PL_CATEG") for key in f.metadata or {})]
        with pq.ParquetFile(path, read_dictionary=text, buffer_size=2**20, pre_buffer=False) as file:
            if not file.metadata.num_rows:
                yield schema.empty_table().select(columns), []
            for batch in file.iter_batches(CHUNK_ROWS, columns=columns):
                yield batch, to_sort
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, error) from error
