"""Robust errors, diagnostics, contrasts and tests against R, from every kind of source. r_inference.R wrote R's."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from course_lib import anova, drop1, families, glm, lm
from course_lib._engine import design, matrix, sources

R = json.loads(Path(__file__).with_name("r-inference.json").read_text(encoding="utf-8"))
DATA = pd.DataFrame(R["data"])
pytestmark = [pytest.mark.filterwarnings("ignore:Aliased"), pytest.mark.filterwarnings("error::RuntimeWarning")]


def name(case):
    return " ".join(case[key] for key in ("formula", "family", "link", "weights", "offset") if key in case)


def fitted(case, data, formula="formula", **more):
    options = {key: case[key] for key in ("family", "link", "weights", "offset") if key in case}
    if options.get("family", "").startswith("tweedie"):
        options["family"] = families.tweedie(float(case["family"].split()[1]))
    return (glm if "family" in case else lm)(case[formula], data, **options, **more)


def assert_agrees(case, source):
    data, fit = source(DATA), fitted(case, source(DATA))
    known, rows = ~np.array(case["aliased"]), case["rows"]

    def check(found, expected):
        rtol = 1e-5 if "family" in case else 1e-8
        np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol=rtol, atol=1e-12)

    assert list(fit.coef.notna()) == list(known)
    check(fit.table()[known][["estimate", "se", "p"]].T, [case["coef"], case["se"], case["p"]])
    for key in {"deviance", "null_deviance", "dispersion", "aic", "theta"} & case.keys():
        check(getattr(fit, key), case[key])
    for cov in ("HC0", "HC1", "HC3"):
        check((robust := fitted(case, data, cov=cov)).se[known], case[cov])
    clustered = fitted(case, data, cluster="firm")
    check(clustered.vcov.loc[known, known], case["clustered"])
    check(clustered.p_values[known], case["clustered_p"])
    b, c = (name for name in fit.coef.index if name in ("g[T.b]", "g[T.c]", "g[b]", "g[c]"))
    check(fit.contrast({b: 1, c: -1})[["estimate", "se", "p"]], case["contrast"])
    check(robust.contrast({b: 1, c: -1})[["estimate", "se", "p"]], case["robust_contrast"])
    interval = fit.predict(data, interval="confidence", level=0.9).iloc[rows[:4]]
    check([interval.lower, interval.upper], np.sort(np.reshape(case["ends"], (2, 4)), axis=0))
    check(fit.diagnose(data).loc[rows[:12]], pd.DataFrame(case["diagnose"]))
    assert list(fit.diagnose(data)) == list(case["diagnose"])
    check(fit.design_matrix(data).loc[rows[:3]], case["X"])
    check(anova(fitted(case, source(DATA.loc[rows]), "small"), fit).iloc[1][["df", "statistic", "p"]], case["anova"])
    dropped = drop1(fit, data)
    assert [term.replace(" ", "") for term in dropped.index] == [term.replace(" ", "") for term in case["terms"]]
    check(dropped, pd.DataFrame(case["drop1"])[list(dropped)].fillna({"df": 0}))


@pytest.mark.parametrize("case", R["cases"], ids=name)
def test_agrees_with_r(case):
    assert_agrees(case, lambda data: data)


@pytest.mark.parametrize("case", R["cases"][1::4], ids=name)
def test_agrees_when_a_category_is_treated_as_wide(case, monkeypatch):
    monkeypatch.setattr(design, "WIDE", 2)
    assert_agrees(case, lambda data: data)


@pytest.mark.parametrize("kind", ["arrow", "polars", "lazy", "parquet", "dask"])
@pytest.mark.parametrize("case", [R["cases"][1], R["cases"][7]], ids=name)
def test_agrees_from_every_source(case, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_ROWS", 48)
    monkeypatch.setattr(matrix, "HELD_VALUES", 0)

    def source(data):
        data.to_parquet(path := tmp_path / f"{len(data)}.parquet") if kind == "parquet" else None
        return {
            "arrow": lambda: pa.table(data),
            "polars": lambda: pl.from_pandas(data),
            "lazy": lambda: pl.from_pandas(data).lazy(),
            "parquet": lambda: path,
            "dask": lambda: dd.from_pandas(data, npartitions=2),
        }[kind]()

    assert_agrees(case, source)
