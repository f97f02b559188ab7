"""Simulated platforms: what an instructor downloads from each, and a checker that acts as its importer would.

The checkers follow the importers' documented rules and share no code with ours. Each returns the grades that an
upload sets, by student, and fails on anything that would be refused, skipped or erased.
"""

import csv
import io
import re
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(eq=False)
class Sample:
    """A sample student."""

    number: int
    first: str
    last: str

    @property
    def user(self):
        return f"u{self.number:04}"

    @property
    def email(self):
        return f"{self.user}@example.edu"


@dataclass
class Attempt:
    student: Sample
    content: bytes
    time: datetime
    late: bool
    number: int


@dataclass
class Platform:
    students: list
    # By assignment.
    attempts: dict = field(default_factory=dict)
    maximum: float = 20

    def hand_in(self, name, student, content, time, late=False):
        number = 90_000 + sum(map(len, self.attempts.values()))
        self.attempts.setdefault(name, []).append(Attempt(student, content, time, late, number))

    def latest(self, name):
        return {each.student: each for each in self.attempts.get(name, [])}


def encoded(rows, encoding="utf-8", **form):
    text = io.StringIO()
    csv.writer(text, **form).writerows(rows)
    return text.getvalue().encode(encoding)


def decoded(content, encoding="utf-8-sig", **form):
    header, *rows = csv.reader(io.StringIO(content.decode(encoding), newline=""), **form)
    assert {len(row) for row in rows} <= {len(header)}
    return header, rows


class Canvas(Platform):
    """With a semicolon and decimal commas."""

    def download(self, name):
        return {
            f"{(s.last + s.first).lower().replace(' ', '')}_{'LATE_' * each.late}"
            f"{5000 + s.number}_{each.number}_{name}.ipynb": each.content
            for s, each in self.latest(name).items()
        }

    def sheet(self, name):
        header = [
            "Student",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            "Essay (7)",
            f"{name} (8)",
            "Current Score",
        ]
        rows = [
            ["", "", "", "", "", "Manual Posting", "", ""],
            ["    Points Possible", "", "", "", "", "5,00", f"{self.maximum},00", "(read only)"],
        ]
        rows += [
            [f"{s.last}, {s.first}", 5000 + s.number, f"{s.number:06}", s.user, "A", "4,50", "", "90,00"]
            for s in self.students
        ]
        return encoded([header, *rows, ["Student, Test", 1, "", "a" * 40, "A", "", "", ""]], delimiter=";")

    def take(self, name, content):
        header, rows = decoded(content, delimiter=";")
        assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{name} (8)"]
        assert (rows[0][0].strip(), rows[0][-1]) == ("Points Possible", f"{self.maximum},00")
        assert all(re.fullmatch(r"EX|\d+(,\d+)?", row[-1]) for row in rows[1:]), "a blank cell erases a grade"
        by_id = {str(5000 + s.number): s for s in self.students}
        return {by_id[row[1]]: "EX" if row[-1] == "EX" else float(row[-1].replace(",", ".")) for row in rows[1:]}

    def feedback_for(self, name, file):
        user, number = [part for part in file.split("_") if part.isdigit()][:2]
        (student,) = [
            s for s, each in self.latest(name).items() if (5000 + s.number, each.number) == (int(user), int(number))
        ]
        return student


