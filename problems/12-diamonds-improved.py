"""Chapter 12. Diamonds improved."""

import numpy as np

from course_lib import lm
from course_lib.figures import BLUE, INK, ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem


@problem("Which check finds the fault?", "recall")
def which_check(rng: Generator) -> Choice:
    rows, a, b = pick(
        rng, [("flats", "district", "condition"), ("used cars", "make", "fuel"), ("carpets", "origin", "material")]
    )
    checks = {
        "Compare the RMSE on training and held-out rows": "the model has followed the noise in its own rows",
        f"Average the residuals by {a} and {b} together": f"the factor for {a} should depend on the {b}",
        f"Count the prices inside their intervals, by {a}": f"prices scatter more for one {a} than for another",
        "Score the model on a table from a later year": "the market has changed since the data were collected",
    }
    right = pick(rng, list(checks))
    return Choice(
        f"A price list for {rows} comes from `log(price) ~ log(size) + {a} + {b}`. You fear that {checks[right]}. "
        "Which check tests that most directly?",
        answer=right,
        wrong=[(check, f"That checks whether {fault}.") for check, fault in checks.items() if check != right],
        solution="Each check finds its own fault. Held-out rows find overfitting, the mean residuals of pairs find a "
        "missed interaction, and coverage in groups finds an uneven spread. Only new data show a change of the "
        f"market. So: {right[0].lower()}{right[1:]}.",
    )


@problem("A price from the list", "interpret")
def price_from_list(rng: Generator) -> Number:
    area, origin, silk = rng.uniform(1, 9, 90), np.arange(90) % 3, np.arange(90) % 2
    effects = np.array([0, rng.uniform(0.2, 0.4), rng.uniform(0.5, 0.8)])
    log_price = 3.5 + rng.uniform(1.15, 1.4) * np.log(area) + effects[origin] - 0.5 * (1 - silk)
    data = {
        "price": np.exp(log_price + rng.normal(0, 0.15, 90)),
        "area": area,
        "origin": np.array(list("ABC"))[origin],
        "material": np.array(["wool", "silk"])[silk],
    }
    fit = lm("log(price) ~ log(area) + origin + material", data)
    coef, size, level = fit.coef.round(4), rng.integers(3, 6), pick(rng, ["B", "C"])
    b0, b1, own, wool = coef[["Intercept", "log(area)", f"origin[T.{level}]", "material[T.wool]"]]
    total = b0 + b1 * np.log(size) + own + wool
    price = np.exp(total)
    return Number(
        "A dealer models the prices of carpets, in euros. The area is in square metres.",
        Printed(fit.summary(), without=["Residuals", "Significance", "F-statistic"]),
        f"What is the predicted price, with no smearing, of a wool carpet of {size} square metres from origin {level}?",
        answer=price,
        digits=0,
        tolerance=3,
        unit="euros",
        wrong=[
            (total, "That is the log price. Take its exponential."),
            (np.exp(b0 + b1 * size + own + wool), "The elasticity multiplies the *logarithm* of the area."),
            (np.exp(total - wool), "That is for silk, the reference. Add the coefficient of wool."),
            (np.exp(total - own - wool) * (1 + own) * (1 + wool), r"A grade's factor is $e^\beta$, not $1 + \beta$."),
        ],
        solution=f"The log price is {num(b0, 3)} + {num(b1, 3)} × log {size} + {num(own, 3)} − {num(-wool, 3)} = "
        f"{num(total, 3)}. Its exponential is {num(price, 0)} euros.",
    )


@problem("The other end of the interval", "apply")
def other_end(rng: Generator) -> Number:
    middle = 100 * int(rng.integers(12, 60))
    low = int(round(middle * rng.uniform(0.6, 0.8), -1))
    high = middle**2 / low
    return Number(
        "A made-up model of `log(price)` gives a prediction and a 95% prediction interval for one stone. After "
        rf"`np.exp`, the prediction is \${num(middle, 0)} and the lower end is \${num(low, 0)}. What is the upper end?",
        answer=high,
        digits=0,
        tolerance=10,
        unit="dollars",
        wrong=[
            (2 * middle - low, "The interval is symmetric in log price, and not in dollars."),
            (middle / low, "That is the factor between an end and the prediction. Apply it to the prediction."),
        ],
        solution="On the log scale both ends are equally far from the prediction, so in dollars they differ from it "
        f"by the same *factor*. That is {num(middle, 0)} / {num(low, 0)} = {num(middle / low, 4)}, and the upper end "
        f"is {num(middle, 0)} × {num(middle / low, 4)} = {num(high, 0)} dollars.",
    )


@problem("Four groups of residuals", "interpret")
def groups_of_residuals(rng: Generator) -> Choice:
    # For each kind of group: the mean and spread of its residuals, how they look, and what that means.
    kinds = [
        (0.15, 0.06, "lie mostly above zero", "the predictions are too low"),
        (-0.15, 0.06, "lie mostly below zero", "the predictions are too high"),
        (
            0,
            0.28,
            "centre on zero, and often pass the limits",
            "the predictions are centred, but the intervals too narrow",
        ),
        (
            0,
            0.035,
            "centre on zero, and stay far from the limits",
            "the predictions are centred, but the intervals too wide",
        ),
    ]
    kinds = [kinds[k] for k in rng.permutation(4)]
    noise = rng.normal(size=(4, 40))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)
    residuals = np.array([mean + spread * row for (mean, spread, _, _), row in zip(kinds, noise, strict=True)])
    names, right = [f"Group {letter}" for letter in "ABCD"], rng.integers(4)
    chart = Chart("", "Held-out residual (log price)", xticks=dict(enumerate(names)), xlim=(-0.5, 3.5))
    chart.hline(0).hline(0.3, INK, "95% prediction limits", dashed=True).hline(-0.3, INK, dashed=True)
    chart.points(np.arange(4)[:, None] + rng.uniform(-0.22, 0.22, (4, 40)), residuals)
    outside = np.sort((np.abs(residuals) > 0.3).sum(axis=1))
    return Choice(
        "A price list is checked on four groups of held-out stones.",
        Plot(
            chart,
            alt=" ".join(f"The residuals of {name} {kind[2]}." for name, kind in zip(names, kinds, strict=True)),
            shows={"just one group often passes the limits": outside[-1] >= 9 and outside[-2] <= 2},
        ),
        f"Of which group is it true that {kinds[right][3]}?",
        answer=names[right],
        wrong=[(names[k], f"Its residuals {kinds[k][2]}, so {kinds[k][3]}.") for k in range(4) if k != right],
        solution="A residual is the log price minus its prediction, and about 1 in 20 should pass the limits. "
        f"The residuals of {names[right]} {kinds[right][2]}, so {kinds[right][3]}.",
    )


