"""Chapter 16. Claim or no claim."""

import numpy as np
from scipy.special import expit, logit

from course_lib import glm
from course_lib.figures import GREY, num, pct
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Probability, odds or logit?", "recall")
def three_scales(rng: Generator) -> Choice:
    rows, event = pick(rng, [("policies", "a claim"), ("flights", "a delay"), ("loans", "a late payment")])
    yes, no = 10 * rng.integers(4, 9), 10 * rng.integers(11, 21)
    scales = {
        f"The probability of {event}": (yes / (yes + no), f"{yes} / {yes + no}"),
        f"The odds of {event}": (yes / no, f"{yes} / {no}"),
        f"The logit of {event}": (np.log(yes / no), f"log({yes} / {no})"),
        f"The log probability of {event}": (np.log(yes / (yes + no)), f"log({yes} / {yes + no})"),
    }
    asked = pick(rng, list(scales))
    value, work = scales[asked]
    return Choice(
        f"In a made-up table of {yes + no} {rows}, {yes} have {event}. From these two counts, a colleague "
        f"computes the number {num(value, 3)}. What is it?",
        answer=asked,
        wrong=[(name, f"That would be {how} = {num(v, 3)}.") for name, (v, how) in scales.items() if name != asked],
        solution=f"A probability compares the {yes} {rows} with all {yes + no}. The odds compare them with the other "
        f"{no}, and the logit is the log of the odds. Here {work} = {num(value, 3)}.",
    )


@problem("The deviance of four predictions", "apply")
def held_out_deviance(rng: Generator) -> Number:
    chance = rng.choice(np.arange(2, 17), 4, replace=False) / 20
    claim = rng.permutation([1, 1, 0, 0])
    given = np.where(claim, chance, 1 - chance)
    require(np.diff(np.sort(given))[0] > 0.01, "one outcome is the greatest surprise")
    deviance = -2 * np.log(given).sum()
    return Number(
        "A logistic regression predicts the chance of a claim for four held-out policies.",
        Table({"Policy": list("ABCD"), "Predicted chance": chance, "Claim": np.where(claim, "yes", "no")}),
        "What is its total deviance on these four rows?",
        answer=deviance,
        digits=2,
        tolerance=0.03,
        wrong=[
            (-2 * np.log(chance).sum(), r"Where there was no claim, use the chance of no claim, $1 - \mu$."),
            (-2 * np.log(chance[claim == 1]).sum(), "The policies without a claim add to the deviance too."),
            (deviance / 2, "The deviance is minus *twice* the sum of the logs."),
            (((claim - chance) ** 2).sum(), "That is the squared loss. The deviance uses logs of probabilities."),
        ],
        solution=f"The model gave the probabilities {', '.join(map(num, given))} to what really happened. "
        f"Their natural logs add up to {num(-deviance / 2, 3)}, and the deviance is −2 times that: {num(deviance)}. "
        f"Policy {'ABCD'[given.argmin()]} adds most, because its outcome was the greatest surprise.",
    )


@problem("A probability for one of three classes", "apply")
def softmax_by_hand(rng: Generator) -> Number:
    modes = rng.permutation(["bus", "car", "train"]).tolist()
    km, row = rng.integers(4, 11), rng.integers(2)
    intercepts, slopes = rng.integers(-12, 3, 2) / 10, rng.integers(5, 21, 2) / 100
    eta = intercepts + slopes * km
    top = np.exp(eta)
    chance = top[row] / (1 + top.sum())
    return Number(
        f"A multinomial regression predicts whether a person goes to work by bus, car or train. The {modes[0]} is "
        "the reference class. The only covariate is the distance in km.",
        Table({"Class": modes[1:], "Intercept": intercepts, "Slope": slopes}, source="Made-up coefficients"),
        f"What is the probability of the {modes[1 + row]} for a distance of {km} km?",
        answer=100 * chance,
        digits=1,
        tolerance=0.3,
        unit="%",
        wrong=[
            (100 * top[row] / top.sum(), r"The reference class has $\eta = 0$, so it adds $e^0 = 1$ to the sum."),
            (100 * expit(eta[row]), "That is the formula for two classes. Divide by the sum over all three."),
            (100 * top[row], f"That is its probability divided by that of the {modes[0]}."),
        ],
        solution=f"The linear predictors are 0 for the {modes[0]}, {num(eta[0])} for the {modes[1]} and {num(eta[1])} "
        f"for the {modes[2]}. Their exponentials are 1, {num(top[0], 3)} and {num(top[1], 3)}. The softmax divides "
        f"by their sum: {num(top[row], 3)} / {num(1 + top.sum(), 3)} = {pct(chance, 1)}.",
    )


@problem("From a printed fit to a probability", "interpret")
def probability_from_fit(rng: Generator) -> Number:
    years, monthly = rng.uniform(0, 10, 400), rng.integers(2, size=400)
    leaves = rng.binomial(1, expit(-0.3 - 0.25 * years + 0.9 * monthly))
    fit = glm("leaves ~ years + monthly", {"leaves": leaves, "years": years, "monthly": monthly}, family="binomial")
    table = fit.table()[["estimate", "se"]].round(3)
    b0, b1, b2 = table.estimate
    x = rng.integers(4, 9)
    eta = b0 + b1 * x + b2
    require(eta < -0.2, "the odds are plainly below 1")
    return Number(
        "A logistic regression predicts whether a customer leaves a sports club. `years` is the time as a member, "
        "and `monthly` is 1 for those who pay by the month and 0 for the rest.",
        Printed(table),
        f"What is the probability of leaving for a member of {x} years who pays by the month?",
        answer=100 * expit(eta),
        digits=1,
        tolerance=0.3,
        unit="%",
        wrong=[
            (100 * np.exp(eta), "Those are the odds. Divide them by 1 plus the odds."),
            (100 * expit(-eta), r"That is the probability of staying. Check the sign in $1 / (1 + e^{-\eta})$."),
            (100 * expit(eta - b2), "That is for a member who does not pay by the month."),
            (100 * expit(eta - b2) * np.exp(b2), "An odds ratio multiplies the odds, and not the probability."),
        ],
        solution=rf"The logit is $\eta = {b0:.3f} {b1:+.3f} \times {x} {b2:+.3f} = {eta:.3f}$. The odds are "
        rf"$e^\eta = {np.exp(eta):.3f}$, and the probability is {num(np.exp(eta), 3)} / {num(1 + np.exp(eta), 3)} = "
        f"{pct(expit(eta), 1)}.",
    )


