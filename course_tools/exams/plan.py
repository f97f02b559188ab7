"""Which problems an exam asks, and which variant of each goes into each version.

Every version has the same problems in the same order, for the same points. That is what makes them equally hard.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from course_lib._files import digest
from course_lib.problems import Problem
from course_lib.problems.kinds import Variant
from course_tools.bank.chapters import Chapter
from course_tools.bank.practice import public_variants
from course_tools.project import CourseError
from course_tools.term.settings import suggest

_TRIES = 30
# The wanted mix of kinds, of levels, and of questions with and without a plot or a summary to read.
_SHARES = {"number": 0.5, "choice": 0.35, "written": 0.15}
_SHARES |= {"recall": 0.15, "apply": 0.3, "interpret": 0.3, "transfer": 0.25}
_SHARES |= {"reading": 0.45, "text": 0.55}


@dataclass(frozen=True)
class Entry:
    chapter: Chapter
    problem: Problem

    @property
    def name(self) -> str:
        return f"{self.chapter.name if self.chapter.number is None else self.chapter.number}/{self.problem.name}"


@dataclass(frozen=True)
class Question:
    """A problem, with a variant for each version. `public` counts those that the site shows too."""

    entry: Entry
    variants: list[Variant]
    public: int

    @property
    def worth(self) -> int:
        return self.variants[0].worth


@dataclass(frozen=True)
class Exam:
    title: str
    questions: list[Question]

    @property
    def versions(self) -> range:
        return range(len(self.questions[0].variants))

    @property
    def worth(self) -> int:
        return sum(question.worth for question in self.questions)


def named(entries: list[Entry], names: list[str]) -> list[Entry]:
    """Each name is a function's, after its chapter if need be, as in 22/f_by_hand."""
    found = []
    for name in (name for listed in names for name in listed.replace(",", " ").split()):
        matches = [entry for entry in entries if name.lstrip("0") in (entry.name, entry.problem.name)]
        if not matches:
            close = suggest(name, [entry.name for entry in entries])
            raise CourseError(f"The chosen chapters have no problem `{name}`: {close}")
        if len(matches) > 1:
            raise CourseError(f"Several problems are named {name}: write {' or '.join(m.name for m in matches)}.")
        found += matches
    return list(dict.fromkeys(found))


def plan(title: str, seed: int, entries: list[Entry], included: list[Entry], count: int, versions: int) -> Exam:
    """Another title gives another exam. More versions leave the first ones as they are."""
    secret = int(digest("exam", seed, title), 16)
    chosen = _choose(entries, included, count, np.random.default_rng(secret))
    return Exam(title, [_question(entry, secret, versions) for entry in entries if entry in chosen])


def _choose(entries: list[Entry], included: list[Entry], count: int, rng: np.random.Generator) -> list[Entry]:
    """Spread evenly over the chapters, and within that as near as may be to the wanted mix."""
    samples = {entry: entry.chapter.draw(entry.problem, 0) for entry in entries}
    traits = {e: (samples[e].kind, e.problem.level, "reading" if samples[e].is_reading else "text") for e in entries}
    chapters = list(dict.fromkeys(entry.chapter for entry in entries))
    # With fewer questions than chapters, one chapter from each stretch of the book comes first.
    stretches = np.array_split(np.arange(len(chapters)), min(count, len(chapters)))
    first = {chapters[rng.choice(stretch)] for stretch in stretches}
    luck = dict(zip(entries, rng.random(len(entries)), strict=True))
    chosen = list(included)
    while len(chosen) < count:
        used, mix = Counter(e.chapter for e in chosen), Counter(trait for e in chosen for trait in traits[e])
        ranks = {
            e: (
                used[e.chapter],
                e.chapter not in first,
                sum(mix[trait] - _SHARES[trait] * (len(chosen) + 1) for trait in traits[e]) + luck[e],
            )
            for e in entries
            if e not in chosen
        }
        chosen.append(min(ranks, key=ranks.__getitem__))
    return chosen


def _question(entry: Entry, secret: int, versions: int) -> Question:
    """A variant is new if it can be: not on the site, in no other version, and with another answer than the last."""
    public = set(public_variants(entry.chapter, entry.problem))
    variants: list[Variant] = []
    for version in range(versions):
        tried = []
        for attempt in range(_TRIES):
            variant = entry.chapter.draw(entry.problem, secret, version, attempt)
            is_neighbours = bool(variants and variant.key and variant.key == variants[-1].key)
            tried.append(((variant in public, is_neighbours, variants.count(variant)), variant))
            if not any(tried[-1][0]):
                break
        variants.append(min(tried, key=lambda pair: pair[0])[1])
    return Question(entry, variants, sum(variant in public for variant in variants))
