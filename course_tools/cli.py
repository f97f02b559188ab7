"""The `course` command."""

import sys

import typer

from course_tools.commands import build, data, grade, init, lab, mark, release
from course_tools.project import CourseError

app = typer.Typer(
    help="Build, teach and grade the course on linear models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (init.init, build.build, lab.lab, data.data, release.release, grade.grade, mark.mark):
    app.command()(command)


def main() -> None:
    try:
        app()
    except CourseError as error:
        sys.exit(str(error))
