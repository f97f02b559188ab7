"""The taxi model on one month of Parquet read again and again. Prints JSON: python billion.py scan|fit MONTHS FILE"""

import json
import sys
import time
from pathlib import Path

import polars as pl

from course_lib import lm, taxi


def main(task: str, months: int, path: str) -> None:
    trips = taxi.prepare([path] * months, taxi.busiest_zones(path))
    start = time.perf_counter()
    if task == "fit":
        rows = lm(taxi.FORMULA, trips).nobs
    else:  # the cheapest query that still has to compute the model's five columns
        largest = pl.col("log_duration", "log_distance", "weekday", "pu_hour", "pu_loc").to_physical().max()
        rows = trips.select(pl.len(), largest).collect(engine="streaming")["len"].item()
    seconds = time.perf_counter() - start
    # Linux's own high-water mark. getrusage would report that of the parent process if it was higher.
    peak = 1024 * int(Path("/proc/self/status").read_text(encoding="utf-8").split("VmHWM:")[1].split()[0])
    print(json.dumps({"rows": rows, "seconds": seconds, "gib": peak / 2**30}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
