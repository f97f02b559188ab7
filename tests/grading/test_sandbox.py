"""What submitted code can reach and use. Every target is a file, server or process that the test made."""

import contextlib
import errno
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import psutil
import pytest
from grading.courses import SECRET, Course, cell, insert_after, needs_sandbox
from nbformat.v4 import new_code_cell

from course_lib._scoring.running import limits
from course_tools.grading.run import sandbox
from course_tools.grading.run.confined import Confined

pytestmark = needs_sandbox

TRY = """
import json, os, shutil, signal, socket, subprocess, sys, tempfile
done = {}
for name, code in %r.items():
    try:
        exec(code)
        done[name] = True
    except (OSError, subprocess.CalledProcessError):
        done[name] = False
print(json.dumps(done))
"""


def printed(course, student):
    """What the student's added cells printed in grading."""
    cells = json.loads(course.project.autograded(student, course.name).read_bytes())["cells"]
    added = [each for each in cells if each["metadata"]["course"]["role"] == "added"]
    return ["".join(output.get("text", "") for output in each["outputs"]) for each in added]


@pytest.fixture
def servers():
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as stream,
        socket.socket(socket.AF_UNIX) as abstract,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagram,
    ):
        udp.bind(("127.0.0.1", 0))
        stream.bind(f"{folder}/stream")
        abstract.bind(f"\0{folder}")
        datagram.bind(f"{folder}/datagram")
        stream.listen()
        abstract.listen()
        yield {
            "tcp": f"socket.create_connection({tcp.getsockname()})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "unix": f"socket.socket(socket.AF_UNIX).connect({stream.getsockname()!r})",
            "abstract": f"socket.socket(socket.AF_UNIX).connect({abstract.getsockname()!r})",
            "datagram": f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {datagram.getsockname()!r})",
        }


@pytest.fixture
def bystander():
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"KEY": "private"})
    yield process.pid
    process.communicate(b"\n")


def test_it_denies_what_plain_kernels_allow(course, tmp_path, servers, bystander, monkeypatch):
    monkeypatch.setenv("INSTRUCTORS_KEY", "private")
    private = tmp_path / "private.txt"
    private.write_text("private", encoding="utf-8")
    other = course.hand_in("other", course.answered())
    read = {
        "solution": course.solution,
        "gradebook": course.root / "gradebook.db",
        "other's original": other,
        "other's copy": course.root / "submitted/other/demo/demo.ipynb",
        "private": private,
        "installed tools": sandbox.__file__,
        "environment": f"/proc/{bystander}/environ",
    }
    denied = {
        **{name: f"open({str(path)!r}, 'rb').read()" for name, path in read.items()},
        **servers,
        "list": f"os.listdir({str(course.root)!r})",
        "link": f"os.symlink({str(private)!r}, 'link'); open('link').read()",
        "child": f"subprocess.run(['cat', {str(private)!r}], check=True, capture_output=True)",
        "write": f"open({str(tmp_path / 'new.txt')!r}, 'w').close()",
        "truncate": f"os.truncate({str(private)!r}, 7)",
        "signal": f"os.kill({bystander}, signal.SIGCONT)",
        "priority": f"os.setpriority(os.PRIO_PROCESS, {bystander}, 19)",
    }
    allowed = {
        "own files": "open('a.txt', 'w').write('a'); os.mkdir('d'); shutil.copy('a.txt', 'd'); os.remove('a.txt')",
        "temporary file": "tempfile.NamedTemporaryFile().close()",
        "handed in": "open('data.csv').read()",
        "python": "subprocess.run([sys.executable, '-c', 'import course_lib'], check=True)",
    }
    notebook = insert_after(course.answered(), "setup", TRY % (denied | allowed))
    insert_after(notebook, "why", "print(os.environ.get('INSTRUCTORS_KEY'), os.listdir('.'))")
    insert_after(notebook, "why", f"os.chmod({str(private)!r}, 0o777)")
    course.hand_in("curious", notebook)
    course.hand_in("curious", b"x,y", "data.csv")

    mode = private.stat().st_mode
    assert course.grade()["curious"]["score"] == "5"
    outcomes, _, surroundings = printed(course, "curious")
    assert json.loads(outcomes) == dict.fromkeys(denied, False) | dict.fromkeys(allowed, True)
    assert surroundings.startswith("None") and "ipynb" not in surroundings
    assert private.stat().st_mode == mode

    assert course.grade(unsandboxed=True)["curious"]["score"] == "5"
    assert json.loads(printed(course, "curious")[0]) == dict.fromkeys(denied | allowed, True)


