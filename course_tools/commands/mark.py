from pathlib import Path
from typing import Annotated

import typer

from course_tools.project import Course, CourseError, find_root


def mark(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The assignment. By default, the one that was graded last.")
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="With --merge, the files of marks.")
    ] = None,
    pack: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the page as one file, for an assistant.")
    ] = None,
    question: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Pack this question, by id or number. May be repeated.")
    ] = None,
    student: Annotated[
        list[str] | None, typer.Option("--student", metavar="STUDENT", help="Pack this student. May be repeated.")
    ] = None,
    share: Annotated[str | None, typer.Option(metavar="K/N", help="Pack the Kth of N equal shares.")] = None,
    merge: Annotated[bool, typer.Option("--merge", help="Take in the marks that assistants handed back.")] = False,
    formgrader: Annotated[bool, typer.Option("--formgrader", help="Open nbgrader's Formgrader instead.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try.")] = 8890,
    browser: Annotated[bool, typer.Option(help="Open a browser, or only print the address.")] = True,
) -> None:
    """Mark the plots and written answers, in your browser.

    When you stop it, the grades and the feedback in grades/NAME/ are brought up to date.
    """
    if bool(pack) + merge + formgrader > 1:
        raise CourseError("Give only one of --pack, --merge and --formgrader.")
    if merge != bool(files) or (pack and not name):
        raise CourseError("Write `course mark NAME --merge FILE...`, or `course mark NAME --pack FILE`.")
    if (question or student or share) and not pack:
        raise CourseError("--question, --student and --share choose what goes into a pack: add --pack FILE.")
    course = Course(find_root())
    names = _graded(course, name)
    from course_tools.grading.publish.summary import printable
    from course_tools.grading.store.gradebook import Book
    from course_tools.marking import desk, server

    if formgrader:
        from course_tools.marking import formgrader as stock

        stock.serve(course.root, name, port, browser)
        desk.publish(course, [name] if name else names)
    elif pack or files:
        from course_tools.marking import packs

        with Book(course) as book:
            opened = desk.Desk(course, book, names[0])
            if pack:
                return print(packs.pack(opened, pack, question or [], student or [], share))
            print(*map(printable, packs.merge(opened, files or [])), sep="\n")
        desk.publish(course, names[:1])
    else:
        server.serve(course, names, port, browser)


def _graded(course: Course, first: str | None) -> list[str]:
    """The assignments that can be marked, starting with the one to open."""
    if first and first not in course.assignments():
        raise CourseError(f"There is no assignment {first!r}: choose one of {', '.join(course.assignments())}.")
    students, times = course.students(), {}
    for name in course.assignments():
        if found := next((path for each in students if (path := course.autograded(each, name)).is_file()), None):
            times[name] = found.stat().st_mtime
    if not times or (first and first not in times):
        raise CourseError(f"There is nothing to mark yet: run `course grade {first or 'NAME'} PATH` first.")
    return sorted(times, key=lambda name: (name != first, -times[name]))
