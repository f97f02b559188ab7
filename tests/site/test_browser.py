"""Every page of the built site, in Chromium."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

# What a reader would see of markup that was not understood. Code may rightly hold any of it.
RAW_MARKUP = r"""() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, mjx-container").forEach((node) => node.remove());
  const raw = /.{0,30}(\{(eval|term|computed)\}|\\[a-zA-Z(\[]|:::|\$\$|\]\().{0,30}/g;
  return article.textContent.match(raw) ?? [];
}"""
SERIOUS_VIOLATIONS = """async (options) => {
  const context = { exclude: ["mjx-container", ".course-panels svg"] };
  const settings = { resultTypes: ["violations"], preload: false, ...options };
  const { violations } = await axe.run(context, settings);
  return violations
    .filter((violation) => ["serious", "critical"].includes(violation.impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}"""
EVERY_VARIANT = """async (box) => {
  const form = box.querySelector("form");
  const faults = [];
  for (let left = Number(box.querySelector(".course-count").textContent.split(" ").at(-1)); left; left--) {
    form.elements.another.click();
    Object.assign(form.querySelector("[name=answer]"), { checked: true }).value ||= "1";
    form.requestSubmit();
    form.elements.reveal.click();
    faults.push(...[...box.querySelectorAll("[data-mjx-error]")].map((error) => error.dataset.mjxError));
    await Promise.all([...box.querySelectorAll("img")].map((image) => image.decode()));
  }
  return faults;
}"""
SETTLED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"


@pytest.fixture
def tab(browser, address):
    """A tab that may reach only the site, and whose test fails on any script error or failed request."""
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce") as context:
        tab = context.new_page()
        tab.route(
            lambda url: not url.startswith(address),
            lambda route: (problems.append(f"outside request: {route.request.url}"), route.abort()),
        )
        tab.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        tab.on("console", lambda line: line.type == "error" and problems.append(f"{line.text} {line.location}"))
        yield tab
    assert not problems, "\n".join(problems)


def visit(tab, url):
    tab.goto(url)
    tab.evaluate("MathJax.startup.promise.then(() => null)")
    # A colour that is still fading would be judged at a shade that no reader is left with.
    tab.add_style_tag(content="* { transition: none !important; animation: none !important; }")


def work_interactive_figure(figure):
    readout, picture = figure.locator(".course-readout"), figure.locator(".course-panels")
    expect(readout).not_to_be_empty()
    start = readout.inner_text(), picture.inner_html()
    for row in figure.locator(".course-controls > :has(input)").all():
        control = row.locator("input[type=range], input:checked")
        is_slider = control.get_attribute("type") == "range"
        control.focus()
        seen = {start}
        for key in ["Home", "End"] if is_slider else ["ArrowRight"] * row.locator("input").count():
            figure.page.keyboard.press(key)
            assert "NaN" not in picture.inner_html()
            seen.add((readout.inner_text(), picture.inner_html()))
        texts, pictures = map(set, zip(*seen, strict=True))
        assert len(texts) > 1 and len(pictures) > 1, f"nothing follows the control {row.inner_text()!r}"
        figure.get_by_role("button", name="Reset").press("Enter")
        assert readout.inner_text() == start[0]


def work_question(question):
    expect(question.locator("details > p:visible")).to_have_count(0)
    for choice in question.locator("summary").all():
        choice.press("Enter")
    verdicts = question.locator("details > p:visible > strong:first-child").all_inner_texts()
    assert sorted(verdicts) == ["Not quite."] * (question.locator("summary").count() - 1) + ["Right."]


def work_problem(problem):
    """Each variant in turn, with any answer, and the last left open with its solution."""
    expect(problem.locator(".course-count")).to_contain_text("variant 1 of")
    assert problem.evaluate(EVERY_VARIANT) == []
    expect(problem.locator(".course-worked")).to_be_visible()


def test_page_works(tab, address, book_page):
    visit(tab, f"{address}{book_page.name}.html")
    for figure in tab.locator(".course-interactive").all():
        work_interactive_figure(figure)
    for question in tab.locator(".course-quiz > li").all():
        work_question(question)
    for problem in tab.locator(".course-problem").all():
        work_problem(problem)
    tab.evaluate("document.querySelectorAll('details.sd-dropdown').forEach((fold) => (fold.open = true))")

    assert tab.eval_on_selector_all("[data-mjx-error]", "all => all.map((e) => e.dataset.mjxError)") == []
    assert tab.evaluate(RAW_MARKUP) == []
    assert tab.evaluate("[...document.images].every((image) => image.alt && image.naturalWidth)")

    tab.evaluate(AXE_SCRIPT)
    assert tab.evaluate(SERIOUS_VIOLATIONS, {}) == []

    tab.emulate_media(color_scheme="dark")
    tab.set_viewport_size({"width": 390, "height": 800})
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    tab.evaluate(SETTLED)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    changed_by_size_or_theme = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    assert tab.evaluate(SERIOUS_VIOLATIONS, {"runOnly": changed_by_size_or_theme}) == []


def test_search_finds_a_term(tab, address):
    visit(tab, f"{address}reference/glossary.html")
    tab.keyboard.press("Control+k")
    tab.keyboard.type("residual")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/search.html?q=residual")
    expect(tab.locator("#search-results a[href*='reference/glossary.html']").first).to_be_visible()
    tab.locator("#search-results a[href*='wine/02-loss.html']").first.click()
    expect(tab.locator("article h1")).to_contain_text("Lines, residuals and loss")


def test_the_menu_leads_to_a_chapter_on_a_phone(tab, address):
    tab.set_viewport_size({"width": 390, "height": 800})
    visit(tab, f"{address}reference/glossary.html")
    tab.locator("button.primary-toggle:visible").click()
    tab.get_by_role("link", name="2. Lines, residuals and loss").locator("visible=true").first.click()
    expect(tab.locator("article h1")).to_contain_text("Lines, residuals and loss")


def test_dragging_the_line_changes_its_sse(tab, address):
    visit(tab, f"{address}wine/02-loss.html")
    readout, middle = tab.locator(".course-readout"), tab.locator(".course-handle").first
    expect(readout).to_contain_text("ŷ = −1.25 + 0.50 xSSE = 6.03,")
    middle.hover()
    box = middle.bounding_box()
    tab.mouse.down()
    tab.mouse.move(box["x"], box["y"] - 200, steps=3)
    tab.mouse.up()
    # At the slider's top the line is 1 higher: 6.0325 − 2 × 1.5638 + 25, from its residuals' sum.
    expect(readout).to_contain_text("ŷ = −0.25 + 0.50 xSSE = 27.90,")
