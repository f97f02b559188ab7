"""Chapter 29. A complete analysis."""

import numpy as np
import pandas as pd

from course_lib import lm
from course_lib.figures import BLUE, GREY, ORANGE, num, pct
from course_lib.problems import Chart, Choice, Code, Generator, Number, Plot, Printed, Written, pick, problem, require


@problem("The same question, or another?", "recall")
def same_question(rng: Generator) -> Choice:
    cause, trips = pick(rng, [("snow", "buses"), ("fog", "ferries"), ("ice", "lorries")])
    kinds = {
        "It asks the same question, and can move only the interval.": (
            "cluster by week, and not by date",
            "A change of clusters leaves the fit as it is, and changes only the standard errors.",
        ),
        "It asks the same question, and can move the estimate too.": (
            "hold the day of the week fixed as well",
            "A covariate that the weather cannot change, and that is no part of it, leaves the question as it is.",
        ),
        "It asks another question, because it holds a mediator fixed.": (
            "hold the speed on the way fixed as well",
            "A mediator is something that the weather changes, and that in turn changes the delay.",
        ),
        "It asks another question, because it picks rows by the response.": (
            "leave out all the trips that were over an hour late",
            "Rows that are picked by their delay describe only the trips that went fairly well.",
        ),
    }
    right = pick(rng, list(kinds))
    return Choice(
        f"You ask how much {cause} adds to the mean delay of {trips}. Your plan holds the hour and the month fixed, "
        f"and clusters by date. A colleague wants to {kinds[right][0]}. What does that change do?",
        answer=right,
        wrong=[(kind, f"{why} That is not the change here.") for kind, (_, why) in kinds.items() if kind != right],
        solution=f"{kinds[right][1]} A sensitivity analysis keeps apart the changes that ask another question.",
    )


@problem("Rows after a join", "apply")
def rows_after_join(rng: Generator) -> Number:
    n, none, twice = 100 * rng.integers(8, 20), rng.integers(25, 70), rng.integers(6, 20)
    blank, hot = rng.integers(75, 110), rng.integers(150, 300)
    rows = n + twice
    return Number(
        f"A made-up table `sales` has {num(n, 0)} rows. For {none} of them, `weather` has no row with the same `hour`. "
        f"For {twice} others it has two rows, and for the rest it has one.",
        Code(
            """
            joined = sales.merge(weather, on="hour", how="left")
            joined["hot"] = (joined.temp > 25).astype(int)
            """
        ),
        f"In `joined`, {hot} rows have a `temp` above 25, and {blank} rows found a weather row whose `temp` is "
        f"missing. How many rows have `hot` equal to 0?",
        answer=int(rows - hot),
        digits=0,
        wrong=[
            (n - hot, "A sale that finds two weather rows appears twice."),
            (rows - hot - none, 'With `how="left"`, a sale with no weather stays, and `NaN > 25` is false.'),
            (rows - hot - blank, "A missing `temp` does not give a missing `hot`, since `NaN > 25` is false."),
            (
                rows - hot - none - blank,
                "Those are the rows known not to be hot. The code also gives 0 to the unknown.",
            ),
        ],
        solution=f"The left join keeps every sale and repeats {twice}, which gives {num(rows, 0)} rows. `NaN > 25` is "
        f"false, so all but the {hot} hot rows get 0: that is {num(rows - hot, 0)}. For {none + blank} of them the "
        'temperature is unknown. Set those aside first, and use `validate="many_to_one"` to catch the repeats.',
    )


