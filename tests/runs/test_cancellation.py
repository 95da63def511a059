"""Columns that are what is left when larger numbers cancel."""

import copy

import numpy as np
import pytest

import lsqlab
from lsqlab.runs.compare import compare


def moved(result, table, column, row, by):
    other = copy.deepcopy(result)
    other.tables[table][column][row] += by
    return [each.column for each in compare(other, result)]


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("differences", "bias_difference"),
        ("differences", "bias_difference_mcse"),
        ("differences", "mse_difference"),
        ("prediction_differences", "prediction_mse_difference_mcse"),
    ],
)
def test_two_estimators_that_agree_to_rounding(table, column):
    result = lsqlab.montecarlo(estimators="ols, ridge(penalty=0)", reps=20)
    assert moved(result, table, column, 0, 1e-16) == []
    assert moved(result, table, column, 0, 1e-10) == [column]


def test_a_small_bias_beside_a_huge_variance():
    result = lsqlab.ridge(b=20)
    bias2, variance = (result.tables["path"][f"coefficient_{name}"] for name in ("bias2", "variance"))
    row = np.argmin(np.abs(np.log(bias2 + 1e-300) - np.log(3e-11)))
    rounding = 2 * np.sqrt(bias2[row]) * 1e-14 * np.sqrt(variance[row])
    assert moved(result, "path", "coefficient_bias2", row, rounding) == []
    assert moved(result, "path", "coefficient_bias2", -1, 1e-4 * bias2[-1]) == ["coefficient_bias2"]


def test_repetitions_that_agree_to_rounding():
    result = lsqlab.montecarlo(estimators="ridge(penalty=1)", sigma=0, reps=20)
    error = result.tables["prediction"]["coefficient_mse"][0]
    assert moved(result, "prediction", "coefficient_mse_mcse", 0, 1e-15 * error) == []
    assert moved(result, "prediction", "coefficient_mse_mcse", 0, 1e-10 * error) == ["coefficient_mse_mcse"]
