"""A variant as HTML. Where it is shown decides how its maths and its pictures are written."""

import base64
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from course_lib.figures.maths import mathml
from course_lib.problems import Choice, Code, Number, Plot, Printed, Table, Written
from course_lib.problems.kinds import Part, Variant
from course_tools.bank import svg

MARKDOWN = (
    MarkdownIt("zero", {"typographer": True})
    .enable(["backticks", "emphasis", "escape", "list", "newline", "smartquotes"])
    .use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False, double_inline=True)
)
# Most of a table's cells hold none of this, and are not worth parsing.
_MARKUP = re.compile(r"""[`*_$\\\n'"]|^\s*(?:[-+]|\d+[.)])\s""")


def for_mathjax(tex: str, display: bool) -> str:
    return rf'<span class="math">\{"[" if display else "("}{escape(tex)}\{"]" if display else ")"}</span>'


def embedded(picture: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"


@dataclass(frozen=True)
class Html:
    """`maths(tex, display)` gives HTML, and `address(svg)` an image's source."""

    maths: Callable[[str, bool], str] = mathml
    address: Callable[[str], str] = embedded

    def text(self, text: str, inline: bool = False) -> str:
        if not _MARKUP.search(text):
            return escape(text) if inline else f"<p>{escape(text)}</p>"
        tokens = (MARKDOWN.parseInline if inline else MARKDOWN.parse)(text)
        for token in (each for block in tokens for each in (block, *(block.children or ()))):
            if token.type.startswith("math"):
                token.content = self.maths(" ".join(token.content.split()), token.type != "math_inline")
                token.type = "html_inline"
        return MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}).strip()

    def parts(self, parts: Iterable[Part]) -> str:
        return "".join(self.text(part) if isinstance(part, str) else self._exhibit(part) for part in parts)

    def _exhibit(self, exhibit: Part) -> str:
        if isinstance(exhibit, Plot):
            pictures = svg.pictures(exhibit)
            alts = [exhibit.alt, *(f"Chart {k + 1}, described with the first." for k in range(1, len(pictures)))]
            body = " ".join(
                f'<img src="{self.address(picture)}" alt="{escape(alt)}" width="{width}" height="{height}" '
                'style="max-width:100%;height:auto">'
                for (picture, width, height), alt in zip(pictures, alts, strict=True)
            )
            body = f"<p>{body}</p>"
        elif isinstance(exhibit, Table):
            cell = 'style="padding:.15em .7em;text-align:right"'
            head = "".join(f'<th scope="col" {cell}>{self.text(name, True)}</th>' for name in exhibit.headings)
            rows = ("".join(f"<td {cell}>{self.text(text, True)}</td>" for text in row) for row in exhibit.rows)
            body = f"<table><thead><tr>{head}</tr></thead><tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody></table>"
        else:
            assert isinstance(exhibit, Printed | Code)
            body = f'<pre style="white-space:pre">{escape(exhibit.text)}</pre>'
        if not isinstance(exhibit, Plot):
            body = f'<div class="course-wide" style="overflow-x:auto" tabindex="0">{body}</div>'
        source = f"<p><small>{escape(exhibit.source)}</small></p>" if exhibit.source else ""
        return f'<div class="course-exhibit">{body}{source}</div>'

    def question(self, variant: Variant) -> str:
        ending = f"<p><em>{escape(variant.instruction)}</em></p>" if isinstance(variant, Number) else ""
        return self.parts(variant.parts) + ending

    def solution(self, variant: Variant) -> str:
        if not isinstance(variant, Written):
            return self.parts(variant.solution)
        points = "".join(f"<li>{self.text(point, True)}</li>" for point in variant.points)
        slips = "".join(f"<li>“{self.text(said, True)}” {self.text(why, True)}</li>" for said, why in variant.wrong)
        return (
            f"{self.parts(variant.solution)}<p><strong>A full answer</strong></p><ul>{points}</ul>"
            f"<p><strong>Usual mistakes</strong></p><ul>{slips}</ul>"
        )


def worked(variant: Variant) -> str:
    """All of a variant at once, for its author."""
    html, listed = Html(), ""
    if isinstance(variant, Number):
        listed = f"<li><b>{escape(variant.key)}</b> ± {variant.tolerance:.3g}</li>" + "".join(
            f"<li>{value:.{variant.digits}f}: <i>{html.text(why, True)}</i></li>" for value, why in variant.wrong
        )
    elif isinstance(variant, Choice):
        listed = "".join(
            f"<li>{html.text(text, True)} <i>{html.text(why, True) or '<b>Right.</b>'}</i></li>"
            for text, why in variant.choices
        )
    return f"{html.question(variant)}<ul>{listed}</ul><h3>Solution</h3>{html.solution(variant)}"
