"""`course build` on a tiny book."""

import base64
import subprocess
import sys

import pytest

from course_tools.project import CourseError
from course_tools.site.build import build_site


def succeeds(build):
    assert build.returncode == 0, (build.stdout, build.stderr)
    return build.stdout


def fails(build):
    assert build.returncode == 1, build.stdout
    return build.stdout


def test_a_page_runs_again_exactly_when_its_results_could_change(book):
    code = [
        "from importlib import metadata",
        "from course_lib import dial",
        "from course_lib.datasets import store",
        "car = store.path_of('car')",
        "version = metadata.version('gadget')",
    ]
    numbers = "{eval}`dial.VALUE`, {eval}`car.read_text() if car.exists() else 'none'`, {eval}`version`"
    package = book.library.parent / "gadget.dist-info" / "METADATA"
    package.parent.mkdir()

    def change(file, text):
        file.write_text(text, encoding="utf-8")

    def shown():
        assert "Running 1 of 1" in succeeds(book.build(PYTHONDONTWRITEBYTECODE="1"))
        return [span.text for span in book.article("one").select(".computed")]

    book.list("one")
    book.write("one", "# One", code, numbers)
    change(book.library / "dial.py", "VALUE = 1")
    change(package, "Name: gadget\nVersion: 1.0\n")
    assert shown() == ["1", "none", "1.0"]

    book.write("one", "# One", code, f"New words: {numbers}")
    assert "Running 0 of 1" in succeeds(book.build())
    assert "New words: 1, none, 1.0" in book.article("one").text

    change(book.library / "dial.py", "VALUE = 2")
    assert shown() == ["2", "none", "1.0"]
    change(book.data / "dataCar.parquet", "real")
    assert shown() == ["2", "real", "1.0"]
    change(package, "Name: gadget\nVersion: 2.0\n")
    assert shown() == ["2", "real", "2.0"]


def test_every_faulty_page_is_named_with_its_cell(book):
    faults = {
        "error": (["1 / 0"], "code cell 2: ZeroDivisionError"),
        "warning": (["import warnings", "warnings.warn('careful')"], "code cell 2: it warned"),
        "death": (["import os", "os._exit(1)"], "code cell 2: the kernel"),
        "no-alt": (
            ["import matplotlib.pyplot as plt", "plt.plot([1]);"],
            "code cell 2: its figure has no alt",
        ),
        "name": ("{eval}`z`", "in the text that starts here: {eval}`z` raised NameError"),
        "unrounded": ("{eval}`x / 3`", "in the text that starts here: {eval}`x / 3` gives 0.333"),
    }
    for name, (part, _) in faults.items():
        book.write(name, "# Title", ["x = 1"], part)
    book.list(*faults)
    output = fails(book.build())
    for name, (_, message) in faults.items():
        line = next(line for line in output.splitlines() if line.startswith(f"book/{name}.md:"))
        assert message in line
    assert "book/error.md:8, code cell 2" in output


def test_a_sphinx_warning_fails_every_build_until_it_is_mended(book):
    book.list("one")
    book.write("one", "# One", ["x = 1"], "See [this](nowhere.md).")
    for _ in range(2):
        assert "book/one.md:7: WARNING" in fails(book.build())


def test_a_dropped_chapter_leaves_a_working_site(book):
    book.write("index", "# Welcome", "- [](one.md)\n- [](two.md)")
    book.write("one", "# One", ["x = 1"], "On to [the second](two.md).")
    book.write("two", "# Two", ["x = 2"])
    (book.folder / "solutions" / "key.ipynb").write_text("the secret answer", encoding="utf-8")
    book.list("one", "two")
    succeeds(book.build())
    assert book.article("one").find("a", href="two.html").text == "the second"

    book.list("one")
    succeeds(book.build())
    assert "On to the second." in book.article("one").text
    assert [item.text.strip() for item in book.article("index").select("li")] == ["One"]
    files = [file for file in (book.folder / "_build" / "html").rglob("*") if file.is_file()]
    assert not [file for file in files if file.stem == "two" or b"the secret answer" in file.read_bytes()]


def test_terms_search_and_downloads_follow_a_change_to_one_page(book):
    entries = "Cook's distance\n  How far it moves. [One](../one.md)\n\nHolm’s method\n  A stepwise rule."
    book.write("reference/glossary", "# Glossary", f"```{{glossary}}\n{entries}\n```")
    terms = "{term}`Cook's distance`, {term}`cook’s\ndistance` and {term}`his <Holm's method>`."
    book.write("one", "# One", ["x = 'before'"], terms, front="course: {timed: true}")
    book.list("one", "reference/glossary")
    assert "Warning" not in succeeds(book.build(PYTHONWARNINGS="always::ResourceWarning"))
    tooltips = [link["title"] for link in book.article("one").select("a:has(.std-term)")]
    assert tooltips == ["How far it moves", "How far it moves", "A stepwise rule."]
    page, anchor = book.article("reference/glossary").find("a", string="One")["href"].split("#")
    assert page == "../one.html"
    assert book.article("one").find(id=anchor).text.startswith("Cook")

    book.write("one", "# One", ["x = 'afterwards'"], terms)
    succeeds(book.build())
    site = book.folder / "_build" / "html"
    index = (site / "_static" / "sections.js").read_text(encoding="utf-8")
    assert "afterwards" in index and "stepwise" in index and "before" not in index
    assert (
        base64.b64encode((site / "notebooks/one.ipynb").read_bytes())
        in (site / "_twins/notebooks/one.ipynb.js").read_bytes()
    )


