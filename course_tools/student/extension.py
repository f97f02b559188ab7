"""A Sphinx extension that puts the released assignments and students.zip on the site."""

from pathlib import Path, PurePosixPath
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from course_tools.project import CourseError
from course_tools.site.staging import mirror
from course_tools.student import bundle, exercises
from course_tools.student.overview import Overview

PAGE = "reference/assignments"
MARKER = "% Each assignment in exercises/ is shown here."


def _refuse_stale(app: Sphinx, *_: object) -> list[str]:
    if PAGE in app.env.found_docs and (stale := exercises.stale(Path(app.config.course_root))):
        raise CourseError(f"The site would show an old {' and '.join(stale)}: run `course release` first.")
    return []


def _fill_page(app: Sphinx, docname: str, source: list[str]) -> None:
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
    if error is None and PAGE in app.env.found_docs:
        root = Path(app.config.course_root)
        assignments = exercises.released(root)
        mirror(
            {file: content for files in assignments.values() for file, content in files.items()},
            app.outdir / "assignments",
        )
        (app.outdir / "students.zip").write_bytes(bundle.students_zip(root, assignments))


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("course_root", "", "env")
    app.connect("env-get-outdated", _refuse_stale)
    app.connect("source-read", _fill_page)
    app.connect("build-finished", _write_downloads)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
