"""A panel as a still picture, which stands in where the script of an interactive figure may not run."""

import base64
from html import escape
from typing import Any

from course_lib.figures.panels import SPAN, Panel
from course_lib.figures.plots import GREY, INK

HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 300, 72, 26, 16, 44


def picture(panel: Panel, width: int, alt: str) -> str:
    """An <img>, since an untrusted notebook drops an <svg>."""
    w, h = width - LEFT - RIGHT, HEIGHT - TOP - BOTTOM
    x, y = panel.x.describe(), panel.y.describe()
    labels = {mark["style"]["label"]: mark["style"]["colour"] for mark in panel.marks if mark["style"].get("label")}
    parts = [f'<path d="M0 0V{h}H{w}" stroke="{GREY}" fill="none"/>', _text(-LEFT, -10, panel.title, "start")]
    parts += [_text(at * w / SPAN, h + 17, tick) for at, tick in zip(x["at"], x["ticks"], strict=True)]
    parts += [_text(-6, h - at * h / SPAN + 4, tick, "end") for at, tick in zip(y["at"], y["ticks"], strict=True)]
    parts += [
        _text(w / 2, h + 37, x["label"]),
        f'<g transform="rotate(-90)">{_text(-h / 2, 14 - LEFT, y["label"])}</g>',
    ]
    parts += [f'<svg width="{w}" height="{h}">', *(_mark(mark, w, h) for mark in panel.marks), "</svg>"]
    parts += [_text(0, h + 58 + 16 * k, f"■ {label}", "start", hue) for k, (label, hue) in enumerate(labels.items())]
    height = HEIGHT + 4 + 16 * len(labels)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        f'font-size="13"><rect width="100%" height="100%" fill="#fff"/>'
        f'<g transform="translate({LEFT} {TOP})">{"".join(parts)}</g></svg>'
    )
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<img alt="{escape(alt)}" width="{width}" src="{source}">'


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def _mark(mark: dict[str, Any], w: int, h: int) -> str:
    style, kind = mark["style"], mark["style"]["kind"]
    columns = zip(mark["x"], mark["y"], mark.get("x2", mark["x"]), mark.get("y2", mark["y"]), strict=True)
    rows = {
        k: (round(x * w / SPAN), round(h - y * h / SPAN), round(x2 * w / SPAN), round(h - y2 * h / SPAN))
        for k, (x, y, x2, y2) in enumerate(columns)
        if None not in (x, y, x2, y2)
    }
    if kind == "handle" or not rows:
        return ""
    if kind == "text":
        return _text(*rows[0][:2], style["text"], style["anchor"], style["colour"])
    outline = {"points": "M{x} {y}h.01", "segments": "M{x} {y}L{x2} {y2}", "squares": "M{x} {y}V{y2}h{side}V{y}z"}
    path = "".join(
        outline.get(kind, "L{x} {y}" if k - 1 in rows else "M{x} {y}").format(x=x, y=y, x2=x2, y2=y2, side=y - y2)
        for k, (x, y, x2, y2) in rows.items()
    )
    path += "".join(f"L{x} {y2}" for x, _, _, y2 in reversed(rows.values())) if kind == "band" else ""
    paint = f'fill="none" stroke-width="{style["width"]}" stroke' if "width" in style else "fill"
    more = ' stroke-linecap="round"' * (kind == "points") + ' stroke-dasharray="6 4"' * style.get("dashed", False)
    return f'<path d="{path}" {paint}="{style["colour"]}" opacity="{style.get("alpha", 1)}"{more}/>'
