"""Find a slip by trying small edits of a student's function until one of them passes the visible check.

This runs only in the student's own notebook, on a copy of the function, and never decides whether a check passes.
It says where the edit is and of what kind, and leaves the edit itself to the student.
"""

import ast
import copy
import io
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from course_lib.checks import source

_SECONDS = 0.7
# A function that may draw, write or wait is not run again.
_EFFECTS = re.compile(
    r"\b(global|plt|plot|hist|display|open|save\w*|write\w*|sink_\w+|to_(csv|parquet|excel|json|pickle)|os|shutil"
    r"|Path|subprocess|get_ipython|input|sleep)\b"
)
_SIGN = "a plus and a minus are mixed up"
_OPERATORS: dict[type, dict[type, str]] = {
    ast.Add: {ast.Sub: _SIGN, ast.Mult: "it adds where it should multiply"},
    ast.Sub: {ast.Add: _SIGN, ast.Div: "it takes a difference where a ratio belongs"},
    ast.Mult: {
        ast.MatMult: "`*` multiplies entry by entry, where a sum of products, or a matrix product, belongs",
        ast.Div: "it multiplies where it should divide",
        ast.Add: "it multiplies where it should add",
    },
    ast.Div: {ast.Mult: "it divides where it should multiply", ast.Sub: "it takes a ratio where a difference belongs"},
    ast.MatMult: {ast.Mult: "`@` is a matrix product, where one entry by entry belongs"},
    ast.Pow: {ast.Mult: "it takes a power where it should multiply"},
    ast.BitXor: {ast.Pow: "`^` is not a power in Python"},
    ast.FloorDiv: {ast.Div: "`//` drops the decimals"},
}
_COMPARISONS = ((ast.Lt, ast.LtE, ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn))
_ALIKE = (
    ("sum", "prod", "mean", "median", "count", "max", "min"),
    ("log", "log10", "log2", "log1p", "exp"),
    ("maximum", "minimum", "max", "min"),
    ("std", "var"),
    ("quantile", "percentile"),
    ("zeros", "ones"),
    ("loc", "iloc"),
)
_MISSING = {
    "{}.T": "a matrix is the wrong way round",
    "-{}": "a sign is wrong",
    "{} ** 0.5": "a square root is missing",
    "{} ** 2": "a square is missing",
    "_np.exp({})": "a value is still on the log scale",
    "_np.log({})": "a logarithm is missing",
    "_np.sum({})": "a sum is missing",
    "2 * {}": "a factor of 2 is missing",
    "1 - {}": "a value should be taken from 1",
    "{}[:, None]": "a flat array is matched with the columns of a matrix, where it belongs to the rows",
}
_THROUGHOUT = {
    "_np.diag({})": "is a flat array, but is used as if it were a diagonal matrix",
    "_np.exp({})": "is on the log scale, but is used as if it were not",
    "_np.log({})": "is used as it is, where its logarithm belongs",
    "_np.sqrt({})": "is used as it is, where its square root belongs",
}

# What takes a node's place, and what was wrong if that mends the function.
Edits = Iterator[tuple[Any, str]]


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _around(template: str, node: Any) -> Any:
    return ast.parse(template.format(f"({ast.unparse(node)})"), mode="eval").body


def _called(node: Any) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def _operand(call: Any) -> Any:
    """The x of `np.sqrt(x)` and of `x.round(2)`."""
    is_method = isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) not in ("np", "math")
    return call.func.value if is_method else next(iter(call.args), call)


def _rounding(node: Any, names: list[str]) -> Edits:
    if _called(node) in ("round", "around", "int"):
        yield _operand(node), "it rounds, and so loses digits"


def _one_token(node: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.BinOp | ast.AugAssign):
        for operator, what in _OPERATORS.get(type(node.op), {}).items():
            yield _with(node, op=operator()), what
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div | ast.MatMult):
        yield _with(node, left=node.right, right=node.left), f"the two sides of `{_short(node)}` are swapped"
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult) and ast.unparse(node.right) in ("2", "3", "0.5"):
        yield _with(node, op=ast.Pow()), "`*` multiplies, where a power belongs"
    if isinstance(node, ast.UnaryOp):
        yield node.operand, "a sign is wrong" if isinstance(node.op, ast.USub) else "a condition is the wrong way round"
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        for test in (each for group in _COMPARISONS if type(node.ops[0]) in group for each in group):
            yield _with(node, ops=[test()]), f"`{_short(node)}` is not quite the right comparison"
    if isinstance(node, ast.Attribute):
        for other in (each for group in _ALIKE if node.attr in group for each in group if each != node.attr):
            yield _with(node, attr=other), f"`{node.attr}` is not the right function"
        if node.attr == "T":
            yield node.value, "a matrix is the wrong way round"
    if _called(node) in ("abs", "sqrt", "exp", "log", "sorted", "sort", "unique", "set", "sum", "mean", "inv"):
        yield _operand(node), f"`{_called(node)}` does not belong in this line"
    if _called(node) == "len" or (isinstance(node, ast.Subscript) and ast.unparse(node).endswith(".shape[0]")):
        matrix = _operand(node) if isinstance(node, ast.Call) else node.value.value
        yield _around("{}.shape[1]", matrix), f"`{_short(node)}` counts rows, where the number of columns belongs"
    if isinstance(node, ast.Call) and len(node.args) == 2:
        yield _with(node, args=node.args[::-1]), f"the arguments of `{_called(node)}` are swapped"
    if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
        yield ast.AugAssign(target, ast.Add(), node.value), f"`{target.id}` is replaced, where it should be added to"
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value), f"`{_short(node.target)}` should be replaced, not added to"


