"""The files that Sphinx reads: the listed pages with their results filled in, and nothing else."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat

from course_lib._files import write
from course_lib.figures.maths import without_mathml
from course_lib.notebook.text import EVAL, PENDING
from course_tools.project import CourseError
from course_tools.site import problems, published
from course_tools.site.execution import steps
from course_tools.site.notebooks import export, exported_pages
from course_tools.site.pages import Contents, Page, require_files
from course_tools.site.results import gather, obstacle


def stage(contents: Contents, work: Path, preview: bool = False, report: Callable[[str], None] = print) -> Path:
    """Run what needs running, and return the folder for Sphinx to read."""
    require_files(contents.pages)
    obstacles = {page: obstacle(page) for page in contents.pages if page.has_code}
    for page, reason in obstacles.items():
        if reason:
            report(f"{page.label} is shown unexecuted. {reason}")
    computed, failures = gather([page for page in obstacles if not obstacles[page]], work / "results", report)
    if failures:
        raise CourseError(failures)

    root = contents.welcome.root
    bank = problems.gather(root, contents.pages, work, report)

    files = {"book/_toc.yml": json.dumps(contents.table).encode()}
    for page in contents.pages:
        if page.has_code:
            notebook = filled_notebook(page, computed.get(page), obstacles[page])
            for cell in notebook.cells:
                if cell.cell_type == "markdown":
                    cell.source = linked(page, cell.source, contents, preview)
            if page in bank:
                problems.insert(notebook, [problems.for_site(bank[page])])
            text = nbformat.writes(notebook)
        else:
            text = linked(page, page.text, contents, preview)
            if page in bank:
                before, after = problems.split(text)
                text = f"{before}\n\n{problems.for_site(bank[page]).source}\n\n{after}"
        files[f"book/{staged_name(page)}"] = text.encode()
    # Pages may use pictures beside them and the released assignments. Sphinx never sees solutions/.
    for file in [*root.glob("book/**/*.png"), *root.glob("book/**/*.svg"), *root.glob("exercises/*/*.ipynb")]:
        files[file.relative_to(root).as_posix()] = file.read_bytes()
    for name, content in export(root, exported_pages(contents.pages), computed, bank).items():
        files[f"notebooks/{name}"] = published.with_start(content, published.address())
    mirror(files, work / "source")
    return work / "source" / "book"


def linked(page: Page, text: str, contents: Contents, preview: bool) -> str:
    """Links lead to the staged files, and one to a page that was left out becomes plain words."""
    included = {other.path: other for other in contents.pages}

    def link(file: Path, words: str, anchor: str) -> str | None:
        if file in included and included[file].name == "reference/assignments" and anchor:
            # Each released assignment is a label on that page, and Markdown reaches a label without a file.
            released = (page.root / "exercises" / anchor[1:]).is_dir()
            return f"[{words}]({anchor})" if released else words
        if file in included:
            return f"[{words}](/{staged_name(included[file])}{anchor})"
        # A link to no file at all is a slip, which Sphinx will report.
        return words if preview or file.is_file() else None

    # A link with no words takes the page's title. As an item of a list, it goes when its page goes.
    return re.sub(r"(?m)^- \n", "", page.relink(text, link))


def staged_name(page: Page) -> str:
    return page.name + (".ipynb" if page.has_code else ".md")


def filled_notebook(page: Page, results: list[Any] | None, reason: str | None) -> nbformat.NotebookNode:
    """The page with its outputs and values or, if some `reason` kept it from running, with a notice."""
    notebook = page.notebook()
    notebook.metadata.pop("course", None)
    for position, (index, _) in enumerate(steps(notebook)):
        cell = notebook.cells[index]
        if cell.cell_type == "code":
            cell.outputs = nbformat.from_dict(results[position]) if results else []
            for data in (output.data for output in cell.outputs if "text/html" in output.get("data", ())):
                data["text/html"] = without_mathml(data["text/html"])
        else:
            cell.source = _with_values(cell.source, results[position] if results else {})
    if reason:
        first = notebook.cells[0]
        first.source = re.sub(r"(?m)^# .+", lambda title: title[0] + _not_run(reason), first.source, count=1)
    return notebook


def _with_values(text: str, values: dict[str, str]) -> str:
    return EVAL.sub(lambda match: f"{{computed}}`{values.get(match[1], PENDING).replace('`', '') or ' '}`", text)


def _not_run(reason: str) -> str:
    return (
        "\n\n:::{admonition} This page has not been run\n:class: warning\n"
        f"Its code is shown without output, and “{PENDING}” stands for each result. "
        f"{reason} Then run `course build` again.\n:::\n"
    )


def mirror(files: dict[str, bytes], folder: Path) -> None:
    """Make the folder hold exactly these files. Only what differs is touched, and so reread by Sphinx."""
    wanted = {folder / name: content for name, content in files.items()}
    for file in list(folder.rglob("*")):
        if file.is_file() and file not in wanted:
            file.unlink()
    for file, content in wanted.items():
        write(file, content)
