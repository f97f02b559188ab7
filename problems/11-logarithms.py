"""Chapter 11. Logarithms."""

import numpy as np

from course_lib import lm
from course_lib.figures import INK, ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Which scale makes this claim?", "recall")
def which_scale(rng: Generator) -> Choice:
    rows, y, x, unit = pick(
        rng,
        [
            ("flats", "rent", "area", "square metre"),
            ("flights", "fare", "distance", "kilometre"),
            ("cars", "price", "power", "kilowatt"),
        ],
    )
    step, double = f"Each extra {unit} of {x}", f"Each doubling of the {x}"
    amount, share = f"adds the same number of euros to the {y}", f"adds the same percentage to the {y}"
    claims = {
        f"Log neither the {y} nor the {x}": f"{step} {amount}",
        f"Log the {x}, but not the {y}": f"{double} {amount}",
        f"Log the {y}, but not the {x}": f"{step} {share}",
        f"Log both the {y} and the {x}": f"{double} {share}",
    }
    right = pick(rng, list(claims))
    return Choice(
        f"Someone says of {rows}: “{claims[right]}.” How do you turn this claim into a straight line?",
        answer=right,
        wrong=[(scale, f"That makes another claim: “{claim}.”") for scale, claim in claims.items() if scale != right],
        solution="A logarithm turns equal ratios into equal steps. So log a variable if the claim speaks of its "
        f"doublings or percentages, and leave it if the claim speaks of its units. {right}.",
    )


@problem("A logged covariate", "apply")
def logged_covariate(rng: Generator) -> Number:
    slope, low, c = rng.integers(25, 70) / 10, 2000 * rng.integers(2, 8), pick(rng, [1.5, 2.5, 3, 4])
    answer = slope * np.log(c)
    return Number(
        "In a made-up study of countries, `life ~ log(income)` predicts the length of life in years. The slope is "
        f"{num(slope, 1)}, and the logarithm is natural. How much longer is the predicted life at an income of "
        f"{num(c * low, 0)} than at {num(low, 0)}?",
        answer=answer,
        digits=2,
        tolerance=0.03,
        unit="years",
        wrong=[
            (slope * (c - 1), r"The rule of $\beta_1 / 100$ for each 1% holds only for small changes."),
            (slope * np.log((c - 1) * low), "That is the log of the difference. You need the difference of the logs."),
            (slope * np.log10(c), "That uses base 10. On a calculator, the natural logarithm is the key ln."),
            (c**slope, "That is the factor of a log-log model. Here the response is not logged."),
        ],
        solution=f"The income is {c:g} times as high, so its logarithm rises by "
        rf"$\log {c:g} = {np.log(c):.3f}$. The prediction rises by {num(slope, 1)} × {num(np.log(c), 3)} = "
        f"{num(answer)} years.",
    )


@problem("A large step in a log model", "interpret")
def large_step(rng: Generator) -> Number:
    age = rng.uniform(1, 14, 60)
    price = np.exp(10.2 - rng.uniform(0.09, 0.17) * age + rng.normal(0, 0.2, 60))
    fit = lm("log(price) ~ age", {"price": price, "age": age})
    slope, years = round(fit.coef["age"], 4), rng.integers(3, 6)
    factor = np.exp(slope * years)
    return Number(
        "This model describes the prices of used cars by their age in years.",
        Printed(fit.summary(), without=["Residuals", "Significance", "F-statistic"]),
        f"By what percentage is the predicted price lower for a car that is {years} years older?",
        answer=100 * (1 - factor),
        digits=1,
        tolerance=0.3,
        unit="%",
        wrong=[
            (-100 * slope * years, "That change of the log price is too large to be read as a percentage."),
            (100 * years * (1 - np.exp(slope)), "Percentages do not add. Each year multiplies the price by a factor."),
            (100 * factor, "That is the share of the price that remains. How much is lost?"),
            (100 * (1 / factor - 1), "That is how much more the younger car costs. Start from its price instead."),
        ],
        solution=f"The log price changes by {years} × ({num(slope, 4)}) = {num(slope * years, 3)}. So the price is "
        f"multiplied by $e^{{{slope * years:.3f}}} = {factor:.3f}$, which is {num(100 * (1 - factor), 1)}% less.",
    )


