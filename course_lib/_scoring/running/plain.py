"""Plain data: the only form in which anything leaves a student's process. Reading it runs no code.

A value becomes a tree of JSON lists, each headed by its kind. The bytes of arrays follow in the same order.
pandas and Polars are imported only for values of theirs.
"""

import datetime
import io
import sys
from collections import namedtuple
from collections.abc import Callable, KeysView, Mapping, ValuesView
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_AS_TEXT: dict[str, Any] = {kind.__name__: kind for kind in (complex, Decimal, Fraction)}
_AS_ISO: dict[str, Any] = {kind.__name__: kind for kind in (datetime.datetime, datetime.date, datetime.time)}
# Numbers, times and fixed-width text. An array of objects is sent item by item.
_RAW_KINDS = "biufcmMSU"


class Writer:
    """`other` gives the tree for a value that is no plain data."""

    def __init__(self, other: Callable[[Any], list[Any]]) -> None:
        self.blob, self._other = bytearray(), other

    def write(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return self._numpy(value)
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, bytes):
            self.blob += value
            return ["bytes", len(value)]
        if tree := self._pandas(value) or self._polars(value):
            return tree
        if isinstance(value, Mapping):
            return self._tree("dict", *value.items())
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return self._tree("namedtuple", value._asdict())
        if isinstance(value, range | KeysView | ValuesView):
            return self._tree("list", *value)
        if isinstance(value, datetime.timedelta):
            return ["timedelta", value.days, value.seconds, value.microseconds]
        for name, kind in (_SEQUENCES | _AS_TEXT | _AS_ISO).items():
            if isinstance(value, kind):
                return self._tree(name, *value) if name in _SEQUENCES else [name, str(value)]
        return self._other(value)

    def _tree(self, kind: str, *values: Any) -> list[Any]:
        return [kind, *map(self.write, values)]

    def _numpy(self, value: Any) -> list[Any]:
        array = np.asarray(value)
        if array.dtype.kind not in _RAW_KINDS:
            return self._tree("objects", array.shape, array.ravel().tolist())
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return self._tree(kind, array.dtype.str, array.shape, array.tobytes())

    def _pandas(self, value: Any) -> list[Any] | None:
        if not (pd := sys.modules.get("pandas")):
            return None
        if isinstance(value, pd.DataFrame):
            return self._tree("DataFrame", value.index, value.columns, [each.array for _, each in value.items()])
        if isinstance(value, pd.Series):
            return self._tree("Series", value.array, value.index, value.name)
        if isinstance(value, pd.MultiIndex):
            levels = [value.get_level_values(at) for at in range(value.nlevels)]
            return self._tree("MultiIndex", levels, list(value.names))
        if isinstance(value, pd.RangeIndex):
            return self._tree("RangeIndex", value.start, value.stop, value.step, value.name)
        if isinstance(value, pd.Index):
            return self._tree("Index", value.array, value.name)
        if isinstance(value, pd.Categorical):
            return self._tree("Categorical", value.codes, value.categories, value.ordered)
        if isinstance(value, pd.api.extensions.ExtensionArray):
            if type(value) is pd.arrays.NumpyExtensionArray or isinstance(value.dtype, np.dtype):
                return self._numpy(np.asarray(value))
            return self._tree("pandas array", value.tolist(), str(value.dtype))
        if isinstance(value, pd.Interval):
            return self._tree("Interval", value.left, value.right, value.closed)
        if value is pd.NA or value is pd.NaT:
            return ["NA" if value is pd.NA else "NaT"]
        if isinstance(value, pd.Period):
            return ["Period", str(value), value.freqstr]
        return [type(value).__name__, str(value)] if isinstance(value, pd.Timestamp | pd.Timedelta) else None

    def _polars(self, value: Any) -> list[Any] | None:
        if (pl := sys.modules.get("polars")) and isinstance(value, pl.DataFrame | pl.Series):
            frame = value.to_frame() if isinstance(value, pl.Series) else value
            return self._tree("polars", frame.write_ipc_stream(None).getvalue(), frame is not value)
        return None


class Reader:
    """`other` gives the value for a tree that the Writer's `other` made. A faulty tree raises some Exception."""

    def __init__(self, blob: bytes, other: Callable[..., Any]) -> None:
        self._blob, self._other = io.BytesIO(blob), other

    def read(self, tree: Any) -> Any:
        if tree is None or isinstance(tree, bool | int | float | str):
            return tree
        kind, values = tree[0], [self.read(each) for each in tree[1:]]
        if kind in _SEQUENCES:
            return _SEQUENCES[kind](values)
        if kind in _AS_TEXT or kind in _AS_ISO:
            return (_AS_TEXT.get(kind) or _AS_ISO[kind].fromisoformat)(*values)
        match kind, *values:
            case "bytes", size:
                return self._blob.read(size)
            case "dict", *items:
                return dict(items)
            case "namedtuple", fields:
                return namedtuple("Result", fields)(**fields)
            case "timedelta", *parts:
                return datetime.timedelta(*parts)
            case "array" | "scalar", str(dtype), shape, data if np.dtype(dtype).kind in _RAW_KINDS:
                array = np.frombuffer(data, dtype).reshape(shape).copy()
                return array if kind == "array" else array[()]
            case "objects", shape, list(items):
                return np.fromiter(items, object, len(items)).reshape(shape)
            case "polars", bytes(data), is_series:
                import polars as pl

                frame = pl.read_ipc_stream(data)
                return frame.to_series() if is_series else frame
            case "other", *facts:
                return self._other(*facts)
        return _pandas(kind, values)


def _pandas(kind: str, values: list[Any]) -> Any:
    import pandas as pd

    tree: list[Any] = [kind, *values]
    match tree:
        case "DataFrame", index, columns, arrays:
            frame = pd.DataFrame({at: pd.Series(each, dtype=each.dtype) for at, each in enumerate(arrays)})
            return frame.reindex(range(len(index))).set_axis(index).set_axis(columns, axis=1)
        case "Series", array, index, name:
            return pd.Series(array, index, array.dtype, name)
        case "MultiIndex", levels, names:
            return pd.MultiIndex.from_arrays(levels, names=names)
        case "RangeIndex", start, stop, step, name:
            return pd.RangeIndex(start, stop, step, name=name)
        case "Index", array, name:
            return pd.Index(array, array.dtype, name=name, tupleize_cols=False)
        case "Categorical", codes, categories, ordered:
            return pd.Categorical.from_codes(codes, categories, ordered)
        case "pandas array", items, str(dtype):
            return pd.array(items, dtype)
        case ("NA" | "NaT",):
            return getattr(pd, kind)
        case "Interval" | "Period" | "Timestamp" | "Timedelta", *facts:
            return getattr(pd, kind)(*facts)
    raise ValueError("This is no plain data.")
