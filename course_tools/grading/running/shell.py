"""What the grader asks of a kernel besides running a cell. It runs in the kernel's process.

The arguments come in the request and not in its code, so that no traceback can quote a hidden test.
"""

import ast
import builtins
import re
from contextlib import suppress
from typing import Any

CALL = "__grading__()"


def install(shell: Any) -> None:
    def serve() -> None:
        arguments = dict(shell.kernel.get_parent()["content"]["grading"])
        job: Any = {"test": run_test, "rest": define_rest}[arguments.pop("job")]
        job(shell.user_ns, shell.transform_cell(arguments.pop("source")), **arguments)

    # Among the built-ins, it survives %reset.
    vars(builtins)["__grading__"] = serve


def bound_names(node: ast.AST) -> set[str]:
    """The names that a statement defines, imports or assigns."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {(node.asname or node.name).partition(".")[0]}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def run_test(namespace: dict[str, Any], source: str, imports: list[str], assigned: list[str]) -> None:
    """Run a test with the built-ins and given imports that it was written for, though a student reused `dict` or `pd`.

    The answers keep the student's meaning of each name. `assigned` names are those that the solution binds itself.
    """
    meant = dict(vars(builtins))
    for statement in imports:
        with suppress(Exception):
            exec(statement, {}, meant)
    used = set(re.findall(r"\b[^\W_]\w*", source)).difference(assigned)
    lost = {
        name: meant[name]
        for name in used & meant.keys()
        if namespace.get(name, vars(builtins).get(name)) is not meant[name]
    }
    # A test may change the notebook's names on purpose, so it gets a copy only where it must.
    scope = namespace | lost if lost else namespace
    try:
        exec(compile(source, "<test>", "exec"), scope)
    finally:
        # A later test may use what this one defines.
        namespace.update({name: scope[name] for name in scope.keys() - namespace.keys() - lost.keys()})


def define_rest(namespace: dict[str, Any], source: str) -> None:
    """Make the functions, imports and constants that an error kept a cell from reaching, and print their names."""
    for node in ast.parse(source).body:
        is_constant = isinstance(node, ast.Assign) and (
            isinstance(node.value, ast.Lambda) or not any(isinstance(each, ast.Call) for each in ast.walk(node))
        )
        is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
        if (is_constant or is_definition) and (missing := bound_names(node) - namespace.keys()):
            with suppress(Exception):
                exec(compile(ast.Module([node], []), "<cell>", "exec"), namespace)
                print(*missing & namespace.keys())
