"""The design matrix X for rows of any number and from any source, as sums that are gathered chunk by chunk."""

from course_lib._engine.gram import Gram, inverse_form
from course_lib._engine.inverse import Inverse
from course_lib._engine.matrix import DesignMatrix, design_matrix
from course_lib._engine.model import Model
from course_lib._formula.portable import Portable
from course_lib._formula.rows import Array, Rows
from course_lib._formula.scope import caller_scope

__all__ = [
    "Array",
    "DesignMatrix",
    "Gram",
    "Inverse",
    "Model",
    "Portable",
    "Rows",
    "caller_scope",
    "design_matrix",
    "inverse_form",
]
