"""The templates of the feedback and the report. They escape all that is not marked as inert."""

import functools
import re

import jinja2
from markupsafe import Markup, escape
from nbconvert.filters import strip_ansi
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_tools.grading.inert import from_markdown
from course_tools.grading.results import number


@functools.lru_cache(maxsize=128)
def _python(source: str) -> Markup:
    return Markup(highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)))


def _with_code(text: str) -> Markup:
    """Plain text in which `names` are set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("course_tools.grading"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "python": _python,
        "with_code": _with_code,
        "strip_ansi": strip_ansi,
        "markdown": lambda text: Markup(from_markdown(text)),
    }
    return environment


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(**values).encode(errors="replace")
