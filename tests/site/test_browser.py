"""Every page of the built site, in Chromium."""

import io
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from PIL import Image
from playwright.sync_api import TimeoutError, expect

from course_lib.figures import Question, quiz

# What a reader would see of markup that was not understood. Code may rightly hold any of it.
RAW_MARKUP = r"""() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, mjx-container").forEach((node) => node.remove());
  const raw = /.{0,30}(\{(eval|term|computed)\}|\\[a-zA-Z(\[]|:::|\$\$|\$[a-zA-Z]\w*\$|\]\().{0,30}/g;
  return article.textContent.match(raw) ?? [];
}"""
# Contrast would take most of axe's time, so text that looks just like some that has passed is not judged again.
SERIOUS_VIOLATIONS = """async (only) => {
  const layers = new Map([[null, ""]]);
  const under = (node) => {
    if (!layers.has(node)) {
      const { background, opacity, filter, mixBlendMode, position } = getComputedStyle(node);
      const layer = [background, opacity, filter, mixBlendMode, position].join();
      const isClear = /^rgba.0, 0, 0, 0. none.*,1,none,normal,static$/.test(layer);
      layers.set(node, under(node.parentElement) + (isClear ? "" : layer));
    }
    return layers.get(node);
  };
  const contrast = axe._audit.checks["color-contrast"];
  const [judge, passed] = [contrast.evaluate, new Set()];
  contrast.evaluate = function (node, ...rest) {
    const { webkitTextFillColor, fontSize, fontWeight, textShadow } = getComputedStyle(node);
    const look = [webkitTextFillColor, fontSize, fontWeight, textShadow, under(node)].join();
    let ratio; // Axe also passes what it has not measured, such as text that is out of sight.
    const data = (found) => ((ratio = found.contrastRatio), this.data(found));
    const verdict = passed.has(look) || judge.call({ ...this, data }, node, ...rest);
    if (verdict && ratio) passed.add(look);
    return verdict;
  };
  const context = { exclude: ["mjx-container", ".course-panels svg"] };
  const rules = only ? { runOnly: only } : { rules: { region: { enabled: false } } }; // It is slow, and never serious.
  const { violations } = await axe.run(context, { resultTypes: ["violations"], preload: false, ...rules });
  contrast.evaluate = judge;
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
CLIPPED_LABELS = """() => [...document.querySelectorAll(".course-panels text")].filter((label) => {
  const [inner, outer] = [label, label.closest(".course-panels > div")].map((part) => part.getBoundingClientRect());
  const spill = Math.max(outer.x - inner.x, inner.right - outer.right, outer.y - inner.y, inner.bottom - outer.bottom);
  return label.textContent && spill > 1;
}).map((label) => label.textContent)"""
# From the top of each interactive figure's picture to the foot of its last control.
HEIGHTS_IN_USE = """() => [...document.querySelectorAll(".course-interactive")].map((figure) =>
  [...figure.querySelectorAll("input")].at(-1).getBoundingClientRect().bottom
    - figure.querySelector(".course-panels").getBoundingClientRect().top)"""
HIDDEN_WITHOUT_A_CUE = """() => [...document.querySelectorAll("article *:not(mjx-container *)")].filter((box) => {
  const { overflowX, boxShadow } = getComputedStyle(box);
  if (!/auto|scroll/.test(overflowX) || box.scrollWidth <= box.clientWidth + 2) return false;
  const isTold = !box.querySelector("table") || getComputedStyle(box, "::before").content.includes("Scroll");
  return !(boxShadow.includes("inset") && isTold);
}).map((box) => box.outerHTML.slice(0, 200))"""
STRANDED_PUNCTUATION = r"""() => [...document.querySelectorAll("article span.math mjx-container:not([display])")]
  .flatMap((formula) => {
    const next = formula.nextSibling ?? formula.parentNode.nextSibling;
    if (!(next instanceof Text && /^[.,;:?)]/.test(next.data))) return [];
    const mark = new Range();
    mark.setStart(next, 0);
    mark.setEnd(next, 1);
    const isBelow = mark.getBoundingClientRect().right < formula.getBoundingClientRect().right - 1;
    return isBelow ? [formula.closest("p, li, td, summary, label").textContent] : [];
  })"""
UNFINISHED = """() => [
  ...document.querySelectorAll(".course-readout:empty, .course-problem:not(:has(form))"),
  ...[...document.querySelectorAll(".course-panels > div")].filter((box) =>
    Number(box.firstChild.getAttribute("width")) !== box.clientWidth),
].map((part) => part.outerHTML.slice(0, 200))"""
BROKEN_IMAGES = """() => [...document.images].filter((image) => !(image.alt && image.naturalWidth))
  .map((image) => image.outerHTML.slice(0, 200))"""
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 700}


def watch(tab, address):
    """A list that gathers the tab's script errors, failed requests and requests that are not for the site."""
    problems, own = [], (address, "file:", "data:", "blob:")
    tab.on("request", lambda request: request.url.startswith(own) or problems.append(f"outside: {request.url}"))
    tab.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    tab.on("console", lambda line: line.type == "error" and problems.append(f"{line.text} {line.location}"))
    return problems


