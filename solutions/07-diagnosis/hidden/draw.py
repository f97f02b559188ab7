"""The simulated field trials of 07-diagnosis. docs/diagnosis.md describes them, and how they were calibrated."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr

SETS = 60
FARMS, PLOTS, UPCOMING = 50, 8, 40
READINGS = ["x1", "x2", "x3", "x4", "x5", "x6"]
LEVELS = {"soil": ["clay", "loam", "sand"], "variety": ["early", "late", "main"]}
# The variance of each part of the mean, in units of the noise's, and the farms' share of the noise.
LINE, CURVE, INTERACTION, FARM_SHARE = 0.5, 0.45, 0.45, 0.6
# What a reading that is made after the harvest holds until then.
NOT_YET_READ = 50.0
GRID = np.linspace(0, 100, 201)


def draw(rng):
    """The table, its truth, and that truth in words."""
    truth = draw_truth(rng)
    while True:
        clean = harvested(truth, rng)
        if facts := clear_facts(truth, clean):
            break
    truth |= facts
    if column := truth["miscoded"]:
        rows = np.sort(rng.choice(len(clean), rng.randint(4, 7), replace=False))
        wrong = (10 * clean.loc[rows, column]).round(1) if column == "harvest" else rng.choice([-999.0, 999.0])
        clean.loc[rows, column] = wrong
        truth["miscoded_rows"] = rows.tolist()
    return pd.concat([clean, plots(truth, rng, UPCOMING, FARMS + 1)], ignore_index=True), truth, in_words(truth)


def draw_truth(rng):
    """Every trial hides five things: useless readings, one fault of the noise, and three of the other four."""

    def pick(choices):
        return choices[rng.randint(len(choices))]

    absent = pick(["curve", "interaction", "miscoded", "leak"])
    order = [READINGS[at] for at in rng.permutation(6)]
    leak = None if absent == "leak" else order.pop()
    useless = [order.pop() for _ in range(pick([1, 2]))]
    sigma, has_clusters = rng.uniform(3, 7), pick([False, True])
    return {
        "sigma": sigma,
        "intercept": rng.uniform(100, 130),
        "effect": sigma * rng.uniform(-0.5, 2),
        "slopes": {name: pick([-1, 1]) * sigma * LINE**0.5 * rng.uniform(0.9, 1.3) / GRID.std() for name in order},
        "shifts": {name: (sigma * rng.uniform(0.5, 0.9) * rng.permutation([-1, 0, 1])).tolist() for name in LEVELS},
        "curve": None if absent == "curve" else order[0],
        "bend": [pick([-1, 1]), rng.uniform(-2.5, 2.5)],
        "interaction": None if absent == "interaction" else [order[1], pick(list(LEVELS))],
        "tilts": rng.permutation([-1, 0, 1]).tolist(),
        "miscoded": None if absent == "miscoded" else pick(["harvest", order[2]]),
        "leak": leak,
        "useless": sorted(useless),
        # A useless reading that goes with a useful one, and so looks useful on its own.
        "twins": [useless[0], pick(order)],
        "clusters": has_clusters,
        "unequal": None if has_clusters else pick(list(LEVELS)),
        "spreads": rng.permutation([1, 1, 2.5]).tolist(),
        "fresh": int(rng.randint(2**31)),
    }


def plots(truth, rng, n, first_farm):
    """Plots as they are known before the harvest."""
    z = dict(zip(READINGS, rng.normal(size=(6, n)), strict=True))
    twin, useful = truth["twins"]
    z[twin] = 0.6 * z[useful] + 0.8 * z[twin]
    farm = np.arange(n) // PLOTS
    table = {
        "farm": [f"F{first_farm + each:02}" for each in farm],
        "treated": (rng.permutation(farm[-1] + 1) % 2)[farm],
        **{name: np.array(levels)[rng.randint(3, size=n)] for name, levels in LEVELS.items()},
        **{name: np.round(100 * ndtr(z[name]), 1) for name in READINGS},
    }
    return pd.DataFrame(table | ({truth["leak"]: NOT_YET_READ} if truth["leak"] else {}))


def by_level(rows, name, values):
    return np.array(values)[np.searchsorted(LEVELS[name], rows[name].to_numpy(str))]


def bend(truth, x):
    """From a parabola to a curve that levels off, less its best straight line."""
    sign, skew = truth["bend"]

    def raw(at):
        return (at / 100 - 0.5) ** 2 * np.exp(skew * at / 300)

    line = np.polyfit(GRID, raw(GRID), 1)
    return sign * (raw(x) - np.polyval(line, x)) / np.std(raw(GRID) - np.polyval(line, GRID))


def parts(truth, rows):
    """The terms of the true mean."""
    found = {name: slope * (rows[name].to_numpy() - 50) for name, slope in truth["slopes"].items()}
    found |= {name: by_level(rows, name, shifts) for name, shifts in truth["shifts"].items()}
    found["treated"] = truth["effect"] * rows["treated"].to_numpy()
    if truth["curve"]:
        found["curve"] = truth["sigma"] * CURVE**0.5 * bend(truth, rows[truth["curve"]].to_numpy())
    if truth["interaction"]:
        reading, category = truth["interaction"]
        found["interaction"] = by_level(rows, category, tilts(truth)) * (rows[reading].to_numpy() - 50)
    return found


def tilts(truth):
    return truth["sigma"] * INTERACTION**0.5 * np.array(truth["tilts"]) / np.std(truth["tilts"]) / GRID.std()


def spreads(truth):
    return truth["sigma"] * np.array(truth["spreads"]) / np.sqrt(np.mean(np.square(truth["spreads"])))


def mean(truth, rows):
    return truth["intercept"] + sum(parts(truth, rows).values())


def spread(truth, rows):
    """The standard deviation of each plot's harvest around its mean."""
    return by_level(rows, truth["unequal"], spreads(truth)) if truth["unequal"] else np.full(len(rows), truth["sigma"])


