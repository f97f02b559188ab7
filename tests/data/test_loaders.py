import subprocess
import sys

import pytest

from course_lib import datasets


def test_shipped_data_have_their_known_figures():
    assert datasets.wine()["Price"].mean() == pytest.approx(7.067, abs=5e-4)
    assert list(datasets.wine_test()) == list(datasets.wine())
    diamonds = datasets.diamonds()
    assert diamonds.shape == (53_940, 10)
    assert diamonds["price"].mean() == pytest.approx(3932.80, abs=0.005)
    assert "".join(diamonds["color"].cat.categories) == "DEFGHIJ"
    assert " ".join(diamonds["clarity"].cat.categories) == "I1 SI2 SI1 VS2 VS1 VVS2 VVS1 IF"


@pytest.mark.parametrize("name", ["wine", "wine_test", "diamonds", "taxi_sample", "simulate_car"])
def test_changing_a_frame_leaves_the_next_one_alone(name):
    load = getattr(datasets, name)
    first = load()
    before = first.copy()
    first.iloc[0, 0] = 99
    assert load().equals(before)


def test_absent_real_files_name_the_command(data_folder):
    datasets.simulate_taxi(100)
    assert not datasets.downloaded("car")
    assert not datasets.downloaded("2018-01")
    with pytest.raises(FileNotFoundError, match="course data car"):
        datasets.car()
    with pytest.raises(FileNotFoundError, match="course data 2018-01"):
        datasets.taxi_month("2018-01")


@pytest.mark.parametrize("month", ["2018-13", "2018-1", "../2018-01", "car", ""])
def test_only_months_are_months(month):
    with pytest.raises(ValueError, match="such as 2018-01"):
        datasets.taxi_month(month)


def test_importing_the_loaders_leaves_the_heavy_libraries_alone():
    code = "import sys, course_lib.datasets; print({'pooch', 'polars', 'requests', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "set()"


def test_all_but_the_parquet_files_load_without_pyarrow_and_polars():
    code = """
import sys
sys.modules.update(pyarrow=None, polars=None)
from course_lib import datasets
needs_parquet = {"car", "taxi_month", "taxi_sample", "simulate_taxi", "downloaded", "published"}
print(sum(len(getattr(datasets, name)()) > 0 for name in set(datasets.__all__) - needs_parquet))
"""
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "15"


def test_unknown_published_model_lists_the_known():
    with pytest.raises(ValueError, match="logistic"):
        datasets.published.estimates("binomial")
