from datetime import datetime, timedelta

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from course_lib import datasets, taxi
from course_lib.datasets.simulated_taxi import SAMPLE

IDS = ["VendorID", "PULocationID", "DOLocationID"]
TIMES = ["tpep_pickup_datetime", "tpep_dropoff_datetime"]


def retyped(table, types):
    return table.cast(pa.schema((field.name, types.get(field.name, field.type)) for field in table.schema))


@pytest.fixture(scope="module")
def eras(tmp_path_factory):
    """The sample in each schema that the official files have had since 2011."""
    base = pq.read_table(SAMPLE)
    nulls = base.drop_columns(["congestion_surcharge", "airport_fee"])
    for name in ["congestion_surcharge", "airport_fee"]:
        nulls = nulls.append_column(name, pa.nulls(len(base)))
    narrow = retyped(base, dict.fromkeys(IDS, pa.int32()) | {"store_and_fwd_flag": pa.large_string()})
    narrow = narrow.rename_columns({"airport_fee": "Airport_fee"})
    tables = {
        "2014-01": nulls,
        "2018-01": base,
        "2019-01": retyped(base, dict.fromkeys(["passenger_count", "RatecodeID"], pa.float64())),
        "2023-02": narrow,
        "2024-01": retyped(narrow, dict.fromkeys(TIMES, pa.timestamp("ns"))),
        "2025-01": narrow.append_column("cbd_congestion_fee", base["extra"]),
    }
    folder = tmp_path_factory.mktemp("eras")
    for month, table in tables.items():
        pq.write_table(table, folder / f"yellow_tripdata_{month}.parquet")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def expected():
    return taxi.prepare(datasets.taxi_sample()).collect()


def test_the_sample_gives_68_parameters(expected):
    assert len(expected) == 9878
    assert 2 + sum(expected[column].n_unique() - 1 for column in ["weekday", "pu_hour", "pu_loc"]) == 68
    levels = list(expected["pu_loc"].dtype.categories)
    assert levels[:3] + levels[-2:] == ["43", "48", "68", "264", "Other"]


def test_every_schema_alone_and_mixed(eras, expected):
    for path in eras:
        assert_frame_equal(taxi.prepare(path).collect(), expected)
    for trips in [eras, eras[::-1], str(eras[0].parent / "*.parquet")]:
        assert_frame_equal(taxi.prepare(trips).collect(engine="streaming"), pl.concat([expected] * len(eras)))


def test_a_name_with_brackets_is_not_a_glob(data_folder):
    assert len(taxi.prepare(datasets.simulate_taxi(500)).collect()) > 450


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    pickup=st.datetimes(datetime(1960, 1, 1), datetime(2090, 1, 1)),
    seconds=st.sampled_from([-5, 0, 59, 60, 61, 900, 7200, 7201]),
    miles=st.sampled_from([0, 0.19, 0.2, 3.0, 100, 100.1, float("nan")]),
    zone=st.sampled_from([-1, 0, 7, 48, 265, 999]),
)
def test_one_trip_against_plain_python(pickup, seconds, miles, zone):
    row = (pickup, pickup + timedelta(seconds=seconds), miles, zone)
    trips = taxi.prepare(pl.DataFrame([row], taxi.COLUMNS, orient="row"), zones=[265, 48]).collect()
    kept = 60 <= seconds <= 7200 and 0.2 <= miles <= 100
    want = (seconds / 60, pickup.ctime()[:3], str(pickup.hour), str(zone) if zone in (48, 265) else "Other")
    assert trips.select("duration", "weekday", "pu_hour", "pu_loc").rows() == [pytest.approx(want)] * kept


def test_a_trip_with_no_zone_is_dropped():
    trips = pl.from_pandas(datasets.taxi_sample().head(3)).with_columns(PULocationID=pl.Series([48, None, 7]))
    assert taxi.prepare(trips).collect()["pu_loc"].to_list() == ["48", "7"]


def test_zones_are_resolved_once(eras):
    assert "AGGREGATE" not in taxi.prepare(eras).explain()


@pytest.mark.parametrize(("year", "column"), [(2009, "Start_Lon"), (2010, "pickup_longitude")])
def test_years_without_zones_are_refused_by_name(eras, tmp_path, year, column):
    old = tmp_path / f"yellow_tripdata_{year}-05.parquet"
    pq.write_table(pa.table({column: [-73.9]}), old)
    with pytest.raises(ValueError, match=f"{old.name} gives coordinates and no zone ids"):
        taxi.prepare([*eras, old])


def test_bad_input_is_named(tmp_path):
    cut = tmp_path / "cut.parquet"
    cut.write_bytes(SAMPLE.read_bytes()[:5000])
    sample = datasets.taxi_sample()
    for trips, message in [
        (cut, "cut.parquet is cut short"),
        (tmp_path / "none*.parquet", "none.* names no file"),
        (tmp_path, "names no file"),
        ([], "empty"),
        (sample.drop(columns="trip_distance"), "has no trip_distance"),
        (sample.astype({TIMES[0]: str}), "tpep_pickup_datetime as String"),
        (sample.assign(**{TIMES[0]: sample[TIMES[0]].dt.tz_localize("UTC")}), "without a time zone"),
    ]:
        with pytest.raises(ValueError, match=message):
            taxi.prepare(trips)
