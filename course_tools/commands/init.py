from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="An empty or new folder.")]) -> None:
    """Write your own copy of the course.

    It holds the book and the solutions. Run the other commands anywhere inside it.
    """
    from course_tools import instructor_copy

    instructor_copy.write(folder)
    typer.echo(f"Wrote the course to {folder}. It holds the solutions, so keep it private.")
    typer.echo("Next: change to that folder and run `course build --serve`, or read docs/instructor-guide.md.")
