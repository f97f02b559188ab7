import pytest
from grading.courses import Course


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "my côurse [1]")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """For tests that only read it."""
    return Course(tmp_path_factory.mktemp("demo"))
