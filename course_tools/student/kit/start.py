"""Sets up the course and opens it in JupyterLab. START-HERE.html has the steps."""

import shutil
import sys

# Up to this test the file must make sense to any old Python.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("The course needs Python 3.11 or newer: install it from https://www.python.org/downloads/.")

from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    if not (folder / "launcher").is_dir():
        sys.exit("Extract the whole of students.zip first, and run start.py in the folder that this makes.")

    # Files in every edition of the zip bear one date, so Python cannot tell that its compiled copies are old.
    for package in ("course_lib", "launcher"):
        for cache in list((folder / package).rglob("__pycache__")):
            shutil.rmtree(cache, ignore_errors=True)

    from launcher.commands import main

    main(folder)
