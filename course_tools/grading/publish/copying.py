"""Hand-ins that are far more alike than the class is, and answers that repeat the solution. A person judges them.

A text is compared by its phrases: runs of a few words, or of a few tokens within a line of code whose own names are
blanked. So renaming and reordering change little. A phrase weighs less the more hand-ins have it, and nothing if it
was given or is commonplace.
"""

import builtins
import functools
import itertools
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from course_lib._scoring.assignment import Assignment
from course_tools.grading.publish import pages
from course_tools.grading.publish.answers import Answers, as_text, incidence
from course_tools.grading.store.results import Results

# Where a hand-in's name would be, this is the instructor's notebook.
SOLUTION = ""
_WORDS, _TOKENS = 4, 6
# The weight of shared phrases below which chance is enough. A phrase that only the two have weighs 1.
_LEAST_PROSE, _LEAST_CODE = 15, 40
# The numbers of phrases that an answer may share with the solution's words, and with its code.
_WORDS_OF_SOLUTION, _CODE_OF_SOLUTION = 12, 70
# A phrase that more of the class has is commonplace.
_COMMON = 0.6
# How far a pair must lie from the usual likeness of a hand-in to its nearest, towards being the same.
_FAR_IN_PROSE, _FAR_IN_CODE = 0.4, 0.75
# Each hand-in is listed with at most so many others, unless it is among theirs.
_PARTNERS = 3
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|\.?\w+|\n|\S""")
_PYTHON = frozenset({*keyword.kwlist, *dir(builtins)})

# A phrase, and where in the text it starts and ends.
Phrase = tuple[str, int, int]


@dataclass
class Copies:
    # Each has `one`, `other`, their `share`, and the `parts` to show side by side.
    findings: list[dict[str, Any]]
    names: dict[str, str]


def find(answers: Answers) -> Copies:
    findings, people = answers.cached("copying", lambda: _Class(answers).findings()), defaultdict(list)
    for result in answers.results.all:
        people[result.filed].append(result.student)
    names = {each[side]: ", ".join(people[each[side]]) for each in findings for side in ("one", "other")}
    return Copies(findings, names | {SOLUTION: "The model answer or rubric"})


def page(results: Results, copies: Copies) -> bytes:
    return pages.render("copying.html", task=results.assignment, copies=copies)


def _runs(tokens: list[Phrase], length: int) -> list[Phrase]:
    words = [token[0] for token in tokens]
    return [
        (" ".join(words[at : at + length]), tokens[at][1], tokens[at + length - 1][2])
        for at in range(len(tokens) - length + 1)
    ]


def _of_prose(text: str, offset: int = 0) -> list[Phrase]:
    words = [(each[0].lower(), each.start() + offset, each.end() + offset) for each in _WORD.finditer(text)]
    return _runs(words, _WORDS)


@functools.lru_cache(maxsize=4096)
def _of_line(line: str) -> list[Phrase]:
    tokens, phrases = [], []
    for found in _TOKEN.finditer(line):
        token = found[0]
        if token[0] == "#" or (token[0] in "\"'" and len(token) > 1):
            phrases += _of_prose(token, found.start())
        if token[0] != "#":
            is_own = token.isidentifier() and token not in _PYTHON
            tokens.append(("_" if is_own else token.replace("'", '"'), *found.span()))
    return phrases + _runs(tokens, _TOKENS)


def _phrases(text: str, is_code: bool) -> list[Phrase]:
    if not is_code:
        return _of_prose(text)
    return [
        (phrase, line.start() + start, line.start() + end)
        for line in re.finditer(r"\S.*", text)
        for phrase, start, end in _of_line(line[0])
    ]


def _set(text: str, is_code: bool) -> set[str]:
    return {phrase[0] for phrase in _phrases(text, is_code)}


def _marked(text: str, is_code: bool, shared: set[str]) -> list[tuple[bool, str]]:
    """The text in pieces, each with whether it is shared."""
    inside = [False] * len(text)
    for phrase, start, end in _phrases(text, is_code):
        if phrase in shared:
            inside[start:end] = [True] * (end - start)
    pieces = itertools.groupby(zip(inside, text, strict=True), key=lambda each: each[0])
    return [(is_shared, "".join(letter for _, letter in piece)) for is_shared, piece in pieces]


def _solutions(assignment: Assignment) -> tuple[set[str], dict[tuple[str, bool], str]]:
    """The phrases that every student was given, and the instructor's prose and code for each question."""
    from course_tools.grading.inert import from_markdown

    given, solved, pending = set[str](), defaultdict[tuple[str, bool], str](str), []
    for slot in assignment.slots:
        is_code = slot.kind == "code"
        solution = re.sub(r"(?m)^\W*(BEGIN|END) (SOLUTION|MARK SCHEME).*\n?", "", slot.solution)
        given |= _set(slot.released if is_code else as_text(from_markdown(slot.released)), is_code)
        if slot.solution != slot.released and not slot.is_test:
            pending.append((is_code, solution if is_code else as_text(from_markdown(solution))))
        while slot.has_points and pending:
            is_code, text = pending.pop(0)
            solved[slot.name, is_code] += f"{text}\n"
    return given, solved


