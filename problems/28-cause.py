"""Chapter 28. From association to cause."""

import numpy as np
import pandas as pd

from course_lib.figures import BLUE, ORANGE, num
from course_lib.problems import Chart, Choice, Generator, Number, Plot, Printed, Table, Written, pick, problem, require


@problem("The role of a third variable", "recall")
def third_variable(rng: Generator) -> Choice:
    roles = {
        "confounder": "A confounder is a cause of both the treatment and the response.",
        "mediator": "A mediator is changed by the treatment, and in turn changes the response.",
        "collider": "A collider is a result of both the treatment and the response.",
    }
    # A question, and a story for each of the roles above.
    effect, *stories = pick(
        rng,
        [
            (
                "a tutor on exam marks",
                ("family income", "Richer families hire tutors more often, and also have quieter rooms to study in."),
                ("hours of homework", "Tutors make pupils do more homework, and homework raises marks."),
                ("a school prize", "The prize is given for high marks, and for the effort of going to a tutor."),
            ),
            (
                "fertiliser on the harvest",
                ("the type of soil", "Farmers use more fertiliser on sandy soil, where crops grow less well."),
                ("the size of the leaves", "Fertiliser gives larger leaves, which feed the grain."),
                ("the farm's profit", "Fertiliser costs money, and a large harvest brings money in."),
            ),
            (
                "cycling to work on health",
                ("age", "Young people cycle more, and are ill less often."),
                ("body weight", "Cycling lowers weight, and a lower weight protects the heart."),
                ("the price of insurance", "The insurer gives a discount to cyclists, and another to healthy people."),
            ),
        ],
    )
    role = pick(rng, list(roles))
    variable, story = stories[list(roles).index(role)]
    is_needed = role == "confounder"

    def advice(name: str, adjust: bool) -> str:
        return f"It is a {name}, so {'put it in' if adjust else 'leave it out'}."

    harm = {
        "confounder": "Leaving it out mixes its effect with that of the treatment.",
        "mediator": "Holding it fixed removes the part of the effect that passes through it.",
        "collider": "Holding it fixed creates a link that is not an effect.",
    }
    return Choice(
        f"You want the whole effect of {effect}, and think of adjusting for {variable}. Suppose that this is true: "
        f"{story}",
        "What is the role of this variable, and should it be in the model?",
        answer=advice(role, is_needed),
        wrong=[
            (advice(name, adjust), harm[role] if name == role else f"{roles[name]} Draw the arrows of the story.")
            for name in roles
            for adjust in (True, False)
            if (name, adjust) != (role, is_needed)
        ],
        solution=f"{roles[role]} That is the story here. {harm[role]}",
    )


@problem("Adjusting by bands", "apply")
def adjusting_by_bands(rng: Generator) -> Number:
    treated = np.array([rng.integers(5, 8), rng.integers(2, 4), 1]) * 10
    others = np.array([rng.integers(2, 4), rng.integers(5, 8), rng.integers(9, 13)]) * 10
    base = np.array([40, 58, 76]) + rng.integers(-3, 4, 3)
    gaps = np.array([rng.integers(8, 13), rng.integers(3, 7), rng.integers(-2, 2)])
    effect = np.average(gaps, weights=treated)
    plain = np.average(base + gaps, weights=treated) - np.average(base, weights=others)
    return Number(
        "Some pupils chose to take a summer course. The table gives their number and their mean mark afterwards, and "
        "the same for the other pupils, in bands of last year's mark.",
        Table(
            {
                "Last year": ["Low", "Middle", "High"],
                "Course: pupils": treated,
                "Course: mark": base + gaps,
                "Others: pupils": others,
                "Others: mark": base,
            },
            source="Made-up data",
        ),
        "Suppose that the band is the only confounder. Estimate the mean effect of the course *on the pupils who took "
        "it*.",
        answer=effect,
        digits=1,
        unit="marks",
        wrong=[
            (plain, "That compares all the pupils at once. Those on the course were weaker before it began."),
            (gaps.mean(), "That gives each band the same weight. Most pupils on the course are in one band."),
            (np.average(gaps, weights=others), "Those weights give the effect on the pupils who did *not* take it."),
            (np.average(gaps, weights=treated + others), "Those weights give the effect on all the pupils."),
        ],
        solution=f"Within the bands, the gaps are {', '.join(num(gap, 0) for gap in gaps)} marks. Weight them by the "
        f"pupils on the course, {', '.join(map(str, treated))}: the mean is {gaps @ treated} / {treated.sum()} = "
        f"{num(effect, 1)}. The plain difference, {num(plain, 1)}, includes the selection bias.",
    )


