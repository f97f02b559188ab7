"""The book's pages, as _toc.yml lists them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from jupytext.myst import MystMetadataParsingError, myst_to_notebook
from nbformat import NotebookNode
from sphinx_external_toc.api import FileItem, GlobItem
from sphinx_external_toc.parsing import MalformedError, parse_toc_data

from course_tools.project import CourseError

WORK = ".course"  # beside the built site: the staged pages, and the caches
WELCOME = "index"
GLOSSARY = "reference/glossary"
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
    """The pages in the order of reading, and their table of contents, with paths from book/."""

    pages: list[Page]
    table: dict[str, Any]

    @property
    def welcome(self) -> Page:
        return self.pages[0]


def read_contents(root: Path) -> Contents:
    """The pages that _toc.yml lists. Some may have no file: see `require_files`."""
    root = root.resolve()
    try:
        return contents_of(root, _from_book(yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8-sig"))))
    except yaml.YAMLError as error:
        raise CourseError(f"Mend the YAML in _toc.yml: {' '.join(str(error).split())}") from error
    except MalformedError as error:
        raise CourseError(
            f"Mend _toc.yml ({error}): it needs a `root`, and `parts` "
            "whose `chapters` are lines such as `- file: book/setup`."
        ) from error


def contents_of(root: Path, table: Any) -> Contents:
    site = parse_toc_data(table)

    def from_here(name: str) -> Iterator[str]:
        yield name
        for item in (item for tree in site[name].subtrees for item in tree.items):
            if isinstance(item, FileItem):
                yield from from_here(item)
            elif isinstance(item, GlobItem):
                found = sorted((root / "book").glob(f"{item}.md"))
                yield from (path.relative_to(root / "book").with_suffix("").as_posix() for path in found)

    return Contents([Page(root, str(name)) for name in dict.fromkeys(from_here(site.root.docname))], table)


def _from_book(node: Any) -> Any:
    """The same entries with paths from book/, and without a part whose chapters have all been dropped."""
    if isinstance(node, list):
        return [
            _from_book(each) for each in node if not (isinstance(each, dict) and each.get("chapters", 1) in (None, []))
        ]
    if not isinstance(node, dict):
        return node
    paths = {
        key: str(node[key]).removeprefix("book/").removesuffix(".md") for key in ("root", "file", "glob") if key in node
    }
    entries = {key: _from_book(value) for key, value in node.items()} | paths
    entries = {"format": "jb-book"} | entries if "root" in node else entries
    return {key: value for key, value in entries.items() if value != []}


def require_files(pages: list[Page]) -> None:
    for page in pages:
        if not page.path.is_file():
            raise CourseError(f"{page.label} does not exist: restore it, or remove its line from _toc.yml.")