@problem("Trading grade for weight", "transfer")
def grade_for_weight(rng: Generator) -> Number:
    elasticity = rng.integers(165, 200) / 100
    grades = np.cumsum(rng.integers(20, 40, 3)) / 100
    (low, high), weight = pick(rng, [(0, 1), (0, 2), (1, 2)]), rng.integers(12, 20) / 10
    gap = grades[high] - grades[low]
    answer = weight * np.exp(gap / elasticity)
    return Number(
        "A price list for rubies comes from `log(price) ~ log(carat) + grade`. Grade A is the reference.",
        Table(
            {
                "Term": ["`log(carat)`", *(f"`grade[T.{level}]`" for level in "BCD")],
                "Coefficient": [elasticity, *grades],
            }
        ),
        f"How heavy must a ruby of grade {'BCD'[low]} be, to have the same predicted price as one of grade "
        f"{'BCD'[high]} that weighs {num(weight, 1)} carats?",
        answer=answer,
        digits=2,
        unit="carats",
        wrong=[
            (weight * np.exp(gap), "That takes the price to be proportional to the weight. Use the elasticity."),
            (weight * np.exp(grades[high] / elasticity), "That is for grade A. Subtract the two grades' coefficients."),
            (weight + gap / elasticity, "That step is in log weight. Its exponential multiplies the weight."),
            (weight / np.exp(gap / elasticity), "The cheaper grade needs the heavier stone."),
        ],
        solution=f"The grades differ by {num(grades[high])} − {num(grades[low])} = {num(gap)} in log price. To make "
        f"that up, the log weight must rise by {num(gap)} / {num(elasticity)} = {num(gap / elasticity, 3)}. The "
        rf"weight is ${weight} \times e^{{{gap / elasticity:.3f}}} = {answer:.2f}$ carats.",
    )


@problem("What the price list misses", "transfer")
def missed_pair(rng: Generator) -> Written:
    rows, a, b, a_levels, b_levels = pick(
        rng,
        [
            ("flats", "district", "floor", ("centre", "suburb"), ("high", "low")),
            ("hotel rooms", "place", "season", ("coast", "city"), ("summer", "winter")),
        ],
    )
    miss, cell = rng.integers(16, 31) / 100, rng.integers(4)
    means = miss * np.array([1, -1, -1, 1]) * pick(rng, [1, -1])
    names = [f"{first}, {second}" for first in a_levels for second in b_levels]
    chart = Chart(
        b.title(), "Mean residual (log price)", xticks=dict(enumerate(b_levels)), xlim=(-0.4, 1.4), ylim=(-0.4, 0.4)
    )
    values = "; ".join(f"{name}, {num(mean)}" for name, mean in zip(names, means, strict=True))
    chart.hline(0)
    for level, pair, colour, shape in zip(
        a_levels, means.reshape(2, 2), (BLUE, ORANGE), ("dot", "square"), strict=True
    ):
        chart.line([0, 1], pair, colour, dashed=shape == "square").points([0, 1], pair, colour, level.title(), shape)
        chart.text(-0.17, pair[0] - 0.03, num(pair[0])).text(1.17, pair[1] - 0.03, num(pair[1]))
    change = f"{num(100 * abs(np.exp(means[cell]) - 1), 0)}% {'more' if means[cell] > 0 else 'less'}"
    return Written(
        f"The model `log(price) ~ log(area) + {a} + {b}` is fitted to 2,000 {rows}. Its author says: “The residuals "
        f"average zero for each {a} and for each {b}, so the price list is complete.” "
        "You plot four groups of 500 rows each.",
        Plot(
            chart,
            alt=f"The mean residuals are: {values}.",
            shows={"each level averages zero": not any(means.reshape(2, 2).sum(axis=k).any() for k in (0, 1))},
        ),
        f"Reply in three or four sentences. By what percentage does the typical price in the group "
        f"“{names[cell]}” differ from its prediction? What would you change, and how would you check it?",
        solution="The dummies force the mean residual of each level to zero, so the author's check cannot fail. "
        f"The group's prices are typically $e^{{{means[cell]:.2f}}} = {np.exp(means[cell]):.2f}$ times the "
        f"predictions, or {change}. The effect of the {b} depends on the {a}, so add `{a}:{b}`. Then compare the "
        "two models on held-out rows, best on rows that played no part in finding the pattern.",
        points=[
            "Says that the dummies force each level's mean residual to zero.",
            f"Finds that the group typically costs about {change} than predicted.",
            f"Adds the interaction `{a}:{b}`, and checks it on held-out rows.",
        ],
        wrong=[
            ("Smearing will repair it.", "One factor raises all four groups, but two of them need to be lowered."),
            ("A model of the log price needs no interactions.", "It gives fixed percentages, and here they vary."),
        ],
    )
