"""Every page's results: computed, or kept from an earlier build if nothing behind them has changed."""

import inspect
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_event_loop

import course_lib
from course_lib import h2o_server
from course_lib._files import digest, read_tree, write
from course_lib.datasets import store
from course_tools.project import CourseError
from course_tools.site import execution
from course_tools.site.execution import execute, steps
from course_tools.site.pages import Page

# A kernel with the diamonds in it takes about 0.5 GB, so this many fit a laptop with 8 GB.
MAX_KERNELS = 4


def digest_tree(folder: Path) -> str:
    files = read_tree(folder)
    return digest(list(files), *files.values())


def software() -> str:
    """A digest of Python and the installed packages."""
    # Once imported, setuptools adds its own copies of packages to the path.
    packages = metadata.distributions(path=[folder for folder in sys.path if "_vendor" not in folder])
    return digest(sys.version, sorted({f"{package.name} {package.version}" for package in packages}))


def _library_and_data() -> str:
    # Downloads run to gigabytes, so their size and times stand for their content.
    downloads = [
        (str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for file in sorted(store.folder().glob("*.parquet"))
        if not file.name.startswith("simulated") and (status := file.stat())
    ]
    return digest(digest_tree(Path(course_lib.__file__).parent), downloads)


def obstacle(page: Page) -> str | None:
    """A sentence on what to install before the page can run, or None if it can."""
    return h2o_server.missing() if "h2o" in (page.option("needs") or []) else None


def gather(pages: list[Page], cache: Path, report: Callable[[str], None]) -> tuple[dict[Page, list[Any]], str]:
    """The results of each page that ran, as `execute` gives them, and what went wrong with the others."""
    surroundings = digest(software(), _library_and_data(), inspect.getsource(execution))
    notebooks = {page: page.notebook() for page in pages}
    keys = {page: digest(surroundings, [step for _, step in steps(notebooks[page])]) for page in pages}
    files = {page: cache / f"{page.name}.{keys[page]}.json" for page in pages}
    due = [page for page in pages if not files[page].exists()]
    report(f"Running {len(due)} of {len(pages)} pages with code; the others are up to date.")
    failures: dict[Page, str] = {}
    finished: list[Page] = []

    def run(page: Page, threads: int | None) -> None:
        start = time.perf_counter()
        try:
            save(files[page], execute(page, notebooks[page], threads))
        except CourseError as error:
            failures[page] = str(error)
        finally:
            # Jupyter makes an event loop for each thread, and would leave it open.
            ensure_event_loop().close()
        finished.append(page)
        outcome = "FAILED" if page in failures else f"{time.perf_counter() - start:.1f} s"
        report(f"  [{len(finished)}/{len(due)}] {page.label}  {outcome}")

    if due:
        # On a new machine the first import lists the fonts and says so, which a cell must not be blamed for.
        import matplotlib.font_manager  # noqa: F401
    timed = [page for page in due if page.option("timed")]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_KERNELS)) as pool:
        list(pool.map(lambda page: run(page, 1), [page for page in due if page not in timed]))
        # These measure themselves and use much memory, so each has the machine to itself.
        for page in timed:
            pool.submit(run, page, None).result()
    computed = {page: json.loads(files[page].read_bytes()) for page in pages if page not in failures}
    return computed, "\n\n".join(failures[page] for page in due if page in failures)


def save(file: Path, results: object) -> None:
    """Write NAME.FINGERPRINT.json, in the place of those with other fingerprints."""
    for older in file.parent.glob(f"{file.name.rsplit('.', 2)[0]}.*.json"):
        if older != file:
            older.unlink(missing_ok=True)
    write(file, json.dumps(results).encode())
