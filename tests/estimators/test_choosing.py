"""REML and the one-standard-error rule, for the spline and ridge, and what is said of a choice."""

import shlex

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.signal import lfilter

import lsqlab
from lsqlab.linalg.spline.serial import serial_correlation
from tests.oracles import sample


def noisy_sine(seed, n, rho=0.0, sd=0.3):
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, n)
    return {"x": x, "y": np.sin(6 * x) + lfilter([1], [1, -rho], rng.normal(0, sd, n))}


def wiener(x):
    """The covariance of the integrated Wiener process that starts at the least x."""
    x = x - min(x)
    low, high = np.minimum.outer(x, x), np.maximum.outer(x, x)
    return low * low * (3 * high - low) / 6


def dense_reml(free, prior, y, w, penalty):
    """The criterion from the covariance of y itself, in 120 digits."""
    with mp.workdps(120):
        free, y, w = mp.matrix(free.tolist()), mp.matrix(y.tolist()), mp.diag(w.tolist())
        covariance = w**-1 + mp.matrix(prior.tolist()) / penalty
        precision = covariance**-1
        information = free.T * precision * free
        residual = y - free * information**-1 * free.T * precision * y
        ratio = mp.det(covariance * w) * mp.det(information) / mp.det(free.T * w * free)
        contrasts = len(y) - free.cols
        return float((residual.T * precision * residual)[0] / contrasts * ratio ** (mp.mpf(1) / contrasts))


