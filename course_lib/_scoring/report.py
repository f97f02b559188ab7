"""A student's own check: the grader's repairs and scorer, with the visible tests."""

import json
import re
from contextlib import closing
from dataclasses import dataclass
from html import escape
from pathlib import Path
from textwrap import indent

from course_lib._files import read_tree
from course_lib._scoring import cells, matching, scores
from course_lib._scoring.assignment import Assignment, slots_of
from course_lib._scoring.running.execution import Bench, Verdict
from course_lib._scoring.running.limits import Limits
from course_lib._scoring.running.processes import CannotRun, Processes
from course_lib.checks.failure import NOT_ANSWERED
from course_lib.notebook.starting import is_start

# Where released assignments lie, each in a folder with its files: in a student's work/, and in a course.
_RELEASES = (".originals", "exercises")
_FILE_NAME = re.compile(r"""["']((?:\w[\w -]{0,60}/){0,3}\w[\w -]{0,60}(?:\.\w+)+)["']""")
_ONLY_THE_NOTEBOOK = "Grading has only your notebook and the assignment's own files: put all your code in the notebook."
_DAMAGED = (
    "from course_lib.checks import CheckFailed\nraise CheckFailed('This check is damaged: restore the original.')"
)


class NotAnAssignment(ValueError):
    """The file cannot be checked. The message says why, and what to do."""


@dataclass(frozen=True)
class Question:
    """A graded cell. `earned` is None where a person gives the points."""

    title: str
    points: float
    earned: float | None
    remark: str

    @property
    def result(self) -> str:
        return f"{'?' if self.earned is None else f'{self.earned:g}'} / {self.points:g}"


@dataclass(frozen=True)
class Report:
    """A table in a notebook, and text in a terminal. `notes` are the repairs, and other cells' errors."""

    file: str
    questions: list[Question]
    notes: list[str]
    # With data of one's own, the truth that answers are judged by is not on the student's computer.
    is_form_only: bool = False

    @property
    def earned(self) -> float:
        return sum(question.earned or 0 for question in self.questions)

    @property
    def possible(self) -> float:
        return sum(question.points for question in self.questions if question.earned is not None)

    def _total(self) -> str:
        scope = ", for the form of the answers only" * self.is_form_only
        return f"{self.file}: {self.earned:g} of {self.possible:g} automatic points{scope}"

    def _caveat(self) -> str:
        marked = sum(question.points for question in self.questions) - self.possible
        more = (
            "This is not your mark: only grading can tell whether the answers are right."
            if self.is_form_only
            else "Grading also tries your functions on other data."
        )
        return more + (f" A person marks the other {marked:g} points." if marked else "")

    def __repr__(self) -> str:
        rows = (f"{row.result:>7}  {row.title}\n{indent(row.remark, ' ' * 9)}" for row in self.questions)
        return "\n".join([*rows, "", *self.notes, self._total(), self._caveat()])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left; vertical-align: top; max-width: none; white-space: {}">{}</td>'
        rows = "".join(
            "<tr>"
            + cell.format("normal", "" if row.earned is None else "✓" if row.earned == row.points else "✗")
            + cell.format("normal", escape(row.title))
            + cell.format("nowrap", row.result)
            + cell.format("pre-wrap", escape(row.remark))
            + "</tr>"
            for row in self.questions
        )
        notes = "".join(f"<p>{escape(note)}</p>" for note in [*self.notes, self._caveat()])
        return (
            f'<div class="course-points mathjax_ignore"><p><strong>{escape(self._total())}</strong></p>'
            f'<table style="table-layout: auto; margin-left: 0; font-size: inherit">{rows}</table>'
            f"{notes}</div>"
        )


def check(path: Path, limits: Limits | None = None) -> Report:
    """Run the saved notebook, which is left as it is."""
    try:
        found = cells.parse(content := path.read_bytes())
    except OSError as error:
        raise NotAnAssignment(f"{path} cannot be read ({error.strerror}): check the name.") from None
    except cells.Ungradable as what:
        raise NotAnAssignment(f"{path.name} {what}: restore the original, and copy your work into it.") from None
    assignment = _original(path, found) or _stand_in(path, content)
    if not assignment or not assignment.questions:
        raise NotAnAssignment(
            f"{path.name} has no graded cells: if it is an assignment, copy your work into the original."
        )
    try:
        with closing(Processes()) as processes, Bench(assignment, processes, limits or Limits()) as bench:
            scored = scores.score(found, {}, bench)
    except (cells.Ungradable, CannotRun) as error:
        raise NotAnAssignment(f"{path.name} cannot be checked. {error}") from None

    questions, notes = [], []
    for part in scored.parts:
        verdict = scored.verdicts.get(part, Verdict(True))
        shown = [verdict.hint] if part.is_test or verdict.cause in ("", "CheckFailed") else []
        failure = "\n".join(dict.fromkeys(filter(None, [*shown, verdict.detail])))
        if part.is_test:
            questions.append(Question(part.heading, part.points, scored.scores[part.name].points, failure or "Passed."))
        elif part.has_points:
            remark = scored.scores[part.name].hint or failure or "To be marked by a person."
            questions.append(Question(part.heading, part.points, None, remark))
        elif failure and failure != NOT_ANSWERED:
            notes.append(f"A cell under “{part.heading}” failed. {failure}")
    if any(verdict.cause in ("ModuleNotFoundError", "FileNotFoundError") for verdict in scored.verdicts.values()):
        notes.append(_ONLY_THE_NOTEBOOK)
    is_form_only = any("own_data.load(" in slot.released for slot in assignment.slots)
    return Report(path.name, questions, notes + scored.repairs, is_form_only)


def _original(path: Path, found: list[cells.Cell]) -> Assignment | None:
    """The released assignment that the notebook is, by its content. The one with its name is tried first."""
    for parent in [*path.resolve().parents, Path.cwd(), Path.cwd() / "work"]:
        folders = [folder for name in _RELEASES for folder in (parent / name).glob("[!.]*/")]
        for folder in sorted(folders, key=lambda each: not path.name.startswith(each.name)):
            files = read_tree(folder)
            original = _as_assignment(folder.name, files.pop(f"{folder.name}.ipynb", b""), files)
            if original and matching.is_of(found, original):
                return original
    return None


def _as_assignment(name: str, content: bytes, files: dict[str, bytes]) -> Assignment | None:
    try:
        found = [cell for cell in json.loads(content)["cells"] if not is_start("".join(cell["source"]))]
        return Assignment(name, slots_of(name, found, found, found), {}, files)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _stand_in(path: Path, content: bytes) -> Assignment | None:
    """Where there is no original: the student's notebook, with the files beside it that its given cells name."""
    if not (own := _as_assignment(path.stem, content, {})):
        return None
    # A pasted copy of a graded cell does not count twice.
    first = {slot.name: slot for slot in reversed(own.slots)}
    slots = [slot for slot in own.slots if (first[slot.name] is slot if slot.name else slot.kind == "markdown")]
    for slot in slots:
        if slot.is_answer:
            slot.source = slot.released = "YOUR ANSWER HERE" if slot.kind == "markdown" else "pass"
        elif slot.label.get("grade") and (slot.kind != "code" or not slot.source.strip()):
            slot.kind, slot.source, slot.released = "code", _DAMAGED, _DAMAGED
    named = {name for slot in slots if slot.kind == "code" for name in _FILE_NAME.findall(slot.source)}
    files = {name: (path.parent / name).read_bytes() for name in named if (path.parent / name).is_file()}
    return Assignment(own.name, slots, {}, files)
