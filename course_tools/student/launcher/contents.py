"""The page that JupyterLab opens on: news of updates, and a link to every notebook."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

PAGE = """\
# Linear models

{news}

Open a chapter and choose **Run → Run All Cells**: its figures, its quiz and the numbers in its text are
computed on your machine. Change any cell and run it again with **Shift+Enter**.

## Chapters

{chapters}

## Assignments

Run an assignment from the top, and replace each `YOUR CODE HERE` and `YOUR ANSWER HERE`. Its last cell shows
your points. Hand in the notebook itself, from the folder `work/assignments`.

{assignments}

## If a notebook is broken

Run `{restore} NAME`, where NAME is the notebook's file name. The original comes back, and your copy is kept
beside it.
"""


def news(old: str, new: str) -> str:
    return (
        f"The course has a newer version of {old}. Your copy holds your work, so it was left as it is. "
        f"To use the new one, copy your work into {new}."
    )


def page(originals: Mapping[str, bytes], new_versions: Mapping[str, str], restore: str) -> bytes:
    def listing(folder: str) -> str:
        names = (name for name in originals if name.startswith(f"{folder}/") and name.endswith(".ipynb"))
        return "\n".join(f"- {_link(_title(name, originals[name]), name)}" for name in names)

    warnings = (
        f":::{{warning}} Updated\n{news(_link(old, old), _link(new, new))}\n:::" for old, new in new_versions.items()
    )
    return PAGE.format(
        news="\n\n".join(warnings),
        chapters=listing("chapters"),
        assignments=listing("assignments"),
        restore=restore,
    ).encode()


def _link(text: str, name: str) -> str:
    escaped = re.sub(r"([][\\*_`<$])", r"\\\1", text)
    return f"[{escaped}]({quote(name)})"


def _title(name: str, content: bytes) -> str:
    for cell in json.loads(content)["cells"]:
        if cell["cell_type"] == "markdown" and (found := re.search("^# (.+)", "".join(cell["source"]), re.M)):
            return found[1]
    return Path(name).stem