@problem("The formula, or the rows?", "interpret")
def formula_or_rows(rng: Generator) -> Number:
    y, x, z = pick(rng, [("rent", "garden", "area"), ("pay", "course", "years"), ("price", "brand", "weight")])
    dummy, is_lost = rng.integers(0, 2, 400), rng.random(400) < 0.4
    other = rng.normal(size=400) + rng.uniform(0.4, 1) * dummy
    response = dummy * (10 + is_lost * rng.uniform(8, 20)) + 5 * other + rng.normal(0, 4, 400)
    data = {y: response, x: dummy, z: other}
    complete = {name: column[~is_lost] for name, column in data.items()}
    fits = [lm(f"{y} ~ {x}", data), lm(f"{y} ~ {x}", complete), lm(f"{y} ~ {x} + {z}", complete)]
    first, second, third = (round(fit.coef[x], 1) for fit in fits)
    require(first - 1 > second > third + 1, "both steps lower the estimate")
    order = rng.permutation(3)
    table = pd.DataFrame(
        {"formula": [fits[k].formula for k in order], "rows": [fits[k].nobs for k in order]}
        | {x: np.array([first, second, third])[order]},
        list("ABC"),
    )
    is_rows = rng.random() < 0.5
    parts = {True: first - second, False: second - third}
    changes = {True: "losing the rows", False: f"holding `{z}` fixed, on the same rows"}
    fall = first - third
    return Number(
        f"The covariate `{z}` is missing for some of 400 rows. Adding it to a model lowers the coefficient of `{x}`, "
        f"which is in the last column. One more fit uses only the complete rows.",
        Printed(table, digits=1),
        f"What percentage of the whole fall comes from {changes[is_rows]}?",
        answer=100 * parts[is_rows] / fall,
        digits=0,
        unit="%",
        wrong=[
            (100 * parts[not is_rows] / fall, f"That is the share from {changes[not is_rows]}."),
            (100 * parts[is_rows] / first, "That divides by the first estimate. Divide by the whole fall."),
            (100, "The formula and the rows both changed. Find two fits that differ in only one of them."),
        ],
        solution=f"The coefficient falls from {num(first, 1)} to {num(third, 1)}, by {num(fall, 1)}. The short formula "
        f"on the complete rows gives {num(second, 1)}. So the lost rows account for {num(parts[True], 1)}, and `{z}` "
        f"for {num(parts[False], 1)}. The share is {num(parts[is_rows], 1)} / {num(fall, 1)} = "
        f"{pct(parts[is_rows] / fall)}.",
    )


@problem("A margin that counts cancellations", "transfer")
def margin_with_cancellations(rng: Generator) -> Number:
    cancelled, target = pick(rng, [(20, 64), (20, 56), (25, 60), (30, 49), (30, 56)])
    needed = 100 * target // (100 - cancelled)
    scale, levels = rng.uniform(35, 55), np.arange(1, 201) / 2
    snow, clear = np.sort(rng.gamma(1.5, scale, 200)), np.sort(rng.gamma(1.5, scale / 4, 200))
    margin, plain, wrong_curve = snow[2 * needed - 1], snow[2 * target - 1], clear[2 * needed - 1]
    chart = Chart(
        "Margin allowed (minutes)",
        "Arrivals within it (%)",
        xlim=(0, 180),
        ylim=(0, 100),
        xticks=list(range(0, 181, 20)),
        yticks=list(range(0, 101, 10)),
    )
    chart.line(np.r_[clear, 180], np.r_[levels, 100], BLUE, "Clear", dashed=True).line(snow, levels, ORANGE, "Snow")
    readings = ", ".join(f"{level}% at {num(snow[2 * level - 1], 0)}" for level in (40, 50, 60, 70, 80, 90))
    return Number(
        "The plot shows the share of trains that arrive within a margin of their planned time. It counts only the "
        f"trains that ran. In snow, {cancelled}% of the trains are cancelled, and those miss any margin.",
        Plot(
            chart,
            alt=f"Two rising curves. The one for snow is lower, and reaches {readings} minutes.",
            shows={
                "the margin is on the chart": margin < 170,
                "the curve is steep enough to read": snow[2 * needed + 1] - snow[2 * needed - 3] < 12,
            },
        ),
        f"What margin covers {target}% of all the trains that are *due* in snow?",
        answer=margin,
        digits=0,
        tolerance=7,
        unit="minutes",
        wrong=[
            (plain, f"That covers {target}% of the trains that ran. The cancelled ones count too."),
            (wrong_curve, "That is the curve for clear weather."),
        ],
        solution=f"Only {100 - cancelled}% of the trains run, so the margin must cover {target} / {100 - cancelled} = "
        f"{needed}% of those. The curve for snow reaches {needed}% at about {num(margin, 0)} minutes.",
    )


