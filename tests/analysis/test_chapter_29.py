"""Chapter 29's report against statsmodels, on rows that are cleaned and joined in another way."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from analysis.chapters import run
from threadpoolctl import threadpool_limits

from course_lib import datasets

FIXED = "C(hour) + C(month) + origin + carrier"


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On fits this small, BLAS threads mostly wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def chapter():
    return run(29, "mismatch", "counts", "answer", "points", "by_half", "gaps", "assumed", "same", "other", "doses")


@pytest.fixture(scope="module")
def flights():
    precip = datasets.weather().set_index(["origin", "time_hour"]).precip
    rows = datasets.flights().join(precip, on=["origin", "time_hour"], how="inner")
    return rows.assign(wet=np.sign(rows.precip), date=100 * rows.month + rows.day)


def effect(rows, terms=FIXED):
    rows = rows.dropna(subset="arr_delay")
    model = smf.ols(f"arr_delay ~ wet + {terms}", rows)
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": rows.date}, use_t=True)
    return [fit.params["wet"], *fit.conf_int().loc["wet"]]


def test_every_row_is_accounted_for(chapter, flights):
    assert set(chapter.mismatch) == {0, 24 * 60}
    assert len(chapter.joined) == len(chapter.flights)
    assert chapter.counts.sum().tolist() == flights.groupby("wet").size().tolist()
    assert chapter.counts.loc["cancelled"].tolist() == flights.dep_time.isna().groupby(flights.wet).sum().tolist()
    assert chapter.fit.nobs == flights.arr_delay.count()


def test_the_answer(chapter, flights):
    np.testing.assert_allclose(chapter.answer[["estimate", "lower", "upper"]], effect(flights), rtol=1e-7)
    assert chapter.points.margin.wet == pytest.approx(flights.query("wet == 1").arr_delay.quantile(0.9))


def test_four_hours_assumed(chapter, flights):
    np.testing.assert_allclose(chapter.assumed.loc[4], effect(flights.fillna({"arr_delay": 240})), rtol=1e-7)
    assert chapter.assumed.estimate[4] > chapter.answer.upper


def test_the_margin_counts_a_flight_that_never_arrived_as_late(chapter, flights):
    for wet, delays in flights.groupby("wet").arr_delay:
        assert chapter.in_time[wet] == pytest.approx((delays <= delays.quantile(0.9)).sum() / len(delays))
    assert chapter.in_time[1] < chapter.in_time[0] < 0.9


def test_against_wholly_dry_days(chapter, flights):
    wet_days = set(datasets.weather().query("precip > 0")[["origin", "month", "day"]].itertuples(False, None))
    on_wet_day = flights.set_index(["origin", "month", "day"]).index.isin(wet_days)
    rows = flights[(flights.wet == 1) | ~on_wet_day]
    np.testing.assert_allclose(chapter.same.loc["Dry means dry all day"], effect(rows), rtol=1e-7)


def test_the_mediator(chapter, flights):
    row = chapter.other.loc["Departure delay fixed"]
    np.testing.assert_allclose(row, effect(flights, f"{FIXED} + dep_delay"), rtol=1e-7)
    assert (chapter.other.upper - chapter.other.lower).idxmin() == row.name


def test_the_verdicts_in_the_prose(chapter):
    assert np.ptp(chapter.same.estimate.drop("Dry means dry all day")) < 2
    assert chapter.same.estimate.max() < chapter.answer.upper
    assert chapter.other.estimate.max() < chapter.same.estimate.min()
    assert chapter.doses.estimate.is_monotonic_increasing
    assert chapter.step.lower < 0 < chapter.step.upper
    assert chapter.by_half.lower["difference"] > 0
