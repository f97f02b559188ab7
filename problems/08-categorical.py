"""Chapter 8. Categorical covariates."""

import numpy as np
import pandas as pd

from course_lib.figures import BLUE, ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem


@problem("Counting the parameters", "recall")
def counting_parameters(rng: Generator) -> Number:
    y, x, a, b = pick(
        rng,
        [("rent", "area", "district", "heating"), ("wage", "age", "sector", "region"), ("price", "km", "make", "fuel")],
    )
    k, m = int(rng.integers(6, 15)), int(rng.integers(3, 6))
    return Number(
        f"In `{y} ~ {x} + {a} + C({b})`, the column `{x}` is an amount. The column `{a}` holds {k} different names, "
        f"and `{b}` holds codes from 1 to {m}, all of which occur. How many coefficients does the fit have, with the "
        "intercept?",
        answer=k + m,
        digits=0,
        wrong=[
            (k + m + 2, "That gives every level a dummy. A reference level has none."),
            (k + m + 1, "Each of the two categorical covariates has a reference level of its own."),
            (k + 2, f"That gives `{b}` one slope. `C()` makes its codes into levels, with dummies."),
            (4, "That counts the terms. A categorical covariate takes a coefficient for each level but one."),
        ],
        solution=f"Each categorical covariate has a dummy for every level but its reference. With the intercept and "
        f"the slope of `{x}`, that makes 1 + 1 + {k - 1} + {m - 1} = {k + m}.",
    )


@problem("The precision of a rare level", "apply")
def rare_level(rng: Generator) -> Number:
    sizes = np.array([rng.integers(20, 41), 100 * rng.integers(3, 9), rng.integers(4, 10)])
    spread = 10 * rng.choice(np.arange(8, 20), 3, replace=False)
    names, order = ["A", *pick(rng, ["BC", "CB"])], [0, 1, 2]
    order.sort(key=names.__getitem__)
    variance = spread**2 / sizes
    se = np.sqrt(variance[0] + variance[2])
    return Number(
        "You fit `rent ~ district` to independent flats, with district A as the reference. Rents are in euros.",
        Table({"District": list("ABC"), "Flats": sizes[order], "Standard deviation of rent": spread[order]}),
        f"Let each district have its own spread. What is the standard error of `district[T.{names[2]}]`?",
        answer=se,
        digits=1,
        unit="euros",
        wrong=[
            (np.sqrt(variance[2]), "That is for one mean. The coefficient is a difference from the reference's mean."),
            (np.sqrt(variance[[0, 2]]).sum(), "You added standard errors. Add the variances, and take the root."),
            (np.sqrt(variance.sum()), f"The flats of district {names[1]} play no part in this coefficient."),
            (np.hypot(spread[0], spread[2]), "That compares two single flats. Divide each variance by its rows."),
        ],
        solution=[
            f"The coefficient is the mean of {names[2]} minus the mean of A, and their variances add:",
            rf"$$\sqrt{{\frac{{{spread[2]}^2}}{{{sizes[2]}}} + \frac{{{spread[0]}^2}}{{{sizes[0]}}}}} = {se:.1f}$$",
            f"The {sizes[1]} flats of district {names[1]} do nothing to make it smaller.",
        ],
    )


@problem("Another reference level", "interpret")
def another_reference(rng: Generator) -> Number:
    levels = ["East", "North", "South", "West"]
    gaps = rng.choice(np.r_[-140:-19, 20:141], 3, replace=False)
    base, slope = int(rng.integers(250, 450)), int(rng.integers(7, 13))
    terms = ["Intercept", "area", *(f"district[T.{level}]" for level in levels[1:])]
    (new, other), area = rng.permutation(3)[:2], 10 * rng.integers(4, 10)
    reference = levels[new + 1]
    return Number(
        "These are the coefficients of `rent ~ area + district`, rounded to whole euros. The area is in m², and the "
        "districts are East, North, South and West.",
        Printed(pd.Series([base, slope, *gaps], terms, name="coefficient")),
        f"You fit the model again, with {reference} as the reference level. What is now the coefficient "
        f"`district[T.{levels[other + 1]}]`?",
        answer=int(gaps[other] - gaps[new]),
        digits=0,
        unit="euros",
        wrong=[
            (gaps[other], "That is the difference from East. The predictions stay, but the coefficients change."),
            (gaps[new] - gaps[other], "The sign is reversed. A coefficient is its level minus the reference."),
            (gaps[new] + gaps[other], "Both are measured from East, so subtract one from the other."),
            (base + gaps[other], "That is the height of the district's own line, and not a difference of two lines."),
        ],
        solution=f"The four parallel lines stay where they are, and are now measured from {reference}. The coefficient "
        f"is ({num(gaps[other], 0, sign=True)}) − ({num(gaps[new], 0, sign=True)}) = "
        f"{num(gaps[other] - gaps[new], 0)} euros. The intercept "
        f"becomes {base + gaps[new]}, and East gets the coefficient {num(-gaps[new], 0)}. So a flat of {area} m² in "
        f"East is still predicted to cost {num(base + slope * area, 0)} euros.",
    )


