"""Turn what a student wrote or displayed into HTML that runs nothing and loads nothing."""

import base64
import functools
import html
import mimetypes
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import nh3
from latex2mathml.converter import convert as tex_to_mathml
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from course_lib._scoring.cells import PASTED_PICTURE, text_of
from course_lib._scoring.repair import Part
from course_lib._scoring.scores import PICTURE_LINK, linked_file

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
_STAND_IN = "data:image/png;base64,picture"
_MATHML = """
    math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot
    mover munder munderover mtable mtr mtd mstyle mpadded mphantom
"""
_MATHML_ATTRIBUTES = "display mathvariant stretchy accent fence linethickness columnalign movablelimits"


def _only_inside(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if value.startswith("data:image/") else None
    if attribute == "href":
        return value if value.startswith(("https://", "http://")) else None
    return value


_CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS - {"map", "area", "nav"}) | set(_MATHML.split()),
    attributes={
        "a": {"href"},
        "img": {"src", "alt"},
        **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()},
        "mspace": {"width"},
    },
    url_schemes={"http", "https", "data"},
    attribute_filter=_only_inside,
)


def _maths(tex: str, options: dict[str, Any]) -> str:
    # Macros can be made to expand without end.
    if re.search(r"\\(?:def|(?:re)?new[a-z]+)(?<!newline)\b", tex):
        return f"<code>{html.escape(tex)}</code>"
    try:
        # The converter knows `aligned` only by another name.
        known = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", tex)
        return tex_to_mathml(known, display="block" if options["display_mode"] else "inline")
    except Exception:
        return f"<code>{html.escape(tex)}</code>"


@functools.cache
def _markdown(with_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": with_html}).enable(["table", "strikethrough"])
    # Without digits beside the dollar signs, so that "$5 to $10" stays money.
    return parser.use(dollarmath_plugin, renderer=_maths, double_inline=True, allow_digits=False)


def from_markdown(source: str, with_html: bool = False) -> str:
    """Safe HTML. Tags in the source show as text unless `with_html`, so that "x<y and y>z" loses nothing."""
    return _CLEANER.clean(_markdown(with_html).render(source))


@functools.lru_cache(maxsize=256)
def from_instructor(source: str) -> str:
    return from_markdown(source, with_html=True)


def _picture(bundle: Any) -> tuple[str, str] | None:
    """The type and the base64 text of the picture in a bundle of alternatives, if it has a sound one."""
    for kind in _PICTURES:
        try:
            text = text_of(bundle[kind])
            data = text.encode() if text.lstrip().startswith("<") else base64.b64decode(text)
        except (KeyError, TypeError, ValueError):
            continue
        return kind, base64.b64encode(data).decode()
    return None


def _inert_data(data: dict[str, Any]) -> dict[str, str]:
    if picture := _picture(data):
        # In an <img>, even SVG runs no script.
        return {"text/html": '<img alt="A figure" src="data:{};base64,{}">'.format(*picture)}
    if "text/html" in data:
        return {"text/html": _CLEANER.clean(text_of(data["text/html"]))}
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            return {"text/html": from_markdown(text_of(data[kind]))}
    return {"text/plain": text_of(data.get("text/plain", ""))}


def from_output(output: dict[str, Any]) -> dict[str, Any]:
    return output | {"data": _inert_data(output["data"])} if "data" in output else output


def from_text(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


def from_part(part: Part, files: Mapping[str, bytes]) -> str:
    """A text cell, with the pictures that are pasted into it, attached to it, or linked from beside the notebook."""
    if part.kind == "raw":
        return from_text(part.source)
    pictures: list[str] = []
    # Each once, so that a page cannot grow far beyond its files.
    attachments, unused = dict(part.attachments), dict(files)

    def set_aside(address: str) -> str:
        """A short stand-in, since Markdown is slow to parse a long address."""
        pictures.append(address)
        return f"{_STAND_IN}{len(pictures) - 1}="

    def embed(match: re.Match[str]) -> str:
        link, picture = match[1], None
        if link.startswith("attachment:"):
            picture = _picture(attachments.pop(unquote(link.removeprefix("attachment:")), None))
        elif (file := linked_file(link, files)) in unused and (kind := mimetypes.guess_type(file)[0]) in _PICTURES:
            picture = kind, base64.b64encode(unused.pop(file)).decode()
        return match[0].removesuffix(link) + set_aside("data:{};base64,{}".format(*picture)) if picture else match[0]

    source = PICTURE_LINK.sub(embed, PASTED_PICTURE.sub(lambda match: set_aside(match[0]), part.source))
    if part.by_student:
        # A student's HTML shows as text, but for this.
        page = from_markdown(re.sub(rf"<img\b[^<>]*?({_STAND_IN}\d+=)[^<>]*>", r"![A picture](\1)", source))
    else:
        page = from_instructor(source)
    unplaced = dict(enumerate(pictures))
    return re.sub(rf'(?<=src="){_STAND_IN}(\d{{1,9}})=', lambda match: unplaced.pop(int(match[1]), ""), page)
