"""nbgrader's settings for this course. `course grade`, `nbgrader` and Formgrader all read them."""

from pathlib import Path

try:
    from course_tools.grading import plugin
except ImportError as error:
    # nbgrader would log any other error, and go on to run submissions without the sandbox.
    raise SystemExit(f"Use the nbgrader in the course's own environment ({error}).") from error

c = get_config()  # noqa: F821

c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.CourseDirectory.course_id = "linear-models"
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "exercises"

c.ClearSolutions.code_stub = {"python": "# YOUR CODE HERE\nraise NotImplementedError"}
c.ClearSolutions.text_stub = "YOUR ANSWER HERE"

# Grading keeps the gradebook in step with solutions/, so an assignment can change after it was graded.
c.GenerateAssignment.no_database = True
c.SaveCells.enabled = False

# The repairs and guards: see docs/grading.md.
plugin.switch_on()
c.Autograde.sanitize_preprocessors = ["course_tools.grading.repair.Rebuild"]
c.Autograde.autograde_preprocessors = [
    "course_tools.grading.running.execution.GuardedExecute",
    "course_tools.grading.scoring.ScoreCells",
    "course_tools.grading.inert.MakeInert",
]
c.ExportApp.plugin_class = "course_tools.grading.export.Export"

# Yours to change:
# c.Limits.cell_seconds = 30
# c.Limits.memory_mb = 2048
# c.Autograde.workers = 2
# c.Exchange.root = "/srv/nbgrader/exchange"
