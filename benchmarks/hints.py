"""How many wrong answers get a hint that names their mistake.

    python benchmarks/hints.py FOLDER > shown.md        # what the student sees, for a judge to label
    python benchmarks/hints.py FOLDER --labels FILE     # the counts

FOLDER has a file such as 01-wine.toml for each assignment, with a list of tables of `question` (the function's name),
`mistake` and `source`. Write them without sight of the tests. Each line of FILE is an answer's id and its label:

    named       The text says what the mistake is, or points at it so that the student knows what to change.
    general     It is true, but would fit other mistakes as well.
    misleading  It points at something that the student did right, or at the wrong place.
    not wrong   The answer is right after all.
"""

import argparse
import json
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from course_lib._scoring.running.shell import Outputs, Shell

SOLUTIONS = Path(__file__).parents[1] / "solutions"
LABELS = ("named", "general", "misleading", "not wrong")


def answers(folder: Path) -> Iterator[tuple[str, str, dict[str, str]]]:
    for path in sorted(folder.glob("*.toml")):
        (listed,) = tomllib.loads(path.read_text(encoding="utf-8")).values()
        for number, answer in enumerate(listed, 1):
            yield f"{path.stem}/{number}", path.stem, answer


def run(source: str) -> tuple[bool, str]:
    """Whether a cell succeeds in IPython, and the text under it."""
    shell = Shell.ready()
    shell.outputs = Outputs()
    with redirect_stdout(printed := StringIO()), redirect_stderr(printed):
        succeeded = shell.run_cell(source, store_history=True).success
    errors = [line for output in shell.outputs.as_list() for line in output.get("traceback", [])]
    return succeeded, re.sub(r"\x1b\[[\d;]*m", "", printed.getvalue()[-1000:] + "\n".join(errors)).strip()


def shown(assignment: str, question: str, source: str) -> str:
    """The earlier questions are answered rightly. An answer that passes the visible check goes on to the hidden one."""
    notebook = json.loads((SOLUTIONS / assignment / f"{assignment}.ipynb").read_bytes())
    cells = {cell["metadata"].get("nbgrader", {}).get("grade_id"): cell for cell in notebook["cells"]}
    code = {name: "".join(cell["source"]) for name, cell in cells.items() if name and cell["cell_type"] == "code"}
    Shell.ready().reset()
    for name in list(code)[: list(code).index(question)]:
        if not name.endswith("-test") and not name.startswith("plot-"):
            run(code[name].replace("run_by_a_person():", "False:"))
    test = code[f"{question}-test"]
    _, under_answer = run(source)
    passed, text = run(re.sub(r"### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", "", test, flags=re.S))
    if passed:
        text += f"\n\n[In the feedback, after grading]\n{run(test)[1]}"
    return f"[Under the answer]\n{under_answer}\n\n[Under the check]\n{text}" if under_answer else text


def count(folder: Path, path: Path) -> None:
    labels = dict(line.strip().split(maxsplit=1) for line in path.read_text("utf-8").splitlines() if line.strip())
    ids = [name for name, _, _ in answers(folder)]
    if lacking := [name for name in ids if labels.get(name) not in LABELS]:
        sys.exit(f"Label these as one of {', '.join(LABELS)}: {', '.join(lacking)}")
    counts = Counter(labels[name] for name in ids)
    wrong = len(ids) - counts["not wrong"]
    for label in LABELS[:3]:
        print(f"{label:11}{counts[label]:4} of {wrong} wrong answers ({counts[label] / wrong:.0%})")
    print(f"not wrong  {counts['not wrong']:4}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=Path)
    options = parser.parse_args()
    if options.labels:
        count(options.folder, options.labels)
    else:
        # IPython takes the place of this module, whose names would go with it.
        keep = sys.modules[__name__]
        for name, assignment, answer in answers(options.folder):
            text = shown(assignment, answer["question"], answer["source"])
            print(f"## {name}\n\nMistake: {answer['mistake']}\n\n```python\n{answer['source'].strip()}\n```\n")
            print(f"The student sees:\n\n```text\n{text}\n```\n", flush=True)
