"""Copy a folder or a zip of submissions into nbgrader's submitted/. The originals are only read."""

import contextlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from nbgrader.coursedir import CourseDirectory

from course_tools.grading import files, layout, students, submission
from course_tools.project import CourseError

MAX_ARCHIVE_BYTES = 4 * 2**30
MAX_ARCHIVE_FILES = 100_000


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    size: int = 0
    # None for a link or an empty folder.
    read: Callable[[], bytes] | None = None
    is_folder: bool = False


def take_in(coursedir: CourseDirectory, name: str, source: Path) -> dict[str, str]:
    """Give each student in `source` a folder in submitted/. Returns the fates of files that are nobody's."""
    submitted = Path(coursedir.root, coursedir.submitted_directory).resolve()
    source = source.resolve()
    if source == submitted:
        loose = (path for pattern in ("[!.]*", "[!.]*/[!.]*") for path in source.glob(pattern) if path.is_file())
        if stray := next(loose, None):
            raise CourseError(
                f"{stray} is not in submitted/STUDENT/{name}/, where nbgrader looks: "
                "move the submissions to a folder of their own, and name that."
            )
        return {}
    if submitted in source.parents or source in submitted.parents:
        raise CourseError(f"{source} overlaps submitted/: put the submissions in a folder of their own.")

    with contextlib.ExitStack() as stack:
        entries = _list(source, stack)
        paths = [entry.path / "(empty)" if entry.is_folder else entry.path for entry in entries]
        owners = students.owners(paths, name, zipped=source.is_file())
        if not owners:
            raise CourseError(f"{source} holds no submissions: name the folder or zip that does.")
        handed_in = defaultdict(list)
        for at, owner in owners.items():
            handed_in[owner.student].append((owner, entries[at]))
        for student, owned in handed_in.items():
            folder = layout.submitted(coursedir, student, name)
            try:
                _copy(owned, folder, Path(coursedir.root, coursedir.autograded_directory, ".incoming"))
            except UnicodeEncodeError:
                raise CourseError(f"This locale cannot spell {student!a}'s files: set PYTHONUTF8=1.") from None
    return {str(entry.path): submission.LITTER for at, entry in enumerate(entries) if at not in owners}


def _list(source: Path, stack: contextlib.ExitStack) -> list[Entry]:
    try:
        if source.is_dir():
            return [_entry(name, path) for name, path in submission.walk(source)]
        if source.suffix == ".ipynb" and source.exists():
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


def _copy(owned: list[tuple[students.Owner, Entry]], folder: Path, staging: Path) -> None:
    contents: dict[PurePosixPath, bytes] = {}
    left_out, problems = {}, []
    wanted = [entry.size for owner, entry in owned if not submission.is_litter(owner.path)]
    too_large = len(wanted) > submission.MAX_FILES or sum(wanted) > submission.MAX_BYTES
    if too_large:
        problems.append(submission.TOO_LARGE)
    for owner, entry in owned:
        if submission.is_litter(owner.path):
            left_out[str(entry.path)] = submission.LITTER
        elif too_large:
            left_out[str(entry.path)] = submission.NOT_OPENED
        elif entry.read is None:
            left_out[str(entry.path)] = submission.NO_FILE
        else:
            path = owner.path
            while path in contents:
                path = path.with_name(f"other {path.name}")
            try:
                contents[path] = entry.read()
            except submission.UNREADABLE as error:
                left_out[str(entry.path)] = f"not read: {error}"
                problems.append(f"{owner.path} could not be read: {error}.")

    receipt: dict = {"version": 1, "late": any(owner.late for owner, _ in owned)}
    receipt["from_moodle"] = any(owner.from_moodle for owner, _ in owned)
    receipt |= {"left_out": left_out, "problems": problems}
    receipt["digest"] = files.digest(receipt, list(map(str, contents)), *contents.values())
    # The same hand-in again leaves the folder alone, with whatever the instructor has mended in it.
    if submission.read_receipt(folder).get("digest") == receipt["digest"]:
        return

    # The folder is built aside and moved in whole, so that no run ever grades half of it.
    shutil.rmtree(staging, ignore_errors=True)
    new = staging / "new"
    new.mkdir(parents=True)
    for path, content in contents.items():
        try:
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            with (new / path).open("xb") as file:
                file.write(content)
        except OSError as error:
            left_out[str(path)] = f"not copied: {error.strerror}"
            problems.append(f"{path} could not be copied: {error.strerror}.")
            receipt["digest"] = None
    (new / submission.RECEIPT).write_text(json.dumps(receipt), encoding="utf-8")
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists():
        shutil.move(folder, staging / "old")
    shutil.move(new, folder)
    shutil.rmtree(staging, ignore_errors=True)
