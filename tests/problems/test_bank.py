"""Every problem of the bank, on 100 seeds. For one chapter: pytest tests/problems/test_bank.py -k 22-comparing"""

from itertools import combinations

import pytest

from course_lib.problems import Choice, Number, Plot
from course_tools.bank.chapters import read_chapters
from course_tools.bank.checking import check
from course_tools.project import SHIPPED

each_chapter = pytest.mark.parametrize("chapter", read_chapters(SHIPPED), ids=lambda chapter: chapter.name)


@each_chapter
def test_every_problem_is_sound_on_100_seeds(chapter):
    for problem in chapter.problems:
        variants, faults = check(chapter, problem)
        assert not faults, "\n".join(faults)
        assert len(variants) == 100
        for variant in variants:
            if isinstance(variant, Number):
                values = [variant.answer, *(value for value, _ in variant.wrong)]
                assert all(abs(a - b) > 2 * variant.tolerance for a, b in combinations(values, 2)), problem.name
            if isinstance(variant, Choice):
                assert [text for text, _ in variant.choices].count(variant.answer) == 1, problem.name
            assert all(all(part.shows.values()) for part in variant.parts if isinstance(part, Plot)), problem.name


@each_chapter
def test_a_chapter_has_five_problems_from_recall_to_transfer(chapter):
    assert list(SHIPPED.glob(f"book/*/{chapter.name}.md")), "name the file after its chapter's"
    variants = [chapter.draw(problem, 0) for problem in chapter.problems]
    assert len(variants) >= 5
    assert {"recall", "transfer"} < {problem.level for problem in chapter.problems}
    assert {Number, Choice} <= {type(variant) for variant in variants}
    assert 3 * sum(variant.is_reading for variant in variants) >= len(variants), "a third show a Plot or a Printed"


def test_every_chapter_has_problems():
    assert {chapter.name for chapter in read_chapters(SHIPPED)} == {
        page.stem for page in SHIPPED.glob("book/*/[0-9]*.md")
    }
