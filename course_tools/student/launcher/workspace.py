"""The student's folder, work/: copies of the course's notebooks, updated until the student changes them."""

import hashlib
import json
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from course_lib._files import read_tree, write
from course_lib.notebook.starting import is_start

from . import StartError, first_release

RECORD = ".delivered.json"
# Among the files in the record. Release 1.0.0 wrote no such entry.
VERSION = {"version": ["2"]}
# Among the originals, the folder with a folder of files for each assignment.
FILES = "files"


class Workspace:
    """A folder that remembers what was put in it, and so can tell the student's work from its own copies."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._delivered: dict[str, list[str]] = json.loads((folder / RECORD).read_bytes())
        except (FileNotFoundError, ValueError):
            # Without a record every file counts as work, which is the safe mistake.
            self._delivered = {}

    def update(self, originals: Mapping[str, bytes]) -> list[str]:
        """Add the missing files and replace the untouched ones. Give those that hold work and have a newer version."""
        self._keep_released(originals)
        originals = _as_delivered(originals)
        behind = [name for name, content in originals.items() if not self.offer(name, content)]
        for name in list(self._delivered):
            if name.endswith(".ipynb") and name not in originals and not self._holds_work(name):
                (self.folder / name).unlink(missing_ok=True)
        if not VERSION.keys() <= self._delivered.keys():
            first_release.migrate(self.folder)
            self._note(VERSION)
        return behind

    def _keep_released(self, originals: Mapping[str, bytes]) -> None:
        """A student's own check repairs their notebook from these, as the grader does from the instructor's."""
        folder, wanted = self.folder / ".originals", {}
        for name, content in originals.items():
            top, _, rest = name.partition("/")
            if top in ("assignments", FILES):
                wanted[rest if top == FILES else f"{Path(rest).stem}/{rest}"] = content
        for name in read_tree(folder).keys() - wanted.keys():
            (folder / name).unlink()
        for name, content in wanted.items():
            write(folder / name, content)

    def offer(self, name: str, content: bytes) -> bool:
        """Deliver a file unless that would cost work. False means that the student lacks this version."""
        path = self.folder / name
        if path.exists():
            if self._delivered.get(name) == _digests(content):
                return True
            if self._holds_work(name) and _typed(path.read_bytes()) != _typed(content):
                return _typed(content) in self._delivered.get(name, [])
        write(path, content)
        self._note({name: _digests(content)})
        return True

    def restore(self, wanted: str, originals: Mapping[str, bytes]) -> tuple[str, str | None]:
        """Bring back the newest original of a file. Give its name, and the new name of the student's copy."""
        self._keep_released(originals)
        beside = {name: content for name, content in originals.items() if name.startswith(f"{FILES}/")}
        originals = _as_delivered(originals)
        names = {Path(name).name.removesuffix(".ipynb"): name for name in originals}
        name = names.get(Path(wanted).name.removesuffix(".ipynb"))
        if name is None:
            raise StartError(f"The course has no notebook called {wanted}: choose from {', '.join(names)}.")
        path, kept = self.folder / name, None
        if path.exists() and path.read_bytes() != originals[name]:
            candidates = (_old_copy(name, number) for number in count(1))
            kept = next(candidate for candidate in candidates if not (self.folder / candidate).exists())
            path.rename(self.folder / kept)
        for file, content in (_as_delivered(beside) | {name: originals[name]}).items():
            self.offer(file, content)
        return name, kept

    def _holds_work(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and _typed(path.read_bytes()) not in self._delivered.get(name, [])

    def _note(self, entries: dict[str, list[str]]) -> None:
        self._delivered |= entries
        write(self.folder / RECORD, json.dumps(self._delivered, indent=1).encode())


def _as_delivered(originals: Mapping[str, bytes]) -> dict[str, bytes]:
    """An assignment's files lie beside its notebook."""
    return {re.sub(rf"^{FILES}/[^/]+/", "assignments/", name): content for name, content in originals.items()}


def _digests(content: bytes) -> list[str]:
    return [hashlib.sha256(content).hexdigest(), _typed(content)]


def _typed(content: bytes) -> str:
    """A digest of what a person wrote in a notebook. Opening, running and saving it does not change this."""
    try:
        cells = [
            (cell["cell_type"], "".join(cell["source"]), cell.get("attachments") or None)
            for cell in json.loads(content)["cells"]
            if "".join(cell["source"]).strip() and not is_start("".join(cell["source"]))
        ]
    except (ValueError, KeyError, TypeError):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()


def _old_copy(name: str, number: int) -> str:
    path = Path(name)
    return path.with_stem(f"{path.stem} (my old copy{f' {number}' if number > 1 else ''})").as_posix()
