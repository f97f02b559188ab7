"""`course data`."""

from typing import Annotated

import typer

from course_tools.project import CourseError


def data(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="car, or a month of taxi trips. By default, car and 2018-01."),
    ] = None,
) -> None:
    """Download the real insurance and taxi data.

    The files go to your cache folder, or to the folder named by the environment variable COURSE_DATA.
    """
    from course_lib.datasets.download import DownloadError, download_all

    try:
        download_all(names or [])
    except DownloadError as error:
        raise CourseError(str(error)) from None
