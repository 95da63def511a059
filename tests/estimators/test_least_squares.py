import mpmath as mp
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.stats.outliers_influence import variance_inflation_factor

import lsqlab
from lsqlab.streams import random_folds
from tests.oracles import polynomial_mse, sample

XS = ["x0", "x1", "x2"]
HARD_X = {
    "hundreds": lambda rng: rng.uniform(100, 500, 60),
    "years": lambda rng: np.arange(1961.0, 2021),
    "skewed": lambda rng: rng.lognormal(0, 2.5, 60),
    "clustered": lambda rng: np.repeat([0.0, 1, 50], 20) + rng.normal(0, 1e-3, 60),
    "far": lambda rng: 1.7e9 + rng.uniform(0, 100, 60),
    "one outlier": lambda rng: np.r_[rng.uniform(0, 1, 59), 1e6],
}


@pytest.mark.parametrize("kind", HARD_X)
@pytest.mark.parametrize("basis", ["polynomial", "legendre"])
def test_training_mse_matches_exact_arithmetic(kind, basis):
    rng = np.random.default_rng(1)
    x, y = HARD_X[kind](rng), 1e4 + rng.normal(size=60)
    result = lsqlab.sweep(data={"x": x, "y": y}, max_b=25, basis=basis)
    assert_allclose(result.tables["sweep"]["train_mse"], polynomial_mse(x, y, 25), rtol=1e-10)
    assert result.summary["train_mse_never_rose"]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("covariance", ["classical", "hc3"])
@pytest.mark.parametrize("constant", [True, False])
def test_fit_matches_statsmodels(weights, covariance, constant):
    data, new = sample(2), sample(3, n=6)
    terms = ["x0", *["1"] * constant, "x1", "x2"]
    design, new_design = (
        np.column_stack([each.get(term, each["y"] * 0 + 1) for term in terms]) for each in (data, new)
    )
    w = data["w"] if weights else np.ones(40)
    peer = sm.WLS(data["y"], design, w).fit(
        cov_type="HC3" if covariance == "hc3" else "nonrobust", use_t=True
    )
    result = lsqlab.fit(
        data=data, terms=terms, weights=weights, covariance=covariance, predict=new, level=0.9
    )
    low, high = peer.conf_int(0.1).T
    for name, value in zip(
        ("estimate", "se", "t", "p", "ci_low", "ci_high"),
        (peer.params, peer.bse, peer.tvalues, peer.pvalues, low, high),
    ):
        assert_allclose(result.tables["coefficients"][name], value, rtol=1e-9)
    summary = [
        result.summary[name] for name in ("residual_sd", "r_squared", "adjusted_r_squared", "f", "f_p")
    ]
    assert_allclose(
        summary, [peer.scale**0.5, peer.rsquared, peer.rsquared_adj, peer.fvalue, peer.f_pvalue], rtol=1e-9
    )
    frame = peer.get_prediction(new_design, weights=new["w"] if weights else np.ones(6)).summary_frame(0.1)
    for name, column in zip(
        ("predicted", "se", "ci_low", "ci_high", "pi_low", "pi_high"), frame, strict=True
    ):
        if name.startswith("pi") and covariance == "hc3" and not weights:  # nobody gave a new row's noise
            assert np.isnan(result.tables["predictions"][name]).all()
        else:
            assert_allclose(result.tables["predictions"][name], frame[column], rtol=1e-9)


@pytest.mark.parametrize("experiment", [lsqlab.fit, lsqlab.hat])
@pytest.mark.parametrize("weights", [None, "w"])
def test_influence_matches_statsmodels(experiment, weights):
    data = sample(4)
    root = np.sqrt(data["w"] if weights else np.ones(40))
    design = sm.add_constant(np.column_stack([data[name] for name in XS]))
    peer = sm.OLS(data["y"] * root, design * root[:, None]).fit().get_influence()
    points = experiment(data=data, x=XS, weights=weights).tables["points"]
    expected = {
        "leverage": peer.hat_matrix_diag,
        "studentized": peer.resid_studentized_external,
        "cooks_distance": peer.cooks_distance[0],
        "dffits": peer.dffits[0],
        "loo_residual": peer.resid_press / root,
    } | {f"dfbetas_{term}": column for term, column in zip(["1", *XS], peer.dfbetas.T)}
    for name, values in expected.items():
        assert_allclose(points[name], values, rtol=1e-8)


