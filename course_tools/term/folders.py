"""Whose a file is, in a folder or zip that no platform of ours has named. Where that would be a guess, it asks."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from course_tools.project import CourseError
from course_tools.term.person import Person
from course_tools.term.platforms.common import Download, HandIn, Placed

# No one student hands in more copies of a notebook.
_MOST_COPIES = 5
_SOLUTIONS = re.compile(r"(sample.?|model.?)?solutions|musterl(ö|oe|o)sung(en)?", re.IGNORECASE)
# What a student might hand in as their work, rightly or not.
_WORK = re.compile(r"\.ipynb|\.(zip|rar|7z|pdf|html?|docx?|py|json)$", re.IGNORECASE)

# Each file's number, and the parts of its path below some folder.
Files = dict[int, tuple[str, ...]]


def stem(name: str) -> str:
    return re.sub(r"(\.ipynb)*\.[A-Za-z0-9]{1,5}$", "", name, flags=re.IGNORECASE)


@dataclass
class Folders:
    download: Download
    # The student whom the name of a file or a folder gives.
    recognise: Callable[[str], str | None]
    # Whether a notebook could be this assignment.
    is_of_it: Callable[[int], bool]

    def place(self, files: Files, student: str | None = None, level: int | None = None) -> dict[int, Placed]:
        """All as one `student`'s, or by the name at this `level` of each path, or else by what the names say."""
        if student is not None:
            return self._own(self.recognise(student) or student, files)
        if level is not None:
            return self._at_level(files, level)
        around = next(filter(None, map(self.recognise, reversed(self.download.names))), None)
        if around and self._recognised(files) <= {around} and len(self._units(files)) < 2:
            return self._own(around, files)
        return self._class(files, self.download.names[-1], 1)

    def _own(self, student: str, files: Files) -> dict[int, Placed]:
        # nbgrader's own layout has a folder for the assignment inside the student's.
        name, hand_in = self.download.assignment, HandIn(Person(student))
        return {
            at: Placed(hand_in, PurePosixPath(*parts[parts[0] == name and len(parts) > 1 :]))
            for at, parts in files.items()
        }

    def _loose(self, at: int, name: str) -> dict[int, Placed]:
        # A notebook that is named after its student is no accident to be noted.
        own = f"{self.download.assignment}.ipynb" if name == f"{stem(name)}.ipynb" else name
        return self._own(self.recognise(stem(name)) or stem(name), {at: (own,)})

    def _at_level(self, files: Files, level: int) -> dict[int, Placed]:
        placed: dict[int, Placed] = {}
        for at, parts in files.items():
            if len(parts) > level:
                placed |= self._own(self.recognise(parts[level - 1]) or parts[level - 1], {at: parts[level:]})
            elif _WORK.search(parts[-1]):
                placed |= self._loose(at, parts[-1])
        return placed

    def _recognised(self, files: Files) -> set[str]:
        names = {name for *above, file in files.values() if _WORK.search(file) for name in (*above, stem(file))}
        return set(filter(None, map(self.recognise, names)))

    def _units(self, files: Files) -> set[str]:
        """The names under a folder that could each be a student with a notebook. That of a folder ends in a slash."""
        notebooks = {at: parts for at, parts in files.items() if ".ipynb" in parts[-1].lower()}
        named = {}
        for at, (*above, file) in notebooks.items():
            names = [*(f"{each}/" for each in above), stem(file)]
            if ".ipynb_checkpoints" not in above and (
                name := next((each for each in names if not self.download.is_nameless(each)), None)
            ):
                named[at] = name
        # Somebody who hands in their whole folder has the chapters in it too.
        return {name for at, name in named.items() if len(set(named.values())) == 1 or self.is_of_it(at)}

    def _class(self, files: Files, name: str, level: int) -> dict[int, Placed]:
        """A folder in which each subfolder and each loose file is a student's, unless it is more of the class."""
        loose = {at: parts[0] for at, parts in files.items() if len(parts) == 1}
        folders: dict[str, Files] = defaultdict(dict)
        for at, parts in files.items():
            if len(parts) > 1 and parts[0] != ".ipynb_checkpoints":
                folders[parts[0]][at] = parts[1:]
        work = {at: file for at, file in loose.items() if _WORK.search(file)}
        nameless = {at for at, file in work.items() if self.download.is_nameless(stem(file))}
        unsigned = [at for at in nameless if ".ipynb" in work[at].lower()]
        is_unclear = unsigned and len(work) <= _MOST_COPIES and not self._recognised(files)
        if is_unclear and sum(unit.endswith("/") for unit in self._units(files)) < 2:
            raise _question(name, level, sorted({*map(stem, work.values())}), alone=level == 1)

        placed: dict[int, Placed] = {}
        for at, file in work.items():
            if at not in nameless or at in unsigned:
                placed |= self._loose(at, file)
        is_alone = len(folders) == 1 and not placed
        for folder, inside in folders.items():
            if len(folders) == 1 or not _SOLUTIONS.fullmatch(folder):
                placed |= self._folder(folder, inside, level, is_alone)
        students = {each.hand_in.who.student for each in placed.values()}
        for at, file in loose.items():
            student = self.recognise(stem(file)) or stem(file)
            if at not in placed and (student in students or (len(students) == 1 and level > 1 and not folders)):
                placed |= self._own(student if student in students else min(students), {at: (file,)})
        return placed

    def _folder(self, name: str, files: Files, level: int, is_alone: bool) -> dict[int, Placed]:
        if student := self.recognise(name):
            return self._own(student, files)
        units = self._units(files)
        is_nameless = self.download.is_nameless(name)
        if self._recognised(files) or len(units) > _MOST_COPIES or (is_nameless and (units or is_alone)):
            return self._class(files, name, level + 1)
        folders = [unit for unit in units if unit.endswith("/")]
        if len(folders) > 1 or (is_alone and (len(units) > 1 or folders)):
            raise _question(name, level + 1, sorted(unit.rstrip("/") for unit in units), alone=False)
        return self._own(name, files)


def _question(name: str, level: int, several: list[str], alone: bool) -> CourseError:
    one = "`--student STUDENT`" if alone else f"`--level {level - 1}`, or `--student STUDENT` to say who"
    return CourseError(
        f"Nothing was written, since {name!r} can be read in two ways:\n"
        f"  as the work of one student: add {one}\n"
        f"  as a class, with {', '.join(map(repr, several))} as students: add `--level {level}`\n"
        "With a roster (`course roster FILE`), names that it lists need no such help."
    )
