"""A released assignment as the site shows it, in MyST."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode

from course_lib._scoring.cells import CHAPTER_LINK
from course_tools.site.published import colab_link

HEADING = re.compile(r"^#+ +(.+)$", re.MULTILINE)
QUESTION = re.compile(r"^#+ +Question .+?[.:] (.+)$", re.MULTILINE)
# Longer than any fence that a notebook's own text is likely to hold.
OUTER_FENCE, CODE_FENCE = ":" * 10, "`" * 10


@dataclass(frozen=True)
class Overview:
    """`pages` gives, for the file name of each page of the site without its suffix, a link to it."""

    name: str
    notebook: NotebookNode
    pages: Mapping[str, str]

    @classmethod
    def of(cls, name: str, content: bytes, pages: Mapping[str, str]) -> "Overview":
        return cls(name, nbformat.reads(content.decode(), as_version=4), pages)

    def section(self, folder: str, files: list[str]) -> str:
        """What it asks, its chapters and points, its download, and its questions folded away."""
        prose = "\n\n".join(cell.source for cell in self.notebook.cells if cell.cell_type == "markdown")
        title = next(iter(HEADING.findall(prose)), self.name)
        paragraphs = HEADING.sub("", prose).strip().split("\n\n")
        chapters = {
            link[2]: self._linked(link[0])
            for link in reversed(list(CHAPTER_LINK.finditer(prose)))
            if link[2] in self.pages
        }
        questions = QUESTION.findall(prose)
        links = (f'<a href="{escape(quote(f"{folder}/{file}"))}" download>{escape(file)}</a>' for file in files)
        facts = {
            "Chapters": " · ".join(chapters[page] for page in sorted(chapters)),
            "Points": self._points(),
            "Download": " · ".join(links) + colab_link(f"assignments/{self.name}.ipynb"),
        }
        return "\n\n".join(
            [
                f"({self.name})=\n## {title}",
                self._linked(paragraphs[0]),
                "\n".join(f"1. {question}" for question in questions),
                "\\\n".join(f"**{label}:** {fact}" for label, fact in facts.items() if fact),
                f"{OUTER_FENCE}{{dropdown}} Read the questions of {self.name}",
                *self._view(),
                OUTER_FENCE,
            ]
        )

    def _points(self) -> str:
        graded = [cell.metadata.get("nbgrader", {}) for cell in self.notebook.cells]
        total = sum(grading.get("points", 0) for grading in graded if grading.get("grade") or grading.get("task"))
        tested = sum(grading["points"] for grading in graded if _is_test(grading))
        return f"{total:g}, of which {tested:g} come from tests and {total - tested:g} from a marker"

    def _view(self) -> list[str]:
        parts = []
        for cell in self.notebook.cells:
            grading = cell.metadata.get("nbgrader", {})
            if _is_test(grading) or grading.get("grade_id") == "validate":
                continue
            if cell.cell_type == "code":
                parts.append(f"{CODE_FENCE}python\n{cell.source}\n{CODE_FENCE}")
            elif not grading.get("solution") and not cell.source.startswith("## Hand in"):
                # The title and its first paragraph stand above the dropdown, which can hold no sections.
                text = re.sub(r"\A# .*\s*(.+\n?)*", "", self._linked(cell.source))
                parts.append(HEADING.sub(r"```{rubric} \1\n```", text))
        return parts

    def _linked(self, text: str) -> str:
        return CHAPTER_LINK.sub(
            lambda link: f"[{link[1]}]({self.pages[link[2]]})" if link[2] in self.pages else link[1], text
        )


def _is_test(grading: Mapping[str, object]) -> bool:
    return bool(grading.get("grade") and not grading.get("solution"))
