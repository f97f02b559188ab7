"""The summary figures that `simulate_car` is made from. Run this file, with dataCar downloaded, to write them."""

import json

import numpy as np
import statsmodels.formula.api as smf

from course_lib import datasets, glm, lm
from course_lib.datasets.simulated_car import CAP, FIGURES, SHARES, spreads_of_counts, with_model_columns

RISK = "veh_value + veh_body + veh_age + gender + area + agecat"
COST = "agecat + gender + area"


def summarise(cars):
    cars = with_model_columns(cars)
    claims = cars[cars["clm"] == 1]
    single = claims[claims["numclaims"] == 1]
    rate = {"data": cars, "family": "poisson", "offset": "log_exposure"}
    cost = {"data": claims, "family": "gamma", "weights": "numclaims"}
    fits = {
        "value": lm("veh_value ~ veh_body + veh_age", cars),
        "squared value": lm("I(veh_value**2) ~ veh_body + veh_age", cars),
        "log value": lm("log(veh_value) ~ veh_body + veh_age", cars[cars["veh_value"] > 0]),
        "exposure": lm(f"exposure ~ {RISK}", cars),
        "count": glm(f"numclaims ~ {RISK}", cars, "poisson"),
        "rate": glm(f"numclaims ~ {RISK}", **rate),
        "rate by band": glm(f"numclaims ~ {RISK.replace('agecat', 'band')}", **rate),
        "rate by value": glm(f"numclaims ~ {RISK.replace('veh_value', 'value_class')}", **rate),
        "count with free exposure": glm(f"numclaims ~ {RISK} + log_exposure", cars, "poisson"),
        "count by tenth": glm("numclaims ~ tenth", cars, "poisson"),
        "any claim": glm(f"clm ~ {RISK}", cars, "binomial"),
        "cost": glm(f"cost ~ {COST}", **cost),
        "capped cost": glm(f"I(cost.clip(upper={CAP})) ~ {COST}", **cost),
        "cost by band": glm("cost ~ band", **cost),
        "cost by tenth": glm("cost ~ tenth", **cost),
        "log cost": lm(f"log(cost) ~ {COST}", claims, weights="numclaims"),
    }
    coef = {name: fit.coef for name, fit in fits.items()}
    for tau in (0.5, 0.9):
        coef[f"quantile {tau}"] = smf.quantreg("np.log(cost) ~ agecat", single).fit(q=tau).params
    spreads = {
        "veh_value": cars["veh_value"],
        "exposure": cars["exposure"],
        "cost of one": single["cost"],
        "cost of several": claims["cost"][claims["numclaims"] > 1],
    }
    by_body = cars.groupby("veh_body")["numclaims"]
    mu = fits["rate"].predict(cars)
    return {
        "policies": {name: cars[name].value_counts().sort_index().tolist() for name in ["veh_age", "agecat"]},
        "policies by body and claims": {body: np.bincount(counts).tolist() for body, counts in by_body},
        "quantiles": {name: [float(f"{q:.4g}") for q in x.quantile(SHARES)] for name, x in spreads.items()},
        "means": {name: round(x.mean(), 4) for name, x in spreads.items()},
        "sigma": {name: round(fits[name].sigma, 4) for name in ["log value", "exposure"]},
        "spreads of counts": {name: round(x.mean(), 5) for name, x in spreads_of_counts(cars, mu).items()},
        "dispersion of costs": round(fits["cost"].dispersion, 3),
        "coef": {name: values.round(5).to_dict() for name, values in coef.items()},
    }


if __name__ == "__main__":
    FIGURES.write_text(json.dumps(summarise(datasets.car()), indent=1) + "\n", encoding="utf-8")
