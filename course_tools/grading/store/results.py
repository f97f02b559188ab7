"""What each person has earned now: the one source of the tables, the feedback, the reports and the uploads."""

import functools
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from course_lib._files import digest
from course_lib._scoring.assignment import Assignment
from course_tools import nbgrader_compat as db
from course_tools.grading.store.gradebook import MODEL, Book, Entry
from course_tools.grading.store.ids import TypedIds
from course_tools.grading.store.record import Record
from course_tools.project import Course, CourseError
from course_tools.term import settings
from course_tools.term.people import People
from course_tools.term.person import Person, words
from course_tools.term.platforms import canvas, moodle
from course_tools.term.tables import number


@dataclass(frozen=True, slots=True)
class Points:
    # None while it waits for a person.
    earned: float | None
    possible: float
    hint: str = ""
    by_hand: bool = False
    # Whether a test ran, and passed.
    passed: bool = False


@dataclass(slots=True)
class Result:
    student: str
    name: str
    # The name in submitted/ of the work that counts, or "" if there is none.
    filed: str
    record: Record
    # These two are by cell.
    points: dict[str, Points]
    comments: dict[str, str] = field(default_factory=dict)
    # Why a person must look, and what else is worth knowing.
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # The same person in every assignment. It differs from `student` only in work graded by the first release.
    person: str = ""
    # A fingerprint of the different hand-ins of this person or group, if there are several.
    rivals: str = ""
    due: datetime | None = None
    days_late: int = 0
    penalty: float = 0
    excused: bool = False

    @property
    def status(self) -> str:
        if self.excused or not self.filed:
            return "excused" if self.excused else "missing"
        return "review" if self.doubts else "repaired" if self.record.repairs else "graded"

    @property
    def earned(self) -> float | None:
        """Before any penalty."""
        earned = [each.earned for each in self.points.values() if each.earned is not None]
        return max(sum(earned), 0) if earned or self.record.scored else None

    @property
    def score(self) -> float | None:
        return None if (earned := self.earned) is None else max(earned - self.penalty, 0)

    @property
    def max_score(self) -> float:
        return sum(each.possible for each in self.points.values())

    @property
    def to_mark(self) -> float:
        return sum(each.possible for each in self.points.values() if each.earned is None) if self.filed else 0

    @property
    def is_final(self) -> bool:
        return self.status in ("graded", "repaired") and all(each.earned is not None for each in self.points.values())

    @property
    def notes(self) -> list[str]:
        return self.doubts + self.record.repairs + self.remarks


