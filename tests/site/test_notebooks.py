"""The chapters as students get them."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from course_lib.notebook import plain, starting
from course_lib.notebook.text import filled
from course_tools.site import glossary, notebooks, published
from course_tools.site.pages import read_contents
from course_tools.site.results import obstacle

RUNNABLE = [page for page in notebooks.exported_pages(read_contents(Path(__file__).parents[2]).pages) if page.has_code]
WITHOUT = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = classmethod(lambda _, name, *rest: None if name in {} else find(name, *rest))
"""
ARE_HIDDEN = "import importlib.util; assert not any(map(importlib.util.find_spec, {}))"
export_notebooks = cache(notebooks.export_notebooks)


def prose_of(notebook):
    """All its Markdown, in cells and in outputs."""
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    return "\n".join(cells + [output.get("text/markdown", "") for output in outputs])


def set_out(site, page, folder):
    """The notebook in a folder of its own, whose sitecustomize.py hides the packages that it does not ask for."""
    notebook = nbformat.read(site / "notebooks" / page.notebook_name, 4)
    # The text must come out as it was saved, unless it gives times.
    for cell in notebook.cells if not page.option("timed") else ():
        if cell.source.startswith("# Text"):
            cell.metadata.tags = ["nbval-check-output"]
    asked = re.findall(r"'(\w+)'", next(cell.source for cell in notebook.cells if cell.id == "start").splitlines()[-1])
    absent = set(starting.LATER) - {each for module in asked for each in [module, *starting.LATER[module]]}
    notebook.cells.append(nbformat.v4.new_code_cell(ARE_HIDDEN.format(absent)))
    folder.mkdir()
    nbformat.write(notebook, folder / page.notebook_name)
    (folder / "sitecustomize.py").write_text(WITHOUT.format(absent), encoding="utf-8")


@pytest.fixture(scope="module")
def nbval_cells(request, site, tmp_path_factory):
    """The outcome of each cell of the selected notebooks. One run serves all, since nbval takes a second to start."""
    folder = tmp_path_factory.mktemp("nbval")
    for item in request.session.items:
        page = "nbval_cells" in getattr(item, "fixturenames", ()) and item.callspec.params["page"]
        if page and not obstacle(page):
            set_out(site, page, folder / page.path.stem)
    # Each kernel starts in its notebook's folder, which "." then means.
    plugins = {"PYTHONPATH": ".", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "nbval.plugin", "--nbval-lax", "--nbval-current-env"]
    subprocess.run([*command, "-q", "--junitxml=cells.xml"], cwd=folder, env=os.environ | plugins)
    return list(ElementTree.parse(folder / "cells.xml").iter("testcase"))


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.path.stem)
def test_the_notebook_runs_under_nbval_with_only_the_packages_that_it_asks_for(nbval_cells, page):
    if reason := obstacle(page):
        pytest.skip(reason)
    cells = [cell for cell in nbval_cells if cell.get("classname").startswith(page.path.stem)]
    faults = [f"{cell.get('name')}: {fault.text or fault.attrib}" for cell in cells for fault in cell]
    assert cells
    assert not faults, faults[0]


def test_the_download_is_the_students_notebook(site, root):
    downloads = {file.name: file.read_bytes() for file in (site / "notebooks").glob("*.ipynb")}
    assert downloads == {name: published.with_start(content) for name, content in export_notebooks(root).items()}


def test_any_editor_can_show_every_cell_and_follow_every_link(site, root):
    exported = export_notebooks(root)
    targets = {*exported, *(f"../assignments/{folder.name}.ipynb" for folder in root.glob("solutions/*/"))}
    for name, content in exported.items():
        notebook = nbformat.reads(content, as_version=4)
        nbformat.validate(notebook)
        prose = prose_of(notebook)
        assert not re.findall(r"(?:```|:::)\{[\w:-]+\}|(?<!`)\{[\w:-]+\}`|(?<!<span>)\\\$\d", prose), name
        assert set(re.findall(r"\]\((?!https?:)([^\s)#]+\.\w+)", prose)) <= targets, name
        assert not re.search(r"quiz\(|<details>", "".join(c.source for c in notebook.cells if c.cell_type == "code"))


def test_each_passage_is_saved_with_the_values_that_names_had_at_its_place(book):
    book.list("one")
    first = "{eval}`x` and {eval}`x + 1`\n\nBetween.\n\n{eval}`'$2_000'`\n\n## Next"
    book.write("one", "# One", ["x = 1"], first, ["x = 10"], ":::{dropdown} Solution\n{eval}`x`\n:::")
    notebook = nbformat.reads(notebooks.export_notebooks(book.folder)["one.ipynb"], as_version=4)
    assert [
        cell.outputs[0].data["text/markdown"] if cell.get("outputs") else cell.source for cell in notebook.cells
    ] == [
        "# One",
        "x = 1",
        "1 and 2\n\nBetween.\n\n<span>\\$</span>2\\_000",
        "## Next",
        "x = 10",
        "<details><summary>Solution</summary>\n\n10\n\n</details>",
    ]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab1 *_`|~$<>&[]()\\!;", min_size=1))
def test_a_value_stays_text(value):
    from bs4 import BeautifulSoup

    html = MarkdownIt().enable("strikethrough").render(filled("A{eval}`x`Z", {"x": value})["text/markdown"])
    assert BeautifulSoup(html, "html.parser").text.strip() == f"A{' '.join(value.split())}Z"


BLOCKS = [
    "Words.",
    "It is {eval}`x`.",
    "## Heading",
    "$$\na\n\nb\n$$",
    "$$a = b$$",
    "```python\n# comment\n\nx = 1\n```",
    "- one\n\n  more {eval}`x`\n- two",
    ":::{note}\nFirst {eval}`x`\n\n# Second\n:::",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=6))
def test_cutting_text_into_cells_loses_nothing_and_splits_no_block(blocks):
    def shown(text):
        return filled(plain.markdown(text), {"x": "7"})["text/markdown"]

    cells = plain.text_cells("\n\n".join(blocks), "id", {"x": "7"})
    texts = [cell["outputs"][0]["data"]["text/markdown"] if "outputs" in cell else cell["source"] for cell in cells]
    assert "\n\n".join(texts) == "\n\n".join(map(shown, blocks))
    assert all(any(shown(block) in text for text in texts) for block in blocks)
    assert not any("## Heading" in text for text, cell in zip(texts, cells, strict=True) if "outputs" in cell)


def test_every_term_has_a_plain_first_sentence_for_its_tooltip(site, root):
    text = (root / "book" / "reference" / "glossary.md").read_text(encoding="utf-8")
    terms = {term.lower() for term in re.findall(r"^### (.+)", glossary.as_headings(text), re.MULTILINE)}
    assert set(glossary.tooltips(text)) == terms
    link = '[residual](glossary.ipynb#residual "The observed response minus the prediction")'
    assert link in prose_of(nbformat.reads(export_notebooks(root)["01-baseline.ipynb"], as_version=4))


def test_a_chapter_that_fails_is_still_given_out_and_the_instructor_is_told(book):
    book.list("one")
    book.write("one", "# One", ["x = 1 / 0"], "It is {eval}`x`.")
    said = []
    notebook = nbformat.reads(notebooks.export_notebooks(book.folder, [], said.append)["one.ipynb"], as_version=4)
    assert "It is …." in prose_of(notebook) and "ZeroDivisionError" in said[-1]
