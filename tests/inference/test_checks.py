"""The checks: their statistics, how seldom they alarm sound fits, and what they say."""

from importlib import import_module

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.signal import lfilter
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson

import lsqlab


def check(result, name):
    table = result.tables["checks"]
    return {key: column[list(table["check"]).index(name)] for key, column in table.items()}


def failed(result):
    return result.tables["checks"]["check"][result.tables["checks"]["failed"]].tolist()


def said(result):
    return " ".join(str(result).split())


def wandering(rng, n, rho=0.7):
    return lfilter([1], [1, -rho], rng.normal(size=n + 50))[50:]


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ 0 + a + b"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_the_statistics_agree_with_statsmodels(formula, weights):
    rng = np.random.default_rng(0)
    data = {name: rng.uniform(1, 3, 50) for name in "abwty"}
    rows = sm.add_constant(np.c_[data["a"], data["b"]])
    roots = np.sqrt(data["w"]) if weights else np.ones(50)
    peer = sm.OLS(data["y"] * roots, rows[:, int("0" in formula) :] * roots[:, None]).fit()
    result = lsqlab.fit(data=data, formula=formula, weights=weights, time="t")
    studentized = peer.get_influence().resid_studentized_external
    wanted = [
        het_breuschpagan(peer.resid, rows)[0],
        durbin_watson(peer.resid[np.argsort(data["t"])]),
        studentized[np.abs(studentized).argmax()],
    ]
    assert result.tables["checks"]["statistic"][:3] == approx(wanted, rel=1e-9)


@pytest.mark.parametrize("estimator", ["ols", "ridge"])
@pytest.mark.parametrize("heaviest", [1, 50])
def test_curvature_is_the_f_of_two_more_powers(estimator, heaviest):
    rng = np.random.default_rng(1)
    (x, y), weights = rng.uniform(size=(2, 40)), rng.uniform(1, heaviest, 40)
    line, cubic = (sm.WLS(y, np.vander(x, size), weights).fit() for size in (2, 4))
    keys = {"weights": weights} if heaviest > 1 else {}
    found = check(lsqlab.fit(x=x, y=y, estimator=estimator, **keys), "lack_of_fit")
    assert (found["statistic"], found["p"]) == approx(cubic.compare_f_test(line)[:2])


def test_the_p_of_durbin_watson_is_close_to_simulation():
    rng = np.random.default_rng(2)
    x = np.arange(25.0)
    found = check(lsqlab.fit(x=x, y=wandering(rng, 25, 0.3), b=4), "autocorrelation")
    noise, rows = rng.normal(size=(25, 10**5)), np.vander(x / 25, 4)
    below = np.mean(durbin_watson(noise - rows @ np.linalg.pinv(rows) @ noise) < found["statistic"])
    assert found["p"] == approx(2 * min(below, 1 - below), abs=0.01)


def sound(kind, rng):
    if kind == "pairs":  # the squared residuals of a pair are equal, which χ² takes for unequal noise
        return {
            "data": {"g": [f"g{row // 2}" for row in range(40)], "y": rng.normal(size=40)},
            "formula": "y ~ g",
        }
    if kind == "skewed":
        data = {name: rng.lognormal(size=15) for name in "abc"}
        return {"data": data | {"y": rng.normal(size=15)}, "formula": "y ~ a + b + c"}
    if kind == "ar1":
        return {"x": np.arange(30), "y": wandering(rng, 30), "errors": "ar1"}
    if kind == "steep":
        x = rng.uniform(size=30)
        return {"x": x, "y": np.exp(5 * x) * rng.normal(size=30), "covariance": "hc3"}
    if kind == "far":  # the noisiest rows lie far past all others
        x = rng.lognormal(size=200)
        return {"x": x, "y": x * rng.normal(size=200), "covariance": "hc3"}
    x = rng.uniform(size=100 if kind == "hc3" else 8)
    if kind == "hc3":
        return {"x": x, "y": 10**x * rng.normal(size=100), "covariance": "hc3"}
    return {"x": x, "y": rng.normal(size=8)}


