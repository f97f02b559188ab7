"""Chapter 7. Typical problems."""

import numpy as np
import pandas as pd

from course_lib import lm
from course_lib.figures import INK, ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("Which column is aliased?", "recall")
def aliased_column(rng: Generator) -> Choice:
    y, a, b, rows = pick(
        rng,
        [
            ("price", "length", "width", "carpets"),
            ("cost", "adults", "children", "bookings"),
            ("grade", "reading", "writing", "pupils"),
        ],
    )
    a, b = rng.permutation([a, b])
    exact = pick(rng, [f"{a} + {b}", f"{a} - {b}", f"({a} + {b}) / 2", f"10 * {a} + 5"])
    others = {
        f"{a} * {b}": "A product can be strongly correlated with both, but is not a linear function of them.",
        f"{a} / {b}": "A ratio is computed from the two, but not by scaling and adding.",
        f"({a} - {b}) ** 2": "A square is a curve, which scaling and adding cannot make.",
        f"log({a} + {b})": "The sum itself would be aliased, but its logarithm is not a linear function.",
    }
    return Choice(
        f"You fit `{y} ~ {a} + {b} + extra` to 500 {rows} with many different positive values. You computed `extra` "
        "from the other covariates. For which definition does `lm` call it aliased, and give it no estimate?",
        answer=f"With `extra = {exact}`",
        wrong=[(f"With `extra = {text}`", others[text]) for text in rng.permutation(list(others))[:3]],
        solution="A column is aliased if scaling and adding the earlier columns, including the intercept's column of "
        f"ones, gives it exactly. That holds for `{exact}`. Many sets of coefficients then give the same predictions.",
    )


@problem("What to expect on new rows", "apply")
def expected_on_new_rows(rng: Generator) -> Number:
    n, k, rmse = 10 * rng.integers(6, 13), rng.integers(7, 13), rng.integers(200, 600) / 10
    share = (k + 1) / n
    ratio = (1 + share) / (1 - share)
    return Number(
        f"A model with an intercept and {k} numeric covariates is fitted to {n} rows. Its training RMSE is "
        f"{num(rmse, 1)}. Suppose that its equation is right, and that its errors have one variance. The training MSE "
        r"is then about $\sigma^2 (1 - p/n)$, and the held-out MSE about $\sigma^2 (1 + p/n)$.",
        "What RMSE do these rules predict for new rows?",
        answer=rmse * np.sqrt(ratio),
        digits=1,
        wrong=[
            (rmse * ratio, "The rules are for the MSE. Square the RMSE first, and take the root at the end."),
            (rmse * np.sqrt(1 + share), r"That takes the training MSE for $\sigma^2$, but it is smaller."),
            (rmse * np.sqrt((n + k) / (n - k)), f"The intercept is a parameter too, so $p = {k + 1}$."),
        ],
        solution=rf"Here $p/n = {k + 1}/{n} = {share:.4f}$. So $\sigma^2$ is about {num(rmse, 1)}² / "
        f"{num(1 - share, 4)} = {num(rmse**2 / (1 - share), 1)}, and the held-out MSE about {num(1 + share, 4)} times "
        f"that, or {num(rmse**2 * ratio, 1)}. Its root is {num(rmse * np.sqrt(ratio), 1)}.",
    )


@problem("A code for a missing value", "interpret")
def missing_code(rng: Generator) -> Number:
    n, gaps = 50 * rng.integers(4, 9), rng.integers(8, 20)
    real = {"age": rng.integers(18, 85, n), "height": rng.normal(170, 9, n), "weight": rng.normal(78, 11, n)}
    name = pick(rng, list(real))
    real[name][:gaps] = 999
    columns = {key: [v.min(), np.median(v), v.mean(), v.max()] for key, v in real.items()}
    table = pd.DataFrame(columns, ["min", "median", "mean", "max"]).round(2)
    mean = table[name]["mean"]
    total = n * mean - 999 * gaps
    return Number(
        f"A clinic's table has {n} patients, with their age in years, height in cm and weight in kg. In one column, "
        f"{gaps} missing values were all entered as the same impossible number.",
        Printed(table, digits=2),
        "You mark these entries as `NaN`. What is the mean of the values that remain in that column?",
        answer=total / (n - gaps),
        digits=1,
        wrong=[
            (mean, "That mean still counts the code 999 as a real value."),
            (total / n, f"That treats the gaps as zeros. Divide by the {n - gaps} rows that have a value."),
            ((n * mean - 999) / (n - 1), f"That removes only the maximum. The code appears {gaps} times."),
        ],
        solution=f"No patient has 999 as their {name}, and the code has pulled the mean far above the median. The "
        f"column adds up to {n} × {num(mean)} = {num(n * mean, 1)}. Without {gaps} × 999 that is {num(total, 1)}, "
        f"and dividing by {n - gaps} gives {num(total / (n - gaps), 1)}.",
    )


