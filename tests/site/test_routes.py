"""The routes through the book: the welcome page and the schedules agree, and nothing comes before what it needs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CHAPTERS = {int(file.name[:2]): file for file in ROOT.glob("book/*/[0-9][0-9]-*.md")}


def weeks(section):
    """Each week's chapters, and the assignments that are set in it."""
    rows = [line.split("|")[2:] for line in section.splitlines() if re.match(r"\| \d", line)]
    return [([int(n) for n in re.findall(r"\d+", row[0])], re.findall(r"`(.+?)`", row[2])) for row in rows]


SECTIONS = (ROOT / "docs" / "schedule.md").read_text(encoding="utf-8").split("\n## ")[1:]
SCHEDULES = {section.partition(",")[0]: weeks(section) for section in SECTIONS}


def needs(file, opening):
    sentence = re.search(rf"{opening}.*", file.read_text(encoding="utf-8"))
    return {int(n) for n in re.findall(r"[(/](\d\d)-[\w-]+\.(?:md|ipynb)", sentence[0])} if sentence else set()


def test_the_welcome_page_offers_the_scheduled_routes():
    welcome = (ROOT / "book" / "index.md").read_text(encoding="utf-8")
    offered = {
        name: [n for first, last in re.findall(r"\[(\d+)–(\d+)\]", line) for n in range(int(first), int(last) + 1)]
        for name, line in re.findall(r"\{grid-item-card\} (.+)\n.+\n\nChapters (.+)", welcome)
    }
    assert len(offered) == 3
    assert offered == {name: [n for chapters, _ in plan for n in chapters] for name, plan in SCHEDULES.items()}
    assert set().union(*offered.values()) == set(CHAPTERS)


@pytest.mark.parametrize("route", SCHEDULES)
def test_nothing_comes_before_the_chapters_that_it_needs(route):
    read = set()
    for chapters, assignments in SCHEDULES[route]:
        for number in chapters:
            assert needs(CHAPTERS[number], "Before you start") <= read, f"chapter {number}"
            read.add(number)
        for notebook in (file for name in assignments for file in ROOT.glob(f"solutions/{name}/{name}.ipynb")):
            assert needs(notebook, "You need") <= read, notebook.stem
