"""The reference demo, and published results."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from tests.oracles import ROOT, correct_digits, nist_keys

# Correct digits in the coefficients, and in the standard errors and R². The former are the same on
# every processor, and the latter move by a few tenths.
NIST = {
    "Norris": (14.0, 13),
    "Pontius": (13.5, 12),
    "NoInt1": (14.7, 14),
    "NoInt2": (15.0, 14),
    "Filip": (14.0, 14),
    "Longley": (14.6, 14),
    "Wampler1": (15.0, 15),
    "Wampler2": (13.2, 15),
    "Wampler3": (15.0, 12.8),
    "Wampler4": (15.0, 13.8),
    "Wampler5": (15.0, 13),
}


def assert_digits(values, expected, decimals):
    assert_array_equal(np.round(values, decimals), expected)


def test_demo_sweep():
    table = lsqlab.sweep(ROOT / "configs/demo.yaml").tables["sweep"]
    assert_array_equal(table["residual_df"], [29, 28, 27, 25, 22, 18])
    assert_digits(table["train_mse"], [0.4742, 0.0944, 0.0655, 0.0622, 0.0565, 0.0369], 4)
    result = lsqlab.sweep()
    table = result.tables["sweep"]
    assert_digits(
        table["loocv"][[0, 1, 2, 3, 4, 11]], [0.507440, 0.108291, 0.081837, 0.086583, 0.097940, 0.937691], 6
    )
    assert_digits(table["noise_variance"][4], 0.074694, 6)
    assert result.summary["best_b"] == lsqlab.sweep(sizes=[1, 12]).summary["best_b"] == 3


def test_demo_hat():
    summary = lsqlab.hat().summary
    assert (round(summary["trace"], 2), summary["rank"], summary["eigenvalues_zero"]) == (5, 5, 25)
    assert 0 < summary["idempotence_error"] < 1e-14
    summary = lsqlab.hat(terms=[1, "x", "x**2", "x**3", "2*x"]).summary
    assert (round(summary["trace"], 10), summary["rank"]) == (4, 4)


def test_demo_montecarlo():
    result = lsqlab.montecarlo()
    table = result.tables["estimates"]
    assert_digits(table["mean"], [0.4978, -1.1818, 0.8391, 0.2705, -0.4445], 4)
    assert_digits(table["sd"], [0.0967, 0.2790, 0.6267, 0.4234, 0.7547], 4)
    assert_digits(table["theory_sd"], [0.096865, 0.268535, 0.636422, 0.420674, 0.760540], 6)
    assert f"{result.summary['max_abs_bias']:.1e}" == "4.4e-02"
    assert_digits(lsqlab.montecarlo(b=12).tables["estimates"]["theory_sd"].max(), 470.4, 1)
    assert_allclose(lsqlab.montecarlo(truth=[9, 7, -30]).tables["estimates"]["sd"], table["sd"], rtol=1e-11)
    long = lsqlab.montecarlo(reps=200_000).summary
    assert_digits([long["noise_variance"], long["noise_variance_naive"]], [0.09, 0.075], 3)


def test_auto(reference):
    table = lsqlab.sweep(data=reference / "textbook/Auto.csv", x="horsepower", y="mpg").tables["sweep"]
    assert_digits(table["loocv"][1:6], [24.231514, 19.248213, 19.334984, 19.424430, 19.033214], 6)


@pytest.mark.parametrize("name", NIST)
def test_nist(reference, name):
    entry = json.loads((reference / "nist/certified.json").read_text())[name]
    result = lsqlab.fit(data=reference / "nist" / entry["csv"], y="y", **nist_keys(entry))
    table = result.tables["coefficients"]
    estimates = zip(table["estimate"], entry["estimates"], strict=True)
    others = [
        *zip(table["se"], entry["standard_deviations"]),
        (result.summary["r_squared"], entry["r_squared"]),
    ]
    for pairs, wanted in zip((estimates, others), NIST[name]):
        assert min(correct_digits(found, float(true)) for found, true in pairs if float(true)) >= wanted


@pytest.mark.parametrize(
    "keys", [{"formula": "y ~ poly(x, 10)"}, {"terms": [f"x^{10 - j}" for j in range(11)]}]
)
def test_filip_has_its_digits_however_it_is_spelled(reference, keys):
    certified = json.loads((reference / "nist/certified.json").read_text())["Filip"]["estimates"]
    found = lsqlab.fit(data=reference / "nist/Filip.csv", **keys).tables["coefficients"]["estimate"]
    assert min(map(correct_digits, found if "formula" in keys else found[::-1], map(float, certified))) >= 14


def test_prostate(reference):
    columns = "lcavol,lweight,age,lbph,svi,lcp,gleason,pgg45"
    result = lsqlab.fit(data=reference / "textbook/prostate.data", x=columns, y="lpsa", where={"train": "T"})
    assert_digits(
        result.tables["coefficients"]["t"][1:], [5.37, 2.75, -1.40, 2.06, 2.47, -1.87, -0.15, 1.74], 2
    )


@pytest.mark.parametrize(("gender", "penalty"), [("male", 0.8443069), ("female", 1.0545369)])
def test_bone(reference, gender, penalty):
    result = lsqlab.spline(
        data=reference / "textbook/bone.data", x="age", y="spnbmd", df=12, where=f"gender={gender}"
    )
    assert_digits(result.summary["penalty"], penalty, 7)
    assert gender != "male" or round(result.summary["penalty_r"], 5) == 0.00022


def test_wage(reference):
    summary = lsqlab.spline(data=reference / "textbook/Wage.csv", x="age", y="wage", select="loocv").summary
    assert (round(summary["df"], 3), round(summary["loocv"], 5)) == (6.820, 1593.38388)


def test_ozone(reference):
    result = lsqlab.spline(data=reference / "textbook/LAozone.data", x="dpg", y="ozone", df=5)
    assert_digits(result.summary["penalty"], 74940.17, 2)
    assert_digits(
        result.tables["spectrum"]["shrinkage"][:6], [1, 1, 0.956593, 0.780011, 0.503154, 0.302328], 6
    )
    assert result.summary["rank"] == 128


@pytest.mark.parametrize(
    ("name", "x", "y", "n", "dropped"),
    [
        ("co2_mm_mlo.csv", "decimal date", "average", 798, 0),
        ("GLB.Ts+dSST.csv", "Year", "J-D", 142, 1),
        ("brent-daily.csv", "Date", "Price", 9958, 0),
    ],
)
def test_wild_files(reference, name, x, y, n, dropped):
    summary = lsqlab.fit(data=reference / "wild" / name, x=x, y=y).summary
    assert (summary["n"], summary["rows_dropped"]) == (n, dropped)
