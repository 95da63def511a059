"""Selection inside each repetition, and the standard errors of the measures that come with it."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.config.keys import Settings
from lsqlab.simulation.truth import simulate

KEYS = {"predictors": 4, "correlation": 0.5, "n": 25, "truth": (1.0, 0.0, 0.5, 1.0), "sigma": 1}
TRUTH = np.array([1, 0, 0.5, 1, 0])


def chosen_by_statsmodels(search, most, reps):
    """Estimates and interval ends, with zeros for the dropped terms: (reps, 3, terms)."""
    data = simulate(Settings(**KEYS))
    rng = np.random.default_rng()
    rng.bit_generator.state = data.random_state
    design, found = sm.add_constant(data.inputs.T), np.zeros((reps, 3, 5))
    if search == "nested":
        subsets = [list(range(size)) for size in range(1, most + 1)]
    else:
        subsets = [[0, *rest] for size in range(most) for rest in combinations(range(1, 5), size)]
    for rep, y in enumerate(design @ TRUTH + rng.normal(size=(reps, 25))):
        fits = [(sm.OLS(y, design[:, kept]).fit(), kept) for kept in subsets]
        fit, kept = min(fits, key=lambda each: each[0].bic)
        found[rep][:, kept] = [fit.params, *fit.conf_int().T]
    return found


@pytest.mark.parametrize(("search", "most"), [("nested", 5), ("best", 5), ("best", 2)])
def test_sizes_and_coverage_are_those_of_a_plain_loop(search, most):
    estimates, low, high = chosen_by_statsmodels(search, most, 60).transpose(1, 0, 2)
    result = lsqlab.montecarlo(
        estimators=["ols", f"ols(select=bic, search={search})"], b=most, reps=60, **KEYS
    )
    selection, measures = result.tables["selection"], result.tables["performance"]
    sizes = np.count_nonzero(estimates, axis=1)
    assert_allclose(selection["rate"], [np.mean(sizes == b) for b in selection["b"]])
    assert_allclose(selection["rate"].sum(), 1)
    assert_allclose(measures["coverage"][-5:], np.mean((low <= TRUTH) & (high >= TRUTH), axis=0))
    assert_allclose(measures["power"][-5:], np.mean((low > 0) | (high < 0), axis=0))
    assert_allclose(measures["bias"][-5:], estimates.mean(axis=0) - TRUTH, atol=1e-12)
    assert_allclose(result.tables["estimates"]["kept_rate"][-5:], np.mean(estimates != 0, axis=0))
    assert_allclose(result.tables["prediction"]["mean_df"], [most, sizes.mean()])
    assert_allclose(result.tables["prediction"]["coefficient_mse"][1], np.sum((estimates - TRUTH) ** 2) / 60)


def test_a_dropped_term_covers_a_projection_that_is_zero():
    keys = {"estimators": "ols(select=bic)", "b": 6, "truth": [1, 2], "sigma": 0.01}
    own, projected = (lsqlab.montecarlo(target=name, **keys) for name in ("coefficient", "projection"))
    assert_allclose(projected.tables["performance"]["coverage"], own.tables["performance"]["coverage"])
    assert own.tables["performance"]["coverage"][-1] > 0.98


def assert_claimed_errors_hold(tables, names):
    for name in names:
        values, claimed = (np.array([table[key] for table in tables]) for key in (name, f"{name}_mcse"))
        telling = np.mean(claimed > 0, axis=0) > 0.95  # a rate of almost 0 or 1 has no spread to match
        assert telling.any()
        typical = np.sqrt(np.mean(claimed**2, axis=0))
        assert_allclose(typical[telling], values.std(axis=0)[telling], rtol=0.2, err_msg=name)


def test_standard_errors_match_the_spread_over_seeds():
    keys = KEYS | {"resample_x": True, "noise": "ar1", "reps": 120, "truth": [1, 0.5, 0.3]}
    estimators = "ols(select=aic),ols(covariance=hc3)"
    runs = [lsqlab.montecarlo(seed=seed, estimators=estimators, **keys).tables for seed in range(150)]
    for table, names in {
        "selection": ["rate"],
        "estimates": ["kept_rate"],
        "performance": ["coverage", "model_se"],
        "prediction": ["coefficient_mse", "mean_df", "prediction_mse"],
    }.items():
        assert_claimed_errors_hold([run[table] for run in runs], names)


def test_a_chosen_dfs_standard_error_matches_the_spread_over_seeds():
    keys = {"design": "grid", "estimators": "ridge(select=gcv)", "reps": 100}
    tables = [lsqlab.biasvar(seed=seed, **keys).tables["decomposition"] for seed in range(150)]
    assert_claimed_errors_hold(tables, ["df", "total"])