class Results:
    """Of one assignment: a Result for each hand-in, and for each other person on the roster."""

    def __init__(self, course: Course, assignment: Assignment, book: Book, people: People | None = None) -> None:
        self.course, self.assignment, self._book, self.people = course, assignment, book, people or People(course)
        self.settings, self._name = settings.read(course.root), assignment.name
        self.rules = self.settings.rules(self._name)
        self._possible = {name: slot.points for name, slot in assignment.questions.items()}
        self._model = book.record(self._name, MODEL)
        graded = book.entries(self._name)
        self.entries = {
            each: graded[each]
            for each in course.students(self._name)
            if each in graded and graded[each].record.notebook
        }
        self.owners = self.people.owners(self._name, list(self.entries))
        self._extensions = {self._meant(each, "extensions"): time for each, time in self.rules.extensions.items()}
        self._excused = {self._meant(each, "excused") for each in self.rules.excused}

    def _meant(self, text: str, key: str) -> str:
        """The person whom course.toml names. Without a roster, they may be yet to hand in."""
        if (person := self.people.known.called(text)) or not self.people.roster.people:
            return person.student if person else text
        near = [each.student for each in self.people.known.nearest(text)]
        remedy = f"did you mean {near[0]!r}?" if near else "write their `student` from roster.csv."
        raise CourseError(
            f"In course.toml, `assignments.{self._name}.{key}` names {text!r}, who is not on the roster: {remedy}"
        )

    @functools.cached_property
    def all(self) -> list[Result]:
        hand_ins, members = defaultdict(list), defaultdict(list)
        for filed, owner in self.owners.items():
            hand_ins[self._unit(owner or filed)].append(filed)
        for student in self.people.roster.people:
            members[self._unit(student)].append(student)
        found = [result for unit in hand_ins | members for result in self._of_unit(hand_ins[unit], members[unit])]
        return sorted(found, key=lambda result: result.student)

    def of(self, student: str) -> Result:
        """By any name that the instructor may know the student under."""
        meant = self.people.known.called(student)
        for key, wanted in (("student", student), ("filed", student), ("person", meant and meant.student)):
            if found := next((each for each in self.all if wanted and getattr(each, key) == wanted), None):
                return found
        near = "".join(f", such as {each.student!r}" for each in self.people.known.nearest(student)[:1])
        raise CourseError(f"{self._name} has no student {student!r}: name one from its grades.csv{near}.")

    def absent(self, person: str) -> Result:
        return self._of(person, "", [])

    def for_folder(self, filed: str) -> Result:
        """The result that goes back to whoever handed this in."""
        return next(self._by[key] for key in (self.owners[filed], filed, self._unit(filed)) if key in self._by)

    @functools.cached_property
    def _by(self) -> dict[object, Result]:
        return {key: each for each in self.all for key in (self._unit(each.person), each.person or each.student)}

    @functools.cached_property
    def _typed_ids(self) -> TypedIds:
        typed = {filed: entry.record.typed_id for filed, entry in self.entries.items()}
        return TypedIds(self.people, typed, lambda student: self._unit(self.owners.get(student) or student))

    def _unit(self, student: str) -> tuple[str, str]:
        group = self.people.group_of(student, self._name) if self.rules.groups else ""
        return ("group", group) if group else ("person", student)

    def _of_unit(self, hand_ins: list[str], members: list[str]) -> list[Result]:
        """One person, or a group. Of their hand-ins one counts, and which is never guessed."""
        works = {self.entries[each].record.work or each for each in hand_ins}
        rivals = digest(sorted(works)) if len(works) > 1 else ""
        chosen = [each for each in hand_ins if rivals and self.entries[each].record.accepted.get("over") == rivals]
        # Of identical copies, the one that has been marked.
        marks = {each: sum(grade.is_marked for grade in self.entries[each].grades.values()) for each in hand_ins}
        counting = chosen[0] if chosen else max(hand_ins, key=marks.__getitem__, default="")
        own: dict[str, list[str]] = {member: [] for member in members}
        for filed in sorted(hand_ins, key=lambda each: self.owners[each] != each):
            # A folder with a group's name is no student.
            if self.owners[filed] or not members:
                own.setdefault(self.owners[filed] or filed, []).append(filed)
        is_open = bool(rivals and not chosen)
        results = [
            self._of(person, filed[0] if filed and is_open else counting, filed) for person, filed in own.items()
        ]
        if is_open:
            shown = {result.filed for result in results}
            results += [replace(self._of(each, each, [each]), person="") for each in hand_ins if each not in shown]
        for result in results:
            result.rivals = rivals
            if is_open:
                result.doubts.append(
                    f"One person or group has different hand-ins ({', '.join(hand_ins)}): "
                    "`course accept` the one that counts."
                    + " If this is no group work, set `groups = false` for it in course.toml."
                    * (len(members) > 1)
                )
        return results

    def _of(self, person: str, filed: str, own: list[str]) -> Result:
        student = filed if filed in own and filed in self.people.from_first_release else person
        points = {name: Points(None, possible) for name, possible in self._possible.items()}
        result = Result(student, self.people.name_of(person), filed, Record(), points, person=person)
        result.excused, result.due = person in self._excused, self._extensions.get(person, self.rules.due)
        if not filed:
            result.remarks.append("Nothing was handed in.")
            return result
        entry = self.entries[filed]
        result.record, result.doubts, result.remarks = (
            entry.record,
            list(entry.record.doubts),
            list(entry.record.remarks),
        )
        self._add_marks(result, entry)
        self._add_lateness(result, entry)
        if filed != student:
            result.remarks.append(f"Handed in as {filed}" + ("." if filed in own else ", for the group."))
        if not self.people.group_of(filed, self._name) and (doubt := self._who(filed)):
            result.doubts.append(doubt)
        if entry.record.typed_id:
            doubts, remarks = self._typed_ids.verdict(filed)
            result.doubts += doubts
            result.remarks += remarks
        accepted = entry.record.accepted
        if accepted and entry.record.work in (accepted["work"], ""):
            result.doubts = [doubt for doubt in result.doubts if doubt.partition(":")[0] not in accepted["doubts"]]
            result.remarks.append("Accepted as it stands.")
            if not entry.record.scored and not result.doubts:
                result.points = {name: replace(each, earned=each.earned or 0) for name, each in result.points.items()}
        return result

    def _who(self, filed: str) -> str:
        is_unsigned = self.people.filed[filed] == Person(filed) and "".join(words(self._name)) in "".join(words(filed))
        if self.owners[filed] and not (is_unsigned and self.owners[filed] == filed and not self.people.roster.people):
            return ""
        near = [
            each for each in self.people.known.nearest(self.people.name_of(filed) or filed) if each.student != filed
        ]
        listed = ", ".join(f"{each.student} ({each.name})" if each.name else each.student for each in near)
        why = (
            "It is not clear which row of the roster this is"
            if self.people.roster.people
            else "The name does not say who this is"
        )
        command = f'course accept {self._name} "{filed}" --as STUDENT'
        advice = f"say who with `{command}`, or leave out `--as` for somebody who is on no list."
        return f"{why}: {advice}" + f" Nearest: {listed}." * bool(near)

    def _add_marks(self, result: Result, entry: Entry) -> None:
        record, broken = entry.record, []
        if not record.fingerprint and not record.doubts:
            result.doubts.append(f"Its grade is not up to date: run `course grade {self._name}`.")
        for name in self._possible.keys() & entry.grades.keys():
            grade = entry.grades[name]
            earned = None if entry.is_outdated(name) else grade.score
            hint, passed = record.hints.get(name, ""), grade.auto is not None and name not in record.hints
            result.points[name] = Points(earned, self._possible[name], hint, grade.manual is not None, passed)
        for name in self._possible if record.outdated or self._model.hints else ():
            if entry.is_outdated(name):
                is_same = (
                    record.outdated[name]["answer"] and record.outdated[name]["answer"][0] == record.answers[name][0]
                )
                what = (
                    "The result of"
                    if is_same and self.assignment.questions[name].is_test
                    else "The answer or the points of"
                )
                result.doubts.append(
                    f"{what} `{name}` changed after it was marked {number(entry.grades[name].score)}: "
                    "confirm the mark or change it, in `course mark`."
                )
            elif name in self._model.hints and result.points[name].earned == 0 and not result.points[name].by_hand:
                broken.append(f"`{name}`")
        if broken:
            result.doubts.append(f"The solution itself fails {', '.join(broken)}: mend that in solutions/.")
        if entry.flagged:
            result.doubts.append("Flagged in Formgrader.")
        result.comments = {cell: text for cell, text in entry.comments.items() if not entry.is_held(cell)}
        held = [cell for cell in entry.comments if cell not in result.comments]
        result.remarks += [f"The comment on `{cell}` is about an earlier answer, and waits." for cell in held]
        if record.regraded:
            before, after = (number(each) or "none" for each in record.regraded)
            result.remarks.append(f"The automatic points changed from {before} to {after}.")
        result.remarks += [
            f"`{name}` has left the assignment; its mark is kept but not counted." for name in record.retired
        ]
        if later := record.receipt.get("passed_over"):
            result.remarks.append(
                f"Version {record.receipt['version']} is graded, though version {later[-1]} came later: "
                "see `course versions`."
            )

    def _add_lateness(self, result: Result, entry: Entry) -> None:
        """Points are taken off by one rule only, and only for a time that is known."""
        receipt, rule, due = entry.record.receipt, self.settings.late, result.due
        time = self._handed_in_at(result, entry) if due else None
        if due and time:
            result.days_late = rule.days(time, due)
            result.penalty = result.days_late * rule.per_day * result.max_score
        elif not due:
            result.penalty = entry.penalty or 0
        result.penalty = 0 if result.excused else round(min(result.penalty, result.earned or 0), 6)
        if result.days_late or entry.record.late or (entry.is_late and not due):
            days = f"{result.days_late} day{'s' * (result.days_late > 1)} " * bool(result.days_late)
            taken = f": {number(result.penalty)} points taken off." if result.penalty else "."
            result.remarks.append(f"Handed in {days}late{taken}")
        if (rule.per_day and due and not time) or (entry.record.late and "LateSubmissionPlugin" in self.course.config):
            if receipt.get("platform") == canvas.NAME:
                result.remarks += [
                    "Nothing is taken off here, since Canvas applies its own late policy."
                ] * entry.record.late
            else:
                source = " Moodle's worksheet has it." * (receipt.get("platform") == moodle.NAME)
                result.remarks.append(f"The time of handing in is not known, so nothing is taken off.{source}")

    def _handed_in_at(self, result: Result, entry: Entry) -> datetime | None:
        receipt = entry.record.receipt
        if receipt.get("time"):
            return datetime.fromisoformat(receipt["time"])
        known = [
            self.people.times[each]
            for each in self.people.ids_of(entry.student, self._name)
            if each in self.people.times
        ]
        if receipt.get("platform") != moodle.NAME or not known or not receipt["is_latest"] or not result.due:
            return None
        time, noted = map(datetime.fromisoformat, known[0])
        time, received = time.replace(tzinfo=result.due.tzinfo), datetime.fromisoformat(receipt["received"])
        if received < time <= datetime.now(UTC):
            result.doubts.append(
                "Moodle has a later hand-in than the one that is graded: download the submissions again."
            )
            return None
        # A worksheet from before a resubmission has the time of the earlier one.
        return time if receipt["is_only"] or noted >= received else None

    def accept(self, result: Result, work: str) -> None:
        """End a review with the score as it stands, for as long as the files have the fingerprint `work`."""
        with self._book.changing():
            for entry in self.entries.values():
                if result.rivals and entry.record.accepted.get("over") == result.rivals:
                    record = self._book.record(self._name, entry.student)
                    record.accepted["over"] = ""
                    self._book.put_record(self._name, entry.student, record)
            record = self._book.record(self._name, result.filed)
            earlier = record.accepted["doubts"] if record.accepted.get("work") == work else []
            # What follows the colon is advice, which may change.
            doubts = {doubt.partition(":")[0] for doubt in result.doubts if not doubt.startswith("Flagged")}
            record.accepted = {"work": work, "doubts": sorted({*earlier, *doubts}), "over": result.rivals}
            self._book.put_record(self._name, result.filed, record)
            self._book.update(db.SUBMITTED, self.entries[result.filed].id, flagged=False)
