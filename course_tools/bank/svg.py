"""A plot as SVG. Matplotlib takes a hundred times as long, and the bank has hundreds to draw."""

from html import escape

import numpy as np

from course_lib.figures import GREY, INK, Axis
from course_lib.figures.panels import SPAN
from course_lib.problems.exhibits import Chart, Mark, Plot

FONT = 14
_LETTER = 0.56 * FONT  # a generous mean width
_FAMILY = "Helvetica,Arial,'Liberation Sans','DejaVu Sans','Libertinus Serif',sans-serif"


def pictures(plot: Plot) -> list[tuple[str, int, int]]:
    """Each chart with its width and height. They are apart, so that a phone can stack them."""
    size = (460, 290) if len(plot.charts) == 1 else (330, 250)
    return [_chart(chart, *size) for chart in plot.charts]


def _axis(chart: Chart, name: str) -> Axis:
    limits, ticks, log = (getattr(chart, name + option) for option in ("lim", "ticks", "log"))
    if limits is None:
        rows = [getattr(mark, f"{name}s").ravel() for mark in chart.marks]
        values = np.concatenate([*rows, [] if ticks is None else list(ticks)])
        values = np.log(values) if log else values
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        room = 0.06 * (high - low) or 0.5
        stands = name == "y" and low == 0 and any(mark.kind == "bars" for mark in chart.marks)
        is_named = name == "y" and any(mark.kind == "text" for mark in chart.marks)
        limits = (low - room * (not stands), high + room * (2.2 if is_named else 1))
        limits = np.exp(limits) if log else limits
    return Axis(getattr(chart, name), float(limits[0]), float(limits[1]), log, ticks)


def _words(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(text)}</text>'


def _chart(chart: Chart, width: int, height: int) -> tuple[str, int, int]:
    across, up = _axis(chart, "x"), _axis(chart, "y")
    x_ticks, y_ticks = (
        [(at, str(text)) for at, text in zip(d["at"], d["ticks"], strict=True) if 0 <= at <= SPAN]
        for d in (across.describe(), up.describe())
    )
    left = 12 + 20 * bool(chart.y) + round(_LETTER * max((len(text) for _, text in y_ticks), default=0))
    right, top, bottom = width - 16, 26 if chart.title else 10, height - (46 if chart.x else 26)
    if chart.xticks is None and sum(_LETTER * len(text) + 10 for _, text in x_ticks) > right - left:
        x_ticks = x_ticks[::2]

    def to_x(at: object) -> np.ndarray:
        return left + np.asarray(at, dtype=float) * (right - left) / SPAN

    def to_y(at: object) -> np.ndarray:
        return bottom - np.asarray(at, dtype=float) * (bottom - top) / SPAN

    grid = "".join(f"M{to_x(at):.1f} {top}V{bottom}" for at, _ in x_ticks)
    grid += "".join(f"M{left} {to_y(at):.1f}H{right}" for at, _ in y_ticks)
    body = [
        f'<path d="{grid}" stroke="#dfe2e6"/><path d="M{left} {top}V{bottom}H{right}" stroke="{GREY}" fill="none"/>'
    ]
    body += [_words(float(to_x(at)), bottom + 18, text) for at, text in x_ticks]
    body += [_words(left - 6, float(to_y(at)) + 5, text, "end") for at, text in y_ticks]
    body.append(_words((left + right) / 2, height - 7, chart.x, more=_fitted(chart.x, right - left + 24)))
    middle = min(max((top + bottom) / 2, _LETTER * len(chart.y) / 2), height / 2)
    body.append(_words(-middle, 15, chart.y, more=' transform="rotate(-90)"' + _fitted(chart.y, height)))
    body.append(_words(left, 16, chart.title, "start", ' font-weight="bold"' + _fitted(chart.title, width - left)))
    body.append(f'<clipPath id="c"><path d="M{left} {top}H{right}V{bottom}H{left}z"/></clipPath>')
    for mark in chart.marks:
        xs = [to_x(across.place(row)) for row in mark.xs] or [np.array([left]), np.array([right])]
        ys = [to_y(up.place(row)) for row in mark.ys] or [np.array([top]), np.array([bottom])]
        shape = _mark(mark, xs, ys)
        body.append(f'<g clip-path="url(#c)">{shape}</g>' if mark.kind in ("line", "band") else shape)

    x, y = float(width), height - 6
    for label, mark in {mark.label: mark for mark in chart.marks if mark.label}.items():
        room = 44 + _LETTER * len(label)
        if x + room > width + 14:
            x, y = max(0.0, min(left, width - room)), y + 20
        body += [_sample(mark, x, y - 5), _words(x + 30, y, label, "start")]
        x += room
    height = max(height, y + 8) if y > height else height
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    look = f' font-family="{_FAMILY}" font-size="{FONT}" fill="{INK}"><rect width="100%" height="100%" fill="#fff"/>'
    return f"{head}{look}{''.join(body)}</svg>", width, height


