"""course_lib against its peers, in one run. Prints the tables of docs/benchmarks.md.

python benchmarks/fitting.py [taxi] [h2o] [wide] [small] [billion] [interfaces] [--flights flights-3m.parquet]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import polars as pl
import pyarrow as pa
from peers import Model, best

from course_lib import datasets, lm, taxi

TAXI = ["log_distance", "weekday", "pu_hour", "pu_loc"]
REAL_MONTH = datasets.downloaded("2018-01")


def month() -> Path:
    return datasets.taxi_month("2018-01") if REAL_MONTH else datasets.simulate_taxi(8_760_687)


@cache
def trips() -> pd.DataFrame:
    return taxi.prepare(month()).collect().to_pandas()


def show(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def compare(work: str, model: Model, goal: float, *names: str) -> None:
    times = {name: getattr(peers, name.lower())(model) for name in names}
    ours, fastest = best(model.ours), min(times, key=times.__getitem__)
    others = ", ".join(f"{name} {show(seconds)}" for name, seconds in times.items())
    print(f"| {work} | {show(ours)} | {others} | {times[fastest] / ours:.1f} | {goal} |", flush=True)


def taxi_models() -> None:
    work = f"Taxi model, {len(trips()):,} {'real' if REAL_MONTH else 'simulated'} rows, 68 parameters"
    compare(work, Model(trips(), "log_duration", TAXI), 8, "glum")
    compare("The same as a Gamma GLM", Model(trips(), "duration", TAXI, "gamma"), 6, "glum")


def taxi_on_h2o() -> None:
    compare("Taxi model, against H2O", Model(trips(), "log_duration", TAXI), 20, "H2O")


def wide() -> None:
    rng, n = np.random.default_rng(0), 1_000_000
    codes = {name: rng.integers(size, size=n) for name, size in {"a": 230, "b": 230, "c": 24}.items()}
    eta = sum(rng.normal(0, 0.3, 230)[code] for code in codes.values())
    counts = pd.DataFrame(
        {name: pd.Categorical(code) for name, code in codes.items()} | {"y": rng.poisson(np.exp(eta))}
    )
    work = "1M simulated rows, factors of 230, 230 and 24 levels, Poisson"
    compare(work, Model(counts, "y", list(codes), "poisson"), 2, "glum")
    names = [f"x{j}" for j in range(25)]
    for label, shared in (("independent", 0), ("strongly correlated", 10)):
        numbers = pd.DataFrame(rng.normal(size=(n, 25)) + shared * rng.normal(size=(n, 1)), columns=names)
        numbers["y"] = numbers.to_numpy() @ rng.normal(size=25) + rng.normal(size=n)
        compare(f"1M simulated rows, 25 {label} numeric columns", Model(numbers, "y", names), 4, "glum")


def small() -> None:
    diamonds = datasets.diamonds().assign(log_price=lambda d: np.log(d.price), log_carat=lambda d: np.log(d.carat))
    grades, both = ["log_carat", "color", "cut", "clarity"], ("glum", "statsmodels")
    compare("Diamonds, log-log", Model(diamonds, "log_price", grades), 2, *both)
    compare("Diamonds, Gamma", Model(diamonds, "price", grades, "gamma"), 2, *both)
    real = datasets.downloaded("car")
    cars, name = (datasets.car(), "dataCar") if real else (datasets.simulate_car(), "Simulated dataCar")
    risks = ["veh_value", "veh_body", "veh_age", "gender", "area", "agecat"]
    compare(f"{name}, Poisson", Model(cars, "numclaims", risks, "poisson"), 2, *both)
    compare(f"{name}, logistic", Model(cars, "clm", risks, "binomial"), 2, *both)
    weather = ["AGST", "HarvestRain", "WinterRain", "Age"]
    compare("Wine, 25 rows", Model(datasets.wine(), "Price", weather), 1, "statsmodels")


def flights(path: str) -> None:
    table = pd.read_parquet(path)
    table = table.assign(hour=table.date.dt.hour, late=(table.delay > 15).astype(float))
    table = table[table.groupby("origin").late.transform("nunique") == 2]  # else an airport's log-odds are infinite
    table = table.astype({"origin": "category", "hour": "category"})
    covariates = ["distance", "origin", "hour"]
    compare(f"{len(table):,} real flights, delay", Model(table, "delay", covariates), 2, "glum")
    compare("The same, late or not, logistic", Model(table, "late", covariates, "binomial"), 2, "glum")


def billion() -> None:
    print("\n| Rows (one month, read again and again) | Fit | One bare Polars scan | Fit / scan | Peak memory |")
    print("|---|---|---|---|---|")
    for months in (12, 116):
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
            f"{fit['gib']:.2f} GiB |",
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
    parts = {"taxi": taxi_models, "h2o": taxi_on_h2o, "wide": wide, "small": small}
    tables = {"billion": billion, "interfaces": interfaces}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts | tables)}; by default all")
    parser.add_argument("--flights", help="data/flights-3m.parquet from the npm package vega-datasets")
    arguments = parser.parse_args()
    chosen = arguments.parts or list(parts | tables)
    print("| Work | course_lib | Peers | Times as fast | Aim |\n|---|---|---|---|---|")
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
