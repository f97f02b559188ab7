"""`course grade`: take submissions in, have nbgrader grade them, and write grades/NAME/."""

import logging
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from traitlets.config import LoggingConfigurable

from course_tools.grading import assignment, export, feedback, files, intake, layout, report, submission, summary
from course_tools.grading.assignment import Assignment
from course_tools.grading.autograde import Autograde
from course_tools.grading.results import Result, results
from course_tools.project import nbgrader_config


def course_directory(root: Path) -> CourseDirectory:
    """The course as nbgrader_config.py sets it up."""
    return CourseDirectory(parent=LoggingConfigurable(config=nbgrader_config(root), log=logging.getLogger(__name__)))


def grade(root: Path, name: str, source: Path | None, unsandboxed: bool = False, force: bool = False) -> list[Result]:
    coursedir = course_directory(root)
    task = assignment.load(coursedir, name)
    converter = Autograde(coursedir=coursedir, parent=coursedir.parent, force=force)
    converter.unsandboxed |= unsandboxed
    converter.check_can_run()
    console, folder = Console(highlight=False), root / "grades" / name
    with layout.lock(coursedir):
        nobodys = intake.take_in(coursedir, name, source) if source else {}
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
            bar = progress.add_task(f"Grading {name}", visible=False)
            converter.progress = lambda done, total: progress.update(
                bar, completed=done, total=total, visible=total > 0
            )
            graded = converter.grade(task)
        found = results(coursedir, task)
        _publish(coursedir, task, found, nobodys, folder)
    summary.show(console, found, graded, folder.relative_to(root))
    return found


def _publish(
    coursedir: CourseDirectory, task: Assignment, found: list[Result], nobodys: dict[str, str], folder: Path
) -> None:
    pages = {folder / "feedback" / f"{result.student}.html": result for result in found}
    for path, result in pages.items():
        files.write(path, feedback.page(coursedir, task, result))
    for path in set((folder / "feedback").glob("*.html")) - pages.keys():
        path.unlink()
    from_moodle = {
        result.student: path
        for path, result in pages.items()
        if submission.read_receipt(layout.submitted(coursedir, result.student, task.name)).get("from_moodle")
    }
    if from_moodle:
        files.write(folder / "moodle-feedback.zip", export.moodle_zip(from_moodle))
    files.write(folder / "files.csv", export.files_table(found, nobodys))
    if found:
        files.write(folder / "report.html", report.page(task, found))
    files.write(folder / "grades.csv", export.grades_table(found, list(task.questions)))
