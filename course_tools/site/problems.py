"""The section "Problems" that a chapter's page and its notebook get from the chapter's file in problems/."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_markdown_cell

import course_lib
from course_lib._files import digest
from course_lib.figures.markup import styled
from course_lib.notebook import plain
from course_lib.problems.practice import Problems, pack
from course_tools.bank import markup, practice
from course_tools.bank.chapters import Chapter, read_chapters
from course_tools.site.pages import Page
from course_tools.site.results import digest_tree, save, software

_BEFORE = re.compile(r"^## Take-aways\b", re.MULTILINE)


class Drawn(TypedDict):
    """Each problem's title, level and kind, and all the variants."""

    problems: list[list[str]]
    packed: str


def gather(
    root: Path, pages: list[Page], work: Path, report: Callable[[str], None] = lambda _: None
) -> dict[Page, Drawn]:
    """The problems of each page that has some: drawn, or kept from earlier if nothing behind them has changed."""
    chapters = {chapter.name: chapter for chapter in read_chapters(root)}
    for name in sorted(chapters.keys() - {file.stem for file in (root / "book").rglob("*.md")}):
        report(f"{chapters[name].label} has the name of no page in book/, so its problems are only in exams.")
    wanted = {page: chapters[page.path.stem] for page in pages if page.path.stem in chapters}
    if not wanted:
        return {}
    code = (Path(course_lib.__file__).parent, Path(markup.__file__).parent)
    surroundings = digest(software(), *map(digest_tree, code), Path(__file__).read_bytes())
    files = {
        page: work / "problems" / f"{chapter.name}.{digest(surroundings, chapter.path.read_bytes())}.json"
        for page, chapter in wanted.items()
    }
    due = [page for page in wanted if not files[page].exists()]
    report(f"Drawing the problems of {len(due)} of {len(wanted)} pages; the others are up to date.")
    for page in due:
        save(files[page], _draw(wanted[page]))
    drawn = {page: json.loads(file.read_bytes()) for page, file in files.items()}
    return {page: each for page, each in drawn.items() if each["problems"]}


def _draw(chapter: Chapter) -> Drawn:
    public = {each: practice.public_variants(chapter, each) for each in chapter.problems if not each.exam_only}
    html, described = markup.Html(maths=markup.for_mathjax), []
    for problem, variants in public.items():
        with chapter.blamed(problem):
            described.append([practice.describe(variant, html) for variant in variants])
    return {"problems": [[each.title, each.level, public[each][0].kind] for each in public], "packed": pack(described)}


def split(text: str) -> tuple[str, str]:
    """The text before and after the place for the problems, which is at the end if there are no take-aways."""
    at = found.start() if (found := _BEFORE.search(text)) else len(text)
    return text[:at].rstrip(), text[at:]


def insert(notebook: NotebookNode, section: list[NotebookNode]) -> None:
    cells = notebook.cells
    at = next(
        (k for k, cell in enumerate(cells) if cell.cell_type == "markdown" and _BEFORE.search(cell.source)), len(cells)
    )
    added = 0
    if at < len(cells):
        before, rest = split(cells[at].source)
        added = cells[at].source.removesuffix(rest).count("\n")
        cells[at].source = rest
        section = [new_markdown_cell(before, id=f"{cells[at].id}-first")] * bool(before) + section
    # Sphinx's warnings must still name the lines of the chapter's file.
    if lines := notebook.metadata.get("source_map"):
        start = lines[min(at, len(cells) - 1)]
        lines[at : at + 1] = [start] * len(section) + [start + added] * (at < len(cells))
    cells[at:at] = section


def for_site(drawn: Drawn) -> NotebookNode:
    boxes = "".join(
        f'<div class="course-problem" role="group" aria-labelledby="problem-{number}">'
        f'<h3 id="problem-{number}">{number}. {markup.Html(markup.for_mathjax).text(title, True)}</h3>'
        f'<p>{level.title()}<span class="course-count"></span></p>'
        '<div class="course-question" tabindex="-1"></div></div>'
        for number, (title, level, _) in enumerate(drawn["problems"], 1)
    )
    notice = "<noscript><p>The problems need JavaScript. They are also in this page's notebook.</p></noscript>"
    html = styled(f'{notice}<div data-problems="{drawn["packed"]}">{boxes}</div>', "problem")
    opening = (
        "Paper and a calculator are enough. Type a number with a decimal point or a comma. "
        "Each problem has several variants, so you can try it afresh once you have seen a solution."
    )
    return new_markdown_cell(f"## Problems\n\n{opening}\n\n```{{raw}} html\n{html}\n```", id="problems")


def for_notebook(drawn: Drawn) -> list[NotebookNode]:
    opening = (
        "Run the cell below. Then type your answer between the quotes in a problem's cell, and run that. "
        "A number may have a decimal point or a comma. Change `variant` to get another question of the same kind."
    )
    loader = f'from course_lib.problems.practice import Problems\n\nproblem_set = Problems("{drawn["packed"]}")'
    cells = [
        new_markdown_cell(f"## Problems\n\n{opening}", id="problems"),
        from_dict(plain.folded(plain.code_cell(loader, "problems-data"), "Run this cell to load the problems")),
    ]
    problem_set = Problems(drawn["packed"])
    for number, (title, level, kind) in enumerate(drawn["problems"], 1):
        answer = '"""\n\n"""' if kind == "written" else '""'
        ask, shown = f"problem_set.ask({number}, variant=1, answer={answer})", problem_set.ask(number)
        cells += [
            new_markdown_cell(f"### {number}. {title} ({level})", id=f"problem-{number}-title"),
            from_dict(
                plain.code_cell(ask, f"problem-{number}", {"text/html": shown._repr_html_(), "text/plain": shown.text})
            ),
        ]
    return cells
