"""A check says "allowed for" only of what the weights, the lags or the clusters really allow for."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.stats import binom

import lsqlab
from lsqlab.inference.checks.evidence import ALARM
from lsqlab.inference.checks.followed_noise import CLEAR
from lsqlab.inference.checks.reach import _bartlett_share
from lsqlab.inference.shortfalls import effective_clusters
from lsqlab.linalg.least_squares import least_squares
from tests.design.tables import dataset, design_of
from tests.inference.test_checks import check, failed, said, wandering


def weighted(rng, n, sd_of):
    x, w = rng.normal(size=n), rng.lognormal(0, 1.5, n)
    return {
        "data": {"x": x, "w": w, "y": x + sd_of(w) * rng.normal(size=n)},
        "formula": "y ~ x",
        "weights": "w",
    }


def test_weights_that_do_not_describe_the_noise_are_caught():
    keys = weighted(np.random.default_rng(0), 300, np.ones_like)
    assert "Check failed. The weights do not describe the noise" in said(lsqlab.fit(**keys))
    assert "a share of a population. Allow for it with --covariance hc3" in said(lsqlab.fit(**keys))
    robust = lsqlab.fit(**keys, covariance="hc3")
    assert not failed(robust) and "prediction and inverse intervals do not" in said(robust)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_the_stated_size_is_that_of_the_weights_error(share):
    x, noise = np.random.default_rng(1).normal(size=(2, 20_000))
    result = lsqlab.fit(x=x, y=x + noise, weights=np.where(np.arange(20_000) < share * 20_000, 9.0, 1.0))
    assert float(re.search(r"heaviest rows have (\S+) times", said(result))[1]) == approx(3, abs=0.15)


@pytest.mark.parametrize("n", [12, 100])
def test_true_weights_seldom_raise_an_alarm(n):
    rng = np.random.default_rng(2)
    alarms = [failed(lsqlab.fit(**weighted(rng, n, lambda w: w**-0.5))) for _ in range(300)]
    assert sum("unequal_noise" in each for each in alarms) <= binom.isf(0.001, 300, ALARM + CLEAR)


@pytest.mark.parametrize(("rho", "lags"), [(0.8, 0), (0.8, 5), (0.3, 2)])
def test_the_share_that_bartletts_weights_reach(rho, lags):
    apart = np.abs(np.arange(-300, 301))
    reached = rho**apart @ np.maximum(1 - apart / (lags + 1), 0)
    assert _bartlett_share(rho, lags) == approx(reached / np.sum(rho**apart))


@pytest.mark.parametrize("lags", [0, 2])
def test_too_few_lags_allow_for_nothing(lags):
    keys = {"x": np.arange(400), "y": wandering(np.random.default_rng(3), 400, 0.85), "covariance": "hac"}
    usual = lsqlab.fit(**keys)
    advice = f"HAC has too few lags for that. Allow for it with --lags {usual.summary['lags']}: the interval"
    assert advice in said(lsqlab.fit(**keys, lags=lags))
    for result in (usual, lsqlab.fit(**keys, lags=15)):
        assert check(result, "autocorrelation")["verdict"] == "allowed for"


@pytest.mark.parametrize("formula", ["y ~ a", "y ~ a + b"])
def test_clusters_allow_only_for_correlation_within_them(formula):
    rng, (firm, year) = np.random.default_rng(4), np.divmod(np.arange(300), 10)
    data = {"firm": firm, "year": year, "a": rng.normal(size=300), "b": rng.normal(size=300)}

    def fit(effects, cluster):
        y = effects + rng.normal(size=300)
        return lsqlab.fit(data=data | {"y": y}, formula=formula, covariance="cluster", cluster=cluster)

    of_firms, of_years = rng.normal(size=30)[firm], np.linspace(-3, 3, 10)[year] * (-1) ** year
    assert "They are in different clusters" in said(fit(of_firms, "year"))
    assert not failed(fit(of_firms, "firm")) and not failed(fit(of_years, "year"))


@pytest.mark.parametrize("keys", [{"errors": "ar1"}, {"covariance": "hac"}])
def test_a_series_replicates_show_what_a_cubic_cannot(keys):
    rng, t = np.random.default_rng(5), np.arange(240)

    def fit(zigzag):
        data = {"t": t, "x": t % 12, "y": t % 12 + zigzag * (t % 12 == 5) + wandering(rng, 240)}
        return lsqlab.fit(data=data, formula="y ~ poly(x, 3)", time="t", **keys)

    assert "There is lack of fit: among replicates" in said(fit(3))
    assert np.mean([bool(failed(fit(0))) for _ in range(60)]) <= 0.05


def test_that_test_is_the_f_of_generalised_least_squares():
    """The peer is given the true ρ. Ours is estimated, which moves F by a few percent."""
    t = np.arange(3600)
    x = t % 12
    y = (
        x
        + 0.2 * np.array([0, 0, 0, 1, -4, 6, -4, 1, 0, 0, 0, 0])[x] / 4
        + wandering(np.random.default_rng(6), 3600)
    )
    result = lsqlab.fit(data={"t": t, "x": x, "y": y}, formula="y ~ x", time="t", errors="ar1")
    line, means = (sm.GLSAR(y, rows, 0.7).fit() for rows in (np.vander(x, 2), np.eye(12)[x]))
    assert check(result, "lack_of_fit")["statistic"] == approx(means.compare_f_test(line)[0], rel=0.05)


def clustered(rng, formula, **columns):
    cluster = np.arange(400) // 8
    data = {"c": cluster, "y": rng.normal(size=50)[cluster] + rng.normal(size=400)} | columns
    return lsqlab.fit(data=data, formula=formula, covariance="cluster", cluster="c")


@pytest.mark.parametrize("treated", [3, 25])
def test_a_term_that_rests_on_few_of_many_clusters_is_named(treated):
    result = clustered(np.random.default_rng(7), "y ~ d", d=1.0 * (np.arange(400) < 8 * treated))
    assert ("50 clusters carry most of the evidence on d," in said(result)) == (treated == 3)


def test_effective_clusters_are_those_of_the_pseudoinverse():
    rng = np.random.default_rng(8)
    a, w, cluster = rng.lognormal(size=90), rng.uniform(1, 5, 90), rng.integers(12, size=90)
    data = dataset({"y": rng.normal(size=90), "a": a}, w)
    squares = np.linalg.pinv(np.c_[np.ones(90), a] * np.sqrt(w)[:, None]) ** 2
    sums = squares @ np.eye(12)[cluster]
    fit = least_squares(design_of(data, formula="y ~ a"), data)
    assert effective_clusters(fit, cluster) == approx(sums.sum(axis=1) ** 2 / np.sum(sums**2, axis=1))


@pytest.mark.parametrize("terms", [2, 20])
def test_a_note_marks_the_f_tests_that_reject_too_often(terms):
    rng = np.random.default_rng(9)
    results = [clustered(rng, "y ~ factor(g)", g=rng.integers(terms + 1, size=400)) for _ in range(60)]
    rejected = np.mean([result.summary["f_p"] < 0.05 for result in results])
    assert ("the p of an F test of 9 or more terms is too small" in said(results[0])) == (rejected > 0.2)


@pytest.mark.parametrize("covariance", ["cluster", "bootstrap"])
def test_no_more_terms_are_tested_than_the_clusters_can_show(covariance):
    data = dict(zip("aby", np.random.default_rng(10).normal(size=(3, 60)))) | {"c": np.arange(60) % 2}
    keys = {"covariance": covariance, "cluster": "c", "against": "y ~ 1", "hypotheses": ["a = 0", "b = 0"]}
    result = lsqlab.fit(data=data, formula="y ~ a + b", **keys)
    assert np.isnan([result.summary[name] for name in ("f", "against_f", "hypotheses_f")]).all()
    assert np.isfinite(result.tables["anova"]["f"]).all()


@pytest.mark.parametrize(("groups", "each"), [(10, 3), (4, 25)])
def test_a_note_marks_cells_too_small_for_a_robust_f(groups, each):
    rng, g = np.random.default_rng(11), np.arange(groups * each) % groups
    results = [
        lsqlab.fit(data={"g": g, "y": rng.normal(size=len(g))}, formula="y ~ factor(g)", covariance="hc3")
        for _ in range(200)
    ]
    rejected = np.mean([result.summary["f_p"] < 0.05 for result in results])
    assert ("many terms is too small under hc3" in said(results[0])) == (rejected > 0.1) == (each == 3)
