"""Time and memory of a block of code, for the chapters that measure them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil


class Stopwatch:
    """Measures labelled `with` blocks, and prints the time of each.

    `seconds[label]` is the time on the wall clock. `peak_gb[label]` is the most memory that this whole
    process held meanwhile, sampled every 20 ms. It counts Arrow's and Polars' memory as well as Python's.

    >>> watch = Stopwatch()
    >>> with watch("nap"):  # doctest: +ELLIPSIS
    ...     time.sleep(0.01)
    nap: ...s
    >>> list(watch.seconds)
    ['nap']
    """

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.peak_gb: dict[str, float] = {}

    @contextmanager
    def __call__(self, label: str) -> Iterator[None]:
        process, done = psutil.Process(), threading.Event()
        held = [process.memory_info().rss]

        def sample() -> None:
            while not done.wait(0.02):
                held.append(process.memory_info().rss)

        threading.Thread(target=sample, daemon=True).start()
        start = time.perf_counter()
        try:
            yield
        finally:
            seconds = time.perf_counter() - start
            done.set()
        self.seconds[label] = seconds
        self.peak_gb[label] = max(*held, process.memory_info().rss) / 1e9
        print(f"{label}: {seconds:.2f} s" if seconds >= 0.1 else f"{label}: {1000 * seconds:.1f} ms")
