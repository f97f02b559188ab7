"""grades/NAME/. Feedback is slow to render, so only what has changed is written again."""

import zipfile
from pathlib import Path

from course_lib._files import digest, read_tree, replacing, write
from course_tools import solutions
from course_tools.grading.publish import copying, feedback, grades, report, returns
from course_tools.grading.publish.answers import Answers
from course_tools.grading.store.results import Result, Results
from course_tools.project import read_stored, write_stored

_VERSION = 1


def publish(results: Results, nobodys: dict[str, str] | None = None) -> list[Path]:
    """Returns what the folder holds for the instructor."""
    course, assignment = results.course, results.assignment
    folder, stamps_file = course.root / "grades" / assignment.name, course.own / "published" / f"{assignment.name}.json"
    before, stamps = read_stored(stamps_file, _VERSION).get("stamps", {}), {}
    look = digest(*read_tree(Path(__file__).parent).values(), solutions.fingerprint(assignment))

    def is_stale(path: Path, *content: object) -> bool:
        name = path.relative_to(folder).as_posix()
        stamps[name] = digest(look, *content)
        if before.get(name) == stamps[name] and path.is_file():
            return False
        # A run that is killed from here on must not leave the old stamp beside a new file.
        stamps_file.unlink(missing_ok=True)
        return True

    pages = {folder / "feedback" / f"{each.student}.html": each for each in results.all if each.filed}
    for path, result in pages.items():
        if is_stale(path, _shown(result)):
            write(path, feedback.page(course, assignment, result))
    for path in set((folder / "feedback").glob("*.html")) - pages.keys():
        path.unlink()

    written = [folder / name for name in ("grades.csv", "report.html", "files.csv", "feedback")]
    for platform, returned in returns.by_platform(results).items():
        path = folder / f"{platform.lower()}-feedback.zip"
        if not returned:
            path.unlink(missing_ok=True)
            continue
        written.append(path)
        if is_stale(path, [(address, _shown(result)) for address, result in returned.items()]):
            with (
                replacing(path) as partial,
                zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                for address, result in returned.items():
                    archive.writestr(address, returns.content(results, address, result, folder / "feedback"))
    if nobodys is not None or not (folder / "files.csv").exists():
        write(folder / "files.csv", grades.files_table(results, nobodys or {}))
    answers = Answers(results)
    # Now, so that `course mark` opens at once.
    answers.groups()
    copies = copying.find(answers)
    if is_stale(folder / "copying.html", answers.stamp, copies.names):
        write(folder / "copying.html", copying.page(results, copies))
    write(folder / "report.html", report.page(results, copies))
    write(folder / "grades.csv", grades.grades_table(results))
    write_stored(stamps_file, _VERSION, stamps=stamps)
    return written


def _shown(result: Result) -> list[object]:
    """All of a result that its feedback depends on."""
    record, points = result.record, [(each.earned, each.hint, each.by_hand) for each in result.points.values()]
    return [
        result.student,
        result.name,
        record.notebook,
        record.work,
        points,
        result.comments,
        result.penalty,
        result.days_late,
    ]