def _fitted(text: str, room: float) -> str:
    """Smaller type for a label that would not fit."""
    return f' font-size="{FONT * room / (_LETTER * len(text)):.1f}"' if _LETTER * len(text) > room else ""


def _sample(mark: Mark, x: float, y: float) -> str:
    """A mark as the legend shows it."""
    if mark.kind == "points":
        return _mark(mark, [np.array([x + 16])], [np.array([y])])
    kind, half = ("bars", 6) if mark.kind in ("bars", "band") else ("segments", 0)
    sample = _mark(
        Mark(kind, mark.xs, mark.ys, mark.colour, style=mark.style),
        [np.array([x]), np.array([x + 24])],
        [np.array([y - half]), np.array([y + half])],
    )
    return f'<g opacity=".3">{sample}</g>' if mark.kind == "band" else sample


def _mark(mark: Mark, xs: list[np.ndarray], ys: list[np.ndarray]) -> str:
    def path(pattern: str, *rows: np.ndarray) -> str:
        return "".join(pattern.format(*(f"{v:.1f}".removesuffix(".0") for v in at)) for at in zip(*rows, strict=True))

    colour = escape(mark.colour)
    if mark.kind == "text":
        halo = f' fill="{colour}" font-weight="bold" stroke="#fff" stroke-width="3" paint-order="stroke"'
        return _words(xs[0][0], ys[0][0] - 9, mark.style, more=halo)
    if mark.kind == "points":
        r, opacity = (4, 0.9) if len(xs[0]) <= 60 else (3, 0.7) if len(xs[0]) <= 250 else (2, 0.55)
        if mark.style == "dot":
            look = f'stroke="{colour}" stroke-width="{2 * r}" stroke-linecap="round" opacity="{opacity}"'
            return f'<path d="{path("M{} {}h.1", xs[0], ys[0])}" {look}/>'
        outline = {
            "ring": f"m-{r} 0a{r} {r} 0 1 0 0-.1z",
            "square": f"m-{r - 1}-{r - 1}h{2 * r - 2}v{2 * r - 2}h-{2 * r - 2}z",
            "triangle": f"m0-{r}l{r} {2 * r - 1}h-{2 * r}z",
        }[mark.style]
        look = f'fill="{"none" if mark.style == "ring" else colour}" stroke="{colour}" stroke-width="1.5"'
        return f'<path d="{path("M{} {}" + outline, xs[0], ys[0])}" {look} opacity="{opacity}"/>'
    if mark.kind == "bars":
        return f'<path d="{path("M{0} {2}H{1}V{3}H{0}z", *xs, *ys)}" fill="{colour}" stroke="#fff" stroke-width=".6"/>'
    if mark.kind == "band":
        outline = path("{} {} ", np.r_[xs[0], xs[0][::-1]], np.r_[ys[0], ys[1][::-1]])
        return f'<path d="M{outline}z" fill="{colour}" opacity=".25"/>'
    if mark.kind == "line":
        strokes = "M" + path("{} {} ", xs[0], ys[0])
    else:
        strokes = path("M{} {}L{} {}", xs[0], ys[0], xs[-1], ys[-1])
    look = f'stroke-width="{2.2 if mark.kind == "line" else 1.6}"' + ' stroke-dasharray="6 4"' * bool(mark.style)
    return f'<path d="{strokes}" fill="none" stroke="{colour}" stroke-linejoin="round" {look}/>'
