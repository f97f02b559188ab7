"""Accuracy on the linear regression sets of NIST's Statistical Reference Datasets, whose values are certified."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from course_lib import lm

SETS = json.loads(Path(__file__).with_name("nist.json").read_text(encoding="utf-8"))
QUINTIC = "y ~ x + I(x**2) + I(x**3) + I(x**4) + I(x**5)"
# Each model, and the correct digits of the worst coefficient from R's lm.
MODELS = {
    "Norris": ("y ~ x", 12.3),
    "Pontius": ("y ~ x + I(x**2)", 12.4),
    "NoInt1": ("y ~ x - 1", 14.7),
    "NoInt2": ("y ~ x - 1", 15),
    "Longley": ("y ~ .", 11.7),
    "Wampler1": (QUINTIC, 9.6),
    "Wampler2": (QUINTIC, 13.0),
    "Wampler3": (QUINTIC, 9.4),
    "Wampler4": (QUINTIC, 7.8),
    "Wampler5": (QUINTIC, 5.9),
}


def digits(found, certified):
    return -np.log10(max(np.max(np.abs(np.asarray(found) / certified - 1)), 1e-15))


@pytest.mark.parametrize("name", MODELS)
def test_at_most_one_digit_fewer_than_r(name):
    (formula, r_digits), certified = MODELS[name], SETS[name]
    fit = lm(formula, pd.DataFrame(certified["data"]))
    assert digits(fit.coef, certified["coef"]) >= r_digits - 1
    assert digits(fit.r_squared, certified["r_squared"]) >= 11
    if certified["sigma"]:
        assert digits(fit.se, certified["se"]) >= 11
    else:  # the data lie exactly on the polynomial
        assert (fit.se < 1e-9 * np.abs(certified["coef"])).all()


def test_filip_fits_through_poly():
    certified = SETS["Filip"]
    fit = lm("y ~ poly(x, 10)", pd.DataFrame(certified["data"]))
    assert digits([fit.sigma, fit.r_squared], [certified["sigma"], certified["r_squared"]]) >= 11
