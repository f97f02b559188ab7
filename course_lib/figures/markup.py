"""The HTML that figures, quizzes and notices share."""

import html
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from course_lib.figures.maths import with_mathml

# As in Markdown, a dollar opens maths only before a non-space, and closes it only after one.
INLINE = re.compile(r"`(?P<code>[^`]+)`|(?<!\\)\$(?P<maths>[^\s$](?:[^$]*[^\s$\\])?)\$(?!\d)|\\?\$")


@dataclass(frozen=True, repr=False)
class Display:
    """A cell's output: HTML in a notebook, and a plain description elsewhere."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return with_mathml(self.html)

    def __repr__(self) -> str:
        return self.text


def inline(text: str) -> str:
    """Text as HTML, in which only `code` and $maths$ are markup.

    >>> inline("`a < b` if $x$")
    '<code>a &lt; b</code> if <span class="math">\\\\(x\\\\)</span>'
    """

    def convert(match: re.Match[str]) -> str:
        if match["code"]:
            return f"<code>{match['code']}</code>"
        if match["maths"]:
            return rf'<span class="math">\({match["maths"]}\)</span>'
        # On its own in an element, a dollar cannot be paired with another by JupyterLab's MathJax.
        return "<span>$</span>"

    return INLINE.sub(convert, html.escape(text, quote=False))


@cache
def asset(name: str) -> str:
    """A style sheet or script of this package."""
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def styled(body: str, *sheets: str) -> str:
    """HTML that carries its own style sheets, as it must in a notebook."""
    return f"<style>{''.join(asset(f'{sheet}.css') for sheet in sheets)}</style>{body}"


def caption(title: str, alt: str) -> str:
    """A figure's title as real text, which wraps on a phone and is found by search."""
    if not title.strip() or not alt.strip():
        raise ValueError("A figure needs a title that states its point and alt text that describes it.")
    return f"<figcaption>{inline(title)}</figcaption>"
