"""The models of the book and the assignments against R 4.5.3, converged to 1e-13. r_fits.R wrote the answers."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from course_lib import datasets, glm, lm, metrics

CASES = json.loads(Path(__file__).with_name("r-fits.json").read_text(encoding="utf-8"))


def r_name(name):
    return "(Intercept)" if name == "Intercept" else re.sub(r"\[T\.(.*?)\]", r"\1", name)


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_agrees_with_r(case):
    if case["data"] == "car" and not datasets.downloaded("car"):
        pytest.skip("needs the real dataCar: run `course data car`")
    data = getattr(datasets, case["data"])()
    if "family" in case:
        fit = glm(case["formula"], data, case["family"], link=case["link"], offset=case.get("offset"))
    else:
        fit = lm(case["formula"], data)
    tolerance = 1e-6 if "family" in case else 1e-8
    prediction = fit.predict(data)
    assert prediction[case["rows"]] == pytest.approx(case["predictions"], rel=tolerance)
    assert (fit.nobs, fit.df_resid) == (case["nobs"], case["df_resid"])
    for name in ("deviance", "null_deviance", "dispersion", "aic", "sigma", "r_squared", "adj_r_squared"):
        if name in case:
            assert getattr(fit, name) == pytest.approx(case[name], rel=tolerance), name
    if "coef" in case:
        assert fit.aliased == case["aliased"]
        assert [r_name(name) for name in fit.coef.dropna().index] == list(case["coef"])
        np.testing.assert_allclose(fit.coef.dropna(), list(case["coef"].values()), rtol=tolerance)
        np.testing.assert_allclose(fit.se.dropna(), list(case["se"].values()), rtol=1e-5 if "family" in case else 1e-8)
    if "rmse" in case:
        assert metrics.rmse(data.price, prediction) == pytest.approx(case["rmse"], rel=tolerance)
        assert metrics.relative_bias(data.price, prediction) == pytest.approx(case["relative_bias"], abs=1e-8)
