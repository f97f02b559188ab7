import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib import metrics

ALL = [getattr(metrics, name) for name in metrics.__all__]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 50))
def test_agrees_with_scikit_learn(seed, n):
    y, prediction = np.random.default_rng(seed).normal(5, 2, (2, n))
    mse = sklearn.metrics.mean_squared_error(y, prediction)
    assert metrics.sse(y, prediction) == pytest.approx(n * mse)
    assert metrics.mse(y, prediction) == pytest.approx(mse)
    assert metrics.rmse(y, prediction) == pytest.approx(mse**0.5)
    assert metrics.mae(y, prediction) == pytest.approx(sklearn.metrics.mean_absolute_error(y, prediction))
    assert metrics.r_squared(y, prediction) == pytest.approx(sklearn.metrics.r2_score(y, prediction))
    assert metrics.relative_bias(y, 0.97 * y) == pytest.approx(-0.03)


def test_pairs_by_position_not_by_index():
    y = pd.Series([1.0, 2.0, 3.0], index=[2, 1, 0])
    assert metrics.sse(y, pd.Series([1.0, 2.0, 3.0])) == 0
    assert metrics.sse(y, pl.Series([1, 2, 5])) == 4


def test_small_integers_do_not_overflow():
    assert metrics.sse(np.array([0], "uint8"), np.array([200], "uint8")) == 40_000


@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize(
    ("y", "prediction", "message"),
    [
        ([1, 2, 3], [1, 2], "3 values and prediction has 2"),
        ([1, 2, 3], [1], "3 values and prediction has 1"),
        ([1, 2], [[1], [2]], r"prediction has shape \(2, 1\)"),
        (pd.DataFrame({"y": [1, 2]}), [1, 2], r"y has shape \(2, 1\)"),
        ([], [], "empty"),
        ([1, 2], [1, np.nan], "prediction is missing or infinite in 1 of 2"),
        (pd.Series([1, None], dtype="Int64"), [1, 2], "y is missing"),
        (["a", "b"], [1, 2], "numbers only"),
    ],
)
def test_bad_input_is_named(metric, y, prediction, message):
    with pytest.raises(ValueError, match=message):
        metric(y, prediction)


def test_undefined_ratios_are_refused():
    with pytest.raises(ValueError, match="all values of y are equal"):
        metrics.r_squared([0.1, 0.1, 0.1], [1, 2, 3])
    with pytest.raises(ValueError, match="mean of y is 0"):
        metrics.relative_bias([-1, 1], [1, 2])
