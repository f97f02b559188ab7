"""What `course grade` says when it is done."""

from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from course_tools.grading.results import Result, number


def show(console: Console, found: list[Result], graded: list[str], folder: Path) -> None:
    counts = Counter(result.status for result in found)
    unchanged = len(found) - len(graded)
    console.print(
        f"[bold]{len(found)} handed in[/]: {counts['graded']} graded, {counts['repaired']} repaired, "
        f"{counts['review']} for review." + (f" {unchanged} had not changed." if unchanged else "")
    )
    changed = [result for result in found if result.student in graded and result.record.regraded]
    _list(
        console,
        "Changed by regrading",
        {
            result.student: " → ".join(number(each) or "none" for each in result.record.regraded) + " automatic points"
            for result in changed
        },
    )
    _list(console, "Who needs a look", {result.student: " ".join(result.doubts) for result in found if result.doubts})
    waiting = [points for result in found if result.record.scored for points in result.points.values()]
    if count := sum(points.earned is None for points in waiting):
        console.print(f"\nAnswers to mark: {count}. Run `course mark`, then `course grade {folder.name}`.")
    console.print(f"\nWrote grades.csv, report.html, files.csv and feedback/ in {folder}", markup=False)


def _list(console: Console, title: str, lines: dict[str, str]) -> None:
    if lines:
        console.print(f"\n[bold]{title}")
        table = Table(box=None, show_header=False)
        table.add_column(overflow="fold", max_width=32)
        table.add_column(overflow="fold")
        for student, line in lines.items():
            # As Text and without control characters, since students choose some of these words.
            table.add_row(*(Text("".join(filter(str.isprintable, text))) for text in (student, line)))
        console.print(table)
