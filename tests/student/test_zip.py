import io
import posixpath
import re
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions

import nbformat
import pytest
from packaging.utils import canonicalize_name
from student.samples import ROOT, save, sums

from course_tools.commands.release import release
from course_tools.project import CourseError
from course_tools.site.notebooks import export_notebooks
from course_tools.student import bundle, exercises, leaks, requirements


def zip_of(root, release):
    return bundle.students_zip(root, export_notebooks(root, list(release)), release)


@pytest.fixture(scope="module")
def files():
    with zipfile.ZipFile(io.BytesIO(zip_of(ROOT, exercises.released(ROOT)))) as archive:
        return {name.removeprefix("linear-models/"): archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def notebooks(files):
    return {name: nbformat.reads(files[name].decode(), 4) for name in files if name.endswith(".ipynb")}


def pinned(content):
    return set(re.findall(r"^([\w.-]+)==", content.decode(), re.MULTILINE))


def test_no_solution_hidden_test_or_hidden_value_is_in_it(files, notebooks):
    texts = [cell.source for notebook in notebooks.values() for cell in notebook.cells]
    texts += [content.decode() for name, content in files.items() if name.endswith((".py", ".html", ".json"))]
    everything = " ".join(" ".join(texts).split())
    assert not any(delimiter in everything for delimiter in leaks.DELIMITERS)
    for path in (ROOT / "solutions").glob("*/*.ipynb"):
        cells = nbformat.read(path, 4).cells
        secrets = [secret for cell in cells for secret in leaks.secrets(cell.source)]
        assert secrets, path
        for secret in secrets:
            if len(secret) > leaks.SHORTEST_TELLING_COPY:
                assert " ".join(secret.split()) not in everything, path
            values = re.findall(r"\d+\.\d{5,}", secret)
            assert not [value for value in values if len(value.strip("0.")) > 5 and value in everything], path
    assert not any(
        cell.get("outputs") for name in notebooks if "/assignments/" in name for cell in notebooks[name].cells
    )
    assert not [name for name in files if "datacar" in name.lower() or "solutions" in name]


def test_every_link_in_a_notebook_leads_to_a_notebook(notebooks):
    links = {
        posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
        for name, notebook in notebooks.items()
        for cell in notebook.cells
        if cell.cell_type == "markdown"
        for target in re.findall(r"\]\(([^():#\s]+)[#)]", cell.source)
    }
    assert links and links <= notebooks.keys()


def test_a_link_to_a_dropped_chapter_becomes_plain_words(small_course):
    given = bundle.originals_of(export_notebooks(small_course), exercises.generate(small_course))[
        "assignments/sums.ipynb"
    ]
    assert (
        "Read [Adding](../chapters/01-adding.ipynb) and a dropped chapter." in nbformat.reads(given, 4).cells[0].source
    )


def test_requirements_are_the_projects_pins_without_the_instructors_tools(files):
    project = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    assert set(files["requirements.txt"].decode().splitlines()[1:]) < set(project)
    basic = pinned(files["requirements.txt"])
    assert {"jupyterlab", "tornado", "pywinpty", "appnope"} <= basic
    assert not basic & {"jupyter-book", "sphinx", "nbgrader", "pytest", "typer", "dask", "h2o", "polars", "pyarrow"}
    assert {"dask", "distributed", "pyarrow"} <= pinned(files["launcher/later/dask.txt"])


def test_requirements_cover_all_that_the_library_and_the_notebooks_import(files, notebooks):
    sources = [content.decode() for name, content in files.items() if re.match(r"course_lib/.*\.py$", name)]
    sources += [c.source for notebook in notebooks.values() for c in notebook.cells if c.cell_type == "code"]
    imported = {
        module
        for source in sources
        for module in re.findall(r"^\s*(?:from(?= \S+ import)|import) (\w+)", source, re.MULTILINE)
    }
    available = pinned(b"".join(content for name, content in files.items() if name.endswith(".txt")))
    provided = {
        module
        for module, packages in packages_distributions().items()
        if available.intersection(map(canonicalize_name, packages))
    }
    assert imported - provided - available - sys.stdlib_module_names == {"course_lib"}


def test_pins_without_their_annotations_are_refused(small_course, monkeypatch):
    monkeypatch.setattr(requirements, "SHIPPED", small_course)
    (small_course / "requirements.txt").write_text("numpy==2.0\n", encoding="utf-8")
    with pytest.raises(CourseError, match="compile it again"):
        requirements.files(small_course)


def written(root):
    return {path: path.read_bytes() for path in [*root.glob("exercises/*/*"), *root.glob("dist/*")]}


def test_release_repeats_to_the_byte_and_a_refused_one_changes_nothing(small_course, monkeypatch):
    monkeypatch.chdir(small_course)
    release()
    before = written(small_course)
    assert len(before) == 2
    release()
    assert written(small_course) == before

    save(sums(), small_course / "solutions/a-good-one/a-good-one.ipynb")
    leaky = sums()
    leaky.cells[2].source = leaky.cells[2].source.replace("HIDDEN", "HIDEN")
    save(leaky, small_course / "solutions/sums/sums.ipynb")
    with pytest.raises(CourseError, match="BEGIN HIDDEN TESTS"):
        release()
    assert written(small_course) == before


def test_a_newer_zip_over_the_old_folder_overwrites_no_notebook(small_course, tmp_path):
    folder = tmp_path / "linear-models"

    def unzip_and_restore(*names):
        archive = zip_of(small_course, exercises.generate(small_course))
        zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path)
        for name in names:
            subprocess.run([sys.executable, "-S", folder / "start.py", "restore", name], check=True)

    unzip_and_restore("sums", "01-adding")
    worked = [path for path in folder.rglob("*.ipynb") if ".originals" not in path.parts]
    assert len(worked) == 4
    for path in worked:
        path.write_bytes(b"my work")

    newer = sums()
    newer.cells[0].source += " second edition"
    save(newer, small_course / "solutions/sums/sums.ipynb")
    unzip_and_restore()
    assert {path.read_bytes() for path in worked} == {b"my work"}

    unzip_and_restore("sums")
    assert b"second edition" in (folder / "work/assignments/sums.ipynb").read_bytes()
    assert (folder / "work/assignments/sums (my old copy).ipynb").read_bytes() == b"my work"
