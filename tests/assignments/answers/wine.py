import numpy as np
import pandas as pd
from assignments.answers import right, wrong

from course_lib import lm


@right("weighted_rmse")
def rmse_in_a_loop(y, prediction, w):
    return (sum(wi * (yi - pi) ** 2 for yi, pi, wi in zip(y, prediction, w, strict=True)) / sum(w)) ** 0.5


@right("weighted_rmse")
def rmse_in_place(y, prediction, w):
    y -= prediction
    w /= w.sum()
    print("residuals", y)
    return np.linalg.norm(np.sqrt(w) * y)


@wrong("weighted_rmse", "square root")
def no_root(y, prediction, w):
    return np.average((y - prediction) ** 2, weights=w)


@wrong("weighted_rmse", "number of rows")
def divided_by_n(y, prediction, w):
    return np.sqrt(np.mean(w * (y - prediction) ** 2))


@wrong("weighted_rmse", "weights play no part")
def unweighted_rmse(y, prediction, w):
    return np.sqrt(np.mean((y - prediction) ** 2))


@wrong("weighted_rmse", "inside the square")
def squared_weights(y, prediction, w):
    return np.sqrt(np.sum((w * (y - prediction)) ** 2) / w.sum())


@right("weighted_r_squared")
def r_squared_by_covariance(y, prediction, w):
    return 1 - np.average((y - prediction) ** 2, weights=w) / np.cov(y, aweights=w, ddof=0)


@right("weighted_r_squared")
def r_squared_by_products(y, prediction, w):
    e, d = pd.Series(y - prediction), pd.Series(y - w @ y / sum(w))
    return 1 - (e * w).dot(e) / (d * w).dot(d)


@wrong("weighted_r_squared", "baseline")
def plain_mean(y, prediction, w):
    return 1 - np.sum(w * (y - prediction) ** 2) / np.sum(w * (y - y.mean()) ** 2)


@wrong("weighted_r_squared", "left unexplained")
def unexplained_share(y, prediction, w):
    return np.sum(w * (y - prediction) ** 2) / np.sum(w * (y - np.average(y, weights=w)) ** 2)


@wrong("weighted_r_squared", "weights play no part")
def unweighted_r_squared(y, prediction, w):
    return 1 - np.sum((y - prediction) ** 2) / np.sum((y - y.mean()) ** 2)


@wrong("weighted_r_squared", "negative")
def clipped(y, prediction, w):
    return max(0, 1 - np.sum(w * (y - prediction) ** 2) / np.sum(w * (y - np.average(y, weights=w)) ** 2))


@right("weighted_line")
def line_by_raw_sums(x, y, w):
    slope = (w.sum() * (w @ (x * y)) - (w @ x) * (w @ y)) / (w.sum() * (w @ x**2) - (w @ x) ** 2)
    return [(w @ y - slope * (w @ x)) / w.sum(), slope]


@right("weighted_line")
def line_by_covariance(x, y, w):
    cov = np.cov(x, y, aweights=w)
    slope = cov[0, 1] / cov[0, 0]
    return pd.Series({"intercept": np.average(y - slope * x, weights=w), "slope": slope})


@wrong("weighted_line", "weights play no part")
def chapter_line(x, y, w):
    slope = np.sum((x - x.mean()) * (y - y.mean())) / np.sum((x - x.mean()) ** 2)
    return y.mean() - slope * x.mean(), slope


@wrong("weighted_line", "centre")
def plain_centres(x, y, w):
    slope = np.sum(w * (x - x.mean()) * (y - y.mean())) / np.sum(w * (x - x.mean()) ** 2)
    return y.mean() - slope * x.mean(), slope


@wrong("weighted_line", "order")
def slope_first(x, y, w):
    cov = np.cov(x, y, aweights=w)
    return cov[0, 1] / cov[0, 0], np.average(y - cov[0, 1] / cov[0, 0] * x, weights=w)


@wrong("weighted_line", "by hand")
def line_by_lm(x, y, w):
    return lm("y ~ x", pd.DataFrame({"x": x, "y": y, "w": w}), weights="w").coef


@wrong("weighted_line", "by hand")
def line_by_polyfit(x, y, w):
    return np.polyfit(x, y, 1, w=np.sqrt(w))[::-1]


@right("weighted_coefficients")
def by_scaled_rows(X, y, w):
    return np.linalg.lstsq(X * np.sqrt(w)[:, None], y * np.sqrt(w))[0].tolist()


@right("weighted_coefficients")
def by_inverse(X, y, w):
    W = np.diag(w)
    return np.linalg.inv(X.T @ W @ X) @ X.T @ W @ y.reshape(-1, 1)