@problem("An elasticity from a picture", "interpret")
def elasticity_from_plot(rng: Generator) -> Number:
    x1, y1 = pick(rng, [2, 5]), pick(rng, [10, 20])
    x2, y2 = pick(rng, [50, 100, 200]), pick(rng, [50, 100, 200])
    slope = np.log(y2 / y1) / np.log(x2 / x1)
    x = np.geomspace(1.2, 300, 40)
    noise = rng.normal(0, 0.12, 40)
    noise -= np.polyval(np.polyfit(np.log(x), noise, 1), np.log(x))
    line = y1 * (x / x1) ** slope
    chart = Chart(
        "Mass (kg, log axis)",
        "Food (kg a month, log axis)",
        xlog=True,
        ylog=True,
        xticks=[2, 5, 10, 20, 50, 100, 200],
        yticks=[5, 10, 20, 50, 100, 200, 500],
    )
    chart.points(x, line * np.exp(noise), shape="ring").line(x, line).points([x1, x2], [y1, y2], INK, shape="square")
    chart.text(x1, 1.3 * y1, f"({x1}, {y1})").text(x2, 1.3 * y2, f"({x2}, {y2})")
    return Number(
        "A zoo fits `log(food) ~ log(mass)` to 40 animals. The squares mark two points of the fitted line.",
        Plot(
            chart,
            alt=f"Food against mass, on two log axes. A straight line passes through ({x1}, {y1}) and ({x2}, {y2}).",
            shows={"the line is the fit": np.isclose(np.polyfit(np.log(x), np.log(line) + noise, 1)[0], slope)},
        ),
        "What is the elasticity of food with respect to mass?",
        answer=slope,
        digits=2,
        wrong=[
            ((y2 - y1) / (x2 - x1), "That is a slope in kilograms. The line is straight in the logarithms."),
            ((y2 / y1) / (x2 / x1), "That divides the two ratios. Take the logarithm of each first."),
            (1 / slope, "That is upside down. Divide the change in log food by the change in log mass."),
        ],
        solution=f"The elasticity is the slope on the log scale. The food is multiplied by {y2 / y1:g} while the mass "
        rf"is multiplied by {x2 / x1:g}, so it is $\log {y2 / y1:g} / \log {x2 / x1:g} = {slope:.2f}$. "
        f"An animal that is 1% heavier eats about {num(slope)}% more.",
    )


@problem("Smearing by hand", "apply")
def smearing_by_hand(rng: Generator) -> Number:
    tenths = rng.choice(np.r_[-11:-2, 3:12], 3, replace=False)
    residuals = np.append(tenths, -tenths.sum()) / 10
    require(abs(residuals[-1]) < 1.2, "no residual is far larger than the others")
    log_prediction = rng.integers(45, 56) / 10
    s, plain = np.exp(residuals).mean(), np.exp(log_prediction)
    return Number(
        "A model of `log(cost)` is fitted to four repairs, so few that you can work by hand.",
        Table({"Repair": [1, 2, 3, 4], "Residual (log cost)": residuals}, digits=1),
        f"For a new repair it predicts a log cost of {num(log_prediction, 1)}. Use smearing to estimate the mean cost "
        "of such repairs.",
        answer=s * plain,
        digits=0,
        tolerance=2,
        wrong=[
            (plain, "That has no smearing. Take the exponentials of the residuals first, and *then* their mean."),
            (plain / s, "Back-transformed predictions are too low, so multiply by the factor."),
            (np.exp(s * log_prediction), "The factor multiplies the cost, and not the log cost."),
            (4 * s * plain, "The factor is the mean of the exponentials, and not their sum."),
        ],
        solution=f"The exponentials of the residuals are {', '.join(num(v, 3) for v in np.exp(residuals))}, with the "
        rf"mean $\hat s = {s:.3f}$. The back-transformed prediction is $e^{{{log_prediction}}} = {plain:.1f}$. "
        f"Their product is {num(s * plain, 0)}.",
    )


@problem("One factor for all?", "transfer")
def one_factor(rng: Generator) -> Written:
    rows, y = pick(rng, [("building jobs", "cost"), ("shops", "sales"), ("farms", "income")])
    sigma = np.linspace(rng.uniform(0.15, 0.3), rng.uniform(0.9, 1.1), 5)[:: pick(rng, [1, -1])]
    errors = rng.normal(size=(5, 400))
    errors = (errors - errors.mean(axis=1, keepdims=True)) * sigma[:, None]
    needed, bands = np.exp(errors).mean(axis=1), np.arange(1, 6)
    s = needed.mean()
    wide, narrow = (5, 1) if sigma[-1] > sigma[0] else (1, 5)
    chart = Chart("Band of size", "Mean of exp(residual)", xticks=bands, ylim=(0.9, 2.1))
    chart.hline(s, ORANGE, "All rows", dashed=True).line(bands, needed, INK).points(bands, needed, label="In the band")
    return Written(
        f"An analyst fits `log({y}) ~ log(size)` to 2,000 {rows}. In each of five bands of size, the residuals "
        f"have a mean of zero. The analyst smears all the predictions with one factor, {num(s)}.",
        Plot(
            chart,
            alt=f"In bands 1 to 5 the values are {', '.join(num(v) for v in needed)}. For all rows it is {num(s)}.",
            shows={"the ends lie far from the common factor": needed[wide - 1] - 0.15 > s > needed[narrow - 1] + 0.15},
        ),
        f"In three or four sentences, say how the smeared predictions compare with the mean {y} in bands 1 and 5, "
        "which assumption of smearing fails, and what in the residuals is the likely cause.",
        solution=f"Band {wide} needs a factor of about {num(needed[wide - 1], 1)}, so its predictions are still too "
        f"low. Band {narrow} needs only about {num(needed[narrow - 1], 1)}, so its predictions are now too high. "
        "One factor suits all rows only if the errors do not depend on the size. Their mean is zero in every band, "
        f"so the likely cause is their spread, which is widest in band {wide}.",
        points=[
            f"Says that the predictions are too low in band {wide}, and too high in band {narrow}.",
            "Says that one factor needs errors that do not depend on the covariate.",
            f"Names the wider spread of the residuals in band {wide}.",
        ],
        wrong=[
            (
                "The residuals average zero in each band, so no band needs a factor.",
                "The exponential stretches positive residuals more than negative ones, so its mean is above 1.",
            ),
            ("The errors are not normal, so smearing fails.", "Smearing does not need normal errors."),
        ],
    )
