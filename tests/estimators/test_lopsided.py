"""Fits to data that do not determine them: tiny levels, ties, and terms that repeat others."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.linalg import null_space
from scipy.optimize import minimize

import lsqlab


def lopsided(seed, last=(0.3,)):
    """Levels of 12 and 8 rows, and a third with these x."""
    rng = np.random.default_rng(seed)
    x, g = np.r_[rng.uniform(-1, 1, 20), last], np.repeat(["a", "b", "c"], [12, 8, len(last)])
    y = np.sin(3 * x) + (g == "b") + rng.normal(0, 0.2, len(x))
    return {"x": x, "g": g, "y": y, "w": rng.uniform(0.3, 3, len(x)), "t": rng.permutation(len(x))}


def mixed_model_fit(data, k):
    """`g + s(x, by=g)` as a line for each level and random curves for a and b, by REML on contrasts."""
    x, y, levels = data["x"], data["y"], [data["g"] == level for level in "abc"]
    knots = np.quantile(np.unique(x), np.linspace(0, 1, k))
    splines = CubicSpline(knots, np.eye(k), bc_type="natural")
    bends = splines(np.r_[knots[:-1], knots[1:], (knots[1:] + knots[:-1]) / 2], 2)
    penalty = bends.T * np.outer([1 / 6, 1 / 6, 4 / 6], np.diff(knots)).ravel() @ bends
    prior = splines(x) @ np.linalg.pinv(penalty, 1e-10) @ splines(x).T
    contrasts = null_space(np.array([rows * column for rows in levels for column in (1, x)]))

    def solved(logs):
        curves = sum(np.exp(-log) * prior * np.outer(rows, rows) for log, rows in zip(logs, levels))
        covariance = contrasts.T @ (np.eye(len(y)) + curves) @ contrasts
        residual = contrasts @ np.linalg.solve(covariance, y @ contrasts)
        return len(covariance) * np.log(y @ residual) + np.linalg.slogdet(covariance)[1], y - residual

    options = {"xatol": 1e-7, "fatol": 1e-11}
    return solved(minimize(lambda logs: solved(logs)[0], [-5, -5], method="Nelder-Mead", options=options).x)[
        1
    ]


@pytest.mark.parametrize("last", [(0.3,), (0.3, 0.3, 0.3), (0.3, -0.6), (0.3, -0.6, 0.3, -0.6)])
def test_a_level_that_cannot_bend_leaves_the_reml_fit_of_the_others(last):
    data = lopsided(0, last)
    result = lsqlab.fit(data=data, formula="y ~ g + s(x, by=g, k=5)")
    assert_allclose(result.tables["points"]["fitted"], mixed_model_fit(data, 5), atol=1e-6)
    smooths, effects, has_line = result.tables["smooths"], result.tables["effects"], len(set(last)) > 1
    assert_allclose(smooths["df"][2], has_line, atol=1e-12)
    assert np.isfinite(smooths["p"]).tolist() == [True, True, has_line]
    assert (np.isfinite(effects["se"]) == (has_line | (effects["term"] != "s(x):g[c]"))).all()
    assert any("The data cannot show a curve in s(x):g[c]:" in note for note in result.notes)
    assert ("will do for s(x):g[c]" in " ".join(repr(result).split())) == has_line


@pytest.mark.parametrize("keys", [{}, {"weights": "w"}, {"errors": "ar1", "time": "t"}])
@pytest.mark.parametrize("last", [(0.3,), (0.3, 0.3, -0.6), (0.3, 0.3 + 1e-10, -0.6)])
def test_rounding_order_and_units_move_no_fit(keys, last):
    data, rng = lopsided(1, last), np.random.default_rng(1)
    order = rng.permutation(len(data["y"]))
    moved = data | {"x": 1000 * data["x"], "y": data["y"] + rng.normal(0, 1e-9, len(order))}
    first, second = (
        lsqlab.fit(data=each, formula="y ~ g + s(x, by=g, k=6)", **keys).tables["points"]["fitted"]
        for each in (data, {name: column[order] for name, column in moved.items()})
    )
    assert_allclose(second, first[order], atol=1e-3)


@pytest.mark.parametrize("terms", ["factor(x)", "poly(x, 4)", "ns(x, 4)"])
def test_a_smooth_that_other_terms_span_adds_nothing(terms):
    x = np.tile([0.0, 1, 2, 3, 4], 4)
    y = np.random.default_rng(2).normal(np.sin(x))
    result = lsqlab.fit(data={"x": x, "y": y}, formula=f"y ~ {terms} + s(x)")
    assert_allclose(result.tables["points"]["fitted"], np.tile(y.reshape(4, 5).mean(axis=0), 4), atol=1e-12)
    assert_allclose(result.summary["df"], 5, atol=1e-12)


@pytest.mark.parametrize("weight", [1e16, 1e24, 1e26])
def test_a_row_of_huge_weight_pins_the_curve_and_hides_no_other(weight):
    data = lopsided(7)
    pinned, nearly = (
        lsqlab.fit(data=data | {"w": np.where(data["t"], 1, each)}, formula="y ~ s(x)", weights="w")
        for each in (weight, 1e7)
    )
    assert_allclose(pinned.tables["points"]["fitted"], nearly.tables["points"]["fitted"], atol=1e-4)


def pinned(weight, n=12):
    rng = np.random.default_rng(n)
    x = rng.uniform(size=n)
    return {"x": x, "y": rng.normal(np.sin(6 * x), 0.2), "w": np.where(np.arange(n) == 7, weight, 1.0)}


@pytest.mark.parametrize(
    ("select", "weight"), [("reml", 1e9), ("reml", 1e24), ("gcv", 1e20), ("loocv", 1e12)]
)
@pytest.mark.parametrize("n", [12, 200])
def test_nor_does_it_hide_a_splines_best_penalty(select, weight, n):
    found, nearly = (
        lsqlab.spline(data=pinned(each, n), weights="w", select=select).summary for each in (weight, 1e7)
    )
    assert_allclose([found["df"], found["penalty"]], [nearly["df"], nearly["penalty"]], 1e-3)


def test_the_penalty_is_the_best_under_weights_that_fall_steeply():
    x = np.linspace(0.01, 100, 30)
    y, w = np.sin(x / 8) * x + np.random.default_rng(2).normal(0, 0.2 * x), 1 / x**2
    result = lsqlab.spline(data={"x": x, "y": y, "w": w}, weights="w", select="gcv")

    def gcv(penalty):
        smoother = make_smoothing_spline(x, np.eye(30), w, penalty)(x)
        return 30 * w @ (y - smoother @ y) ** 2 / (30 - np.trace(smoother)) ** 2

    assert gcv(result.summary["penalty"]) <= min(map(gcv, np.logspace(-6, 3, 37))) * (1 + 1e-6)


def test_nor_in_a_simulation():
    keys = {"weights": "w", "truth": "sin(6*x)", "sigma": 0.2, "reps": 20, "estimators": "spline(select=gcv)"}
    found, nearly = (lsqlab.biasvar(data=pinned(each, 30), **keys).to_frame()["df"] for each in (1e20, 1e6))
    assert_allclose(found, nearly, 1e-2)


@pytest.mark.parametrize(
    ("keys", "weight", "limit"),
    [
        ({"formula": "y ~ s(x, k=5)"}, 1e40, "1e+26"),
        ({"estimator": "spline"}, 1e40, "1e+26"),
        ({"errors": "ar1"}, 1e80, "1e+26"),
        ({"estimator": "ridge"}, 1e16, "1e+12"),
        ({"estimator": "spline(select=loocv)"}, 1e16, "1e+12"),
    ],
)
def test_a_weight_past_an_estimators_accuracy_is_refused(keys, weight, limit):
    with pytest.raises(lsqlab.LsqlabError, match="Row 8 weighs") as error:
        lsqlab.fit(data=pinned(weight), weights="w", **keys)
    assert f"accurate only up to {limit}. Give it 1e8" in str(error.value)
    data = pinned(1e8)
    points = lsqlab.fit(data=data, weights="w", **keys).tables["points"]
    assert abs(points["residual"][7]) < 1e-4 < np.median(np.abs(points["residual"]))  # as its noise is 1/√w


def test_weights_may_fade_to_nothing():
    data = pinned(1, 1000) | {"w": 0.9 ** np.arange(1000)}
    whole, first = (
        lsqlab.ridge(data={name: column[:n] for name, column in data.items()}, weights="w", b=4)
        for n in (1000, 400)
    )
    assert_allclose(whole.summary["df"], first.summary["df"], 1e-4)
    assert (
        lsqlab.ridge(data=pinned(1, 30) | {"w": np.exp(-2.0 * np.arange(30))}, weights="w").summary["df"] >= 1
    )


def test_three_points_get_the_line():
    x, y = [0.0, 1, 3], [1.0, 3, 2]
    result = lsqlab.fit(data={"x": x, "y": y}, formula="y ~ s(x)")
    assert_allclose(result.tables["points"]["fitted"], np.polyval(np.polyfit(x, y, 1), x))


def test_three_points_do_not_set_rho():
    with pytest.raises(lsqlab.LsqlabError, match="ar1 needs residuals to estimate ρ from"):
        lsqlab.fit(data={"x": [0.0, 1, 3], "y": [1.0, 3, 2]}, formula="y ~ s(x)", errors="ar1")


@pytest.mark.parametrize("slope", [0, 1])
def test_ridge_says_when_its_intervals_close_with_its_terms(slope):
    x = np.arange(-10.0, 11)
    data = {"x": x, "y": slope * x + np.cos(2 * x)}
    ridge, ols = (lsqlab.fit(data=data, formula="y ~ x", estimator=each) for each in ("ridge", "ols"))
    closed = ridge.tables["coefficients"]["se"][1] < ols.tables["coefficients"]["se"][1] / 10
    assert any("not that the effects are this small" in note for note in ridge.notes) == closed == (not slope)


def test_a_curve_beside_its_own_line_is_not_called_straight():
    x = np.linspace(-1, 1, 40)
    data = {"x": x, "y": np.random.default_rng(3).normal(x * x, 0.1)}
    assert "will do for" not in " ".join(repr(lsqlab.fit(data=data, formula="y ~ x + s(x, k=3)")).split())


@pytest.mark.parametrize("estimator", ["lasso(penalty=0.01)", "knn", "ridge(penalty=1)"])
def test_a_column_that_varies_by_rounding_is_not_scaled_up(estimator):
    pytest.importorskip("sklearn")
    data = lopsided(4)
    data["total"] = 0.3 + np.spacing(0.3) * (data["t"] % 3)
    with_it, without = (
        lsqlab.fit(data=data, formula=formula, estimator=estimator).tables["points"]["fitted"]
        for formula in ("y ~ x + total", "y ~ x")
    )
    assert_allclose(with_it, without, atol=1e-9)


def test_nor_is_it_among_many_more_columns_than_rows():
    rng = np.random.default_rng(5)
    data = {f"x{j}": rng.normal(size=200) for j in range(1500)} | {"y": rng.normal(size=200)}
    with_it, without = (
        lsqlab.ridge(data=each, formula="y ~ .", penalty=100).tables["points"]["fitted"]
        for each in (data | {"total": 0.3 + np.spacing(0.3) * rng.integers(3, size=200)}, data)
    )
    assert_allclose(with_it, without, atol=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_the_lasso_spends_no_df_on_a_repeated_term_and_names_it(seed):
    pytest.importorskip("sklearn")
    data = lopsided(seed)
    data["fahrenheit"] = 1.8 * data["x"] + 32
    twice, once = (
        lsqlab.fit(data=data, formula=formula, estimator="lasso(penalty=0.01)")
        for formula in ("y ~ x + w + fahrenheit", "y ~ x + w")
    )
    assert twice.summary["df"] == np.count_nonzero(once.tables["coefficients"]["estimate"])
    assert_allclose(twice.summary["residual_sd"], once.summary["residual_sd"], rtol=1e-7)
    assert any(note.endswith("may be arbitrary: x, fahrenheit.") for note in twice.notes)
    assert not any("arbitrary" in note for note in once.notes)


@pytest.mark.parametrize("resample_x", [False, True])
@pytest.mark.parametrize("estimator", ["spline", "spline(select=reml)", "spline(select=one_se)"])
def test_a_spline_ignores_a_column_that_only_the_truth_reads(estimator, resample_x):
    data = lopsided(6)
    data["z"] = data["x"] ** 2
    keys = {"data": data, "formula": "y ~ x", "sigma": 0.3, "reps": 20, "resample_x": resample_x}
    two, one = (
        lsqlab.biasvar(**keys, truth=truth, estimators=estimator, test="t < 5").tables["decomposition"]
        for truth in ("x + z", "x + x**2")
    )
    assert_allclose(two["total"], one["total"], rtol=1e-9)


def test_a_spline_of_several_x_names_them():
    with pytest.raises(lsqlab.LsqlabError, match=r"the data have 2: x1, x2\. .* y ~ s\(x1\)"):
        lsqlab.spline(predictors=2, formula="y ~ x2")


@pytest.mark.parametrize(("n", "period"), [(60, 12), (72, 12), (70, 7), (364, 7), (90, 6)])
def test_a_smooth_finds_a_season_that_is_finer_than_its_first_knots(n, period):
    x = np.arange(float(n))
    wave = np.sin(2 * np.pi * x / period + 1)
    result = lsqlab.fit(data={"x": x, "y": np.random.default_rng(0).normal(wave, 0.1)}, formula="y ~ s(x)")
    assert np.std(result.tables["points"]["fitted"] - wave) < 0.2


@pytest.mark.parametrize("largest", [100, 1000])
def test_the_lasso_keeps_small_effects_beside_a_large_one(largest):
    pytest.importorskip("sklearn")
    rng = np.random.default_rng(0)
    x, truth = rng.normal(size=(100, 5)), [largest, 1, 1, 0, 0]
    result = lsqlab.fit(x=x, y=rng.normal(x @ truth, 0.1), estimator="lasso")
    assert_allclose(result.tables["coefficients"]["estimate"][1:], truth, atol=0.05)
