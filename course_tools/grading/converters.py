"""`nbgrader autograde` and `nbgrader generate_feedback`. Each has the name of nbgrader's own, for its settings."""

import contextlib
import fnmatch
from collections.abc import Iterator
from pathlib import Path

from nbgrader import converters
from traitlets import Bool, Integer

from course_lib._files import write
from course_tools import solutions
from course_tools.grading import batch
from course_tools.grading.intake import submission, versions
from course_tools.grading.publish import feedback
from course_tools.grading.run.autograde import Grader
from course_tools.grading.store.gradebook import Book
from course_tools.grading.store.results import Results
from course_tools.project import Course, CourseError
from course_tools.term.people import People


def _select(names: list[str], wanted: str) -> list[str]:
    """nbgrader takes every name for a pattern, and so loses the student `a[1]`."""
    return (
        [wanted] if wanted in names and wanted != "*" else [each for each in names if fnmatch.fnmatchcase(each, wanted)]
    )


@contextlib.contextmanager
def _selection(converter: converters.BaseConverter) -> Iterator[tuple[Course, dict[str, list[str]]]]:
    """The course, and the students in each assignment that nbgrader's options select."""
    options = converter.coursedir
    course, excluded = Course(Path(options.root), converter.config), options.student_id_exclude.split(",")
    try:
        with course.lock():
            # An unknown name is kept, to be refused by name.
            names = _select(course.assignments(), options.assignment_id) or [options.assignment_id]
            students = {name: _select(versions.settled_students(course, name), options.student_id) for name in names}
            yield course, {name: [each for each in students[name] if each not in excluded] for name in names}
    except CourseError as error:
        converter.log.error("%s", error)
        raise converters.NbGraderException(str(error)) from None


class Autograde(converters.Autograde):
    unsandboxed = Bool(False, help="Run submitted code with your own rights.").tag(config=True)
    workers = Integer(0, help="How many submissions run at a time. By default, one for each core.").tag(config=True)

    def start(self) -> None:
        with _selection(self) as (course, selected):
            if self.config.Execute.get("enabled") is False:
                raise CourseError("Points need proof that a test ran, so grade without --no-execute.")
            with Grader(course, self.unsandboxed, self.log) as grader, Book(course) as book:
                for name, students in selected.items():
                    assignment = solutions.load(course, name)
                    if not self.create_student and (unknown := set(students) - book.students()):
                        raise CourseError(f"Add {min(unknown)!r} to the gradebook, or let Autograde create students.")
                    if students:
                        People(course).keep_groups(name)
                    batch.bring_up_to_date(course, assignment, grader, book, students, self.force)


class GenerateFeedback(converters.GenerateFeedback):
    """It writes the same page as `course grade`, where the exchange looks for it."""

    def start(self) -> None:
        with _selection(self) as (course, selected), Book(course) as book:
            for name, students in selected.items():
                assignment = solutions.load(course, name)
                results = Results(course, assignment, book)
                if not (graded := [each for each in students if each in results.entries]):
                    raise CourseError(f"Nothing is graded for {name}: run `nbgrader autograde {name}` first.")
                for student in graded:
                    result = results.for_folder(student)
                    files = submission.read(course.folder("submitted", student, name)).files
                    carried = {file: files[file] for file in submission.EXCHANGE_FILES if file in files}
                    folder = course.folder("feedback", student, name)
                    for file, content in {**carried, f"{name}.html": feedback.page(course, assignment, result)}.items():
                        write(folder / file, content)
                    self.log.info("Wrote feedback in %s", folder)
