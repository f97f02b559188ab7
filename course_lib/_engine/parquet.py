"""Parquet files as batches of about one size: large files are cut up, and small ones joined."""

import glob
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from course_lib._formula.rows import TEXT

SMALL_FILE = 2**14  # rows. Threads and dictionaries would cost more than they save.
Batch = tuple[pa.Table, dict[str, str | None]]  # with the categories whose levels have no order of their own


class Files:
    """The files that a path, a folder, a glob or a list of them stands for."""

    def __init__(self, data: Any) -> None:
        self.paths, self.passes = _paths(data), 0
        if not self.paths:
            raise ValueError("The list of Parquet files is empty: give at least one.")
        self.stamps = {path: _stamp(path) for path in self.paths}
        self.bytes = sum(self.stamps[path][0] for path in self.paths)
        with _naming(self.paths[0]):
            self.columns = [n for n in pq.read_schema(self.paths[0]).names if not n.startswith("__index_level_")]

    def batches(self, columns: list[str], rows: int) -> Iterator[Batch]:
        waiting: list[pa.Table] = []
        count, before = 0, dict[str, str | None]()
        for table, unordered in self._pieces(columns, rows):
            if waiting and (count + len(table) > rows or unordered != before or table.schema != waiting[0].schema):
                yield pa.concat_tables(waiting), before
                waiting, count = [], 0
            waiting.append(table)
            count, before = count + len(table), unordered
        yield pa.concat_tables(waiting), before

    def _pieces(self, columns: list[str], rows: int) -> Iterator[Batch]:
        is_text: dict[str, bool] = {}
        known, self.passes = None, self.passes + 1
        for path in self.paths:
            with _naming(path), pa.OSFile(path) as handle:
                file = pq.ParquetFile(handle, pre_buffer=False)
                schema = file.schema_arrow
                if known != (known := (schema, (schema.metadata or {}).get(b"pandas", b"").count(b'"categorical"'))):
                    _check(path, schema, columns, is_text)
                    unordered = _unordered(schema, columns)
                if file.metadata.num_rows <= min(SMALL_FILE, rows):
                    yield file.read(columns, use_threads=False), unordered if file.metadata.num_rows else {}
                else:
                    text = [name for name in unordered if unordered[name]]
                    file = pq.ParquetFile(handle, read_dictionary=text, buffer_size=2**20, pre_buffer=False)
                    for batch in file.iter_batches(rows, columns=columns):
                        yield pa.Table.from_batches([batch]), unordered
            if self.passes > 1 and _stamp(path) != self.stamps[path]:
                raise ValueError(f"{path} changed during the fit: fit again when nothing is writing to it.")


def check_readable(data: Any) -> None:
    """Name the first of these files that cannot be read to its end."""
    for path in dict.fromkeys(_paths(data)):
        with _naming(path), pq.ParquetFile(path) as file:
            deque(file.iter_batches(), maxlen=0)


def _check(path: str, schema: pa.Schema, columns: list[str], is_text: dict[str, bool]) -> None:
    for name in columns:
        if name not in schema.names:
            raise ValueError(f"{path} has no column `{name}`: leave that file or that column out.")
        kind = schema.field(name).type
        if kind != pa.null() and is_text.setdefault(name, _is_text(kind)) != _is_text(kind):
            raise ValueError(f"`{name}` is text in only some files (see {path}): give it one type.")


def _paths(data: Any) -> list[str]:
    if isinstance(data, list | tuple):
        return [path for item in data for path in _paths(item)]
    path = Path(data).expanduser()
    if path.suffix.lower() in _READERS:
        raise ValueError(
            f"Only Parquet files are read by their path: pass {_READERS[path.suffix.lower()]} instead.".format(
                repr(str(data))
            )
        )
    if path.is_file():
        return [str(path)]
    found = path.rglob("*.parquet") if path.is_dir() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    if files := sorted(map(str, found)):
        return files
    raise ValueError(f"No Parquet file matches {data}: check the path.")


_READERS = {
    ".csv": "pd.read_csv({0}), or pl.scan_csv({0}) for a large file,",
    ".tsv": "pd.read_table({0})",
    ".xlsx": "pd.read_excel({0})",
}


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)  # noqa: PTH116
    return status.st_size, status.st_mtime_ns


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is not a readable Parquet file, so replace it or leave it out ({error}).") from error


def _is_text(kind: pa.DataType) -> bool:
    return getattr(kind, "value_type", kind) in (pa.string(), pa.large_string(), pa.string_view())


def _unordered(schema: pa.Schema, columns: list[str]) -> dict[str, str | None]:
    # Parquet keeps only categories of text. That whole numbers were categories is in pandas' notes.
    notes = (schema.pandas_metadata or {}).get("columns", [])
    coded = {note["name"] for note in notes if note["pandas_type"] == "categorical"}
    unordered: dict[str, str | None] = {}
    for field in map(schema.field, columns):
        if any(key.startswith(b"_PL_CATEG") for key in field.metadata or {}):
            unordered[field.name] = None
        elif not pa.types.is_dictionary(field.type) and (_is_text(field.type) or field.name in coded):
            unordered[field.name] = TEXT if _is_text(field.type) else None
    return unordered