@pytest.mark.parametrize("kind", ["small", "pairs", "skewed", "hc3", "steep", "far", "ar1"])
def test_few_sound_fits_raise_an_alarm(kind):
    rng = np.random.default_rng(3)
    assert np.mean([bool(failed(lsqlab.fit(**sound(kind, rng)))) for _ in range(300)]) <= 0.05


def test_a_trend_with_correlated_noise_is_caught_and_the_remedy_is_true():
    rng, x = np.random.default_rng(4), np.arange(150.0)
    for _ in range(30):
        y = x / 50 + wandering(rng, 150)
        result = lsqlab.fit(x=x, y=y)
        assert "autocorrelation" in failed(result)
    before, after = (each.tables["coefficients"] for each in (result, lsqlab.fit(x=x, y=y, errors="ar1")))
    assert said(result).startswith("Check failed. The residuals are autocorrelated")
    assert f"--errors ar1: the interval for x becomes {after['se'][1] / before['se'][1]:.2g} times" in said(
        result
    )
    assert not failed(lsqlab.fit(x=x, y=y, errors="ar1"))
    assert check(lsqlab.fit(x=x, y=y, covariance="hac"), "autocorrelation")["verdict"] == "allowed for"


def test_a_mistyped_reading_is_named_first():
    x = np.repeat(np.arange(0, 12, 2), 3)
    y = (
        np.array([8, 18, 13, 213, 208, 203, 411, 141, 405, 607, 610, 606, 810, 810, 810, 1008, 1012, 1014])
        / 1000
    )
    for covariance in ("classical", "hc3"):
        result = lsqlab.fit(x=x, y=y, covariance=covariance)
        assert said(result).startswith("Check failed. Row 8 is an outlier")
        assert check(result, "outlier")["statistic"] == approx(-69.2, abs=0.05)
    assert check(lsqlab.fit(x=x, y=y), "outlier")["p"] == approx(5.9e-19, rel=0.01, abs=0)
    assert "alarm level" not in said(result)


def test_a_mistyped_reading_stands_out_of_noise_that_grows():
    rng = np.random.default_rng(7)
    x = np.sort(rng.lognormal(size=100))
    y = 20 * x + x * rng.normal(size=100)
    for row in (90, 99):
        typed = np.where(np.arange(100) == row, 10 * y, y)
        assert f"Row {row + 1} is an outlier" in said(lsqlab.fit(x=x, y=typed, covariance="hc3"))


def test_a_row_off_an_exact_line_is_an_outlier():
    x = np.arange(10.0)
    assert "Row 5 is an outlier" in said(lsqlab.fit(x=x, y=np.where(x == 4, 0, 2 * x + 1)))


def test_unequal_noise_is_no_alarm_once_it_is_allowed_for():
    rng = np.random.default_rng(5)
    x = rng.uniform(1, 10, 200)
    keys = {"data": {"x": x, "y": x + x * rng.normal(size=200)}, "x": "x", "y": "y"}
    assert said(lsqlab.fit(**keys)).startswith("Check failed. The noise is unequal")
    assert "--covariance hc3" in said(lsqlab.fit(**keys))
    assert not failed(lsqlab.fit(**keys, covariance="hc3")) and not failed(
        lsqlab.fit(**keys, weights="1/x^2")
    )


@pytest.mark.parametrize("keys", [{}, {"covariance": "hc3"}, {"covariance": "hac"}, {"errors": "ar1"}])
def test_a_missed_curve_comes_before_the_correlation_that_it_causes(keys):
    x = np.linspace(0, 1, 40)
    y = 3 * x**2 + np.random.default_rng(6).normal(size=40) / 20
    assert said(lsqlab.fit(x=x, y=y, **keys)).startswith("Check failed. There is lack of fit")
    assert "try --b 3" in said(lsqlab.fit(x=x, y=y, **keys))
    assert not failed(lsqlab.fit(x=x, y=y, b=3, **keys))