@problem("Where do the groups overlap?", "interpret")
def where_overlap(rng: Generator) -> Choice:
    treatment = pick(rng, ["an exercise class", "a new diet", "a sleep app"])
    bands = [f"Ages {age} to {age + 10}" for age in (20, 35, 50, 65)]
    # For each kind of band: its numbers of treated and untreated people, and what follows.
    kinds = [
        (9, 9, "It has both groups, so they can be compared at the same age."),
        (20, 0, "It has many treated people, but no untreated ones to compare them with."),
        (0, 26, "It has many people, but none of them is treated."),
        (*pick(rng, [(12, 0), (0, 12)]), "It has only one group. The other group's line is an extrapolation there."),
    ]
    order = rng.permutation(4).tolist()
    chart = Chart("Age (years)", "Health score", xticks=[20, 30, 35, 45, 50, 60, 65, 75])
    ages = [
        np.concatenate([20 + 15 * k + rng.uniform(0, 10, kinds[j][g]) for k, j in enumerate(order)]) for g in (0, 1)
    ]
    for age, gain, look in zip(
        ages, (7, 0), [(ORANGE, "Treated", "triangle"), (BLUE, "Untreated", "ring")], strict=True
    ):
        chart.points(age, 85 + gain - 0.4 * age + rng.normal(0, 4, len(age)), *look)
    right = order.index(0)
    inside = [age[(age >= 20 + 15 * right) & (age <= 30 + 15 * right)] for age in ages]
    seen = "; ".join(
        f"{band}: {kinds[j][0]} treated, {kinds[j][1]} untreated" for band, j in zip(bands, order, strict=True)
    )
    return Choice(
        f"A study of {treatment} has people from four ranges of age. No lottery decided who was treated. The model "
        "`health ~ treat + age` fits two parallel lines, one for the treated and one for the untreated.",
        Plot(
            chart,
            alt=f"Health against age, in four clouds. {seen}.",
            shows={"the groups mix in one band": abs(inside[0].mean() - inside[1].mean()) < 2},
        ),
        "At which ages can you compare treated with untreated people, and rely least on these lines?",
        answer=bands[right],
        wrong=[(band, kinds[j][2]) for band, j in zip(bands, order, strict=True) if j],
        solution=f"Only at {bands[right].lower()} are there both treated and untreated people. Elsewhere the fit "
        f"extends one group's line to ages where that group has no rows. Overlap does not rule out other confounders.",
    )


@problem("Reading a placebo test", "interpret")
def reading_placebo(rng: Generator) -> Choice:
    treatment, y = pick(rng, [("a new window display", "sales"), ("a new heating control", "savings")])
    effect = rng.uniform(8, 16)
    # For each verdict: the placebo's estimate and margin as shares of the main estimate, and how it looks.
    verdicts = {
        "It finds a bias that makes the effect look too large.": (0.7, 0.3, "lies wholly above zero"),
        "It finds a bias that makes the effect look too small.": (-0.7, 0.3, "lies wholly below zero"),
        "It finds no bias, and is precise enough to see a large one.": (0, 0.22, "is narrow, and includes zero"),
        "It finds no bias, but is too noisy to see even a large one.": (
            0,
            1.4,
            "includes zero, but also the main estimate",
        ),
    }
    verdict = pick(rng, list(verdicts))
    centre, margin, look = verdicts[verdict]
    estimates = effect * np.array([1, centre + rng.uniform(-0.1, 0.1)])
    margins = effect * np.array([rng.uniform(0.25, 0.4), margin])
    table = pd.DataFrame(
        {"estimate": estimates, "lower": estimates - margins, "upper": estimates + margins},
        [f"{y}_after", f"{y}_before"],
    )
    return Choice(
        f"Some shops chose to get {treatment}. One adjusted model is fitted to two responses: the {y} in the year "
        f"after, and, for the shops with old records, in the year before. The table shows the coefficient of the "
        f"treatment in each fit, with its 95% interval.",
        Printed(table, digits=1, source="Made-up results"),
        "Suppose that any bias is alike in the two years. Call a bias large if it could explain half of the estimate "
        "for the year after. What does the placebo test say?",
        answer=verdict,
        wrong=[
            (other, f"That needs an interval for `{y}_before` that {its_look}.")
            for other, (*_, its_look) in verdicts.items()
            if other != verdict
        ],
        solution=f"The treatment cannot change the year before, so the row `{y}_before` estimates the bias alone. "
        f"Its interval {look}. The main estimate, {num(effect, 1)}, is the effect plus the bias.",
    )


