"""How fast `course grade` is, against stock nbgrader and as the class grows.

    python benchmarks/grading.py                  stock, assignments and scale: about 5 minutes on 2 cores
    python benchmarks/grading.py stock scale      only these parts
    python benchmarks/grading.py unchanged        40 and 600 students with nothing new, and the exports
    python benchmarks/grading.py class            200 students, a quarter with accidents, from both kinds of zip
    python benchmarks/grading.py term             200 students through three assignments on each of four platforms

The submissions are simulated: each mixes the right and wrong answers in tests/assignments/. Every part checks
the scores, and times whole commands, from start to exit.
"""

import argparse
import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

# This file has the name of the tests' folder, and must not be found in its place.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from grading import classroom
from grading.courses import ROOT, Course, as_bytes, write_zip
from term import simulation
from term.platforms import PLATFORMS

from course_tools import solutions
from course_tools.grading.store.gradebook import Book
from course_tools.nbgrader_compat import GRADE

PROGRAMS = Path(sys.executable).parent


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s  ({self.cpu_seconds:6.1f} s of processor time)"


def run(folder: Path, *commands: str, memory: bool = False) -> Cost:
    """Run the commands in turn. The peak is of all their processes together, counting shared pages once."""
    started, used, peak = time.perf_counter(), os.times(), 0
    environment = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    for command in commands:
        program, *arguments = command.split()
        with tempfile.TemporaryFile() as log:
            process = psutil.Popen(
                [PROGRAMS / program, *arguments], cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT
            )
            while memory and process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
                time.sleep(0.25)
            if process.wait():
                log.seek(0)
                sys.exit(f"`{command}` failed:\n{log.read().decode(errors='replace')[-3000:]}")
    return Cost(time.perf_counter() - started, sum(os.times()[2:4]) - sum(used[2:4]), peak / 2**20)


def check(named: dict, course: Course) -> None:
    if differences := classroom.differences(named, course.rows()):
        sys.exit("\n".join(differences))


def grade(folder: Path, name: str, size: int, memory: bool = False) -> tuple[Course, list, Cost]:
    course = Course(folder, name)
    students = classroom.generate(course, size)
    for student in students:
        course.hand_in(student.name, student.notebook)
    cost = run(course.root, f"course grade {name} in", memory=memory)
    check({student.name: student for student in students}, course)
    return course, students, cost


def against_stock(scratch: Path, size: int | None) -> None:
    name, size = "02-interactions", size or 40
    course, students, ours = grade(scratch / "ours", name, size)
    again = run(course.root, f"course grade {name} in")

    stock = scratch / "stock"
    shutil.copytree(course.root / "solutions", stock / "source")
    stub = course.project.config.ClearSolutions.code_stub
    (stock / "nbgrader_config.py").write_text(f"c.ClearSolutions.code_stub = {stub!r}", encoding="utf-8")
    for student in students:
        (stock / "submitted" / student.name / name).mkdir(parents=True)
        (stock / "submitted" / student.name / name / student.file).write_bytes(as_bytes(student.notebook))
    run(stock, f"nbgrader generate_assignment {name}")
    theirs = run(stock, f"nbgrader autograde {name}", f"nbgrader generate_feedback {name}")
    with Gradebook(f"sqlite:///{stock / 'gradebook.db'}") as book:
        scores = {row.student_id: row.score for row in book.assignment_submissions(name)}
    assert scores == {student: float(row["score"]) for student, row in course.rows().items()}

    print(f"{size} submissions of {name}, with equal scores ({len(set(scores.values()))} different ones)")
    print(f"  stock autograde and generate_feedback  {theirs}")
    print(f"  course grade, in the sandbox           {ours}  {theirs.seconds / ours.seconds:5.1f} times as fast")
    print(f"  course grade, nothing changed          {again}  {theirs.seconds / again.seconds:5.1f} times as fast")


def assignments(scratch: Path, size: int | None) -> None:
    size = size or 8
    print(f"{size} submissions of assignments 01 to 06, start-up and the solution's own run included")
    for path in sorted(ROOT.glob("solutions/0[1-6]*/*.ipynb")):
        print(f"  {path.stem:16} {grade(scratch / path.stem, path.stem, size)[2]}", flush=True)


