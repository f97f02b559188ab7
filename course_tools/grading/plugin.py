"""nbgrader's settings for a course, and the way from nbgrader's own commands to our grading."""

import sys
from pathlib import Path
from typing import Any

from course_tools import upgrade


def configure(c: Any, config_file: str) -> None:
    c.CourseDirectory.root = str(Path(config_file).resolve().parent)
    c.CourseDirectory.course_id = "linear-models"
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "exercises"
    # What only the tests may read is no part of a release.
    c.CourseDirectory.ignore = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback", "[Hh][Ii][Dd][Dd][Ee][Nn]"]
    c.ClearSolutions.code_stub = {"python": "# YOUR CODE HERE\nraise NotImplementedError"}
    c.ClearSolutions.text_stub = "YOUR ANSWER HERE"
    # Grading keeps the gradebook in step with solutions/, so an assignment can change after it was graded.
    c.GenerateAssignment.no_database = True
    c.SaveCells.enabled = False
    c.ExportApp.plugin_class = "course_tools.grading.export.Export"
    if "nbgrader" in sys.modules:
        from course_tools import nbgrader_compat
        from course_tools.grading import converters

        nbgrader_compat.rebind(converters.Autograde, converters.GenerateFeedback)


def switch_on() -> None:
    """The first release's nbgrader_config.py calls this, if nbgrader reads it before any `course` command has."""
    names = sys._getframe(1).f_globals
    configure(names["c"], names["__file__"])
    upgrade.migrate(Path(names["__file__"]).parent)
