"""Chapter 19. The taxi model."""

import numpy as np
import pandas as pd

from course_lib.figures import GREY, ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("Find the leak", "recall")
def find_the_leak(rng: Generator) -> Choice:
    task, moment, leaks, known = pick(
        rng,
        [
            (
                "An airline wants to predict how long a flight will take",
                "at take-off",
                ["The fuel burnt on the flight", "The recorded time of landing"],
                ["The fuel loaded for the flight", "The planned time of arrival", "The wind forecast for the route"],
            ),
            (
                "A hospital wants to predict how long a patient will stay",
                "on the patient's arrival",
                ["The number of meals served to the patient", "The bill for the stay"],
                ["The length of the patient's last stay", "The number of free beds", "The reason for coming in"],
            ),
            (
                "A garage wants to predict how long a repair will take",
                "before the work begins",
                ["The charge for the mechanic's time", "The day on which the car is collected"],
                [
                    "The price quoted to the customer",
                    "The day on which the car came in",
                    "The length of its last repair",
                ],
            ),
        ],
    )
    leak = pick(rng, leaks)
    return Choice(
        f"{task}. The prediction is needed {moment}. Its table of {rng.integers(2, 10)} million past cases has the "
        "columns below. Which of them would be a leak?",
        answer=leak,
        wrong=[(column, f"That is known {moment}. A covariate is no leak just for being useful.") for column in known],
        solution=f"{leak} is not known {moment}, and it depends on the response. A model that used it would look "
        "excellent on past cases, even held-out ones, and be useless for the next case.",
    )


@problem("Comparing two trips", "interpret")
def two_trips(rng: Generator) -> Number:
    slope, first, second = rng.integers(60, 81) / 100, -rng.integers(12, 30) / 100, rng.integers(18, 36) / 100
    early, late = pick(rng, [4, 5]), pick(rng, [9, 14, 17])
    terms = ["Intercept", "log_distance", "weekday[T.Fri]", f"pu_hour[T.{early}]", f"pu_hour[T.{late}]"]
    coef = pd.Series([rng.uniform(1.6, 1.9), slope, rng.uniform(0.1, 0.2), first, second], terms, name="estimate")
    miles, times = rng.integers(2, 4), rng.integers(2, 5)
    minutes = round(miles**slope * np.exp(coef.iloc[[0, 2, 3]].sum()))
    answer = minutes * times**slope * np.exp(second - first)
    return Number(
        "Here are some coefficients of `log_duration ~ log_distance + weekday + pu_hour + pu_loc`.",
        Printed(coef, digits=2, source="Made-up coefficients"),
        f"For a trip of {miles} miles on a Friday at {early}:00, the model gives {minutes} minutes. What does it give "
        f"for {miles * times} miles from the same zone, on a Friday at {late}:00?",
        answer=answer,
        digits=1,
        tolerance=0.3,
        unit="minutes",
        wrong=[
            (minutes * times**slope * np.exp(second), f"That compares {late}:00 with the reference hour."),
            (minutes * times * np.exp(second - first), "Time is not proportional to distance. Use the elasticity."),
            (answer / times**slope * times * slope, "The elasticity is a power of the distances' ratio, not a factor."),
            (minutes * times**slope, "The hour changes too."),
        ],
        solution=f"The distance is {times} times as long, which gives a factor of ${times}^{{{slope:.2f}}} = "
        f"{times**slope:.3f}$. The hour gives $e^{{{second:.2f} - ({first:.2f})}} = {np.exp(second - first):.3f}$. "
        f"The weekday and the zone do not change. Multiplying {minutes} by both factors gives {num(answer, 1)}.",
    )


@problem("Counts in the normal equations", "interpret")
def counts_in_the_matrix(rng: Generator) -> Number:
    a, b = rng.permutation(["weekend", "airport", "night"])[:2]
    both, only_a, only_b, neither = (rng.integers(*ends) for ends in [(20, 90), (150, 300), (90, 200), (500, 900)])
    cells = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 1], [1, 0, 0]])
    product = cells.T @ (cells * np.array([[both], [only_a], [only_b], [neither]]))
    n, with_a, with_b = product[0]
    terms = ["Intercept", a, b]
    return Number(
        rf"A model for taxi trips has an intercept and two dummies, `{a}` and `{b}`. This is its $X^\top X$.",
        Printed(pd.DataFrame(product, terms, terms)),
        "For how many trips are both dummies 0?",
        answer=neither,
        digits=0,
        wrong=[
            (n, "That is the number of all trips, since the intercept's column is 1 in every row."),
            (n - with_a - with_b, f"That subtracts the {both} trips with both dummies twice."),
            (n - both, "That also counts the trips for which just one dummy is 1."),
            (both, "That is the number of trips for which both dummies are 1."),
        ],
        solution=f"Each entry counts the rows in which its two columns are both 1. So there are {n} trips, {with_a} "
        f"with `{a}`, {with_b} with `{b}` and {both} with both. At least one dummy is 1 for {with_a} + {with_b} − "
        f"{both} = {n - neither} trips, which leaves {neither}.",
    )


