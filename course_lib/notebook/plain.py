"""A chapter's MyST as cells that any editor can show."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from course_lib.notebook.sealing import pack
from course_lib.notebook.text import DOLLAR, EVAL, filled

Cell = dict[str, Any]
# The count of a cell whose outputs were saved elsewhere. Editors show it as no count, and nbval asks for one.
NOT_RUN = 0

_FENCED = r"^(?P<fence>:{3,}|`{3,}|\$\$)"
_BLOCK = re.compile(rf"(?:{_FENCED}(?![^\n]*(?P=fence)).*?^(?P=fence) *$\n?|[^\n]+\n?|\n+(?= ))+", re.M | re.S)
_DIRECTIVE = re.compile(
    _FENCED + r"\{(?P<kind>[\w-]+)\} *(?P<title>[^\n]*)\n(?::[\w-]+:[^\n]*\n)*(?P<body>.*?)^(?P=fence) *$", re.M | re.S
)
_ESCAPED_DOLLAR = re.compile(r"(`+).*?\1|(?<![\\$])\$\$?(?:\\.|[^$\\])+\$\$?|(?P<dollar>\\\$)", re.S)


def folded(cell: Cell, line: str) -> Cell:
    """The cell with its code folded: behind `line` in JupyterLab, and as a form in Colab."""
    metadata = cell["metadata"] | {"jupyter": {"source_hidden": True}, "cellView": "form"}
    return cell | {"source": f"# {line}\n# @title\n{cell['source']}" if line else cell["source"], "metadata": metadata}


def call(function: str, argument: str) -> str:
    """One line, for editors that fold nothing. It runs after a restart too, and takes none of the reader's names."""
    return f"import course_lib.notebook; course_lib.notebook.{function}({argument!r})"


def code_cell(source: str, id: str, *outputs: Mapping[str, Any]) -> Cell:
    shown = [{"output_type": "display_data", "data": data, "metadata": {}} for data in outputs]
    count = NOT_RUN if shown else None
    return {"cell_type": "code", "id": id, "source": source, "metadata": {}, "execution_count": count, "outputs": shown}


def text_cells(text: str, id: str, values: Mapping[str, str]) -> list[Cell]:
    """Markdown cells and, for each run of paragraphs with numbers, a folded cell that shows them with these values."""
    cells: list[Cell] = []
    blocks = [block[0].strip("\n") for block in _BLOCK.finditer(text)]
    for is_computed, run in groupby(zip(blocks, _computed(blocks), strict=True), key=lambda pair: pair[1]):
        source, name = markdown("\n\n".join(block for block, _ in run)), f"{id}-{len(cells)}"
        if is_computed:
            code = call("prose", source)
            code = call("sealed", pack(code)) if "<details>" in source else code
            cells.append(folded(code_cell(code, name, filled(source, values)), "Text"))
        else:
            cells.append({"cell_type": "markdown", "id": name, "source": source, "metadata": {}})
    return cells


def _computed(blocks: list[str]) -> list[bool]:
    """Between two headings, all from the first number to the last is one cell, so that few cells interrupt the text."""
    marks = "".join("#" if block.startswith("#") else "n" if EVAL.search(block) else "-" for block in blocks)
    joined = re.sub(r"n[-n]*n", lambda run: "n" * len(run[0]), marks)
    return [mark == "n" or bool(EVAL.search(block)) for mark, block in zip(joined, blocks, strict=True)]


def markdown(text: str) -> str:
    """Directives as HTML that an untrusted notebook keeps.

    >>> markdown(":::{dropdown} Why?\\nBecause.\\n:::")
    '<details><summary>Why?</summary>\\n\\nBecause.\\n\\n</details>'
    """

    def convert(match: re.Match[str]) -> str:
        kind, title, body = match["kind"], match["title"], _DIRECTIVE.sub(convert, match["body"]).strip()
        if kind == "math":
            return f"$$\n{body}\n$$"
        if kind == "dropdown":
            return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
        return f"<blockquote>\n\n**{title or kind.title()}**\n\n{body}\n\n</blockquote>"

    return _ESCAPED_DOLLAR.sub(lambda match: DOLLAR if match["dollar"] else match[0], _DIRECTIVE.sub(convert, text))
