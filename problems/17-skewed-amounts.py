"""Chapter 17. Skewed amounts."""

import numpy as np
from scipy.special import ndtri

from course_lib import glm
from course_lib.figures import num, pct
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem


@problem("Which model answers the question?", "recall")
def which_model(rng: Generator) -> Choice:
    amount, total, zero = pick(
        rng,
        [
            ("cost of a repair", "yearly repair cost of a machine", "Many machines need no repair in a year"),
            ("value of an order", "monthly spending of a customer", "Many customers buy nothing in a month"),
            ("cost of a hospital stay", "yearly hospital cost of a person", "Most people have no stay in a year"),
        ],
    )
    positive = f"The {amount} is always positive, and is skewed."
    # For each model: a question that calls for it, and what it does.
    models = {
        "Gamma regression, log link": (
            f"{positive} You want its mean, given some covariates.",
            "Gamma regression models the mean of an amount that is never zero.",
        ),
        "Tweedie regression, log link": (
            f"{zero}. You want the mean {total}, given some covariates.",
            "The Tweedie family models the mean of an amount that is often exactly zero.",
        ),
        "Quantile regression of the log": (
            f"{positive} You want the amount that is exceeded one time in {pick(rng, ['five', 'ten', 'twenty'])}, "
            "given some covariates, and you know nothing more about the shape.",
            "Quantile regression models the amount below which a given share of the rows lie.",
        ),
        "Least squares of the log": (
            f"{positive} You want its geometric mean, given some covariates.",
            "Least squares with a log response models the geometric mean of a positive amount.",
        ),
    }
    right = pick(rng, list(models))
    return Choice(
        f"{models[right][0]} Which model is made for this job?",
        answer=right,
        wrong=[(name, does) for name, (_, does) in models.items() if name != right],
        solution=f"Ask which summary is wanted, and whether the amount can be zero. {models[right][1]}",
    )


@problem("The quantile loss by hand", "apply")
def quantile_loss(rng: Generator) -> Number:
    tau = pick(rng, [0.7, 0.8, 0.9])
    predicted = 10 * rng.integers(40, 90, 4)
    e = 10 * rng.integers(3, 30, 4) * rng.permutation([1, -1, -1, -1])
    under, over = e[e > 0].sum(), -e[e < 0].sum()
    loss = (tau * under + (1 - tau) * over) / 4
    return Number(
        f"A regression for the {pct(tau)} quantile of a repair's cost makes these predictions.",
        Table({"Repair": list("ABCD"), "Cost (dollars)": predicted + e, "Predicted (dollars)": predicted}),
        "What is its mean quantile loss on these four repairs?",
        answer=loss,
        digits=2,
        wrong=[
            (((1 - tau) * under + tau * over) / 4, f"The weights are swapped. Being too *low* costs {num(tau, 1)}."),
            ((under + over) / 4, "That is the mean absolute error. The two directions have different weights."),
            (tau * under / 4, f"A prediction that is too high costs something too: {num(1 - tau, 1)} a dollar."),
            (4 * loss, "That is the total. Divide it by the four repairs."),
        ],
        solution=f"One prediction is too low, by {under} dollars, and each of those dollars costs {num(tau, 1)}. "
        f"The others are too high by {over} dollars in all, at {num(1 - tau, 1)} each. The mean loss is "
        f"({num(tau, 1)} × {under} + {num(1 - tau, 1)} × {over}) / 4 = {num(loss)}.",
    )


