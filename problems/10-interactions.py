"""Chapter 10. Interactions."""

import numpy as np

from course_lib import lm
from course_lib.figures import BLUE, ORANGE, num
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
    trend,
)

UNUSED_LINES = ["Residuals", "Significance", "F-statistic"]


@problem("What each coefficient means", "recall")
def coefficient_meaning(rng: Generator) -> Choice:
    y, x, z, ones, zeros = pick(
        rng,
        [
            ("rent", "area", "central", "central flats", "other flats"),
            ("wage", "experience", "graduate", "graduates", "other workers"),
            ("crop", "rain", "sandy", "sandy fields", "other fields"),
        ],
    )
    meanings = {
        f"`{x}`": f"The slope of {x} among the {zeros} alone",
        f"`{z}`": f"The gap between the groups at zero {x}",
        f"`{x}:{z}`": f"The gap between the groups' slopes of {x}",
    }
    term = pick(rng, list(meanings))
    return Choice(
        f"You fit `{y} ~ {x} * {z}`, where `{z}` is 1 for {ones} and 0 for {zeros}. What is the coefficient of {term}?",
        answer=meanings[term],
        wrong=[
            *((text, f"That is the coefficient of {name}.") for name, text in meanings.items() if name != term),
            (f"The slope of {x} among the {ones} alone", f"That is the sum of two coefficients, `{x}` and `{x}:{z}`."),
            (f"The gap between the groups at the mean {x}", f"That is the coefficient of `{z}` only after centring."),
        ],
        solution=rf"With $x$ for `{x}` and $z$ for `{z}`, the mean is "
        r"$(\beta_0 + \beta_2 z) + (\beta_1 + \beta_3 z) x$. So $\beta_1$ is the slope where $z = 0$, "
        r"$\beta_2$ is the gap where $x = 0$, and $\beta_3$ is the difference of the two slopes.",
    )


@problem("An interaction from four means", "apply")
def four_means(rng: Generator) -> Number:
    base, a, b = int(rng.integers(25, 45)), int(rng.integers(4, 15)), int(rng.integers(4, 15))
    extra = int(rng.integers(3, 13)) * pick(rng, [-1, 1])
    both = base + a + b + extra
    return Number(
        "The table gives the mean crop, in kg, of four groups of fields. The model `crop ~ fed * watered` has four "
        "coefficients, and predicts each of these means exactly.",
        Table({"`fed`": [0, 1, 0, 1], "`watered`": [0, 0, 1, 1], "Mean crop": [base, base + a, base + b, both]}),
        "What is the coefficient of `fed:watered`?",
        answer=extra,
        digits=0,
        unit="kg",
        wrong=[
            (both - base, "That is the effect of both together. The two main effects supply a part of it."),
            (a + extra, "That is the effect of feeding on watered fields. Compare it with its effect on dry ones."),
            (b + extra, "That is the effect of watering on fed fields. Compare it with its effect on unfed ones."),
            (-extra, "The sign is reversed. Subtract the effect where the other dummy is 0 from that where it is 1."),
        ],
        solution=f"Feeding changes the crop of dry fields by {base + a} − {base} = {a}, and that of watered fields by "
        f"{both} − {base + b} = {num(a + extra, 0)}. The interaction is the second effect minus the first, "
        f"{num(extra, 0)} kg.",
    )


@problem("A slope that depends on a number", "interpret")
def slope_at_a_value(rng: Generator) -> Number:
    adverts, shops = rng.uniform(0, 10, 80), rng.integers(1, 10, 80)
    sales = 20 + (rng.uniform(1, 3) + rng.uniform(0.4, 0.9) * shops) * adverts + 6 * shops + rng.normal(0, 3, 80)
    fit = lm("sales ~ adverts * shops", {"sales": sales, "adverts": adverts, "shops": shops})
    _, b1, b2, b3 = fit.coef.round(4)
    at = rng.integers(3, 9)
    return Number(
        "A chain models its sales in 80 towns by the number of its adverts and of its shops.",
        Printed(fit.summary(), without=UNUSED_LINES),
        f"In a town with {at} shops, how much does one more advert add to the predicted sales?",
        answer=b1 + b3 * at,
        digits=2,
        tolerance=0.03,
        wrong=[
            (b1, "That main effect is the slope in a town with no shops."),
            (b1 + b3, f"That is the slope with one shop. The product column rises by {at} for each advert."),
            (b3 * at, "That is only what the interaction adds. Add the main effect of `adverts`."),
            (b1 + (b2 + b3) * at, "The shops stay the same, so their main effect cancels."),
        ],
        solution=f"One more advert raises the column `adverts` by 1, and the product by {at}. The slope is "
        f"{num(b1, 3)} + {at} × {num(b3, 3)} = {num(b1 + b3 * at)}.",
    )


