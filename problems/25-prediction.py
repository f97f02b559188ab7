"""Chapter 25. Choosing a model to predict."""

import numpy as np
import pandas as pd

from course_lib.figures import BLUE, INK, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Where is the leak?", "recall")
def where_is_the_leak(rng: Generator) -> Choice:
    unit, y = pick(rng, [("shop", "sales"), ("hotel", "bookings"), ("restaurant", "orders")])
    leak = rng.integers(4)
    # For each step: the sound way, and the way that leaks.
    steps = [
        (
            f"Each turn predicts the last weeks of some {unit}s, from a fit to the earlier weeks of the others.",
            "Each turn predicts a random tenth of the rows, from a fit to all the other rows.",
        ),
        (
            f"One covariate is the mean of the {y} in the three weeks before.",
            f"One covariate is the mean of the {y} in the week before, the week itself and the week after.",
        ),
        (
            "The lasso's strength is chosen by a cross-validation on the training rows of each turn.",
            "The cross-validation is run for 50 strengths of the lasso, and the lowest RMSE is reported.",
        ),
    ]
    verdicts = {
        "It has a leak in the folds.": f"Folds leak if the fit sees the held-out {unit}s, or later weeks.",
        "It has a leak in a covariate.": "A covariate leaks if it would not be known when the prediction is needed.",
        "It has a leak in the choice of strength.": "That choice leaks if the rows that give the score also made it.",
        "It has a leak in none of these steps.": "With no leak, folds, covariates and tuning all copy real use.",
    }
    used, right = [pair[int(k == leak)] for k, pair in enumerate(steps)], list(verdicts)[leak]
    return Choice(
        f"A table has a row for each of 200 {unit}s in each of 52 weeks. A lasso is to predict next week's {y} for "
        f"{unit}s that are not in the table. It is scored by cross-validation, as follows.",
        "\n".join(f"- {step}" for step in used),
        "What is true of this test?",
        answer=right,
        wrong=[
            (verdict, f"{why} {'Read that step again.' if k < 3 else 'One of the steps does not.'}")
            for k, (verdict, why) in enumerate(verdicts.items())
            if k != leak
        ],
        solution=f"{verdicts[right]} "
        + (f"That happens in this step: “{used[leak]}”" if leak < 3 else "Here all three steps do so."),
    )


@problem("Cross-validation on paper", "apply")
def cross_validation_on_paper(rng: Generator) -> Number:
    y = (rng.permutation([20, 30, 44])[:, None] + rng.integers(-5, 6, (3, 2))).astype(int)
    predictions = (y.sum() - y.sum(axis=1)) / 4
    misses = y - predictions[:, None]
    sse = np.sum(misses**2)
    return Number(
        "Six days of sales are split into three folds. The method is the simplest one: predict the mean of the "
        "training rows.",
        Table({"Fold": [1, 2, 3], "First day": y[:, 0], "Second day": y[:, 1]}),
        "What is the cross-validated RMSE, over all six predictions?",
        answer=np.sqrt(sse / 6),
        digits=1,
        wrong=[
            (y.std(), "That predicts the mean of all six days, so each day helps to predict itself."),
            (np.sqrt(y.var(axis=1).mean()), "That predicts each fold by its own mean. Use the *other* two folds."),
            (sse / 6, "That is the mean squared error. Take its square root."),
            (np.sqrt((misses**2).mean(axis=1)).mean(), "That averages three RMSEs. Pool all six squared misses."),
        ],
        solution="Each fold is predicted by the mean of the other four days. For folds 1, 2 and 3 that gives "
        f"{'; '.join(num(p) for p in predictions)}. The six misses are {'; '.join(num(e) for e in misses.ravel())}. "
        f"Their squares add up to {num(sse, 1)}, and the root of a sixth of that is {num(np.sqrt(sse / 6), 1)}.",
    )


