"""Chapter 24. Influence."""

import numpy as np
import pandas as pd

from course_lib import lm
from course_lib.figures import INK, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("Which measure?", "recall")
def which_measure(rng: Generator) -> Choice:
    formula, row = pick(
        rng,
        [("rent ~ area + rooms + age", "flat"), ("crop ~ rain + sun + soil", "farm"), ("pay ~ age + hours", "worker")],
    )
    # For each measure: the question that it answers, and what it measures.
    measures = {
        "The leverage": (
            f"whether one {row} has an unusual combination of covariates, whatever its response",
            "Leverage measures how far a row's covariates lie from those of the others. It does not use the response.",
        ),
        "The studentized residual": (
            f"whether the response of one {row} is further from the fit to the others than chance would explain",
            "The studentized residual is the miss of the fit without the row, divided by its standard error.",
        ),
        "Cook's distance": (
            f"how far all the fitted values would move if one {row} were left out",
            "Cook's distance measures how far the whole fit moves without a row. It joins residual and leverage.",
        ),
        "The variance inflation": (
            "how much precision a coefficient loses because the other covariates can predict its column",
            "The variance inflation factor belongs to a covariate, not to a row. It measures the cost of collinearity.",
        ),
    }
    asked = pick(rng, list(measures))
    return Choice(
        f"You fit `{formula}`, and want to know {measures[asked][0]}. Which measure says that most directly?",
        answer=asked,
        wrong=[(name, meaning) for name, (_, meaning) in measures.items() if name != asked],
        solution=measures[asked][1],
    )


@problem("What collinearity costs", "apply")
def cost_of_collinearity(rng: Generator) -> Number:
    y, x, others = pick(rng, [("rent", "area", "rooms + floor"), ("mass", "flipper", "bill + sex")])
    whole, own, se = rng.integers(35, 66) / 100, rng.integers(70, 95) / 100, rng.integers(20, 80) / 10
    vif = 1 / (1 - own)
    return Number(
        f"In a made-up study, `{y} ~ {x} + {others}` has an $R^2$ of {num(whole)}, and the coefficient of `{x}` has a "
        f"standard error of {num(se, 1)}. The fit `{x} ~ {others}` has an $R^2$ of {num(own)}.",
        f"What would that standard error be if `{x}` were unrelated to the other covariates? Keep the number of rows, "
        rf"the spread of `{x}` and $\hat\sigma$ the same.",
        answer=se / np.sqrt(vif),
        digits=2,
        tolerance=0.02,
        wrong=[
            (se / vif, "The VIF multiplies the variance. For a standard error, use its square root."),
            (se * np.sqrt(vif), "The given standard error is already inflated. Without collinearity it is smaller."),
            (
                se * np.sqrt(1 - whole),
                f"That uses the fit of `{y}`. The VIF comes from the fit of `{x}` on the others.",
            ),
        ],
        solution=rf"The variance inflation factor is $1 / (1 - {own:.2f}) = {vif:.2f}$. So collinearity has multiplied "
        rf"the standard error by $\sqrt{{{vif:.2f}}} = {np.sqrt(vif):.3f}$. Without it, the standard error would be "
        f"{num(se, 1)} / {num(np.sqrt(vif), 3)} = {num(se / np.sqrt(vif))}.",
    )


