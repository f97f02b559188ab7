"""A formula's terms, and their values on a chunk: float64 for numbers, codes for categories."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor, Token

from course_lib._formula.expressions import Expression
from course_lib._formula.rows import TEXT, Array, Chunk, Key, Labels, Rows, complete_rows, is_numeric, plain
from course_lib._formula.tally import Data
from course_lib._formula.translation import column, translate

MAX_PARAMETERS = 5000
_PARSER = DefaultFormulaParser()


@dataclass(frozen=True)
class Formula:
    """The expressions of a model, and its terms as tuples of their keys. The intercept is the empty term."""

    expressions: dict[Key, Expression]
    terms: tuple[tuple[int, ...], ...]

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for e in self.expressions.values() for name in e.columns))

    def without(self, keys: Collection[Key]) -> "Formula":
        return replace(self, expressions={key: e for key, e in self.expressions.items() if key not in keys})

    def name(self, term: tuple[int, ...]) -> str:
        return ":".join(self.expressions[key].text for key in term)

    def evaluate(self, chunk: Chunk) -> Rows:
        chunk, kept = complete_rows(chunk)
        n = len(next(iter(chunk.values()), ()))
        values = {key: _typed(key, e, e(chunk)) for key, e in self.expressions.items() if n}
        faults: Counter[str] = Counter()
        for key, x in values.items():
            if isinstance(x, Labels):
                fine = self.expressions[key].code == "_0" or x.codes >= 0
            else:
                fine = np.isfinite(x) if x.ndim == 1 else np.isfinite(x).all(axis=0)
            if fine is not True and not fine.all():
                faults[
                    f"`{self.expressions[key].text}` is infinite or undefined in {{rows}}, as the logarithm of zero or "
                    "of a negative number is: filter those rows out, or change the term."
                ] = n - int(fine.sum())
        return Rows(values, n, kept, faults)

    def expand(self, rows: Rows) -> dict[Key, Any]:
        """The values, with each polynomial or spline as its columns."""
        return {key: e.basis(x) if (e := self.expressions[key]).basis else x for key, x in rows.of.items()}


def _typed(key: Key, expression: Expression, x: Any) -> Array | Labels:
    numbers = expression.coding is None and key != "cluster"
    if np.ndim(x) == 2 and isinstance(key, str):
        raise ValueError(f"`{expression.text}` must give one number for each row: check its type.")
    if np.ndim(x) == 2 or (numbers and isinstance(x.dtype, np.dtype) and x.dtype.kind in "biuf"):
        return np.ascontiguousarray(getattr(x, "values", x), float)
    x = x if isinstance(x, pd.Series) else pd.Series(x, copy=False)
    x = plain(x) if numbers or isinstance(x.dtype, pd.ArrowDtype) else x
    if numbers and is_numeric(x):
        return np.ascontiguousarray(x.to_numpy(float))
    if key in ("weights", "offset"):
        raise ValueError(f"`{expression.text}` must give one number for each row: check its type.")
    if isinstance(x.dtype, pd.CategoricalDtype):
        return Labels(x.array.codes, x.dtype.categories, numbers and x.dtype.categories.name == TEXT)
    if numbers and x.dtype.kind in "mMc":
        raise ValueError(
            f"`{expression.text}` holds {x.dtype} values: turn them into numbers, as in I((t - t.min()).dt.days), "
            "or into categories, as in C(t.dt.month)."
        )
    try:  # on a few rows, Python's own strings are quicker than Arrow's
        x = np.asarray(x.array, object) if len(x) < 1000 and x.dtype.kind == "O" else x
        codes, levels = pd.factorize(x, sort=key != "cluster")
    except (TypeError, NotImplementedError) as error:
        raise ValueError(f"`{expression.text}` must hold one number or label in each row: flatten it.") from error
    return Labels(codes.astype(np.int16 if len(levels) < 2**15 else int), levels, numbers)


def parse(text: str, data: Data, scope: Mapping[str, Any], **extras: str | None) -> Formula:
    """Read a formula, and the `weights`, `offset` and `cluster` in `extras`, against the columns of `data`."""

    def expression(factor: Factor) -> Expression:
        if factor.eval_method is Factor.EvalMethod.LITERAL:
            raise ValueError(f"In {text!r}, {factor.expr} is not a column: put arithmetic in I(), as in I(2 * x).")
        if factor.eval_method is Factor.EvalMethod.LOOKUP and ".dt." not in factor.expr:
            return column(factor.expr, data)
        return translate(factor.expr, data, scope)

    left, names = _read(text)
    response = expression(left)
    for name in names:
        expression(name)  # so that a mistyped name is noticed after a minus too
    factors, terms = _terms(text, tuple(name for name in data.columns if name not in response.columns))
    if left in factors:
        raise ValueError(f"In {text!r}, the response `{response.text}` is also a covariate: take it out on the right.")
    expressions: dict[Key, Expression] = {"y": response}
    expressions.update(enumerate(map(expression, factors)))
    for key, code in extras.items():
        if code is not None and not isinstance(code, str):
            raise ValueError(f"`{key}` is the name of a column, or an expression in columns: add it to the data.")
        if code is not None:
            expressions[key] = translate(code, data, scope)
    for key in ("y", *extras):
        if key in expressions and expressions[key].basis:
            raise ValueError(f"`{expressions[key].text}` must give one number for each row: check its type.")
    return Formula(expressions, terms)


# formulaic takes longer to parse than a small model takes to fit, and a bootstrap asks for one formula many times.
@lru_cache(maxsize=256)
def _read(text: str) -> tuple[Factor, list[Factor]]:
    """The response, and every bare name."""
    tree = _parsed(text, _PARSER.get_ast)
    _check_operators(text, tree)
    names = [node for node in _nodes(tree) if isinstance(node, Token) and node.kind is Token.Kind.NAME]
    return tree.args[0].to_factor(), [name.to_factor() for name in names]


@lru_cache(maxsize=256)
def _terms(text: str, dot: tuple[str, ...]) -> tuple[list[Factor], tuple[tuple[int, ...], ...]]:
    """The factors on the right, and the terms as their positions. `dot` is what . stands for."""
    sides = _parsed(text, _PARSER.get_terms, context={"__formulaic_variables_available__": list(dot)})
    terms = [[f for f in term.factors if str(term) != "1"] for term in sides.rhs]
    if not terms:
        raise ValueError(f"The formula {text!r} has nothing to fit: give it an intercept or a covariate.")
    keys = {factor: key for key, factor in enumerate(dict.fromkeys(factor for term in terms for factor in term))}
    return list(keys), tuple(tuple(keys[f] for f in term) for term in sorted(terms, key=len))


def _parsed(text: str, parser: Any, **options: Any) -> Any:
    try:
        return parser(text, **options)
    except (FormulaicError, SyntaxError) as error:
        _check_bar(text, bool(re.search(r"[~+]\s*\([^()]*\|", text)))
        reason = str(error).splitlines()[0]
        hint = "Put arithmetic in I(), and a name with spaces in backticks."
        raise ValueError(f"The formula {text!r} cannot be read: {reason} {hint}") from error


def _nodes(tree: Any) -> Iterator[Any]:
    waiting = [tree]  # not recursion: a sum of a thousand terms is a tree a thousand deep
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(getattr(node, "args", ()))


def _names(tree: Any) -> set[str]:
    return {node.token for node in _nodes(tree) if isinstance(node, Token) and node.kind is not Token.Kind.VALUE}


def _check_bar(text: str, found: bool) -> None:
    if found:
        raise ValueError(
            f"The formula {text!r} has a |, but random effects are not supported. Write + C(g) for an effect of each "
            'group, pass cluster="g" for standard errors that allow for the groups, or use statsmodels\' mixedlm.'
        )


def _check_operators(text: str, tree: Any) -> None:
    """Refuse what formula syntax accepts but would not mean what it seems to."""
    if not (isinstance(tree, ASTNode) and tree.operator.symbol == "~" and len(list(tree.args)) == 2):
        raise ValueError(f"The formula {text!r} needs a response and covariates, as in 'y ~ x'.")
    if not isinstance(next(iter(tree.args)), Token):
        raise ValueError(f"The formula {text!r} must have one response: put arithmetic in I(), as in I(y / z) ~ x.")
    for node in _nodes(tree):
        symbol = node.operator.symbol if isinstance(node, ASTNode) else None
        _check_bar(text, symbol == "|")
        if symbol in ("**", "^") and len(names := _names(node.args[0])) == 1:
            name, power = names.pop(), node.args[1]
            raise ValueError(f"In a formula, {name}{symbol}{power} just means {name}: write I({name}**{power}).")
        if symbol in ("*", ":"):
            left, right = map(_factors, node.args)
            if twice := left & right:
                name = twice.pop()
                raise ValueError(f"In a formula, {name}{symbol}{name} just means {name}: write I({name}**2).")


def _factors(tree: Any) -> set[str]:
    """The names in a product such as x:z. A sum has none, for (x + z) * x is a fair way to ask for x:z."""
    if isinstance(tree, Token):
        return _names(tree)
    return set().union(*map(_factors, tree.args)) if tree.operator.symbol in ("*", ":") else set()
