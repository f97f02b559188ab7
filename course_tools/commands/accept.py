from typing import Annotated

import typer

from course_tools.project import find_root


def accept(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The assignment.")],
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="As in its grades.csv.")],
    person: Annotated[str | None, typer.Option("--as", metavar="STUDENT", help="Only say whose work this is.")] = None,
) -> None:
    """End a review with the score as it stands.

    That holds until the student's work changes.
    """
    root = find_root()
    from course_tools.grading import batch
    from course_tools.grading.publish.summary import printable
    from course_tools.term.tables import number

    result = batch.accept(root, name, student, person)
    waiting = f", with {number(result.to_mark)} still to mark" * bool(result.to_mark)
    print(
        printable(f"{result.student} has {number(result.score) or 'no score'} of {number(result.max_score)}{waiting}.")
    )
    if result.doubts:
        print(printable(f"Still in review: {' '.join(result.doubts)}"))
