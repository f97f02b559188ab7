"""JupyterLab on the student's folder."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from course_lib._files import holds

from . import contents
from .workspace import Workspace

FIRST_PAGE = "contents.md"
_TRUST = "from nbformat.sign import main; main()"


def prepare(folder: Path, originals: Mapping[str, bytes], command: str) -> None:
    """Bring the folder up to date, and tell the student of each file that had to be left behind.

    `command` is what the student types before "restore" and "update".
    """
    workspace = Workspace(folder)
    behind = workspace.update(originals)
    workspace.offer(FIRST_PAGE, contents.page(originals, behind, command))
    if behind:
        print(*contents.news(behind, command), sep="\n", end="\n\n")


def restore(folder: Path, wanted: str, originals: Mapping[str, bytes], carry_with: Path | None = None) -> None:
    """Bring back the newest original. With a Python that has the course's packages, carry the answers into it."""
    name, kept = Workspace(folder).restore(wanted, originals)
    said = f"{name} is the course's newest version."
    if carry_with and kept and name.startswith("assignments/") and name.endswith(".ipynb"):
        carrying = subprocess.run([carry_with, "-m", "course_lib._scoring.carry", folder / kept, folder / name])
        said += " Your answers and added cells are in it: run it from the top." * (carrying.returncode == 0)
    print(said + (f" Your earlier copy is now {kept}." if kept else ""))


def trust(python: Path, folder: Path, originals: Mapping[str, bytes]) -> None:
    """Tell Jupyter that the chapters' saved outputs are the course's own, so that their controls work at once."""
    ours = [name for name in originals if name.startswith("chapters/") and holds(folder / name, originals[name])]
    if ours:
        subprocess.run([python, "-c", _TRUST, *ours], cwd=folder, capture_output=True)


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
