"""Measure how much memory a student's function needs.

`tracemalloc` would miss what Arrow and Polars allocate, so `measure` watches the process's resident memory,
as a task manager does. The function runs in a fresh process: in the notebook's own, memory that earlier cells
have freed would be reused unseen.
"""

import copy
import functools
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from course_lib.checks import calling
from course_lib.checks.failure import CheckFailed, fault

# Each thread holds buffers of its own, so the count is fixed: more cores must not cost a student the points.
_THREADS = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ARROW_IO_THREADS"), "1")


def measured_call(function: Any, args: tuple[Any, ...], warm_up: tuple[Any, ...], **options: Any) -> tuple[Any, float]:
    job = functools.partial(calling.call, function, quiet=True, **options)
    return measure(functools.partial(job, args=args), functools.partial(job, args=warm_up))


def measure(job: Callable[[], Any], warm_up: Callable[[], Any]) -> tuple[Any, float]:
    """Run both in a fresh process, and return the result of `job` and the megabytes that it added at its peak.

    `warm_up` should do the same work on little data, so that loading the libraries is not counted.
    """
    with tempfile.TemporaryDirectory() as folder:
        try:
            Path(folder, "job").write_bytes(cloudpickle.dumps((job, warm_up)))
        except (TypeError, pickle.PicklingError):
            raise fault("not copied", "") from None
        # The notebook may have found course_lib through a path that a fresh process does not search.
        environment = os.environ | _THREADS | {"PYTHONPATH": os.pathsep.join(sys.path)}
        child = subprocess.run(
            [sys.executable, "-m", __name__, folder],
            env=environment,
            input=b"",
            capture_output=True,
            check=False,
        )
        if not Path(folder, "outcome").exists():
            raise fault("died", "", child.stderr.decode(errors="replace")[-1000:])
        outcome = pickle.loads(Path(folder, "outcome").read_bytes())
    if isinstance(outcome, CheckFailed):
        raise outcome
    return outcome


def array_megabytes(function: Callable[..., Any], *args: Any) -> float:
    """The peak size of the NumPy arrays and Python objects of one call, in this process and on copies of `args`.

    Tried on a few rows, it tells whether a function is safe to call on many.
    """
    args = copy.deepcopy(args)
    tracemalloc.start()
    try:
        function(*args)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _with_peak(job: Callable[[], Any]) -> tuple[Any, float]:
    process = psutil.Process()
    start = peak = process.memory_info().rss
    done = threading.Event()

    # Filling a large array takes many milliseconds, so sampling can miss only a little, in the student's favour.
    def sample() -> None:
        nonlocal peak
        while not done.wait(0.001):
            peak = max(peak, process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        result = job()
    finally:
        done.set()
        sampler.join()
    return result, (peak - start) / 1e6


def _main(folder: Path) -> None:
    job, warm_up = pickle.loads((folder / "job").read_bytes())
    outcome: tuple[Any, float] | CheckFailed
    try:
        warm_up()
        outcome = _with_peak(job)
    except CheckFailed as failure:
        outcome = failure
    (folder / "outcome").write_bytes(cloudpickle.dumps(outcome))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
