"""Chapter 15. Claim counts."""

import numpy as np

from course_lib import glm
from course_lib.figures import num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("What each repair changes", "recall")
def what_changes(rng: Generator) -> Choice:
    y, x = pick(rng, [("claims", "value"), ("breakdowns", "age"), ("infections", "weight")])
    # For each repair: what it changes, and why.
    repairs = {
        "add the log of the time at risk as an offset": (
            "The predictions change, with no more coefficients",
            "An offset enters the mean, but its coefficient is fixed at 1.",
        ),
        f"cut `{x}` into six classes": (
            "The predictions change, with several more coefficients",
            "Five dummies take the place of one slope, and let the rate follow a curve.",
        ),
        "switch to quasi-Poisson": (
            "Only the standard errors change, all by one factor",
            "Quasi-Poisson keeps the estimates, and multiplies each error by the square root of Pearson's estimate.",
        ),
        "switch to the sandwich estimate": (
            "Only the standard errors change, each by its own factor",
            "The sandwich keeps the estimates, and uses each row's own squared residual, with no common dispersion.",
        ),
    }
    right = pick(rng, list(repairs))
    change, why = repairs[right]
    return Choice(
        f"You fit the Poisson model `{y} ~ {x} + region`, where `{x}` is a number. The rows were at risk for "
        f"different times. What happens if you {right}?",
        answer=change,
        wrong=[(other, f"That happens if you {repair}.") for repair, (other, _) in repairs.items() if repair != right],
        solution=f"{why} {change}.",
    )


@problem("A coefficient from totals", "apply")
def coefficient_from_totals(rng: Generator) -> Number:
    policies = 100 * np.array([rng.integers(30, 60), rng.integers(10, 25)])
    years = np.round(policies * np.array([rng.uniform(0.7, 0.9), rng.uniform(0.3, 0.5)]), -1).astype(int)
    claims = np.round(years * rng.uniform(0.1, 0.15) * np.array([1, rng.uniform(1.3, 2.4)])).astype(int)
    rate = claims / years
    ratio = rate[1] / rate[0]
    return Number(
        'An insurer fits the Poisson model `numclaims ~ young` with `offset="log(exposure)"`. These are its totals.',
        Table({"`young`": [0, 1], "Policies": policies, "Exposure (years)": years, "Claims": claims}),
        "What is the coefficient of `young`?",
        answer=np.log(ratio),
        digits=2,
        wrong=[
            (ratio, "That is the factor on the rate. The coefficient is its logarithm."),
            (
                np.log(claims[1] / policies[1] * policies[0] / claims[0]),
                "That is per policy. The offset makes it per year.",
            ),
            (np.log(claims[1] / claims[0]), "That compares the totals. Divide each by its time at risk first."),
            (rate[1] - rate[0], "That is a difference of rates. Under the log link, take a difference of their logs."),
        ],
        solution="The expected claims equal the observed ones in each group, so each fitted rate is claims over "
        f"exposure: {num(rate[0], 4)} a year for the others, and {num(rate[1], 4)} for the young. The factor is "
        f"{num(ratio, 3)}, and its logarithm is {num(np.log(ratio))}.",
    )


@problem("Pearson's estimate by hand", "apply")
def pearson_by_hand(rng: Generator) -> Number:
    means, gaps = rng.choice([4, 5, 8, 10], 2, replace=False), rng.integers(1, 5, (2, 2))
    gaps[:, 1] *= -1
    residuals = rng.permuted(np.column_stack([gaps, -gaps.sum(axis=1)]), axis=1).ravel()
    mu = np.repeat(means, 3)
    terms = residuals**2 / mu
    total = terms.sum()
    return Number(
        "The Poisson model `claims ~ area` is fitted to six fleets of vans, so few that you can work by hand.",
        Table({"Area": list("AAABBB"), "Claims": mu + residuals, "Fitted mean": mu}),
        "What is Pearson's estimate of the dispersion?",
        answer=total / 4,
        digits=2,
        wrong=[
            (total / 6, "Divide by the residual degrees of freedom, $n - p$, and not by $n$."),
            (total / 5, "The model has two parameters: the intercept and one dummy."),
            ((residuals**2).sum() / 4, "Divide each squared residual by the variance that the family expects."),
            ((terms / mu).sum() / 4, r"That uses the Gamma family's $\mu^2$. In the Poisson family, $V(\mu) = \mu$."),
        ],
        solution=rf"The values of $(y - \mu)^2 / \mu$ are {', '.join(num(term, 3) for term in terms)}. They add up to "
        f"{num(total, 3)}. Dividing by $n - p = 6 - 2$ gives {num(total / 4)}. The Poisson family expects about 1.",
    )


