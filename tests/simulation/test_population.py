"""Several predictors, and noise that is correlated along x."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

import lsqlab
from lsqlab.config.keys import Settings
from lsqlab.simulation.autoregression import correlated, on_innovations
from lsqlab.simulation.population import Population
from lsqlab.simulation.truth import known_truth, simulate


def correlations(count, rho, form):
    return linalg.toeplitz(rho ** np.arange(count) if form == "ar1" else [1] + [rho] * (count - 1))


@pytest.mark.parametrize(("rho", "form"), [(0.8, "ar1"), (-0.6, "ar1"), (0.7, "equal"), (-0.2, "equal")])
def test_draws_and_test_points_have_the_stated_correlation(rho, form):
    population, expected = Population(5, rho, form), correlations(5, rho, form)
    assert_allclose(np.cov(population.draw(np.random.default_rng(0), (200_000,))), expected, atol=0.012)
    for linear in (True, False):
        inputs, weights = population.rule(64, linear)
        assert_allclose((inputs * weights) @ inputs.T, expected, atol=1e-13)
        assert_allclose(inputs @ weights, 0, atol=1e-15)


@given(rho=st.floats(-0.999, 0.999), count=st.integers(1, 70))
def test_the_series_is_the_root_of_its_correlation_matrix(rho, count):
    root = correlated(np.eye(count), rho).T
    assert_allclose(root @ root.T, correlations(count, rho, "ar1"), atol=1e-12)
    assert_allclose(on_innovations(np.eye(count), rho), root, atol=1e-14)


@pytest.mark.parametrize(
    "keys", [{}, {"correlation": 0.9}, {"correlation": 0.5, "correlation_form": "equal"}]
)
def test_test_error_is_that_of_the_inverse_wishart(keys):
    keys = keys | {"predictors": 20, "n": 50, "sigma": 1, "resample_x": True, "reps": 3000}
    expected = (1 + 1 / 50) * 48 / 28
    table = lsqlab.biasvar(sizes=[21], **keys).tables["decomposition"]
    assert abs(table["test_mse"][0] - expected) < 4 * table["test_mse_mcse"][0] < 0.04
    table = lsqlab.montecarlo(**keys).tables["prediction"]
    assert abs(table["prediction_mse"][0] + 1 - expected) < 4 * table["prediction_mse_mcse"][0] < 0.04


def test_a_linear_fits_test_error_is_exact():
    keys = {"predictors": 6, "correlation": 0.6, "truth": [1, 2, 0, -1]}
    miss = lsqlab.fit(**keys).tables["coefficients"]["estimate"] - [1, 2, 0, -1, 0, 0, 0]
    expected = 0.09 + miss[0] ** 2 + miss[1:] @ correlations(6, 0.6, "ar1") @ miss[1:]
    assert_allclose(lsqlab.sweep(**keys).tables["sweep"]["test_mse"][-1], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("count", "truth", "mean_square", "tolerance"),
    [
        (1, "exp(x1)", np.exp(2), 1e-9),
        (1, "abs(x1)**0.5", (2 / np.pi) ** 0.5, 1e-9),
        (2, "x1*x2", 1, 1e-4),
        (5, "sin(2*x1) + (x3 > 0)", 1 - np.exp(-8) / 2, 1e-3),
        (20, "x1**2", 3, 1e-3),
        (20, "x2**3 - 3*x2", 6, 3e-3),
        (50, "x1*x50", 1, 0.01),  # too many terms to match
    ],
)
def test_a_curved_truth_is_averaged_over_the_population(count, truth, mean_square, tolerance):
    settings = Settings(predictors=count, truth=truth)
    data = simulate(settings)
    test = known_truth(settings, data).test_points(data, 64)
    assert_allclose(test.weights @ test.truth**2, mean_square, rtol=tolerance)


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("experiment", ["fit", "hat", "ridge", "sweep", "montecarlo", "biasvar"])
def test_every_experiment_takes_a_constant_and_all_predictors(experiment, count):
    config = getattr(lsqlab, experiment)(predictors=count).config
    assert config.get("max_b", config.get("b")) == count + 1


def test_a_truth_list_is_padded_with_zeros():
    table = lsqlab.fit(predictors=3, truth=[1, 2], sigma=0).tables["coefficients"]
    assert table["term"].tolist() == ["1", "x1", "x2", "x3"]
    assert_allclose(table["estimate"], [1, 2, 0, 0], atol=1e-13)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"predictors": 2, "truth": [1, 2, 3, 4]}, "lists 4 coefficients.*2 predictors have only 3"),
        ({"predictors": 5, "correlation": -0.25, "correlation_form": "equal"}, "above −1/4"),
        ({"predictors": 2, "truth": "x3"}, "unknown name 'x3'"),
        ({"predictors": 2, "correlation": 1}, "correlation"),
    ],
)
def test_impossible_populations_are_refused(keys, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        lsqlab.montecarlo(**keys)


def test_more_points_and_repetitions_begin_with_the_same_draws():
    short, long = (simulate(Settings(predictors=4, correlation=0.5, n=n)) for n in (10, 20))
    assert_array_equal(short.inputs, long.inputs[:, :10])
    keys = {"predictors": 4, "resample_x": True, "noise": "ar1", "replicates": True}
    short, long = (lsqlab.montecarlo(reps=reps, **keys).tables["replicates"]["estimate"] for reps in (9, 700))
    assert_allclose(short, long[:45], rtol=1e-12)


def test_unequal_noise_has_the_stated_mean_square_over_the_population():
    keys = {"predictors": 3, "noise": "heteroscedastic", "sigma": 2, "truth": [0]}
    assert_allclose(np.mean(simulate(Settings(n=200_000, **keys | {"truth": (0,)})).y ** 2), 4, rtol=0.03)
    assert_allclose(lsqlab.biasvar(reps=2, **keys).tables["decomposition"]["noise"], 4)


@pytest.mark.parametrize("shuffled", [False, True])
def test_ar1_theory_is_the_sandwich(shuffled):
    x = np.random.default_rng(0).permutation(40) / 40 if shuffled else np.arange(40) / 40
    keys = {"truth": [1, 2], "sigma": 0.5, "noise": "ar1", "noise_correlation": 0.7, "reps": 20_000}
    result = lsqlab.montecarlo(data={"x": x, "y": np.cos(99 * x)}, **keys)
    design, covariance = np.vander(x, 2, increasing=True), 0.25 * 0.7 ** np.abs(40 * (x - x[:, None]))
    solve = np.linalg.pinv(design)
    estimates, sd = result.tables["estimates"], np.sqrt(np.diag(solve @ covariance @ solve.T))
    assert_allclose(estimates["theory_sd"], sd, rtol=1e-10)
    assert_allclose(estimates["sd"], sd, rtol=0.02)
    rss = np.trace((np.eye(40) - design @ solve) @ covariance)
    assert_allclose(result.summary["theory_noise_variance"], rss / 38, rtol=1e-10)
    assert result.summary["disagreements"] == 0
    assert "theory_coverage" not in result.tables["performance"]


def test_ridges_exact_risk_allows_for_correlated_noise():
    keys = {"noise": "ar1", "noise_correlation": 0.8, "penalty": 0.5, "b": 5}
    table = lsqlab.biasvar(estimators="ridge", reps=5000, **keys).tables["decomposition"]
    exact = lsqlab.ridge(**keys).tables["risk"]["variance"][1]
    assert abs(table["variance"][0] - exact) < 4 * table["variance_mcse"][0] < 0.1 * exact


CURVED = {"truth": "x1*x2 + x3**2", "sigma": 1, "n": 100}  # of mean 1 and variance 3, and no linear part


@pytest.mark.parametrize("count", [3, 12])
def test_linear_fits_to_a_curved_truth_have_their_closed_form_error(count):
    keys = CURVED | {"predictors": count}
    found = lsqlab.montecarlo(**keys, reps=20, replicates=True).tables
    estimates = found["replicates"]["estimate"].reshape(20, -1)
    errors = 3 + np.sum((estimates - np.eye(count + 1)[0]) ** 2, axis=1)
    assert_allclose(found["prediction"]["prediction_mse"], errors.mean(), rtol=5e-4)
    assert_allclose(found["prediction"]["prediction_mse_mcse"], errors.std(ddof=1) / 20**0.5, rtol=0.01)
    assert_allclose(
        lsqlab.biasvar(**keys, reps=20).tables["decomposition"]["total"][-1], errors.mean() + 1, 5e-4
    )
    estimate = lsqlab.fit(**keys).tables["coefficients"]["estimate"] - np.eye(count + 1)[0]
    assert_allclose(lsqlab.sweep(**keys).tables["sweep"]["test_mse"][-1], 4 + estimate @ estimate, rtol=5e-4)


class Rough:
    """Whatever the data, it predicts ±1 or 0 by the predictors' signs, with mean square 1/2."""

    def fit(self, rows, y):
        pass

    def predict(self, rows):
        return (np.prod(rows[:, :4], axis=1) > 0) * np.sign(rows[:, -1])


