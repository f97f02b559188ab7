"""The answers of a whole class, question by question. What is worked out from them is kept until a hand-in changes."""

import functools
import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from course_lib._files import digest, write
from course_lib._scoring.repair import Part
from course_lib._scoring.scores import work_on
from course_tools import solutions
from course_tools.grading.publish.feedback import stored_cells
from course_tools.grading.store.results import Results

Cell = dict[str, Any]
_EXCERPT = 100


class Answer(NamedTuple):
    # Equal for answers that deserve the same mark.
    key: str
    prose: str
    code: str


def name_of(cell: Cell) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def work_of(cells: list[Cell], question: str) -> list[Cell]:
    """The student's cells that a mark on this question judges. A blank has none."""
    at = next((at for at, cell in enumerate(cells) if name_of(cell) == question), None)
    if at is None:
        return []
    if (ids := cells[at]["metadata"]["course"].get("work")) is not None:
        return [cell for cell in cells if cell["id"] in ids]
    # The first release did not list them.
    from course_tools.grading.store.notebooks import FOR_MARKER

    parts = {_as_part(cell): cell for cell in cells if cell["metadata"]["course"]["role"] != FOR_MARKER}
    return [parts[part] for part in work_on(list(parts), list(parts.values()).index(cells[at]))]


def truth_of(cells: list[Cell]) -> str:
    """Where students have data of their own, what this one's hides, as inert HTML."""
    from course_tools.grading.store.notebooks import TRUTH

    return next((str(cell["source"]) for cell in cells if cell["id"].startswith(TRUTH)), "")


def _as_part(cell: Cell) -> Part:
    label, role = cell["metadata"].get("nbgrader", {}), cell["metadata"]["course"]["role"]
    return Part(kind=cell["cell_type"], source=cell["source"], heading="", label=label, role=role, place="")


def as_text(page: str) -> str:
    """The words of inert HTML, in which every < starts a tag."""
    return re.sub(r"\n\s*\n\s*", "\n\n", html.unescape(re.sub(r"<[^<>]*>", "", page))).strip()


def _answer(work: list[Cell], truth: str) -> Answer:
    code = [cell for cell in work if cell["cell_type"] == "code"]
    pages = [cell["source"] for cell in work if cell["cell_type"] != "code"]
    outputs = [each.get("data") or each.get("text") or each.get("evalue") for cell in code for each in cell["outputs"]]
    # What a plotting call returns, such as <Axes: >, is no part of the plot.
    shown = [each for each in outputs if not (isinstance(each, dict) and re.match(r"\[?<", each.get("text/plain", "")))]
    is_plot = any(isinstance(each, dict) and each.get("text/html", "").startswith("<img") for each in shown)
    source = "\n\n".join(cell["source"] for cell in code)
    key = digest([page.replace("&#10;", " ").split() for page in pages], shown, "" if is_plot else source, truth)
    return Answer(key, "\n\n".join(map(as_text, pages)), source)


class Answers:
    def __init__(self, results: Results) -> None:
        self.results, self.assignment = results, results.assignment
        # Group members and identical copies share one hand-in.
        self.hand_ins = {each.filed: each for each in reversed(results.all) if each.filed}
        notebooks = {filed: [each.record.notebook, each.rivals] for filed, each in self.hand_ins.items()}
        code = [Path(__file__).with_name(name).read_bytes() for name in ("answers.py", "copying.py")]
        self.stamp = digest(notebooks, solutions.fingerprint(self.assignment), *code)

    @functools.cached_property
    def by_question(self) -> dict[str, dict[str, Answer]]:
        """For each question, the answer in each hand-in that has one."""
        found: dict[str, dict[str, Answer]] = {question: {} for question in self.assignment.questions}
        for filed, result in self.hand_ins.items():
            cells = stored_cells(self.results.course, self.assignment, result)
            for question, slot in self.assignment.questions.items():
                if (work := work_of(cells, question)) or (slot.label.get("task") and result.record.scored):
                    found[question][filed] = _answer(work, truth_of(cells))
        return found

    def cached(self, kind: str, compute: Callable[[], Any]) -> Any:
        path = self.results.course.own / "cache" / self.assignment.name / kind / f"{self.stamp}.json"
        try:
            return json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            content = json.dumps(compute()).encode()
        for older in path.parent.glob("*.json"):
            older.unlink(missing_ok=True)
        write(path, content)
        return json.loads(content)

    def groups(self) -> dict[str, list[tuple[str, list[str]]]]:
        """For each question that a person marks, each different answer's first words and hand-ins, like by like."""
        marked = [name for name, slot in self.assignment.questions.items() if not slot.is_test]
        return self.cached("groups", lambda: {name: _grouped(self.by_question[name]) for name in marked})


def _grouped(answers: dict[str, Answer]) -> list[tuple[str, list[str]]]:
    same = defaultdict(list)
    # By key, since the order of the names would give them away.
    for filed in sorted(answers, key=answers.__getitem__):
        same[answers[filed].key].append(filed)
    groups = sorted(same.values(), key=len, reverse=True)
    texts = [f"{answers[group[0]].prose} {answers[group[0]].code}" for group in groups]
    return [(" ".join(texts[at].split())[:_EXCERPT], groups[at]) for at in chain(texts)]


def incidence(rows: Iterable[Iterable[Any]]) -> tuple[Any, dict[Any, int]]:
    """A sparse matrix with a 1 where a row has a feature, and each feature's column."""
    import numpy as np
    from scipy import sparse

    columns: dict[Any, int] = {}
    found, ends = list[int](), [0]
    for row in rows:
        found += [columns.setdefault(feature, len(columns)) for feature in dict.fromkeys(row)]
        ends.append(len(found))
    return sparse.csr_array((np.ones(len(found), "f"), found, ends), shape=(len(ends) - 1, len(columns))), columns


def chain(texts: list[str]) -> list[int]:
    """An order that starts with the first text, and always goes on to the most similar one that is left."""
    if len(texts) < 3:
        return list(range(len(texts)))
    import numpy as np

    words = [re.findall(r"\w+", text.lower()) for text in texts]
    matrix, _ = incidence([*each, *zip(each, each[1:], strict=False)] for each in words)
    squares = np.log((len(texts) + 1) / matrix.sum(axis=0), dtype="f") ** 2
    lengths, order, is_left = np.sqrt(matrix @ squares) + 1e-9, [0], np.arange(len(texts)) > 0
    while is_left.any():
        last, own = np.zeros_like(squares), matrix.indices[matrix.indptr[order[-1]] : matrix.indptr[order[-1] + 1]]
        last[own] = squares[own]
        order.append(int(np.where(is_left, matrix @ last / lengths, -1).argmax()))
        is_left[order[-1]] = False
    return order
