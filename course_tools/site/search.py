"""The text that static/search.js looks through: every section's passages, each with an anchor.

Sphinx's own search knows only pages, and fetches them for its excerpts, which a browser forbids in a folder.
"""

import html
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from myst_nb.sphinx_ import HideCodeCellNode
from sphinx import addnodes
from sphinx.application import Sphinx

from course_lib._files import write

_CAPTION = re.compile(r"<figcaption>(.*?)</figcaption>")


def _words(node: nodes.Node) -> str:
    """A node's text, with its TeX between ⟦ and ⟧."""
    if isinstance(node, nodes.math):
        return f"⟦{node.astext()}⟧"
    if isinstance(node, nodes.raw):
        return ""
    if isinstance(node, nodes.Text):
        return node.astext()
    return (" · " if isinstance(node, nodes.row) else "").join(map(_words, node.children))


def _heading(node: nodes.Element) -> tuple[str, str] | None:
    """The title and anchor of what is a hit of its own: a section, a glossary entry, a function or a class."""
    if isinstance(node, nodes.section):
        return _words(node[0]), node["ids"][0]
    if isinstance(node, nodes.definition_list_item | addnodes.desc) and (first := node.next_node())["ids"]:
        return first.get("fullname") or _words(first), first["ids"][0]
    return None


def _sections(node: nodes.Element, passages: list[Any], ids: Iterator[str]) -> Iterator[dict[str, Any]]:
    """The sections within a node. The text that is in none of them goes to `passages`."""

    def add(place: nodes.Element, text: str, is_code: bool = False) -> None:
        if text.strip():
            place["ids"] = place["ids"] or [next(ids)]
            passages.append([place["ids"][0], " ".join(text.split()), is_code])

    for child in node.children:
        if not isinstance(child, nodes.Element) or isinstance(child, HideCodeCellNode):
            continue
        if heading := _heading(child):
            own: list[Any] = []
            yield {"title": heading[0], "anchor": heading[1], "passages": own}
            yield from _sections(child, own, ids)
        elif isinstance(child, nodes.raw):
            for caption in _CAPTION.findall(child.astext()):
                add(node, html.unescape(re.sub(r"\\\((.*?)\\\)", r"⟦\1⟧", re.sub(r"<.*?>", "", caption))))
        elif isinstance(child, nodes.paragraph | nodes.row | nodes.literal_block | nodes.doctest_block):
            add(child, _words(child), isinstance(child, nodes.FixedTextElement))
        else:
            yield from _sections(child, passages, ids)


def _kept(app: Sphinx, docname: str) -> Path:
    """A page's part of the index outlasts the build, for the next one writes only the pages that changed."""
    return Path(app.doctreedir, f"{docname}.sections.json")


def index_page(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    app.env.metadata[docname]["nosearch"] = True  # Spares Sphinx the making of its own index.
    sections = list(_sections(doctree, [], (f"passage-{number}" for number in itertools.count(1))))
    page = {"address": app.builder.get_target_uri(docname), "sections": sections}
    write(_kept(app, docname), json.dumps(page, separators=(",", ":")).encode())


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        pages = (_kept(app, docname).read_bytes() for docname in app.env.collect_relations())
        write(app.outdir / "_static" / "sections.js", b"const coursePages = [%b];" % b",".join(pages))
