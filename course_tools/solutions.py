"""An assignment as solutions/ holds it, taken through nbgrader's own steps towards the students' version."""

import copy
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from course_lib._files import digest, read_tree, write
from course_lib._scoring import cells
from course_lib._scoring.assignment import Assignment, slots_of
from course_tools.project import Course, CourseError, read_stored, write_stored

HIDDEN = "hidden/"
_VERSION = 1


def load(course: Course, name: str) -> Assignment:
    if name not in course.assignments():
        raise CourseError(f"There is no assignment {name!r}: choose one of {', '.join(course.assignments())}.")
    path = course.solution(name)
    files = read_tree(path.parent)
    forms = _forms(course, path, files.pop(path.name))
    slots = slots_of(name, forms["graded"], forms["released"], forms["solution"])
    hidden = {file: files.pop(file) for file in list(files) if file.lower().startswith(HIDDEN)}
    earlier = remember_wordings(course, name, (slot.released for slot in slots))
    assignment = Assignment(name, slots, forms["kernelspec"], files, hidden, earlier)
    if not assignment.questions:
        raise CourseError(f"{path} has no cell with points: add one, as docs/writing-an-assignment.md says.")
    return assignment


def fingerprint(assignment: Assignment) -> str:
    files = assignment.files | assignment.hidden
    return digest([vars(slot) for slot in assignment.slots], list(files), *files.values())


def is_cached(course: Course, name: str) -> bool:
    path = course.solution(name)
    return path.is_file() and _cache(course, path, path.read_bytes()).is_file()


def remember_wordings(course: Course, name: str, sources: Iterable[str]) -> frozenset[str]:
    """Every text that students may have been given, so that an earlier one never passes for their own words."""
    path, released = course.own / "wordings" / f"{name}.json", course.folder("release", ".", name) / f"{name}.ipynb"
    known = {*read_stored(path, _VERSION).get("wordings", ()), *map(cells.wording, sources)}
    with suppress(OSError, cells.Ungradable):
        known.update(cell.wording for cell in cells.parse(released.read_bytes()))
    write_stored(path, _VERSION, wordings=sorted(known))
    return frozenset(known)


def _cache(course: Course, path: Path, content: bytes) -> Path:
    steps = {key: repr(value) for key, value in course.config.items() if key.startswith("Clear")}
    return course.own / "cache" / path.stem / f"{digest(content, steps, Path(__file__).read_bytes())}.json"


def _forms(course: Course, path: Path, content: bytes) -> dict[str, Any]:
    cached = _cache(course, path, content)
    if not cached.is_file():
        forms = json.dumps(_convert(course, path, content)).encode()
        for older in cached.parent.glob("*.json"):
            older.unlink(missing_ok=True)
        write(cached, forms)
    return json.loads(cached.read_bytes())


def _convert(course: Course, path: Path, content: bytes) -> dict[str, Any]:
    import nbformat
    from nbgrader import preprocessors
    from nbgrader.nbgraderformat import MetadataValidator

    def after(notebook: Any, *steps: type) -> Any:
        notebook = copy.deepcopy(notebook)
        for step in steps:
            notebook, _ = step(config=course.config).preprocess(notebook, {})
        return notebook

    try:
        solution = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        MetadataValidator().validate_nb(solution)
        solution = after(solution, preprocessors.ClearOutput)
        graded = after(solution, preprocessors.ClearSolutions, preprocessors.ComputeChecksums)
        released = after(graded, preprocessors.ClearHiddenTests, preprocessors.ClearMarkScheme)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise CourseError(f"nbgrader refuses {path} ({cause}): mend that, and run the command again.") from error
    kernelspec = solution.metadata.get("kernelspec", {})
    return {"solution": solution.cells, "graded": graded.cells, "released": released.cells, "kernelspec": kernelspec}


def solved(assignment: Assignment) -> list[cells.Cell]:
    """The released notebook, as a student would hand it in who wrote the solution's answers."""
    return [
        cells.Cell(slot.kind, slot.solution if slot.is_answer else slot.released, slot.id, slot.name or None)
        for slot in assignment.slots
    ]
