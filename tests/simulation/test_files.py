"""`montecarlo` on a user's data does not vouch for noise that the data contradict."""

import numpy as np
import pytest

import lsqlab
from lsqlab.simulation.autoregression import correlated

X = np.linspace(0, 1, 200)
NOISE = np.random.default_rng(4).normal(size=200)
FAULTS = {
    "unequal_noise": (NOISE * np.exp(3 * X), {"noise": "heteroscedastic"}),
    "autocorrelation": (correlated(NOISE, 0.7), {"noise": "ar1"}),
    "outlier": (NOISE + 15 * (np.arange(200) == 70), {"noise": "contaminated"}),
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
