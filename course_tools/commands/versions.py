from datetime import datetime
from typing import Annotated

import typer

from course_tools.project import find_root


def versions(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The assignment.")],
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="As in its grades.csv.")],
    use: Annotated[int | None, typer.Option(metavar="N", help="Grade this version, until a new one arrives.")] = None,
    unsandboxed: Annotated[bool, typer.Option("--unsandboxed", help="As for `course grade`.")] = False,
) -> None:
    """List all that a student has handed in, or choose one."""
    root = find_root()
    from course_tools.grading import batch
    from course_tools.grading.publish.summary import printable

    history = batch.history_of(root, name, student, use)
    for number, version in history.versions.items():
        received = f"{datetime.fromisoformat(version.received).astimezone():%Y-%m-%d %H:%M}"
        facts = [f"taken in {received} from {version.source}"]
        facts += [f"handed in {version.time[:16].replace('T', ' ')}"] * bool(version.time) + ["late"] * version.late
        print(printable(f"{'*' if number == history.graded else ' '} {number}: {', '.join(facts)}"))
    print(printable(f"The one with * is graded. Each is in a folder of its number in {history.store}"))
    if use is not None:
        batch.grade(root, name, None, unsandboxed)
