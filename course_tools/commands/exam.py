"""`course exam`."""

from typing import Annotated, Literal

import typer

from course_tools.project import find_root


def exam(
    chapters: Annotated[
        str | None, typer.Option(metavar="LIST", help="Such as 1-12,22. By default, all that are in the book.")
    ] = None,
    versions: Annotated[int, typer.Option(metavar="N", min=1, max=500, help="How many versions.")] = 4,
    questions: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many questions in each. By default 12.")
    ] = None,
    title: Annotated[
        str, typer.Option(metavar="TEXT", help="The heading. Another title draws another exam, as for a resit.")
    ] = "Exam",
    include: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Problems to ask, such as 22/f_by_hand,1/notation.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="NAMES", help="Problems to leave out.")] = None,
    paper: Annotated[Literal["a4", "letter"], typer.Option(case_sensitive=False, help="The paper's size.")] = "a4",
    check: Annotated[
        bool, typer.Option("--check", help="Write no exam: test each problem, and show it in _build/problems.")
    ] = False,
) -> None:
    """Write exams with their keys, from the problem bank.

    They go to dist/exam: as PDFs, as Moodle XML and as QTI. See docs/exams.md.
    """
    root = find_root()
    from course_tools.bank.preview import review
    from course_tools.exams.writing import chapters_of, draw_exam, write_exam

    chosen = chapters_of(root, chapters, typer.echo)
    if check:
        review(chosen, root / "_build" / "problems", typer.echo)
        return
    drawn = draw_exam(root, chosen, title, questions, versions, include or [], exclude or [])
    write_exam(drawn, "us-letter" if paper == "letter" else paper, root / "dist" / "exam", typer.echo)
