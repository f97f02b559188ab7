"""Read a submitted notebook for what a student wrote. Its outputs, tags and settings count for nothing."""

import ast
import json
import re
import threading
import warnings
from dataclasses import dataclass, field
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from course_tools.grading.submission import Ungradable

MAX_CELLS = 1000
MAX_CELL_CHARACTERS = 1_000_000
# Python 3.11 raises SystemError if two threads parse at once.
_PARSING = threading.Lock()


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    id: str | None = None
    grade_id: str | None = None
    # Whether nbgrader's checksum shows the cell to be as released, though perhaps in an earlier release.
    sealed: bool = False
    attachments: dict[str, Any] = field(default_factory=dict)


def parse(content: bytes) -> list[Cell]:
    """The cells of a notebook that are not empty, or Ungradable with what the file is instead."""
    try:
        cells = [_cell(cell) for cell in json.loads(content)["cells"]]
    except (ValueError, RecursionError):
        raise Ungradable(_what_it_is(content)) from None
    except (KeyError, TypeError, AttributeError):
        raise Ungradable("is not a notebook") from None
    if len(cells) > MAX_CELLS or any(len(cell.source) > MAX_CELL_CHARACTERS for cell in cells):
        raise Ungradable(f"has over {MAX_CELLS} cells, or a cell of over {MAX_CELL_CHARACTERS:,} characters")
    return [cell for cell in cells if cell.source.strip()]


def text_of(value: str | list[str]) -> str:
    """Notebooks hold text whole or as a list of lines. JSON also allows half characters, but UTF-8 does not."""
    return re.sub(r"\r\n?", "\n", "".join(value)).encode(errors="replace").decode()


def defined_names(source: str) -> set[str]:
    return set(re.findall(r"^(?:def +|class +|(?=\w+ *= *lambda\b))(\w+)", source, flags=re.MULTILINE))


def statements(source: str) -> list[ast.stmt]:
    """A cell's top-level statements, or none if it does not parse. Magics and shell commands are passed over."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _cell(raw: dict[str, Any]) -> Cell:
    kind, source = raw["cell_type"], text_of(raw.get("source") or "")
    grade_id, sealed = None, False
    try:
        marks = raw["metadata"]["nbgrader"]
        grade_id = str(marks["grade_id"])
        as_saved = nbformat.from_dict({"cell_type": kind, "source": source, "metadata": {"nbgrader": marks}})
        sealed = compute_checksum(as_saved) == marks["checksum"]
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    attachments = raw.get("attachments")
    return Cell(
        kind if kind in ("code", "markdown") else "raw",
        source,
        str(raw.get("id")),
        grade_id,
        sealed,
        attachments if isinstance(attachments, dict) else {},
    )


def _what_it_is(content: bytes) -> str:
    start = content[:100].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not content.strip():
        return "is empty"
    if start.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if start.startswith(b"<"):
        return "is a web page, not a notebook"
    return "is cut short or damaged" if start.startswith(b"{") else "is not a notebook"