@problem("How much does one claim vary?", "interpret")
def spread_of_a_claim(rng: Generator) -> Number:
    shape = pick(rng, [0.4, 0.5, 2.0, 2.5])
    age, urban = rng.uniform(0, 12, 300), rng.integers(2, size=300)
    cost = rng.gamma(shape, np.exp(0.9 - 0.06 * age + 0.4 * urban) / shape)
    fit = glm("cost ~ age + urban", {"cost": cost, "age": age, "urban": urban}, family="gamma")
    table, phi = fit.table()[["estimate", "se"]].round(3), round(fit.dispersion, 2)
    b0, b1, b2 = table.estimate
    x = rng.integers(2, 9)
    eta = b0 + b1 * x + b2
    mu = np.exp(eta)
    return Number(
        "A Gamma regression with the log link models the cost of a claim, in thousands of dollars. `age` is the "
        f"car's age in years, and `urban` is 1 in a city and 0 elsewhere. The estimated dispersion is {num(phi)}.",
        Printed(table),
        f"By this model, what is the standard deviation of one claim's cost, for a city car that is {x} years old?",
        answer=np.sqrt(phi) * mu,
        digits=2,
        tolerance=0.03,
        unit="thousand dollars",
        wrong=[
            (mu, "That is the mean cost. The standard deviation is a multiple of it."),
            (phi * mu, r"The variance is $\phi \mu^2$, so the mean is multiplied by the square root of $\phi$."),
            (np.sqrt(phi * mu), r"That takes the variance to be $\phi \mu$, as for counts. Here it is $\phi \mu^2$."),
            (phi * mu**2, "That is the variance. Take its square root."),
        ],
        solution=rf"The linear predictor is ${b0:.3f} {b1:+.3f} \times {x} {b2:+.3f} = {eta:.3f}$, so the mean is "
        rf"$\mu = e^{{{eta:.3f}}} = {mu:.3f}$. The variance is $\phi \mu^2$, and so the standard deviation is "
        rf"$\sqrt{{{phi:.2f}}} \times {mu:.3f} = {np.sqrt(phi) * mu:.2f}$ thousand dollars.",
    )


@problem("Checking a quantile line", "interpret")
def checking_a_line(rng: Generator) -> Choice:
    tau = pick(rng, [0.2, 0.8])
    # In each half, the share of points below the line that the reader will see.
    shares = {"too low": max(tau - 0.3, 0), "about right": tau, "too high": min(tau + 0.3, 1)}
    cases = [(a, b) for a in shares for b in shares if a != b]
    case = pick(rng, cases)
    km = np.r_[np.linspace(1, 9.5, 20), np.linspace(10.5, 19, 20)]
    below = [round(20 * shares[verdict]) for verdict in case]
    levels = ndtri((np.arange(20) + 0.5) / 20)
    misses = []
    for count in below:
        sign = np.where(np.arange(20) < count, -1, 1)
        misses.append(rng.permutation(4.5 * (levels - ndtri(np.clip(count / 20, 0.02, 0.98))) + 1.8 * sign))
    start, slope = rng.uniform(24, 30), rng.uniform(1, 1.6)
    line = start + slope * km
    minutes = line + np.concatenate(misses)
    chart = Chart("Distance (km)", "Delivery time (minutes)", xlim=(0, 20), xticks=[0, 5, 10, 15, 20])
    chart.vline(10, dashed=True).line([0, 20], [start, start + 20 * slope]).points(km, minutes)
    counted = f"{below[0]} of the 20 short deliveries and {below[1]} of the 20 long ones lie below the line"

    def claim(pair: tuple[str, str]) -> str:
        return f"{pair[0].capitalize()} for short deliveries, and {pair[1]} for long ones"

    def slip(pair: tuple[str, str]) -> str:
        half = int(pair[0] == case[0])
        expected = {"too low": "far fewer than", "about right": "about", "too high": "far more than"}[pair[half]]
        return (
            f"Then {expected} {round(20 * tau)} of the {('short', 'long')[half]} deliveries would lie below the line. "
            f"Count them: there are {below[half]}."
        )

    return Choice(
        f"The solid line is meant to be the {pct(tau)} quantile of the delivery time. You check it on 20 new short "
        "deliveries, of under 10 km, and on 20 new long ones.",
        Plot(
            chart,
            alt=f"Delivery time against distance, with a rising line: {counted}.",
            shows={
                "the counts below the line": (minutes < line).reshape(2, 20).sum(axis=1).tolist() == below,
                "no point is on the line": np.abs(minutes - line).min() > 1.5,
            },
        ),
        f"Where does the line lie, compared with the true {pct(tau)} quantile?",
        answer=claim(case),
        wrong=[(claim(other), slip(other)) for other in cases if other != case],
        solution=f"The {pct(tau)} quantile should have about {round(20 * tau)} of 20 points below it, in each group. "
        f"With far fewer the line is too low, and with far more it is too high. Here {counted}.",
    )


