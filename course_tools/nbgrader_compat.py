"""All that reaches past nbgrader's public settings. It ties us to nbgrader 0.9, as pyproject.toml says.

nbgrader has no setting for how submissions are found, when they are regraded or how many run at once, and its
commands name their converters outright. Importing it takes a second, and its objects a query for every grade. So
its converters' names are rebound, and its gradebook's tables are used directly.
"""

import re
import sys
from typing import Any

import sqlalchemy as sql


def _table(name: str, columns: str, **typed: sql.types.TypeEngine) -> sql.TableClause:
    return sql.table(name, *map(sql.column, ["id", *columns.split()]), *(sql.column(*each) for each in typed.items()))


ASSIGNMENT = _table("assignment", "name course_id", duedate=sql.DateTime())
NOTEBOOK = _table("notebook", "name assignment_id kernelspec")
CELL = _table("base_cell", "name notebook_id type")
# By CELL.type, the table with the rest of such a cell.
CELL_KINDS = {
    "GradeCell": _table("grade_cells", "max_score cell_type"),
    "TaskCell": _table("task_cells", "max_score cell_type"),
    "SolutionCell": _table("solution_cells", ""),
}
SOURCE_CELL = _table("source_cell", "name notebook_id cell_type source checksum", locked=sql.Boolean())
STUDENT = _table("student", "first_name last_name")
SUBMISSION = _table(
    "submitted_assignment", "assignment_id student_id", timestamp=sql.DateTime(), extension=sql.Interval()
)
SUBMITTED = _table("submitted_notebook", "assignment_id notebook_id late_submission_penalty", flagged=sql.Boolean())
GRADE = _table("grade", "notebook_id cell_id auto_score manual_score extra_credit", needs_manual_grade=sql.Boolean())
COMMENT = _table("comment", "notebook_id cell_id manual_comment")
# By CELL.type, the rows that each submitted notebook has for such a cell.
ROWS_FOR = {"GradeCell": (GRADE,), "TaskCell": (GRADE, COMMENT), "SolutionCell": (COMMENT,)}


def create_gradebook(db_url: str, course_id: str) -> None:
    from nbgrader.api import Gradebook

    _find_alembic()
    Gradebook(db_url, course_id).close()


def rebind(autograde: type, generate_feedback: type) -> None:
    """Have nbgrader's commands and Formgrader's buttons use these converters."""
    from nbgrader.apps import api as buttons
    from nbgrader.apps import autogradeapp, generatefeedbackapp

    autogradeapp.Autograde = buttons.Autograde = autograde
    generatefeedbackapp.GenerateFeedback = buttons.GenerateFeedback = generate_feedback
    _find_alembic()
    if formgrader := sys.modules.get("nbgrader.server_extensions.formgrader.formgrader"):
        _escape_names(formgrader)


def _escape_names(formgrader: Any) -> None:
    """Formgrader puts names into its pages unescaped, and the first release and the exchange file any name."""
    import jinja2
    import nbconvert

    def inert(value: Any) -> Any:
        # Not & or ', which are harmless where Formgrader puts names, and which its scripts need as they are.
        return re.sub(r'[<>"\\]', lambda match: f"&#{ord(match[0])};", value) if isinstance(value, str) else value

    def escape(notebook: Any, resources: Any) -> tuple[Any, Any]:
        resources.update(
            {key: inert(resources[key]) for key in ("student", "first_name", "last_name", "notebook_path")}
        )
        return notebook, resources

    class HTMLExporter(nbconvert.HTMLExporter):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            self.register_preprocessor(escape, enabled=True)

    formgrader.HTMLExporter = HTMLExporter
    formgrader.Environment = lambda **options: jinja2.Environment(finalize=inert, **options)


def _find_alembic() -> None:
    """To create a gradebook, nbgrader runs `alembic`, which is on the PATH only in an activated environment."""
    from alembic.script import ScriptDirectory
    from nbgrader import api, dbutil

    api.get_alembic_version = lambda: ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()
