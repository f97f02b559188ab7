"""A release: prove each assignment as a student would get it, and then write exercises/ and students.zip."""

import ast
import contextlib
import importlib.metadata
import math
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import course_lib
from course_lib._files import digest, read_tree, write
from course_lib._scoring import cells, scores
from course_lib._scoring.assignment import Assignment
from course_lib._scoring.running.execution import Bench
from course_lib._scoring.running.processes import CannotRun, Processes
from course_tools import drawing, solutions
from course_tools.grading.run import sandbox
from course_tools.grading.run.autograde import limits_of
from course_tools.grading.run.confined import Confined
from course_tools.project import Course, CourseError
from course_tools.site.notebooks import export_notebooks
from course_tools.student import bundle, exercises, requirements
from course_tools.term import settings
from course_tools.term.tables import number

Report = Callable[[str], None]
_OF_A_TEST = "Check that the test names the right function, and that its typed numbers have six digits."
_ADVICE = dict.fromkeys(
    ("FileNotFoundError", "PermissionError"),
    "Students have only the files beside the notebook, and only hidden tests can read those in hidden/.",
) | dict.fromkeys(("UnicodeDecodeError", "ParserError"), "Save the data as CSV UTF-8, with commas and decimal points.")


def release(root: Path, report: Report) -> None:
    course = Course(root)
    with course.lock():
        # Whatever can be refused is worked out before the first file is written.
        released = exercises.generate(root)
        _prove_all(course, list(released), report)
        # exercises/, and so the site, keeps the practice data. Only this zip gets the class's own.
        drawn = {name: sets for name in released if (sets := drawing.Sets.of(course, solutions.load(course, name)))}
        private = released | {name: released[name] | drawn[name].files for name in drawn}
        archive = bundle.students_zip(root, export_notebooks(root, list(released), report), private)
        exercises.write(root, released, {root / "dist" / "students.zip": archive})
        for sets in drawn.values():
            sets.note_release()
    report(f"Released to exercises/: {', '.join(released) or 'no assignments'}")
    if drafts := sorted(settings.read(root).drafts):
        report(f"Held back as drafts: {', '.join(drafts)}")
    for name, sets in drawn.items():
        report(
            f"{name}: only this zip has your class's private data. The site and exercises/ have practice data."
            if sets.is_private
            else f"{name}: the course has no seed, so the zip has the PUBLIC PRACTICE data, and says so. "
            f"For work that counts, {drawing.how_to_seed()}, keep that file private, and release again."
        )
    report(f"For students: {root / 'dist' / 'students.zip'} ({len(archive) / 1e6:.1f} MB)")


def check(root: Path, name: str, report: Report) -> None:
    course = Course(root)
    solutions.load(course, name)
    released = exercises.generate(root, [name])
    bundle.refuse_clashes(exercises.released(root) | released)
    _prove_all(course, [name], report)
    report(f"Students would get {', '.join(released[name])}.")


def _prove_all(course: Course, names: list[str], report: Report) -> None:
    limits, packages = limits_of(course), requirements.packages(course.root)
    software = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    setting = digest(*read_tree(Path(course_lib.__file__).parent).values(), vars(limits), software)
    with contextlib.ExitStack() as stack:
        processes = None
        for name in names:
            assignment = solutions.load(course, name)
            _refuse_what_students_lack(assignment, packages)
            _refuse_other_points(assignment)
            proof, stamp = digest(setting, solutions.fingerprint(assignment)).encode(), course.own / "proved" / name
            if not stamp.is_file() or stamp.read_bytes() != proof:
                # The code is the instructor's own. The sandbox only shows what it cannot reach in grading.
                processes = processes or stack.enter_context(
                    contextlib.closing(Processes() if sandbox.missing() else Confined(course))
                )
                try:
                    _prove(assignment, lambda each: Bench(each, processes, limits))  # noqa: B023
                except (cells.Ungradable, CannotRun) as error:
                    raise CourseError(f"solutions/{name} cannot be run. {error}") from None
                write(stamp, proof)
            tests = [slot for slot in assignment.slots if slot.is_test]
            points = number(sum(each.points for each in tests))
            report(f"{name}: the solution earns all {points} automatic points, and the blank none.")
            if plain := [f"`{slot.name}`" for slot in tests if not slot.is_apart]:
                report(
                    "  Plain test cells, which run in the student's kernel, where an answer can read or fake them: "
                    f"{', '.join(plain)}. Those written with `checks.question` are safe from that."
                )


