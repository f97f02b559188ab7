import sys
from pathlib import Path
from typing import Annotated

import typer

from course_tools.project import CourseError, find_root


def lab(
    restore: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only bring back the original of this notebook, and keep your copy."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser, or only print the address.")] = True,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try.")] = 8888,
) -> None:
    """Open the chapters and assignments in JupyterLab.

    They are copied to work/, where your changes are never overwritten.
    """
    from course_tools.student import bundle, exercises
    from course_tools.student.launcher import StartError
    from course_tools.student.launcher.lab import prepare, serve
    from course_tools.student.launcher.workspace import Workspace

    root = find_root()
    work, originals = root / "work", bundle.originals_of(root, exercises.released(root))
    if restore is not None:
        try:
            print(Workspace(work).restore(restore, originals))
        except StartError as error:
            raise CourseError(str(error)) from None
        return
    prepare(work, originals, "course lab --restore")
    raise typer.Exit(serve(Path(sys.executable), work, browser=browser, port=port))
