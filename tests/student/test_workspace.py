import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib._files import read_tree
from course_tools.student.launcher import StartError, lab
from course_tools.student.launcher.workspace import RECORD, Workspace

NAME = "assignments/sums.ipynb"
BESIDE = "assignments/sums (new version).ipynb"


def notebook(*sources, **fields):
    cells = [{"cell_type": "code", "source": source, **fields} for source in sources]
    return json.dumps({"cells": cells}).encode()


def files(folder):
    return {name: content for name, content in read_tree(folder).items() if name.endswith(".ipynb")}


def deliver(folder, content):
    lab.prepare(folder, {NAME: content}, "restore")


def test_a_copy_that_was_only_run_keeps_its_outputs_until_there_is_a_new_version(tmp_path):
    deliver(tmp_path, notebook("a\nb"))
    run = notebook(["a\n", "b"], "", outputs=["3"])
    (tmp_path / NAME).write_bytes(run)
    deliver(tmp_path, notebook("a\nb"))
    assert files(tmp_path) == {NAME: run}
    deliver(tmp_path, notebook("a\nb", metadata={"points": 2}))
    assert files(tmp_path) == {NAME: notebook("a\nb", metadata={"points": 2})}


@pytest.mark.parametrize("work", [notebook("my answer"), b'{"cells": [{"sour', b"\xff\xfe"])
def test_work_is_left_and_the_student_is_told_of_the_new_version(tmp_path, capsys, work):
    deliver(tmp_path, notebook("v1"))
    (tmp_path / NAME).write_bytes(work)
    deliver(tmp_path, notebook("v1"))
    assert files(tmp_path) == {NAME: work} and capsys.readouterr().out == ""

    deliver(tmp_path, notebook("v2"))
    assert files(tmp_path) == {NAME: work, BESIDE: notebook("v2")}
    assert BESIDE in capsys.readouterr().out
    assert "sums%20%28new%20version%29.ipynb" in (tmp_path / lab.FIRST_PAGE).read_text(encoding="utf-8")


def test_the_news_ends_once_the_new_version_has_taken_the_old_name(tmp_path, capsys):
    deliver(tmp_path, notebook("v1"))
    (tmp_path / NAME).write_bytes(notebook("mine"))
    deliver(tmp_path, notebook("v2"))
    (tmp_path / BESIDE).write_bytes(notebook("v2", "mine"))
    (tmp_path / BESIDE).replace(tmp_path / NAME)
    capsys.readouterr()
    deliver(tmp_path, notebook("v2"))
    assert files(tmp_path) == {NAME: notebook("v2", "mine")} and capsys.readouterr().out == ""


def test_a_dropped_notebook_goes_unless_it_holds_work(tmp_path):
    Workspace(tmp_path).update({"a.ipynb": notebook("a"), "b.ipynb": notebook("b")})
    (tmp_path / "b.ipynb").write_bytes(notebook("mine"))
    Workspace(tmp_path).update({})
    assert files(tmp_path) == {"b.ipynb": notebook("mine")}


def test_restore_keeps_every_earlier_copy_and_names_the_choices(tmp_path):
    originals = {NAME: notebook("v1")}
    deliver(tmp_path, notebook("v1"))
    for broken in (b"first", b"second"):
        (tmp_path / NAME).write_bytes(broken)
        message = Workspace(tmp_path).restore("sums.ipynb", originals)
    assert "assignments/sums (my old copy 2).ipynb" in message
    assert files(tmp_path) == originals | {
        "assignments/sums (my old copy).ipynb": b"first",
        "assignments/sums (my old copy 2).ipynb": b"second",
    }
    with pytest.raises(StartError, match="no notebook called sum: choose from sums"):
        Workspace(tmp_path).restore("sum", originals)


ACTIONS = st.tuples(st.sampled_from(["update", "work", "restore", "drop", "forget"]), st.integers(0, 3))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(ACTIONS, max_size=12))
def test_no_sequence_of_updates_loses_work(actions):
    with tempfile.TemporaryDirectory() as scratch:
        folder, work = Path(scratch), set()
        for step, (action, number) in enumerate(actions):
            present = sorted(files(folder))
            if action == "work" and present:
                path = folder / present[number % len(present)]
                work = work - {path.read_bytes()} | {notebook(f"answer {step}")}
                path.write_bytes(notebook(f"answer {step}"))
            elif action == "update":
                Workspace(folder).update({NAME: notebook(f"v{number}")})
            elif action == "restore":
                Workspace(folder).restore("sums", {NAME: notebook(f"v{number}")})
            elif action == "drop":
                Workspace(folder).update({})
            elif action == "forget":
                (folder / RECORD).write_bytes(b"{")
            assert work <= set(files(folder).values())


def test_an_assignments_files_arrive_beside_it_and_can_be_restored(tmp_path):
    originals = {NAME: notebook("a"), "files/sums/sums.csv": b"x", "files/sums/more/y.csv": b"y"}
    lab.prepare(tmp_path, originals, "restore")
    beside = {"sums.ipynb": notebook("a"), "sums.csv": b"x", "more/y.csv": b"y"}
    assert read_tree(tmp_path / "assignments") == read_tree(tmp_path / ".originals/sums") == beside
    (tmp_path / "assignments/sums.csv").write_bytes(b"spoilt")
    Workspace(tmp_path).restore("sums.csv", originals)
    assert read_tree(tmp_path / "assignments") == beside | {"sums (my old copy).csv": b"spoilt"}
