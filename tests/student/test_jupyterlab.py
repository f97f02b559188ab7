"""A student's way through JupyterLab, in real Chromium, on the real first chapters and assignment.

A key goes to whichever cell is active, and a click returns before JupyterLab has acted on it. So each step waits for
its own effect, and for one that could not have been there before.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
from browsers import CHROMIUM, NO_CHROMIUM
from playwright.sync_api import expect, sync_playwright
from student.samples import ROOT

from course_lib import datasets
from course_lib.figures import num
from course_tools.site.notebooks import export_notebooks
from course_tools.site.published import with_start

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)
PATIENCE = 90_000  # milliseconds
CURRENT_TAB = ".lm-DockPanel-tabBar .lm-mod-current"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab") / "mon cours d'été"
    for folder in ("book", "exercises/01-wine"):
        shutil.copytree(ROOT / folder, root / folder)
    pages = [{"file": f"book/{name}"} for name in ("wine/01-baseline", "wine/02-loss", "reference/glossary")]
    (root / "_toc.yml").write_text(json.dumps({"root": "book/index", "chapters": pages}), encoding="utf-8")
    (root / "solutions").mkdir()
    return root


@contextmanager
def opened(arguments, folder, home):
    """A browser on the JupyterLab that these arguments to Python start, for a user who has never run Jupyter."""
    own = {name: str(home / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    command, outside = [sys.executable, *arguments, "--no-browser", "--port=0"], []
    with subprocess.Popen(command, cwd=folder, env=os.environ | own, **pipes) as lab, sync_playwright() as playwright:
        try:
            said = ""
            while not (found := re.search(r"http://127\S+token=\w+", said)):
                said += (line := lab.stdout.readline())
                assert line, said
            family = [psutil.Process(lab.pid), *psutil.Process(lab.pid).children()]
            (server,) = [each for each in family if "jupyterlab" in each.cmdline()]
            # Jupyter prints its address a moment before it listens.
            for _ in range(600):
                if listening := [socket.laddr.ip for socket in server.net_connections() if socket.status == "LISTEN"]:
                    break
                time.sleep(0.1)
            assert listening == ["127.0.0.1"]
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
            page.set_default_timeout(PATIENCE)
            expect.set_options(timeout=PATIENCE)
            page.route(
                lambda url: urlsplit(url).hostname != "127.0.0.1",
                lambda route: (outside.append(route.request.url), route.abort()),
            )
            page.goto(found[0])
            yield page
        finally:
            expect.set_options(timeout=None)
            lab.terminate()
    assert outside == []


def current(page):
    return page.locator(f"[id='{page.locator(CURRENT_TAB).get_attribute('data-id')}']")


def in_front(page, file):
    """The notebook, once it has a kernel. A cell that is run sooner is passed over, or opens "Select Kernel".

    The toolbar names a kernel that is still starting, and the status bar may still be that of the tab before.
    """
    expect(page.locator(CURRENT_TAB)).to_contain_text(file)
    notebook = current(page)
    expect(notebook.locator(".jp-Toolbar-kernelName")).to_have_text("Python 3 (ipykernel)")
    expect(page.locator("#jp-main-statusbar")).to_contain_text(re.compile(rf"\| Idle.*{re.escape(file)}"))
    expect(notebook.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
    return notebook


def follow(page, file):
    current(page).locator(f"a[href*='{file}']").first.click()
    return in_front(page, file)


def cell_at(notebook, at):
    return notebook.locator(f".jp-Cell[data-windowed-list-index='{at}']")


def has_the_keys(cell):
    expect(cell.and_(cell.page.locator(".jp-mod-active:focus-within"))).to_be_attached()


def select(cell):
    cell.locator(".jp-InputPrompt").first.click()
    has_the_keys(cell)
    expect(cell).to_be_focused()


def retype(cell, source):
    editor = cell.locator(".cm-content")
    editor.click()
    has_the_keys(cell)
    expect(editor).to_be_focused()
    cell.page.keyboard.press("ControlOrMeta+a")
    cell.page.keyboard.insert_text(source)
    expect(editor.locator(".cm-line")).to_have_text(source.split("\n"))


def step(notebook, first, count=1):
    """Shift+Enter from the active cell. A folded cell shows no count, so only its output tells that it has run."""
    for at in range(first, first + count):
        has_the_keys(cell := cell_at(notebook, at))
        cell.locator(".jp-OutputArea-child").evaluate_all("all => all.forEach(each => each.classList.add('earlier'))")
        prompt = cell.and_(notebook.page.locator(".jp-CodeCell")).locator(".jp-InputArea-prompt:visible")
        before, had_output = prompt.all_text_contents(), cell.locator(".earlier").count()
        notebook.page.keyboard.press("Shift+Enter")
        has_the_keys(cell_at(notebook, at + 1))
        expect(cell.locator(".earlier")).to_have_count(0)
        if before:
            expect(prompt).not_to_have_text(before[0])
            expect(prompt).to_have_text(re.compile(r"\[\d+\]"))
        elif had_output:
            expect(cell.locator(".jp-OutputArea-child").first).to_be_attached()


def answer_is_hidden(chapter):
    for words in ("The RMSE grows by a factor of", "mistyped = y.copy()"):
        expect(chapter.locator("details:not([open])", has_text=words).last).to_be_attached()
    expect(chapter.locator(":text('grows by a factor of'):visible")).to_have_count(0)


def slider_works(chapter):
    chapter.locator(".jp-Cell", has_text="least area of squares").last.scroll_into_view_if_needed()
    readout, slider = chapter.locator(".course-readout"), chapter.locator("input[type=range]").first
    slider.click()
    expect(slider).to_be_focused()
    expect(readout).to_contain_text("SSE")
    value, before = slider.input_value(), readout.text_content()
    slider.press("ArrowRight")
    expect(slider).not_to_have_value(value)
    expect(readout).not_to_have_text(before)


def test_a_chapter_in_a_stock_jupyterlab_by_keyboard(course, tmp_path):
    content = with_start(export_notebooks(course)["02-loss.ipynb"])
    (file := tmp_path / "02-loss.ipynb").write_bytes(content)
    cells = ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
    at = next(k for k, source in enumerate(cells) if "datasets.wine()" in source)
    stock = ["-m", "jupyterlab", "--allow-root", "--ip=127.0.0.1", f"--LabApp.default_url=/lab/tree/{file.name}"]
    offline = ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with opened([*stock, *offline, "--ServerApp.log_level=CRITICAL"], tmp_path, tmp_path) as page:
        # As it opens: untrusted, and with nothing run.
        chapter = in_front(page, file.name)
        summer, heat = page.locator(".jp-OutputArea p", has_text="The summer of"), datasets.wine().AGST[0]
        expect(summer).to_contain_text(f"averaged {num(heat)} °C")
        expect(chapter.locator(".course-still img")).to_be_attached()
        answer_is_hidden(chapter)
        shown = " ".join(chapter.locator(".jp-RenderedHTMLCommon").all_text_contents())
        assert not re.search(r"\{eval\}|\{term\}|:::|```|num\(", shown)

        retype(cell_at(chapter, at), cells[at].replace("wine.AGST", "wine.AGST + 1"))
        select(cell_at(chapter, 0))
        step(chapter, 0, len(cells))
        expect(summer).to_contain_text(f"averaged {num(heat + 1)} °C")
        # The last step has added a cell. Once that has run, no output is still on its way.
        retype(cell_at(chapter, len(cells)), "pass")
        step(chapter, len(cells))
        expect(chapter.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
        answer_is_hidden(chapter)

        with page.expect_response(lambda response: response.request.method == "PUT" and "/contents/" in response.url):
            page.keyboard.press("ControlOrMeta+s")
        expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
        page.keyboard.press("Alt+w")
        expect(chapter).to_have_count(0)
        page.locator(".jp-DirListing-item", has_text=file.name).dblclick()
        chapter = in_front(page, file.name)
        expect(summer).to_contain_text(f"averaged {num(heat + 1)} °C")
        answer_is_hidden(chapter)
        slider_works(chapter)

        # After a restart, a passage that is run too early says so, and the page mends when run from the top.
        passage = next(k for k, source in enumerate(cells) if "The summer of" in source)
        select(cell_at(chapter, passage))
        page.keyboard.type("00")
        expect(page.locator(".jp-Dialog .jp-mod-accept")).to_be_focused()
        # JupyterLab connects anew once the kernel has restarted.
        with page.expect_websocket(lambda socket: "/channels" in socket.url):
            page.keyboard.press("Enter")
        expect(page.locator(".jp-Dialog")).to_have_count(0)
        in_front(page, file.name)
        select(cell_at(chapter, passage))
        step(chapter, passage)
        expect(cell_at(chapter, passage).locator(".jp-OutputArea")).to_contain_text("Run the cells above first")
        select(cell_at(chapter, 0))
        step(chapter, 0, passage + 1)
        expect(summer).to_contain_text(f"averaged {num(heat + 1)} °C")


def test_a_student_reads_a_chapter_answers_a_question_and_validates(course, tmp_path):
    with opened(["-c", "from course_tools.cli import main; main()", "lab"], course, tmp_path) as page:
        expect(page.locator(CURRENT_TAB)).to_contain_text("contents.md")
        chapter = follow(page, "02-loss.ipynb")
        slider_works(chapter)
        choice = chapter.locator(".course-quiz details.right").first
        choice.locator("summary").click()
        expect(choice.get_by_text("Right.")).to_be_visible()

        chapter.locator("a[href*='glossary.ipynb']", has_text="slope").click()
        expect(in_front(page, "glossary").locator("h3", has_text=re.compile("^slope", re.I))).to_be_in_viewport()

        page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="contents.md").click()
        expect(page.locator(CURRENT_TAB)).to_contain_text("contents.md")
        assignment = follow(page, "01-wine.ipynb")
        setup, answer, check = 2, 4, 5

        def checked(source):
            retype(cell_at(assignment, answer), f"def weighted_rmse(y, prediction, w):\n    return {source}")
            step(assignment, answer, 2)
            return cell_at(assignment, check).locator(".jp-OutputArea-output")

        mse = "np.average((y - prediction) ** 2, weights=w)"
        expect(checked(mse)).to_have_text("Run the cells above first: `np` is not defined.")
        select(cell_at(assignment, setup))
        step(assignment, setup)
        expect(checked(mse)).to_have_text(
            "This is in squared units of the response. Where is the square root? `weighted_rmse` returned: 2.03125"
        )
        expect(checked(f"{mse} ** 0.5")).to_have_text("Passed: weighted_rmse")

        # Nothing was saved by hand, and Run All has to get past the questions that are still unanswered.
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        points = assignment.locator(".course-points")
        expect(points).to_contain_text(re.compile(r"01-wine.ipynb: 2 of \d+ automatic points"))
        expect(points.locator("tr").first).to_contain_text("Passed.")
        expect(points.locator("tr").nth(1)).to_contain_text("Not answered yet.")

        follow(page, "01-baseline.ipynb")
        expect(page.locator(".Toastify__toast, .jp-Dialog")).to_have_count(0)