@problem("Correlated, interacting, or both?", "interpret")
def correlated_or_interacting(rng: Generator) -> Choice:
    related, crossed = (bool(flag) for flag in rng.random(2) < 0.5)
    z = np.repeat([0, 1], 30)
    spread = np.tile(np.linspace(0, 1, 30), 2) + rng.uniform(-0.015, 0.015, 60)
    x = 1 + (4.5 * spread + 3.5 * z if related else 8 * spread)
    slope = pick(rng, [-1, 1]) * rng.uniform(0.8, 1.2)
    y = 20 + slope * (x - 5) * (1 - 1.8 * crossed * z) + pick(rng, [-3, 3]) * z + rng.normal(0, 0.35, 60)
    tilt = np.polyfit(x[30:], y[30:], 1)[0] - np.polyfit(x[:30], y[:30], 1)[0]
    chart = Chart("x", "y").points(x[:30], y[:30], BLUE, "z = 0", "ring")
    chart.points(x[30:], y[30:], ORANGE, "z = 1", "triangle")
    ranges = f"The groups cover {'different ranges' if related else 'the same range'} of x"
    slopes = f"Their lines have slopes that are {'different' if crossed else 'the same'}"
    on_ranges = f"Correlation is about which values of $x$ and $z$ occur together. {ranges}."
    on_slopes = f"Interaction is about whether the slope of $x$ depends on $z$. {slopes}."

    def claim(correlated: bool, interacting: bool) -> str:
        return (
            f"They are {'correlated' if correlated else 'uncorrelated'}, and their effects "
            f"{'interact' if interacting else 'are additive'}"
        )

    return Choice(
        "The plot shows a response $y$, a covariate $x$ and a dummy $z$.",
        Plot(
            chart,
            alt=f"Two groups of points, each along a line. {ranges}. {slopes}.",
            shows={
                "the ranges are as said": trend(z, x) > 6 if related else abs(trend(z, x)) < 1,
                "the slopes are as said": abs(tilt) > 1 if crossed else abs(tilt) < 0.06,
            },
        ),
        "What does it suggest about $x$ and $z$?",
        answer=claim(related, crossed),
        wrong=[
            (claim(not related, crossed), on_ranges),
            (claim(related, not crossed), on_slopes),
            (claim(not related, not crossed), f"{on_ranges} {on_slopes}"),
        ],
        solution=f"{on_ranges} {on_slopes}",
    )


@problem("Moving the zero", "transfer")
def moving_the_zero(rng: Generator) -> Number:
    old, new = 5 * rng.choice(np.arange(5, 14), 2, replace=False)
    slope, gap, tilt = rng.integers(4, 9) / 10, float(rng.integers(-12, -3)), -rng.integers(12, 36) / 100
    answer = gap + tilt * (new - old)
    return Number(
        f"A trial models blood pressure by `pressure ~ I(age - {old}) * drug`, where `drug` is 1 or 0.",
        Table(
            {
                "Term": ["`Intercept`", f"`I(age - {old})`", "`drug`", f"`I(age - {old}):drug`"],
                "Coefficient": [110 + slope * old, slope, gap, tilt],
            }
        ),
        f"You refit it as `pressure ~ I(age - {new}) * drug`. What is the coefficient of `drug` now?",
        answer=answer,
        digits=2,
        wrong=[
            (gap, "The predictions stay the same, but this coefficient is the drug's effect at the age that is zero."),
            (gap + tilt * new, f"The table's main effect belongs to age {old}, and not to age 0."),
            (gap - tilt * (new - old), f"The step has the wrong sign. At age {new}, `age - {old}` is {new} − {old}."),
            (gap + (slope + tilt) * (new - old), "The main effect of age acts on both groups, and cancels in the gap."),
        ],
        solution=f"The new coefficient is the drug's effect at age {new}. Both formulas give the same predictions, so "
        f"take it from the table: {num(gap)} − {num(-tilt)} × ({new} − {old}) = {num(answer)}.",
    )


@problem("A main effect with a large p-value", "transfer")
def idle_main_effect(rng: Generator) -> Written:
    y, x, z, group = pick(
        rng, [("rent", "area", "central", "a central flat"), ("price", "power", "electric", "an electric car")]
    )
    size, dummy = rng.uniform(40, 140, 80), np.arange(80) % 2
    value = 150 + (8 + rng.uniform(2, 4) * dummy) * size + rng.normal(0, 50, 80)
    fit = lm(f"{y} ~ {x} * {z}", {y: value, x: size, z: dummy})
    _, _, b2, b3 = fit.coef.round(4)
    p = fit.p_values
    require(p[z] > 0.2 and p[f"{x}:{z}"] < 0.001, "only the product has a small p-value")
    at = 10 * rng.integers(7, 12)
    gap = b2 + b3 * at
    return Written(
        f"In this fit `{x}` runs from 40 to 140, and `{z}` is 1 for {group} and 0 otherwise.",
        Printed(fit.summary(), without=UNUSED_LINES),
        f"A colleague says: “The row `{z}` has a large p-value, so `{z}` does not matter for the {y}. Delete that "
        f"column, and keep the rest.” Reply in three or four sentences. Give the effect of `{z}` when `{x}` is {at}.",
        solution=f"The row `{z}` tests the gap between the groups only where `{x}` is 0, far outside the data. At "
        f"{at} the gap is {num(b2, 1)} + {at} × {num(b3, 3)} = {num(gap, 0)}, so `{z}` matters a great deal. Keep the "
        "main effect along with the product. Without it the two lines must meet at zero, and the fit would change "
        f"if `{x}` were centred.",
        points=[
            f"Says that the main effect and its test are about `{x}` = 0 only.",
            f"Gives a gap of about {num(gap, 0)} at {at}.",
            "Keeps the main effect, since dropping it forces the lines to meet at zero.",
        ],
        wrong=[
            (f"The effect of `{z}` is {num(b3)}.", f"That is the difference of the slopes. Multiply it by `{x}`."),
            ("The test shows that the groups are equal on average.", "It is about one point of the lines, at zero."),
        ],
    )
