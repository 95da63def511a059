"""Fits of least norm, with more terms than points, against the pseudoinverse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.estimators import growing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.ols import Ols
from lsqlab.linalg.interpolation import interpolants
from tests.selection import brute


@pytest.mark.parametrize("repeated", [False, True])
def test_a_sweep_scores_the_pseudoinverse(repeated):
    keys, matrix, y = brute.table_of(1, 30, 24)
    if repeated:  # then no model passes through every point
        matrix[1] = matrix[0]
    keys["data"] |= dict(zip(keys["x"], matrix.T[1:])) | {"later": np.arange(30) // 10}
    result = lsqlab.sweep(test="later > 0", weights="w", max_b=25, **keys)
    table, w = result.tables["sweep"], keys["data"]["w"]
    roots = np.sqrt(w[:10])
    fits = [np.linalg.pinv(matrix[:10, :b] * roots[:, None], 1e-13) @ (y[:10] * roots) for b in range(1, 26)]
    errors = [np.average((y[10:] - matrix[10:, : len(each)] @ each) ** 2, weights=w[10:]) for each in fits]
    assert_allclose(table["test_mse"], errors, rtol=1e-7)
    assert any("passes through all 10 points" in note for note in result.notes) != repeated
    if not repeated:
        assert not table["train_mse"][9:].any()
        assert np.isnan([table[name][9:] for name in ("loocv", "gcv", "kfold", "aic", "bic")]).all()


def test_the_curves_of_a_basis_are_of_least_norm():
    tables = lsqlab.sweep(n=8, basis="legendre", max_b=40, sizes=[5, 9, 40]).tables
    curves, points, columns = tables["curves"], tables["points"], np.polynomial.legendre.legvander
    for b in (5, 9, 40):
        own = curves["b"] == b
        expected = (
            columns(curves["x"][own], b - 1) @ np.linalg.pinv(columns(points["x"], b - 1)) @ points["y"]
        )
        assert_allclose(curves["predicted"][own], expected, rtol=1e-7, atol=1e-8)


def test_one_factorisation_gives_every_size():
    rng = np.random.default_rng(0)
    matrices, y, new, sizes = (
        rng.normal(size=(3, 20, 6)),
        rng.normal(size=(3, 6)),
        rng.normal(size=(20, 4)),
        np.array([7, 8, 13, 20]),
    )
    matrices[2, :8, 1] = matrices[2, :8, 0]
    found = interpolants(matrices, sizes)
    expected = np.array(
        [[new[:b].T @ np.linalg.pinv(a[:b].T) @ each for b in sizes] for a, each in zip(matrices, y)]
    )
    assert found.sound.tolist() == [[True] * 4, [True] * 4, [False, False, True, True]]
    assert_allclose(found.predict(y, new)[found.sound], expected[found.sound], rtol=1e-10)


@pytest.mark.parametrize("redrawn", [False, True])
@pytest.mark.parametrize("model", [{"predictors": 15}, {"basis": "legendre"}, {"basis": "gaussian"}])
@pytest.mark.parametrize("condition", [1e9, 30.0])
def test_the_path_equals_a_fit_for_each_size(model, redrawn, condition, monkeypatch):
    monkeypatch.setattr("lsqlab.linalg.interpolation._CONDITION", condition)
    keys = model | {"n": 5, "max_b": 16, "reps": 6, "resample_x": redrawn, "noise": "heteroscedastic"}
    fast = lsqlab.biasvar(**keys).tables["decomposition"]
    monkeypatch.setattr(growing, "steps", Estimator.path)
    if redrawn:
        monkeypatch.setattr(Ols, "solver", Ols.looped)
    for name, column in lsqlab.biasvar(**keys).tables["decomposition"].items():
        if column.dtype.kind == "f" and name != "df_mcse":
            assert_allclose(fast[name], column, rtol=1e-5, atol=1e-9, err_msg=name)


def test_the_error_falls_again_as_theory_says():
    """With no signal, the risk is σ²·n/(p − n − 1). Hastie, Montanari, Rosset and Tibshirani (2022)."""
    terms = [f"x{j}" for j in range(1, 41)]
    keys = {
        "predictors": 40,
        "terms": terms,
        "n": 10,
        "truth": [0],
        "sigma": 1,
        "max_b": 40,
        "sizes": [20, 30, 40],
    }
    table = lsqlab.biasvar(resample_x=True, reps=300, **keys).tables["decomposition"]
    assert np.all(np.abs(table["total"] - 1 - 10 / (table["b"] - 11)) < 4 * table["total_mcse"])


@pytest.mark.parametrize("most", [10, 20])
def test_a_files_repeated_rows_get_the_shortest_fit_at_every_size(most):
    rng, n, reps = np.random.default_rng(0), 12, 300
    inputs = rng.normal(size=(n, 19))
    data = {f"x{j}": column for j, column in enumerate(inputs.T)}
    keys = {"x": list(data), "truth": "x0", "sigma": 0.5, "resample_x": True, "reps": reps}
    result = lsqlab.biasvar(data=data | {"y": np.zeros(n)}, max_b=most, **keys)
    table = result.tables["decomposition"]
    assert table["b"].tolist() == list(range(1, most + 1))
    assert not any("gave no fit" in note for note in result.notes)
    design, errors = np.c_[np.ones(n), inputs][:, :most], []
    for rows in rng.integers(0, n, (2000, n)):
        beta = np.linalg.pinv(design[rows], rcond=1e-10) @ (inputs[rows, 0] + rng.normal(0, 0.5, n))
        errors.append(np.mean((design @ beta - inputs[:, 0]) ** 2) + 0.25)
    # The median of the repetitions is within four standard errors of the median's rank, 1/2.
    assert abs(np.mean(np.array(errors) < table["median_total"][-1]) - 0.5) < 4 * 0.5 / reps**0.5
