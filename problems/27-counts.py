"""Chapter 27. Counts, start to end."""

import numpy as np
import pandas as pd
from scipy.special import factorial

from course_lib import glm
from course_lib.figures import INK, num, pct
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("Which method for these counts?", "recall")
def which_method(rng: Generator) -> Choice:
    counts, unit = pick(rng, [("complaints", "shop"), ("accidents", "factory"), ("repairs", "bus")])
    # For each method: a task that calls for it, and what it is for.
    methods = {
        "Poisson, with a clustered sandwich": (
            f"There are 52 weekly rows for each {unit}, and 5,200 rows in all. You want an interval for an effect on "
            "the mean.",
            "A clustered sandwich is for an effect on the mean, when there are many groups of related rows.",
        ),
        "Quasi-Poisson, with its usual errors": (
            f"There are only 20 independent rows, one for each {unit}. You want an interval for an effect on the mean.",
            "Quasi-Poisson is for an effect on the mean, from a few independent rows. It gives no probabilities.",
        ),
        "A negative binomial, with a rootogram": (
            f"There are 2,000 independent rows, one for each {unit}. You want the chance of each count from 0 to 20.",
            "A negative binomial is for the probabilities of all counts. It needs the whole distribution to be right.",
        ),
        "A logistic regression, of a new dummy": (
            f"There are 2,000 independent rows, one for each {unit}. You want only the chance of no {counts}.",
            "A logistic regression is for the chance of a zero alone. It assumes nothing about the other counts.",
        ),
    }
    right = pick(rng, list(methods))
    return Choice(
        f"You model counts of {counts}, and a Poisson fit has a dispersion of {rng.integers(4, 9)}. "
        f"{methods[right][0]}",
        "Which method suits this task best?",
        answer=right,
        wrong=[(name, purpose) for name, (_, purpose) in methods.items() if name != right],
        solution=methods[right][1],
    )


@problem("Widening a Poisson interval", "interpret")
def widening(rng: Generator) -> Number:
    y, x = pick(rng, [("calls", "storm"), ("insects", "hedge"), ("orders", "advert")])
    dummy = np.arange(32) % 2
    data = {x: dummy, y: rng.negative_binomial(3, 3 / (3 + 12 * np.exp(0.5 * dummy)))}
    fit = glm(f"{y} ~ {x}", data, "poisson")
    table = pd.DataFrame({"estimate": fit.coef, "se": fit.se})
    beta, se = round(fit.coef[x], 3), round(fit.se[x], 3)
    squares = round(fit.pearson_dispersion * 30)
    phi = squares / 30
    require(phi > 3, "the overdispersion is plain")
    upper = beta + 2.04 * se * np.sqrt(phi)
    return Number(
        f"The Poisson regression `{y} ~ {x}` is fitted to 32 independent rows, and `{x}` is a dummy. "
        f"The squared Pearson residuals add up to {squares}.",
        Printed(table),
        f"Under quasi-Poisson, what is the upper end of the 95% interval for the *factor* by which `{x}` multiplies "
        f"the mean? Use 2.04 standard errors.",
        answer=np.exp(upper),
        digits=2,
        tolerance=0.02,
        wrong=[
            (np.exp(beta + 2.04 * se), "That is the Poisson interval, which assumes a dispersion of 1."),
            (np.exp(beta + 2.04 * se * phi), "The dispersion multiplies the variance. Use its square root."),
            (upper, "That is on the log scale. Take its exponential."),
            (np.exp(beta) + upper - beta, "Add the margin on the log scale, and take the exponential last."),
        ],
        solution=rf"With 2 coefficients, $\hat\phi = {squares} / (32 - 2) = {phi:.2f}$. The estimate stays, and its "
        rf"standard error becomes ${se:.3f} \sqrt{{{phi:.2f}}} = {se * np.sqrt(phi):.3f}$. The upper end is "
        f"{num(upper, 3)} on the log scale, and its exponential is {num(np.exp(upper))}.",
    )


