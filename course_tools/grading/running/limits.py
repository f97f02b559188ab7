"""What a submission may use, and the watch that is kept on a running kernel."""

import contextlib
import sys
import time
from pathlib import Path

import psutil
from traitlets import Float, Integer
from traitlets.config import Configurable

from course_tools.grading.running.kernels import Kernel
from course_tools.grading.running.scratch import size_of

MB = 2**20
_INTERVAL = 0.1
# A second with no more processor time than this was spent waiting.
_IDLE = 0.015
# For code that is neither busy nor idle.
_WALL_CLOCK_FACTOR = 10


class Limits(Configurable):
    """Set these in nbgrader_config.py, as in `c.Limits.cell_seconds = 60`."""

    cell_seconds = Float(30, help="Processor time and sleep of one cell").tag(config=True)
    notebook_seconds = Float(600, help="The same for a whole submission").tag(config=True)
    stopped_cells = Integer(12, help="Cells that may be stopped in one submission").tag(config=True)
    memory_mb = Integer(2048, help="Memory of the kernel and its processes").tag(config=True)
    output_mb = Integer(32, help="Output of one cell").tag(config=True)
    disk_mb = Integer(512, help="Files in the kernel's folder").tag(config=True)
    processes = Integer(16, help="Processes at a time, the kernel included").tag(config=True)

    def rlimits(self) -> dict[str, int]:
        """Limits that Linux holds between two looks of the watch. Allocators reserve more than they use."""
        return {
            "RLIMIT_DATA": (self.memory_mb + 4096) * MB,
            "RLIMIT_FSIZE": (self.disk_mb + 1) * MB,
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
    """Measures one cell. Time is what the cell computes or sleeps, not what it waits for a busy machine."""

    def __init__(self, kernel: Kernel, limits: Limits) -> None:
        self._kernel, self._limits = kernel, limits
        self._output = 0
        self._started = self._looked = self._second = time.monotonic()
        self._cpu_at_start = self._cpu = self._cpu_at_second = _cpu_seconds(kernel.processes())
        self._slept = 0

    @property
    def seconds(self) -> float:
        return self._cpu - self._cpu_at_start + self._slept

    def count_output(self, size: int) -> None:
        self._output += size
        if self._output > self._limits.output_mb * MB:
            raise Stopped(f"it gave more than {self._limits.output_mb} MB of output")

    def check(self, now: bool = False) -> None:
        """Raise Stopped if the kernel is dead or past a limit."""
        clock, limits = time.monotonic(), self._limits
        if clock - self._looked < _INTERVAL and not now:
            return
        self._looked = clock
        if not self._kernel.is_alive():
            raise Died
        processes = self._kernel.processes()
        if len(processes) > limits.processes:
            raise Stopped(f"it ran more than {limits.processes} processes")
        if _memory(processes) > limits.memory_mb * MB:
            raise Stopped(f"it used more than {limits.memory_mb} MB of memory")
        room = limits.disk_mb * MB
        if size_of(self._kernel.home, room) + _unnamed_files(processes) >= room:
            raise Stopped(f"it wrote more than {limits.disk_mb} MB of files")

        self._cpu = max(self._cpu, _cpu_seconds(processes))
        if clock - self._second >= 1:
            self._slept += self._cpu - self._cpu_at_second <= _IDLE and not _wants_to_run(processes)
            self._second, self._cpu_at_second = clock, self._cpu
        patience = _WALL_CLOCK_FACTOR * max(limits.cell_seconds, 30)
        if self.seconds > limits.cell_seconds or clock - self._started > patience:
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
