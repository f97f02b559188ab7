"""The templates of the feedback and the report. They escape all that is not marked as inert."""

import functools
import re

import jinja2
from markupsafe import Markup, escape

from course_tools.term.tables import number


@functools.lru_cache(maxsize=128)
def _python(source: str) -> Markup:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    return Markup(highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)))


@functools.lru_cache(maxsize=128)
def _markdown(text: str) -> Markup:
    from course_tools.grading.inert import from_markdown

    return Markup(from_markdown(text))


def _with_code(text: str) -> Markup:
    """Plain text in which `names` are set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@functools.cache
def environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "python": _python,
        "with_code": _with_code,
        "strip_ansi": lambda text: re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text),
        "markdown": _markdown,
    }
    return environment


def render(template: str, **values: object) -> bytes:
    return environment().get_template(template).render(**values).encode(errors="replace")