class _Class:
    """A `part` is a question, and whether its code is meant or its prose."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._filed = answers, sorted(answers.hand_ins)
        self._given, solved = _solutions(answers.assignment)
        self._texts = {
            (question, is_code): {filed: each.code if is_code else each.prose for filed, each in found.items()}
            | {SOLUTION: solved.get((question, is_code), "")}
            for question, found in answers.by_question.items()
            for is_code in (False, True)
            # A task's work is the whole notebook, which the other questions cover.
            if not answers.assignment.questions[question].label.get("task")
        }
        self._set = functools.cache(lambda text, is_code: _set(text, is_code) - self._given)
        self._shares: dict[tuple[str, str], float] = defaultdict(float)
        self._common: dict[tuple[str, bool], set[str]] = defaultdict(set)
        # The parts for which a pair is listed.
        self._causes: dict[tuple[str, str], set[tuple[str, bool]]] = defaultdict(set)

    def _of(self, filed: str, part: tuple[str, bool]) -> set[str]:
        return self._set(self._texts[part].get(filed, ""), part[1])

    def findings(self) -> list[dict[str, Any]]:
        code = [part for part in self._texts if part[1]]
        for part in self._texts:
            self._with_solution(part)
            self._with_each_other([part])
        # Short functions prove nothing one by one, but may do so together.
        self._with_each_other(code)
        pairs = sorted(self._shares, key=lambda pair: (pair[1] == SOLUTION, -round(self._shares[pair], 2), pair))
        return [
            {"one": one, "other": other, "share": self._shares[one, other], "parts": list(self._sides(one, other))}
            for one, other in pairs
        ]

    def _sides(self, one: str, other: str) -> Iterator[dict[str, Any]]:
        """The parts that caused the listing, and any others of a pair that are mostly the same."""
        for part, texts in self._texts.items():
            mine, theirs = self._of(one, part), self._of(other, part)
            shared = mine & theirs - (self._common[part] if other != SOLUTION else set())
            is_alike = other != SOLUTION and 2 * len(shared) > max(min(len(mine), len(theirs)), 10)
            if is_alike or (shared and part in self._causes[one, other]):
                sides = [_marked(texts[each], part[1], shared) for each in (one, other)]
                heading = self._answers.assignment.questions[part[0]].heading
                yield {"heading": heading, "is_code": part[1], "sides": sides}

    def _list(self, pair: tuple[str, str], share: float, parts: list[tuple[str, bool]]) -> None:
        self._shares[pair] = max(self._shares[pair], min(share, 1))
        self._causes[pair].update(parts)

    def _with_solution(self, part: tuple[str, bool]) -> None:
        text, model = self._texts[part][SOLUTION], self._of(SOLUTION, part)
        # Right code is bound to be like the solution's. Its comments and titles are not.
        words = model & _set(text, False)
        rubric = words & _set(text.lower().partition("rubric")[2], False)
        for filed in self._filed if model else ():
            own = self._of(filed, part)
            share = len(own & model) / max(min(len(own), len(model)), 1)
            if (
                len(own & rubric) >= max(min(_WORDS_OF_SOLUTION, len(rubric)), _WORDS_OF_SOLUTION / 2)
                or (len(own & words) >= _WORDS_OF_SOLUTION and share >= 0.5)
                or (len(own & model) >= _CODE_OF_SOLUTION and share >= 0.9)
            ):
                self._list((filed, SOLUTION), share, [part])

    def _with_each_other(self, parts: list[tuple[str, bool]]) -> None:
        import numpy as np

        filed = [each for each in self._filed if any(self._of(each, part) for part in parts)]
        if len(filed) < 2:
            return
        models = {part: self._of(SOLUTION, part) for part in parts}
        matrix, columns = incidence(
            [(part, phrase) for part in parts for phrase in self._of(each, part) - models[part]] for each in filed
        )
        counts = matrix.sum(axis=0)
        weights = (1 - np.log(np.maximum(counts - 1, 1)) / np.log(len(filed))) * (
            counts <= max(5, _COMMON * len(filed))
        )
        for (part, phrase), column in columns.items():
            if not weights[column]:
                self._common[part].add(phrase)
        least, far = (_LEAST_CODE, _FAR_IN_CODE) if parts[0][1] else (_LEAST_PROSE, _FAR_IN_PROSE)
        totals, owners = matrix @ weights, (matrix * weights).T.tocsr()
        owners.eliminate_zeros()
        rivals = np.unique([self._answers.hand_ins[each].rivals or f"/{each}" for each in filed], return_inverse=True)[
            1
        ]
        closest, nearest = [], []
        for start in range(0, len(filed), 256):
            for at, shared in enumerate((matrix[start : start + 256] @ owners).toarray(), start):
                # Nobody copies from their own other hand-in.
                shared[rivals == rivals[at]] = 0
                shares = shared / np.maximum(np.minimum(totals, totals[at]), least)
                nearest.append(shares.max())
                shares[shared < least] = 0
                closest += [(at, other, shares[other]) for other in np.argsort(-shares, kind="stable")[:_PARTNERS]]
        # Below the median, since copiers count too. A handful of hand-ins has no usual likeness.
        usual = np.quantile(nearest, 0.4) if len(filed) >= 10 else 0.25
        for at, other, share in closest:
            if share >= min(usual + far * (1 - usual), 0.98):
                self._list((filed[min(at, other)], filed[max(at, other)]), float(share), parts)
