"""Turn what a student wrote or displayed into HTML that runs nothing and loads nothing."""

import base64
import functools
import html
import re
from typing import Any
from urllib.parse import unquote

import nh3
from latex2mathml.converter import convert as tex_to_mathml
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from course_tools.grading.cells import text_of
from course_tools.grading.repair import BY_STUDENT

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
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
def _from_instructor(source: str) -> str:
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


def _attach(page: str, attachments: dict[str, Any]) -> str:
    def embed(match: re.Match[str]) -> str:
        # Once each, so that a page cannot grow far beyond its notebook.
        picture = _picture(attachments.pop(unquote(match[1]), None))
        return "(data:{};base64,{})".format(*picture) if picture else match[0]

    return re.sub(r"\(attachment:([^)]+)\)", embed, page)


def make_inert(cell: NotebookNode) -> None:
    if cell.cell_type == "code":
        for output in cell.outputs:
            if "data" in output:
                output["data"], output["metadata"] = _inert_data(output.data), {}
            elif output.output_type == "stream":
                output.name = "stderr" if output.name == "stderr" else "stdout"
        return
    if cell.cell_type == "raw":
        page = f"<pre>{html.escape(cell.source)}</pre>"
    else:
        source = _attach(cell.source, dict(cell.pop("attachments", {})))
        page = from_markdown(source) if cell.metadata.course.role in BY_STUDENT else _from_instructor(source)
    # Formgrader reads the cell as Markdown again. One line of HTML passes through that unchanged.
    cell.cell_type, cell.source = "markdown", "<div>" + re.sub("[\r\n]", "&#10;", page) + "</div>"


class MakeInert(NbGraderPreprocessor):
    """After this, the notebook is safe to show in Formgrader and in feedback."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[NotebookNode, Any]:
        make_inert(cell)
        return cell, resources
