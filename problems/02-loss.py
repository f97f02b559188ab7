"""Chapter 2. Lines, residuals and loss."""

import numpy as np
import pandas as pd

from course_lib.figures import GREY, ORANGE, num, pct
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


@problem("A loss for each aim", "recall")
def loss_for_an_aim(rng: Generator) -> Choice:
    what = pick(rng, ["waiting times", "repair bills", "journey times", "monthly rents"])
    share = pick(rng, [0.1, 0.2, 0.25, 0.3])
    # For each loss: the aim that calls for it, and that aim's name.
    losses = {
        "Squared loss, with equal weight on both sides": (
            f"a number that, multiplied by the number of rows, gives the total of the {what}",
            "the mean",
        ),
        "Absolute loss, with equal weight on both sides": (
            f"a number that half of the {what} lie above",
            "the median",
        ),
    }
    for tau in (share, 1 - share):
        losses[f"Asymmetric loss, with weight {num(tau)} on positive residuals"] = (
            f"a number that {pct(1 - tau)} of the {what} lie above",
            f"the {pct(tau)} quantile, which has {pct(tau)} of the values below it",
        )
    right = pick(rng, list(losses))
    aim, name = losses[right]
    return Choice(
        f"A table holds many {what}. Most are small, and a few are very large. You will predict one constant for "
        f"all the rows, and you want {aim}. Which loss should you minimise?",
        answer=right,
        wrong=[(loss, f"That loss aims at {target}.") for loss, (_, target) in losses.items() if loss != right],
        solution=f"You want {name}. Squared loss aims at the mean, and absolute loss at the median. With the weight "
        r"$\tau$ on positive residuals and $1 - \tau$ on negative ones, the best constant has a share $\tau$ of the "
        "values below it.",
    )


@problem("The RMSE of a line", "apply")
def rmse_of_a_line(rng: Generator) -> Number:
    intercept, slope = rng.integers(8, 20), rng.integers(2, 6)
    x = np.sort(rng.choice(np.arange(1, 10), 4, replace=False))
    e = rng.choice(np.arange(1, 8), 4, replace=False) * rng.permutation([-1, -1, 1, 1])
    fitted, sse = intercept + slope * x, np.sum(e**2)
    return Number(
        rf"A restaurant predicts a delivery's time, in minutes, by $\hat y = {intercept} + {slope}x$, where $x$ is "
        "the distance in km.",
        Table({"Distance (km)": x, "Time (minutes)": fitted + e}),
        "What is the line's RMSE on these four deliveries?",
        answer=np.sqrt(sse / 4),
        digits=2,
        unit="minutes",
        wrong=[
            (sse / 4, "That is the MSE, in squared minutes. Take its root."),
            (np.abs(e).mean(), "That is the MAE. Square the residuals before you average them."),
            (np.sqrt(sse), "That is the root of the SSE. Divide by the number of rows first."),
            (np.sqrt(sse) / 4, "You took the root too early. Divide by the number of rows first."),
        ],
        solution=[
            "Subtract each prediction from the observed time, and square the result.",
            Table({"Observed": fitted + e, "Predicted": fitted, "Residual": e, "Square": e**2}, source=""),
            rf"The SSE is {sse}, so the RMSE is $\sqrt{{{sse} / 4}} = {np.sqrt(sse / 4):.2f}$ minutes.",
        ],
    )


