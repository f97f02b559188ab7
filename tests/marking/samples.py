"""Simulated hand-ins to 01-wine, with written answers and plots, and copies planted among them.

Each student draws every phrase and every line of code by themselves, from a few ways to put it. Which of the rubric's
items an answer deserves follows from how it was made.
"""

import json
import random
import re
from dataclasses import dataclass

from assignments.answers import answers
from grading.courses import as_bytes, cell

from course_lib._files import digest, write
from course_lib._scoring import cells, repair, scores
from course_tools.grading.store import notebooks, saving
from course_tools.grading.store.gradebook import Book
from course_tools.grading.store.record import Record

WRITTEN, PLOT = "written-weights", "plot-lines"
# For each part of the question, a right answer and a wrong one. [a|b] is a choice.
PARTS = [
    (
        "[The slope is|The weighted slope is|We get a slope of|The output gives|The coefficient of AGST is] "
        "[0.497|about 0.5|0.50|roughly 0.497][, and|, but|. Note that|. Here] [the response is|Price is|we model|y is] "
        "[a log price|on the log scale|a logarithm|the log of the price|logged]. [So|Hence|This means that|Therefore|"
        "In other words,] [a vintage that is 1 °C warmer|the warmer of the two|wine from the warmer year|"
        "one with a degree more] [costs|is predicted to cost|should sell for|is expected to fetch] "
        "[$e^{0.497} \\approx 1.64$ times as much|about 64% more|1.64 times the price|exp(0.5) = 1.65 times more]"
        "[.| on average.|, all else ignored.| than the other.]",
        "[The price|The predicted price|Its price|The value of the wine] [rises|goes up|increases|is higher] by "
        "[0.497|about 0.5|0.50 dollars|half a unit] [for each degree|per °C|when it is 1 °C warmer|with every degree]"
        "[.|, so warm years are better.|, which is less than for the ordinary line.| of the growing season.]",
    ),
    (
        "[Least squares|The ordinary line|OLS|The unweighted fit|Ordinary regression] [minimises|is chosen to minimise|"
        "has by construction the lowest|gives the smallest possible|optimises] [the unweighted RMSE|exactly this error|"
        "the plain sum of squares|that very measure|the squared residuals] [on these rows|on the training data|"
        "in sample|for these 25 vintages][, so|. Thus|, which is why|. That means] [no other line can beat it|"
        "the weighted line had to lose|any other line does worse|the result was certain|my friend has shown nothing]"
        "[.| there.| on this score.|, whatever the data.]",
        "[The weights|Weighting|The weighted fit|Using weights] [throws away|ignores|wastes|plays down] "
        "[the old vintages|some of the data|information|half of the rows][, so|, and so|. Therefore] "
        "[the error is larger|it fits less well|my friend is right|it is noisier][.| here.| in general.]",
    ),
    (
        "[A fair test|A better comparison|The honest way|What I would do|The right check] [is to|would be to] "
        "[predict|forecast|score both on|try both models on] [later vintages|years that were not used in the fit|"
        "unseen data|held-out wines|each year from its past]. [There the weights win|The weighted model is then better|"
        "This favours the weights|The weights come out ahead] [(0.430 against 0.456)|by 0.026|slightly|by a little], "
        "[but|although|yet|however] [ten forecasts are too few|with only 10 points it may be luck|the sample is tiny|"
        "n = 10 is small] [to be sure.|and I would not trust it much.|so the evidence is weak.|for a firm verdict.]",
        "[We should|One could|It would be fair to|I would] [compare|look at|report|use] [the weighted RMSE|R²|"
        "the two slopes|the residual plots] [instead|of both lines|as well][.|, and I would trust that.| to decide.]",
    ),
]
SHORT = ["I don't know.", "No time, sorry.", "1. It rises by 0.497."]
DRAWING = """\
def plot_lines(wine):
    [fig|f|_|figure], AX = plt.subplots([|figsize=(6, 4)|figsize=(7, 4.5)])
    AX.scatter(wine["AGST"], wine["Price"][, s=100 * wine["weight"]|, s=wine["weight"] * 200|, s=80 * wine.weight|]\
[|, alpha=0.5|, color="grey"|, c="C2"])
    GRID = [np.linspace(15, 17.7)|np.sort(wine["AGST"])|np.array((15, 17.7))|np.arange(15, 17.8, 0.1)]
    ONE = [np.polyfit(wine["AGST"], wine["Price"], 1)|np.polyfit(wine.AGST, wine.Price, deg=1)]
    TWO = np.polyfit(wine["AGST"], wine["Price"], 1, w=[np.sqrt(wine["weight"])|wine["weight"] ** 0.5|wine.weight])
    AX.plot(GRID, [np.polyval(ONE, GRID)|np.poly1d(ONE)(GRID)], [|"--", |":", ]label="[OLS|Ordinary|unweighted]")
    AX.plot(GRID, [np.polyval(TWO, GRID)|np.poly1d(TWO)(GRID)], label="[WLS|Weighted|with weights]")
    [AX.set_xlabel("Temperature (°C)")|AX.set_xlabel("AGST")|plt.xlabel("Growing season, °C")|pass]
    [AX.set_ylabel("Log price")|AX.set_ylabel("Price")|plt.ylabel("log(price)")]
    AX.set_title("[Weights flatten the line|Price against AGST|Two lines|Heat matters less in recent years]")
    AX.legend([|loc="upper left"|frameon=False])


with once_answered():
    plot_lines(wine.copy())"""
