import json
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from student.samples import ROOT

from course_lib._files import read_tree, write
from course_tools.site.published import with_start
from course_tools.student.launcher import StartError, first_release, lab
from course_tools.student.launcher.workspace import RECORD, Workspace, _typed

NAME = "assignments/sums.ipynb"
BESIDE = "assignments/sums (new version).ipynb"


def notebook(*sources, **fields):
    cells = [{"cell_type": "code", "source": source, **fields} for source in sources]
    return json.dumps({"cells": cells}).encode()


def files(folder):
    return {name: content for name, content in read_tree(folder).items() if name.endswith(".ipynb")}


def deliver(folder, content):
    lab.prepare(folder, {NAME: content}, "start ")


def test_a_copy_that_was_only_run_keeps_its_outputs_until_there_is_a_new_version(tmp_path):
    deliver(tmp_path, notebook("a\nb"))
    run = notebook(["a\n", "b"], "", outputs=["3"])
    (tmp_path / NAME).write_bytes(run)
    deliver(tmp_path, notebook("a\nb"))
    assert files(tmp_path) == {NAME: run}
    deliver(tmp_path, notebook("a\nb", metadata={"points": 2}))
    assert files(tmp_path) == {NAME: notebook("a\nb", metadata={"points": 2})}


@pytest.mark.parametrize("work", [notebook("my answer"), b'{"cells": [{"sour', b"\xff\xfe"])
def test_work_keeps_its_name_and_the_student_is_told_of_a_new_version_until_they_take_it(tmp_path, capsys, work):
    deliver(tmp_path, notebook("v1"))
    (tmp_path / NAME).write_bytes(work)
    deliver(tmp_path, notebook("v1", outputs=["other timings"]))
    assert files(tmp_path) == {NAME: work} and capsys.readouterr().out == ""

    for _ in range(2):
        deliver(tmp_path, notebook("v2"))
        assert files(tmp_path) == {NAME: work}
        assert "`start update sums`" in capsys.readouterr().out
        assert "`start update sums`" in (tmp_path / lab.FIRST_PAGE).read_text(encoding="utf-8")

    Workspace(tmp_path).restore("sums", {NAME: notebook("v2")})
    (tmp_path / NAME).write_bytes(notebook("v2", "mine"))
    deliver(tmp_path, notebook("v2"))
    assert capsys.readouterr().out == "" and "Newer" not in (tmp_path / lab.FIRST_PAGE).read_text(encoding="utf-8")


def test_an_update_carries_answers_and_added_cells_into_the_new_version(tmp_path, capsys):
    name = "assignments/01-wine.ipynb"
    new = with_start((ROOT / "exercises/01-wine/01-wine.ipynb").read_bytes())
    mine = nbformat.reads(new.decode().replace("counts like two rows", "is worth two rows"), 4)
    at = next(k for k, cell in enumerate(mine.cells) if "def weighted_rmse" in cell.source)
    mine.cells[at].source = "def weighted_rmse(y, prediction, w):\n    return helper(y)"
    mine.cells.insert(at, nbformat.v4.new_code_cell("helper = len"))
    written = next(cell for cell in mine.cells if cell.source == "YOUR ANSWER HERE")
    written.source, written.attachments = "See ![](attachment:a.png)", {"a.png": {"image/png": "AAAA"}}
    write(tmp_path / name, old := nbformat.writes(mine).encode())

    lab.restore(tmp_path, "01-wine", {name: new}, Path(sys.executable))
    assert (tmp_path / "assignments/01-wine (my old copy).ipynb").read_bytes() == old
    nbformat.validate(updated := nbformat.read(tmp_path / name, 4))
    assert [(cell.source, cell.metadata, cell.get("attachments")) for cell in updated.cells] == [
        (cell.source.replace("is worth two rows", "counts like two rows"), cell.metadata, cell.get("attachments"))
        for cell in mine.cells
    ]
    assert "Your answers and added cells are in it" in capsys.readouterr().out

    (tmp_path / name).write_bytes(old[:500])
    lab.restore(tmp_path, "01-wine", {name: new}, Path(sys.executable))
    assert (tmp_path / name).read_bytes() == new and "Your answers" not in capsys.readouterr().out


def test_a_folder_from_the_first_release_opens_whole(tmp_path, capsys):
    shown = [{"expression": "_text_1[0]", "result": {"status": "ok", "data": {"text/plain": "7.07"}}}]
    text = ":::{tip}\n:class: tip\nThe [{abbr}`mean (The average)`](glossary.ipynb) is {eval}`_text_1[0]`.\n:::"
    own = [new_code_cell("_text_1 = [my_mean]", id="cell-1-values"), new_markdown_cell("My {eval}`note`", id="a1")]
    chapter = nbformat.writes(
        new_notebook(cells=[*own, new_markdown_cell(text, id="cell-1", metadata={"user_expressions": shown})])
    ).encode()
    work = {"chapters/one.ipynb": chapter, NAME: notebook("mine"), BESIDE: notebook("mine too")}
    untouched = {"chapters/two.ipynb": notebook("old"), "chapters/one (new version).ipynb": notebook("old")}
    record = {name: ["its digest", _typed(notebook("old"))] for name in work | untouched}
    for name, content in (work | untouched | {RECORD: json.dumps(record).encode()}).items():
        write(tmp_path / name, content)

    new = dict.fromkeys(["chapters/one.ipynb", "chapters/two.ipynb", NAME], notebook("new"))
    for _ in range(2):
        lab.prepare(tmp_path, new, "start ")
        assert re.findall(r"update (\w+)", capsys.readouterr().out) == ["one", "sums"]
        found = files(tmp_path)
        nbformat.validate(migrated := nbformat.reads(found.pop("chapters/one.ipynb"), 4))
        assert found == {"chapters/two.ipynb": notebook("new"), NAME: work[NAME], BESIDE: work[BESIDE]}
        assert migrated.cells[:2] == own and (tmp_path / ".before-2.0/one.ipynb").read_bytes() == chapter
        assert "The [mean](glossary.ipynb) is 7.07." in migrated.cells[2].outputs[0].data["text/markdown"]


def test_chapters_are_migrated_once_for_each_record_of_the_first_release(tmp_path, monkeypatch):
    monkeypatch.setattr(first_release, "migrate", (calls := []).append)
    for expected in (1, 2):
        write(tmp_path / RECORD, b"{}")
        for version in ("v1", "v1", "v2"):
            deliver(tmp_path, notebook(version))
        assert len(calls) == expected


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
        names = Workspace(tmp_path).restore("sums.ipynb", originals)
    assert names == (NAME, "assignments/sums (my old copy 2).ipynb")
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