@wrong("weighted_coefficients", "weights play no part")
def chapter_coefficients(X, y, w):
    return np.linalg.solve(X.T @ X, X.T @ y)


@wrong("weighted_coefficients", "twice")
def rows_times_w(X, y, w):
    return np.linalg.lstsq(X * w[:, None], y * w)[0]


@wrong("weighted_coefficients", "both sides")
def one_side(X, y, w):
    return np.linalg.solve(X.T @ np.diag(w) @ X, X.T @ y)


@right("descend")
def descend_by_matrices(X, y, w, step, n_steps):
    A, b = X.T @ np.diag(w) @ X / w.sum(), X.T @ (w * y) / w.sum()
    beta = np.zeros(len(b))
    for _ in range(n_steps):
        beta += 2 * step * (b - A @ beta)
    return beta


@right("descend")
def descend_by_lists(X, y, w, step, n_steps):
    beta = [0] * X.shape[1]
    for _ in range(n_steps):
        e = y - X @ beta
        beta = [b + 2 * step * np.average(e * x, weights=w) for b, x in zip(beta, X.T, strict=True)]
    return beta


@wrong("descend", "factor")
def no_two(X, y, w, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta += step * X.T @ (w * (y - X @ beta)) / w.sum()
    return beta


@wrong("descend", "uphill")
def uphill(X, y, w, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta -= 2 * step * X.T @ (w * (y - X @ beta)) / w.sum()
    return beta


@wrong("descend", "weights play no part")
def chapter_descent(X, y, w, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta += 2 * step * X.T @ (y - X @ beta) / len(y)
    return beta


@wrong("descend", "total weight")
def descent_on_the_sum(X, y, w, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta += 2 * step * X.T @ (w * (y - X @ beta))
    return beta


@wrong("descend", "closed form")
def no_descent(X, y, w, step, n_steps):
    return np.linalg.solve(X.T @ np.diag(w) @ X, X.T @ (w * y))


@right("forecasts")
def forecasts_by_statsmodels(X, y, w, first):
    import statsmodels.api as sm

    return [sm.WLS(y[:i], X[:i], weights=w[:i]).fit().predict(X[i]) for i in range(first, len(y))]


@right("forecasts")
def forecasts_by_zero_weights(X, y, w, first):
    result = pd.Series(np.nan, index=range(first, len(y)))
    for i in result.index:
        root = np.sqrt(w) * (np.arange(len(y)) < i)
        result[i] = X[i] @ np.linalg.pinv(X * root[:, None]) @ (root * y)
    return result


@wrong("forecasts", "its own response")
def sees_its_row(X, y, w, first):
    Xw = X * w[:, None]
    return [
        X[i] @ np.linalg.solve(Xw[: i + 1].T @ X[: i + 1], Xw[: i + 1].T @ y[: i + 1]) for i in range(first, len(y))
    ]


@wrong("forecasts", "afresh")
def one_fit(X, y, w, first):
    Xw = X[:first] * w[:first, None]
    return X[first:] @ np.linalg.solve(Xw.T @ X[:first], Xw.T @ y[:first])


@wrong("forecasts", "later rows")
def leave_one_out(X, y, w, first):
    result = []
    for i in range(first, len(y)):
        Xw = X * (w * (np.arange(len(y)) != i))[:, None]
        result.append(X[i] @ np.linalg.solve(Xw.T @ X, Xw.T @ y))
    return result


@wrong("forecasts", "weights play no part")
def unweighted_forecasts(X, y, w, first):
    return [X[i] @ np.linalg.lstsq(X[:i], y[:i])[0] for i in range(first, len(y))]


@wrong("descend", "number of rows")
def descent_divided_by_n(X, y, w, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta += step * 2 * X.T @ (w * (y - X @ beta)) / len(y)
    return beta


@wrong("forecasts", "twice")
def forecasts_with_rows_times_w(X, y, w, first):
    return [X[i] @ np.linalg.lstsq(X[:i] * w[:i, None], y[:i] * w[:i])[0] for i in range(first, len(y))]


@wrong("descend", "return inside a loop")
def one_step_only(X, y, w, step, n_steps):
    beta = np.zeros(X.shape[1])
    for _ in range(n_steps):
        beta += 2 * step * X.T @ (w * (y - X @ beta)) / w.sum()
        return beta


@wrong("weighted_line", "denominator lacks the weights")
def unweighted_denominator(x, y, w):
    u, v = x - np.average(x, weights=w), y - np.average(y, weights=w)
    return 0, np.sum(w * u * v) / np.sum(u**2)


@wrong("weighted_rmse", "rounded")
def rounded(y, prediction, w):
    return round(np.sqrt(np.average((y - prediction) ** 2, weights=w)), 3)
