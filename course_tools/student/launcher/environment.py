"""The virtual environment beside start.py. With it, nothing is ever installed into the system's Python."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from . import StartError

SECONDS_PER_DOT = 3

# A relative path, so that the folder can be moved, and so that no accent in its name has to be encoded.
LINK_COURSE_LIB = """
import os, pathlib, sys, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
folder = os.path.relpath(os.path.dirname(sys.prefix), packages)
(packages / "course_lib.pth").write_text(folder, encoding="utf-8")
"""


def ensure(folder: Path, requirements: list[str]) -> Path:
    """Install whichever of these requirements files is new or changed, and give the environment's Python.

    The receipt is absent while the environment is being changed. So one that was left half made is
    recognised, and made afresh.
    """
    # Not ".venv": iCloud Drive marks everything in such a folder as hidden, and Python then skips .pth files.
    venv = folder / "venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt = venv / "installed.json"

    installed = _read_receipt(receipt) if _runs(python) else None
    if installed is None:
        _run(
            "Making a folder for the course's packages",
            [sys.executable, "-m", "venv", "--clear", venv],
            "Python could not make a virtual environment: mend what it reports above (on Debian and Ubuntu, "
            "with `sudo apt install python3-venv`)",
        )
        _run(
            "Adding course_lib to it",
            [python, "-c", LINK_COURSE_LIB],
            "The new environment does not work: reinstall Python",
        )
        installed = {}
        receipt.write_text("{}", encoding="utf-8")

    wanted = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in [*installed, *requirements]}
    if changed := [name for name in wanted if wanted[name] != installed.get(name)]:
        _install(python, [folder / name for name in changed], receipt)
        receipt.write_text(json.dumps(wanted), encoding="utf-8")
    return python


def _install(python: Path, files: list[Path], receipt: Path) -> None:
    pip: list[str | Path] = [python, "-m", "pip", "--disable-pip-version-check", "--no-input"]
    # The files pin everything that is needed, so pip has nothing to work out.
    packages = ["--no-deps", *(f"--requirement={file}" for file in files)]
    with tempfile.TemporaryDirectory() as wheels:
        # Fetching (and for H2O, building) is what fails, so it comes before anything that works is touched.
        _run(
            "Downloading the packages. This is needed once, and takes a few minutes",
            [*pip, "wheel", "--wheel-dir", wheels, *packages],
            "The packages could not be downloaded: check that you are online and that your Python is a "
            "64-bit one of version 3.11 to 3.15",
        )
        receipt.unlink()
        _run(
            "Installing the packages. This takes a minute or two",
            [*pip, "install", "--no-user", "--no-index", "--find-links", wheels, *packages],
            "The packages could not be installed: check that the disk has 2 GB free (on Windows, also move "
            "this folder to a short path such as C:\\linear-models)",
        )


def _read_receipt(receipt: Path) -> dict[str, str] | None:
    try:
        return json.loads(receipt.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _runs(python: Path) -> bool:
    """It does not once the Python that it was made from is gone, or on another computer."""
    try:
        return subprocess.run([python, "-c", "import pip"], capture_output=True).returncode == 0
    except OSError:
        return False


def _run(step: str, command: list[str | Path], remedy: str) -> None:
    """Show the step and a growing row of dots. The command's own output, hundreds of lines, is kept for a failure."""
    print(step, end=".", flush=True)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        utf8 = os.environ | {"PYTHONIOENCODING": "utf-8"}
        with subprocess.Popen(command, stdout=log, stderr=log, env=utf8) as process:
            while process.returncode is None:
                try:
                    process.wait(SECONDS_PER_DOT)
                except subprocess.TimeoutExpired:
                    print(end=".", flush=True)
        if process.returncode == 0:
            print(" done.", flush=True)
            return
        log.seek(0)
        print(f" failed.\n{log.read()}", flush=True)
        raise StartError(f"{remedy}, and run this command again.")
