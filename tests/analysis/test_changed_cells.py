"""When a student changes a visible cell, the folded cells and the text follow."""

import re

import pytest
from analysis.chapters import ROOT

from course_tools.site.pages import Page


def test_chapter_2_draws_and_names_the_students_line():
    cells = Page(ROOT, "wine/02-loss").notebook().cells
    first = next(index for index, cell in enumerate(cells) if "by_eye = -1.25 + 0.5 * x" in cell.source)
    visible, folded, text = cells[first : first + 3]
    assert folded.metadata.tags == ["hide-input"]

    page = {}
    exec(visible.source.replace("-1.25 + 0.5 * x", "-4.5 + 0.7 * x"), page)
    exec(folded.source, page)

    [line] = [line for line in page["ax"].lines if line.get_label() == "Line by eye"]
    assert line.get_ydata() == pytest.approx(-4.5 + 0.7 * line.get_xdata())
    assert [eval(code, page) for code in re.findall(r"\{eval\}`(.+?)`", text.source)] == ["−4.50", "0.70"]
