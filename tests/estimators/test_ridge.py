import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

import lsqlab
from tests.oracles import demo_stream, sample


def problem(seed, n, columns):
    data, names = sample(seed, n, columns), [f"x{j}" for j in range(columns)]
    return data, names, np.column_stack([data[name] for name in names])


@pytest.mark.parametrize(("n", "columns"), [(40, 5), (12, 30)])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("standardize", [False, True])
def test_matches_scikit_learn(n, columns, weights, standardize):
    data, names, design = problem(1, n, columns)
    new, _, new_design = problem(2, 3, columns)
    w = data["w"] if weights else np.ones(n)
    scale = np.sqrt(np.diag(np.cov(design.T, aweights=w, bias=True))) if standardize else 1.0
    peer = Ridge(alpha=3.5, solver="svd").fit(design / scale, data["y"], w)
    result = lsqlab.ridge(
        data=data, x=names, weights=weights, penalty=3.5, standardize=standardize, predict=new
    )
    assert_allclose(
        result.tables["coefficients"]["estimate"], np.r_[peer.intercept_, peer.coef_ / scale], rtol=1e-8
    )
    assert_allclose(result.tables["points"]["fitted"], peer.predict(design / scale), rtol=1e-8)
    assert_allclose(result.tables["predictions"]["predicted"], peer.predict(new_design / scale), rtol=1e-8)
    errors = [
        data["y"][i]
        - Ridge(alpha=3.5).fit(design[rest] / scale, data["y"][rest], w[rest]).predict(design[[i]] / scale)[0]
        for i, rest in enumerate(~np.eye(n, dtype=bool))
    ]
    assert_allclose(result.summary["loocv"], np.average(np.square(errors), weights=w), rtol=1e-8)


@pytest.mark.parametrize(("n", "columns"), [(40, 5), (12, 30)])
def test_matches_ridge_cv(n, columns):
    data, names, design = problem(3, n, columns)
    penalties = np.geomspace(1e-2, 1e4, 20)
    peer = RidgeCV(alphas=penalties, store_cv_results=True).fit(design, data["y"])
    result = lsqlab.ridge(data=data, x=names, penalties=penalties, standardize=False)
    assert result.summary["penalty"] == peer.alpha_
    assert_allclose(result.tables["path"]["loocv"], peer.cv_results_.mean(axis=0), rtol=1e-8)


def test_without_a_constant_nothing_is_centred():
    data, names, design = problem(4, 30, 3)
    result = lsqlab.ridge(data=data, terms=names, penalty=2.0)
    mapping = np.linalg.solve(design.T @ design + 2 * np.diag(design.var(axis=0)), design.T)
    assert_allclose(result.tables["coefficients"]["estimate"], mapping @ data["y"], rtol=1e-10)
    assert_allclose(result.summary["df"], np.trace(design @ mapping), rtol=1e-10)
    assert_allclose(
        result.tables["coefficients"]["se"] ** 2,
        result.summary["noise_variance"] * np.sum(mapping**2, axis=1),
    )


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("penalty", [1e-6, 1.0, 1e8])
def test_columns_of_very_different_sizes(penalty, standardize):
    x, y = np.linspace(100, 500, 20), sample(5, 20)["y"]
    with mp.workdps(100):
        design = mp.matrix([[mp.mpf(value) ** k for k in range(9)] for value in x])
        scales = [np.var(x**k) if standardize else 1 for k in range(1, 9)]
        exact = mp.lu_solve(design.T * design + penalty * mp.diag([0, *scales]), design.T * mp.matrix(y))
        fitted = [float(value) for value in design * exact]
    result = lsqlab.ridge(data={"x": x, "y": y}, b=9, penalty=penalty, standardize=standardize)
    assert_allclose(result.tables["points"]["fitted"], fitted, rtol=1e-8)
    assert_allclose(result.tables["coefficients"]["estimate"], [float(value) for value in exact], rtol=1e-6)


