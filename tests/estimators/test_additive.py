import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.signal import lfilter

import lsqlab
from lsqlab.estimators.additive import Additive
from lsqlab.estimators.base import Estimator
from lsqlab.inference.smooths import smooth_p
from lsqlab.linalg.reml import Reduced, best_penalties


def two_curves(seed, n=150, sd=0.3):
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(size=(2, n))
    y = np.sin(6 * x) + np.exp(2 * z) + rng.normal(0, sd, n)
    return {"x": x, "z": z, "y": y, "w": rng.uniform(0.3, 3, n), "g": rng.choice(["a", "b"], n)}


def cardinal_basis(x, k):
    """Natural splines through unit values at the knots, less the first; and their ∫f″², by Simpson's rule."""
    knots = np.quantile(np.unique(x), np.linspace(0, 1, k))
    splines = CubicSpline(knots, np.eye(k)[:, 1:], bc_type="natural")
    nodes = np.r_[knots[:-1], knots[1:], (knots[1:] + knots[:-1]) / 2]
    bends = splines(nodes, 2)
    return splines(x), bends.T * np.outer([1 / 6, 1 / 6, 4 / 6], np.diff(knots)).ravel() @ bends


def dense_fit(data, names, k, correlated=False):
    """REML by a general optimiser on the normal equations: the λ, ρ, the smoother matrix, and σ²."""
    n, y, (bases, penalties) = (
        len(data["y"]),
        data["y"],
        zip(*(cardinal_basis(data[name], k) for name in names)),
    )
    design, lags = (
        np.column_stack([np.ones(n), *bases]),
        np.abs(np.subtract.outer(np.arange(n), np.arange(n))),
    )

    def solved(point):
        rho = np.tanh(point[-1]) if correlated else 0.0
        precision = np.linalg.inv(rho**lags / np.sqrt(np.outer(data["w"], data["w"])))
        normal = design.T @ precision @ design
        for j, penalty in enumerate(penalties):
            normal[1 + j * (k - 1) :, 1 + j * (k - 1) :][: k - 1, : k - 1] += np.exp(point[j]) * penalty
        smoother = design @ np.linalg.solve(normal, design.T @ precision)
        variance = y @ precision @ (y - smoother @ y) / (n - 1 - len(names))
        deviance = (n - 1 - len(names)) * np.log(variance) - (k - 2) * point[: len(names)].sum()
        deviance += np.linalg.slogdet(normal)[1] - np.linalg.slogdet(precision)[1]
        return deviance, rho, smoother, variance, np.vecdot(design, np.linalg.solve(normal, design.T).T)

    start = np.r_[np.full(len(names), -4.0), [0.3] if correlated else []]
    best = minimize(
        lambda p: solved(p)[0], start, method="Nelder-Mead", options={"xatol": 1e-6, "fatol": 1e-9}
    ).x
    return np.exp(best[: len(names)]), *solved(best)[1:]


def test_it_is_the_dense_reml_fit():
    data = two_curves(0, 60)
    result = lsqlab.fit(data=data, formula="y ~ s(x, k=7) + s(z, k=7)", weights="w", predict=data)
    penalties, _, smoother, variance, spread = dense_fit(data, ["x", "z"], 7)
    points = result.tables["points"]
    assert_allclose(result.tables["smooths"]["penalty"], penalties, rtol=1e-4)
    assert_allclose(points["fitted"], smoother @ data["y"], atol=1e-5)
    assert_allclose(points["leverage"], np.diag(smoother), atol=1e-5)
    assert_allclose(result.tables["smooths"]["df"].sum() + 1, np.trace(smoother), atol=1e-4)
    assert_allclose(result.tables["predictions"]["se"] ** 2, variance * spread, rtol=1e-4)
    examined = lsqlab.hat(data=data, formula="y ~ s(x, k=7) + s(z, k=7)", weights="w")
    assert_allclose(np.column_stack(list(examined.tables["matrix"].values())[1:]), smoother, atol=1e-5)


def test_a_robust_covariance_replaces_the_sampling_part_of_the_posterior():
    data = two_curves(0, 60)
    keys = {"data": data, "formula": "y ~ s(x, k=7) + s(z, k=7)", "weights": "w", "predict": data}
    _, _, smoother, _, spread = dense_fit(data, ["x", "z"], 7)
    left_out = (data["y"] - smoother @ data["y"]) / (1 - np.diag(smoother))
    sd = lsqlab.fit(**keys).summary["residual_sd"]
    wanted = smoother**2 @ left_out**2 + sd**2 * (spread - smoother**2 @ (1 / data["w"]))
    assert_allclose(lsqlab.fit(**keys, covariance="hc3").tables["predictions"]["se"] ** 2, wanted, rtol=1e-4)
    with pytest.raises(lsqlab.LsqlabError, match="covariance cannot be 'hac'"):
        lsqlab.fit(**keys, covariance="hac")