def _prove(assignment: Assignment, bench_for: Callable[[Assignment], Bench]) -> None:
    name, solved = assignment.name, solutions.solved(assignment)
    assignment = drawing.for_solution(assignment, solved)

    def require_all(scored: scores.Scored, whose: str) -> None:
        for part, verdict in scored.verdicts.items():
            if not verdict.passed and (part.is_test or not part.may_fail):
                said = " ".join(dict.fromkeys(filter(None, [verdict.hint * part.is_test, verdict.detail])))
                raise CourseError(
                    f"Nothing was released, since solutions/{name} fails {whose}. "
                    f"{part.place}: {said or verdict.hint}\n"
                    + _ADVICE.get(verdict.cause, _OF_A_TEST if part.is_test else "Mend that, and try again.")
                )

    with bench_for(assignment) as bench:
        require_all(scores.score(solved, {}, bench), "as the grader runs it")
        blank = [cells.Cell(slot.kind, slot.released, slot.id, slot.name or None) for slot in assignment.slots]
        if free := [cell for cell, score in scores.score(blank, {}, bench).scores.items() if score.points]:
            raise CourseError(
                f"Nothing was released, since a blank {name} passes `{free[0]}`: put the answer between "
                "`### BEGIN SOLUTION` and `### END SOLUTION`, and have the test check what it returns."
            )
    visible = [replace(slot, source=slot.released, solution=slot.released) for slot in assignment.slots]
    with bench_for(replace(assignment, slots=visible, hidden={})) as bench:
        require_all(scores.score(solved, {}, bench), "in a student's own check")


def _refuse_other_points(assignment: Assignment) -> None:
    """Students read a question's points in its heading, and get those of its cells."""
    text = "\n".join(slot.released for slot in assignment.slots if slot.kind == "markdown")
    for heading, stated in re.findall(r"(?m)^#{1,6} +(.+?) *\((\d+(?:\.\d+)?) points?\) *$", text):
        under = [slot.points for slot in assignment.questions.values() if slot.heading == heading]
        if under and not math.isclose(sum(under), float(stated)):
            raise CourseError(
                f"In solutions/{assignment.name}, {heading!r} says {stated} points, "
                f"but its cells give {number(sum(under))}: "
                "change the heading, or the cell's points in JupyterLab's Create Assignment tab."
            )


def _refuse_what_students_lack(assignment: Assignment, packages: set[str]) -> None:
    """What works here only because it is installed or lies on this computer."""
    providers = importlib.metadata.packages_distributions()
    own = {Path(file).parts[0].removesuffix(".py") for file in assignment.files} | {"course_lib"}
    for slot in (slot for slot in assignment.slots if slot.kind == "code" and not slot.skip):
        source, place = (
            slot.solution if slot.is_answer else slot.released,
            f"{slot.place} of solutions/{assignment.name}",
        )
        for node in (node for statement in cells.statements(source) for node in ast.walk(statement)):
            imported = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            imported += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
            for module in {each.partition(".")[0] for each in imported} - own - sys.stdlib_module_names:
                if module in providers and not packages & set(map(requirements.canonical, providers[module])):
                    raise CourseError(
                        f"{place} imports {module}, which students do not get: add "
                        f'`student_packages = ["{providers[module][0]}"]` at the top of course.toml.'
                    )
            if isinstance(node, ast.Constant) and isinstance(text := node.value, str) and text.strip("/\\"):
                with contextlib.suppress(OSError, ValueError, RuntimeError):
                    if (path := Path(text).expanduser()).is_absolute() and path.is_file():
                        raise CourseError(
                            f"{place} names {text}, which students do not have: put it beside the notebook."
                        )
