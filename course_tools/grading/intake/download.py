"""Take in a folder or a zip of submissions. It is only read, and nothing is written until all of it is understood."""

import contextlib
import functools
import os
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from course_lib._scoring import cells, matching
from course_lib._scoring.assignment import Assignment, headings
from course_tools.grading.intake import submission
from course_tools.grading.intake.submission import Submission
from course_tools.grading.intake.versions import History, Version
from course_tools.project import Course, CourseError
from course_tools.term import platforms
from course_tools.term.folders import Folders, stem
from course_tools.term.people import People
from course_tools.term.person import Person
from course_tools.term.platforms.common import Download, HandIn, Placed

MAX_ARCHIVE_BYTES = 4 * 2**30
MAX_ARCHIVE_FILES = 100_000
NOBODYS = "not graded: it is no student's work"
_PLATFORMS = "ignored: the platform's own file"


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    size: int = 0
    # None for a link or an empty folder.
    read: Callable[[], bytes] | None = None
    is_folder: bool = False


@dataclass
class Taken:
    # The fates of the files that are no student's.
    nobodys: dict[str, str] = field(default_factory=dict)
    # Those whose hand-in was seen before, and is not the version that is graded.
    superseded: list[str] = field(default_factory=list)


Owned = list[tuple[Placed, Entry]]


def take_in(
    course: Course,
    assignment: Assignment,
    source: Path,
    student: str | None = None,
    level: int | None = None,
    before_writing: Callable[[], None] = lambda: None,
) -> Taken:
    """Add each hand-in in `source` to its student's versions."""
    name, submitted, source = assignment.name, course.directory("submitted").resolve(), source.resolve()
    if source == submitted:
        loose = (path for pattern in ("[!.]*", "[!.]*/[!.]*") for path in source.glob(pattern) if path.is_file())
        if stray := next(loose, None):
            raise CourseError(
                f"{stray} is not in submitted/STUDENT/{name}/, where nbgrader looks: "
                "move the submissions to a folder of their own, and name that."
            )
        return Taken()
    if submitted in source.parents or source in submitted.parents:
        raise CourseError(f"{source} overlaps submitted/: put the submissions in a folder of their own.")

    with contextlib.ExitStack() as stack:
        entries, people = _list(source, stack), People(course)
        placed = _place(entries, assignment, source, people, student, level)
        hand_ins: dict[HandIn, Owned] = defaultdict(list)
        for at, file in sorted(placed.items()):
            hand_ins[file.hand_in].append((file, entries[at]))
        if not hand_ins:
            raise CourseError(f"{source} holds no submissions: name the folder or zip that does.")
        attempts = sorted(hand_ins, key=lambda each: each.attempt)
        # A name can change between two attempts in one download.
        persons = {_key(each.who): each.who for each in attempts}
        folders = dict(zip(persons, people.file(list(persons.values()), name), strict=True))

        def history(hand_in: HandIn) -> History:
            return History(course, folders[_key(hand_in.who)], name)

        _refuse_another_assignment(assignment, source, hand_ins, history)
        before_writing()
        people.save()
        is_graded = {}
        for each in attempts:
            addresses = list(dict.fromkeys(file.address for file, _ in hand_ins[each] if file.address))
            time = each.time.isoformat() if each.time else ""
            version = Version(source=source.name, platform=each.platform, attempt=each.attempt, time=time)
            try:
                versions = history(each)
                number = versions.add(_collect(hand_ins[each]), replace(version, late=each.late, addresses=addresses))
                is_graded[folders[_key(each.who)]] = number == versions.graded
            except UnicodeEncodeError:
                raise CourseError(f"This locale cannot spell {each.who.student!a}'s files: set PYTHONUTF8=1.") from None
    unowned = (entry.path for at, entry in enumerate(entries) if at not in placed)
    nobodys = {str(path): submission.LITTER if submission.is_litter(path) else NOBODYS for path in unowned}
    return Taken(nobodys, [student for student, graded in is_graded.items() if not graded])


def _key(who: Person) -> str:
    return who.platform_ids[0] if who.platform_ids else who.email or who.student


