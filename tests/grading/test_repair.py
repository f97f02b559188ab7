"""Rebuilding a notebook and choosing among files, without running anything."""

import copy
import io
import json
import zipfile

import nbformat
import pytest
from grading.courses import RIGHT, ROOT, as_bytes, cell, insert_after, position, strip_labels
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nbgrader.nbgraderformat import MetadataValidator

from course_lib._scoring import cells, matching, repair
from course_lib._scoring.cells import CHAPTER_LINK, Ungradable
from course_lib._scoring.scores import Score
from course_tools import project, solutions
from course_tools.grading.intake import choice, submission
from course_tools.grading.intake.submission import Submission
from course_tools.grading.store import notebooks


def rebuilt(demo, notebook):
    built, notes = repair.rebuild(cells.parse(as_bytes(notebook)), demo.task)
    scores = dict.fromkeys(demo.task.questions, Score(0, "", []))
    stored = nbformat.from_dict(json.loads(notebooks.encode(demo.task, built, scores, notes, {})))
    nbformat.validate(stored)
    MetadataValidator().validate_nb(stored)
    return built, notes


def by_name(built):
    return {each.name: each.source for each in built}


def verdicts(built):
    """Which tests pass when the cells are run from the top."""
    namespace, passed = {}, set()
    for each in (each for each in built if each.kind == "code"):
        try:
            exec(each.source, namespace)
        except Exception:
            continue
        passed |= {each.name} if each.is_test else set()
    return passed


BOTH = {"double-test", "square-test"}


def test_a_clean_notebook_needs_no_repair_and_gets_the_hidden_tests(demo):
    built, notes = rebuilt(demo, demo.answered())
    assert notes == []
    assert RIGHT.items() <= by_name(built).items()
    assert "HIDDEN" in by_name(built)["square-test"]


NAMES = ["title", "setup", "ask-double", "double", "double-test", "ask-square", "square", "square-test", "ask-why"]
MISHAPS = st.lists(
    st.tuples(st.sampled_from(["duplicate", "stub", "delete", "retype", "scratch", "unlabel"]), st.sampled_from(NAMES)),
    max_size=6,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(MISHAPS, st.booleans())
@example([("stub", "double"), ("retype", "double")], True)
def test_no_mix_of_mishaps_loses_an_answer_or_a_cell(demo, mishaps, stripped):
    notebook, scratch = json.loads(json.dumps(demo.answered())), []
    for number, (mishap, name) in enumerate(mishaps):
        if not any(each.get("id") == name for each in notebook["cells"]):
            continue
        at = position(notebook, name)
        if mishap == "duplicate":
            notebook["cells"].insert(at, copy.deepcopy(notebook["cells"][at]))
        elif mishap == "stub":
            notebook["cells"].insert(at + 1, copy.deepcopy(cell(demo.released, name)))
        elif mishap == "scratch":
            scratch.append(f"scratch = {number}")
            insert_after(notebook, name, scratch[-1])
        elif mishap == "unlabel":
            notebook["cells"][at].update(metadata={}, id=f"new-{number}")
        elif mishap == "retype":
            notebook["cells"][at]["cell_type"] = "raw"
        elif name not in RIGHT:
            del notebook["cells"][at]
    built, _ = rebuilt(demo, strip_labels(notebook) if stripped else notebook)
    assert verdicts(built) == BOTH
    assert by_name(built)["why"] == RIGHT["why"]
    assert set(scratch) <= {each.source for each in built}


@pytest.mark.parametrize("after", ["title", "ask-square", "square", "square-test", "why"])
def test_an_answer_in_a_new_cell_is_not_undone_by_its_stub(demo, after):
    notebook = insert_after(demo.answered({"double": RIGHT["double"]}), after, RIGHT["square"])
    assert verdicts(rebuilt(demo, notebook)[0]) == BOTH


def test_of_two_worked_copies_the_later_counts_as_it_does_in_run_all(demo):
    notebook = demo.answered()
    notebook.cells.insert(position(notebook, "square"), copy.deepcopy(cell(notebook, "square")))
    cell(notebook, "square").source = "def square(x):\n    return 0"
    assert verdicts(rebuilt(demo, notebook)[0]) == BOTH


def test_an_import_added_to_the_setup_cell_is_kept(demo):
    notebook = demo.answered(setup="import operator", square="def square(x):\n    return operator.mul(x, x)")
    built, notes = rebuilt(demo, notebook)
    assert verdicts(built) == BOTH
    assert notes == ["Edited cells were restored: `setup`."]


def test_a_notebook_of_nothing_but_the_functions_is_graded(demo):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(f"{RIGHT['square']}\n{RIGHT['double']}")])
    assert matching.is_of(cells.parse(as_bytes(notebook)), demo.task)
    assert verdicts(rebuilt(demo, notebook)[0]) == BOTH


