import contextlib
import re

import pytest
from browsers import CHROMIUM, NO_CHROMIUM
from grading.courses import Course
from playwright.sync_api import sync_playwright


@pytest.fixture
def wine(tmp_path):
    return Course(tmp_path / "my côurse", "01-wine")


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip(NO_CHROMIUM)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def window(chromium):
    """A browser's profile, in which no page may throw."""
    errors = []
    with chromium.new_context() as context:
        context.set_default_timeout(30_000)
        context.on("weberror", lambda error: errors.append(error.error.stack))
        yield context
    assert errors == []


@pytest.fixture
def serving():
    @contextlib.contextmanager
    def serve(course, port=0):
        server = course.start("course", "mark", "--no-browser", "--port", port)
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()
            output = server.communicate()[0]
        assert server.returncode == 0 and "is up to date" in output, output

    return serve