def harvested(truth, rng):
    rows, share = plots(truth, rng, FARMS * PLOTS, 1), FARM_SHARE * truth["clusters"]
    noise = share**0.5 * rng.normal(size=FARMS).repeat(PLOTS) + (1 - share) ** 0.5 * rng.normal(size=len(rows))
    harvest = mean(truth, rows) + spread(truth, rows) * noise
    if truth["leak"]:
        z = 0.92 * (harvest - harvest.mean()) / harvest.std() + 0.39 * rng.normal(size=len(rows))
        rows[truth["leak"]] = np.round(100 * ndtr(z), 1)
    return rows.assign(harvest=harvest.round(1))


def clear_facts(truth, rows):
    """What the right model makes of this sample, or None if chance has made the sample misleading."""
    n, y, sd = len(rows), rows["harvest"].to_numpy(), spread(truth, rows)
    x = {name: rows[name].to_numpy()[:, None] / 50 - 1 for name in READINGS if name != truth["leak"]}
    dummies = {name: by_level(rows, name, np.eye(3)[:, 1:]) for name in LEVELS}
    terms = {name: x[name] for name in x} | {(name, "curve"): x[name] ** [2, 3] for name in x}
    terms |= {(name, category): x[name] * dummies[category] for name in x for category in LEVELS}
    real = [*truth["slopes"], (truth["curve"], "curve"), tuple(truth["interaction"] or ())]
    X = np.column_stack([rows["treated"], np.ones(n), *dummies.values(), *(terms[t] for t in real if t in terms)])
    solver = np.linalg.solve(X.T @ X, X.T)
    residuals = y - X @ (solver @ y)
    df = n - X.shape[1]

    # The fit is as good as usual, and the residuals show the noise as it is.
    if np.mean((y - residuals - mean(truth, rows)) ** 2) > 0.06 * truth["sigma"] ** 2:
        return None
    for name in LEVELS:
        for level in by_level(rows, name, np.eye(3, dtype=bool)).T:
            if not 0.87 < np.sqrt(np.sum(residuals[level] ** 2) / np.sum(sd[level] ** 2)) < 1.1:
                return None
    between = PLOTS * residuals.reshape(FARMS, PLOTS).mean(axis=1).var() / residuals.var()
    if not truth["clusters"] and between > 1.15:
        return None

    # No term that is not there looks as if it were.
    for term in (term for term in terms if term not in real):
        new = terms[term] - X @ (solver @ terms[term])
        gain, k = residuals @ new @ np.linalg.solve(new.T @ new, new.T @ residuals), new.shape[1]
        p = fdtrc(k, df - k, gain / k / ((residuals @ residuals - gain) / (df - k)))
        if p < (0.15 if term in x else 0.02):
            return None

    # The effect is estimated as well as usual, with or without weights, and its standard errors agree.
    def true_se(a):
        share, farms = FARM_SHARE * truth["clusters"], (a * sd).reshape(FARMS, PLOTS).sum(axis=1)
        return float(np.sqrt(share * farms @ farms + (1 - share) * np.sum((a * sd) ** 2)))

    plain, weighted = solver[0], np.linalg.solve(X.T / sd**2 @ X, X.T / sd**2)[0]
    se, estimate = true_se(plain), float(plain @ y)
    clustered = np.linalg.norm((plain * residuals).reshape(FARMS, PLOTS).sum(axis=1))
    if (
        not 0.85 < clustered / se < 1.12
        or max(abs(estimate - truth["effect"]), abs(estimate - weighted @ y)) > 1.5 * se
    ):
        return None
    return {"estimate": estimate, "se": se, "weighted_se": true_se(weighted)}


def in_words(truth):
    def each_level(name, values):
        return ", ".join(f"{level} {value:.2f}" for level, value in zip(LEVELS[name], values, strict=True))

    lines = dict.fromkeys(
        ["Miscoded", "Leak", "Curve", "Interaction", "Useless", "Unequal variance", "Clusters"], "none"
    )
    if column := truth["miscoded"]:
        how = "ten times too large" if column == "harvest" else "a code of 999 or -999"
        lines["Miscoded"] = f"`{column}` is {how} in {len(truth['miscoded_rows'])} rows"
    if truth["leak"]:
        lines["Leak"] = f"`{truth['leak']}` follows the harvest, and is 50 in all upcoming plots"
    if truth["curve"]:
        lines["Curve"] = f"`{truth['curve']}` bends {'up, like a U' if truth['bend'][0] > 0 else 'down, like an arch'}"
    if truth["interaction"]:
        reading, category = truth["interaction"]
        slopes = each_level(category, truth["slopes"][reading] + tilts(truth))
        lines["Interaction"] = f"the slope of `{reading}` depends on `{category}`: {slopes}"
    lines["Useless"] = ", ".join(f"`{name}`" for name in truth["useless"])
    if name := truth["unequal"]:
        lines["Unequal variance"] = f"the noise's SD depends on `{name}`: {each_level(name, spreads(truth))} kg"
    if truth["clusters"]:
        lines["Clusters"] = f"farms make up {FARM_SHARE:.0%} of the noise's variance"
    lines["Noise"] = f"SD {truth['sigma']:.1f} kg"
    lines["Fertiliser"] = (
        f"adds {truth['effect']:.1f} kg; the right model estimates {truth['estimate']:.1f} ± {1.96 * truth['se']:.1f}"
    )
    return "\n".join(f"- **{kind}:** {line}" for kind, line in lines.items())
