"""A reader's way through the problems, in a notebook and on the site."""

import re
import shutil
import threading

import nbformat
import pytest
from browsers import CHROMIUM, NO_CHROMIUM
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright
from problems.samples import TYPED, double_asked, half_asked, write_course

from course_lib.figures import num
from course_lib.problems.practice import readings
from course_tools.project import SHIPPED
from course_tools.site import problems
from course_tools.site.build import build_site
from course_tools.site.notebooks import export_notebooks
from course_tools.site.pages import read_contents
from course_tools.site.serving import server


def cells_of(root):
    notebook = nbformat.reads(export_notebooks(root)["01-sums.ipynb"], as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    names = {}
    for cell in cells_of(write_course(tmp_path_factory.mktemp("course"))):
        if cell.cell_type == "code":
            exec(cell.source, names)
    return lambda *arguments, **options: names["problem_set"].ask(*arguments, **options).html


@pytest.mark.parametrize("typed", TYPED)
def test_a_number_is_read_as_people_type_it(typed):
    assert readings(typed, "kg") == TYPED[typed]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-1e8, 1e8), st.integers(1, 4))
def test_the_books_numbers_are_read_back_with_either_mark(value, digits):
    printed = num(value, digits)
    for typed in (printed, printed.translate(str.maketrans(".,", ",."))):
        assert round(value, digits) in readings(typed)


def test_the_notebook_has_the_problems_before_its_take_aways_and_no_answer_in_its_text(tmp_path):
    text = "\n".join(cell.source for cell in cells_of(write_course(tmp_path)))
    headings = ["Problems", "1. A half (apply)", "2. The double (recall)", "3. Why (transfer)", "Take-aways"]
    assert re.findall(r"(?m)^###? (.+)", text) == headings
    assert text.index("Some text.") < text.index("## Problems") and "Halve" not in text


def test_a_notebook_gives_nothing_away_before_a_try(ask):
    for number in (1, 2, 3):
        for html in (ask(number), ask(number, solution=True), ask(number, answer="\n")):
            assert not re.search("Halve|Mind the|Double it|thrice|because|Right|<script", html)
    assert "Halve" not in ask(1, answer="no idea", solution=True)


def test_a_notebook_marks_explains_and_varies(ask):
    answers = [half_asked(ask(1, variant=variant)) for variant in range(1, 6)]
    assert len(set(answers)) == 5
    for typed in (answers[1], str(answers[1]).replace(".", ",")):
        assert re.search("Right.*Halve it", ask(1, variant=2, answer=typed))
    assert "Mind the sign" in ask(1, answer=-answers[0]) and "Halve" not in ask(1, answer=-answers[0])
    assert "You are close" in ask(1, answer=answers[0] + 0.2)
    assert re.search("Not quite.*Halve it", ask(1, answer=0, solution=True))
    letter = re.search(rf"<strong>(\w)\.</strong> {double_asked(ask(2))}", ask(2))[1]
    assert ["Right." in ask(2, answer=each.lower()) for each in "ABC"] == [each == letter for each in "ABC"]
    assert "from A to C" in ask(2, answer="D")
    assert re.search("Just because.*Says why", ask(3, answer="Since."))
    with pytest.raises(ValueError, match="from 1 to 5"):
        ask(1, variant=6)


def test_problems_are_drawn_again_only_when_their_file_changes(tmp_path):
    pages = read_contents(write_course(tmp_path)).pages

    def gather():
        said = []
        return problems.gather(tmp_path, pages, tmp_path / "work", said.append), " ".join(said)

    first, _ = gather()
    assert gather() == (first, "Drawing the problems of 0 of 1 pages; the others are up to date.")
    file = tmp_path / "problems/01-sums.py"
    file.write_bytes(file.read_bytes().replace(b"Halve it", b"Split it"))
    assert gather()[0] != first
    file.rename(file.with_name("01-sum.py"))
    assert gather() == ({}, "problems/01-sum.py has the name of no page in book/, so its problems are only in exams.")
    shutil.rmtree(file.parent)
    assert gather() == ({}, "") and "Problems" not in str(cells_of(tmp_path))


@pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)
def test_the_site_is_worked_by_keyboard(tmp_path):
    shutil.copy(SHIPPED / "_config.yml", write_course(tmp_path))
    (tmp_path / "book/01-sums.md").write_text("# 1. Sums\n\nA page without code.\n", encoding="utf-8")
    html = build_site(tmp_path, tmp_path / "_build").parent
    with server(html) as running, sync_playwright() as playwright:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        tab.goto(f"http://127.0.0.1:{running.server_port}/01-sums.html")
        half, double, why = tab.locator(".course-problem").all()

        def keys(*presses):
            for key in presses:
                tab.keyboard.press(key)

        def answer(text):
            half.get_by_label("Your answer").select_text()
            tab.keyboard.type(text)
            keys("Enter")
            return half.get_by_role("status")

        expect(answer("")).to_have_text("Type an answer first.")
        expect(answer("some")).to_contain_text("Type one number, in kg")
        assert not re.search("Halve|Show the solution|Secretly", tab.locator("article").inner_text())
        first = half_asked(half.inner_text())
        expect(answer(str(-first))).to_have_text("Not quite. Mind the sign.")
        expect(half).not_to_contain_text("Halve it.")
        keys("Tab", "Tab", "Enter")
        expect(half.locator(".course-worked:focus")).to_contain_text("Halve it.")
        keys("Shift+Tab", "Enter")
        expect(half).to_contain_text("variant 2 of 5")
        expect(half).not_to_contain_text("Halve it.")
        expect(half.locator("mjx-container")).to_have_count(1)
        assert half_asked(half.inner_text()) != first
        expect(answer(str(half_asked(half.inner_text())).replace(".", ","))).to_have_text("Right.")

        double.get_by_role("radio").first.focus()
        for _ in range(3):
            keys("ArrowDown", "Enter")
            is_right = double.locator("label:has(:checked)").inner_text() == double_asked(double.inner_text())
            expect(double.get_by_role("status")).to_contain_text("Right." if is_right else "Not quite. That is")
        expect(double).to_contain_text("<script>alert(1)</script> #panic() ]]> costs $5")

        why.get_by_label("Your answer").focus()
        keys("S", "Tab", "Enter")
        expect(why).to_contain_text("Just because.")
        assert {typed: tab.evaluate("typed => courseReadings(typed, 'kg')", typed) for typed in TYPED} == TYPED
        running.shutdown()
