"""Chapter 9. Curves."""

import numpy as np

from course_lib import lm
from course_lib.figures import INK, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Corners and ends", "recall")
def corners_and_ends(rng: Generator) -> Choice:
    t = rng.integers(3, 8)
    straight, bent = "is straight", "keeps bending"
    model, corner, end, why = pick(
        rng,
        [
            (f"the columns $x$ and $(x - {t})_+$", True, straight, "Each piece is a straight line."),
            (f"the columns $x$, $x^2$ and $(x - {t})_+$", True, bent, "The square acts at every $x$."),
            (f"the columns $x$, $x^2$, $x^3$ and $(x - {t})_+^3$", False, bent, "The last piece is still a cubic."),
            (
                f"a natural spline in $x$, with an inner knot at {t} and boundary knots at 0 and 10",
                False,
                straight,
                "A natural spline is a straight line outside its boundary knots.",
            ),
        ],
    )
    join = (
        "A plain hinge changes the slope suddenly at its knot."
        if corner
        else "The cubic pieces of a spline meet with the same height and the same slope."
    )

    def shape(has_corner: bool, ending: str) -> str:
        return f"It {'has a corner' if has_corner else 'is smooth'} at {t}, and {ending} beyond 10"

    other = bent if end == straight else straight
    return Choice(
        f"A covariate $x$ runs from 0 to 10. A model has an intercept and {model}. No coefficient is zero. "
        "What does the fitted curve look like?",
        answer=shape(corner, end),
        wrong=[
            (shape(not corner, end), join),
            (shape(corner, other), why),
            (shape(not corner, other), f"{join} {why}"),
        ],
        solution=f"{join} {why}",
    )


@problem("A prediction from hinges", "apply")
def hinge_prediction(rng: Generator) -> Number:
    first, second = rng.integers(3, 7), rng.integers(12, 17)
    x = rng.integers(first + 2, second - 1)
    b0, b1 = rng.integers(10, 31), rng.integers(35, 60) / 10
    b2, b3 = -rng.integers(12, 22) / 10, -rng.integers(5, 12) / 10
    answer = b0 + b1 * x + b2 * (x - first)
    return Number(
        "A broken line predicts the height of a plant, in cm, from its age $x$ in weeks.",
        Table(
            {
                "Column": ["Intercept", "$x$", f"$(x - {first})_+$", f"$(x - {second})_+$"],
                "Coefficient": [float(b0), b1, b2, b3],
            },
            digits=1,
        ),
        f"What height does it predict at {x} weeks?",
        answer=answer,
        digits=1,
        unit="cm",
        wrong=[
            (answer + b3 * (x - second), f"A hinge is never negative. Before week {second}, the second one is zero."),
            (b0 + (b1 + b2) * x, f"The slope changes only from week {first} on. That hinge is $x - {first}$, not $x$."),
            (b0 + b1 * first + b2 * (x - first), "The column $x$ keeps growing after the knot. The hinge adds to it."),
            (b0 + b1 * x, f"The plant is past the knot at {first}, so the first hinge counts."),
        ],
        solution=f"At {x} weeks the first hinge is {x} − {first} = {x - first}. The second is zero, since its knot is "
        f"not yet reached. The prediction is {b0} + {num(b1, 1)} × {x} − {num(-b2, 1)} × {x - first} = "
        f"{num(answer, 1)} cm.",
    )


@problem("A hinge's coefficient from a picture", "interpret")
def hinge_from_plot(rng: Generator) -> Number:
    x = np.array([0, 2, 6, 10]) if rng.random() < 0.5 else np.array([0, 4, 8, 10])
    y = 10 * rng.choice(np.arange(1, 9), 4, replace=False)
    a, b, c = np.diff(y) / np.diff(x)
    require(min(abs(b - a), abs(c - b)) >= 5, "both corners are plain")
    chart = Chart("x", "Predicted y", xticks=range(0, 11, 2), yticks=range(0, 91, 10), ylim=(0, 90))
    corners = ", ".join(f"({u}, {v})" for u, v in zip(x, y, strict=True))
    return Number(
        "The plot shows the predictions of the model",
        rf"$$\beta_0 + \beta_1 x + \beta_2 (x - {x[1]})_+ + \beta_3 (x - {x[2]})_+ .$$",
        Plot(
            chart.line(x, y).points(x, y, INK),
            alt=f"Three straight pieces join the points {corners}.",
            shows={"the corners lie on the ticks": not (y % 10).any() and not (x % 2).any()},
        ),
        r"What is $\beta_3$?",
        answer=c - b,
        digits=1,
        wrong=[
            (c, "That is the slope of the last piece. A hinge's coefficient is the *change* of slope at its knot."),
            (c - a, "That is the change from the first piece to the last, which both hinges make together."),
            (b - c, "The sign is reversed. Subtract the slope before the knot from the slope after it."),
        ],
        solution=f"The middle piece has the slope ({y[2]} − {y[1]}) / 4 = {num(b, 1)}, and the last has "
        f"({y[3]} − {y[2]}) / {x[3] - x[2]} = {num(c, 1)}. The hinge at {x[2]} makes the change from one to the other, "
        rf"so $\beta_3 = {c - b:.1f}$.",
    )


