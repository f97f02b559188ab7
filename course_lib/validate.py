"""Before handing in: run an assignment afresh, and show the points that its visible tests give.

In JupyterLab, run the assignment's last cell. In a terminal::

    python -m course_lib.validate work/assignments/01-wine.ipynb
"""

import argparse
import secrets
import sys
import time
from contextlib import suppress
from pathlib import Path

from IPython import get_ipython
from IPython.display import display

SECONDS_TO_SAVE = 30

# Presses Ctrl+S for the student, which any JupyterLab obeys, and never while a save of its own is under way.
# The output is stored in the notebook, and the deadline keeps it from acting again when that is next opened.
SAVE = """
if (Date.now() < {deadline} && window.courseSaved !== {deadline}) setTimeout(() => {{
  const held = /Mac|iP/.test(navigator.platform) ? "metaKey" : "ctrlKey";
  const key = {{ key: "s", code: "KeyS", keyCode: 83, [held]: true, bubbles: true, cancelable: true }};
  document.body.dispatchEvent(new KeyboardEvent("keydown", key));
}}, 200);
window.courseSaved = {deadline};
"""
IN_COLAB = (
    "Colab does not let a notebook read itself, so it cannot be checked as a whole here.\n"
    "Choose Runtime → Restart session and run all, and see that every check passes.\n"
    "Then choose File → Download → Download .ipynb, and hand in that file."
)


def validate(name: str) -> None:
    """Save the open notebook, run it from the top in a clean kernel, and show its points.

    This acts only for a person who runs the cell in an editor. When a program runs the notebook (the grader,
    nbval, or this very function) it does nothing.
    """
    if "google.colab" in sys.modules:
        print(IN_COLAB)
        return
    if not run_by_a_person():
        return
    from course_lib._scoring.report import NotAnAssignment, check

    # A mark in this cell's output is the proof that a file on disk is this notebook, as it stands now.
    mark = secrets.token_hex(4)
    status = display(
        {"text/plain": f"Saving ({mark}). If this line stays, press Ctrl+S, or Cmd+S on a Mac."},
        raw=True,
        display_id=True,
    )
    script = SAVE.format(deadline=round((time.time() + SECONDS_TO_SAVE) * 1000))
    saving = display({"application/javascript": script, "text/plain": ""}, raw=True, display_id=True)
    path = _wait_for_save(mark)
    saving.update({"text/plain": ""}, raw=True)
    if path is None:
        status.update(
            {
                "text/plain": "Nothing was checked, because the notebook was not saved.\n"
                "Run this cell again and save while it waits. Or save, and run in a terminal:\n"
                f"python -m course_lib.validate PATH/TO/{name}.ipynb"
            },
            raw=True,
        )
        return
    status.update({"text/plain": f"Saved. Running {path.name} in a clean kernel…"}, raw=True)
    try:
        status.update(check(path))
    except NotAnAssignment as error:
        status.update({"text/plain": str(error)}, raw=True)


def run_by_a_person() -> bool:
    """Editors say which cell they are running, and can ask for input. nbclient and nbval do neither."""
    kernel = getattr(get_ipython(), "kernel", None)
    request = kernel.get_parent() if kernel else {}
    return bool(request.get("metadata", {}).get("cellId") and request["content"].get("allow_stdin"))


def _wait_for_save(mark: str) -> Path | None:
    # The kernel starts in the notebook's folder, but the student's code may have left it.
    folder = Path(get_ipython().starting_dir)
    deadline = time.monotonic() + SECONDS_TO_SAVE
    while time.monotonic() < deadline:
        time.sleep(0.25)
        for path in folder.glob("[!.]*.ipynb"):
            # A file that is being written may be locked, or still lack its closing brace.
            with suppress(OSError):
                content = path.read_bytes()
                if mark.encode() in content and content.rstrip().endswith(b"\n}"):
                    return path
    return None


def main() -> None:
    from course_lib._scoring.report import NotAnAssignment, check

    parser = argparse.ArgumentParser(prog="python -m course_lib.validate")
    parser.add_argument("notebook", type=Path, help="the assignment; save it first")
    try:
        report = check(parser.parse_args().notebook)
    except NotAnAssignment as error:
        sys.exit(str(error))
    # Hints hold signs such as β, which a redirected Windows console cannot encode.
    print(str(report).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))
    sys.exit(0 if report.earned == report.possible else 1)


if __name__ == "__main__":
    main()
