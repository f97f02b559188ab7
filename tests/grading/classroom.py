"""A simulated class. What each student deserves follows from how the submission was made, not from running it."""

import copy
import io
import json
import random
import zipfile
from dataclasses import dataclass, field

from assignments.answers import answers
from grading.courses import ROOT, as_bytes, cell, insert_after, position, strip_labels

NAMES = ["a[1]", "Smith, Jr.", "=1+1", "Étudiante Ünal", "same name", "same name", "<b>bold", "学生"]


@dataclass
class Student:
    name: str
    number: int
    notebook: dict
    # The points that each automatic question deserves, or None if nothing can be graded.
    points: dict | None
    to_mark: float
    # A question that was answered rightly, for an accident to befall.
    target: str
    file: str
    others: dict = field(default_factory=dict)
    content: bytes | None = None
    status: str = "graded"
    notes: list = field(default_factory=list)

    def files(self):
        return {self.file: as_bytes(self.notebook) if self.content is None else self.content, **self.others}

    def repaired(self, note):
        self.status = "review" if self.status == "review" else "repaired"
        self.notes.append(note)

    def ungradable(self, note):
        self.status, self.points, self.notes = "review", None, [note]

    def lose_target(self):
        self.points[self.target] = 0

    def answer_with(self, first_lines):
        """Make the target function run these lines before anything else."""
        body = "\n".join(f"    {line}" for line in first_lines.splitlines())
        cell(self.notebook, self.target)["source"] += (
            f"\n\ndef {self.target}(*args, _answer={self.target}):\n{body}\n    return _answer(*args)"
        )


def duplicated_answer(s, course):
    cells, at = s.notebook["cells"], position(s.notebook, s.target)
    cells.insert(at + 1, copy.deepcopy(cell(course.released, s.target)))
    s.repaired("Duplicated")


def duplicated_test(s, course):
    s.notebook["cells"].append(copy.deepcopy(cell(s.notebook, f"{s.target}-test")))
    s.repaired("Duplicated")


def skipped_tests(s, course):
    cell(s.notebook, s.target)["source"] = cell(course.released, s.target).source
    for each in s.notebook["cells"]:
        each["metadata"]["tags"] = ["skip-execution"]
    s.lose_target()


def warning(s, course):
    s.answer_with("import sys, warnings\nwarnings.warn('harmless')\nprint('note', file=sys.__stderr__)")


def crash_in_scratch_cell(s, course):
    insert_after(s.notebook, s.target, "import os\nos._exit(1)")
    s.repaired("ended the kernel")


def crash_in_answer(s, course):
    s.answer_with("import ctypes\nctypes.string_at(0)")
    s.lose_target()
    s.repaired("ended the kernel")


def stubborn_loop(s, course):
    loop = "while True:\n    try:\n        while True:\n            pass\n    except:\n        pass"
    insert_after(s.notebook, "setup", loop)
    s.repaired("seconds")


def endless_output(s, course):
    s.answer_with("while True:\n    display('spam' * 100_000)")
    s.lose_target()
    s.repaired("of output")


def memory_blow_up(s, course):
    s.answer_with("import time\nheld = [b'x' * 2**26 for _ in range(12)]\ntime.sleep(5)")
    s.lose_target()
    s.repaired("of memory")


def exit_call(s, course):
    insert_after(s.notebook, "setup", "exit()")


def pip_install(s, course):
    answer = cell(s.notebook, s.target)
    answer["source"] = f"%pip install numpy\n{answer['source']}"


def renamed(s, course):
    s.file = "hw (1).ipynb"
    s.repaired("hw (1).ipynb")


def beside_the_original(s, course):
    s.file, s.others = f"{course.name} (1).ipynb", {f"{course.name}.ipynb": as_bytes(course.released)}
    s.repaired("copies")


def saved_as_text(s, course):
    s.file += ".txt"
    s.repaired(".ipynb.txt")


def zipped(s, course):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"work/{s.file}", as_bytes(s.notebook))
        archive.writestr(f"work/.ipynb_checkpoints/{s.file}", as_bytes(course.released))
    s.file, s.content = "work.zip", packed.getvalue()


def labels_stripped(s, course):
    strip_labels(s.notebook)
    # Without labels, a duplicated answer is just one more cell.
    s.notes = [note for note in s.notes if note != "Duplicated"]
    s.repaired("without nbgrader's label")


def given_cells_deleted(s, course):
    s.notebook["cells"] = [c for c in s.notebook["cells"] if c["id"] not in ("setup", f"{s.target}-test")]
    s.repaired("Missing cells")


def answer_deleted(s, course):
    del s.notebook["cells"][position(s.notebook, s.target)]
    s.lose_target()
    s.repaired("count as blank")


def cells_retyped(s, course):
    for name in ("setup", s.target, f"{s.target}-test"):
        cell(s.notebook, name)["cell_type"] = "markdown"
    s.repaired("wrong type")


def number_in_place_of_the_test(s, course):
    cell(s.notebook, s.target)["source"] = f"def {s.target}(*args):\n    return 1.5"
    cell(s.notebook, f"{s.target}-test")["source"] = "1.5"
    s.lose_target()
    s.repaired("Edited cells")


def helper_cells(s, course):
    insert_after(s.notebook, "setup", "def unchanged(value):\n    return value")
    s.answer_with("args = unchanged(args)")


def scripts(s, course):
    insert_after(s.notebook, "setup", "<script>alert(1)</script>", "markdown")
    insert_after(s.notebook, "setup", "%%html\n<img src=x onerror=alert(1)>")
    # A person must see whether the added text answers a written question that was left blank.
    for name, slot in course.task.questions.items():
        if slot.kind == "markdown" and cell(s.notebook, name)["source"] == slot.released:
            s.to_mark += slot.points


