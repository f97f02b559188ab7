"""A student's way through JupyterLab, in real Chromium, on the real first chapters and assignment."""

import os
import re
import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

import psutil
import pytest
from assignments.answers import answers
from browsers import CHROMIUM, NO_CHROMIUM
from playwright.sync_api import expect, sync_playwright
from student.samples import ROOT

from course_lib import datasets
from course_lib.figures import num

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)
PATIENCE = 90_000  # milliseconds

# A name that is used again further down, as `fit` is in most chapters.
REUSED_NAME = """
```{code-cell}
price = 1
```

The price is first {eval}`price`.

```{code-cell}
price = 2
```
"""


@pytest.fixture
def course(tmp_path):
    root = tmp_path / "mon cours d'été"
    for folder in ("book", "exercises"):
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copy(ROOT / "_toc.yml", root)
    (root / "solutions").mkdir()
    with (root / "book/wine/02-loss.md").open("a", encoding="utf-8") as chapter:
        chapter.write(REUSED_NAME)
    return root


@pytest.fixture
def address(course, tmp_path):
    """That of `course lab`, for a user who has never run Jupyter."""
    own = {name: str(tmp_path / name) for name in ("JUPYTER_DATA_DIR", "IPYTHONDIR")}
    command = [sys.executable, "-c", "from course_tools.cli import main; main()", "lab", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen([*command, "--port=0"], cwd=course, env=os.environ | own, **pipes) as lab:
        try:
            said = ""
            while not (found := re.search(r"http://127\S+token=\w+", said)):
                said += (line := lab.stdout.readline())
                assert line, said
            (server,) = [child for child in psutil.Process(lab.pid).children() if "jupyterlab" in child.cmdline()]
            # Jupyter prints its address a moment before it listens.
            for _ in range(600):
                if listening := [socket.laddr.ip for socket in server.net_connections() if socket.status == "LISTEN"]:
                    break
                time.sleep(0.1)
            assert listening == ["127.0.0.1"]
            yield found[0]
        finally:
            lab.terminate()


@pytest.fixture
def page(address):
    outside = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.route(
            lambda url: urlsplit(url).hostname != "127.0.0.1",
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.goto(address)
        yield page
        expect.set_options(timeout=None)
    assert outside == []


def follow(page, file):
    """Click the link to a notebook in the tab that is in front, and give the notebook once it has a kernel."""
    page.locator(f".jp-MainAreaWidget:visible a[href*='{file}']").first.click()
    expect(page.locator(".lm-DockPanel-tabBar .lm-mod-current")).to_contain_text(file)
    page.wait_for_function("jupyterapp.shell.currentWidget.sessionContext?.kernelDisplayStatus === 'idle'")
    return page.locator(".jp-NotebookPanel:visible")


def run_all(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()


def test_a_student_reads_a_chapter_answers_a_question_and_validates(page):
    chapter = follow(page, "02-loss.ipynb")
    prose = chapter.locator(".jp-MarkdownCell .myst")
    expect(prose.last).to_have_text("The price is first ….")
    assert not re.search(r"\{eval\}|\{term\}|:::|```|_numbers|num\(", " ".join(prose.all_text_contents()))

    run_all(page)
    expect(prose.last).to_have_text("The price is first 1.")
    expect(prose.filter(has_text=f"averaged {num(datasets.wine().AGST[0])} °C")).to_have_count(1)
    expect(prose.filter(has_text="…")).to_have_text([re.compile("Run All Cells")])
    expect(chapter.locator(".jp-OutputArea img").first).to_be_attached()
    expect(chapter.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)

    readout = chapter.locator(".course-readout").first
    slider = chapter.locator(".course-interactive input[type=range]").first
    slider.click()
    expect(readout).to_contain_text("SSE")
    before = readout.text_content()
    slider.press("ArrowRight")
    expect(readout).not_to_have_text(before)

    choice = chapter.locator(".course-quiz details.right").first
    choice.locator("summary").click()
    expect(choice.get_by_text("Right.")).to_be_visible()

    page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="contents.md").click()
    assignment = follow(page, "01-wine.ipynb")
    cells = assignment.locator(".jp-CodeCell")
    cells.first.locator(".cm-content").press("Control+Enter")
    check = cells.nth(2)

    def answer(source):
        editor = cells.nth(1).locator(".cm-content")
        editor.click()
        editor.press("ControlOrMeta+a")
        page.keyboard.insert_text(source)
        page.keyboard.press("Shift+Enter")
        page.keyboard.press("Shift+Enter")

    choices = answers("01-wine")["weighted_rmse"]
    wrong = next(choice for choice in choices if choice.hint)
    answer(wrong.source)
    expect(check.locator(".jp-OutputArea")).to_contain_text(wrong.hint)
    answer(next(choice.source for choice in choices if not choice.hint))
    expect(check.locator(".jp-OutputArea")).to_contain_text(re.compile("pass", re.IGNORECASE))

    # Nothing was saved by hand, and Run All has to get past the questions that are still unanswered.
    run_all(page)
    points = assignment.locator(".course-points")
    expect(points).to_contain_text(re.compile(r"01-wine.ipynb: 2 of \d+ automatic points"))
    expect(points.locator("tr").first).to_contain_text("Passed.")
    expect(points.locator("tr").nth(1)).to_contain_text("Not answered yet.")

    follow(page, "01-baseline.ipynb")
    expect(page.locator(".Toastify__toast, .jp-Dialog")).to_have_count(0)