def test_with_ar1_errors_it_is_the_dense_reml_fit():
    data = two_curves(1, 70, sd=0) | {"x": np.linspace(0, 1, 70)}
    data["y"] = np.sin(6 * data["x"]) + lfilter([1], [1, -0.5], np.random.default_rng(1).normal(0, 0.2, 70))
    shuffled = {name: np.roll(column[::-1], 9) for name, column in data.items()}
    result = lsqlab.fit(data=shuffled, formula="y ~ s(x, k=8)", weights="w", errors="ar1", predict=data)
    _, rho, smoother, variance, spread = dense_fit(data, ["x"], 8, correlated=True)
    assert_allclose(result.summary["rho"], rho, atol=1e-5)
    errors = (data["y"] - smoother @ data["y"], data["y"] - np.average(data["y"], weights=data["w"]))
    assert_allclose(1 - result.summary["r_squared"], np.divide(*np.square(errors) @ data["w"]), rtol=1e-4)
    assert_allclose(result.tables["predictions"]["predicted"], smoother @ data["y"], atol=1e-5)
    assert_allclose(result.tables["predictions"]["se"] ** 2, variance * spread, rtol=1e-4)


def test_a_knot_at_every_x_is_the_smoothing_spline():
    data = two_curves(2, 25)
    data["y"] -= np.exp(2 * data["z"])
    spline = lsqlab.spline(data=data, x="x", y="y", weights="w")
    result = lsqlab.fit(data=data, formula="y ~ s(x, k=25)", weights="w")
    assert_allclose(result.tables["smooths"]["penalty"], spline.summary["penalty"], rtol=1e-7)
    assert_allclose(
        result.tables["points"]["loo_residual"], spline.tables["points"]["loo_residual"], atol=1e-7
    )


def test_wages(reference):
    """mgcv 1.8-41 with conv.tol = 1e-12. By default it stops early on this flat likelihood, at df 1.195."""
    formula, new = "wage ~ s(year, k=5) + s(age, k=10) + education", {"year": [2006], "age": [40]}
    result = lsqlab.fit(
        data=reference / "textbook/Wage.csv",
        formula=formula,
        predict=new | {"education": ["4. College Grad"]},
    )
    assert_allclose(result.tables["smooths"]["df"], [1.177449, 5.083700], atol=2e-6)
    assert_allclose(result.tables["smooths"]["p"][0], 0.0004889486, rtol=2e-3)
    assert_allclose(result.summary["residual_sd"], 35.14997, rtol=1e-5)
    assert_allclose(
        [result.tables["predictions"][name][0] for name in ("predicted", "se")],
        [130.3972, 1.708186],
        rtol=1e-6,
    )


def test_a_smooth_for_each_gender(reference):
    result = lsqlab.fit(
        data=reference / "textbook/bone.data", formula="spnbmd ~ gender + s(age, k=10, by=gender)"
    )
    assert_allclose(result.tables["smooths"]["df"], [6.347, 5.020], atol=1e-3)


def test_temperatures_with_ar1_errors(reference):
    result = lsqlab.fit(
        data=reference / "wild/GLB.Ts+dSST.csv", formula="`J-D` ~ s(Year, k=20)", errors="ar1"
    )
    assert_allclose(result.tables["smooths"]["df"], 5.930, atol=1e-3)
    assert_allclose(result.summary["rho"], 0.4505, atol=1e-4)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_df_tests_and_fits_are_mgcvs(tmp_path):
    import pandas

    data = two_curves(3, 200, sd=3)
    pandas.DataFrame(data).to_csv(tmp_path / "d.csv")
    script = """if (!requireNamespace("mgcv", quietly = TRUE)) quit(status = 9)
    d <- read.csv("d.csv", stringsAsFactors = TRUE)
    g <- mgcv::gam(y ~ g + s(x, bs = "cr", by = g) + s(z, bs = "cr"), data = d,
        weights = w, method = "REML", control = list(newton = list(conv.tol = 1e-11)))
    writeBin(unname(c(summary(g)$s.table[, c(1, 4)], fitted(g))), "out")"""
    (tmp_path / "fit.R").write_text(script)
    if subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, capture_output=True).returncode == 9:
        pytest.skip("mgcv is not installed")
    df, p, fitted = np.split(np.fromfile(tmp_path / "out"), [3, 6])
    result = lsqlab.fit(data=data, formula="y ~ g + s(x, k=10, by=g) + s(z, k=10)", weights="w")
    assert_allclose(result.tables["smooths"]["df"], df, atol=1e-4)
    assert_allclose(result.tables["smooths"]["p"], p, atol=2e-4)
    assert_allclose(result.tables["points"]["fitted"], fitted, atol=1e-4)