@problem("A count from a rootogram", "interpret")
def count_from_rootogram(rng: Generator) -> Number:
    what = pick(rng, ["fish caught on a trip", "goals in a match", "books borrowed on a visit"])
    y, k = rng.negative_binomial(1.5, 1.5 / (1.5 + rng.uniform(2.5, 3.5)), rng.integers(400, 700)), np.arange(9)
    expected = len(y) * np.exp(-y.mean()) * y.mean() ** k / factorial(k)
    # Whole numbers on the square-root scale, so that the ends of the bar can be read exactly.
    top = np.sqrt(expected).round()
    bottom = top - np.sqrt(np.bincount(y, minlength=9)[:9]).round()
    asked = pick(rng, [0, 3, 4])
    high, low = int(top[asked]), int(bottom[asked])
    ticks = list(range(2 * int(bottom.min() // 2), int(top.max()) + 2, 2))
    chart = Chart("Count", "Square root of the rows", xticks=k.tolist(), yticks=ticks)
    chart.bars(k, top, label="Observed", base=bottom).hline(0, INK).line(k, top, INK, "Expected").points(k, top, INK)
    return Number(
        f"This rootogram checks a Poisson model of the {what}. Both ends of each bar have been rounded to whole "
        f"numbers.",
        Plot(
            chart,
            alt=f"Bars hang from a curve. The bar for a count of {asked} runs from {high} down to {num(low, 0)}.",
            shows={"the bar plainly misses zero": abs(low) >= 2},
            source="Simulated data, rounded",
        ),
        f"By the plot, how many rows of the data have a count of {asked}?",
        answer=(high - low) ** 2,
        digits=0,
        wrong=[
            (high**2, "That is the number that the model expects. The observed one comes from the length of the bar."),
            (high - low, "That is the length of the bar, which is a square root. Square it."),
            ((high + low) ** 2, "The length is the top minus the bottom. Check the sign of the bottom."),
            (high**2 - low * abs(low), "Find the whole length first, and square it afterwards."),
        ],
        solution=f"The bar hangs from {high} and ends at {num(low, 0)}, so its length is {high - low}. That is the "
        f"square root of the observed number, {(high - low) ** 2}. The model expects about {high**2}, so this count is "
        f"{'more' if low < 0 else 'less'} common than it expects.",
    )


@problem("A clustered standard error from pushes", "apply")
def clustered_pushes(rng: Generator) -> Number:
    signs = rng.permutation([1, 1, -1, -1])[:, None]
    pushes = signs * rng.integers(1, 7, (4, 2))
    pushes[-1, -1] -= pushes.sum()  # the pushes of a fit add up to zero
    require(0 < abs(pushes[-1, -1]) < 10, "all the pushes are of a like size")
    pushes = pushes / 100
    sums = pushes.sum(axis=1)
    se = np.linalg.norm(sums)
    return Number(
        "A Poisson regression is fitted to counts from the morning and the evening of four made-up days. These are the "
        "pushes, already multiplied by the bread: how far each row moves one coefficient.",
        "\n".join(f"- Day {k}: {num(a, sign=True)} and {num(b, sign=True)}" for k, (a, b) in enumerate(pushes, 1)),
        "What is that coefficient's standard error, clustered by day? Use no correction for the number of clusters. "
        "(A real study would need many more days.)",
        answer=se,
        digits=3,
        wrong=[
            (
                np.linalg.norm(pushes),
                "That is the sandwich for independent rows. First add the pushes within each day.",
            ),
            (se**2, "That is the variance. Take its square root."),
            (se / 2, "Add the squared sums, and do not average them."),
        ],
        solution=f"The days' sums are {', '.join(num(s) for s in sums)}. Their squares add up to {num(se**2, 4)}, "
        f"whose root is {num(se, 3)}. Taking the rows as independent would give {num(np.linalg.norm(pushes), 3)}.",
    )


@problem("From quiet days to busy days", "transfer")
def variance_elsewhere(rng: Generator) -> Number:
    mean, ratio, factor = pick(rng, [4, 6, 8, 10]), rng.integers(2, 6), rng.integers(3, 7)
    variance, busy = mean * ratio, mean * factor
    theta = mean**2 / (variance - mean)
    expected = busy + busy**2 / theta
    return Number(
        f"In a made-up town, calls to the fire service on calm days have a mean of {mean} and a variance of "
        f"{variance}. "
        rf"A negative binomial model, with one $\theta$ for all days, matches both numbers. It gives a storm the "
        f"coefficient $\\log {factor}$.",
        "What standard deviation does it expect for the calls on a day with a storm?",
        answer=np.sqrt(expected),
        digits=1,
        tolerance=0.2,
        wrong=[
            (np.sqrt(ratio * busy), "That keeps the variance in proportion to the mean, as quasi-Poisson does."),
            (np.sqrt(busy), "That is the Poisson part alone. Add the variance from the hidden factor."),
            (np.sqrt(busy + variance * factor**2), rf"To find $\theta$, first take the Poisson part from {variance}."),
            (expected, "That is the variance. Take its square root."),
        ],
        solution=rf"On calm days, ${variance} = {mean} + {mean}^2 / \theta$, so $\theta = {theta:.3f}$. A storm "
        rf"multiplies "
        rf"the mean by {factor}, to {busy}. The variance is then ${busy} + {busy}^2 / \theta = {expected:.0f}$, and "
        f"its root is {num(np.sqrt(expected), 1)}.",
    )


@problem("Customers who never buy?", "transfer")
def never_buy(rng: Generator) -> Written:
    people, events = pick(rng, [("customers", "orders"), ("members of a library", "loans"), ("app users", "bookings")])
    mean, theta = rng.integers(20, 31) / 10, rng.integers(6, 11) / 10
    zeros = round((theta / (theta + mean)) ** theta, 2)
    return Written(
        f"A made-up table counts the {events} of 5,000 {people} in one year. The mean is {num(mean, 1)}, the variance "
        f"is {num(mean + mean**2 / theta, 1)}, and {pct(zeros)} of the counts are zero. A Poisson model expects "
        f"{pct(np.exp(-mean))} zeros. A zero-inflated Poisson model has a far lower AIC, so a manager decides that a "
        f"large group will never make any {events}.",
        "In three or four sentences, give another explanation, and two ways to tell which one is right.",
        solution=f"The variance is about {num(1 + mean / theta, 1)} times the mean, so people may simply differ a "
        f"great deal, and those with a low mean often have a year with none. Beating the Poisson model does not rule "
        f"that out. Fit a negative binomial, and compare its AIC and rootogram with those of the zero-inflated model. "
        f"Also follow the same people for more years: a group that never acts would stay at zero.",
        points=[
            "Says that overdispersion, or differences among people, gives many zeros without a separate group.",
            "Proposes a negative binomial, judged by its AIC, its rootogram or its expected zeros.",
            "Proposes to follow the same people for longer, or to look for people who cannot have an event.",
        ],
        wrong=[
            ("The lower AIC proves that the group exists.", "It shows only that the Poisson model is worse."),
            (
                "Use quasi-Poisson to predict the zeros.",
                "It names no distribution, so it gives no probability of zero.",
            ),
        ],
    )
