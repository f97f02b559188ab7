import mmap
import time

import pytest

from course_lib.stopwatch import Stopwatch


def test_the_peak_counts_memory_outside_python_that_is_freed_before_the_end():
    watch, size = Stopwatch(), 200_000_000
    with watch("before"):
        pass
    with watch("holding"), mmap.mmap(-1, size) as held:
        held[:: mmap.PAGESIZE] = b"x" * len(range(0, size, mmap.PAGESIZE))
        time.sleep(0.3)
    with watch("after"):
        pass
    assert watch.peak_gb["holding"] - watch.peak_gb["before"] == pytest.approx(size / 1e9, rel=0.2)
    assert watch.peak_gb["after"] == pytest.approx(watch.peak_gb["before"], abs=0.02)
    assert watch.seconds["holding"] >= 0.3


def test_a_failed_block_gets_no_time():
    watch = Stopwatch()
    with pytest.raises(ZeroDivisionError), watch("failed"):
        raise ZeroDivisionError
    assert not watch.seconds