@pytest.mark.parametrize("rank", [1, 1.3, 2.5, 4.9])
def test_the_test_holds_its_level_at_a_fractional_rank(rank):
    rng, scales = np.random.default_rng(0), np.arange(6.0, 0, -1)
    draws = rng.normal(size=(1000, 6)) * scales / np.sqrt(rng.chisquare(8, (1000, 1)) / 8)
    p = np.array([smooth_p(np.eye(6), each, np.diag(scales), rank, 8) for each in draws])
    assert 0.03 < np.mean(p < 0.05) < 0.07


def test_bands_cover_and_a_smooth_with_no_effect_is_seldom_found():
    covered, rejected = [], []
    for seed in range(120):
        data = two_curves(seed, 100, sd=0.5)
        data["y"] -= np.exp(2 * data["z"])
        tables = lsqlab.fit(data=data, formula="y ~ s(x) + s(z)").tables
        effects = tables["effects"]
        truth = np.where(
            effects["term"] == "s(x)", np.sin(6 * effects["x"]) - np.sin(6 * data["x"]).mean(), 0.0
        )
        covered.append(np.mean((effects["ci_low"] <= truth) & (truth <= effects["ci_high"])))
        rejected.append(tables["smooths"]["p"][1] < 0.05)
    assert 0.92 < np.mean(covered) < 0.98
    assert np.mean(rejected) < 0.1


def test_effects_add_up_to_the_prediction():
    data = two_curves(4)
    result = lsqlab.fit(data=data, formula="y ~ g + s(log(x), by=g)")
    effects, level = result.tables["effects"], result.tables["coefficients"]["estimate"][:2].sum()
    own = effects["term"] == "s(log(x)):g[b]"
    predicted = result.predict({"x": effects["x"][own], "g": ["b"] * own.sum()})["predicted"]
    assert_allclose(effects["effect"][own] + level, predicted, atol=1e-10)
    assert effects["x"][own].max() == data["x"][data["g"] == "b"].max()


@given(
    seed=st.integers(0, 1000),
    x_unit=st.sampled_from([1e-6, -3.0, 1e6, 1e40]),
    y_unit=st.sampled_from([-1e-30, 1e30]),
    origin=st.floats(-100, 100),
)
def test_units_origin_and_row_order_change_nothing(seed, x_unit, y_unit, origin):
    data, order = two_curves(seed, 50), np.random.default_rng(seed).permutation(50)
    moved = {"x": (data["x"] + origin) * x_unit, "z": data["z"] / x_unit, "y": (data["y"] + origin) * y_unit}
    moved = {name: column[order] for name, column in moved.items()}
    first, second = (lsqlab.fit(data=each, formula="y ~ s(x) + s(z)").tables for each in (data, moved))
    for name in ("df", "p", "knots"):
        assert_allclose(second["smooths"][name], first["smooths"][name], atol=1e-6)
    assert_allclose(second["points"]["residual"] / y_unit, first["points"]["residual"][order], atol=1e-6)


def test_a_smooth_with_no_curve_is_the_least_squares_line():
    x = np.arange(40.0)
    data = {"x": x, "y": 0.1 * x + (-1) ** x}
    smooth, line = (lsqlab.fit(data=data, formula=formula) for formula in ("y ~ s(x)", "y ~ x"))
    assert smooth.tables["smooths"]["df"] == pytest.approx(1, abs=1e-12)
    assert_allclose(smooth.tables["smooths"]["p"], line.tables["coefficients"]["p"][1], rtol=1e-8)
    assert_allclose(
        smooth.tables["points"]["cooks_distance"], line.tables["points"]["cooks_distance"], rtol=1e-9
    )
    assert "A straight line will do for s(x)" in " ".join(repr(smooth).split())
    assert "nothing is shrunk" in " ".join(repr(lsqlab.hat(data=data, formula="y ~ s(x)")).split())


@pytest.mark.parametrize("gap", [0, 1e-15, 1e-9])
def test_two_nearly_identical_x_fit_as_one(gap):
    data = two_curves(5, 50)
    data |= {"y": data["y"] - np.exp(2 * data["z"]), "twin": data["x"] + gap * data["z"]}
    one, two = (lsqlab.fit(data=data, formula=f"y ~ s(x, k=8){more}") for more in ("", " + s(twin, k=8)"))
    assert_allclose(
        two.tables["points"]["fitted"], one.tables["points"]["fitted"], atol=0.15 if gap > 1e-12 else 1e-5
    )