@problem("A step along a curve", "interpret")
def step_along_curve(rng: Generator) -> Number:
    dose = rng.uniform(0, 10, 50)
    crop = 20 + rng.uniform(7, 10) * dose - rng.uniform(0.45, 0.7) * dose**2 + rng.normal(0, 2, 50)
    fit = lm("crop ~ dose + I(dose**2)", {"dose": dose, "crop": crop})
    b0, b1, b2 = fit.coef.round(4)
    low = rng.integers(2, 8)
    high = low + 2
    answer = 2 * b1 + b2 * (high**2 - low**2)
    return Number(
        "A farmer models the crop of a field, in kg, by its dose of fertiliser.",
        Printed(fit.summary(), without=["Residuals", "Significance", "F-statistic"]),
        f"By how much does the predicted crop change when the dose goes from {low} to {high}? "
        "Count a rise as positive.",
        answer=answer,
        digits=1,
        tolerance=0.2,
        unit="kg",
        wrong=[
            (2 * b1, "That holds the square fixed, but it moves with the dose."),
            (2 * b1 + 4 * b2, f"That squares the step. The square itself goes from {low**2} to {high**2}."),
            (2 * (b1 + 2 * b2 * low), f"That uses the slope at {low} all the way, but the slope keeps changing."),
            (b0 + b1 * high + b2 * high**2, f"That is the prediction at {high}. Subtract the one at {low}."),
        ],
        solution=f"Subtract the two predictions, and the intercept cancels. The dose rises by 2, and its square by "
        f"{high**2} − {low**2} = {high**2 - low**2}. The change is 2 × {num(b1, 3)} − {high**2 - low**2} × "
        f"{num(-b2, 3)} = {num(answer, 1)} kg.",
    )


@problem("Counting a spline's parameters", "transfer")
def spline_parameters(rng: Generator) -> Number:
    n, knots, columns = int(rng.integers(40, 91)), int(rng.integers(2, 7)), int(rng.integers(3, 6))
    p = 4 + knots + columns
    return Number(
        f"A model of {n} days of electricity use has an intercept and two curves. Temperature has a cubic spline "
        f"with {knots} knots, built from powers and cubed hinges. Wind has `ns(wind, df={columns})`. "
        "How many degrees of freedom are left for the residuals?",
        answer=n - p,
        digits=0,
        wrong=[
            (n - p + 1, "The intercept is a parameter too."),
            (n - p - 1, "The two curves share one intercept. Count it once."),
            (n - p + 3, "A cubic spline has $x$, $x^2$ and $x^3$ as well as its hinges."),
            (n - 3, "Each *column* takes a degree of freedom, and a curve has several."),
        ],
        solution=f"There is 1 intercept. Temperature has 3 powers and {knots} cubed hinges, and wind has {columns} "
        f"columns. That makes {p} parameters, and leaves {n} − {p} = {n - p}.",
    )


@problem("A curve past its data", "transfer")
def past_the_data(rng: Generator) -> Written:
    label, unit, response = pick(
        rng, [("Age of the tree", "years", "Height (m)"), ("Length of the course", "hours", "Test score")]
    )
    x = rng.uniform(1, 30, 40)
    y = 30 * (1 - np.exp(-x / 9)) + rng.normal(0, 1.2, 40)
    curve = np.polynomial.Polynomial.fit(x, y, 5)
    grid, at = np.linspace(1, 40, 79), rng.integers(36, 39)
    way = "climbs" if curve(at) > 30 else "dives"
    chart = Chart(f"{label} ({unit})", response, xlim=(0, 40), ylim=(0, 60))
    return Written(
        "An analyst fits a polynomial of degree 5 to these 40 rows.",
        Plot(
            chart.points(x, y).line(grid, curve(grid), label="Polynomial"),
            alt=f"The points rise and level off near 29, and end at 30 {unit}. The curve follows them, then {way}.",
            shows={"the curve leaves the level of the data": 12 < abs(curve(at) - 29) < 28},
        ),
        f"The analyst writes: “The curve fits the rows closely, so I trust its prediction of {num(curve(at), 0)} at "
        f"{at} {unit}.” In three or four sentences, judge this, propose a safer curve, and say how far you would "
        f"trust that one at {at} {unit}.",
        solution=f"The rows end at about 30 {unit}, so a close fit to them says nothing about {at}. The points level "
        f"off, and the curve {way} only because its highest powers take over where no rows hold it. A natural spline "
        "with three to five columns is safer, since it goes on in a straight line. That is still a guess, which only "
        f"rows near {at} {unit} could check.",
        points=[
            f"Sees that {at} lies beyond the data, where the high powers of a polynomial take over.",
            "Proposes a natural spline, because it is straight beyond its boundary knots.",
            "Says that the spline's prediction there is a guess too.",
        ],
        wrong=[
            ("Raise the degree, to fit still more closely.", "A higher degree usually swings even more at the ends."),
            (
                "Use a cubic spline, which cannot swing.",
                "Its last piece is a cubic, and can. A natural one is straight.",
            ),
        ],
    )
