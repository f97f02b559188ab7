"""Figures for the real dataCar and the real taxi month, for pages to show beside their own.

They were printed by Michael Mayer, *Statistical Computing*, chapter "Linear Models" (CC BY 2.0), except for
the model "poisson with exposure", which is R 4.5.3's fit. The stand-ins are calibrated to them.
"""

import pandas as pd

from course_lib.datasets.shipped import FILES

CAR_ROWS = 67_856
CAR_SUMMARY = pd.DataFrame(
    {
        "veh_value": [0, 1.01, 1.5, 2.15, 34.56, 1.777],
        "exposure": [0.002738, 0.219028, 0.446270, 0.709103, 0.999316, 0.468651],
        "clm": [0, 0, 0, 0, 1, 0.06814],
        "numclaims": [0, 0, 0, 0, 4, 0.07276],
        "claimcst0": [0, 0, 0, 0, 55_922.1, 137.3],
        "veh_age": [1, 2, 3, 4, 4, 2.674],
        "agecat": [1, 2, 3, 5, 6, 3.485],
    },
    index=["min", "25%", "50%", "75%", "max", "mean"],
)
#: Policies by level. Of the 13 body types, only the six commonest were printed.
CAR_COUNTS: dict[str, dict[str, float]] = {
    "veh_body": {"SEDAN": 22233, "HBACK": 18915, "STNWG": 16261, "UTE": 4586, "TRUCK": 1750, "HDTOP": 1579},
    "gender": {"F": 38603, "M": 29253},
    "area": {"A": 16312, "B": 13341, "C": 20540, "D": 8173, "E": 5912, "F": 3578},
}

#: January 2018: the official file, then the prepared trips and the model of `taxi.FORMULA`.
TAXI_ROWS = 8_760_687
TAXI_FIT = {"nobs": 8_640_084, "parameters": 68, "sigma": 0.3349, "r_squared": 0.7818, "mae": 0.2598114}
TAXI_SUMMARY = pd.DataFrame(
    {
        "log_distance": [-1.60944, -0.06683, 0.45149, 1.05620, 4.56101, 0.56504],
        "log_duration": [0, 1.848, 2.346, 2.825, 4.787, 2.332],
    },
    index=CAR_SUMMARY.index,
)
#: Prepared trips for the levels that were printed. Hours and weekdays are on the late clock: see `estimates`.
# fmt: off
TAXI_COUNTS = {
    "weekday": {"Mon": 1245478, "Tue": 1381955, "Wed": 1470310, "Thu": 1081250, "Fri": 1209557,
                "Sat": 1188593},
    "pu_hour": {"15": 472400, "16": 483808, "18": 511166, "19": 569055, "20": 537207, "21": 476472},
    "pu_loc": {"140": 158934, "143": 100424, "161": 351495, "162": 305512, "230": 305349, "236": 342507,
               "237": 357807, "239": 226155, "246": 117323, "262": 108240, "Other": 1147218},
}
# fmt: on
TAXI_MEAN_DURATION = {
    "140": 11.92409,
    "143": 11.09504,
    "239": 10.68894,
    "246": 12.92450,
    "262": 10.85351,
    "Other": 13.49798,
}


def estimates(model: str) -> pd.DataFrame:
    """A model's published `coef` and `se`, indexed like a fit's own coefficients.

    The models of dataCar have the covariates `veh_value + veh_body + veh_age + gender + area + agecat`:
    "poisson" for `numclaims`, "poisson with exposure" with the offset `log(exposure)`, and "logistic" for
    `clm`. "taxi" is `taxi.FORMULA` on January 2018, and "taxi in H2O" the same with zone 100 as reference.
    Only some rows of these two were printed, and their clock runs one hour late: to compare hours, weekdays
    or intercepts, add an hour to every trip's times before preparing them.

    >>> estimates("poisson").loc["veh_value"].tolist()
    [0.046388, 0.016394]
    """
    table = pd.read_csv(FILES / "published.csv", index_col=["model", "term"], encoding="utf-8")
    models = table.index.unique("model").tolist()
    if model not in models:
        raise ValueError(f"There are no published estimates for {model!r}: choose one of {models}.")
    return table.xs(model).rename_axis(None)