@problem("How large is the selection bias?", "transfer")
def size_of_bias(rng: Generator) -> Number:
    before, lost = rng.integers(22, 31), rng.integers(15, 21)
    won, others = lost - rng.integers(2, 7), rng.integers(4, 9)
    require(won > others, "the plain comparison has the wrong sign")
    return Number(
        "A firm offers a class against back pain. Too many workers apply, so a lottery gives out the places, and every "
        f"winner takes the class. The applicants had a mean of {before} sick days in the year before. These are the "
        "means in the year after.",
        Table(
            {"Workers": ["Won the lottery", "Lost the lottery", "Did not apply"], "Sick days": [won, lost, others]},
            source="Made-up data",
        ),
        "A manager takes the winners' mean minus the mean of those who did not apply. Estimate the selection bias in "
        "that difference, with its sign.",
        answer=int(lost - others),
        digits=0,
        unit="days",
        wrong=[
            (won - others, "That is the manager's whole difference: the effect plus the bias."),
            (won - lost, "That is the effect of the class, which the lottery measures."),
            (others - lost, "The sign is reversed. Start from what the winners would have had without the class."),
            (
                before - others,
                "The applicants' past is not what they would have had this year. The losers improved too.",
            ),
        ],
        solution=f"Without the class, the winners would have had about what the losers had, {lost} days. So the "
        f"selection bias is {lost} − {others} = {lost - others} days. The effect is {won} − {lost} = "
        f"{num(won - lost, 0)}, and the two add up to the manager's {won - others}.",
    )


@problem("An experiment with chosen rows", "transfer")
def chosen_rows(rng: Generator) -> Written:
    people, treatment, stage, y, trait = pick(
        rng,
        [
            ("students", "a mentor", "reached the final year", "final mark", "ability"),
            ("new firms", "a grant", "were still open after three years", "profit", "good management"),
            ("young trees", "extra water", "survived the summer", "height", "strong roots"),
        ],
    )
    high, low = rng.integers(80, 93), rng.integers(50, 66)
    return Written(
        f"In a made-up experiment, a lottery gave {treatment} to half of 2,000 {people}. Of the treated, {high}% "
        f"{stage}, against {low}% of the controls. Among those that did, the treated have a clearly *lower* mean {y}. "
        f"The report says: “This was a randomised experiment, so the treatment lowers the {y}.”",
        "In three or four sentences, judge the claim, give another explanation, and say what the experiment does show.",
        solution="The lottery made the two whole groups alike, but these rows were chosen by something that the "
        f"treatment changed. Being kept is a collider, a result of both the treatment and {trait}. If the treatment "
        f"helped weaker {people} to stay in, they pull the treated mean down, even if it harmed none. The experiment "
        f"does show that the treatment raised the share that {stage}, by about {high - low} percentage points.",
        points=[
            "Says that the rows were chosen by a result of the treatment, so the lottery no longer protects them.",
            f"Explains that the treated group may keep weaker {people}, which lowers its mean.",
            f"Gives the comparison of all the rows as causal: {high - low} percentage points more {stage}.",
        ],
        wrong=[
            (
                "A lottery makes every comparison causal.",
                "It protects the groups that it made, not parts chosen later.",
            ),
            ("The lottery must have failed.", "Even a perfect lottery can give this pattern."),
        ],
    )
