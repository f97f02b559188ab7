"""From the text of a factor to an `Expression`.

A chunk must give the values that the whole table would, and new data those that training would. So an
expression may only do two things: work row by row, or call a learner from `bases`, whose result is frozen.
"""

import ast
import difflib
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

from course_lib._formula.bases import BASES, STATISTICS, raw_powers
from course_lib._formula.expressions import ROW_WISE, Expression
from course_lib._formula.tally import Data, Variable

_IN_PLACE_OF = {
    "factor": "write C(x)",
    "relevel": "write C(x, contr.treatment('level'))",
    "cbind": "model the share of successes, and pass the number of trials as `weights`",
}
_METHODS = {"abs", "astype", "between", "clip", "isin", "map", "pow", "replace", "round"}
_CONSTANTS = {name: TRANSFORMS[name] for name in ("np", "contr", "Treatment", "Sum", "Helmert", "Poly", "Diff")}
_CONSTANTS |= {"pi": np.pi, "int": int, "float": float, "str": str, "bool": bool}


def column(name: str, data: Data) -> Expression:
    """The expression that is just this column."""
    if name not in data.columns:
        known = {str(other).lower(): str(other) for other in data.columns}
        near = [known[match] for match in difflib.get_close_matches(name.lower(), known, cutoff=0.5)]
        hint = "did you mean" if near else "its columns include"
        names = " or ".join(f"`{other}`" for other in near or list(known.values())[:12])
        quote = " Put a name with spaces in backticks." if " " in "".join(near) else ""
        raise ValueError(f"The data has no column `{name}`: {hint} {names}{'?' if near else '.'}{quote}")
    return Expression(name, (name,))


def translate(text: str, data: Data, scope: Mapping[str, Any]) -> Expression:
    """Check the Python expression `text`, and learn from `data` what it needs. `scope` lends it constants."""
    if text in data.columns:
        return column(text, data)
    translator = _Translator(text, data, scope)
    try:
        tree = ast.parse(sanitize_variable_names(text, {}, translator.quoted, template="_q_{}"), mode="eval").body
    except SyntaxError:
        tree = ast.Name(text)  # then it was meant as a column's name
    coding = None
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "C" and tree.args:
        args, options = translator.options(tree.args[1:], tree.keywords)
        tree, coding = tree.args[0], dict(zip(["contrasts"], args, strict=False)) | options
    if isinstance(tree, ast.Name):
        column(translator.quoted.get(tree.id, tree.id), data)
    if coding is None and isinstance(tree, ast.Call) and ast.unparse(tree.func) in ("poly", "ns", "bs"):
        basis, first = translator.basis(tree)
        return replace(translator.expression(tree.args[0]), basis=basis, first=first)
    return translator.expression(tree, coding)