@problem("Which totals balance?", "interpret")
def which_balance(rng: Generator) -> Choice:
    names = ["driver_age", "vehicle_age"]
    dummies = [bool(flag) for flag in rng.random(2) < 0.5]
    bands = np.indices((5, 5)).reshape(2, -1) + 1
    claims = rng.poisson(150 * np.exp(rng.normal(0, 0.08, (2, 6))[[[0], [1]], bands].sum(axis=0) - 0.1 * bands[0]))
    terms = [f"C({name})" if dummy else name for name, dummy in zip(names, dummies, strict=True)]
    data = {"claims": claims, **dict(zip(names, bands, strict=True))}
    residuals = claims - glm(f"claims ~ {' + '.join(terms)}", data, family="poisson").predict(data)
    gaps = [np.bincount(band, residuals)[1:].round(3) for band in bands]
    charts = [
        Chart(name, "Observed − expected claims", xticks=range(1, 6), xlim=(0.5, 5.5), ylim=(-100, 100))
        .hline(0)
        .points(range(1, 6), gap)
        for name, gap in zip(names, gaps, strict=True)
    ]
    looks = [
        f"The totals for {name} {'are all exactly zero' if dummy else 'lie above and below zero'}."
        for name, dummy in zip(names, dummies, strict=True)
    ]
    reasons = [
        f"Every band of `{name}` balances exactly. Dummies force that, and one slope does not."
        if dummy
        else f"The bands of `{name}` do not balance. With dummies, each would have to."
        for name, dummy in zip(names, dummies, strict=True)
    ]

    def coding(flags: tuple[bool, ...]) -> str:
        driver, vehicle = ("dummies" if flag else "one slope" for flag in flags)
        return f"The driver's age has {driver}, and the vehicle's has {vehicle}"

    others = [(a, b) for a in (True, False) for b in (True, False) if [a, b] != dummies]
    return Choice(
        f"A Poisson model with the log link and an intercept uses `{names[0]}` and `{names[1]}`, each in five bands. "
        f"The plots add up its residuals in each band, over training rows with {num(claims.sum(), 0)} claims.",
        Plot(
            *charts,
            alt=" ".join(looks),
            shows={
                f"{name} balances only with dummies": not gap.any() if dummy else np.abs(gap).max() > 25
                for name, gap, dummy in zip(names, gaps, dummies, strict=True)
            },
        ),
        "How did the two ages most likely enter the model?",
        answer=coding(tuple(dummies)),
        wrong=[
            (coding(flags), " ".join(why for why, a, b in zip(reasons, flags, dummies, strict=True) if a != b))
            for flags in others
        ],
        solution="Under the natural link, the residuals add up to zero in each level that has a dummy, and in the "
        f"reference level. A numeric column balances only one weighted sum. {' '.join(reasons)}",
    )


@problem("An interval that allows for overdispersion", "interpret")
def wider_interval(rng: Generator) -> Number:
    urban, scale = np.arange(150) % 2, rng.uniform(2, 4)
    claims = rng.poisson(rng.gamma(2.5 * np.exp(rng.uniform(0.3, 0.7) * urban) / scale, scale))
    data = {"claims": claims, "urban": urban}
    fit = glm("claims ~ urban", data, family="poisson")
    mu = fit.predict(data)
    b, se, phi = fit.coef["urban"], fit.se["urban"], np.sum((claims - mu) ** 2 / mu) / fit.df_resid
    margin = 1.96 * se * np.sqrt(phi)
    return Number(
        "This model describes the claims of 150 taxi firms. The variance is the same multiple of the mean in all rows.",
        Printed(fit.summary(), without=["Significance", "AIC", "IRLS"]),
        "By quasi-Poisson, what is the upper end of the 95% interval for the *factor* of `urban`? "
        "Use 1.96 standard errors.",
        answer=np.exp(b + margin),
        digits=2,
        tolerance=0.02,
        wrong=[
            (np.exp(b + 1.96 * se), "That is the Poisson interval, which takes the dispersion to be 1."),
            (
                np.exp(b + 1.96 * se * phi),
                "The dispersion multiplies the variance. The error grows by its square root.",
            ),
            (b + margin, "That is the upper end for the coefficient. Take its exponential."),
            (np.exp(b) + margin, "The margin is on the log scale. Add it before you take the exponential."),
        ],
        solution=f"Pearson's estimate is {num(phi, 3)}, so the standard error becomes "
        rf"${se:.4f} \times \sqrt{{{phi:.3f}}} = {se * np.sqrt(phi):.4f}$. The coefficient's upper end is "
        f"{num(b, 3)} + {num(margin, 3)} = {num(b + margin, 3)}, and its exponential is {num(np.exp(b + margin))}.",
    )


@problem("Checking an offset", "transfer")
def checking_an_offset(rng: Generator) -> Written:
    y, t, rows = pick(
        rng,
        [("birds", "hours", "walks in a forest"), ("leaks", "length", "water pipes"), ("fines", "miles", "lorries")],
    )
    size = rng.uniform(1, 12, 200)
    data = {t: size, y: rng.poisson(1.5 * size ** rng.uniform(0.55, 0.8))}
    fit = glm(f"{y} ~ log({t})", data, family="poisson")
    power, se = fit.coef.iloc[1], fit.se.iloc[1]
    z = (1 - power) / se
    require(z > 3, "the coefficient is plainly below 1")
    return Written(
        f"An analyst counts the {y} for 200 {rows}, and wants to use `log({t})` as an offset. To check it, the "
        "analyst first gives it a free coefficient.",
        Printed(fit.summary(), without=["Significance", "Null", "Residual", "AIC", "IRLS"]),
        "The analyst concludes: “Its p-value is tiny, so the offset is right.” In three or four sentences, say what "
        f"an offset assumes, make the right comparison, and say what doubling `{t}` does to the expected count.",
        solution=f"An offset fixes the coefficient at 1, which makes the expected count proportional to `{t}`. The "
        f"printed p-value compares it with 0 instead. The estimate lies (1 − {num(power, 3)}) / {num(se, 3)} = "
        f"{num(z, 1)} standard errors below 1, so the data speak against the offset. Doubling `{t}` multiplies the "
        f"expected count by $2^{{{power:.3f}}} = {2**power:.2f}$, and not by 2.",
        points=[
            "Says that an offset assumes a coefficient of 1, while the printed test is of 0.",
            f"Finds the estimate about {num(z, 1)} standard errors below 1, and doubts the offset.",
            f"Gives a factor of about {num(2**power)} for a doubling.",
        ],
        wrong=[
            (
                f"A doubling multiplies the count by {num(np.exp(power))}.",
                r"That is for one more unit of the logarithm. A doubling adds only $\log 2$.",
            ),
            ("The estimate is near enough to 1.", "Measure the distance in standard errors."),
        ],
    )
