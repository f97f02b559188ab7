from typing import Annotated

import typer

from course_tools.project import find_root


def new(name: Annotated[str, typer.Argument(metavar="NAME", help="Such as 09-houses.")]) -> None:
    """Start an assignment of your own, as a draft.

    It works as it is, with a coded question, a plot, a written answer and a data file for you to change.
    """
    from course_tools import starter

    starter.write(find_root(), name)
    print(f"Wrote solutions/{name}/, and listed it in course.toml as a draft.")
    print(f"Next: `jupyter lab solutions/{name}/{name}.ipynb`, with docs/writing-an-assignment.md beside it.")
    print(f"`course release --check {name}` tries it as students would get it.")
