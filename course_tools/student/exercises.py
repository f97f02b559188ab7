"""exercises/, as nbgrader generates it from solutions/."""

import contextlib
import json
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat

from course_lib._files import is_litter, read_tree, write_all
from course_tools import drawing
from course_tools.project import CourseError, nbgrader_config
from course_tools.solutions import HIDDEN
from course_tools.student import leaks
from course_tools.student.compact import compact
from course_tools.term import settings

MAX_BYTES = 100 * 2**20
# For each assignment, its notebook and the files beside it, by name.
Release = dict[str, dict[str, bytes]]


def released(root: Path) -> Release:
    """What exercises/ holds now."""
    folders = [path for path in sorted((root / "exercises").glob("*/")) if (path / f"{path.name}.ipynb").is_file()]
    release = {folder.name: read_tree(folder) for folder in folders}
    for name, files in release.items():
        # A checkout may have Windows line ends.
        files[f"{name}.ipynb"] = files[f"{name}.ipynb"].replace(b"\r\n", b"\n")
    return release


def generate(root: Path, names: list[str] | None = None) -> Release:
    """What exercises/ should hold: by default, all but the drafts. Nothing in the course folder is written."""
    if names is None:
        folders = {path.name for path in (root / "solutions").glob("*/") if not is_litter(Path(path.name))}
        names = sorted(folders - settings.read(root).drafts)
    release = {}
    with tempfile.TemporaryDirectory() as scratch:
        # nbgrader's settings may name a header or a footer there.
        write_all({Path(scratch, "solutions", each.name): each.read_bytes() for each in root.glob("solutions/*.ipynb")})
        for name in names:
            files = read_tree(root / "solutions" / name)
            if files and f"{name}.ipynb" not in files:
                raise CourseError(
                    f"solutions/{name} has no {name}.ipynb: give its notebook that name, or move the folder."
                )
            if files:
                write_all({Path(scratch, "solutions", name, f"{name}.ipynb"): files.pop(f"{name}.ipynb")})
                given = {file: content for file, content in files.items() if not file.lower().startswith(HIDDEN)}
                given |= drawing.practice_files(name, files)
                if sum(map(len, given.values())) > MAX_BYTES:
                    raise CourseError(
                        f"The files in solutions/{name} have more than {MAX_BYTES >> 20} MB: give students a part."
                    )
                release[name] = {f"{name}.ipynb": _generate_one(root, Path(scratch), name, given), **given}
    return release


def stale(root: Path) -> list[str]:
    """The names of the assignments in which exercises/ does not follow solutions/."""
    wanted, present = generate(root), released(root)
    return sorted(name for name in wanted | present if wanted.get(name) != present.get(name))


def write(root: Path, release: Release, others: Mapping[Path, bytes] = {}) -> None:
    """Make exercises/ hold this release and no other. If it or the `others` cannot be written, nothing changes."""
    folder = root / "exercises"
    wanted = {folder / name / file: content for name, files in release.items() for file, content in files.items()}
    before = [folder / name / file for name, files in released(root).items() for file in files]
    try:
        write_all({**wanted, **others})
        for path in set(before) - wanted.keys():
            path.unlink()
    finally:
        for path in sorted(folder.rglob("*/"), reverse=True):
            with contextlib.suppress(OSError):
                path.rmdir()


def _generate_one(root: Path, scratch: Path, name: str, given: dict[str, bytes]) -> bytes:
    relative = f"solutions/{name}/{name}.ipynb"
    try:
        source = _read_with_fixed_ids(scratch / relative)
    except (ValueError, KeyError, TypeError, nbformat.ValidationError):
        raise CourseError(f"{relative} is not a valid notebook: restore it from an earlier copy.") from None
    for cell in source.cells:
        # So that Run All goes on past a failed check or trial. In solutions/ this tag would blind nbval.
        grading = cell.metadata.get("nbgrader", {})
        if cell.cell_type == "code" and (grading.get("grade") or grading.get("grade_id", "").startswith("try-")):
            cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "raises-exception"})
            cell.source = compact(cell.source)
    nbformat.write(source, scratch / relative)
    try:
        leaks.check_source(source)
        _run_nbgrader(root, scratch, name)
        text = (scratch / "exercises" / name / f"{name}.ipynb").read_text(encoding="utf-8")
        leaks.check_release(source, nbformat.reads(text, as_version=4))
        leaks.check_files(source, name, given)
    except leaks.Leak as leak:
        raise CourseError(f"{relative} would give something away to students: {leak}.") from None
    return text.encode()


def _read_with_fixed_ids(path: Path) -> nbformat.NotebookNode:
    """nbformat gives a random id to a cell whose own is missing or taken, and no two releases would agree."""
    notebook = json.loads(path.read_bytes())
    notebook["nbformat_minor"] = max(notebook["nbformat_minor"], 5)
    taken = set()
    for number, cell in enumerate(notebook["cells"], 1):
        if "id" not in cell or cell["id"] in taken:
            cell["id"] = f"unnamed-{number}"
        taken.add(cell["id"])
    nbformat.validate(notebook)
    return nbformat.reads(json.dumps(notebook), as_version=4)


class _FirstError(logging.Handler):
    """nbgrader logs the cause of a failure, and raises an error that only points to the log."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().strip()
        if not self.cause and not message.startswith("There was an error"):
            lines = message.splitlines()
            cause = lines[-1].partition(": ")[2] if message.startswith("Traceback") else lines[0]
            self.cause = cause.removesuffix("Cell contents are: ").strip(". ")


def _run_nbgrader(root: Path, scratch: Path, name: str) -> None:
    from nbgrader.converters import GenerateAssignment, NbGraderException
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import Application

    config = nbgrader_config(root)
    # Grading keeps the gradebook in step by itself. A release never opens it, and so cannot harm a mark.
    config.CourseDirectory.update(root=str(scratch), assignment_id=name, db_url=f"sqlite:///{scratch / 'unused.db'}")
    config.GenerateAssignment.no_database = True
    config.SaveCells.enabled = False

    errors = _FirstError(logging.ERROR)
    log = logging.Logger("nbgrader")
    log.addHandler(errors)
    parent = Application(config=config, log=log)
    try:
        GenerateAssignment(coursedir=CourseDirectory(parent=parent), parent=parent).start()
    except NbGraderException as error:
        raise CourseError(
            f"nbgrader refuses solutions/{name}/{name}.ipynb ({errors.cause or error}): "
            "mend that in the notebook and run `course release` again."
        ) from None
