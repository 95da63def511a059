"""The tables of single repetitions, and estimators that lack coefficients or intervals."""

import json

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import lsqlab
from tests.simulation.test_montecarlo import TRUTH, training_sets


def test_replicates_and_intervals_are_those_of_statsmodels():
    result = lsqlab.montecarlo(reps=120, replicates=True, estimators="huber,ols", level=0.8)
    fits = [sm.OLS(y, np.vander(x, 5, increasing=True)).fit() for x, y in training_sets(120, False)]
    table = result.tables["replicates"]
    assert list(table) == ["rep", "estimator", "term", "estimate", "se"]
    own = table["estimator"] == "ols"
    assert_array_equal(table["rep"][own], np.repeat(np.arange(1, 121), 5))
    assert_allclose(table["estimate"][own], np.ravel([fit.params for fit in fits]), rtol=1e-9)
    assert_allclose(table["se"][own], np.ravel([fit.bse for fit in fits]), rtol=1e-9)
    table = result.tables["intervals"]
    own = (table["estimator"] == "ols") & (table["term"] == "x")
    low, high = np.array([fit.conf_int(0.2)[1] for fit in fits[:100]]).T
    assert_allclose([table["ci_low"][own], table["ci_high"][own]], [low, high], rtol=1e-9)
    assert_array_equal(table["covered"][own], (low <= TRUTH[1]) & (TRUTH[1] <= high))


def test_replicates_span_the_blocks_and_leave_failures_undefined():
    result = lsqlab.montecarlo(n=300, reps=9000, terms="1, x > 0.98", resample_x=True, replicates=True)
    estimates = result.tables["replicates"]["estimate"].reshape(9000, 2)
    assert np.isnan(estimates[:, 0]).sum() == result.summary["failed"] > 0
    assert_allclose(np.nanmean(estimates, axis=0), result.tables["estimates"]["mean"], rtol=1e-10)


def test_replicates_are_exported_but_not_saved(cli, tmp_path):
    assert cli("montecarlo", "--replicates", "--out", "run.json", "--export", "out").status == 0
    assert "replicates" not in json.loads((tmp_path / "run.json").read_text())["tables"]
    assert len((tmp_path / "out/replicates.csv").read_text().splitlines()) == 2001
    assert cli("check", "run.json").status == 0


def test_too_many_replicates_are_refused_at_once():
    with pytest.raises(lsqlab.LsqlabError, match="Keeping 100,000,000,000 replicates needs"):
        lsqlab.montecarlo(n=200, b=100, reps=10**9, replicates=True)


def test_the_noise_histograms_count_each_repetitions_estimates():
    table = lsqlab.montecarlo(reps=200).tables["noise_histogram"]
    rss = np.array([np.polyfit(x, y, 4, full=True)[1][0] for x, y in training_sets(200, False)])
    for measure, divisor in (("noise_variance", 25), ("noise_variance_naive", 30)):
        own = table["measure"] == measure
        edges = np.r_[-np.inf, table["bin_low"][own][1:], np.inf]
        assert_array_equal(table["count"][own], np.histogram(rss / divisor, edges)[0])


def views_are_defined(result):
    for view in result.views:
        if view.table is not None:
            rows = slice(None) if view.rows is None else view.rows
            cells = np.array(
                [result.tables[view.table][name][rows] for name in view.columns[view.keys :]], float
            )
            assert np.isfinite(cells).any(axis=0).all(), view.title
            assert np.isfinite(cells).any(axis=1).all(), view.title
        assert "nan" not in view.caption


@pytest.mark.parametrize("estimators", ["spline", "knn", {"tree": DecisionTreeRegressor(max_depth=2)}])
def test_without_coefficients_only_the_curve_is_shown(estimators):
    result = lsqlab.montecarlo(estimators=estimators, reps=10)
    views_are_defined(result)
    assert {view.table for view in result.views} == {"prediction", None}
    assert not {"noise_variance", "max_abs_bias", "target"} & set(result.summary)
    assert np.isnan(result.tables["performance"]["bias"]).all()
    assert any("has no coefficients" in note for note in result.notes)


def test_replicates_of_no_coefficients_get_a_note():
    notes = [
        lsqlab.montecarlo(estimators=each, replicates=True, reps=2).notes for each in ("spline", "spline,ols")
    ]
    assert [any("no table of replicates" in note for note in each) for each in notes] == [True, False]


def test_each_estimator_shows_what_it_has():
    estimators = {"spline": "spline", "ols": "ols", "own": LinearRegression()}
    result = lsqlab.montecarlo(estimators=estimators, reps=20)
    views_are_defined(result)
    bias, coverage = (result.tables["performance"][name].reshape(3, 5) for name in ("bias", "coverage"))
    assert_allclose(bias[2], bias[1], rtol=1e-8)
    assert np.isnan([bias[0], coverage[0], coverage[2]]).all()
    assert any("own gives no standard errors" in note for note in result.notes)


def test_a_smooths_columns_have_no_estimates():
    keys = {"predictors": 2, "truth": "2*x1 + sin(x2)", "formula": "y ~ x1 + s(x2, k=5)", "n": 60}
    result = lsqlab.montecarlo(estimators="additive", reps=20, **keys)
    views_are_defined(result)
    assert result.tables["estimates"]["term"][result.views[0].rows].tolist() == ["1", "x1"]
    assert "noise_variance" not in result.summary


def test_on_a_file_a_splines_own_fit_is_the_truth():
    x = np.linspace(0, 1, 80)
    data = {"x": x, "y": np.sin(8 * x) + np.random.default_rng(1).normal(0, 0.1, 80)}
    result = lsqlab.montecarlo(data=data, estimators="spline", reps=20)
    assert_allclose(result.summary["sigma"] ** 2, lsqlab.spline(data=data).summary["noise_variance"])
    assert any("the truth is the fitted smoothing spline" in note for note in result.notes)


def test_huber_without_noise_finds_the_truth():
    result = lsqlab.montecarlo(truth=[1, 2], b=2, sigma=0, estimators="huber")
    assert result.summary["failed"] == 0
    assert_allclose(result.tables["estimates"]["mean"], [1, 2], rtol=1e-13)


@pytest.mark.parametrize("experiment", [lsqlab.montecarlo, lsqlab.biasvar])
def test_workers_change_nothing_for_a_users_object(experiment):
    keys = {"estimators": {"own": LinearRegression()}, "n": 9000, "reps": 40, "predictors": 2, "noise": "ar1"}
    first, other = (experiment(workers=workers, resample_x=True, **keys) for workers in (1, 3))
    np.testing.assert_equal(other.tables, first.tables)
