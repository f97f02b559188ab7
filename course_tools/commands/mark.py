from typing import Annotated

import typer

from course_tools.project import CourseError, find_root


def mark(
    port: Annotated[int, typer.Option(help="The first port to try.")] = 8890,
    browser: Annotated[bool, typer.Option(help="Open it in the browser.")] = True,
) -> None:
    """Open nbgrader's Formgrader, for the answers that a person marks."""
    root = find_root()
    from course_tools.grading import batch, formgrader

    coursedir = batch.course_directory(root)
    if not (root / coursedir.autograded_directory).is_dir():
        raise CourseError("There is nothing to mark yet: run `course grade NAME PATH` first.")
    formgrader.serve(root, port, browser)
