"""One built site for all tests, a browser to look at it, and a tiny book to break."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from browsers import CHROMIUM, NO_CHROMIUM
from filelock import FileLock

from course_tools.site.pages import read_contents
from course_tools.site.serving import server

ROOT = Path(__file__).parents[2]


def pytest_generate_tests(metafunc):
    pages = read_contents(ROOT).pages
    for name, chosen in [("book_page", pages), ("chapter", [p for p in pages if p.path.name[0].isdigit()])]:
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, chosen, ids=lambda page: page.path.stem)


def course_build(folder, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-P", "-c", "from course_tools.cli import main; main()", "build", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """_build/html, brought up to date once for all workers; or the preview that COURSE_SITE names."""
    if preview := os.environ.get("COURSE_SITE"):
        return Path(preview).resolve()
    shared = tmp_path_factory.getbasetemp()
    outcome = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "site.json"
    with FileLock(outcome.with_suffix(".lock")):
        if not outcome.exists():
            build = course_build(ROOT)
            outcome.write_text(json.dumps([build.returncode, build.stdout]), encoding="utf-8")
    status, output = json.loads(outcome.read_text(encoding="utf-8"))
    assert status == 0, output
    return ROOT / "_build" / "html"


@pytest.fixture(scope="session")
def address(site):
    """The site's address, under a sub-path as on GitHub Pages."""
    with server(site.parent) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/{site.name}/"
        running.shutdown()


# Playwright keeps an event loop running, which tests in other modules must not meet.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if CHROMIUM is None:
        pytest.skip(NO_CHROMIUM)
    expect.set_options(timeout=30_000)  # A busy machine can take more than the default 5 seconds over a page.
    # It reaches nothing but loopback. Playwright's routes would do that too, but they turn the cache off.
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *offline])


class TinyBook:
    """A course folder with the real settings, its own copy of course_lib and its own data folder."""

    def __init__(self, folder):
        self.folder = folder
        self.library = folder / "packages" / "course_lib"
        self.data = folder / "data"
        shutil.copytree(ROOT / "course_lib", self.library)
        shutil.copy(ROOT / "_config.yml", folder)
        self.data.mkdir()
        (folder / "solutions").mkdir()
        self.write("index", "# Welcome\n")

    def write(self, name, *parts, front=""):
        """A page of text and code cells; a cell is a list of its lines."""
        blocks = [p if isinstance(p, str) else "\n".join(["```{code-cell}", *p, "```"]) for p in parts]
        file = self.folder / "book" / f"{name}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text((front and f"---\n{front}\n---\n") + "\n\n".join(blocks) + "\n", encoding="utf-8")

    def list(self, *names):
        chapters = "".join(f"      - file: book/{name}\n" for name in names)
        toc = f"format: jb-book\nroot: book/index\nparts:\n  - chapters:\n{chapters}"
        (self.folder / "_toc.yml").write_text(toc, encoding="utf-8")

    def build(self, *arguments, **environment):
        own = {"PYTHONPATH": str(self.library.parent), "COURSE_DATA": str(self.data)}
        return course_build(self.folder, *arguments, **own, **environment)

    def article(self, name, out="_build"):
        from bs4 import BeautifulSoup

        text = (self.folder / out / "html" / f"{name}.html").read_text(encoding="utf-8")
        return BeautifulSoup(text, "html.parser").article


@pytest.fixture
def book(tmp_path):
    return TinyBook(tmp_path / "mon cours d'été")