@pytest.fixture
def tab(browser, address):
    with browser.new_page(viewport=DESKTOP, reduced_motion="reduce") as tab:
        problems = watch(tab, address)
        yield tab
    assert problems == []


@pytest.fixture(scope="module")
def reader(browser, address):
    """One tab, with its problems, goes through the whole book, so that MathJax is compiled once."""
    with browser.new_page(reduced_motion="reduce") as tab:
        yield tab, watch(tab, address)


def expect_none(tab, finder):
    """The page's scripts answer a change some frames later, so wait until `finder` finds nothing."""
    with suppress(TimeoutError):
        tab.wait_for_function(f"({finder})().length === 0")
    assert tab.evaluate(finder) == []


def arrive(tab):
    tab.wait_for_load_state()
    tab.evaluate("Promise.all([MathJax.startup.promise, document.fonts.ready]).then(() => null)")
    expect_none(tab, UNFINISHED)
    # A colour that is still fading would be judged at a shade that no reader is left with.
    tab.add_style_tag(content="* { transition: none !important; animation: none !important; }")


def visit(tab, url):
    tab.goto(url)
    arrive(tab)


def work_interactive_figure(figure):
    readout, picture = figure.locator(".course-readout"), figure.locator(".course-panels")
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
        expect(readout).to_have_text(start[0], use_inner_text=True)


def work_question(question):
    expect(question.locator("details > p:visible")).to_have_count(0)
    choices = question.locator("summary").all()
    for choice in choices:
        choice.press("Enter")
    verdicts = question.locator("details > p:visible > strong:first-child")
    expect(verdicts).to_have_count(len(choices))
    assert sorted(verdicts.all_inner_texts()) == ["Not quite."] * (len(choices) - 1) + ["Right."]


def work_problem(problem):
    """Each variant in turn, with any answer, and the last left open with its solution."""
    expect(problem.locator(".course-count")).to_contain_text("variant 1 of")
    assert problem.evaluate(EVERY_VARIANT) == []
    expect(problem.locator(".course-worked")).to_be_visible()