def test_variance_inflation_names_the_nearly_dependent_terms():
    data = sample(5)
    data["x2"] = data["x0"] + 0.01 * data["x2"]
    design = sm.add_constant(np.column_stack([data[name] for name in XS]))
    result = lsqlab.fit(data=data, x=XS)
    assert_allclose(
        result.tables["coefficients"]["vif"][1:],
        [variance_inflation_factor(design, j) for j in (1, 2, 3)],
        rtol=1e-8,
    )
    assert "above 10), and so hard to tell apart: x0, x2." in result.views[0].caption


@pytest.mark.parametrize("weights", [None, "w"])
def test_sweep_matches_refitting(weights):
    data = sample(6, n=33)
    x, y, w = data["x0"], data["y"], data["w"] if weights else np.ones(33)
    table = lsqlab.sweep(data=data, x="x0", weights=weights, max_b=6, folds=4).tables["sweep"]

    def held_out(groups, b):
        fits = (np.polyfit(np.delete(x, g), np.delete(y, g), b - 1, w=np.delete(w, g) ** 0.5) for g in groups)
        return sum(w[g] @ (y[g] - np.polyval(fit, x[g])) ** 2 for g, fit in zip(groups, fits)) / w.sum()

    for b in range(1, 7):
        peer = sm.WLS(y, np.vander(x, b), w).fit()
        expected = {
            "loocv": held_out(np.arange(33)[:, None], b),
            "kfold": held_out(random_folds(11, 33, 4), b),
            "gcv": peer.ssr / 33 / (1 - b / 33) ** 2,
            "aic": peer.aic + 2,  # R also counts the noise variance
            "bic": peer.bic + np.log(33),
        }
        assert_allclose([table[name][b - 1] for name in expected], list(expected.values()), rtol=1e-9)


def test_test_mse_is_the_integral_over_the_domain():
    result = lsqlab.sweep(truth="sin(2*x)", domain=[0, 3], max_b=6)
    curve = np.polyfit(result.tables["points"]["x"], result.tables["points"]["y"], 5)
    integral = mp.quad(lambda x: (np.polyval(curve, float(x)) - mp.sin(2 * x)) ** 2, [0, 3]) / 3
    assert_allclose(result.tables["sweep"]["test_mse"][-1], float(integral) + 0.09, rtol=1e-9)


def test_many_blocks_match_one_solve_and_any_number_of_workers():
    data = sample(7, n=300_000, columns=1)
    root, design = np.sqrt(data["w"]), np.vander(data["x0"], 5)
    q = np.linalg.qr(design * root[:, None])[0]
    residual, leverage = data["y"] * root - q @ (q.T @ (data["y"] * root)), np.sum(q**2, axis=1)
    one, two = (
        lsqlab.sweep(data=data, x="x0", weights="w", max_b=5, workers=k).tables["sweep"] for k in (1, 3)
    )
    assert_allclose(one["loocv"][-1], np.sum((residual / (1 - leverage)) ** 2) / data["w"].sum(), rtol=1e-11)
    for name in one:
        assert_array_equal(one[name], two[name])
    hat = lsqlab.hat(data=data, x="x0", weights="w", b=5)
    assert_allclose(hat.tables["points"]["leverage"], leverage, rtol=1e-9)
    assert (hat.summary["rank"], hat.summary["eigenvalues_one"]) == (5, 5)
    assert 0 < hat.summary["idempotence_error"] < 1e-13
    assert "matrix" not in hat.tables


@pytest.mark.parametrize("kind", HARD_X)
@pytest.mark.parametrize("weights", [None, "w"])
def test_rare_x_among_many_are_found(kind, weights):
    rng = np.random.default_rng(2)
    x, y, counts = HARD_X[kind](rng), rng.normal(size=60), np.where(np.arange(60) % 7, 1, 5000)
    rows = rng.permutation(np.repeat(np.arange(60), counts))
    many = {"x": x[rows], "y": y[rows], "w": 1 / counts[rows]}
    found = lsqlab.sweep(data=many, weights=weights, max_b=25).tables["sweep"]["train_mse"] * len(rows)
    assert_allclose(found, polynomial_mse(x, y, 25, None if weights else counts) * 60, rtol=1e-10)


