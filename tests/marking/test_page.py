"""The marking page and its packs, in real Chromium and by keyboard."""

import re
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from grading.courses import RIGHT, Course, insert_after, needs_sandbox
from marking import samples
from marking.samples import PLOT, WRITTEN, Student
from playwright.sync_api import expect

RUN = "window.ran=1"
expect.set_options(timeout=20_000)


def opened(window, address):
    page = window.new_page()
    page.goto(address)
    expect(page.locator("#work > *").first).to_be_visible()
    return page


def press(page, *keys):
    for key in keys:
        page.wait_for_selector("#reading:not(.loading)")
        page.keyboard.press(key)
    page.wait_for_selector("#reading:not(.loading)")


def write(page, key, text, end="Enter"):
    press(page, key)
    page.keyboard.type(text)
    press(page, end)


def saved(page):
    expect(page.locator("#saved")).to_have_text(re.compile("^(Saved|Kept)"))


def assert_accessible(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page)
        assert found.violations_count == 0, found.generate_report()


def written_only(*texts):
    return [Student(f"sample-{at}", {WRITTEN: text} if text else {}) for at, text in enumerate(texts)]


def test_a_class_is_marked_through_the_page_and_two_packs(wine, window, serving, tmp_path):
    students = samples.independent(12, seed=3)
    for at, student in enumerate(students):
        student.answers[WRITTEN] = f"Answer {at}. {student.answers[WRITTEN]}"
    students[10].answers[WRITTEN], students[10].items = students[9].answers[WRITTEN], students[9].items
    del students[11].answers[WRITTEN]
    samples.file_unrun(wine, students)

    def mark_written(page, comment=""):
        student = students[int(re.search(r"Answer (\d+)", page.inner_text("#work"))[1])]
        if comment:
            write(page, "c", comment)
        press(page, *([*(str(item + 1) for item in student.items), "Enter"] if student.items else ["0"]))
        return student

    for share in (2, 3):
        wine.run(
            "course", "mark", wine.name, "--pack", tmp_path / f"{share}.html", "--question", 8, "--share", f"{share}/3"
        )
        assert not re.search("sample-|HIDDEN TESTS", (tmp_path / f"{share}.html").read_text(encoding="utf-8"))

    with serving(wine) as address:
        page = opened(window, address)
        assert "sample-" not in page.content()
        expect(page.locator("#place")).to_have_text("Answer 1 of 12")
        write(page, "m", "1,5")
        press(page, *["s"] * 11, "q")
        expect(page.locator("#place")).to_have_text("Answer 1 of 10")
        expect(page.locator("#who")).to_contain_text("2 identical")
        expect(page.locator("#model")).to_contain_text("stands for a factor")
        first = mark_written(page, "Mind the *units*.")
        write(page, "c", "unit", "ArrowDown")
        press(page, "Enter")
        expect(page.locator("#comment")).to_have_value("Mind the *units*.")
        second = mark_written(page)
        # Halfway, the first item is revalued and given feedback.
        press(page, "Shift+Digit1", "Tab")
        for text, end in (("0,5", "Tab"), ("Good use of exp.", "Tab"), ("The price is a logarithm.", "Enter")):
            page.keyboard.type(text)
            press(page, end)
        expect(page.locator("#items")).to_contain_text("+0.5")
        mark_written(page)
        saved(page)
        assert_accessible(page)

    helped = []
    for share, size in ((2, 3), (3, 4)):
        page = opened(window, (tmp_path / f"{share}.html").as_uri())
        helped.append(mark_written(page, f"From assistant {share}."))
        saved(page)
        page.close()
        page = opened(window, (tmp_path / f"{share}.html").as_uri())
        expect(page.locator("#place")).to_have_text(f"Answer 2 of {size}")
        for _ in range(size - 1):
            mark_written(page)
        expect(page.locator("#notice")).to_contain_text("All is marked")
        with page.expect_download() as download:
            press(page, "h")
        download.value.save_as(tmp_path / f"{share}.json")
    assert_accessible(page)
    output = wine.run("course", "mark", wine.name, "--merge", tmp_path / "2.json", tmp_path / "3.json")
    assert "Marks taken in: 7. Refused: 0. Disagreements: 0." in output

    rows = wine.rows()
    for student in students:
        items = student.items if WRITTEN in student.answers else ()
        points, row, feedback = len(items) - 0.5 * (0 in items), rows[student.name], wine.feedback(student.name)
        assert [float(row[key]) for key in (WRITTEN, PLOT, "score", "to_mark")] == [points, 1.5, points + 1.5, 0]
        assert ("<strong>+0.5</strong> Good use of exp." in feedback) == (0 in items)
        assert ("The price is a logarithm." in feedback) == (0 not in items and WRITTEN in student.answers)
        assert ("Mind the <em>units</em>." in feedback) == (student in (first, second, students[10]))
        assert ("From assistant" in feedback) == (student in helped)
        assert "turns the slope" not in feedback and "stands for a factor" not in feedback


