import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from student.samples import save, sums

from course_tools.project import CourseError
from course_tools.site.build import build_site
from course_tools.site.published import with_start
from course_tools.student import exercises


def test_the_site_shows_each_assignment_never_a_solution_and_never_an_old_one(small_course):
    html = small_course / "_build/html"
    exercises.write(small_course, exercises.generate(small_course))
    build_site(small_course, html.parent)

    page = BeautifulSoup((html / "reference/assignments.html").read_text(encoding="utf-8"), "html.parser")
    section = page.select_one("section#sums")
    for words in ["Add numbers up.", "The total (3 points)", "5, of which 3 come from tests", "def total"]:
        assert words in section.text
    targets = {(html / "reference" / link["href"]).resolve() for link in page.select("article a[href^='..']")}
    assert targets == {html / "students.zip", html / "01-adding.html", html / "assignments/sums.ipynb"}
    assert (html / "assignments/sums.ipynb").read_bytes() == with_start(
        exercises.released(small_course)["sums"]["sums.ipynb"]
    )
    assert not [path for path in html.rglob("*.*") if path.is_file() and b"secret_running" in path.read_bytes()]

    archive = zipfile.ZipFile(io.BytesIO((html / "students.zip").read_bytes()))
    (chapter,) = [name for name in archive.namelist() if name.endswith("chapters/01-adding.ipynb")]
    assert archive.read(chapter) == (html / "notebooks/01-adding.ipynb").read_bytes()

    changed = sums()
    changed.cells[0].source = changed.cells[0].source.replace("numbers", "integers")
    save(changed, small_course / "solutions/sums/sums.ipynb")
    with pytest.raises(CourseError, match="an old sums: run `course release`"):
        build_site(small_course, html.parent)
    exercises.write(small_course, exercises.generate(small_course))
    build_site(small_course, html.parent)
    assert "Add integers up." in (html / "reference/assignments.html").read_text(encoding="utf-8")
