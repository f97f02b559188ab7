"""Chapter 20. Beyond memory."""

import numpy as np
import pandas as pd

from course_lib.figures import num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("The simplest method that works", "recall")
def simplest_method(rng: Generator) -> Choice:
    memory = pick(rng, [16, 32, 64])
    small, large = rng.integers(2, 6), memory * rng.integers(5, 10)
    final = "You need the exact fit to all the rows."
    # For each method: a situation that calls for it, and when it is the one to take.
    methods = {
        "Fit a random sample in memory": (
            f"{large} GB. You are still trying out formulas, and rough coefficients will do.",
            "A sample is for exploring. It is quick, but does not give the fit to all the rows.",
        ),
        "Load the columns into memory": (
            f"{small} GB. {final}",
            "Loading is the simplest way to an exact fit, but only if the columns fit in memory.",
        ),
        "Stream the rows on this computer": (
            f"{large} GB. {final} Reading them once takes 20 minutes, and you have all day.",
            "Streaming is for an exact fit to more than fits in memory, if one computer reads it soon enough.",
        ),
        "Share the rows among a cluster": (
            f"{large} GB. {final} Reading them once takes 3 hours, and you have half an hour.",
            "A cluster is worth its trouble only when one computer takes too long to read the rows.",
        ),
    }
    right = pick(rng, list(methods))
    return Choice(
        f"Your computer has {memory} GB of memory and a large disk. The columns for a linear regression, with "
        f"categories as codes, would take {methods[right][0]} Which is the simplest method that meets your need?",
        answer=right,
        wrong=[(name, when) for name, (_, when) in methods.items() if name != right],
        solution=f"Take the first that will do: a sample, loading, streaming, a cluster. {methods[right][1]}",
    )


@problem("The rows that fit", "apply")
def rows_that_fit(rng: Generator) -> Number:
    shops, gb, numeric = rng.integers(8, 21), pick(rng, [8, 12, 16, 24]), rng.integers(2, 5)
    p = 1 + numeric + 6 + shops - 1
    rows = 1000 * gb / (8 * p)
    return Number(
        f"A model has an intercept, {numeric} numeric covariates, the weekday (7 levels) and the shop ({shops} "
        "levels), with no interactions. A program builds its whole design matrix from 64-bit numbers.",
        f"How many rows can the matrix have, if it may take {gb} GB? A GB is a billion bytes.",
        answer=rows,
        digits=1,
        unit="million rows",
        wrong=[
            (1000 * gb / (8 * (3 + numeric)), "That gives each categorical covariate one column. Count its dummies."),
            (1000 * gb / (8 * (p + 2)), "A reference level has no dummy."),
            (rows / 8, "A number takes 64 bits, which is 8 bytes."),
            (1000 * gb / (8 * (p - 1)), "One column is missing. Did you count the intercept?"),
        ],
        solution=f"There are $p = 1 + {numeric} + 6 + {shops - 1} = {p}$ columns, so a row takes {8 * p} bytes. "
        f"Then {gb} billion / {8 * p} is {num(rows, 1)} million rows.",
    )