@problem("Three sets of coefficients", "interpret")
def three_sets(rng: Generator) -> Choice:
    Z = rng.normal(size=(60, 1)) + 0.2 * rng.normal(size=(60, 8))
    Z = (Z - Z.mean(axis=0)) / Z.std(axis=0)
    y = Z.sum(axis=1) + rng.normal(0, 5, 60)
    gram, cross = Z.T @ Z / 60, Z.T @ y / 60
    # The lasso, exactly: solve for the columns in use, drop one that turns negative, and check the optimum below.
    lasso, used = np.zeros(8), np.arange(8)
    while (part := np.linalg.solve(gram[np.ix_(used, used)], cross[used] - 1)).min() < 0:
        used = np.delete(used, part.argmin())
    lasso[used] = part
    require(np.abs(cross - gram @ lasso).max() < 1 + 1e-9, "the lasso is at its optimum")
    plain, ridge = np.linalg.solve(gram, cross), np.linalg.solve(gram + np.eye(8), cross)
    methods = {
        "least squares": (plain, "Large coefficients of both signs, which cancel, are the mark of least squares."),
        "ridge": (ridge, "Ridge shares the effect almost equally among similar columns, and sets none to zero."),
        "the lasso": (lasso, "The lasso keeps a few of the similar columns, and sets the rest to exactly zero."),
    }
    order, asked = rng.permutation(list(methods)).tolist(), pick(rng, list(methods))
    names, sensors = [f"Plot {letter}" for letter in "ABC"], list(range(1, 9))
    limits = (plain.min() - 1, max(plain.max(), lasso.max()) + 1)
    charts, seen = [], []
    for name, method in zip(names, order, strict=True):
        beta = methods[method][0]
        chart = Chart("Sensor", "Coefficient", title=name, xticks=sensors, ylim=limits)
        charts.append(chart.bars(sensors, beta, BLUE).hline(0, INK))
        seen.append(f"{name} has {np.count_nonzero(beta)} bars, from {num(beta.min(), 1)} to {num(beta.max(), 1)}.")
    return Choice(
        "Eight sensors measure almost the same temperature in an oven. Their standardised readings are used to predict "
        "the hardness of a brick, by least squares, by ridge and by the lasso. The plots show the coefficients.",
        Plot(
            *charts,
            alt=" ".join(seen),
            shows={
                "least squares has both signs": plain.min() < -2,
                "ridge is even": ridge.min() > 0.5 * ridge.max(),
                "the lasso has zeros": 2 <= len(used) <= 4,
            },
        ),
        f"Which plot is that of {asked}?",
        answer=names[order.index(asked)],
        wrong=[(name, methods[method][1]) for name, method in zip(names, order, strict=True) if method != asked],
        solution=f"{methods[asked][1]} The data fix the sum of these coefficients well, but hardly how it is shared.",
    )


@problem("A table of scores", "interpret")
def table_of_scores(rng: Generator) -> Choice:
    use, column = pick(
        rng,
        [
            ("for more pupils of these same schools", "shuffled folds"),
            ("for the pupils of schools that are not in the table", "school folds"),
        ],
    )
    # The best model by each of the three scores, and one that is never best.
    scores = np.array([[4, 11.5, 15], [6.5, 8, 13], [8.5, 9.5, 10.5], [13.8, 14, 14.4]])
    scores = (scores + rng.uniform(-0.2, 0.2, (4, 3))) * rng.uniform(0.7, 1.6)
    order, columns = rng.permutation(4), ["training", "shuffled folds", "school folds"]
    names, best = [f"Model {letter}" for letter in "ABCD"], columns.index(column)
    table = pd.DataFrame(scores[order], names, columns)
    reasons = [
        "It is best on its own training rows, which rewards overfitting.",
        "It is best with shuffled folds, where it has seen other pupils of the same school. For a new school it has "
        "not.",
        "It is best for a school that it has never seen. Here the schools are known, and it is fair to learn from "
        "them.",
        "Its scores are close together, but all are poor. Only the held-out error counts, and not the gap.",
    ]
    return Choice(
        "Four models predict a test score for 3,000 pupils in 30 schools. The table gives each model's RMSE on its "
        "training rows, with folds of shuffled pupils, and with folds of whole schools.",
        Printed(table, digits=1, source="Made-up results"),
        f"You need predictions {use}. Which model should you choose?",
        answer=names[order.tolist().index(best)],
        wrong=[(name, reasons[kind]) for name, kind in zip(names, order, strict=True) if kind != best],
        solution=f"The folds should copy the real use. For predictions {use}, that is the column `{column}`. "
        f"Its lowest RMSE is {num(scores[best, best], 1)}.",
    )


