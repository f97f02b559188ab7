"""The output of a practice solution, which stays out of sight until it is asked for, even after Run All."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any


def fold_output() -> None:
    """Put all that the rest of this cell shows behind a line to click. An error stays in view."""
    from IPython import get_ipython
    from IPython.display import display
    from IPython.utils.capture import capture_output

    shell, capturing = get_ipython(), capture_output(stderr=False)

    def show(_: object) -> None:
        shell.events.unregister("post_run_cell", show)
        capturing.__exit__(None, None, None)
        if outputs := [{"text/plain": captured.stdout}] * bool(captured.stdout) + [o.data for o in captured.outputs]:
            display(folded(outputs), raw=True)

    shell.events.register("post_run_cell", show)
    captured = capturing.__enter__()


def folded(outputs: Iterable[Mapping[str, str]]) -> dict[str, Any]:
    """Several outputs as one, each by MIME type. <details> needs no script, style or trust."""

    def html(output: Mapping[str, str]) -> str:
        if "image/png" in output:
            return f'<img alt="A figure" src="data:image/png;base64,{output["image/png"]}">'
        return output.get("text/html") or f"<pre>{escape(output.get('text/plain', ''))}</pre>"

    heading = "The solution's output"
    body = "".join(map(html, outputs))
    return {"text/html": f"<details><summary>{heading}</summary>{body}</details>", "text/plain": heading}
