"""The notice that a page runs on simulated data."""

from course_lib.figures.markup import Display, inline, styled


def stand_in(name: str, detail: str = "") -> Display | None:
    """Say that the page uses simulated data, unless the real file `name` ("car", "2018-01") is there.

    `detail` replaces the sentence on what is simulated.
    """
    from course_lib import datasets

    if datasets.downloaded(name):
        return None
    detail = detail or (
        "The real file has not been downloaded, so the numbers and figures below come from a stand-in "
        "built to resemble it."
    )
    text = f"{detail} To use the real data, run `course data` (with students.zip: `python start.py data`)."
    heading = "This page runs on simulated data."
    body = f'<p class="course-notice" role="note"><strong>{heading}</strong> {inline(text)}</p>'
    return Display(styled(body, "notice"), f"{heading} {text}")
