"""A real H2O server that only this computer can reach, and that stops when its block ends.

`h2o.init()` would do in one line, but it announces the server to the local network and leaves it running.
"""

import importlib.util
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout, suppress
from pathlib import Path
from types import ModuleType

LOOPBACK = "127.0.0.1"
START_SECONDS = 120
# Below the ports that systems lend to outgoing connections, one of which could take ours while Java starts.
PORTS = range(20_000, 32_000, 2)

# Runs Java until its own input closes. That also happens when the notebook's kernel is killed, which no
# `finally` in the kernel would survive.
_KEEPER = """
import os, subprocess, sys, threading
java = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), java.kill()), daemon=True).start()
try:
    java.wait()
finally:
    java.kill()
"""


def missing() -> str | None:
    """A sentence on what must be installed before H2O can run here, or None if nothing."""
    if importlib.util.find_spec("h2o") is None:
        return "H2O is not installed: run `pip install h2o` (with students.zip: `python start.py large-data`)."
    java = shutil.which("java")
    # macOS has a `java` that only says that there is no Java.
    if java is None or subprocess.run([java, "-version"], capture_output=True, check=False).returncode:
        return "H2O needs Java: install Java 17, for example from adoptium.net, so that `java -version` works."
    return None


@contextmanager
def h2o_server(memory_gb: int = 2) -> Iterator[ModuleType]:
    """Start H2O on loopback with at most `memory_gb` of Java heap, and give the connected `h2o` module.

    Use it as `with h2o_server() as h2o:`. Frames and models live in the server and end with it, so copy
    what you need into pandas inside the block.
    """
    if reason := missing():
        raise RuntimeError(reason)
    os.environ["DO_NOT_TRACK"] = "1"
    import h2o

    port = _free_port_pair()
    with tempfile.TemporaryDirectory(prefix="h2o-", ignore_cleanup_errors=True) as scratch:
        # A list of the cluster's members, with only this one on it, turns off discovery by multicast.
        Path(scratch, "members").write_text(f"{LOOPBACK}:{port}\n", encoding="utf-8")
        command = [
            *(str(shutil.which("java")), f"-Xmx{memory_gb}g", "-Dsys.ai.h2o.telemetry.disabled=true"),
            *("-jar", str(Path(h2o.__file__).parent / "backend" / "bin" / "h2o.jar")),
            *("-ip", LOOPBACK, "-web_ip", LOOPBACK, "-port", str(port), "-flatfile", "members"),
            *("-name", f"course-{secrets.token_hex(4)}", "-ice_root", "ice", "-allow_unsupported_java"),
        ]
        log = Path(scratch, "log")
        # Leaving Popen's block closes the keeper's input and waits for it, and so for Java, to end.
        with (
            log.open("wb") as output,
            subprocess.Popen(
                [sys.executable, "-c", _KEEPER, *command],
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
            ) as keeper,
        ):
            _wait_until_ready(keeper, log)
            with redirect_stdout(None):  # It prints the age of the version whatever `verbose` says.
                connection = h2o.connect(ip=LOOPBACK, port=port, verbose=False)
            with closing(connection):
                h2o.no_progress()
                yield h2o


def _free_port_pair() -> int:
    """A free port whose successor is free too: H2O uses both."""
    for _ in range(100):
        port = secrets.choice(PORTS)
        with socket.socket() as first, socket.socket() as second, suppress(OSError):
            first.bind((LOOPBACK, port))
            second.bind((LOOPBACK, port + 1))
            return port
    raise RuntimeError(f"H2O found no free port on {LOOPBACK}: let Python listen there in your firewall.")


def _wait_until_ready(keeper: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while True:
        stopped = keeper.poll() is not None
        text = log.read_text(encoding="utf-8", errors="replace")
        if stopped or time.monotonic() > deadline:
            raise RuntimeError(f"H2O did not start. The end of its log:\n{text[-1500:]}")
        if "Open H2O Flow in your web browser" in text and "Cloud of size 1 formed" in text:
            return
        time.sleep(0.1)
