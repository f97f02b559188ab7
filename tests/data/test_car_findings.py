"""The stand-in must lead to the real file's findings: all that chapters 15 to 17 discuss, side by side."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from course_lib import datasets, families, glm, lm
from course_lib.datasets.simulated_car import FIGURES, with_model_columns

pytestmark = pytest.mark.skipif(not datasets.downloaded("car"), reason="needs the real dataCar: run `course data car`")

RISK = "veh_value + veh_body + veh_age + gender + area + agecat"
COST = "agecat + gender + area"


def claims_of(cars):
    return cars[cars.clm == 1].assign(cost=lambda d: d.claimcst0 / d.numclaims)


def models(cars):
    cars = with_model_columns(cars)
    rate = {"data": cars, "family": "poisson", "offset": "log(exposure)"}
    cost = {"data": claims_of(cars), "weights": "numclaims"}
    return {
        "count": glm(f"numclaims ~ {RISK}", cars, "poisson"),
        "rate": glm(f"numclaims ~ {RISK}", **rate),
        "free": glm(f"numclaims ~ log(exposure) + {RISK}", cars, "poisson"),
        "banded": glm(f"numclaims ~ {RISK.replace('agecat', 'C(agecat)')}", **rate),
        "classes": glm(f"numclaims ~ {RISK.replace('veh_value', 'value_class')}", **rate),
        "logistic": glm(f"clm ~ {RISK}", cars, "binomial"),
        "rate for the premium": glm(f"numclaims ~ {COST}", **rate),
        "cost": glm(f"cost ~ {COST}", family="gamma", **cost),
        "capped cost": glm(f"I(cost.clip(upper=10_000)) ~ {COST}", family="gamma", **cost),
        "log cost": lm(f"log(cost) ~ {COST}", **cost),
    }


def held_out(cars, formula, offset=None):
    """The share of claims over the mean prediction in each tenth, and the deviance."""
    first, chance = cars.index % 2 == 0, np.empty(len(cars))
    for test in (first, ~first):
        chance[test] = glm(formula, cars[~test], "binomial", offset=offset).predict(cars[test])
    tenths = pd.DataFrame({"y": cars.clm, "mu": chance}).groupby(pd.qcut(chance, 10, duplicates="drop")).mean()
    return (tenths.y / tenths.mu).to_numpy(), -2 * stats.bernoulli.logpmf(cars.clm, chance).sum()


def findings(cars, fits):
    """Each figure, with how far the stand-in's may lie from the real one, as a share of it."""
    claims, mu = claims_of(cars), fits["rate"].predict(cars)
    single, y = claims[claims.numclaims == 1], cars.numclaims
    pearson, free_mu = (y - mu) ** 2 / mu, fits["free"].predict(cars)
    bare = glm("numclaims ~ 0 + veh_value + agecat", cars, "poisson")
    geometric = np.exp(fits["log cost"].predict(claims))
    year = cars.assign(exposure=1.0)
    premium = fits["rate for the premium"].predict(year) * fits["cost"].predict(year)
    by_time = claims.groupby(np.ceil(5 * claims.exposure))[["claimcst0", "numclaims"]].sum()
    lines = [smf.quantreg("np.log(cost) ~ agecat", single).fit(q=tau).params for tau in (0.5, 0.9)]
    smeared = geometric * claims.numclaims * np.average(claims.cost / geometric, weights=claims.numclaims)
    by_gender = claims.groupby("gender").claimcst0.sum()
    value_class = with_model_columns(cars)["value_class"]
    sandwich = glm(f"numclaims ~ {RISK}", cars, "poisson", offset="log(exposure)", cov="HC0")
    offset, free = held_out(cars, f"clm ~ {RISK}", "log(exposure)"), held_out(cars, f"clm ~ {RISK} + log(exposure)")
    gains = fits["logistic"].null_deviance - np.array([held_out(cars, "clm ~ log(exposure)")[1], offset[1], free[1]])
    tweedie = glm(f"I(claimcst0 / exposure) ~ {COST}", cars, families.tweedie(1.5), weights="exposure")
    return {
        "calibration": ([offset[0], free[0]], 0.15),
        "held-out gains": (gains, 0.15),
        "share of the gain from exposure": (gains[0] / gains[2], 0.03),
        "deviance explained": (fits["count"].null_deviance - fits["count"].deviance, 0.1),
        "deviance of the offset": (fits["count"].deviance - fits["rate"].deviance, 0.05),
        "AIC of the age dummies": (fits["banded"].aic - fits["rate"].aic, 0.15),
        "AIC of the value classes": (fits["classes"].aic - fits["rate"].aic, 0.35),
        "claims by value": (y.groupby(value_class).sum() / pd.Series(mu).groupby(value_class).sum(), 0.04),
        "largest chance": (fits["logistic"].predict(cars).max(), 0.25),
        "sandwich": (sandwich.se["agecat"] / fits["rate"].se["agecat"], 0.01),
        "one claim or several": (claims.groupby(claims.numclaims > 1).cost.mean(), 0.01),
        "smeared totals by gender": (smeared.groupby(claims.gender).sum() / by_gender, 0.02),
        "bias without an intercept": (bare.predict(cars).sum() / y.sum() - 1, 0.1),
        "yearly rates": (np.quantile(fits["rate"].predict(year), [0.05, 0.5, 0.95]), 0.03),
        "dispersion": (pearson.sum() / fits["rate"].df_resid, 0.03),
        "dispersion, free exposure": (np.mean((y - free_mu) ** 2 / free_mu), 0.03),
        "dispersion, over a month": (pearson[cars.exposure > 1 / 12].mean(), 0.03),
        "repeated claims": ([(y > 1).sum(), stats.poisson.sf(1, mu).sum(), stats.poisson.sf(1, free_mu).sum()], 0.03),
        "cost by exposure": (by_time.claimcst0 / by_time.numclaims, 0.05),
        "costs": ([claims.cost.mean(), claims.cost.median(), claims.cost.max()], 0.03),
        "share at the least cost": ((single.cost == 200).mean(), 0.1),
        "dispersion of costs": (fits["cost"].dispersion, 0.05),
        "total of the log model": (geometric @ claims.numclaims / claims.claimcst0.sum(), 0.03),
        "quantiles of the youngest": ([np.exp(line.sum()) for line in lines], 0.05),
        "slopes of the quantiles": ([line["agecat"] for line in lines], 0.3),
        "Tweedie factors": (np.exp(tweedie.coef[["agecat", "gender[T.M]", "area[T.F]"]]), 0.08),
        "premiums": ([premium.min(), premium.mean(), premium.max()], 0.08),
    }


