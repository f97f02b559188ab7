import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
from assignments.answers import right, wrong

from course_lib import lm


@right("relevel")
def relevel_as_dict(coef, factor, old, new):
    shift = coef[f"{factor}[T.{new}]"]
    result = {name: b - shift * (name.split("[")[0] == factor) for name, b in coef.items()}
    del result[f"{factor}[T.{new}]"]
    return result | {"Intercept": coef["Intercept"] + shift, f"{factor}[T.{old}]": -shift}


@right("relevel")
def relevel_in_place(coef, factor, old, new):
    shift = coef[f"{factor}[T.{new}]"]
    coef["Intercept"] += shift
    coef[f"{factor}[T.{new}]"] = 0
    coef[[name for name in coef.index if name.startswith(factor + "[")]] -= shift
    return coef.rename({f"{factor}[T.{new}]": f"{factor}[T.{old}]"}).sort_index()


@wrong("relevel", "intercept belongs")
def same_intercept(coef, factor, old, new):
    coef[f"{factor}[T.{old}]"] = 0
    shift = coef.pop(f"{factor}[T.{new}]")
    return coef - shift * coef.index.str.startswith(f"{factor}[")


@wrong("relevel", "old reference")
def others_unmoved(coef, factor, old, new):
    shift = coef.pop(f"{factor}[T.{new}]")
    return {**coef, "Intercept": coef["Intercept"] + shift, f"{factor}[T.{old}]": -shift}


@wrong("relevel", "Only this factor")
def everything_moved(coef, factor, old, new):
    shift = coef.pop(f"{factor}[T.{new}]")
    return {**(coef - shift), "Intercept": coef["Intercept"] + shift, f"{factor}[T.{old}]": -shift}


@wrong("relevel", "merely contain `day`")
def matched_by_substring(coef, factor, old, new):
    shift = coef.pop(f"{factor}[T.{new}]")
    coef -= shift * coef.index.str.contains(factor)
    return {**coef, "Intercept": coef["Intercept"] + shift, f"{factor}[T.{old}]": -shift}


@wrong("relevel", "old reference has no entry")
def old_level_forgotten(coef, factor, old, new):
    shift = coef.pop(f"{factor}[T.{new}]")
    coef["Intercept"] += shift
    return coef - shift * coef.index.str.startswith(f"{factor}[")


@right("difference_se")
def se_by_contrast(vcov, a, b):
    contrast = 1.0 * (vcov.index == a) - (vcov.index == b)
    return (contrast @ vcov.to_numpy() @ contrast) ** 0.5


@right("difference_se")
def se_by_columns(vcov, a, b):
    difference = vcov[a] - vcov[b]
    return [np.sqrt(difference[a] - difference[b])]


@wrong("difference_se", "uncorrelated")
def no_covariance(vcov, a, b):
    return np.sqrt(vcov[a][a] + vcov[b][b])


@wrong("difference_se", "their sum")
def of_the_sum(vcov, a, b):
    return np.sqrt(vcov[a][a] + vcov[b][b] + 2 * vcov[a][b])


@wrong("difference_se", "is a variance")
def variance(vcov, a, b):
    return vcov[a][a] + vcov[b][b] - 2 * vcov[a][b]


@wrong("difference_se", "cross term")
def covariance_once(vcov, a, b):
    return np.sqrt(vcov[a][a] + vcov[b][b] - vcov[a][b])


@right("merge_fits")
def merge_one_at_a_time(fits):
    beta, total = fits.pop()
    for other, XtX in fits:
        total += XtX
        beta += np.linalg.inv(total) @ XtX @ (other - beta)
    return list(beta)


@right("merge_fits")
def merge_by_stacked_roots(fits):
    roots = [(np.linalg.cholesky(XtX).T, beta) for beta, XtX in fits]
    return np.linalg.lstsq(np.vstack([R for R, _ in roots]), np.hstack([R @ beta for R, beta in roots]))[0]


@wrong("merge_fits", "average the coefficients")
def averaged(fits):
    return np.mean([beta for beta, _ in fits], axis=0)


