"""Chapter 22's numbers, as its own cells compute them, against statsmodels."""

import numpy as np
import pytest
from analysis.chapters import run
from pytest import approx
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm


@pytest.fixture(scope="module")
def page():
    names = "F chance island_first species_first dropped difference gaps change p_ratio alarms holm sharper with_sex"
    return run(22, *names.split())


@pytest.fixture(scope="module")
def peer(page):
    return lambda terms: ols(f"mass ~ {terms}", page.penguins).fit()


def test_f_by_hand_and_by_shuffling(page, peer):
    assert approx(peer("island").fvalue) == page.F
    assert page.chance[0] == approx(ols("y ~ island", page.penguins.assign(y=page.shuffled[:, 0])).fit().fvalue)
    assert page.chance.mean() == approx(1, abs=0.05)
    assert page.chance.max() < page.F / 5


@pytest.mark.parametrize(
    ("table", "models"),
    [
        ("island_first", ["1", "island", "island + species"]),
        ("species_first", ["1", "species", "island + species"]),
        ("lines", ["flipper", "flipper + species", "flipper * species"]),
        ("with_sex", ["flipper + species + sex", "flipper * species + sex"]),
    ],
)
def test_analyses_of_variance(page, peer, table, models):
    ours, theirs = getattr(page, table), anova_lm(*map(peer, models))
    assert ours.deviance.to_numpy() == approx(theirs.ssr.to_numpy())
    assert ours.statistic.to_numpy()[1:] == approx(theirs.F.to_numpy()[1:])
    assert ours.p.iloc[-1] == approx(theirs["Pr(>F)"].iloc[-1], rel=1e-6, abs=0)


def test_the_island_adds_nothing_to_the_species(page, peer):
    terms, both = ["species", "island"], peer("species + island")
    assert page.dropped.statistic[terms].to_numpy() == approx(anova_lm(both, typ=2).F[terms].to_numpy())
    theirs = both.t_test_pairwise("island").result_frame
    columns = ["coef", "std err", "Conf. Int. Low", "Conf. Int. Upp."]
    assert page.gaps[["estimate", "se", "lower", "upper"]].to_numpy() == approx(theirs[columns].to_numpy())
    assert [page.difference, page.se] == approx(list(theirs[columns[:2]].iloc[2]))


def test_likelihoods(page, peer):
    theirs = [peer(formula.split("~")[1]) for formula in page.scores.index]
    assert list(page.scores.loglik) == approx([fit.llf for fit in theirs])
    # statsmodels does not count σ as a parameter; R and the chapter do.
    for column in ["by hand", "fit.aic"]:
        assert list(page.scores[column]) == approx([fit.aic + 2 for fit in theirs])
    assert (page.ratio, page.p_ratio) == approx(theirs[3].compare_lr_test(theirs[2])[:2])


def test_a_useless_column_gains_about_one(page):
    assert page.change == approx(-page.extra, rel=0.1, abs=0.3)


def test_the_twelve_tests_give_one_finding_that_the_correction_removes(page):
    fits = [ols(f"{measure} ~ island", page.adelie).fit() for measure in page.measures]
    theirs = np.concatenate([fit.t_test_pairwise("island").result_frame["P>|t|"] for fit in fits])
    assert page.found.to_numpy() == approx(theirs)
    assert page.all_tests(page.Y) == approx(theirs)
    assert list(page.found.index[page.found < 0.05]) == [("flipper", "Torgersen − Biscoe")]
    assert page.holm.min() == approx(12 * theirs.min())
    assert page.corrected[-1] < 0.05 < 0.3 < page.alarms[-1]


def test_the_test_and_aic_disagree_in_the_practice_problem(page):
    assert page.with_sex.p.iloc[1] > 0.05
    assert 0 < page.small.aic - page.large.aic < 2


def test_gentoos_and_adelies_of_one_size_are_mostly_of_opposite_sexes(page):
    overlap = page.penguins[page.penguins.flipper.between(203, 210)]
    males = (overlap.sex == "male").groupby(overlap.species).mean()
    assert males.Gentoo < 0.2 and males.Adelie > 0.8


def test_sex_and_year_sharpen_the_finding_about_flippers(page):
    theirs = ols("flipper ~ island + sex + C(year)", page.adelie).fit().pvalues[page.a]
    assert page.sharper == approx(theirs)
    assert page.sharper < page.found.min() / 5
