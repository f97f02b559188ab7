"""Assignments with data of one's own: the private data sets, and which of them a notebook is about."""

import ast
import functools
import hashlib
import secrets
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from course_lib import own_data
from course_lib._files import digest
from course_lib._scoring import cells
from course_lib._scoring.assignment import Assignment
from course_tools.project import Course, CourseError, read_stored, write_stored
from course_tools.term import settings

_VERSION = 1
# A student could try every seed below the first against the kit, and with a graphics card those below the second.
_LEAST_SEED, _LONG_SEED = 10**8, 10**12
_ID, _CODE = "STUDENT_ID", "DATA_CODE"


@functools.cache
def _stretched(seed: int) -> int:
    """A long seed from a short one, by a hash that takes 64 MB of memory for each guess."""
    return int.from_bytes(hashlib.scrypt(str(seed).encode(), salt=b"seed", n=2**16, r=8, p=1, maxmem=2**27, dklen=16))


def how_to_seed() -> str:
    return f"put `seed = {_LONG_SEED + secrets.randbelow(2**62)}` at the top of {settings.FILE} (create it if need be)"


@contextmanager
def _running(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        script = f"solutions/{name}/{own_data.SCRIPT}"
        lines = [f" in line {at.lineno}" for at in traceback.extract_tb(error.__traceback__) if at.filename == script]
        raise CourseError(
            f"{script} fails{''.join(lines[-1:])} ({error!r:.200}): it needs a number `SETS`, and a function "
            "`draw(rng)` that returns a pandas table, its truth as plain lists and dicts, and a note."
        ) from error


@functools.lru_cache(maxsize=8)
def _edition(name: str, script: bytes, seed: int | None) -> own_data.Edition:
    with _running(name):
        edition = own_data.Edition(name, script, seed)
        is_repeatable = edition[0] == own_data.Edition(name, script, seed)[0]
    if not is_repeatable:
        raise CourseError(f"solutions/{name}/{own_data.SCRIPT} gives other data each time: draw only from its `rng`.")
    return edition


def practice_files(name: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """What exercises/ and the site hold of an assignment with these files. No seed is ever read for them."""
    if own_data.SCRIPT not in files:
        return {}
    edition = _edition(name, files[own_data.SCRIPT], None)
    with _running(name):
        return edition.files()


@dataclass(frozen=True)
class Dealt:
    """The assignment with one notebook's data set in it, and what people must be told of that."""

    assignment: Assignment
    typed_id: str = ""
    for_marker: str = ""
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


class Sets:
    """The data sets that this course's class gets for an assignment."""

    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._assignment, self._name = assignment, assignment.name
        self._script, self._seed = assignment.hidden[own_data.SCRIPT], settings.read(course.root).seed
        self._stamp: Path = course.own / "drawn" / f"{self._name}.json"
        self.is_private = self._seed is not None
        if self._seed is not None and self._seed < _LEAST_SEED:
            raise CourseError(f"Students could guess a seed as short as yours from {self._name}: {how_to_seed()}.")
        if self._seed is not None and self._seed < _LONG_SEED:
            self._seed = _stretched(self._seed)

    @classmethod
    def of(cls, course: Course, assignment: Assignment) -> "Sets | None":
        return cls(course, assignment) if own_data.SCRIPT in assignment.hidden else None

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        """For students.zip. They must be those that were released before."""
        edition = _edition(self._name, self._script, self._seed)
        with _running(self._name):
            files = edition.files()
        if read_stored(self._stamp, _VERSION).get("tables") not in (None, digest(*files.values())):
            raise CourseError(
                f"The data of {self._name} are no longer those that you released: put back the `seed` of "
                f"{settings.FILE}, or {own_data.SCRIPT}, as it was. If nobody is working on the old data, "
                f"as in a new term, delete {self._stamp} instead."
            )
        return files

    @property
    def fingerprint(self) -> str:
        return digest(*self.files.values())

    def note_release(self) -> None:
        if self.is_private:
            write_stored(self._stamp, _VERSION, tables=self.fingerprint)

    def deal(self, notebook: Iterable[cells.Cell]) -> Dealt:
        """It goes by the notebook's text, so no code of the student's can choose the truth that it is judged by."""
        typed = _typed(notebook)
        student, code = typed.get(_ID, ""), typed.get(_CODE, "").lower()
        if not own_data.key_of(student):
            doubt = f'The notebook names no data set: it needs a line `{_ID} = "..."`.'
            return Dealt(_with(self._assignment, {}, "null"), doubts=(doubt,))
        is_practice = code.startswith(own_data.PRACTICE)
        edition = _edition(self._name, self._script, None if is_practice else self._seed)
        drawn, doubts, remarks = edition.of(student), [], []
        if code != drawn.code:
            doubts.append(
                f"`{_CODE}` is not the code of the data that the id picks: the notebook is about another id's data, "
                "or those of another release or seed, and its tests could not pass."
                if code
                else f"`{_CODE}` is not filled in: the notebook could not load its data."
            )
        elif is_practice and self.is_private:
            doubts.append("This is work on the public practice kit: it is scored on those data, whose truth is public.")
        elif is_practice:
            remarks.append("The course has no seed, so these are the practice data, whose truth is public.")
        assignment = _with(self._assignment, edition.files(drawn), drawn.truth if code == drawn.code else "null")
        note = f"**The truth of this student's data set, {drawn.code}**\n\n{drawn.note}" * (code == drawn.code)
        return Dealt(assignment, student, note, tuple(doubts), tuple(remarks))


def for_solution(assignment: Assignment, solved: Iterable[cells.Cell]) -> Assignment:
    """A solution is about one of the practice sets. One that could solve them all would do so for students too."""
    if own_data.SCRIPT not in assignment.hidden:
        return assignment
    edition = _edition(assignment.name, assignment.hidden[own_data.SCRIPT], None)
    with _running(assignment.name):
        drawn = edition.of(_typed(solved).get(_ID, ""))
    return _with(assignment, edition.files(drawn), drawn.truth)


def _with(assignment: Assignment, files: dict[str, bytes], truth: str) -> Assignment:
    hidden = assignment.hidden | {own_data.TRUTH: truth.encode()}
    return replace(assignment, files=assignment.files | files, hidden=hidden)


def _typed(notebook: Iterable[cells.Cell]) -> dict[str, str]:
    """The last text or number that the notebook gives to each name, empty ones aside."""
    found = {}
    for node in (node for cell in notebook for node in cells.statements(cell.source)):
        for target in node.targets if isinstance(node, ast.Assign) else ():
            names, values = (getattr(each, "elts", [each]) for each in (target, node.value))  # type: ignore[attr-defined]
            for name, value in zip(names, values, strict=False):
                if isinstance(name, ast.Name) and isinstance(value, ast.Constant) and str(value.value).strip():
                    found[name.id] = str(value.value).strip()[:200]
    return found
