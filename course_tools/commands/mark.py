from typing import Annotated

import typer

from course_tools.project import CourseError, find_root


def mark(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try.")] = 8890,
    browser: Annotated[bool, typer.Option(help="Open a browser, or only print the address.")] = True,
) -> None:
    """Mark the plots and written answers, in your browser.

    This opens nbgrader's Formgrader. Afterwards, `course grade NAME` adds your marks to the grades.
    """
    root = find_root()
    from course_tools.grading import batch, formgrader

    coursedir = batch.course_directory(root)
    if not (root / coursedir.autograded_directory).is_dir():
        raise CourseError("There is nothing to mark yet: run `course grade NAME PATH` first.")
    formgrader.serve(root, port, browser)
