"""A base for dataclasses that hold functions, such as a spline or a family, so that a fit can be pickled."""

import pickle
from typing import Any


class Portable:
    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)['name']!r})"

    def __reduce__(self) -> tuple:
        import cloudpickle  # pickle itself refuses a lambda

        return _rebuilt, (type(self), cloudpickle.dumps(vars(self)))


def _rebuilt(kind: type, fields: bytes) -> Any:
    return kind(**pickle.loads(fields))
