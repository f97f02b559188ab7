"""Sets up a student's folder and opens it in JupyterLab.

`course lab` uses this package, and students.zip carries a copy of it for start.py. That copy runs before
anything is installed, so it imports only the standard library, the parts of course_lib that do likewise, and its own
modules by relative names.
"""


class StartError(Exception):
    """Something that the student can mend. Its message names the remedy."""