@problem("The residual error from sums", "apply")
def error_from_sums(rng: Generator) -> Number:
    n, mean_x = rng.integers(10, 21), rng.integers(2, 6)
    b0, b1, sse = rng.integers(2, 7), pick(rng, [0.5, 1.5, 2.5]), rng.integers(30, 150)
    sum_x, sum_xx = n * mean_x, n * mean_x**2 + 2 * rng.integers(10, 30)
    sum_y, sum_xy = n * b0 + b1 * sum_x, b0 * sum_x + b1 * sum_xx
    explained = b0 * sum_y + b1 * sum_xy
    yty, sigma = explained + sse, np.sqrt(sse / (n - 2))
    return Number(
        f"A program streams {n} made-up rows to fit `y ~ x`, and keeps no row. It finds the intercept {b0} and the "
        rf"slope {num(b1, 1)}. Its totals are $y^\top y = {yty:.2f}$ and",
        rf"$$X^\top y = \begin{{pmatrix}} {sum_y:.1f} \\ {sum_xy:.1f} \end{{pmatrix}}$$",
        r"What is the residual standard error $\hat\sigma$?",
        answer=sigma,
        digits=2,
        wrong=[
            (np.sqrt(sse / n), "Divide the SSE by $n - p$, and not by $n$."),
            (sigma**2, "That is the variance. Take its square root."),
            (np.sqrt((sse + b0 * sum_y) / (n - 2)), r"$\hat\beta^\top X^\top y$ has a part for the intercept too."),
            (np.sqrt(yty / (n - 2)), r"$y^\top y$ is not the SSE. Subtract what the fit accounts for."),
        ],
        solution=rf"The SSE is $y^\top y - \hat\beta^\top X^\top y$. The second part is {b0} × {num(sum_y, 1)} + "
        f"{num(b1, 1)} × {num(sum_xy, 1)} = {num(explained)}, which leaves {sse}. "
        rf"So $\hat\sigma = \sqrt{{{sse} / {n - 2}}} = {sigma:.2f}$.",
    )


@problem("One slope from two workers", "interpret")
def slope_from_workers(rng: Generator) -> Number:
    sums, slopes = [], []
    for n, low, level in zip(rng.permutation([4, 6]), (0, 4), (2, rng.integers(6, 14)), strict=True):
        x = low + rng.integers(0, 5, n)
        y = level + x + rng.integers(-2, 3, n)
        require(np.ptp(x) > 1, "each worker could fit a line")
        sums.append([n, x.sum(), y.sum(), x @ x, x @ y])
        slopes.append(np.polyfit(x, y, 1)[0])
    n, sx, sy, sxx, sxy = np.sum(sums, axis=0)
    top, bottom = sxy - sx * sy / n, sxx - sx**2 / n
    columns = ["rows", "sum(x)", "sum(y)", "sum(x*x)", "sum(x*y)"]
    return Number(
        "Two workers each hold a part of a table, and send you these sums.",
        Printed(pd.DataFrame(sums, ["worker 1", "worker 2"], columns)),
        "What is the least-squares slope of `y ~ x`, with an intercept, for the whole table?",
        answer=top / bottom,
        digits=2,
        wrong=[
            (np.mean(slopes), "That averages the two workers' slopes. Add their sums first, and solve once."),
            (np.average(slopes, weights=[s[0] for s in sums]), "Even a weighted average of slopes is another answer."),
            (sxy / sxx, "That is the slope of a line through the origin. The model has an intercept."),
        ],
        solution=[
            rf"Sums add. The whole table has $n = {n}$, $\sum x = {sx}$, $\sum y = {sy}$, $\sum x^2 = {sxx}$ and "
            rf"$\sum xy = {sxy}$. The two normal equations then give the slope",
            rf"$$\frac{{{sxy} - {sx} \times {sy} / {n}}}{{{sxx} - {sx}^2 / {n}}} = {top / bottom:.2f}$$",
            f"The workers' own slopes are {num(slopes[0])} and {num(slopes[1])}. Neither of them compares one "
            "worker's rows with the other's.",
        ],
    )


