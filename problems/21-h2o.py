"""Chapter 21. H2O."""

import numpy as np
import pandas as pd

from course_lib.figures import GREY, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("Which level is the reference?", "recall")
def reference_level(rng: Generator) -> Choice:
    name = pick(rng, ["route", "shop", "zone"])
    # Each label starts with a digit of its own, and the lowest of these never starts the smallest or largest number.
    lowest, *others = np.sort(rng.choice(np.arange(1, 10), 4, replace=False))
    a, b, c = rng.permutation(others)
    first = f"{lowest}{rng.integers(10, 100) if rng.random() < 0.5 else rng.integers(10)}"
    smallest, common, largest = str(a), f"{b}{rng.integers(10)}", f"{c}{rng.integers(10, 100)}"
    order = [largest, *rng.permutation([smallest, common, first])]
    listed = ", ".join(f'`"{level}"`' for level in order)
    return Choice(
        f"The category `{name}` has the text labels {listed}, in this order in Polars. Most rows have the label "
        f'`"{common}"`. You upload the table to H2O, where the column has the type `enum`, and fit a linear '
        "regression with `lambda_=0`. Which level gets no coefficient?",
        answer=f"{name.capitalize()} {first}",
        wrong=[
            (f"{name.capitalize()} {smallest}", "That is the smallest number, but H2O sorts the labels as text."),
            (f"{name.capitalize()} {largest}", "That is the reference in `lm`. H2O does not keep the order you gave."),
            (f"{name.capitalize()} {common}", "How common a level is does not decide the reference."),
        ],
        solution="H2O sorts the labels as text, one character at a time, which gives "
        f"{', '.join(sorted(order))}. The first, {first}, is the reference, and has no coefficient.",
    )


@problem("Counting parameters from the types", "interpret")
def parameters_from_types(rng: Generator) -> Number:
    levels = {"month": 12, "weekday": 7, "shop": rng.integers(14, 40), "advert": rng.integers(4, 7)}
    coded = pick(rng, list(levels))
    types = {"sales": "real", "price": "real"} | {name: "int" if name == coded else "enum" for name in levels}
    dummies = [count - 1 for name, count in levels.items() if name != coded]
    p = 3 + sum(dummies)
    return Number(
        f"A table of sales covers 12 months, 7 weekdays, {levels['shop']} shops and {levels['advert']} kinds of "
        "advert. Any shop can use any advert. After you upload it to H2O, `frame.types` gives:",
        Printed(
            "{" + ",\n ".join(f"{name!r}: {kind!r}" for name, kind in types.items()) + "}",
            source="Made-up output",
        ),
        "You regress `sales` on the five other columns as they stand, with `lambda_=0`. How many coefficients does "
        "H2O fit, including the intercept?",
        answer=p,
        digits=0,
        wrong=[
            (p + levels[coded] - 2, "A column of type `int` is read as a number. It gets one slope, and no dummies."),
            (p + 3, "Without a penalty, each `enum` has a reference level with no coefficient."),
            (p - 1, "One is missing. Count the intercept, and a slope for each covariate of type `real` or `int`."),
            (6, "An `enum` needs a coefficient for each level but one."),
        ],
        solution="There is an intercept, a slope for `price`, and one slope for the column of type `int`. The three "
        f"of type `enum` add {' + '.join(map(str, dummies))} dummies, which makes {p}. H2O gives no warning that it "
        "took a category for a number. `asfactor()` would correct that.",
    )


