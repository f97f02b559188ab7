"""TeX as MathML, which a browser shows with no script. VS Code and Colab typeset no TeX in a cell's HTML output."""

import html
import re
from contextlib import suppress
from functools import cache

_TEX = re.compile(r'(?<!mathjax_process">)<span class="math">\\([(\[])(.*?)\\[)\]]</span>', re.DOTALL)
_BOTH = re.compile(r'<span class="course-mathml".*?mathjax_process">(<span class="math">.*?</span>)</span>', re.DOTALL)
_STYLE = "<style>.course-mathml:has(math){display:inline!important}.course-mathml:has(math)+*{display:none}</style>"
_THIN = '<mspace width="0.167em"/>'


@cache
def checked(tex: str, display: bool) -> str:
    from latex2mathml.converter import convert

    try:
        converted = convert(tex, display="block" if display else "inline")
    except Exception as error:  # It has a class for each mistake, and no base for them.
        raise ValueError(f"the maths ${tex}$ cannot be read ({type(error).__name__}).") from error
    if unknown := re.search(r">(\\[A-Za-z]+)<|<mi>&</mi>", converted):
        raise ValueError(f"{unknown[1] or '&'} in ${tex}$ cannot be printed: use plainer TeX, on one line.")
    return converted


def mathml(tex: str, display: bool = False) -> str:
    """With the space that TeX leaves on each side of a name such as log, and a browser does not."""
    converted = re.sub(
        r"(</m[in]>|</mrow>)(?=<mi>[a-z]{2,}</mi><m(?:[in]|text|row)\b)", rf"\1{_THIN}", checked(tex, display)
    )
    return re.sub(
        r"(?<!<msub>)(?<!<msup>)(<mi>[a-z]{2,}</mi>)(?=<m(?:[in]|text|sub|sup|over)\b)", rf"\1{_THIN}", converted
    )


def with_mathml(page: str) -> str:
    r"""Each formula in both forms. An untrusted notebook loses the MathML and the style, and typesets the TeX.

    >>> without_mathml(with_mathml(r'<span class="math">\(x\)</span>'))
    '<span class="math">\\(x\\)</span>'
    """

    def both(tex: re.Match[str]) -> str:
        with suppress(ValueError):
            return (
                f'<span class="course-mathml" style="display:none">{mathml(html.unescape(tex[2]), tex[1] == "[")}'
                f'</span><span class="course-tex mathjax_process">{tex[0]}</span>'
            )
        return tex[0]

    return _STYLE * ('class="math"' in page) + _TEX.sub(both, page)


def without_mathml(page: str) -> str:
    """For the site, which has MathJax."""
    return _BOTH.sub(r"\1", page.replace(_STYLE, ""))
