"""The columns of the design matrix X: their names, and what each is made of.

Every column is a product of numbers times a value for each level of some categories. In ``carat * color``,
the column ``carat:color[T.E]`` is carat times 1 for colour E, and times 0 for the other colours.
"""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.parser.types import Factor, Term
from formulaic.transforms.contrasts import Contrasts, TreatmentContrasts

from course_lib.fitting.expressions import Expression
from course_lib.fitting.formula import MAX_PARAMETERS, Formula, Key
from course_lib.fitting.survey import Survey

Product = tuple[tuple[int, int], ...]  # numeric factors, each with the row that it uses of its basis


@dataclass(frozen=True)
class Column:
    name: str
    product: Product
    by_level: dict[int, np.ndarray]  # for each of its categories, the value at each level


def levels_of(formula: Formula, survey: Survey) -> dict[Key, list]:
    """The levels of each category, the reference first. Those that no row has are left out, as in R."""
    levels = {key: survey.levels(key) for key in survey.used}
    if "y" in levels and len(declared := survey.levels("y", unused=True)) == 2:
        levels["y"] = declared
    for key, found in levels.items():
        expression = formula.expressions[key]
        if (listed := (expression.coding or {}).get("levels")) is not None:
            if unlisted := [level for level in found if level not in np.ravel(np.array(listed, object))]:
                raise ValueError(f"`{expression.text}` does not list the level {unlisted[0]!r}: add it.")
            levels[key] = [level for level in listed if level in found]
        if len(found) < 2:
            raise ValueError(f"`{expression.text}` has only the level {found[0]!r}, and needs two or more.")
    return levels


def columns_of(formula: Formula, survey: Survey, levels: dict[Key, list]) -> list[Column]:
    """The columns of X, in formulaic's order and with its names."""
    terms = _coded_terms(formula.terms, frozenset(levels.keys() - {"y"}))

    def width(key: int, reduced: bool) -> int:
        return len(levels[key]) - reduced if key in levels else len(np.atleast_2d(survey.sample[key]))

    widths = [math.prod(width(*factor) for factor in term) for term in terms]
    if sum(widths) > MAX_PARAMETERS:
        widest = ":".join(formula.expressions[key].text for key, _ in terms[np.argmax(widths)])
        raise ValueError(
            f"The model has {sum(widths):,} parameters, and the limit is {MAX_PARAMETERS:,}: "
            f"leave out `{widest}`, which has {max(widths):,}, or merge its rare levels."
        )

    def choices(key: int, reduced: bool) -> list[Column]:
        expression = formula.expressions[key]
        if key in levels:
            return [Column(name, (), {key: code}) for name, code in _coding(expression, levels[key], reduced)]
        if survey.sample[key].ndim == 1:
            return [Column(expression.text, ((key, 0),), {})]
        first = 0 if expression.code.startswith("_raw") else 1
        return [Column(f"{expression.text}[{first + j}]", ((key, j),), {}) for j in range(width(key, reduced))]

    columns = []
    for term in terms:
        for backwards in itertools.product(*(choices(*factor) for factor in reversed(term))):
            name = ":".join(part.name for part in reversed(backwards)) or "Intercept"
            product = tuple(sorted(factor for part in backwards for factor in part.product))
            columns.append(Column(name, product, {k: v for part in backwards for k, v in part.by_level.items()}))
    return columns


@lru_cache(maxsize=256)
def _coded_terms(terms: tuple[tuple[int, ...], ...], categories: frozenset) -> list[list[tuple[int, bool]]]:
    """Each term's factors, and whether each drops a level. formulaic decides that, on a frame of two rows."""
    if not categories:
        return [[(key, False) for key in term] for term in terms]
    two = pd.Categorical([0, 1])
    frame = pd.DataFrame({f"f{key}": two if key in categories else [0.0, 1.0] for term in terms for key in term})
    one = [Factor("1", eval_method="literal")]
    named = [Term([Factor(f"f{key}", eval_method="lookup") for key in term] or one) for term in terms]
    spec: Any = ModelSpec(SimpleFormula(named), output="numpy").get_model_matrix(frame).model_spec
    return [
        [(int(scoped.factor.expr[1:]), scoped.reduced) for scoped in term.factors]
        for structure in spec.structure
        for term in structure.scoped_terms
    ]


def _coding(expression: Expression, levels: list, reduced: bool) -> list[tuple[str, np.ndarray]]:
    """The name of each column that a category gives, and its value at each level."""
    contrasts = (expression.coding or {}).get("contrasts") or TreatmentContrasts
    contrasts = contrasts() if isinstance(contrasts, type) else contrasts
    if not isinstance(contrasts, Contrasts) or (expression.coding or {}).keys() - {"contrasts", "levels"}:
        raise ValueError(f"`{expression.text}` is not understood: write C(x, contr.treatment('reference level')).")
    try:
        matrix: Any = contrasts.get_coding_matrix(levels, reduced_rank=reduced)
    except ValueError as error:
        raise ValueError(f"`{expression.text}` cannot be coded: {error}") from error
    pattern = contrasts.get_factor_format(levels, reduced_rank=reduced)
    names = [pattern.format(name=expression.text, field=field) for field in matrix.columns]
    return list(zip(names, matrix.to_numpy(float).T, strict=True))
