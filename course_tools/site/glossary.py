"""The glossary's entries, for the places where Sphinx does not show them."""

import re
import textwrap
from urllib.parse import quote

_DIRECTIVE = re.compile(r"^```\{glossary\}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"^(\w.*)\n((?: +.*\n)+)", re.MULTILINE)


def as_headings(text: str) -> str:
    """Headings in place of the directive, so that JupyterLab's table of contents lists the terms."""
    return _DIRECTIVE.sub(
        lambda found: "\n".join(f"### {term}\n\n{textwrap.dedent(body)}" for term, body in _ENTRY.findall(found[1])),
        text,
    )


def key(term: str) -> str:
    """One spelling of a term, whatever its case, line breaks and apostrophes."""
    return " ".join(term.lower().replace("'", "’").split())


def _entries(text: str) -> list[tuple[str, str]]:
    return _ENTRY.findall("".join(_DIRECTIVE.findall(text)))


def anchors(text: str) -> dict[str, str]:
    """Where JupyterLab finds each of those headings, by its term's `key`."""
    terms = (term.strip() for term, _ in _entries(text))
    return {key(term): quote(term.replace(" ", "-")) for term in terms}


def tooltips(text: str) -> dict[str, str]:
    """The first sentence of each entry, by its term's `key`, unless that sentence is more than plain words."""
    firsts = {key(term): " ".join(body.split()).split(". ")[0] for term, body in _entries(text)}
    return {term: first for term, first in firsts.items() if not re.search(r"[$`()\[\]]", first)}