def _loops(node: Any, names: list[str]) -> Edits:
    """Move one statement into a loop, or out of it."""
    body = node.body if isinstance(node, ast.FunctionDef | ast.For) else []
    for at, loop in ((at, each) for at, each in enumerate(body) if isinstance(each, ast.For)):
        before, after = body[:at], body[at + 1 :]
        for moved in loop.body if len(loop.body) > 1 else []:
            rest = _with(loop, body=[each for each in loop.body if each is not moved])
            for where, new in (("before", [moved, rest]), ("after", [rest, moved])):
                what = f"it runs in every round of its loop, but belongs {where} that loop"
                yield _with(node, body=before + new + after, blamed=moved.lineno), what
        for moved in before + after[:1]:
            new = _with(loop, body=[moved, *loop.body] if moved in before else [*loop.body, moved])
            rest = [new if each is loop else each for each in body if each is not moved]
            yield _with(node, body=rest, blamed=moved.lineno), "it stands outside a loop, but is needed in each round"


def _counting(node: Any, names: list[str]) -> Edits:
    for step in ("{} + 1", "{} - 1"):
        if _called(node) in ("range", "arange", "linspace"):
            for at, each in enumerate(node.args):
                args = [*node.args[:at], _around(step, each), *node.args[at + 1 :]]
                yield _with(node, args=args), f"`{_short(node)}` is off by one"
        if isinstance(node, ast.Slice):
            for end in ("lower", "upper"):
                bound = _around(step, getattr(node, end) or ast.Constant(0))
                yield _with(node, **{end: bound}), f"the slice `{_short(node)}` is off by one"
        elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice | ast.Tuple):
            yield _with(node, slice=_around(step, node.slice)), f"the position in `{_short(node)}` is off by one"
    if isinstance(node, ast.Constant) and type(node.value) is int:
        for other in (node.value + 1, node.value - 1):
            yield ast.Constant(other), f"the number {node.value} is not the right one"


def _terms(node: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.BinOp):
        brackets = "the operations happen in the wrong order, so look at the brackets"
        if isinstance(left := node.left, ast.BinOp):
            yield ast.BinOp(left.left, left.op, ast.BinOp(left.right, node.op, node.right)), brackets
        if isinstance(right := node.right, ast.BinOp):
            yield ast.BinOp(ast.BinOp(node.left, node.op, right.left), right.op, right.right), brackets
        if isinstance(left, ast.Call) and (left_of := left.args):
            inner, *others = left_of
            yield _with(left, args=[_with(node, left=inner), *others]), brackets
            if isinstance(inner, ast.BinOp):
                yield _with(left, args=[_with(inner, right=_with(node, left=inner.right)), *others]), brackets
        for kept, dropped in ((left, right), (right, left)):
            what = "the power" if isinstance(node.op, ast.Pow) else f"`{_short(dropped)}`"
            yield kept, f"{what} does not belong in `{_short(node)}`"
    if _called(node) and node.args and isinstance(inner := node.args[0], ast.BinOp):
        outside = _with(inner, left=_with(node, args=[inner.left, *node.args[1:]]))
        yield outside, f"the brackets of `{_called(node)}` close too late"
    if isinstance(node, ast.AugAssign):
        yield ast.Pass(), "this line does not belong in the calculation"
    if isinstance(node, ast.List | ast.Tuple) and isinstance(node.ctx, ast.Load):
        for dropped in node.elts:
            rest = [each for each in node.elts if each is not dropped]
            yield _with(node, elts=rest), f"`{_short(dropped)}` does not belong in `{_short(node)}`"


def _variables(node: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in names:
        for other in names:
            yield _with(node, id=other), f"`{node.id}` stands where another variable belongs"


def _selections(node: Any, names: list[str]) -> Edits:
    """Give a variable the index that another in its line has."""
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Return):
        text = ast.unparse(node)
        for index in dict.fromkeys(re.findall(r"\w(\[[^][]+\])", text)):
            for word in re.finditer(r"\b\w+\b(?![[(]| =|=)", text):
                with suppress(SyntaxError):
                    edited = ast.parse(text[: word.end()] + index + text[word.end() :]).body[0]
                    if word[0] in names:
                        what = f"`{word[0]}` is used whole, where only some of its rows belong"
                        yield _with(edited, blamed=node.lineno), what


