import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.design import FAMILIES
from lsqlab.simulation import scatter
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


@pytest.mark.parametrize("resample_x", [False, True])
def test_grouped_repetitions_give_the_standard_errors_of_the_full_covariance(monkeypatch, resample_x):
    keys = {"truth": "sin(3*x)", "max_b": 4, "n": 600, "reps": 450, "resample_x": resample_x}
    full = [lsqlab.biasvar(seed=seed, **keys).tables["decomposition"] for seed in range(8)]
    monkeypatch.setattr(scatter, "_MOST_PRODUCTS", 0)
    grouped = [lsqlab.biasvar(seed=seed, **keys).tables["decomposition"] for seed in range(8)]
    assert_allclose(grouped[0]["bias2"], full[0]["bias2"], rtol=1e-12)
    for name in ("bias2_mcse", "variance_mcse"):
        found, expected = (np.mean([table[name] for table in tables], axis=0) for tables in (grouped, full))
        assert not np.array_equal(found, expected)
        assert_allclose(found, expected, rtol=0.12, err_msg=name)


def test_grouped_standard_errors_match_the_spread_over_seeds(monkeypatch):
    monkeypatch.setattr(scatter, "_MOST_PRODUCTS", 0)
    keys = {"predictors": 3, "truth": [1, 1, 1, 1], "max_b": 3, "resample_x": True, "reps": 150}
    tables = [lsqlab.biasvar(seed=seed, **keys).tables["decomposition"] for seed in range(200)]
    for name in ("bias2", "variance"):
        values, claimed = (np.array([table[key] for table in tables]) for key in (name, f"{name}_mcse"))
        assert_allclose(claimed.mean(axis=0), values.std(axis=0), rtol=0.2, err_msg=name)


def test_fits_are_the_first_training_sets_curves():
    result = lsqlab.biasvar(max_b=7)
    fits, sets = result.tables["fits"], training_sets(20, False)
    assert np.unique(fits["b"]).tolist() == [1, result.summary["best_b"], 7]
    assert np.unique(fits["rep"]).tolist() == list(range(1, 21))
    for b, rep in ((1, 1), (7, 20)):
        own = (fits["b"] == b) & (fits["rep"] == rep)
        expected = np.polyval(np.polyfit(*sets[rep - 1], b - 1), fits["x"][own])
        assert_allclose(fits["predicted"][own], expected, rtol=1e-8)
    assert "fits" not in lsqlab.biasvar(predictors=2, reps=5).tables


def test_each_estimators_view_leads_with_its_complexity():
    result = lsqlab.biasvar(estimators="ols,knn,ridge,ridge(select=gcv),ols(select=bic)", reps=20)
    leads = [view.columns[0] for view in result.views if view.table and not view.extra]
    assert leads == ["estimator", "b", "k", "df", "estimator"]  # after the best row of each
    assert result.tables["decomposition"]["estimator"][-3:].tolist() == [
        "ridge",
        "ridge(select=gcv)",
        "ols(select=bic)",
    ]
    assert "best_b" not in lsqlab.biasvar(estimators="ols(select=bic)", sizes=[2], max_b=5, reps=20).summary
    assert {"best_b", "best_k", "best_df_ridge"} <= set(result.summary)


def wide_file(rows):
    inputs = np.random.default_rng(0).normal(size=(45, rows))
    columns = {f"c{j}": column for j, column in enumerate(inputs)}
    data = columns | {"y": inputs[0], "number": np.arange(rows)}
    return inputs, {"data": data, "x": list(columns), "truth": "c0", "sigma": 1, "reps": 50}


def test_error_at_a_files_own_rows_is_called_in_sample():
    result = lsqlab.biasvar(sizes=[46], **wide_file(50)[1])
    assert_allclose(result.tables["decomposition"]["theory_total"], 1 + 46 / 50)
    assert "in-sample" in result.views[0].title
    assert "test MSE" not in repr(result)


def test_error_at_held_out_rows_is_out_of_sample():
    inputs, keys = wide_file(350)
    result = lsqlab.biasvar(sizes=[46], test="number >= 50", **keys)
    design = np.c_[np.ones(350), inputs.T]
    expected = 1 + np.sum((design[50:] @ np.linalg.pinv(design[:50])) ** 2) / 300
    assert_allclose(result.tables["decomposition"]["theory_total"], expected, rtol=1e-9)
    assert "in-sample" not in repr(result)


def test_ridge_needs_no_rank():
    result = lsqlab.biasvar(estimators="ols,ridge", resample_x=True, **wide_file(50)[1] | {"reps": 8})
    table = result.tables["decomposition"]
    ridge = table["estimator"] == "ridge"
    assert np.isfinite(table["total"][ridge]).all()
    assert not table["failed"][ridge].any()
    assert "nan" not in repr(result)
