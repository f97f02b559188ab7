"""Put our converters in the place of nbgrader's own. nbgrader_config.py calls this.

nbgrader lets a course choose its preprocessors, but not how submissions are found, when they are regraded
or how many run at once, and its commands name their converters outright. So those names are rebound here.
That ties us to nbgrader 0.9, as pyproject.toml says.
"""

from alembic.script import ScriptDirectory
from nbgrader import api, dbutil
from nbgrader.apps import api as buttons
from nbgrader.apps import autogradeapp, generatefeedbackapp
from nbgrader.server_extensions.formgrader import formgrader as extension

from course_tools.grading import formgrader
from course_tools.grading.autograde import Autograde
from course_tools.grading.feedback import GenerateFeedback


def switch_on() -> None:
    autogradeapp.Autograde = buttons.Autograde = Autograde
    generatefeedbackapp.GenerateFeedback = buttons.GenerateFeedback = GenerateFeedback
    extension.HTMLExporter, extension.Environment = formgrader.HTMLExporter, formgrader.environment
    # To create a gradebook, nbgrader runs `alembic`, which is on the PATH only in an activated environment.
    api.get_alembic_version = lambda: ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()