@pytest.mark.parametrize(
    ("experiment", "table", "column"),
    [
        ("montecarlo", "prediction", "prediction_mse"),
        ("montecarlo", "prediction_differences", "prediction_mse_difference"),
        ("biasvar", "decomposition", "bias2"),
        ("biasvar", "decomposition", "total"),
    ],
)
def test_the_mcse_of_a_rough_fit_includes_the_error_of_the_test_points(experiment, table, column):
    keys = {
        "predictors": 8,
        "truth": [0],
        "sigma": 0,
        "reps": 4,
        "estimators": {"ols": "ols", "own": Rough()},
    }
    runs = [getattr(lsqlab, experiment)(**keys, seed=seed).tables[table] for seed in range(25)]
    misses = np.array([each[column][-1] - 0.5 for each in runs])
    errors = np.array([each[f"{column}_mcse"][-1] for each in runs])
    assert 0.5 < np.sqrt(np.mean(misses**2) / np.mean(errors**2)) < 1.5


def test_too_many_terms_to_match_widen_the_mcse_and_still_agree_with_theory():
    result = lsqlab.biasvar(**CURVED | {"sigma": 0.01}, predictors=40, max_b=1, reps=60)
    table = result.tables["decomposition"]
    assert abs(table["bias2"][0] - 3) < 2 * table["bias2_mcse"][0] < 0.3
    assert result.summary["comparisons"] and not result.summary["disagreements"]


