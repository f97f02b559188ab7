"""Linear and generalized linear models, with the data, figures and checks of the course.

>>> from course_lib import datasets, lm
>>> lm("Price ~ AGST", datasets.wine()).coef.round(4).to_dict()
{'Intercept': -3.4178, 'AGST': 0.6351}
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from course_lib import datasets, metrics
    from course_lib._report.tables import compare
    from course_lib.fitting import families
    from course_lib.fitting.comparison import anova, drop1
    from course_lib.fitting.models import glm, lm

__all__ = ["anova", "compare", "datasets", "drop1", "families", "glm", "lm", "metrics"]
_HOMES = {
    "lm": "fitting.models",
    "glm": "fitting.models",
    "anova": "fitting.comparison",
    "drop1": "fitting.comparison",
    "compare": "_report.tables",
}


def __getattr__(name: str) -> Any:
    # Each part is imported at its first use, so that a notebook waits only for what it needs.
    if name in _HOMES:
        return getattr(import_module(f"course_lib.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module("course_lib.fitting.families" if name == "families" else f"course_lib.{name}")
    raise AttributeError(f"module 'course_lib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
