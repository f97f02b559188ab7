"""Small courses for the tests of grading, and notebooks to hand in to them."""

import copy
import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from textwrap import indent

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook

from course_tools import project, solutions
from course_tools.grading import batch
from course_tools.grading.run import sandbox
from course_tools.student import exercises

ROOT = Path(__file__).resolve().parents[2]
needs_sandbox = pytest.mark.skipif(bool(sandbox.missing()), reason="needs Linux 5.13 or later with libseccomp")
SECRET = "987654"
RIGHT = {
    "double": "def double(x):\n    return 2 * x",
    "square": "def square(x):\n    return x * x",
    "why": "Because it grows faster.",
}


def labelled(cell, name, **marks):
    cell.id = name
    cell.metadata.nbgrader = {"grade": False, "solution": False, "locked": False, "task": False}
    cell.metadata.nbgrader.update(grade_id=name, schema_version=3, **marks)
    return cell


def question(name, body, visible, hidden, points):
    answer = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
    test = (
        f"if {name}(2) != {visible}:\n    raise CheckFailed('Try {name}(2) on paper.')\n"
        f"### BEGIN HIDDEN TESTS\nassert {name}({SECRET}) == {hidden}, 'it is {hidden}'\n### END HIDDEN TESTS"
    )
    return [
        new_markdown_cell(
            f"## The {name} ({points} points)\n\nWrite `{name}(x)`, which is ${body}$.", id=f"ask-{name}"
        ),
        labelled(new_code_cell(answer), name, solution=True),
        labelled(new_code_cell(test), f"{name}-test", grade=True, locked=True, points=points),
    ]


def demo():
    """An assignment of 2 + 3 automatic points and 4 for a written answer."""
    model = "### BEGIN SOLUTION\nThe model's words.\n### END SOLUTION"
    return new_notebook(
        cells=[
            new_markdown_cell("# Two functions\n\nA small assignment about growth.", id="title"),
            labelled(new_code_cell("from course_lib.checks import CheckFailed"), "setup", locked=True),
            *question("double", "2 * x", 4, 2 * int(SECRET), 2),
            *question("square", "x * x", 4, int(SECRET) ** 2, 3),
            new_markdown_cell("## Why? (4 points)\n\nSay why the square overtakes the double.", id="ask-why"),
            labelled(new_markdown_cell(model), "why", grade=True, solution=True, points=4),
        ],
        metadata={"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}},
    )


def checked(name, answer, test, points=1, options=""):
    """A question whose test is written with `checks.question`. The answer and the test are bodies."""
    answer = f"def {name}(*args):\n    ### BEGIN SOLUTION\n{indent(answer, '    ')}\n    ### END SOLUTION"
    test = f"@checks.question({name!r}, {options})\ndef _check(check):\n{indent(test, '    ')}"
    test = f"from course_lib import checks\n\n{test}"
    return [
        new_markdown_cell(
            f"## The {name} ({points} points)\n\nWrite `{name}`. {f'Think about {name}. ' * 9}", id=f"ask-{name}"
        ),
        labelled(new_code_cell(answer), name, solution=True),
        labelled(new_code_cell(test), f"{name}-test", grade=True, locked=True, points=points),
    ]


def multiplying(*factors):
    """An assignment with a question of 2 points for each factor, and the demo's written one."""
    notebook = demo()
    notebook.cells[0].source = f"# Multiples of {factors}"
    notebook.cells[2:-2] = [
        each
        for k in factors
        for each in checked(
            f"times_{k}",
            f"return {k} * args[0]",
            f"check.equal(check.call(2), {2 * k}, 'Try it on paper.')\n### BEGIN HIDDEN TESTS\ncheck.hide()\n"
            f"check.equal(check.call({SECRET}), {k * int(SECRET)})\n### END HIDDEN TESTS",
            2,
        )
    ]
    notebook.cells[-2].source = f"## Why? (4 points)\n\n{str(factors) * 3}"
    return notebook


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str) else as_bytes(content))
    return path


def position(notebook, name):
    return next(at for at, cell in enumerate(notebook["cells"]) if cell.get("id") == name)


def cell(notebook, name):
    return notebook["cells"][position(notebook, name)]


def insert_after(notebook, name, source, kind="code"):
    new = new_code_cell if kind == "code" else new_markdown_cell
    notebook["cells"].insert(position(notebook, name) + 1, new(source, id=f"added-{len(notebook['cells'])}"))
    return notebook


def strip_labels(notebook):
    """As Colab and some editors save it."""
    notebook["nbformat_minor"] = 0
    for each in notebook["cells"]:
        each["metadata"] = {}
        each.pop("id", None)
    return notebook


def as_bytes(notebook):
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook, ensure_ascii=False, indent=1).encode()


class Course:
    """A course folder with the real nbgrader_config.py and one assignment, by default the demo."""

    def __init__(self, root, name="demo", settings=""):
        self.root, self.name, self.inbox = root, name, root / "in"
        self.solution = root / "solutions" / name / f"{name}.ipynb"
        self.solution.parent.mkdir(parents=True)
        (root / "_toc.yml").touch()
        config = (ROOT / "nbgrader_config.py").read_text(encoding="utf-8")
        (root / "nbgrader_config.py").write_text(f"{config}\n{settings}\n", encoding="utf-8")
        if name == "demo":
            nbformat.write(demo(), self.solution)
        else:
            shutil.copy(ROOT / self.solution.relative_to(root), self.solution)
        self.reload()

    def reload(self):
        name = self.name
        self.released = nbformat.reads(exercises.generate(self.root, [name])[name][f"{name}.ipynb"].decode(), 4)
        self.project = project.Course(self.root)
        self.task = solutions.load(self.project, name)

    def another(self, name, notebook=None):
        """A view of the same course with one more assignment: this notebook, or else the real one of that name."""
        other = copy.copy(self)
        other.name, other.solution = name, self.root / "solutions" / name / f"{name}.ipynb"
        other.solution.parent.mkdir(exist_ok=True)
        if notebook is None:
            shutil.copy(ROOT / other.solution.relative_to(self.root), other.solution)
        else:
            nbformat.write(notebook, other.solution)
        other.reload()
        return other

    def answered(self, answers=RIGHT, **changes):
        notebook = copy.deepcopy(self.released)
        for name, source in {**answers, **changes}.items():
            cell(notebook, name).source = source
        return notebook

    def hand_in(self, student, notebook, file=None):
        path = self.inbox / student / (file or f"{self.name}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(notebook))
        return path

    def grade(self, source=None, **options):
        batch.grade(self.root, self.name, source or self.inbox, **options)
        return self.rows()

    def rows(self):
        with (self.root / "grades" / self.name / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def feedback(self, student):
        return (self.root / "grades" / self.name / "feedback" / f"{student}.html").read_text(encoding="utf-8")

    def mark(self, student, name, points, comment=None):
        """What Formgrader does when a marker enters or confirms a mark."""
        with Gradebook(self.project.db_url, self.project.id) as book:
            if points is not None:
                grade = book.find_grade(name, self.name, self.name, student)
                grade.manual_score, grade.needs_manual_grade = points, False
            if comment:
                book.find_comment(name, self.name, self.name, student).manual_comment = comment
            book.db.commit()

    def start(self, program, *arguments, cwd=None, env=None):
        """One of the environment's programs, without the environment on the PATH."""
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=cwd or self.root,
            env={**os.environ, "PATH": os.defpath, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, *command, expect=0, **options):
        process = self.start(*command, **options)
        output, _ = process.communicate()
        assert process.returncode == expect, output
        return output
