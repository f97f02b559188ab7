"""The hidden checks of 07-diagnosis. A hint names the kind of thing that was missed, and never a column."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

trial = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("draw.py"))))

FRESH_ROWS = 2400
# An RMSE over that of the truth: for the predictions, and for the centres of the prediction intervals.
MOST_RMSE, MOST_RMSE_OF_CENTRES = 1.06, 1.5
# An interval's width over the right one.
NARROWEST, WIDEST = 0.7, 1.4
# How far the centre of the effect's interval may lie from the right model's estimate, in standard errors.
MOST_SHIFT = 2

KINDS = {
    "miscoded": "a column with miscoded values",
    "leak": "a leak",
    "curve": "a curve",
    "interaction": "an interaction",
    "unequal": "unequal variance",
    "clusters": "clusters",
}


def findings(check, truth, *kinds):
    got, hints = check.call(), []
    for kind in kinds:
        mine, right = named(got[kind]), named(truth[kind])
        if kind == "useless":
            # A leak is of no use either, so it may be listed or not.
            mine -= {truth["leak"]}
            hints += ["You missed a useless reading."] * bool(right - mine)
            hints += ["You call a reading useless that matters."] * bool(mine - right)
        elif mine and right and mine != right:
            hints.append(f"Your data have {KINDS[kind]}, but not where you say.")
        elif mine != right:
            hints.append(f"You missed {KINDS[kind]}." if right else f"You report {KINDS[kind]}, but there is none.")
    check.that(not hints, " ".join(hints))


def named(answer):
    """None, True, a column or some columns, as a set."""
    values = [answer] if answer is None or np.isscalar(answer) else answer
    return {str(each).strip().lower() for each in values if each}


def fresh_plots(truth):
    return trial.plots(truth, np.random.RandomState(truth["fresh"]), FRESH_ROWS, 101)


def rmse_ratio(truth, miss):
    """The noise of fresh plots is averaged out, so that luck plays no part."""
    return np.sqrt(1 + np.mean(miss**2) / truth["sigma"] ** 2)


def predictions(check, truth):
    new = fresh_plots(truth)
    got = np.asarray(check.call(new), dtype=float).ravel()
    check.that(got.shape == (len(new),) and np.isfinite(got).all(), "Return one finite number for each row of `new`.")
    miss = trial.mean(truth, new) - got
    if rmse_ratio(truth, miss) <= MOST_RMSE:
        return
    if truth["leak"]:
        moved = np.asarray(check.call(new.assign(**{truth["leak"]: 80.0})), dtype=float).ravel()
        check.that(np.allclose(got, moved), "Your model uses a leak: a reading that is not known before the harvest.")
    parts = {name: part - part.mean() for name, part in trial.parts(truth, new).items()}
    shares = np.linalg.lstsq(np.column_stack(list(parts.values())), miss - miss.mean())[0]
    lost = {
        name
        for (name, part), share in zip(parts.items(), shares, strict=True)
        if share > 0.5 and share**2 * part.var() > 0.05 * truth["sigma"] ** 2
    }
    is_pulled = truth["miscoded"] == "harvest" and miss.mean() < -0.5 * truth["sigma"]
    check.that(not is_pulled, "Miscoded values pull your fit away from the other rows.")
    hints = [f"Your model misses {KINDS[kind]}." for kind in ("curve", "interaction") if kind in lost]
    hints += ["A column with miscoded values is not cleaned, or is left out."] * (truth["miscoded"] in lost)
    hints += ["Your model leaves out a column that matters."] * bool(lost - {"curve", "interaction", truth["miscoded"]})
    if rmse_ratio(truth, miss - miss.mean()) <= MOST_RMSE:
        hints = ["Your predictions follow the harvests, but are all too high or all too low."]
    unclear = "Your predictions are too noisy, and no one missing term explains it. Compare models by cross-validation."
    check.that(False, " ".join(hints) or unclear)


def plot_intervals(check, truth):
    """An interval is right if it is as wide as the errors of its own centre, in each soil and each variety."""
    new = fresh_plots(truth)
    lower, upper = (np.asarray(each, dtype=float).ravel() for each in check.call(new))
    check.that(
        lower.shape == upper.shape == (len(new),) and np.isfinite(upper - lower).all(),
        "Return a finite lower and upper end for each row of `new`.",
    )
    miss = trial.mean(truth, new) - (lower + upper) / 2
    check.that(
        rmse_ratio(truth, miss) <= MOST_RMSE_OF_CENTRES,
        "The intervals are centred far from the harvests. Mend the model behind them before their width.",
    )
    variance = trial.spread(truth, new) ** 2 + miss**2
    groups = [(new[name] == level).to_numpy() for name, levels in trial.LEVELS.items() for level in levels]
    widths = np.array([np.sqrt(np.mean((upper - lower)[g] ** 2) / variance[g].mean()) / 3.92 for g in groups])
    narrow, wide = widths.min() < NARROWEST, widths.max() > WIDEST
    if truth["unequal"] and (narrow or wide):
        check.that(
            widths.max() < 1.6 * widths.min(),
            "Your intervals miss unequal variance: they are too wide for some plots, or too narrow for others.",
        )
    check.that(not narrow, "The intervals are too narrow. They must hold single plots, on farms that are new.")
    check.that(not wide, "The intervals are too wide for 95%.")


def effect_interval(check, truth):
    lower, upper = np.ravel(np.asarray(check.call(), dtype=float))
    se = (upper - lower) / 3.92
    check.that(
        abs((lower + upper) / 2 - truth["estimate"]) <= MOST_SHIFT * truth["se"],
        "The interval is in the wrong place: its centre is far from the right model's estimate for `treated`.",
    )
    check.that(
        se >= NARROWEST * min(truth["se"], truth["weighted_se"]),
        "The interval is too narrow." + " A 95% interval must allow for the clusters in your data." * truth["clusters"],
    )
    check.that(
        se <= WIDEST * truth["se"],
        "The interval is wider than the right model's 95% confidence interval for the effect.",
    )