@problem("Calibrated, and useful?", "interpret")
def calibrated_and_useful(rng: Generator) -> Choice:
    # Whether a model is calibrated, and whether its groups really differ in risk.
    kinds = [(True, True), (True, False), (False, True), (False, False)]
    verdicts = {
        (True, True): "is calibrated, and separates high risks from low ones well",
        (True, False): "is calibrated, but hardly separates high risks from low ones",
        (False, True): "is not calibrated, but separates high risks from low ones well",
        (False, False): "is not calibrated, and hardly separates high risks from low ones",
    }
    order, asked = [kinds[k] for k in rng.permutation(4)], pick(rng, kinds)
    base, steps = rng.uniform(0.4, 0.6), np.linspace(-1, 1, 6)
    charts, looks, shows = [], {}, {}
    for name, (calibrated, separates) in zip("ABCD", order, strict=True):
        truth = base + steps * (0.3 if separates else 0.04)
        shifted = expit(logit(truth) + pick(rng, [-1.1, 1.1])) if separates else base + 0.33 * steps
        said, seen = 100 * (truth if calibrated else shifted), rng.binomial(2000, truth) / 20
        chart = Chart("Predicted (%)", "Observed (%)", title=f"Model {name}", xlim=(0, 100), ylim=(0, 100))
        charts.append(chart.line([0, 100], [0, 100], GREY, dashed=True).points(said, seen))
        looks[name] = (
            f"predictions from {said[0]:.0f}% to {said[-1]:.0f}% go with observed shares from "
            f"{seen[0]:.0f}% to {seen[-1]:.0f}%"
        )
        gap, span = np.abs(said - seen).max(), np.ptp(seen)
        shows[f"{name}: the distance from the diagonal"] = gap < 3.5 if calibrated else gap > 15
        shows[f"{name}: the range of the shares"] = span > 50 if separates else span < 15
    right = "ABCD"[order.index(asked)]
    return Choice(
        "Four models predict the same event. For each, the held-out rows are sorted by their predicted chance and "
        "cut into six equal groups. The plots compare each group's mean prediction with its observed share of events.",
        "A model separates high risks from low ones if the event is far more common in some groups than in others.",
        Plot(*charts, alt=" ".join(f"Model {name}: {look}." for name, look in looks.items()), shows=shows),
        f"Which model {verdicts[asked]}?",
        answer=f"Model {right}",
        wrong=[
            (f"Model {name}", f"Its {looks[name]}. So it {verdicts[kind]}.")
            for name, kind in zip("ABCD", order, strict=True)
            if kind != asked
        ],
        solution="A model is calibrated if its points lie near the diagonal. It separates the risks if the "
        f"*observed* shares differ widely between its groups. In model {right}, {looks[right]}.",
    )


@problem("A level with one outcome", "transfer")
def one_outcome(rng: Generator) -> Written:
    rows, event, covariate, levels = pick(
        rng,
        [
            ("loans", "a late payment", "purpose", ["car", "house", "boat"]),
            ("parcels", "damage", "route", ["road", "rail", "ship"]),
            ("machines", "a fault", "site", ["factory", "mine", "harbour"]),
        ],
    )
    sizes = np.array([100 * rng.integers(5, 10), 100 * rng.integers(2, 5), rng.integers(5, 10)])
    percent, rare = rng.integers(8, 15), levels[2]
    events = [sizes[0] * percent // 100, sizes[1] * (percent + rng.integers(1, 4)) // 100, 0]
    none = (1 - percent / 100) ** sizes[2]
    return Written(
        f"An analyst fits a logistic regression for {event}, with `{covariate}` as its covariate and `{levels[0]}` as "
        f"the reference. The coefficient of `{rare}` is huge and negative. The analyst says: “That level has no risk.”",
        Table({f"`{covariate}`": levels, rows.capitalize(): sizes, f"With {event}": events}),
        f"Explain the coefficient. Then find the chance of no event among the `{rare}` rows, if they are independent "
        f"and each has the same risk as a `{levels[0]}` row. Judge the claim, and say what to do.",
        solution=f"No `{rare}` row has the event, so the fit improves without end as that coefficient falls. This is "
        f"separation: the best estimate is minus infinity. With a risk of {percent}% each, the chance of no event "
        f"in {sizes[2]} rows is ${1 - percent / 100:.2f}^{{{sizes[2]}}} = {none:.2f}$. So the table is no surprise "
        f"even if these {rows} have an ordinary risk. Merge the level with a similar one, or use a penalty.",
        points=[
            "Explains separation: with no events in the level, the best coefficient is minus infinity.",
            f"Finds a chance of about {pct(none)}, and concludes that so few rows do not show safety.",
            "Suggests merging the level with another, or a penalty.",
        ],
        wrong=[
            ("A huge coefficient is strong evidence.", "Even a level with one row and no event would give it."),
            ("The fit needs more steps to converge.", "More steps only push the coefficient further down."),
        ],
    )
