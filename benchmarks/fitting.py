"""course_lib against its peers, in one run. Prints the tables of docs/benchmarks.md.

python benchmarks/fitting.py [PART ...] [--flights flights-3m.parquet]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import polars as pl
import pyarrow as pa
from peers import Model, best

from course_lib import datasets, glm, lm, taxi

TAXI = ["log_distance", "weekday", "pu_hour", "pu_loc"]
REAL_MONTH = datasets.downloaded("2018-01")


def month() -> Path:
    return datasets.taxi_month("2018-01") if REAL_MONTH else datasets.simulate_taxi(8_760_687)


@cache
def trips() -> pd.DataFrame:
    return taxi.prepare(month()).collect().to_pandas()


def show(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def compare(work: str, model: Model, *names: str) -> None:
    """A row of the table. fixest, where R is installed, has a column of its own, since it estimates less."""
    times = {name: getattr(peers, name.lower())(model) for name in names if name != "fixest"}
    in_r = peers.fixest(model) if "fixest" in names and shutil.which("Rscript") else None
    row(work, best(model.ours), times, in_r)


def row(work: str, ours: float, times: dict[str, float], in_r: float | None = None) -> None:
    others = ", ".join(f"{name} {show(seconds)}" for name, seconds in times.items())
    ratio = f"{min(times.values()) / ours:.1f}" if times else ""
    against_r = f"{show(in_r)} | {in_r / ours:.1f}" if in_r else " | "
    print(f"| {work} | {show(ours)} | {others} | {ratio} | {against_r} |", flush=True)


def taxi_models() -> None:
    work = f"Taxi model, {len(trips()):,} {'real' if REAL_MONTH else 'simulated'} rows, 68 parameters"
    compare(work, Model(trips(), "log_duration", TAXI), "glum", "fixest")
    compare("The same as a Gamma GLM", Model(trips(), "duration", TAXI, "gamma"), "glum")


def robust() -> None:
    data = trips().assign(cab=pd.Categorical(np.random.default_rng(0).integers(13_000, size=len(trips()))))
    kinds = {"HC1": {"cov": "HC1"}, "38 clusters": {"cluster": "pu_loc"}, "13,000 clusters": {"cluster": "cab"}}
    for label, errors in kinds.items():
        compare(f"Taxi model, {label}", Model(data, "log_duration", TAXI, errors=errors), "fixest")


def taxi_on_h2o() -> None:
    compare("Taxi model, against H2O", Model(trips(), "log_duration", TAXI), "H2O")


def simulated(n: int, numbers: int, **levels: int) -> pd.DataFrame:
    """Numbers x0, x1, ... and categories, with a response `y`, a `count` and a `yes` or no."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(n, numbers))).add_prefix("x")
    eta = data.to_numpy() @ rng.normal(0, 0.1, numbers)
    for name, size in levels.items():
        data[name] = pd.Categorical(codes := rng.integers(size, size=n))
        eta += rng.normal(0, 0.3, size)[codes]
    yes = 1.0 * (rng.logistic(size=n) < eta)
    return data.assign(y=eta + rng.normal(size=n), count=rng.poisson(np.exp(eta)), yes=yes)


def categories() -> None:
    both, data = ("glum", "fixest"), simulated(10**6, 2, g=2000)
    compare("1M rows, 2 numbers and a factor of 2,000 levels", Model(data, "y", ["x0", "x1", "g"]), *both)
    compare("The same, Poisson", Model(data, "count", ["x0", "x1", "g"], "poisson"), *both)
    data = simulated(10**6, 0, a=230, b=230, c=24)
    compare("1M rows, factors of 230, 230 and 24 levels, Poisson", Model(data, "count", list("abc"), "poisson"), *both)
    data = simulated(10**6, 0, a=10, b=10, c=10)
    data["cell"] = pd.Categorical(data.groupby(list("abc")).ngroup())
    model = Model(data, "count", ["cell"], "poisson", terms="a * b * c")
    compare("1M rows, `a * b * c` of 10 levels each, Poisson; the peers get its cells", model, *both)


def numbers() -> None:
    rng, n, names = np.random.default_rng(0), 10**6, [f"x{j}" for j in range(25)]
    for label, shared in (("independent", 0), ("strongly correlated", 10)):
        data = pd.DataFrame(rng.normal(size=(n, 25)) + shared * rng.normal(size=(n, 1)), columns=names)
        data["y"] = data.to_numpy() @ rng.normal(size=25) + rng.normal(size=n)
        compare(f"1M rows, 25 {label} numbers", Model(data, "y", names), "glum", "fixest")
    data = simulated(10**7, 1)
    basis = lm("y ~ bs(x0, df=6)", data).design_matrix(data).iloc[:, 1:].set_axis(list("abcdef"), axis=1)
    model = Model(data.join(basis), "y", list(basis), terms="bs(x0, df=6)")
    compare("10M rows, `bs(x, df=6)`; the peers get its columns", model, "glum", "fixest")