def test_hat_matrix_and_condition_number():
    data = sample(8, n=12)
    design, w = np.vander(data["x0"], 3), data["w"]
    result = lsqlab.hat(data=data, x="x0", b=3, weights="w")
    matrix = np.column_stack(list(result.tables["matrix"].values())[1:])
    assert_allclose(matrix, design @ np.linalg.solve(design.T * w @ design, design.T * w), atol=1e-12)
    assert_allclose(
        result.summary["condition_number"], np.linalg.cond(design * w[:, None] ** 0.5), rtol=1e-10
    )


def test_rank_stops_with_the_distinct_x():
    data = {"x": np.repeat([1.0, 2, 4, 7, 9], 2), "y": sample(9, n=10)["y"]}
    table = lsqlab.sweep(data=data, max_b=9).tables["sweep"]
    assert_array_equal(table["rank"], [1, 2, 3, 4, 5, 5, 5, 5, 5])
    assert_allclose(table["train_mse"][4:], np.var(data["y"].reshape(5, 2), axis=1).mean(), rtol=1e-12)
    assert lsqlab.sweep(data=data).config["max_b"] == 5


def test_interpolation_is_undefined_and_never_best():
    result = lsqlab.sweep(n=8, max_b=8)
    table = result.tables["sweep"]
    assert table["train_mse"][-1] == 0
    assert all(np.isnan(table[name][-1]) for name in ("noise_variance", "loocv", "gcv", "aic", "bic"))
    assert all(result.summary[f"best_b{end}"] < 8 for end in ("", "_gcv", "_aic", "_bic", "_kfold"))
    assert any("loocv" in note and "leverage 1" in note for note in result.notes)


def test_noiseless_data_choose_the_true_size():
    result = lsqlab.sweep(sigma=0)
    assert result.summary["best_b"] == result.summary["best_b_gcv"] == 5
    assert result.summary["train_mse_never_rose"]


def test_dummies_that_sum_to_the_constant():
    data = sample(10) | {"a": np.arange(40) % 2, "b": 1 - np.arange(40) % 2}
    data["x0"] *= 1e3
    result = lsqlab.fit(data=data, x=["a", "b", "x0"], predict={"a": [1, 1], "b": [0, 1], "x0": [0, 0]})
    table, design = result.tables["coefficients"], np.c_[np.ones(40), data["a"], data["b"], data["x0"]]
    assert_allclose(table["estimate"], np.linalg.pinv(design) @ data["y"], rtol=1e-9)
    assert_array_equal(np.isnan(table["se"]), [True, True, True, False])
    assert_allclose(table["se"][3], sm.OLS(data["y"], design[:, 1:]).fit().bse[2], rtol=1e-10)
    assert_allclose(result.tables["points"]["leverage"].sum(), 3)
    assert any("dependent: constant, a, b." in note for note in result.notes)
    predictions = result.tables["predictions"]
    assert_allclose(predictions["predicted"], np.cumsum(table["estimate"])[1:3], rtol=1e-10)
    assert_array_equal(np.isnan(predictions["ci_low"]), [False, True])


@pytest.mark.parametrize("origin", [0.0, 100.0, 2000.0])
def test_short_rank_polynomial_has_minimum_norm(origin):
    x, y = origin + np.array([1.0, 2, 4, 7, 9]), np.array([3.0, -1, 4, 1, 5])
    with mp.workdps(120):
        design = mp.matrix([[mp.mpf(value) ** k for k in range(8)] for value in x])
        exact = design.T * mp.lu_solve(design * design.T, mp.matrix(y))
    found = lsqlab.fit(data={"x": x, "y": y}, b=8).tables["coefficients"]["estimate"]
    assert_allclose(found, [float(value) for value in exact], rtol=1e-7)


