"""Chapter 6. Is the model good?"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from course_lib import lm
from course_lib.figures import GREY, num
from course_lib.problems import (
    Chart,
    Choice,
    Generator,
    Number,
    Plot,
    Printed,
    Table,
    Written,
    bend,
    fan,
    pick,
    problem,
    skew,
)


@problem("What each result rests on", "recall")
def what_it_rests_on(rng: Generator) -> Choice:
    formula = pick(rng, ["rent ~ area", "time ~ distance", "harvest ~ rain", "sales ~ adverts"])
    # For each list of assumptions: the results that need just these.
    needs = {
        "The right model equation, with errors of any variance and shape": ["the estimated slope is unbiased"],
        "The right model equation, with uncorrelated errors of equal variance": [
            "the usual formula for the slope's standard error is right",
            "no other unbiased weighted sum of the responses estimates the slope with a smaller variance",
        ],
        "The right model equation, with independent normal errors of equal variance": [
            "the slope's p-value is exact",
            "a 95% prediction interval holds exactly 95% of new rows, on average",
        ],
        "The right model equation, with normal errors and a normal covariate": [],
    }
    lists, level = list(needs), rng.integers(3)
    result = pick(rng, needs[lists[level]])
    reasons = [
        "That makes the estimates right on average, but says nothing about how much they vary.",
        "That settles how much the estimates vary, but not the shape of their distribution."
        if level == 2
        else "That is more than you need. Unequal variance and dependence spoil standard errors, but cause no bias.",
        "That is more than you need. Normality is needed only for exact p-values and intervals.",
        "The model assumes nothing about the distribution of a covariate.",
    ]
    return Choice(
        f"You fit `{formula}` to {rng.integers(10, 20)} rows, and want to be sure that {result}. Which is the weakest "
        "set of assumptions that is enough?",
        answer=lists[level],
        wrong=[(text, reasons[k]) for k, text in enumerate(lists) if k != level],
        solution="The assumptions build on each other. The model equation makes the estimates unbiased. Uncorrelated "
        "errors of equal variance add the usual standard errors, and the Gauss–Markov theorem. Independent, normal "
        "errors make the p-values and the intervals exact.",
    )


@problem("A robust standard error by hand", "apply")
def robust_by_hand(rng: Generator) -> Number:
    dx = np.array(pick(rng, [(-3, -1, 0, 1, 3), (-2, -1, 0, 1, 2), (-3, -2, 0, 2, 3)]))
    # Both vectors add up to zero and are uncorrelated with x, as residuals must be.
    odd, even = np.array([dx[3], -dx[4], 0, dx[4], -dx[3]]), np.array([1, 0, -2, 0, 1])
    e = pick(rng, [-2, -1, 1, 2]) * odd + pick(rng, [-5, -4, -3, 3, 4, 5]) * even
    mean, s_xx, total = rng.integers(5, 12), dx @ dx, dx**2 @ e**2
    usual = np.sqrt(e @ e / 3 / s_xx)
    return Number(
        "Five rows are too few for a robust standard error, but they show how it is computed. These are the "
        "residuals of a least-squares line.",
        Table({"$x$": mean + dx, "Residual": e}),
        r"What is the slope's robust standard error, $\sqrt{\sum_i (x_i - \bar x)^2 e_i^2} / S_{xx}$?",
        answer=np.sqrt(total) / s_xx,
        digits=2,
        wrong=[
            (usual, "That is the usual standard error, which gives every row the same variance."),
            (np.sqrt(total / s_xx), "$S_{xx}$ stands outside the square root."),
            (np.sqrt((mean + dx) ** 2 @ e**2) / s_xx, r"Subtract $\bar x$ from each $x_i$ before you square it."),
            (total / s_xx**2, "That is the variance. Take its square root."),
        ],
        solution=[
            f"The mean of $x$ is {mean}.",
            Table({r"$(x - \bar x)^2$": dx**2, "$e^2$": e**2, "Product": dx**2 * e**2}, source=""),
            rf"The first column adds up to $S_{{xx}} = {s_xx}$, and the last to {total}. The result is "
            rf"$\sqrt{{{total}}} / {s_xx} = {np.sqrt(total) / s_xx:.2f}$. The residual at $\bar x$ plays no part, "
            "since that row has no effect on the slope.",
        ],
    )


@problem("Adjusting R-squared", "interpret")
def adjusting_r_squared(rng: Generator) -> Number:
    n = rng.integers(11, 18)
    data = {"rain": rng.uniform(20, 90, n), "sun": rng.uniform(4, 9, n), "wind": rng.uniform(5, 25, n)}
    data["harvest"] = 20 + 0.15 * data["rain"] + 1.5 * data["sun"] + rng.normal(0, 4, n)
    fit = lm("harvest ~ rain + sun + wind", data)
    left = 1 - round(fit.r_squared, 4)
    adjusted = 1 - left * (n - 1) / (n - 4)
    return Number(
        Printed(fit.summary(), without=["Residuals", "Significance"], hide=[f"{fit.adj_r_squared:.4f}"]),
        "What is the adjusted $R^2$, which is hidden in this summary?",
        answer=adjusted,
        digits=3,
        wrong=[
            (1 - left * (n - 1) / (n - 3), "The intercept is a parameter too, so $p = 4$."),
            (1 - left * n / (n - 4), "The SST has $n - 1$ degrees of freedom, since the mean was estimated."),
            (1 - left * (n - 4) / (n - 1), "The degrees of freedom are swapped. Adjusting never raises $R^2$."),
            (1 - adjusted, "That is the ratio of the two variances. Subtract it from 1."),
        ],
        solution=[
            f"SSE / SST is $1 - R^2 = {left:.4f}$. Divide the SSE by $n - p = {n - 4}$, and the SST by "
            f"$n - 1 = {n - 1}$:",
            rf"$$1 - {left:.4f} \times \frac{{{n - 1}}}{{{n - 4}}} = {adjusted:.3f}$$",
            "With four parameters for so few rows, the correction is large.",
        ],
    )


@problem("The first fault to mend", "interpret")
def first_fault(rng: Generator) -> Choice:
    n, fault, sign = 120, rng.integers(4), pick(rng, [-1, 1])
    z, normal = rng.uniform(-1, 1, n), ndtri((np.arange(n) + 0.5) / n)
    noise = rng.permutation(normal)
    errors = [noise + 4 * sign * z**2, noise * (1.15 + sign * z), sign * np.exp(0.7 * noise), noise][fault]
    dz = z - z.mean()
    e = errors - errors.mean() - dz * (dz @ errors) / (dz @ dz)
    e /= np.sqrt(e @ e / (n - 2))
    fitted = 50 + 20 * z
    curve, spread, lean = abs(bend(z, e)), abs(fan(z, e)), abs(skew(e))
    straight = np.abs(np.sort(e) - normal).max() < 0.3
    plain = [
        curve > 8 and spread < 2,
        spread > 5 and curve < 1.5,
        lean > 6 and max(curve, spread) < 1.5,
        straight and max(curve, spread) < 1,
    ]
    look = [
        f"The residuals form {'a bowl' if sign > 0 else 'an arch'} against the fitted values.",
        f"The residuals are centred on zero in a band that {'widens' if sign > 0 else 'narrows'} to the right.",
        "The residuals form a level band of even width, and the Q-Q plot curves away from its diagonal, "
        f"{'above' if sign > 0 else 'below'} it at both ends.",
        "The residuals form a level band of even width, and the Q-Q plot follows its diagonal.",
    ][fault]
    verdicts = [
        ("The mean is not a straight line", "A wrong equation makes the mean residual swing above and below zero."),
        ("The errors differ in variance", "Unequal variance makes the band of residuals change its width."),
        ("The errors are not normal in shape", "That needs a bent Q-Q plot, and no fault in the mean or the spread."),
        ("The plots show no clear fault", "That needs a level band of even width, and a straight Q-Q plot."),
    ]
    return Choice(
        f"These are two diagnostic plots for a line fitted to {n} rows.",
        Plot(
            Chart("Fitted value", "Scaled residual", title="Residual plot").hline(0, GREY).points(fitted, e),
            Chart("Normal quantile", "Sorted scaled residual", title="Q-Q plot")
            .line([-2.7, 2.7], [-2.7, 2.7], dashed=True)
            .points(normal, np.sort(e)),
            alt=look,
            shows={"this pattern, and no other": plain[fault]},
        ),
        "One fault can show in several plots. What is the main finding here?",
        answer=verdicts[fault][0],
        wrong=[verdict for k, verdict in enumerate(verdicts) if k != fault],
        solution=f"Check the mean, then the spread, then the shape. {look} {verdicts[fault][0]}. "
        "Neither plot can tell whether the rows are independent.",
    )


@problem("Rows that were copied", "transfer")
def copied_rows(rng: Generator) -> Number:
    n, copies, se = 10 * rng.integers(20, 50), pick(rng, [3, 5, 6, 8]), rng.integers(20, 60) / 100
    slope = round(se * rng.uniform(2.4, 5), 2)
    t = slope / se
    return Number(
        f"A line was meant to be fitted to {n} independent customers. By a mistake in joining two tables, every "
        f"customer's row appears {copies} times. The summary of these {num(n * copies, 0)} rows gives a slope of "
        f"{num(slope)}, with a standard error of {num(se)}.",
        f"What $t$ value would the slope have in the fit to the {n} true rows? Ignore the difference between $n$ and "
        "$n - 2$.",
        answer=t / np.sqrt(copies),
        digits=2,
        tolerance=0.03,
        wrong=[
            (t, "That is the $t$ value with the copies, which the formula counts as new information."),
            (t / copies, "A standard error changes with the square root of the number of rows."),
            (t * np.sqrt(copies), "Fewer rows give a larger standard error, and so a smaller $t$ value."),
        ],
        solution=rf"Copies change neither the slope nor $\hat\sigma$, but they multiply $S_{{xx}}$ by {copies}. The "
        rf"right standard error is ${se:.2f} \times \sqrt{{{copies}}} = {se * np.sqrt(copies):.3f}$, so "
        f"$t = {t / np.sqrt(copies):.2f}$ in place of {num(t)}. A robust standard error would not have repaired this, "
        "since it too assumes independent rows.",
    )


@problem("A high score, and a table of bands", "transfer")
def table_of_bands(rng: Generator) -> Written:
    y, x = pick(rng, [("time", "distance"), ("cost", "weight"), ("harvest", "area")])
    sign, values = pick(rng, [-1, 1]), np.repeat(np.arange(4), 100) * 10 + rng.uniform(10, 20, 400)
    z = (values - 30) / 20
    response = 200 + 90 * z + 30 * sign * z**2 + rng.normal(0, 8, 400)
    fit = lm(f"{y} ~ {x}", {y: response, x: values})
    e = (response - fit.predict({x: values})).reshape(4, 100)
    means = e.mean(axis=1)
    bands = pd.DataFrame(
        {"size": 100, "mean": means, "std": e.std(axis=1, ddof=1)}, [f"[{k}, {k + 10})" for k in (10, 20, 30, 40)]
    )
    ends, middle = ("low", "high") if sign > 0 else ("high", "low")
    return Written(
        f"The fit `{y} ~ {x}` has $R^2 = {fit.r_squared:.2f}$. Here are its residuals, in four bands of `{x}`.",
        Printed(bands, digits=1),
        "A colleague says: “With such an $R^2$, the model equation must be right. To be safe, we shall use robust "
        "standard errors.” In three or four sentences, say what the table shows, and judge both statements.",
        solution=f"The mean residuals should all be near zero, but they are {', '.join(num(m, 1) for m in means)}, "
        f"with 100 rows behind each. The line is too {ends} at both ends and too {middle} in the middle, so the true "
        "mean is a curve. A high $R^2$ measures performance, and is no evidence that the equation is right. Robust "
        "standard errors allow for unequal variance, but leave the line as it is: the equation itself must change.",
        points=[
            f"Reads from the means that the line is too {ends} at the ends, and too {middle} in the middle.",
            "Says that the equation is wrong, and that a high $R^2$ does not show otherwise.",
            "Says that robust standard errors do not repair a wrong mean.",
        ],
        wrong=[
            ("The means cancel, so the line is fine.", "Least squares forces the overall mean to be zero."),
            (
                "The means are no larger than the standard deviations, so they are chance.",
                "A mean of 100 rows varies only a tenth as much as one row does.",
            ),
        ],
    )