@problem("The largest Cook's distance", "interpret")
def largest_distance(rng: Generator) -> Number:
    x, z, noise = rng.normal(size=(3, 30))
    x[0], noise[0], noise[1] = rng.uniform(4, 6), pick(rng, [-1, 1]) * rng.uniform(2.5, 4), pick(rng, [-3.5, 3.5])
    X = np.column_stack([np.ones(30), x, z])
    hat = X @ np.linalg.solve(X.T @ X, X.T)
    e = 5 * (noise - hat @ noise)
    h = np.diag(hat).round(2)
    r = (e / np.sqrt(e @ e / 27 * (1 - np.diag(hat)))).round(2)
    distance = r**2 / 3 * h / (1 - h)
    require(distance.argmax() == 0 and abs(r[1]) > abs(r[0]), "the largest residual is not the most influential")
    require(distance[0] > 0.4, "one distance is large")
    order, names = rng.permutation(4), np.sort(rng.choice(30, 4, replace=False))
    table = pd.DataFrame({"residual": e[order], "standardized": r[order], "leverage": h[order]}, names)
    return Number(
        "The model `rent ~ area + age` was fitted to 30 flats. This is a part of the output of `diagnose`.",
        Printed(table, digits=2),
        r"Cook's distance is $D_i = \frac{r_i^2}{p} \cdot \frac{h_i}{1 - h_i}$. What is the largest in these four "
        r"rows?",
        answer=distance[0],
        digits=2,
        tolerance=0.02,
        wrong=[
            (distance[1], "That is for the row with the largest standardised residual. Another has far more leverage."),
            (distance[0] * 3 / 2, "The intercept is a coefficient too, so $p = 3$."),
            (distance[0] * (e[0].round(2) / r[0]) ** 2, "$r_i$ is the standardised residual, not the plain one."),
        ],
        solution=[
            f"There are $p = 3$ coefficients. Row {names[order.argmin()]} does not have the largest standardised "
            "residual, but it has by far the most leverage, and its distance is the largest.",
            rf"$$D = \frac{{{abs(r[0]):.2f}^2}}{{3}} \cdot \frac{{{h[0]:.2f}}}{{{1 - h[0]:.2f}}} = {distance[0]:.2f}$$",
        ],
    )


@problem("One row in an added-variable plot", "interpret")
def added_variable(rng: Generator) -> Choice:
    y, x, others = pick(rng, [("rent", "area", "rooms + age"), ("crop", "rain", "sun + soil")])
    # For each result: whether the row lies far to one side, which way it tilts the line, and how that looks.
    cases = {
        "It falls clearly, and ends near zero.": (1, 1, "lies far to one side, and tilts the line upwards"),
        "It rises clearly, and ends near zero.": (1, -1, "lies far to one side, and tilts the line downwards"),
        "It hardly moves, and its interval narrows.": (0, 0, "has a huge residual, but lies in the middle"),
        "It hardly moves, and its interval widens.": (1, 0, "lies far to one side, on the line of the other rows"),
    }
    result = pick(rng, list(cases))
    is_far, tilt, look = cases[result]
    side = pick(rng, [-1, 1])
    u, v = rng.normal(size=(2, 30))
    u, v = u - u.mean(), v - v.mean()
    v -= u * (u @ v) / (u @ u)  # so that the other rows have exactly the slope that is added below
    slope = 0 if tilt else pick(rng, [-0.8, 0.8])
    own = side * rng.uniform(7, 8) * is_far
    u, v = np.r_[own, u], np.r_[slope * own + (tilt * own if is_far else 9 * side), slope * u + v]
    u, v = u - u.mean(), v - v.mean()
    full, rest = lm("v ~ u", {"u": u, "v": v}), lm("v ~ u", {"u": u[1:], "v": v[1:]})
    before, after = full.coef["u"], rest.coef["u"]
    ratio = rest.se["u"] / full.se["u"]
    chart = Chart(f"{x.capitalize()}, beyond that expected", f"{y.capitalize()}, beyond that expected")
    ends = np.array([u.min(), u.max()])
    chart.line(ends, before * ends, label="Fit to all rows").points(u[1:], v[1:]).points(
        u[0], v[0], INK, "Row A", "square"
    )
    cloud = "level" if tilt else "rising" if slope > 0 else "falling"
    place = f"far to the {'right' if side > 0 else 'left'}" if is_far else "in the middle from left to right"
    height = "in line with" if is_far and not tilt else "far above" if v[0] > 0 else "far below"
    reason = f"Row A {look}."
    slips = [
        "That needs a row far to one side that pulls the slope up.",
        "That needs a row far to one side that pulls the slope down.",
        r"That needs a row with little leverage, whose large residual only raises $\hat\sigma$.",
        "That needs a row with much leverage that agrees with the others.",
    ]
    is_plain = tilt * (before - after) > 0.45 if tilt else abs(before - after) < 0.02 and abs(np.log(ratio)) > 0.3
    return Choice(
        f"This is the added-variable plot for `{x}` in `{y} ~ {x} + {others}`. Row A has ordinary values of the other "
        "covariates, so the other points would keep their pattern without it.",
        Plot(
            chart,
            alt=f"Thirty points form a {cloud} cloud. Row A lies {place}, {height} the cloud.",
            shows={"row A has the stated effect": is_plain},
        ),
        f"What happens to the coefficient of `{x}` when row A is left out?",
        answer=result,
        wrong=[(other, f"{slip} {reason}") for other, slip in zip(cases, slips, strict=True) if other != result],
        solution=f"The slope in this plot is the coefficient of `{x}`. {reason} The slope is {num(before)} with it, "
        f"and {num(after)} without it. Leaving it out multiplies the standard error by about {num(ratio, 1)}.",
    )


