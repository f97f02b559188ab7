"""What a fit imports."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import course_lib


def test_a_pandas_frame_needs_neither_polars_nor_pyarrow():
    code = """
import sys
sys.modules.update(polars=None, pyarrow=None, dask=None, matplotlib=None)
import pandas as pd
from course_lib import anova, drop1, glm, lm
d = pd.DataFrame({"x": [1, 2, 3, 4, 5, 7], "g": list("ababab"), "y": [1, 3, 2, 5, 4, 9]})
fit = lm("y ~ log(x) + g", d, cov="HC1")
fit.summary(), fit.diagnose(d), drop1(fit, d), anova(lm("y ~ g", d), fit)
print(round(glm("y ~ g", d, "poisson").predict({"g": "b"})[0] * 3))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "17"


def test_every_package_that_the_library_imports_is_declared():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["h2o"]]
    declared = {re.match(r"[\w-]+", requirement)[0].lower() for requirement in wanted}
    imported = set()
    for path in Path(course_lib.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", alias.name).split(".")[0] for alias in node.names}
    packages = packages_distributions()
    foreign = imported - sys.stdlib_module_names - {"course_lib"}
    assert {packages.get(module, [module])[0].lower().replace("_", "-") for module in foreign} <= declared
