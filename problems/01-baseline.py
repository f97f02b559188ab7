"""Chapter 1. A baseline."""

import numpy as np

from course_lib.figures import ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Table, Written, bend, pick, problem, trend


@problem("The notation", "recall")
def notation(rng: Generator) -> Choice:
    who, rows, pair, others = pick(
        rng,
        [
            ("A wine merchant", "vintages", ["price", "yield"], ["rainfall", "temperature"]),
            ("An estate agent", "flats", ["rent", "heating bill"], ["floor area", "age"]),
            ("A haulage firm", "journeys", ["duration", "fuel use"], ["distance", "load"]),
            ("A dairy farmer", "cows", ["milk yield", "weight"], ["age", "feed ration"]),
        ],
    )
    response, known = rng.permutation(pair)
    a, b, c = rng.permutation([known, *others])
    role = pick(rng, ["$y_i$", r"$\hat y_i$", "$e_i$", r"$\bar y$"])
    meanings = {
        "$y_i$": f"The recorded {response} in row $i$",
        r"$\hat y_i$": f"The predicted {response} in row $i$",
        "$e_i$": f"The recorded minus the predicted {response}",
        r"$\bar y$": f"The mean {response} over all the rows",
    }
    return Choice(
        f"{who} has a table of {rows}, and fits a model that takes the {a}, the {b} and the {c}, "
        f"and gives the {response}. In the book's notation, what is {role}?",
        answer=meanings[role],
        wrong=[(meaning, f"That is written {symbol}.") for symbol, meaning in meanings.items() if symbol != role],
        solution=f"The column to be predicted, the {response}, is the response $y$. The other three are covariates. "
        r"In row $i$ we observe $y_i$, the model predicts $\hat y_i$, and it misses by the residual "
        r"$e_i = y_i - \hat y_i$. The baseline predicts the mean, $\bar y$, for every row.",
    )


@problem("A residual of the baseline", "apply")
def baseline_residual(rng: Generator) -> Number:
    years = np.sort(rng.choice(np.arange(1990, 2020), 5, replace=False))
    # Rounded first, so that the reader works with the very numbers that we do.
    prices = rng.uniform(6, 8.5, 5).round(1)
    row = rng.integers(5)
    mean = prices.mean()
    residual = prices[row] - mean
    return Number(
        "The baseline is fitted to these five vintages.",
        Table({"Vintage": years, "Log price": prices}, digits=1),
        f"What is the residual of the {years[row]} vintage?",
        answer=residual,
        digits=2,
        wrong=[
            (-residual, "The sign is reversed. A residual is the observed value minus the prediction."),
            (mean, "That is the prediction. Subtract it from the vintage's log price."),
            (prices[row] - np.median(prices), "You measured from the median. The baseline predicts the mean."),
        ],
        solution=f"The baseline predicts the mean, {num(prices.sum(), 1)} / 5 = {num(mean)}, for every vintage. "
        f"The residual is {num(prices[row], 1)} − {num(mean)} = {num(residual)}: "
        f"the wine cost {'more' if residual > 0 else 'less'} than predicted.",
    )


@problem("From log prices to a percentage", "apply")
def percentage_from_logs(rng: Generator) -> Number:
    low, gap = round(rng.uniform(6.2, 7.4), 2), round(rng.uniform(0.35, 1.1), 2)
    ratio = np.exp(gap)
    return Number(
        f"One vintage has a log price of {num(low + gap)}, and another of {num(low)}. The logarithms are natural. "
        "By what percentage is the first more expensive than the second?",
        answer=100 * (ratio - 1),
        digits=0,
        unit="%",
        wrong=[
            (100 * gap, "A difference of logs is close to a percentage only when it is small. Take its exponential."),
            (100 * ratio, "That is the first price as a percentage of the second. How much *more* is it?"),
            (100 * gap / low, "That compares the logarithms themselves. Subtract them, then take the exponential."),
            (100 * (10**gap - 1), "That would hold for logarithms to base 10. Natural ones are undone by $e^x$."),
        ],
        solution=f"A difference of logs is the log of a ratio. The difference is {num(gap)}, so the ratio of prices is "
        f"$e^{{{gap:.2f}}} = {ratio:.2f}$. The first vintage costs {num(100 * (ratio - 1), 0)}% more.",
    )


