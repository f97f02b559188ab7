"""A problem's TeX as Typst, by way of MathML."""

import re
from xml.etree import ElementTree

from course_lib.figures.maths import checked

_ACCENTS = {"^": "hat", "¯": "macron", "―": "overline", "~": "tilde", "˙": "dot", "→": "arrow", "⏞": "overbrace"}
_FUNCTIONS = {"msqrt": "sqrt", "mfrac": "frac", "mphantom": "hide"}
_SCRIPTS = {"msub": "b", "msup": "t", "msubsup": "bt", "munder": "b", "mover": "t", "munderover": "bt"}
_VARIANTS = {"normal": "upright({})", "bold": "bold(upright({}))", "bold-italic": "bold({})"}


def typst(tex: str) -> str:
    r"""What goes between Typst's dollars. Every sign is escaped, so that none is taken for Typst's own syntax.

    >>> print(typst(r"\frac{\hat y_i}{\log 2}"))
    frac(attach(hat(y), b: i), op("log") 2)
    """
    return _node(ElementTree.fromstring(checked(tex, False)))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _node(node: ElementTree.Element) -> str:
    tag, text = node.tag.rpartition("}")[2], node.text or ""
    if tag in ("mi", "mn", "mo"):
        if len(text) > 1 and text.replace(" ", "").isalpha():
            return f"op({_quoted(text)})"
        if text == "|" and not node.get("fence"):  # Typst would set it off as it does a relation.
            return 'class("normal", \\u{7c})'
        signs = text if re.fullmatch(r"[A-Za-z]|\d+(\.\d+)?", text) else " ".join(f"\\u{{{ord(c):x}}}" for c in text)
        return _VARIANTS.get(node.get("mathvariant", ""), "{}").format(signs or '""')
    if tag == "mtext":
        return _quoted(text)
    if tag == "mspace":
        return f"#h({width})" if re.fullmatch(r"-?[\d.]+em", width := node.get("width", "")) else '""'
    if tag == "mtable":
        return f"mat(delim: #none, {'; '.join(', '.join(map(_node, row)) for row in node)})"
    parts = [_node(child) for child in node]
    if tag == "mover" and node[1].text in _ACCENTS:
        return f"{_ACCENTS[node[1].text]}({parts[0]})"
    if tag in _SCRIPTS:
        return f"attach({parts[0]}, {', '.join(map('{}: {}'.format, _SCRIPTS[tag], parts[1:]))})"
    if tag == "mroot":
        return f"root({parts[1]}, {parts[0]})"
    if tag == "mfrac" and node.get("linethickness") == "0":
        return f"lr(vec(delim: #none, {parts[0]}, {parts[1]}))"
    if tag in _FUNCTIONS:
        return f"{_FUNCTIONS[tag]}({(', ' if tag == 'mfrac' else ' ').join(parts)})"
    if tag not in ("math", "mrow", "mstyle", "mtd", "mpadded"):
        raise ValueError(f"maths with a MathML <{tag}> cannot be printed: use plainer TeX.")
    if parts == ["\\u{2c}"]:  # the {,} of 1{,}000
        return 'class("normal", \\u{2c})'
    for at, child in reversed(list(enumerate(node))):
        # A matrix's brackets are its neighbours, and must grow with it.
        if child.tag.endswith("mtable") and at and node[at - 1].text in tuple("([{|"):
            parts[at - 1 : at + 2] = [f"lr({' '.join(parts[at - 1 : at + 2])})"]
    row = " ".join(parts) or '""'
    return f"lr({row})" if len(node) and node[0].get("form") == "prefix" else row