@problem("One more row", "interpret")
def one_more_row(rng: Generator) -> Choice:
    x, sign, case = np.linspace(2, 6, 20), pick(rng, [-1, 1]), rng.integers(4)
    y = 30 + sign * 1.5 * (x - 4) + rng.normal(0, 1, 20)
    slope, intercept = np.polyfit(x, y, 1)
    far, miss = rng.uniform(11, 13), rng.uniform(10, 13)
    new_x, off = [(far, miss), (far, -miss), (4, pick(rng, [-1, 1]) * miss), (far, 0)][case]
    new_y = intercept + slope * new_x + off
    before, after = lm("y ~ x", {"x": x, "y": y}), lm("y ~ x", {"x": np.r_[x, new_x], "y": np.r_[y, new_y]})
    moved, grown = (after.coef["x"] - slope) / before.se["x"], after.se["x"] / before.se["x"]
    plain = [moved > 4, moved < -4, abs(moved) < 0.1 and grown > 2, abs(moved) < 0.1 and grown < 0.65]
    effects = [
        ("The slope moves clearly up, to a higher number", "far to the right, and well above the line"),
        ("The slope moves clearly down, to a lower number", "far to the right, and well below the line"),
        ("The slope hardly moves, and its standard error grows", "at the middle of the $x$ values, far from the line"),
        ("The slope hardly moves, and its standard error shrinks", "far to the right, and on the line"),
    ]
    reason = [
        "It has high leverage, and pulls the right end of the line up.",
        "It has high leverage, and pulls the right end of the line down.",
        r"It cannot tilt the line from there, but its large residual inflates $\hat\sigma$.",
        "It has high leverage, but agrees with the line. It adds much to $S_{xx}$, and nothing to the SSE.",
    ][case]
    ends = np.array([1, 14])
    chart = Chart("x", "y", xlim=(0, 14)).line(ends, intercept + slope * ends, ORANGE, "Fit without A", dashed=True)
    chart.points(x, y).points(new_x, new_y, INK, shape="square").text(new_x, new_y, "A")
    return Choice(
        "The line was fitted by least squares to the 20 round points only.",
        Plot(
            chart,
            alt=f"Twenty points near a {'rising' if sign > 0 else 'falling'} line. "
            f"Point A lies {effects[case][1].replace('$', '')}.",
            shows={"the stated effect on the fit": plain[case]},
        ),
        "You add the row A, and fit again. What happens?",
        answer=effects[case][0],
        wrong=[
            (text, f"For that, A would have to lie {where}.") for k, (text, where) in enumerate(effects) if k != case
        ],
        solution=f"A lies {effects[case][1]}. {reason} {effects[case][0]}.",
    )


@problem("Rows that a machine loses", "transfer")
def rows_lost(rng: Generator) -> Choice:
    y, x, rising = pick(
        rng,
        [
            ("weight of a fish", "length", True),
            ("fuel use of a lorry", "load", True),
            ("capacity of a battery", "age", False),
            ("temperature of the air", "altitude", False),
        ],
    )
    on_response, side = rng.random() < 0.6, pick(rng, ["above", "below"])
    verdicts = [
        "It is too high on average, and its interval may miss the truth",
        "It is too low on average, and its interval may miss the truth",
        "It is right on average, and its interval tends to be wider",
        "It is right on average, and its interval tends to be narrower",
    ]
    right, short = (int(rising) if on_response else 2), y.split(" of ")[0]
    if on_response:
        reason = (
            f"Being missing depends on the response. At the end of the line where the {short} is "
            f"{'high' if side == 'above' else 'low'}, only the unusually {'low' if side == 'above' else 'high'} values "
            f"remain. So the fitted line is too flat, and a {'positive' if rising else 'negative'} slope moves "
            f"{'down' if rising else 'up'} towards zero."
        )
        slips = ["Sketch the cut through the cloud: it makes the line flatter. Then mind the slope's sign."] * 2
        slips += ["Dropping rows is safe only if, given the covariate, being missing ignores the response."] * 2
    else:
        reason = (
            f"Being missing depends only on the covariate, so at each remaining {x} we see a fair sample. There are "
            "fewer rows, over a shorter range, and so the slope is less precise."
        )
        slips = [f"The rows are chosen by the covariate alone. At each remaining {x}, the sample is fair."] * 2
        slips += ["", "Fewer rows over a shorter range have a smaller $S_{xx}$, and so a larger standard error."]
    return Choice(
        f"The mean {y} {'rises' if rising else 'falls'} with the {x} along a straight line, with much scatter of one "
        f"variance. A faulty machine loses every row whose {short if on_response else x} is {side} a fixed limit. "
        "That is about a third of the rows, and you fit a line to the rest.",
        "Take the slope as a number with its sign. How does it compare with the slope from a complete table?",
        answer=verdicts[right],
        wrong=[(verdicts[k], slips[k]) for k in range(4) if k != right],
        solution=reason,
    )


