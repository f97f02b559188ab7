"""The course's data sets.

`car` and `taxi_month` give real files that `course data` has downloaded, and never anything else.
`simulate_car` and `simulate_taxi` are their simulated stand-ins, calibrated to summary figures of the real
files. All the other data sets are real and ship with the package.
"""

from course_lib.datasets import published
from course_lib.datasets.shipped import diamonds, taxi_sample, wine, wine_test
from course_lib.datasets.simulated_car import simulate_car
from course_lib.datasets.simulated_taxi import simulate_taxi
from course_lib.datasets.store import car, downloaded, taxi_month
from course_lib.datasets.studies import (
    anes96,
    bikeshare,
    engel,
    flights,
    grunfeld,
    job_training,
    nhefs,
    penguins,
    randhie,
    statecrime,
    weather,
)

__all__ = [
    "anes96",
    "bikeshare",
    "car",
    "diamonds",
    "downloaded",
    "engel",
    "flights",
    "grunfeld",
    "job_training",
    "nhefs",
    "penguins",
    "published",
    "randhie",
    "simulate_car",
    "simulate_taxi",
    "statecrime",
    "taxi_month",
    "taxi_sample",
    "weather",
    "wine",
    "wine_test",
]