@problem("What would the other rows predict?", "transfer")
def left_out_prediction(rng: Generator) -> Number:
    n, mean, gap = pick(rng, [10, 20, 25]), rng.integers(5, 9), rng.integers(8, 13)
    squares = 10 * round(gap**2 / rng.uniform(0.35, 0.6) / 10)
    fitted, e = rng.integers(60, 90), pick(rng, [-1, 1]) * rng.integers(4, 10)
    h, y = 1 / n + gap**2 / squares, fitted + e
    return Number(
        f"In a made-up study, a line predicts the daily sales of {n} shops from their number of workers, $x$. "
        rf"The mean is $\bar x = {mean}$, and $\sum (x_k - \bar x)^2 = {squares}$. The largest shop has {mean + gap} "
        f"workers. It sells {y} items, and its fitted value is {fitted}.",
        f"How many items would a line fitted to the other {n - 1} shops predict for it?",
        answer=y - e / (1 - h),
        digits=1,
        tolerance=0.2,
        wrong=[
            (fitted, "That is the fit with this shop, which has pulled the line towards itself."),
            (y - e / (1 - h + 1 / n), "The leverage also has the term $1/n$."),
            (y - e / np.sqrt(1 - h), "The square root belongs to the standardised residual. Divide by $1 - h$ itself."),
            (fitted - e / (1 - h), "The miss is measured from the observed sales, not from the fitted value."),
            (e / (1 - h), "That is the miss of the prediction. Subtract it from the observed sales."),
        ],
        solution=f"The leverage is $h = 1/{n} + {gap}^2 / {squares} = {h:.3f}$, and the residual is $e = {e}$. The "
        f"line without the shop misses it by $e / (1 - h) = {e / (1 - h):.1f}$. Subtract that from the observed {y}: "
        f"it predicts {num(y - e / (1 - h), 1)}. The shop had hidden a part of the miss by moving the line.",
    )


@problem("Two rows that lie together", "transfer")
def rows_together(rng: Generator) -> Written:
    units, formula, odd = pick(
        rng,
        [
            ("hospitals", "cost ~ beds + nurses + age", "are the only children's hospitals"),
            ("schools", "score ~ teachers + pupils + income", "are the only private schools"),
            ("farms", "crop ~ water + area + workers", "are the only ones that grow under glass"),
        ],
    )
    n, h, distance = pick(rng, [40, 50, 80]), rng.integers(38, 47) / 100, rng.integers(8, 25) / 100
    return Written(
        f"In a made-up study, `{formula}` is fitted to {n} {units}. Two of them {odd}. They have almost the same "
        f"covariates and response, and each has a leverage of {num(h)}. No Cook's distance in the fit is above "
        f"{num(distance)}. The analyst writes: “So our result does not depend on these two {units}.”",
        "In three or four sentences, judge the leverage by a number, judge the claim, and say what to do.",
        solution=f"The leverage of {num(h)} is far above the usual limit of $2p/n = 8/{n} = {8 / n:.2f}$. Cook's "
        "distance leaves out one row at a time, and each of the two holds the fit in place when the other is gone. "
        "So the small distances do not support the claim: this may be masking. The analyst should fit the model "
        "without both, ask whether they belong to the question, and report both results.",
        points=[
            f"Compares the leverage with $2p/n = {8 / n:.2f}$, or with its mean of {num(4 / n)}, and calls it high.",
            "Says that Cook's distance leaves out one row at a time, so the two can mask each other.",
            "Asks for a fit without both rows, and for both results to be reported.",
        ],
        wrong=[
            ("The claim is right, since no distance is near 1.", "That speaks of single rows, and not of a pair."),
            (
                "The two must be dropped, since their leverage is high.",
                "Leverage is not a fault, nor a reason to drop.",
            ),
        ],
    )
