"""A process that imports the libraries once, and forks a sandboxed kernel for each submission.

It is started afresh, with a bare environment, and is told nothing but the names of scratch folders. So the
memory that a kernel inherits holds no hidden test, no other submission and nothing of the instructor's.
Requests and replies are lines of JSON. When the grader goes, however suddenly, the requests end, and this
process kills the kernels and removes their folders.
"""

import contextlib
import ctypes
import gc
import importlib
import io
import json
import os
import resource
import signal
import sys
import traceback
from pathlib import Path

from course_tools.grading.running import launcher, sandbox
from course_tools.grading.running.scratch import remove_tree

# Not Polars, nor statsmodels, which imports it: Polars starts threads on import, and a fork has none of them.
PRELOADED = """
    ipykernel.kernelapp ipykernel.debugger matplotlib_inline.backend_inline matplotlib.pyplot
    numpy pandas pyarrow.parquet scipy.linalg scipy.stats formulaic
    course_tools.grading.running.syscalls
"""
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def preload() -> None:
    launcher.import_course()
    for name in PRELOADED.split():
        importlib.import_module(name)
    import numpy as np
    from matplotlib.figure import Figure

    import course_lib

    # First uses import and cache much more. These are too small to start a pool of threads.
    figure = Figure()
    figure.subplots().plot([0, 1], label="$x$")
    figure.legend()
    figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
    np.random.default_rng(0)
    for name in getattr(course_lib, "__all__", ()):
        getattr(course_lib, name)
    gc.freeze()


def _become_kernel(request: dict, read: list[Path], listed: list[Path]) -> None:
    home, connection_file = Path(request["home"]), Path(request["connection_file"])
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log = os.open(home / "kernel.log", os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    for name, value in request["rlimits"].items():
        limit = getattr(resource, name)
        ceiling = resource.getrlimit(limit)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(limit, (value, value))
    sandbox.enter(read, listed, home, connection_file.parent)
    launcher.launch(connection_file, home)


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
        for line in sys.stdin:
            request = json.loads(line)
            if pid := request.get("stop"):
                _kill(pid)
                kernels.remove(pid)
            elif pid := os.fork():
                os.setpgid(pid, pid)
                kernels.add(pid)
            else:
                try:
                    _become_kernel(request, read, listed)
                except BaseException:
                    traceback.print_exc(file=sys.__stderr__)
                finally:
                    os._exit(1)
            print(pid, flush=True)
    finally:
        for pid in kernels:
            _kill(pid)
        remove_tree(scratch)


if __name__ == "__main__":
    # The grader was killed while it waited for a reply. Nobody is left to tell.
    with contextlib.suppress(BrokenPipeError):
        serve(Path(sys.argv[1]), [Path(path) for path in sys.argv[2:]])
    os._exit(0)