@problem("The lasso, in the covariate's own units", "transfer")
def lasso_in_units(rng: Generator) -> Number:
    slope, sd, strength = -rng.integers(30, 90) / 10, pick(rng, [4, 5, 8]), rng.integers(4, 11)
    b = slope * sd
    shrunk = b + strength  # b is at most −12, so this does not pass zero
    return Number(
        f"In a made-up study of rents, the only covariate is the distance from the centre, which has a standard "
        f"deviation of {sd} km. Least squares gives a slope of {num(slope, 1)} euros for each km. You standardise the "
        rf"distance, and fit a lasso that minimises $\text{{MSE}} + 2 \lambda |\beta_1|$ with $\lambda = {strength}$.",
        "What is the lasso's slope, turned back into euros for each km?",
        answer=shrunk / sd,
        digits=2,
        wrong=[
            (shrunk, "That is for one standard deviation of distance. Turn it back into km."),
            ((b - strength) / sd, "The lasso moves a coefficient towards zero, so a negative one goes up."),
            (slope / (1 + strength), "That is the rule for ridge. The lasso moves the coefficient by a fixed amount."),
            (
                min(slope + strength, 0),
                "The penalty acts on the slope of the *standardised* distance. Find that first.",
            ),
        ],
        solution=f"For the standardised distance, least squares gives $b = {slope:.1f} \\times {sd} = {b:.1f}$. The "
        f"lasso moves it towards zero by {strength}, to {num(shrunk, 1)}. Dividing by {sd} km gives "
        f"{num(shrunk / sd)} euros for each km.",
    )


@problem("The winners of a search", "transfer")
def winners_of_a_search(rng: Generator) -> Written:
    columns, y = pick(
        rng, [("search words", "a firm's weekly sales"), ("foods", "blood pressure"), ("survey answers", "income")]
    )
    tried, kept, n = 100 * rng.integers(4, 10), rng.integers(3, 5), 10 * rng.integers(8, 16)
    return Written(
        f"In a made-up study with {n} rows, stepwise selection picks {kept} of {tried} {columns} to predict {y}. "
        f"In the final fit, all {kept} have a p-value below 0.01. The analyst says that chance cannot explain this, "
        "and that the coefficients show how large the effects are.",
        "In three or four sentences, judge both claims, support your view with a number, and propose a fair test.",
        solution=f"If all {tried} columns were noise, about {tried} × 0.01 = {tried // 100} would still have a p-value "
        "below 0.01, and the search picks just those. The printed p-values assume that the columns were chosen before "
        "anyone saw the response, so they are no good evidence. The winners were picked for looking strong, so their "
        "coefficients tend to be too far from zero. A fair test uses new rows, or repeats the whole search inside "
        "each turn of a cross-validation.",
        points=[
            f"Says that noise alone would give about {tried // 100} such p-values among {tried} columns.",
            "Says that the selected coefficients tend to be too far from zero.",
            "Proposes new rows, or a cross-validation with the selection inside it.",
        ],
        wrong=[
            (f"Cross-validate the model of these {kept} columns.", "The held-out rows have helped to choose them."),
            ("The chosen columns must all be noise.", "They may be real. These p-values cannot show it."),
        ],
    )
