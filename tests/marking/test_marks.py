"""What is stored when markers, packs, Formgrader and regrading all change the same gradebook."""

import json
import re

import nbformat
import pytest
from grading.courses import cell
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from marking import samples
from marking.samples import WRITTEN, Student

from course_lib._files import digest
from course_lib._scoring.assignment import Slot
from course_tools.grading.publish.answers import chain
from course_tools.grading.store.gradebook import Book
from course_tools.marking import packs, rubric
from course_tools.marking.desk import Desk, publish
from course_tools.project import CourseError

UNMARKED = {"items": None, "typed": None, "comment": "", "waits": False}


class Marker:
    """A window that was opened just now."""

    def __init__(self, course):
        self.course, self.desk = course, Desk(course.project, Book(course.project), course.name)
        self.state = self.desk.state(with_names=True)
        self.ids = {about["name"]: id for id, about in self.state["hands"].items()}
        self.items = list(self.state["items"][WRITTEN])

    def mark(self, student):
        return self.state["hands"][self.ids[student]]["marks"].get(WRITTEN, UNMARKED)

    def change(self, student, ticks=None, **fields):
        hand, was = self.ids[student], self.mark(student)
        now = was | fields | ({} if ticks is None else {"items": [self.items[at] for at in ticks], "waits": False})
        return {
            "cell": WRITTEN,
            "hand": hand,
            "answer": self.state["hands"][hand]["answers"][WRITTEN],
            "was": was,
            "now": now,
        }

    def edit(self, at, **fields):
        was = self.state["items"][WRITTEN][self.items[at]]
        return {"cell": WRITTEN, "item": self.items[at], "was": was, "now": was | fields}

    def save(self, *changes):
        return self.desk.save(list(changes))

    def hand_back(self, name, *changes, marker=None, time=1):
        content = {
            "version": 1,
            "assignment": self.course.name,
            "marker": marker or name,
            "time": time,
            "changes": changes,
        }
        (path := self.course.root / f"{name}.json").write_text(json.dumps(content))
        return path


def file(course, **texts):
    samples.file_unrun(course, [Student(name, {WRITTEN: text}) for name, text in texts.items()])


def marks(course):
    publish(course.project, [course.name])
    return {student: row[WRITTEN] for student, row in course.rows().items()}


def slot(solution, kind="markdown"):
    return Slot(kind=kind, id=None, source="", released="", solution=solution, heading="", label={"points": 3})


@pytest.mark.parametrize(
    "text",
    [
        "**Rubric**\n\n- 2 points: sign;\n  and size. If missed: Look again.\n- -0,5 points: units",
        "Rubric: 2 points for sign; and size. If missed: Look again.; −0.5 points for units",
        "## Marking scheme\n1. sign; and size. (2 marks) If missed: Look again.\n2. units (-0.5 pts)",
        "=== BEGIN MARK SCHEME ===\n* **2 points**: sign; and size. if missed: Look again.\n"
        "* -0.5 point: units\n=== END MARK SCHEME ===",
    ],
)
def test_rubrics_are_read_as_people_write_them(text):
    model, items = rubric.read(slot(f"The answer.\n\n{text}"))
    assert model.strip() == "The answer."
    assert [(each.points, each.text, each.missed) for each in items] == [
        (2, "sign; and size.", "Look again."),
        (-0.5, "units", ""),
    ]


def test_a_mark_waits_while_its_answer_differs_and_still_follows_the_rubric(wine):
    file(wine, a="First.")
    early = Marker(wine)
    assert early.save(early.edit(0, feedback="Good."), early.change("a", [0, 1], comment="Old.")) == ["", ""]
    file(wine, a="Second.")
    assert early.save(early.change("a", [2])) == ["the answer has changed since"]
    late = Marker(wine)
    late.save(late.edit(0, points=0.5, feedback="Fine."))
    assert marks(wine) == {"a": ""} and not re.search(r"Old\.|Fine\.", wine.feedback("a"))
    keep = late.change("a", waits=False)
    late.save(keep)
    assert marks(wine) == {"a": "1.5"}
    late.save(keep | {"was": keep["now"], "now": keep["was"]})
    assert marks(wine) == {"a": ""}
    file(wine, a="First.")
    assert marks(wine) == {"a": "1.5"} and "Fine." in wine.feedback("a") and "Old." in wine.feedback("a")


def test_what_formgrader_changes_is_kept(wine):
    file(wine, a="First.")
    marker = Marker(wine)
    marker.save(marker.edit(0, feedback="Good."), marker.change("a", [0], comment="Mine."))
    wine.mark("a", WRITTEN, 2.5, "- **+1** Good.\n\nMine. And theirs.")
    marker = Marker(wine)
    assert (marker.mark("a")["typed"], marker.mark("a")["comment"]) == (2.5, "Mine. And theirs.")
    marker.save(marker.edit(0, points=2, feedback="Better."))
    assert marks(wine) == {"a": "2.5"} and "Good." not in wine.feedback("a")
    assert marker.save(marker.change("a", typed=3.5), {"hand": 1}) == ["3.5 is not between 0 and 3", "it is not valid"]


