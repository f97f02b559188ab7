"""Every version of a student's work on one assignment. Versions are only added, and one of them is graded.

They lie in submitted/STUDENT/.versions/NAME/, each in a numbered folder, with a list in versions.json. The one that
is graded is copied to submitted/STUDENT/NAME/, where nbgrader looks. Whatever else turns up there, because the
instructor mended it or the exchange collected it, becomes a version too. A killed run is finished by the next.
"""

import errno
import json
import shutil
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from course_lib._files import digest
from course_tools.grading.intake import submission
from course_tools.grading.intake.submission import Submission
from course_tools.project import Course, CourseError, read_stored, write_stored
from course_tools.term.people import FIRST_RECEIPT
from course_tools.term.platforms import canvas, moodle

EXCHANGE = "the exchange"
_VERSION = 1
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EIO)


@dataclass
class Version:
    number: int = 0
    # Fingerprints of the hand-in as it came, and of its folder.
    key: str = ""
    content: str = ""
    received: str = ""
    source: str = "submitted/"
    # These are the platform's. A version without one is a mend, and has those of the version that it `follows`.
    platform: str = ""
    attempt: str = ""
    time: str = ""
    late: bool = False
    addresses: list[str] = field(default_factory=list)
    follows: int = 0
    # The fates of files that are not in its folder, and why some of it could not be read.
    left_out: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class History:
    def __init__(self, course: Course, student: str, name: str) -> None:
        self.folder = course.folder("submitted", student, name)
        self.store = self.folder.parent / ".versions" / self.folder.name
        stored = read_stored(self.store / "versions.json", _VERSION)
        self.versions = {each["number"]: Version(**each) for each in stored.get("versions", ())}
        self.graded: int = stored.get("graded", 0)
        # Whether the graded version has yet to be copied to the folder.
        self.is_pending: bool = stored.get("pending", False)
        # The first release's fingerprint of what it last received.
        self._first_release: str = stored.get("first_release", "")

    def _save(self) -> None:
        state = {"graded": self.graded, "pending": self.is_pending, "first_release": self._first_release}
        write_stored(
            self.store / "versions.json", _VERSION, **state, versions=list(map(asdict, self.versions.values()))
        )

    def settle(self) -> Submission | None:
        """The files to grade, once what lies in the folder is kept as a version. None if the folder was deleted."""
        found = submission.read(self.folder) if self.folder.is_dir() else None
        if found is not None:
            content = found.content
            same = [each.number for each in self.versions.values() if each.content == content]
            if self.graded not in same and not (same and self.is_pending):
                number = same[-1] if same else self._keep_folder(found)
                self.graded = self.graded if self.is_pending else number
                self._save()
        if self.is_pending:
            self._place()
            found = submission.read(self.folder)
        if found is not None:
            version = self.versions[self.graded]
            found.fates, found.problems = version.left_out | found.fates, version.problems + found.problems
        return found

    def _keep_folder(self, found: Submission) -> int:
        version = Version(key=digest(found.content, ""), content=found.content, follows=self.graded)
        # A student can hand in a file of that name too.
        is_collected = all(each.platform in ("", EXCHANGE) for each in self.versions.values())
        if is_collected and (stamp := found.files.get("timestamp.txt")):
            version = replace(version, platform=EXCHANGE, time=_exchange_time(stamp))
        elif not self.versions and (self.folder / FIRST_RECEIPT).is_file():
            receipt = json.loads((self.folder / FIRST_RECEIPT).read_bytes())
            self._first_release = receipt.get("digest") or ""
            version = replace(version, late=receipt["late"], left_out=receipt["left_out"], problems=receipt["problems"])
            if receipt["from_moodle"]:
                version.platform, version.addresses = moodle.NAME, [f"{self.folder.parent.name}_assignsubmission_file_"]
            elif version.late:
                version.platform = canvas.NAME
        shutil.copytree(self.folder, self._new_folder(version), symlinks=True, copy_function=shutil.copyfile)
        self.versions[version.number] = version
        return version.number

    def _new_folder(self, version: Version) -> Path:
        """A killed run may have left a folder that is in no list. Its number is not used again."""
        taken = [int(path.name) for path in self.store.glob("*") if path.name.isdigit()]
        version.number, version.received = max([0, *taken, *self.versions]) + 1, datetime.now(UTC).isoformat()
        return self.store / str(version.number)

    def _place(self) -> None:
        new, old = self.store / ".new", self.store / ".old"
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        shutil.copytree(self.store / str(self.graded), new, symlinks=True, copy_function=shutil.copyfile)
        if self.folder.exists():
            self.folder.rename(old)
        new.rename(self.folder)
        self.is_pending = False
        self._save()
        shutil.rmtree(old, ignore_errors=True)

    def seen(self, files: Submission, attempt: str) -> Version | None:
        key = digest(files.content, attempt)
        return next((each for each in self.versions.values() if each.key == key), None)

    def add(self, files: Submission, version: Version) -> int:
        """Keep a hand-in, and make it the one to grade if it is new and the newest. Returns its number."""
        if not self.versions:
            self.settle()
        if seen := self.seen(files, version.attempt):
            if version.platform and (seen.platform, seen.late, seen.addresses) != (
                version.platform,
                version.late,
                version.addresses,
            ):
                seen.platform, seen.late, seen.addresses = version.platform, version.late, version.addresses
                self._save()
            if not self.folder.is_dir():
                self.choose(self.graded)
            return seen.number

        self.settle()
        folder = self._new_folder(version)
        folder.mkdir(parents=True)
        version.key, version.follows = digest(files.content, version.attempt), self.graded
        version.left_out, version.problems = dict(files.fates), list(files.problems)
        is_from_before = self._first_release == _first_releases_digest(files, version)
        for name, content in files.files.items():
            try:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("xb") as file:
                    file.write(content)
            except OSError as error:
                if error.errno in _OUT_OF_ROOM:
                    raise
                version.left_out[name] = f"not copied: {error.strerror}"
                version.problems.append(f"{name} could not be copied: {error.strerror}.")
        version.content = submission.read(folder).content
        is_older = any(
            each.platform == version.platform and each.attempt > version.attempt for each in self.versions.values()
        )
        self.versions[version.number] = version
        if is_from_before:
            # The first release kept this very hand-in, perhaps with the instructor's mending.
            first = self.versions[min(self.versions)]
            first.platform, first.follows, version.follows, self._first_release = "", version.number, 0, ""
        if (is_older or is_from_before) and self.folder.is_dir():
            self._save()
        else:
            self.choose(version.number)
        return version.number

    def choose(self, number: int) -> None:
        """The folder must have been settled, since it is replaced."""
        if number not in self.versions:
            raise CourseError(f"There is no version {number}: choose one of {', '.join(map(str, self.versions))}.")
        self.graded, self.is_pending = number, True
        self._save()
        self._place()

    def receipt(self) -> dict:
        """What the platform has said of the graded version, and where it takes feedback."""
        origin = self.versions[self.graded]
        while not origin.platform and origin.follows:
            origin = self.versions[origin.follows]
        theirs = sorted((each for each in self.versions.values() if each.platform), key=lambda each: each.attempt)
        latest = theirs[-1] if theirs else origin
        return {
            **{key: getattr(origin, key) for key in ("platform", "time", "late", "received")},
            "is_only": len(theirs) < 2,
            "is_latest": origin is latest,
            "feedback": [latest.platform, *latest.addresses],
            "version": self.graded,
            "passed_over": [
                number for number, each in self.versions.items() if number > self.graded and each is not origin
            ],
        }


def _first_releases_digest(files: Submission, version: Version) -> str:
    receipt = {"version": 1, "late": version.late, "from_moodle": version.platform == moodle.NAME}
    return digest(
        receipt | {"left_out": files.fates, "problems": files.problems}, list(files.files), *files.files.values()
    )


def _exchange_time(stamp: bytes) -> str:
    from nbgrader.utils import parse_utc

    try:
        return str(parse_utc(stamp.decode().strip()).replace(tzinfo=UTC).isoformat())
    except (ValueError, OverflowError):
        return ""


def settled_students(course: Course, name: str) -> list[str]:
    """Those who have handed in, once any copying that a killed run left is finished."""
    present = set(course.students(name))
    for student in set(course.students()) - present:
        if (history := History(course, student, name)).is_pending:
            history.settle()
            present.add(student)
    return sorted(present)
