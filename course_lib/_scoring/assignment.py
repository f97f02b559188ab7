"""The instructor's notebook, as scoring sees it. For a student's own check, that is the released notebook."""

import re
from dataclasses import dataclass, field
from typing import Any

from course_lib._scoring.cells import questions_in, text_of

_HEADING = re.compile(r"^#{1,6} +(.+?)(?: *\([\d.]+ points?\))? *$", re.MULTILINE)


def headings(markdown: str) -> list[str]:
    return _HEADING.findall(re.sub(r"```.*?```", "", markdown, flags=re.DOTALL))


@dataclass(kw_only=True, eq=False)
class Labelled:
    """A cell, with what nbgrader's label in its metadata says of it."""

    kind: str
    source: str
    heading: str
    label: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    # From the cell's tags.
    skip: bool = False
    may_fail: bool = False

    @property
    def name(self) -> str:
        return str(self.label.get("grade_id") or "")

    @property
    def is_answer(self) -> bool:
        return bool(self.label.get("solution"))

    @property
    def is_test(self) -> bool:
        return bool(self.label.get("grade")) and not self.is_answer and self.kind == "code"

    @property
    def has_points(self) -> bool:
        return bool(self.label.get("grade") or self.label.get("task"))

    @property
    def points(self) -> float:
        return float(self.label.get("points", 0))

    @property
    def is_apart(self) -> bool:
        """Whether it is a test that the judge runs. Any other test runs in the student's kernel."""
        return self.is_test and bool(questions_in(self.source))


@dataclass(kw_only=True, eq=False)
class Slot(Labelled):
    """One of the instructor's cells. Its `source` is as it is graded: a stub, or with the hidden tests."""

    id: str | None
    released: str
    solution: str

    @property
    def place(self) -> str:
        """Its name in a note."""
        kind = "answer" if self.is_answer else "test" if self.is_test else "given"
        return f"The {kind} cell `{self.name}`" if self.name else f'A given cell under "{self.heading}"'


@dataclass(frozen=True)
class Assignment:
    name: str
    slots: list[Slot]
    kernelspec: dict[str, Any]
    # The files beside the notebook, and those that only the tests may read.
    files: dict[str, bytes] = field(default_factory=dict)
    hidden: dict[str, bytes] = field(default_factory=dict)
    # The `wording` of each cell of the earlier releases.
    earlier: frozenset[str] = frozenset()

    @property
    def title(self) -> str:
        return next(iter(headings(self.slots[0].released)), self.name)

    @property
    def questions(self) -> dict[str, Slot]:
        """The cells that carry points, by name."""
        return {slot.name: slot for slot in self.slots if slot.has_points}


def slots_of(name: str, graded: list[Any], released: list[Any], solution: list[Any]) -> list[Slot]:
    """From the cells of a notebook in its three forms."""
    slots, heading = [], name
    for cell, shown, solved in zip(graded, released, solution, strict=True):
        metadata = cell.get("metadata", {})
        slot = Slot(
            kind=cell["cell_type"],
            id=cell.get("id"),
            source=text_of(cell["source"]),
            released=text_of(shown["source"]),
            solution=text_of(solved["source"]),
            heading=heading,
            label=dict(metadata.get("nbgrader", {})),
            attachments=dict(cell.get("attachments", {})),
        )
        slot.skip = "skip-execution" in metadata.get("tags", ()) and not slot.has_points
        slot.may_fail = "raises-exception" in metadata.get("tags", ())
        if slot.kind == "markdown" and not slot.is_answer:
            slot.heading = heading = [heading, *headings(slot.released)][-1]
        slots.append(slot)
    return slots
