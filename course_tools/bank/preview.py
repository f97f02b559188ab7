"""An author's look at a chapter's problems: checked on every seed, and a few variants shown with their answers."""

import time
from collections.abc import Callable
from html import escape
from pathlib import Path

from course_lib._files import write
from course_tools.bank import checking, markup
from course_tools.bank.chapters import Chapter
from course_tools.project import CourseError

SHOWN = 3
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;margin:1rem;color:#22262b}h2{margin:1.5rem 0 .5rem}h3{font-size:1em;margin:0}
section{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,30rem),1fr));gap:1rem}p{margin:.5em 0}
article{padding:.3rem .8rem;border:1px solid #bbb;border-radius:8px;overflow-x:auto}pre{font-size:12px}i{color:#555}
"""


def review(chapters: list[Chapter], folder: Path, report: Callable[[str], None]) -> None:
    """Write a page for each chapter. All are tried before a fault is raised."""
    faults = []
    for chapter in chapters:
        sections = []
        report(chapter.label)
        for problem in chapter.problems:
            start = time.process_time()
            try:
                variants, found = checking.check(chapter, problem)
            except CourseError as error:
                faults.append(str(error))
                continue
            faults += found
            kind = variants[0].kind + ", with a plot or summary" * variants[0].is_reading
            outcome = "FAULTY" if found else f"{time.process_time() - start:.2f} s"
            report(f"  {problem.name}: {problem.level}, {kind}, {len(set(variants))} different questions  {outcome}")
            shown = "".join(
                f"<article>{markup.worked(each)}</article>" for each in list(dict.fromkeys(variants))[:SHOWN]
            )
            sections.append(f"<h2>{escape(problem.title)} ({problem.level})</h2><section>{shown}</section>")
        head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(chapter.label)}</title>'
        write(folder / f"{chapter.name}.html", f"{head}<style>{_STYLE}</style>{''.join(sections)}".encode())
        report(f"  See {folder / chapter.name}.html")
    if faults:
        raise CourseError("\n".join(faults))
