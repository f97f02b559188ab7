"""The ways in which a solution, a hidden test or a rubric gets past nbgrader into a release.

nbgrader removes what stands between two exact delimiters, and says nothing when the first is mistyped.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from nbformat import NotebookNode

REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
DELIMITERS = tuple(f"{edge} {region}" for region in REGIONS for edge in ("BEGIN", "END"))
MARKERS_NOTE = re.compile(
    r"^\W*(rubric|model answer|mark(ing)? scheme)\b *(\(.*\))?[*_ ]*([:.]|$)", re.IGNORECASE | re.MULTILINE
)
# A one-line answer such as `return x.mean()` may well stand elsewhere by chance.
SHORTEST_TELLING_COPY = 80


class Leak(Exception):
    """Its message names the cell and says what to change."""


def secrets(source: str) -> Iterator[str]:
    """The text of each delimited region of a cell, or a Leak where the delimiters are not in order."""
    region, lines = None, []
    for line in source.splitlines():
        delimiter = next((delimiter for delimiter in DELIMITERS if delimiter in line), None)
        if delimiter is None:
            if meant := _mistyped(line):
                raise Leak(f"write `### {meant}` in place of `{line.strip()}`")
            lines.append(line)
        elif region is None:
            edge, region = delimiter.split(" ", 1)
            if edge == "END":
                raise Leak(f"put `### BEGIN {region}` before `{line.strip()}`")
            lines = []
        elif delimiter == f"END {region}":
            yield "\n".join(lines)
            region = None
        else:
            raise Leak(f"put `### END {region}` before `{line.strip()}`")
    if region is not None:
        raise Leak(f"close the region with `### END {region}`")


def check_source(notebook: NotebookNode) -> None:
    """Raise a Leak if nbgrader would misread the delimiters of the instructor's notebook."""
    for number, cell in enumerate(notebook.cells, 1):
        try:
            list(secrets(cell.source))
            if "BEGIN SOLUTION" in cell.source and not cell.metadata.get("nbgrader", {}).get("solution"):
                raise Leak("make it an answer cell, in JupyterLab's Create Assignment tab")
        except Leak as leak:
            raise Leak(f"in {_name(number, cell)}, {leak}") from None


def check_release(source: NotebookNode, released: NotebookNode) -> None:
    """Raise a Leak if the released notebook still holds something that was meant for the instructor."""
    if released.metadata.get("widgets"):
        raise Leak("remove the saved widget state from the notebook's metadata")
    removed = _telling(source)
    for number, cell in enumerate(released.cells, 1):
        where = _name(number, cell)
        if note := MARKERS_NOTE.search(cell.source):
            raise Leak(f"in {where}, move the {note[1].lower()} into a solution region")
        if any(secret in _squeeze(cell.source) for secret in removed):
            raise Leak(f"remove from {where} its copy of a solution or a hidden test")
        for attachment in cell.get("attachments", {}):
            if f"attachment:{attachment}" not in cell.source.replace("%20", " "):
                raise Leak(f"remove the attachment {attachment} from {where}")
        if cell.metadata.get("user_expressions"):
            raise Leak(f"remove the results stored under user_expressions in the metadata of {where}")


def check_files(source: NotebookNode, notebook: str, files: dict[str, bytes]) -> None:
    """Raise a Leak if a file that students would get beside the notebook is a copy or an export of it."""
    removed = [each.encode() for each in (*_telling(source), *map(_squeeze, DELIMITERS))]
    for name, content in files.items():
        squeezed = b"".join(content.split())
        is_export = name.lower() in (f"{notebook}.{kind}".lower() for kind in ("html", "pdf", "py", "md", "tex"))
        if ".ipynb" in name.lower() or is_export or any(secret in squeezed for secret in removed):
            raise Leak(f"move {name}, which may hold solutions, from beside it to hidden/")


def _telling(source: NotebookNode) -> list[str]:
    removed = [_squeeze(secret) for cell in source.cells for secret in secrets(cell.source)]
    return [secret for secret in removed if len(secret) >= SHORTEST_TELLING_COPY]


def _mistyped(line: str) -> str | None:
    """The delimiter that a line was meant to be, if it comes close to one."""
    letters = re.sub(r"[^A-Za-z]", "", line)
    if not (letters.isupper() or letters.lower().startswith(("begin", "end", "start"))):
        return None
    word = letters.upper().replace("START", "BEGIN")
    likeness, nearest = max(
        (SequenceMatcher(None, word, delimiter.replace(" ", "")).ratio(), delimiter) for delimiter in DELIMITERS
    )
    return nearest if likeness >= 0.75 else None


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _name(number: int, cell: NotebookNode) -> str:
    grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
    return f"cell {number} ({grade_id})" if grade_id else f"cell {number}"
