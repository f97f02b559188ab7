"""Carry a student's work into a newer version of their assignment, by the rules that grading finds it with.

`python -m course_lib._scoring.carry OLD NEW` changes NEW.
"""

import json
import secrets
import sys
from pathlib import Path
from typing import Any

from course_lib._files import write
from course_lib._scoring import cells, matching
from course_lib._scoring.assignment import Assignment, slots_of


def carried(old: bytes, new: bytes) -> bytes:
    """The new notebook with the old one's answers and added cells. It has no outputs, since its checks have changed."""
    notebook = json.loads(new)
    given = notebook["cells"]
    slots = slots_of("", given, given, given)
    leading, matches = matching.match(cells.parse(old), Assignment("", slots, {}))
    result = [_raw(cell) for cell in leading]
    for raw, slot, found in zip(given, slots, matches, strict=True):
        theirs = found.chosen
        if theirs and slot.is_answer and not matching.is_untouched(theirs, slot):
            raw = raw | {key: value for key, value in _raw(theirs).items() if key in ("source", "attachments")}
        elif theirs and theirs.kind == "code" and not slot.is_test and not matching.is_untouched(theirs, slot):
            # It may hold an import or a helper of the student's.
            result.append(_raw(theirs))
        result += [raw, *map(_raw, found.added)]
    return json.dumps(notebook | {"cells": result}, indent=1).encode()


def _raw(cell: cells.Cell) -> dict[str, Any]:
    raw: dict[str, Any] = {"cell_type": cell.kind, "id": secrets.token_hex(4), "metadata": {}, "source": cell.source}
    if cell.kind == "code":
        return raw | {"execution_count": None, "outputs": []}
    return raw | ({"attachments": cell.attachments} if cell.attachments else {})


if __name__ == "__main__":
    old_file, new_file = map(Path, sys.argv[1:])
    try:
        write(new_file, carried(old_file.read_bytes(), new_file.read_bytes()))
    except cells.Ungradable as what:
        sys.exit(f"Nothing could be carried over, since your copy {what}.")
