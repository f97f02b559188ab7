"""The variants that readers practise on, as the data that the site's script and a notebook's kernel mark from."""

from html import escape
from typing import Any

from course_lib.problems import Choice, Number, Problem
from course_lib.problems.kinds import Variant
from course_tools.bank.chapters import Chapter
from course_tools.bank.markup import Html

VARIANTS = 5
_SEEDS = 25
_RIGHT, _WRONG = "<strong>Right.</strong>", "<strong>Not quite.</strong>"


def public_variants(chapter: Chapter, problem: Problem) -> list[Variant]:
    """Different questions, each with another answer than the one before as far as the seeds allow."""
    chosen: list[Variant] = []
    spare: list[Variant] = []
    for seed in range(0 if problem.exam_only else _SEEDS):
        variant = chapter.draw(problem, seed)
        if variant not in chosen + spare:
            (spare if chosen and variant.key and variant.key == chosen[-1].key else chosen).append(variant)
        if len(chosen) == VARIANTS:
            break
    return (chosen + spare)[:VARIANTS]


def describe(variant: Variant, html: Html) -> dict[str, Any]:
    heading = f"Solution: {html.text(variant.key, True)}" if variant.key else "A model answer"
    shared = {
        "kind": variant.kind,
        "question": html.question(variant),
        "solution": f"<p><strong>{heading}</strong></p>{html.solution(variant)}",
    }
    if isinstance(variant, Choice):
        verdicts = [
            ("wrong", f"{_WRONG} {html.text(why, True)}") if why else ("right", _RIGHT) for _, why in variant.choices
        ]
        choices = zip(variant.choices, verdicts, strict=True)
        return shared | {"choices": [[html.text(text, True), *verdict] for (text, _), verdict in choices]}
    if not isinstance(variant, Number):
        return shared | {"otherwise": "Mark this one yourself: which parts of a full answer do you have?"}
    near = 4 * variant.tolerance
    ranges = [
        [*variant.around(variant.answer), "right", _RIGHT],
        *([*variant.around(value), "wrong", f"{_WRONG} {html.text(why, True)}"] for value, why in variant.wrong),
        [
            variant.answer - near,
            variant.answer + near,
            "wrong",
            f"{_WRONG} You are close. Check each value that you read, and round only at the end.",
        ],
    ]
    unit = f", in {escape(variant.unit)}" if variant.unit else ", with no unit"
    return shared | {
        "unit": variant.unit,
        "ranges": ranges,
        "otherwise": f"{_WRONG} That is none of the usual slips, so check your arithmetic, or see the solution.",
        "unread": f"Type one number{unit}, such as 2.5 or −2,5.",
    }
