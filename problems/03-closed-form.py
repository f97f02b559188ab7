"""Chapter 3. The closed form."""

import numpy as np

from course_lib import lm
from course_lib.figures import GREY, num
from course_lib.problems import (
    Chart,
    Choice,
    Generator,
    Number,
    Plot,
    Printed,
    Table,
    Written,
    bend,
    pick,
    problem,
    require,
    trend,
)


@problem("From the slope to the intercept", "recall")
def intercept_from_means(rng: Generator) -> Number:
    y, x, sign = pick(
        rng,
        [
            ("a plant's height (cm)", "its age (weeks)", 1),
            ("a journey's time (minutes)", "its distance (km)", 1),
            ("a home's daily use of gas (kWh)", "the outside temperature (°C)", -1),
            ("a battery's capacity (%)", "its age (years)", -1),
        ],
    )
    slope, x_bar, y_bar = sign * rng.integers(12, 36) / 10, rng.integers(4, 10), rng.integers(40, 66)
    intercept = y_bar - slope * x_bar
    return Number(
        f"The least-squares line that predicts {y} from {x} has the slope {num(slope, 1)}. The mean of the "
        f"covariate is {x_bar}, and the mean of the response is {y_bar}. What is the intercept?",
        answer=intercept,
        digits=1,
        wrong=[
            (y_bar, r"That is the line's height at $\bar x$. The intercept is its height at $x = 0$."),
            (y_bar + slope * x_bar, r"Check the sign. From $\bar x$ you must go *back* to $x = 0$."),
            (x_bar - slope * y_bar, "The means are swapped. The response is $y$, and the covariate is $x$."),
        ],
        solution=r"The least-squares line passes through the point of means, so "
        rf"$\hat\beta_0 = \bar y - \hat\beta_1 \bar x$. That is {y_bar} − ({num(slope, 1)} × {x_bar}) = "
        f"{num(intercept, 1)}.",
    )


@problem("A slope by hand", "apply")
def slope_by_hand(rng: Generator) -> Number:
    dx = np.array(pick(rng, [(-4, -1, 2, 3), (-3, -2, 1, 4), (-5, -1, 2, 4), (-4, -2, 1, 5), (-3, -1, 1, 3)]))
    dy = pick(rng, [1, 2]) * dx + rng.integers(-3, 4, 4)
    dy[rng.integers(4)] -= dy.sum() % 4
    dy -= dy.sum() // 4
    x_bar, y_bar = rng.integers(6, 10), rng.integers(25, 45)
    x, y, s_xy, s_xx = x_bar + dx, y_bar + dy, dx @ dy, dx @ dx
    require(s_xy > 0, "the plants grow")
    return Number(
        "A gardener measures four plants.",
        Table({"Age (weeks)": x, "Height (cm)": y}),
        "What is the slope of the least-squares line that predicts the height from the age?",
        answer=s_xy / s_xx,
        digits=2,
        unit="cm per week",
        wrong=[
            (x @ y / (x @ x), "You did not centre. Subtract each column's mean before you multiply."),
            (s_xy / (dy @ dy), "That predicts the age from the height. Divide by the covariate's sum of squares."),
            ((y[-1] - y[0]) / (x[-1] - x[0]), "That joins the first point to the last. Least squares uses all four."),
        ],
        solution=[
            f"The means are {x_bar} weeks and {y_bar} cm. Subtract them.",
            Table({"Centred age": dx, "Centred height": dy, "Product": dx * dy, "Centred age²": dx**2}, source=""),
            f"The last two columns add up to $S_{{xy}} = {s_xy}$ and $S_{{xx}} = {s_xx}$. "
            f"The slope is {s_xy} / {s_xx} = {num(s_xy / s_xx)} cm per week.",
        ],
    )