def test_bad_marks_failed_saves_undo_and_a_second_window(wine, window, serving):
    samples.file_unrun(wine, written_only("One.", "Two."))
    with serving(wine) as address:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for wrong in (address.partition("?")[0], address.replace("/?", "/save?") + "0"):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                opener.open(wrong, b"[]" if "save" in wrong else None)
        page, other = opened(window, address), opened(window, address)
        for text in ("3,5", "-1", "1e0", "1,5,0"):
            write(page, "m", text)
            expect(page.locator("#invalid")).to_contain_text("from 0 to 3")
            press(page, "Escape")
            expect(page.locator("#typed")).to_have_value("")
        press(page, "a", "z")
        expect(page.locator("#place")).to_have_text("Answer 1 of 2")
        expect(page.locator("#typed")).to_have_value("")
        press(page, "y")
        saved(page)

        # The other window has not heard of that mark.
        press(other, "1")
        expect(other.locator("#notice")).to_contain_text("changed elsewhere")
        expect(other.locator("#typed")).to_have_value("3")
        other.close()

        page.route("**/save?*", lambda route: route.abort())
        press(page, "Enter", "2")
        expect(page.locator("#trouble")).to_contain_text("1 change not saved")
        page.unroute("**/save?*")
        saved(page)
        expect(page.locator("#trouble")).to_be_hidden()
    assert sorted(row[WRITTEN] for row in wine.rows().values()) == ["1", "3"]

    press(page, "3")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.close()
    with serving(wine, urlsplit(address).port) as address:
        page = opened(window, address)
        saved(page)
    assert sorted(row[WRITTEN] for row in wine.rows().values()) == ["2", "3"]


@needs_sandbox
def test_each_look_can_be_ended_and_scripts_stay_inert(tmp_path, window, serving):
    course = Course(tmp_path / "course")
    tag = f"<img src=x onerror={RUN}><script>{RUN}</script>"
    table = "import pandas as pd\ndisplay(pd.DataFrame({'a': [1]}))\n"
    shown = f"{table}display({{'text/html': {tag!r}}}, raw=True)\nprint({tag!r}, double(21))"
    course.hand_in("changed", course.answered())
    course.hand_in("overridden", insert_after(course.answered(why=f"# {tag}", square="pass"), "square-test", shown))
    course.hand_in("unread", b"%PDF-1.7", f"unread <img src=x onerror={RUN}>.pdf")
    course.hand_in("stranger", course.answered())
    names = ["changed", "overridden", "unread", "enrolled"]
    (course.root / "roster.csv").write_text("student,name\n" + "".join(f"{each},Sample {each}\n" for each in names))
    course.grade()
    course.mark("changed", "why", 3, "On the old answer.")
    course.mark("overridden", "square-test", 1)
    course.mark("overridden", "why", 2.5, tag)
    course.hand_in("changed", course.answered(why=f"{RIGHT['why']} Much faster."))
    assert [row["status"] for row in course.grade().values()].count("review") == 3

    def show(text):
        write(page, "l", text)

    with serving(course) as address:
        page = opened(window, address)
        show("onerror")
        expect(page.locator("#near")).to_contain_text(f"{tag} 42")
        expect(page.locator("#comment")).to_have_value(tag)
        expect(page.locator("#typed")).to_have_value("2.5")
        assert_accessible(page)
        press(page, "q")
        expect(page.locator("#tabs [aria-current=true]")).to_have_text("Needs a look 4")
        for _ in range(4):
            assert not re.search("unread|stranger|Sample", page.inner_text("main"))
            press(page, "ArrowRight")
        press(page, "n")
        expect(page.locator("#who")).not_to_contain_text("hand-in")

        show("overridden")
        expect(page.locator("#reasons")).to_contain_text("a mark overrides the test. The test gives 0")
        assert_accessible(page)
        press(page, "k")
        show("changed")
        expect(page.locator("#reasons")).to_contain_text("changed after it was marked")
        expect(page.locator("#work")).to_contain_text("Much faster.")
        press(page, "k")
        show("unread")
        expect(page.locator("#reasons")).to_contain_text("is a PDF")
        page.get_by_label("Mark for why").fill("4")
        press(page, "Enter", "k")
        expect(page.locator("#reasons")).to_contain_text("Accepted")
        press(page, "z")
        expect(page.locator("#reasons")).to_contain_text("is a PDF")
        press(page, "k")
        expect(page.locator("#reasons")).to_contain_text("Accepted")
        show("stranger")
        page.get_by_label("Whose work this is").select_option("enrolled")
        page.get_by_role("button", name="File it so").press("Enter")
        expect(page.locator("#tabs [aria-current=true]")).to_have_text("Needs a look 0")
        saved(page)
        assert page.evaluate("window.ran") is None and page.locator("[onerror]").count() == 0

    found = {student: (row["status"], row["score"]) for student, row in course.rows().items()}
    scores = {"changed": "8", "overridden": "5.5", "unread": "4", "enrolled": "5"}
    assert found == {student: ("graded", score) for student, score in scores.items()}
    assert "On the old answer." in course.feedback("changed")
