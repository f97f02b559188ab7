"""A simulated class goes through a term on one platform. What each deserves follows from how their work was made."""

import csv
import json
import random
import zipfile
from datetime import datetime, timedelta

from grading.courses import Course, as_bytes, multiplying, write_zip
from term.platforms import PLATFORMS, Sample

from course_tools.grading import batch, sheets
from course_tools.term import roster

# Each has two questions of 2 points, and a written one of 4.
ASSIGNMENTS = {"first": (2, 3), "second": (4, 5), "third": (6, 7)}
WEIGHTS = {"first": 1, "second": 2, "third": 1}
DUE = datetime(2026, 2, 10, 23, 59)
EVENTS = ["late", "resubmits", "damaged", "missing", "within the grace", "extension", "excused", "none", "none"]
SYLLABLES = ["ba", "ce", "di", "fo", "gu", "ké", "li", "mo", "nü", "pa"]


def samples(size):
    """The first two are namesakes."""
    students = [Sample(n, "Sample", "".join(SYLLABLES[int(digit)] for digit in f"{n:03}").title()) for n in range(size)]
    students[1].last = students[0].last
    return students


def event(student, name):
    return EVENTS[(student.number + 4 * list(ASSIGNMENTS).index(name)) % len(EVENTS)] if student.number > 2 else "none"


class Term:
    def __init__(self, root, platform, size):
        self.rng, self.students, self.kind = random.Random(size), samples(size), platform
        self.platform, self.course = PLATFORMS[platform](self.students), Course(root)
        self.views = {name: self.course.another(name, multiplying(*factors)) for name, factors in ASSIGNMENTS.items()}
        rules = ["[late]\nper_day = 0.125\ngrace_minutes = 15"]
        for name in ASSIGNMENTS:
            extended, excused = (
                [s.user for s in self.students if event(s, name) == each] for each in ("extension", "excused")
            )
            extensions = ", ".join(f"{user} = {(DUE + timedelta(days=3)).isoformat()}+01:00" for user in extended)
            rules.append(f"[assignments.{name}]\ndue = {DUE.isoformat()}+01:00\nweight = {WEIGHTS[name]}")
            rules.append(f"extensions = {{ {extensions} }}\nexcused = {json.dumps(excused)}")
        (root / "course.toml").write_text("\n".join(rules), encoding="utf-8")
        self.deserved = {name: {} for name in ASSIGNMENTS}

    def work(self, name, student):
        """A notebook, and its automatic points."""
        right = {k: self.rng.random() < 0.7 for k in ASSIGNMENTS[name]}
        answers = {
            f"times_{k}": f"def times_{k}(x):\n    return {k + (not is_right)} * x" for k, is_right in right.items()
        }
        return as_bytes(self.views[name].answered(answers, why=f"Answer {self.rng.random()}")), 2 * sum(right.values())

    def sheet(self, name):
        (path := self.course.root / "sheet.csv").write_bytes(self.platform.sheet(name))
        return path

    def download_and_grade(self, name):
        path = write_zip(self.course.root / "download.zip", self.platform.download(name))
        return batch.grade(self.course.root, name, path)

    def run(self):
        """Returns where the grades are not those deserved."""
        sheets.read_roster(self.course.root, self.sheet("first"))
        self.filed = {s: row.student for s, row in zip(self.students, roster.load(self.course.root), strict=True)}
        wrong = []
        for name in ASSIGNMENTS:
            wrong += self.assignment(name)
            self.students[2].last += "-Changed"
        return wrong + self.totals()

    def assignment(self, name):
        root, platform, points, times = self.course.root, self.platform, {}, {}
        delays = {
            "late": timedelta(hours=30),
            "within the grace": timedelta(minutes=10),
            "extension": timedelta(days=2),
        }
        for s in (s for s in self.students if event(s, name) not in ("missing", "excused")):
            (content, points[s]), times[s] = self.work(name, s), DUE + delays.get(event(s, name), -timedelta(days=2))
            platform.hand_in(
                name, s, content[:200] if event(s, name) == "damaged" else content, times[s], event(s, name) == "late"
            )
        if self.kind == "moodle":
            sheets.read_roster(root, self.sheet(name))
        results = self.download_and_grade(name)
        if self.kind == "brightspace" and name == "first":
            # Its downloads have only names, so the instructor says once which namesake is which.
            assert sum("which row" in " ".join(each.doubts) for each in results) == 2
            for s in self.students[:2]:
                batch.accept(root, name, f"{s.first} {s.last}_{7000 + s.number}", s.user)

        for s in self.students:
            if event(s, name) == "resubmits":
                content, points[s] = self.work(name, s)
                platform.hand_in(name, s, content, DUE - timedelta(hours=1))
            elif event(s, name) == "damaged":
                content, points[s] = self.work(name, s)
                (mended := root / f"mended-{name}" / self.filed[s] / f"{name}.ipynb").parent.mkdir(parents=True)
                mended.write_bytes(content)
        batch.grade(root, name, root / f"mended-{name}")
        results = {each.student: each for each in self.download_and_grade(name)}

        for s in points:
            self.views[name].mark(results[self.filed[s]].filed, "why", mark := self.rng.choice([0, 1.5, 4]))
            # Canvas takes its own points off.
            penalty = 2 * (event(s, name) == "late" and self.kind != "canvas")
            self.deserved[name][s] = max(points[s] + mark - penalty, 0)
        sheets.fill_sheet(root, name, self.sheet(name), None)
        wanted = {s: score * platform.maximum / 8 for s, score in self.deserved[name].items()}
        wanted |= {s: "EX" for s in self.students if event(s, name) == "excused" and self.kind == "canvas"}
        got = platform.take(name, (root / "grades" / name / "upload.csv").read_bytes())
        wrong = [
            f"{name}, {s.user}: {got.get(s)}, not {wanted.get(s)}" for s in self.students if got.get(s) != wanted.get(s)
        ]
        if list(self.views[name].rows()) != sorted(self.filed.values()):
            wrong.append(f"{name} has the students {list(self.views[name].rows())}")
        return wrong + (self.feedback(name) if hasattr(platform, "feedback_for") else [])

    def feedback(self, name):
        with zipfile.ZipFile(self.course.root / "grades" / name / f"{self.kind}-feedback.zip") as archive:
            texts = {self.platform.feedback_for(name, file): archive.read(file).decode() for file in archive.namelist()}
        return [
            f"{name}, {s.user}: no feedback"
            for s, score in self.deserved[name].items()
            if f"{score:g} of 8" not in texts.get(s, "")
        ]

    def totals(self):
        sheets.export_term(self.course.root)
        with (self.course.root / "grades/term.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = {row["student"]: row for row in csv.DictReader(file)}
        wrong = [] if len(rows) == len(self.students) else [f"The term has {len(rows)} students"]
        for s in self.students:
            counted = [name for name in ASSIGNMENTS if event(s, name) != "excused"]
            total = sum(WEIGHTS[name] * self.deserved[name].get(s, 0) / 8 for name in counted) / sum(
                map(WEIGHTS.get, counted)
            )
            wanted = {
                name: f"{self.deserved[name][s]:g}" if s in self.deserved[name] else event(s, name)
                for name in ASSIGNMENTS
            }
            if not (wanted | {"total": f"{round(100 * total, 2):g}"}).items() <= rows[self.filed[s]].items():
                wrong.append(f"{rows[self.filed[s]]}, not {wanted} and {total}")
        return wrong
