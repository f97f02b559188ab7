"""Read a student's notebook for what they wrote. Its outputs, tags and settings count for nothing."""

import ast
import functools
import hashlib
import json
import re
import threading
import warnings
from dataclasses import dataclass, field
from typing import Any

from course_lib._files import digest
from course_lib.notebook.starting import is_start

MAX_CELLS = 1000
MAX_CELL_CHARACTERS = 1_000_000
CHAPTER_LINK = re.compile(r"\[([^\[\]\n]+)\]\(\.\./chapters/([^()\n]+)\.ipynb\)")
PASTED_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[A-Za-z0-9+/=]+")
# Python 3.11 raises SystemError if two threads parse at once.
_PARSING = threading.Lock()


class Ungradable(Exception):
    """Nothing can be graded without a guess. The message gives the reason."""


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    id: str | None = None
    grade_id: str | None = None
    # Whether the cell is known to be as released, though perhaps in an earlier release.
    sealed: bool = False
    attachments: dict[str, Any] = field(default_factory=dict)

    @functools.cached_property
    def wording(self) -> str:
        return wording(self.source)


def parse(content: bytes) -> list[Cell]:
    """A notebook's cells, but for empty ones and that of `start`, or Ungradable with what the file is instead."""
    try:
        cells = [_cell(cell) for cell in json.loads(content)["cells"]]
    except (ValueError, RecursionError):
        raise Ungradable(_what_it_is(content)) from None
    except (KeyError, TypeError, AttributeError):
        raise Ungradable("is not a notebook") from None
    if len(cells) > MAX_CELLS or any(len(PASTED_PICTURE.sub("", cell.source)) > MAX_CELL_CHARACTERS for cell in cells):
        raise Ungradable(f"has over {MAX_CELLS} cells, or a cell of over {MAX_CELL_CHARACTERS:,} characters")
    return [cell for cell in cells if cell.source.strip() and not is_start(cell.source)]


def text_of(value: str | list[str]) -> str:
    """Notebooks hold text whole or as a list of lines. JSON also allows half characters, but UTF-8 does not."""
    text = value if isinstance(value, str) else "".join(value)
    return re.sub(r"\r\n?", "\n", text).encode(errors="replace").decode()


def wording(source: str) -> str:
    """A fingerprint of a cell's text, blanks aside. A link to a chapter that the course leaves out is its words."""
    return digest(squeezed(CHAPTER_LINK.sub(r"\1", source)).encode())[:16]


def squeezed(source: str) -> str:
    """Without blanks, or the semicolons with which a release puts a check's usual mistakes on one line."""
    return "".join(source.split()).replace(";check.mistake(", "check.mistake(")


def defined_names(source: str) -> set[str]:
    return set(re.findall(r"^(?:def +|class +|(?=\w+ *= *lambda\b))(\w+)", source, flags=re.MULTILINE))


@functools.lru_cache(maxsize=256)
def statements(source: str) -> list[ast.stmt]:
    """A cell's top-level statements, or none if it does not parse. Magics and shell commands are passed over."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def bound_names(node: ast.AST) -> set[str]:
    """The names that a statement defines, imports or assigns."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {(node.asname or node.name).partition(".")[0]}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


@functools.lru_cache(maxsize=256)
def questions_in(source: str) -> list[ast.stmt]:
    """The top-level statements that call `checks.question`."""

    def is_question(node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "question"

    return [node for node in statements(source) if any(map(is_question, ast.walk(node)))]


def _cell(raw: dict[str, Any]) -> Cell:
    kind, source = raw["cell_type"], text_of(raw.get("source") or "")
    grade_id, sealed = None, False
    try:
        label = raw["metadata"]["nbgrader"]
        grade_id = str(label["grade_id"])
        sealed = _checksum(kind, source, label) == label["checksum"]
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


def _checksum(kind: str, source: str, label: dict[str, Any]) -> str:
    """The checksum of nbgrader's notebook format. Students do not have nbgrader."""
    graded, answer = label.get("grade", False), label.get("solution", False)
    locked = not answer and (graded or label.get("locked", False))
    text = f"{source}{kind}{graded}{answer}{locked}{label['grade_id']}{float(label['points']) if graded else ''}"
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _what_it_is(content: bytes) -> str:
    start = content[:100].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not content.strip():
        return "is empty"
    if start.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if start.startswith(b"<"):
        return "is a web page, not a notebook"
    return "is cut short or damaged" if start.startswith(b"{") else "is not a notebook"
