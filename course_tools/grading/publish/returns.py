"""Feedback in the form that goes back to a platform in one upload."""

import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from course_lib._scoring.cells import Ungradable, parse
from course_tools.grading.intake import submission
from course_tools.grading.publish import feedback
from course_tools.grading.store.results import Result, Results
from course_tools.term.platforms import canvas, moodle
from course_tools.term.tables import number


def by_platform(results: Results) -> dict[str, dict[str, Result]]:
    """For each platform, the results by the name that their feedback must have in its zip."""
    found: dict[str, dict[str, Result]] = {moodle.NAME: {}, canvas.NAME: {}}
    for filed, entry in results.entries.items():
        platform, *addresses = entry.record.receipt.get("feedback", [""])
        if platform == moodle.NAME:
            found[platform] |= {f"{address}/feedback.html": results.for_folder(filed) for address in addresses}
        elif platform == canvas.NAME:
            # Canvas shows the upload under the name of the student's file, so it must be of the same kind.
            fitting = [each for ending in (".ipynb", ".zip") for each in addresses if each.lower().endswith(ending)]
            found[platform] |= {address: results.for_folder(filed) for address in fitting[:1]}
    return found


def content(results: Results, address: str, result: Result, pages: Path) -> bytes:
    if address.endswith("/feedback.html"):
        return (pages / f"{result.student}.html").read_bytes()
    notebook = annotated(results, result)
    if not address.lower().endswith(".zip"):
        return notebook
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{results.assignment.name}-feedback.ipynb", notebook)
    return packed.getvalue()


def annotated(results: Results, result: Result) -> bytes:
    """The student's own notebook, with the points at its top and each verdict and comment under its cell."""
    assignment = results.assignment
    notebook = _own_notebook(results, result)
    notes = {
        name: [f"**{feedback.verdict(each)}.** {_text(feedback.remark(each))}"] for name, each in result.points.items()
    }
    notes = notes if result.score is not None else {}
    for cell, comment in result.comments.items():
        notes.setdefault(cell, []).append(f"**From the marker:** {comment}")
    cells = []
    for cell in notebook["cells"]:
        cells.append(cell)
        label = cell.get("metadata", {}).get("nbgrader") if isinstance(cell.get("metadata"), dict) else None
        if isinstance(label, dict) and (name := str(label.get("grade_id"))) in notes:
            cells.append(_quoted(notes.pop(name)))

    lines = [f"## Feedback on {_text(assignment.title)}"]
    if not result.record.scored:
        lines.append(f"What you handed in could not be graded automatically. {_text(' '.join(result.record.doubts))}")
    if result.score is not None:
        lines.append(
            f"**{number(result.score)} of {number(result.max_score)} points{' so far' * bool(result.to_mark)}**"
        )
        lines += [f"{number(result.penalty)} taken off for lateness."] * bool(result.penalty)
        rows = (
            f"| {_text(assignment.questions[name].heading)} | {feedback.verdict(each)} |"
            for name, each in result.points.items()
        )
        lines.append("\n".join(["| Question | Points |", "|---|--:|", *rows]))
    lines += map(_text, result.record.repairs)
    headings = {slot.name: slot.heading for slot in assignment.slots}
    # Those whose cells have lost their labels.
    lines += [line for name, unplaced in notes.items() for line in (f"### {_text(headings[name])}", *unplaced)]
    notebook["cells"] = [_quoted(lines), *cells]
    for at, cell in enumerate(notebook["cells"]):
        cell["id"] = f"cell-{at}"
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}).encode()


def _own_notebook(results: Results, result: Result) -> dict[str, Any]:
    files = submission.unpacked(
        submission.read(results.course.folder("submitted", result.filed, results.assignment.name))
    )
    for name in (name for name, fate in result.record.files.items() if fate == "graded" and name in files.files):
        try:
            parse(files.files[name])
        except Ungradable:
            continue
        return json.loads(files.files[name])
    return {"cells": [], "metadata": {}}


def _text(text: str) -> str:
    """So that it stays text in Markdown, but for `names` in code."""
    return re.sub(r"(`[^`]+`)|([\\*_<>\[\]|$#&!`])", lambda match: match[1] or f"\\{match[2]}", " ".join(text.split()))


def _quoted(paragraphs: list[str]) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": re.sub(r"(?m)^", "> ", "\n\n".join(paragraphs))}
