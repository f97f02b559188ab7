"""The term at a glance: grades/term.csv, and a page on who is behind and which questions did not work."""

import statistics
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from course_tools.grading.publish import pages
from course_tools.grading.store.results import Result, Results
from course_tools.term import tables

MISSING, EXCUSED, WAITING, NOT_DUE = "missing", "excused", "waiting", "not due"
# Shares of the points, or of the class.
_BEHIND, _DROP, _TOO_HARD, _TOO_EASY = 0.5, 0.25, 0.4, 0.95
_UNRELATED, _FEWEST = 0.1, 10


@dataclass
class Row:
    student: str
    name: str
    # By assignment: the score, or a word.
    cells: dict[str, float | str] = field(default_factory=dict)
    # By assignment, for those that count so far: the share of the points, and the weight.
    shares: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def so_far(self) -> float | None:
        """In percent. Missing work counts as 0; excused and unfinished work does not count."""
        weights = sum(weight for _, weight in self.shares.values())
        return (
            round(100 * sum(share * weight for share, weight in self.shares.values()) / weights, 2) if weights else None
        )


class Term:
    def __init__(self, graded: list[Results], others: list[str]) -> None:
        """`others` are the released assignments for which nothing is handed in yet."""
        self.graded, self.names = graded, sorted([*(each.assignment.name for each in graded), *others])
        self.weights = {each.assignment.name: each.rules.weight for each in graded}
        by_person = [{each.person or each.student: each for each in results.all} for results in graded]
        names = {person: each.name for found in by_person for person, each in found.items()}
        self.rows = [Row(person, name) for person, name in sorted(names.items())]
        now = datetime.now(UTC)
        for results, found in zip(graded, by_person, strict=True):
            for row in self.rows:
                result, name = found.get(row.student) or results.absent(row.student), results.assignment.name
                cell = row.cells[name] = _cell(result, now)
                if result.max_score and (cell == MISSING or not isinstance(cell, str)):
                    row.shares[name] = (result.score or 0) / result.max_score, results.rules.weight

    def total(self, row: Row) -> float | str | None:
        return (
            WAITING if any(cell == WAITING and self.weights[name] for name, cell in row.cells.items()) else row.so_far
        )

    def table(self) -> bytes:
        rows = [[row.student, row.name, *map(row.cells.get, self.names), self.total(row)] for row in self.rows]
        return tables.write([["student", "name", *self.names, "total"], *rows])

    def page(self) -> bytes:
        behind = [(row, reasons) for row in self.rows if (reasons := _why_behind(row, self._in_order()))]
        totals = [row.so_far for row in self.rows if row.so_far is not None]
        return pages.render(
            "term.html",
            term=self,
            behind=sorted(behind, key=lambda each: each[0].so_far or 0),
            median=round(statistics.median(totals), 1) if totals else None,
            waiting=sum(cell == WAITING for row in self.rows for cell in row.cells.values()),
            questions=[question for results in self.graded for question in self._questions(results)],
            thresholds={
                "behind": _BEHIND,
                "drop": _DROP,
                "hard": _TOO_HARD,
                "easy": _TOO_EASY,
                "unrelated": _UNRELATED,
                "fewest": _FEWEST,
            },
        )

    def _in_order(self) -> list[str]:
        dates = {each.assignment.name: each.rules.due for each in self.graded if each.rules.due}
        return sorted(dates, key=dates.__getitem__) if len(dates) == len(self.graded) else list(self.weights)

    def _questions(self, results: Results) -> list[dict[str, Any]]:
        scored = list({each.filed: each for each in results.all if each.record.scored}.values())
        found = []
        for name, slot in results.assignment.questions.items():
            known = [
                (earned, (each.earned or 0) - earned)
                for each in scored
                if (earned := each.points[name].earned) is not None
            ]
            if not slot.points or not known or 2 * len(known) < len(scored):
                continue
            own, rest = zip(*known, strict=True)
            mean, full = statistics.fmean(own) / slot.points, sum(each >= slot.points for each in own) / len(own)
            link = statistics.correlation(own, rest) if len(set(own)) > 1 and len(set(rest)) > 1 else None
            findings = {
                "too hard": mean < _TOO_HARD,
                "nearly all got it": full >= _TOO_EASY,
                "unrelated to the rest": link is not None and link < _UNRELATED,
            }
            finding = next((text for text, holds in findings.items() if holds and len(own) >= _FEWEST), "")
            found.append(
                {
                    "assignment": results.assignment.name,
                    "heading": slot.heading,
                    "mean": mean,
                    "full": full,
                    "link": link,
                    "finding": finding,
                }
            )
        return found


def _cell(result: Result, now: datetime) -> float | str:
    if result.excused:
        return EXCUSED
    if not result.filed:
        return NOT_DUE if result.due and result.due > now else MISSING
    return (result.score or 0.0) if result.is_final else WAITING


def _why_behind(row: Row, order: list[str]) -> list[str]:
    reasons = []
    if missing := [name for name in order if row.cells[name] == MISSING]:
        reasons.append(f"Missing: {', '.join(missing)}.")
    if row.so_far is not None and row.so_far < 100 * _BEHIND:
        reasons.append("Under half of the points.")
    shares = [row.shares[name][0] for name in order if name in row.shares and name not in missing]
    if (
        len(shares) > 2
        and (earlier := statistics.fmean(shares[:-2])) - (lately := statistics.fmean(shares[-2:])) >= _DROP
    ):
        reasons.append(f"Down from {earlier:.0%} to {lately:.0%} in the last two.")
    return reasons
