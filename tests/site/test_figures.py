"""course_lib.figures, apart from any page."""

import matplotlib
import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from course_lib import datasets
from course_lib.figures import (
    Axis,
    Choice,
    Frame,
    Panel,
    Question,
    Slider,
    interactive,
    num,
    quiz,
    show,
    stand_in,
)

matplotlib.use("agg")
seeded = settings(derandomize=True, deadline=None, max_examples=100)


@seeded
@given(st.floats(-1e9, 1e9), st.integers(-3, 5))
def test_a_printed_number_reads_back_as_the_rounded_one(value, digits):
    text = repr(num(np.float64(value), digits))
    assert float(text.replace(",", "").replace("−", "-")) == round(value, digits)
    assert set(text) <= set("0123456789,.−")
    assert text.startswith("−") == (round(value, digits) < 0)


@seeded
@given(st.floats(1e-3, 1e6), st.floats(3, 1e9), st.booleans())
def test_an_axis_puts_its_ticks_where_their_values_lie(low, ratio, log):
    axis = Axis("x", low, low * ratio, log=log)
    middle = low * ratio**0.5 if log else low * (1 + ratio) / 2
    assert axis.place([low, middle, low * ratio]) == [0, 500, 1000]
    described = axis.describe()
    assert 1 <= len(described["at"]) <= 8
    assert axis.place([float(tick.replace(",", "")) for tick in described["ticks"]]) == described["at"]


def test_what_has_no_place_leaves_a_gap():
    assert Axis("x", 1, 100, log=True).place([np.nan, -1, 10]) == [None, None, 500]


def test_a_figure_of_all_the_diamonds_is_small_and_keeps_its_words_as_text():
    import matplotlib.pyplot as plt

    diamonds = datasets.diamonds()
    plt.scatter(diamonds.carat, diamonds.price, s=3, alpha=0.1)
    html = show("From $5 to $9 if a <b> c", alt='A "cloud"')._repr_html_()
    figure = BeautifulSoup(html, "html.parser").figure
    assert (figure.figcaption.text, figure.img["alt"]) == ("From $5 to $9 if a <b> c", 'A "cloud"')
    assert len(html) < 150_000
    assert not plt.get_fignums()


def test_the_right_choice_has_no_fixed_place():
    questions = [Question(f"Q{i}", right=("a", "yes"), wrong={"b": "no", "c": "no"}) for i in range(20)]
    items = BeautifulSoup(quiz(*questions)._repr_html_(), "html.parser").select("li")
    assert {item.select("details").index(item.select_one(".right")) for item in items} == {0, 1, 2}


def test_the_stand_in_notice_shows_only_without_the_real_file(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_DATA", str(tmp_path))
    assert "simulated" in stand_in("car").html
    assert "<code>course data</code>" in stand_in("car").html
    (tmp_path / "dataCar.parquet").touch()
    assert stand_in("car") is None


def point(x, y, scale="linear"):
    panel = Panel(Axis("x", 0, 10), Axis("y", 1, 100, log=scale == "log"))
    panel.points(x, y)
    panel.handle(x, y, "x", "y")
    return Frame(panel, readout=f"<{x}, {y}, {scale}>")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: show("Title", alt=" "), "alt text"),
        (lambda: num(np.nan), "Cannot print nan"),
        (lambda: Axis("x", 0, 1, log=True), "above 0"),
        (lambda: Question("?", right=("a", "yes"), wrong={"b": ""}), "needs an explanation"),
        (
            lambda: interactive(point, "T", alt="A", x=Slider("x", range(99)), y=Slider("y", range(99))),
            "9,801",
        ),
        (lambda: interactive(lambda x: point(x, 1), "T", alt="A", x=Slider("x", [1, 2])), r"names \['y'\]"),
    ],
)
def test_an_authors_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_a_finger_drags_a_handle_in_two_directions_and_moves_only_its_own_figure(browser):
    controls = {"x": Slider("x", range(11), start=5), "y": Slider("y", [1, 10, 100], start=10)}
    figure = interactive(point, "T", alt="A", **controls, scale=Choice("Scale", ["linear", "log"]))
    with browser.new_context(viewport={"width": 390, "height": 1400}, has_touch=True) as context:
        tab = context.new_page()
        tab.set_content(2 * figure.html)
        readouts = tab.locator(".course-readout")
        tab.get_by_label("log").first.tap()
        expect(readouts).to_have_text(["<5, 10, log>", "<5, 10, linear>"])

        grip = tab.locator(".course-handle").first.bounding_box()
        x, y = grip["x"] + grip["width"] / 2, grip["y"] + grip["height"] / 2
        finger = context.new_cdp_session(tab)
        for kind, dx, dy in [("touchStart", 0, 0), ("touchMove", 20, -30), ("touchMove", 56, -100)]:
            finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x + dx, "y": y + dy}]})
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(readouts).to_have_text(["<7, 100, log>", "<5, 10, linear>"])
        expect(tab.get_by_role("slider").first).to_have_attribute("aria-valuetext", "7")


def test_long_labels_stay_inside_the_picture(browser):
    def draw(slope):
        x = Axis("Rows", 0, 1, ticks={0: "not one single row", 1: "ten billion rows"})
        return Frame(Panel(x, Axis("A response with a long name (thousand US dollars)", 0, slope)), readout="")

    with browser.new_page(viewport={"width": 320, "height": 600}) as tab:
        tab.set_content(interactive(draw, "T", alt="A", slope=Slider("Slope", [1, 2])).html)
        expect(tab.locator("svg text", has_text="ten billion")).to_be_visible()
        edge = tab.locator(".course-panels").bounding_box()
        for label in tab.locator("svg text:not(:empty)").all():
            box = label.bounding_box()
            for start, size in [("x", "width"), ("y", "height")]:
                assert edge[start] - 1 <= box[start] <= edge[start] + edge[size] - box[size] + 1, label.text_content()
