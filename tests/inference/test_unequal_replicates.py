"""Lack of fit among replicates, under a covariance that allows for unequal noise."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import lsqlab

X = np.repeat(np.arange(10.0), 9)


def lack_of_fit(y, **keys):
    table = lsqlab.fit(data={"x": X, "y": y, "c": np.arange(90) % 22}, formula="y ~ x", **keys).tables[
        "checks"
    ]
    return table["statistic"][3], table["p"][3], table["failed"][3]


@pytest.mark.parametrize("keys", [{"covariance": "hc3"}, {"covariance": "cluster", "cluster": "c"}])
def test_a_pattern_that_no_cubic_shows_is_still_found(keys):
    assert lack_of_fit(X + 3 * (X % 2) + np.random.default_rng(0).normal(size=90) / 3, **keys)[2]


def test_each_mean_is_judged_by_the_scatter_of_its_group():
    y = X + 3 * (X % 2) + np.random.default_rng(0).normal(size=90) * (1 + X) / 4
    groups = (y - np.polyval(np.polyfit(X, y, 1), X)).reshape(10, 9)
    variances = groups.var(axis=1, ddof=1)
    f, df = (
        9 * np.sum(groups.mean(axis=1) ** 2) / variances.sum(),
        variances.sum() ** 2 / np.sum(variances**2),
    )
    assert lack_of_fit(y, covariance="hc3")[:2] == approx((f, stats.f.sf(f, df, 8 * df)), rel=1e-6, abs=0)


def test_one_noisy_group_is_no_lack_of_fit():
    ys = X + np.random.default_rng(0).normal(size=(100, 90)) * np.where(X == 4, 20, 1)
    assert sum(lack_of_fit(y)[2] for y in ys) > 8
    assert sum(lack_of_fit(y, covariance="hc3")[2] for y in ys) <= 3


def test_a_noisy_cell_holds_no_outliers_but_a_typo_is_still_one():
    g, h = np.repeat(list("abcd"), 24), np.tile(list("uvw"), 32)
    noises = np.random.default_rng(0).normal(size=(100, 96))

    def alarms(ys):
        fits = (lsqlab.fit(data={"g": g, "h": h, "y": y}, formula="y ~ g + h", covariance="hc3") for y in ys)
        return sum(each.tables["checks"]["failed"][2] for each in fits)

    assert alarms(noises * np.where((g == "a") & (h == "u"), 8, 1)) <= 5
    assert alarms(noises[:20] + 12 * (np.arange(96) == 0)) >= 19