@problem("How the cost grows", "interpret")
def how_cost_grows(rng: Generator) -> Choice:
    shapes = {
        0.0: "stays level",
        1.0: "rises along a straight line",
        2.0: "rises ever more steeply",
        -0.5: "falls ever more slowly",
    }
    what, across, power, why = pick(
        rng,
        [
            (r"the memory for $X^\top X$", "rows", 0.0, r"$X^\top X$ has $p^2$ entries, however many rows there are."),
            ("the memory for one chunk", "rows", 0.0, "More rows make more chunks, but only one is held at a time."),
            ("the time for one pass", "rows", 1.0, "Each row is read once, and adds the same work."),
            ("the memory for $X$, if it were built,", "parameters", 1.0, "$X$ takes $8np$ bytes."),
            (r"the memory for $X^\top X$", "parameters", 2.0, r"$X^\top X$ has $p$ rows and $p$ columns."),
            ("the standard error of a slope", "rows", -0.5, r"With independent rows it shrinks like $1 / \sqrt{n}$."),
        ],
    )
    order = rng.permutation(list(shapes)).tolist()
    x = np.linspace(0.1, 1, 19)
    size, label = (pick(rng, [200, 400]), "Parameters") if across == "parameters" else (100, "Rows (millions)")
    curves = [x**k / (x**k).max() * 100 for k in order]
    charts = [
        Chart(label, "% of the largest value", title=f"Plot {name}", xlim=(0, size), ylim=(0, 110)).line(size * x, y)
        for name, y in zip("ABCD", curves, strict=True)
    ]
    right = "ABCD"[order.index(power)]
    return Choice(
        "A linear regression is streamed in chunks of a fixed number of rows. The plots show four ways in which a "
        f"quantity could change with the total number of {across}. Each curve is scaled so that its top is at 100%.",
        Plot(
            *charts,
            alt=" ".join(f"Plot {name} {shapes[k]}." for name, k in zip("ABCD", order, strict=True)),
            shows={"four different curves": len({round(y[9]) for y in curves}) == 4},
            source="",
        ),
        f"Which plot shows how {what} depends on the total number of {across}, if all else stays the same?",
        answer=f"Plot {right}",
        wrong=[
            (f"Plot {name}", f"That curve {shapes[k]}. {why}")
            for name, k in zip("ABCD", order, strict=True)
            if k != power
        ],
        solution=f"{why} So the curve {shapes[power]}, as in plot {right}.",
    )


@problem("Centring chunk by chunk", "transfer")
def centring_by_chunk(rng: Generator) -> Written:
    y, x, unit = pick(rng, [("sales", "temperature", "°C"), ("gas use", "temperature", "°C"), ("wage", "age", "years")])
    low = rng.integers(2, 9) + (25 if x == "age" else 0)
    high, (first, second) = low + 4 * rng.integers(3, 6), rng.permutation([1, 3])
    middle, mean = (low + high) // 2, (first * low + second * high) / 4
    return Written(
        f"Suppose that you regress {y} on {x}, with the rows in two files. The first has {first} million rows and a "
        f"mean {x} of {low} {unit}. The second has {second} million rows and a mean of {high} {unit}. A colleague "
        rf"centres the {x} in each file at that file's own mean, adds up $X^\top X$ and $X^\top y$, and solves once. "
        "The colleague says: “Sums add, so this is the exact fit to all the rows.”",
        f"Say what happens to a value of {middle} {unit} in each file, and judge the claim. Then say how to centre "
        "correctly, with a number.",
        solution=f"The value {middle} becomes {num(middle - low, 0, sign=True)} in the first file and "
        f"{num(middle - high, 0)} in the second, so the column does not mean the same in both. The slope then uses "
        "only differences within each file, and is in general not that of the fit to all the rows. Subtract one "
        f"number from every row, such as the overall mean: ({first} × {low} + {second} × {high}) / 4 = "
        f"{num(mean, 0)} {unit}.",
        points=[
            f"Shows that {middle} becomes {num(middle - low, 0)} in one file and {num(middle - high, 0)} in the other.",
            "Rejects the claim: sums add only if a column means the same in every chunk.",
            f"Uses one centre for both files, such as the overall mean of {num(mean, 0)} {unit}.",
        ],
        wrong=[
            ("Centring changes only the intercept.", "That holds if the same number is subtracted from every row."),
            (f"The overall mean is {middle} {unit}.", "The files differ in size. Weight their means by their rows."),
        ],
    )
