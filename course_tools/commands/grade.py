from pathlib import Path
from typing import Annotated

import typer

from course_tools.project import find_root


def grade(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The assignment, such as 01-wine.")],
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="PATH", help="A folder or a zip. Leave it out to update the grades of what is already in."
        ),
    ] = None,
    unsandboxed: Annotated[
        bool, typer.Option("--unsandboxed", help="Run submitted code with your own rights.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Also regrade what has not changed.")] = False,
    student: Annotated[str | None, typer.Option(metavar="STUDENT", help="All of PATH is this student's work.")] = None,
    level: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="In each path inside PATH, the Nth name is the student's.")
    ] = None,
    regroup: Annotated[bool, typer.Option("--regroup", help="Take the groups from the roster again.")] = False,
) -> None:
    """Grade a folder or a zip of submissions.

    The grades, a report on the class and each student's feedback go to grades/NAME/.
    """
    root = find_root()
    from course_tools.grading import batch

    batch.grade(root, name, path, unsandboxed, force, student, level, regroup)