def test_the_solutions_rubric_may_change_after_marking(wine):
    file(wine, a="First.")
    marker = Marker(wine)
    marker.save(marker.edit(0, feedback="Good."), marker.change("a", [0]))
    notebook = nbformat.read(wine.solution, 4)
    lines = cell(notebook, WRITTEN).source.replace("1 point: turns the slope", "2 points: turns a slope").splitlines()
    lines[-5:-2] = lines[-3], lines[-5]
    cell(notebook, WRITTEN).source = "\n".join(lines)
    nbformat.write(notebook, wine.solution)
    assert Marker(wine).items == [marker.items[2], marker.items[0]]
    assert marks(wine) == {"a": "2"} and "Good." in wine.feedback("a")


def test_any_edits_leave_the_sum_of_the_items(wine):
    file(wine, a="First.", b="Second.")
    ticks = st.tuples(st.sampled_from("ab"), st.lists(st.integers(0, 2), unique=True))
    values = st.tuples(st.integers(0, 2), st.sampled_from([-1, 0.1, 0.2, 2.5]))
    marker, given_to, worth = Marker(wine), {}, [1, 1, 1]

    @settings(max_examples=15, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(ticks | values, max_size=5))
    def check(steps):
        for subject, value in steps:
            marker.state, is_mark = marker.desk.state(), isinstance(subject, str)
            change = marker.change(subject, value) if is_mark else marker.edit(subject, points=value)
            # A save whose reply was lost is sent again.
            assert marker.save(change, change) == ["", ""]
            (given_to if is_mark else worth)[subject] = value
        for student, chosen in given_to.items():
            stored = marker.desk.book.entries(wine.name)[student].grades[WRITTEN].manual
            assert stored == pytest.approx(min(max(sum(worth[at] for at in chosen), 0), 3))

    check()


def test_merging_refuses_changed_answers_and_chooses_no_side(wine):
    file(wine, a="A.", b="B.", c="C.", d="D.", e="E.")
    pack = Marker(wine)
    one = pack.hand_back("one", *(pack.change(each, [0]) for each in "abcde"), pack.edit(1, points=2))
    two = pack.hand_back("two", pack.change("a", [0]), pack.change("b", [0, 1]), pack.edit(1, points=0.5))
    file(wine, c="Changed.")
    pack.save(pack.change("d", typed=2.5))
    report = "\n".join(packs.merge(pack.desk, [one, two]))
    assert "Marks taken in: 2. Refused: 1. Disagreements: 3." in report
    assert "of b: the gradebook has no mark; one.json has 1 (items 1); two.json has 2 (items 1, 2)." in report
    assert marks(wine) == {"a": "1", "b": "", "c": "", "d": "2.5", "e": "1"}
    assert list(Marker(wine).state["hands"][pack.ids["b"]]["offers"][WRITTEN]) == ["one.json", "two.json"]

    # An assistant's later file replaces their earlier one, in whatever order they come.
    later = pack.hand_back("later", pack.change("e", []), marker="one", time=2)
    for path in (later, one):
        packs.merge(pack.desk, [path])
        assert marks(wine)["e"] == "0"


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("<!DOCTYPE html>", "Hand back"),
        ('{"version": 1, "assign', "damaged"),
        ('{"version": 2}', "later release"),
        ('{"version": 1, "assignment": "other", "marker": "", "time": 1, "changes": []}', "not for 01-wine"),
    ],
)
def test_one_wrong_file_stops_a_merge_before_it_writes(wine, content, advice):
    file(wine, a="A.")
    pack = Marker(wine)
    (wine.root / "wrong.json").write_text(content)
    with pytest.raises(CourseError, match=advice):
        packs.merge(pack.desk, [pack.hand_back("right", pack.change("a", [0])), wine.root / "wrong.json"])
    assert Marker(wine).mark("a") == UNMARKED


def test_a_pack_holds_only_the_chosen_students(wine):
    file(wine, a="Apples.", b="Bananas.")
    packs.pack(Marker(wine).desk, path := wine.root / "p.html", [], ["b"], None)
    assert "Bananas." in path.read_text(encoding="utf-8") and "Apples." not in path.read_text(encoding="utf-8")


def test_the_first_releases_notebooks_open_with_their_marks(wine):
    file(wine, a="First.", b="YOUR ANSWER HERE")
    wine.mark("a", WRITTEN, 2, "Earlier.")
    with Book(wine.project) as book, book.changing():
        for student, entry in book.entries(wine.name).items():
            notebook = json.loads((path := wine.project.autograded(student, wine.name)).read_bytes())
            for each in notebook["cells"]:
                each["metadata"]["course"].pop("work", None)
            path.write_text(json.dumps(notebook))
            entry.record.notebook = digest(path.read_bytes())
            book.put_record(wine.name, student, entry.record)
    marker = Marker(wine)
    assert marker.state["questions"][1]["groups"] == [("First.", [marker.ids["a"]])]
    assert marker.mark("a") == UNMARKED | {"typed": 2, "comment": "Earlier."}


def test_similar_answers_come_together():
    assert chain(["red wine ages", "a log price", "red wine sells", "the log price rises", "old red wine sells"]) in (
        [0, 2, 4, 1, 3],
        [0, 2, 4, 3, 1],
    )
