"""How a test in the judge calls an answer in the student's kernel.

The judge sends a job and its arguments, pickled. The kernel sends plain data back. What is not plain data stays
where it is, and the other side gets a stand-in that forwards each use: a fit stays in the kernel, and a function
that the test passes stays in the judge.
"""

import builtins
import itertools
import operator
import pickle
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import numpy as np

from course_lib._scoring.running import plain
from course_lib._scoring.running.channel import Channel, Message
from course_lib.checks import calling, failure

# With later protocols an array comes back as a view, whose own views do not keep it alive.
_PROTOCOL = 4
# They are part of an object's behaviour, and a test may rely on them.
_PASSED_ON = (AttributeError, KeyError, IndexError, StopIteration)


def _pieces(value: Any) -> list[Any]:
    return list(value) if type(value) in (tuple, list) else [value]


class Remote(calling.Elsewhere):
    """The judge's stand-in for an object in the kernel. It forwards no comparison: expected values stay here."""

    def __init__(self, caller: "Caller", number: int, kind: str) -> None:
        self._caller, self._number, self._kind = caller, number, kind

    def _run(self, job: Callable[..., Any], *args: Any, **options: Any) -> Any:
        return self._caller.ask(job, self, *args, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return self._run(getattr, name)

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._run(operator.call, *args, **options)

    def __getitem__(self, key: Any) -> Any:
        return self._run(operator.getitem, key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._run(list))

    def __next__(self) -> Any:
        return self._run(next)

    def __len__(self) -> int:
        return int(self._run(len))

    def __bool__(self) -> bool:
        return bool(self._run(bool))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self._run(_as_numbers), dtype)

    def __repr__(self) -> str:
        return str(self._run(repr))

    def __deepcopy__(self, memo: Any) -> "Remote":
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _kept, (self._number,)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that a test can ask `isinstance(got, Axes)`."""
        module, _, name = self._kind.partition(" ")
        kind = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        return kind if isinstance(kind, type) and module != "builtins" else Remote


def _as_numbers(value: Any) -> Any:
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError):
        return "no numbers"


class _Lent:
    """It arrives in the kernel as a function, or an iterator, that calls back."""

    def __init__(self, number: int, is_function: bool) -> None:
        self._facts = number, is_function

    def __reduce__(self) -> tuple[Any, ...]:
        return _borrowed, self._facts


class Caller:
    """The judge's side of one test."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._lent: list[Any] = []
        # What callbacks have returned, for as long as the answer holds its copy. A test can watch these.
        self._held: dict[int, Any] = {}
        self._numbers = itertools.count()

    def ask(self, job: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """The result of `job(*args, **options)` in the kernel."""
        files: dict[str, bytes] = {}
        # A measured call is made in a third process, which cannot call back.
        packed = self._pack((args, options), files, lend="warm_up" not in options)
        self._channel.send({"job": "ask", "blob": cloudpickle.dumps((job, *packed, files), _PROTOCOL)})
        while "callback" in (reply := self._channel.receive()):
            self._call_back(reply)
        self._held.clear()
        name = options.get("name", "your code")
        if "fault" in reply:
            raise failure.vetted(reply["fault"], name, options.get("banned", ()), str(reply.get("detail")))
        if error := next((kind for kind in _PASSED_ON if kind.__name__ == reply.get("raised")), None):
            raise error(str(reply.get("detail")))
        try:
            return self._read(reply)
        except Exception:
            raise failure.fault("unreadable", name) from None

    def _read(self, message: Message) -> Any:
        reader = plain.Reader(message["blob"], lambda number, kind: Remote(self, int(number), str(kind)))
        return reader.read(message["value"])

    def _pack(self, value: Any, files: dict[str, bytes], lend: bool = True) -> Any:
        if type(value) in (tuple, list):
            return type(value)(self._pack(each, files, lend) for each in value)
        if type(value) is dict:
            return {key: self._pack(each, files, lend) for key, each in value.items()}
        if type(value) is Remote:
            return value
        if isinstance(value, str | Path):
            # A file in the judge's folder goes with its name.
            with suppress(OSError, ValueError):
                if not (path := Path(value)).is_absolute() and ".." not in path.parts and path.is_file():
                    files[path.as_posix()] = path.read_bytes()
        is_function = isinstance(value, FunctionType) and value.__module__ == "__main__"
        if lend and (is_function or (isinstance(value, Iterator) and not hasattr(value, "read"))):
            self._lent.append(value)
            return _Lent(len(self._lent) - 1, is_function)
        return value

    def _call_back(self, request: Message) -> None:
        try:
            self._held = {number: self._held[number] for number in request["held"] if number in self._held}
            target, (args, options) = self._lent[request["callback"]], self._read(request)
            value = target(*args, **options) if isinstance(target, FunctionType) else next(target)
            numbers = [next(self._numbers) for _ in _pieces(value)]
            self._held.update(zip(numbers, _pieces(value), strict=True))
            reply = {"numbers": numbers, "blob": cloudpickle.dumps(self._pack(value, {}), _PROTOCOL)}
        except Exception as error:
            # Only its kind: the text could quote the test.
            reply = {"raised": next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")}
        self._channel.send({"job": "return", **reply})


class Callee:
    """The kernel's side."""

    current: "Callee"

    def __init__(self, channel: Channel) -> None:
        Callee.current, self._channel = self, channel
        self.kept: list[Any] = []
        self._held: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._turn = threading.RLock()

    def answer(self, request: Message) -> Message:
        job, args, options, files = pickle.loads(request["blob"])
        try:
            for name, content in files.items():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
            return self._plain(job(*args, **options))
        except _PASSED_ON as error:
            return {
                "raised": next(each.__name__ for each in _PASSED_ON if isinstance(error, each)),
                "detail": str(error),
            }
        except BaseException as error:
            known = error if isinstance(error, failure.CheckFailed) else failure.explain(error, "your code")
            return {"fault": known.cause, "detail": known.detail}

    def _plain(self, value: Any) -> Message:
        def keep(other: Any) -> list[Any]:
            self.kept.append(other)
            return ["other", len(self.kept) - 1, f"{type(other).__module__} {type(other).__name__}"]

        writer = plain.Writer(keep)
        return {"value": writer.write(value), "blob": writer.blob}

    def call_back(self, number: int, *args: Any, **options: Any) -> Any:
        with self._turn:
            self._channel.send({"callback": number, "held": list(self._held), **self._plain((args, options))})
            while (reply := self._channel.receive())["job"] == "ask":
                self._channel.send(self.answer(reply))
        if "raised" in reply:
            raise getattr(builtins, reply["raised"])
        value = pickle.loads(reply["blob"])
        for key, piece in zip(reply["numbers"], _pieces(value), strict=True):
            with suppress(TypeError):
                self._held[key] = piece
        return value


def _kept(number: int) -> Any:
    return Callee.current.kept[number]


def _borrowed(number: int, is_function: bool) -> Any:
    def function(*args: Any, **options: Any) -> Any:
        return Callee.current.call_back(number, *args, **options)

    def items() -> Iterator[Any]:
        with suppress(StopIteration):
            while True:
                yield function()

    return function if is_function else items()


def look_up(name: str) -> Any:
    """In the kernel, what the notebook calls `name`."""
    return vars(sys.modules["__main__"])[name]