def reads_the_solution(s, course):
    answer = cell(s.notebook, s.target)
    answer["source"] = f"print(open({str(course.solution)!r}).read())"
    s.lose_target()
    s.status, s.notes = "review", ["the sandbox denies"]


def truncated(s, course):
    s.content = as_bytes(s.notebook)[:5000]
    s.ungradable("cut short")


def truncated_beside_the_original(s, course):
    beside_the_original(s, course)
    truncated(s, course)


def empty_file(s, course):
    s.content = b""
    s.ungradable("is empty")


def pdf(s, course):
    s.file, s.content = f"{course.name}.pdf", b"%PDF-1.7\n\xe2\xe3\xcf\xd3"
    s.ungradable("is a PDF")


def another_assignment(s, course):
    s.content = next(p for p in sorted(ROOT.glob("solutions/*/*.ipynb")) if p.stem != course.name).read_bytes()
    s.ungradable(f"is not {course.name}")


def two_versions(s, course):
    other = copy.deepcopy(s.notebook)
    cell(other, s.target)["source"] += "\n# Second thoughts"
    s.others = {"final.ipynb": as_bytes(other)}
    s.ungradable("different answers")


# Each entry is what befalls one student.
ACCIDENTS = [
    *[(accident,) for accident in (
        duplicated_answer, duplicated_test, skipped_tests, warning, crash_in_scratch_cell, crash_in_answer,
        stubborn_loop, endless_output, memory_blow_up, exit_call, pip_install, renamed, beside_the_original,
        saved_as_text, zipped, labels_stripped, given_cells_deleted, answer_deleted, cells_retyped,
        number_in_place_of_the_test, helper_cells, scripts, reads_the_solution, truncated,
        truncated_beside_the_original, empty_file, pdf, another_assignment, two_versions,
    )],
    (duplicated_answer, helper_cells, labels_stripped, beside_the_original),
    (crash_in_scratch_cell, warning, given_cells_deleted, labels_stripped, saved_as_text),
    (scripts, skipped_tests, duplicated_test, renamed, zipped),
]  # fmt: skip
# Low enough that the accidents are small, and far above what an honest answer needs.
LIMITS = "c.Limits.cell_seconds = 6\nc.Limits.memory_mb = 700\nc.Limits.output_mb = 8"


def generate(course, size, accidents=0, seed=0, hidden_faults=True):
    """`size` different students, of whom the first `accidents` meet with one or more.

    Without `hidden_faults`, a question is answered rightly or not at all.
    """
    rng, written, students = random.Random(seed), answers(course.name), []
    slots = course.task.questions
    for number in range(size):
        notebook = json.loads(json.dumps(course.released))
        target, points, to_mark = rng.choice(sorted(written)), {}, 0
        for name, options in written.items():
            is_right = name == target or rng.random() < 0.7
            points[name] = slots[f"{name}-test"].points * is_right
            if is_right or (rng.random() < 0.8 and hidden_faults):
                answer = rng.choice([each for each in options if (each.hint is None) == is_right])
                cell(notebook, name)["source"] = f"# Student {number}\n{answer.source}"
        for name, slot in slots.items():
            if slot.is_answer and rng.random() < 0.9:
                lines = [line for line in slot.solution.splitlines() if not line.strip().startswith("#")]
                text = f"A simulated answer, with $\\hat\\beta_1 = {number}$."
                cell(notebook, name)["source"] = "\n".join(lines) if slot.kind == "code" else text
                to_mark += slot.points
        name = NAMES[number] if accidents and number < len(NAMES) else f"student-{number:03}"
        students.append(Student(name, 1000 + number, notebook, points, to_mark, target, f"{course.name}.ipynb"))
        for accident in ACCIDENTS[number % len(ACCIDENTS)] if number < accidents else ():
            accident(students[-1], course)
    return students


def write_zip(path, students, style):
    """Write the download of a course platform, and return the students by the name that they get."""
    named = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for s in students:
            short = "".join(filter(str.isalnum, s.name.lower()))
            named[f"{short if style == 'canvas' else s.name.replace('<b>', '_b_')}_{s.number}"] = s
            for at, (file, content) in enumerate(s.files().items()):
                if style == "canvas":
                    late = "LATE_" if s.number % 7 == 0 else ""
                    archive.writestr(f"{short}_{late}{s.number}_{s.number * 50 + at}_{file}", content)
                else:
                    joint = ("/", "_/", "_")[s.number % 3]
                    archive.writestr(f"{s.name}_{s.number}_assignsubmission_file{joint}{file}", content)
    return named


def differences(named, rows):
    """Where grades.csv is not what the students deserve."""
    rows = {student.removeprefix("'"): row for student, row in rows.items()}
    found = [f"{student}: no row, or a row too many" for student in named.keys() ^ rows.keys()]
    for student in named.keys() & rows.keys():
        s, row = named[student], rows[student]
        wanted = {"status": s.status, "score": ""}
        if s.points is not None:
            wanted |= {f"{name}-test": f"{points:g}" for name, points in s.points.items()}
            wanted |= {"score": f"{sum(s.points.values()):g}", "to_mark": f"{s.to_mark:g}"}
        if any(row[key] != value for key, value in wanted.items()) or not all(n in row["notes"] for n in s.notes):
            found.append(f"{student}: deserves {wanted} and {s.notes}, got {row}")
    return found
