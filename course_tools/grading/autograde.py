"""nbgrader's Autograde converter, made to finish every batch and to regrade by content."""

import contextlib
import importlib.metadata
import json
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil
from nbformat import NotebookNode
from nbgrader import converters, utils
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import Bool, Callable, Integer, default
from traitlets.utils.importstring import import_item

import course_lib
from course_tools.grading import assignment, choice, files, inert, layout, repair, submission
from course_tools.grading.assignment import Assignment
from course_tools.grading.gradebook import MODEL, Book, Record
from course_tools.grading.running.kernels import PlainKernels, SandboxedKernels, require_sandbox
from course_tools.grading.running.limits import MB, Limits
from course_tools.grading.scoring import Score
from course_tools.grading.submission import Submission, Ungradable
from course_tools.project import CourseError


@contextlib.contextmanager
def as_nbgrader_errors(converter: converters.BaseConverter) -> Iterator[None]:
    try:
        yield
    except CourseError as error:
        converter.log.error("%s", error)
        raise converters.NbGraderException(str(error)) from None


class Autograde(converters.Autograde):
    """It has the name of the class that it extends, so that `c.Autograde` configures it."""

    unsandboxed = Bool(False, help="Run submitted code in plain kernels, with your rights.").tag(config=True)
    workers = Integer(min=1, help="How many submissions run at a time.").tag(config=True)
    progress = Callable(lambda done, total: None)

    @default("workers")
    def _workers_default(self) -> int:
        # All of them must be able to reach the memory limit at once, with room for the rest of the machine.
        fitting = psutil.virtual_memory().total // (Limits(parent=self).memory_mb * MB) - 1
        process = psutil.Process()
        cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
        return int(max(1, min(cores or 1, fitting, 8)))

    def start(self) -> None:
        with as_nbgrader_errors(self), layout.lock(self.coursedir):
            for name in layout.assignments(self.coursedir):
                self.grade(assignment.load(self.coursedir, name))

    def check_can_run(self) -> None:
        if self.config.Execute.get("enabled") is False:
            raise CourseError("Points need proof that a test ran, so grade without --no-execute.")
        if not self.unsandboxed:
            require_sandbox()

    def grade(self, task: Assignment) -> list[str]:
        """Grade each submission whose grade is not up to date, and return those students."""
        self.check_can_run()
        students = layout.students(self.coursedir, task.name)
        if not students:
            raise CourseError(f"Nothing is handed in for {task.name}: run `course grade {task.name} PATH`.")
        self._task, self._setting, self._writing = task, self._fingerprint(task), threading.Lock()
        with Book(self.coursedir) as self._book:
            self._book.follow(task)
            if not self.create_student and (unknown := set(students) - {row.id for row in self._book.students}):
                raise CourseError(f"Add {min(unknown)!r} to the gradebook, or let Autograde create students.")
            due = [student for student in [MODEL, *students] if self._is_due(student)]
            if due:
                self._grade_all(due)
            self._assign_late_penalties(students)
        return [student for student in due if student != MODEL]

    def _fingerprint(self, task: Assignment) -> str:
        """Of all that a grade depends on, other than the submission."""
        code = [*Path(course_lib.__file__).parent.rglob("*"), *Path(__file__).parent.rglob("*.py")]
        code = sorted(path for path in code if path.is_file() and "__pycache__" not in path.parts)
        libraries = ("numpy", "pandas", "scipy", "formulaic", "polars", "pyarrow", "statsmodels", "matplotlib")
        return files.digest(
            *(path.read_bytes() for path in (task.path, *code)),
            [sys.version, *map(importlib.metadata.version, libraries)],
            Limits(parent=self).trait_values(config=True),
            [str(step) for step in (*self.sanitize_preprocessors, *self.autograde_preprocessors)],
            self.unsandboxed,
        )

    def _read(self, student: str) -> tuple[Submission, datetime | None, str]:
        """The submission, the time at which the exchange received it, and its grade's fingerprint."""
        timestamp = None
        if student == MODEL:
            handed_in = Submission({self._task.path.name: self._task.path.read_bytes()})
        else:
            folder = layout.submitted(self.coursedir, student, self._task.name)
            handed_in = submission.read(folder)
            with contextlib.suppress(KeyError, ValueError, OverflowError):
                timestamp = utils.parse_utc(submission.exchange_files(folder)["timestamp.txt"].decode().strip())
        return handed_in, timestamp, files.digest(self._setting, handed_in.fingerprint(), str(timestamp))

    def _is_due(self, student: str) -> bool:
        record = self._book.record(self._task.name, student)
        if record.fingerprint != self._read(student)[2]:
            return True
        if student == MODEL:
            return False
        path = layout.autograded(self.coursedir, student, self._task.name)
        if self.force or not path.is_file() or files.digest(path.read_bytes()) != record.notebook:
            return True
        return not self._book.has_submission(self._task.name, student)

    def _grade_all(self, due: list[str]) -> None:
        root = Path(self.coursedir.root)
        folders = self.coursedir.trait_values(config=True).items()
        private = [root, *(root / value for key, value in folders if key.endswith("_directory"))]
        self._kernels = PlainKernels() if self.unsandboxed else SandboxedKernels(private)
        pool = ThreadPoolExecutor(self.workers)
        try:
            jobs = {pool.submit(self._grade_one, student): student for student in due}
            done, total = 0, len(set(due) - {MODEL})
            self.progress(done, total)
            for job in as_completed(jobs):
                job.result()
                done += jobs[job] != MODEL
                self.progress(done, total)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self._kernels.close()
            pool.shutdown()

    def _grade_one(self, student: str) -> None:
        handed_in, timestamp, fingerprint = self._read(student)
        record = Record(fingerprint, late=handed_in.late)
        try:
            notebook, resources = self._convert(student, handed_in)
            record.scored, record.repairs, record.doubts = True, resources["repairs"], resources["doubts"]
            scores, record.remarks = resources["scores"], resources["remarks"]
        except CourseError:
            raise
        except Exception as error:
            record.doubts = [str(error)]
            if not isinstance(error, Ungradable):
                self.log.debug("Grading failed for %s", student, exc_info=True)
                record.fingerprint, record.doubts = "", [f"Grading failed, and will be tried again: {error!r:.200}."]
            # Formgrader gets the blank assignment, so that a person can still enter marks.
            notebook, _ = repair.rebuild([], self._task)
            notebook, _ = inert.MakeInert().preprocess(notebook, {})
            scores = dict.fromkeys(self._task.questions, Score(None, "", [handed_in.fingerprint(), "", ""]))
        record.files = handed_in.fates
        with self._writing:
            try:
                self._save(student, notebook, record, scores, timestamp)
            finally:
                self._book.db.remove()
        self.log.info("Graded %s. %s", student or "the solution", " ".join(record.doubts + record.repairs))

    def _convert(self, student: str, handed_in: Submission) -> tuple[NotebookNode, dict[str, Any]]:
        chosen = choice.choose(handed_in, self._task)
        resources = {
            "nbgrader": self._names(student),
            "assignment": self._task,
            "kernels": self._kernels,
            **vars(chosen),
        }
        notebook = NotebookNode()
        for step in (*self.sanitize_preprocessors, *self.autograde_preprocessors):
            preprocessor = import_item(step) if isinstance(step, str) else step
            notebook, resources = preprocessor(parent=self)(notebook, resources)
        return notebook, resources

    def _names(self, student: str) -> dict[str, str]:
        name = self._task.name
        return {"student": student, "assignment": name, "notebook": name, "db_url": self.coursedir.db_url}

    def _save(
        self,
        student: str,
        notebook: NotebookNode,
        record: Record,
        scores: dict[str, Score],
        timestamp: datetime | None,
    ) -> None:
        if student == MODEL:
            record.hints = {name: score.hint for name, score in scores.items() if score.points == 0}
            self._book.put_record(self._task.name, MODEL, record)
            self._book.db.commit()
            return
        if notes := record.doubts + record.repairs:
            banner = repair.new_cell("raw", "\n".join(["Notes from grading:", *notes]), repair.FOR_MARKER, "")
            inert.make_inert(banner)
            notebook.cells.insert(0, banner)
        content = json.dumps(notebook, indent=1).encode()
        record.notebook = files.digest(content)
        files.write(layout.autograded(self.coursedir, student, self._task.name), content)
        self._book.save(self._task.name, student, record, scores, timestamp)

    def _assign_late_penalties(self, students: list[str]) -> None:
        """On every run, since a penalty follows the due date and the marks as well as the submission."""
        for row in self._book.assignment_submissions(self._task.name):
            if row.student_id in students and row.timestamp and (row.total_seconds_late or row.late_submission_penalty):
                resources = {"nbgrader": self._names(row.student_id)}
                AssignLatePenalties(parent=self).preprocess(NotebookNode(cells=[]), resources)
