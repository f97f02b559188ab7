"""A small class through three assignments on each platform. benchmarks/grading.py does this with 200."""

import pytest
from grading.courses import needs_sandbox
from term.platforms import PLATFORMS
from term.simulation import Term


@needs_sandbox
@pytest.mark.parametrize("platform", PLATFORMS)
def test_everyone_ends_with_the_grades_that_they_deserve(tmp_path, platform):
    assert Term(tmp_path, platform, 12).run() == []
