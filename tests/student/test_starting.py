"""A notebook taken from a published site, where nothing of the course is installed."""

import base64
import csv
import hashlib
import io
import re
import threading
import zipfile
from email import message_from_bytes

import nbformat
import pytest
from packaging.requirements import Requirement
from student.samples import ROOT

from course_lib._files import write
from course_lib._scoring import cells
from course_lib.notebook import start, starting
from course_tools.project import CourseError
from course_tools.site import published
from course_tools.site.build import build_site
from course_tools.site.serving import server
from course_tools.student import exercises, wheel

WINE = (ROOT / "exercises/01-wine/01-wine.ipynb").read_bytes()


def first_cell(content):
    return next(cell.source for cell in nbformat.reads(content, 4).cells if cell.cell_type == "code")


def test_a_missing_library_or_package_is_one_line(monkeypatch):
    source = first_cell(published.with_start(WINE, "https://example.org/course"))
    with pytest.raises(Exception, match="needs course_lib") as raised:
        exec(source.replace("course_lib.notebook", "not_there"), {})
    (line,) = raised.value._render_traceback_()
    assert "%pip install -r https://example.org/course/course_lib.txt " in line and "\n" not in line

    monkeypatch.setitem(starting.LATER, "polars", ["polars", "not_there"])
    with pytest.raises(starting.NotReady, match="%pip install not_there  in"):
        start("polars")


def test_the_first_cell_is_no_part_of_what_is_graded_unless_the_student_wrote_in_it():
    given = published.with_start(WINE, "https://example.org", ["a.csv"])
    assert cells.parse(given) == cells.parse(WINE) and published.with_start(given) == published.with_start(WINE)
    notebook = nbformat.reads(given, 4)
    notebook.cells[1].source += "\nimport math"
    assert cells.parse(nbformat.writes(notebook).encode())[1].source.endswith("import math")


def test_the_wheel_is_whole_and_asks_for_nothing_heavy():
    with zipfile.ZipFile(io.BytesIO(wheel.build())) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    about = f"{wheel.name().removesuffix('-py3-none-any.whl')}.dist-info"
    record = {name: digest for name, digest, _ in csv.reader(files.pop(f"{about}/RECORD").decode().splitlines())}
    assert {name: base64.urlsafe_b64decode(record[name][7:] + "=") for name in files} == {
        name: hashlib.sha256(content).digest() for name, content in files.items()
    }
    assert {name.partition("/")[0] for name in files} == {"course_lib", about}
    asked = {Requirement(each).name for each in message_from_bytes(files[f"{about}/METADATA"]).get_all("Requires-Dist")}
    assert {"formulaic", "pandas"} <= asked and not asked & {"polars", "pyarrow", "jupyterlab", "nbgrader"}


def test_a_published_site_opens_in_colab_and_serves_what_a_notebook_needs(small_course, tmp_path, monkeypatch):
    write(small_course / "solutions/sums/prix d'été.csv", b"x\n1\n")
    exercises.write(small_course, exercises.generate(small_course))
    html = small_course / "_build/html"
    with server(html) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        monkeypatch.setenv("COURSE_ADDRESS", address := f"http://127.0.0.1:{running.server_port}/")
        monkeypatch.setenv("COURSE_NOTEBOOKS", "sample/course")
        build_site(small_course, small_course / "_build")
        monkeypatch.chdir(tmp_path)
        exec(first_cell((html / "assignments/sums.ipynb").read_bytes()), {})
        with pytest.raises(starting.NotReady, match="needs the file absent.csv"):
            start(files=["absent.csv"], address=address)
        running.shutdown()
    assert (tmp_path / "prix d'été.csv").read_bytes() == b"x\n1\n" and not (tmp_path / "absent.csv").exists()
    assert (html / (html / "course_lib.txt").read_text(encoding="utf-8").strip().removeprefix(address)).is_file()
    pages = "".join(page.read_text(encoding="utf-8") for page in html.rglob("*.html"))
    links = re.findall(r'"https://colab.research.google.com/github/sample/course/blob/notebooks/(.+?)"', pages)
    assert sorted(links) == ["assignments/sums.ipynb", "chapters/01-adding.ipynb"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"COURSE_NOTEBOOKS": "a/b"}, "needs COURSE_ADDRESS"), ({"COURSE_NOTEBOOKS": "https://a/b"}, "OWNER/REPOSITORY")],
)
def test_a_link_that_could_not_work_is_refused(monkeypatch, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(CourseError, match=cause):
        published.colab_link("a.ipynb")
