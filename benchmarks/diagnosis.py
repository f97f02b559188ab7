"""Calibrate 07-diagnosis: who earns which points, over many data sets. docs/diagnosis.md has the figures.

    python benchmarks/diagnosis.py [--seeds 400] [--first 0]

Each seed is another course's, and gives one data set. The analysts see only the table, as a student does. They are
judged by the assignment's own hidden checks. They fit with NumPy, for speed.
"""

import argparse
import io
import json
import runpy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from course_lib.checks import Check, CheckFailed
from course_lib.own_data import Edition

HIDDEN = Path(__file__).parents[1] / "solutions" / "07-diagnosis" / "hidden"
SCORING = runpy.run_path(str(HIDDEN / "scoring.py"))
READINGS, LEVELS = SCORING["trial"].READINGS, SCORING["trial"].LEVELS
PAIRS = [(reading, category) for reading in READINGS for category in LEVELS]
QUESTIONS: dict[str, tuple[int, Callable[[Check, Any], None]]] = {
    "faults": (2, lambda check, truth: SCORING["findings"](check, truth, "miscoded", "leak")),
    "shape": (2, lambda check, truth: SCORING["findings"](check, truth, "curve", "interaction", "useless")),
    "predict": (3, SCORING["predictions"]),
    "noise": (1, lambda check, truth: SCORING["findings"](check, truth, "unequal", "clusters")),
    "plot_interval": (2, SCORING["plot_intervals"]),
    "effect_interval": (2, SCORING["effect_interval"]),
}
KINDS = ("miscoded", "leak", "curve", "interaction", "unequal", "clusters")


def spline(u: np.ndarray) -> np.ndarray:
    """The three curved columns of a natural spline with five knots."""
    cubes = [(np.maximum(u - k, 0) ** 3 - np.maximum(u - 1, 0) ** 3) / (1 - k) for k in (-1, -0.5, 0, 0.5)]
    return np.column_stack([each - cubes[-1] for each in cubes[:-1]])


BASES = {
    "square": lambda u: u[:, None] ** [2],
    "cubic": lambda u: u[:, None] ** [2, 3],
    "spline": spline,
    "hinges": lambda u: np.maximum(u[:, None] - [-0.5, 0, 0.5], 0),
}


