from pathlib import Path
from typing import Annotated

import typer

from course_tools.project import CourseError, find_root


def export(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The assignment.")] = None,
    sheet: Annotated[Path | None, typer.Argument(metavar="SHEET", help="The platform's sheet of grades.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A part of the heading of the sheet's column for NAME.")
    ] = None,
) -> None:
    """Write the term's grades, or fill in a platform's sheet.

    Alone, it writes grades/term.csv and grades/term.html. With NAME and SHEET, it writes grades/NAME/upload.csv.
    """
    root = find_root()
    from course_tools.grading import sheets
    from course_tools.grading.publish.summary import printable

    if name is None:
        term = sheets.export_term(root)
        print(f"Wrote grades/term.csv and grades/term.html, for {len(term.rows)} students.")
        print(f"The total is a percentage, weighted over {', '.join(term.weights)}.")
        if waiting := sum(term.total(row) == "waiting" for row in term.rows):
            print(f"{waiting} of the totals wait for marks or a review.")
        return
    if sheet is None:
        raise CourseError(f"Name the sheet that you downloaded too, as in `course export {name} sheet.csv`.")
    upload, paths = sheets.fill_sheet(root, name, sheet, column)
    lines = [f"Filled in {upload.filled} grades.", *upload.remarks]
    lines += [f"Left out. {reason} ({len(who)}): {'; '.join(who)}" for reason, who in upload.left_out.items()]
    files = " and ".join(str(path.relative_to(root)) for path in paths)
    lines.append(
        f"Ready to upload: {files}" if upload.filled else "No score is final yet, so there is nothing to upload."
    )
    if upload.filled and len(paths) > 1 and {"In review", "Waiting for marks"} & upload.left_out.keys():
        lines.append("The feedback of those who wait has their points so far.")
    print("\n".join(map(printable, lines)))