@wrong("merge_fits", "number of rows")
def averaged_by_rows(fits):
    return np.average([beta for beta, _ in fits], axis=0, weights=[XtX[0, 0] for _, XtX in fits])


@wrong("merge_fits", "entry by entry")
def entry_by_entry(fits):
    return np.linalg.solve(sum(XtX for _, XtX in fits), sum(XtX * beta for beta, XtX in fits))


@right("gamma_in_chunks")
def gamma_by_steps(read_chunks, start, n_steps):
    inverse = np.linalg.inv(sum(X.T @ X for X, _ in read_chunks()))
    for _ in range(n_steps):
        start += inverse @ sum(X.T @ (y * np.exp(-X @ start) - 1) for X, y in read_chunks())
    return pd.Series(start)


@right("gamma_in_chunks")
def gamma_by_running_qr(read_chunks, start, n_steps):
    for _ in range(n_steps):
        R = np.empty((0, len(start) + 1))
        for X, y in read_chunks():
            mu = np.exp(X @ start)
            R = np.linalg.qr(np.vstack([R, np.column_stack([X, np.log(mu) + (y - mu) / mu])]), mode="r")
        start = np.linalg.solve(R[:-1, :-1], R[:-1, -1])
    return start.tolist()


@wrong("gamma_in_chunks", "average the chunks")
def averaged_steps(read_chunks, start, n_steps):
    for _ in range(n_steps):
        start += np.mean([np.linalg.lstsq(X, y / np.exp(X @ start) - 1)[0] for X, y in read_chunks()], axis=0)
    return start


@wrong("gamma_in_chunks", "last chunk")
def last_chunk(read_chunks, start, n_steps):
    for _ in range(n_steps):
        for X, y in read_chunks():
            XtX, Xtz = X.T @ X, X.T @ (X @ start + y / np.exp(X @ start) - 1)
        start = np.linalg.solve(XtX, Xtz)
    return start


@wrong("gamma_in_chunks", "log(y)")
def log_response(read_chunks, start, n_steps):
    return np.linalg.solve(sum(X.T @ X for X, _ in read_chunks()), sum(X.T @ np.log(y) for X, y in read_chunks()))


@wrong("gamma_in_chunks", "start from 0")
def sums_carried_over(read_chunks, start, n_steps):
    XtX, Xtz = 0, 0
    for _ in range(n_steps):
        for X, y in read_chunks():
            XtX, Xtz = XtX + X.T @ X, Xtz + X.T @ (X @ start + y / np.exp(X @ start) - 1)
        start = np.linalg.solve(XtX, Xtz)
    return start


@wrong("gamma_in_chunks", "hold on to the chunks")
def stacked(read_chunks, start, n_steps):
    X, y = (np.concatenate(parts) for parts in zip(*read_chunks(), strict=True))
    for _ in range(n_steps):
        start += np.linalg.lstsq(X, y / np.exp(X @ start) - 1)[0]
    return start


@right("fit_parquet")
def two_passes_over_row_groups(path, response, covariates):
    def chunks():
        file = pq.ParquetFile(path)
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group).to_pandas().dropna(subset=[response, *covariates])
            yield rows.assign(one=1.0)[["one", *covariates]].to_numpy(), rows[response].to_numpy()

    sums = sum(X.T @ np.column_stack([X, y]) for X, y in chunks())
    inverse = np.linalg.inv(sums[:, :-1])
    beta = inverse @ sums[:, -1]
    sse = sum(np.sum((y - X @ beta) ** 2) for X, y in chunks())
    return [list(beta), pd.Series(np.diag(inverse) * sse / (sums[0, 0] - len(beta))) ** 0.5]


@right("fit_parquet")
def batches_from_polars(path, response, covariates):
    rows = pl.scan_parquet(path).select(pl.lit(1.0), *covariates, response).drop_nulls()
    sums = sum(batch.to_numpy().T @ batch.to_numpy() for batch in rows.collect_batches())
    inverse = np.linalg.inv(sums[:-1, :-1])
    beta, sse = inverse @ sums[:-1, -1], 1 / np.linalg.inv(sums)[-1, -1]
    return np.array([beta, np.sqrt(np.diag(inverse) * sse / (sums[0, 0] - len(beta)))])


