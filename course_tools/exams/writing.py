"""An exam from a course folder's bank and seed, as the files of dist/exam/."""

import csv
import io
import itertools
from collections.abc import Callable
from pathlib import Path

from course_lib._files import holds, write_all
from course_lib.problems import Choice, Number
from course_tools.bank.chapters import FOLDER, Chapter, read_chapters, select
from course_tools.drawing import how_to_seed
from course_tools.exams import platforms, printing
from course_tools.exams.plan import Entry, Exam, named, plan
from course_tools.project import SHIPPED, CourseError
from course_tools.site.pages import read_contents
from course_tools.term import settings

QUESTIONS = 12
MAX_VARIANTS = 6000


def chapters_of(root: Path, wanted: str | None, report: Callable[[str], None]) -> list[Chapter]:
    """The wanted ones, or else all but those that the instructor has dropped from the book."""
    chapters = read_chapters(root)
    if not chapters:
        chapters = read_chapters(SHIPPED)
        report(f"Using the package's problems. To change them, copy {SHIPPED / FOLDER} into this course's folder.")
    if wanted is not None:
        return select(chapters, wanted)
    listed = {page.path.stem for page in read_contents(root).pages}
    # Problems on a topic of the instructor's own need no page.
    pages = {file.stem for folder in (root, SHIPPED) for file in (folder / "book").rglob("*.md")}
    return [chapter for chapter in chapters if chapter.name in listed or chapter.name not in pages]


def draw_exam(
    root: Path,
    chapters: list[Chapter],
    title: str,
    count: int | None,
    versions: int,
    include: list[str],
    exclude: list[str],
) -> Exam:
    if (seed := settings.read(root).seed) is None:
        raise CourseError(f"Without a private seed, anyone could draw your exam: {how_to_seed()}.")
    title = " ".join(title.split())
    if not 0 < len(title) <= 80 or not title.isprintable():
        raise CourseError("The title must be plain text of 1 to 80 characters: give another with --title.")
    entries = [Entry(chapter, problem) for chapter in chapters for problem in chapter.problems]
    included, excluded = named(entries, include), named(entries, exclude)
    for entry in set(included) & set(excluded):
        raise CourseError(f"{entry.name} is both included and excluded: name it once.")
    entries = [entry for entry in entries if entry not in excluded]
    if not entries:
        raise CourseError("No problem is left to ask: name other chapters with --chapters.")
    count = count or max(min(QUESTIONS, len(entries)), len(included))
    if not len(included) <= count <= len(entries):
        raise CourseError(f"With these problems, --questions must be from {len(included) or 1} to {len(entries)}.")
    if count * versions > MAX_VARIANTS:
        raise CourseError(f"Questions times versions may be at most {MAX_VARIANTS:,}: ask for fewer.")
    return plan(title, seed, entries, included, count, versions)


def write_exam(exam: Exam, paper: str, folder: Path, report: Callable[[str], None]) -> None:
    for number, question in enumerate(exam.questions, 1):
        first, different = question.variants[0], len(set(question.variants))
        notes = f"; only {different} different variants" * (different < len(exam.versions))
        notes += f"; {question.public} are on the site too" * bool(question.public)
        report(
            f"{number:3}. {question.entry.name} ({question.entry.problem.level}, {first.kind}, {first.worth}{notes})"
        )
    files = {"answers.csv": _answers(exam)}
    for version in exam.versions:
        name = f"{version + 1:02}.pdf"
        files[f"papers/version-{name}"], files[f"keys/key-{name}"] = printing.pdfs(exam, version, paper)
    files |= platforms.files(exam)
    paths = {folder / name: content for name, content in files.items()}
    # Students may have sat the exam that is there, and its keys cannot be drawn again once a problem has changed.
    if any(folder.glob("*")) and not all(holds(path, content) for path, content in paths.items()):
        places = (folder.with_name("earlier-exams") / str(number) for number in itertools.count(1))
        earlier = next(place for place in places if not place.exists())
        earlier.parent.mkdir(exist_ok=True)
        folder.rename(earlier)
        report(f"Moved the exam that was there to {earlier}")
    write_all(paths)
    versions = f"{len(exam.versions)} version{'s' * (len(exam.versions) > 1)}"
    report(f"Wrote {versions} of {exam.worth} points to {folder}: papers/, keys/, answers.csv, moodle.xml and qti.zip")


def _answers(exam: Exam) -> bytes:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["version", "question", "problem", "points", "answer", "lowest", "highest"])
    for version, (number, question) in itertools.product(exam.versions, enumerate(exam.questions, 1)):
        variant, answer = question.variants[version], ["", "", ""]
        if isinstance(variant, Number):
            answer = [f"{value:z.{variant.digits}f}" for value in (variant.answer, *printing.accepted(variant))]
        elif isinstance(variant, Choice):
            answer[0] = printing.letter(variant)
        table.writerow([version + 1, number, question.entry.name, question.worth, *answer])
    return text.getvalue().encode("utf-8-sig")
