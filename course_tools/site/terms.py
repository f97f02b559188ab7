"""The links between the glossary and the chapters, in both directions."""

from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from course_tools.site import glossary
from course_tools.site.pages import GLOSSARY


def _anchor(term: str) -> str:
    return str(nodes.make_id(f"term-{glossary.key(term)}"))


def mark_uses(app: Sphinx, doctree: nodes.document) -> None:
    """The paragraph in which a page first uses a {term} gets an anchor, for the glossary to lead to."""
    seen = set()
    for use in doctree.findall(addnodes.pending_xref):
        if use["reftype"] == "term":
            # Sphinx curls the apostrophe of the entry, but not that of a reference to it.
            use["reftarget"] = use[0]["term"] = term = glossary.key(use["reftarget"])
            if term not in seen and app.env.docname != GLOSSARY:
                seen.add(term)
                block = use.parent
                while isinstance(block, nodes.Inline):
                    block = block.parent
                block["ids"].append(_anchor(term))


def link(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """A term shows its definition to a pointer that rests on it, and an entry's links lead to those anchors."""
    if GLOSSARY not in app.env.found_docs:
        return
    tooltips = glossary.tooltips(Path(app.env.doc2path(GLOSSARY)).read_text(encoding="utf-8"))
    for words in doctree.findall(nodes.inline):
        if tooltip := tooltips.get(words.get("term")):
            words.parent["reftitle"] = tooltip
    for entries in doctree.findall(addnodes.glossary):
        letters: dict[str, nodes.reference] = {}
        for term in entries.findall(nodes.term):
            letter = term.astext()[0].upper()
            letters.setdefault(letter, nodes.reference("", letter, refid=term["ids"][0]))
            for reference in term.parent.findall(nodes.reference):
                if reference.get("internal") and "#" not in reference.get("refuri", "#"):
                    reference["refuri"] += f"#{_anchor(term.astext())}"
        entries.insert(0, nodes.container("", nodes.inline("", "", *letters.values()), classes=["course-letters"]))
