"""Chapters that a student changed under release 1.0.0, whose text only an extension of JupyterLab could show."""

import json
import re
from pathlib import Path

from course_lib._files import write
from course_lib.notebook import plain
from course_lib.notebook.text import PENDING

KEPT = ".before-2.0"
_TERM = re.compile(r"\[\{abbr\}`([^`]*?) \(([^`()]*)\)`\]\(glossary\.ipynb\)")
_MYST = re.compile(r"\{(eval|abbr)\}`|^:::+\{", re.MULTILINE)


def migrate(work: Path) -> None:
    """Give their text today's form. Code, outputs and the student's own cells stay, and so does a copy of the file."""
    for path in work.glob("chapters/*.ipynb"):
        try:
            notebook = json.loads(content := path.read_bytes())
            ids = [cell.get("id", "") for cell in notebook["cells"]]
            # Only that release gave a text cell such an id.
            ours = [bool(re.fullmatch(r"cell-\d+", id)) for id in ids]
            cells = [
                new for cell, is_ours in zip(notebook["cells"], ours, strict=True) for new in _cells(cell, is_ours)
            ]
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
        if cells != notebook["cells"]:
            write(work / KEPT / path.name, content)
            write(path, json.dumps(notebook | {"cells": cells}, indent=1).encode())


def _cells(cell: plain.Cell, is_ours: bool) -> list[plain.Cell]:
    text = "".join(cell["source"])
    if not is_ours or cell["cell_type"] != "markdown" or cell.get("attachments") or not _MYST.search(text):
        return [cell]
    values = {
        each["expression"]: each.get("result", {}).get("data", {}).get("text/plain", PENDING).strip("'")
        for each in cell["metadata"].get("user_expressions", [])
    }
    return plain.text_cells(_TERM.sub(r"[\1](glossary.ipynb)", text), cell["id"], values)
