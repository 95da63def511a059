"""What is only rounding is no result, and a large mean makes no result into rounding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab


def clock(step):
    x = 1.7e9 + step * np.arange(50.0)
    return {"x": x, "y": 1 + 2 * x}


@pytest.mark.parametrize(
    ("step", "keys"),
    [(2000, {}), (2000, {"sigma": 0.01}), (2, {"truth": "1 + 2*x", "target": "projection"})],
)
def test_a_constant_of_one_survives_unix_time(step, keys):
    result = lsqlab.montecarlo(data=clock(step), reps=3, **keys)
    assert_allclose(result.tables["estimates"]["truth"], [1, 2], rtol=1e-5)
    assert not any("shown as 0" in note for note in result.notes)


def test_a_zero_that_is_not_resolved_is_said_to_be():
    notes = lsqlab.montecarlo(data=clock(2), reps=3).notes
    assert any("shown as 0 for constant, but double precision fixes it only to within 4" in n for n in notes)


def test_a_small_bias_survives_a_large_mean():
    keys = {"truth": "1e9 + 1e-4*x", "sigma": 1e-4, "design": "grid", "max_b": 1, "reps": 2}
    assert_allclose(lsqlab.biasvar(**keys).tables["decomposition"]["theory_bias2"], 1e-8 / 3, rtol=0.01)


@pytest.mark.parametrize("resample_x", [False, True])
@pytest.mark.parametrize("estimators", ["ols", "huber", "ols(covariance=hc3)"])
def test_without_noise_a_model_that_holds_has_no_error_and_no_intervals(estimators, resample_x):
    result = lsqlab.montecarlo(
        truth=[1e6, 3e5], sigma=0, reps=20, estimators=estimators, resample_x=resample_x
    )
    measures = result.tables["performance"]
    assert_array_equal([measures[name] for name in ("bias", "empirical_se", "model_se")], 0)
    assert np.isnan([*measures["coverage"], *result.tables["prediction"]["prediction_coverage"]]).all()
    assert result.summary["noise_variance"] == result.tables["prediction"]["prediction_mse"][0] == 0


def test_without_noise_a_tiny_true_bias_stays():
    result = lsqlab.montecarlo(truth=[1, 1, 1e-10], b=2, sigma=0, design="grid", reps=2)
    expected = 1e-10 * np.mean(np.linspace(-1, 1, 30) ** 2)
    assert_allclose(result.tables["performance"]["bias"], [expected, 0], rtol=1e-4)
