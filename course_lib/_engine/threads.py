"""Threads for the chunks, and a progress bar for a long fit."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

QUIET_SECONDS = 2
MANY_COLUMNS = 1024
THREADS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def in_threads(function: Callable, items: Iterable) -> Iterator:
    """`map`, in order. It reads only a little ahead in a stream, so that memory stays flat."""
    if isinstance(items, list) and len(items) == 1:
        yield function(items[0])
        return
    # glibc hands freed memory back to the system unless it has seen a larger array freed, and each block's
    # temporaries would then be paged in anew.
    np.empty(2**24, np.uint8)
    running: deque[Future] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > THREADS * (8 if isinstance(items, list) else 1):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class _Blas:
    """Our products are small and many, so BLAS threads would only fight the threads that run the chunks.

    The setting belongs to the whole process. The first fit to begin changes it, and the last to end puts it back.
    """

    def __init__(self) -> None:
        self._lock, self._fits, self._before = threading.Lock(), 0, list[int]()

    @contextmanager
    def one_thread(self, fits: int = 1) -> Iterator[None]:
        self._count(fits)
        try:
            yield
        finally:
            self._count(-fits)

    def all_threads_for(self, columns: int) -> AbstractContextManager:
        """While a fit factors a matrix that is large enough to repay the threads, it does not count."""
        return self.one_thread(-1) if columns >= MANY_COLUMNS else nullcontext()

    def _count(self, more: int) -> None:
        with self._lock:
            held, self._fits = self._fits > 0, self._fits + more
            if held != (self._fits > 0):
                self._before = self._before if held else [library.get_num_threads() for library in _blas()]
                for library, threads in zip(_blas(), self._before, strict=True):
                    library.set_num_threads(threads if held else 1)


BLAS = _Blas()


@cache
def _blas() -> list:
    return ThreadpoolController().select(user_api="blas").lib_controllers


class Progress:
    """Once a fit has taken a while, a bar shows how far it has come."""

    def __init__(self) -> None:
        self._began, self._passes = time.monotonic(), 0
        self._chunks: int | None = None
        self._bar: Any = None

    def through(self, results: Iterable) -> Iterator:
        """The results of one pass."""
        self._passes += 1
        for done, result in enumerate(results):
            if self._bar is None and time.monotonic() - self._began > QUIET_SECONDS:
                from tqdm import tqdm

                shape = "{desc}: chunk {n_fmt} of {total_fmt} [{elapsed}]"
                stream = sys.stdout if "ipykernel" in sys.modules else None  # a notebook paints stderr as an error
                self._bar = tqdm(desc="Fitting", leave=False, miniters=0, bar_format=shape, file=stream)
            if self._bar is not None:
                self._bar.desc, self._bar.total = f"Pass {self._passes}", self._chunks
                self._bar.n = self._bar.last_print_n = done
                self._bar.update()
            yield result
        self._chunks = done + 1

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
