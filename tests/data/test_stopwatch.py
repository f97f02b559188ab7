import numpy as np
import pytest

from course_lib.stopwatch import Stopwatch


def test_memory_outside_python_is_counted():
    watch = Stopwatch()
    with watch("before"):
        pass
    with watch("holding"):
        held = np.ones(25_000_000)
    assert watch.peak_gb["holding"] - watch.peak_gb["before"] == pytest.approx(held.nbytes / 1e9, rel=0.2)


def test_a_failed_block_gets_no_time():
    watch = Stopwatch()
    with pytest.raises(ZeroDivisionError), watch("failed"):
        raise ZeroDivisionError
    assert not watch.seconds
