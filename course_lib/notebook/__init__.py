"""What the course's notebooks call, so that they work alike in JupyterLab, VS Code and Colab with no extension.

Students keep these calls in their copies, so these names and their arguments must stay. The students' launcher uses
this package before anything is installed: its modules import only the standard library until they show something.
"""

from course_lib.notebook.sealing import sealed, solution
from course_lib.notebook.starting import start
from course_lib.notebook.text import prose

__all__ = ["prose", "sealed", "solution", "start"]
