"""What a question shows besides text. Each is only data, which is cheap to make and check, until it is shown."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from course_lib.figures.numbers import num
from course_lib.figures.plots import BLUE, GREY, INK, ORANGE

SIMULATED = "Simulated data"
SHAPES = ("dot", "ring", "square", "triangle")
MAX_POINTS = 1200
Ticks = Sequence[float] | Mapping[float, str] | None


class Exhibit:
    source = ""

    def content(self) -> object:
        """What it shows, in a form that can be compared."""
        raise NotImplementedError


@dataclass
class Mark:
    """`xs` and `ys` have a row for each coordinate, and none where the mark spans the chart."""

    kind: str
    xs: np.ndarray
    ys: np.ndarray
    colour: str
    label: str = ""
    style: Any = None


@dataclass
class Chart:
    """Two labelled axes, which fit the marks unless `xlim` or `ylim` is given. Each method returns the chart.

    Ticks are values, or a mapping from values to words. A mark with a `label` enters the legend.
    """

    x: str
    y: str
    _: KW_ONLY
    title: str = ""
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    xticks: Ticks = None
    yticks: Ticks = None
    xlog: bool = False
    ylog: bool = False
    marks: list[Mark] = field(default_factory=list)

    def _add(self, kind: str, xs: list[ArrayLike], ys: list[ArrayLike], *look: Any) -> Self:
        rows = np.array(np.broadcast_arrays(*(np.asarray(each, dtype=float).ravel() for each in (*xs, *ys))))
        if not rows.size or not np.isfinite(rows).all():
            raise ValueError(f"the chart's {kind} must have at least one position, and all must be finite.")
        self.marks.append(Mark(kind, rows[: len(xs)], rows[len(xs) :], *look))
        return self

    def points(self, x: ArrayLike, y: ArrayLike, colour: str = BLUE, label: str = "", shape: str = "dot") -> Self:
        if shape not in SHAPES:
            raise ValueError(f"a point's shape must be one of {', '.join(SHAPES)}.")
        return self._add("points", [x], [y], colour, label, shape)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str = ORANGE, label: str = "", dashed: bool = False) -> Self:
        return self._add("line", [x], [y], colour, label, dashed)

    def hline(self, y: float, colour: str = GREY, label: str = "", dashed: bool = False) -> Self:
        return self._add("hline", [], [y], colour, label, dashed)

    def vline(self, x: float, colour: str = GREY, label: str = "", dashed: bool = False) -> Self:
        return self._add("vline", [x], [], colour, label, dashed)

    def segments(
        self,
        x: ArrayLike,
        y: ArrayLike,
        x2: ArrayLike,
        y2: ArrayLike,
        colour: str = GREY,
        label: str = "",
        dashed: bool = False,
    ) -> Self:
        """Strokes from (x, y) to (x2, y2): residuals, or intervals."""
        return self._add("segments", [x, x2], [y, y2], colour, label, dashed)

    def bars(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = BLUE,
        label: str = "",
        width: float = 0.8,
        base: ArrayLike = 0,
    ) -> Self:
        """Upright bars from `base` to y, centred on x. `width` is in the units of x."""
        centre = np.asarray(x, dtype=float)
        return self._add("bars", [centre - width / 2, centre + width / 2], [base, y], colour, label)

    def histogram(self, values: ArrayLike, bins: int = 20, colour: str = BLUE, label: str = "") -> Self:
        counts, edges = np.histogram(np.asarray(values, dtype=float), bins)
        return self._add("bars", [edges[:-1], edges[1:]], [0, counts], colour, label)

    def band(self, x: ArrayLike, y: ArrayLike, y2: ArrayLike, colour: str = GREY, label: str = "") -> Self:
        """The area between two curves."""
        return self._add("band", [x], [y, y2], colour, label)

    def text(self, x: float, y: float, text: str, colour: str = INK) -> Self:
        """A short name, set just above the point (x, y)."""
        return self._add("text", [x], [y], colour, "", str(text))

    def flaws(self) -> Iterator[str]:
        for mark in self.marks:
            for values, limits, log in ((mark.xs, self.xlim, self.xlog), (mark.ys, self.ylim, self.ylog)):
                if log and (values <= 0).any():
                    yield "a mark is not above 0 on a log scale"
                # A curve may leave the chart, but nothing that a reader would count or look for.
                is_cut = limits and ((values < limits[0]) | (values > limits[1])).any()
                if is_cut and mark.kind not in ("line", "band"):
                    yield f"{mark.kind} outside the chart's limits"


class Plot(Exhibit):
    """One to four charts. `shows` maps each thing that the question relies on to whether these data show it."""

    def __init__(self, *charts: Chart, alt: str, shows: Mapping[str, object], source: str = SIMULATED) -> None:
        self.charts, self.alt, self.shows, self.source = charts, alt, shows, source
        if not 1 <= len(charts) <= 4 or not all(isinstance(chart, Chart) and chart.marks for chart in charts):
            raise ValueError("a Plot takes one to four charts, each with something drawn on it.")
        if not alt.strip() or not all(chart.x.strip() or chart.y.strip() for chart in charts):
            raise ValueError("a Plot needs alt text, and labels on its axes.")
        if not shows or not all(isinstance(holds, bool | np.bool_) for holds in shows.values()):
            raise ValueError('`shows` must map claims to True or False, as in {"an arch": bend(x, y) < -4}.')
        if sum(max(mark.xs.shape[1], mark.ys.shape[1]) for chart in charts for mark in chart.marks) > MAX_POINTS:
            raise ValueError(f"a Plot may have {MAX_POINTS:,} points, to keep pages small.")

    def flaws(self) -> Iterator[str]:
        yield from (f"the plot does not show: {claim}" for claim, holds in self.shows.items() if not holds)
        for chart in self.charts:
            yield from chart.flaws()

    def content(self) -> object:
        return tuple((mark.xs.tobytes(), mark.ys.tobytes()) for chart in self.charts for mark in chart.marks)


class Printed(Exhibit):
    """What the computer prints: a fit's summary, a frame rounded to `digits`, or any text.

    `without` drops the lines that start with these words. `hide` puts a question mark in a frame's cells,
    each named (row, column), or in the place of these pieces of a text.
    """

    def __init__(
        self,
        output: Any,
        *,
        digits: int = 3,
        without: Iterable[str] = (),
        hide: Iterable[Any] = (),
        source: str = SIMULATED,
    ) -> None:
        self.source = source
        if hasattr(output, "to_frame"):
            output = output.to_frame(output.name or "")
        text = _frame_text(output, digits, set(hide)) if hasattr(output, "columns") else _hidden(str(output), hide)
        starts = (without,) if isinstance(without, str) else tuple(without)
        kept = [line.rstrip() for line in text.splitlines() if not line.startswith(starts)]
        self.text = re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip("\n")
        if max(map(len, kept)) > 88:
            raise ValueError("a printed line may have 88 characters, to fit on paper.")

    def content(self) -> object:
        return self.text


def _hidden(text: str, pieces: Iterable[str]) -> str:
    for piece in pieces:
        if piece not in text:
            raise ValueError(f"{piece!r} cannot be hidden, since it is not in the printed text.")
        text = text.replace(piece, "?".rjust(len(piece)))
    return text


def _frame_text(frame: Any, digits: int, hide: set[Any]) -> str:
    """Laid out as pandas would, which takes ten times as long."""
    if unknown := hide - {(row, column) for row in frame.index for column in frame.columns}:
        raise ValueError(f"{unknown.pop()} cannot be hidden, since it is no (row, column) of the frame.")
    columns, rows = [["", *map(str, frame.index)]], frame.to_numpy(dtype=object)
    # The tables of anova and drop1 show a blank where other frames show NaN.
    gap = "NaN" if (rows != rows).any() and "NaN" in str(frame) else ""
    for name, values in zip(frame.columns, rows.T, strict=True):
        is_whole = name != "p" and all(isinstance(v, str) or v != v or float(v).is_integer() for v in values)
        cells = [v if isinstance(v, str) else gap if v != v else f"{v:z.{0 if is_whole else digits}f}" for v in values]
        columns.append(
            [str(name), *("?" if (row, name) in hide else c for row, c in zip(frame.index, cells, strict=True))]
        )
    first, *widths = (max(map(len, column)) for column in columns)
    lines = zip(*columns, strict=True)
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)


class Table(Exhibit):
    """A small table, from headings to columns. Floats get `digits` decimals: one number, or one for each heading."""

    def __init__(
        self, columns: Mapping[str, Iterable[Any]], *, digits: int | Mapping[str, int] = 2, source: str = SIMULATED
    ) -> None:
        def cell(value: Any, heading: str) -> str:
            if not isinstance(value, float | np.floating):
                return str(value).replace("-", "−") if isinstance(value, int | np.integer) else str(value)
            return num(float(value), digits if isinstance(digits, int) else digits.get(heading, 2))

        self.headings, self.source = list(columns), source
        self.rows = list(zip(*([cell(value, name) for value in columns[name]] for name in self.headings), strict=True))

    def content(self) -> object:
        return (*self.headings, *self.rows)


class Code(Exhibit):
    """Lines of Python to read."""

    def __init__(self, text: str) -> None:
        self.text = textwrap.dedent(text).strip("\n")

    def content(self) -> object:
        return self.text
