"""The columns of the design matrix X: their names, and what each is made of.

Every column is a product of numbers times a value for each level of some categories. In ``carat * color``,
the column ``carat:color[T.E]`` is carat times 1 for colour E, and times 0 for the other colours.
"""

import math
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.parser.types import Factor, Term
from formulaic.transforms.contrasts import Contrasts, TreatmentContrasts

from course_lib._formula.expressions import Expression
from course_lib._formula.formula import MAX_PARAMETERS, Formula
from course_lib._formula.rows import Array, Key

Product = tuple[tuple[int, int], ...]  # numeric factors, each with the row that it uses of its basis


class Column(NamedTuple):
    name: str
    term: tuple[int, ...]
    product: Product
    by_level: dict[int, int | Array]  # for each of its categories, the level of its dummy or the value at each level

    def at_levels(self, key: int, count: int) -> Array:
        coding = self.by_level.get(key, np.ones(count))
        return 1.0 * (np.arange(count) == coding) if isinstance(coding, int) else coding

    def values(self, of: dict[Key, Array], n: int) -> Array:
        """The column itself, from expanded numbers and the codes of the levels."""
        coded = (of[key] == c if isinstance(c, int) else c[of[key]] for key, c in self.by_level.items())
        return reduce(np.multiply, coded, multiply(self.product, of) if self.product else np.ones(n))


def multiply(product: Product, of: dict[Key, Array]) -> Array:
    return reduce(np.multiply, (of[key][j] if of[key].ndim == 2 else of[key] for key, j in product))


def columns_of(formula: Formula, sample: dict[Key, Array], levels: dict[Key, list]) -> list[Column]:
    """The columns of X, in formulaic's order and with its names. `sample` shows how many columns each basis has."""
    terms = _coded_terms(formula.terms, frozenset(levels.keys() - {"y"}))

    def width(key: int, reduced: bool) -> int:
        return len(levels[key]) - reduced if key in levels else len(np.atleast_2d(sample[key]))

    widths = [math.prod(width(*factor) for factor in factors) for _, factors in terms]
    if sum(widths) > MAX_PARAMETERS:
        raise ValueError(
            f"The model has {sum(widths):,} parameters, and the limit is {MAX_PARAMETERS:,}: leave out "
            f"`{formula.name(terms[np.argmax(widths)][0])}`, which has {max(widths):,}, or merge its rare levels."
        )

    def choices(key: int, reduced: bool) -> list[tuple[str, Product, dict]]:
        expression = formula.expressions[key]
        if key in levels:
            return [(name, (), {key: code}) for name, code in _coding(expression, levels[key], reduced)]
        if sample[key].ndim == 1:
            return [(expression.text, ((key, 0),), {})]
        return [(f"{expression.text}[{expression.first + j}]", ((key, j),), {}) for j in range(width(key, reduced))]

    columns = []
    for term, factors in terms:
        made: list[tuple[str, Product, dict]] = [("", (), {})]
        for factor in factors:  # the first factor's columns vary fastest
            made = [(f"{a}:{b}", p + q, d | e) for b, q, e in choices(*factor) for a, p, d in made]
        columns += [Column(name[1:] or "Intercept", term, tuple(sorted(p)), d) for name, p, d in made]
    return columns


@lru_cache(maxsize=256)
def _coded_terms(terms: tuple[tuple[int, ...], ...], categories: frozenset) -> list[tuple[tuple, list]]:
    """Each term with its factors, and whether each drops a level. formulaic decides that, on a frame of two rows."""
    if not categories:
        return [(term, [(key, False) for key in term]) for term in terms]
    two = pd.Categorical([0, 1])
    frame = pd.DataFrame({f"f{key}": two if key in categories else [0.0, 1.0] for term in terms for key in term})
    one = [Factor("1", eval_method="literal")]
    named = {Term([Factor(f"f{key}", eval_method="lookup") for key in term] or one): term for term in terms}
    spec: Any = ModelSpec(SimpleFormula(list(named)), output="numpy").get_model_matrix(frame).model_spec
    return [
        (named[structure.term], [(int(scoped.factor.expr[1:]), scoped.reduced) for scoped in part.factors])
        for structure in spec.structure
        for part in structure.scoped_terms
    ]


def _coding(expression: Expression, levels: list, reduced: bool) -> list[tuple[str, int | Array]]:
    """The name of each column that a category gives, and its dummy's level or its value at each level."""
    contrasts = (expression.coding or {}).get("contrasts") or TreatmentContrasts
    contrasts = contrasts() if isinstance(contrasts, type) else contrasts
    if not isinstance(contrasts, Contrasts) or (expression.coding or {}).keys() - {"contrasts", "levels"}:
        raise ValueError(f"`{expression.text}` is not understood: write C(x, contr.treatment('reference level')).")
    try:
        fields = contrasts.get_coding_column_names(levels, reduced_rank=reduced)
        if isinstance(contrasts, TreatmentContrasts):  # its matrix would have the square of the levels for entries
            position = {level: i for i, level in enumerate(levels)}
            codes: Any = [position[field] for field in fields]
        else:
            codes = np.asarray(contrasts.get_coding_matrix(levels, reduced_rank=reduced), float).T
    except ValueError as error:
        raise ValueError(f"`{expression.text}` cannot be coded: {error}") from error
    pattern = contrasts.get_factor_format(levels, reduced_rank=reduced)
    return [(pattern.format(name=expression.text, field=f), code) for f, code in zip(fields, codes, strict=True)]
