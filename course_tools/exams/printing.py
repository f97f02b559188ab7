"""Papers, keys and pictures, by Typst. The template gets its content as data, so no text is ever taken for markup."""

import json
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import typst
from markdown_it.tree import SyntaxTreeNode

from course_lib.figures import num
from course_lib.problems import Choice, Code, Number, Plot, Printed, Table, Written
from course_lib.problems.kinds import Part, Variant
from course_lib.problems.practice import LETTERS
from course_tools.bank import maths, svg
from course_tools.bank.markup import MARKDOWN
from course_tools.exams.plan import Exam, Question

TEMPLATES = Path(__file__).with_name("templates")


@cache
def _compiler(template: str) -> typst.Compiler:
    # Only the fonts inside Typst, so that a paper is the same on every computer.
    return typst.Compiler(TEMPLATES / template, font_paths=typst.Fonts(include_system_fonts=False))


def _compile(template: str, data: object, **options: Any) -> Any:
    return _compiler(template).compile(sys_inputs={"data": json.dumps(data)}, **options)


def png(picture: str) -> bytes:
    """An SVG at twice its size."""
    return _compile("picture.typ", picture, format="png", ppi=192)


def pdfs(exam: Exam, version: int, paper: str) -> tuple[bytes, bytes]:
    """A version's paper, and its key."""
    data = {"title": exam.title, "version": version + 1, "worth": exam.worth, "paper": paper}
    questions = [_question(question, question.variants[version]) for question in exam.questions]
    asked = [{name: value for name, value in each.items() if name != "key"} for each in questions]
    return (
        _compile("exam.typ", data | {"questions": asked, "is_key": False}),
        _compile("exam.typ", data | {"questions": questions, "is_key": True}),
    )


def accepted(number: Number) -> tuple[float, float]:
    """The least and the greatest right answer that have the decimals asked for."""
    (low, high), scale = number.around(number.answer), 10**number.digits
    return math.ceil(low * scale - 1e-6) / scale, math.floor(high * scale + 1e-6) / scale


def letter(choice: Choice) -> str:
    return LETTERS[choice.order.index(0)]


def _question(question: Question, variant: Variant) -> dict[str, Any]:
    with question.entry.chapter.blamed(question.entry.problem):
        asked = {"kind": variant.kind, "worth": variant.worth, "parts": _parts(variant.parts)}
        key = {
            "name": question.entry.name,
            "title": _inline(question.entry.problem.title),
            "solution": _parts(variant.solution),
        }
        if isinstance(variant, Number):
            low, high = (num(end, variant.digits) for end in accepted(variant))
            asked |= {"instruction": variant.instruction, "unit": variant.unit}
            key["short"] = variant.key + f"  (accept {low} to {high})" * (low != high)
            key["wrong"] = [[num(value, variant.digits), _inline(why)] for value, why in variant.wrong]
        elif isinstance(variant, Choice):
            asked["choices"] = [_inline(text) for text, _ in variant.choices]
            key["short"] = letter(variant)
            key["wrong"] = [[LETTERS[k], _inline(why)] for k, (_, why) in enumerate(variant.choices) if why]
        else:
            assert isinstance(variant, Written)
            key |= {"short": "Written: see the solution", "points": [_inline(point) for point in variant.points]}
            key["wrong"] = [[_inline(f"“{said}”"), _inline(why)] for said, why in variant.wrong]
    return asked | {"key": key}


def _parts(parts: Iterable[Part]) -> list[Any]:
    return [_tree(SyntaxTreeNode(MARKDOWN.parse(part))) if isinstance(part, str) else _exhibit(part) for part in parts]


def _exhibit(exhibit: Part) -> list[Any]:
    if isinstance(exhibit, Plot):
        return ["exhibit", exhibit.source, ["plot", exhibit.alt, svg.pictures(exhibit)]]
    if isinstance(exhibit, Table):
        cells = [_inline(cell) for row in (exhibit.headings, *exhibit.rows) for cell in row]
        return ["exhibit", exhibit.source, ["table", len(exhibit.headings), cells]]
    assert isinstance(exhibit, Printed | Code)
    return ["exhibit", exhibit.source, ["printed", exhibit.text]]


def _inline(text: str) -> Any:
    return _tree(SyntaxTreeNode(MARKDOWN.parseInline(text)))


def _tree(node: SyntaxTreeNode) -> Any:
    """Text as it is, and all else as a list that starts with its kind."""
    if node.type in ("text", "softbreak", "hardbreak"):
        return node.content if node.type == "text" else " "
    if node.type.startswith("math"):
        return ["maths", maths.typst(" ".join(node.content.split())), node.type != "math_inline"]
    return ["code", node.content] if node.type == "code_inline" else [node.type, *map(_tree, node.children)]
