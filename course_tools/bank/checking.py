"""Drawing a problem on many seeds, to find what one look at it would miss."""

import re
from collections import Counter
from collections.abc import Iterator

from course_lib.problems import Choice, Number, Problem, Written
from course_lib.problems.kinds import Variant
from course_tools.bank import markup, maths
from course_tools.bank.chapters import Chapter

SEEDS = 100
# With one draw in five accepted, no seed runs out of tries in practice: 0.8 ** 200 is 4e-20.
MAX_REFUSALS = 4 * SEEDS
MIN_QUESTIONS = 8
MAX_SAME_ANSWER = 0.7
_UNFORMATTED = re.compile(r"np\.(float|int|str)\w*\(|\d\.\d{10}|dtype|[\x00-\x09\x0b-\x1f]|\{[a-z_]+\([^{}]*\)\}")


def texts(variant: Variant) -> list[str]:
    """All of a variant's Markdown."""
    found = [part for part in (*variant.parts, *variant.solution) if isinstance(part, str)]
    if isinstance(variant, Number):
        return found + [why for _, why in variant.wrong]
    assert isinstance(variant, Choice | Written)
    own = [variant.answer] if isinstance(variant, Choice) else variant.points
    return found + own + [text for pair in variant.wrong for text in pair]


def faults(chapter: Chapter, problem: Problem, variants: list[Variant], refusals: Counter[str]) -> Iterator[str]:
    """What is wrong with a problem, given its variants for the seeds from 0 and why draws were refused."""
    if refusals.total() > MAX_REFUSALS:
        reason, count = refusals.most_common(1)[0]
        yield f"{refusals.total()} draws were refused for {SEEDS} seeds, {count} of them for this: {reason}."
    again = chapter.draw(problem, 0)
    if again != variants[0] or texts(again) != texts(variants[0]):
        yield "one seed gave two different variants: take all random numbers from `rng`."
    if len({(type(variant), variant.worth) for variant in variants}) > 1:
        yield "its variants differ in kind or in their number of points, and so are not equally hard."
    if (count := len(set(variants))) < MIN_QUESTIONS:
        yield f"{SEEDS} seeds gave only {count} different questions: vary it, to give at least {MIN_QUESTIONS}."
    written = list(dict.fromkeys(text for variant in variants for text in texts(variant)))
    for text in written:
        if slip := _UNFORMATTED.search(text):
            yield f"{slip[0]!r} is in the text {text[:60]!r}: look for a missing num(), or a missing f or r before it."
            return
    yield from _answer_faults([variant for variant in variants if isinstance(variant, Number | Choice)])
    with chapter.blamed(problem):
        markup.worked(variants[0])
        # Texts that differ only in their numbers are printed alike.
        for text in {re.sub(r"\d+", "0", text): text for text in written if "$" in text}.values():
            markup.Html(maths=lambda tex, _: maths.typst(tex)).text(text)


def _answer_faults(variants: list[Number | Choice]) -> Iterator[str]:
    if not variants:
        return
    keys = [variant.key for variant in variants]
    first: dict[Variant, str] = {}
    if any(first.setdefault(variant, key) != key for variant, key in zip(variants, keys, strict=True)):
        yield "the same question has two different answers: it depends on something that the reader is not shown."
    key, count = Counter(keys).most_common(1)[0]
    if count > MAX_SAME_ANSWER * len(variants):
        yield f"the answer is {key!r} for {count} of {len(variants)} seeds: let it vary, or it can be copied."
    choices = [variant for variant in variants if isinstance(variant, Choice)]
    longest = sum(len(each.answer) > 1.1 * max(len(text) for text, _ in each.wrong) + 2 for each in choices)
    if longest > 0.6 * len(variants):
        yield f"the right choice is plainly the longest for {longest} of {len(variants)} seeds."


def check(chapter: Chapter, problem: Problem) -> tuple[list[Variant], list[str]]:
    """The problem's variants on all the seeds, and its faults."""
    refusals: Counter[str] = Counter()
    variants = [chapter.draw(problem, seed, refusals=refusals) for seed in range(SEEDS)]
    found = faults(chapter, problem, variants, refusals)
    return variants, [f"Mend {chapter.label}, {problem.name}: {fault}" for fault in found]