@problem("How bad would the missing values have to be?", "transfer")
def tipping_point(rng: Generator) -> Number:
    lost, new, gain = pick(rng, [10, 20, 25, 40]), rng.integers(72, 86), rng.integers(3, 9)
    old, share = new - gain, lost / 100
    tipping = (old - (1 - share) * new) / share
    require(tipping > 10, "the answer is on the scale")
    return Number(
        "In a made-up trial, patients score their health from 0 to 100. All the patients with the old treatment "
        f"answer, with a mean of {old}. With the new one, {lost}% never answer, and the rest have a mean of {new}.",
        "What mean score among the missing patients would make the two treatments exactly equal?",
        answer=tipping,
        digits=1,
        wrong=[
            (old, "Then the new treatment would still be ahead, thanks to the patients who answered."),
            (old - gain, "That treats the missing patients as half of their group. Weight each part by its share."),
            (new - tipping, "That is how far they would lie below the patients who answered. Give the score itself."),
            (old - gain / share, f"The {100 - lost}% who answered are ahead by {gain}, and not the whole group."),
        ],
        solution=rf"Call the missing mean $m$. The groups are equal if ${1 - share:.2f} \times {new} + {share:.2f} m = "
        f"{old}$, so $m = {tipping:.1f}$. The data cannot say whether the missing patients are that ill, and a "
        "confidence interval does not allow for it. The report should give this number.",
    )


@problem("From a plot to a report", "interpret")
def plot_to_report(rng: Generator) -> Written:
    cause, trips = pick(rng, [("snow", "buses"), ("fog", "ferries"), ("ice", "trains")])
    planned, margin = rng.integers(14, 25), rng.integers(3, 6)
    names = ["As planned", "Nothing fixed", "Route fixed too", "Late start fixed"]
    estimates = np.array([planned, planned + rng.integers(1, 4), planned - rng.integers(1, 3), rng.integers(3, 6)])
    margins, rows = np.array([margin, margin + 1, margin, 1]), [4, 3, 2, 1]
    low, high = estimates - margins, estimates + margins
    chart = Chart(
        "Extra delay (minutes)",
        "",
        xlim=(0, 35),
        ylim=(0.5, 4.7),
        xticks=list(range(0, 36, 5)),
        yticks=dict(zip(rows, names, strict=True)),
    )
    chart.segments(low, rows, high, rows, GREY).points(estimates, rows)
    seen = "; ".join(f"{name}, {b} ({a} to {c})" for name, a, b, c in zip(names, low, estimates, high, strict=True))
    return Written(
        f"A company asks how much later its {trips} arrive in {cause}. The plot shows four estimates with 95% "
        f"intervals. The last model holds fixed how late each trip started, and has by far the highest $R^2$. All four "
        f"leave out the cancelled trips, which are much more common in {cause}.",
        Plot(
            chart,
            alt=f"Four estimates with intervals, in minutes: {seen}.",
            shows={"the last lies apart": high[3] < low[:3].min()},
            source="Made-up results",
        ),
        "Write the start of the report, in four sentences. Say what you do with the last model, and why.",
        solution=f"In {cause}, {trips} arrive about {planned} minutes later on average (95% interval: {low[0]} to "
        f"{high[0]}). Other reasonable models give {estimates[2]} to {estimates[1]} minutes. We do not use the "
        f"{estimates[3]} minutes that remain with the start held fixed, since a late start is one way in which {cause} "
        "causes delay. These numbers leave out the cancelled trips, so they probably understate the time that is lost.",
        points=[
            f"Starts with the planned estimate, about {planned} minutes, and its interval.",
            f"Says that the other models of the same question give about {estimates[2]} to {estimates[1]} minutes.",
            "Sets the last model apart, because a late start is a mediator.",
            "Says that the result is only for the trips that were not cancelled.",
        ],
        wrong=[
            ("Report the last model, which fits best.", "No score can tell you which question a model answers."),
            (f"The answer is between {estimates[3]} and {estimates[1]} minutes.", "That range mixes two questions."),
        ],
    )
