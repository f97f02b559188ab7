"""Chapter 13. Why GLMs."""

import numpy as np
from scipy.special import expit

from course_lib import glm
from course_lib.figures import num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("A family for the response", "recall")
def family_for_response(rng: Generator) -> Choice:
    # For each family: the responses that it suits, and some examples.
    families = {
        "The binomial family": (
            "a response that is 0 or 1",
            ["whether a parcel arrives late", "whether a seed grows", "whether a customer returns a purchase"],
        ),
        "The Poisson family": (
            "a count, which can be 0, 1, 2 and so on",
            ["the goals in a football match", "the leaks in a pipe in a year", "the misprints on a page"],
        ),
        "The Gamma family": (
            "a positive amount whose spread is a fixed share of its mean",
            [
                "the cost of a repair, which typically misses its mean by 40%",
                "the time to load a ship, which typically misses its mean by 30%",
            ],
        ),
        "The normal family": (
            "a number of either sign, with the same spread at every mean",
            [
                "the temperature on a winter night, which typically misses its mean by 3 °C",
                "a patient's gain or loss of weight, which typically misses its mean by 2 kg",
            ],
        ),
    }
    right = pick(rng, list(families))
    suits, examples = families[right]
    return Choice(
        f"You want a GLM for {pick(rng, examples)}. Which family do you try first?",
        answer=right,
        wrong=[(name, f"That is for {kind}.") for name, (kind, _) in families.items() if name != right],
        solution=f"Ask which values the response can take, and how its spread follows its mean. This is {suits}. "
        f"{right} describes that.",
    )


@problem("A step under the logit link", "apply")
def logit_step(rng: Generator) -> Number:
    percent, slope, step = 5 * rng.integers(3, 9), rng.integers(20, 46) / 100, rng.integers(2, 5)
    chance, factor = percent / 100, np.exp(slope * step)
    odds = chance / (1 - chance)
    new = odds * factor
    return Number(
        "A made-up GLM with the logit link gives the chance of passing a driving test. The coefficient of the number "
        f"of lessons is {num(slope)}. One learner has a chance of {percent}%. What chance does the model give a "
        f"learner who has had {step} more lessons, and is otherwise the same?",
        answer=100 * new / (1 + new),
        digits=0,
        unit="%",
        wrong=[
            (
                percent * factor,
                "That multiplies the chance, as the log link would. The logit link multiplies the odds.",
            ),
            (100 * new, "Those are the new odds. Turn them back into a chance."),
            (100 * expit(np.log(odds) + slope), f"That is for one more lesson. Each of the {step} brings the factor."),
            (percent + 100 * slope * step, "That adds to the chance, as the identity link would."),
        ],
        solution=f"The odds are {num(chance)} / {num(1 - chance)} = {num(odds, 3)}. The lessons multiply them by "
        rf"$e^{{{step} \times {slope}}} = {factor:.3f}$, which gives {num(new, 3)}. The new chance is "
        f"{num(new, 3)} / {num(1 + new, 3)}, or {num(100 * new / (1 + new), 0)}%.",
    )


@problem("A link from its curve", "interpret")
def link_from_curve(rng: Generator) -> Choice:
    x = np.linspace(0, 10, 41)
    u = x[:: pick(rng, [1, -1])]
    centre = rng.uniform(4.3, 5.7)
    # For each curve: its values, how it looks, and which link draws it.
    curves = {
        "identity": (0.5 + 0.08 * (u - centre), "is a straight line", "That is the identity link."),
        "log": (
            rng.uniform(0.85, 0.98) * np.exp(0.4 * (u - 10)),
            "flattens near 0 at one end, and is steepest at the other",
            "That is the log link: each step multiplies the mean by the same factor.",
        ),
        "logit": (
            expit(1.1 * (u - centre)),
            "is an S, which flattens near 0 and near 1",
            "That is the logit link, which keeps the mean between 0 and 1.",
        ),
        "none": (
            0.9 * np.exp(-((u - centre) ** 2) / 8),
            "rises and then falls",
            "No link does that to a straight linear predictor, since a link only rises or only falls.",
        ),
    }
    order, asked = rng.permutation(list(curves)).tolist(), pick(rng, ["identity", "log", "logit"])
    names = {kind: f"Plot {letter}" for kind, letter in zip(order, "ABCD", strict=True)}
    seen = {kind: f"{names[kind]} {curves[kind][1]}." for kind in order}
    return Choice(
        r"A GLM has the linear predictor $\eta = \beta_0 + \beta_1 x$.",
        Plot(
            *(Chart("x", "Mean μ", title=names[kind], ylim=(0, 1)).line(x, curves[kind][0]) for kind in order),
            alt=" ".join(seen.values()),
            shows={"each curve is seen whole": all(mu.min() > 0 and mu.max() < 1 for mu, _, _ in curves.values())},
            source="",
        ),
        f"Which plot shows its mean under the {asked} link?",
        answer=names[asked],
        wrong=[(names[kind], f"{seen[kind]} {curves[kind][2]}") for kind in order if kind != asked],
        solution=f"{seen[asked]} {curves[asked][2]}",
    )