class Moodle(Platform):
    """In German."""

    HEADER = [
        "ID", "Vollständiger Name", "E-Mail-Adresse", "Status", "Bewertung", "Bestwertung",
        "Bewertung kann geändert werden", "Zuletzt geändert (Abgabe)",
        "Zuletzt geändert (Bewertung)", "Feedback als Kommentar",
    ]  # fmt: skip

    def participant(self, name, student):
        return 1000 * (1 + sum(map(ord, name))) + student.number

    def download(self, name):
        return {
            f"{s.first} {s.last}_{self.participant(name, s)}_assignsubmission_file/{name}.ipynb": each.content
            for s, each in self.latest(name).items()
        }

    def sheet(self, name):
        latest, rows = self.latest(name), []
        for s in self.students:
            time = f"Montag, {latest[s].time.day}. Februar {latest[s].time:%Y, %H:%M}" if s in latest else "-"
            who = [f"Teilnehmer/in{self.participant(name, s)}", f"{s.first} {s.last}", s.email]
            rows.append([*who, "Abgegeben", "", f"{self.maximum},00", "Ja", time, "-", "An old comment"])
        return encoded([self.HEADER, *rows], "utf-8-sig")

    def take(self, name, content):
        header, rows = decoded(content)
        assert content.startswith(b"\xef\xbb\xbf") and {self.HEADER[at] for at in (0, 4, 8)} <= set(header)
        assert self.HEADER[-1] not in header, "it would overwrite comments"
        by_id = {f"Teilnehmer/in{self.participant(name, s)}": s for s in self.students}
        assert all(re.fullmatch(r"\d+(,\d+)?", row[4]) and row[8] == "-" for row in rows)
        grades = {by_id[row[0]]: float(row[4].replace(",", ".")) for row in rows}
        assert max(grades.values(), default=0) <= self.maximum, "it would be skipped in silence"
        return grades

    def feedback_for(self, name, file):
        _, number, *plugin = file.partition("/")[0].split("_", 4)
        assert plugin[:2] == ["assignsubmission", "file"]
        (student,) = [s for s in self.students if self.participant(name, s) == int(number)]
        return student


class Blackboard(Platform):
    """The .xls form."""

    def download(self, name):
        members = {}
        for each in self.attempts[name]:
            s = each.student
            start = f"Home_work {name}_{s.user}_attempt_{each.time:%Y-%m-%d-%H-%M-%S}"
            members |= {f"{start}_{name}.ipynb": each.content, f"{start}.txt": f"Name: {s.first} {s.last} ({s.user})\n"}
        return members

    def header(self, name):
        who = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
        return [*who, "Essay [Total Pts: 5 Score] |7", f"{name} [Total Pts: {self.maximum} Score] |8"]

    def sheet(self, name):
        rows = [
            [s.last, s.first, s.user, f"{s.number:06}", "2027-01-09 10:00:00", "Yes", "4.50", "Needs Grading"]
            for s in self.students
        ]
        return encoded([self.header(name), *rows], "utf-16", delimiter="\t", quoting=csv.QUOTE_ALL)

    def take(self, name, content):
        header, rows = decoded(content, "utf-16", delimiter="\t")
        assert content.startswith(b"\xff\xfe") and header == [each for each in self.header(name) if "Essay" not in each]
        by_user = {s.user: s for s in self.students}
        return {by_user[row[2]]: float(row[-1]) for row in rows}


class Brightspace(Platform):
    def download(self, name):
        members = {"index.html": "<html>"}
        for each in self.attempts[name]:
            s, time = each.student, each.time
            when = f"{time:%b} {time.day}, {time.year} {int(f'{time:%I}')}{time:%M %p}"
            members[f"{7000 + s.number}-{len(name)} - {s.first} {s.last} - {when}/{name}.ipynb"] = each.content
        return members

    def column(self, name):
        return f"{name} Points Grade <Numeric MaxPoints:{self.maximum} Weight:10>"

    def sheet(self, name):
        header = [
            "OrgDefinedId",
            "Username",
            "Last Name",
            "First Name",
            "Email",
            self.column("Essay"),
            self.column(name),
        ]
        rows = [[f"#{s.number:06}", f"#{s.user}", s.last, s.first, s.email, "4.5", "", "#"] for s in self.students]
        return encoded([[*header, "End-of-Line Indicator"], *rows])

    def take(self, name, content):
        header, rows = decoded(content)
        assert header == ["OrgDefinedId", "Username", self.column(name), "End-of-Line Indicator"]
        assert {row[-1] for row in rows} <= {"#"}
        by_id = {f"#{s.number:06}": s for s in self.students}
        return {by_id[row[0]]: float(row[2]) for row in rows}


PLATFORMS = {"canvas": Canvas, "moodle": Moodle, "blackboard": Blackboard, "brightspace": Brightspace}