@problem("The expected bill of a fleet", "transfer")
def bill_of_a_fleet(rng: Generator) -> Number:
    rate = np.array([-rng.integers(170, 230), rng.integers(20, 50)]) / 100
    cost = np.array([rng.integers(720, 780), -rng.integers(10, 40)]) / 100
    vans, months = 50 * rng.integers(4, 13), pick(rng, [3, 6, 9])
    years, claims, each = vans * months / 12, np.exp(rate.sum()), np.exp(cost.sum())
    bill = years * claims * each / 1000
    return Number(
        "An insurer has two models, both with the log link. A Poisson model for the number of claims has the offset "
        "`log(exposure)`, in years. A Gamma model gives the cost of one claim, in dollars. `van` is 1 for a van and 0 "
        "for a car.",
        Table({"Term": ["Intercept", "`van`"], "Poisson": rate, "Gamma": cost}, source="Made-up coefficients"),
        f"A firm insures {vans} vans for {months} months. What is the expected total cost of their claims?",
        answer=bill,
        digits=1,
        tolerance=0.5,
        unit="thousand dollars",
        wrong=[
            (bill * 12 / months, f"That is for a whole year. Each van has an exposure of {num(months / 12)} years."),
            (bill / np.exp(cost[1]), "That uses the cost of a car's claim. Vans differ in both models."),
            (bill / np.exp(rate[1]), "That uses the claim rate of a car. Vans differ in both models."),
            (years * each / 1000, "That gives each van one claim a year. Multiply by the claim rate."),
        ],
        solution=f"A van has $e^{{{rate.sum():.2f}}} = {claims:.4f}$ claims a year, which cost "
        f"$e^{{{cost.sum():.2f}}} = {each:.0f}$ dollars each on average. Its pure premium is their product, "
        f"{num(claims * each, 1)} dollars a year. The fleet has {num(years, 1)} years of exposure, so the expected "
        f"bill is {num(bill, 1)} thousand dollars.",
    )


@problem("Two models that disagree", "transfer")
def mean_or_geometric(rng: Generator) -> Written:
    what, group = pick(rng, [("repair", "Workshop"), ("treatment", "Clinic"), ("legal case", "Law firm")])
    steady, risky = rng.permutation(["A", "B"])
    usual, count = 100 * rng.integers(8, 16), 100 * rng.integers(2, 6)
    geometric = {steady: usual, risky: usual - 50 * rng.integers(3, 7)}
    mean = {steady: usual + 100, risky: usual + 100 * rng.integers(3, 7)}
    by_logs, by_gamma = geometric["B"] / geometric["A"], mean["B"] / mean["A"]
    saving = count * (mean[risky] - mean[steady])
    return Written(
        f"The table summarises the cost of a {what}, in dollars, for thousands of similar jobs at two places.",
        Table({group: ["A", "B"], "Mean": [mean[k] for k in "AB"], "Geometric mean": [geometric[k] for k in "AB"]}),
        "One analyst fits `log(cost) ~ place` by least squares. Another fits `cost ~ place` by Gamma regression with "
        "the log link. Which factor for B against A does each find? You must pay for "
        f"{count} jobs: which place do you choose, and why? Would smearing make the analysts agree?",
        solution=f"The log response compares geometric means, and finds {num(by_logs)}. Gamma regression compares "
        f"means, and finds {num(by_gamma)}. A total depends on the mean, so choose {steady}, and expect to save "
        f"{num(saving, 0)} dollars. Costs at {risky} scatter more, and its few large bills must be paid too. "
        "Smearing multiplies both predictions by the same number, so it leaves their ratio as it is.",
        points=[
            f"Gives {num(by_logs)} for the log response and {num(by_gamma)} for Gamma regression.",
            f"Chooses {steady}, because the expected total is the number of jobs times the mean.",
            "Says that one smearing factor for all rows cannot change the comparison.",
        ],
        wrong=[
            (f"Choose {risky}, since its typical job is cheaper.", "You pay for all jobs, and not only typical ones."),
            ("Smearing turns each geometric mean into its mean.", "That holds only if both groups scatter alike."),
        ],
    )
