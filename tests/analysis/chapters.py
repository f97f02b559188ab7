"""The values that a chapter's own cells compute, without running the whole chapter.

from analysis.chapters import run

chapter = run(22, "ancova", "F")
chapter.ancova.coef
"""

import ast
import symtable
from pathlib import Path
from types import SimpleNamespace

from course_tools.site.pages import read_contents

ROOT = Path(__file__).parents[2]


def run(number, *names):
    """The variables of chapter `number` after the last cell that sets one of `names`.

    Only the cells that those names depend on are run, in the page's order.
    """
    [page] = [page for page in read_contents(ROOT).pages if page.path.name.startswith(f"{number:02}-")]
    cells = [cell.source for cell in page.notebook().cells if cell.cell_type == "code"]
    variables = {}
    for cell in needed(cells, set(names)):
        exec(cell, variables)
    return SimpleNamespace(**variables)


def needed(cells, names):
    sets = [_sets(cell) for cell in cells]
    if missing := names.difference(*sets):
        raise NameError(f"No cell sets {', '.join(sorted(missing))}.")
    last = max(index for index, found in enumerate(sets) if found & names)
    while True:
        chosen = [cell for cell, found in zip(cells[: last + 1], sets, strict=False) if found & names]
        wider = names.union(*(_globals(symtable.symtable(cell, "cell", "exec")) for cell in chosen))
        if wider == names:
            return chosen
        names = wider


def _globals(scope):
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    return own.union(*map(_globals, scope.get_children()))


def _sets(cell):
    """Names that a cell binds, or changes by `x[i] = ...`, `x.a = ...`, `x.append(...)` or a draw from an `rng`."""
    top = symtable.symtable(cell, "cell", "exec")
    names = {symbol.get_name() for symbol in top.get_symbols() if symbol.is_assigned() or symbol.is_imported()}
    for node in ast.walk(ast.parse(cell)):
        stored = isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
        if stored or (isinstance(node, ast.Attribute) and node.attr in {"append", "extend", "update"}):
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            if isinstance(node, ast.Name):
                names.add(node.id)
    return names | {name for name in _globals(top) if name.endswith("rng")}
