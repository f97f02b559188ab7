"""Chapter 23. Standard errors that hold."""

import numpy as np
import pandas as pd

from course_lib.figures import num, pct
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Which standard error?", "recall")
def which_standard_error(rng: Generator) -> Choice:
    row, group, groups = pick(
        rng, [("pupils", "school", "schools"), ("patients", "clinic", "clinics"), ("workers", "factory", "factories")]
    )
    few, many, each = pick(rng, [6, 8, 10]), 10 * rng.integers(8, 16), 10 * rng.integers(2, 6)
    study = f"are chosen at random, and half of them get a new programme. You measure {each} {row} in each, once."
    # For each method: a study that calls for it, and what it is for.
    methods = {
        "HC3 standard errors": (
            f"You draw {many * 5} {row} at random from a whole country, no two from one {group}, and measure each "
            "once. The residuals spread out like a fan.",
            "HC3 is for independent rows, whose spread may be unequal.",
        ),
        "Clustered standard errors": (
            f"In a study, {many} {groups} {study}",
            "Clustered standard errors are for rows in many independent groups, some 40 or more.",
        ),
        "The jackknife of clusters": (
            f"In a study, {few} {groups} {study}",
            "The jackknife of clusters refits once for each group. It is needed when there are few groups.",
        ),
        "Newey–West standard errors": (
            f"You record the number of absent {row} in one {group} on {many * 5} days in a row. Each day's residual "
            "is much like that of the day before.",
            "Newey–West standard errors are for one long series in time.",
        ),
    }
    right = pick(rng, list(methods))
    return Choice(
        f"{methods[right][0]} Which is the usual choice for a regression on these data?",
        answer=right,
        wrong=[(name, use) for name, (_, use) in methods.items() if name != right],
        solution=f"Ask what is independent, and how many such units there are. {methods[right][1]}",
    )


@problem("A clustered standard error by hand", "apply")
def clustered_by_hand(rng: Generator) -> Number:
    x = rng.permutation([-1, 0, 1]).repeat(2) * rng.integers(1, 4) + np.tile([-1, 1], 3)
    # A part of the residuals that is shared in a firm and one that is not, both free of any trend in x.
    centre = x.reshape(3, 2).sum(axis=1).repeat(2) // 2
    own = rng.permutation([-2, 1, 1]).repeat(2) * np.tile([-1, 1], 3) * pick(rng, [-2, -1, 1, 2])
    e = np.where(centre, 1, -2) * pick(rng, [-4, -3, -2, 2, 3, 4]) + own
    pushes, s_xx = (x * e).reshape(3, 2).sum(axis=1), x @ x
    meat = pushes @ pushes
    se = np.sqrt(meat) / s_xx
    return Number(
        "A line is fitted to two years of each of three firms. The covariate $x$ is centred, so a row's push on the "
        r"slope is $x_i e_i$, and each slice of the sandwich's bread is $1 / \sum x_i^2$.",
        Table({"Firm": list("AABBCC"), "$x_i$": x, "Residual $e_i$": e}, source="Made-up data"),
        "What is the slope's standard error, clustered by firm? Leave out the factor that allows for few clusters.",
        answer=se,
        digits=3,
        tolerance=0.002,
        wrong=[
            (np.linalg.norm(x * e) / s_xx, "That is HC0. Add the pushes within each firm *before* you square them."),
            (se**2, "That is the variance. Take its square root."),
            (np.sqrt(meat / s_xx), "The sandwich has two slices of bread, so the meat is divided twice."),
        ],
        solution=f"Within the firms, the pushes add up to {', '.join(num(push, 0) for push in pushes)}. The meat is "
        rf"the sum of their squares, {meat}. With $\sum x_i^2 = {s_xx}$, the variance is ${meat} / {s_xx}^2$, and "
        f"its square root is {num(se, 3)}. (A real study needs many more firms.)",
    )


@problem("Larger or smaller than the usual one?", "interpret")
def robust_against_usual(rng: Generator) -> Choice:
    x = np.linspace(-1, 1, 120)
    # For each pattern: the errors' spread, how it looks, and the range of the ratio of HC0 to the usual error.
    patterns = {
        "clearly larger than": (0.12 + 1.3 * x**2, "widest at both ends", (1.3, 2)),
        "clearly smaller than": (0.12 + 1.3 * (1 - np.abs(x)) ** 1.5, "widest in the middle", (0, 0.7)),
        "about the same as": (np.full(120, 0.7), "about equally wide everywhere", (0.95, 1.05)),
    }
    order, asked = rng.permutation(list(patterns)).tolist(), pick(rng, list(patterns))
    charts, ratios, shows = [], {}, {}
    for name, kind in zip("ABC", order, strict=True):
        spread, look, (low, high) = patterns[kind]
        e = spread * rng.uniform(-1.7, 1.7, 120)
        e -= e.mean() + x * (x @ e) / (x @ x)
        ratios[kind] = np.linalg.norm(x * e) / np.sqrt(e @ e / 118 * (x @ x))
        shows[f"a band that is {look}"] = low < ratios[kind] < high
        charts.append(Chart("Covariate", "Residual", title=f"Fit {name}", ylim=(-3, 3)).hline(0).points(5 + 5 * x, e))
    named = dict(zip(order, "ABC", strict=True))
    return Choice(
        "The plots show the residuals of three simple regressions, each with independent rows.",
        Plot(*charts, alt=" ".join(f"In fit {n} the band is {patterns[k][1]}." for k, n in named.items()), shows=shows),
        f"In which fit is the slope's robust standard error {asked} the usual one?",
        answer=f"Fit {named[asked]}",
        wrong=[
            (
                f"Fit {name}",
                f"Its band is {patterns[kind][1]}, and rows at the ends push hardest on the slope. So its robust "
                f"standard error is {kind} the usual one.",
            )
            for kind, name in named.items()
            if kind != asked
        ],
        solution="Rows far from the covariate's mean push hardest on the slope. The usual formula gives them the "
        f"average noise, and the sandwich gives them their own. In fit {named[asked]} the band is "
        f"{patterns[asked][1]}, and HC0 is {num(ratios[asked])} times the usual standard error.",
    )


