"""`nbgrader export`, which by itself writes 0 for a file that it could not read and quotes no name."""

from pathlib import Path
from typing import Any

from nbgrader.plugins import ExportPlugin

from course_lib._files import write
from course_tools import solutions
from course_tools.grading.publish import grades
from course_tools.grading.store.gradebook import Book
from course_tools.grading.store.results import Results
from course_tools.project import Course
from course_tools.term import tables


class Export(ExportPlugin):
    def export(self, gradebook: Any) -> None:
        course = Course(Path(self.parent.coursedir.root), self.config)
        rows: list[list[Any]] = [["assignment", *grades.COLUMNS]]
        with Book(course) as book:
            for name in map(str, self.assignment or filter(course.students, course.assignments())):
                for result in Results(course, solutions.load(course, name), book).all:
                    if not self.student or result.student in map(str, self.student):
                        rows.append([name, *grades.row(result)])
        write(Path(self.to or "grades.csv"), tables.write(rows))