def test_more_powers_than_points():
    x, y, at = np.linspace(-1, 2, 8), sample(7, 8)["y"], [0.123, 2.2]
    with mp.workdps(100):
        design, new = (
            mp.matrix([[mp.mpf(value) ** k for k in range(14)] for value in each]) for each in (x, at)
        )
        penalty = 0.01 * mp.diag([0, *(np.var(x**k) for k in range(1, 14))])
        expected = new * mp.lu_solve(design.T * design + penalty, design.T * mp.matrix(y))
    result = lsqlab.ridge(data={"x": x, "y": y}, b=14, penalty=0.01, predict=at)
    assert_allclose(
        result.tables["predictions"]["predicted"], [float(value) for value in expected], rtol=1e-9
    )


@pytest.mark.parametrize("b", [25, 60])
def test_many_legendre_polynomials_on_skewed_x(b):
    rng = np.random.default_rng(1)
    x, y = np.r_[-1, 1, 2 * rng.beta(1, 3, 28) - 1, np.linspace(-0.9, 0.9, 5)], rng.normal(size=30)
    design = np.polynomial.legendre.legvander(x, b - 1)[:, 1:]
    result = lsqlab.ridge(
        data={"x": x[:30], "y": y}, basis="legendre", b=b, penalty=1, standardize=False, predict=x[30:]
    )
    found = np.r_[result.tables["points"]["fitted"], result.tables["predictions"]["predicted"]]
    assert_allclose(found, Ridge(alpha=1).fit(design[:30], y).predict(design), atol=1e-8)


def test_bumps_far_from_the_data():
    rng = np.random.default_rng(1)
    x, y = rng.beta(1, 3, 30), rng.normal(size=30)
    design = np.exp(-0.5 * ((x[:, None] - x.min()) / np.ptp(x) * 24 - np.arange(0.5, 24)) ** 2)
    design /= design.std(axis=0)
    result = lsqlab.ridge(data={"x": x, "y": y}, basis="gaussian", b=25, penalty=1)
    assert_allclose(
        result.tables["points"]["fitted"], Ridge(alpha=1).fit(design, y).predict(design), atol=1e-9
    )


def test_zero_penalty_is_least_squares():
    data = {"x": np.arange(1990.0, 2020), "y": sample(6, 30)["y"]}
    ridge, plain = lsqlab.ridge(data=data, b=9, penalty=0, penalties=[0, 1]), lsqlab.fit(data=data, b=9)
    for name in ("estimate", "se"):
        assert_allclose(ridge.tables["coefficients"][name], plain.tables["coefficients"][name], rtol=1e-12)
    assert_allclose(
        ridge.tables["path"]["loocv"][0], lsqlab.sweep(data=data, max_b=9).tables["sweep"]["loocv"][-1]
    )


@pytest.mark.parametrize("select", ["loocv", "gcv"])
def test_selection_finds_the_minimum(select):
    result = lsqlab.ridge(b=12, select=select)
    near = result.summary["penalty"] * np.array([0.9999, 1.0001, *np.geomspace(1e-9, 1e5, 400)])
    assert result.summary[select] < lsqlab.ridge(b=12, penalties=near).tables["path"][select].min()


@pytest.mark.parametrize("df", [1, 1.000001, 2.5, 11.9999999, 12])
def test_df_is_met(df):
    assert_allclose(lsqlab.ridge(b=12, df=df).summary["df"], df, rtol=1e-10)


@pytest.mark.parametrize(
    ("penalties", "edge"), [([1e3, 1e4], "low"), ([1e-3, 1e-2], "high"), ([1e-3, 3, 1e3], "none")]
)
def test_an_edge_is_reported(penalties, edge):
    result = lsqlab.ridge(b=12, penalties=penalties)
    assert result.summary["edge"] == edge
    assert any("edge of the path" in note for note in result.notes) == (edge != "none")


