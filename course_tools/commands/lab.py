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
    update: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Only take this notebook's newest version, with your answers, and keep yours."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser, or only print the address.")] = True,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try.")] = 8888,
) -> None:
    """Open the chapters and assignments in JupyterLab.

    They are copied to work/, where your changes are never overwritten.
    """
    from course_tools.site.notebooks import export_notebooks
    from course_tools.student import bundle, exercises
    from course_tools.student.launcher import StartError
    from course_tools.student.launcher import lab as launcher

    root, python = find_root(), Path(sys.executable)
    work, released = root / "work", exercises.released(root)
    originals = bundle.originals_of(export_notebooks(root, list(released), print), released)
    if name := restore or update:
        try:
            launcher.restore(work, name, originals, None if restore else python)
        except StartError as error:
            raise CourseError(str(error)) from None
    launcher.prepare(work, originals, "course lab --")
    if not name:
        launcher.trust(python, work, originals)
        raise typer.Exit(launcher.serve(python, work, browser=browser, port=port))
