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
    if any(person.group for person in after):
        print(
            f"{sum(bool(each.group) for each in after)} are in a group, and will share a grade "
            "in what is graded from now on. For an assignment that each does alone, "
            "set `groups = false` in course.toml."
        )