@pytest.fixture(scope="module")
def real():
    return datasets.car(), models(datasets.car())


@pytest.fixture(scope="module")
def simulated():
    cars = datasets.simulate_car()
    return cars, models(cars)


def test_every_estimate_has_the_real_size_sign_and_verdict(real, simulated):
    for name, theirs in real[1].items():
        ours = simulated[1][name]
        z, our_z = theirs.coef / theirs.se, ours.coef / ours.se
        assert (abs(ours.coef - theirs.coef) / theirs.se).max() < 0.5, name
        np.testing.assert_allclose(ours.se, theirs.se, rtol=0.15, err_msg=name)
        # An estimate on the edge of zero, or of significance, has no sign or verdict to keep.
        assert (np.sign(our_z) == np.sign(z))[abs(z) > 0.3].all(), name
        assert ((abs(our_z) > 1.96) == (abs(z) > 1.96))[abs(abs(z) - 1.96) > 0.15].all(), name


def test_every_comparison_comes_out_alike(real, simulated):
    ours = findings(*simulated)
    for name, (figure, tolerance) in findings(*real).items():
        np.testing.assert_allclose(ours[name][0], figure, rtol=tolerance, err_msg=name)


def test_the_built_in_figures_are_those_of_the_real_file(real):
    summarise = runpy.run_path(str(Path(__file__).with_name("summarise_car.py")))["summarise"]
    stored, fresh = json.loads(FIGURES.read_text(encoding="utf-8")), summarise(real[0])
    for name, figure in pd.json_normalize(fresh).iloc[0].items():
        assert pd.json_normalize(stored).loc[0, name] == pytest.approx(figure, abs=2e-4), name
