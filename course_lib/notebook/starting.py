"""A notebook's first cell, which gets what the notebook needs or says in one line how to."""

import importlib
import importlib.util
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from course_lib._files import write
from course_lib.notebook.sealing import unpack

# The modules that students get only when a notebook needs them, and the packages that come with each.
LATER = {
    "polars": ["polars", "pyarrow"],
    "pyarrow": ["pyarrow"],
    "dask": ["dask", "distributed", "polars", "pyarrow"],
    "h2o": ["h2o"],
    "sklearn": ["scikit-learn"],
    "statsmodels": ["statsmodels"],
}
CELL = """\
# Run this cell first: it gets what the notebook needs
# @title
class NotReady(Exception):
    def _render_traceback_(self):
        return list(self.args)


try:
    import course_lib.notebook
except ImportError:
    raise NotReady({remedy}) from None
course_lib.notebook.start({arguments})"""
_SEALED = re.compile(r"notebook\.(?:sealed|solution)\('([\w+/=]+)'\)")
_KIT = Path(__file__).resolve().parents[2]
_ANY_CELL = re.compile(re.sub(r"\\\{\w+\\\}", ".*", re.escape(CELL)))


class NotReady(Exception):
    """Shown as its message alone. `CELL` has a copy, since it must speak where this module is missing."""

    def _render_traceback_(self) -> list[str]:
        return list(self.args)


def is_start(source: str) -> bool:
    """Whether this is a first cell as it was delivered. It is no part of an assignment, nor of a student's work."""
    return bool(_ANY_CELL.fullmatch(source.strip()))


def needed(code: str) -> list[str]:
    """Those of `LATER` that the code imports.

    >>> needed("import polars as pl\\nfrom sklearn.linear_model import Lasso  # not statsmodels")
    ['polars', 'sklearn']
    """
    code += "".join(f"\n{unpack(packed)}" for packed in _SEALED.findall(code))
    found = " ".join(re.findall(r"(?m)^[ \t]*(?:import [\w., ]+|from \w+)", code))
    return [module for module in LATER if re.search(rf"\b{module}\b", found)]


def needed_by(cells: Iterable[Mapping[str, Any]]) -> list[str]:
    """Those that a notebook imports."""
    return needed("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"))


def start(*modules: str, files: Iterable[str] = (), address: str = "") -> None:
    """See that these modules can be imported, and fetch from `address` those of the files that are not here."""
    from IPython import get_ipython

    if Path(sys.prefix).resolve() == _KIT / "venv" and (_KIT / "start.py").is_file():
        _add_to_kit(modules)
        get_ipython().events.register("pre_run_cell", _add_for_cell)
    packages = dict.fromkeys(package for module in modules for package in LATER.get(module, [module]))
    if missing := [each for each in packages if not importlib.util.find_spec(each.replace("scikit-learn", "sklearn"))]:
        raise NotReady(f"This notebook needs more packages: run  %pip install {' '.join(missing)}  in a new cell.")
    for name in files:
        if not Path(name).exists():
            _fetch(name, address)


def _add_for_cell(cell: Any) -> None:
    _add_to_kit(needed(cell.raw_cell))


def _add_to_kit(modules: Iterable[str]) -> None:
    """The folder from students.zip has a Python of the course's own, so nobody needs to be asked."""
    if not (modules := [module for module in modules if module in LATER and module not in sys.modules]):
        return
    command = [sys.executable, "-X", "utf8", str(_KIT / "start.py"), "add", *modules]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **pipes, encoding="utf-8", errors="replace") as adding:  # type: ignore[call-overload]
        while progress := adding.stdout.read(1):
            print(progress, end="")
    if adding.returncode:
        raise NotReady("This notebook's packages are not installed yet.")
    importlib.invalidate_caches()


def _fetch(name: str, address: str) -> None:
    import requests

    try:
        response = requests.get(f"{address}/{quote(name)}", timeout=60)
        response.raise_for_status()
    except requests.RequestException:
        raise NotReady(f"This notebook needs the file {name}: put it beside it, from the course's site.") from None
    write(Path(name), response.content)
    print(f"Downloaded {name} from the course's site.")
