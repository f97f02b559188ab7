"""One plot of an interactive figure, reduced to marks at whole-number positions for the script to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from course_lib.figures.plots import BLUE, GREY, INK, ORANGE

# An axis runs from 0 to SPAN, here and in interactive.js.
SPAN = 1000


@dataclass(frozen=True)
class Axis:
    """A labelled range. `ticks` are values, or a mapping from values to their labels."""

    label: str
    low: float
    high: float
    log: bool = False
    ticks: Sequence[float] | Mapping[float, str] | None = None

    def __post_init__(self) -> None:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise ValueError(f"The axis {self.label!r} needs low < high, and both above 0 on a log scale.")

    def place(self, values: ArrayLike) -> list[int | None]:
        """Positions along the axis; None where a value has none, which leaves a gap in a line."""
        scale = np.log if self.log else np.asarray
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = scale(self.low), scale(self.high)
            share = (scale(np.asarray(values, dtype=float)) - low) / (high - low)
        positions = np.rint(SPAN * np.clip(share, -50, 50)).ravel().tolist()
        return [int(position) if position == position else None for position in positions]

    def describe(self) -> dict[str, Any]:
        ticks = _round_values(self.low, self.high, self.log) if self.ticks is None else self.ticks
        if not isinstance(ticks, Mapping):
            ticks = {tick: f"{tick:z,.10g}".replace("-", "−") for tick in ticks}
        return {"label": self.label, "at": self.place(list(ticks)), "ticks": list(ticks.values())}


@cache
def _round_values(low: float, high: float, log: bool) -> Sequence[float]:
    if not log:
        values = np.round(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high), 12)
    else:
        first, last = np.floor(np.log10(low)), np.ceil(np.log10(high))
        powers = 10.0 ** np.arange(first, last + 1, np.ceil((last - first) / 6))
        values = np.outer(powers, [1, 2, 5] if high / low < 150 else [1]).ravel()
    return [float(value) for value in values if low <= value <= high]


class Panel:
    """Two axes and the marks drawn on them, in order. A mark with a `label` enters the legend.

    Coordinates are in the data's units; a single number stands for all rows.
    """

    def __init__(self, x: Axis, y: Axis, title: str = "") -> None:
        self.x, self.y, self.title = x, y, title
        self.marks: list[dict[str, Any]] = []

    def _add(self, kind: str, style: dict[str, Any], **coordinates: ArrayLike) -> None:
        arrays = np.broadcast_arrays(*(np.asarray(values, dtype=float) for values in coordinates.values()))
        placed = {
            name: (self.x if name.startswith("x") else self.y).place(values)
            for name, values in zip(coordinates, arrays, strict=True)
        }
        self.marks.append({"style": {"kind": kind, **style}, **placed})

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = BLUE,
        label: str = "",
        size: float = 4,
        alpha: float = 1,
    ) -> None:
        """Dots with a radius of `size` pixels."""
        self._add("points", {"colour": colour, "label": label, "width": 2 * size, "alpha": alpha}, x=x, y=y)

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = ORANGE,
        label: str = "",
        dashed: bool = False,
        width: float = 2.5,
    ) -> None:
        """A line through the points."""
        self._add("line", {"colour": colour, "label": label, "dashed": dashed, "width": width}, x=x, y=y)

    def segments(
        self,
        x: ArrayLike,
        y: ArrayLike,
        x2: ArrayLike,
        y2: ArrayLike,
        colour: str = GREY,
        label: str = "",
        dashed: bool = False,
        width: float = 1.5,
    ) -> None:
        """Separate strokes from (x, y) to (x2, y2): residuals, guides or, when wide, bars."""
        style = {"colour": colour, "label": label, "dashed": dashed, "width": width}
        self._add("segments", style, x=x, y=y, x2=x2, y2=y2)

    def band(
        self,
        x: ArrayLike,
        y: ArrayLike,
        y2: ArrayLike,
        colour: str = GREY,
        label: str = "",
        alpha: float = 0.2,
    ) -> None:
        """The area between the curves y and y2."""
        self._add("band", {"colour": colour, "label": label, "alpha": alpha}, x=x, y=y, y2=y2)

    def squares(self, x: ArrayLike, y: ArrayLike, y2: ArrayLike, colour: str = ORANGE, label: str = "") -> None:
        """Squares on the screen, each with one side from (x, y) to (x, y2)."""
        self._add("squares", {"colour": colour, "label": label, "alpha": 0.14}, x=x, y=y, y2=y2)

    def text(self, x: float, y: float, text: str, colour: str = INK, anchor: str = "start") -> None:
        """Words whose "start", "middle" or "end" is at (x, y)."""
        self._add("text", {"colour": colour, "text": text, "anchor": anchor}, x=x, y=y)

    def handle(self, x: float, y: float, *controls: str, colour: str = ORANGE) -> None:
        """A grip to drag. The named controls take the values that bring it nearest to the pointer."""
        self._add("handle", {"colour": colour, "controls": controls}, x=x, y=y)

    def describe(self) -> dict[str, Any]:
        return {"title": self.title, "x": self.x.describe(), "y": self.y.describe(), "marks": self.marks}
