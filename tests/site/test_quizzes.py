"""A quiz tests the lesson, and cannot be passed from the look of its choices."""

from functools import cache

from bs4 import BeautifulSoup

from course_tools.site.pages import read_contents
from course_tools.site.results import obstacle


@cache
def quiz_of(site, page):
    return BeautifulSoup((site / f"{page.name}.html").read_text(encoding="utf-8"), "html.parser").select_one("#quiz")


def lengths(quiz):
    """For each question, the length of the right choice and those of the wrong ones."""
    for question in quiz.select(".course-quiz > li"):
        right = len(question.select_one(".right > summary").text)
        yield right, [len(choice.text) for choice in question.select(".wrong > summary")]


def test_a_right_choice_does_not_stand_out_by_its_length(site, chapter):
    if not obstacle(chapter):
        for right, wrong in lengths(quiz_of(site, chapter)):
            assert 0.75 * min(wrong) - 4 <= right <= 1.25 * max(wrong) + 4


def test_choosing_by_length_is_no_better_than_guessing(site, root):
    chapters = [page for page in read_contents(root).pages if page.path.name[0].isdigit() and not obstacle(page)]
    built = [page for page in chapters if (site / f"{page.name}.html").exists()]
    questions = [question for page in built for question in lengths(quiz_of(site, page))]
    assert sum(right > max(wrong) for right, wrong in questions) <= len(questions) / 3
    assert sum(right < min(wrong) for right, wrong in questions) <= len(questions) / 3


def test_a_quiz_shows_a_plot_or_a_printed_result(site, chapter):
    if not obstacle(chapter):
        assert quiz_of(site, chapter).select(".course-figure, .cell_output table, .cell_output pre")
