"""Chapter 22. Comparing models."""

import numpy as np

from course_lib import anova, drop1, lm
from course_lib.figures import INK, num
from course_lib.problems import (
    Chart,
    Choice,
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


@problem("Which comparison is allowed?", "recall")
def which_comparison(rng: Generator) -> Choice:
    y, *covariates = pick(
        rng,
        [("mass", "flipper", "bill", "sex"), ("rent", "area", "floor", "district"), ("wage", "age", "hours", "sector")],
    )
    a, b, c = rng.permutation(covariates)
    # For each verdict: the second models that lead to it, and why.
    cases = {
        "Both the F test and AIC": (
            [f"`{y} ~ {a} + {b} + {c}`", f"`{y} ~ {a} * {b}`"],
            "The second model contains the first, and has the same response and rows.",
        ),
        "AIC, but not the F test": (
            [f"`{y} ~ {a} + {c}`", f"`{y} ~ {b} * {c}`"],
            "The response and the rows are the same, but neither model contains the other.",
        ),
        "Neither the F test nor AIC": (
            [f"`log({y}) ~ {a} + {b} + {c}`", f"`{y} ~ {a} + {b} + {c}`, which loses 12 rows where `{c}` is missing"],
            "The two models do not describe the same values of the same response.",
        ),
    }
    verdict = pick(rng, list(cases))
    seconds, reason = cases[verdict]
    return Choice(
        f"You fit `{y} ~ {a} + {b}` to all 200 rows of a table. You also fit {pick(rng, seconds)}. "
        "Which methods can compare the two fits as they stand?",
        answer=verdict,
        wrong=[
            *((other, reason) for other in cases if other != verdict),
            ("The F test, but not AIC", "That never happens. Whatever the F test can compare, AIC can too."),
        ],
        solution="Both methods need the same response on the same rows. The F test also needs nested models: "
        f"setting some coefficients of one to zero must give the other. {reason}",
    )


@problem("An F test by hand", "apply")
def f_by_hand(rng: Generator) -> Number:
    levels, n = rng.integers(3, 7), rng.integers(24, 61)
    large = rng.integers(60, 200)
    small = large + rng.integers(25, 90)
    q, df = levels - 1, n - levels - 1
    fall, variance = small - large, large / df
    return Number(
        f"For {n} birds, `mass ~ flipper` leaves an SSE of {small}. The birds come from {levels} colonies, and "
        f"`mass ~ flipper + colony` leaves an SSE of {large}. What is $F$ for the test of `colony`?",
        answer=fall / q / variance,
        digits=2,
        tolerance=0.03,
        wrong=[
            (fall / levels / variance, f"{levels} colonies need only {q} dummies, since one is the reference."),
            (fall / variance, f"Divide the fall by $q = {q}$, the number of added parameters."),
            (fall / q / (small / df), r"Estimate $\sigma^2$ from the SSE of the *larger* model."),
            (fall / q / (large / n), f"Divide the larger model's SSE by $n - p = {df}$, and not by $n$."),
        ],
        solution=[
            f"The colonies add $q = {q}$ dummies. With the intercept and the slope, the larger model has "
            f"$p = {levels + 1}$ parameters, which leaves $n - p = {df}$.",
            rf"$$F = \frac{{({small} - {large}) / {q}}}{{{large} / {df}}} = {fall / q / variance:.2f}$$",
            "Useless columns would give an $F$ of about 1.",
        ],
    )


@problem("The standard error of a contrast", "apply")
def contrast_error(rng: Generator) -> Number:
    # In a model with one factor, the covariance of two dummies is the variance of the reference's mean.
    shared, own_b, own_c = rng.integers(4, 16, 3) * 100
    var_b, var_c = shared + own_b, shared + own_c
    se = np.sqrt(var_b + var_c - 2 * shared)
    names = ["`site[T.B]`", "`site[T.C]`"]
    return Number(
        "The model `mass ~ site` has site A as its reference. Mass is in grams. Here is a part of its `vcov`.",
        Table({"Term": names, names[0]: [var_b, shared], names[1]: [shared, var_c]}),
        "What is the standard error of the difference between sites C and B?",
        answer=se,
        digits=1,
        unit="g",
        wrong=[
            (np.sqrt(var_b + var_c), "That ignores the covariance. Both estimates are measured from the same site A."),
            (np.sqrt(var_b + var_c + 2 * shared), "That is for a sum. For a difference, subtract the covariances."),
            (np.sqrt(var_b + var_c - shared), "The covariance counts twice."),
            (se**2, "That is the variance. Take its square root."),
        ],
        solution=[
            r"For two estimates $b$ and $c$, the variance of $c - b$ is "
            r"$\operatorname{Var}(c) + \operatorname{Var}(b) - 2 \operatorname{Cov}(b, c)$.",
            f"That is {var_c} + {var_b} − 2 × {shared} = {own_b + own_c}, whose square root is {num(se, 1)} g. "
            "The error in site A's mean is in both coefficients, and cancels in their difference.",
        ],
    )


@problem("Reading an analysis of variance", "interpret")
def reading_anova(rng: Generator) -> Choice:
    y, *covariates = pick(rng, [("mass", "flipper", "bill"), ("rent", "area", "rooms"), ("crop", "rain", "sun")])
    a, b = rng.permutation(covariates)
    first_matters, second_matters = rng.random(2) < 0.5
    x = rng.normal(size=60)
    rest = rng.normal(size=60)
    data = {a: x, b: 0.7 * x + 0.7 * rest, y: 0.8 * (first_matters * x + second_matters * rest) + rng.normal(size=60)}
    table = anova(*(lm(f"{y} ~ {terms}", data) for terms in ("1", a, f"{a} + {b}")))
    p = table.p.to_numpy()
    for value, matters in ((p[1], first_matters), (p[2], second_matters)):
        require(value < 0.005 if matters else value > 0.15, "each test has a plain verdict")

    row = pick(rng, [1, 2])
    term, other = (a, b) if row == 1 else (b, a)
    matters = p[row] < 0.05

    def claim(evidence: bool, held: bool) -> str:
        return (
            f"{'Strong' if evidence else 'Little'} evidence that `{term}` goes with `{y}` "
            f"when `{other}` is {'held fixed' if held else 'ignored'}"
        )

    given = f"`{a}` is already in the model" if row == 2 else f"`{b}` is not yet in the model"
    misread = (
        f"The row's p-value is {'below 0.005' if matters else num(p[row], 3)}. A small one is evidence of an effect."
    )
    order = f"A row tests what its term adds to the terms before it, and {given}."
    return Choice(
        f"The covariates `{a}` and `{b}` are correlated. This is the output of `anova` for three nested fits.",
        Printed(table),
        f"What does the row `{table.index[row]}` give?",
        answer=claim(matters, row == 2),
        wrong=[
            (claim(not matters, row == 2), misread),
            (claim(matters, row != 2), order),
            (claim(not matters, row != 2), f"{order} {misread}"),
        ],
        solution=f"{order} Adding `{term}` gives $F = {table.statistic.iloc[row]:.1f}$, where a useless column gives "
        f"about 1. That is {'far more than' if matters else 'no more than'} chance could explain.",
    )


@problem("Intervals, and a difference that matters", "interpret")
def intervals_that_matter(rng: Generator) -> Choice:
    limit = pick(rng, [100, 150, 200])
    # Each interval's ends, in units of the limit, and what it says.
    kinds = {
        "unknown": (-0.7, 1.9, "It includes zero, but also gains that matter. The data are too few to tell."),
        "nothing": (-0.4, 0.45, "It includes zero, and rules out any gain that matters."),
        "small": (0.25, 0.7, "It excludes zero, so the gain is real, but it lies wholly below the limit."),
        "large": (1.35, 2.2, "It lies wholly above the limit, so the gain is real, and matters."),
    }
    questions = {
        "unknown": "For which feed is the gain not significant, although it could still be large enough to matter?",
        "nothing": "For which feed is the gain neither significant, nor possibly large enough to matter?",
        "small": "For which feed is the gain significant, but too small to matter?",
    }
    order, asked = rng.permutation(list(kinds)).tolist(), pick(rng, list(questions))
    low, high = limit * (np.array([kinds[kind][:2] for kind in order]) + rng.uniform(-0.12, 0.12, (4, 2))).T
    feeds, rows = [f"Feed {k}" for k in (1, 2, 3, 4)], [4, 3, 2, 1]
    chart = Chart("Gain over the usual feed (g)", "", yticks=dict(zip(rows, feeds, strict=True)), ylim=(0.5, 4.5))
    chart.vline(0, INK).vline(limit, label="Smallest gain that matters", dashed=True)
    chart.segments(low, rows, high, rows, INK).points((low + high) / 2, rows)
    seen = [("unknown", "nothing", "large", "small")[2 * (a > 0) + (b < limit)] for a, b in zip(low, high, strict=True)]
    ends = "; ".join(f"{feed}, {num(a, 0)} to {num(b, 0)}" for feed, a, b in zip(feeds, low, high, strict=True))
    right = order.index(asked)
    return Choice(
        f"A farm tries four new feeds for its hens. A gain in mass matters only if it exceeds {limit} g. "
        "The plot shows each feed's contrast with the usual feed, and its 95% interval.",
        Plot(chart, alt=f"Four intervals, in grams: {ends}.", shows={"one interval of each kind": seen == order}),
        questions[asked],
        answer=feeds[right],
        wrong=[
            (feed, f"Look at its interval. {kinds[k][2]}") for feed, k in zip(feeds, order, strict=True) if k != asked
        ],
        solution=f"A gain is significant at 5% if its interval excludes zero. It could matter if the interval "
        f"reaches past {limit} g. The interval of {feeds[right].lower()} runs from {num(low[right], 0)} to "
        f"{num(high[right], 0)} g. {kinds[asked][2]}",
    )


@problem("The best of many tests", "transfer")
def best_of_many(rng: Generator) -> Written:
    groups, outcomes = rng.integers(3, 7), rng.integers(4, 6)
    tests, p = groups * outcomes, rng.integers(12, 31) / 1000
    change, unit = pick(
        rng, [("a new page layout", "countries"), ("a loyalty card", "regions"), ("free delivery", "cities")]
    )
    corrected = tests * p
    return Written(
        f"A shop tries {change} in a randomised experiment. It tests the effect on {outcomes} measures of sales, "
        f"separately in each of {groups} {unit}. One test gives p = {num(p, 3)}, and all the others give more than "
        "0.05. The report mentions only that test, and calls the effect proven.",
        "In three or four sentences, judge the claim, support your view with a number, and say what to do next.",
        solution=f"The shop made {outcomes} × {groups} = {tests} tests, each with a 5% chance of a false alarm, "
        "so one small p-value is no surprise even if nothing works. Bonferroni's correction gives "
        f"{tests} × {num(p, 3)} = {num(corrected)}, which is weak evidence. That does not show the effect to be "
        "absent. The shop should report all the tests, and try this one measure in this one place again.",
        points=[
            f"Counts {tests} tests, and says that they make a false alarm likely.",
            f"Corrects the p-value to about {num(corrected)}, or compares it with 0.05 / {tests}.",
            "Asks for all the tests to be reported, or for a new experiment on this one question.",
        ],
        wrong=[
            (
                "The experiment was randomised, so the effect is real.",
                "Randomising removes confounding, but not chance.",
            ),
            (
                "The correction shows that there is no effect.",
                "It shows only that these data are weak evidence of one.",
            ),
        ],
    )


@problem("AIC from drop1", "transfer")
def aic_from_drop1(rng: Generator) -> Number:
    levels = rng.integers(4, 7)
    area, district = rng.uniform(30, 120, 72), np.arange(72) % levels
    rent = 3 + 0.08 * area + rng.normal(0, 0.5, levels)[district] + rng.normal(size=72)
    data = {"rent": rent, "area": area, "district": np.array(list("ABCDEF"))[district]}
    table = drop1(lm("rent ~ area + district", data), data)
    full, without = table.deviance["<none>"].round(3), table.deviance["district"].round(3)
    q, loss = levels - 1, 72 * np.log(without / full)
    return Number(
        "This is the output of `drop1` for `rent ~ area + district`, fitted to 72 flats, without its column `aic`. "
        r"Apart from a constant, $-2\ell = n \log \text{SSE}$.",
        Printed(table.drop(columns="aic")),
        "By how much does the AIC change when `district` is dropped? Count a rise as positive.",
        answer=loss - 2 * q,
        digits=1,
        tolerance=0.2,
        wrong=[
            (loss, rf"That is the change in $-2\ell$. The smaller model also saves the charge for {q} parameters."),
            (loss - 2, f"The district is one term, but {q} parameters, as the column `df` says."),
            (loss + 2 * q, "The smaller model has fewer parameters, so its charge goes down."),
            (2 * q - loss, "The sign is reversed. Subtract the full model's AIC from the smaller model's."),
        ],
        solution=rf"The SSE rises from {num(full, 3)} to {num(without, 3)}, so $-2\ell$ rises by "
        rf"$72 \log({without:.3f} / {full:.3f}) = {loss:.1f}$. Dropping {q} dummies saves a charge of {2 * q}. "
        f"The change is {num(loss, 1)} − {2 * q} = {num(loss - 2 * q, 1)}, so AIC "
        + ("calls it a tie." if abs(loss - 2 * q) < 2 else f"would {'keep' if loss > 2 * q else 'drop'} the district."),
    )
