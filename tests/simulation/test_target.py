"""What `truth` means in the tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from tests.oracles import demo_stream


def target(**keys):
    result = lsqlab.montecarlo(**{"reps": 5} | keys)
    assert f"(target: {result.summary['target']})" in result.views[0].title
    return result.summary["target"], result.tables["estimates"]["truth"]


@pytest.mark.parametrize("truth", [[0.5, -1.2, 0.8, 0.3, -0.4], "0.5 - 1.2*x + x*x*(0.8 + 0.3*x) - 0.4*x^4"])
@pytest.mark.parametrize(
    "model", [{"b": 3}, {"terms": "1,x,x**2"}, {"terms": "1, x, x*x"}, {"formula": "y ~ poly(x, 2)"}]
)
def test_one_verdict_however_the_model_is_spelled(truth, model):
    x, signal, _ = demo_stream()
    name, values = target(truth=truth, **model)
    assert name == "coefficient"
    assert_allclose(values, [0.5, -1.2, 0.8])
    assert_allclose(target(truth=truth, target="projection", **model)[1], np.polyfit(x, signal, 2)[::-1])


def test_a_redrawn_slope_aims_at_the_population():
    keys = {"b": 2, "truth": "x**2", "resample_x": True, "n": 100, "sigma": 0.1, "reps": 4000}
    result = lsqlab.montecarlo(**keys)
    assert result.tables["estimates"]["truth"].tolist() == [0, 0]
    assert_allclose(result.tables["performance"]["coverage"][1], 0.88, atol=0.02)
    assert_allclose(target(target="projection", **keys)[1], [1 / 3, 0], rtol=1e-12)


@pytest.mark.parametrize(
    ("keys", "expected", "tolerance"),
    [
        ({"b": 2, "truth": "sin(3*x)"}, [0, (np.sin(3) - 3 * np.cos(3)) / 3], 1e-12),
        ({"predictors": 1, "truth": "exp(x1)"}, [np.exp(0.5), np.exp(0.5)], 1e-10),
        ({"predictors": 3, "truth": "x1**3 + x2**2", "correlation": 0.5}, [1, 3, 0, 0], 3e-3),
        (
            {"predictors": 2, "truth": [1, 2, 3], "correlation": 0.5, "b": 2, "target": "projection"},
            [1, 3.5],
            1e-12,
        ),
    ],
)
def test_projections_over_the_population(keys, expected, tolerance):
    name, values = target(resample_x=True, **keys)
    assert name == "projection"
    assert_allclose(values, expected, atol=tolerance)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"terms": "x**2/2, 1, -x", "truth": [1, 2, 3, 4]}, [6, 1, -2]),
        ({"predictors": 4, "truth": "2*x3 - x1 + x4", "b": 4, "correlation": 0.5}, [0, -1, 0, 2]),
        ({"b": 2, "truth": "1 + 2*x + 3*sin(x)", "target": "coefficient"}, [1, 2]),
        ({"terms": "1, sin(x), cos(x)", "truth": "x - 3*sin(x)", "target": "coefficient"}, [0, -3, 0]),
        ({"terms": "1, x, sin(x)", "truth": [1, 2, 3], "target": "coefficient"}, [1, 2, 0]),
        ({"terms": "1, x + 1", "truth": [1, 2], "target": "coefficient"}, [-1, 2]),
    ],
)
def test_a_terms_own_coefficient(keys, expected):
    name, values = target(**keys)
    assert name == "coefficient"
    assert_allclose(values, expected, atol=1e-13)


@pytest.mark.parametrize("keys", [{"terms": "1, x, 2*x"}, {"basis": "bspline", "b": 6, "truth": "sin(9*x)"}])
def test_no_coefficient_is_made_up(keys):
    assert target(**keys)[0] == "projection"
    with pytest.raises(lsqlab.LsqlabError, match="Give target: projection"):
        target(target="coefficient", **keys)


def test_paired_differences_take_each_estimator_against_its_own_truth():
    keys = {"predictors": 3, "correlation": 0.8, "truth": [0, 1, 2], "b": 2, "target": "projection"}
    tables = lsqlab.montecarlo(**keys, estimators="ols,ols(search=best)", reps=50).tables
    assert tables["estimates"]["truth"][1] > tables["estimates"]["truth"][3] + 1
    for name in ("bias", "mse"):
        each = tables["performance"][name]
        assert_allclose(tables["differences"][f"{name}_difference"][:2], each[2:4] - each[:2])


def test_a_factor_of_redrawn_x_is_projected_over_the_population():
    """The means of x³ on each side of 0 are ∓1/4."""
    result = lsqlab.montecarlo(formula="y ~ factor(x > 0)", truth="x**3", resample_x=True, reps=2)
    assert result.tables["estimates"]["truth"] == pytest.approx([-0.25, 0.5], rel=1e-6)
