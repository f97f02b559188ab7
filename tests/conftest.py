"""Which tests are `slow`, and so left out of `make quick`."""

import pytest

# A test that takes one of these starts a browser or a build.
FIXTURES = {"book", "browser", "site"}
# These start kernels, graders or other programs, or work through a book's or a class's worth of data.
PATHS = """
    analysis/ grading/ marking/ term/ test_cli.py
    assignments/test_diagnosis.py assignments/test_figures.py assignments/test_memory_budget.py
    assignments/test_notebooks.py::test_the_solutions_pass_nbval
    data/test_car_findings.py data/test_h2o_server.py data/test_odd_months.py data/test_stand_ins.py
    fitting/test_light.py fitting/test_sources.py problems/test_practice.py::test_the_site
    student/test_environment.py student/test_jupyterlab.py student/test_overview.py student/test_validate.py
    student/test_starting.py::test_a_published student/test_zip.py
"""
# Among those, these do not.
BUT = "grading/test_intake.py grading/test_repair.py marking/test_rubrics.py"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.nodeid.removeprefix("tests/")
        is_listed = name.startswith(tuple(PATHS.split())) and not name.startswith(tuple(BUT.split()))
        if is_listed or FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)
