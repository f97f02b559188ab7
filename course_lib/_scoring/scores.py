"""From a student's cells to points and hints. A test earns points only if it was seen to pass."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from course_lib._files import digest
from course_lib._scoring import repair
from course_lib._scoring.cells import Cell, defined_names
from course_lib._scoring.repair import Part
from course_lib._scoring.running.execution import Bench, Execution, Verdict
from course_lib.checks.failure import LEFTOVER, NOT_ANSWERED

# On the student's own computer, the cell may well have run.
ERRORS_OF_PLACE = {
    "ModuleNotFoundError": "imports a package that is not installed here",
    "PermissionError": "tried something that the sandbox denies",
    "StdinNotImplementedError": "waits for somebody to type",
    "FileNotFoundError": "opens a file that was not handed in",
}
PICTURE_LINK = re.compile(
    r"""(?:!\[[^\]\n]*\]\(\s*<?|<img\b[^<>]*?\bsrc\s*=\s*["']?)([^"<>()\n]{1,300}?)(?=["')>]| ")"""
)


@dataclass(frozen=True)
class Score:
    # None where a person must mark.
    points: float | None
    hint: str
    # Fingerprints of the answer, of the student's code before it, and of what it showed.
    answer: list[str]
    # The positions of the student's cells that a mark would be a judgement of.
    work: tuple[int, ...] = ()


@dataclass(frozen=True)
class Scored:
    parts: list[Part]
    scores: dict[str, Score]
    # Of each test, and of each other cell that failed.
    verdicts: dict[Part, Verdict]
    repairs: list[str]
    # Why the points may not be what the student saw.
    doubts: list[str]


def is_same_answer(old: list[str], new: list[str]) -> bool:
    """A change in earlier code changes an answer only if it shows."""
    return old[0] == new[0] and (old[1] == new[1] or old[2] == new[2])


def linked_file(link: str, files: Mapping[str, bytes]) -> str | None:
    """The file that a picture's link means. It may name the folder in which the student kept the picture."""
    name = PurePosixPath(unquote(link.strip()).replace("\\", "/"))
    same = [file for file in files if PurePosixPath(file).name.lower() == name.name.lower()]
    return str(name) if str(name) in files else same[0] if len(same) == 1 else None


def score(cells: list[Cell], files: Mapping[str, bytes], bench: Bench) -> Scored:
    """Rebuild the notebook, run it beside the student's other files, and score each cell that has points."""
    parts, repairs = repair.rebuild(cells, bench.assignment)
    execution = Execution(parts, files, bench)
    verdicts = execution.run()
    scores = {part.name: _score(parts, at, verdicts, files) for at, part in enumerate(parts) if part.has_points}

    at_stake = {name for name, each in scores.items() if each.points == 0 and each.hint != NOT_ANSWERED}
    at_stake |= {part.name for part in verdicts if part.has_points and not part.is_test}
    last = max((at for at, part in enumerate(parts) if part.name in at_stake), default=-1)
    doubts = [
        f"{f'The answer that `{part.name}` calls' if part.is_test else part.place} {ERRORS_OF_PLACE[verdict.cause]}."
        for part in parts[: last + 1]
        if (verdict := verdicts.get(part)) and verdict.cause in ERRORS_OF_PLACE
    ]
    return Scored(parts, scores, verdicts, repairs + execution.repairs, doubts)


def _score(parts: list[Part], index: int, verdicts: dict[Part, Verdict], files: Mapping[str, bytes]) -> Score:
    part = parts[index]
    work = work_on(parts, index)
    passed = part.kind == "code" and (part not in verdicts or verdicts[part].passed)
    # A question's edited text may hold the answer, but it may as well be the text of an earlier release.
    sources = [[each.source, each.attachments or None] for each in work if each.role != repair.EDITED]
    earlier = [each.source for each in parts[:index] if each.kind == "code" and each.by_student]
    shown = [output.get("data") or output.get("text") for each in work for output in each.outputs]
    links = [link for each in work if each.kind == "markdown" for link in PICTURE_LINK.findall(each.source)]
    pictures = [files[name] for link in links if (name := linked_file(link, files))]
    answer = [digest(part.points, sources), digest(earlier, *pictures), digest(passed, shown, *pictures)]
    positions = tuple(map(parts.index, work))
    if part.is_test:
        # A stub with given lines around it looks, from inside, like an answer above a leftover `raise`.
        hint = NOT_ANSWERED if verdicts[part].cause == LEFTOVER and not work else verdicts[part].hint
        return Score(part.points if passed else 0.0, hint, answer, positions)
    if work or part.label.get("task"):
        return Score(None, "", answer, positions)
    return Score(0.0, NOT_ANSWERED, answer)


def work_on(parts: list[Part], index: int) -> list[Part]:
    """The student's cells that answer the question at this position."""
    return _work_for(parts, index) or _work_elsewhere(parts, parts[index])


def _work_elsewhere(parts: list[Part], blank: Part) -> list[Part]:
    """Students also write answers at the very top or end, and a person must judge those."""
    if blank.is_test:
        return []
    if blank.kind == "markdown":
        return [each for each in parts if each.kind != "code" and each.role == repair.ADDED]
    asked = defined_names(blank.source)
    return [each for each in parts if each.by_student and asked & defined_names(each.source)]


def _work_for(parts: list[Part], index: int) -> list[Part]:
    part, start, end = parts[index], index, index + 1
    if part.label.get("task"):
        start, end = 0, len(parts)
    elif part.is_test:
        while start > 0 and not parts[start - 1].has_points:
            start -= 1
    else:
        # An answer may spill into new cells on either side, or be typed into the question.
        while start > 0 and parts[start - 1].role in (repair.ADDED, repair.EDITED):
            start -= 1
        while end < len(parts) and parts[end].role == repair.ADDED:
            end += 1
    return [each for each in parts[start:end] if each.by_student]
