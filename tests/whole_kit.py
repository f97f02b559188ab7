"""Take students.zip and the package through a student's and an instructor's steps, on the Python that runs this.

    python tests/whole_kit.py dist/students.zip dist/linear_models_course-2.0.0-py3-none-any.whl

It is for the systems that pytest is not run on, installs about 2 GB in a temporary folder, and is no part of .ci/run.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from pathlib import Path

SOLUTIONS = Path(__file__).resolve().parents[1] / "solutions"
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def run(folder, *command, says, status=0):
    """Its output goes to a pipe in the system's own encoding, as it would to a file."""
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, text=True, errors="replace", **PIPES)
    step = " ".join(Path(each).name for each in command)
    if done.returncode != status or not re.search(says, done.stdout) or re.search("Warning|Traceback", done.stdout):
        sys.exit(f"FAILED with status {done.returncode}: {step}\n{done.stdout}")
    print(f"{time.monotonic() - start:4.0f} s  {step!a}", flush=True)


def solve(path):
    notebook = json.loads(path.read_bytes())
    solved = json.loads((SOLUTIONS / path.stem / path.name).read_bytes())["cells"]
    sources = {cell["metadata"].get("nbgrader", {}).get("grade_id"): "".join(cell["source"]) for cell in solved}
    for cell in notebook["cells"]:
        if (label := cell["metadata"].get("nbgrader", {})).get("solution"):
            cell["source"] = sources[label["grade_id"]] + "\n# Répondu: β"
    path.write_bytes(json.dumps(notebook, ensure_ascii=False).encode())


def serves(kit):
    with subprocess.Popen([sys.executable, "start.py", "--no-browser"], cwd=kit, **PIPES) as lab:
        address = next(
            found for line in lab.stdout if (found := re.search(rb"(http://127[\d.:]+)\S+(token=\w+)", line))
        )
        host, token = (part.decode() for part in address.groups())
        time.sleep(5)
        ask = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        assert b"Lines, residuals and loss" in ask(f"{host}/api/contents/contents.md?{token}").read()
        assert b"JupyterLab" in ask(f"{host}/lab?{token}").read()
        ask(f"{host}/api/shutdown?{token}", b"")
        lab.communicate(timeout=60)
    print("        JupyterLab served its first page, and stopped", flush=True)


def student(home, archive):
    zipfile.ZipFile(archive).extractall(home)
    kit, start = home / "linear-models", [sys.executable, "start.py"]
    assignments = kit / "work/assignments"
    run(kit, *start, "check", "01-wine", says=r"01-wine.ipynb: 0 of \d+", status=1)
    serves(kit)
    for chapter in ("02-loss", "22-comparing-models"):
        execute = [
            kit / "venv" / SCRIPTS / "python",
            "-X",
            "utf8",
            "-Wignore",
            "-c",
            "from nbclient.cli import main; main()",
        ]
        run(kit, *execute, kit / f"work/chapters/{chapter}.ipynb", says="Executing")
    for path in sorted(assignments.glob("*.ipynb")):
        solve(path)
        run(kit, *start, "check", path.stem, says=r": (\d+) of \1 automatic points")
    shutil.copytree(assignments, home / "handed in/Zoë Sample", ignore=shutil.ignore_patterns("*.json"))

    run(kit, *start, "restore", "02-interactions", says="my old copy")
    run(kit, *start, "check", "02-interactions", says=": 0 of", status=1)
    (original,) = kit.glob("originals/*/assignments/01-wine.ipynb")
    original.write_bytes(original.read_bytes().replace(b"# Assignment 1", b"# Second edition of assignment 1"))
    run(kit, *start, "check", "01-wine", says="start.py update 01-wine")
    run(kit, *start, "update", "01-wine", says="Your answers")
    assert b"Second edition" in (assignments / "01-wine.ipynb").read_bytes()
    run(kit, *start, "check", "01-wine", says=r": (\d+) of \1 automatic points")


def instructor(home, wheel):
    run(home, sys.executable, "-m", "venv", "tools", says="")
    run(home, home / "tools" / SCRIPTS / "python", "-m", "pip", "install", "--no-compile", wheel, says="Successfully")
    course, copy = home / "tools" / SCRIPTS / "course", home / "mon cours"
    run(home, course, "init", copy, says="")
    for name in ("01-wine", "04-gamma-bias", "06-big-data"):
        write_to = home / f"for {name}/Zoë Sample"
        write_to.mkdir(parents=True)
        shutil.copy(home / f"handed in/Zoë Sample/{name}.ipynb", write_to)
        run(copy, course, "grade", name, write_to.parent, "--unsandboxed", says="")
        with (copy / f"grades/{name}/grades.csv").open(encoding="utf-8-sig") as file:
            (row,) = csv.DictReader(file)
        assert float(row["score"]) + float(row["to_mark"]) == float(row["max_score"]), row


if __name__ == "__main__":
    archive, wheel = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory(prefix="mon été ", ignore_cleanup_errors=True) as folder:
        student(Path(folder), archive)
        instructor(Path(folder), wheel)
    print("All steps passed.")
