"""JupyterLab on the student's folder."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from . import contents
from .workspace import Workspace

FIRST_PAGE = "contents.md"


def prepare(folder: Path, originals: Mapping[str, bytes], restore_command: str) -> None:
    """Bring the folder up to date, and tell the student of each notebook that had to be left behind."""
    workspace = Workspace(folder)
    workspace.update(originals)
    new_versions = workspace.new_versions()
    workspace.offer(FIRST_PAGE, contents.page(originals, new_versions, restore_command))
    for old, new in new_versions.items():
        print(contents.news(old, new), end="\n\n")


def serve(python: Path, folder: Path, *, browser: bool, port: int) -> int:
    """Run JupyterLab on loopback until the student stops it, and give its exit status."""
    # Settings of its own, so that none made for other work can change or expose this server.
    settings = shutil.copytree(Path(__file__).with_name("jupyter"), folder / ".jupyter", dirs_exist_ok=True)
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(settings),
        # A kernel called python3 that was once installed for the user must not take the place of ours.
        "JUPYTER_PREFER_ENV_PATH": "1",
        "PATH": os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)]),
    }
    options = [
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{FIRST_PAGE}",
        f"--LabApp.open_browser={browser}",
    ]
    print(f"Opening JupyterLab on {folder}", flush=True)
    print("Leave this window open while you work. To stop, save your notebooks and press Ctrl+C here.")
    server = subprocess.Popen([python, "-m", "jupyterlab", *options], env=environment)
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    while True:
        # Ctrl+C reaches the server too, which needs a moment to stop its kernels.
        with suppress(KeyboardInterrupt):
            return server.wait()