@problem("Correcting a row with leverage", "transfer")
def correcting_a_row(rng: Generator) -> Number:
    leverage, true, slip = rng.integers(60, 91) / 100, 10 * rng.integers(40, 90), 100 * rng.integers(2, 4)
    before = rng.integers(15, 60)
    typed = true + slip
    fitted = typed - before
    after = true - (fitted - leverage * slip)
    return Number(
        f"In a least-squares fit of weekly rents, one very large house has a leverage of {num(leverage)}. Its rent "
        f"was entered as {num(typed, 0)} euros, and its fitted value is {num(fitted, 0)}. You learn that the rent "
        f"is really {true} euros, correct it, and fit again.",
        "What is the house's residual in the new fit?",
        answer=after,
        digits=0,
        unit="euros",
        wrong=[
            (true - fitted, "That leaves the line where it was. A row with leverage takes the line with it."),
            (before - leverage * slip, "The leverage is the share of the change that goes into the *fitted value*."),
            (before, "The line would follow the row all the way only at a leverage of 1."),
            (true - after, "That is the new fitted value. Subtract it from the rent."),
        ],
        solution=f"The rent falls by {slip}, so the fitted value falls by {num(leverage)} × {slip} = "
        f"{num(leverage * slip, 0)}, to {num(true - after, 0)}. The residual is {true} − {num(true - after, 0)} = "
        f"{num(after, 0)} euros. A mistake of {slip} euros had moved the residual by only "
        f"{num((1 - leverage) * slip, 0)}: leverage hides it.",
    )


@problem("Two covariates that say the same", "transfer")
def two_that_say_the_same(rng: Generator) -> Written:
    y, a, b, rows = pick(
        rng,
        [
            ("height", "left_foot", "right_foot", "people"),
            ("sales", "noon_temp", "top_temp", "days"),
            ("mass", "left_wing", "right_wing", "birds"),
        ],
    )
    size = rng.normal(25, 2, 40)
    data = {a: size + rng.normal(0, 0.12, 40), y: 70 + 4 * size + rng.normal(0, 4, 40)}
    data[b] = size + rng.normal(0, 0.12, 40) + (2 if rows == "days" else 0)
    fit = lm(f"{y} ~ {a} + {b}", data)
    require(min(fit.p_values[a], fit.p_values[b]) > 0.15, "neither slope is significant")
    total, r = fit.coef[a] + fit.coef[b], np.corrcoef(data[a], data[b])[0, 1]
    return Written(
        f"This fit to 40 {rows} uses two covariates with a correlation of {num(r, 3)}.",
        Printed(fit.summary(), without=["Residuals", "Significance"]),
        "A colleague wants to drop both covariates, since neither is significant. In four or five sentences, say what "
        "speaks against that, explain the large p-values, estimate the difference in the response when both "
        "covariates are one unit higher, and propose a better model.",
        solution=f"Together the covariates give $R^2 = {fit.r_squared:.2f}$, which dropping both would throw away. "
        "They are collinear: each p-value asks what one adds when the other is held fixed, and the data have almost "
        f"no such comparisons. The sum of the effects is known far better, and is {num(total, 1)} for one unit more "
        "of both. Keep one covariate, or use their mean, with their difference as a second covariate if it is of "
        "interest. The predictions will hardly change.",
        points=[
            "Uses $R^2$ or the F-statistic to show that the two together predict well.",
            "Explains the p-values by collinearity: each covariate adds little to the other.",
            f"Adds the two coefficients, to get about {num(total, 1)}.",
            "Keeps one covariate, or derives one such as their mean.",
        ],
        wrong=[
            ("The larger coefficient shows which one matters.", "Another sample could easily reverse their order."),
            ("Collinearity makes the predictions useless.", "The mistakes in the two coefficients nearly cancel."),
        ],
    )