@problem("The jackknife from five refits", "interpret")
def jackknife_by_hand(rng: Generator) -> Number:
    full, changes = rng.integers(60, 160), rng.integers(-14, 15, 5)
    require(abs(changes.sum()) < 9 and np.abs(changes).max() > 7, "the refits scatter about the full fit")
    group = pick(rng, ["farm", "clinic", "school"])
    rows = ["all rows", *(f"without {group} {letter}" for letter in "ABCDE")]
    squares = changes @ changes / 100**2
    se = np.sqrt(0.8 * squares)
    return Number(
        f"A regression uses {5 * rng.integers(20, 61)} rows from five {group}s. It is fitted to all the rows, and then "
        f"again without each {group} in turn.",
        Printed(pd.Series((full + np.r_[0, changes]) / 100, rows, name="slope"), digits=2, source="Made-up output"),
        "What is the jackknife's standard error of the slope? Measure each change from the fit to all the rows.",
        answer=se,
        digits=3,
        wrong=[
            (np.sqrt(squares / 4), "That is the spread of the refits. They share most rows, so it is far too small."),
            (np.sqrt(squares), "Multiply the sum of squares by $(G - 1) / G$."),
            (np.sqrt(1.25 * squares), "The factor is $(G - 1) / G$, and not $G / (G - 1)$."),
            (se**2, "That is the variance. Take its square root."),
        ],
        solution=f"The changes are {', '.join(num(change / 100) for change in changes)}, and their squares add up to "
        f"{num(squares, 4)}. With $G = 5$ clusters, the variance is 4/5 of that. Its square root is {num(se, 3)}.",
    )


@problem("Planning for clusters", "transfer")
def planning_for_clusters(rng: Generator) -> Number:
    row, group = pick(rng, [("pupils", "school"), ("patients", "clinic"), ("households", "village")])
    groups, m, rho = 2 * rng.integers(20, 31), pick(rng, [11, 16, 21, 26]), rng.integers(5, 26) / 100
    usual = rng.integers(40, 91) / 100
    factor = 1 + (m - 1) * rho
    se = usual * np.sqrt(factor)
    return Number(
        f"You plan a study of {groups} {group}s, with {m} {row} in each. Half of the {group}s will get a new "
        f"programme, for all of their {row}. If all {num(groups * m, 0)} {row} had independent errors, the effect "
        f"would have a standard error of {num(usual)} points. But you expect an intraclass correlation of {num(rho)}.",
        "What standard error should you expect?",
        answer=se,
        digits=2,
        unit="points",
        wrong=[
            (usual * factor, "That factor is for the variance. The standard error grows by its square root."),
            (usual * np.sqrt(1 + (groups - 1) * rho), "$m$ is the size of a cluster, and not the number of clusters."),
            (usual * np.sqrt(m), rf"That counts each {group} as one row, which is right only if $\rho = 1$."),
            (usual * np.sqrt(1 + rho), f"Each row is correlated with all {m - 1} others in its {group}."),
        ],
        solution=rf"The {row} of one {group} share their covariate, so the variance grows by $1 + (m - 1)\rho = "
        rf"1 + {m - 1} \times {rho:.2f} = {factor:.2f}$. The standard error is ${usual:.2f} \sqrt{{{factor:.2f}}} = "
        f"{se:.2f}$ points.",
    )


@problem("A bootstrap of the wrong thing", "transfer")
def bootstrap_of_rows(rng: Generator) -> Written:
    unit, row = pick(rng, [("patient", "visit"), ("shop", "week"), ("runner", "race")])
    groups, m, rho = 10 * rng.integers(5, 9), rng.integers(10, 21), rng.uniform(0.3, 0.5)
    # The interval of a bootstrap of rows is about the usual one, whose true variance is larger by this factor.
    misses = rng.normal(0, np.sqrt(1 + (m - 1) * rho), 2000)
    held = np.count_nonzero(np.abs(misses) < 1.96)
    return Written(
        f"A made-up table has {m} {row}s for each of {groups} {unit}s. Its covariate is the same in all "
        f"rows of a {unit}. An analyst bootstraps single rows, 500 times, to get a 95% interval for the slope. "
        f"You simulate 2,000 such tables with a known slope, and the interval holds it in {num(held, -1)} of them.",
        "The analyst suggests 50,000 resamples as a cure. In three or four sentences, give the coverage, explain "
        "the likely cause, judge the cure, and say what to do.",
        solution=f"The coverage is about {pct(round(held, -1) / 2000, 1)}, far below 95%, so the interval is too "
        f"narrow. The rows of one {unit} probably have related errors, but drawing single rows treats all "
        f"{num(groups * m, 0)} as independent. More resamples only measure the same wrong spread more exactly. "
        f"Draw {groups} whole {unit}s with replacement instead, or cluster the standard errors by {unit}.",
        points=[
            f"Finds a coverage of about {pct(round(held, -1) / 2000, 1)}, where 95% was promised.",
            f"Explains that the rows of one {unit} are not independent, as a bootstrap of rows assumes.",
            "Says that more resamples do not widen the interval.",
            f"Resamples whole {unit}s, or clusters by {unit}.",
        ],
        wrong=[
            ("Use HC3 instead.", "HC3 allows for unequal spread, but still treats the rows as independent."),
            ("The bootstrap makes no assumptions.", "It assumes that the things it draws are independent."),
        ],
    )
