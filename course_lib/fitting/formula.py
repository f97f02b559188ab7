"""A formula's terms, and their values on a chunk: float64 for numbers, codes for categories."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor, Token

from course_lib.fitting.expressions import Expression, complete_rows, is_numeric, plain_pandas
from course_lib.fitting.sources import Chunk, Source
from course_lib.fitting.translation import column, translate

MAX_PARAMETERS = 5000

Key = int | str  # a factor's position, or "y", "weights" or "offset"
_PARSER = DefaultFormulaParser()


@dataclass(frozen=True)
class Values:
    """A chunk's complete rows, evaluated. Numbers are arrays whose last axis runs over the rows."""

    of: dict[Key, np.ndarray | pd.Categorical]
    rows: int
    kept: np.ndarray | None  # which rows were complete, unless all were
    faults: Counter[str]  # how many rows each complaint applies to


@dataclass(frozen=True)
class Formula:
    """The expressions of a model, and its terms as tuples of their keys. The intercept is the empty term."""

    expressions: dict[Key, Expression]
    terms: tuple[tuple[int, ...], ...]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for e in self.expressions.values() for name in e.columns))

    def for_prediction(self) -> "Formula":
        return replace(self, expressions={k: e for k, e in self.expressions.items() if k not in ("y", "weights")})

    def evaluate(self, chunk: Chunk) -> Values:
        chunk, kept = complete_rows(chunk)
        rows = len(next(iter(chunk.values()), ()))
        values = {key: _typed(e, e(chunk)) for key, e in self.expressions.items() if rows}
        faults: Counter[str] = Counter()
        for key, x in values.items():
            if isinstance(x, pd.Categorical):
                bad = (x.codes < 0) if self.expressions[key].code != "_0" else False
            else:
                bad = False if (finite := np.isfinite(x)).all() else ~np.atleast_2d(finite).all(axis=0)
            faults[
                f"`{self.expressions[key].text}` is infinite or undefined in {{rows}}, as the logarithm of zero or "
                "of a negative number is: filter those rows out, or change the term."
            ] = int(np.sum(bad))
        return Values(values, rows, kept, +faults)


def raise_first(faults: Counter[str]) -> None:
    for complaint, count in faults.items():
        raise ValueError(complaint.replace("{rows}", f"{count:,} row{'' if count == 1 else 's'}"))


def _typed(expression: Expression, x: Any) -> np.ndarray | pd.Categorical:
    if np.ndim(x) == 2:
        return x
    x = plain_pandas(x if isinstance(x, pd.Series) else pd.Series(x, copy=False))
    if isinstance(x.dtype, pd.CategoricalDtype):
        return x.array
    if expression.coding is None and is_numeric(x):
        return np.ascontiguousarray(x.to_numpy(float))
    if expression.coding is None and x.dtype.kind in "mMc":
        raise ValueError(f"`{expression.text}` holds {x.dtype} values: turn them into numbers or categories first.")
    try:
        codes, levels = pd.factorize(x)
    except (TypeError, NotImplementedError) as error:
        raise ValueError(f"`{expression.text}` must hold one number or label in each row: flatten it.") from error
    check_levels(expression.text, len(levels))
    order = pd.factorize(levels, sort=True)
    return pd.Categorical.from_codes(np.append(order[0], -1).astype(np.int16)[codes], order[1], validate=False)


def check_levels(name: str, count: int) -> None:
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"`{name}` has {count:,} levels or more, and a model can have at most {MAX_PARAMETERS:,} parameters: "
            "leave it out, merge its rare levels or, if it holds numbers as text, convert it."
        )


def parse(text: str, source: Source, scope: Mapping[str, Any], **extras: str | None) -> Formula:
    """Read a formula, and the `weights` and `offset` in `extras`, against the columns of `source`."""
    if not isinstance(text, str):
        raise ValueError('The formula comes first and is text, as in lm("y ~ x", data).')

    def expression(factor: Factor) -> Expression:
        if factor.eval_method is Factor.EvalMethod.LITERAL:
            raise ValueError(f"In {text!r}, {factor.expr} is not a column: put arithmetic in I(), as in I(2 * x).")
        if factor.eval_method is Factor.EvalMethod.LOOKUP and ".dt." not in factor.expr:
            return column(factor.expr, source)
        return translate(factor.expr, source, scope)

    try:
        tree: Any = _PARSER.get_ast(text)
        _check_operators(text, tree)
        response = expression(tree.args[0].to_factor())
        others = [name for name in source.columns if isinstance(name, str) and name not in response.columns]
        sides: Any = _PARSER.get_terms(text, context={"__formulaic_variables_available__": others})  # what . means
    except (FormulaicError, SyntaxError) as error:
        reason = str(error).splitlines()[0]
        hint = "Put arithmetic in I(), and a name with spaces in backticks."
        raise ValueError(f"The formula {text!r} cannot be read: {reason} {hint}") from error
    for node in _nodes(tree):
        if isinstance(node, Token) and node.kind is Token.Kind.NAME:
            expression(node.to_factor())  # so that a mistyped name is noticed after a minus too
    terms = [[f for f in term.factors if str(term) != "1"] for term in sides.rhs]
    keys = {factor: key for key, factor in enumerate(dict.fromkeys(factor for term in terms for factor in term))}
    if not terms:
        raise ValueError(f"The formula {text!r} has nothing to fit: give it an intercept or a covariate.")
    expressions: dict[Key, Expression] = {"y": response}
    expressions.update(enumerate(map(expression, keys)))
    for key, code in extras.items():
        if code is not None and not isinstance(code, str):
            raise ValueError(f"`{key}` is the name of a column, or an expression in columns: add it to the data.")
        if code is not None:
            expressions[key] = translate(code, source, scope)
    return Formula(expressions, tuple(tuple(keys[f] for f in term) for term in sorted(terms, key=len)))


def _nodes(tree: Any) -> Iterator[Any]:
    waiting = [tree]  # not recursion: a sum of a thousand terms is a tree a thousand deep
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(getattr(node, "args", ()))


def _check_operators(text: str, tree: Any) -> None:
    """Refuse what formula syntax accepts but would not mean what it seems to."""
    if not (isinstance(tree, ASTNode) and tree.operator.symbol == "~" and len(list(tree.args)) == 2):
        raise ValueError(f"The formula {text!r} needs a response and covariates, as in 'y ~ x'.")
    if not isinstance(next(iter(tree.args)), Token):
        raise ValueError(f"The formula {text!r} must have one response: put arithmetic in I(), as in I(y / z) ~ x.")
    for node in _nodes(tree):
        symbol = node.operator.symbol if isinstance(node, ASTNode) else None
        if symbol == "|":
            raise ValueError(f"The formula {text!r} has a |, which is not supported: add a group as a category.")
        if symbol in ("**", "^"):
            base, power = node.args
            parts = list(_nodes(base))
            names = {part.token for part in parts if isinstance(part, Token) and part.kind is not Token.Kind.VALUE}
            if len(names) == 1:
                name = names.pop()
                raise ValueError(f"In a formula, {name}{symbol}{power} just means {name}: write I({name}**{power}).")
