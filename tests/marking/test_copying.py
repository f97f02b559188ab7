from marking import samples
from marking.samples import PLOT, WRITTEN

from course_tools.grading import batch
from course_tools.grading.publish import copying, folder
from course_tools.grading.publish.answers import Answers
from course_tools.grading.store.gradebook import Book


def test_planted_copies_are_listed_and_independent_answers_are_not(wine, monkeypatch):
    # The samples draw each function from a few, so some have the same six by chance, and are rightly listed.
    drawn = {repr(list(each.answers.values())[:-2]): each for each in samples.independent(50, seed=1)}
    students = list(drawn.values())
    planted = samples.plant(students, 1, seed=1)
    others = [each for each in students if not any(each.name in pair for pair in planted)]
    model, rubric = wine.task.questions[WRITTEN].solution.split("**Rubric**")
    others[0].answers[WRITTEN] = f"{model} <script>alert(1)</script>"
    others[1].answers[WRITTEN] += rubric
    others[2].answers[PLOT] = wine.task.questions[PLOT].solution
    question = wine.task.slots[wine.task.slots.index(wine.task.questions[WRITTEN]) - 1].released
    for each in others[3:5]:
        each.answers[WRITTEN] = f"{question}\n\nI don't know."
    samples.file_unrun(wine, students)

    with Book(wine.project) as book:
        results = batch.results_of(wine.project, book, wine.name)
    folder.publish(results)
    # Nothing is compared again while the hand-ins are the same.
    monkeypatch.delattr(copying, "_Class")
    found = {frozenset((each["one"], each["other"])) for each in copying.find(Answers(results)).findings}
    assert found == planted.keys() | {frozenset((each.name, copying.SOLUTION)) for each in others[:3]}
    report, sides = (
        (wine.root / "grades/01-wine" / name).read_text("utf-8") for name in ("report.html", "copying.html")
    )
    assert report.count("copying.html#case-") == sides.count('id="case-') == len(found)
    assert "<mark>" in sides and "<script" not in sides
    assert {row["status"] for row in wine.rows().values()} == {"graded"}
