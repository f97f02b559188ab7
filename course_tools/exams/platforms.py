"""An exam as Moodle XML and as a QTI 1.2 package. Each question is a group of its variants, to draw one from."""

import base64
import io
import re
import zipfile
from functools import cache
from html import escape
from typing import Any

import jinja2
import numpy as np

from course_lib._files import digest
from course_lib.figures import num
from course_lib.problems import Number
from course_lib.problems.kinds import Variant
from course_tools.bank.markup import Html, for_mathjax
from course_tools.exams import printing
from course_tools.exams.plan import Exam

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(printing.TEMPLATES),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
# Not every importer reads an exponent.
_templates.filters["decimal"] = lambda value: np.format_float_positional(value + 0.0, precision=10, trim="-")


def files(exam: Exam) -> dict[str, bytes]:
    pictures: dict[str, bytes] = {}

    @cache
    def picture(source: str) -> str:
        pictures[name := f"plot-{digest(source)[:16]}.png"] = printing.png(source)
        return name

    def attached(html: str) -> dict[str, str]:
        names = re.findall(r'<img src="@@PLUGINFILE@@/([^"]+)"', html)
        return {name: base64.b64encode(pictures[name]).decode() for name in names}

    moodle = Html(for_mathjax, lambda source: f"@@PLUGINFILE@@/{picture(source)}")
    bank = _render("moodle.xml", exam, html=moodle, attached=attached)

    qti = Html(address=lambda source: f"images/{picture(source)}")
    # A platform replaces what it has imported under the same identifiers, so another exam needs others.
    ident = f"exam-{digest(bank)[:16]}"
    package = {"exam.xml": _render("qti.xml", exam, html=qti, ident=ident, slips=lambda v: _slips(v, qti))}
    package["imsmanifest.xml"] = _render("imsmanifest.xml", exam, ident=ident, pictures=pictures)
    package |= {f"images/{name}": content for name, content in pictures.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in package.items():
            entry = zipfile.ZipInfo(name, date_time=(2000, 1, 1, 0, 0, 0))
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return {"moodle.xml": bank, "qti.zip": buffer.getvalue()}


def _render(template: str, exam: Exam, **more: Any) -> bytes:
    groups = [(question, list(dict.fromkeys(question.variants))) for question in exam.questions]
    return _templates.get_template(template).render(exam=exam, groups=groups, **more).encode()


def _slips(variant: Variant, html: Html) -> str:
    """Canvas gives full marks for every range that an item names, so wrong numbers are explained with the solution."""
    if not isinstance(variant, Number):
        return ""
    slips = (f"<li>{escape(num(value, variant.digits))}: {html.text(why, True)}</li>" for value, why in variant.wrong)
    return f"<p><strong>Usual mistakes</strong></p><ul>{''.join(slips)}</ul>"