@wrong("fit_parquet", "n - p")
def divided_by_n(path, response, covariates):
    rows = pd.read_parquet(path, columns=[*covariates, response]).dropna()
    X = np.column_stack([np.ones(len(rows)), rows[covariates]])
    beta, sse, *_ = np.linalg.lstsq(X, rows[response])
    return beta, np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * sse / len(X))


@wrong("fit_parquet", "does not use")
def dropped_too_many(path, response, covariates):
    rows = pd.read_parquet(path).dropna()
    X = np.column_stack([np.ones(len(rows)), rows[covariates]])
    beta, sse, *_ = np.linalg.lstsq(X, rows[response])
    return beta, np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * sse / (len(X) - len(beta)))


@wrong("fit_parquet", "order of `covariates`")
def file_order(path, response, covariates):
    rows = pd.read_parquet(path).dropna(subset=[*covariates, response])
    X = np.column_stack([np.ones(len(rows)), rows.loc[:, rows.columns.isin(covariates)]])
    beta, sse, *_ = np.linalg.lstsq(X, rows[response])
    return beta, np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * sse / (len(X) - len(beta)))


@wrong("fit_parquet", "far fewer rows")
def averaged_batches(path, response, covariates):
    fits = []
    for batch in pq.ParquetFile(path).iter_batches(columns=[*covariates, response]):
        rows = batch.to_pandas().dropna()
        X = np.column_stack([np.ones(len(rows)), rows[covariates]])
        beta, sse, *_ = np.linalg.lstsq(X, rows[response])
        fits.append([beta, np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * sse / (len(X) - len(beta)))])
    return np.mean(fits, axis=0)


@wrong("fit_parquet", "memory budget")
def whole_file_in_arrow(path, response, covariates):
    sums = 0
    for batch in pq.read_table(path, columns=[*covariates, response]).to_batches():
        Z = np.insert(batch.drop_null().to_pandas().to_numpy(), 0, 1, axis=1)
        sums = sums + Z.T @ Z
    inverse, sse = np.linalg.inv(sums[:-1, :-1]), 1 / np.linalg.inv(sums)[-1, -1]
    return inverse @ sums[:-1, -1], np.sqrt(np.diag(inverse) * sse / (sums[0, 0] - len(inverse)))


@wrong("fit_parquet", "whole file at once")
def whole_file_in_polars(path, response, covariates):
    slices = pl.read_parquet(path).select(*covariates, response).iter_slices(50_000)
    sums = sum(Z.T @ Z for Z in (np.insert(rows.drop_nulls().to_numpy(), 0, 1, axis=1) for rows in slices))
    inverse, sse = np.linalg.inv(sums[:-1, :-1]), 1 / np.linalg.inv(sums)[-1, -1]
    return inverse @ sums[:-1, -1], np.sqrt(np.diag(inverse) * sse / (sums[0, 0] - len(inverse)))


@wrong("fit_parquet", "by hand")
def parquet_by_lm(path, response, covariates):
    fit = lm(f"{response} ~ {' + '.join(covariates)}", path)
    return fit.coef, fit.se


@right("fit_parquet")
def loop_of_the_chapter(path, response, covariates):
    p = len(covariates) + 1
    XtX, Xty, yty, n = np.zeros((p, p)), np.zeros(p), 0.0, 0
    query = pl.scan_parquet(path).select(response, *covariates).drop_nulls()
    for chunk in query.collect_batches(chunk_size=50_000):
        X, y = np.column_stack([np.ones(len(chunk)), chunk[covariates]]), chunk[response].to_numpy()
        XtX, Xty, yty, n = XtX + X.T @ X, Xty + X.T @ y, yty + y @ y, n + len(chunk)
    beta = np.linalg.solve(XtX, Xty)
    return beta, np.sqrt(np.diag(np.linalg.inv(XtX)) * (yty - beta @ Xty) / (n - p))
