"""The files of problems/. Each holds the problems of the page whose file has the same name."""

import re
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from course_lib._files import is_litter
from course_lib.problems import Problem
from course_lib.problems.kinds import Variant
from course_tools.project import CourseError

FOLDER = "problems"


@dataclass(frozen=True)
class Chapter:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def label(self) -> str:
        return f"{FOLDER}/{self.path.name}"

    @property
    def number(self) -> int | None:
        digits = re.match(r"\d+", self.name)
        return int(digits[0]) if digits else None

    @cached_property
    def problems(self) -> list[Problem]:
        """In the order of the file."""
        names: dict[str, object] = {"__name__": "course_problems", "__file__": str(self.path)}
        with self.blamed():
            exec(compile(self.path.read_bytes(), str(self.path), "exec", dont_inherit=True), names)
        found = [value for value in names.values() if isinstance(value, Problem)]
        # A copied function that keeps its name would silently take the place of the first.
        defined = Counter(re.findall(rb"(?m)^def (\w+)", self.path.read_bytes()))
        for name in (name.decode() for name, count in defined.items() if count > 1):
            raise CourseError(f"{self.label} has two functions named {name}: rename one.")
        return found

    def draw(self, problem: Problem, *seed: int, refusals: Counter[str] | None = None) -> Variant:
        with self.blamed(problem):
            return problem.draw(*seed, refusals=refusals)

    @contextmanager
    def blamed(self, problem: Problem | None = None) -> Iterator[None]:
        """An error or a warning becomes a message that names the author's line."""
        try:
            with warnings.catch_warnings(action="error"):
                yield
        except CourseError:
            raise
        except Exception as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(self.path)]
            first = problem.function.__code__.co_firstlineno if problem else getattr(error, "lineno", 1)
            place = f"{self.label}:{frames[-1].lineno if frames else first}{f', in {problem.name}' if problem else ''}"
            raise CourseError(f"Mend {place}: {type(error).__name__}: {error}") from error


def read_chapters(root: Path) -> list[Chapter]:
    """There are none in a copy from the first release."""
    return [Chapter(path) for path in sorted((root / FOLDER).glob("*.py")) if not is_litter(Path(path.name))]


def select(chapters: list[Chapter], wanted: str | None) -> list[Chapter]:
    """Those that a text such as "1-12,22" names. A range may have gaps."""
    if wanted is None:
        return chapters
    chosen: set[Chapter] = set()
    for item in re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", wanted.strip(" ,;"))):
        if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", item):
            found = [
                c for c in chapters if c.number is not None and int(span[1]) <= c.number <= int(span[2] or span[1])
            ]
        else:
            found = [chapter for chapter in chapters if chapter.name == Path(item).stem]
        if not found:
            raise CourseError(f"No file in {FOLDER}/ is for chapter `{item}`: name chapters as in --chapters 1-12,22.")
        chosen.update(found)
    return [chapter for chapter in chapters if chapter in chosen]
