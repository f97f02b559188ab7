"""The commands that take or give a sheet: the roster, an upload for a platform, and the term's gradebook."""

from pathlib import Path

from course_lib._files import write, write_all
from course_tools.grading.batch import results_of
from course_tools.grading.publish import folder, upload
from course_tools.grading.publish.term import Term
from course_tools.grading.store.gradebook import Book
from course_tools.project import Course, CourseError
from course_tools.term import platforms, roster, settings, tables
from course_tools.term.people import People
from course_tools.term.person import Directory, Person
from course_tools.term.platforms import moodle


def read_roster(root: Path, path: Path) -> tuple[list[Person], list[Person]]:
    """Returns the roster as it was, and as it is now."""
    course = Course(root)
    with course.lock():
        (table, read), people = roster.read_class(path), People(course)
        before = list(people.roster.people.values())
        after = roster.merge(before, read, people.first_names())
        if platforms.of_sheet(table) is moodle:
            people.note_times(moodle.times(table))
            people.save()
        roster.save(root, after)
    return before, after


def fill_sheet(root: Path, name: str, path: Path, column: str | None) -> tuple[upload.Upload, list[Path]]:
    """Returns the upload, and what is ready to go back to the platform."""
    course = Course(root)
    table = tables.read(path, lambda table: bool(platforms.of_sheet(table)))
    if not table or not (platform := platforms.of_sheet(table)):
        raise CourseError(
            f"{path.name} is no sheet of grades from Canvas, Moodle, Blackboard or Brightspace: download one as "
            f"docs/platforms.md says, or take the scores from grades/{name}/grades.csv."
        )
    with course.lock(), Book(course) as book:
        if platform is moodle:
            _learn_participants(root, list(moodle.people(table).values()))
        people = People(course)
        if platform is moodle:
            people.note_times(moodle.times(table))
        results = results_of(course, book, name, people)
        if not results.entries:
            raise CourseError(f"Nothing is graded for {name}: run `course grade {name} PATH` first.")
        filled = upload.fill(results, platform, table, column)
        people.save()
        written = folder.publish(results)
        write(target := root / "grades" / name / "upload.csv", filled.content)
    return filled, [target, *(each for each in written if each.name == f"{platform.NAME.lower()}-feedback.zip")]


def _learn_participants(root: Path, participants: list[Person]) -> None:
    """A worksheet's numbers tell namesakes apart, and name those who were marked blind."""
    known = Directory(roster.load(root))
    rows = dict(known.people)
    for participant, row in zip(participants, known.find_all(participants), strict=True):
        if row:
            rows[row.student] = row.updated(Person(platform_ids=participant.platform_ids))
    if rows != known.people:
        roster.save(root, list(rows.values()))


def export_term(root: Path) -> Term:
    course = Course(root)
    with course.lock():
        drafts, graded = settings.read(root).drafts, list(filter(course.students, course.assignments()))
        if not graded:
            raise CourseError("Nothing is graded yet: run `course grade NAME PATH` first.")
        others = [name for name in course.assignments() if name not in graded and name not in drafts]
        with Book(course) as book:
            people = People(course)
            term = Term([results_of(course, book, name, people) for name in graded], others)
        write_all({root / "grades" / "term.csv": term.table(), root / "grades" / "term.html": term.page()})
    return term
