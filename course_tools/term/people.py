"""Who is who through the term: under which name a hand-in is filed, and for whom it counts.

submitted/.people.json keeps what the platforms have said of each name that is filed. A folder is never renamed, so
what is learnt later, from a roster or from names that are revealed, ties it to its person when results are read.
"""

import functools
import json
import re
from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime

from course_lib._files import digest
from course_tools.project import Course, CourseError, read_stored, write_stored
from course_tools.term import roster
from course_tools.term.person import FILLER, Directory, Person, as_folder, words

_VERSION = 1
FIRST_RECEIPT = ".received.json"


class People:
    def __init__(self, course: Course) -> None:
        self._course, self._path = course, course.directory("submitted") / ".people.json"
        stored = read_stored(self._path, _VERSION) or self._from_first_release()
        self.roster = Directory(roster.load(course.root))
        present = dict.fromkeys(course.students())
        # In the order of first filing. The exchange and the instructor make folders too.
        self.filed = {each["student"]: _person(each) for each in stored["filed"] if each["student"] in present}
        self.filed |= {student: Person(student) for student in present if student not in self.filed}
        # For each student and assignment, the ids under which the work came.
        self._came: dict[str, dict[str, list[str]]] = stored.get("came", {})
        # What the instructor has said, by "STUDENT" or "STUDENT/ASSIGNMENT".
        self._links: dict[str, str] = stored.get("links", {})
        # By platform id: when the work was handed in, and when a sheet said so.
        self.times: dict[str, list[str]] = stored.get("times", {})
        # By assignment and student.
        self._grouped: dict[str, dict[str, str]] = stored.get("groups", {})
        self.from_first_release: list[str] = stored.get("from_first_release", [])

    def save(self) -> None:
        filed = [{key: value for key, value in asdict(each).items() if value} for each in self.filed.values()]
        facts = {"came": self._came, "links": self._links, "times": self.times, "groups": self._grouped}
        write_stored(self._path, _VERSION, filed=filed, from_first_release=self.from_first_release, **facts)

    def _from_first_release(self) -> dict:
        """It kept nothing but the names of the folders, which end in Canvas's or Moodle's number."""
        filed, came, students = [], {}, self._course.students()
        numbers = Counter(student.rpartition("_")[2] for student in students)
        for student in students:
            folders = (self._course.folder("submitted", student, name) for name in self._course.assignments())
            receipts = {each.name: each / FIRST_RECEIPT for each in folders if (each / FIRST_RECEIPT).is_file()}
            if not receipts or not (parts := re.fullmatch(r"(.+)_([1-9]\d*)", student)):
                continue
            if any(json.loads(path.read_bytes()).get("from_moodle") for path in receipts.values()):
                facts: dict = {"platform_ids": [f"moodle:{parts[2]}"]}
            else:
                # A number that several folders have is a changed name, or no id at all.
                facts = {"platform_ids": [f"canvas:{parts[2]}"]} if numbers[parts[2]] == 1 else {"id": parts[2]}
            filed.append({"student": student, "name": "" if parts[1] == "Participant" else parts[1], **facts})
            came[student] = dict.fromkeys(receipts, facts.get("platform_ids", []))
        filed.sort(key=lambda each: min(came[each["student"]]))
        return {"filed": filed, "came": came, "from_first_release": [each["student"] for each in filed]}

    @functools.cached_property
    def _namesakes(self) -> Directory:
        return Directory(self.filed.values())

    @functools.cached_property
    def known(self) -> Directory:
        """The class: the roster, or without one, those who have handed something in."""
        if self.roster.people:
            return Directory(self._with_learnt_ids(row) for row in self.roster.people.values())
        return Directory(each for student, each in self.filed.items() if self._first_of(student) == student)

    def _with_learnt_ids(self, row: Person) -> Person:
        learnt = self.filed.get(row.student, row)
        return row if row.contradicts(learnt) else row.updated(Person(platform_ids=learnt.platform_ids))

    def _first_of(self, student: str) -> str | None:
        """Without a roster: the first name of the person who is filed as `student`, or None if that is in doubt."""
        if student in self._links:
            return self._links[student]
        who = self.filed[student]
        rivals = [each for each in self._namesakes.named(who.name) if each.ids_of("moodle")]
        rivals.sort(key=lambda each: self._order[each.student])
        if len(rivals) < 2 or not who.ids_of("moodle") or rivals[0] == who:
            return student
        handed_in = Counter(name for each in rivals for name in self._came.get(each.student, ()))
        if max(handed_in.values(), default=0) <= 1:
            return rivals[0].student
        mine = self._came.get(student, {}).keys()
        return (
            student
            if all(mine & self._came.get(each.student, {}).keys() for each in rivals[: rivals.index(who)])
            else None
        )

    @functools.cached_property
    def _order(self) -> dict[str, int]:
        return {student: at for at, student in enumerate(self.filed)}

    def owners(self, name: str, students: list[str]) -> dict[str, str | None]:
        """For each name that an assignment's work is filed under, the person. None where nobody can tell."""
        strangers = [self.filed[each] for each in students if each not in self.roster.people]
        if self.roster.people:
            rows = [self.roster.people[each] for each in students if each in self.roster.people]
            found = self.known.find_all([self._without_group(each) for each in strangers] + rows)
            owners = {who.student: row.student if row else None for who, row in zip(strangers, found, strict=False)}
        else:
            owners = {who.student: self._first_of(who.student) for who in strangers}
        return {
            each: self._links.get(f"{each}/{name}") or self._links.get(each) or owners.get(each, each)
            for each in students
        }

    def group_of(self, student: str, name: str) -> str:
        """In an assignment, the group of a person, or the one that a folder is named after."""
        groups = self._grouped.get(name, {})
        if student in self.roster.people:
            return groups.get(student, "")
        called = words(self.name_of(student) or student)
        return next((group for group in set(groups.values()) if words(group) == called), "")

    def keep_groups(self, name: str, anew: bool = False) -> None:
        """An assignment keeps the groups with which it was first graded, since teams change during a term."""
        if self.roster.people and (anew or name not in self._grouped):
            self._grouped[name] = self._listed_groups()
            self.save()

    def is_regrouped(self, name: str) -> bool:
        return self._grouped.get(name, {}) != self._listed_groups()

    def _listed_groups(self) -> dict[str, str]:
        return {student: row.group for student, row in self.roster.people.items() if row.group}

    @functools.cached_property
    def _groups(self) -> set[str]:
        every = (self._listed_groups(), *self._grouped.values())
        return {" ".join(words(group)) for groups in every for group in set(groups.values())}

    def _without_group(self, who: Person) -> Person:
        """Moodle writes "Group-Jane Doe", and a name can hold a hyphen too."""
        for hyphen in re.finditer("-", who.name):
            if " ".join(words(who.name[: hyphen.start()])) in self._groups:
                return replace(who, name=who.name[hyphen.end() :])
        return who

    def first_names(self) -> list[Person]:
        """Each person who is filed, under their first name, with all that is known under their later ones."""
        people: dict[str, Person] = {}
        for student, who in self.filed.items():
            first = self._first_of(student) or student
            people[first] = people.get(first, replace(self.filed.get(first, who), student=first)).updated(who)
        return list(people.values())

    def name_of(self, student: str) -> str:
        return (self.roster.people.get(student) or self.filed.get(student) or Person()).name

    def recognise(self, text: str, filler: frozenset[str] = FILLER) -> str | None:
        """The student whom the name of a file or a folder gives."""
        if text in self.filed and (not self.roster.people or self.filed[text].platform_ids):
            return text
        if self.roster.people:
            return row.student if (row := self.known.in_file_name(text, filler)) else None
        named = self.known.named(text)
        return named[0].student if len(named) == 1 else None

    def identify(self, people: list[Person], name: str) -> list[str | None]:
        """For each of these different people in a download or a sheet, the student that they already are."""
        owners = self.owners(name, self._course.students(name))
        students = []
        for who, row in zip(people, self.known.find_all(list(map(self._without_group, people))), strict=True):
            same = [each.student for each in self._namesakes.sharing_an_id(who)]
            if who == Person(who.student):
                student = who.student if who.student in self.filed or who.student in self.roster.people else None
            elif listed := self.roster.sharing_an_id(who):
                student = listed[0].student
            elif same:
                student = self.owners(name, same[:1])[same[0]] or same[0]
            elif row and not self._came_as_another(row.student, who, name, owners) and self._is_comparable(row, who):
                student = row.student
            else:
                # A folder that is named after a user name, as the exchange's are.
                student = who.username if self.filed.get(who.username) == Person(who.username) else None
            students.append(student)
        return students

    def _is_comparable(self, row: Person, who: Person) -> bool:
        """Without a roster, the same name on two platforms proves nothing."""
        kinds = [{each.partition(":")[0] for each in person.platform_ids} for person in (row, who)]
        return bool(self.roster.people or not all(kinds) or kinds[0] & kinds[1])

    def _came_as_another(self, student: str, who: Person, name: str, owners: dict[str, str | None]) -> bool:
        """Whether Moodle knows this student by another number in this very assignment, which makes `who` a namesake."""
        folders = [each for each, owner in owners.items() if owner == student] if who.ids_of("moodle") else []
        return any(each.startswith("moodle:") for folder in folders for each in self.ids_of(folder, name))

    def file(self, people: list[Person], name: str) -> list[str]:
        """The folder for the work of each of these different people. Nothing is written until `save`."""
        owners = self.owners(name, self._course.students(name))
        folder_of = {owner: each for each, owner in owners.items()} | {each: each for each in owners}
        taken = {each.casefold() for each in (*self.filed, *self.roster.people)}
        folders = []
        for who, student in zip(people, self.identify(people, name), strict=True):
            here = [each.student for each in self._namesakes.sharing_an_id(who) if each.student in owners]
            folder = here[0] if here else folder_of.get(student, student) if student else self._new(who, taken)
            folders.append(folder)
        for who, folder in zip(people, folders, strict=True):
            self.filed[folder] = self.filed.get(folder, Person(folder)).updated(who)
            came = self._came.setdefault(folder, {})
            came[name] = sorted({*came.get(name, ()), *who.platform_ids})
        for cached in ("known", "_namesakes", "_order"):
            vars(self).pop(cached, None)
        return folders

    @staticmethod
    def _new(who: Person, taken: set[str]) -> str:
        """It depends only on the name if it can, so that the same file finds the same folder again."""
        folder = as_folder(who.student)
        is_plain = who == Person(who.student)
        if folder.casefold() in taken or (is_plain and folder != who.student):
            folder += f" ({digest(asdict(who))[:4]})"
        taken.add(folder.casefold())
        return folder

    def link(self, student: str, name: str, person: str) -> str:
        """Take the instructor's word for whose work is filed as `student`."""
        if not (found := self.known.called(person)):
            raise CourseError(
                f"Nobody is called {person!r}: name a `student` of {roster.FILE}, or add them to it first."
            )
        # A name like "homework" may be somebody else's next time.
        self._links[student if self.filed[student].platform_ids else f"{student}/{name}"] = found.student
        vars(self).pop("known", None)
        return found.student

    def ids_of(self, student: str, name: str) -> list[str]:
        """The platform ids under which a folder's work for an assignment came."""
        return self._came.get(student, {}).get(name, [])

    def note_times(self, times: dict[str, datetime]) -> None:
        now = datetime.now(UTC).isoformat()
        for key, time in times.items():
            # An older sheet does not undo what a newer one has said.
            if key not in self.times or self.times[key][0] <= time.isoformat():
                self.times[key] = [time.isoformat(), now]


def _person(stored: dict) -> Person:
    return replace(Person(**stored), platform_ids=tuple(stored.get("platform_ids", ())))