@problem("A loss from a picture", "interpret")
def loss_from_plot(rng: Generator) -> Number:
    x, tau = np.arange(1, 6), pick(rng, [0.1, 0.2, 0.3, 0.7, 0.8, 0.9])
    fitted = rng.integers(3, 5) + x if rng.random() < 0.5 else rng.integers(9, 11) - x
    e = rng.integers(1, 4, 5) * rng.permutation([-1, -1, 1, 1, pick(rng, [-1, 1])])
    y, above, below = fitted + e, e[e > 0].sum(), -e[e < 0].sum()
    total = tau * above + (1 - tau) * below
    chart = Chart("Week", "Bicycles sold", xticks=x.tolist(), yticks=list(range(13)), xlim=(0.5, 5.5), ylim=(0, 12.5))
    chart.segments(x, fitted, x, y, GREY).line(x, fitted, ORANGE, "Predicted").points(x, y, label="Observed")
    return Number(
        "The plot shows a shop's sales in five weeks, and a line that predicts them. All values are whole numbers.",
        Plot(
            chart,
            alt=f"In weeks 1 to 5 the line is at {', '.join(map(str, fitted))}, "
            f"and the points are at {', '.join(map(str, y))}.",
            shows={"points on both sides of the line": above > 0 and below > 0},
        ),
        f"A positive residual costs {tau} times its size, and a negative one {num(1 - tau, 1)} times its size. "
        "What is the line's total loss?",
        answer=total,
        digits=1,
        tolerance=0.05,
        wrong=[
            ((1 - tau) * above + tau * below, "The sides are swapped. A point above the line has a positive residual."),
            (tau * above - (1 - tau) * below, "A loss is never negative. Use the size of each residual."),
            (above + below, "That is the total absolute loss. Give each side its weight."),
            (total / 5, "That is the average loss. The question asks for the total."),
        ],
        solution=f"The residuals, observed minus predicted, are {', '.join(num(v, 0) for v in e)}. The positive ones "
        f"add up to {above}, and the sizes of the negative ones to {below}. The total loss is "
        f"{tau} × {above} + {num(1 - tau, 1)} × {below} = {num(total, 1)}.",
    )


@problem("The missing score", "interpret")
def missing_score(rng: Generator) -> Number:
    base = round(rng.uniform(4, 9), 2)
    rmse = (base * np.array([1, *rng.permutation([rng.uniform(0.35, 0.85), rng.uniform(1.1, 1.4)])])).round(2)
    mae = (rmse * np.array([rng.uniform(0.82, 0.88), *rng.uniform(0.66, 0.76, 2)])).round(2)
    names, row = ["Baseline", "Line A", "Line B"], pick(rng, [1, 2])
    ratio = rmse[row] / base
    return Number(
        "Two lines were drawn by eye to predict the same response. Here are their scores and those of the "
        "baseline, which predicts the mean, all on the same rows.",
        Printed(pd.DataFrame({"MAE": mae, "RMSE": rmse}, names), digits=2),
        f"What is the $R^2$ of {names[row].replace('L', 'l')}?",
        answer=1 - ratio**2,
        digits=2,
        wrong=[
            (1 - ratio, "$R^2$ compares squared losses. Square the ratio of the RMSEs."),
            (ratio**2, "That is the line's SSE as a share of the baseline's. Subtract it from 1."),
            (1 - 1 / ratio**2, "The ratio is upside down. Divide by the baseline's loss."),
            (1 - (mae[row] / mae[0]) ** 2, "You used the MAE. Only the RMSE is computed from the SSE."),
        ],
        solution=[
            r"Each SSE is $n$ times the squared RMSE, and the baseline's SSE is the SST. The $n$ cancels:",
            rf"$$R^2 = 1 - \frac{{{rmse[row]:.2f}^2}}{{{base:.2f}^2}} = {1 - ratio**2:.2f}$$",
            f"This line is {'better' if ratio < 1 else 'worse'} than the baseline, so its $R^2$ is "
            f"{'positive' if ratio < 1 else 'negative'}.",
        ],
    )


