"""Starting a kernel or a judge in a scratch folder, and ending it."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import psutil

import course_lib
from course_lib._scoring.running.channel import Channel
from course_lib._scoring.running.scratch import remove_tree

_INHERITED = "HOME LD_LIBRARY_PATH PYTHONUSERBASE"
if sys.platform == "win32":
    # Python's `platform` module reads the processor from these, and Polars asks it.
    _INHERITED = """
        PATH PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR USERPROFILE USERNAME APPDATA LOCALAPPDATA PROGRAMDATA TEMP
        PROCESSOR_ARCHITECTURE PROCESSOR_ARCHITEW6432 PROCESSOR_IDENTIFIER NUMBER_OF_PROCESSORS
    """
_ENVIRONMENT = {
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "TQDM_DISABLE": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    # Submissions run side by side. One thread each also gives the same sums on every machine.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    # The fork server must have no thread but its own, and Arrow's allocator would start one.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}


class CannotRun(Exception):
    """No notebook can be run, through no fault of its author. The message says why."""


@dataclass
class Process:
    main: psutil.Process
    # It and all that it has started.
    family: Callable[[], list[psutil.Process]]
    home: Path
    channel: Channel

    def is_alive(self) -> bool:
        try:
            return bool(self.main.status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False

    def kill(self) -> None:
        members = self.family()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.main.pid, signal.SIGKILL)
        for member in members:
            with contextlib.suppress(psutil.Error):
                member.kill()

    def last_words(self) -> str:
        log = self.home / "kernel.log"
        lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() if log.exists() else []
        return lines[-1] if lines else "it left no message"


class Processes:
    """Starts each as an ordinary process, on any system."""

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="grading-")).resolve()
        self._lock = threading.Lock()
        self._closed = False
        self._running: dict[int, Process] = {}

    def new_folder(self) -> Path:
        with self._lock:
            if self._closed:
                raise CannotRun("Grading was interrupted: run it again to finish.")
            return Path(tempfile.mkdtemp(dir=self.scratch))

    @contextlib.contextmanager
    def start(
        self, files: Mapping[str, bytes], rlimits: dict[str, int], read: Path | None = None, write: Path | None = None
    ) -> Iterator[Process]:
        """A process that works in a new folder with these files. Nothing of it outlasts the block.

        In a sandbox, it may also `read` one other folder, or `write` there.
        """
        with contextlib.ExitStack() as stack:
            home = self.new_folder()
            stack.callback(remove_tree, home)
            (home / "work").mkdir()
            for name, content in files.items():
                path = home.joinpath("work", *PurePosixPath(name).parts)
                with contextlib.suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            pid, channel = self._spawn(stack, home, rlimits, read, write)
            main = psutil.Process(pid)
            process = self._running[pid] = Process(main, lambda: self._family(main), home, channel)
            stack.callback(self._running.pop, pid)
            for stream in (channel.incoming, channel.outgoing):
                stack.callback(_close, stream)
            stack.callback(process.kill)
            yield process

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._running.values()):
            process.kill()
        remove_tree(self.scratch)

    def _environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
        programs = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        packages = str(Path(course_lib.__file__).parents[1])
        path = {} if packages.endswith("-packages") else {"PYTHONPATH": packages}
        return {"PATH": programs, **inherited, **_ENVIRONMENT, **path}

    def _spawn(
        self, stack: contextlib.ExitStack, home: Path, rlimits: dict[str, int], read: Path | None, write: Path | None
    ) -> tuple[int, Channel]:
        with (home / "kernel.log").open("wb") as log:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", home, str(os.getpid())],
                env=self._environment(),
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        stack.callback(child.wait)
        assert child.stdin and child.stdout
        return child.pid, Channel(child.stdout, child.stdin)

    def _family(self, main: psutil.Process) -> list[psutil.Process]:
        try:
            return [main, *main.children(recursive=True)]
        except psutil.Error:
            return []


def _close(stream: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        stream.close()
