"""Large fits with factors never form their design. They give what statsmodels and dense products give."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.inference.checks.durbin_watson import exact_sums, probed_sums
from lsqlab.linalg import least_squares, strata
from tests.design.tables import dataset, design_of

N = 24_000


def columns(seed=0, n=N):
    """g is unbalanced, with a level of one row. Its level 1 never meets h = r."""
    rng = np.random.default_rng(seed)
    g = np.minimum(rng.geometric(0.12, n), 29)
    g[n // 3] = 30
    h = np.where(g == 1, rng.integers(2, size=n), rng.integers(3, size=n))
    a, t = rng.normal(size=n), 2000.0 + rng.integers(20, size=n)
    return {
        "y": a * (1 + h) + g / 10 + (t - 2000) / 7 + rng.normal(size=n),
        "a": a,
        "t": t,
        "g": np.array([f"g{level:02}" for level in range(31)])[g],
        "h": np.array(list("pqr"))[h],
        "k": rng.choice([-2.5, 0, 1, 7.25], n),
        "w": rng.uniform(0.2, 5, n),
    }


@pytest.fixture
def taken(monkeypatch):
    """Whether each fit went by strata."""
    found = []

    def watched(design, data):
        found.append(strata.strata_of(design, data))
        return found[-1]

    monkeypatch.setattr(least_squares, "strata_of", watched)
    return found


def assert_same(found, expected):
    assert found.notes == expected.notes
    for name, table in expected.tables.items():
        for column, values in table.items():
            if values.dtype.kind != "f":
                assert_array_equal(found.tables[name][column], values)
                continue
            scale = np.nanmax(np.abs(values), initial=0.0)
            assert_allclose(found.tables[name][column], values, 1e-8, 1e-10 * scale, err_msg=column)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "right",
    [
        "a * h + t + g",
        "g * h",
        "0 + g + h + a",
        "g + factor(k) * a + poly(t, 3)",
        "g + ns(a, 2) * h + factor(t > 2010)",
        'factor(g, "g05") + h + a + I(2 * a)',
    ],
)
def test_every_table_is_that_of_dense_products(right, weights, taken, monkeypatch):
    keys = {"data": columns(), "formula": f"y ~ {right}", "weights": weights}
    found = lsqlab.fit(**keys)
    assert taken[0]
    monkeypatch.setattr(least_squares, "strata_of", lambda *_: None)
    assert_same(found, lsqlab.fit(**keys))


def test_influence_is_that_of_refits_by_statsmodels(taken):
    frame, formula = pd.DataFrame(columns()), "y ~ g + h + a + a:h"
    result = lsqlab.fit(data=frame, formula=formula, weights="w")
    assert taken[0]
    points, peer = result.tables["points"], smf.wls(formula, frame, weights=frame.w).fit()
    assert_allclose(result.tables["coefficients"]["estimate"], peer.params, rtol=1e-9)
    assert_allclose(result.tables["coefficients"]["se"], peer.bse, rtol=1e-10)
    assert points["leverage"][N // 3] == 1
    for row in (0, N // 2, N - 1):
        without = smf.wls(formula, frame.drop(row), weights=frame.w.drop(row)).fit()
        shifts = (peer.params - without.params) / (peer.bse * np.sqrt(without.scale / peer.scale))
        found = [values[row] for name, values in points.items() if name.startswith("dfbetas_")]
        assert_allclose(found, shifts, atol=1e-9)
        assert_allclose(points["loo_residual"][row], frame.y[row] - without.predict(frame.loc[[row]])[row])


def test_an_exact_fit_has_no_residuals(taken):
    data = columns()
    data["y"] = 3 * data["a"] + (data["h"] == "q")
    result = lsqlab.fit(data=data, formula="y ~ a * h + g")
    assert taken[0] and not result.tables["points"]["residual"].any()


def test_workers_change_no_bit():
    one, two = (lsqlab.fit(data=columns(), formula="y ~ a * h + g", workers=count) for count in (1, 2))
    for name, values in one.tables["points"].items():
        assert_array_equal(two.tables["points"][name], values)


@pytest.mark.parametrize("order", ["shuffled", "by level", "in turns"])
def test_probes_give_the_moments_of_durbin_and_watson(order):
    rng, levels = np.random.default_rng(1), np.arange(N) % 150
    g = {"shuffled": rng.permutation(levels), "by level": np.sort(levels), "in turns": levels}[order]
    data = dataset(
        {"y": rng.normal(size=N), "a": rng.normal(size=N), "g": g.astype(float)}, rng.uniform(1, 3, N)
    )
    fit = least_squares.least_squares(design_of(data, formula="y ~ a + factor(g)"), data)
    assert fit.strata
    rows = np.arange(N)
    exact, probed = exact_sums(fit, rows), probed_sums(fit, rows)
    assert abs(probed[0] - exact[0]) / N < 0.05 * 2 / np.sqrt(N)  # of the statistic's sd
    assert np.abs(probed[1:] - exact[1:]).max() < 0.005 * 2 * N  # of its variance


@pytest.mark.parametrize("cluster", ["g", "pair"])
def test_clusters_that_cross_blocks_match_statsmodels(cluster):
    frame = pd.DataFrame(columns(n=70_000)).assign(pair=np.arange(70_000) % 35_000)
    result = lsqlab.fit(data=frame, formula="y ~ a + g", weights="w", covariance="cluster", cluster=cluster)
    model = smf.wls("y ~ a + g", frame, weights=frame.w)
    peer = model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(frame[cluster])[0]})
    table = result.tables["coefficients"]
    se = dict(zip(table["term"], table["se"]))
    assert_allclose(se["a"], peer.bse["a"], rtol=1e-9)
    # No residual shows the noise of a level that is one cluster.
    assert np.isnan(se["g[g30]"]) and np.isnan(se["g[g02]"]) == (cluster == "g")


def test_rows_of_a_single_stratum_give_its_own_line():
    data = dataset(columns())
    some = data.taken(np.flatnonzero(data.inputs[data.positions["g"]] == 1).repeat(10))
    fit = least_squares.least_squares(design_of(data, formula="y ~ a + g"), some)
    a = some.inputs[data.positions["a"]]
    assert fit.strata and fit.df == 2
    assert_allclose(fit.rss, np.sum((some.y - np.polyval(np.polyfit(a, some.y, 1), a)) ** 2))