@problem("How many to prepare?", "transfer")
def how_many_to_prepare(rng: Generator) -> Number:
    who, things = pick(rng, [("A bakery", "cakes"), ("A canteen", "lunches"), ("A market stall", "salads")])
    short, over = pick(rng, [(1, 3), (3, 1), (1, 4), (4, 1), (2, 5), (5, 2)])
    demand = rng.integers(15, 40) + np.cumsum(rng.integers(1, 7, 9))
    e = demand[:, None] - demand
    costs = np.where(e > 0, short * e, -over * e).sum(axis=0)
    best, tau = costs.argmin(), short / (short + over)
    return Number(
        f"{who} prepares the same number of {things} every day. Each one too few costs it €{short} in lost profit, "
        f"and each one too many costs it €{over} in waste. Here is the demand on nine made-up days, in order of size:",
        ", ".join(map(str, demand)) + ".",
        f"Which daily number of {things} would have had the lowest total cost?",
        answer=int(demand[best]),
        digits=0,
        wrong=[
            (demand[4], "That is the median, which is best only when both kinds of miss cost the same."),
            (demand[8 - best], r"The costs are swapped. Too few is a positive residual, which has the weight $\tau$."),
            (demand[-1 if short > over else 0], "That avoids the worse kind of miss, but pays too much for the other."),
        ],
        solution=f"Preparing too few leaves a positive residual, so this is the asymmetric loss with "
        rf"$\tau = {short} / ({short} + {over}) = {tau:.2f}$. Take the smallest number that meets the demand on at "
        rf"least a share $\tau$ of the days. That share is {num(9 * tau)} of the 9 days, so you need {best + 1} days, "
        f"and the best number is {demand[best]}. It costs €{costs[best]} in all, against €{costs[best - 1]} for "
        f"{demand[best - 1]} and €{costs[best + 1]} for {demand[best + 1]}.",
    )


@problem("A higher score on other rows", "transfer")
def score_on_other_rows(rng: Generator) -> Written:
    what, unit, rows = pick(
        rng, [("journey times", "minutes", "journeys"), ("rents", "euros a week", "flats"), ("harvests", "kg", "trees")]
    )
    n = 10 * rng.choice(np.arange(3, 10), 2, replace=False)
    rmse = rng.integers(3, 7) + np.array([rng.integers(3, 7), 0])
    r_squared = np.array([pick(rng, [0.8, 0.9]), pick(rng, [0.2, 0.5, 0.6])])
    sse = n * rmse**2
    sst = np.rint(sse / (1 - r_squared)).astype(int)
    require(sst[0] / n[0] > 4 * sst[1] / n[1], "the first town's response varies far more")
    high, low, order = pick(rng, [("A", "B", [0, 1]), ("B", "A", [1, 0])])
    spread = np.sqrt(sst / n)
    return Written(
        f"Two towns each have a line that predicts {what}, in {unit}, for their own {rows}.",
        Table({"Town": ["A", "B"], "Rows": n[order], "SSE": sse[order], "SST": sst[order], "$R^2$": r_squared[order]}),
        f"A report says: “Town {high} has the higher $R^2$, so its predictions are closer to the observed values.” "
        "In three or four sentences, check this with a better score, and explain the difference in $R^2$.",
        solution=f"The RMSE, the root of SSE / $n$, is {rmse[0]} {unit} in town {high} and {rmse[1]} in town {low}. "
        f"So the report is wrong: the predictions are closer in town {low}. Each $R^2$ compares a line with its own "
        f"town's baseline. The {what} vary much more in town {high}, where the baseline's RMSE is "
        f"{num(spread[0], 1)} against {num(spread[1], 1)}, so that baseline is easier to beat.",
        points=[
            f"Computes the RMSEs, {rmse[0]} for town {high} and {rmse[1]} for town {low}, or the MSEs.",
            f"Concludes that the predictions are closer in town {low}.",
            f"Says that $R^2$ is measured against each town's own baseline, which is far worse in town {high}.",
        ],
        wrong=[
            ("Compare the two SSEs instead.", "An SSE grows with the number of rows, and the towns differ in that."),
            ("The higher $R^2$ always has the lower RMSE.", "That holds only for the same response on the same rows."),
        ],
    )
