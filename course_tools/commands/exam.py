"""`course exam`."""

from typing import Annotated

import typer

from course_tools.project import find_root


def exam(
    chapters: Annotated[str | None, typer.Option(metavar="LIST", help="Such as 1-12,22. By default all.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only test the problems, and show them.")] = False,
) -> None:
    """Write exams from the problem bank."""
    root = find_root()
    from course_tools.bank.chapters import read_chapters, select
    from course_tools.bank.preview import review

    review(select(read_chapters(root), chapters), root / "_build" / "problems", typer.echo)
