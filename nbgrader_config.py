"""nbgrader's settings for this course. `course`, `nbgrader` and Formgrader all read them."""

try:
    from course_tools import configure_nbgrader
except ImportError as error:
    # nbgrader would log any other error, and go on to run submissions without the sandbox.
    raise SystemExit(f"Use the nbgrader in the course's own environment ({error}).") from error

c = get_config()  # noqa: F821
configure_nbgrader(c, __file__)

# Yours to change:
# c.Limits.cell_seconds = 30
# c.Limits.memory_mb = 2048
# c.Autograde.workers = 2
# c.Exchange.root = "/srv/nbgrader/exchange"
