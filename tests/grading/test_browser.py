"""Formgrader, the feedback and the report in real Chromium."""

import base64
import io
import re
import shutil
import urllib.error
import urllib.request
from urllib.parse import quote, urlsplit

import psutil
import pytest
from browsers import CHROMIUM, NO_CHROMIUM
from grading.courses import Course, as_bytes, insert_after, needs_sandbox
from matplotlib.image import imsave
from nbgrader.api import Gradebook
from playwright.sync_api import expect, sync_playwright

pytestmark = [needs_sandbox, pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)]

RUN = "window.ran=1"
# As the first release or the exchange would file it. `course grade` now files such a name without its markup.
STUDENT = f'"><img src=x onerror={RUN}>'
MARKDOWN = (
    f"<script>{RUN}</script>\n\n<img src=x onerror={RUN}> [link](javascript:{RUN}) ![a](http://127.0.0.1:9/a.png)\n\n"
    f"$\\text{{<img src=x onerror={RUN}>}}$ and x<y and y>z, for $\\beta_1$"
)
OUTPUTS = f"""
tag = '<img src=x onerror={RUN}><script>{RUN}</script>'
for kind in ('text/html', 'text/markdown', 'text/latex', 'text/plain', 'image/png'):
    display({{kind: '">' + tag}}, raw=True, metadata={{kind: {{'width': '>' + tag}}}})
display({{'application/javascript': '{RUN}'}}, raw=True)
display({{'image/svg+xml': '<svg xmlns="http://www.w3.org/2000/svg" onload="{RUN}"/>'}}, raw=True)
print(tag)
raise ValueError(tag)
"""


def picture():
    file = io.BytesIO()
    imsave(file, [[0, 1, 0]], format="png")
    return file.getvalue()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("browser") / "my côurse")
    hint = f"def square(x):\n    raise CheckFailed('<img src=x onerror={RUN}>')"
    notebook = insert_after(course.answered(why=MARKDOWN, square=hint), "setup", OUTPUTS)
    pasted = {"a b.png": {"image/png": base64.b64encode(picture()).decode()}}
    insert_after(notebook, "setup", "![pasted](attachment:a%20b.png)", "markdown").cells[2].attachments = pasted
    notebook.cells.append({"cell_type": "raw", "metadata": {}, "source": f"<script>{RUN}</script>"})
    course.hand_in(STUDENT, notebook, f"<img src=x onerror={RUN}>.ipynb")
    (course.root / "submitted").mkdir(exist_ok=True)
    course.hand_in(f"Sample {STUDENT}", course.answered())
    shutil.move(course.inbox / STUDENT, folder := course.root / "submitted" / "moved")
    (course.root / "submitted" / STUDENT).mkdir()
    folder.rename(course.project.folder("submitted", STUDENT, "demo"))
    course.grade()
    with Gradebook(course.project.db_url, course.project.id) as book:
        book.update_or_create_student(STUDENT, first_name=None, last_name=None)
    return course


@pytest.fixture(scope="module")
def address(course):
    server = course.start("course", "mark", "--formgrader", "--no-browser", "--port", 0)
    try:
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+token=\w+", line)))
        listening = [each.laddr.ip for each in psutil.Process(server.pid).net_connections()]
        assert listening == ["127.0.0.1"]
        yield address
    finally:
        server.terminate()
        server.communicate()


@pytest.fixture(scope="module")
def page():
    outside = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(20_000)
        page.route(
            lambda url: url.startswith("http") and (urlsplit(url).hostname != "127.0.0.1" or urlsplit(url).port == 9),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
    assert outside == []


def assert_inert(page):
    page.wait_for_load_state("load")
    assert page.evaluate("window.ran") is None
    assert page.locator("[onerror], [onload], a[href^=javascript]").count() == 0


def test_formgrader_needs_its_token(address):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        opener.open(urllib.request.Request(address.partition("gradebook")[0] + "api/grade/1", b"{}", method="PUT"))


def test_marks_reach_the_grades_and_scripts_stay_inert(course, address, page):
    page.goto(address)
    page.get_by_role("link", name="demo").click()
    page.locator("#main-table").get_by_role("link", name="demo").click()
    page.get_by_text("Submission #2").wait_for()
    page.get_by_role("button", name="Show All Names").click()
    assert_inert(page)
    with page.expect_response(re.compile("api/grades")), page.expect_response(re.compile("api/comments")):
        page.get_by_role("link", name=STUDENT).click()
    assert_inert(page)
    expect(page.get_by_text("x<y and y>z")).to_be_visible()
    page.get_by_text("Model answer and rubric").click()
    expect(page.get_by_text("The model's words.")).to_be_visible()
    for field, text in (("#why", "2.5"), ("#why-comment", f"Say **how** fast. <script>{RUN}</script>")):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(field, text)
            page.locator(field).blur()
    for path in ("manage_students", f"manage_students/{quote(STUDENT)}", f"manage_students/{quote(STUDENT)}/demo"):
        page.goto(address.partition("gradebook")[0] + path, wait_until="networkidle")
        assert_inert(page)

    row = course.grade()[STUDENT]
    assert (row["score"], row["to_mark"]) == ("4.5", "0")
    page.goto((course.root / "grades/demo/report.html").as_uri())
    assert_inert(page)
    page.get_by_role("link", name=STUDENT, exact=True).click()
    assert_inert(page)
    expect(page.get_by_text("4.5 of 9")).to_be_visible()
    expect(page.locator("strong")).to_have_text("how")
    expect(page.locator("math", has_text="β")).to_be_visible()
    expect(page.get_by_alt_text("pasted")).to_have_js_property("naturalWidth", 3)
    assert "model's words" not in page.content()
    assert page.locator("script, link").count() == 0


def test_shortcuts_names_and_the_headers_links_work_offline(address, page):
    page.context.clear_cookies()
    page.goto(address.replace("gradebook", "gradebook/demo/demo"))
    page.get_by_text("Submission #1").click()
    page.wait_for_function("() => window.formgrader?.loaded && formgrader.grades.loaded && MathJax.loaded")
    with page.expect_navigation():
        page.keyboard.press("Control+.")
    page.wait_for_function("() => window.formgrader?.loaded && MathJax.loaded")
    expect(page.get_by_text("Submission 2 / 2")).to_be_visible()
    page.locator(".help").click()
    expect(page.get_by_text("Flag the submission")).to_be_visible()
    for _ in range(2):
        assert_inert(page)
        assert "onerror" in (name := page.text_content("a.name-shown")) and "None" not in name
        for link in page.locator("nav a").evaluate_all("links => links.map(link => link.href)"):
            assert (reply := page.request.get(link)).ok and "login" not in reply.url, link
        page.goto(page.url.partition("?")[0] + "prev")


def test_the_autograde_button_repairs_and_scores_in_the_same_way(course, address, page):
    notebook = insert_after(course.answered(), "setup", "import os\nos._exit(1)")
    folder = course.project.folder("submitted", "a[1]", "demo")
    folder.mkdir(parents=True)
    (folder / "hw (1).ipynb").write_bytes(as_bytes(notebook))
    page.goto(address)
    page.goto(address.partition("gradebook")[0] + "manage_submissions/demo")
    with page.expect_response(re.compile("/autograde")) as reply:
        page.locator("tr", has_text="a[1]").locator(".autograde a").click()
    assert reply.value.json()["success"]
    expect(page.locator("tr", has_text="a[1]")).to_contain_text("5 / 9", timeout=30_000)
    assert "3 had not changed" in course.run("course", "grade", "demo")
