"""The chapters as notebooks for JupyterLab: the site's downloads, `course lab` and students.zip alike."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from course_tools.site import glossary, problems
from course_tools.site.pages import EVAL, GLOSSARY, PENDING, WELCOME, WORK, Page, read_contents

_TERM = re.compile(r"\{term\}`(?P<words>[^`<]+?)(?:\s*<(?P<term>[^`>]+)>)?`")
_FOLDED = {"hide-input", "remove-input", "hide-cell", "remove-cell", "solution"}
# Running a cell reveals its output, even a folded one's. This hides a solution's for as long as its code is folded.
_HIDE_OUTPUT = (
    'display({"text/html": "<style class=course-solution>'
    '.jp-Cell:has(.jp-InputPlaceholder) .jp-OutputArea:has(.course-solution) {display: none}</style>"}, raw=True)'
)
_RUN_FIRST = (
    f"*Choose **Run → Run All Cells** first: that draws the figures and fills in each “{PENDING}”. "
    "If one is left, click its text and press Shift+Enter.*"
)


def exported_pages(pages: list[Page]) -> list[Page]:
    """The pages that become notebooks: the lessons, and the two that they send their reader to."""
    return [
        page
        for page in pages
        if page.path.is_file()
        and page.name != WELCOME
        and (page.has_code or page.name in (GLOSSARY, "reference/credits"))
    ]


def export_notebooks(root: Path, assignments: list[str] | None = None) -> dict[str, str]:
    """File names and JSON of unexecuted notebooks, which link to each other in one folder."""
    pages = exported_pages(read_contents(root).pages)
    bank = problems.gather(root, pages, root / "_build" / WORK)
    return {page.notebook_name: export_notebook(page, pages, bank.get(page), assignments) for page in pages}


def export_notebook(
    page: Page, neighbours: list[Page], bank: problems.Drawn | None, assignments: list[str] | None = None
) -> str:
    """It links to these assignments, which by default are those in exercises/."""
    if assignments is None:
        assignments = sorted(folder.name for folder in (page.root / "exercises").glob("*/"))
    notebook = page.notebook()
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    if bank:
        problems.insert(notebook, problems.for_notebook(bank))
    tooltips = glossary.tooltips("".join(other.text for other in neighbours if other.name == GLOSSARY))
    cells = [nbformat.v4.new_markdown_cell(_RUN_FIRST, id="run-first")] if page.has_code else []
    for number, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            text = glossary.as_headings(cell.source)
            cell.source = _link_terms(_link_pages(text, page, neighbours, assignments), tooltips)
            if EVAL.search(cell.source):
                cells.append(_values_cell(cell, f"_text_{number}"))
        elif _FOLDED.intersection(cell.metadata.get("tags", [])):
            _fold(cell)
        cells.append(cell)
    notebook.cells = cells
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"


def _link_pages(text: str, page: Page, neighbours: list[Page], assignments: list[str]) -> str:
    notebooks = {neighbour.path: neighbour.notebook_name for neighbour in neighbours}

    def link(file: Path, words: str, anchor: str) -> str:
        if file in notebooks:
            return f"[{words}]({notebooks[file]})"
        for assignment in assignments:
            if file.stem == "assignments" and assignment in words + anchor:
                return f"[{words}](../assignments/{assignment}.ipynb)"
        return words

    return page.relink(text, link)


def _link_terms(text: str, tooltips: dict[str, str]) -> str:
    """jupyterlab-myst ignores a link's anchor and title, so the definition rides on an abbreviation."""

    def link(match: re.Match[str]) -> str:
        tooltip = tooltips.get(" ".join((match["term"] or match["words"]).lower().split()))
        return f"[{{abbr}}`{match['words']} ({tooltip})`](glossary.ipynb)" if tooltip else match["words"]

    return _TERM.sub(link, text)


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
        cell.source = f"# The solution: click to unfold\n{_HIDE_OUTPUT}\n{cell.source}"
    elif not cell.source.startswith("#"):
        cell.source = f"# Click to unfold the code\n{cell.source}"
