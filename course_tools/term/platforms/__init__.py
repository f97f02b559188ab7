"""One small reader for each learning platform: the names in its downloads, and its sheet of grades."""

from typing import Protocol

from course_tools.term.person import Person
from course_tools.term.platforms import blackboard, brightspace, canvas, gradescope, moodle
from course_tools.term.platforms.common import Column, Download, Placed
from course_tools.term.tables import Table


class Platform(Protocol):
    NAME: str
    # What excuses a student in a sheet, if anything does.
    EXCUSED: str

    def is_sheet(self, table: Table) -> bool: ...

    def people(self, table: Table) -> dict[int, Person]:
        """By row, for the rows that are students."""

    def columns(self, table: Table) -> list[Column]: ...

    def upload(self, table: Table, column: Column, grades: dict[int, str]) -> list[list[str]]:
        """The rows that make the importer set these grades, by row, and change nothing else."""


_PLATFORMS: tuple[Platform, ...] = (canvas, blackboard, brightspace, moodle)


def of_sheet(table: Table) -> Platform | None:
    return next((platform for platform in _PLATFORMS if platform.is_sheet(table)), None)


def place(download: Download) -> dict[int, Placed]:
    """The files that a platform has named. Canvas's pattern is the weakest, and comes last."""
    placed: dict[int, Placed] = {}
    for reader in (moodle, brightspace, blackboard, gradescope, canvas):
        placed |= reader.place(download, {at: path for at, path in download.paths.items() if at not in placed})
    return placed
