"""Chapter 5. Set-up and simple regression."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from course_lib import lm
from course_lib.figures import INK, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("The four choices", "recall")
def four_choices(rng: Generator) -> Choice:
    y, x = pick(rng, [("rent", "floor area"), ("fuel use", "load"), ("repair bill", "age"), ("harvest", "rainfall")])
    # For each part: a change to it, and what the part is.
    parts = {
        "The property": (
            f"The aim is now the median {y} at each {x}, in place of the mean.",
            "the feature of the response's distribution that we aim at",
        ),
        "The model": (
            f"The prediction may now follow a curve in the {x}, in place of a straight line.",
            "the kind of function that makes the predictions",
        ),
        "The loss": (
            f"A miss in the {y} now costs its size, in place of its square.",
            "the cost of the miss in one row",
        ),
        "The penalty": (
            f"A steep slope in the {x} now has a cost of its own, however well the line fits.",
            "an extra cost for a complicated function, whatever its misses",
        ),
    }
    right = pick(rng, list(parts))
    return Choice(
        f"An analyst starts from a linear regression of the {y} on the {x}, and designs another method. One line of "
        f"the plan says: “{parts[right][0]}” Which of a supervised method's four choices does this line state?",
        answer=right,
        wrong=[(part, f"{part} is {meaning}.") for part, (_, meaning) in parts.items() if part != right],
        solution=f"{right} is {parts[right][1]}. Linear regression has the mean as its property, a linear function as "
        "its model, squared loss, and no penalty. The choices must fit together: the median needs absolute loss.",
    )


@problem("A standard error by hand", "apply")
def standard_error_by_hand(rng: Generator) -> Number:
    n, sse, s_xx = rng.integers(8, 16), 10 * rng.integers(30, 95), rng.integers(12, 50)
    sigma = np.sqrt(sse / (n - 2))
    se = sigma / np.sqrt(s_xx)
    return Number(
        f"A line predicts the time of {n} deliveries, in minutes, from their distance, in km. Its SSE is {sse}, and "
        rf"$S_{{xx}} = \sum_i (x_i - \bar x)^2 = {s_xx}$. What is the standard error of its slope?",
        answer=se,
        digits=2,
        unit="minutes per km",
        wrong=[
            (np.sqrt(sse / n / s_xx), "That uses the RMSE. Divide the SSE by the degrees of freedom, $n - 2$."),
            (np.sqrt(sse / (n - 1) / s_xx), "The line has two parameters, so the degrees of freedom are $n - 2$."),
            (sigma, "That is the residual standard error: the scatter of the times, and not of the slope."),
            (sigma / s_xx, "Divide by the square root of $S_{xx}$."),
        ],
        solution=rf"The residual standard error is $\hat\sigma = \sqrt{{{sse} / {n - 2}}} = {sigma:.3f}$. The slope's "
        rf"standard error is ${sigma:.3f} / \sqrt{{{s_xx}}} = {se:.2f}$ minutes per km.",
    )


@problem("An interval from a summary", "interpret")
def interval_from_summary(rng: Generator) -> Number:
    n, more = rng.integers(25, 50), pick(rng, [5, 10, 20])
    area, age = rng.uniform(30, 110, n), rng.uniform(0, 60, n)
    rent = 300 + rng.uniform(6, 10) * area - 2 * age + rng.normal(0, 110, n)
    fit = lm("rent ~ area + age", {"rent": rent, "area": area, "age": age})
    slope, se, t = fit.coef["area"], fit.se["area"], round(stdtrit(n - 3, 0.975), 2)
    end, sign = pick(rng, [("lower", -1), ("upper", 1)])
    limit = slope + sign * t * se
    return Number(
        "The monthly rent is in euros, the area in m², and the age in years.",
        Printed(fit.summary(), without=["Residuals", "Significance", "F-statistic"]),
        f"Compare flats of the same age whose areas are {more} m² apart. What is the {end} end of the 95% confidence "
        f"interval for the extra mean rent of the larger flats? Use the multiplier {num(t)}.",
        answer=more * limit,
        digits=1,
        tolerance=0.3,
        unit="euros",
        wrong=[
            (limit, f"That is for 1 m². Multiply by {more}."),
            (more * slope + sign * t * se, f"The margin must be multiplied by {more} too, like the estimate."),
            (more * (slope + sign * se), f"That is one standard error away. A 95% interval needs {num(t)} of them."),
            (more * slope + sign * t * fit.sigma, "That uses the scatter of single flats. Use the slope's own error."),
        ],
        solution=f"For 1 m², the {end} end is {num(slope, 3)} {'+' if sign > 0 else '−'} {num(t)} × {num(se, 3)} = "
        f"{num(limit, 3)}. For {more} m² it is {more} times that, or {num(more * limit, 1)} euros.",
    )


@problem("Slopes from many samples", "interpret")
def slopes_from_samples(rng: Generator) -> Choice:
    truth, unit = rng.integers(10, 20), pick(rng, [0.5, 1.0, 2.0])
    # For each change: what it does to the slope's standard deviation, and why.
    changes = [
        ("four times as many rows", 0.5, "$S_{xx}$ is four times as large"),
        ("a quarter as many rows", 2, "$S_{xx}$ is a quarter as large"),
        ("errors with twice the standard deviation", 2, r"$\sigma$ is twice as large"),
        ("errors with half the standard deviation", 0.5, r"$\sigma$ is half as large"),
        ("values of $x$ twice as far from their mean", 0.5, "$S_{xx}$ is four times as large"),
        ("values of $x$ half as far from their mean", 2, "$S_{xx}$ is a quarter as large"),
    ]
    change, factor, reason = pick(rng, changes)
    slopes = truth + unit * rng.normal(size=1000)
    chart = Chart("Estimated slope", "Samples", xticks=(truth + unit * np.arange(-4, 5)).tolist())
    chart.histogram(slopes, 25).vline(truth, INK, "True slope", dashed=True)
    slips = {
        1: "That is the spread in the plot, before the change.",
        1 / factor: "That changes the spread in the wrong direction.",
        factor**2: "That multiplies the spread by the factor that belongs to the variance.",
    }
    other = "That does not fit the plot, where about 95% of the slopes lie within two standard deviations."
    hint = r" Read the standard deviation first, and then ask what the change does to $\sigma / \sqrt{S_{xx}}$."
    return Choice(
        "A simulation draws 1,000 samples from a known line with independent, normal errors, and fits a slope to each.",
        Plot(
            chart,
            alt=f"A bell-shaped histogram centred on {truth}. About 95% of the slopes lie between "
            f"{truth - 2 * unit:g} and {truth + 2 * unit:g}.",
            shows={"the stated spread": abs(slopes.std() / unit - 1) < 0.05},
        ),
        f"You now draw one sample with {change}, and all else as before. About what standard error do you expect "
        "for its slope?",
        answer=f"About {unit * factor:g}",
        wrong=[(f"About {v:g}", slips.get(v / unit, other) + hint) for v in (0.25, 0.5, 1, 2, 4) if v != unit * factor],
        solution=f"About 95% of the slopes lie within {2 * unit:g} of the truth. That is two standard deviations, so "
        rf"$\sigma / \sqrt{{S_{{xx}}}}$ is about {unit:g}. After the change {reason}, which "
        f"{'doubles' if factor > 1 else 'halves'} it to {unit * factor:g}.",
    )


@problem("From the mean to one new row", "transfer")
def one_new_row(rng: Generator) -> Number:
    what, unit = pick(rng, ["delivery", "repair", "flight"]), "minutes"
    centre, sigma = rng.integers(600, 1200) / 10, rng.integers(50, 100) / 10
    se = round(sigma * rng.uniform(0.3, 0.5), 1)
    spread = np.hypot(se, sigma)
    return Number(
        f"A line predicts the time of a {what}, in {unit}. Its residual standard error is {num(sigma, 1)}. For one new "
        'row, `predict` with `interval="confidence"` gives this 95% interval.',
        Printed(pd.DataFrame({"fit": [centre], "lower": [centre - 2 * se], "upper": [centre + 2 * se]}), digits=1),
        f"What is the upper end of the 95% prediction interval for this one {what}? Take both multipliers to be 2.",
        answer=centre + 2 * spread,
        digits=1,
        unit=unit,
        wrong=[
            (centre + 2 * se, "That is the end of the interval for the mean. One row also has an error of its own."),
            (centre + 2 * sigma, "That allows for the row's own error, but not for our uncertainty about the line."),
            (centre + 2 * (se + sigma), "You added standard deviations. Add the variances, and take the root."),
            (centre + 2 * np.hypot(2 * se, sigma), "The printed margin is two standard errors. Halve it first."),
        ],
        solution=f"The margin for the mean is {num(2 * se, 1)}, so its standard error is {num(se, 1)}. One row's own "
        rf"error adds $\hat\sigma^2$ to the variance, and $\sqrt{{{se}^2 + {sigma}^2}} = {spread:.2f}$. The upper end "
        f"is {num(centre, 1)} + 2 × {num(spread)} = {num(centre + 2 * spread, 1)} {unit}.",
    )


@problem("Significant here, but not there", "transfer")
def two_studies(rng: Generator) -> Written:
    x, y = pick(
        rng,
        [
            ("hour of study", "exam points"),
            ("hour of sunshine", "ice creams sold"),
            ("year of a car's age", "minutes of repair"),
        ],
    )
    slope, times = rng.integers(20, 50) / 10, pick(rng, [4, 5, 6])
    n, se = 10 * rng.integers(5, 9), round(slope / rng.uniform(1.1, 1.5) / times, 2)
    wide, other = times * se, slope + pick(rng, [-0.2, -0.1, 0.1, 0.2])
    require(other < 1.7 * wide, "the small study is plainly not significant")
    columns = {"Rows": [n * times**2, n], "Estimate": [slope, other], "Std. Error": [se, wide]}
    return Written(
        f"Two studies fit the same line. Its slope is the difference in {y} for each extra {x}.",
        Printed(pd.DataFrame(columns, ["Study 1", "Study 2"]), digits=2),
        "A newspaper says: “The studies disagree. The first found a significant effect, and the second showed that "
        "there is none.” Compute a rough 95% interval for each slope, and judge this in three or four sentences.",
        solution=f"With two standard errors on each side, the intervals are {num(slope - 2 * se, 1)} to "
        f"{num(slope + 2 * se, 1)} and {num(other - 2 * wide, 1)} to {num(other + 2 * wide, 1)}. The second includes "
        "zero, but it also includes all of the first, so it does not show that there is no effect. The estimates are "
        f"almost equal, and the studies agree. The first has {times**2} times the rows, and so a standard error "
        f"1/{times} as large: that is why only its slope is significant.",
        points=[
            f"Gives intervals of about {num(slope, 1)} ± {num(2 * se, 1)} and {num(other, 1)} ± {num(2 * wide, 1)}.",
            "Says that study 2 is compatible with no effect, and also with the effect found in study 1.",
            "Explains the difference in significance by the numbers of rows.",
        ],
        wrong=[
            ("The effect is much larger in study 1.", "Its $t$ value is larger. Compare the estimates themselves."),
            ("Study 2 is biased, as it is small.", "Few rows make an estimate vary more. They do not bias it."),
        ],
    )
