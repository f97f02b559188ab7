"""Chapter 26. A logistic regression, start to end."""

import numpy as np
import pandas as pd
from scipy.special import expit

from course_lib.figures import INK, num, pct
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("Reading a confusion matrix", "recall")
def confusion_matrix(rng: Generator) -> Number:
    rows, event = pick(rng, [("payments", "fraud"), ("emails", "spam"), ("machine parts", "faulty")])
    counts = np.array([[rng.integers(250, 400), rng.integers(40, 110)], [rng.integers(15, 50), rng.integers(55, 120)]])
    asked = rng.integers(2)
    names = ["specificity", "sensitivity"]
    groups, calls = [f"not {event}", event], ["not flagged", "flagged"]
    shares = 100 * np.diag(counts) / counts.sum(axis=1)
    right = counts[asked, asked]
    return Number(
        f"A model flags the {rows} that it thinks are {event}. This is its confusion matrix on held-out rows.",
        Printed(pd.DataFrame(counts, groups, calls), source="Made-up data"),
        f"What is its {names[asked]}?",
        answer=shares[asked],
        digits=1,
        unit="%",
        wrong=[
            (shares[1 - asked], f"That is the {names[1 - asked]}. Start from the {rows} that are {groups[asked]}."),
            (
                100 * right / counts[:, asked].sum(),
                "That divides by the total of a column. Start from the true outcome.",
            ),
            (100 * np.trace(counts) / counts.sum(), "That is the share of all decisions that are right."),
            (100 - shares[asked], "That is the share of this group that the model gets *wrong*."),
        ],
        solution=f"The {names[asked]} looks only at the {counts[asked].sum()} {rows} that are {groups[asked]}. "
        f"Of these, {right} are {calls[asked]}, which is {num(shares[asked], 1)}%.",
    )


@problem("An average marginal effect", "apply")
def average_effect(rng: Generator) -> Number:
    beta = rng.integers(40, 91) / 100
    mu = np.array([rng.integers(4, 13), rng.integers(35, 56), rng.integers(80, 94)]) / 100
    people = rng.permutation([100, 300, 600])
    slopes = 100 * beta * mu * (1 - mu)
    effect, mean = np.average(slopes, weights=people), np.average(mu, weights=people)
    return Number(
        f"In a logistic regression for passing a driving test, the hours of practice have a coefficient of "
        f"{num(beta)}. The 1,000 learners fall into three groups, each with one predicted probability.",
        Table({"Learners": people, "Probability of passing": mu}, source="Made-up data"),
        "What is the average marginal effect of an hour of practice?",
        answer=effect,
        digits=1,
        unit="percentage points",
        wrong=[
            (100 * beta * mean * (1 - mean), "That is the slope at the mean probability. Average the slopes instead."),
            (slopes.mean(), "The groups differ in size. Average over the learners, and not over the groups."),
            (25 * beta, "That is the largest possible slope, at a probability of 0.5."),
            (100 * np.expm1(beta), "That is the percentage by which the *odds* rise."),
        ],
        solution=rf"A learner's slope is $\beta \mu (1 - \mu)$. In the three groups that is "
        f"{', '.join(num(slope) for slope in slopes)} percentage points. Weighted by "
        f"{', '.join(num(size / 1000, 1) for size in people)}, their mean is {num(effect, 1)}.",
    )


@problem("An AUC by counting", "apply")
def auc_by_counting(rng: Generator) -> Number:
    values = np.sort(rng.choice(np.r_[2:10, 11:19], 8, replace=False)) / 20
    chosen = np.sort(rng.choice(np.arange(1, 8), 4, replace=False))
    left = values[chosen]
    stayed = np.sort(np.r_[np.delete(values, chosen), rng.choice(left)])
    beaten = (left[:, None] > stayed).sum(axis=1)
    auc = (beaten.sum() + 0.5) / 20
    require(auc > 0.55, "the model ranks better than guessing")
    return Number(
        "A model gives each customer a probability of leaving a phone company. Here are nine made-up, held-out "
        "customers.",
        f"- Four who left: {', '.join(map(num, left))}\n- Five who stayed: {', '.join(map(num, stayed))}",
        "What is the AUC on these customers?",
        answer=auc,
        digits=3,
        wrong=[
            (auc - 0.025, "One pair is a tie. It counts as a half, and not as a loss."),
            (auc + 0.025, "One pair is a tie. It counts as a half, and not as a win."),
            (1 - auc, "Count the pairs in which the customer who *left* has the higher probability."),
            (((left > 0.5).sum() + (stayed < 0.5).sum()) / 9, "That is the share right at 0.5. The AUC uses pairs."),
        ],
        solution="There are 4 × 5 = 20 pairs of one who left and one who stayed. The four who left are higher in "
        f"{' + '.join(map(str, beaten))} = {beaten.sum()} of them, and one pair is a tie. "
        f"The AUC is {num(beaten.sum() + 0.5, 1)} / 20 = {num(auc, 3)}.",
    )