@problem("Two signs from one picture", "interpret")
def two_signs(rng: Generator) -> Choice:
    y, x, group = pick(rng, [("harvest", "rain", "seed"), ("wage", "experience", "firm"), ("score", "hours", "school")])
    raw, adjusted = rng.choice([-1, 1], 2)
    is_b = np.arange(60) >= 30
    shift = 6 * raw if raw != adjusted else 3 * raw
    values = 14 + shift * (is_b - 0.5) + rng.uniform(-5, 5, 60)
    response = 20 + 2 * values + 5.5 * adjusted * is_b + rng.normal(0, 0.9, 60)
    gap = response[is_b].mean() - response[~is_b].mean()
    held = np.linalg.lstsq(np.column_stack([np.ones(60), values, is_b]), response, rcond=None)[0][2]
    chart = Chart(x, y).points(values[~is_b], response[~is_b], BLUE, f"{group} A", shape="ring")
    chart.points(values[is_b], response[is_b], ORANGE, f"{group} B", shape="triangle")
    word, side = {1: "positive", -1: "negative"}, {1: "above", -1: "below"}

    def claim(first: int, second: int) -> str:
        return f"{word[first].capitalize()} without `{x}`, and {word[second]} with it"

    without = f"Without `{x}`, the coefficient compares the mean heights of the two whole clouds."
    within = f"With `{x}`, the coefficient compares the two clouds at the same `{x}`."
    return Choice(
        Plot(
            chart,
            alt=f"Two parallel rising bands of points. Where they overlap in {x}, B lies {side[adjusted]} A. B is "
            f"further to the {'right' if raw > 0 else 'left'}, and its centre is {side[raw]} the centre of A.",
            shows={"a plain raw gap": raw * gap > 6, "a plain gap at equal x": adjusted * held > 4.5},
        ),
        f"You fit `{y} ~ {group}` and `{y} ~ {x} + {group}`. What is the sign of `{group}[T.B]` in the two fits?",
        answer=claim(raw, adjusted),
        wrong=[
            (claim(-raw, adjusted), without),
            (claim(raw, -adjusted), within),
            (claim(-raw, -adjusted), "Both signs are reversed. The coefficient is B minus the reference, A."),
        ],
        solution=f"{without} On average B lies {side[raw]} A, by {num(abs(gap), 1)}. {within} There B lies "
        f"{side[adjusted]} A, by {num(abs(held), 1)}. The two differ because the groups differ in `{x}`.",
    )


@problem("From a raw gap to an adjusted one", "transfer")
def adjusted_gap(rng: Generator) -> Number:
    slope, age = 10 * int(rng.integers(3, 9)), rng.integers(34, 43)
    older, effect = int(pick(rng, [-1, 1]) * rng.integers(4, 10)), 10 * int(pick(rng, [-1, 1]) * rng.integers(6, 25))
    wage, raw = 10 * rng.integers(280, 380), effect + slope * older
    return Number(
        "A survey covers the workers of two firms. Wages are in euros a month.",
        Table({"Firm": ["A", "B"], "Mean age": [age, age + older], "Mean wage": [wage, wage + raw]}),
        f"In the least-squares fit `wage ~ age + firm`, the coefficient of `age` is {slope}. What is the coefficient "
        "`firm[T.B]`?",
        answer=effect,
        digits=0,
        unit="euros",
        wrong=[
            (raw, "That is the raw gap, which `wage ~ firm` would give. Part of it goes with age."),
            (raw + slope * older, "The part that goes with age is already in the raw gap. Subtract it."),
            (slope * older, "That is the part of the gap that goes with age. The coefficient is the rest."),
            (-effect, "The sign is reversed. The coefficient is B minus the reference, A."),
        ],
        solution="Each firm's line passes through its own point of means. So the raw gap is the dummy's coefficient "
        f"plus the slope times the gap in mean age. The raw gap is {num(raw, 0)}, and age accounts for "
        f"{slope} × ({num(older, 0, sign=True)}) = {num(slope * older, 0)}. "
        f"That leaves {num(effect, 0)} euros: at equal age, firm B pays {'more' if effect > 0 else 'less'}.",
    )


@problem("Labels that look like numbers", "transfer")
def labels_as_numbers(rng: Generator) -> Written:
    y, unit, label, rows = pick(
        rng,
        [
            ("delay", "seconds", "route", "bus journeys"),
            ("bill", "euros", "branch", "sales"),
            ("wait", "minutes", "ward", "hospital visits"),
        ],
    )
    k = rng.integers(6, 9)
    counts, rare = rng.integers(150, 600, k), np.array([0, rng.integers(2, k)])
    counts[rare] = rng.integers(2, 5, 2)
    slope = rng.integers(12, 40) / 10
    return Written(
        f"In a table of {rows}, `{label}` is a code that only names the {label}. These are its counts.",
        Table({f"`{label}`": np.arange(1, k + 1), "Rows": counts}),
        f"An analyst fits `{y} ~ {label}`, gets a slope of {num(slope, 1)} {unit}, and uses it to compare the codes. "
        "In four or five sentences, say what is wrong, what to fit instead, and what the counts mean for that fit.",
        solution=f"The fit treats the code as an amount, and forces the same step of {num(slope, 1)} {unit} from each "
        f"code to the next. The codes have no order, and another numbering would give another fit. Use `C({label})`, "
        f"which makes dummies. Code 1 would then be the reference, and with only {counts[0]} rows it would make every "
        f"coefficient imprecise, so choose a common one, such as {counts.argmax() + 1}. Codes 1 and {rare[1] + 1} are "
        "too rare to estimate well: merge them into “Other”, and do not trust even that level's coefficient much.",
        points=[
            "Says that one slope assumes an order and equal steps, which these labels do not have.",
            f"Fits dummies, for example with `C({label})`.",
            "Chooses a common level as the reference, in place of the rare code 1.",
            f"Merges the rare codes 1 and {rare[1] + 1}, or warns that their estimates are poor.",
        ],
        wrong=[
            ("The slope is fine if it is significant.", "A small p-value does not give the numbering a meaning."),
            (
                "Fit dummies, and delete those with large p-values.",
                "That merges their levels with the reference, whichever level it happens to be.",
            ),
        ],
    )