@pytest.mark.parametrize("origin", [0.0, 1e9])
def test_a_column_in_other_units_is_dependent_whatever_its_origin(origin):
    data = sample(11)
    data["x0"] += origin
    data["x2"] = 1.8 * data["x0"] + 32
    table = lsqlab.fit(data=data, x=XS).tables["coefficients"]
    assert_array_equal(np.isnan(table["se"])[1:], [True, False, True])


def test_minimum_norm_is_unmoved_by_a_large_constant():
    data = {
        "a": 2**19 + np.array([3, -5, 1, 2]) / 8,
        "b": 2**24 + np.array([135.0, 136, 128, 127]),
        "y": [1, 3, 2, 7],
    }
    table = lsqlab.fit(data=data, terms="1, a, b, b + a/2").tables["coefficients"]
    _, first, second, third = table["estimate"]
    assert_allclose(first / 2 + second, third, rtol=1e-12)  # orthogonal to the dependence
    assert np.isfinite(table["se"]).tolist() == [True, False, False, False]


def test_a_dummy_for_one_row_has_leverage_one():
    result = lsqlab.hat(data=sample(12) | {"only": np.arange(40) == 7}, x=["x0", "only"])
    points = result.tables["points"]
    assert points["leverage"][7] == 1
    assert_array_equal(np.flatnonzero(np.isnan(points["cooks_distance"])), [7])
    assert result.tables["influential"]["row"][0] == 8
    assert any("cooks_distance" in note and "leverage 1" in note for note in result.notes)


@given(
    seed=st.integers(0, 1000),
    basis=st.sampled_from(["polynomial", "chebyshev", "fourier", "gaussian", "bspline", "natural_spline"]),
    x_unit=st.sampled_from([1e-30, 1e-3, 7.0, 1e25]),
    y_unit=st.sampled_from([-1e-20, 3.0, 1e40]),
    origin=st.floats(-1e3, 1e3),
)
def test_units_origin_and_row_order_change_nothing(seed, basis, x_unit, y_unit, origin):
    data, order = sample(seed), np.random.default_rng(seed).permutation(40)
    moved = {"x0": (data["x0"][order] + origin) * x_unit, "y": (data["y"][order] + origin) * y_unit}
    first, second = (
        lsqlab.hat(data=each, x="x0", basis=basis, b=6).tables["points"] for each in (data, moved)
    )
    assert_allclose(second["leverage"], first["leverage"][order], atol=1e-9)
    assert_allclose(second["residual"] / y_unit, first["residual"][order], atol=1e-8)
    first, second = (lsqlab.sweep(data=each, x="x0", basis=basis, max_b=6).summary for each in (data, moved))
    assert (first["best_b"], first["best_b_aic"]) == (second["best_b"], second["best_b_aic"])


@given(seed=st.integers(0, 1000), kind=st.sampled_from([np.int8, np.uint8, np.int64]))
def test_integer_inputs_and_zero_weights(seed, kind):
    rng = np.random.default_rng(seed)
    whole = {"x": rng.permutation(100)[:30], "y": rng.integers(0, 100, 30), "w": np.arange(30) % 4}
    kept = {name: values[whole["w"] > 0].astype(float) for name, values in whole.items()}
    narrow = {name: values.astype(kind) for name, values in whole.items()}
    first, second = (lsqlab.fit(data=each, terms="1, x, x**3", weights="w") for each in (narrow, kept))
    assert first.summary == second.summary
    assert_array_equal(first.tables["coefficients"]["se"], second.tables["coefficients"]["se"])


def test_the_hat_matrix_of_an_ill_conditioned_design_keeps_its_rank():
    summary = lsqlab.hat(terms="1, x, x + 1e-10*x**2").summary
    assert (summary["rank"], summary["eigenvalues_one"]) == (3, 3)


@pytest.mark.parametrize("n", [50, 30_000])
def test_an_exact_fit_keeps_a_constant_that_its_curve_needs(n):
    x = 1.7e9 + 2 * (np.arange(n) % 50)
    assert_allclose(lsqlab.fit(x=x, y=1 + 2 * x).tables["coefficients"]["estimate"], [1, 2], rtol=1e-4)
    small = x - 1.7e9
    assert lsqlab.fit(x=small, y=0.1 * small, b=3).tables["coefficients"]["estimate"][[0, 2]].tolist() == [
        0,
        0,
    ]