@problem("Reading binned residuals", "interpret")
def reading_bins(rng: Generator) -> Choice:
    event = pick(rng, ["renews a contract", "answers a letter", "buys a ticket online"])
    ages, u = np.linspace(20, 77, 20), np.linspace(-1, 1, 20)
    # For each verdict: what the model misses on the log-odds scale, and how that looks.
    cases = {
        "They are too low for the young, and too high for the old.": (-u, "fall from above the band to below it"),
        "They are too high for the young, and too low for the old.": (u, "rise from below the band to above it"),
        "They are too low in middle age, and too high at both ends.": (
            0.6 - 1.6 * u**2,
            "form an arch across the band",
        ),
        "They are too high in middle age, and too low at both ends.": (1.6 * u**2 - 0.6, "form a bowl across the band"),
        "They miss by no more than chance would give, at all ages.": (0 * u, "scatter inside the band, all but one"),
    }
    verdict = pick(rng, list(cases))
    missed, look = cases[verdict]
    eta = rng.normal(0, 1, (20, 150))
    mu = expit(eta)
    residual = ((rng.random(eta.shape) < expit(eta + missed[:, None])) - mu).mean(axis=1)
    limit = 2 * np.sqrt((mu * (1 - mu)).sum(axis=1)) / 150
    outside = np.sum(np.abs(residual) > limit)
    is_plain = outside >= 9 and np.corrcoef(missed, residual)[0, 1] > 0.9 if missed.any() else outside == 1
    chart = Chart("Age (years)", "Mean residual", ylim=(-0.33, 0.33))
    chart.band(ages, -limit, limit, label="Two standard errors").hline(0, INK).points(ages, residual)
    sign = "A residual is observed minus predicted, so a point above the band marks probabilities that are too low."
    return Choice(
        f"A logistic regression predicts whether a customer {event}. Age is not in the model. "
        "The plot shows its binned residuals, in 20 groups by age.",
        Plot(chart, alt=f"From young to old, the 20 mean residuals {look}.", shows={look: is_plain}),
        "What does the plot say about the model's probabilities?",
        answer=verdict,
        wrong=[
            (
                other,
                f"Then the points would {its_look}. "
                f"{sign if missed.any() else 'One in twenty lies outside by chance.'}",
            )
            for other, (_, its_look) in cases.items()
            if other != verdict
        ],
        solution=f"The points {look}. Chance puts about one group in twenty outside, and here the count is {outside}. "
        + (f"{sign} The model needs a term for age." if missed.any() else "So this check finds no fault."),
    )


@problem("A threshold for a model that is not calibrated", "transfer")
def shifted_threshold(rng: Generator) -> Number:
    flag, factor = pick(rng, [20, 30, 40, 50]), rng.integers(2, 7)
    miss = flag * rng.integers(7, 16)
    true, odds = flag / (flag + miss), factor * flag / miss
    return Number(
        rf"A factory uses a model to flag parts that may be faulty. In this made-up case, flagging a good part costs "
        rf"\${flag}, missing a faulty one costs \${miss}, and right decisions cost nothing. The model was fitted to a "
        f"sample with extra faulty parts, so its *odds* are {factor} times the true odds for every part.",
        "Above which of the model's own probabilities should the factory flag a part?",
        answer=100 * odds / (1 + odds),
        digits=1,
        tolerance=0.2,
        unit="%",
        wrong=[
            (100 * true, "That is the threshold for calibrated probabilities. This model's are too high."),
            (100 * true * factor, "The factor multiplies the odds, and not the probability."),
            (100 * odds, "Those are the model's odds at the threshold. Turn them into a probability."),
            (100 * flag / (flag + miss * factor), "The model's odds are too high, so its threshold must go *up*."),
        ],
        solution=f"For true probabilities the threshold is {flag} / ({flag} + {miss}) = {pct(true, 1)}, or odds of "
        f"{flag} / {miss}. For such a part the model gives {factor} times these odds, {num(odds, 3)}. As a "
        f"probability that is {num(odds, 3)} / {num(1 + odds, 3)} = {pct(odds / (1 + odds), 1)}.",
    )


@problem("A group with no events", "transfer")
def group_without_events(rng: Generator) -> Written:
    rows, dummy, event = pick(
        rng, [("patients", "vaccine", "fell ill"), ("pipes", "coating", "leaked"), ("laptops", "case", "broke")]
    )
    treated, others, events = rng.integers(40, 81), rng.integers(100, 161), rng.integers(22, 40)

    def deviance(n: int) -> float:
        return round(-2 * (events * np.log(events / n) + (n - events) * np.log(1 - events / n)), 1)

    # The rows with the dummy are fitted perfectly, and add nothing to the larger model's deviance.
    without, with_it = deviance(treated + others), deviance(others)
    return Written(
        f"In a made-up study, none of {treated} {rows} with a {dummy} {event}, against {events} of {others} without "
        f"one. In a logistic regression, `{dummy}` gets a huge negative coefficient and a p-value above 0.9. The "
        f"deviance is {num(without, 1)} without `{dummy}`, and {num(with_it, 1)} with it. A useless covariate lowers "
        "the deviance by more than 3.84 in only 5% of samples.",
        "A colleague wants to drop the covariate. In three or four sentences, explain the p-value, make a better test, "
        "and say what can be reported about the odds ratio.",
        solution="This is separation: the best probability for one group is 0, which needs an infinite coefficient, so "
        f"the usual standard error and p-value mean nothing. The deviance falls by {num(without - with_it, 1)}, far "
        f"more than 3.84, so the evidence for `{dummy}` is strong. The data give no lower limit above 0 for the odds "
        "ratio, but they do give an upper one. Report that limit, found from the deviance, and keep the covariate.",
        points=[
            "Names separation, or the group with no events, as the reason why the p-value means nothing.",
            f"Compares the fall in deviance, {num(without - with_it, 1)}, with 3.84, and keeps the covariate.",
            "Reports an upper limit for the odds ratio, or a penalised estimate, and not the printed coefficient.",
        ],
        wrong=[
            (
                "The p-value is large, so there is no evidence.",
                "That p-value rests on a standard error that has failed.",
            ),
            ("The printed coefficient gives the odds ratio.", "It only shows where the computer stopped."),
        ],
    )
