"""A process that imports the libraries once, and forks each kernel and judge into the sandbox.

It is started afresh, with a bare environment, and is told nothing but the names of scratch folders. So the
memory that a kernel inherits holds no hidden test, no other submission and nothing of the instructor's.
When the grader goes, however suddenly, the requests end, and this process kills the kernels and removes their folders.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import resource
import signal
import socket
import sys
import traceback
from pathlib import Path

from course_lib._scoring.running import worker
from course_lib._scoring.running.scratch import remove_tree
from course_lib._scoring.running.shell import Outputs, Shell
from course_tools.grading.run import sandbox

# Not Polars, which starts threads on import. A fork has none of them.
PRELOADED = "pandas pyarrow.parquet scipy.linalg course_lib.validate course_tools.grading.run.syscalls landlock"
# First uses import and cache much more. These are too small to start a pool of threads.
_FIRST_USES = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd
from course_lib import datasets, glm, lm, metrics

x = np.random.default_rng(0).uniform(size=9)
rows = pd.DataFrame({"x": x, "g": pd.Categorical(list("abc") * 3), "y": range(1, 10)})
display(lm("y ~ x + g", rows).summary(), glm("y ~ x", rows, "poisson").predict(rows), rows.groupby("g").mean())
datasets.diamonds(), datasets.wine()
plt.scatter(rows.x, rows.y)
plt.plot([0, 1], label="$x$")
plt.legend()
plt.show()
1 / 0
"""
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def _preload_statsmodels() -> None:
    """It takes longer to import than most notebooks to run. It imports Polars, but only to recognise its frames."""

    class IsPolars(type):
        def __instancecheck__(cls, value: object) -> bool:
            return bool((polars := sys.modules.get("polars")) and isinstance(value, polars.DataFrame | polars.Series))

    sys.modules["polars"] = None  # type: ignore[assignment]
    importlib.import_module("statsmodels.formula.api")
    del sys.modules["polars"]
    vars(sys.modules["statsmodels.tools.data"])["_POLARS_TYPES"] = (IsPolars("Polars", (), {}),)


def preload() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    _preload_statsmodels()
    shell = Shell.ready()
    shell.run_cell(_FIRST_USES)
    shell.reset(new_session=False)
    shell.outputs = Outputs()
    gc.freeze()


def _become_worker(request: dict, pipes: list[int], read: list[Path], listed: list[Path]) -> None:
    home = Path(request["home"])
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log = os.open(home / "kernel.log", os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    for pipe in pipes:
        os.set_inheritable(pipe, False)
    for name, value in request["rlimits"].items():
        limit = getattr(resource, name)
        ceiling = resource.getrlimit(limit)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(limit, (value, value))
    sandbox.enter([*read, *map(Path, request["read"])], listed, [home, *map(Path, request["write"])])
    worker.serve(pipes[0], pipes[1], home)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-group, 0)


def serve(scratch: Path, private: list[Path]) -> None:
    kernels: set[int] = set()
    try:
        # A kernel's orphans become our children, so that we can wait until they are gone.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
        preload()
        read, listed = sandbox.readable(private)
        read.append(scratch / "path")
        # Standard input is a socket. A request is JSON, with the two ends of the new process's channel.
        grader = socket.socket(fileno=0)
        while (received := socket.recv_fds(grader, 2**16, 2))[0]:
            request, pipes = json.loads(received[0]), received[1]
            if pid := request.get("stop"):
                _kill(pid)
                kernels.remove(pid)
            elif pid := os.fork():
                os.setpgid(pid, pid)
                kernels.add(pid)
            else:
                try:
                    _become_worker(request, pipes, read, listed)
                except BaseException:
                    traceback.print_exc(file=sys.__stderr__)
                finally:
                    os._exit(1)
            for pipe in pipes:
                os.close(pipe)
            grader.send(str(pid).encode())
    finally:
        for pid in kernels:
            _kill(pid)
        remove_tree(scratch)


def main() -> None:
    # The grader was killed while it waited for a reply. Nobody is left to tell.
    with contextlib.suppress(ConnectionError):
        serve(Path(sys.argv[1]), [Path(path) for path in sys.argv[2:]])
    os._exit(0)
