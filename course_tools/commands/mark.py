from typing import Annotated

import typer

from course_tools.project import Course, CourseError, find_root


def mark(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try.")] = 8890,
    browser: Annotated[bool, typer.Option(help="Open a browser, or only print the address.")] = True,
) -> None:
    """Mark the plots and written answers, in your browser.

    This opens nbgrader's Formgrader. Afterwards, `course grade NAME` adds your marks to the grades.
    """
    root = find_root()
    from course_tools.marking import formgrader

    if not Course(root).directory("autograded").is_dir():
        raise CourseError("There is nothing to mark yet: run `course grade NAME PATH` first.")
    formgrader.serve(root, port, browser)