def wide() -> None:
    """fixest gives only the number's standard error, so each model is also timed for that alone."""
    for work, levels, options in (
        ("1M rows, a number, factors of 1,000 and 500", (1000, 500), {}),
        ("The same, clustered by the first", (1000, 500), {"errors": {"cluster": "a"}}),
        ("The same, HC1", (1000, 500), {"errors": {"cov": "HC1"}}),
        ("1M rows, a number, a factor of 4,000, clustered by it", (4000,), {"errors": {"cluster": "a"}}),
        ("1M rows, a number, factors of 2,000 and 2,000", (2000, 2000), {}),
        ("The same, Poisson", (2000, 2000), {"family": "poisson"}),
        ("1M rows, a number, three factors of 1,500", (1500, 1500, 1500), {}),
    ):
        data = simulated(10**6, 1, **dict(zip("abc", levels, strict=False)))
        model = Model(data, "count" if "family" in options else "y", list(data)[:-3], **options)
        in_r = peers.fixest(model) if shutil.which("Rscript") else None
        row(work, best(model.ours), {} if options or len(levels) > 2 else {"glum": peers.glum(model)}, in_r)
        row("For the number alone", best(lambda: model.fit().contrast({"x0": 1})), {}, in_r)  # noqa: B023


def _shapes(*shapes: tuple[int, int, tuple[int, ...], str]) -> None:
    """Each is its rows, its numbers, the levels of its factors, and its family."""
    for n, count, levels, family in shapes:
        data = simulated(n, count, **dict(zip("abcdefgh", levels, strict=False)))
        response, name = {"gaussian": ("y", ""), "binomial": ("yes", ", logistic"), "poisson": ("count", ", Poisson")}[
            family
        ]
        factors = f", levels {' + '.join(f'{size:,}' for size in levels)}" if levels else ""
        work = f"{n:,} rows, {count} number{'s' * (count != 1)}{factors}{name}"
        compare(work, Model(data, response, list(data)[:-3], family), "glum", "fixest")


def shapes() -> None:
    _shapes(
        (3 * 10**6, 8, (40, 7), "binomial"),
        (500_000, 3, (4000, 30), "gaussian"),
        (2 * 10**6, 1, (12,) * 8, "gaussian"),
        (200_000, 120, (), "poisson"),
        (400_000, 40, (50,), "binomial"),
    )


def untuned() -> None:
    """Shapes that played no part in tuning the fitter."""
    _shapes(
        (2 * 10**6, 2, (700, 300, 100), "gaussian"),
        (600_000, 4, (900, 150), "poisson"),
        (50_000, 300, (), "gaussian"),
        (800_000, 24, (15, 6), "poisson"),
        (3 * 10**6, 2, (1800, 1200), "gaussian"),
    )


def bootstrap() -> None:
    import statsmodels.formula.api as smf
    from statsmodels.genmod.families import Poisson

    data = simulated(100, 2, g=3).astype({"g": str})
    for formula, ours, theirs in (
        ("y ~ x0", lm, smf.ols),
        ("y ~ x0 + x1 + g", lm, smf.ols),
        ("count ~ x0 + g", partial(glm, family="poisson"), partial(smf.glm, family=Poisson())),
    ):

        def slopes(slope: Callable) -> list[float]:
            rng = np.random.default_rng(0)
            return [slope(data.sample(frac=1, replace=True, random_state=rng))["x0"] for _ in range(1000)]

        mine = partial(slopes, lambda rows: ours(formula, rows).coef)  # noqa: B023
        peer = partial(slopes, lambda rows: theirs(formula, rows).fit().params)  # noqa: B023
        np.testing.assert_allclose(mine(), peer(), atol=peers.AGREEMENT)
        work = f"Bootstrap, 1,000 fits of 100 rows, `{formula}`" + ", Poisson" * (ours is not lm)
        row(work, best(mine), {"statsmodels": best(peer)})


def small_files() -> None:
    data, formula = simulated(10**6, 1, g=5).astype({"g": str}), "y ~ x0 + g"
    with tempfile.TemporaryDirectory() as folder:
        for i in range(2000):
            data[500 * i : 500 * (i + 1)].to_parquet(Path(folder) / f"{i}.parquet")
        loaded = best(lambda: lm(formula, pd.read_parquet(folder, columns=["y", "x0", "g"])))
        row("2,000 Parquet files of 500 rows", best(lambda: lm(formula, folder)), {"`read_parquet`, then `lm`": loaded})