NAMES = {"AX": "ax axes a", "GRID": "xs grid t temps", "ONE": "ols b plain fit1", "TWO": "wls bw heavy fit2"}
KINDS = ["verbatim", "renamed", "reordered", "one answer", "reworded", "code only"]


@dataclass
class Student:
    name: str
    answers: dict
    # The rubric's items that the written answer deserves, from 0.
    items: tuple = ()


def draw(rng, text):
    return re.sub(r"\[([^\[\]]*\|(?:[^\[\]]|\[[^\[\]|]*\])*)\]", lambda found: rng.choice(found[1].split("|")), text)


def written(rng):
    if rng.random() < 0.05:
        return rng.choice(SHORT), ()
    right = [rng.random() < chance for chance in (0.7, 0.75, 0.6)]
    lines = [f"{at + 1}. {draw(rng, part[not right[at]])}" for at, part in enumerate(PARTS)]
    return "\n".join(lines), tuple(at for at in range(3) if right[at])


def plot(rng):
    # Subscripts are hidden from `draw`, whose brackets they share.
    source = draw(rng, re.sub(r'\[("\w+")\]', r"<\1>", DRAWING)).replace('<"', '["').replace('">', '"]')
    for name, choices in NAMES.items():
        source = source.replace(name, rng.choice(choices.split()))
    return source


def independent(size, seed=0):
    rng, code, students = random.Random(seed), answers("01-wine"), []
    for number in range(size):
        own = {
            name: rng.choice([each for each in options if (each.hint is None) == is_right]).source
            for name, options in code.items()
            for is_right in [rng.random() < 0.8]
        }
        text, items = written(rng)
        students.append(Student(f"sample-{number:04}", own | {PLOT: plot(rng), WRITTEN: text}, items))
    return students


def copied(source, kind, rng):
    """What a copier of this kind takes from another's answers."""
    code, text = {name: each for name, each in source.items() if name != WRITTEN}, source[WRITTEN]
    if kind != "verbatim":
        own = r"(?<![\w.\"])(ax|axes|a|xs|grid|t|temps|ols|b|plain|fit1|wls|bw|heavy|fit2|beta|e|slope)(?![\w=\"])"
        code = {name: re.sub(own, r"my_\1", each) for name, each in code.items()}
    if kind == "reordered":
        lines = code[PLOT].splitlines()
        lines[3:6], lines[8:11] = lines[3:6][::-1], lines[8:11][::-1]
        code[PLOT], text = "\n".join(lines), "\n".join(text.splitlines()[::-1])
    if kind == "reworded":
        text = " ".join(rng.choice(["really", "just", "then"]) if rng.random() < 0.08 else w for w in text.split(" "))
    return {"one answer": {WRITTEN: text}, "code only": code}.get(kind, code | {WRITTEN: text})


def plant(students, each, seed=0):
    """Make `each` students of every kind copiers. Returns the kind of each pair."""
    rng, planted = random.Random(seed), {}
    chosen = rng.sample([s for s in students if s.answers[WRITTEN] not in SHORT], 2 * each * len(KINDS))
    for kind, source, copier in zip(KINDS * each, chosen[::2], chosen[1::2], strict=True):
        copier.answers |= copied(source.answers, kind, rng)
        copier.items = copier.items if kind == "code only" else source.items
        planted[frozenset((source.name, copier.name))] = kind
    return planted


def file_unrun(course, students, outputs=lambda student: {}):
    """Store hand-ins as grading would, but without running them: no test passes, and `outputs` gives theirs by cell."""
    task, released = course.task, json.dumps(course.released)
    with Book(course.project) as book, book.changing():
        book.follow(task)
        for student in students:
            notebook, shown = json.loads(released), outputs(student)
            for name, source in student.answers.items():
                cell(notebook, name)["source"] = source
            write(course.project.folder("submitted", student.name, task.name) / "a.ipynb", as_bytes(notebook))
            parts, _ = repair.rebuild(cells.parse(as_bytes(notebook)), task)
            points = {}
            for at, part in enumerate(parts):
                part.outputs = shown.get(part.name, [])
                if part.has_points:
                    work = scores.work_on(parts, at)
                    answer = [digest([each.source for each in work]), "", ""]
                    earned = None if work and not part.is_test else 0.0
                    points[part.name] = scores.Score(earned, "", answer, tuple(map(parts.index, work)))
            content = notebooks.encode(task, parts, points, [], {})
            write(course.project.autograded(student.name, task.name), content)
            record = Record("unrun", digest(content), digest(student.answers), scored=True)
            saving.save(book, task, book.enrol(task.name, student.name, student.name, None), record, points)
