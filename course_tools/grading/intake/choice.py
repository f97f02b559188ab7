"""Choose, among a student's files, the notebook to grade. A choice that would be a guess is not made."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from course_lib._scoring import cells, matching, repair
from course_lib._scoring.assignment import Assignment, headings
from course_lib._scoring.cells import Ungradable
from course_tools.grading.intake.submission import Submission


@dataclass(frozen=True)
class Choice:
    name: str
    cells: list[cells.Cell]
    # The files that lay beside the notebook, for it to read.
    files: dict[str, bytes]
    repairs: list[str]
    doubts: list[str]
    remarks: list[str]


def choose(submission: Submission, assignment: Assignment) -> Choice:
    """Choose by content, whatever the files are called, and record each file's fate in the submission."""
    versions: dict[str, list[cells.Cell]] = {}
    others: dict[str, str] = {}
    damaged = []
    for name, content in submission.files.items():
        try:
            found = cells.parse(content)
        except Ungradable as what:
            others[name] = str(what)
            damaged += [name] if ".ipynb" in PurePosixPath(name).name.lower() else []
            continue
        if matching.is_of(found, assignment):
            versions[name] = found
        else:
            title = next((title for cell in found if cell.kind == "markdown" for title in headings(cell.source)), "")
            others[name] = f"is not {assignment.name}" + (f' (it is headed "{title[:80]}")' if title else "")
    work = {name: _work(found, assignment) for name, found in versions.items()}
    submission.fates |= {name: f"not graded: it {what}" for name, what in others.items()}
    for name in versions:
        kind = "a checkpoint" if _is_checkpoint(name) else "another version" if work[name] else "the blank original"
        submission.fates[name] = f"not graded: {kind}"

    saved = [name for name in versions if not _is_checkpoint(name)]
    unused = [f"{name} {what}." for name, what in others.items() if not _is_checkpoint(name)]
    if not any(work[name] for name in saved):
        unused += [f"{name} is a checkpoint with work in it." for name in versions if work[name]]
        # A blank notebook is an honest 0 only if the work cannot be in something else.
        if reasons := submission.problems + unused:
            blank = ["The notebook is blank."] if saved else []
            more = [f"There are {len(reasons) - 3} more files."] if len(reasons) > 3 else []
            raise Ungradable(" ".join(blank + reasons[:3] + more))
        if not saved:
            raise Ungradable("No notebook was handed in (links are not followed).")

    complete = [name for name in saved if all(work[other] <= work[name] for other in saved)]
    if not complete:
        rivals = " and ".join(name for name in saved if work[name])
        raise Ungradable(f"{rivals} hold different answers, and only one can be graded.")
    expected = f"{assignment.name}.ipynb"
    chosen = min(complete, key=lambda name: (PurePosixPath(name).name != expected, name))
    submission.fates[chosen] = "graded"

    repairs = []
    if len(saved) > 1:
        repairs.append(f"Of {len(saved)} copies of the notebook, {chosen} has all the work and was graded.")
    elif PurePosixPath(chosen).name != expected:
        repairs.append(f"{chosen} was graded as {expected}.")
    doubts = [f"{name} {others[name]}, and may hold later work." for name in damaged if not _is_checkpoint(name)]
    remarks = []
    if matching.has_hidden_tests(versions[chosen], assignment):
        remarks.append(f"{chosen} holds hidden tests, so it comes from the solutions and not from the release.")
    folder = PurePosixPath(chosen).parent
    beside = {
        str(PurePosixPath(name).relative_to(folder)): submission.files[name]
        for name in others
        if PurePosixPath(name).is_relative_to(folder) and ".ipynb" not in name.lower()
    }
    return Choice(chosen, versions[chosen], beside, repairs, submission.problems + doubts, remarks)


def _is_checkpoint(name: str) -> bool:
    return ".ipynb_checkpoints" in PurePosixPath(name).parts


def _work(found: list[cells.Cell], assignment: Assignment) -> set[str]:
    return {part.source for part in repair.rebuild(found, assignment)[0] if part.by_student}