@pytest.mark.parametrize(
    ("x", "sd"),
    [
        (np.linspace(2, 9, 14) ** 2, 0.3),
        (np.linspace(0, 1, 14), 1e-9),
        (np.array([0, 0, 0, 1, 2, 2, 3, 5, 8, 8.0]), 0.3),
        (np.array([0, 0, 0, 0, 0, 0, 1, 2.0]), 0.3),
        (np.array([0, 1, 2, 2, 2, 2, 2, 2.0]), 0.3),
        (np.array([0, 1e-11, 0.4, 1.0]), 0.3),
        (np.array([0, 0.3, 1.0]), 0.3),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_splines_reml_is_exact(x, sd, weighted):
    rng = np.random.default_rng(0)
    y, w = (x / x.max()) ** 2 + rng.normal(0, sd, len(x)), np.ones(len(x))
    if weighted:
        w = rng.uniform(0.2, 4, len(x))
    penalties = np.array([1e-20, 1e-8, 1e-3, 1, 1e9]) * x.max() ** 3
    path = lsqlab.spline(data={"x": x, "y": y, "w": w}, weights="w", penalties=penalties).tables["path"]
    with mp.workdps(120):
        prior = wiener(np.array([mp.mpf(value) for value in x]))
    expected = [dense_reml(np.c_[np.ones_like(x), x], prior, y, w, each) for each in penalties]
    assert_allclose(path["reml"], expected, rtol=1e-10)


def test_ridges_reml_is_exact_and_least_at_its_choice():
    data = sample(2, n=15)
    keys = {"x": ["x0", "x1", "x2"], "weights": "w", "standardize": False}
    summary = lsqlab.ridge(data=data, select="reml", **keys).summary
    columns = np.c_[data["x0"], data["x1"], data["x2"]]
    below, at, above = (
        dense_reml(np.ones((15, 1)), columns @ columns.T, data["y"], data["w"], summary["penalty"] * times)
        for times in (0.999, 1, 1.001)
    )
    assert_allclose(summary["reml"], at, rtol=1e-11)
    assert at < min(below, above)


def test_reml_of_a_long_series_survives_its_product_of_determinants():
    """On even x, the equivalent kernel's width follows λ^¼, and so log|I − S| = −4·df, but for the ends."""
    data = noisy_sine(0, 20_000)
    result = lsqlab.spline(data=data, df=1000)
    penalised_rss = data["y"] @ result.tables["points"]["residual"]
    assert_allclose(19_998 * np.log(result.summary["reml"] * 19_998 / penalised_rss), 4000, rtol=0.01)


@pytest.mark.parametrize(
    ("file", "x", "y", "df", "penalty"),
    [
        ("wild/GLB.Ts+dSST.csv", "Year", "J-D", 11.1711, 592.80),
        ("textbook/Auto.csv", "horsepower", "mpg", 7.1322, None),
    ],
)
def test_the_default_is_mgcvs_reml(reference, file, x, y, df, penalty):
    result = lsqlab.spline(data=reference / file, x=x, y=y)
    assert (result.summary["set_by"], result.config["select"]) == ("reml", "reml")
    assert_allclose(result.summary["df"], df, atol=1e-4)
    assert penalty is None or abs(result.summary["penalty"] - penalty) < 0.01
    assert not any("interpolates" in note for note in result.notes)
    assert "The criteria disagree" in repr(result)
    assert any(
        "nearly interpolates" in note
        for note in lsqlab.spline(data=reference / file, x=x, y=y, select="loocv").notes
    )


def test_each_criterion_is_shown_with_its_own_choice():
    data = noisy_sine(1, 60)
    result = lsqlab.spline(data=data, df=4)
    table = result.tables["criteria"]
    for name, df in zip(table["criterion"], table["df"]):
        assert_allclose(lsqlab.spline(data=data, select=str(name)).summary["df"], df, rtol=1e-9)
    assert "much the same curve" in repr(result)


@pytest.mark.parametrize(("run", "keys"), [(lsqlab.spline, {}), (lsqlab.ridge, {"b": 8})])
def test_one_se_is_the_stiffest_fit_within_a_standard_error(run, keys):
    data = noisy_sine(2, 80)
    best, rule = (run(data=data, select=name, **keys) for name in ("loocv", "one_se"))
    squares = best.tables["points"]["loo_residual"] ** 2
    limit = squares.mean() + squares.std(ddof=1) / np.sqrt(80)
    assert_allclose(rule.summary["loocv"], limit, rtol=1e-9)
    path = rule.tables["path"]
    assert rule.summary["penalty"] > best.summary["penalty"]
    assert (path["loocv"][path["penalty"] > rule.summary["penalty"]] > limit).all()


@pytest.mark.parametrize(("df", "flagged"), [(6, False), (13, True)])
def test_ridge_says_when_it_nearly_interpolates(df, flagged):
    notes = lsqlab.ridge(n=16, b=15, basis="legendre", design="chebyshev", df=df).notes
    assert any("nearly interpolates" in note for note in notes) == flagged


def test_the_test_for_correlated_noise_is_the_ratio_of_dense_likelihoods():
    data, n = noisy_sine(3, 80, rho=0.6), 80
    x, y, lags = data["x"], data["y"], np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    roots = np.random.default_rng(0).uniform(0.7, 1.3, n)

    def deviance(log_rate, rho=0.0):
        lower = np.linalg.cholesky(np.exp(log_rate) * wiener(x) + rho**lags / np.outer(roots, roots))
        logs = np.log(np.abs(np.diag(np.linalg.qr(np.linalg.solve(lower, np.c_[np.ones(n), x, y]))[1])))
        return 2 * (logs @ [1, 1, n - 2] + np.log(np.diag(lower)).sum())

    plain = min(deviance(log_rate) for log_rate in np.arange(0, 16, 0.05))
    free = minimize(lambda p: deviance(p[0], np.tanh(p[1])), [6, 0.5], method="Nelder-Mead")
    with np.errstate(divide="ignore"):
        found = serial_correlation(x, y, roots, np.ones(n - 1))
    assert_allclose(found.statistic, plain - free.fun, atol=0.3)
    assert_allclose(found.rho, np.tanh(free.x[1]), atol=0.03)


def correlation_notes(data, **keys):
    return [note for note in lsqlab.spline(data=data, spectrum=False, **keys).notes if "correlated" in note]


@pytest.mark.parametrize(("n", "rho"), [(200, 0.6), (200, 0.95), (200, -0.5), (20_000, 0.3)])
@pytest.mark.parametrize("select", ["reml", "gcv"])
def test_correlated_noise_is_reported(n, rho, select):
    (note,) = correlation_notes(noisy_sine(4, n, rho), select=select)
    assert note.endswith("lsqlab.fit(data=..., formula='y ~ s(x)', errors='ar1')")


def test_independent_noise_is_not_reported_however_fine_or_exact_the_curve():
    x = np.linspace(0, 1, 400)
    cases = [noisy_sine(seed, 60) for seed in range(20)] + [noisy_sine(0, 200, sd=0)]
    cases.append({"x": x, "y": np.sin(150 * x) + np.random.default_rng(0).normal(0, 0.3, 400)})
    assert not [note for data in cases for note in correlation_notes(data)]
    assert not correlation_notes(noisy_sine(0, 200), df=3)


@pytest.mark.parametrize("y", ["mean temp", "log(`mean temp` + 9)"])
def test_the_command_for_correlated_noise_runs_as_printed(cli, tmp_path, y):
    data = noisy_sine(5, 150, rho=0.7)
    rows = "".join(f"{1870 + i},{value},a\n" for i, value in enumerate(data["y"]))
    (path := tmp_path / "my data.csv").write_text(f"the year,mean temp,site\n{rows}1900,50,b\n")
    (note,) = correlation_notes(path, x="the year", y=y, where="site=a")
    ran = cli(*shlex.split(note.partition("run: lsqlab ")[2]), "--out", "run.json")
    assert ran.status == 0
    summary = lsqlab.load(tmp_path / "run.json").summary
    assert summary["n"] == 150
    assert 0.55 < summary["rho"] < 0.85