class _Translator(ast.NodeTransformer):
    """Rewrites a syntax tree so that columns, functions and constants have names that cannot clash."""

    def __init__(self, text: str, data: Data, scope: Mapping[str, Any]) -> None:
        self.text, self.data, self.scope = text, data, scope
        self.quoted: dict[str, str] = {}
        self.columns: list[str] = []
        self.constants: dict[str, Any] = {}

    def expression(self, tree: ast.expr, coding: dict | None = None) -> Expression:
        code = ast.unparse(self.visit(tree))
        if not self.columns:
            raise ValueError(f"`{self.text}` uses no column of the data: write it in terms of columns.")
        return Expression(self.text, tuple(self.columns), code, self.constants, coding)

    def nested(self) -> "_Translator":
        inner = _Translator(self.text, self.data, self.scope)
        inner.quoted = self.quoted
        return inner

    def constant(self, value: Any) -> ast.Name:
        self.constants[name := f"_k{len(self.constants)}"] = value
        return ast.Name(name)

    def options(self, args: list[ast.expr], keywords: list[ast.keyword]) -> tuple[list, dict]:
        """The values of arguments that are the same for every row, such as a degree or knots."""

        def value(node: ast.expr) -> Any:
            if isinstance(node, ast.List | ast.Tuple):
                return [value(item) for item in node.elts]
            if isinstance(node, ast.Call) and self.learner(node)[0] in STATISTICS and self.uses_column(node):
                return self.learn(node)
            if isinstance(node, ast.Lambda):
                raise self.refusal("lambda")
            try:
                if self.uses_column(node):
                    raise ValueError("it names a column of the data, which comes before a variable of that name.")
                return eval(ast.unparse(node), dict(ChainMap(_CONSTANTS, ROW_WISE, dict(self.scope))))
            except Exception as error:
                raise ValueError(f"In `{self.text}`, `{ast.unparse(node)}` must be a constant: {error}") from error

        return [value(node) for node in args], {str(word.arg): value(word.value) for word in keywords}

    def uses_column(self, tree: ast.AST) -> bool:
        nodes = list(ast.walk(tree))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = (node.id for node in nodes if isinstance(node, ast.Name) and node not in called)
        return any(self.quoted.get(name, name) in self.data.columns for name in names if name not in _CONSTANTS)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        name = self.quoted.get(node.id, node.id)
        if name not in self.data.columns:
            value = _CONSTANTS.get(name, self.scope.get(name))
            if np.isscalar(value) or isinstance(value, type):
                return self.constant(value)
            column(name, self.data)
        if name not in self.columns:
            self.columns.append(name)
        return ast.Name(f"_{self.columns.index(name)}")

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if (dotted := ast.unparse(node)) in self.data.columns:  # such as Sepal.Length
            return self.visit(ast.Name(dotted))
        if dotted.startswith("np."):
            return self.constant(self.options([node], [])[0][0])
        if isinstance(node.value, ast.Attribute) and node.value.attr in ("dt", "str"):
            node.value.value = self.visit(node.value.value)
            return node
        if node.attr in _METHODS or node.attr == "str":
            subject = self.visit(node.value)
            return ast.Attribute(_call("_ranked", subject) if node.attr in ("between", "clip") else subject, node.attr)
        self.visit(node.value)
        raise self.refusal(node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if not (isinstance(node.value, ast.Attribute) and node.value.attr == "str"):
            raise self.refusal("[...]")
        return ast.Subscript(self.visit(node.value), node.slice)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        sides = [self.visit(side) for side in (node.left, *node.comparators)]
        if not isinstance(node.ops[0], ast.Eq | ast.NotEq):
            sides = [_call("_ranked", side) for side in sides]
        return ast.Compare(sides[0], node.ops, sides[1:])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        operand = self.visit(node.operand)
        return ast.UnaryOp(node.op, _call("_number", operand) if isinstance(node.op, ast.USub) else operand)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        if isinstance(node.op, ast.BitXor):
            raise ValueError(f"In `{self.text}`, ^ is not a power in Python: write **, as in I(x**2).")
        if isinstance(node.op, ast.MatMult):
            raise self.refusal("@")
        sides = [self.visit(node.left), self.visit(node.right)]
        if not isinstance(node.op, ast.BitAnd | ast.BitOr):
            sides = [_call("_number", side) for side in sides]
        return ast.BinOp(sides[0], node.op, sides[1])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name, x, _ = self.learner(node)
        called = ast.unparse(node.func)
        if called == "Q" and isinstance(x, ast.Constant):
            return self.visit(ast.Name(str(x.value)))
        if called == "offset":
            raise ValueError(f'Take `{self.text}` out of the formula, and pass offset="{ast.unparse(x)}".')
        if called in _IN_PLACE_OF or (called in ("max", "min") and len(node.args) > 1):
            raise ValueError(f"`{self.text}` is not available: {_IN_PLACE_OF.get(called, f'write p{called}()')}.")
        if called in BASES:
            return _call(self.constant(self.basis(node)[0]).id, _call("_array", self.visit(x)))
        if name in STATISTICS:
            return self.constant(self.learn(node))
        if called.removeprefix("np.") in ROW_WISE:
            return self.function(name, node)
        if not isinstance(node.func, ast.Attribute) or called.startswith("np."):
            raise self.refusal(called)
        method = self.visit(node.func)

        def argument(node: ast.expr) -> ast.expr:
            row_wise = name in ("between", "clip", "pow") and self.uses_column(node)
            return self.visit(node) if row_wise else self.constant(self.options([node], [])[0][0])

        words = [ast.keyword(word.arg, argument(word.value)) for word in node.keywords]
        return ast.Call(method, list(map(argument, node.args)), words)

    def function(self, name: str, node: ast.Call) -> ast.expr:
        args = [self.visit(arg) for arg in node.args]
        if isinstance(function := ROW_WISE[name], np.ufunc):
            if len(args) != function.nin or node.keywords:  # NumPy would write its result into a further one
                raise ValueError(f"In `{self.text}`, {name} takes exactly {function.nin} unnamed argument(s).")
            args = [_call("_number", arg) for arg in args]
        return ast.Call(ast.Name(f"_{name}"), args, [self.visit(word) for word in node.keywords])

    def learner(self, node: ast.Call) -> tuple[str, ast.expr, list[ast.expr]]:
        """The name, subject and other arguments of f(x, ...), np.f(x, ...) or x.f(...)."""
        if isinstance(node.func, ast.Attribute) and ast.unparse(node.func.value) != "np":
            return node.func.attr, node.func.value, node.args
        return (ast.unparse(node.func).removeprefix("np."), (node.args or [ast.Constant(None)])[0], node.args[1:])

    def basis(self, node: ast.Call) -> tuple[Any, int]:
        """The function that gives the columns of a call such as poly(x, 3), and the number of the first."""
        raw = [word for word in node.keywords if word.arg == "raw" and ast.unparse(node.func) == "poly"]
        node.keywords = [word for word in node.keywords if word not in raw]
        if not (node.args and self.options([], raw)[1].get("raw")):
            return self.learn(node), 1
        args, options = self.options(node.args[1:], node.keywords)
        return raw_powers(*args, *options.values()), 0

    def learn(self, node: ast.Call) -> Any:
        """What a call such as x.mean() or ns(x, df=3) learns from the rows where its subject is known."""
        name, x, rest = self.learner(node)
        subject = self.nested().expression(ast.parse(ast.unparse(x), mode="eval").body)
        args, options = self.options(rest, node.keywords)
        if ast.unparse(node.func) in ("np.std", "np.var"):
            options.setdefault("ddof", 0)
        try:
            learnt = (BASES | STATISTICS)[name](variable := Variable(subject, self.data), *args, **options)
            if variable.origin is None:
                return learnt
            if name not in ("min", "max", "mean", "median", "quantile"):
                raise ValueError("turn the times into numbers first, as in (t - t.min()).dt.days")
            return variable.origin + np.timedelta64(round(learnt), "us")
        except (TypeError, ValueError, IndexError) as error:
            raise ValueError(f"`{self.text}` cannot be computed: {error}.") from error

    def refusal(self, what: str) -> ValueError:
        return ValueError(
            f"In `{self.text}`, `{what}` is not known to work row by row, so it could differ between chunks "
            "or on new data: compute it as a column first."
        )


def _call(function: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(args), [])
