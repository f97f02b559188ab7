"""The course's data sets.

`wine`, `wine_test`, `diamonds` and `taxi_sample` ship with the package. `car` and `taxi_month` give real
files that `course data` has downloaded, and never anything else. `simulate_car` and `simulate_taxi` are
their simulated stand-ins, calibrated to the figures in `published`.
"""

from course_lib.datasets import published
from course_lib.datasets.shipped import diamonds, taxi_sample, wine, wine_test
from course_lib.datasets.simulated_car import simulate_car
from course_lib.datasets.simulated_taxi import simulate_taxi
from course_lib.datasets.store import car, downloaded, taxi_month

__all__ = [
    "car",
    "diamonds",
    "downloaded",
    "published",
    "simulate_car",
    "simulate_taxi",
    "taxi_month",
    "taxi_sample",
    "wine",
    "wine_test",
]