@problem("Where do two programs differ?", "interpret")
def where_programs_differ(rng: Generator) -> Choice:
    # For each cause: how it shows in the comparison.
    causes = {
        "It fills in missing values": "Filling gaps keeps rows that `lm` drops, so the numbers of rows differ.",
        "It reads a category as a number": "That leaves the rows alone, and replaces many dummies with one slope.",
        "It adds a penalty to the loss": "A penalty raises the training RMSE, and removes neither rows nor columns.",
        "It uses other reference levels": "That changes coefficients, but not the rows, the parameters or the RMSE.",
    }
    n, p, rmse, start = rng.integers(4000, 9000), rng.integers(18, 30), rng.uniform(0.3, 0.5), rng.uniform(1.5, 2.5)
    worse, case = rmse * rng.uniform(1.03, 1.08), rng.integers(4)
    theirs = [(n + rng.integers(100, 400), p, worse), (n, p - 10, worse), (n, p + 2, worse), (n, p, rmse)][case]
    columns = {"lm": (n, p, rmse, start), "other": (*theirs, start + pick(rng, [-1, 1]) * rng.uniform(0.1, 0.3))}
    table = pd.DataFrame(
        {name: [str(a), str(b), f"{c:.4f}", f"{d:.4f}"] for name, (a, b, c, d) in columns.items()},
        ["Rows used", "Coefficients", "Training RMSE", "Intercept"],
    )
    right = list(causes)[case]
    seen = [
        "The other program uses more rows.",
        "The rows agree, but the other program has 10 coefficients fewer.",
        "The rows agree. The other program keeps a dummy for both reference levels, and yet has a higher RMSE.",
        "The rows, the number of coefficients and the RMSE all agree.",
    ][case]
    return Choice(
        "`lm` and another program each fit a linear regression to the same file. Two of the covariates are "
        "categories, and one of them is the month, with 12 levels.",
        Printed(table, source="Made-up output"),
        "The other program does one thing differently. What is it?",
        answer=right,
        wrong=[(cause, sign) for cause, sign in causes.items() if cause != right],
        solution=f"Compare the rows first, then the parameters, then the fit. {seen} {causes[right]}",
    )


@problem("Coefficients against coefficients", "interpret")
def coefficient_plot(rng: Generator) -> Choice:
    ours = np.linspace(-0.5, 0.5, 10) + rng.uniform(-0.03, 0.03, 10)
    # Moving the reference to one of these levels subtracts its coefficient. That level then has no point.
    new_reference = pick(rng, [2, 7])
    rest = np.delete(ours, new_reference)
    # For each difference: the other program's coefficients, how they look, and why.
    kinds = {
        "takes another shop as its reference": (
            rest - ours[new_reference],
            "lie on a line parallel to the diagonal",
            "A new reference subtracts the same number from every coefficient.",
        ),
        "adds a penalty on the coefficients' absolute values": (
            0.9 * np.sign(rest) * np.maximum(np.abs(rest) - 0.21, 0),
            "are nearer to zero, and several are exactly zero",
            "This penalty pulls coefficients towards zero, and sets small ones to exactly zero.",
        ),
        "takes logs of the sales to base 10, where `lm` takes natural logs": (
            rest / np.log(10),
            "lie on a straight line through zero that is flatter than the diagonal",
            "Another base divides the response, and so every coefficient, by the same number.",
        ),
        "adds up the rows in another order": (
            rest,
            "lie on the diagonal",
            "The order of a sum changes only the last few digits.",
        ),
    }
    order, asked = rng.permutation(list(kinds)).tolist(), pick(rng, list(kinds))
    charts = [
        Chart("Coefficient in lm", "In the program", title=f"Program {name}", xlim=(-0.6, 0.6), ylim=(-0.9, 0.9))
        .line([-0.6, 0.6], [-0.6, 0.6], GREY, dashed=True)
        .points(rest, kinds[kind][0])
        for name, kind in zip("ABCD", order, strict=True)
    ]
    named = dict(zip(order, "ABCD", strict=True))
    return Choice(
        "`lm` and four other programs regress log sales on the shop. Each plot compares the shop coefficients that a "
        "program has in common with `lm`. On the dashed diagonal they are equal.",
        Plot(
            *charts,
            alt=" ".join(f"In program {name} the coefficients {kinds[kind][1]}." for kind, name in named.items()),
            shows={"a plain shift": abs(ours[new_reference]) > 0.2, "several zeros": (abs(rest) < 0.21).sum() >= 3},
            source="Made-up coefficients",
        ),
        f"Which program differs from `lm` only in that it {asked}?",
        answer=f"Program {named[asked]}",
        wrong=[
            (f"Program {name}", f"Its coefficients {kinds[kind][1]}, as when a program {kind}.")
            for kind, name in named.items()
            if kind != asked
        ],
        solution=f"{kinds[asked][2]} In program {named[asked]} the coefficients {kinds[asked][1]}.",
    )


