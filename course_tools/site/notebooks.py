"""The chapters as notebooks with their outputs: the site's downloads, `course lab` and students.zip alike."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock

from course_lib.notebook import plain
from course_lib.notebook.sealing import pack, worked
from course_tools.site import glossary, problems, results
from course_tools.site.execution import steps
from course_tools.site.pages import GLOSSARY, WELCOME, WORK, Page, read_contents

_TERM = re.compile(r"\{term\}`(?P<words>[^`<]+?)(?:\s*<(?P<term>[^`>]+)>)?`")


def exported_pages(pages: list[Page]) -> list[Page]:
    """The pages that become notebooks: the lessons, and the two that they send their reader to."""
    return [
        page
        for page in pages
        if page.path.is_file()
        and page.name != WELCOME
        and (page.has_code or page.name in (GLOSSARY, "reference/credits"))
    ]


def export_notebooks(
    root: Path, assignments: list[str] | None = None, report: Callable[[str], None] = lambda _: None
) -> dict[str, bytes]:
    """Notebooks by file name, which link to each other in one folder. Chapters that no build has run are run."""
    pages, work = exported_pages(read_contents(root).pages), root / "_build" / WORK
    work.mkdir(parents=True, exist_ok=True)
    with FileLock(work / "lock"):
        runnable = [page for page in pages if page.has_code and not results.obstacle(page)]
        computed, failures = results.gather(runnable, work / "results", report)
        bank = problems.gather(root, pages, work)
    if failures:  # That must not hold up an assignment.
        report(f"{failures}\n\nA chapter that failed has no outputs in its notebook, until you mend it.")
    return export(root, pages, computed, bank, assignments)


def export(
    root: Path,
    pages: list[Page],
    computed: Mapping[Page, list[Any]],
    bank: Mapping[Page, problems.Drawn],
    assignments: list[str] | None = None,
) -> dict[str, bytes]:
    """They link to these assignments, which by default are those in exercises/."""
    if assignments is None:
        assignments = sorted(folder.name for folder in (root / "exercises").glob("*/"))
    entries = "".join(page.text for page in pages if page.name == GLOSSARY)
    tooltips, anchors, files = glossary.tooltips(entries), glossary.anchors(entries), {}
    for page in pages:
        notebook = page.notebook()
        notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
        found = {notebook.cells[at].id: result for (at, _), result in zip(steps(notebook), computed.get(page, ()))}  # noqa: B905
        if page in bank:
            problems.insert(notebook, problems.for_notebook(bank[page]))
        cells: list[plain.Cell] = []
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                text = _link_pages(glossary.as_headings(cell.source), page, pages, assignments)
                values = found.get(cell.id.removesuffix("-first"), {})
                cells += plain.text_cells(_link_terms(text, tooltips, anchors), cell.id, values)
            else:
                cells.append(_with_outputs(cell, found.get(cell.id)))
        notebook.cells = cells
        files[page.notebook_name] = f"{nbformat.v4.writes(nbformat.from_dict(notebook))}\n".encode()
    return files


def _with_outputs(cell: plain.Cell, outputs: list[dict[str, Any]] | None) -> plain.Cell:
    if outputs:
        shown = {"output_type": "display_data", "metadata": {}}
        outputs = [shown | {"data": each["data"]} if "data" in each else each for each in outputs]
        cell = cell | {"outputs": outputs, "execution_count": plain.NOT_RUN}
    tags = cell["metadata"].get("tags", [])
    if "solution" in tags:
        data = [each.get("data") or {"text/plain": each.get("text") or each["evalue"]} for each in cell["outputs"]]
        source = plain.call("solution", pack(cell["source"]))
        return plain.folded(plain.code_cell(source, cell["id"], worked(cell["source"], data)), "Code")
    if {"remove-input", "remove-cell"}.intersection(tags):
        return plain.folded(cell | {"source": plain.call("sealed", pack(cell["source"]))}, "Code")
    return plain.folded(cell, "Code") if {"hide-input", "hide-cell"}.intersection(tags) else cell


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


def _link_terms(text: str, tooltips: dict[str, str], anchors: dict[str, str]) -> str:
    def link(match: re.Match[str]) -> str:
        term = glossary.key(match["term"] or match["words"])
        tooltip = tooltips.get(term, "").replace('"', "&quot;")
        return f'[{match["words"]}](glossary.ipynb#{anchors[term]} "{tooltip}")' if term in anchors else match["words"]

    return _TERM.sub(link, text)
