"""The `course` command."""

import importlib
import pkgutil
import sys

import typer

from course_tools import commands
from course_tools.project import CourseError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def course() -> None:
    """Build, teach and grade the course on linear models."""


for module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), module.name))


def main() -> None:
    try:
        app()
    except CourseError as error:
        sys.exit(str(error))
