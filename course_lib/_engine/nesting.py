"""Whether two fits are of the same rows, and whether one can give every prediction of the other."""

from typing import Any

import numpy as np

from course_lib._engine.model import Model


def check_nested(small: Any, large: Any) -> None:
    """Refuse two fits that no test can compare."""
    both = f"`{small.formula}` and `{large.formula}`"
    if (small.family.name, small.link.name) != (large.family.name, large.link.name):
        raise ValueError(f"{both} differ in their family or link, so neither is nested in the other: compare the AIC.")
    if small.nobs != large.nobs:
        raise ValueError(
            f"{both} were fitted to different rows, {small.nobs:,} and {large.nobs:,}. "
            "Drop the rows with a missing value in any column of the larger model, and fit both again."
        )
    if not same_rows(large._model, small._model):
        raise ValueError(f"{both} were fitted to different rows, responses or weights: fit both to the same.")
    if not _spans(large._model, small._model):
        raise ValueError(f"{both} are not nested, for the second cannot give every fit of the first: compare the AIC.")
    if large.cov and (
        len(large.coef.dropna().index.difference(small.coef.dropna().index)) != small.df_resid - large.df_resid
        or small._model.text("offset") != large._model.text("offset")
    ):
        raise ValueError(
            f"A robust test needs `{large.formula}` to be `{small.formula}` with terms added, such as I(x**2), "
            "and the same offset."
        )


def same_rows(a: Model, b: Model) -> bool:
    """Whether both were fitted to the same responses and weights, and the same values of what they share."""
    n, weight, _, squares = a.signature
    if (np.abs(a.signature - b.signature) > 1e-9 * np.array([0, weight, weight * np.sqrt(squares / n), squares])).any():
        return False
    _, i, j = np.intersect1d(a.names, b.names, return_indices=True)
    return _in_step(a, b) or np.allclose(a.basis.size[i], b.basis.size[j], rtol=1e-7)


def _in_step(a: Model, b: Model) -> bool:
    return bool(a.sample and b.sample and np.array_equal(a.sample.y, b.sample.y))


def _spans(large: Model, small: Model) -> bool:
    """By the columns' values on the sample if both have the same one, and else by their names."""
    if not (large.sample and small.sample and _in_step(large, small)):
        return set(small.names) <= set(large.names) and large.text("offset") == small.text("offset")
    n, by_name = large.sample.n, {column.name: column for column in large.design.columns}
    values, small_values = large.design.formula.expand(large.sample), small.design.formula.expand(small.sample)
    new = [np.zeros(n) + small.sample.offset - large.sample.offset]
    for column in small.design.columns:
        x = column.values(small_values, n)
        if column.name not in by_name or not np.array_equal(x, by_name[column.name].values(values, n)):
            new.append(x)
    if not (Y := np.array(new).T).any():
        return True
    X = np.array([column.values(values, n) for column in large.design.columns]).T
    X /= np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    left = np.linalg.norm(Y - X @ np.linalg.lstsq(X, Y, rcond=1e-14)[0], axis=0)
    return bool((left <= 1e-5 * np.linalg.norm(Y - Y.mean(axis=0), axis=0) + 1e-9 * np.linalg.norm(Y, axis=0)).all())
