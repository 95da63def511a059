"""`fit` with any estimator, its curves, and inverse prediction."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import ndtr
from sklearn.tree import DecisionTreeRegressor

import lsqlab
from lsqlab import LsqlabError

X = np.repeat([1.0, 2, 5, 10, 20, 40], 3)
NOISE = np.random.default_rng(0).normal(size=len(X))


@pytest.mark.parametrize(
    "estimator", ["ols", "ridge", "huber", "spline", "lasso", "knn", DecisionTreeRegressor(max_depth=2)]
)
def test_any_estimator_is_summarised_by_its_own_residuals(estimator):
    result = lsqlab.fit(estimator=estimator, predict=[0.5])
    points = result.tables["points"]
    assert points["fitted"] == approx(result.predict(points["x"])["predicted"])
    assert result.summary["r_squared"] == approx(
        1 - np.sum(points["residual"] ** 2) / np.var(points["y"]) / 30
    )
    assert "df" in result.summary and len(str(result).splitlines()) <= 45


@pytest.mark.parametrize(("reading", "extrapolated"), [(-5, False), (4, True), (-60, True)])
def test_a_straight_line_has_fiellers_interval(reading, extrapolated):
    y = 3 - X / 2 + NOISE
    line = stats.linregress(X, y)
    n, squares, gap = len(X), np.sum((X - X.mean()) ** 2), reading - y.mean()
    reach = stats.t.ppf(0.975, n - 2) ** 2 * line.stderr**2 * squares
    roots = np.roots([line.slope**2 - reach / squares, -2 * line.slope * gap, gap**2 - reach * (1 + 1 / n)])
    result = lsqlab.fit(x=X, y=y, inverse=[reading])
    found = result.tables["inverse"]
    assert found["extrapolated"][0] == ("x is past the data" in " ".join(str(result).split())) == extrapolated
    assert found["x"] == approx((reading - line.intercept) / line.slope, rel=1e-12)
    assert [found["ci_low"][0], found["ci_high"][0]] == approx(np.sort(roots) + X.mean(), rel=1e-11)


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "y ~ log(x)"},
        {"formula": "y ~ sqrt(x) + x", "weights": "1/x"},
        {"x": "x", "y": "y", "estimator": "spline(df=4)"},
    ],
)
@pytest.mark.parametrize("noise", [1e-6, 0.05])
def test_the_ends_are_where_the_prediction_interval_meets_the_reading(keys, noise):
    result = lsqlab.fit(data={"x": X, "y": np.log(X) + noise * NOISE}, inverse=[0.8, 2.5], **keys)
    found = result.tables["inverse"]
    for column, band in (("x", "predicted"), ("ci_low", "pi_high"), ("ci_high", "pi_low")):
        assert result.predict(found[column])[band] == approx([0.8, 2.5], rel=1e-10)


@pytest.mark.parametrize(
    ("y", "keys", "has_x", "reason"),
    [
        ((X - 20) ** 2 + NOISE, {"inverse": [-99], "b": 3}, False, "outside the curve's range"),
        ((X - 20) ** 2 + NOISE, {"inverse": [99], "b": 3}, False, "not monotone"),
        (NOISE, {"inverse": [NOISE.mean()]}, True, "unbounded"),
        (X + NOISE, {"inverse": [9], "covariance": "hc3"}, True, "how noisy a new reading is"),
        (X + NOISE, {"inverse": [9], "b": 1}, False, "flat"),
    ],
)
def test_a_reading_without_an_answer_says_why(y, keys, has_x, reason):
    result = lsqlab.fit(x=X, y=y, **keys)
    found = result.tables["inverse"]
    assert np.isfinite(found["x"][0]) == has_x and np.isnan([found["ci_low"], found["ci_high"]]).all()
    assert reason in found["reason"][0] and reason in " ".join(str(result).split())


def test_a_curve_is_followed_past_the_data_only_until_it_turns():
    found = lsqlab.fit(x=X, y=(X + 5) ** 2 + NOISE / 100, b=3, inverse=[9, -1]).tables["inverse"]
    assert found["x"] == approx([-2, np.nan], abs=0.01, nan_ok=True)


def test_a_reading_gives_its_own_weight():
    data = {"x": X, "y": 3 * X * (1 + NOISE / 20)}
    result = lsqlab.fit(data=data, formula="y ~ x", weights="1/y^2", inverse=[6, 90])
    for end, band in (("ci_low", "pi_high"), ("ci_high", "pi_low")):
        assert result.predict({"x": result.tables["inverse"][end], "y": [6, 90]})[band] == approx([6, 90])


def test_an_interval_stops_where_the_weights_end():
    data = {"x": X, "y": 3 * X + np.sqrt(X) * NOISE}
    found = lsqlab.fit(data=data, formula="y ~ x", weights="1/x", inverse=[0.6]).tables["inverse"]
    assert found["ci_low"][0] == approx(0, abs=1e-12) and 0 < found["x"][0] < found["ci_high"][0] < 2


def test_too_many_lags_are_not_passed_over():
    with pytest.raises(LsqlabError, match="lags is 18, but there are only 18 rows"):
        lsqlab.fit(x=X, y=X + NOISE, covariance="hac", lags=18)
    for lags in (4, 5):
        notes = " ".join(lsqlab.fit(x=X, y=X + NOISE, covariance="hac", lags=lags).notes)
        assert ("too narrow" in notes) == (lags > 4)


def test_a_study_shows_the_error_on_held_out_rows():
    keys = {"data": {"x": X, "y": X + NOISE}, "formula": "y ~ x", "grid": {"estimator": ["ols", "huber"]}}
    assert "test_mse" in lsqlab.study(experiment="fit", test="x > 30", **keys).views[0].columns


def test_inverse_needs_one_number():
    with pytest.raises(LsqlabError, match="needs a curve in one numeric x"):
        lsqlab.fit(data={"x": X, "z": NOISE, "y": X + NOISE**2}, formula="y ~ x + z", inverse=[3])


def test_a_daily_cycle_is_drawn_without_aliasing():
    rng = np.random.default_rng(1)
    x = np.r_[0, rng.uniform(0, 200, 500), 200]
    data = {"x": x, "y": np.sin(2 * np.pi * x) + rng.normal(size=502) / 10}
    result = lsqlab.fit(data=data, formula="y ~ fourier(x, 1, period=1)")
    curve = result.tables["curve"]
    assert np.interp(x, curve["x"], curve["predicted"]) == approx(result.tables["points"]["fitted"], abs=0.03)
    assert len(lsqlab.fit(data=data, formula="y ~ poly(x, 3)").tables["curve"]["x"]) == 201


def test_a_date_beside_a_factor_keeps_its_calendar():
    days = np.datetime64("2024-01-01") + X.astype(int)
    result = lsqlab.fit(data={"g": list("ab") * 9, "day": days, "y": X + NOISE}, formula="y ~ g + day")
    assert (result.summary["curve_unit"], result.summary["curve_origin"][:10]) == ("days", "2024-01-02")


def test_each_group_has_its_own_curve():
    data = {"g": np.tile([1, 2, 3], 6), "x": X, "y": X + NOISE}
    result = lsqlab.fit(data=data, formula="y ~ factor(g) * x")
    curves, points = result.tables["group_curves"], result.tables["points"]
    assert result.summary["curve_name"] == "x" and points["x"].tolist() == X.tolist()
    for group in ("g = 1", "g = 2", "g = 3"):
        own, rows = curves["group"] == group, points["group"] == group
        drawn = np.interp(X[rows], curves["x"][own], curves["predicted"][own])
        assert rows.sum() == 6 and drawn == approx(points["fitted"][rows])


def test_the_normal_plot_of_many_rows_has_exact_tails_and_a_close_middle():
    rng = np.random.default_rng(0)
    result = lsqlab.fit(x=rng.uniform(size=300_000), y=rng.standard_t(5, 300_000))
    ordered, table = np.sort(result.tables["points"]["studentized"]), result.tables["quantiles"]
    exact = ordered[np.round(ndtr(table["normal_quantile"]) * len(ordered) - 0.5).astype(int)]
    tails = np.abs(table["normal_quantile"]) > 2.3
    assert np.array_equal(table["studentized"][tails], exact[tails])
    assert table["studentized"] == pytest.approx(exact, abs=0.02)


def test_a_reading_that_the_curve_jumps_past_is_not_passed_off_as_met():
    x = np.linspace(0, 10, 41)
    y = x + 4 * (x > 5) + np.random.default_rng(0).normal(size=41) / 10
    result = lsqlab.fit(data={"x": x, "y": y}, formula="y ~ x + I(x > 5)", inverse=[2, 7, 12])
    table = result.tables["inverse"]
    assert table["x"] == approx([2, 5, 8], abs=0.1)
    assert ["jumps past" in reason for reason in table["reason"]] == [False, True, False]
    assert "At 7, no x gives that very reading" in " ".join(str(result).split())


def test_a_weighted_test_error_says_that_it_is_weighted():
    x, y = np.arange(1.0, 21), np.random.default_rng(0).normal(size=20)
    result = lsqlab.fit(data={"x": x, "y": y}, formula="y ~ x", weights="1/x", test="x > 15")
    misses = y[15:] - np.polyval(np.polyfit(x[:15], y[:15], 1, w=x[:15] ** -0.5), x[15:])
    expected = np.average(misses**2, weights=1 / x[15:])
    assert f"the weighted mean squared error is {expected:.6g}." in " ".join(str(result).split())