def test_text_whose_links_to_chapters_were_dropped_is_still_the_instructors():
    task = solutions.load(project.Course(ROOT), "01-wine")
    found = [cells.Cell(s.kind, CHAPTER_LINK.sub(r"\1", s.released), s.id) for s in task.slots]
    assert found[0].source != task.slots[0].released
    assert not [each for each in repair.rebuild(found, task)[0] if each.by_student]


def test_no_real_assignment_is_taken_for_another():
    course = project.Course(ROOT)
    tasks = [solutions.load(course, name) for name in course.assignments()]
    for handed_in in tasks:
        found = [cells.Cell(slot.kind, slot.released) for slot in handed_in.slots]
        assert [task.name for task in tasks if matching.is_of(found, task)] == [handed_in.name]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_notebook_saved_on_windows_reads_the_same(demo, encoding):
    clean = as_bytes(demo.answered(why="Größer"))
    windows = clean.decode().replace("\n", "\r\n").replace("\\n", "\\r\\n").encode(encoding)
    assert cells.parse(windows) == cells.parse(clean)


@settings(derandomize=True, deadline=None)
@given(
    st.recursive(
        st.none() | st.integers() | st.text(max_size=3),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["nbgrader", "grade_id", "grade", "checksum", "points"]), inner)
        ),
    )
)
def test_metadata_of_any_shape_costs_nothing(demo, junk):
    notebook = json.loads(json.dumps(demo.answered()))
    notebook["metadata"] = junk
    for each in notebook["cells"]:
        each.update(metadata=junk, outputs=junk, id=junk, attachments=None)
    assert verdicts(rebuilt(demo, notebook)[0]) == BOTH


def test_the_version_with_all_the_work_is_chosen(demo):
    early = as_bytes(demo.answered({"double": RIGHT["double"]}))
    handed_in = Submission({"demo.ipynb": early, "z": as_bytes(demo.answered()), "notes.pdf": b"%PDF"})
    assert choice.choose(handed_in, demo.task).doubts == []
    assert [name for name, fate in handed_in.fates.items() if fate == "graded"] == ["z"]
    assert handed_in.fates.keys() == handed_in.files.keys()


def test_a_damaged_notebook_beside_a_worked_one_raises_a_doubt(demo):
    handed_in = Submission({"demo.ipynb": as_bytes(demo.answered()), "final.ipynb": b'{"cells": ['})
    assert "final.ipynb is cut short" in choice.choose(handed_in, demo.task).doubts[0]


@pytest.mark.parametrize("name", ["answers.pdf", ".ipynb_checkpoints/demo-checkpoint.ipynb"])
def test_a_blank_notebook_is_no_zero_if_the_work_may_be_elsewhere(demo, name):
    other = b"%PDF" if name.endswith("pdf") else as_bytes(demo.answered())
    with pytest.raises(Ungradable, match="blank"):
        choice.choose(Submission({"demo.ipynb": as_bytes(demo.released), name: other}), demo.task)


@pytest.mark.parametrize(("member", "size"), [("../demo.ipynb", 10), ("demo.ipynb", 3000)])
def test_a_students_zip_that_is_too_large_or_leads_outside_is_not_unpacked(tmp_path, monkeypatch, member, size):
    monkeypatch.setattr(submission, "MAX_BYTES", 2000)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(size))
    (tmp_path / "work.zip").write_bytes(packed.getvalue())
    handed_in = submission.unpacked(submission.read(tmp_path))
    assert handed_in.files == {}
    assert "work.zip could not be read" in handed_in.problems[0]


def test_our_checksum_is_nbgraders():
    released = cells.parse((ROOT / "exercises/01-wine/01-wine.ipynb").read_bytes())
    assert {each.sealed for each in released if each.grade_id} == {True}
