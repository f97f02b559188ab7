"""nbgrader's own commands, which nbgrader_config.py leads through the same code."""

import getpass
import subprocess
import sys

from grading.courses import Course, as_bytes, insert_after, needs_sandbox


@needs_sandbox
def test_from_release_to_fetched_feedback_through_the_exchange(tmp_path):
    exchange, home = tmp_path / "exchange", tmp_path / "home"
    settings = f"c.Exchange.root = {str(exchange)!r}\nc.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    course = Course(tmp_path / "course", settings=f"{settings}c.LateSubmissionPlugin.penalty_method = 'zero'")
    exchange.mkdir()
    home.mkdir()
    (home / "nbgrader_config.py").write_text(f"{settings}c.CourseDirectory.course_id = 'linear-models'", "utf-8")

    course.run("nbgrader", "generate_assignment", "demo")
    course.run("nbgrader", "release_assignment", "demo")
    course.run("nbgrader", "fetch_assignment", "demo", cwd=home)
    notebook = insert_after(course.answered(), "setup", "import os\nos._exit(1)")
    notebook.cells.append(notebook.cells[-1])
    (home / "demo/demo.ipynb").write_bytes(as_bytes(notebook))
    course.run("nbgrader", "submit", "demo", cwd=home)
    course.run("nbgrader", "collect", "demo")
    course.run("nbgrader", "autograde", "demo")
    course.run("nbgrader", "generate_feedback", "demo")
    course.run("nbgrader", "release_feedback", "demo")
    course.run("nbgrader", "fetch_feedback", "demo", cwd=home)

    assert "1 had not changed" in course.run("course", "grade", "demo", "submitted")
    student = getpass.getuser()
    assert course.rows()[student]["score"] == "5"
    (fetched,) = home.glob("demo/feedback/*/demo.html")
    assert fetched.read_text(encoding="utf-8") == course.feedback(student)

    course.run("nbgrader", "db", "assignment", "add", "demo", "--duedate=2000-01-01 00:00:00 UTC")
    course.hand_in("Smith, Jr.", b"")
    row = course.grade()[student]
    assert (row["score"], "5 points taken off" in row["notes"]) == ("0", True)
    course.run("nbgrader", "export")
    assert 'demo,"Smith, Jr.",review,,9' in (course.root / "grades.csv").read_text(encoding="utf-8-sig")


def test_the_plain_path_imports_nothing_that_only_unix_has():
    code = (
        "import sys, nbgrader, filelock, IPython, psutil, rich.progress, alembic.script\n"
        "sys.modules.update(dict.fromkeys(['resource', 'fcntl', 'termios', 'pwd', 'landlock', 'pyseccomp']))\n"
        "import course_tools.grading.plugin, course_tools.grading.batch, course_lib._scoring.running.worker"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
