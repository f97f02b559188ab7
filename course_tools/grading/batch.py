"""The commands that change an assignment's grades. Each ends by writing grades/NAME/."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console

from course_lib._files import write
from course_lib._scoring.assignment import Assignment
from course_tools import solutions
from course_tools.grading.intake import download, versions
from course_tools.grading.publish import folder, summary
from course_tools.grading.run.autograde import Grader
from course_tools.grading.store.gradebook import MODEL, Book
from course_tools.grading.store.results import Result, Results
from course_tools.project import Course, CourseError
from course_tools.term import settings
from course_tools.term.people import People


def grade(
    root: Path,
    name: str,
    source: Path | None,
    unsandboxed: bool = False,
    force: bool = False,
    student: str | None = None,
    level: int | None = None,
    regroup: bool = False,
) -> list[Result]:
    course, console = Course(root), Console(highlight=False)
    settings.read(root)
    with course.lock(), Grader(course, unsandboxed) as grader:
        if name in course.assignments() and not solutions.is_cached(course, name):
            grader.start()
        assignment, unfinished = solutions.load(course, name), _unfinished(course, name)
        taken = download.Taken()
        if source:
            taken = download.take_in(course, assignment, source, student, level, lambda: write(unfinished, b""))
        students = versions.settled_students(course, name)
        if students:
            People(course).keep_groups(name, regroup)
        with Book(course) as book:
            with _progress(console, name) as progress:
                graded = bring_up_to_date(course, assignment, grader, book, students, force, progress)
            results = Results(course, assignment, book)
        written = folder.publish(results, taken.nobodys)
    summary.show(console, results, graded, taken, written)
    return results.all


def _unfinished(course: Course, name: str) -> Path:
    """It exists while hand-ins may be in submitted/ that are not graded."""
    return course.own / "unfinished" / name


@contextlib.contextmanager
def _progress(console: Console, name: str) -> Iterator[Callable[[int, int], None]]:
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, refresh_per_second=4) as bars:
        bar = bars.add_task(f"Grading {name}", visible=False)
        yield lambda done, total: bars.update(bar, completed=done, total=total, visible=total > 0)


def bring_up_to_date(
    course: Course,
    assignment: Assignment,
    grader: Grader,
    book: Book,
    students: list[str],
    force: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[str]:
    name = assignment.name
    if not students:
        raise CourseError(f"Nothing is handed in for {name}: run `course grade {name} PATH`.")
    write(_unfinished(course, name), b"")
    graded = grader.grade(assignment, book, students, force, progress)
    _unfinished(course, name).unlink()
    # On every run, since nbgrader's own penalty follows its due date and the marks as well as the submission.
    for entry in book.entries(name).values():
        if entry.is_late or entry.penalty:
            from nbformat import NotebookNode
            from nbgrader.preprocessors import AssignLatePenalties

            names = {"student": entry.student, "assignment": name, "notebook": name, "db_url": course.db_url}
            AssignLatePenalties(config=course.config).preprocess(NotebookNode(cells=[]), {"nbgrader": names})
    return graded


def results_of(course: Course, book: Book, name: str, people: People | None = None) -> Results:
    """An assignment's results, for a command that runs nothing and so needs them to be up to date."""
    assignment, model = solutions.load(course, name), book.record(name, MODEL)
    if _unfinished(course, name).exists():
        raise CourseError(f"The grading of {name} was interrupted: run `course grade {name}` to finish it.")
    if model.work not in ("", solutions.fingerprint(assignment)):
        raise CourseError(f"solutions/{name} has changed since it was graded: run `course grade {name}` first.")
    results = Results(course, assignment, book, people)
    if course.students(name) != list(results.entries):
        raise CourseError(f"submitted/ has work on {name} that is not graded: run `course grade {name}` first.")
    return results


def accept(root: Path, name: str, student: str, person: str | None = None) -> Result:
    """End a review. With a `person`, say only whose work it is."""
    course = Course(root)
    with course.lock(), Book(course) as book:
        results = results_of(course, book, name)
        result = results.of(student)
        if not result.filed:
            raise CourseError(f"{result.student} has handed in nothing for {name}: to excuse them, see docs/term.md.")
        if person is not None:
            student = results.people.link(result.filed, name, person)
            results.people.save()
        elif result.doubts or result.rivals:
            files = versions.History(course, result.filed, name).settle()
            results.accept(result, files.content if files else "")
        else:
            raise CourseError(f"{result.student} is not in review: there is nothing to accept.")
        results = results_of(course, book, name)
        folder.publish(results)
        return next((each for each in results.all if each.person == student), None) or results.of(student)


def history_of(root: Path, name: str, student: str, use: int | None = None) -> versions.History:
    """A student's versions. With `use`, that one becomes the one to grade."""
    course = Course(root)
    with course.lock(), Book(course) as book:
        if student not in versions.settled_students(course, name):
            student = Results(course, solutions.load(course, name), book).of(student).filed
        history = versions.History(course, student, name)
        if not student or history.settle() is None:
            raise CourseError(f"They have handed in nothing for {name}: check the student and the assignment.")
        if use is not None:
            if use in history.versions:
                write(_unfinished(course, name), b"")
            history.choose(use)
        return history
