"""Answers from R 4.2, with car, lmtest, sandwich and nlme, on public data."""

import pytest
from pytest import approx

import lsqlab


def cell(result, table, row, column):
    found = result.tables[table]
    return found[column][list(next(iter(found.values()))).index(row)]


def test_wages_by_education(reference):
    result = lsqlab.fit(data=reference / "textbook/Wage.csv", formula="wage ~ age + education")
    for term, estimate, se in [
        ("age", 0.56869404, 0.057194074),
        ("education[5. Advanced Degree]", 64.98656481, 2.808379323),
    ]:
        assert cell(result, "coefficients", term, "estimate") == approx(estimate, rel=1e-8)
        assert cell(result, "coefficients", term, "se") == approx(se, rel=1e-8)
    assert cell(result, "anova", "education", "f") == approx(223.3553, abs=5e-5)
    assert cell(result, "anova", "education", "df") == 4


@pytest.mark.parametrize("against", ["wage ~ poly(age, 2)", "~ age + I(age^2)"])
def test_a_quartic_against_a_quadratic(reference, against):
    result = lsqlab.fit(data=reference / "textbook/Wage.csv", formula="wage ~ poly(age, 4)", against=against)
    assert result.summary["against_f"] == approx(6.84973, abs=5e-6)
    assert result.summary["against_p"] == approx(0.0010764, abs=5e-8)


def test_type_two_with_an_interaction(reference):
    formula = "log(mpg) ~ horsepower * factor(origin)"
    result = lsqlab.fit(data=reference / "textbook/Auto.csv", formula=formula)
    assert result.summary["r_squared"] == approx(0.73520556, abs=5e-9)
    assert result.tables["anova"]["f"] == approx([583.88603, 30.67247, 2.89045], abs=5e-6)


def test_the_checks_of_a_straight_line_through_a_curve(reference):
    result = lsqlab.fit(data=reference / "textbook/Auto.csv", formula="mpg ~ horsepower")
    assert cell(result, "checks", "unequal_noise", "statistic") == approx(8.75347, abs=5e-6)
    assert cell(result, "checks", "lack_of_fit", "statistic") == approx(3.27201, abs=5e-6)
    assert cell(result, "checks", "unequal_noise", "failed") and cell(
        result, "checks", "lack_of_fit", "failed"
    )


def test_inverse_prediction(reference):
    table = lsqlab.fit(data=reference / "nist/Norris.csv", inverse=[500]).tables["inverse"]
    found = [table[name][0] for name in ("x", "ci_low", "ci_high")]
    assert found == approx([499.20560, 497.38524, 501.02607], abs=5e-6)


def test_a_trend_in_temperature(reference):
    def fit(**keys):
        return lsqlab.fit(data=reference / "wild/GLB.Ts+dSST.csv", x="Year", y="J-D", **keys)

    plain, ar1 = fit(), fit(errors="ar1")
    assert cell(plain, "coefficients", "Year", "estimate") == approx(0.0076414476, abs=5e-11)
    assert cell(plain, "coefficients", "Year", "se") == approx(0.00036492449, abs=5e-12)
    assert cell(plain, "checks", "autocorrelation", "statistic") == approx(0.39015836, abs=5e-9)
    assert "--errors ar1: the interval for Year becomes 3.4 times as wide" in plain.views[0].caption
    assert cell(fit(covariance="hac", lags=8), "coefficients", "Year", "se") == approx(
        0.0010657332, abs=5e-11
    )
    assert ar1.summary["rho"] == approx(0.83999, abs=5e-6)
    assert cell(ar1, "coefficients", "Year", "estimate") == approx(0.0075358, abs=5e-8)
    assert cell(ar1, "coefficients", "Year", "se") == approx(0.0012264, abs=5e-8)


def test_held_out_rows(reference):
    columns = ["lcavol", "lweight", "age", "lbph", "svi", "lcp", "gleason", "pgg45"]
    result = lsqlab.fit(data=reference / "textbook/prostate.data", x=columns, y="lpsa", test={"train": "F"})
    assert result.summary["test_mse"] == approx(0.52127401, abs=5e-9)
