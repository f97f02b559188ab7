"""A submission as it ran, in the form that autograded/ holds: a notebook that is safe to show."""

import json
from collections.abc import Mapping
from typing import Any

from course_lib._scoring.assignment import Assignment, Slot
from course_lib._scoring.repair import Part
from course_lib._scoring.scores import Score
from course_tools.grading import inert

# The role of a cell that is shown to the marker alone.
FOR_MARKER = "for marker"
# How the id of such a cell starts, if it has the truth of the student's own data set.
TRUTH = "truth-"


def encode(
    assignment: Assignment,
    parts: list[Part],
    scores: dict[str, Score],
    notes: list[str],
    files: Mapping[str, bytes],
    truth: str = "",
) -> bytes:
    """Each cell's `metadata.course` has its role and heading, and a question's the ids of the cells with its `work`."""
    cells = (
        [_cell("notes", inert.from_text("\n".join(["Notes from grading:", *notes])), FOR_MARKER, "")] if notes else []
    )
    for at, part in enumerate(parts):
        if part.kind == "code":
            cell = _cell(f"cell-{at}", "", part.role, part.heading)
            cell |= {"cell_type": "code", "source": part.source, "execution_count": None}
            cell["outputs"] = list(map(inert.from_output, part.outputs))
        else:
            cell = _cell(f"cell-{at}", inert.from_part(part, files), part.role, part.heading)
        cell["metadata"] |= {"nbgrader": part.label} if part.label else {}
        cells.append(cell)
        if part.has_points:
            cell["metadata"]["course"]["work"] = [f"cell-{each}" for each in scores[part.name].work]
            if truth and not part.is_test:
                cells.append(_cell(f"{TRUTH}{at}", inert.from_markdown(truth), FOR_MARKER, part.heading))
            if not part.is_test and (slot := assignment.questions[part.name]).solution != slot.released:
                cells.append(_cell(f"guidance-{at}", _guidance(slot), FOR_MARKER, part.heading))
    metadata = {"kernelspec": assignment.kernelspec} if assignment.kernelspec else {}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}).encode()


def _cell(id: str, page: str, role: str, heading: str) -> dict[str, Any]:
    # Formgrader reads the cell as Markdown again. One line of HTML passes through that unchanged.
    source = "<div>" + page.replace("\r", "&#10;").replace("\n", "&#10;") + "</div>"
    return {
        "id": id,
        "cell_type": "markdown",
        "source": source,
        "metadata": {"course": {"role": role, "heading": heading}},
    }


def _guidance(slot: Slot) -> str:
    text = "\n".join(
        line for line in slot.solution.splitlines() if not line.strip().startswith(("### BEGIN", "### END"))
    )
    text = f"````python\n{text}\n````" if slot.kind == "code" else text
    summary = "<summary><b>▸ Model answer and rubric</b> (never in feedback)</summary>"
    return inert.from_instructor(f"<details>{summary}\n\n{text}\n\n</details>")