def test_page_works(reader, address, book_page):
    tab, problems = reader
    problems.clear()
    tab.emulate_media(color_scheme="light")
    tab.set_viewport_size(DESKTOP)
    visit(tab, f"{address}{book_page.name}.html")
    expect(tab.locator("html")).to_have_attribute("data-theme", "light")
    for figure in tab.locator(".course-interactive").all():
        work_interactive_figure(figure)
    for question in tab.locator(".course-quiz > li").all():
        work_question(question)
    for problem in tab.locator(".course-problem").all():
        work_problem(problem)
    tab.evaluate("document.querySelectorAll('details.sd-dropdown').forEach((fold) => (fold.open = true))")

    for finder in [UNFINISHED, BROKEN_IMAGES, HIDDEN_WITHOUT_A_CUE, CLIPPED_LABELS]:
        expect_none(tab, finder)
    assert tab.eval_on_selector_all("[data-mjx-error]", "all => all.map((e) => e.dataset.mjxError)") == []
    assert tab.evaluate(RAW_MARKUP) == []
    tab.evaluate(AXE_SCRIPT)
    assert tab.evaluate(SERIOUS_VIOLATIONS) == []

    tab.emulate_media(color_scheme="dark")
    tab.set_viewport_size(PHONE)
    tab.wait_for_function(f"innerWidth === {PHONE['width']} && document.documentElement.dataset.theme === 'dark'")
    for finder in [UNFINISHED, HIDDEN_WITHOUT_A_CUE, CLIPPED_LABELS, STRANDED_PUNCTUATION]:
        expect_none(tab, finder)
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert tab.locator("#quiz .course-scrolls table").count() == 0, "a quiz asks about a table that a phone cuts off"
    assert all(height < PHONE["height"] - 64 for height in tab.evaluate(HEIGHTS_IN_USE))  # 64 for the page's header
    changed_by_size_or_theme = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    assert tab.evaluate(SERIOUS_VIOLATIONS, changed_by_size_or_theme) == []
    assert problems == []


@pytest.mark.parametrize(
    "later",
    [
        '<p style="color: #aaa">Pale words</p>',
        '<div style="background: #333"><p>Words on a dark box</p></div>',
        '<div style="opacity: 0.3"><p>Faded words</p></div>',
        '<div style="color: #aaa"><p style="text-indent: -999em">Out of sight</p><p>Pale words</p></div>',
    ],
)
def test_faint_text_is_found_among_much_that_is_clear(tab, later):
    tab.set_content(10 * "<p>Clear words</p>" + later)
    tab.evaluate(AXE_SCRIPT)
    (found,) = tab.evaluate(SERIOUS_VIOLATIONS, ["color-contrast"])
    assert "Clear" not in found


@pytest.fixture(params=["server", "folder"])
def home(request, address, site):
    return address if request.param == "server" else f"{site.as_uri()}/"


def test_a_search_hit_has_an_excerpt_and_leads_to_it(tab, home):
    visit(tab, f"{home}reference/glossary.html")
    tab.keyboard.press("Control+k")
    expect(tab.locator("input[name=q]:focus")).to_be_visible()
    tab.keyboard.type("Legendre published")
    tab.keyboard.press("Enter")
    hit = tab.locator(".course-hits li", has_text="5. Set-up")
    expect(hit.locator("p mark")).to_have_text(["Legendre", "published"])
    hit.get_by_role("link").click()
    tab.wait_for_url("**/05-simple-regression.html#*")
    arrive(tab)
    expect(tab.locator("p", has_text="Legendre published")).to_be_in_viewport(ratio=1)


def test_search_puts_first_what_the_query_names(tab, address):
    firsts = {
        "residuals": "glossary.html#term-residual",
        "What is a p-value?": "glossary.html#term-p-value",
        "cook's distance": "glossary.html#term-Cooks-distance",
        "centering": "glossary.html#term-centring",
        "heterosc": "glossary.html#term-heteroscedasticity",
        "drop1": "api.html#course_lib.drop1",
    }
    for query, first in firsts.items():
        tab.goto(f"{address}search.html?{urlencode({'q': query})}")
        expect(tab.locator(".course-hits a").first).to_have_attribute("href", f"reference/{first}")
    tab.evaluate(AXE_SCRIPT)
    assert tab.evaluate(SERIOUS_VIOLATIONS) == []
    tab.goto(f"{address}search.html?{urlencode({'q': '<b>zzz</b>'})}")
    expect(tab.locator("#search-results")).to_contain_text("No section matches “<b>zzz</b>”")