@problem("Translating a whole model", "transfer")
def translating_a_model(rng: Generator) -> Number:
    start, slope = rng.integers(150, 250) / 100, rng.integers(60, 81) / 100
    effects = rng.choice(np.r_[-30:-4, 5:31], 4, replace=False) / 100
    terms = ["Intercept", "log_distance", "vehicle.car", "vehicle.van", "zone.north", "zone.south"]
    i, j = rng.integers(2), rng.integers(2, 4)
    vehicle, zone = (terms[2 + k].partition(".")[2] for k in (i, j))
    shift, units = effects[i] + effects[j], slope * np.log(1.609)
    require(abs(shift) > 0.05, "the two shifts do not cancel")
    answer = start + shift + units
    return Number(
        "H2O fits the log duration of deliveries, without a penalty. Its `log_distance` is the natural log of the "
        "distance in km. The vehicles are bike, car and van, and the zones are centre, north and south.",
        Printed(pd.Series([start, slope, *effects], terms, name="H2O"), digits=2, source="Made-up coefficients"),
        f"You fit the same model with `lm`, but with {vehicle} and {zone} as the reference levels, and with the "
        "distance in miles. A mile is 1.609 km. What is your intercept?",
        answer=answer,
        digits=2,
        wrong=[
            (start + shift, "That is for a delivery of 1 km. Your log distance is 0 at one mile."),
            (start + shift - units, "One mile is more than 1 km, so it takes longer. Check the sign."),
            (start - shift + units, "A new reference's coefficient is *added* to the intercept."),
            (start + effects[i] + units, "Both references move, and the intercept collects a shift from each."),
        ],
        solution=[
            f"Your intercept is the prediction for one mile, by {vehicle}, in the {zone}. Predictions do not depend on "
            "the coding, so take this one from H2O's model.",
            f"Its intercept and the two dummies give ${start:.2f} {effects[i]:+.2f} {effects[j]:+.2f} = "
            rf"{start + shift:.2f}$. The distance adds ${slope:.2f} \log 1.609 = {units:.3f}$, for {num(answer)}.",
        ],
    )


@problem("What agreement shows", "transfer")
def what_agreement_shows(rng: Generator) -> Written:
    day, y = pick(rng, ["Mon", "Tue", "Sat"]), pick(rng, ["sales", "duration", "visitors"])
    theirs, sunday = rng.choice(np.arange(5, 31), 2, replace=False) / -100
    se_day, se_sunday = rng.choice(np.arange(11, 20), 2, replace=False) / 1000
    ours = theirs - sunday
    return Written(
        f"Suppose that H2O fits log {y} with Friday as the reference, and no penalty. It gives `weekday.{day}` = "
        f"{num(theirs)} (standard error {num(se_day, 3)}) and `weekday.Sun` = {num(sunday)} ({num(se_sunday, 3)}). "
        f"With Sunday as the reference, `lm` gives `weekday[T.{day}]` = {num(ours)}. A colleague says:",
        f"“The two programs agree. So the standard error in `lm` must be {num(abs(se_day - se_sunday), 3)}, the "
        "difference of H2O's two. And the agreement shows that our formula suits the data.”",
        "Judge each of these three statements, in a sentence or two each.",
        solution=f"The coefficients do agree: ${theirs:.2f} - ({sunday:.2f}) = {ours:.2f}$. But standard errors cannot "
        "be subtracted, because the error of a difference depends on how its two parts are correlated. To compare "
        "them, fit again with the same reference. And agreement checks only the computation. Both programs would "
        "give the same fit to a poor formula, so look at the residuals.",
        points=[
            f"Confirms the agreement by subtracting Sunday's coefficient, which gives {num(ours)}.",
            "Says that standard errors cannot be subtracted, since the correlation of the estimates matters.",
            "Says that agreement checks the computation, and not the model.",
        ],
        wrong=[
            ("The coefficients differ, so one program is wrong.", "They compare the day with different references."),
            ("Square the standard errors, add them and take the root.", "That needs uncorrelated estimates."),
        ],
    )
