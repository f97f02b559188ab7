"""Rebuild a submission on the instructor's notebook, keeping every cell that the student wrote."""

import ast
import copy
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from course_tools.grading.assignment import Assignment, Slot, grade_id, has_points, is_test
from course_tools.grading.cells import Cell, defined_names, statements
from course_tools.grading.matching import Match, is_untouched, match

# A cell's role, kept in metadata.course
GIVEN, EDITED, BLANK, ANSWER, ADDED, FOR_MARKER = "given", "edited", "blank", "answer", "added", "for marker"
BY_STUDENT = (EDITED, ANSWER, ADDED)


class Rebuild(NbGraderPreprocessor):
    """Makes the notebook to be graded from `resources["cells"]`, and notes each repair."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        nb, repairs = rebuild(resources["cells"], resources["assignment"])
        resources["repairs"] += repairs
        return nb, resources


def new_cell(kind: str, source: str, role: str, heading: str, place: str = "") -> NotebookNode:
    cell = {"cell_type": kind, "source": source, "id": "unnumbered"}
    outputs: dict[str, Any] = {"outputs": [], "execution_count": None} if kind == "code" else {}
    place = place or f'A cell added under "{heading}"'
    metadata = {"course": {"role": role, "heading": heading, "place": place}}
    return nbformat.from_dict({**cell, **outputs, "metadata": metadata})


def rebuild(cells: list[Cell], assignment: Assignment) -> tuple[NotebookNode, list[str]]:
    """The instructor's notebook with the student's answers and added cells, and what had to be repaired."""
    leading, matches = match(cells, assignment.slots)
    built = [_added(cell, assignment.slots[0].heading) for cell in leading]
    repairs: dict[str, list[str]] = {}
    for slot, found in zip(assignment.slots, matches, strict=True):
        built += _fill(slot, found, built)
        built += [_added(cell, slot.heading) for cell in found.added]
        if has_points(slot.cell) and not is_test(slot.cell) and slot.solution != slot.released:
            built.append(_guidance(slot))
        if name := grade_id(slot.cell):
            for repair in _repairs(slot, found):
                repairs.setdefault(repair, []).append(name)
    for number, cell in enumerate(built):
        cell.id = f"cell-{number}"
    metadata = {key: assignment.metadata[key] for key in ("kernelspec",) if key in assignment.metadata}
    notebook = NotebookNode(nbformat=4, nbformat_minor=5, metadata=nbformat.from_dict(metadata), cells=built)
    return notebook, [f"{repair}: {_listed(names)}." for repair, names in repairs.items()]


def _added(cell: Cell, heading: str) -> NotebookNode:
    return _with_attachments(new_cell(cell.kind, cell.source, ADDED, heading), cell.attachments)


def _with_attachments(cell: NotebookNode, attachments: dict[str, Any]) -> NotebookNode:
    if attachments and cell.cell_type == "markdown":
        cell["attachments"] = attachments
    return cell


def _fill(slot: Slot, found: Match, before: list[NotebookNode]) -> list[NotebookNode]:
    kind, theirs = slot.cell.cell_type, found.chosen
    source = slot.cell.source if is_test(slot.cell) else slot.released
    cell = new_cell(kind, source, BLANK if slot.is_answer else GIVEN, slot.heading, slot.place)
    _with_attachments(cell, slot.cell.get("attachments", {}))
    if "nbgrader" in slot.cell.metadata:
        cell.metadata.nbgrader = copy.deepcopy(slot.cell.metadata.nbgrader)
    if "skip-execution" in slot.cell.metadata.get("tags", ()) and not has_points(slot.cell):
        cell.metadata.course.skip = True

    if theirs is None or is_untouched(theirs, slot):
        if slot.is_answer and kind == "code":
            # A stub must not undo an answer that was written in an earlier cell.
            earlier = [other for other in before if other.metadata.course.role in BY_STUDENT]
            code = [other.source for other in earlier if other.cell_type == "code"]
            if answered := defined_names(source) & defined_names("\n".join(code)):
                # The rest of the cell may draw the plot that is to be marked.
                rest = [ast.unparse(node) for node in statements(source) if getattr(node, "name", "") not in answered]
                cell.source, cell.metadata.course.role = "\n".join(["# Answered in an earlier cell.", *rest]), ANSWER
        return [cell]
    if slot.is_answer or (not grade_id(slot.cell) and theirs.kind == kind):
        cell.source, cell.metadata.course.role = theirs.source, ANSWER if slot.is_answer else EDITED
        return [_with_attachments(cell, theirs.attachments)]
    # The student's version may hold an import or a helper. It runs first, so that ours has the last word.
    return [_added(theirs, slot.heading), cell]


def _repairs(slot: Slot, found: Match) -> list[str]:
    if found.chosen is None:
        return ["Missing or empty answer cells count as blank" if slot.is_answer else "Missing cells were restored"]
    happened = {
        "Cells without nbgrader's label were found by their content or place": found.unlabelled,
        "Duplicated cells were merged": found.copies > 1,
        "Cells of the wrong type were changed back": found.chosen.kind != slot.cell.cell_type,
        "Edited cells were restored": not slot.is_answer and not is_untouched(found.chosen, slot),
    }
    return [repair for repair, done in happened.items() if done]


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:4])
    return shown if len(names) <= 4 else f"{shown} and {len(names) - 4} more"


def _guidance(slot: Slot) -> NotebookNode:
    lines = [line for line in slot.solution.splitlines() if not line.strip().startswith(("### BEGIN", "### END"))]
    text = "\n".join(lines)
    if slot.cell.cell_type == "code":
        text = f"````python\n{text}\n````"
    source = f"<details><summary><b>▸ Model answer and rubric</b> (never in feedback)</summary>\n\n{text}\n\n</details>"
    return new_cell("markdown", source, FOR_MARKER, slot.heading)
