"""R's definitions under weights, offsets, gaps, bases and other links. r_definitions.R wrote the answers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from course_lib import glm, lm

R = json.loads(Path(__file__).with_name("r-definitions.json").read_text(encoding="utf-8"))
DATA = pd.DataFrame(R["data"])
SCALARS = "nobs df_resid df_null deviance null_deviance dispersion sigma r_squared adj_r_squared"


def name(case):
    return " ".join(case[key] for key in ("formula", "family", "link", "weights", "offset") if key in case)


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("case", R["cases"], ids=name)
def test_agrees_with_r(case):
    options = {key: case[key] for key in ("family", "link", "weights", "offset") if key in case}
    fit = (glm if "family" in case else lm)(case["formula"], DATA, **options)
    new = DATA.head(6).assign(x=R["far"]) if case["far"] else DATA.head(6)

    def check(found, key, atol=1e-13):
        rtol = 1e-6 if "family" in case else 1e-9
        np.testing.assert_allclose(found, np.array(case[key], float), rtol=rtol, atol=atol, err_msg=key)

    check(fit.coef, "coef")
    check(fit.se, "se")
    check(fit.confint(0.9).lower, "lower", 1e-9)  # the quantiles of t have 10 digits before SciPy 1.17
    check(fit.p_values.dropna(), "p")
    check(fit.predict(new), "predictions")
    for key in set(SCALARS.split()) & case.keys():
        check(getattr(fit, key), key)
    if case["aic"] is None:
        assert fit.aic == np.inf
    else:
        check(fit.aic, "aic")
    if "family" not in case:
        check(fit.predict(new, interval="confidence").upper, "confidence", 1e-9)
        check(fit.predict(new, interval="prediction", level=0.8).lower, "prediction", 1e-9)
