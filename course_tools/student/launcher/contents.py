"""The page that JupyterLab opens on: news of updates, and a link to every notebook."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

PAGE = """\
# Linear models

A chapter opens ready to read. To try things, press **Shift+Enter** from its top: change any code on the way, and the
numbers and figures below it follow.

{news}

## Chapters

{chapters}

## Assignments

Run an assignment from the top, and replace each `YOUR CODE HERE` and `YOUR ANSWER HERE`. Its last cell shows
your points. Hand in the notebook itself, from the folder `work/assignments`.

{assignments}

## If a notebook is broken

Close it, and run `{command}restore NAME` in a second terminal, where NAME is its file name. The original comes back,
and your copy is kept beside it.
"""


def news(names: list[str], command: str) -> list[str]:
    """Lines of Markdown that read well in a terminal too."""
    if not names:
        return []
    return [
        "You have worked in these files, so they were left as they are. The course has a newer version of each.",
        "To take one, close it and run its command in a second terminal, in the folder where you start the course.",
        "An assignment keeps your answers. Your changes to a chapter stay in your old copy, which is always kept.",
        "",
        *(f"- `{command}update {_word(Path(name).name.removesuffix('.ipynb'))}`" for name in names),
    ]


def _word(name: str) -> str:
    return name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'


def page(originals: Mapping[str, bytes], behind: list[str], command: str) -> bytes:
    def listing(folder: str) -> str:
        names = (name for name in originals if name.startswith(f"{folder}/") and name.endswith(".ipynb"))
        return "\n".join(f"- {_link(_title(name, originals[name]), name)}" for name in names)

    return PAGE.format(
        news="\n".join(["## Newer versions", "", *news(behind, command)]) if behind else "",
        chapters=listing("chapters"),
        assignments=listing("assignments"),
        command=command,
    ).encode()


def _link(text: str, name: str) -> str:
    escaped = re.sub(r"([][\\*_`<$])", r"\\\1", text)
    return f"[{escaped}]({quote(name)})"


def _title(name: str, content: bytes) -> str:
    for cell in json.loads(content)["cells"]:
        if cell["cell_type"] == "markdown" and (found := re.search("^# (.+)", "".join(cell["source"]), re.M)):
            return found[1]
    return Path(name).stem
