"""Chapter 24's numbers, as its own cells compute them, against statsmodels."""

import numpy as np
import pytest
from analysis.chapters import run
from pytest import approx
from statsmodels.formula.api import ols
from statsmodels.stats.outliers_influence import variance_inflation_factor


@pytest.fixture(scope="module")
def page():
    names = "slopes misses by_refit rows own_slope inflation twin_rows report dc marked"
    return run(24, *names.split())


@pytest.fixture(scope="module")
def peer(page):
    return ols(page.fit.formula, page.crime).fit()


def test_the_measures_by_hand_and_from_the_library(page, peer):
    theirs = peer.get_influence()
    for expected, *ours in [
        (theirs.hat_matrix_diag, page.h, page.rows.leverage),
        (theirs.resid_studentized_internal, page.r, page.rows.standardized),
        (theirs.resid_studentized_external, page.t),
        (theirs.resid_press, page.misses["left out"]),
        (theirs.cooks_distance[0], page.D, page.rows.cooks_distance),
        (theirs.params_not_obsi[:, 1], page.slopes),
    ]:
        for values in ours:
            assert values.to_numpy() == approx(np.asarray(expected))
    assert page.by_refit == approx(page.D.DC)


def test_the_finding_survives_the_loss_of_any_row_but_dc(page):
    assert [name for name, refit in page.refits.items() if refit.p_values.hs_grad > 0.05] == ["DC"]


def test_dc_passes_the_outlier_test(page, peer):
    assert page.t.abs().idxmax() == "DC"
    assert peer.outlier_test()["bonf(p)"].DC > 0.05


def test_the_added_variable_slope_and_the_inflation(page, peer):
    assert page.own_slope == approx(peer.params.hs_grad)
    for column, data in [("with DC", page.crime), ("without", page.crime.drop("DC"))]:
        design = ols(page.fit.formula, data).exog
        assert list(page.inflation[column]) == approx([variance_inflation_factor(design, j) for j in (1, 2, 3)])


def test_a_twin_masks_dc(page):
    theirs = ols(page.fit.formula, page.twins).fit().get_influence().cooks_distance[0]
    distance = page.twin_rows.cooks_distance
    assert distance.to_numpy() == approx(np.asarray(theirs))
    assert distance.DC < distance.Mississippi < 0.5


def test_only_the_first_of_the_four_analyses_finds_a_link(page):
    fits = [
        ols(f"{response} ~ hs_grad + poverty + single", data).fit()
        for response in ["murder", "np.log(murder)"]
        for data in [page.crime, page.crime.drop("DC")]
    ]
    theirs = [[fit.params.hs_grad, *fit.conf_int().loc["hs_grad"]] for fit in fits]
    assert page.report[["estimate", "lower", "upper"]].to_numpy() == approx(np.array(theirs))
    assert list(page.report.p < 0.05) == [True, False, False, False]


def test_the_practice_problem(page):
    theirs = ols("murder ~ hs_grad", page.crime).fit().get_influence().summary_frame().loc["DC"]
    assert [page.dc.leverage, page.dc.standardized] == approx([theirs.hat_diag, theirs.standard_resid])


def test_the_quiz_plot_has_the_rows_that_its_answers_describe(page):
    largest = page.marked.abs().idxmax()
    assert [largest.standardized, largest.leverage, largest.cooks_distance] == ["A", "B", "C"]


def test_cooks_distance_bounds_the_move_of_a_coefficient(page):
    assert ((page.slopes - page.fit.coef.hs_grad).abs() / page.fit.se.hs_grad <= np.sqrt(page.p * page.D)).all()


def test_dc_still_moves_the_log_model_and_downwards(page):
    assert page.logged.coef.hs_grad < page.logged_states.coef.hs_grad - 0.9 * page.logged.se.hs_grad
