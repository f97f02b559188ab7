"""A question's rubric: how it is read from the solution, and the mark and the feedback that its items add up to."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from rapidfuzz import fuzz, process

from course_lib._files import digest
from course_lib._scoring.assignment import Slot
from course_tools.term.tables import number

Text = Annotated[str, Field(max_length=100_000)]
_POINTS = r"([-+−]?\d+(?:[.,]\d+)?) (?:points?|pts?|marks?)\b"
_HEADING = re.compile(r"(?im)^\W*(?:rubric|(?:BEGIN )?mark(?:ing)? scheme)\b *(?:\(.*\))?[*_= ]*(?:[:.][*_ ]*|$)")
_DELIMITER = re.compile(r"(?m)^\W*(?:BEGIN|END) (?:SOLUTION|MARK SCHEME).*\n?")
_NEXT_ITEM = re.compile(rf"(?m)^ *(?:[-*+]|\d+[.)]) +|(?:^|;) *(?=[*_]*{_POINTS.replace('([', '(?:[', 1)})|\n *\n")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Item(Strict):
    points: float
    # For markers alone, since it may give the answer away.
    text: Text
    # For the students who have the item, and for those who lack it.
    feedback: Text = ""
    missed: Text = ""
    # Items are listed by this.
    place: float = 0


def read(slot: Slot) -> tuple[str, list[Item]]:
    """The model answer without the rubric, and the rubric's items. A question without any has one for all points."""
    model, items = slot.solution if slot.solution != slot.released else "", list[Item]()
    if heading := _HEADING.search(model):
        ends = r"(?m)^(?![ \t]*#)|^[ \t]*###" if slot.kind == "code" else r"(?m)^(#+ |=== END)"
        end = re.compile(ends).search(model, heading.end() + 1)
        stop = end.start() if end else len(model)
        section, notes = re.sub(r"(?m)^[ \t]*#", "", model[heading.end() : stop]), []
        for entry in filter(None, (" ".join(each.split()) for each in _NEXT_ITEM.split(section))):
            if item := _item(entry, len(items)):
                items.append(item)
            else:
                notes.append(f"# {entry}\n" if slot.kind == "code" else f"\n{entry}\n")
        model = (
            model[: heading.start()] + "\n" * (slot.kind != "code") + "".join(notes) + model[stop:] if items else model
        )
    model = re.sub(r"(?i)^\W*model answer\W*\n", "", _DELIMITER.sub("", model).strip())
    return model, items or [Item(points=slot.points, text="Right")]


def _item(entry: str, place: int) -> Item | None:
    text, *rest = re.split(r"(?i)\s*\b(Feedback|If missed): ", entry)
    told = {key.lower(): words.rstrip(";") for key, words in zip(rest[::2], rest[1::2], strict=True)}
    found = re.match(rf"(?i)[*_(]*{_POINTS}[*_):.,– ]*(?:for )?", text) or re.search(rf"(?i)[(\[]{_POINTS}[)\]]", text)
    if not found:
        return None
    text = (text[: found.start()].rstrip() + text[found.end() :]).strip(" ;")
    points = float(found[1].replace(",", ".").replace("−", "-"))
    return Item(
        points=points, text=text, feedback=told.get("feedback", ""), missed=told.get("if missed", ""), place=place
    )


def match(earlier: dict[str, Item], items: list[Item]) -> dict[str, Item]:
    """The solution's items by id. One keeps its id, and so its answers, when it is moved or lightly reworded."""
    texts, ids = {id: item.text for id, item in earlier.items()}, dict[int, str]()
    for least in (100, 70):
        for at, item in enumerate(items):
            if at not in ids and (found := process.extractOne(item.text, texts, scorer=fuzz.ratio, score_cutoff=least)):
                ids[at] = found[2]
                del texts[found[2]]
    return {ids.get(at) or digest(item.text, at, sorted(earlier))[:8]: item for at, item in enumerate(items)}


def total(items: dict[str, Item], ticked: list[str], most: float) -> float:
    return round(min(max(sum(item.points for id, item in items.items() if id in ticked), 0), most), 6)


def feedback(items: dict[str, Item], ticked: list[str], with_points: bool) -> str:
    """As a Markdown list."""
    lines = []
    for id, item in items.items():
        if told := item.feedback if id in ticked else item.missed:
            earned = (
                f"{'+' * (item.points > 0)}{number(item.points)}" if id in ticked else f"0 of {number(item.points)}"
            )
            is_shown = with_points and (item.points > 0 or (item.points and id in ticked))
            lines.append(f"- **{earned}** {told}" if is_shown else f"- {told}")
    return "\n".join(lines)
