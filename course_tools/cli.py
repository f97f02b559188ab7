"""The `course` command."""

import errno
import io
import sys

import typer

from course_tools.commands import (
    accept,
    build,
    data,
    exam,
    export,
    grade,
    init,
    lab,
    mark,
    new,
    release,
    roster,
    versions,
)
from course_tools.project import CourseError

INTERRUPTED = 130  # the status that Typer makes of Ctrl+C

app = typer.Typer(
    help="Build, teach and grade the course on linear models.",
    epilog="Start with `course init DIR`. Each command has its own --help.",
    add_completion=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (init, build, lab, data, new, release, roster, grade, mark, accept, versions, export, exam):
    app.command()(getattr(module, module.__name__.rpartition(".")[2]))


def main() -> None:
    """Run a command, and turn whatever the user can mend into one sentence."""
    # Names hold letters that a redirected Windows console cannot encode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="course", standalone_mode=False)
    except CourseError as error:
        sys.exit(str(error))
    except typer.TyperException as error:
        print(_usage_advice(error), file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if error.filename is None and error.errno != errno.ENOSPC:
            raise
        sys.exit(_file_advice(error))
    if status == INTERRUPTED:
        print("\nStopped: run the command again to finish.", file=sys.stderr)
    sys.exit(status)


def _usage_advice(error: typer.TyperException) -> str:
    problem = error.format_message().rstrip(".").replace(". Did you mean", ": did you mean")
    if problem.endswith("?"):
        return problem
    context = getattr(error, "ctx", None)
    return f"{problem}: see `{context.command_path if context else 'course'} --help`."


def _file_advice(error: OSError) -> str:
    if error.errno == errno.ENOSPC:
        return "The disk is full: free some space, and run the command again."
    if isinstance(error, FileExistsError | NotADirectoryError):
        remedy = "move the file that stands where a folder belongs, or name another folder"
    elif isinstance(error, IsADirectoryError):
        remedy = "move the folder that stands where a file belongs"
    elif isinstance(error, FileNotFoundError):
        remedy = "check the name, or restore it from a new `course init` copy"
    else:
        remedy = "close any program that has it open, and check that you may read and write there"
    return f"{error.filename2 or error.filename} cannot be used ({error.strerror}): {remedy}."
