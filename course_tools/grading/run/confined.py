"""Kernels and judges in the sandbox, as the fork server starts them."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil

import course_lib
from course_lib._scoring.running.channel import Channel
from course_lib._scoring.running.processes import CannotRun, Processes
from course_tools.grading.run import sandbox
from course_tools.project import Course, CourseError


def require_sandbox() -> None:
    if reason := sandbox.missing():
        raise CourseError(
            f"Submitted code cannot be confined here ({reason}) and could read or change your files: grade where "
            "it can, or accept that with `course grade --unsandboxed` (for nbgrader, `c.Autograde.unsandboxed = True`)."
        )


class Confined(Processes):
    """None of them can read the course's folders."""

    def __init__(self, course: Course) -> None:
        require_sandbox()
        super().__init__()
        private = [course.root, *map(course.directory, ("source", "submitted", "autograded", "feedback"))]
        # A kernel's own Python processes cannot list the course folder, so they find course_lib here.
        path = self.scratch / "path"
        path.mkdir()
        (path / "course_lib").symlink_to(Path(course_lib.__file__).parent)
        environment = self._environment() | {"IPYTHONDIR": str(self.scratch)}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(path), environment.get("PYTHONPATH")]))
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-c",
                    f"from {__package__}.forkserver import main; main()",
                    *map(str, (self.scratch, *private)),
                ],
                env=environment,
                cwd=self.scratch,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                # It must outlive a signal to the grader's group, to clear up.
                start_new_session=True,
            )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._socket.close()
            self._server.wait()
        super().close()

    def _ask(self, pipes: list[int], **request: Any) -> int | None:
        with self._lock, contextlib.suppress(OSError, ValueError):
            socket.send_fds(self._socket, [json.dumps(request).encode()], pipes)
            return int(self._socket.recv(100))
        return None

    def _spawn(
        self, stack: contextlib.ExitStack, home: Path, rlimits: dict[str, int], read: Path | None, write: Path | None
    ) -> tuple[int, Channel]:
        import fcntl

        (their_input, outgoing), (incoming, their_output) = os.pipe(), os.pipe()
        for pipe in (incoming, outgoing):
            # A frame then crosses in a few turns, and not in hundreds.
            with contextlib.suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)
        channel = Channel(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"))
        folders = {"read": [str(read)] if read else [], "write": [str(write)] if write else []}
        pid = self._ask([their_input, their_output], home=str(home), rlimits=rlimits, **folders)
        os.close(their_input)
        os.close(their_output)
        if not pid:
            raise CannotRun("The process that starts the kernels has stopped: run the grading again to finish.")
        stack.callback(self._ask, [], stop=pid)
        return pid, channel

    def _family(self, main: psutil.Process) -> list[psutil.Process]:
        # By process group, which nothing in the sandbox can leave: orphans are nobody's children.
        members = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getpgid(pid) == main.pid:
                    members.append(main if pid == main.pid else psutil.Process(pid))
        return members
