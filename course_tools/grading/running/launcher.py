"""The start of a grading kernel, the same with and without the sandbox. It runs in the kernel's process."""

import importlib
import os
import random
import sys
import tempfile
from pathlib import Path

from course_tools.grading.running import shell


def import_course() -> None:
    """Import course_lib before the student's folder, which may hold an older copy, is on the path."""
    importlib.import_module("course_lib.checks")


def launch(connection_file: Path, home: Path) -> None:
    """Run an IPython kernel in `home`/work, until it is killed."""
    import matplotlib
    import numpy as np
    import zmq
    from ipykernel.kernelapp import IPKernelApp
    from traitlets.config import Config

    class Kernel(IPKernelApp):
        def init_iopub(self, context: zmq.Context) -> None:
            # By default, messages are dropped when the grader is slow to read them.
            context.setsockopt(zmq.SNDHWM, 0)
            super().init_iopub(context)

    # It remembers the answer. In the new home it would list every font again, for every kernel.
    matplotlib.get_cachedir()
    os.chdir(home / "work")
    for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME", "IPYTHONDIR"):
        os.environ[name] = str(home)
    tempfile.tempdir = None

    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Plain"
    app = Kernel.instance(config=config, connection_file=str(connection_file))
    app.initialize([])
    assert app.shell is not None
    # Matplotlib does this itself only if it is imported after the shell exists.
    app.shell.enable_matplotlib("inline")
    # exit() would stop the kernel a moment later, during somebody else's cell.
    app.shell.ask_exit = lambda: None
    # A stray `%pip install` must neither wait for a network nor cost the rest of its cell.
    app.shell.system = lambda command: print("Shell commands are not run in grading.")
    shell.install(app.shell)
    random.seed(0)
    np.random.seed(0)
    app.start()


if __name__ == "__main__":
    import_course()
    launch(Path(sys.argv[1]), Path(sys.argv[2]))
