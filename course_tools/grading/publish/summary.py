"""What `course grade` says when it is done."""

from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from course_tools.grading.intake.download import NOBODYS, Taken
from course_tools.grading.store.results import Results
from course_tools.term.tables import number

EXCUSED = "excused"
_MOST_NAMES = 30


def printable(text: str) -> str:
    """Without control characters, since students choose some of these words."""
    return "".join(filter(str.isprintable, text))


def show(console: Console, results: Results, graded: list[str], taken: Taken, written: list[Path]) -> None:
    name, found = results.assignment.name, [result for result in results.all if result.filed]
    counts, unchanged = Counter(result.status for result in found), len(results.entries) - len(graded)
    console.print(
        f"[bold]{len(found)} handed in[/]: {counts['graded']} graded, {counts['repaired']} repaired, "
        f"{counts['review']} for review{f', {counts[EXCUSED]} excused' * bool(counts[EXCUSED])}."
        + f" {unchanged} had not changed."
        * bool(unchanged)
    )
    anew = [result for result in found if result.filed in set(graded) and result.record.regraded]
    changes = {each.student: " → ".join(number(points) or "none" for points in each.record.regraded) for each in anew}
    listing(
        console, "Changed by regrading", {student: f"{change} automatic points" for student, change in changes.items()}
    )
    listing(
        console, "Who needs a look", {each.student: " ".join(each.doubts) for each in found if each.status == "review"}
    )
    missing = [result.student for result in results.all if result.status == "missing"]
    lists = {
        "Another version than this download's is graded, as `course versions` shows": [*taken.superseded],
        "Handed in nothing": missing,
        "Files that are no student's": [file for file, fate in taken.nobodys.items() if fate == NOBODYS],
    }
    for result in found:
        for note in (note for note in result.remarks if "is taken off" in note):
            lists.setdefault(note.rstrip("."), []).append(result.student)
    for title, names in lists.items():
        if names:
            shown = ", ".join(names[:_MOST_NAMES]) + f" and {len(names) - _MOST_NAMES} more" * (
                len(names) > _MOST_NAMES
            )
            console.print(Text.assemble((f"\n{title} ({len(names)})", "bold"), ": ", printable(shown)))
    if results.rules.groups and results.people.is_regrouped(name):
        console.print(
            Text(f"\n{name} keeps the groups with which it was first graded. For the roster's, add --regroup.")
        )
    if counts["review"]:
        console.print(Text(f"\nEnd a review in `course mark`, or with `course accept {name} STUDENT`."))
    marked = {result.filed: result for result in found if result.record.scored and not result.excused}
    if count := sum(points.earned is None for result in marked.values() for points in result.points.values()):
        console.print(Text(f"\nAnswers to mark: {count}. Run `course mark {name}`."))
    console.print(Text(f"\nWrote {', '.join(path.name for path in written)} in {Path('grades', name)}"))


def listing(console: Console, title: str, lines: dict[str, str]) -> None:
    if lines:
        console.print(f"\n[bold]{title}")
        table = Table(box=None, show_header=False)
        table.add_column(overflow="fold", max_width=32)
        table.add_column(overflow="fold")
        for student, line in lines.items():
            table.add_row(Text(printable(student)), Text(printable(line)))
        console.print(table)
