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
