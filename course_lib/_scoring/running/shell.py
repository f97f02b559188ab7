"""An IPython shell that keeps each cell's outputs in a list, as a notebook stores them."""

import base64
import builtins
import io
import json
import sys
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

SHOWN = (
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/svg+xml",
    "text/html",
    "text/markdown",
    "text/latex",
    "text/plain",
)
KEPT_TEXT, KEPT_BYTES, KEPT_OUTPUTS = 20_000, 4_000_000, 100


class Outputs:
    """Those of one cell. Printing much is no mistake, so the excess is only left out."""

    def __init__(self, overflow: Any = None, limit: float = float("inf")) -> None:
        self._overflow, self._room = overflow, limit
        self.clear()

    def clear(self, wait: bool = False) -> None:
        self._clear_next = wait
        if not wait:
            self._kept: list[dict[str, Any]] = []
            self._by_id: dict[str, dict[str, Any]] = {}
            self._text, self._bytes, self._shortened = 0, 0, False

    def _count(self, size: int) -> None:
        if self._clear_next:
            self.clear()
        self._room -= size
        if self._room < 0:
            self._overflow()

    def _keep(self, output: dict[str, Any], fits: bool) -> None:
        if fits and len(self._kept) < KEPT_OUTPUTS:
            self._kept.append(output)
        else:
            self._shortened = True

    def write(self, stream: str, text: str) -> None:
        self._count(len(text))
        kept = text[: max(KEPT_TEXT - self._text, 0)]
        self._text += len(text)
        self._shortened |= kept != text
        if self._kept and self._kept[-1].get("name") == stream:
            self._kept[-1]["text"] += kept
        elif kept:
            self._keep({"output_type": "stream", "name": stream, "text": kept}, True)

    def show(self, bundle: dict[str, Any], display_id: str | None = None, update: bool = False) -> None:
        data = {
            kind: base64.b64encode(each).decode() if isinstance(each, bytes) else each for kind, each in bundle.items()
        }
        data = {kind: each for kind, each in data.items() if kind in SHOWN and isinstance(each, str)}
        size = sum(map(len, data.values()))
        self._count(size)
        self._bytes += size
        if update:
            self._by_id.get(str(display_id), {}).update({"data": data} if size <= KEPT_BYTES else {})
        else:
            output = self._by_id[str(display_id)] = {"output_type": "display_data", "data": data, "metadata": {}}
            self._keep(output, self._bytes <= KEPT_BYTES)

    def fail(self, name: str, message: str, lines: list[str]) -> None:
        if len(self._kept) < 2 * KEPT_OUTPUTS:
            text = ["\n".join(lines)[-KEPT_TEXT:]]
            self._kept.append({"output_type": "error", "ename": name, "evalue": message[:KEPT_TEXT], "traceback": text})

    def as_list(self) -> list[dict[str, Any]]:
        note = {"output_type": "stream", "name": "stdout", "text": "\n[The rest of this output is left out.]\n"}
        return json.loads(json.dumps(self._kept + [note] * self._shortened))


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self._shell, self.name = shell, name

    def write(self, text: str) -> int:
        self._shell.outputs.write(self.name, "" + text)
        return len(text)

    def writable(self) -> bool:
        return True


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, transient: Any = None, update: bool = False, **__: Any) -> None:
        Shell.instance().outputs.show(data, (transient or {}).get("display_id"), update)

    def clear_output(self, wait: bool = False) -> None:
        Shell.instance().outputs.clear(wait)


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        Shell.instance().outputs.show(format_dict)


class Shell(InteractiveShell):
    outputs = Outputs()

    @classmethod
    def ready(cls) -> "Shell":
        """The process's one shell. It starts no thread, so a process can be forked once it has one."""
        if not cls.initialized():
            config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Plain"}})
            shell = cls.instance(config=config, display_pub_class=_Publisher, displayhook_class=_Hook)
            assert shell.display_formatter
            shell.display_formatter.active_types = list(SHOWN)
            shell._show_plots()
        return cls.instance()

    def _show_plots(self) -> None:
        """Every figure shows below its cell, whichever backend the student asks for."""
        import matplotlib
        import matplotlib.pyplot as plt

        super().enable_matplotlib("inline")
        matplotlib.use = plt.switch_backend = lambda *_, **__: None  # type: ignore[assignment]

    def take_streams(self) -> None:
        def no_input(*_: Any, **__: Any) -> str:
            raise StdinNotImplementedError("Nobody is there to type.")

        sys.stdout, sys.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")
        builtins.input = no_input

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "inline"

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        """`exit()` is passed over."""

    def system(self, cmd: str) -> None:
        """A stray `%pip install` must neither wait for a network nor cost the rest of its cell."""
        print("Shell commands are not run in grading.")

    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        self.outputs.fail(etype.__name__, str(evalue), stb)
