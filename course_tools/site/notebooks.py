"""The chapters as notebooks for JupyterLab: the site's downloads, `course lab` and students.zip alike."""

import re
import textwrap
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from course_tools.site.pages import EVAL, GLOSSARY, PENDING, WELCOME, Page, read_contents

_TERM = re.compile(r"\{term\}`(?P<words>[^`<]+?)(?:\s*<(?P<term>[^`>]+)>)?`")
_GLOSSARY = re.compile(r"^```\{glossary\}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"^(\w.*)\n((?: +.*\n)+)", re.MULTILINE)
_FOLDED = {"hide-input", "remove-input", "hide-cell", "remove-cell", "solution"}
_RUN_FIRST = f"*Choose **Run → Run All Cells** first: that draws the figures and fills in each “{PENDING}”.*"


def exported_pages(pages: list[Page]) -> list[Page]:
    """The pages that become notebooks: the lessons, and the two that they send their reader to."""
    return [
        page
        for page in pages
        if page.path.is_file()
        and page.name != WELCOME
        and (page.has_code or page.name in (GLOSSARY, "reference/credits"))
    ]


def export_notebooks(root: Path) -> dict[str, str]:
    """File names and JSON of unexecuted notebooks, which link to each other in one folder."""
    pages = exported_pages(read_contents(root).pages)
    return {page.notebook_name: export_notebook(page, pages) for page in pages}


def export_notebook(page: Page, neighbours: list[Page]) -> str:
    notebook = page.notebook()
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    cells = [nbformat.v4.new_markdown_cell(_RUN_FIRST, id="run-first")] if page.has_code else []
    for number, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            text = _GLOSSARY.sub(_headings, cell.source)
            cell.source = _link_terms(_link_pages(text, page, neighbours), neighbours)
            if EVAL.search(cell.source):
                cells.append(_values_cell(cell, f"_text_{number}"))
        elif _FOLDED.intersection(cell.metadata.get("tags", [])):
            _fold(cell)
        cells.append(cell)
    notebook.cells = cells
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"


def _link_pages(text: str, page: Page, neighbours: list[Page]) -> str:
    notebooks = {neighbour.path: neighbour.notebook_name for neighbour in neighbours}

    def link(file: Path, words: str, anchor: str) -> str:
        if file in notebooks:
            return f"[{words}]({notebooks[file]})"
        for assignment in sorted((page.root / "solutions").glob("*/")):
            if file.stem == "assignments" and assignment.name in words + anchor:
                return f"[{words}](../assignments/{assignment.name}.ipynb)"
        return words

    return page.relink(text, link)


def _link_terms(text: str, neighbours: list[Page]) -> str:
    has_glossary = any(page.name == GLOSSARY for page in neighbours)
    return _TERM.sub(r"[\g<words>](glossary.ipynb)" if has_glossary else r"\g<words>", text)


def _headings(glossary: re.Match[str]) -> str:
    """Headings in place of Sphinx's glossary, so that JupyterLab's table of contents lists the terms."""
    return "\n".join(f"### {term}\n\n{textwrap.dedent(body)}" for term, body in _ENTRY.findall(glossary[1]))


def _values_cell(text: NotebookNode, name: str) -> NotebookNode:
    """A folded cell that computes the text's expressions into a list, from which the text is made to read.

    Run All evaluates the text after the last code cell, by when a name may have been used again.
    """
    expressions = list(dict.fromkeys(EVAL.findall(text.source)))
    text.source = EVAL.sub(lambda match: f"{{eval}}`{name}[{expressions.index(match[1])}]`", text.source)
    # Without a stored result, it would show an expression's code until the cell is run.
    pending = {"status": "ok", "data": {"text/plain": PENDING}, "metadata": {}}
    text.metadata["user_expressions"] = [
        {"expression": expression, "result": pending} for expression in EVAL.findall(text.source)
    ]
    items = "".join(f"    {expression},\n" for expression in expressions)
    source = f"# Numbers for the text below\n{name} = [\n{items}]"
    return nbformat.v4.new_code_cell(source, id=f"{text.id}-values", metadata={"jupyter": {"source_hidden": True}})


def _fold(cell: NotebookNode) -> None:
    cell.metadata["jupyter"] = {"source_hidden": True}
    # JupyterLab shows the first line of a folded cell.
    if "solution" in cell.metadata["tags"]:
        cell.source = f"# The solution's code: click to unfold\n{cell.source}"
    elif not cell.source.startswith("#"):
        cell.source = f"# Click to unfold the code\n{cell.source}"
