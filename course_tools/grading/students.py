"""Whose a file is, from its path in a plain folder or in a download from Canvas or Moodle."""

import re
import sys
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from course_tools.grading.files import digest
from course_tools.grading.submission import is_litter

# lastfirst_[LATE_]USERID_FILEID_original, or [LATE_]anon_ID_FILEID_original, or ..._USERID_text.html
_CANVAS = re.compile(
    r"(?:(?=(?:LATE_)?anon_)|(?P<name>.*?)_)(?P<late>LATE_|late_)?(?P<id>[1-9]\d*|anon_[^\W_]+)_"
    r"(?:[1-9]\d*_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
# First Last_ID_assignsubmission_file, as a folder or before the file's own name
_MOODLE = re.compile(r"(?P<student>.+?)_assignsubmission_[a-z]+_?(?P<file>.*)")
_UNFIT = re.compile(r'[\x00-\x1f<>:"\\|?*]|[. ]$' if sys.platform == "win32" else r"[\x00-\x1f\x7f]")
_LONGEST_NAME = 200
_MOST_COPIES = 5


@dataclass(frozen=True)
class Owner:
    student: str
    # The file's path among that student's files.
    path: PurePosixPath
    late: bool = False
    from_moodle: bool = False


def owners(paths: list[PurePosixPath], assignment: str, zipped: bool) -> dict[int, Owner]:
    """The owner of each path that has one, by position. Ids are kept in names, so namesakes stay apart."""
    owned = _without_litter(dict(enumerate(paths)))
    while owned and _is_wrapped(list(owned.values()), assignment, zipped):
        owned = _without_litter({at: PurePosixPath(*path.parts[1:]) for at, path in owned.items()})
    found = {at: _owner(path, assignment) for at, path in owned.items()}

    # Two names that this system's folders cannot tell apart must not become one student.
    spellings = defaultdict(set)
    for owner in found.values():
        spellings[_folded(owner.student)].add(owner.student)
    for at, owner in found.items():
        suffix = f" ({digest(owner.student)[:4]})" if len(spellings[_folded(owner.student)]) > 1 else ""
        found[at] = replace(owner, student=_fit(owner.student) + suffix)
    return found


def _without_litter(paths: dict[int, PurePosixPath]) -> dict[int, PurePosixPath]:
    tops = {at: PurePosixPath(path.parts[0]) for at, path in paths.items()}
    return {at: paths[at] for at, top in tops.items() if not (is_litter(top) or top.name.startswith("."))}


def _is_wrapped(paths: list[PurePosixPath], assignment: str, zipped: bool) -> bool:
    """Whether everything lies in one folder that is not a student's."""
    if len({path.parts[0] for path in paths}) > 1 or any(len(path.parts) < 2 for path in paths):
        return False
    if _MOODLE.fullmatch(paths[0].parts[0]):
        return False
    inside = {path.parts[1] for path in paths if not path.parts[1].startswith(".")}
    if inside and all(_MOODLE.fullmatch(name) or _CANVAS.fullmatch(name) for name in inside):
        return True
    # No one student hands in so many copies.
    copies = [path for path in paths if path.suffix == ".ipynb" and ".ipynb_checkpoints" not in path.parts]
    if sum(assignment in path.name for path in copies) > _MOST_COPIES:
        return True
    # Zipping a folder puts that folder at the top.
    return zipped and len(inside) > 1 and not any(name.startswith(assignment) for name in inside)


def _owner(path: PurePosixPath, assignment: str) -> Owner:
    first, *rest = (unicodedata.normalize("NFC", part) for part in path.parts)
    if match := _MOODLE.fullmatch(first):
        inner = PurePosixPath(match["file"].lstrip("."), *rest)
        return Owner(match["student"], inner if inner.parts else PurePosixPath(first), from_moodle=True)
    if rest:
        # nbgrader's own layout has a folder for the assignment inside the student's.
        return Owner(first, PurePosixPath(*(rest[1:] if rest[0] == assignment and rest[1:] else rest)))
    if match := _CANVAS.fullmatch(first):
        student = "_".join(filter(None, [match["name"], match["id"]]))
        return Owner(student, PurePosixPath((match["file"] or match["page"]).lstrip(".") or first), bool(match["late"]))
    stem = re.sub(r"(\.ipynb)*\.[A-Za-z0-9]{1,5}$", "", first, flags=re.IGNORECASE)
    # A notebook that is named after its student is no accident to be noted.
    return Owner(stem, PurePosixPath(f"{assignment}.ipynb" if first == f"{stem}.ipynb" else first))


def _fit(student: str) -> str:
    """The name as a folder can have it."""
    name = _UNFIT.sub("_", student.strip()).encode()[:_LONGEST_NAME].decode(errors="ignore")
    return re.sub(r"^\.|^$", "_", name)


def _folded(student: str) -> str:
    return _fit(student) if sys.platform == "linux" else _fit(student).casefold()