def small() -> None:
    diamonds = datasets.diamonds().assign(log_price=lambda d: np.log(d.price), log_carat=lambda d: np.log(d.carat))
    grades, both = ["log_carat", "color", "cut", "clarity"], ("glum", "statsmodels")
    compare("Diamonds, log-log", Model(diamonds, "log_price", grades), *both)
    compare("Diamonds, Gamma", Model(diamonds, "price", grades, "gamma"), *both)
    real = datasets.downloaded("car")
    cars, name = (datasets.car(), "dataCar") if real else (datasets.simulate_car(), "Simulated dataCar")
    risks = ["veh_value", "veh_body", "veh_age", "gender", "area", "agecat"]
    compare(f"{name}, Poisson", Model(cars, "numclaims", risks, "poisson"), *both)
    compare(f"{name}, logistic", Model(cars, "clm", risks, "binomial"), *both)
    weather = ["AGST", "HarvestRain", "WinterRain", "Age"]
    compare("Wine, 25 rows", Model(datasets.wine(), "Price", weather), "statsmodels")


def flights(path: str) -> None:
    table = pd.read_parquet(path)
    table = table.assign(hour=table.date.dt.hour, late=(table.delay > 15).astype(float))
    table = table[table.groupby("origin").late.transform("nunique") == 2]  # else an airport's log-odds are infinite
    table = table.astype({"origin": "category", "hour": "category"})
    covariates = ["distance", "origin", "hour"]
    compare(f"{len(table):,} real flights, delay", Model(table, "delay", covariates), "glum")
    compare("The same, late or not, logistic", Model(table, "late", covariates, "binomial"), "glum")


def billion() -> None:
    print("\n| Rows | Fit | One bare Polars scan | Fit / scan | Peak memory | The scan's |")
    print("|---|---|---|---|---|---|")
    for months in (1, 7, 29, 116):
        command = [sys.executable, str(Path(__file__).with_name("billion.py"))]
        scan, fit = (
            json.loads(
                subprocess.run([*command, task, str(months), month()], stdout=subprocess.PIPE, check=True).stdout
            )
            for task in ("scan", "fit")
        )
        assert fit["rows"] == scan["rows"]
        ratio = fit["seconds"] / scan["seconds"]
        print(
            f"| {fit['rows']:,} | {show(fit['seconds'])} | {show(scan['seconds'])} | {ratio:.1f} |",
            f"{fit['gib']:.2f} GiB | {scan['gib']:.2f} GiB |",
        )


def interfaces() -> None:
    import dask.dataframe as dd
    from distributed import Client

    print("\n| Taxi model through | Time |\n|---|---|")
    data = trips()[["log_duration", *TAXI]]
    fit, text = lm(taxi.FORMULA, data), data.astype(dict.fromkeys(TAXI[1:], str))
    with tempfile.TemporaryDirectory() as folder:
        data.to_parquet(file := Path(folder) / "trips.parquet")
        sources = {"pandas": data, "pandas, text in place of categories": text, "Polars": pl.from_pandas(data)}
        sources |= {"Polars, text": pl.from_pandas(text), "Arrow": pa.Table.from_pandas(data), "Parquet": file}
        sources |= {"a LazyFrame that prepares the raw month": taxi.prepare(month())}
        for name, source in sources.items():
            print(f"| `lm`, {name} | {show(best(lambda: lm(taxi.FORMULA, source)))} |", flush=True)  # noqa: B023
        with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
            frame = dd.read_parquet(file, split_row_groups=True)
            print(f"| `lm`, Dask, two workers reading Parquet | {show(best(lambda: lm(taxi.FORMULA, frame)))} |")
    print(f"| `predict`, all rows | {show(best(lambda: fit.predict(data)))} |")
    print(f"| `predict`, one row | {show(best(lambda: fit.predict(data.iloc[:1])))} |")
    print(f"| `summary` | {show(best(fit.summary))} |")
    imports = ("import course_lib", "from course_lib import lm", "import statsmodels.formula.api", "import glum")
    for statement in imports:
        run = lambda: subprocess.run([sys.executable, "-c", statement], check=True)  # noqa: B023, E731
        print(f"| `{statement}`, with Python's start | {show(best(run))} |")


def main() -> None:
    parts = {"taxi": taxi_models, "h2o": taxi_on_h2o}
    for part in (robust, categories, wide, numbers, shapes, untuned, small, bootstrap, small_files):
        parts[part.__name__] = part
    tables = {"billion": billion, "interfaces": interfaces}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts | tables)}; by default all")
    parser.add_argument("--flights", help="data/flights-3m.parquet from the npm package vega-datasets")
    arguments = parser.parse_args()
    chosen = arguments.parts or list(parts | tables)
    print("| Work | course_lib | Peers | Times as fast | fixest | Times as fast |\n|---|---|---|---|---|---|")
    for name in chosen:
        if name not in tables:
            parts[name]()
    if arguments.flights:
        flights(arguments.flights)
    for name in chosen:
        if name in tables:
            tables[name]()


if __name__ == "__main__":
    main()