def _place(
    entries: list[Entry], assignment: Assignment, source: Path, people: People, student: str | None, level: int | None
) -> dict[int, Placed]:
    def read(at: int) -> bytes:
        with contextlib.suppress(*submission.UNREADABLE):
            return reader() if (reader := entries[at].read) and entries[at].size <= submission.MAX_BYTES else b""
        return b""

    paths = {
        at: PurePosixPath(normalize("NFC", str(entry.path)), *["(empty)"] * entry.is_folder)
        for at, entry in enumerate(entries)
        if not submission.is_litter(PurePosixPath(entry.path.parts[0]))
    }
    names = (source.name,) if source.is_dir() else (source.parent.name, stem(source.name))
    if len(entries) == 1 and source.name == entries[0].path.name:
        names = names[:1]
    download = Download(assignment.name, names, paths, read, people.known)
    placed = platforms.place(download) if student is None and level is None else {}
    recognise = functools.cache(partial(people.recognise, filler=download.filler))
    folders = Folders(download, recognise, functools.cache(lambda at: _is_of(read(at), assignment) is not False))
    others = {at: path.parts for at, path in paths.items() if at not in placed}
    if placed:
        # Beside a platform's files, only a notebook could be somebody's.
        holders = {parts[:-1] for parts in others.values() if ".ipynb" in parts[-1].lower()}
        others = {at: parts for at, parts in others.items() if parts[:-1] in holders}
    return placed | folders.place(others, student, level) if others else placed


def _is_of(content: bytes, assignment: Assignment) -> bool | None:
    """None for what is no notebook at all."""
    try:
        return matching.is_of(cells.parse(content), assignment)
    except cells.Ungradable:
        return None


def _refuse_another_assignment(
    assignment: Assignment, source: Path, hand_ins: dict[HandIn, Owned], history: Callable[[HandIn], History]
) -> None:
    right, titles = 0, Counter[str]()
    for hand_in, owned in hand_ins.items():
        files = _collect(owned)
        if history(hand_in).seen(files, hand_in.attempt):
            right += 1
        else:
            contents = submission.unpacked(files).files.values()
            others = [content for content in contents if _is_of(content, assignment) is False]
            if len(others) < len(contents) and any(_is_of(content, assignment) for content in contents):
                right += 1
            elif others:
                texts = (cell.source for cell in cells.parse(others[0]) if cell.kind == "markdown")
                titles[next((title for text in texts for title in headings(text)), "")[:80]] += 1
        if 2 * right >= len(hand_ins):
            return
    if titles.total() > right:
        title = titles.most_common(1)[0][0]
        raise CourseError(
            f"Nothing was written, since {titles.total()} of the {titles.total() + right} hand-ins with a notebook in "
            f"{source.name} are not {assignment.name}{f' (most are headed {title!r})' * bool(title)}: "
            "check the assignment's name and the download."
        )


def _list(source: Path, stack: contextlib.ExitStack) -> list[Entry]:
    try:
        if source.is_dir():
            return [_entry(name, path) for name, path in submission.walk(source)]
        if source.suffix.lower() != ".zip" and source.is_file() and not zipfile.is_zipfile(source):
            return [_entry(PurePosixPath(source.name), source)]
        archive = stack.enter_context(submission.open_zip(source))
        members = archive.infolist()
        if len(members) > MAX_ARCHIVE_FILES or sum(each.file_size for each in members) > MAX_ARCHIVE_BYTES:
            raise ValueError(f"it holds more than {MAX_ARCHIVE_BYTES >> 30} GB or {MAX_ARCHIVE_FILES:,} files")
        paths = [submission.member_path(member) for member in members]
    except FileNotFoundError:
        raise CourseError(f"There is no {source}: name a folder or a zip of submissions.") from None
    except submission.UNREADABLE as error:
        raise CourseError(
            f"{source} is refused ({error}): download it again, or give a folder of submissions."
        ) from None
    filled = {parent for path in paths for parent in path.parents}
    return [
        Entry(path, is_folder=True)
        if member.is_dir()
        else Entry(path, member.file_size, partial(submission.read_member, archive, member))
        for path, member in zip(paths, members, strict=True)
        if path.parts and not (member.is_dir() and path in filled)
    ]


def _entry(name: PurePosixPath, path: Path) -> Entry:
    if path.is_file() and not path.is_symlink():
        return Entry(name, path.stat().st_size, path.read_bytes)
    return Entry(name, is_folder=os.path.isdir(path))  # noqa: PTH112 (Path.is_dir raises if it is closed)


def _collect(owned: Owned) -> Submission:
    files = Submission()
    wanted = [entry.size for placed, entry in owned if placed.path and not submission.is_litter(placed.path)]
    too_large = len(wanted) > submission.MAX_FILES or sum(wanted) > submission.MAX_BYTES
    if too_large:
        files.problems.append(submission.TOO_LARGE)
    for placed, entry in owned:
        path, label = placed.path, str(entry.path)
        if path is None or submission.is_litter(path):
            files.fates[label] = submission.LITTER if path else _PLATFORMS
        elif too_large or entry.read is None:
            files.fates[label] = submission.NOT_OPENED if too_large else submission.NO_FILE
        else:
            while str(path) in files.files:
                path = path.with_name(f"other {path.name}")
            try:
                files.files[str(path)] = entry.read()
            except submission.UNREADABLE as error:
                files.fates[label] = f"not read: {error}"
                files.problems.append(f"{placed.path} could not be read: {error}.")
    return files