@problem("One entry of the gradient", "apply")
def gradient_entry(rng: Generator) -> Number:
    intercept, slope = rng.integers(5, 12), rng.integers(2, 5)
    x, e = np.sort(rng.choice(np.arange(1, 8), 3, replace=False)), rng.choice([-3, -2, -1, 1, 2, 3], 3)
    y, total = intercept + slope * x + e, int(x @ e)
    return Number(
        rf"You try the line with $\beta_0 = {intercept}$ and $\beta_1 = {slope}$ on these three rows.",
        Table({"$x$": x, "$y$": y}),
        r"At this line, what is the partial derivative of the SSE with respect to the slope $\beta_1$?",
        answer=-2 * total,
        digits=0,
        wrong=[
            (2 * total, r"The sign is reversed. The derivative of $e_i$ with respect to $\beta_1$ is $-x_i$."),
            (-2 * e.sum(), "That is the derivative for the intercept. For the slope, multiply each residual by $x_i$."),
            (-total, "The derivative of a square brings a factor of 2."),
            (0, "The gradient is zero only at the least-squares line, and this is another line."),
        ],
        solution=f"The residuals are {', '.join(num(v, 0) for v in e)}. Multiply each by its $x_i$ and add up: "
        rf"$\sum_i x_i e_i = {total}$. The derivative is $-2 \sum_i x_i e_i = {-2 * total}$. So a slightly "
        f"{'larger' if total > 0 else 'smaller'} slope would lower the SSE.",
    )


@problem("Which line came from least squares?", "interpret")
def which_is_least_squares(rng: Generator) -> Choice:
    x = np.linspace(1, 9, 25)
    z, (up, tilt, bow) = (x - 5) / 4, rng.choice([-1, 1], 3)
    level = bow * 2.4 * z**2 + rng.normal(0, 0.25, (4, 25))
    level -= level.mean(axis=1, keepdims=True) + np.outer(level @ z / (z @ z), z)
    # Two of the wrong plots have no curve, since readers expect least squares to leave none.
    flat = rng.normal(0, 0.45, 25)
    side, way = {1: "above", -1: "below"}, {1: "rise", -1: "fall"}
    curve = "a bowl" if bow > 0 else "an arch"
    kinds = [
        (level[0], f"form {curve} with level ends, partly above zero and partly below", ""),
        (flat + 1.6 * up, f"form a level band {side[up]} zero", "They do not add up to zero."),
        (1.8 * tilt * z + flat[::-1], f"{way[tilt]} in a straight band through zero", "They are correlated with $x$."),
        (level[1] - 1.6 * tilt * z, f"curve, and {way[-tilt]} overall", "They are correlated with $x$."),
    ]
    order = rng.permutation(4)
    names = {k: f"Plot {letter}" for k, letter in zip(order, "ABCD", strict=True)}
    charts = [Chart("x", "Residual", title=names[k], ylim=(-4, 4)).hline(0, GREY).points(x, kinds[k][0]) for k in order]
    return Choice(
        "Each plot shows all the residuals of a straight line, for a different table.",
        Plot(
            *charts,
            alt=" ".join(f"In {names[k]} the residuals {kinds[k][1]}." for k in order),
            shows={
                "one meets both conditions": np.allclose([level[0].sum(), x @ level[0]], 0),
                "it is curved": abs(bend(x, level[0])) > 6,
                "one lies on one side": (up * kinds[1][0] > 0).all(),
                "two have a trend": min(abs(trend(x, kinds[k][0])) for k in (2, 3)) > 5,
            },
        ),
        "Only one of the lines was fitted by least squares, with an intercept and a slope. Which?",
        answer=names[0],
        wrong=[(names[k], f"These residuals {kinds[k][1]}. {kinds[k][2]}") for k in (1, 2, 3)],
        solution="The residuals of a least-squares line add up to zero, and are uncorrelated with $x$. Only "
        f"{names[0]} meets both conditions. Its curve is no obstacle: no change of intercept or slope can remove one.",
    )


