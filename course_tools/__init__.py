"""The `course` command and all that it does."""

from typing import Any


def configure_nbgrader(config: Any, config_file: str) -> None:
    """The one name that a course's nbgrader_config.py relies on."""
    from course_tools.grading.plugin import configure

    configure(config, config_file)
