"""The instructor's report: how the class did, and what to teach again."""

import math
import statistics
from collections import Counter
from typing import Any

from course_lib._scoring.assignment import Assignment
from course_lib.checks.failure import NOT_ANSWERED
from course_tools.grading.publish import pages
from course_tools.grading.publish.copying import Copies
from course_tools.grading.store.results import Result, Results

_MOST_BARS = 25
_MOST_MISTAKES = 10


def page(results: Results, copies: Copies) -> bytes:
    task, found = results.assignment, [result for result in results.all if result.filed]
    scored = [result for result in found if result.record.scored]
    scores = [result.score for result in found if result.score is not None]
    mistakes = Counter(
        (task.questions[name].heading, points.hint)
        for result in scored
        for name, points in result.points.items()
        if points.hint not in ("", NOT_ANSWERED) and points.earned != points.possible
    )
    return pages.render(
        "report.html",
        task=task,
        copies=copies,
        results=found,
        absent=[result for result in results.all if not result.filed],
        most=(most := sum(slot.points for slot in task.questions.values())),
        scored=len(scored),
        median=statistics.median(scores) if scores else None,
        bars=_histogram(scores, most),
        questions=[_question(task, name, scored) for name in task.questions],
        mistakes=mistakes.most_common(_MOST_MISTAKES),
    )


def _histogram(scores: list[float], most: float) -> list[tuple[str, int]]:
    width = max(math.ceil(most / _MOST_BARS), 1)
    counts = Counter(int(min(score, most) // width) for score in scores)
    return [(str(bar * width), counts[bar]) for bar in range(int(most // width) + 1)]


def _question(task: Assignment, name: str, scored: list[Result]) -> dict[str, Any]:
    every = [result.points[name] for result in scored]
    known = [points for points in every if points.earned is not None]
    slot = task.questions[name]
    return {
        "heading": slot.heading,
        "waiting": len(every) - len(known),
        "blank": sum(points.hint == NOT_ANSWERED for points in every),
        "full": sum((points.earned or 0) >= points.possible for points in known) / len(known) if known else None,
        "mean": round(statistics.mean(points.earned or 0 for points in known), 1) if known else None,
        "possible": slot.points,
    }
