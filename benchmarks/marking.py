"""How fast `course mark` is, in Chromium beside Formgrader, and what the report on copying finds.

    python benchmarks/marking.py                   all parts: about 8 minutes on 2 cores
    python benchmarks/marking.py page --size 2000  one part, with one size of class
    python benchmarks/marking.py --keep DIR        make the classes in DIR, or use those that are there

The classes are simulated: see tests/marking/samples.py. Twenty hand-ins are graded, and the others are stored with
the outputs of one of those, without being run. Each marker gives the marks and the feedback that the answers deserve.
"""

import argparse
import contextlib
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

# This file has the name of the tests' folder, and must not be found in its place.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browsers import CHROMIUM
from grading.courses import Course
from marking import samples
from marking.samples import WRITTEN

from course_tools import project
from course_tools.grading import batch
from course_tools.grading.publish import copying
from course_tools.grading.publish.answers import Answers, name_of
from course_tools.grading.store.gradebook import Book

NAME, SEED = "01-wine", 101
# What a student is told who lacks each item of the rubric.
MISSED = ["Price is a log: use exp.", "Least squares minimises this RMSE.", "Compare on unseen vintages."]
# The time from a key's press until the frame with another answer has been drawn.
WATCH = """() => addEventListener("keydown", (event) => {
    const before = document.getElementById("place").textContent;
    window.waited = new Promise((resolve) => {
        const look = () => document.querySelector("#reading.loading")
            ? requestAnimationFrame(look)
            : setTimeout(() => resolve([before !== place.textContent, performance.now() - event.timeStamp]));
        requestAnimationFrame(look);
    });
}, true)"""


def a_class(scratch: Path, size: int) -> tuple[Path, list, dict]:
    root, students = scratch / str(size), samples.independent(size, SEED)
    planted = samples.plant(students, 5 if size >= 100 else 1, SEED)
    if not (root / "grades").is_dir():
        shutil.rmtree(root, ignore_errors=True)
        course = Course(root, NAME)
        for student in students[:20]:
            course.hand_in(student.name, course.answered(student.answers))
        course.grade()
        ran = [json.loads(course.project.autograded(each.name, NAME).read_bytes())["cells"] for each in students[:20]]
        outputs = [{name_of(cell): cell.get("outputs", []) for cell in cells} for cells in ran]
        samples.file_unrun(course, students[20:], lambda student: outputs[int(student.name[-4:]) % 20])
        with Book(course.project) as book:
            Answers(batch.results_of(course.project, book, NAME)).groups()
        shutil.copy(root / "gradebook.db", root / "unmarked.db")
    return root, students, planted


@contextlib.contextmanager
def served(root: Path, *options: str):
    """With no marks entered. Yields the address, and when the command was started."""
    shutil.copy(root / "unmarked.db", root / "gradebook.db")
    course, started = Course.__new__(Course), time.perf_counter()
    server = course.start("course", "mark", NAME, "--no-browser", "--port", 0, *options, cwd=root)
    try:
        yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+token=\w+", line))), started
    finally:
        server.kill()
        server.communicate()


def stored(root: Path) -> dict:
    with Book(project.Course(root)) as book:
        return {
            student: entry
            for student, entry in book.entries(NAME).items()
            if WRITTEN in entry.comments or entry.grades[WRITTEN].is_marked
        }


def check(root: Path, deserved: dict, count: int) -> None:
    entries = stored(root)
    assert len(entries) >= count, len(entries)
    for student, entry in entries.items():
        told = [text in entry.comments.get(WRITTEN, "") for text in MISSED]
        assert entry.grades[WRITTEN].manual == len(deserved[student]), student
        assert told == [at not in deserved[student] for at in range(3)], student


def report(what: str, starts: tuple[float, float], waits: list[float]) -> None:
    print(
        f"  {what:11} first answer {starts[0]:5.2f} s after the command, {starts[1]:5.2f} s after the address is opened"
    )
    print(
        f"  {'':11} next answer: median {statistics.median(waits):.0f} ms, "
        f"95% within {statistics.quantiles(waits, n=20, method='inclusive')[-1]:.0f} ms, slowest {max(waits):.0f} ms, "
        f"of {len(waits)}; {sum(waits) / 1000:.1f} s in all",
        flush=True,
    )


def type_in(tab, text: str) -> None:
    for letter in text:
        tab.keyboard.press("Tab" if letter == "\t" else letter)


def formgraders_keys(items: tuple) -> tuple[str, str]:
    return str(len(items)), " ".join(text for at, text in enumerate(MISSED) if at not in items)