def scale(scratch: Path, size: int | None) -> None:
    size = size or 200
    print("A small and a large class of 01-wine")
    for count in (size // 10, size):
        cost = grade(scratch / str(count), "01-wine", count, memory=True)[2]
        print(f"  {count:4} submissions {cost}  {cost.seconds / count:.2f} s each, peak {cost.peak_mb:.0f} MB")


def whole_class(scratch: Path, size: int | None) -> None:
    size = size or 200
    print(f"{size} submissions of 01-wine, {size // 4} with accidents, under the default limits but for memory")
    for style in ("canvas", "moodle"):
        course = Course(scratch / style, "01-wine", "c.Limits.memory_mb = 700")
        named = classroom.write_zip(course.root / "all.zip", classroom.generate(course, size, size // 4), style)
        cost = run(course.root, "course grade 01-wine all.zip")
        check(named, course)
        print(f"  {style}: all {len(named)} as deserved {cost}", flush=True)


def unchanged(scratch: Path, size: int | None) -> None:
    print("Nothing new in a Canvas download of 01-wine (the best of three runs)")
    for count in (40, size or 600):
        course, platform = Course(scratch / str(count), "01-wine"), PLATFORMS["canvas"](simulation.samples(count))
        for sample, student in zip(platform.students, classroom.generate(course, count), strict=True):
            platform.hand_in(course.name, sample, as_bytes(student.notebook), datetime.now())
        write_zip(course.root / "all.zip", platform.download(course.name))
        (course.root / "sheet.csv").write_bytes(platform.sheet(course.name))
        run(course.root, "course roster sheet.csv", "course grade 01-wine all.zip")
        for command in ("course grade 01-wine", "course grade 01-wine all.zip"):
            print(f"  {count:4} students, {command:32} {best(course.root, command)}", flush=True)

    print(f"Exports for {count} students and eight assignments, all marked")
    copy_assignment(course, [f"copy-{number}" for number in range(7)])
    run(course.root, "course grade 01-wine")
    for command in ("course export", "course export 01-wine sheet.csv"):
        print(f"  {command:47} {best(course.root, command)}")
    assert len(platform.take(course.name, (course.root / "grades/01-wine/upload.csv").read_bytes())) == count


def best(folder: Path, command: str) -> Cost:
    return min((run(folder, command) for _ in range(3)), key=lambda cost: cost.seconds)


def copy_assignment(course: Course, names: list[str]) -> None:
    """Mark everything, and enter the same grades under these names too, since grading them would take long."""
    with Book(course.project) as book, book.changing():
        for entry in book.entries(course.name).values():
            for grade in (each for each in entry.grades.values() if each.auto is None):
                book.update(GRADE, grade.id, manual_score=1, needs_manual_grade=False)
        for name in names:
            (copy := course.root / "solutions" / name).mkdir()
            shutil.copy(course.solution, copy / f"{name}.ipynb")
            book.follow(solutions.load(course.project, name))
            for student, entry in book.entries(course.name).items():
                course.project.folder("submitted", student, name).mkdir()
                for question, grade in book.enrol(name, student, "", None).grades.items():
                    book.update(GRADE, grade.id, auto_score=entry.grades[question].score, needs_manual_grade=False)
                book.put_record(name, student, entry.record)


def whole_term(scratch: Path, size: int | None) -> None:
    size = size or 200
    print(f"{size} students through three small assignments, with late work, resubmissions, mends and changed names")
    for platform in PLATFORMS:
        started = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            wrong = simulation.Term(scratch / platform, platform, size).run()
        if wrong:
            sys.exit("\n".join(wrong))
        print(
            f"  {platform}: every grade, upload and total as deserved, in {time.perf_counter() - started:.0f} s",
            flush=True,
        )


PARTS = {"stock": against_stock, "assignments": assignments, "scale": scale, "unchanged": unchanged}
PARTS |= {"class": whole_class, "term": whole_term}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--size", type=int, help="the number of submissions, in place of each part's own")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for part in options.parts or ["stock", "assignments", "scale"]:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch), options.size)
        sys.stdout.flush()
