import re

import pandas as pd
import pytest
import statsmodels.api as sm

from course_lib import datasets

STUDIES = "anes96 bikeshare engel flights grunfeld job_training nhefs penguins randhie statecrime weather"


@pytest.mark.parametrize("name", STUDIES.split())
def test_the_docstring_names_every_column(name):
    load = getattr(datasets, name)
    assert set(load()) <= set(re.findall(r"`(\w+)`", load.__doc__))


@pytest.mark.parametrize("name", ["anes96", "engel", "grunfeld", "randhie", "statecrime"])
def test_copies_equal_those_of_statsmodels(name):
    theirs = getattr(sm.datasets, name).load_pandas().data.drop(columns="logpopul", errors="ignore")
    theirs = theirs.rename(index=str.strip) if name == "statecrime" else theirs
    pd.testing.assert_frame_equal(getattr(datasets, name)()[theirs.columns], theirs, check_dtype=False, rtol=1e-14)


def test_no_level_is_lost_in_making_categories():
    assert datasets.bikeshare().notna().all(axis=None)
    assert datasets.diamonds().notna().all(axis=None)
    penguins = datasets.penguins()
    assert penguins["species"].value_counts().to_dict() == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert penguins[["island", "sex", "body_mass_g"]].isna().sum().tolist() == [0, 11, 2]


def test_job_training_has_both_comparisons():
    men = datasets.job_training()
    assert men.groupby(["group", "treat"]).size().to_dict() == {
        ("control", 0): 260,
        ("survey", 0): 15_992,
        ("trained", 1): 185,
    }


def test_flights_and_weather_are_as_untidy_as_their_docstrings_say():
    flights, weather = datasets.flights(), datasets.weather()
    joined = flights.merge(weather, how="left", on=["origin", "time_hour"], validate="many_to_one", indicator=True)
    assert 0 < (joined["_merge"] == "left_only").mean() < 0.01
    assert flights["dep_time"].isna().mean() == pytest.approx(8255 / 336_776, abs=0.003)
    assert (flights["dep_time"].notna() & flights["arr_delay"].isna()).any()
    assert flights["dep_time"].max() == 2400
    assert weather.duplicated(["origin", "month", "day", "hour"]).sum() == 3
    assert (weather["wind_speed"] > 100).sum() == 1
