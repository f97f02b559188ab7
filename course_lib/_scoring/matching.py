"""Find the instructor's cells among a student's: by nbgrader's label, by cell id, by content, by position."""

import functools
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from course_lib._scoring.assignment import Assignment, Slot
from course_lib._scoring.cells import Cell, defined_names, squeezed, wording

_ALIKE = 85


@dataclass
class Match:
    """What a student's notebook has for one of the instructor's cells."""

    # How many cells claim to be it.
    copies: int
    # The cell that takes its place.
    chosen: Cell | None
    # The student's other cells, which follow it.
    added: list[Cell]
    # Whether the chosen cell had to be told by its content or position.
    unlabelled: bool = False


_given_wording = functools.lru_cache(maxsize=1024)(wording)


def is_untouched(cell: Cell, slot: Slot) -> bool:
    return cell.sealed or cell.wording in (_given_wording(slot.released), _given_wording(slot.source))


def is_alike(cell: Cell, slot: Slot) -> bool:
    return fuzz.ratio(cell.source, slot.released, processor=squeezed, score_cutoff=_ALIKE) > 0


def is_of(cells: list[Cell], assignment: Assignment) -> bool:
    """Whether this is the assignment at all. Labels prove nothing: every assignment has a `setup`."""
    given = [slot for slot in assignment.slots if not slot.is_answer]
    found = [slot for slot in given if any(is_alike(cell, slot) for cell in cells)]
    if 3 * sum(len(slot.released) for slot in found) >= sum(len(slot.released) for slot in given):
        return True
    asked = {name for slot in assignment.slots if slot.is_answer for name in defined_names(slot.released)}
    defined = {name for cell in cells for name in defined_names(cell.source)}
    return 2 * len(asked & defined) > len(asked)


def has_hidden_tests(cells: list[Cell], assignment: Assignment) -> bool:
    tests = [slot for slot in assignment.slots if slot.is_test]
    hidden = {_given_wording(slot.source) for slot in tests} - {_given_wording(slot.released) for slot in tests}
    return any(cell.wording in hidden for cell in cells)


def match(cells: list[Cell], assignment: Assignment) -> tuple[list[Cell], list[Match]]:
    """The student's cells that come before all of the instructor's, and a Match for each slot."""
    slots = assignment.slots
    reworded = assignment.earlier - {_given_wording(slot.released) for slot in slots}
    cells = [replace(cell, sealed=True) if cell.wording in reworded else cell for cell in cells]
    search = _Search(cells, slots)
    for index, slot in enumerate(slots):
        if slot.is_answer and (index not in search.chosen or is_untouched(cells[search.chosen[index]], slot)):
            search.look_for_answer(index)

    matches = []
    for index, slot in enumerate(slots):
        cell = cells[search.chosen[index]] if index in search.chosen else None
        unlabelled = cell is not None and (cell.grade_id or "") != slot.name
        matches.append(Match(len(search.copies[index]), cell, [], unlabelled))
    leading: list[Cell] = []
    for at in search.spare:
        index = search.slot_before(at)
        (matches[index].added if index >= 0 else leading).append(cells[at])
    return leading, matches


class _Search:
    """Here `at` is a position among the student's cells, and `index` one among the slots."""

    def __init__(self, cells: list[Cell], slots: list[Slot]) -> None:
        self.cells, self.slots = cells, slots
        claims = _claims(cells, slots)
        self.copies = [[at for at, claim in enumerate(claims) if claim == index] for index in range(len(slots))]
        # Where each slot stands in the student's notebook, and which cell fills it.
        self.stands = {index: copies[0] for index, copies in enumerate(self.copies) if copies}
        self.chosen = {index: self._best_copy(index) for index in self.stands}
        self.spare = [at for at, claim in enumerate(claims) if self._adds_something(at, claim)]

    def _best_copy(self, index: int) -> int:
        """Of an answer, the first copy that was worked on. Of any other cell, the first that was not."""
        slot, copies = self.slots[index], self.copies[index]
        return next((at for at in copies if is_untouched(self.cells[at], slot) != slot.is_answer), copies[0])

    def _adds_something(self, at: int, claim: int | None) -> bool:
        cell = self.cells[at]
        if claim is None:
            # If sealed, it is the instructor's, from an earlier release.
            return not cell.sealed
        return not is_untouched(cell, self.slots[claim]) and cell.source != self.cells[self.chosen[claim]].source

    def look_for_answer(self, index: int) -> None:
        """Fill a blank or missing answer with a cell that defines its function, or that stands in its place."""
        slot = self.slots[index]
        start = self.stands.get(max((other for other in self.stands if other < index), default=-1), -1)
        end = min((at for other, at in self.stands.items() if other > index and at > start), default=len(self.cells))
        later = [at for at in self.spare if at > start]
        names = defined_names(slot.released) if slot.kind == "code" else set()
        defining = [at for at in later if names & defined_names(self.cells[at].source)]
        found = [at for at in defining if self.cells[at].kind == "code"]
        found += [at for at in defining if at < end]
        if index not in self.chosen:
            found += [at for at in later if at < end and self.cells[at].kind == slot.kind]
        if found:
            self.chosen[index] = found[0]
            self.spare.remove(found[0])
            if found[0] < end:
                self.stands[index] = found[0]

    def slot_before(self, at: int) -> int:
        """The slot that a spare cell follows. It may need a restored cell, and a restored test may need it."""
        _, index = max(((place, index) for index, place in self.stands.items() if place < at), default=(-1, -1))
        while index + 1 < len(self.slots) and index + 1 not in self.chosen and not self.slots[index + 1].is_test:
            index += 1
        return index


def _claims(cells: list[Cell], slots: list[Slot]) -> list[int | None]:
    """For each cell, the slot of which it is a copy."""
    by_label = {slot.name: index for index, slot in enumerate(slots) if slot.name}
    by_id = {slot.id: index for index, slot in enumerate(slots) if slot.id}
    claims = [by_label.get(cell.grade_id) if cell.grade_id else by_id.get(cell.id or "") for cell in cells]

    last = -1
    for at, cell in enumerate(cells):
        if claims[at] is None and not cell.sealed:
            # Stubs can read alike, so the first that fits after the last known cell is taken.
            same = [index for index, slot in enumerate(slots) if is_untouched(cell, slot)]
            claims[at] = next((index for index in same if index > last), same[-1] if same else None)
        last = last if (claim := claims[at]) is None else claim

    for index, slot in enumerate(slots):
        if not slot.is_answer and index not in claims:
            alike = [
                (fuzz.ratio(cell.source, slot.released), at)
                for at, cell in enumerate(cells)
                if claims[at] is None and is_alike(cell, slot)
            ]
            if alike:
                claims[max(alike)[1]] = index
    return claims