@problem("Two lost residuals", "transfer")
def lost_residuals(rng: Generator) -> Number:
    x = np.sort(rng.choice(np.arange(1, 10), 5, replace=False))
    known, (a, b) = rng.choice([-4, -3, -2, -1, 1, 2, 3, 4], 3), x[3:]
    total, weighted = known.sum(), x[:3] @ known
    last = (a * total - weighted) / (b - a)
    other = -total - last
    require(max(abs(last), abs(other)) < 12, "the lost residuals are of a usual size")
    return Number(
        "A line was fitted to five rows by least squares. Two of its residuals have been lost.",
        Table({"$x$": x, "Residual": [*known, "?", "?"]}),
        f"What was the residual at $x = {b}$?",
        answer=last,
        digits=2,
        wrong=[
            (-total / 2, "The residuals add up to zero, but the two need not be equal. Use the second condition too."),
            (other, f"That is the residual at $x = {a}$."),
            (-last, "Check the signs. The lost residuals must cancel the known ones, in both sums."),
            (-weighted / b, f"That takes the residual at $x = {a}$ to be zero. Solve for both together."),
        ],
        solution=[
            rf"Call the lost residuals $u$ (at {a}) and $v$ (at {b}). Least squares makes $\sum_i e_i = 0$ and "
            r"$\sum_i x_i e_i = 0$. Move the known terms to the right:",
            rf"$$u + v = {-total}, \quad {a}u + {b}v = {-weighted}$$",
            f"Subtract {a} times the first equation from the second. That gives $v = {last:.2f}$, "
            f"and then $u = {other:.2f}$.",
        ],
    )


@problem("What a line can promise", "transfer")
def what_a_line_promises(rng: Generator) -> Written:
    rows, y, y_unit, x, x_unit, third = pick(
        rng,
        [
            ("shops", "sales", "thousands of euros", "adverts", "adverts a month", "be larger, or in busier streets"),
            ("farms", "harvest", "tonnes", "fertiliser", "tonnes of fertiliser", "be larger, or have better soil"),
            ("cafés", "guests", "guests a day", "staff", "members of staff", "be larger, or in busier streets"),
        ],
    )
    low, high = rng.integers(2, 5), rng.integers(9, 13)
    values, far = np.r_[low, high, rng.integers(low, high + 1, 28)], 5 * rng.integers(6, 10)
    response = rng.uniform(30, 60) + rng.uniform(5, 9) * values + rng.normal(0, 8, 30)
    coef = lm(f"{y} ~ {x}", {x: values, y: response}).coef.round(1)
    intercept, slope = coef
    promise = intercept + slope * far
    return Written(
        f"A survey of 30 {rows} records `{y}`, in {y_unit}. The {rows} chose for themselves to have between {low} and "
        f"{high} {x_unit}. These are the coefficients of `{y} ~ {x}`.",
        Printed(coef.rename("coefficient"), digits=1),
        f"An adviser tells one owner: “Go up to {far} {x_unit}, and that will raise your `{y}` to {num(promise, 0)}.” "
        "In three or four sentences, say what the slope means, and give two separate reasons to doubt the advice.",
        solution=f"Of two {rows} that differ by one in `{x}`, the one with more is predicted to have {num(slope, 1)} "
        f"more in `{y}` ({y_unit}). The adviser's arithmetic is right, but {far} lies far beyond the largest value, "
        f"{high}, and the relation may not stay straight out there. Also, nobody set `{x}` in an experiment. "
        f"The {rows} with more may also {third}, so the slope is an association, and need not be a cause.",
        points=[
            f"Reads the slope as a difference of {num(slope, 1)} {y_unit} between {rows} one unit of `{x}` apart.",
            f"Says that {far} is an extrapolation, which assumes that the relation stays straight.",
            f"Says that the slope need not be a cause, since the {rows} may differ in other ways.",
        ],
        wrong=[
            ("The advice is safe if $R^2$ is high.", "$R^2$ scores the line only where there are data."),
            (
                "The prediction is wrong, since growth must level off.",
                "It may level off, but these data cannot show that either. The prediction is unsupported.",
            ),
        ],
    )
