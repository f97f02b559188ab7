"""A Sphinx extension that puts the released assignments, students.zip and the library's wheel on the site."""

from pathlib import Path, PurePosixPath
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from course_tools.project import CourseError
from course_tools.site import published
from course_tools.site.staging import mirror
from course_tools.student import bundle, exercises, wheel
from course_tools.student.overview import Overview

PAGE = "reference/assignments"
MARKER = "% Each assignment in exercises/ is shown here."
WHEEL = "% The wheel of course_lib is offered here."


def _refuse_stale(app: Sphinx, *_: object) -> list[str]:
    if PAGE in app.env.found_docs and (stale := exercises.stale(Path(app.config.course_root))):
        raise CourseError(f"The site would show an old {' and '.join(stale)}: run `course release` first.")
    return []


def _fill_page(app: Sphinx, docname: str, source: list[str]) -> None:
    site, file = published.address(), relative_uri(docname, f"library/{wheel.name()}")
    what = f"-r {site}/{published.REQUIREMENTS}" if site else f"PATH/TO/{wheel.name()}"
    offer = f'<a href="{file}" download>Download {wheel.name()}</a>\n\n```text\n%pip install {what}\n```'
    source[0] = source[0].replace(WHEEL, offer)
    if docname != PAGE:
        return
    pages = {PurePosixPath(page).name: f"/{app.env.doc2path(page, False)}" for page in app.env.found_docs}
    sections = (
        Overview.of(name, files[f"{name}.ipynb"], pages).section(relative_uri(PAGE, "assignments"), list(files))
        for name, files in exercises.released(Path(app.config.course_root)).items()
    )
    source[0] = source[0].replace(MARKER, "\n\n".join(sections))


def _write_downloads(app: Sphinx, error: Exception | None) -> None:
    """At every build, for the zip also follows the chapters and the library."""
    if error is not None:
        return
    site = published.address()
    mirror({wheel.name(): wheel.build()}, app.outdir / "library")
    if site:
        (app.outdir / published.REQUIREMENTS).write_bytes(f"{site}/library/{wheel.name()}\n".encode())
    if PAGE in app.env.found_docs:
        root, downloads = Path(app.config.course_root), dict[str, bytes]()
        assignments = exercises.released(root)
        for name, files in assignments.items():
            beside = [file for file in files if file != f"{name}.ipynb"]
            downloads |= files | {f"{name}.ipynb": published.with_start(files[f"{name}.ipynb"], site, beside)}
        mirror(downloads, app.outdir / "assignments")
        chapters = {file.name: file.read_bytes() for file in app.srcdir.parent.glob("notebooks/*.ipynb")}
        (app.outdir / "students.zip").write_bytes(bundle.students_zip(root, chapters, assignments))


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("course_root", "", "env")
    app.connect("env-get-outdated", _refuse_stale)
    app.connect("source-read", _fill_page)
    app.connect("build-finished", _write_downloads)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
