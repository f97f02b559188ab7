"""The solutions give R's figures, and the numbers that the model answers quote."""

import numpy as np
import pandas as pd
import pytest
from assignments import notebooks
from assignments.answers import answers

from course_lib import datasets, h2o_server


def solved(name, *grade_ids):
    cells = notebooks.cells(name)
    return notebooks.run(*(cells[grade_id] for grade_id in ("setup", *notebooks.questions(name), *grade_ids)))


def test_equal_weights_give_the_line_of_the_book():
    wine = datasets.wine()
    line = solved("01-wine")["weighted_line"](wine["AGST"], wine["Price"], np.ones(25))
    assert np.round(line, 4).tolist() == [-3.4178, 0.6351]


def test_the_wine_model_answer_quotes_what_the_notebook_prints(capsys):
    solved("01-wine", "try-descend", "try-forecasts", "given-lines")
    printed = capsys.readouterr().out
    for number in ("0.497", "0.430", "0.456"):
        assert number in printed and number in notebooks.cells("01-wine")["written-weights"]


def test_interactions_cost_17_parameters_and_lower_the_rmse_unless_stones_are_few():
    notebook = solved("02-interactions", "try-rmse")
    stones, compare_rmse = notebook["diamonds"], notebook["compare_rmse"]
    assert notebook["count_parameters"]([7, 5, 8]) == (19, 17)
    assert np.round(compare_rmse(stones, stones), 2).tolist() == [1156.65, 1033.05]
    additive, interactions = compare_rmse(notebook["first_half"].iloc[:150], notebook["second_half"])
    assert additive < interactions
    predicted = notebook["lm"]("price ~ carat * (color + cut + clarity)", stones).predict(stones)
    assert f"{(predicted < 0).mean():.0%} of all stones" in notebooks.cells("02-interactions")["written-interactions"]


@pytest.mark.parametrize(
    ("knots", "rmse"),
    [([0.2, 0.5, 1, 5.01], 1083.38), ([0.3, 0.5, 1, 1.7], 1099.47), ([0.2, 0.35, 0.53, 0.9, 1.13, 5.01], 1071.39)],
)
def test_the_spline_built_by_hand_and_ns_give_the_rmse_of_r(knots, rmse):
    notebook = solved("03-splines")
    stones = notebook["diamonds"]
    dummies = pd.get_dummies(stones[["color", "cut", "clarity"]], drop_first=True, dtype=float)
    X = np.column_stack([np.ones(len(stones)), notebook["restricted_basis"](stones["carat"], knots), dummies])
    assert round(np.sqrt(np.linalg.lstsq(X, stones["price"])[1][0] / len(X)), 2) == rmse
    assert round(notebook["spline_rmse"](stones, knots), 2) == rmse
    assert str(rmse) in notebooks.cells("03-splines")["written-knots"]


def test_the_gamma_model_is_a_third_of_a_per_cent_too_low():
    gamma, logged = solved("04-gamma-bias")["relative_biases"](datasets.diamonds())
    assert round(100 * gamma, 3) == -0.335
    assert logged < gamma


def test_only_the_models_with_exposure_find_the_simulated_truth():
    notebook = solved("05-claims", "given-models", "try-irls")
    truth, models = notebook["TRUTH"], notebook["models"]
    right, naive = models["Poisson, offset"], models["Poisson, no exposure"]
    assert ((right.coef - truth).abs() < 2 * right.se).all()
    assert ((naive.coef - truth).abs() < 2 * naive.se).to_dict() == {"Intercept": False, "young": False, "city": True}
    assert models["logistic, offset"].coef["young"] > right.coef["young"]
    by_hand = notebook["cloglog_irls"](notebook["design"], notebook["any_claim"], notebook["years"], 8)
    assert ((by_hand - truth).abs() < 2 * right.se).all()


def test_an_n_by_n_matrix_is_not_built_for_the_whole_portfolio(capsys):
    [answer] = [one for one in answers("05-claims")["cloglog_irls"] if one.label == "irls_with_a_diagonal_matrix"]
    notebook = solved("05-claims", "given-models", "try-irls")
    assert "after step 8" in capsys.readouterr().out
    notebooks.run(answer.source, notebooks.cells("05-claims")["try-irls"], namespace=notebook)
    assert "n by n matrix" in capsys.readouterr().out


def test_h2o_agrees_with_us_once_relevelled_and_is_not_started_by_a_program(capsys):
    notebook = solved("06-big-data", "given-h2o", "given-h2o-table", "try-relevel")
    assert "recorded from an earlier run" in capsys.readouterr().out
    assert (notebook["moved"] - notebook["ours"].coef).abs().max(skipna=False) < 1e-5


def test_the_recorded_coefficients_are_those_of_a_real_h2o():
    if reason := h2o_server.missing():
        pytest.skip(reason)
    notebook = solved("06-big-data", "given-h2o", "given-h2o-table")
    pd.testing.assert_frame_equal(notebook["fit_in_h2o"](), notebook["h2o_table"], check_like=True, atol=1e-5)
