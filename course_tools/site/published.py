"""Where the site is published, and the first cell, by which a notebook taken from it finds the rest."""

import json
import os
import re
from collections.abc import Iterable
from html import escape
from urllib.parse import quote

from course_lib.notebook import plain, starting
from course_tools.project import CourseError

# It names the present wheel. Notebooks name this file, so that they outlive an upgrade of the site.
REQUIREMENTS = "course_lib.txt"


def address() -> str:
    """That of the site, or nothing if the build has not been told."""
    return _setting("COURSE_ADDRESS", r"https?://[\w.:/~%+-]+", "https://example.org/linear-models").rstrip("/")


def colab_link(path: str) -> str:
    """HTML, for a notebook such as chapters/02-loss.ipynb. Colab opens only those that are on GitHub."""
    repository = _setting("COURSE_NOTEBOOKS", r"[\w.-]+/[\w.-]+", "OWNER/REPOSITORY")
    if repository and not address():
        raise CourseError("COURSE_NOTEBOOKS needs COURSE_ADDRESS too, since Colab gets course_lib from the site.")
    target = f"https://colab.research.google.com/github/{repository}/blob/notebooks/{quote(path)}"
    return f' · <a href="{escape(target)}">Open in Colab</a>' if repository else ""


def _setting(name: str, form: str, example: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and not re.fullmatch(form, value):
        raise CourseError(f"{name} is {value!r}, but should have the form {example}.")
    return value


def with_start(content: bytes, site: str = "", files: Iterable[str] = ()) -> bytes:
    """The notebook with a first code cell, which gets course_lib and an assignment's `files` from the site."""
    notebook = json.loads(content)
    cells = [cell for cell in notebook["cells"] if not starting.is_start("".join(cell["source"]))]
    code = [at for at, cell in enumerate(cells) if cell["cell_type"] == "code"]
    if not code:
        return content
    modules = starting.needed_by(cells)
    arguments = [*map(repr, modules), *([f"files={files!r}, address='{site}/assignments'"] if site and files else [])]
    remedy = (
        f"This notebook needs course_lib: run  %pip install -r {site}/{REQUIREMENTS}  in a new cell, and start again."
        if site
        else "This notebook needs course_lib: run start.py from students.zip, or %pip install the .whl file in it."
    )
    source = starting.CELL.format(remedy=repr(remedy), arguments=", ".join(arguments))
    first = plain.folded(plain.code_cell(source, "start"), "")
    cells.insert(min(code[0], 1), first | {"source": source.splitlines(keepends=True)})
    return f"{json.dumps(notebook | {'cells': cells}, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()
