"""The caller's variables. As in R, a formula may use them as constants: ``poly(x, degree)``."""

import inspect
from collections import ChainMap
from collections.abc import Mapping
from types import CodeType, FrameType
from typing import Any


def caller_scope() -> Mapping[str, Any]:
    """What names mean to the caller of the function that calls this one.

    A comprehension or an inner function captures only the variables that its code names, and a formula is mere
    text to Python. So the functions around it are looked for on the stack.
    """
    frame: Any = inspect.currentframe()
    frame = frame.f_back.f_back
    scopes, everywhere, code = [frame.f_locals], frame.f_globals, frame.f_code
    while code.co_flags & inspect.CO_NESTED:
        if (outer := _frame_around(code, frame)) is None:
            # That function has returned. Its variables are lost, but still hide the globals of the same name.
            outermost = inspect.unwrap(everywhere.get(code.co_qualname.partition(".")[0], print))
            hidden = _variables(outermost.__code__) if inspect.isfunction(outermost) else set()
            everywhere = {name: value for name, value in everywhere.items() if name not in hidden}
            break
        frame, code = outer, outer.f_code
        scopes.append(frame.f_locals)
    return ChainMap(*scopes, everywhere)


def _frame_around(code: CodeType, frame: FrameType | None) -> FrameType | None:
    while frame and not any(constant is code for constant in frame.f_code.co_consts):
        frame = frame.f_back
    return frame


def _variables(code: CodeType) -> set[str]:
    inner = (_variables(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_varnames + code.co_cellvars).union(*inner)
