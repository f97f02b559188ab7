"""What the built pages hold: links, weight, the parts of a chapter, and the sources' published values."""

import csv
import re
from decimal import Decimal
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from course_lib import datasets
from course_tools.site.pages import read_contents
from course_tools.site.results import obstacle

with Path(__file__).with_name("published.tsv").open(encoding="utf-8", newline="") as table:
    PUBLISHED = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
DOWNLOADS = {"car": "car", "taxi": "2018-01"}
NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?%?")


@cache
def parsed(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(file):
    return {"", *(element["id"] for element in parsed(file).select("[id]"))}


def numbers(text):
    """The numbers in a text, with as many digits as they were written with."""
    found = NUMBER.findall(text.replace("−", "-").replace("$", ""))
    return [Decimal(n.strip("%").replace(",", "")).scaleb(-2 if "%" in n else 0) for n in found]


def rounds_to(shown, published):
    place = published.as_tuple().exponent
    return shown.as_tuple().exponent <= place and abs(shown - published) <= Decimal("0.5").scaleb(place)


@pytest.mark.parametrize(
    ("text", "published", "found"),
    [
        ("costs −$2,256.36.", "-2256.36", True),
        ("0.84933", "0.8493", True),
        ("304,051", "3.041e+05", True),
        ("−3.04%", "-0.0304", True),
        ("0.8494", "0.8493", False),
        ("2256.36", "-2256.36", False),
        ("0.5", "0.50", False),
    ],
)
def test_numbers_are_compared_at_the_published_precision(text, published, found):
    assert any(rounds_to(shown, Decimal(published)) for shown in numbers(text)) == found


@pytest.mark.parametrize("needs", ["none", *DOWNLOADS])
def test_the_chapters_compute_the_published_values(site, root, needs):
    if needs in DOWNLOADS and not datasets.downloaded(DOWNLOADS[needs]):
        pytest.skip(f"needs the real file: run `course data {DOWNLOADS[needs]}`")
    assert {row["needs"] for row in PUBLISHED} <= {"none", *DOWNLOADS}
    absent = []
    for page in read_contents(root).pages:
        rows = [row for row in PUBLISHED if row["page"] == page.path.stem and row["needs"] == needs]
        if rows and not obstacle(page):
            results = parsed(site / f"{page.name}.html").select(".computed, .cell_output:not(:has(.course-quiz))")
            shown = numbers(" ".join(result.get_text(" ") for result in results))
            absent += [row for row in rows if not any(rounds_to(n, *numbers(row["value"])) for n in shown)]
    assert absent == []


def test_every_published_value_names_a_chapter(root):
    assert {row["page"] for row in PUBLISHED} <= {file.stem for file in root.glob("book/*/*.md")}


def test_links_lead_somewhere(site, book_page):
    file = site / f"{book_page.name}.html"
    broken = []
    for link in parsed(file).select("a[href]"):
        url = urlsplit(link["href"])
        if not url.scheme:
            target = (file.parent / unquote(url.path)).resolve() if url.path else file
            exists = target.is_relative_to(site) and target.is_file()
            if not exists or (target.suffix == ".html" and unquote(url.fragment) not in anchors(target)):
                broken.append(link["href"])
    assert broken == []


def test_every_glossary_link_names_a_place(site):
    links = parsed(site / "reference/glossary.html").select("dl.glossary a.internal")
    assert links
    assert [link["href"] for link in links if not urlsplit(link["href"]).fragment] == []


def test_the_api_page_tells_maths_from_money(site):
    article = parsed(site / "reference/api.html").article
    assert r"\(\sqrt{" in article.find(id="course_lib.fitting.results.LinearFit.sigma").parent.select_one(".math").text
    assert "(under $1,000) to 22 ($25,000 or more)" in article.text


def test_a_page_is_under_a_megabyte(site, book_page):
    file = site / f"{book_page.name}.html"
    pictures = [image["src"] for image in parsed(file).select("img:not([src^='data:'])")]
    assert file.stat().st_size + sum((file.parent / name).stat().st_size for name in pictures) < 1_000_000


def test_a_chapter_has_all_its_parts(site, chapter):
    article = parsed(site / f"{chapter.name}.html").article
    assert article.h1.text.startswith(f"{int(chapter.path.name[:2])}. ")
    assert article.select_one(".course-download a")["href"].endswith(chapter.notebook_name)
    assert "Time:" in article.select_one(".admonition.tip").text
    assert article.select("#practice details.sd-dropdown")
    assert article.select("#take-aways li")
    assert article.select("a[title] > .std-term")
    assert "Question(" not in article.text
    if not obstacle(chapter):
        assert len(article.select(".course-quiz > li")) >= 3
        assert article.select(".course-figure")
        assert article.select(".computed")


def test_simulated_data_is_declared_first(site, chapter):
    notice = parsed(site / f"{chapter.name}.html").select_one("article .course-notice")
    uses = {"car": "simulate_car(", "2018-01": "simulate_taxi("}
    simulated = any(call in chapter.text and not datasets.downloaded(name) for name, call in uses.items())
    assert (notice is not None) == (simulated and not obstacle(chapter))
    if notice:
        assert "course data" in notice.text
        assert notice.find_previous("p")["class"] == ["course-download"]


def test_no_assignment_solution_is_on_the_site(site):
    texts = [file for file in site.rglob("*") if file.suffix in (".html", ".ipynb", ".md", ".txt", ".js")]
    marker = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
    assert texts
    assert [file for file in texts if marker.search(file.read_text(encoding="utf-8"))] == []
