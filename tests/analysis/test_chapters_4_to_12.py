"""What chapters 4 to 12 say in words about their models' limits, against statsmodels and NumPy."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from analysis.chapters import run

from course_lib import datasets

PRICE_LIST = "np.log(price) ~ np.log(carat) + color + cut + clarity"


def test_the_weather_adds_more_than_the_age():
    chapter = run(4, "age_alone")
    left_out = smf.ols("Price ~ Age", datasets.wine()).fit().get_influence().resid_press
    assert chapter.age_alone == pytest.approx(np.sqrt(np.mean(left_out**2)))
    assert chapter.age_alone > (chapter.honest["Baseline"] + chapter.honest["+ Age"]) / 2


def test_the_line_pays_more_for_its_parameters_than_the_rule_promises():
    chapter = run(7, "extra")
    fit = smf.ols("price ~ carat", chapter.stones).fit(cov_type="HC0")
    X = fit.model.exog
    expected = np.trace(fit.cov_params() @ (X.T @ X)) / fit.mse_resid / 200
    assert chapter.extra == pytest.approx(expected, rel=0.25)
    assert chapter.extra > 1.5 * 2 / 200


def test_the_discount_for_colour_is_given_for_every_tenth_of_a_carat():
    chapter = run(10, "gap")
    np.testing.assert_allclose(chapter.gap.index, np.arange(3, 16) / 10)
    assert (chapter.gap / chapter.prices.D).between(0.25, 0.45).all()


def test_the_usual_standard_errors_of_clarity_are_too_small():
    model = smf.ols(PRICE_LIST, datasets.diamonds())
    expected = (model.fit(cov_type="HC0").bse / model.fit().bse).filter(like="clarity")
    np.testing.assert_allclose(run(12, "understated").understated.filter(like="clarity"), expected, rtol=1e-6)


def test_steps_repair_the_total_of_a_parcel_of_one_size():
    diamonds = datasets.diamonds()
    parcel = diamonds[diamonds.carat.between(0.4, 0.49)]
    steps = "".join(f" + I(carat >= {weight})" for weight in (0.3, 0.5, 0.7, 0.9, 1, 1.5))
    plain, stepped = (
        np.exp(smf.ols(formula, diamonds).fit().predict(parcel)).sum() / parcel.price.sum() - 1
        for formula in (PRICE_LIST, PRICE_LIST + steps)
    )
    assert plain > 0.09
    assert abs(stepped) < plain / 2
