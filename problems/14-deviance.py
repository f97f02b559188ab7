"""Chapter 14. Deviance and fitting."""

import numpy as np
import pandas as pd

from course_lib import glm
from course_lib.figures import num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Which way does each score move?", "recall")
def which_way(rng: Generator) -> Choice:
    rows, y = pick(rng, [("days", "calls"), ("matches", "goals"), ("roads", "accidents")])
    moves = {
        "deviance": ("It can fall, but it cannot rise", "The old fit is still possible, with a coefficient of 0."),
        "log-likelihood": (
            "It can rise, but it cannot fall",
            "The fit maximises it, and the old fit is still possible, with a coefficient of 0.",
        ),
        "null deviance": ("It can neither rise nor fall", "It belongs to the baseline, which has no covariates."),
        "AIC": (
            "It can either rise or fall",
            "It gains 2 for the new parameter, and loses whatever the deviance loses.",
        ),
    }
    score = pick(rng, list(moves))
    move, why = moves[score]
    return Choice(
        f"You add one numeric covariate to a Poisson model for {y}, and refit it to the same {rows}. "
        f"What happens to the {score}?",
        answer=move,
        wrong=[(other, f"That describes the {name}.") for name, (other, _) in moves.items() if name != score],
        solution=f"{move}. {why}",
    )


@problem("A deviance for yes or no", "apply")
def binomial_deviance(rng: Generator) -> Number:
    y, mu = rng.permutation([1, 1, 0, 0]), rng.choice(np.arange(2, 19), 4, replace=False) / 20
    given = np.where(y, mu, 1 - mu)
    total = np.log(given).sum()
    return Number(
        "A model gave these chances of rain for four days. The response is 1 if it rained, and 0 if not.",
        Table({"Day": [1, 2, 3, 4], r"Chance $\mu$": mu, "Response $y$": y}),
        "What is the binomial deviance of the four days together?",
        answer=-2 * total,
        digits=2,
        tolerance=0.03,
        wrong=[
            (-total, "That is minus the log-likelihood. The deviance doubles it."),
            (-2 * np.log(mu).sum(), r"On a dry day, the probability of what happened is $1 - \mu$."),
            (-2 * np.log(mu[y == 1]).sum(), "That leaves out the dry days. They have a cost too."),
            (((y - mu) ** 2).sum(), "That is the SSE, which is the deviance of the normal family."),
        ],
        solution=f"The probabilities given to what happened are {', '.join(num(p) for p in given)}. Their natural "
        f"logarithms add up to {num(total, 3)}. The saturated model scores 0, so the deviance is −2 times that, "
        f"{num(-2 * total)}.",
    )


@problem("The share of deviance removed", "interpret")
def share_removed(rng: Generator) -> Number:
    traffic = rng.uniform(0, 10, 120)
    data = {"traffic": traffic, "accidents": rng.poisson(np.exp(-0.3 + rng.uniform(0.12, 0.28) * traffic))}
    fit = glm("accidents ~ traffic", data, family="poisson")
    left, null = round(fit.deviance, 2), round(fit.null_deviance, 2)
    return Number(
        "This model describes the accidents in a year at 120 crossings.",
        Printed(fit.summary(), without=["Significance"]),
        "What is its pseudo-$R^2$, as a percentage?",
        answer=100 * (1 - left / null),
        digits=1,
        tolerance=0.2,
        unit="%",
        wrong=[
            (100 * left / null, "That is the share of the null deviance that is left. How much was removed?"),
            (100 * (null / left - 1), "Divide the fall by the null deviance, and not by the model's own."),
            (100 * (1 - (left / null) ** 2), "Do not square the ratio. A deviance already plays the part of an SSE."),
        ],
        solution=f"The baseline has a deviance of {num(null)}, and the model {num(left)}. So the model removes "
        f"1 − {num(left)} / {num(null)} of it, which is {num(100 * (1 - left / null), 1)}%.",
    )


@problem("Four bowls", "interpret")
def four_bowls(rng: Generator) -> Choice:
    # One bowl each is the narrowest, the widest, the lowest and the highest, so the two ideas can be told apart.
    width = np.array([0.06, 0.26, 0.13, 0.13])
    floor = np.array([*rng.permutation([48, 54]), 40, 62]) + rng.uniform(-1, 1, 4)
    centre, order = rng.uniform(0.35, 0.65, 4), rng.permutation(4)
    names = {k: f"Plot {letter}" for k, letter in zip(order, "ABCD", strict=True)}
    looks = ["is the narrowest", "is the widest", "has the lowest bottom", "has the highest bottom"]
    slope, right = np.linspace(0, 1, 81), rng.integers(2)
    bowls = floor[:, None] + 6 * ((slope - centre[:, None]) / width[:, None]) ** 2
    height = "The height of the bottom is the deviance of the fit. The standard error depends on the sides."
    sides = "Steep sides mean that other slopes fit far worse, so the data fix the slope closely."
    return Choice(
        "The same Poisson model is fitted to four data sets. Each plot shows the deviance at each value of the slope, "
        "with the best intercept for that slope.",
        Plot(
            *(
                Chart("Slope", "Deviance", title=names[k], xlim=(0, 1), ylim=(35, 85)).line(slope, bowls[k])
                for k in order
            ),
            alt="Four bowls on the same axes. " + " ".join(f"That of {names[k]} {looks[k]}." for k in order),
            shows={"neither asked bowl is the lowest or the highest": floor.argmin() == 2 and floor.argmax() == 3},
            source="Made-up curves",
        ),
        f"Where does the slope have the {['smallest', 'largest'][right]} standard error?",
        answer=names[right],
        wrong=[(names[k], f"That bowl {looks[k]}. {height if k > 1 else sides}") for k in range(4) if k != right],
        solution=f"{sides} The bowl of {names[right]} {looks[right]}, so its standard error is the "
        f"{['smallest', 'largest'][right]}. The height of a bowl plays no part.",
    )