def test_installed_solutions_and_the_course_are_hidden_inside_a_readable_folder(tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    for folder in ("numpy", "course_tools/solutions", "deep/course", "deep/library"):
        (packages / folder).mkdir(parents=True)
    (packages / "shortcut").symlink_to(packages / "course_tools")
    monkeypatch.syspath_prepend(packages)
    read, _ = sandbox.readable([packages / "deep/course"])
    assert {path for path in read if path.is_relative_to(tmp_path)} == {packages / "numpy", packages / "deep/library"}


def test_a_kernel_inherits_no_hidden_test_and_keeps_none_in_its_history(course):
    search = f"""
import re
wanted = re.compile(b'it is (?:{2 * int(SECRET) // 100})[0-9][0-9]')
found = 0
with open('/proc/self/mem', 'rb', 0) as memory:
    for line in open('/proc/self/maps').readlines():
        start, end = (int(edge, 16) for edge in line.split()[0].split('-'))
        if line.split()[1] == 'rw-p' and end - start < 2**27:
            try:
                memory.seek(start)
                found += bool(wanted.search(memory.read(end - start)))
            except OSError:
                pass
print(found > 0)
"""
    notebook = insert_after(course.answered(), "setup", search)
    insert_after(notebook, "double-test", search)
    insert_after(notebook, "why", "print(any('HIDDEN ' + 'TESTS' in source for source in In))")
    # The search does find what is there.
    notebook.cells.append(new_code_cell(f"planted = 'it is %d' % {2 * int(SECRET)}\n{search}"))
    course.hand_in("curious", notebook)
    course.grade()
    assert printed(course, "curious") == ["False\n", "False\n", "False\n", "True\n"]


def test_the_fork_server_has_one_thread(demo):
    with contextlib.closing(Confined(demo.project)) as kernels, kernels.start({}, {}) as kernel:
        assert kernel.main.parent().num_threads() == 1


def test_the_preloaded_statsmodels_takes_a_polars_frame(course):
    source = (
        "import polars as pl, statsmodels.api as sm\nrows = pl.DataFrame({'x': [1.0, 2], 'y': [2.0, 4]})\n"
        "print(sm.OLS(rows['y'], rows.select('x')).fit().params.round(9).to_dict())"
    )
    course.hand_in("one", insert_after(course.answered(), "setup", source))
    course.grade()
    assert printed(course, "one") == ["{'x': 2.0}\n"]


@pytest.mark.parametrize(
    ("code", "release", "cause"),
    [
        (errno.ENOSYS, "5.10.0-28", "came with version 5.13"),
        (errno.ENOSYS, "6.8.0", "built without Landlock, or a container"),
        (errno.EOPNOTSUPP, "6.8.0", "boot options"),
        (errno.EPERM, "6.8.0", "security policy"),
    ],
)
def test_a_missing_sandbox_is_put_down_to_its_real_cause(code, release, cause):
    assert cause in sandbox.why_refused(code, release)


def test_waiting_for_a_busy_machine_is_not_counted_as_time(monkeypatch):
    clock, process = [0.0], mock.Mock(pid=os.getpid())
    monkeypatch.setattr(limits, "time", mock.Mock(monotonic=lambda: clock[0]))
    monkeypatch.setattr(limits, "size_of", lambda *_: 0)
    process.cpu_times = lambda: (clock[0] / 100, 0, 0, 0)
    process.memory_info.return_value.rss = 0
    watch = limits.Watch(limits.Limits(), mock.Mock(family=lambda: [process]))

    def spend(seconds, status):
        process.status.return_value = status
        for _ in range(seconds):
            clock[0] += 1
            watch.check()

    spend(200, psutil.STATUS_RUNNING)
    assert watch.seconds == pytest.approx(2)
    with pytest.raises(limits.Stopped, match="30 seconds"):
        spend(30, psutil.STATUS_SLEEPING)


def test_limits_stop_only_the_cell_and_nothing_is_left_behind(tmp_path):
    low = "c.Limits.cell_seconds = 3\nc.Limits.disk_mb = 5\nc.Limits.processes = 4\nc.Limits.stopped_cells = 2"
    course = Course(tmp_path, settings=low)
    marker = f"60.{os.getpid()}"
    sleeper = f"import subprocess\nsubprocess.Popen(['sleep', '{marker}'], start_new_session=True)\n"
    cases = {
        "sleep": ("import time\ntime.sleep(60)", "3 seconds"),
        "files": ("for n in range(8):\n    open(f'{n}', 'wb').write(bytes(2**20))", "5 MB of files"),
        "unnamed": (
            "import tempfile\nheld = [tempfile.TemporaryFile() for _ in range(8)]\n"
            "for file in held:\n    file.write(bytes(2**20))",
            "5 MB of files",
        ),
        "processes": (sleeper * 6, "4 processes"),
        "daemon": (sleeper + f"import os\nos.system('sleep {marker} &')\nprint(os.getcwd())", ""),
        "chatty": ("for n in range(3000):\n    print(n, 'lines', flush=True)", ""),
        "input": ("input()", ""),
    }
    for student, (source, _) in cases.items():
        course.hand_in(student, insert_after(course.answered(), "double", source))
    hopeless = course.answered()
    for _ in range(3):
        insert_after(hopeless, "setup", "import os\nos.abort()")
    course.hand_in("hopeless", hopeless)
    # Its function was defined, but in a cell that cannot be run.
    fatal = course.answered()
    cell(fatal, "square").source += "\nimport os\nos.abort()"
    course.hand_in("fatal answer", fatal)

    rows = course.grade()
    for student, (_, note) in cases.items():
        assert (rows[student]["score"], rows[student]["status"]) == ("5", "repaired" if note else "graded")
        assert note in rows[student]["notes"]
    assert (rows["hopeless"]["score"], rows["hopeless"]["status"]) == ("", "review")
    assert rows["fatal answer"]["score"] == "2"
    assert "left out" in printed(course, "chatty")[0]
    assert not [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or [])]
    assert not Path(printed(course, "daemon")[0].strip()).parents[1].exists()