@pytest.mark.parametrize(
    ("keys", "mean_square"),
    [
        ({"truth": "sin(60*x)"}, 0.5 - np.sin(120) / 240),
        ({"truth": "x > 0.3"}, 0.35),
        ({"truth": "exp(-2000*(x - 0.37)**2)"}, (np.pi / 4000) ** 0.5 / 2),
        ({"truth": "sin(150*x1)", "predictors": 1, "terms": "x1"}, 0.5),
    ],
)
def test_a_rough_truth_of_one_x_gets_the_points_that_it_needs(keys, mean_square):
    table = lsqlab.montecarlo(**{"terms": "x"} | keys, estimators="ridge(penalty=1e300)", reps=2).tables
    assert_allclose(table["prediction"]["prediction_mse"], mean_square, rtol=2e-3)


@pytest.mark.parametrize("truth", ["sin(6*x)", "1e6 + x**3", "0", "exp(3*x)"])
def test_a_smooth_truth_gets_no_more_points(truth):
    settings = Settings(truth=truth)
    data = simulate(settings)
    assert len(known_truth(settings, data).test_points(data, 64).weights) == 64


@pytest.mark.parametrize(
    "terms", ["1, x, sin(9*x)", "1, abs(x)", "1, x > 5", "1, log(x + 1)", "1, sqrt(x + 1)"]
)
def test_continuous_terms_get_no_more_points(terms):
    settings = Settings(terms=terms.split(", "))
    data = simulate(settings)
    assert len(known_truth(settings, data).test_points(data, 64).weights) == 64


@pytest.mark.parametrize(
    "model",
    [{"terms": "1, sign(x - 0.3)"}, {"formula": "y ~ I(x > 0.3)"}, {"terms": "1, abs(x - 0.3)/(x - 0.3)"}],
)
def test_a_step_in_the_terms_is_averaged_finely(model):
    """Without noise the fit is the mean of x on each side, and its error is two integrals of a square."""
    keys = {"truth": "x", "sigma": 0, **model}
    x = lsqlab.fit(**keys).tables["points"]["x"]
    sides = [(-1, 0.3, x[x < 0.3].mean()), (0.3, 1, x[x > 0.3].mean())]
    exact = sum(((high - mean) ** 3 - (low - mean) ** 3) / 6 for low, high, mean in sides)
    found = lsqlab.montecarlo(reps=2, **keys).tables["prediction"]["prediction_mse"]
    assert_allclose(found, exact, rtol=1e-3)


def test_the_steps_of_nearest_neighbours_are_averaged_finely():
    keys = {"truth": "sin(5*x)", "sigma": 0, "b": 2}
    points, grid = lsqlab.fit(**keys).tables["points"], np.linspace(-1, 1, 100_001)
    nearest = points["y"][np.abs(grid[:, None] - points["x"]).argmin(axis=1)]
    error = np.mean((nearest - np.sin(5 * grid)) ** 2)
    keys |= {"estimators": "knn(k=1)", "reps": 4}
    assert_allclose(lsqlab.montecarlo(**keys).tables["prediction"]["prediction_mse"], error, rtol=5e-3)
    assert_allclose(lsqlab.biasvar(**keys).tables["decomposition"]["total"], error, rtol=5e-3)