@problem("Where the baseline misses", "interpret")
def where_it_misses(rng: Generator) -> Choice:
    rain = rng.uniform(40, 280, 45)
    z = (rain - 160) / 120
    # For each pattern: the signal, where the residuals are positive, and how that looks.
    patterns = {
        "rising": (z, "wet harvests only", "climb from below zero on the left to above zero on the right"),
        "falling": (-z, "dry harvests only", "drop from above zero on the left to below zero on the right"),
        "arch": (-1.6 * z**2, "middling harvests", "lie below zero at both ends, and above zero in the middle"),
        "bowl": (1.6 * z**2, "both extremes", "lie above zero at both ends, and below zero in the middle"),
    }
    opposite = {"rising": "falling", "falling": "rising", "arch": "bowl", "bowl": "arch"}
    shape, too = pick(rng, list(patterns)), pick(rng, ["high", "low"])
    signal, _, look = patterns[shape]
    price = 7 + 0.6 * signal + rng.normal(0, 0.12, 45)
    residual = price - price.mean()
    slope, curve = trend(rain, residual), bend(rain, residual)
    plain = {
        "rising": slope > 8 and abs(curve) < 2,
        "falling": slope < -8 and abs(curve) < 2,
        "arch": curve < -8 and abs(slope) < 2,
        "bowl": curve > 8 and abs(slope) < 2,
    }
    right = shape if too == "low" else opposite[shape]
    sign, other = ("positive", "negative") if too == "low" else ("negative", "positive")
    reversed_sign = f"There the residuals are {other}. A residual is the observed value minus the prediction."
    mixed = f"Look at the left, the middle and the right in turn: the residuals {look}."
    return Choice(
        "The plot shows the baseline's residuals for 45 vintages.",
        Plot(
            Chart("Harvest rain (mm)", "Residual (log price)").hline(0, ORANGE).points(rain, residual),
            alt=f"Residuals against harvest rain. They {look}.",
            shows={f"the residuals {look}": plain[shape]},
        ),
        f"Where are the baseline's predictions too {too}?",
        answer=f"At {patterns[right][1]}",
        wrong=[
            (f"At {where}", reversed_sign if name == opposite[right] else mixed)
            for name, (_, where, _) in patterns.items()
            if name != right
        ],
        solution=f"A prediction that is too {too} leaves a {sign} residual. The residuals {look}, so they are {sign} "
        f"at {patterns[right][1]}. A model that used the rain could do better.",
    )


@problem("A price from a picture", "interpret")
def ratio_from_plot(rng: Generator) -> Number:
    years = np.arange(2001, 2013)
    mean = pick(rng, [6.8, 7.0, 7.2, 7.4])
    row, gap = rng.integers(12), pick(rng, [-0.8, -0.6, 0.6, 0.8])
    rest = rng.normal(0, 0.3, 11)
    prices = mean + np.insert(rest - rest.mean() - gap / 11, row, gap)
    grid = {tick: num(tick, 1) for tick in mean + np.arange(-5, 6) / 5}
    chart = Chart("Vintage", "Log price", xticks={year: str(year) for year in years[1::2]}, yticks=grid)
    chart.hline(mean, ORANGE, "Baseline").points(years, prices).text(years[row], prices[row], "A")
    return Number(
        Plot(
            chart,
            alt=f"Log prices of twelve vintages. The baseline is at {mean:.1f}, and vintage A at {mean + gap:.1f}.",
            shows={
                "the line is the mean": np.isclose(prices.mean(), mean),
                "every vintage is within the ticks": np.abs(prices - mean).max() < 1,
            },
        ),
        "Vintage A sold for how many times the price that the baseline predicts?",
        answer=np.exp(gap),
        digits=2,
        tolerance=0.05,
        wrong=[
            (gap, "That is the residual, a difference of log prices. Its exponential is the ratio."),
            (np.exp(-gap), "That is the predicted price over the real one. Turn it round."),
            ((mean + gap) / mean, "That is a ratio of logarithms. Subtract them, then take the exponential."),
        ],
        solution=f"Vintage A lies at {num(mean + gap, 1)} and the baseline at {num(mean, 1)}, so the residual is "
        f"{num(gap, 1)}. The ratio of prices is $e^{{{gap}}} = {np.exp(gap):.2f}$.",
    )


@problem("Right on average", "transfer")
def right_on_average(rng: Generator) -> Written:
    what, unit, rows, groups, level = pick(
        rng,
        [
            ("the time that a delivery takes", "minutes", "deliveries", ("Rush hour", "Other times"), 40),
            ("a bakery's daily sales", "loaves", "days", ("Weekends", "Weekdays"), 120),
            ("a home's daily use of electricity", "kWh", "days", ("Winter", "Rest of the year"), 35),
        ],
    )
    size, times, miss = 10 * rng.integers(3, 9), rng.integers(2, 4), rng.integers(3, 7)
    return Written(
        f"An analyst predicts {what} by its mean, {level} {unit}, and reports: “The residuals of these "
        f"{size * (times + 1)} {rows} add up to zero, so the model cannot be improved.” You split the rows in two.",
        Table({"Group": groups, "Rows": [size, size * times], f"Mean residual ({unit})": [miss * times, -miss]}),
        "In two or three sentences, say what is wrong with the argument, and give better predictions.",
        solution="Residuals about a mean add up to zero for any data, so their sum says nothing about the "
        f"model's quality. The table shows a pattern: the predictions are {miss * times} {unit} too low in the first "
        f"group, and {miss} too high in the second. Predict each group's own mean: {level + miss * times} and "
        f"{level - miss} {unit}.",
        points=[
            "Says that residuals about the mean always add up to zero.",
            "Reads the signs rightly: too low in the first group, and too high in the second.",
            f"Gives the predictions {level + miss * times} and {level - miss} {unit}.",
        ],
        wrong=[
            (
                "The residuals do not add up to zero, since the two means differ in size.",
                f"Weigh them by their rows: {size} × {miss * times} = {size * times} × {miss}.",
            ),
            ("The model predicts too much in the first group.", "A positive residual is a value above the prediction."),
        ],
    )
