import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.design import FAMILIES
from lsqlab.simulation.noise import NOISES
from tests.oracles import sample
from tests.simulation.test_montecarlo import training_sets


def test_a_straight_line_has_no_bias():
    table = lsqlab.biasvar(truth=[1, 2], sigma=0.5, sizes=[2]).tables["decomposition"]
    assert abs(table["bias2"][0]) < 4 * table["bias2_mcse"][0] < 1e-3
    assert_allclose(table["noise"], 0.25)
    assert 0 < abs(table["total"][0] - table["test_mse"][0]) < 4 * table["test_mse_mcse"][0]


@pytest.mark.parametrize("resample_x", [False, True])
@pytest.mark.parametrize("estimator", ["ols", "ridge", "spline"])
def test_matches_refitting_each_training_set(estimator, resample_x):
    result = lsqlab.biasvar(reps=12, estimators=[estimator], resample_x=resample_x, sizes=[5], dfs=[4])
    table, pointwise = result.tables["decomposition"], result.tables["pointwise"]
    keys = {} if estimator == "spline" else {"b": 5}
    refit = lsqlab.spline if estimator == "spline" else lsqlab.ridge
    fits = [
        refit(data={"x": x, "y": y}, penalty=table["penalty"][0], predict=pointwise["x"], **keys)
        for x, y in training_sets(12, resample_x)
    ]
    curves = np.array([fit.tables["predictions"]["predicted"] for fit in fits])
    variance = curves.var(axis=0, ddof=1)
    assert_allclose(pointwise["variance"], variance, rtol=1e-8)
    assert_allclose(
        pointwise["bias2"], (curves.mean(axis=0) - pointwise["truth"]) ** 2 - variance / 12, atol=1e-10
    )
    assert_allclose(table["train_mse"], np.mean([fit.summary["train_mse"] for fit in fits]), rtol=1e-9)
    assert_allclose(table["total"], table["bias2"] + table["variance"] + table["noise"], rtol=1e-10)


@pytest.mark.parametrize(
    "keys",
    [{"noise": noise} for noise in NOISES]
    + [{"basis": basis} for basis in FAMILIES]
    + [{"data": sample(1), "x": "x0", "weights": "w", "b": 5}],
)
def test_agrees_with_theory(keys):
    result = lsqlab.biasvar(
        truth="sin(3*x)", sigma=0.4, reps=3000, max_b=6, dfs=[2.5, 4], estimators="ols,ridge,spline", **keys
    )
    table = result.tables["decomposition"]
    for name in ("bias2", "variance", "total"):
        assert np.all(abs(table[name] - table[f"theory_{name}"]) < 4 * table[f"{name}_mcse"]), name
    assert np.all(abs(table["test_mse"] - table["theory_total"]) < 4 * table["test_mse_mcse"])
    assert result.summary["disagreements"] == 0


@pytest.mark.parametrize(
    ("noise", "resample_x"), [("gaussian", False), ("laplace", False), ("gaussian", True)]
)
def test_standard_errors_match_the_spread_over_seeds(noise, resample_x):
    keys = {
        "design": "grid",
        "noise": noise,
        "truth": "sin(3*x)",
        "max_b": 3 if resample_x else 8,
        "resample_x": resample_x,
    }
    # An estimate of a bias² near 0 is so skewed that 200 seeds would not pin down its spread.
    tables = [lsqlab.biasvar(seed=seed, **keys).tables["decomposition"] for seed in range(600)]
    for name in ("bias2", "variance", "total", "test_mse", "train_mse"):
        values, claimed = (np.array([table[key] for table in tables]) for key in (name, f"{name}_mcse"))
        assert_allclose(claimed.mean(axis=0), values.std(axis=0), rtol=0.2, err_msg=name)


def test_a_mean_ruled_by_rare_designs_is_called_unsettled():
    result = lsqlab.biasvar(resample_x=True)
    table = result.tables["decomposition"]
    assert table["total"][-1] > 100 * table["median_total"][-1]
    assert any("has not settled" in note and "12" in note for note in result.notes)


def test_data_need_a_truth():
    with pytest.raises(lsqlab.LsqlabError, match="needs truth and sigma"):
        lsqlab.biasvar(data=sample(1), x="x0")
