"""Rebuild a student's notebook on the instructor's, keeping every cell that the student wrote."""

import ast
from dataclasses import dataclass, field
from typing import Any

from course_lib._scoring.assignment import Assignment, Labelled, Slot
from course_lib._scoring.cells import Cell, defined_names, statements
from course_lib._scoring.matching import Match, is_untouched, match

GIVEN, EDITED, BLANK, ANSWER, ADDED = "given", "edited", "blank", "answer", "added"
BY_STUDENT = (EDITED, ANSWER, ADDED)


@dataclass(kw_only=True, eq=False)
class Part(Labelled):
    """A cell of the rebuilt notebook."""

    role: str
    place: str
    outputs: list[dict[str, Any]] = field(default_factory=list)

    @property
    def by_student(self) -> bool:
        return self.role in BY_STUDENT


def rebuild(cells: list[Cell], assignment: Assignment) -> tuple[list[Part], list[str]]:
    """The instructor's notebook with the student's answers and added cells, and what had to be repaired."""
    leading, matches = match(cells, assignment)
    built = [_added(cell, assignment.slots[0].heading) for cell in leading]
    repairs: dict[str, list[str]] = {}
    for slot, found in zip(assignment.slots, matches, strict=True):
        built += _fill(slot, found, built)
        built += [_added(cell, slot.heading) for cell in found.added]
        for repair in _repairs(slot, found) if slot.name else ():
            repairs.setdefault(repair, []).append(slot.name)
    return built, [f"{repair}: {_listed(names)}." for repair, names in repairs.items()]


def _added(cell: Cell, heading: str) -> Part:
    place = f'A cell added under "{heading}"'
    return _with_attachments(Part(kind=cell.kind, source=cell.source, heading=heading, role=ADDED, place=place), cell)


def _with_attachments(part: Part, origin: Cell | Slot) -> Part:
    if origin.attachments and part.kind == "markdown":
        part.attachments = origin.attachments
    return part


def _fill(slot: Slot, found: Match, before: list[Part]) -> list[Part]:
    theirs, source = found.chosen, slot.source if slot.is_test else slot.released
    part = Part(
        kind=slot.kind,
        source=source,
        heading=slot.heading,
        label=slot.label,
        skip=slot.skip,
        may_fail=slot.may_fail,
        role=BLANK if slot.is_answer else GIVEN,
        place=slot.place,
    )
    _with_attachments(part, slot)
    if theirs is None or is_untouched(theirs, slot):
        if slot.is_answer and slot.kind == "code":
            # A stub must not undo an answer that was written in an earlier cell.
            code = [other.source for other in before if other.by_student and other.kind == "code"]
            if answered := defined_names(source) & defined_names("\n".join(code)):
                # The rest of the cell may draw the plot that is to be marked.
                rest = [ast.unparse(node) for node in statements(source) if getattr(node, "name", "") not in answered]
                part.source, part.role = "\n".join(["# Answered in an earlier cell.", *rest]), ANSWER
        return [part]
    if slot.is_answer or (not slot.name and theirs.kind == slot.kind):
        part.source, part.role = theirs.source, ANSWER if slot.is_answer else EDITED
        return [_with_attachments(part, theirs)]
    # The student's version may hold an import or a helper. It runs first, so that ours has the last word.
    return [_added(theirs, slot.heading), part]


def _repairs(slot: Slot, found: Match) -> list[str]:
    if found.chosen is None:
        return ["Missing or empty answer cells count as blank" if slot.is_answer else "Missing cells were restored"]
    happened = {
        "Cells without nbgrader's label were found by their content or place": found.unlabelled,
        "Duplicated cells were merged": found.copies > 1,
        "Cells of the wrong type were changed back": found.chosen.kind != slot.kind,
        "Edited cells were restored": not slot.is_answer and not is_untouched(found.chosen, slot),
    }
    return [repair for repair, done in happened.items() if done]


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:4])
    return shown if len(names) <= 4 else f"{shown} and {len(names) - 4} more"
