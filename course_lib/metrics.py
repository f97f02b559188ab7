r"""How far predictions lie from the observed responses.

Every function takes `(y, prediction)`: two lists, arrays or Series of the same length. They are paired
by position, never by a pandas index. A single number as `prediction` stands for that number in every row.
Below, $y_i$ is the response in row $i$, $\hat y_i$ its prediction, and a bar marks a mean over the $n$ rows.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["mae", "mse", "r_squared", "relative_bias", "rmse", "sse"]


def sse(y: ArrayLike, prediction: ArrayLike) -> float:
    r"""Sum of squared errors, $\sum_i (y_i - \hat y_i)^2$.

    >>> sse([1, 2, 6], [1, 3, 4])
    5.0
    """
    y, prediction = _paired(y, prediction)
    return float(np.sum((y - prediction) ** 2))


def mse(y: ArrayLike, prediction: ArrayLike) -> float:
    r"""Mean squared error, $\frac1n \sum_i (y_i - \hat y_i)^2$.

    >>> mse([1, 2, 6, 7], [1, 3, 4, 7])
    1.25
    """
    y, prediction = _paired(y, prediction)
    return float(np.mean((y - prediction) ** 2))


def rmse(y: ArrayLike, prediction: ArrayLike) -> float:
    r"""Root mean squared error, $\sqrt{\text{MSE}}$, in the units of the response.

    It divides by $n$, where a fit's `sigma` divides by $n - p$.

    >>> rmse([1, 7], 4)
    3.0
    """
    return float(np.sqrt(mse(y, prediction)))


def mae(y: ArrayLike, prediction: ArrayLike) -> float:
    r"""Mean absolute error, $\frac1n \sum_i |y_i - \hat y_i|$, in the units of the response.

    >>> mae([1, 2, 6], [1, 3, 4])
    1.0
    """
    y, prediction = _paired(y, prediction)
    return float(np.mean(np.abs(y - prediction)))


def r_squared(y: ArrayLike, prediction: ArrayLike) -> float:
    r"""The share of the mean's squared error that the predictions remove.

    $R^2 = 1 - \sum_i (y_i - \hat y_i)^2 / \sum_i (y_i - \bar y)^2$, where $\bar y$ is the mean of the `y`
    given here. It is negative for predictions that do worse than that mean.

    >>> r_squared([1, 3, 5], [2, 3, 4])
    0.75
    """
    y, prediction = _paired(y, prediction)
    if y.min() == y.max():
        raise ValueError("R-squared is undefined when all values of y are equal: use rmse or mae.")
    return 1 - sse(y, prediction) / sse(y, y.mean())


def relative_bias(y: ArrayLike, prediction: ArrayLike) -> float:
    r"""How far the mean prediction lies above the mean response, $\bar{\hat y} / \bar y - 1$.

    Predictions that are on average 25% too low give -0.25:

    >>> relative_bias([2, 6], [2, 4])
    -0.25
    """
    y, prediction = _paired(y, prediction)
    if y.mean() == 0:
        raise ValueError("The relative bias is undefined when the mean of y is 0: compare the two means.")
    return float(prediction.mean() / y.mean() - 1)


def _paired(y: ArrayLike, prediction: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    y, prediction = _numbers(y, "y"), _numbers(prediction, "prediction")
    if prediction.ndim == 0:
        prediction = np.broadcast_to(prediction, y.shape)
    for name, values in (("y", y), ("prediction", prediction)):
        # NumPy would broadcast (n, 1) against (n,) to n x n differences, and give a wrong number in silence.
        if values.ndim != 1:
            raise ValueError(
                f"{name} has shape {values.shape}, but must hold one value a row: "
                "select a single column, or flatten it with np.ravel."
            )
    if len(y) != len(prediction):
        raise ValueError(
            f"y has {len(y)} values and prediction has {len(prediction)}: give one prediction for each row."
        )
    if len(y) == 0:
        raise ValueError("y and prediction are empty: give at least one row.")
    return y, prediction


def _numbers(values: ArrayLike, name: str) -> NDArray[np.float64]:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only ({error}).") from None
    if bad := np.count_nonzero(~np.isfinite(numbers)):
        raise ValueError(
            f"{name} is missing or infinite in {bad} of {numbers.size} rows: "
            "drop those rows from both y and prediction."
        )
    return numbers
