"""The course's matplotlib style, and how a figure is shown."""

import base64
import html
import io

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.colors import to_hex

from course_lib.figures.markup import Display, caption, styled

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
GOLD = "#e69f00"
SKY = "#56b4e9"
INK = "#22262b"
GREY = "#858b93"

PIXELS_PER_INCH = 100

mpl.rcParams.update(
    {
        # Large type on a small figure stays legible when a phone shrinks it.
        "figure.figsize": (6.2, 3.8),
        "font.size": 12,
        "figure.constrained_layout.use": True,
        "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, GOLD, SKY, INK]),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.labelcolor": INK,
        "axes.titlesize": 12,
        "axes.titlelocation": "left",
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e8eaed",
        "text.color": INK,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "xtick.labelsize": 11,
        "ytick.labelsize": 11,
        "lines.linewidth": 2,
        "lines.markersize": 5.5,
        "scatter.edgecolors": "none",
        "legend.fontsize": 11,
        # Without an edge, the marks of a legend inside the axes pass for data.
        "legend.edgecolor": "#c9cdd2",
        "legend.framealpha": 0.85,
    }
)


def shades(count: int) -> list[str]:
    """Colours for `count` ordered levels, from purple through blue to green. Yellow would fade into the page."""
    return [to_hex(colour) for colour in mpl.colormaps["viridis"](np.linspace(0.05, 0.72, count))]


def show(title: str, *, alt: str) -> Display:
    """The current matplotlib figure, as the last line of a cell.

    `title` states the figure's point. `alt` describes it for a reader who cannot see it.
    """
    import matplotlib.pyplot as plt

    heading = caption(title, alt)
    if not plt.get_fignums():
        raise ValueError("There is no figure to show: draw it in the same cell, before show().")
    figure, image = plt.gcf(), io.BytesIO()
    # Twice the displayed size is sharp on any screen, and WebP keeps a scatter of 54,000 points small.
    # Its default method, 4, takes a third longer over a plain figure, to save 5% of the bytes.
    figure.savefig(image, format="webp", dpi=2 * PIXELS_PER_INCH, pil_kwargs={"quality": 85, "method": 2})
    width, height = (round(PIXELS_PER_INCH * inches) for inches in figure.get_size_inches())
    plt.close(figure)
    body = (
        f'<figure class="course-figure">{heading}<img class="course-picture" alt="{html.escape(alt)}" '
        f'width="{width}" height="{height}" '
        f'src="data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"></figure>'
    )
    return Display(styled(body, "figure"), f"Figure: {title}")
