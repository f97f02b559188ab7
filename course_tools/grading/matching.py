"""Find the instructor's cells among a student's: by nbgrader's label, by cell id, by content, by position."""

from dataclasses import dataclass

from rapidfuzz import fuzz

from course_tools.grading.assignment import Assignment, Slot, grade_id, is_test
from course_tools.grading.cells import Cell, defined_names

_ALIKE = 85


@dataclass
class Match:
    """What a student's notebook has for one of the instructor's cells."""

    # The cells that claim to be it.
    copies: list[Cell]
    # The one of them that takes its place.
    chosen: Cell | None
    # The student's other cells, which follow it.
    added: list[Cell]
    # Whether the chosen cell had to be told by its content or position.
    unlabelled: bool = False


def _squeezed(source: str) -> str:
    return "".join(source.split())


def is_untouched(cell: Cell, slot: Slot) -> bool:
    return cell.sealed or _squeezed(cell.source) in (_squeezed(slot.released), _squeezed(slot.cell.source))


def is_alike(cell: Cell, slot: Slot) -> bool:
    return fuzz.ratio(cell.source, slot.released, score_cutoff=_ALIKE) > 0


def is_of(cells: list[Cell], assignment: Assignment) -> bool:
    """Whether this is the assignment at all. Labels prove nothing: every assignment has a `setup`."""
    given = [slot for slot in assignment.slots if not slot.is_answer]
    found = [slot for slot in given if any(is_alike(cell, slot) for cell in cells)]
    if 3 * sum(len(slot.released) for slot in found) >= sum(len(slot.released) for slot in given):
        return True
    asked = {name for slot in assignment.slots if slot.is_answer for name in defined_names(slot.released)}
    defined = {name for cell in cells for name in defined_names(cell.source)}
    return 2 * len(asked & defined) > len(asked)


def match(cells: list[Cell], slots: list[Slot]) -> tuple[list[Cell], list[Match]]:
    """The student's cells that come before all of the instructor's, and a Match for each slot."""
    claims = _claims(cells, slots)
    copies = [[at for at, claim in enumerate(claims) if claim == index] for index in range(len(slots))]
    chosen: dict[int, int] = {}
    for index, slot in enumerate(slots):
        # Of an answer we want the copy that was worked on, of any other cell the one that was not.
        wanted = [at for at in copies[index] if is_untouched(cells[at], slot) != slot.is_answer]
        if copies[index]:
            chosen[index] = (wanted or copies[index])[0]
    spare = [
        at
        for at, (cell, claim) in enumerate(zip(cells, claims, strict=True))
        if at not in chosen.values()
        and not (cell.sealed if claim is None else _repeats(cell, cells[chosen[claim]], slots[claim]))
    ]
    landmarks = {places[0]: index for index, places in enumerate(copies) if places}

    for index, slot in enumerate(slots):
        if slot.is_answer and (index not in chosen or is_untouched(cells[chosen[index]], slot)):
            start = max(
                (at for at, other in landmarks.items() if other == max(_before(index, landmarks), default=-1)),
                default=-1,
            )
            end = min((at for at, other in landmarks.items() if other > index and at > start), default=len(cells))
            later = [at for at in spare if at > start]
            names = defined_names(slot.released) if slot.cell.cell_type == "code" else set()
            found = [at for at in later if cells[at].kind == "code" and names & defined_names(cells[at].source)]
            if not found and index not in chosen:
                found = [at for at in later if at < end and cells[at].kind == slot.cell.cell_type]
            if found:
                chosen[index] = found[0]
                spare.remove(found[0])
                if found[0] < end:
                    # What the student put before this answer stays before it.
                    landmarks = {at: other for at, other in landmarks.items() if other != index}
                    landmarks[found[0]] = index

    matches = []
    for index, slot in enumerate(slots):
        cell = cells[chosen[index]] if index in chosen else None
        unlabelled = cell is not None and cell.grade_id != grade_id(slot.cell)
        matches.append(Match([cells[at] for at in copies[index]], cell, [], unlabelled))
    leading: list[Cell] = []
    anchor = -1
    for at, cell in enumerate(cells):
        anchor = landmarks.get(at, anchor)
        if at in spare:
            # A restored cell goes before the student's, which may need it; a restored test goes after.
            place = anchor
            while place + 1 < len(slots) and place + 1 not in chosen and not is_test(slots[place + 1].cell):
                place += 1
            (matches[place].added if place >= 0 else leading).append(cell)
    return leading, matches


def _before(index: int, landmarks: dict[int, int]) -> list[int]:
    return [other for other in landmarks.values() if other < index]


def _repeats(cell: Cell, chosen: Cell, slot: Slot) -> bool:
    """Whether a further copy of a slot's cell adds nothing to the chosen one."""
    return is_untouched(cell, slot) or (slot.is_answer and cell.source == chosen.source)


def _claims(cells: list[Cell], slots: list[Slot]) -> list[int | None]:
    """For each cell, the slot of which it is a copy."""
    by_label = {grade_id(slot.cell): index for index, slot in enumerate(slots) if grade_id(slot.cell)}
    by_id = {slot.cell.get("id"): index for index, slot in enumerate(slots) if slot.cell.get("id")}
    claims = [by_label.get(cell.grade_id) if cell.grade_id else by_id.get(cell.id) for cell in cells]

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
