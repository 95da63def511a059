"""`montecarlo` on a user's data does not vouch for noise that the data contradict."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.config.keys import Settings
from lsqlab.simulation.autoregression import correlated
from lsqlab.simulation.noise import NOISES

X = np.linspace(0, 1, 200)
NOISE = np.random.default_rng(4).normal(size=200)
FAULTS = {
    "unequal_noise": (
        NOISE * np.exp(3 * X),
        {"noise": "heteroscedastic", "noise_ratio": np.exp(3 * np.ptp(X))},
    ),
    "autocorrelation": (correlated(NOISE, 0.7), {"noise": "ar1", "noise_correlation": 0.7}),
    "outlier": (
        NOISE + 15 * (np.arange(200) == 70),
        {"noise": "contaminated", "outlier_rate": 1 / 200, "outlier_scale": 15},
    ),
    "lack_of_fit": (NOISE + 20 * X**2, {"b": 3}),
}


@pytest.mark.parametrize("check", FAULTS)
def test_a_failed_check_leads_until_the_simulation_allows_for_it(check):
    y, remedy = FAULTS[check]
    result = lsqlab.montecarlo(data={"x": X, "y": y}, reps=60)
    table = result.tables["checks"]
    assert table["failed"][table["check"] == check].all()
    assert (result.views[0].name, result.views[0].caption[:13]) == (check, "Check failed.")
    assert "data contradict" in " ".join(repr(result).split())
    assert "agrees with theory" not in repr(result)
    remedied = lsqlab.montecarlo(data={"x": X, "y": y}, reps=60, **remedy)
    assert remedied.views[0].name != check


@pytest.mark.parametrize(
    ("check", "y", "keys", "advice"),
    [
        ("autocorrelation", FAULTS["autocorrelation"][0], {"noise_correlation": 0.05}, "--noise-correlation"),
        ("autocorrelation", FAULTS["autocorrelation"][0], {"noise_correlation": -0.7}, "--noise-correlation"),
        ("autocorrelation", NOISE, {"noise_correlation": 0.7}, "--noise-correlation"),
        ("unequal_noise", NOISE * np.exp(-3 * X), {"noise": "heteroscedastic"}, "--noise-ratio"),
        ("outlier", NOISE + 70 * (np.arange(200) == 70), {"noise": "laplace"}, "--noise contaminated"),
    ],
)
def test_noise_of_the_right_kind_and_the_wrong_size_is_not_vouched_for(check, y, keys, advice):
    keys = {"noise": "ar1"} | keys
    first = lsqlab.montecarlo(data={"x": X, "y": y}, reps=2, **keys).views[0]
    assert first.name == check
    assert f"after allowing for the simulation's {keys['noise']} noise" in first.caption
    assert advice in first.caption


@pytest.mark.parametrize("noise", ["laplace", "student_t", "contaminated"])
def test_the_tails_of_the_noise_are_those_that_it_draws(noise):
    family = NOISES[noise].build(Settings())
    sizes = np.abs(family.draw(np.random.default_rng(0), (400_000,), 0))
    assert_allclose([family.beyond(z) for z in (0.3, 3)], [np.mean(sizes > z) for z in (0.3, 3)], rtol=0.05)


@pytest.mark.parametrize(
    "model", [{"estimators": "spline"}, {"estimators": "additive", "formula": "y ~ s(x)"}]
)
def test_a_smoother_that_follows_the_noise_does_not_belie_its_correlation(model):
    keys = {"data": {"x": X, "y": np.sin(4 * X) + FAULTS["autocorrelation"][0]}, "noise": "ar1", "reps": 2}
    right, wrong = (lsqlab.montecarlo(noise_correlation=rho, **keys, **model) for rho in (0.7, -0.3))
    assert "Check failed" not in right.views[0].caption
    assert "may follow some, and understate sigma" in right.notes[0]
    assert wrong.views[0].name == "autocorrelation"


def test_the_advice_for_a_series_in_the_files_order_works():
    data = {"x": np.random.default_rng(0).permutation(X), "t": np.arange(200), "y": correlated(NOISE, 0.7)}
    keys = {"data": data, "formula": "y ~ x", "reps": 2}
    assert "and --time with a column" in lsqlab.montecarlo(**keys).views[0].caption
    assert (
        lsqlab.montecarlo(**keys, noise="ar1", noise_correlation=0.7, time="t").views[0].name == "estimates"
    )


def test_a_given_sigma_is_set_beside_that_of_the_data():
    residual_sd = sm.OLS(NOISE, sm.add_constant(X)).fit().scale ** 0.5
    note = lsqlab.montecarlo(data={"x": X, "y": NOISE}, sigma=0.01, reps=2).notes[0]
    assert f"as given (the residual standard deviation is {residual_sd:.3g})" in note


@pytest.mark.parametrize(("levels", "truth"), [(["p", "q", "r"], '5*(g == "q")'), ([1, 2, 3], "5*(g == 2)")])
def test_a_truth_compares_a_factor_by_its_labels(levels, truth):
    data = {"g": pd.Categorical(levels * 4), "y": NOISE[:12]}
    result = lsqlab.montecarlo(data=data, formula="y ~ g", truth=truth, sigma=1, reps=2)
    assert_allclose(result.tables["estimates"]["truth"], [0, 5, 0])


@pytest.mark.parametrize("keys", [{}, {"estimators": "spline"}])
def test_sound_data_raise_no_alarm(keys):
    result = lsqlab.montecarlo(data={"x": X, "y": X + NOISE}, reps=60, **keys)
    assert not result.tables["checks"]["failed"].any()
    assert "contradict" not in repr(result)


def test_a_number_taken_as_a_factor_is_judged_at_its_levels():
    rows = {"dose": np.repeat([1.0, 2, 5], 4), "y": np.arange(12.0) % 5}
    keys = {"data": rows, "formula": "y ~ factor(dose)", "truth": "dose", "sigma": 2, "reps": 20}
    variance = 2**2 * 3 / 12  # σ²·b/n, for three means
    assert lsqlab.montecarlo(**keys).tables["prediction"]["theory_prediction_mse"] == pytest.approx(variance)
    table = lsqlab.biasvar(**keys).tables["decomposition"]
    assert table["theory_variance"][-1] == pytest.approx(variance)
    assert "in_sample_mse" in table


def test_a_variance_that_one_training_set_cannot_give_is_not_spoken_of():
    rows = {"g": ["a"] * 9 + ["b"], "y": np.arange(10.0)}
    keys = {"data": rows, "formula": "y ~ g", "truth": "1", "sigma": 1, "reps": 2, "resample_x": True}
    results = [lsqlab.biasvar(**keys, seed=seed) for seed in range(8)]
    assert any(np.all(result.tables["decomposition"]["failed"] == 1) for result in results)
    assert not any(" nan" in str(result) for result in results)


@pytest.mark.parametrize("keys", [{}, {"time": "t"}])
def test_estimators_see_redrawn_rows_in_the_order_of_their_noise(keys):
    shuffled = np.random.default_rng(0).permutation(200)
    table = lsqlab.montecarlo(
        data={"x": X[shuffled], "t": shuffled, "y": NOISE},
        x="x",
        y="y",
        noise="ar1",
        noise_correlation=0.8,
        resample_x=True,
        reps=100,
        estimators="ols,ols(covariance=hac),ols(errors=ar1)",
        **keys,
    ).tables["performance"]
    plain, hac, generalised = (table["model_se"] / table["empirical_se"])[table["term"] == "x"]
    assert plain < 0.45
    assert hac > 0.6
    assert 0.8 < generalised < 1.25


@pytest.mark.parametrize("n", [3000, 6000])
def test_in_sample_error_is_that_of_every_row_of_a_periodic_file(n):
    time = np.arange(n)
    keys = {"data": {"t": time, "month": time % 12, "y": np.sin(time)}, "y": "y", "x": ["t", "month"]}
    table = lsqlab.biasvar(**keys, truth="month", sigma=1, reps=4).tables["decomposition"]
    assert_allclose(table["theory_bias2"][0], np.var(time % 12), rtol=1e-6)
    assert_allclose(table["theory_variance"], table["b"] / n, rtol=1e-6)


def test_a_sample_of_rows_that_cannot_be_matched_widens_the_mcse():
    rng = np.random.default_rng(1)
    data = {"g": rng.integers(40, size=6000), "u": rng.normal(size=6000), "y": rng.normal(size=6000)}
    result = lsqlab.biasvar(data=data, formula="y ~ u + factor(g)", truth="u", sigma=0.01, reps=4, max_b=1)
    table = result.tables["decomposition"]
    assert abs(table["bias2"][0] - np.var(data["u"])) < 3 * table["bias2_mcse"][0] < 0.15
    assert any("Errors over the rows" in note for note in result.notes)


def test_held_out_rows_count_by_their_weights_and_other_new_rows_have_weight_one():
    weights, held = 100 * (1 + 9 * X), X > 0.7
    keys = {"data": {"x": X, "w": weights, "y": NOISE}, "x": "x", "y": "y", "weights": "w"}
    keys |= {"truth": "x", "sigma": 2, "max_b": 1, "reps": 60}
    result = lsqlab.biasvar(**keys, test="x > 0.7")
    table, level = result.tables["decomposition"], np.average(X[~held], weights=weights[~held])
    assert_allclose(table["noise"], 4 / weights[held].mean())
    assert_allclose(table["theory_bias2"], np.average((X[held] - level) ** 2, weights=weights[held]))
    assert not result.summary["disagreements"]
    assert not any("weight 1" in note for note in result.notes)
    assert any("weight 1" in note and "is 550." in note for note in lsqlab.biasvar(**keys).notes)


def shuffled_file(kind):
    rng = np.random.default_rng(4)
    a = {"scattered": rng.uniform(size=40), "years": 1950.0 + rng.choice(60, 40, replace=False)}[kind]
    return {"a": a, "z": rng.normal(size=40), "y": np.sin(5 * np.argsort(np.argsort(a)) / 40)}


@pytest.mark.parametrize("kind", ["scattered", "years"])
@pytest.mark.parametrize("estimator", ["ols(errors=ar1)", "ols(covariance=hac)"])
@pytest.mark.parametrize(
    "model",
    [
        {"formula": "y ~ a"},
        {"formula": "y ~ 1"},
        {"formula": "y ~ . - z"},
        {"x": "a", "y": "y", "terms": "1, a"},
        {"x": "a,z", "y": "y", "terms": "1, a"},
    ],
)
def test_a_column_that_only_the_truth_reads_leaves_the_series_as_fit_has_it(kind, estimator, model):
    data = shuffled_file(kind)
    keys = {"truth": "z", "sigma": 1, "seed": 3, "reps": 3, "replicates": True}
    found = lsqlab.montecarlo(data=data, estimators=estimator, **model, **keys).tables["replicates"]
    ys = data["z"] + np.random.default_rng(3).normal(size=(3, 40))
    fits = [lsqlab.fit(data=data | {"y": y}, estimator=estimator, **model).tables["coefficients"] for y in ys]
    for column in ("estimate", "se"):
        assert_allclose(found[column], np.ravel([fit[column] for fit in fits]), rtol=1e-6)


@pytest.mark.parametrize("truth", ["a", "a + z"])
def test_correlated_noise_and_hac_follow_the_one_x_of_a_shuffled_file(truth):
    data = shuffled_file("scattered")
    keys = {"truth": truth, "sigma": 1, "seed": 3, "reps": 2, "noise": "ar1", "noise_correlation": 0.6}
    keys |= {"estimators": "ols(covariance=hac, lags=3)", "replicates": True}
    found = lsqlab.montecarlo(data=data, formula="y ~ a", **keys).tables["replicates"]["se"][:2]
    a, z = (data[name][np.argsort(data["a"])] for name in "az")
    mixing = np.linalg.cholesky(0.6 ** np.abs(np.subtract.outer(np.arange(40), np.arange(40))))
    y = {"a": a, "a + z": a + z}[truth] + mixing @ np.random.default_rng(3).normal(size=40)
    peer = sm.OLS(y, sm.add_constant(a)).fit(cov_type="HAC", cov_kwds={"maxlags": 3, "use_correction": True})
    assert_allclose(found, peer.bse, rtol=1e-9)


def test_the_checks_are_those_of_fit_whatever_the_truth_reads():
    keys = {"data": shuffled_file("scattered"), "formula": "y ~ a"}
    found = lsqlab.montecarlo(truth="a + z", reps=2, **keys).tables["checks"]
    np.testing.assert_equal(found, lsqlab.fit(**keys).tables["checks"])
    assert found["failed"][found["check"] == "autocorrelation"].all()
