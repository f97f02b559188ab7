from pathlib import Path
from typing import Annotated

import typer

from course_tools.project import find_root


def roster(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A platform's sheet of grades, or any list: CSV or .xlsx.")
    ],
) -> None:
    """Read the class into roster.csv.

    Run it again when the class changes: it adds and updates, and removes nobody.
    """
    root = find_root()
    from course_tools.grading import sheets

    before, after = sheets.read_roster(root, file)
    updated = len(set(before) - set(after))
    print(f"roster.csv has {len(after)} students: {len(after) - len(before)} added, {updated} updated.")
    if groups := {person.group for person in after if person.group}:
        print(
            f"They are in {len(groups)} groups, whose members share a grade. For an assignment that each does alone, "
            "set `groups = false` in course.toml."
        )
