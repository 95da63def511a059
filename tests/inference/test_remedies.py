"""Each remedy that a failed check prints runs as printed, and clears that check."""

import re
import shlex
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import lsqlab

_RNG = np.random.default_rng(0)
X, Z, NOISE = np.arange(1.0, 121), _RNG.integers(0, 4, 120), _RNG.normal(size=120)
COLUMNS = {
    "x": X,
    "z": Z,
    "pair": X // 2,
    "g": _RNG.choice(["a", "b"], 120),
    "a typo": np.round(X + np.where(X == 30, 25, NOISE), 2),
    "bent": (X / 30) ** 2 + NOISE / 4,
    "stepped": X / 50 + Z**2 + NOISE / 4,
    "fanned": X + X * NOISE / 10,
    "wandering": X / 20 + lfilter([1], [1, -0.7], NOISE),
}


@pytest.fixture
def fit(cli):
    pd.DataFrame(COLUMNS).to_csv("d.csv", index=False)

    def printed(*flags):
        ran = cli("fit", "--data", "d.csv", *flags)
        assert ran.status == 0 and "Not used" not in ran.err
        return " ".join(ran.out.split())

    return printed


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ("--x x --y 'a typo'", "--where '`a typo` != 55'"),
        ("--formula 'I(2 * `a typo`) ~ x'", "--where 'x != 30'"),
        ("--x x --y bent", "--b 3"),
        ("--formula 'bent ~ x * g'", "--formula 'bent ~ ns(x, 4) * g'"),
        ("--formula 'stepped ~ x + z'", "--formula 'stepped ~ x + factor(z)'"),
        ("--x x --y fanned --estimator ridge", "--estimator ols --covariance hc3"),
        ("--formula 'fanned ~ s(x) + g'", "--covariance hc3"),
        ("--x x --y wandering --estimator huber", "--estimator ols --errors ar1"),
    ],
)
def test_the_flags_clear_the_check(fit, flags, remedy):
    assert remedy in fit(*shlex.split(flags)).split("Check failed.")[1]
    words = shlex.split(f"{flags} {remedy}")
    latest = dict(zip(words[::2], words[1::2]))
    assert "Check failed" not in fit(*chain(*latest.items()))


def test_a_spline_is_sent_to_the_additive_model(fit):
    printed = fit("--x", "x", "--y", "wandering", "--estimator", "spline(df=4)")
    flags = re.search(r"run: lsqlab fit --data .*?csv (.*? ar1)", printed)[1]
    assert "Check failed" not in fit(*shlex.split(flags))


def test_no_flag_is_offered_that_would_be_ignored_or_refused(fit):
    assert "No smoother allows for that" in fit("--formula", "wandering ~ s(z, k=3)", "--time", "pair")
    assert "huber" not in fit("--x", "x", "--y", "a typo", "--covariance", "hc3")
    assert "with --where," in fit("--formula", "I(2 * `a typo`) ~ pair")
    assert "a freer curve in x" in fit("--formula", "bent ~ log(x) + g")


def test_a_mistyped_x_comes_first_and_promises_no_narrower_interval():
    data = {"x": np.where(X == 30, 3000, X), "y": X / 10 + NOISE}
    whole, without = (lsqlab.fit(data=data, x="x", y="y", where=keep) for keep in (None, "x != 3000"))
    assert without.tables["coefficients"]["se"][1] > whole.tables["coefficients"]["se"][1]
    first = " ".join(str(whole).split()).split("Check failed.")[1]
    assert "Row 30 is an outlier" in first and "draws the fit to itself" in first
    assert "each interval" not in first


@pytest.mark.parametrize("keys", [{}, {"errors": "ar1"}, {"covariance": "hac"}, {"estimator": "ridge"}])
def test_one_series_fitted_to_another_is_checked_in_the_files_order(keys):
    x, y = lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=(2, 120)))
    data = {"x": x, "y": y, "t": X}
    said = " ".join(str(lsqlab.fit(data=data, formula="y ~ x", **keys)).split())
    stated = float(re.search(r"along the rows have correlation ([\d.]+)", said)[1])
    residual = y - np.polyval(np.polyfit(x, y, 1), x)
    assert stated == pytest.approx(residual[1:] @ residual[:-1] / (residual @ residual), abs=0.03)
    assert "with --time" in said
    assert ("--estimator ols --errors ar1" in said) == ("estimator" in keys)
    assert not lsqlab.fit(data=data, formula="y ~ x", time="t", errors="ar1").tables["checks"]["failed"].any()
    by_y = {name: values[y.argsort()] for name, values in data.items()}
    assert not lsqlab.fit(data=by_y, formula="y ~ x", **keys).tables["checks"]["failed"][1]


def test_a_curve_is_not_offered_for_a_missing_interaction_or_constant():
    rng = np.random.default_rng(0)
    a, g = np.tile(np.linspace(1, 5, 100), 2), np.repeat([0, 1], 100)
    data = {"a": a, "g": g, "y": 9 + a * (1 + 2 * g) + rng.normal(size=200)}
    for keys, advice in (
        ({"formula": "y ~ a + factor(g)"}, "try interactions in --formula"),
        ({"formula": "y ~ 0 + a", "where": "g=0"}, "try a constant term"),
    ):
        assert advice in " ".join(lsqlab.fit(data=data, **keys).notes)
