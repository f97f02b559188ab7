"""The virtual environment beside start.py. With it, nothing is ever installed into the system's Python."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from course_lib._files import write

from . import StartError

# The pinned packages of the first start, and a file of them for each module that is added later.
REQUIREMENTS = "requirements.txt"
LATER = "launcher/later/{}.txt"
RECEIPT_VERSION = 2
SECONDS_PER_DOT = 3
# A fifth of the installation: packages' own tests, types of libraries that we do not have, and JupyterLab's second copy
# of its pages.
UNUSED = (
    *(f"{package}/**/tests" for package in ("matplotlib", "pandas", "scipy", "sklearn", "statsmodels")),
    *("jedi/third_party/typeshed/stubs/*", "jupyterlab/galata/@jupyterlab", "jupyterlab/static"),
)

# A relative path, so that the folder can be moved, and so that no accent in its name has to be encoded.
LINK_COURSE_LIB = """
import os, pathlib, sys, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
folder = os.path.relpath(os.path.dirname(sys.prefix), packages)
(packages / "course_lib.pth").write_text(folder, encoding="utf-8")
"""


def ensure(folder: Path, modules: Iterable[str] = ()) -> Path:
    """Install what is missing of the first packages and of those for these modules, and give the environment's Python.

    A package enters the receipt once it is whole, so an installation that was cut short is done again. Packages are
    only ever added: an edition with other versions gets a new environment.
    """
    # Not ".venv": iCloud Drive marks everything in such a folder as hidden, and Python then skips .pth files.
    venv = folder / "venv"
    python, receipt = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python"), venv / "installed.json"

    def note(pins: set[str]) -> None:
        write(receipt, json.dumps({"version": RECEIPT_VERSION, "installed": sorted(pins)}, indent=1).encode())

    installed, offered = _read_receipt(receipt), _pins([folder / REQUIREMENTS, *folder.glob(LATER.format("*"))])
    if installed is None or installed - offered or not _runs(python):
        if Path(sys.prefix).resolve() == venv.resolve():
            raise StartError("The course's packages have changed: stop JupyterLab, and run start.py in a new terminal.")
        receipt.unlink(missing_ok=True)
        _run(
            "Making a folder for the course's packages",
            [sys.executable, "-m", "venv", "--clear", venv],
            "Python could not make a virtual environment: stop JupyterLab if it is running, mend what is reported "
            "above (on Debian and Ubuntu, with `sudo apt install python3-venv`)",
        )
        _run(
            "Adding course_lib to it",
            [python, "-c", LINK_COURSE_LIB],
            "The new environment does not work: reinstall Python",
        )
        note(installed := set())

    later = {f"the packages for {module}": folder / LATER.format(module) for module in modules}
    for what, file in ({"the course's packages": folder / REQUIREMENTS} | later).items():
        if missing := _pins([file]) - installed:
            _install(python, what, missing)
            packages = next(venv.glob("Lib/site-packages" if os.name == "nt" else "lib/*/site-packages"))
            for unused in [path for pattern in UNUSED for path in packages.glob(pattern)]:
                shutil.rmtree(unused, ignore_errors=True)
            note(installed := installed | missing)
    return python


def _pins(files: list[Path]) -> set[str]:
    lines = {line.strip() for file in files for line in file.read_text(encoding="utf-8").splitlines()}
    return {line for line in lines if line and not line.startswith("#")}


def _install(python: Path, what: str, pins: set[str]) -> None:
    # The pins are all that is needed, so pip has nothing to work out. Python compiles what is used when it is used,
    # which is a third of it. --ignore-installed writes over whatever an interrupted attempt has left.
    options = ["--no-deps", "--no-compile", "--ignore-installed", "--no-user", "--no-warn-script-location"]
    _run(
        f"Installing {what}. This is needed once, and can take a few minutes",
        [python, "-m", "pip", "--disable-pip-version-check", "--no-input", "install", *options, *sorted(pins)],
        "The packages could not be installed: check that you are online, that the disk has 1 GB free and that your "
        "Python is a 64-bit one of version 3.11 to 3.15 (on Windows, also move this folder to a short path such as "
        "C:\\linear-models)",
    )


def _read_receipt(receipt: Path) -> set[str] | None:
    try:
        return set(json.loads(receipt.read_bytes())["installed"])
    except (FileNotFoundError, ValueError, KeyError):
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
