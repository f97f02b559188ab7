"""The rubrics of the course's assignments, and of the one that `course new` writes, as the marking page reads them."""

import json
import re
from pathlib import Path

import pytest

from course_lib._scoring.assignment import slots_of
from course_tools import starter
from course_tools.marking import rubric

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("solutions/*/*.ipynb"))
WITH_FEEDBACK = ("01", "02", "03", "04", "05", "06")


def check(path, needs_feedback):
    cells = json.loads(path.read_bytes())["cells"]
    # With nothing as the released text, every answer counts as a model answer.
    slots = slots_of(path.stem, cells, [cell | {"source": ""} for cell in cells], cells)
    marked = [slot for slot in slots if slot.is_answer and slot.label["grade"]]
    assert marked
    for slot in marked:
        model, items = rubric.read(slot)
        written = re.findall(r"(?m)^ *(?:-|#|# Rubric:) (\d+) points?\b", slot.solution)
        assert [item.points for item in items] == [int(points) for points in written], slot.name
        assert sum(item.points for item in items) == slot.points, slot.name
        assert not re.search("Rubric|Feedback:|If missed:", model), slot.name
        if needs_feedback:
            for item in items:
                # A whole sentence, so one that wraps was read to its end.
                assert re.fullmatch(r"[A-Z].*\.", item.missed), (slot.name, item.text)
                told = f"{item.feedback} {item.missed}"
                assert not re.search(r"\d", re.sub(r"(Chapter|Question)s? \d+( and \d+)?|H2O", "", told)), told


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_an_assignments_rubrics_are_read_whole_and_add_up(path):
    check(path, needs_feedback=path.stem.startswith(WITH_FEEDBACK))


def test_a_new_assignments_rubrics_are_read_whole_and_add_up(tmp_path):
    (tmp_path / "solutions").mkdir()
    starter.write(tmp_path, "09-new")
    check(tmp_path / "solutions" / "09-new" / "09-new.ipynb", needs_feedback=True)