def page(scratch: Path, size: int, steps: int) -> None:
    root, students, _ = a_class(scratch, size)
    deserved = {student.name: student.items for student in students}
    print(f"{size} hand-ins, marking the written answer")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1366, "height": 768})
        tab.set_default_timeout(170_000)
        with served(root) as (address, started):
            opened = time.perf_counter()
            tab.goto(address)
            tab.wait_for_selector("#work img")
            starts = time.perf_counter() - started, time.perf_counter() - opened
            # The names tell this script what each answer deserves.
            tab.keyboard.press("n")
            tab.wait_for_selector("#who:has-text('sample')")
            tab.keyboard.press("q")
            tab.evaluate(WATCH)
            waits, keys, setup, last = [], 1, 0, None
            for at, text in enumerate(MISSED, 1):
                tab.wait_for_selector("#reading:not(.loading)")
                tab.keyboard.press(f"Shift+Digit{at}")
                type_in(tab, f"\t\t\t{text}\n")
                setup += 2 + 3 + len(text) + 1
                tab.wait_for_selector("#reading:focus")
            for _ in range(min(size, 200)):
                items = deserved[re.search(r"sample-\d+", tab.inner_text("#who"))[0]]
                short = {last: "s", (): "0", (0, 1, 2): "a"}.get(items)
                for key in (pressed := [short] if short else [*(str(item + 1) for item in items), "Enter"]):
                    tab.keyboard.press(key)
                has_moved, wait = tab.evaluate("window.waited")
                keys, last = keys + len(pressed), items
                if not has_moved:
                    break
                waits.append(wait)
            tab.wait_for_selector("#saved:text-is('Saved')")
            check(root, deserved, min(size, 200))
        report("course mark", starts, waits)

        with served(root, "--formgrader") as (address, started):
            opened = time.perf_counter()
            tab.goto(address)
            tab.get_by_text("Submission #1", exact=True).first.click()
            ready = "() => window.formgrader?.grades?.loaded && formgrader.comments.loaded && MathJax.loaded"
            tab.wait_for_function(ready)
            starts, waits = (time.perf_counter() - started, time.perf_counter() - opened), []
            tab.focus(f"#{WRITTEN}")
            for _ in range(steps):
                mark, comment = formgraders_keys(
                    deserved[re.search(r"sample-\d+", tab.text_content("a.name-shown"))[0]]
                )
                type_in(tab, mark + f"\t\t{comment}" * bool(comment))
                pressed = time.perf_counter()
                with tab.expect_navigation():
                    tab.keyboard.press("Control+.")
                tab.wait_for_function(ready)
                waits.append(1000 * (time.perf_counter() - pressed))
                tab.focus(f"#{WRITTEN}")
            check(root, deserved, steps)
        report("Formgrader", starts, waits)
    if size <= 200:
        typed = [formgraders_keys(items) for items in deserved.values()]
        theirs = sum(len(mark) + (2 + len(comment)) * bool(comment) + 2 for mark, comment in typed)
        print(f"  keys for marks and feedback: {keys + setup} against Formgrader's {theirs}")
        print(f"  keys for marks alone:        {keys} against Formgrader's {3 * size}")


def copies(scratch: Path, size: int, steps: int) -> None:
    root, _, planted = a_class(scratch, size)
    course, seconds = project.Course(root), []
    shutil.rmtree(course.own / "cache" / NAME / "copying", ignore_errors=True)
    with Book(course) as book:
        results = batch.results_of(course, book, NAME)
    for _ in range(2):
        started = time.perf_counter()
        findings = copying.find(Answers(results)).findings
        seconds.append(time.perf_counter() - started)
    found = Counter(planted.get(frozenset((each["one"], each["other"])), "false") for each in findings)
    hits = ", ".join(f"{kind} {found[kind]}/{count}" for kind, count in Counter(planted.values()).items())
    print(f"{size} hand-ins: {hits}; false alarms {found['false']} in {size * (size - 1) // 2 - len(planted):,} pairs")
    print(f"  {seconds[0]:.2f} s, and {seconds[1]:.2f} s when no hand-in has changed")


PARTS = {"page": page, "copying": copies}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--size", type=int, help="the number of hand-ins, in place of 200 and 2,000")
    parser.add_argument("--steps", type=int, default=10, help="how many answers are marked in Formgrader")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts or PARTS:
            for size in [options.size] if options.size else [200, 2000]:
                PARTS[part]((options.keep or Path(scratch)).resolve(), size, options.steps)
