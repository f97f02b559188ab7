from typing import Annotated

import typer

from course_tools.project import find_root


def release(
    check: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only prove this assignment, draft or not, and write nothing.")
    ] = None,
) -> None:
    """Write dist/students.zip, to hand out.

    It holds the chapters and every assignment but the drafts, and no solution or hidden test. Each assignment is
    first run as a student would get it. This also regenerates exercises/ from solutions/.
    """
    root = find_root()
    from course_tools import releasing

    if check:
        releasing.check(root, check, print)
    else:
        releasing.release(root, print)