def test_exact_risk_matches_the_dense_formula():
    x, signal, _ = demo_stream()
    design, (nodes, weights) = np.vander(x, 7, increasing=True), np.polynomial.legendre.leggauss(20)
    truth, at_nodes = np.array([0.5, -1.2, 0.8, 0.3, -0.4, 0, 0]), np.vander(nodes, 7, increasing=True)
    path = lsqlab.ridge(b=7, penalties=[0.1, 5.0]).tables["path"]
    for i, penalty in enumerate([0.1, 5.0]):
        mapping = np.linalg.solve(design.T @ design + penalty * np.diag(design.var(axis=0)), design.T)
        bias = mapping @ signal - truth
        expected = {
            "coefficient_bias2": bias @ bias,
            "coefficient_variance": 0.09 * np.sum(mapping**2),
            "bias2": weights @ (at_nodes @ bias) ** 2 / 2,
            "variance": 0.09 * weights @ np.sum((at_nodes @ mapping) ** 2, axis=1) / 2,
        }
        assert_allclose([path[name][i] for name in expected], list(expected.values()), rtol=1e-9)


@pytest.mark.parametrize(("n", "columns"), [(20, 60), (60, 25), (26, 25)])
@pytest.mark.parametrize("kind", ["twins", "smooth spectra", "spectra with a little noise"])
def test_nearly_dependent_columns_cost_ridge_no_digits(n, columns, kind):
    rng = np.random.default_rng(n)
    design, y = rng.normal(size=(n + 3, columns)), rng.normal(size=n)
    if kind == "twins":
        design[:, 1:4] = design[:, :1] + design[:, 1:4] * [1e-11, 1e-9, 3e-12]
    else:
        channels = np.linspace(0, 1, columns)
        design = np.exp(-((rng.uniform(0, 1, (n + 3, 1)) - channels) ** 2) / 0.1) + 1e-7 * design * (
            "noise" in kind
        )
    data, new = ({f"x{j}": column for j, column in enumerate(rows.T)} for rows in (design[:n], design[n:]))
    result = lsqlab.ridge(data=data | {"y": y}, x=list(data), penalty=0.1, standardize=False, predict=new)
    full = np.c_[np.ones(n + 3), design]
    mapping = np.linalg.solve(full[:n].T @ full[:n] + np.diag([0] + [0.1] * columns), full[:n].T)
    smoother = full[:n] @ mapping
    assert_allclose(result.tables["coefficients"]["estimate"], mapping @ y, atol=1e-9)
    assert_allclose(
        result.tables["points"]["loo_residual"], (y - smoother @ y) / (1 - np.diag(smoother)), atol=1e-9
    )
    assert_allclose(result.tables["predictions"]["predicted"], full[n:] @ mapping @ y, atol=1e-9)
    assert_allclose(result.summary["train_mse"], np.mean((y - smoother @ y) ** 2), rtol=1e-9)


def dense(design, y, w, penalty, scale):
    """Ridge as least squares with added rows: the coefficients, and their covariances per unit of noise."""
    full = np.c_[np.ones(len(y)), design]
    stacked = np.r_[full * w[:, None] ** 0.5, penalty**0.5 * np.diag([0, *scale])]
    solution = np.linalg.pinv(stacked)
    mapping = solution[:, : len(y)]
    return mapping @ (y * w**0.5), {"posterior": solution @ solution.T, "sampling": mapping @ mapping.T}, full


