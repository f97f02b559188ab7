"""The grader's side of its kernels: starting one in a scratch folder, talking to it, and ending it."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import psutil
import zmq
from jupyter_client.connect import write_connection_file
from jupyter_client.session import Session

import course_lib
import course_tools
from course_tools.grading.running import sandbox
from course_tools.grading.running.scratch import remove_tree
from course_tools.project import CourseError

_LARGEST_MESSAGE = 2**27
_START_SECONDS = 300
_INHERITED: tuple[str, ...] = ("HOME", "LD_LIBRARY_PATH", "PYTHONUSERBASE")
if sys.platform == "win32":
    _INHERITED = ("PATH", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP")
_ENVIRONMENT = {
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "TQDM_DISABLE": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    # Submissions run side by side. One thread each also gives the same sums on every machine.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    # The fork server must have no thread but its own, and Arrow's allocator would start one.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}


@dataclass
class Kernel:
    """A running kernel, its folder, and the two channels that grading needs."""

    process: psutil.Process
    processes: Callable[[], list[psutil.Process]]
    home: Path
    session: Session
    shell: zmq.Socket
    iopub: zmq.Socket

    def is_alive(self) -> bool:
        try:
            return bool(self.process.status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False

    def send(self, kind: str, **content: Any) -> str:
        message = self.session.send(self.shell, kind, content)
        assert message is not None
        return str(message["header"]["msg_id"])

    def receive(self) -> tuple[dict[str, Any], int] | None:
        """The next message from either channel and its size, or None if there is none for a moment."""
        ready, _, _ = zmq.select([self.iopub, self.shell], [], [], 0.05)
        if not ready:
            return None
        frames = ready[0].recv_multipart()
        return self.session.deserialize(self.session.feed_identities(frames)[1]), sum(map(len, frames))


class PlainKernels:
    """Starts each kernel as an ordinary process, on any system."""

    def __init__(self, temporary: str | None = None) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="grading-", dir=temporary)).resolve()
        self._lock = threading.Lock()
        self._closed = False
        self._running: dict[int, subprocess.Popen[bytes]] = {}
        self._context = zmq.Context()
        for option, value in {
            zmq.LINGER: 0,
            zmq.RCVHWM: 0,
            zmq.RECONNECT_IVL: 5,
            zmq.MAXMSGSIZE: _LARGEST_MESSAGE,
        }.items():
            self._context.setsockopt(option, value)

    @contextlib.contextmanager
    def start(self, files: Mapping[str, bytes], rlimits: dict[str, int]) -> Iterator[Kernel]:
        """A new kernel that works in a new folder with these files. Nothing of it outlasts the block."""
        with contextlib.ExitStack() as stack:
            with self._lock:
                if self._closed:
                    raise CourseError("Grading was interrupted: run it again to finish.")
                folder = Path(tempfile.mkdtemp(dir=self._scratch))
            stack.callback(remove_tree, folder)
            home, connection_file = folder / "home", folder / "ipc" / "kernel.json"
            (home / "work").mkdir(parents=True)
            connection_file.parent.mkdir()
            for name, content in files.items():
                path = home.joinpath("work", *PurePosixPath(name).parts)
                with contextlib.suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)

            key = secrets.token_hex().encode()
            _, ports = write_connection_file(str(connection_file), key=key, **self._address(connection_file))
            pid = self._spawn(connection_file, home, rlimits)
            stack.callback(self._stop, pid)
            shell = stack.enter_context(self._context.socket(zmq.DEALER))
            iopub = stack.enter_context(self._context.socket(zmq.SUB))
            iopub.subscribe(b"")
            joint = "-" if ports["transport"] == "ipc" else ":"
            for channel, port in ((shell, ports["shell_port"]), (iopub, ports["iopub_port"])):
                channel.connect(f"{ports['transport']}://{ports['ip']}{joint}{port}")
            process = psutil.Process(pid)
            kernel = Kernel(process, lambda: self._family(process), home, Session(key=key), shell, iopub)
            _wait_until_ready(kernel)
            yield kernel

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for pid in list(self._running):
            self._stop(pid)
        remove_tree(self._scratch)

    def _environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        programs = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        packages = str(Path(course_tools.__file__).parents[1])
        path = {} if packages.endswith("-packages") else {"PYTHONPATH": packages}
        return {"PATH": programs, **inherited, **_ENVIRONMENT, **path}

    def _address(self, connection_file: Path) -> dict[str, Any]:
        return {"transport": "tcp", "ip": "127.0.0.1"}

    def _spawn(self, connection_file: Path, home: Path, rlimits: dict[str, int]) -> int:
        with (home / "kernel.log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.launcher", connection_file, home],
                env={**self._environment(), "JPY_PARENT_PID": "" if os.name == "nt" else str(os.getpid())},
                cwd=home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._running[process.pid] = process
        return process.pid

    def _family(self, process: psutil.Process) -> list[psutil.Process]:
        try:
            return [process, *process.children(recursive=True)]
        except psutil.Error:
            return []

    def _stop(self, pid: int) -> None:
        if process := self._running.pop(pid, None):
            with contextlib.suppress(psutil.Error):
                for member in self._family(psutil.Process(pid)):
                    with contextlib.suppress(psutil.Error):
                        member.kill()
            process.wait()


class SandboxedKernels(PlainKernels):
    """Has the fork server start each kernel, in the sandbox. No kernel can read the `private` paths."""

    def __init__(self, private: list[Path]) -> None:
        require_sandbox()
        # The path of a Unix socket has room for about 100 bytes.
        super().__init__("/tmp" if len(os.fsencode(Path(tempfile.gettempdir()).resolve())) > 60 else None)
        # A kernel's own Python processes cannot list the course folder, so they find course_lib here.
        path = self._scratch / "path"
        path.mkdir()
        (path / "course_lib").symlink_to(Path(course_lib.__file__).parent)
        environment = self._environment()
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(path), environment.get("PYTHONPATH")]))
        self._server = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.forkserver", self._scratch, *private],
            env=environment,
            cwd=self._scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            # It must outlive a signal to the grader's group, to clear up.
            start_new_session=True,
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._server.communicate()
        super().close()

    def _address(self, connection_file: Path) -> dict[str, Any]:
        return {"transport": "ipc", "ip": str(connection_file.with_name("s"))}

    def _ask(self, **request: Any) -> int | None:
        assert self._server.stdin and self._server.stdout
        with self._lock, contextlib.suppress(OSError, ValueError):
            self._server.stdin.write(json.dumps(request).encode() + b"\n")
            return int(self._server.stdout.readline())
        return None

    def _spawn(self, connection_file: Path, home: Path, rlimits: dict[str, int]) -> int:
        if pid := self._ask(connection_file=str(connection_file), home=str(home), rlimits=rlimits):
            return pid
        raise CourseError("The process that starts the kernels has stopped: run the grading again to finish.")

    def _family(self, process: psutil.Process) -> list[psutil.Process]:
        # By process group, which nothing in the sandbox can leave: orphans are nobody's children.
        members = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(pid) == process.pid:
                    members.append(process if pid == process.pid else psutil.Process(pid))
        return members

    def _stop(self, pid: int) -> None:
        self._ask(stop=pid)


def require_sandbox() -> None:
    if reason := sandbox.missing():
        raise CourseError(
            f"Submitted code cannot be confined here ({reason}) and could read or change your files: grade "
            "on Linux, or accept that with `course grade --unsandboxed` "
            "(for nbgrader, `c.Autograde.unsandboxed = True`)."
        )


def _wait_until_ready(kernel: Kernel) -> None:
    """Output that is sent before our subscription has arrived is lost, so wait until some comes through."""
    deadline = time.monotonic() + _START_SECONDS
    kernel.send("kernel_info_request")
    while kernel.is_alive() and time.monotonic() < deadline:
        if received := kernel.receive():
            if received[0]["msg_type"] != "kernel_info_reply":
                return
            kernel.send("kernel_info_request")
    log = kernel.home / "kernel.log"
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() if log.exists() else []
    raise CourseError(
        f"A kernel did not start ({lines[-1] if lines else 'it left no message'}): "
        "mend that, or reinstall the course, and run the grading again."
    )