def test_unequal_noise_comes_before_the_curve_that_it_feigns():
    rng, x, feigned = np.random.default_rng(12), np.linspace(0, 1, 100), 0
    for _ in range(40):
        result = lsqlab.fit(x=x, y=x + (0.05 + x**4) * rng.normal(size=100))
        if "lack_of_fit" in failed(result):
            feigned += 1
            assert not said(result).startswith("Check failed. There is lack of fit")
    assert feigned


def test_one_repeated_x_does_not_hide_a_curve():
    x = np.r_[np.arange(20.0), 7]
    assert "lack_of_fit" in failed(
        lsqlab.fit(x=x, y=x**2 / 20 + np.random.default_rng(7).normal(size=21) / 2)
    )


def test_a_passing_fit_has_one_line_and_an_exact_fit_claims_nothing():
    lines = [line for line in str(lsqlab.fit(b=5)).splitlines() if "Check" in line]
    assert lines == ["Checks passed: unequal noise, autocorrelation, outliers, lack of fit."]
    assert "No check is possible: the fit is exact." in said(lsqlab.fit(sigma=0))
    assert "No check is possible: too few rows" in said(lsqlab.fit(n=6))


def test_rows_sorted_by_the_response_are_not_a_series():
    rng = np.random.default_rng(8)
    data = {"a": rng.normal(size=50), "b": rng.normal(size=50), "y": np.sort(rng.normal(size=50))}
    assert check(lsqlab.fit(data=data, formula="y ~ a + b"), "autocorrelation")["verdict"] == "not checked"


def test_very_many_shuffled_rows_are_checked_in_a_stated_window(monkeypatch):
    monkeypatch.setattr(import_module("lsqlab.inference.checks.autocorrelation"), "MANY_TO_SORT", 8000)
    rng = np.random.default_rng(9)
    x = rng.permutation(30_000)
    result = lsqlab.fit(x=x, y=wandering(rng, 30_000)[x])
    assert check(result, "autocorrelation")["statistic"] == approx(2 * (1 - 0.7), abs=0.1)
    assert any("rows of middling x" in view.caption for view in result.views)


def test_very_many_rows_whose_x_repeat_are_checked_in_the_files_order():
    rng = np.random.default_rng(0)
    x = np.tile(rng.uniform(size=600_000), 2)
    result = lsqlab.fit(x=x, y=x + rng.normal(size=len(x)))
    expected = durbin_watson(result.tables["points"]["residual"])
    assert check(result, "autocorrelation")["statistic"] == approx(expected)


def test_a_smoother_of_many_rows_finds_unequal_noise_in_a_stated_sample():
    rng = np.random.default_rng(11)
    x = rng.uniform(1, 2, 140_000)
    result = lsqlab.fit(x=x, y=x + x * rng.normal(size=len(x)), estimator="ridge(penalty=1)")
    assert "unequal_noise" in failed(result)
    assert any("65,536 rows drawn at random" in view.caption for view in result.views)


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_units_change_no_check(scale):
    rng = np.random.default_rng(10)
    x, y = rng.uniform(size=(2, 30))
    plain, scaled = (lsqlab.fit(x=x * each, y=y / each).tables["checks"] for each in (1, scale))
    assert scaled["p"] == approx(plain["p"], rel=1e-7)


def test_weights_that_are_harmlessly_wrong_raise_no_alarm():
    rng = np.random.default_rng(0)
    x, y, spread = rng.normal(size=(3, 20_000))
    for size, alarms in [(0.3, False), (0.6, True)]:
        keys = {"x": x, "y": y, "weights": np.exp(size * np.clip(spread, -2, 2))}
        result = lsqlab.fit(**keys)
        assert ("unequal_noise" in failed(result)) == alarms
        se = [each.tables["coefficients"]["se"][1] for each in (result, lsqlab.fit(**keys, covariance="hc3"))]
        assert (se[1] / se[0] > 1.06) == alarms


def test_an_outlier_is_found_far_down_a_long_table():
    x, y = np.random.default_rng(0).normal(size=(2, 150_000))
    y[140_000] = -12
    assert "Row 140001 is an outlier" in said(lsqlab.fit(x=x.round(2), y=y))