@pytest.mark.parametrize(
    ("n", "columns"), [(40, 5), (12, 30), (150, 500)], ids=["tall", "wide", "wide and large"]
)
@pytest.mark.parametrize("intervals", ["posterior", "sampling"])
@pytest.mark.parametrize("standardize", [False, True])
def test_errors_and_leverages_match_a_dense_solve(n, columns, intervals, standardize):
    rng = np.random.default_rng(n)
    design = (rng.normal(size=(n + 3, columns)) + 2) * rng.uniform(0.5, 2, columns)
    y, w = rng.normal(5, 1, n), rng.uniform(0.2, 4, n)
    data, new = ({f"x{j}": column for j, column in enumerate(rows.T)} for rows in (design[:n], design[n:]))
    keys = {
        "x": list(data),
        "weights": "w",
        "standardize": standardize,
        "intervals": intervals,
        "predict": new,
    }
    result = lsqlab.ridge(data=data | {"y": y, "w": w}, penalty=7.0, **keys)
    scale = np.sqrt(np.diag(np.cov(design[:n].T, aweights=w, bias=True))) if standardize else np.ones(columns)
    estimate, per_variance, full = dense(design[:n], y, w, 7.0, scale)
    leverage = w * np.sum(full @ per_variance["posterior"] * full, axis=1)
    variance = w @ (y - full @ estimate) ** 2 / (n - leverage.sum())
    covariance = variance * per_variance[intervals]
    at, table = np.c_[np.ones(3), design[n:]], result.tables["coefficients"]
    assert_allclose(table["estimate"], estimate, rtol=1e-8, atol=1e-11)
    assert_allclose(table["se"], np.sqrt(np.diag(covariance)), rtol=1e-8)
    assert_allclose(
        table["ols_estimate"], np.linalg.lstsq(full * w[:, None] ** 0.5, y * w**0.5)[0], atol=1e-10
    )
    assert_allclose(result.tables["points"]["leverage"], leverage, rtol=1e-8)
    assert_allclose(result.tables["predictions"]["predicted"], at @ estimate, rtol=1e-9)
    assert_allclose(result.tables["predictions"]["se"] ** 2, np.sum(at @ covariance * at, axis=1), rtol=1e-8)


def test_a_wide_design_that_is_ill_conditioned_loses_no_digits():
    rng = np.random.default_rng(3)
    design = rng.normal(size=(150, 20)) @ rng.normal(size=(20, 500)) + 1e-6 * rng.normal(size=(150, 500))
    data = {f"x{j}": column for j, column in enumerate(design.T)}
    y = rng.normal(size=150)
    result = lsqlab.ridge(data=data | {"y": y}, x=list(data), penalty=1e-9, standardize=False)
    peer = Ridge(alpha=1e-9, solver="svd").fit(design, y)
    assert_allclose(result.tables["points"]["fitted"], peer.predict(design), atol=1e-6)


def test_fit_prints_posterior_intervals():
    keys = {"b": 8, "penalty": 0.5}
    found = lsqlab.fit(estimator="ridge", **keys).tables["coefficients"]["se"]
    assert_allclose(
        found, lsqlab.ridge(intervals="posterior", **keys).tables["coefficients"]["se"], rtol=1e-12
    )
    assert np.all(found > lsqlab.ridge(**keys).tables["coefficients"]["se"])


def test_ridge_needs_no_rank_when_rows_are_redrawn():
    data, names, _ = problem(5, 50, 45)
    keys = {"data": data, "x": names, "truth": "x0", "sigma": 1, "resample_x": True, "reps": 10}
    table = lsqlab.biasvar(estimators="ridge", **keys).tables["decomposition"]
    assert (table["failed"].max(), np.isfinite(table["total"]).all()) == (0, True)
    assert lsqlab.montecarlo(estimators="ridge", **keys).summary["failed"] == 0


@pytest.mark.parametrize("keys", [{"b": 31}, {"b": 40}, {"b": 30}, {"b": 45, "basis": "gaussian"}])
def test_a_path_towards_interpolation_ends_where_it_is_resolved(keys):
    """The order of the rows changes the rounding, as another processor would."""
    points = lsqlab.ridge().tables["points"]
    first, second = (
        lsqlab.ridge(data={name: points[name][::step] for name in "xy"}, **keys) for step in (1, -1)
    )
    for name in ("penalty", "df", "loocv", "gcv"):
        assert_allclose(first.tables["path"][name], second.tables["path"][name], rtol=1e-7)
    assert_allclose(first.summary["penalty"], second.summary["penalty"], rtol=1e-7)
