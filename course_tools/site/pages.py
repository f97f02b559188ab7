"""The book's pages, as _toc.yml lists them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from jupytext.myst import MystMetadataParsingError, myst_to_notebook
from nbformat import NotebookNode

from course_tools.project import CourseError

WELCOME = "index"
GLOSSARY = "reference/glossary"
EVAL = re.compile(r"\{eval\}`([^`]+)`")
PENDING = "…"
_LINK = re.compile(r"\[(?P<text>[^\[\]]*)\]\((?P<target>[^\s():#]+\.md)(?P<anchor>#[^\s()]*)?\)")


@dataclass(frozen=True)
class Page:
    """A file under book/. Its `name` is its path there without the suffix, such as "wine/02-loss"."""

    root: Path
    name: str

    @property
    def label(self) -> str:
        return f"book/{self.name}.md"

    @property
    def path(self) -> Path:
        return self.root / self.label

    @property
    def notebook_name(self) -> str:
        return f"{self.path.stem}.ipynb"

    @property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig")

    @property
    def title(self) -> str:
        heading = re.search(r"^# (.+)", self.text, re.MULTILINE)
        return heading[1].strip() if heading else self.name

    @property
    def has_code(self) -> bool:
        return "```{code-cell}" in self.text

    def notebook(self) -> NotebookNode:
        """The page's cells. `metadata.source_map` has the line before each cell's first."""
        try:
            notebook = myst_to_notebook(self.text, add_source_map=True)
        except MystMetadataParsingError as error:
            raise CourseError(f"Mend the YAML in {self.label}: {' '.join(str(error).split())}") from error
        for number, cell in enumerate(notebook.cells):
            cell.id = f"cell-{number}"
            # A quiz's code holds its answers.
            if cell.cell_type == "code" and re.search(r"^(figures\.)?quiz\(", cell.source, re.MULTILINE):
                cell.metadata["tags"] = ["remove-input"]
        notebook.metadata["kernelspec"] = {
            "name": "python3",
            "display_name": "Python 3",
            "language": "python",
        }
        notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
        return notebook

    def option(self, name: str) -> Any:
        """A value under `course:` in the front matter."""
        return self.notebook().metadata.get("course", {}).get(name)

    def relink(self, text: str, link: Callable[[Path, str, str], str | None]) -> str:
        """Replace each link to another page by `link(file, words, anchor)`, unless that is None."""

        def replace(match: re.Match[str]) -> str:
            file = (self.path.parent / match["target"]).resolve()
            replacement = link(file, match["text"], match["anchor"] or "")
            return match[0] if replacement is None else replacement

        return _LINK.sub(replace, text)


@dataclass(frozen=True)
class Contents:
    """The welcome page, and the other pages under the caption of their part."""

    welcome: Page
    parts: list[tuple[str | None, list[Page]]]

    @property
    def pages(self) -> list[Page]:
        return [self.welcome, *(page for _, pages in self.parts for page in pages)]


def read_contents(root: Path) -> Contents:
    """The pages that _toc.yml lists. Some may have no file: see `require_files`."""
    root = root.resolve()

    def page(file: str) -> Page:
        return Page(root, file.removeprefix("book/").removesuffix(".md"))

    try:
        toc = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8-sig"))
        parts = [
            (part.get("caption"), [page(entry["file"]) for entry in part["chapters"]])
            for part in toc["parts"]
            if part.get("chapters")
        ]
        return Contents(page(toc["root"]), parts)
    except yaml.YAMLError as error:
        raise CourseError(f"Mend the YAML in _toc.yml: {' '.join(str(error).split())}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise CourseError(
            "Give _toc.yml a `root`, and `parts` whose `chapters` are lines such as `- file: book/setup`."
        ) from error


def require_files(pages: list[Page]) -> None:
    for page in pages:
        if not page.path.is_file():
            raise CourseError(f"{page.label} does not exist: restore it, or remove its line from _toc.yml.")
