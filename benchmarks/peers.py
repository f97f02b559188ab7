"""The same model in glum, statsmodels and H2O, with standard errors and at our accuracy."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from course_lib import glm, lm

AGREEMENT = 1e-6  # the largest difference in fitted means, relative to their average size


@dataclass
class Model:
    """A formula whose terms are plain columns of `data`, so that no peer is timed on formula work it could skip."""

    data: pd.DataFrame
    response: str
    covariates: list[str]
    family: str = "gaussian"

    @property
    def formula(self) -> str:
        return f"{self.response} ~ {' + '.join(self.covariates)}"

    def ours(self) -> Any:
        fit = lm(self.formula, self.data) if self.family == "gaussian" else glm(self.formula, self.data, self.family)
        fit.se  # noqa: B018
        return fit

    @cached_property
    def probe(self) -> pd.DataFrame:
        return self.data.iloc[:: max(1, len(self.data) // 50_000)]

    def error(self, means: Any) -> float:
        expected = self.ours().predict(self.probe)
        return np.abs(np.asarray(means) - expected).max() / np.abs(expected).mean()


def best(work: Callable[[], Any], seconds: float = 3, least: int = 3) -> float:
    """The shortest of at least `least` runs, and of as many as fit in `seconds`."""
    times: list[float] = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def glum(model: Model) -> float:
    """Timed at the loosest tolerance that agrees with us."""
    from glum import GeneralizedLinearRegressor

    warnings.filterwarnings("ignore", module="glum|tabmat")
    X, y = model.data[model.covariates], model.data[model.response]

    def fit(tolerance: float) -> Any:
        link = "log" if model.family == "gamma" else "auto"
        options = {"alpha": 0, "drop_first": True, "robust": False, "gradient_tol": tolerance}
        regressor = GeneralizedLinearRegressor(family=model.family, link=link, **options)
        return regressor.fit(X, y, store_covariance_matrix=True)

    for tolerance in 10.0 ** -np.arange(4, 13):
        if model.error(fit(tolerance).predict(model.probe[model.covariates])) < AGREEMENT:
            return best(lambda: fit(tolerance))  # noqa: B023
    raise AssertionError(f"glum does not agree on {model.formula}")


def statsmodels(model: Model) -> float:
    import statsmodels.formula.api as smf
    from statsmodels.genmod import families

    others = {"poisson": families.Poisson(), "binomial": families.Binomial()}
    others["gamma"] = families.Gamma(families.links.Log())

    def fit() -> Any:
        family = others.get(model.family)
        result = (
            smf.glm(model.formula, model.data, family=family) if family else smf.ols(model.formula, model.data)
        ).fit()
        result.bse  # noqa: B018
        return result

    assert model.error(fit().predict(model.probe)) < AGREEMENT, f"statsmodels does not agree on {model.formula}"
    return best(fit)


def h2o(model: Model) -> float:
    """The fit alone: starting the server and sending it the data are not counted."""
    import tempfile
    from pathlib import Path

    from course_lib.h2o_server import h2o_server

    columns = [model.response, *model.covariates]
    types = {name: "enum" if model.data[name].dtype == "category" else "real" for name in columns}
    with h2o_server(memory_gb=6) as server, tempfile.TemporaryDirectory() as folder:
        from h2o.estimators import H2OGeneralizedLinearEstimator

        def send(data: pd.DataFrame) -> Any:
            import polars as pl

            pl.from_pandas(data[columns]).write_csv(path := Path(folder) / f"{len(data)}.csv")
            return server.import_file(str(path), col_types=types)

        frame = send(model.data)

        def fit() -> Any:
            estimator = H2OGeneralizedLinearEstimator(family=model.family, lambda_=0, compute_p_values=True)
            return estimator.train(x=model.covariates, y=model.response, training_frame=frame)

        means = np.array(fit().predict(send(model.probe)).as_data_frame(use_pandas=False, header=False), float)
        assert model.error(means[:, 0]) < AGREEMENT, f"H2O does not agree on {model.formula}"
        return best(fit)
