"""Running a page: the outputs of its cells, and the values of the expressions in its prose."""

import ast
import json
import os
import re
import sys
import tempfile
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from course_lib.notebook.text import EVAL
from course_tools.project import CourseError
from course_tools.site.pages import Page

CELL_SECONDS = 900
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_UNFORMATTED = re.compile(r"np\.\w+\(|\d\.\d{13}|dtype|^nan$|\n")
_WARNING = re.compile(r"^\S.*?:\d+: (\w*Warning: .*\n)(?:  .*\n)?", re.MULTILINE)


class _Fault(Exception):
    """What is wrong with a cell that did run."""


def steps(notebook: NotebookNode) -> list[tuple[int, Any]]:
    """The cells that compute something, each with all that its result depends on."""
    found: list[tuple[int, Any]] = []
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            found.append((index, [cell.source, cell.metadata.get("tags")]))
        elif expressions := EVAL.findall(cell.source):
            found.append((index, expressions))
    return found


def execute(page: Page, notebook: NotebookNode, threads: int | None) -> list[Any]:
    """For each of the notebook's `steps`, a code cell's outputs or a text cell's values."""
    # With no folders to search, "python3" is this very interpreter, whatever kernels the user has installed.
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=manager, timeout=CELL_SECONDS, record_timing=False, coalesce_streams=True)
    client.reset_execution_trackers()
    results = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        environment = os.environ | {"IPYTHONDIR": folder, "TQDM_DISABLE": "1"}
        environment.pop("MPLBACKEND", None)
        if threads:
            environment |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
        with (
            tempfile.TemporaryFile() as log,
            client.setup_kernel(cwd=folder, env=environment, stdout=log, stderr=log, cleanup_kc=True),
        ):
            for index, _ in steps(notebook):
                run = _outputs if notebook.cells[index].cell_type == "code" else _values
                try:
                    results.append(run(client, index))
                except (CellExecutionError, CellTimeoutError, DeadKernelError, _Fault) as error:
                    raise CourseError(f"{_where(page, notebook, index)}: {_explain(error)}") from error
    return results


def _where(page: Page, notebook: NotebookNode, index: int) -> str:
    place = f"{page.label}:{notebook.metadata.source_map[index] + 1}"
    if notebook.cells[index].cell_type != "code":
        return f"{place}, in the text that starts here"
    return f"{place}, code cell {sum(cell.cell_type == 'code' for cell in notebook.cells[: index + 1])}"


def _explain(error: Exception) -> str:
    if isinstance(error, CellExecutionError):
        return f"{error.ename}: {error.evalue}\n{_COLOURS.sub('', error.traceback)}"
    if isinstance(error, DeadKernelError):
        return f"the kernel ({sys.executable}) died, perhaps for lack of memory."
    return str(error)


def _outputs(client: NotebookClient, index: int) -> list[NotebookNode]:
    cell = client.execute_cell(client.nb.cells[index], index, execution_count=client.code_cells_executed + 1)
    for output in cell.outputs:
        if output.get("name") == "stderr":
            if "shows-warning" not in cell.metadata.get("tags", []):
                raise _Fault(f"it warned; mend that, or tag the cell shows-warning.\n{output.text}")
            # The reader needs the message, not the path of a file on the author's machine.
            output.name, output.text = "stdout", _WARNING.sub(r"\1", output.text)
        elif output.output_type == "error":
            output.traceback = [f"{output.ename}: {output.evalue}"]
        elif "image/png" in output.get("data", {}):
            raise _Fault("its figure has no alt text; end the cell with show(title, alt=...).")
    return cell.outputs


def _values(client: NotebookClient, index: int) -> dict[str, str]:
    """Each expression's value, as `course_lib.notebook.prose` would show it."""
    expressions = {
        text: f"__import__('json').dumps(str(({text})))" for text in EVAL.findall(client.nb.cells[index].source)
    }
    assert client.kc is not None
    reply = client.wait_for_reply(client.kc.execute("", silent=True, user_expressions=expressions))
    assert reply is not None
    values = {}
    for text, result in reply["content"]["user_expressions"].items():
        if result["status"] != "ok":
            raise _Fault(f"{{eval}}`{text}` raised {result['ename']}: {result['evalue']}")
        value = json.loads(ast.literal_eval(result["data"]["text/plain"]))
        if _UNFORMATTED.search(value):
            raise _Fault(f"{{eval}}`{text}` gives {value}; format it with num(), pct() or usd().")
        values[text] = value
    return values
