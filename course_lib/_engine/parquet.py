"""Parquet files as batches of about one size: large files are cut up, and small ones joined."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from course_lib._formula.rows import TEXT

Batch = tuple[pa.Table, dict[str, str | None]]  # with the categories whose levels have no order of their own


class Files:
    """The files that a path, a folder, a glob or a list of them stands for."""

    def __init__(self, data: Any) -> None:
        self.paths = _paths(data)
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
        for group in self._groups():
            together = _at_once(group, columns, 4 * rows) if len(group) > 1 else None
            for path in group if together is None else group[:1]:
                with _naming(path):
                    schema = pq.read_schema(path)
                for name in columns:
                    if name not in schema.names:
                        raise ValueError(f"{path} has no column `{name}`: leave that file or that column out.")
                    kind = schema.field(name).type
                    if kind != pa.null() and is_text.setdefault(name, _is_text(kind)) != _is_text(kind):
                        raise ValueError(f"`{name}` is text in only some files (see {path}): give it one type.")
                unordered = _unordered(schema, columns)
                if together is not None:
                    yield from ((together[i : i + rows], unordered) for i in range(0, max(len(together), 1), rows))
                    continue
                text = [name for name in unordered if unordered[name]]
                with (
                    _naming(path),
                    pq.ParquetFile(path, read_dictionary=text, buffer_size=2**20, pre_buffer=False) as file,
                ):
                    if not file.metadata.num_rows:
                        yield schema.empty_table().select(columns), {}
                    for batch in file.iter_batches(rows, columns=columns):
                        yield pa.Table.from_batches([batch]), unordered
            if changed := [path for path in group if _stamp(path) != self.stamps[path]]:
                raise ValueError(f"{changed[0]} changed during the fit: fit again when nothing is writing to it.")

    def _groups(self) -> Iterator[list[str]]:
        """The files in their order, the small ones a few megabytes at a time."""
        group: list[str] = []
        size = 0
        for path in self.paths:
            if group and size + self.stamps[path][0] > 2**22:
                yield group
                group, size = [], 0
            group.append(path)
            size += self.stamps[path][0]
        yield group


def _at_once(paths: list[str], columns: list[str], most: int) -> pa.Table | None:
    """Small files of one schema, read without Python's work for each. None if they have to be read one by one."""
    import pyarrow.dataset as ds

    try:
        form = ds.ParquetFileFormat(pre_buffer=False)
        files = ds.FileSystemDataset.from_paths(paths, pq.read_schema(paths[0]), form, fs.LocalFileSystem())
        fragments = list(files.get_fragments())
        batches, count = [], 0
        for batch in files.to_batches(columns=columns, fragment_readahead=16):
            batches.append(batch)
            if (count := count + len(batch)) > most:
                return None
        schemas = [fragment.physical_schema for fragment in fragments]
        coded = {(schema.metadata or {}).get(b"pandas", b"").count(b'"categorical"') for schema in schemas}
        alike = len(coded) == 1 and all(schema == schemas[0] for schema in schemas)
        return pa.Table.from_batches(batches) if alike and batches else None
    except (pa.ArrowException, OSError):
        return None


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
