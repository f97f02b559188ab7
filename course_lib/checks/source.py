"""What can be read from a student's code itself. All of this runs in the process where that code is."""

import ast
import inspect
import linecache
import math
import re
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

_WHOLE_FILE = re.compile(
    r"\w+\.read_(parquet|table)\([^()]*\)|(?!.*(len|count|sum|slice|head)\().*\.(collect|read)\(\)"
)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef)


def definition(code: CodeType) -> ast.FunctionDef | None:
    """A function's tree, with the line numbers of its cell, if its source is to be had."""
    try:
        lines, first = inspect.getsourcelines(code)
        tree = ast.parse(textwrap.dedent("".join(lines))).body[0]
    except (OSError, SyntaxError, IndexError, TypeError):
        return None
    is_it = isinstance(tree, ast.FunctionDef) and tree.name == code.co_name
    return ast.increment_lineno(tree, first - 1) if is_it else None  # type: ignore[return-value]


def tree_of(function: Any) -> ast.FunctionDef | None:
    return definition(function.__code__) if isinstance(function, FunctionType) else None


def quote(code: CodeType, line: int) -> str:
    return f"Line {line}: {linecache.getline(code.co_filename, line).strip()[:200]}"


def own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Those of a function, without those of the functions inside it."""
    for node in ast.iter_child_nodes(tree):
        yield node
        if not isinstance(node, _SCOPES):
            yield from own_nodes(node)


def has_work(code: CodeType) -> bool:
    """Whether a function holds more than a stub."""
    body = tree.body if (tree := definition(code)) else []
    return any(
        not isinstance(node, ast.Raise | ast.Pass) and not isinstance(getattr(node, "value", None), ast.Constant)
        for node in body
    )


def _reads(tree: ast.AST) -> set[str]:
    loads = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    return loads | {ast.unparse(node.target) for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}


def _is_unused(name: str, tree: ast.FunctionDef) -> bool:
    """Never read, or replaced before it is. A formula can read a name from inside its text."""
    for node in tree.body:
        texts = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant)]
        formulas = " ".join(text for text in texts if isinstance(text, str) and set(text) & set("~(@"))
        if name in _reads(node) or (not isinstance(node, ast.Expr) and name in re.findall(r"\w+", formulas)):
            return False
        if isinstance(node, ast.Assign) and name in map(ast.unparse, node.targets):
            return True
    return True


def notebook_values(function: FunctionType, tree: ast.FunctionDef) -> dict[str, Any]:
    """What a function reads from the notebook, apart from modules."""
    local = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    local |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local -= {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    values = {name: function.__globals__[name] for name in sorted(_reads(tree) - local) if name in function.__globals__}
    return {name: value for name, value in values.items() if not isinstance(value, ModuleType)}


def flaws(function: Any) -> dict[str, str]:
    """The causes that the code shows, each with its detail. They count only once a check has failed."""
    if not (tree := tree_of(function)):
        return {}
    found = {}
    for loop in ast.walk(tree):
        if isinstance(loop, ast.For | ast.While) and not any(isinstance(at, ast.Continue) for at in ast.walk(loop)):
            for node in loop.body:
                if isinstance(node, ast.Return):
                    found["return in loop"] = quote(function.__code__, node.lineno)
    values = notebook_values(function, tree)
    data = [name for name, value in values.items() if hasattr(type(value), "shape") or hasattr(type(value), "predict")]
    unused = [each.arg for each in tree.args.args if _is_unused(each.arg, tree)]
    # A few numbers may well be constants.
    data = [name for name in data if math.prod(getattr(values[name], "shape", [99])) > (1 if unused else 10)]
    if data and tree.args.args:
        found["notebook variable"] = f"It reads {_listed(data)} from the notebook."
    if unused:
        found["unused argument"] = f"It never uses what it is given as {_listed(unused)}."
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and _WHOLE_FILE.fullmatch(ast.unparse(call)):
            found["whole file"] = quote(function.__code__, call.lineno)
    return found


def _listed(names: list[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)


def why_none(function: Any) -> tuple[str, str]:
    """The cause and the detail, for a function that returned None."""
    if not (tree := tree_of(function)):
        return "no result", ""
    if returns := [node for node in own_nodes(tree) if isinstance(node, ast.Return)]:
        lines = "\n".join(quote(function.__code__, node.lineno) for node in returns)
        return "prints" if "return print(" in lines else "returns None", lines
    return "prints" if "print" in _reads(tree) else "no result", ""
