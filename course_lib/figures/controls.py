"""Interactive figures. Python computes a frame for each setting of the controls; a script shows them."""

import base64
import gzip
import html
import itertools
import json
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from course_lib.figures import still
from course_lib.figures.markup import Display, asset, caption, styled
from course_lib.figures.panels import Panel

MAX_FRAMES = 5000
MAX_BYTES = 500_000


class Choice:
    """Radio buttons, one for each value. `text` is a format string or a function that words a value."""

    def __init__(
        self, label: str, values: Iterable[Any], start: Any = None, text: str | Callable[[Any], str] = "{}"
    ) -> None:
        self.label, self.values = label, list(values)
        if len(self.values) < 2:
            raise ValueError(f"The control {label!r} needs at least two values.")
        word = text.format if isinstance(text, str) else text
        self.texts = [str(word(value)) for value in self.values]
        self.start = 0 if start is None else self._position(start)

    def _position(self, value: Any) -> int:
        return self.values.index(value)


class Slider(Choice):
    """A slider over numbers, which starts at the one nearest to `start`."""

    def __init__(
        self,
        label: str,
        values: Iterable[float],
        start: float | None = None,
        text: str | Callable[[Any], str] = "{:z,.6g}",
    ) -> None:
        super().__init__(label, values, start, text)
        self.texts = ["−" + text[1:] if text.startswith("-") else text for text in self.texts]

    def _position(self, value: float) -> int:
        return int(np.argmin(np.abs(np.array(self.values) - value)))


class Frame:
    """What one setting shows: panels, and lines of plain text such as a formula with its value."""

    def __init__(self, *panels: Panel, readout: str | Iterable[str]) -> None:
        self.panels = panels
        self.readout = [readout] if isinstance(readout, str) else list(readout)


class _Pool:
    """Each distinct list or dictionary once, so that what stays put from frame to frame costs nothing."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.values: list[Any] = []

    def add(self, value: Any) -> Any:
        """The value itself if it is a scalar, or else [its position in the pool]."""
        if isinstance(value, dict):
            value = {key: self.add(item) for key, item in value.items()}
        elif not isinstance(value, list | tuple):
            return value
        elif value and isinstance(value[0], dict):
            value = [self.add(item) for item in value]
        position = self.positions.setdefault(repr(value), len(self.values))
        if position == len(self.values):
            self.values.append(value)
        return [position]


def _describe(frame: Frame, names: Iterable[str]) -> dict[str, Any]:
    dragged = {name for panel in frame.panels for mark in panel.marks for name in mark["style"].get("controls", ())}
    if unknown := dragged.difference(names):
        raise ValueError(f"A handle names {sorted(unknown)}, but the controls are {list(names)}.")
    return {"panels": [panel.describe() for panel in frame.panels], "readout": frame.readout}


def interactive(draw: Callable[..., Frame], title: str, *, alt: str, **controls: Choice) -> Display:
    """A figure with controls. `draw` takes each control's value by name and returns a Frame.

    >>> from course_lib.figures import Axis
    >>> def draw(slope):
    ...     panel = Panel(Axis("x", 0, 1), Axis("y", 0, 2))
    ...     panel.line([0, 1], [0, slope])
    ...     return Frame(panel, readout=f"y = {slope} x")
    >>> slider = Slider("Slope", [1, 2])
    >>> interactive(draw, "A slope tilts a line", alt="A rising line.", slope=slider)
    Interactive figure: A slope tilts a line
    """
    heading = caption(title, alt)
    count = math.prod(len(control.values) for control in controls.values())
    if not 2 <= count <= MAX_FRAMES:
        raise ValueError(f"The controls make {count:,} frames: give them values for 2 to {MAX_FRAMES:,}.")
    pool = _Pool()
    frames = [
        pool.add(_describe(draw(**dict(zip(controls, values, strict=True))), controls))
        for values in itertools.product(*(control.values for control in controls.values()))
    ]
    inputs = [
        {"name": name, "slider": isinstance(c, Slider), "label": c.label, "texts": c.texts, "start": c.start}
        for name, c in controls.items()
    ]
    data = json.dumps({"controls": inputs, "frames": frames, "pool": pool.values}, separators=(",", ":"), default=float)
    packed = base64.b64encode(gzip.compress(data.encode(), mtime=0)).decode()
    if len(packed) > MAX_BYTES:
        raise ValueError(f"The figure takes {len(packed):,} bytes, over {MAX_BYTES:,}: use fewer values or points.")
    first = draw(**{name: control.values[control.start] for name, control in controls.items()})
    width = 600 if len(first.panels) == 1 else 340
    pictures = " ".join(still.picture(panel, width, "" if k else alt) for k, panel in enumerate(first.panels))
    words = "".join(f"<br>{html.escape(line).replace('$', '<span>$</span>')}" for line in first.readout)
    body = (
        f'<figure class="course-figure course-interactive" data-lm-suppress-shortcuts="true" '
        f'data-frames="{packed}">{heading}'
        f'<p class="course-still">{pictures}{words}<br><em>Run the cells down to this one to get the controls.</em></p>'
        f'<div class="course-panels course-picture" role="img" aria-label="{html.escape(alt)}"></div>'
        '<div class="course-legend"></div>'
        '<div class="course-readout" role="status"></div><form class="course-controls"></form>'
        f"</figure><script>{asset('interactive.js')}</script>"
    )
    return Display(styled(body, "figure", "interactive"), f"Interactive figure: {title}")
