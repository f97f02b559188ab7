"""Chapter 4. More variables."""

import numpy as np
import pandas as pd

from course_lib.figures import BLUE, ORANGE, num
from course_lib.problems import (
    Chart,
    Choice,
    Code,
    Generator,
    Number,
    Plot,
    Printed,
    Table,
    Written,
    pick,
    problem,
    require,
)


@problem("The sizes of the matrices", "recall")
def matrix_sizes(rng: Generator) -> Choice:
    n, k = 10 * rng.integers(3, 20), rng.integers(2, 5)
    p, terms = k + 1, " + ".join(rng.permutation(["area", "age", "floor", "distance", "rooms"])[:k])
    # For each matrix: its size, its size without the intercept, and what it holds.
    sizes = {
        "$X$": (f"{n} rows and {p} columns", f"{n} rows and {k} columns", "a row for each flat"),
        r"$X^\top$": (f"{p} rows and {n} columns", f"{k} rows and {n} columns", "the columns of $X$ as its rows"),
        r"$X^\top X$": (f"{p} rows and {p} columns", f"{k} rows and {k} columns", "a sum for each pair of columns"),
    }
    asked = pick(rng, list(sizes))
    return Choice(
        f"You fit `rent ~ {terms}` to {n} flats. All the columns hold numbers, and $X$ is the design matrix. "
        f"What is the size of {asked}?",
        answer=sizes[asked][0],
        wrong=[
            (size, why)
            for name, (full, short, _) in sizes.items()
            for size, why in (
                [(short, "That forgets the intercept, which has a column of ones.")]
                if name == asked
                else [
                    (full, f"That is the size of {name}."),
                    (short, f"That is {name} without the intercept's column."),
                ]
            )
        ],
        solution=f"$X$ has a row for each flat, and a column for each of the $p = {p}$ parameters: the intercept and "
        f"{k} slopes. {asked} has {sizes[asked][2]}, and so has {sizes[asked][0]}.",
    )


@problem("One step downhill", "apply")
def one_step(rng: Generator) -> Number:
    x, step = np.array(pick(rng, [(-2, -1, 1, 2), (-3, -1, 1, 3), (-2, -1, 0, 3), (-3, 0, 1, 2)])), 0.05
    height, slope = rng.integers(12, 20), rng.integers(1, 4)
    e = pick(rng, [-1, 1]) * x + rng.integers(-2, 3, 4)
    total = x @ e
    gradient = -2 * total / 4
    new = slope - step * gradient
    return Number(
        rf"Gradient descent on the MSE has reached $\beta_0 = {height}$ and $\beta_1 = {slope}$ for these four rows.",
        Table({"$x$": x, "$y$": height + slope * x + e}),
        rf"The step size is $\alpha = {step}$. What is the slope $\beta_1$ after one more step?",
        answer=new,
        digits=3,
        wrong=[
            (slope + step * gradient, "That step goes uphill. Subtract the step size times the gradient."),
            (slope - 4 * step * gradient, "That descends the SSE. For the MSE, divide the gradient by $n$."),
            (slope - step * gradient / 2, "The gradient has a factor of 2, from the square."),
            (slope + step * e.sum() / 2, "That uses the intercept's entry. Multiply each residual by its $x$."),
        ],
        solution=rf"The residuals are {', '.join(num(v, 0) for v in e)}, so $\sum_i x_i e_i = {total}$. The slope's "
        rf"entry of the gradient is $-2/n$ times that, or {num(gradient, 1)}. The new slope is "
        f"{slope} − {step} × ({num(gradient, 1)}) = {num(new, 3)}.",
    )


@problem("Comparing two flats", "interpret")
def two_flats(rng: Generator) -> Number:
    base, area, age, distance = (rng.uniform(low, high) for low, high in [(250, 400), (8, 13), (-4, -1.5), (-25, -12)])
    coef = pd.Series([base, area, age, distance], ["Intercept", "area", "age", "distance"], name="coefficient").round(1)
    base, area, age, distance = coef
    larger, further, years = rng.integers(12, 30), rng.integers(2, 7), 5 * rng.integers(2, 9)
    gap = larger * area + further * distance
    return Number(
        "These are the coefficients of `rent ~ area + age + distance`. The monthly rent is in euros, the area in m², "
        "the age in years, and the distance from the centre in km.",
        Printed(coef, digits=1),
        f"Two flats are both {years} years old. Flat A is {larger} m² larger than flat B, and flat B is {further} km "
        "nearer to the centre than flat A. What is the predicted rent of A minus that of B?",
        answer=gap,
        digits=1,
        unit="euros",
        wrong=[
            (larger * area, "That holds for flats that agree in all the other covariates. These differ in distance."),
            (larger * area - further * distance, "Flat A has the *greater* distance, and its coefficient is negative."),
            (gap + base, "The intercept is in both predictions, so it cancels."),
            (gap + years * age, "The flats have the same age, so that term cancels."),
        ],
        solution="The intercept and the age add the same to both predictions. For each other covariate, multiply the "
        f"coefficient by A's value minus B's: {num(area, 1)} × {larger} − {num(-distance, 1)} × {further} = "
        f"{num(gap, 1)} euros.",
    )


