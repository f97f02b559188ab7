"""Cells whose code would give an answer away. VS Code folds no cell, so that code is packed."""

import base64
import zlib
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any


def pack(code: str) -> str:
    return base64.b64encode(zlib.compress(code.encode())).decode()


def unpack(packed: str) -> str:
    """The code of a sealed cell.

    >>> unpack(pack("1 + 1"))
    '1 + 1'
    """
    return zlib.decompress(base64.b64decode(packed)).decode()


def sealed(packed: str) -> None:
    """Run the code as if it stood in this cell."""
    from IPython import get_ipython

    get_ipython().run_cell(unpack(packed))


def solution(packed: str) -> None:
    """Run the code, and show it with its output behind a line to click. An error stays in view."""
    from IPython.display import display
    from IPython.utils.capture import capture_output

    with capture_output(stderr=False) as captured:
        sealed(packed)
    outputs = [{"text/plain": captured.stdout}] * bool(captured.stdout) + [each.data for each in captured.outputs]
    display(worked(unpack(packed), outputs), raw=True)


def worked(code: str, outputs: Iterable[Mapping[str, str]]) -> dict[str, Any]:
    """Code and its outputs as one output, each by MIME type. <details> needs no script, style or trust."""

    def html(output: Mapping[str, str]) -> str:
        if "image/png" in output:
            return f'<img alt="A figure" src="data:image/png;base64,{output["image/png"]}">'
        return output.get("text/html") or f"<pre>{escape(output.get('text/plain', ''))}</pre>"

    heading = "The solution's code"
    body = f"<blockquote><pre><code>{escape(code)}</code></pre></blockquote>{''.join(map(html, outputs))}"
    return {"text/html": f"<details><summary>{heading}</summary>{body}</details>", "text/plain": heading}
