"""One student's files, as they lie in submitted/."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from course_tools.grading.files import digest

MAX_BYTES = 100 * 2**20
MAX_FILES = 2000
TOO_LARGE = f"The submission has more than {MAX_BYTES >> 20} MB or {MAX_FILES} files, and was not opened."
LITTER = "ignored: a hidden or system file"
NO_FILE = "not read: a link or an empty folder"
NOT_OPENED = "not read: too large"
UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
# What `course grade` knows about a hand-in that its files do not show.
RECEIPT = ".received.json"
# The exchange's files, which nbgrader carries along to the feedback.
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")


class Ungradable(Exception):
    """Nothing can be graded without a guess. The message gives the reason."""


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    # What became of each file, by path.
    fates: dict[str, str] = field(default_factory=dict)
    # Why some or all of it could not be read.
    problems: list[str] = field(default_factory=list)
    late: bool = False

    def fingerprint(self) -> str:
        return digest(list(self.files), *self.files.values(), self.fates, self.problems, self.late)


def is_litter(path: PurePosixPath) -> bool:
    """Whether a system or a tool made the file, and not the student. A checkpoint may hold lost work."""
    return any(
        part in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
        or (part.startswith(".") and part != ".ipynb_checkpoints")
        for part in path.parts
    )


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


def read_receipt(folder: Path) -> dict:
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
    except (OSError, ValueError):
        return {}
    return receipt if isinstance(receipt, dict) else {}


def exchange_files(folder: Path) -> dict[str, bytes]:
    paths = [folder / name for name in EXCHANGE_FILES]
    return {path.name: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()}


def read(folder: Path) -> Submission:
    """Read a student's folder, and the zips that lie in it. A link is never followed."""
    receipt = read_receipt(folder)
    submission = Submission(
        fates=dict(receipt.get("left_out", {})),
        problems=list(map(str, receipt.get("problems", []))),
        late=bool(receipt.get("late")),
    )
    found = {}
    for name, path in walk(folder):
        if str(name) in (RECEIPT, *EXCHANGE_FILES):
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
            content = path.read_bytes()
            if label.lower().endswith(".zip"):
                _unpack(label, content, submission)
            else:
                submission.files[label] = content
        except UNREADABLE as error:
            submission.fates[label] = f"not read: {error}"
            submission.problems.append(f"{label} could not be read: {error}.")
    return submission


def _unpack(label: str, content: bytes, submission: Submission) -> None:
    with open_zip(io.BytesIO(content)) as archive:
        members = [(member_path(member), member) for member in archive.infolist() if not member.is_dir()]
        members = [(path, member) for path, member in members if not is_litter(path)]
        size = sum(member.file_size for _, member in members) + sum(map(len, submission.files.values()))
        if size > MAX_BYTES or len(members) + len(submission.files) > MAX_FILES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MB or {MAX_FILES} files")
        submission.files |= {f"{label}/{path}": read_member(archive, member) for path, member in members}
    submission.fates[label] = "unpacked"