def test_dependent_terms_change_no_fit_and_are_named():
    data = two_curves(6)
    plain = lsqlab.fit(data=data, formula="y ~ z + s(x)")
    result = lsqlab.fit(data=data | {"twice": 2 * data["z"]}, formula="y ~ z + twice + x + s(x)")
    assert_allclose(
        result.predict(data | {"twice": 2 * data["z"]})["se"], plain.predict(data)["se"], rtol=1e-7
    )
    assert_allclose(result.tables["smooths"]["df"], plain.tables["smooths"]["df"] - 1, atol=1e-7)
    assert any("linearly dependent" in note for note in result.notes)


@pytest.mark.parametrize(("frequency", "least", "most"), [(2, 10, 10), (25, 40, 80), (200, 160, 320)])
def test_k_grows_until_the_curve_is_found(frequency, least, most):
    rng = np.random.default_rng(7)
    x = rng.uniform(size=1500)
    data = {"x": x, "y": np.sin(frequency * x) + rng.normal(0, 0.5, 1500)}
    result = lsqlab.fit(data=data, formula="y ~ s(x)")
    assert least <= result.tables["smooths"]["knots"][0] <= most
    assert_allclose(result.summary["residual_sd"], 0.5, rtol=0.05)
    assert not any("More knots" in note for note in result.notes)


def test_a_given_k_stays_and_is_said_to_bind():
    x = np.linspace(0, 1, 500)
    data = {"x": x, "y": np.sin(9 * x) + np.random.default_rng(8).normal(0, 0.1, 500)}
    result = lsqlab.fit(data=data, formula="y ~ s(x, k=6)")
    assert result.tables["smooths"]["knots"] == 6
    assert any("More knots may show more of s(x) (k = 6)" in note for note in result.notes)


def test_neither_unequal_noise_nor_a_missing_constant_grows_k():
    x = np.linspace(0, 1, 2000)
    noise = np.random.default_rng(9).normal(size=2000)
    for formula, y in [("y ~ s(x)", noise * (1 + 4 * x)), ("y ~ 0 + s(x)", 1 + noise)]:
        assert lsqlab.fit(data={"x": x, "y": y}, formula=formula).tables["smooths"]["knots"] == 10


def test_the_fast_path_grows_k_as_the_loop_does(monkeypatch):
    keys = {"formula": "y ~ s(x)", "n": 120, "truth": "sin(3.2*x)", "sigma": 0.45, "reps": 30, "level": 0.6}
    fast = lsqlab.montecarlo(**keys).tables["prediction"]
    assert (
        fast["prediction_mse"]
        != lsqlab.montecarlo(**keys | {"formula": "y ~ s(x, k=10)"}).tables["prediction"]["prediction_mse"]
    )
    monkeypatch.setattr(Additive, "solver", Estimator.solver)
    for name, column in lsqlab.montecarlo(**keys).tables["prediction"].items():
        if column.dtype.kind == "f":
            assert_allclose(fast[name], column, rtol=1e-7, err_msg=name)


@pytest.mark.parametrize("n", [80, 600])
def test_hat_calls_it_no_projection(n):
    data, formula = two_curves(10, n), "y ~ g + s(x, k=6) + s(z, k=6)"
    result = lsqlab.hat(data=data, formula=formula)
    assert_allclose(result.summary["trace"], lsqlab.fit(data=data, formula=formula).summary["df"], rtol=1e-10)
    assert (result.summary["eigenvalues_one"], result.summary["rank"]) == (4, 12)
    assert "projection" not in repr(result)


def test_too_few_rows_are_refused():
    with pytest.raises(lsqlab.LsqlabError, match="3 unpenalised terms"):
        lsqlab.fit(data=two_curves(11, 3), formula="y ~ s(x) + s(z)")


def test_a_clearly_better_maximum_of_the_likelihood_is_not_missed():
    """Only the last direction holds signal, so the likelihood has a second maximum at the straight line."""
    sizes = np.geomspace(1, 1e-3, 10)
    targets = np.r_[np.full(9, 0.1), 14.0][None]
    problem = Reduced(np.diag(sizes), np.ones((1, 10)), targets, np.array([200.0]), 210)
    penalties = np.geomspace(1e-12, 1e8, 4001)
    lost = penalties[:, None] / (penalties[:, None] + sizes**2)
    deviances = 210 * np.log(200 + lost @ targets[0] ** 2) - np.log(lost).sum(axis=1)
    assert deviances[-1] < deviances[len(penalties) // 2] and deviances.min() < deviances[-1] - 5
    assert_allclose(best_penalties(problem)[0][0], penalties[deviances.argmin()], rtol=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_line_gets_no_curve_from_rounding(seed):
    x = np.random.default_rng(seed).uniform(size=50_000)
    result = lsqlab.fit(data={"x": x, "y": 2 * x + 1}, formula="y ~ s(x)")
    assert_allclose(result.tables["smooths"]["df"], 1, atol=1e-9)
