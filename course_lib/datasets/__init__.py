"""The course's data sets.

`wine`, `wine_test`, `diamonds` and `taxi_sample` ship with the package. `car` and `taxi_month` give real
files that `course data` has downloaded, and never anything else.
"""

from course_lib.datasets.shipped import diamonds, taxi_sample, wine, wine_test
from course_lib.datasets.store import car, downloaded, taxi_month

__all__ = ["car", "diamonds", "downloaded", "taxi_month", "taxi_sample", "wine", "wine_test"]
