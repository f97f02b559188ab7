"""What the chapters show: figures, interactive figures, quizzes and numbers in prose.

Importing this package gives matplotlib the course's style. Everything here is plain HTML,
so it looks the same on the site and in JupyterLab.
"""

from course_lib.figures.controls import Choice, Frame, Slider, interactive
from course_lib.figures.notices import stand_in
from course_lib.figures.numbers import num, pct, usd
from course_lib.figures.panels import Axis, Panel
from course_lib.figures.plots import BLUE, GOLD, GREEN, GREY, INK, ORANGE, PURPLE, SKY, shades, show
from course_lib.figures.quizzes import Question, quiz

__all__ = [
    "BLUE",
    "GOLD",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PURPLE",
    "SKY",
    "Axis",
    "Choice",
    "Frame",
    "Panel",
    "Question",
    "Slider",
    "interactive",
    "num",
    "pct",
    "quiz",
    "shades",
    "show",
    "stand_in",
    "usd",
]
