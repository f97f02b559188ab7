"""The commands of start.py."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from course_lib._files import read_tree

from . import StartError, environment, lab
from .workspace import Workspace

ORIGINALS = "launcher/originals.txt"
REQUIREMENTS = "requirements.txt"
LARGE_DATA_REQUIREMENTS = "requirements-large-data.txt"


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
    data = commands.add_parser("data", help="download the real car insurance and taxi data")
    data.add_argument("names", nargs="*", help="car, or a taxi month such as 2018-01")
    commands.add_parser("large-data", help="install Dask and H2O, for the chapters on large data")
    return parser


def _run(folder: Path, arguments: argparse.Namespace) -> int:
    work = folder / "work"
    source = folder / (folder / ORIGINALS).read_text(encoding="utf-8").strip()
    originals = read_tree(source)
    if not originals:
        raise StartError("The course's own notebooks are gone from this folder: unzip the course here again.")
    if arguments.command == "restore":
        print(Workspace(work).restore(arguments.name, originals))
        return 0

    extra = [LARGE_DATA_REQUIREMENTS] if arguments.command == "large-data" else []
    python = environment.ensure(folder, [REQUIREMENTS, *extra])
    lab.prepare(work, originals, "python start.py restore")
    match arguments.command:
        case "large-data":
            print("Dask and H2O are installed. Restart the kernel of any notebook that is open.")
            if shutil.which("java") is None:
                print("H2O also needs Java, which was not found: install it from https://adoptium.net.")
            return 0
        case "data":
            return subprocess.run([python, "-m", "course_lib.datasets", *arguments.names]).returncode
        case "check":
            named = work / "assignments" / f"{Path(arguments.name).stem}.ipynb"
            notebook = arguments.name if Path(arguments.name).is_file() else named
            return subprocess.run([python, "-m", "course_lib.validate", notebook]).returncode
    return lab.serve(python, work, browser=not arguments.no_browser, port=arguments.port)
