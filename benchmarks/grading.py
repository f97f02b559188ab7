"""How fast `course grade` is, against stock nbgrader and as the class grows.

    python benchmarks/grading.py                  stock, assignments and scale: about 6 minutes on 2 cores
    python benchmarks/grading.py stock scale      only these parts
    python benchmarks/grading.py class            200 students, a quarter with accidents, from both kinds of zip

The submissions are simulated: each mixes the right and wrong answers in tests/assignments/. Every part checks
the scores, and times whole commands, from start to exit.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

# This file has the name of the tests' folder, and must not be found in its place.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from grading import classroom
from grading.courses import ROOT, Course, as_bytes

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
    stub = course.coursedir.config.ClearSolutions.code_stub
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
    print(f"{size} submissions of each assignment, start-up and the solution's own run included")
    for path in sorted(ROOT.glob("solutions/*/*.ipynb")):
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


PARTS = {"stock": against_stock, "assignments": assignments, "scale": scale, "class": whole_class}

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