@problem("One step of IRLS", "transfer")
def one_step(rng: Generator) -> Number:
    y, start = rng.integers(0, 10, 4), pick(rng, [0.7, 0.8, 0.9, 1.0, 1.1, 1.2])
    mu = np.exp(start)
    step = (y.mean() - mu) / mu
    require(y.mean() > mu, "the mean count has a logarithm, and the step goes up")
    return Number(
        f"A Poisson model with the log link has only an intercept. The made-up counts are {y[0]}, {y[1]}, {y[2]} and "
        f"{y[3]}, and the current guess at the intercept is {num(start, 1)}. IRLS regresses the working residuals "
        r"$(y_i - \mu_i) / \mu_i'$ on the model's columns, with the weights $(\mu_i')^2 / V(\mu_i)$. "
        r"Here $\mu_i'$ is the slope of the mean against the linear predictor, and $V$ is the variance function. "
        "What is the intercept after one step?",
        answer=start + step,
        digits=2,
        wrong=[
            (step, "That is the step. Add it to the current guess."),
            (np.log(y.mean()), "That is the minimum, which IRLS reaches only after several steps."),
            (start + y.mean() - mu, r"Divide each residual by $\mu'$, which equals $\mu$ under the log link."),
            (start + (y.mean() - start) / start, "The guess is the linear predictor. The mean is its exponential."),
        ],
        solution=rf"Every row has $\mu = \mu' = e^{{{start}}} = {mu:.3f}$, so the weights are equal. A regression on a "
        f"column of ones then gives the mean working residual, ({num(y.mean())} − {num(mu, 3)}) / {num(mu, 3)} = "
        f"{num(step, 3)}. The new intercept is {num(start + step)}. The step goes too far: the deviance is lowest "
        f"at the log of the mean count, {num(np.log(y.mean()))}, and the next steps come back towards that.",
    )


@problem("Is the fall large enough?", "transfer")
def fall_large_enough(rng: Generator) -> Written:
    y, x, group = pick(
        rng, [("calls", "temperature", "district"), ("faults", "age", "factory"), ("fish", "depth", "lake")]
    )
    levels, small = rng.integers(8, 15), rng.integers(4100, 4500) / 10
    q = levels - 1
    fall = round(q * pick(rng, [1, 3]) + rng.uniform(-1.5, 1.5), 1)
    change, formulas = 2 * q - fall, [f"{y} ~ {x}", f"{y} ~ {x} + {group}"]
    verdict = f"{'Leave out' if change > 0 else 'Keep'} `{group}`"
    return Written(
        "Two Poisson models are fitted to the same 400 rows, and the family has the variance right. "
        f"`{group}` is categorical. `df_resid` gives the residual degrees of freedom.",
        Printed(pd.DataFrame({"deviance": [small, small - fall], "df_resid": [398, 398 - q]}, formulas), digits=1),
        "A colleague says: “The second model has the lower deviance, so it will predict new rows better.” In three or "
        "four sentences, judge the reasoning, work out the change in AIC, and choose a model.",
        solution="The reasoning is wrong: added columns never raise the deviance on the training rows, and each "
        f"useless one lowers it by about 1. The term `{group}` adds {q} parameters, which cost {2 * q} in AIC, "
        f"and lowers the deviance by {num(fall, 1)}. "
        f"So the AIC {'rises' if change > 0 else 'falls'} by {num(abs(change), 1)}. "
        f"{verdict}.",
        points=[
            "Says that even useless columns lower the deviance on the training rows.",
            f"Counts {q} more parameters, and finds a change in AIC of {num(change, 1, sign=True)}.",
            f"Chooses the {'first' if change > 0 else 'second'} model, which has the lower AIC.",
        ],
        wrong=[
            (f"`{group}` is one term, so it costs 2.", f"Each of its {q} dummies is a parameter."),
            (
                "We need the log-likelihoods.",
                r"For Poisson models, $-2\ell$ is the deviance plus a constant, which cancels.",
            ),
        ],
    )
