"""exercises/, as nbgrader generates it from solutions/."""

import json
import logging
import shutil
import tempfile
from pathlib import Path

import nbformat

from course_tools.project import CourseError, nbgrader_config
from course_tools.student import leaks


def released(root: Path) -> dict[str, bytes]:
    """The assignments that exercises/ holds now, by name."""
    paths = sorted((root / "exercises").glob("*/*.ipynb"))
    # Read as text, so that a checkout with Windows line ends gives the same bytes.
    return {path.stem: path.read_text(encoding="utf-8").encode() for path in paths if path.stem == path.parent.name}


def generate(root: Path) -> dict[str, bytes]:
    """The assignments that exercises/ should hold, by name. Nothing in the course folder is written."""
    folders = sorted(path for path in (root / "solutions").iterdir() if path.is_dir() and not _is_litter(path))
    assignments = {}
    with tempfile.TemporaryDirectory() as scratch:
        # The whole folder, because nbgrader's configuration may name a header or a footer in it.
        shutil.copytree(root / "solutions", Path(scratch, "solutions"), copy_function=shutil.copyfile)
        for folder in folders:
            files = sorted(path.name for path in folder.iterdir() if not _is_litter(path))
            if strays := [name for name in files if name != f"{folder.name}.ipynb"]:
                raise CourseError(
                    f"solutions/{folder.name} may hold only {folder.name}.ipynb, since anything else "
                    f"would reach students as it is: rename or move {', '.join(strays)}."
                )
            if files:
                assignments[folder.name] = _generate_one(root, Path(scratch), folder.name)
    return assignments


def stale(root: Path) -> list[str]:
    """The names of the assignments in which exercises/ does not follow solutions/."""
    wanted, present = generate(root), released(root)
    return sorted(name for name in wanted | present if wanted.get(name) != present.get(name))


def write(root: Path, assignments: dict[str, bytes]) -> None:
    """Make exercises/ hold these assignments and no others."""
    for name in released(root).keys() - assignments.keys():
        shutil.rmtree(root / "exercises" / name)
    for name, content in assignments.items():
        path = root / "exercises" / name / f"{name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name in {"__pycache__", "Thumbs.db", "desktop.ini"}


def _generate_one(root: Path, scratch: Path, name: str) -> bytes:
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
    nbformat.write(source, scratch / relative)
    try:
        leaks.check_source(source)
        _run_nbgrader(root, scratch, name)
        text = (scratch / "exercises" / name / f"{name}.ipynb").read_text(encoding="utf-8")
        leaks.check_release(source, nbformat.reads(text, as_version=4))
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
