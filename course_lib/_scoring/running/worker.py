"""The life of a kernel or a judge, the same with and without the sandbox."""

import os
import random
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, NoReturn

import matplotlib
import numpy as np
import psutil

from course_lib._scoring.running.channel import Broken, Channel
from course_lib._scoring.running.judge import Judge
from course_lib._scoring.running.kernel import Kernel
from course_lib._scoring.running.shell import Outputs, Shell


def serve(incoming: int, outgoing: int, home: Path) -> NoReturn:
    """Work in `home`/work, and do the jobs that come in on these file descriptors until there are no more."""
    channel = Channel(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"))
    # It remembers the answer. In the new home it would list every font again, for every kernel.
    matplotlib.get_cachedir()
    os.chdir(home / "work")
    for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME", "IPYTHONDIR"):
        os.environ[name] = str(home)
    tempfile.tempdir = None
    shell, pid = Shell.ready(), os.getpid()
    shell.take_streams()
    random.seed(0)
    np.random.seed(0)

    def overflow() -> None:
        channel.send({"overflow": True})
        os._exit(1)

    try:
        start = channel.receive()
        worker: Any = (Judge if start["role"] == "judge" else Kernel)(channel)
        reply: dict[str, Any] = {}
        # A student's `os.fork()` comes back here twice.
        while os.getpid() == pid:
            channel.send(reply)
            request = channel.receive()
            shell.outputs = Outputs(overflow, start["output_bytes"]) if isinstance(worker, Kernel) else Outputs()
            reply = getattr(worker, request["job"])(**request)
    except Broken:
        pass
    os._exit(0)


def main(home: str, grader: str) -> None:
    """As an ordinary process, whose standard input and output are the channel."""
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def end_with_the_grader() -> None:
        psutil.Process(int(grader)).wait()
        os._exit(1)

    threading.Thread(target=end_with_the_grader, daemon=True).start()
    os.environ["IPYTHONDIR"] = home
    serve(incoming, outgoing, Path(home))


if __name__ == "__main__":
    # IPython takes the place of this module, whose names would go with it.
    from course_lib._scoring.running import worker

    worker.main(*sys.argv[1:])