@problem("A zone, or a missing curve?", "interpret")
def zone_or_curve(rng: Generator) -> Choice:
    sign, is_real = pick(rng, [-1, 1]), pick(rng, [True, False])
    x = np.r_[rng.uniform(0, 1.6, 90), np.linspace(1.7, 3, 12), rng.uniform(2.55, 3, 14)]
    zone = np.arange(len(x)) >= 102
    departure = 0.5 * zone if is_real else 0.31 * np.maximum(x - 1.5, 0) ** 2
    y = 1.6 + (0.98 if sign < 0 else 0.5) * x + sign * departure + rng.normal(0, 0.05, len(x))
    X = np.column_stack([np.ones(len(x)), x, zone])
    b0, b1, dummy = np.linalg.lstsq(X, y)[0]
    residual = y - b0 - b1 * x
    gap = residual[zone].mean() - residual[~zone & (x > 2.5)].mean()
    chart = Chart("Log distance", "Log duration").points(x[~zone], y[~zone], GREY, "Other zones", "ring")
    chart.points(x[zone], y[zone], ORANGE, "Harbour", "triangle")
    side, speed = ("below", "quicker") if sign < 0 else ("above", "slower")
    look = (
        f"the harbour's trips lie well {side} the other trips of the same distance"
        if is_real
        else f"the long trips from all zones bend {side} the line of the short ones, and the harbour's lie among them"
    )

    def claim(direction: int, real: bool) -> str:
        cause = "harbour trips differ at the same distance" if real else "the model lacks a curve in distance"
        return f"{'Negative' if direction < 0 else 'Positive'}, mainly because {cause}"

    direction = f"The harbour's trips lie {side} a straight line through the other trips."
    cause = f"Compare trips that go equally far: {look}."
    return Choice(
        "You fit `log_duration ~ log_distance + harbour` to these trips. The dummy is 1 for trips from the harbour.",
        Plot(
            chart,
            alt=f"Log duration rises with log distance. Most trips are short, and all from the harbour are long. "
            f"On the right, {look}.",
            shows={
                "the dummy's sign": sign * dummy > 0.2,
                "the gap at equal length": sign * gap > 0.4 if is_real else abs(gap) < 0.07,
            },
        ),
        "What is the sign of the dummy's coefficient, and why?",
        answer=claim(sign, is_real),
        wrong=[
            (claim(-sign, is_real), direction),
            (claim(sign, not is_real), cause),
            (claim(-sign, not is_real), f"{direction} {cause}"),
        ],
        solution=f"{direction} So the coefficient is {'negative' if sign < 0 else 'positive'}: it is {num(dummy)}. "
        f"{cause} "
        + (f"They really are {speed}." if is_real else "The dummy takes up the error of the straight line."),
    )


@problem("What more rows buy", "transfer")
def what_rows_buy(rng: Generator) -> Number:
    typical, sigma, se = rng.integers(12, 31), rng.integers(28, 43) / 100, rng.integers(12, 19) / 100
    root = pick(rng, [10, 20, 30])
    spread = np.hypot(sigma, se / root)
    upper = typical * np.exp(1.96 * spread)
    require(abs(upper - typical * np.exp(1.96 * sigma)) < 0.05, "the mean's error can be ignored")
    return Number(
        f"A model for log duration is fitted to a made-up sample of 500 trips. Its residual standard error is "
        f"{num(sigma)}. For one ride from a quiet zone it gives a typical time of {typical} minutes, and the "
        f"fitted log duration has a standard error of {num(se)}.",
        f"You fit the same model to {num(500 * root**2, 0)} independent trips of the same kind, and the typical time "
        "stays the same. About where does the 95% prediction interval for this one ride now end, on the high side? "
        "Use the quantile 1.96.",
        answer=upper,
        digits=1,
        tolerance=0.3,
        unit="minutes",
        wrong=[
            (typical * np.exp(1.96 * se / root), "That is for the typical time. One ride also has its own error."),
            (typical * np.exp(1.96 * np.hypot(sigma, se)), "That is the old interval. The fitted value is now surer."),
            (typical * (1 + 1.96 * spread), "The interval is on the log scale. Undo the log with an exponential."),
        ],
        solution=f"With {root**2} times the rows, the standard error of the fitted value falls to {num(se)} / {root} "
        f"= {num(se / root, 3)}, which hardly counts. The residual standard error stays near {num(sigma)}. So the "
        rf"interval ends at about ${typical} \times e^{{1.96 \times {sigma:.2f}}}$, or {num(upper, 1)} minutes. "
        "No number of rows makes a single ride more regular.",
    )


@problem("Two filters", "transfer")
def two_filters(rng: Generator) -> Written:
    rows = pick(rng, ["deliveries", "house moves", "bus tours"])
    top, limit, share = 5 * rng.integers(6, 11), 30 * rng.integers(4, 8), rng.integers(8, 16)
    first, second = rng.permutation(["A", "B"])
    filters = {first: f"drops {rows} of over {top} km", second: f"drops {rows} that took over {limit} minutes"}
    return Written(
        f"Suppose that a firm predicts the duration of its {rows} from their distance, and that a straight line is the "
        f"right model. All of its {rng.integers(2, 9)} million records are correct. Filter A {filters['A']}. "
        f"Filter B {filters['B']}. Each would remove {share}% of the rows.",
        "An analyst says: “With so many rows left, neither filter can do harm.” In three or four sentences, say what "
        "each filter does to the fitted line, and judge the claim.",
        solution=f"Filter {first} looks only at a covariate, so the line stays right, and is just untested beyond "
        f"{top} km. Filter {second} looks at the response. At long distances it keeps only the {rows} that "
        "happened to be quick, so the slope is too small and the predictions there are too short. This error is "
        "systematic, and more rows only make the wrong line more precise.",
        points=[
            f"Says that filter {first}, on a covariate, only narrows the range in which the model applies.",
            f"Says that filter {second}, on the response, flattens the slope or makes predictions too short.",
            "Says that more rows shrink standard errors, but not a systematic error.",
        ],
        wrong=[
            ("Both do equal harm, as they drop equally many rows.", "What matters is how the rows are chosen."),
            ("Dropping slow cases improves the model, as the residuals shrink.", "Slow cases will still happen."),
        ],
    )
