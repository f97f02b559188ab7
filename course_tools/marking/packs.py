"""A share of the marking as one offline page, and the marks that come back from it."""

import json
import re
import secrets
from collections import defaultdict
from pathlib import Path
from typing import Any

from course_lib._files import write
from course_tools.grading.store.results import Results
from course_tools.marking import rubric, server
from course_tools.marking.desk import Desk
from course_tools.marking.marks import Change, ItemChange, Mark, Marks, is_same
from course_tools.marking.rubric import Item, Strict
from course_tools.project import CourseError
from course_tools.term.tables import number

_VERSION = 1


class _Returned(Strict):
    version: int
    assignment: str
    # Drawn in the assistant's browser, so that their later file replaces their earlier one.
    marker: str
    time: float
    changes: list[Change]


def pack(desk: Desk, path: Path, questions: list[str], students: list[str], share: str | None) -> str:
    if path.suffix.lower() not in (".html", ".htm"):
        raise CourseError(f"A pack is a web page: name it {path.stem or 'pack'}.html.")
    part = re.fullmatch(r"(\d+)/(\d+)", share or "1/1")
    if not part or not 1 <= int(part[1]) <= int(part[2]):
        raise CourseError(f"{share!r} is no share: write it as 2/3 for the second of three.")
    state, hands = desk.state(), set(desk.hands)
    if students:
        results = Results(desk.course, desk.marks.assignment, desk.book)
        filed = {results.of(student).filed for student in students}
        hands = {hand for hand in hands if desk.hands[hand].filed in filed}
    wanted = {_question(state, text) for text in questions}
    state["questions"] = [each for each in state["questions"] if each["name"] in wanted or not wanted]
    # Much of the output is the same for everybody.
    pool, cards = dict[str, int](), dict[str, Any]()
    for question in state["questions"]:
        groups = [(text, kept) for text, group in question["groups"] if (kept := [h for h in group if h in hands])]
        start, end = (len(groups) * at // int(part[2]) for at in (int(part[1]) - 1, int(part[1])))
        question["groups"] = groups[start:end]
        for _, group in question["groups"]:
            shown = desk.answer(group[0], question["name"])
            card = {key: pool.setdefault(html, len(pool)) for key, html in shown.items()}
            cards |= {f"{hand}/{question['name']}": card for hand in group}
    if not cards:
        raise CourseError("This pack would hold no answers: choose more questions or students.")
    state["hands"] = {
        hand: _for_assistant(about, [name for name in state["cells"] if f"{hand}/{name}" in cards])
        for hand, about in state["hands"].items()
    }
    state["hands"] = {hand: about for hand, about in state["hands"].items() if about["answers"]}
    state["items"] = {each["name"]: state["items"][each["name"]] for each in state["questions"]}
    state["id"] = secrets.token_hex(8)
    packed = {"version": _VERSION, "file": path.stem, "state": state, "cards": cards, "pool": list(pool)}
    write(path, server.page(pack=packed))
    different = sum(len(question["groups"]) for question in state["questions"])
    return (
        f"Wrote {path}, with {len(cards)} answers ({different} different) and the model answers.\n"
        f"Your assistant sends back a file of marks. Take it in with `course mark {desk.name} --merge FILE`."
    )


def _for_assistant(hand: dict[str, Any], cells: list[str]) -> dict[str, Any]:
    own = {key: {cell: hand[key][cell] for cell in cells if cell in hand[key]} for key in ("answers", "marks", "extra")}
    return own | {"outdated": [cell for cell in hand["outdated"] if cell in cells], "offers": {}, "doubts": []}


def _question(state: dict[str, Any], text: str) -> str:
    """By its id, or by the number in its heading."""
    headings = {each["name"]: state["cells"][each["name"]]["heading"] for each in state["questions"]}
    numbered = [name for name, heading in headings.items() if re.findall(r"\d+", heading)[:1] == [text]]
    if text not in headings and len(numbered) != 1:
        raise CourseError(f"{text!r} is not one question to mark: choose among {', '.join(headings)}.")
    return text if text in headings else numbered[0]


def _read(path: Path, name: str) -> _Returned:
    content = path.read_bytes()
    if content.lstrip().startswith(b"<"):
        raise CourseError(f"{path} is the pack, not its marks: ask for the file that its button “Hand back” saves.")
    try:
        stored = json.loads(content)
        if stored["version"] > _VERSION:
            raise CourseError(f"{path} was written by a later release of the course: upgrade to that.")
        returned = _Returned(**stored)
    except (ValueError, KeyError, TypeError):
        raise CourseError(f"{path} is damaged, or no file of marks: ask for it to be handed back again.") from None
    if returned.assignment != name:
        raise CourseError(f"{path} has marks for {returned.assignment!r}, not for {name}: name that assignment.")
    return returned


def merge(desk: Desk, paths: list[Path]) -> list[str]:
    """Take in what nobody contradicts. Returns the lines of a report."""
    files = sorted(((_read(path, desk.name), path) for path in paths), key=lambda each: each[0].time)
    is_unique = len({path.name for path in paths}) == len(set(paths))
    offered: dict[tuple[str, str], dict[str, tuple[Change, float, str]]] = defaultdict(dict)
    for returned, path in files:
        for change in returned.changes:
            offered[change.key][returned.marker] = change, returned.time, path.name if is_unique else str(path)
    marks, taken = desk.marks, 0
    listed: dict[str, list[str]] = {"Changes to the rubric": [], "Refused": [], "Disagreements, left as they were": []}
    changed, refused, disputed = listed.values()
    with marks.changing():
        # The rubric first, so that the marks are told in its terms.
        for key, offers in sorted(offered.items(), key=lambda each: not each[0][1].startswith("item:")):
            by, open_offers = marks.notes.get(key, {}).get("by") or ("", 0), {}
            for marker, (change, time, file) in offers.items():
                if objection := marks.objection(change):
                    refused.append(f"{_subject(marks, change)}, in {file}: {objection}.")
                elif time > by[1] if marker == by[0] else not _is_idle(change):
                    open_offers[marker] = change, time, file
            if not open_offers:
                continue
            marker, (change, time, file) = next(iter(open_offers.items()))
            current, subject = marks.current(change), _subject(marks, change)
            is_seen = is_same(current, change.now) or any(
                is_same(current, each[0].was) or who == by[0] for who, each in open_offers.items()
            )
            if is_seen and all(is_same(change.now, each[0].now) for each in open_offers.values()):
                if isinstance(change.now, Mark) and isinstance(current, Mark) and not current.waits:
                    # It was confirmed after the pack was written.
                    change = change.model_copy(update={"now": change.now.model_copy(update={"waits": False})})
                if current != change.now:
                    marks.put(change, (marker, time))
                    if isinstance(change, ItemChange):
                        changed.append(f"{subject}, in {file}: {_told(marks, change.cell, change.now)}.")
                    else:
                        taken += 1
                continue
            views = {"the gradebook": current} | {file: each.now for each, _, file in open_offers.values()}
            told = "; ".join(f"{who} has {_told(marks, change.cell, view)}" for who, view in views.items())
            disputed.append(f"{subject}: {told}.")
            if not isinstance(change, ItemChange):
                note, new = marks.notes.get(key, {}), {file: vars(each.now) for each, _, file in open_offers.values()}
                marks.notes[key] = note | {"offers": note.get("offers", {}) | new}
    lines = [f"Marks taken in: {taken}. Refused: {len(refused)}. Disagreements: {len(disputed)}."]
    for title, found in listed.items():
        lines += ["", title, *(f"  {line}" for line in found)] if found else []
    return lines + ["", f"Settle them in `course mark {desk.name}`, where marks wait under “Needs a look”."] * bool(
        disputed
    )


def _is_idle(change: Change) -> bool:
    """Whether the assistant left it as it came, in the end."""
    return change.was == change.now


def _subject(marks: Marks, change: Change) -> str:
    if isinstance(change, ItemChange):
        item = change.was or change.now
        return f"{change.cell}, the item “{item.text if item else change.item}”"
    entry = marks.entries.get(change.hand)
    return f"{change.cell} of {entry.student if entry else 'an unknown hand-in'}"


def _told(marks: Marks, cell: str, value: Mark | Item | None) -> str:
    if value is None:
        return "no such item"
    if isinstance(value, Item):
        texts = {"": value.text, "feedback ": value.feedback, "if missed ": value.missed}
        return ", ".join([f"{number(value.points)} points", *(f"{key}“{text}”" for key, text in texts.items() if text)])
    items, points = marks.items[cell], value.typed
    if points is None and value.items is not None:
        points = rubric.total(items, value.items, marks.questions[cell].points)
    ticked = ", ".join(str(at) for at, id in enumerate(items, 1) if id in (value.items or ()))
    return (
        (number(points) or "no mark")
        + f" (items {ticked})" * bool(ticked)
        + f" “{value.comment}”" * bool(value.comment)
    )