class Plots:
    """A table, as arrays."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.x = {name: table[name].to_numpy() / 50 - 1 for name in READINGS}
        self.levels = {name: table[name].to_numpy(str)[:, None] == levels for name, levels in LEVELS.items()}
        self.treated, self.farm = table["treated"].to_numpy(), pd.factorize(table["farm"])[0]
        self.y = table["harvest"].to_numpy() if "harvest" in table else np.empty(0)


@dataclass(frozen=True)
class Model:
    lines: tuple[str, ...]
    curves: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    basis: str = "cubic"

    def matrix(self, rows: Plots) -> np.ndarray:
        x, dummies = rows.x, {name: each[:, 1:] for name, each in rows.levels.items()}
        columns = [rows.treated, np.ones(len(rows.treated)), *dummies.values(), *(x[name] for name in self.lines)]
        columns += [BASES[self.basis](x[name]) for name in self.curves]
        columns += [x[a][:, None] * (dummies[b] if b in dummies else x[b][:, None]) for a, b in self.pairs]
        return np.column_stack(columns)


class Fit:
    def __init__(self, model: Model, rows: Plots, weights: Any = 1.0) -> None:
        self.model, self.rows, self.X = model, rows, model.matrix(rows)
        weighted = self.X.T * weights
        self.solver = np.linalg.solve(weighted @ self.X, weighted)
        self.beta = self.solver @ rows.y
        self.e = rows.y - self.X @ self.beta
        self.n, self.df, self.sse = len(self.e), len(self.e) - len(self.beta), self.e @ self.e

    def predict(self, new: pd.DataFrame) -> np.ndarray:
        return self.model.matrix(Plots(new)) @ self.beta


# Whether the larger of two fits is the better.
def by_test(level: float) -> Callable[[Fit, Fit], bool]:
    def is_better(small: Fit, large: Fit) -> bool:
        k = small.df - large.df
        return bool(stats.f.sf((small.sse - large.sse) / k / (large.sse / large.df), k, large.df) < level)

    return is_better


def by_bic(small: Fit, large: Fit) -> bool:
    return bool(small.n * np.log(small.sse / large.sse) > (small.df - large.df) * np.log(small.n))


def by_folds(small: Fit, large: Fit) -> bool:
    """Five folds of whole farms. A term must cut the held-out MSE by 4%."""

    def error(fit: Fit) -> float:
        X, y, folds = fit.X, fit.rows.y, [fit.rows.farm % 5 == fold for fold in range(5)]
        return sum(np.sum((y[f] - X[f] @ np.linalg.solve(X[~f].T @ X[~f], X[~f].T @ y[~f])) ** 2) for f in folds)

    return error(large) < 0.96 * error(small)


@dataclass(frozen=True)
class Style:
    is_better: Callable[[Fit, Fit], bool]
    basis: str
    # Of the effect's interval: "always clustered", "as found", "bootstrap" or "weighted".
    errors: str
    # What becomes of miscoded values: "drop" the rows, or "mend" them.
    cleaning: str = "drop"
    # What the final model keeps that it does not need: "", "lines" or "curves".
    keeps: str = ""
    # Whether a prediction interval is from the residuals' quantiles, and not their SD.
    quantiles: bool = False


CAREFUL = {
    "F tests at 0.1%, a cubic, always clustered": Style(by_test(0.001), "cubic", "always clustered"),
    "F tests at 1%, a parabola, values mended": Style(by_test(0.01), "square", "as found", cleaning="mend"),
    "BIC, hinges, weighted least squares": Style(by_bic, "hinges", "weighted"),
    "Cross-validation, a spline, bootstrap": Style(by_folds, "spline", "bootstrap", keeps="lines"),
    "Cautious: a cubic in every reading, quantiles": Style(
        by_test(0.001), "cubic", "as found", keeps="curves", quantiles=True
    ),
}


def find(past: pd.DataFrame, upcoming: pd.DataFrame, style: Style) -> dict[str, Any]:
    """A careful analysis, up to its findings."""
    found: dict[str, Any] = {
        "miscoded": next((name for name in ("harvest", *READINGS) if impossible(past, name).any()), None),
        "leak": next((name for name in READINGS if upcoming[name].nunique() == 1), None),
    }
    rows = Plots(cleaned(past, found["miscoded"], style.cleaning))
    fit = Fit(Model(tuple(name for name in READINGS if name != found["leak"]), basis=style.basis), rows)
    while True:
        model = fit.model
        larger = [replace(model, curves=(name,)) for name in model.lines if not model.curves]
        larger += [replace(model, pairs=(pair,)) for pair in PAIRS if pair[0] in model.lines and not model.pairs]
        best = min((Fit(each, rows) for each in larger), key=lambda each: each.sse / each.df, default=None)
        if not best or not style.is_better(fit, best):
            break
        fit = best
    found |= {"curve": next(iter(model.curves), None), "interaction": next(iter(model.pairs), None), "useless": []}
    while True:
        model = fit.model
        plain = [name for name in model.lines if name not in (found["curve"], *(found["interaction"] or ()))]
        smaller = {name: Fit(replace(model, lines=without(model.lines, [name])), rows) for name in plain}
        weakest = min(smaller, key=lambda name: smaller[name].sse, default=None)
        if not weakest or style.is_better(smaller[weakest], fit):
            break
        fit = smaller[weakest]
        found["useless"].append(weakest)
    spreads = {name: [fit.e[level].std() for level in rows.levels[name].T] for name in LEVELS}
    found["unequal"] = next((name for name, each in spreads.items() if max(each) > 1.6 * min(each)), None)
    found["clusters"] = stats.f_oneway(*(fit.e[rows.farm == farm] for farm in set(rows.farm))).pvalue < 0.001
    return found


def without(names: Iterable[str], others: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in others)


def impossible(past: pd.DataFrame, name: str) -> pd.Series:
    return ~past[name].between(0, 300 if name == "harvest" else 100)


def cleaned(past: pd.DataFrame, name: str | None, how: str) -> pd.DataFrame:
    if not name:
        return past
    wrong = impossible(past, name)
    right = past[name] / 10 if name == "harvest" else past[name].median()
    return past[~wrong] if how == "drop" else past.assign(**{name: past[name].mask(wrong, right)})


def answers(past: pd.DataFrame, found: dict[str, Any], style: Style, model: Model | None = None) -> dict[str, Any]:
    """The six functions of somebody who believes these findings."""
    rows = Plots(cleaned(past, found["miscoded"], style.cleaning))
    lines = without(READINGS, [found["leak"], *(() if style.keeps else found["useless"])])
    curves = lines if style.keeps == "curves" else tuple(filter(None, [found["curve"]]))
    model = model or Model(lines, curves, tuple(filter(None, [found["interaction"]])), style.basis)
    fit = Fit(model, rows)

    def groups(plots: Plots) -> np.ndarray:
        return plots.levels[found["unequal"]] if found["unequal"] else np.ones((len(plots.treated), 1), dtype=bool)

    sds = np.array([fit.e[each].std() for each in groups(rows).T]) * np.sqrt(fit.n / fit.df)
    ends = np.outer(sds, [-2, 2])
    if style.quantiles:
        ends = np.array([np.quantile(fit.e[each], [0.025, 0.975]) for each in groups(rows).T])
    if style.errors == "weighted":
        fit = Fit(model, rows, 1 / (groups(rows) @ sds) ** 2)

    if style.errors == "bootstrap":
        rng, farms = np.random.RandomState(0), rows.farm.max() + 1
        counts = (rng.multinomial(farms, np.ones(farms) / farms)[rows.farm] for _ in range(200))
        se = np.std([np.linalg.solve(fit.X.T * w @ fit.X, fit.X.T * w @ rows.y)[0] for w in counts])
    elif found["clusters"] or style.errors == "always clustered":
        se = np.linalg.norm(np.bincount(rows.farm, fit.solver[0] * fit.e)) * np.sqrt(50 / 49 * fit.n / fit.df)
    else:
        se = np.linalg.norm(fit.solver[0] * (groups(rows) @ sds))
    return dict.fromkeys(["faults", "shape", "noise"], lambda: found) | {
        "predict": fit.predict,
        "plot_interval": lambda new: tuple(fit.predict(new) + (groups(Plots(new)) @ ends).T),
        "effect_interval": lambda: (fit.beta[0] - 2 * se, fit.beta[0] + 2 * se),
    }


def hints(functions: dict[str, Any], truth: Any) -> dict[str, str]:
    """For each question, the hint, or "" if it passes."""
    found = dict.fromkeys(QUESTIONS, "")
    for name, (_, judge) in QUESTIONS.items():
        try:
            judge(Check(functions[name], name, (), 0, 0), truth)
        except CheckFailed as failure:
            found[name] = str(failure)
    return found


def data_set(seed: int) -> tuple[pd.DataFrame, pd.DataFrame, Any]:
    drawn = Edition("07-diagnosis", (HIDDEN / "draw.py").read_bytes(), 10**15 + seed).of(seed)
    table = pd.read_csv(io.StringIO(drawn.table))
    return table.dropna(), table[table["harvest"].isna()], json.loads(drawn.truth)


def trial(seeds: Iterable[int]) -> tuple[dict[str, list[dict[str, str]]], pd.DataFrame]:
    """Each analyst's hints on each data set, and how hard each set is to predict."""
    results, hardness = defaultdict(list), []
    usual, nothing = Style(by_bic, "cubic", "as found"), dict.fromkeys(KINDS) | {"useless": []}
    friends_past, *rest = data_set(-1)
    friend = find(friends_past, rest[0], usual)
    for seed in seeds:
        past, upcoming, truth = data_set(seed)
        analysts = {name: answers(past, find(past, upcoming, style), style) for name, style in CAREFUL.items()}
        found = find(past, upcoming, usual)
        tidy, lines = nothing | {key: found[key] for key in KINDS[:2]}, without(READINGS, [found["leak"]])
        analysts["Plain additive model"] = answers(past, nothing, usual)
        analysts["Additive, on the cleaned table"] = answers(past, tidy, usual)
        for name, findings, kept in (("Everything", nothing, READINGS), ("Everything, cleaned", tidy, lines)):
            pairs = [(a, b) for a in kept for b in (*LEVELS, *kept) if b in LEVELS or a < b]
            model = Model(tuple(kept), tuple(kept), tuple(pairs), "spline")
            # Five rows with one wrong value cannot carry a spline of their own.
            model = replace(model, curves=without(kept, [None if findings is tidy else truth["miscoded"]]))
            analysts[name] = answers(past, findings, usual, model)
        analysts["A friend's notebook, on my data"] = answers(past, friend, usual)
        analysts["A friend's fitted numbers"] = answers(friends_past, friend, usual)
        for kind in (kind for kind in KINDS if truth[kind]):
            analysts[f"Careful, but for: {kind}"] = answers(past, found | {kind: None}, usual)
        for name, functions in analysts.items():
            results[name].append(hints(functions, truth))
        friends_past, friend = past, found

        new = SCORING["fresh_plots"](truth)
        ratios = {
            name: SCORING["rmse_ratio"](truth, SCORING["trial"].mean(truth, new) - analysts[name]["predict"](new))
            for name in (*CAREFUL, "Additive, on the cleaned table", "Everything, cleaned")
        }
        lacks = next(kind for kind in KINDS if not truth[kind])
        hardness.append({"hides": f"{'clusters' if truth['clusters'] else 'unequal'}, no {lacks}", **ratios})
    return results, pd.DataFrame(hardness)


def shares(results: dict[str, list[dict[str, str]]]) -> pd.DataFrame:
    """The percentage of the data sets on which each analyst passes each question, and their mean points."""
    rows = {}
    for name, found in results.items():
        passed = pd.DataFrame(found) == ""
        points = passed.mean() @ pd.Series({question: each[0] for question, each in QUESTIONS.items()})
        rows[name] = {"sets": len(found), **(100 * passed.mean()), "all": 100 * passed.all(axis=1).mean()}
        rows[name]["points"] = points
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    with threadpool_limits(1):
        results, hardness = trial(range(options.first, options.first + options.seeds))
    print(shares(results).round(1).to_string(), "\n\nRMSE over the truth's")
    print(hardness.describe().loc[["min", "50%", "max"]].T.round(3).to_string())
    print(hardness.groupby("hides").median().T.round(3).to_string(), "\n\nHints")
    for name, found in results.items():
        if name in CAREFUL or name.startswith("Careful"):
            counts = Counter(f"{question}: {hint}" for each in found for question, hint in each.items() if hint)
            print(name, *(f"{count:5} {hint}" for hint, count in counts.most_common()), sep="\n")


if __name__ == "__main__":
    main()
