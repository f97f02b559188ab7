"""One student's files, from a folder or from a zip."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from course_lib import _files
from course_lib._files import digest
from course_tools.term.people import FIRST_RECEIPT

MAX_BYTES = 100 * 2**20
MAX_FILES = 2000
TOO_LARGE = f"The submission has more than {MAX_BYTES >> 20} MB or {MAX_FILES} files, and was not opened."
LITTER = "ignored: a hidden or system file"
NO_FILE = "not read: a link or an empty folder"
NOT_OPENED = "not read: too large"
UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
# The exchange's files, which nbgrader carries along to the feedback.
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    # What became of each file, by path.
    fates: dict[str, str] = field(default_factory=dict)
    # Why some or all of it could not be read.
    problems: list[str] = field(default_factory=list)

    @property
    def content(self) -> str:
        """A fingerprint of the files."""
        names = sorted(self.files)
        return digest(names, *(self.files[name] for name in names), self.problems)


def is_litter(path: PurePosixPath) -> bool:
    """A checkpoint is none, since it may hold lost work."""
    return _files.is_litter(path, but=".ipynb_checkpoints")


def walk(folder: Path) -> Iterator[tuple[PurePosixPath, Path]]:
    """Every file under a folder. Links, litter and empty or closed folders come as one entry each."""
    for path in sorted(folder.iterdir()):
        name = PurePosixPath(os.fsencode(path.name).decode(errors="replace"))
        enter = not path.is_symlink() and path.is_dir() and not is_litter(name) and os.access(path, os.R_OK)
        if enter and any(path.iterdir()):
            yield from ((name / inner, file) for inner, file in walk(path))
        else:
            yield name, path


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    # Canvas and macOS write names in UTF-8 without saying so.
    try:
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(file)


def member_path(member: zipfile.ZipInfo) -> PurePosixPath:
    """A member's path, or ValueError if it leads out of the archive."""
    path = PureWindowsPath(member.filename)
    if path.anchor or ".." in path.parts or (os.name == "nt" and ":" in member.filename):
        raise ValueError(f"the path {member.filename!r} leads out of it")
    return PurePosixPath(*path.parts)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member's content, unpacking no more than it declares."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by an unusual method")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def read(folder: Path) -> Submission:
    """A link is never followed."""
    submission, found = Submission(), {}
    for name, path in walk(folder):
        if str(name) == FIRST_RECEIPT:
            continue
        if is_litter(name):
            submission.fates[str(name)] = LITTER
        elif path.is_file() and not path.is_symlink():
            found[str(name)] = path
        else:
            submission.fates[str(name)] = NO_FILE
    if len(found) > MAX_FILES or sum(path.stat().st_size for path in found.values()) > MAX_BYTES:
        return Submission(fates=dict.fromkeys(found, NOT_OPENED), problems=[TOO_LARGE])
    for label, path in found.items():
        try:
            submission.files[label] = path.read_bytes()
        except OSError as error:
            _unreadable(label, error, submission)
    return submission


def unpacked(packed: Submission) -> Submission:
    """The student's own files, with those of their zips in place of the zips."""
    submission = Submission({}, dict(packed.fates), list(packed.problems))
    for label, content in packed.files.items():
        try:
            if label.lower().endswith(".zip"):
                _unpack(label, content, submission)
            elif label not in EXCHANGE_FILES:
                submission.files[label] = content
        except UNREADABLE as error:
            _unreadable(label, error, submission)
    return submission


def _unreadable(label: str, error: Exception, submission: Submission) -> None:
    submission.fates[label] = f"not read: {error}"
    submission.problems.append(f"{label} could not be read: {error}.")


def _unpack(label: str, content: bytes, submission: Submission) -> None:
    with open_zip(io.BytesIO(content)) as archive:
        members = [(member_path(member), member) for member in archive.infolist() if not member.is_dir()]
        members = [(path, member) for path, member in members if not is_litter(path)]
        size = sum(member.file_size for _, member in members) + sum(map(len, submission.files.values()))
        if size > MAX_BYTES or len(members) + len(submission.files) > MAX_FILES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MB or {MAX_FILES} files")
        submission.files |= {f"{label}/{path}": read_member(archive, member) for path, member in members}
    submission.fates[label] = "unpacked"