def _arguments(node: Any, names: list[str]) -> Edits:
    """Change an argument for all its uses."""
    for name in [each.arg for each in node.args.args] if isinstance(node, ast.FunctionDef) else []:
        uses = [each.lineno for each in ast.walk(node) if isinstance(each, ast.Name) and each.id == name]
        for template, what in _THROUGHOUT.items() if uses else ():
            start = ast.parse(f"{name} = {template.format(name)}").body
            yield _with(node, body=start + node.body, blamed=min(uses)), f"`{name}` {what}"


def _omissions(node: Any, names: list[str]) -> Edits:
    if isinstance(node, ast.BinOp | ast.Call | ast.Subscript) or (isinstance(node, ast.Name) and node.id in names):
        for template, what in _MISSING.items() if not isinstance(getattr(node, "ctx", None), ast.Store) else ():
            yield _around(template, node), f"at `{_short(node)}`, {what}"


def _factors(node: Any, names: list[str]) -> Edits:
    if _called(node) in ("mean", "average"):
        for name in names:
            yield (
                _around(f"_np.average({{}}, weights={name})", _operand(node)),
                f"this mean is not weighted by `{name}`",
            )
    if isinstance(node, ast.BinOp):
        for name in names:
            yield _around(f"{name} * {{}}", node), f"a factor `{name}` is missing"


# The likelier and the smaller come first, and the first kind that mends the function is the one that is reported.
_KINDS = (_rounding, _one_token, _loops, _counting, _selections, _terms, _variables, _omissions, _arguments, _factors)


def _short(node: ast.AST) -> str:
    return text if len(text := ast.unparse(node)) <= 50 else f"{text[:47]}..."


def _variants(module: ast.Module, kind: Callable[[Any, list[str]], Edits]) -> Iterator[tuple[int, str]]:
    """Make each edit in place, yield its line and its description, and undo it."""
    nodes: list[Any] = list(ast.walk(module))
    names = [node.arg for node in nodes if isinstance(node, ast.arg)]
    names += [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    for parent in nodes:
        for field, value in ast.iter_fields(parent):
            holder: Any = value if isinstance(value, list) else vars(parent)
            for key, node in list(enumerate(value)) if isinstance(value, list) else [(field, value)]:
                for holder[key], what in kind(node, list(dict.fromkeys(names))):
                    yield getattr(holder[key], "blamed", getattr(node, "lineno", 0)), what
                holder[key] = node


def _is_harmless(function: FunctionType, seen: set[Any]) -> bool:
    """Whether it and the notebook's functions that it calls touch nothing but their arguments."""
    if function in seen or not (tree := source.tree_of(function)):
        return function in seen
    seen.add(function)
    for value in source.notebook_values(function, tree).values():
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            if not _is_harmless(value, seen):
                return False
        elif not callable(value) and not isinstance(value, int | float | str | tuple):
            return False
    return not _EFFECTS.search(ast.unparse(tree))


class _OutOfTime(BaseException):
    pass


def search(function: Any, passes: Callable[[Any], bool], all_kinds: bool) -> str:
    """Where one edit makes `passes` true, in words for the student, or "" if none is found in time."""
    if type(function) is not FunctionType or not _is_harmless(function, set()):
        return ""
    module = ast.Module([source.tree_of(function)], [])  # type: ignore[list-item]
    deadline = time.process_time() + _SECONDS
    found: dict[int, str] = {}

    def watch(frame: FrameType, *_: Any) -> Any:
        # An edit can make a loop endless.
        if frame.f_globals.get("__name__") != function.__module__:
            return None
        if time.process_time() > deadline:
            raise _OutOfTime
        return watch

    previous, quiet = sys.gettrace(), io.StringIO()
    with redirect_stdout(quiet), redirect_stderr(quiet), warnings.catch_warnings(action="ignore"), suppress(_OutOfTime):
        for kind in _KINDS if all_kinds else _KINDS[:1]:
            for line, what in _variants(module, kind):
                names = function.__globals__ | {"_np": np}
                # Given a NaN, LAPACK would print complaints that no redirection catches.
                with suppress(Exception, SystemExit), np.errstate(all="raise", under="ignore"):
                    exec(compile(ast.fix_missing_locations(module), "<edited>", "exec"), names)
                    sys.settrace(watch)
                    try:
                        if passes(names[function.__code__.co_name]):
                            found.setdefault(line, what)
                    finally:
                        sys.settrace(previous)
            if found:
                return _report(function, found)
    # A search that was cut short may have seen only a change that makes up for the slip.
    return ""


def _report(function: FunctionType, found: dict[int, str]) -> str:
    places = [f"{source.quote(function.__code__, line)}\n    Why: {what}." for line, what in sorted(found.items())]
    if len(places) == 1:
        return f"One small change would make your function pass this check.\n{places[0]}"
    head = "One small change, in just one of these lines, would make your function pass this check."
    return "\n".join([head, *places]) if len(places) <= 3 else ""