@pytest.mark.parametrize("page", ["wine/02-loss", "reference/assignments"])
def test_a_download_is_saved_as_it_is(tab, home, site, page):
    visit(tab, f"{home}{page}.html")
    links = tab.locator("a[download]:not([href$='.zip'], [href$='.whl'])").all()
    assert links
    for link in links[-3:]:
        file = (site / page).parent / link.get_attribute("href")
        with tab.expect_download() as saved:
            link.click()
        assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (file.name, file.read_bytes())


def test_an_archive_is_saved_from_a_folder(browser, site):
    with browser.new_page() as tab:
        tab.goto((site / "reference/assignments.html").as_uri())
        with tab.expect_download() as saved:
            tab.get_by_role("link", name="Download students.zip").click()
        assert saved.value.path().read_bytes() == (site / "students.zip").read_bytes()


def test_the_glossary_leads_to_the_place_and_back(tab, address):
    tab.set_viewport_size(PHONE)
    visit(tab, f"{address}reference/glossary.html")
    tab.locator("#term-smearing + dd").get_by_role("link", name="Chapter 11").click()
    tab.wait_for_url("**/11-logarithms.html#*")
    arrive(tab)
    term = tab.locator("a[href$='#term-smearing']").first
    expect(term).to_be_in_viewport()
    term.click()
    tab.wait_for_url("**/glossary.html#term-smearing")
    arrive(tab)
    expect(tab.locator("dt#term-smearing")).to_be_in_viewport()


def test_a_chapter_is_read_on_a_phone(tab, address):
    tab.set_viewport_size(PHONE)
    visit(tab, f"{address}diamonds/05-simple-regression.html")
    tab.locator("button.secondary-toggle").click()
    tab.get_by_role("dialog").get_by_role("link", name="Quiz").click()
    expect(tab.get_by_role("dialog")).to_have_count(0)
    expect(tab.locator("#quiz h2")).to_be_in_viewport()
    expect(tab.locator("#quiz").get_by_role("columnheader", name="Pr(>|t|)")).to_be_in_viewport(ratio=0.99)

    picture = tab.locator(".course-figure img").first
    assert picture.bounding_box()["width"] < 390
    picture.click()
    expect(tab.get_by_role("dialog").get_by_role("img")).to_have_css("width", f"{picture.get_attribute('width')}px")
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("dialog")).to_have_count(0)


def test_a_choice_of_maths_alone_has_a_name(tab, address):
    visit(tab, f"{address}wine/01-baseline.html")
    choices = quiz(Question("Which?", right=(r"$\hat\sigma^2 / n$", "Yes."), wrong={r"$\frac{x_i}{n - 1}$": "No."}))
    tab.locator("article").evaluate("(page, html) => ((page.innerHTML = html), MathJax.typeset())", choices.html)
    expect(tab.locator("summary mjx-container[aria-label]")).to_have_count(2)
    tree = tab.context.new_cdp_session(tab).send("Accessibility.getFullAXTree")["nodes"]
    names = {node["name"]["value"].strip() for node in tree if "Disclosure" in node.get("role", {}).get("value", "")}
    assert names == {"σ hat squared / n", "x sub i over (n − 1)"}


def test_only_the_chosen_radio_button_is_filled_in_the_dark(tab, address):
    tab.emulate_media(color_scheme="dark")
    visit(tab, f"{address}diamonds/11-logarithms.html")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")

    def brightness_of_centre(button):
        picture = Image.open(io.BytesIO(button.screenshot())).convert("L")
        return picture.getpixel((picture.width // 2, picture.height // 2))

    assert brightness_of_centre(tab.locator("[type=radio]:not(:checked)").first) < 35
    assert brightness_of_centre(tab.locator("[type=radio]:checked").first) > 150


def test_the_menu_leads_to_a_chapter_on_a_phone(tab, address):
    tab.set_viewport_size(PHONE)
    visit(tab, f"{address}reference/glossary.html")
    tab.locator("button.primary-toggle:visible").click()
    tab.get_by_role("link", name="2. Lines, residuals and loss").locator("visible=true").first.click()
    tab.wait_for_url("**/02-loss.html")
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
