"""The chapters as students get them."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import nbformat
import pytest

from course_tools.site import glossary, notebooks
from course_tools.site.pages import read_contents
from course_tools.site.results import obstacle

RUNNABLE = [page for page in notebooks.exported_pages(read_contents(Path(__file__).parents[2]).pages) if page.has_code]
# All the roles and directives in chapters that jupyterlab-myst can show.
UNDERSTOOD = {"eval", "abbr", "admonition", "dropdown", "note", "tip", "warning", "important", "math"}
export_notebooks = cache(notebooks.export_notebooks)


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.path.stem)
def test_the_notebook_runs_under_nbval(root, page, tmp_path):
    if reason := obstacle(page):
        pytest.skip(reason)
    (tmp_path / page.notebook_name).write_text(export_notebooks(root)[page.notebook_name], encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "--nbval-lax",
        "--nbval-current-env",
        page.notebook_name,
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace")
    assert run.returncode == 0, run.stdout


def test_the_download_is_the_students_notebook(site, root):
    downloads = {file.name: file.read_text(encoding="utf-8") for file in (site / "notebooks").iterdir()}
    assert downloads == export_notebooks(root)


def test_jupyterlab_can_show_every_cell_and_follow_every_link(root):
    exported = export_notebooks(root)
    targets = {*exported, *(f"../assignments/{folder.name}.ipynb" for folder in root.glob("solutions/*/"))}
    for name, text in exported.items():
        notebook = nbformat.reads(text, as_version=4)
        nbformat.validate(notebook)
        assert not any(cell.get("outputs") for cell in notebook.cells)
        prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        markup = re.findall(r"(?:```|:::)\{([\w:-]+)\}|(?<!`)\{([\w:-]+)\}`", prose)
        assert {directive or role for directive, role in markup} <= UNDERSTOOD, name
        assert set(re.findall(r"\]\((?!https?:)([^\s)]+\.\w+[^\s)]*)\)", prose)) <= targets, name


def test_text_keeps_the_value_that_a_name_had_at_its_place(book):
    """Under Run All, jupyterlab-myst evaluates the text only after the last code cell."""
    book.list("one")
    book.write("one", "# One", ["x = 1"], "{eval}`x` and {eval}`x + 1`", ["x = 10"], "{eval}`x`")
    cells = nbformat.reads(notebooks.export_notebooks(book.folder)["one.ipynb"], as_version=4).cells
    names = {}
    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), names)
    stored = [entry["expression"] for cell in cells for entry in cell.metadata.get("user_expressions", [])]
    assert stored == re.findall(r"\{eval\}`(.+?)`", "\n".join(cell.source for cell in cells))
    assert [eval(expression, names) for expression in stored] == [1, 2, 10]


def test_every_term_has_a_plain_first_sentence_for_its_tooltip(root):
    text = (root / "book" / "reference" / "glossary.md").read_text(encoding="utf-8")
    terms = {term.lower() for term in re.findall(r"^### (.+)", glossary.as_headings(text), re.MULTILINE)}
    assert set(glossary.tooltips(text)) == terms
    assert (
        "{abbr}`residual (The observed response minus the prediction)`" in export_notebooks(root)["01-baseline.ipynb"]
    )


def test_a_quiz_is_folded_behind_a_line_that_gives_nothing_away(book):
    book.list("one")
    book.write("one", "# One", ["quiz(Question('?', right=('this', 'yes'), wrong={'that': 'no'}))"])
    cell = nbformat.reads(notebooks.export_notebooks(book.folder)["one.ipynb"], as_version=4).cells[-1]
    assert cell.metadata.jupyter.source_hidden
    assert "right" not in cell.source.splitlines()[0]
