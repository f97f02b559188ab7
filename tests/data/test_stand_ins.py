import subprocess
import sys

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import course_lib
from course_lib import datasets, taxi
from course_lib.datasets import published, simulated_taxi

COVARIATES = "veh_value + veh_body + veh_age + gender + area + agecat"


@pytest.fixture(scope="module")
def cars():
    return datasets.simulate_car()


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_DATA", str(tmp_path_factory.mktemp("month")))
        path = datasets.simulate_taxi()
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def late_trips(month):
    """The prepared month on the clock of the published figures."""
    return taxi.prepare(taxi.scan(month).with_columns(pl.col(pl.Datetime) + pl.duration(hours=1))).collect()


def test_cars_have_the_published_summary(cars):
    assert len(cars) == published.CAR_ROWS
    summary = cars.describe().loc[published.CAR_SUMMARY.index, published.CAR_SUMMARY.columns]
    np.testing.assert_allclose(
        summary.drop(columns="claimcst0"), published.CAR_SUMMARY.drop(columns="claimcst0"), rtol=0.005
    )
    np.testing.assert_allclose(summary["claimcst0"], published.CAR_SUMMARY["claimcst0"], rtol=0.05)
    for column, counts in published.CAR_COUNTS.items():
        assert cars[column].value_counts()[list(counts)].to_dict() == counts
    assert ((cars["claimcst0"] > 0) == (cars["clm"] == 1)).all()
    assert ((cars["numclaims"] > 0) == (cars["clm"] == 1)).all()


@pytest.mark.parametrize(
    ("model", "response", "family", "offset", "deviance"),
    [
        ("poisson", "numclaims", "poisson", None, 26_629),
        ("poisson with exposure", "numclaims", "poisson", "log(exposure)", 25_348),
        ("logistic", "clm", "binomial", None, 33_632),
    ],
)
def test_cars_give_the_published_fits(cars, model, response, family, offset, deviance):
    fit = course_lib.glm(f"{response} ~ {COVARIATES}", cars, family, offset=offset)
    theirs = published.estimates(model)
    assert list(fit.coef.index) == list(theirs.index)
    assert (abs(fit.coef - theirs["coef"]) < theirs["se"]).all()
    np.testing.assert_allclose(fit.se, theirs["se"], rtol=0.3)
    assert fit.deviance == pytest.approx(deviance, rel=0.003)


def test_cars_are_seeded(cars):
    assert cars.equals(datasets.simulate_car())
    assert not cars.equals(datasets.simulate_car(seed=1))


@pytest.mark.skipif(not datasets.downloaded("car"), reason="needs the real dataCar: run `course data car`")
def test_cars_have_the_real_types_and_none_of_the_real_claims(cars):
    real = datasets.car()
    assert list(cars.dtypes.items()) == list(real.dtypes.items())
    assert cars[cars["clm"] == 1].merge(real).empty


def test_month_has_the_official_shape(month):
    file = pq.ParquetFile(month)
    assert file.metadata.num_rows == 8_760_687
    assert file.schema_arrow.equals(pq.read_schema(simulated_taxi.SAMPLE))
    assert len(file.schema_arrow) == 19
    assert month.name.startswith("simulated")


def test_month_has_each_kind_of_dirty_row(month):
    pickup = pl.col("tpep_pickup_datetime")
    elapsed = (pl.col("tpep_dropoff_datetime") - pickup).dt.total_seconds()
    kinds = [pickup.dt.year() != 2018, elapsed <= 0, elapsed > 7200, pl.col("trip_distance") == 0]
    shares = taxi.scan(month).select(kind.mean().alias(str(i)) for i, kind in enumerate(kinds)).collect()
    # Counted in samples of three years' trips, so January 2018 need only be of the same order.
    np.testing.assert_allclose(shares.row(0), np.array([10, 445, 827, 4205]) / 360_000, rtol=0.5)


def test_month_has_the_published_summary(late_trips):
    assert len(late_trips) == pytest.approx(published.TAXI_FIT["nobs"], abs=100)
    for column, counts in published.TAXI_COUNTS.items():
        ours = dict(late_trips[column].value_counts().rows())
        assert {level: ours[level] for level in counts} == pytest.approx(counts, rel=0.001)
    assert late_trips["pu_loc"].value_counts()["count"].min() >= 100_000
    for column, theirs in published.TAXI_SUMMARY.items():
        quartiles = late_trips[column].quantile([0.25, 0.5, 0.75])
        assert quartiles == pytest.approx(theirs.iloc[1:4].tolist(), abs=0.015)
        assert late_trips[column].mean() == pytest.approx(theirs["mean"], abs=0.001)


def test_month_gives_the_published_fit(late_trips):
    fit = course_lib.lm(taxi.FORMULA, late_trips)
    theirs = published.estimates("taxi")
    assert len(fit.coef) == 68
    assert (abs(fit.coef[theirs.index] - theirs["coef"]) < 2 * theirs["se"]).all()
    np.testing.assert_allclose(fit.se[theirs.index], theirs["se"], rtol=0.15)
    assert fit.sigma == pytest.approx(published.TAXI_FIT["sigma"], abs=5e-4)
    assert fit.r_squared == pytest.approx(published.TAXI_FIT["r_squared"], abs=5e-4)


def test_trips_are_seeded_and_written_once(data_folder):
    path = datasets.simulate_taxi(1000)
    first, written = pq.read_table(path), path.stat().st_mtime_ns
    assert datasets.simulate_taxi(1000).stat().st_mtime_ns == written
    path.unlink()
    assert pq.read_table(datasets.simulate_taxi(1000)).equals(first)
    assert not pq.read_table(datasets.simulate_taxi(1000, seed=1)).equals(first)


def test_a_changed_generator_gets_a_new_file(data_folder, tmp_path, monkeypatch):
    before = datasets.simulate_taxi(1)
    changed = tmp_path / "generator.py"
    changed.write_text("JITTER_SD = 0.2", encoding="utf-8")
    monkeypatch.setattr(simulated_taxi, "__file__", str(changed))
    assert datasets.simulate_taxi(1) != before


def test_an_interrupted_simulation_leaves_nothing(data_folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(simulated_taxi, "_trips", interrupt)
    with pytest.raises(KeyboardInterrupt):
        datasets.simulate_taxi(1000)
    assert not list(data_folder.iterdir())


def test_two_processes_at_once_leave_one_whole_file(data_folder):
    command = [sys.executable, "-c", "from course_lib import datasets; datasets.simulate_taxi(600_000)"]
    processes = [subprocess.Popen(command) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    (path,) = data_folder.iterdir()
    assert len(pq.read_table(path)) == 600_000


@pytest.mark.parametrize("rows", [0, -1, 2.5, "many", 10**12])
def test_impossible_sizes_are_refused(data_folder, rows):
    with pytest.raises(ValueError, match="whole number from 1"):
        datasets.simulate_taxi(rows)
