"""The same model in glum, statsmodels, R's fixest and H2O, with standard errors and at our accuracy."""

import json
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from course_lib import glm, lm

AGREEMENT = 1e-6  # the largest difference in fitted means, relative to their average size


@dataclass
class Model:
    """A model whose `covariates` are plain columns of `data`, so that no peer is timed on formula work it could skip.

    Where ours is given other `terms` for the same model, such as a spline in place of its columns, it does more.
    """

    data: pd.DataFrame
    response: str
    covariates: list[str]
    family: str = "gaussian"
    terms: str | None = None
    errors: dict[str, str] = field(default_factory=dict)  # `cov` or `cluster`

    @property
    def formula(self) -> str:
        return f"{self.response} ~ {self.terms or ' + '.join(self.covariates)}"

    def fit(self) -> Any:
        options = self.errors if self.family == "gaussian" else self.errors | {"family": self.family}
        return (glm if "family" in options else lm)(self.formula, self.data, **options)

    def ours(self) -> Any:
        (fit := self.fit()).se  # noqa: B018
        return fit

    @property
    def stride(self) -> int:
        return max(1, len(self.data) // 50_000)

    @property
    def probe(self) -> pd.DataFrame:
        return self.data.iloc[:: self.stride]

    @cached_property
    def expected(self) -> np.ndarray:
        return self.ours().predict(self.probe)

    def error(self, means: Any) -> float:
        return np.abs(np.asarray(means) - self.expected).max() / np.abs(self.expected).mean()


def best(work: Callable[[], Any], first: float | None = None) -> float:
    """The shortest of as many runs as fit in 2 seconds, and of at least 3 unless they take 8, with a `first` one."""
    times = [first] if first else []
    while (len(times) < 3 and sum(times) < 8) or sum(times) < 2:
        times.append(timed(work)[1])
    return min(times)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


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
        regressor, seconds = timed(partial(fit, tolerance))
        if model.error(regressor.predict(model.probe[model.covariates])) < AGREEMENT:
            return best(partial(fit, tolerance), seconds)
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


def fixest(model: Model) -> float:
    """Its fastest way: categories are absorbed, and get no coefficients or standard errors. Loading is not timed."""
    columns = list(dict.fromkeys([model.response, *model.covariates, *filter(None, [model.errors.get("cluster")])]))
    categories = [name for name in columns if model.data[name].dtype == "category"]
    slopes = " + ".join(name for name in model.covariates if name not in categories) or "1"
    absorbed = " + ".join(name for name in model.covariates if name in categories)
    job = {
        "formula": f"{model.response} ~ {slopes}" + (f" | {absorbed}" if absorbed else ""),
        "vcov": f"~{model.errors['cluster']}" if "cluster" in model.errors else "hetero" if model.errors else "iid",
        "columns": columns,
        "categories": categories,
        "family": model.family,
        "threads": os.cpu_count(),
        "stride": model.stride,
        "agreement": AGREEMENT,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name in columns:
            x = model.data[name]
            (x.cat.codes if name in categories else x).to_numpy(float).tofile(Path(folder) / name)
        model.expected.tofile(Path(folder) / "expected")
        (Path(folder) / "job.json").write_text(json.dumps(job), encoding="utf-8")
        return float(subprocess.check_output(["Rscript", Path(__file__).with_name("fixest.R"), folder]))


def h2o(model: Model) -> float:
    """The fit alone: starting the server and sending it the data are not counted."""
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