@pytest.mark.parametrize("absent", ["Java", "H2O"])
def test_a_page_that_needs_h2o_is_shown_unexecuted_without_it(book, absent):
    book.list("one")
    book.write("one", "# One", ["raise SystemError"], "It took {eval}`t` s.", front="course: {needs: [h2o]}")
    # A stand-in for the h2o package, or a block on the real one, so that the test is the same on any machine.
    if absent == "Java":
        (book.library.parent / "h2o.py").touch()
    else:
        block = "import sys; sys.modules['h2o'] = None"
        (book.library.parent / "sitecustomize.py").write_text(block, encoding="utf-8")
    assert "shown unexecuted" in succeeds(book.build(PATH=str(book.data)))
    article = book.article("one")
    assert {"Java": "install Java", "H2O": "pip install h2o"}[absent] in article.select_one(".warning").text
    assert "It took … s." in article.text
    assert "raise SystemError" in article.text
    assert "eval" not in article.text


def test_a_preview_runs_only_its_pages_and_shows_what_was_meant_to_go_wrong(book):
    book.list("01-one", "02-two")
    book.write("02-two", "# Two", ["1 / 0"])
    book.write(
        "01-one",
        "# One",
        "See [later](03-unwritten.md). {eval}`'<b>$1 *and* $2'`",
        [":tags: [shows-warning]", "import warnings", "warnings.warn('careful')"],
        [":tags: [raises-exception]", "int('x')"],
        [":tags: [solution]", "6 * 7"],
        ":::{dropdown} Solution\nThere.\n:::",
    )
    succeeds(book.build("01", "--out", "look"))
    article = book.article("01-one", out="look")
    assert "See later. <b>$1 *and* $2" in article.text
    warning, error, answer = (output.text.strip() for output in article.select(".cell_output"))
    assert warning == "UserWarning: careful"
    assert error.startswith("ValueError: invalid literal")
    assert article.select_one("details .cell_output").text.strip() == answer == "42"
    assert not (book.folder / "_build").exists()


@pytest.mark.parametrize(
    ("toc", "only", "remedy"),
    [
        ("root: book/index\nparts: [{chapters: [{file: book/gone}]}]", None, "remove its line from _toc.yml"),
        ("root: book/index\nparts: [{chapters: [book/index]}]", None, "lines such as `- file: book/setup`"),
        ("root: [", None, "Mend the YAML in _toc.yml"),
        ("root: book/index\nparts: []", ["99"], "99 does not name one page"),
    ],
)
def test_a_mistake_gets_one_sentence(book, toc, only, remedy):
    (book.folder / "_toc.yml").write_text(toc, encoding="utf-8")
    with pytest.raises(CourseError) as error:
        build_site(book.folder, book.folder / "_build", only)
    assert remedy in str(error.value)
    assert "\n" not in str(error.value)


def test_jupyter_books_own_command_builds_the_same_site(book):
    book.list("one")
    book.write("one", "# One", ["x = 6"], "{eval}`x * 7`")
    (book.folder / "solutions" / "key.md").write_text("# The answers", encoding="utf-8")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "-W", "."]
    succeeds(subprocess.run(command, cwd=book.folder, capture_output=True, encoding="utf-8", errors="replace"))
    assert book.article("one").select_one(".computed").text == "42"
    assert (book.folder / "_build" / "html" / "notebooks" / "one.ipynb").is_file()
    assert not list((book.folder / "_build").rglob("key*"))


def test_an_extensions_sentence_reaches_the_user_as_it_is(book):
    book.list()
    (book.library.parent / "strict.py").write_text(
        "from course_tools.project import CourseError\n"
        "def refuse(app): raise CourseError('Do this first.')\n"
        "def setup(app): app.connect('builder-inited', refuse)\n",
        encoding="utf-8",
    )
    config = book.folder / "_config.yml"
    config.write_text(config.read_text(encoding="utf-8").replace("sphinx_copybutton", "strict"), encoding="utf-8")
    assert fails(book.build()).splitlines()[-1] == "Do this first."


def test_a_folder_of_the_users_is_not_overwritten(book, tmp_path):
    book.list()
    (tmp_path / "html").mkdir()
    (tmp_path / "html" / "mine.html").touch()
    with pytest.raises(CourseError, match="choose another folder"):
        build_site(book.folder, tmp_path)
    assert (tmp_path / "html" / "mine.html").exists()
