"""The commands of start.py."""

import argparse
import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from course_lib._files import read_tree
from course_lib.notebook.starting import LATER, needed_by

from . import StartError, environment, lab

ORIGINALS = "launcher/originals.txt"
LARGE_DATA = ["polars", "dask", "h2o"]
COMMAND = "python start.py "


def main(folder: Path) -> None:
    try:
        sys.exit(_run(folder, _parser().parse_args()))
    except StartError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}. Unzip the course again, to a folder of your own.")
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run the command again to finish.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Without a command: set up the course and open JupyterLab.")
    parser.add_argument("--no-browser", action="store_true", help="only print JupyterLab's address")
    parser.add_argument("--port", type=int, default=8888, help="the first port to try")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="[COMMAND]")
    check = commands.add_parser("check", help="run an assignment's visible tests and show your points")
    check.add_argument("name", help="such as 01-wine, or the path of a notebook")
    restore = commands.add_parser("restore", help="bring back the original of a notebook, and keep yours")
    restore.add_argument("name", help="such as 01-wine")
    update = commands.add_parser("update", help="take a notebook's newest version, with your answers, and keep yours")
    update.add_argument("name", help="such as 01-wine")
    data = commands.add_parser("data", help="download the real car insurance and taxi data")
    data.add_argument("names", nargs="*", help="car, or a taxi month such as 2018-01")
    commands.add_parser("large-data", help="install the packages of Part IV now, and not when a chapter needs them")
    add = commands.add_parser("add", help="install these of the later packages now, or all of them")
    add.add_argument("modules", nargs="*", metavar="MODULE", type=_later, help=", ".join(LATER))
    return parser


def _later(module: str) -> str:
    if module not in LATER:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(LATER)}")
    return module


def _run(folder: Path, arguments: argparse.Namespace) -> int:
    if arguments.command in ("add", "large-data"):
        modules = LARGE_DATA if arguments.command == "large-data" else arguments.modules or list(LATER)
        environment.ensure(folder, modules)
        if "h2o" in modules and shutil.which("java") is None:
            print("H2O also needs Java, which was not found: install it from https://adoptium.net.")
        return 0

    work = folder / "work"
    originals = read_tree(folder / (folder / ORIGINALS).read_text(encoding="utf-8").strip())
    if not originals:
        raise StartError("The course's own notebooks are gone from this folder: unzip the course here again.")
    if arguments.command in ("restore", "update"):
        lab.restore(
            work, arguments.name, originals, environment.ensure(folder) if arguments.command == "update" else None
        )
        lab.prepare(work, originals, COMMAND)
        return 0

    lab.prepare(work, originals, COMMAND)
    if arguments.command == "check":
        named = work / "assignments" / f"{Path(arguments.name).stem}.ipynb"
        notebook = Path(arguments.name) if Path(arguments.name).is_file() else named
        python = environment.ensure(folder, _packages_for(notebook))
        return subprocess.run([python, "-m", "course_lib.validate", notebook]).returncode
    python = environment.ensure(folder)
    if arguments.command == "data":
        return subprocess.run([python, "-m", "course_lib.datasets", *arguments.names]).returncode
    lab.trust(python, work, originals)
    return lab.serve(python, work, browser=not arguments.no_browser, port=arguments.port)


def _packages_for(notebook: Path) -> list[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):  # The check will say what is wrong with the file.
        return needed_by(json.loads(notebook.read_bytes())["cells"])
    return []