@problem("Choosing from two curves", "interpret")
def two_curves(rng: Generator) -> Choice:
    k, best = np.arange(1, 7), rng.integers(2, 6)
    falls = np.where(k[1:] <= best, rng.uniform(0.9, 1.3, 5), rng.uniform(0.08, 0.2, 5))
    training = rng.uniform(8, 10) - np.r_[0, falls.cumsum()]
    left_out = training + 0.2 + 0.2 * k + 0.45 * np.maximum(k - best, 0)
    first = pick(rng, [0, 1])
    one, two = (training, left_out) if first else (left_out, training)
    held, own = ("Q", "P") if first else ("P", "Q")
    chart = Chart("Model (number of covariates)", "RMSE", xticks=k.tolist())
    chart.line(k, one, BLUE).points(k, one, BLUE, "Curve P")
    chart.line(k, two, ORANGE, dashed=True).points(k, two, ORANGE, "Curve Q", shape="square")
    reasons = {
        1: "Its two scores are closest, but both are poor. A small gap is not the aim.",
        6: "It is best on its own rows, as the largest model always is. That says little about new rows.",
    }
    early = f"The next covariate still lowers curve {held}, the score on left-out rows."
    late = f"Its last covariate lowers only curve {own}, the training score. On left-out rows it does harm."
    return Choice(
        "Each of six models adds one covariate to the model before it. One curve is their RMSE on the training rows, "
        "and the other is their leave-one-out RMSE. The legend does not say which is which.",
        Plot(
            chart,
            alt=f"For models 1 to 6, curve P is at {', '.join(num(v, 1) for v in one)}, "
            f"and curve Q is at {', '.join(num(v, 1) for v in two)}.",
            shows={
                "the training curve falls": (np.diff(training) < 0).all(),
                "a plain lowest point": left_out.argmin() == best - 1 and np.diff(np.sort(left_out))[0] > 0.4,
            },
        ),
        "Which model would you expect to predict new rows best?",
        answer=f"Model {best}",
        wrong=[(f"Model {m}", reasons.get(m, early if m < best else late)) for m in k if m != best],
        solution=f"The training RMSE cannot rise when a covariate is added, so it is curve {own}. Curve {held} is the "
        f"leave-one-out RMSE, which scores each row by a fit that has not seen it. It is lowest for model {best}.",
    )


@problem("Part of the way down", "transfer")
def part_of_the_way(rng: Generator) -> Number:
    spread, mean = rng.integers(15, 46) / 10, rng.integers(8, 20)
    step = pick(rng, [0.01, 0.02])
    start, steps = rng.integers(4, 10), rng.integers(4, 7)
    factor = 1 - 2 * step * spread**2
    require(0.6 < factor < 0.9, "the descent is neither done nor stuck")
    return Number(
        f"A covariate has a mean of {mean} and a standard deviation of $s_x = {spread}$. You centre it, and fit a line "
        rf"by gradient descent on the MSE, with $\alpha = {step}$. The slope starts at 0, and the least-squares slope "
        rf"is {start}. Each step multiplies the distance between the two by $1 - 2 \alpha s_x^2$.",
        f"What is the slope after {steps} steps?",
        answer=start * (1 - factor**steps),
        digits=2,
        tolerance=0.03,
        wrong=[
            (start * factor**steps, "That is the distance that is left. Subtract it from the least-squares slope."),
            (start * steps * (1 - factor), "That makes every step as long as the first. The steps shrink."),
            (start * (1 - (1 - 2 * step * spread) ** steps), "The standard deviation must be squared."),
            (start, "Descent only approaches the least-squares slope. After so few steps it is still on its way."),
        ],
        solution=rf"The factor is $1 - 2 \times {step} \times {spread}^2 = {factor:.4f}$. The distance starts at "
        rf"{start}, and after {steps} steps it is ${start} \times {factor:.4f}^{steps} = {start * factor**steps:.2f}$. "
        f"The factor is positive, so no step overshoots, and the slope is {start} − {num(start * factor**steps)} = "
        f"{num(start * (1 - factor**steps))}.",
    )


@problem("A test that is too kind", "transfer")
def too_kind(rng: Generator) -> Written:
    table, y = pick(rng, [("flats", "rent"), ("farms", "harvest"), ("shops", "sales")])
    n, k, held = 5 * rng.integers(6, 10), rng.integers(16, 24), rng.integers(8, 13)
    small = rng.integers(40, 70)
    large = round(small * np.sqrt((n - k - 1) / (n - 3)))
    return Written(
        f"A made-up table has {n} {table}. The formula `small` has 2 covariates, and `large` has the same 2 and "
        f"{k - 2} more. An analyst compares them with this code.",
        Code(f"""
            test = {table}.tail({held})  # the last {held} rows
            for formula in [small, large]:
                fit = lm(formula, {table})
                print(metrics.rmse(test.{y}, fit.predict(test)))
        """),
        f"It prints about {small} and {large}. The analyst concludes: “The large model is better on held-out data.” "
        "In three or four sentences, say what is wrong, which model the mistake favours, and what test is fair.",
        solution=f"Both models are fitted to all {n} rows, so the {held} test rows are training rows, and nothing was "
        f"held out. That favours the large model: its {k + 1} parameters can copy what is only chance in those rows, "
        f"even if the added columns are useless. Fit to the other {n - held} rows only, and score on these {held}. "
        "With so few rows it is better still to use leave-one-out, where every row has a turn.",
        points=[
            "Sees that the test rows were also used in the fit.",
            "Says that this favours the large model, which has more parameters with which to fit chance.",
            "Fits without the rows that are scored, in one split or by cross-validation.",
        ],
        wrong=[
            (
                "The test is fair, but needs more rows.",
                "More rows would not help while the models are fitted to them.",
            ),
            ("So the small model is better.", "The code does not show that either. Only a fair test can tell."),
        ],
    )
