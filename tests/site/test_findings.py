"""Where the data refute a tempting claim, the text reports what an independent computation finds."""

import numpy as np
import statsmodels.formula.api as smf
from bs4 import BeautifulSoup

from course_lib import datasets


def computed(site, name, words):
    """The computed numbers of the one paragraph that holds the words."""
    page = BeautifulSoup((site / f"{name}.html").read_text(encoding="utf-8"), "html.parser")
    (paragraph,) = [p for p in page.select("article p") if words in p.text]
    return [number.text for number in paragraph.select(".computed")]


def test_age_multiplies_the_price_of_wine(site):
    wine = datasets.wine()
    factor = np.exp(smf.ols("Price ~ Age", wine).fit().params.Age * np.ptp(wine.Age))
    assert computed(site, "wine/01-baseline", "Older wines")[0] == f"{factor:.1f}"


def test_each_colour_has_its_own_spread(site):
    stones = datasets.diamonds().query("1 <= carat <= 1.05")
    model = smf.ols("price ~ color", stones)
    usual, robust = model.fit().bse, model.fit(cov_type="HC2").bse
    expected = [f"${se[f'color[T.{level}]']:.0f}" for level in "EJ" for se in (usual, robust)]
    assert computed(site, "diamonds/08-categorical", "where it should say")[-4:] == expected


def test_colour_and_clarity_interact_on_the_log_scale(site):
    diamonds = datasets.diamonds()
    formula = "np.log(price) ~ np.log(carat) + color + cut + clarity"
    additive, crossed = (smf.ols(f, diamonds).fit() for f in (formula, formula + " + color:clarity"))
    statistic, _, df = crossed.compare_f_test(additive)
    premium = np.expm1(additive.resid[(diamonds.color == "D") & (diamonds.clarity == "IF")].mean())

    page = "diamonds/12-diamonds-improved"
    assert computed(site, page, "its F-statistic")[-2:] == [f"{df:.0f}", f"{statistic:.0f}"]
    assert f"{premium:.0%}" in computed(site, page, "best in both")
