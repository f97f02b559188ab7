"""Find things in nbgrader's folders. nbgrader takes names for patterns, and so loses the student `a[1]`."""

import fnmatch
from contextlib import AbstractContextManager
from pathlib import Path

import filelock
from nbgrader.coursedir import CourseDirectory

from course_tools.grading import assignment


def submitted(coursedir: CourseDirectory, student: str, name: str) -> Path:
    return Path(coursedir.format_path(coursedir.submitted_directory, student, name))


def autograded(coursedir: CourseDirectory, student: str, name: str) -> Path:
    return Path(coursedir.format_path(coursedir.autograded_directory, student, name), f"{name}.ipynb")


def students(coursedir: CourseDirectory, name: str) -> list[str]:
    """Those who have a folder for the assignment in submitted/, and whom nbgrader's options select."""
    folders = Path(coursedir.root, coursedir.submitted_directory).glob("*")
    found = [folder.name for folder in folders if submitted(coursedir, folder.name, name).is_dir()]
    excluded = coursedir.student_id_exclude.split(",")
    return [student for student in _select(found, coursedir.student_id) if student not in excluded]


def assignments(coursedir: CourseDirectory) -> list[str]:
    """The assignments that nbgrader's options select. An unknown name is kept, to be refused by name."""
    return _select(assignment.names(coursedir), coursedir.assignment_id) or [coursedir.assignment_id]


def lock(coursedir: CourseDirectory) -> AbstractContextManager[object]:
    """One run at a time works in a course. The system frees the lock however its holder ends."""
    held = filelock.FileLock(Path(coursedir.root, "gradebook.db.lock"), is_singleton=True)
    try:
        return held.acquire(blocking=False)
    except filelock.Timeout:
        coursedir.log.warning("Another run is grading in this course. Waiting for it to finish.")
        return held.acquire()


def _select(names: list[str], wanted: str) -> list[str]:
    if wanted in names and wanted != "*":
        return [wanted]
    return sorted(name for name in names if fnmatch.fnmatchcase(name, wanted))
