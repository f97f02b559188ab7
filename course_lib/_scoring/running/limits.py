"""What a submission may use, and the watch that is kept on a running kernel."""

import contextlib
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from course_lib._scoring.running.channel import Broken
from course_lib._scoring.running.processes import Process
from course_lib._scoring.running.scratch import size_of

MB = 2**20
_INTERVAL = 0.1
# A second with no more processor time than this was spent waiting.
_IDLE = 0.015
# For code that is neither busy nor idle.
_WALL_CLOCK_FACTOR = 10
# Only Linux tells waiting for a busy machine from sleeping, and elsewhere a new process starts slowly.
_ALLOWANCE = 1 if sys.platform == "linux" else 3


@dataclass(frozen=True)
class Limits:
    """An instructor sets these in nbgrader_config.py, as in `c.Limits.cell_seconds = 60`."""

    # Processor time and sleep.
    cell_seconds: float = 30
    notebook_seconds: float = 600
    stopped_cells: int = 12
    # Of the kernel and all its processes.
    memory_mb: int = 2048
    output_mb: int = 32
    disk_mb: int = 512
    processes: int = 16

    def rlimits(self) -> dict[str, int]:
        """Limits that Linux holds between two looks of the watch. Allocators reserve more than they use."""
        return {
            "RLIMIT_DATA": int(self.memory_mb + 4096) * MB,
            "RLIMIT_FSIZE": int(self.disk_mb + 1) * MB,
            "RLIMIT_CPU": int(2 * self.notebook_seconds) + 60,
            "RLIMIT_NOFILE": 512,
            "RLIMIT_CORE": 0,
        }


class Stopped(Exception):
    """A cell cannot be run to its end. The message completes "The cell was stopped because ..."."""


class Died(Stopped):
    def __init__(self) -> None:
        super().__init__("it ended the kernel")


class Watch:
    """Measures a block that talks to a kernel, and ends it with Stopped if the kernel dies or passes a limit.

    Time is what the kernel and the judge compute or sleep, not what they wait for a busy machine.
    """

    def __init__(self, limits: Limits, kernel: Process, judge: Process | None = None) -> None:
        self._limits, self._kernel, self._judge = limits, kernel, judge
        self._started = self._second = time.monotonic()
        self._cpu_at_start = self._cpu = self._cpu_at_second = _cpu_seconds(self._with_judge(kernel.family()))
        self._slept = 0
        self._reason: Stopped | None = None
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._look_on, daemon=True)

    @property
    def seconds(self) -> float:
        return self._cpu - self._cpu_at_start + self._slept

    def __enter__(self) -> "Watch":
        self._thread.start()
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        self._over.set()
        self._thread.join()
        if error is None and self._reason is None:
            self.check()
        elif error is None or isinstance(error, Broken):
            raise self._reason or Died()

    def _look_on(self) -> None:
        try:
            while not self._over.wait(_INTERVAL):
                self.check()
        except Stopped as reason:
            self._reason = reason
            # That ends the wait for a reply.
            for process in filter(None, (self._kernel, self._judge)):
                process.kill()

    def _with_judge(self, processes: list[psutil.Process]) -> list[psutil.Process]:
        return [*processes, self._judge.main] if self._judge else processes

    def check(self) -> None:
        clock, limits = time.monotonic(), self._limits
        if not self._kernel.is_alive():
            raise Died
        processes = self._kernel.family()
        if len(processes) > limits.processes:
            raise Stopped(f"it ran more than {limits.processes} processes")
        if _memory(processes) > limits.memory_mb * MB:
            raise Stopped(f"it used more than {limits.memory_mb} MB of memory")
        room = limits.disk_mb * MB
        if size_of(self._kernel.home, room) + _unnamed_files(processes) >= room:
            raise Stopped(f"it wrote more than {limits.disk_mb} MB of files")

        processes = self._with_judge(processes)
        self._cpu = max(self._cpu, _cpu_seconds(processes))
        if clock - self._second >= 1:
            self._slept += self._cpu - self._cpu_at_second <= _IDLE and not _wants_to_run(processes)
            self._second, self._cpu_at_second = clock, self._cpu
        patience = _WALL_CLOCK_FACTOR * max(limits.cell_seconds, 30)
        if self.seconds > _ALLOWANCE * limits.cell_seconds or clock - self._started > patience:
            raise Stopped(f"it ran for more than {limits.cell_seconds:g} seconds")


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _wants_to_run(processes: list[psutil.Process]) -> bool:
    """Only Linux tells a process that waits for the processor from one that sleeps."""
    with contextlib.suppress(psutil.Error):
        return sys.platform == "linux" and any(each.status() == psutil.STATUS_RUNNING for each in processes)
    return False


def _memory(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            # A forked process shares most of its pages, which must not be counted once for each.
            shared = len(processes) > 1 and sys.platform == "linux"
            total += process.memory_full_info().pss if shared else process.memory_info().rss
    return total


def _unnamed_files(processes: list[psutil.Process]) -> int:
    """The bytes in files that are open but deleted, as temporary files are. Only Linux tells."""
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if (status := descriptor.stat()).st_nlink == 0:
                        sizes[status.st_ino] = status.st_size
    return sum(sizes.values())