@problem("A mean from a summary", "interpret")
def mean_from_summary(rng: Generator) -> Number:
    warmth, weekend = rng.uniform(5, 25, 70), (np.arange(70) % 7 > 4).astype(int)
    rentals = rng.poisson(np.exp(1 + rng.uniform(0.05, 0.09) * warmth + rng.uniform(0.4, 0.7) * weekend))
    data = {"rentals": rentals, "temperature": warmth, "weekend": weekend}
    fit = glm("rentals ~ temperature + weekend", data, family="poisson")
    (b0, b1, b2), at = fit.coef.round(5), rng.integers(12, 23)
    eta = b0 + b1 * at + b2
    return Number(
        "A shop models how many boats it rents out in a day. `weekend` is 1 on Saturday and Sunday, and 0 otherwise.",
        Printed(fit.summary(), without=["Significance", "Dispersion", "Null", "Residual", "AIC", "IRLS"]),
        f"How many rentals does the model expect on a Saturday with a temperature of {at} °C?",
        answer=np.exp(eta),
        digits=1,
        tolerance=0.3,
        wrong=[
            (eta, "That is the linear predictor. Undo the link to get the mean."),
            (np.exp(b0) + np.exp(b1 * at) + np.exp(b2), "The terms add on the log scale, so their factors multiply."),
            (np.exp(eta - b2), "That is for a weekday. Add the coefficient of `weekend`."),
            (expit(eta), "That undoes the logit link. The first line of the summary names the link."),
        ],
        solution=f"The linear predictor is {num(b0, 3)} + {num(b1, 4)} × {at} + {num(b2, 3)} = {num(eta, 3)}. Under "
        f"the log link the mean is $e^{{{eta:.3f}}} = {np.exp(eta):.1f}$. It needs no smearing.",
    )


@problem("The spread that a model implies", "transfer")
def implied_spread(rng: Generator) -> Number:
    van, shape = np.arange(80) % 2, rng.uniform(3, 7)
    cost = rng.gamma(shape, np.exp(rng.uniform(5, 5.6) + rng.uniform(0.4, 0.8) * van) / shape)
    fit = glm("cost ~ van", {"cost": cost, "van": van}, family="gamma")
    (b0, b1), phi = fit.coef, fit.dispersion
    mean = np.exp(b0 + b1)
    sd = np.sqrt(phi) * mean
    return Number(
        "A garage models the cost of a repair, in euros. `van` is 1 for a van, and 0 for a car.",
        Printed(fit.summary(), without=["Significance", "Null", "Residual", "AIC", "IRLS"]),
        "What standard deviation does the model imply for the cost of repairing a van?",
        answer=sd,
        digits=0,
        tolerance=3,
        unit="euros",
        wrong=[
            (np.sqrt(phi) * np.exp(b0), "That is for a car. The spread grows with the mean, and a van's is higher."),
            (np.sqrt(phi * mean), r"That takes $V(\mu) = \mu$, as in the Poisson family. Here it is $\mu^2$."),
            (phi * mean, "The dispersion is a part of the variance, so it goes under the square root too."),
            (sd**2, "That is the variance. Take its square root."),
        ],
        solution=f"Under the log link, a van's mean is $e^{{{b0:.3f} + {b1:.3f}}}$, or {num(mean, 0)} euros. The Gamma "
        r"variance is $\phi \mu^2$, so the standard deviation is "
        rf"$\sqrt{{{phi:.4f}}} \times {mean:.0f}$, or {num(sd, 0)} euros.",
    )


@problem("A constant before the logarithm", "transfer")
def constant_before_log(rng: Generator) -> Written:
    y, rows = pick(rng, [("faults", "machines"), ("complaints", "shops"), ("accidents", "crossings")])
    old = np.arange(200) % 2
    counts = rng.poisson(rng.uniform(0.4, 0.7) * rng.uniform(2, 3) ** old).reshape(100, 2)
    means = counts.mean(axis=0)
    ratio = means[1] / means[0]
    first, second = (np.exp(np.diff(np.log(counts + c).mean(axis=0))[0]) for c in (1, 0.01))
    require(first + 0.4 < ratio < second - 0.4, "both constants plainly miss the ratio of the means")
    return Written(
        f"Two analysts compare the {y} in a year at 100 new and 100 old {rows}.",
        Table({"Group": ["New", "Old"], "Mean count": means, "Counts of zero": (counts == 0).sum(axis=0)}),
        f"One fits `log({y} + 1) ~ old`, and reports that old {rows} have {num(first, 1)} times as many {y}. The "
        f"other fits `log({y} + 0.01) ~ old`, and reports {num(second, 1)} times. In three or four sentences, say "
        "why they disagree, propose a better model, and use the table to say what factor it should find.",
        solution="Many counts are zero, and their logarithm is set wholly by the constant, which each analyst made "
        "up. A Poisson GLM with the log link needs no constant. It takes the logarithm of the mean, which is "
        f"positive, and leaves the counts as they are. Its factor is a ratio of means: {num(means[1])} / "
        f"{num(means[0])} = {num(ratio, 1)}.",
        points=[
            "Says that, with many zeros, the made-up constant decides the result.",
            "Proposes a Poisson GLM with the log link, which logs the mean and not the counts.",
            f"Gives the ratio of the means, about {num(ratio, 1)}.",
        ],
        wrong=[
            (
                "The smaller constant is better, as it changes less.",
                "As it shrinks, the log of a zero falls endlessly.",
            ),
            ("Drop the zeros, then take logarithms.", "The zeros are evidence of a low mean. Both means would rise."),
        ],
    )
