import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import lsqlab
from lsqlab.config.keys import Settings
from lsqlab.estimators.ols import LeastSquaresBlocks
from lsqlab.simulation import normals
from lsqlab.simulation.moments import moments
from lsqlab.simulation.noise import NOISES
from lsqlab.streams import Purpose, stream
from tests.oracles import demo_stream, sample

TRUTH = np.array([0.5, -1.2, 0.8, 0.3, -0.4])


def training_sets(reps, resample_x):
    x, _, rng = demo_stream()
    xs = np.sort(stream(11, Purpose.NEW_X).uniform(-1, 1, (reps, 30))) if resample_x else [x] * reps
    return [(x, np.polyval(TRUTH[::-1], x) + rng.normal(0, 0.3, 30)) for x in xs]


def one_fit(estimator, x, y, keys):
    design = np.vander(x, 5, increasing=True)
    if estimator == "ridge":
        result = lsqlab.ridge(data={"x": x, "y": y}, b=5, **keys)
        table = result.tables["coefficients"]
        return table["estimate"], table["se"], stats.t.ppf(0.975, 30 - result.summary["df"]) * table["se"]
    peer = (
        sm.OLS(y, design).fit()
        if estimator == "ols"
        else sm.RLM(y, design).fit(conv="coefs", tol=1e-13, maxiter=5000)
    )
    return peer.params, peer.bse, stats.t.ppf(0.975, 25) * peer.bse


@pytest.mark.parametrize("resample_x", [False, True])
@pytest.mark.parametrize(
    ("estimator", "keys"),
    [
        ("ols", {}),
        ("huber", {}),
        ("ridge", {}),
        ("ridge", {"select": "gcv", "standardize": False}),
        ("ridge", {"df": 3.5}),
        ("ridge", {"penalty": 0.7}),
        ("ridge", {"penalties": [0.01, 1, 5]}),
    ],
)
def test_blocks_match_one_repetition_at_a_time(estimator, keys, resample_x):
    sets = training_sets(25, resample_x)
    estimates, se, reach = np.array([one_fit(estimator, x, y, keys) for x, y in sets]).transpose(1, 0, 2)
    result = lsqlab.montecarlo(reps=25, estimators=["ols", estimator], resample_x=resample_x, **keys)
    squares = (estimates - TRUTH) ** 2
    expected = {
        "bias": estimates.mean(axis=0) - TRUTH,
        "bias_mcse": stats.sem(estimates),
        "empirical_se": estimates.std(axis=0, ddof=1),
        "model_se": np.sqrt(np.mean(se**2, axis=0)),
        "mse": squares.mean(axis=0),
        "mse_mcse": stats.sem(squares),
        "coverage": np.mean(squares <= reach**2, axis=0),
        "power": np.mean(abs(estimates) > reach, axis=0),
    }
    intervals = result.tables["intervals"]
    assert_allclose((intervals["ci_high"] - intervals["estimate"])[-125:], reach.T.ravel(), rtol=1e-6)
    for name, values in expected.items():
        assert_allclose(result.tables["performance"][name][-5:], values, rtol=1e-6, err_msg=name)
    assert_allclose(result.tables["estimates"]["sign_flip_rate"][-5:], np.mean(estimates * TRUTH < 0, axis=0))
    x = np.linspace(-1, 1, 20001)
    errors = np.trapezoid((np.vander(x, 5, increasing=True) @ (estimates - TRUTH).T) ** 2, x, axis=0) / 2
    assert_allclose(result.tables["prediction"]["prediction_mse"][-1], errors.mean(), rtol=1e-5)
    if estimator != "ols":
        gaps = squares - (np.array([one_fit("ols", x, y, {})[0] for x, y in sets]) - TRUTH) ** 2
        assert_allclose(result.tables["differences"]["mse_difference"], gaps.mean(axis=0), rtol=1e-5)
        assert_allclose(result.tables["differences"]["mse_difference_mcse"], stats.sem(gaps), rtol=1e-5)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("b", [3, 5])
def test_simulation_agrees_with_theory(noise, b):
    result = lsqlab.montecarlo(reps=30_000, noise=noise, noise_df=8, b=b, estimators="ols,ridge", penalty=1.0)
    # Rows are those of ols, then of ridge. Only least squares has a theory of its intervals.
    with_intervals = noise == "gaussian" and b == 5
    both, of_ols = np.ones(2 * b, bool), np.arange(2 * b) < b
    by_term = {"bias": both, "empirical_se": both, "mse": both, "model_se": of_ols}
    overall = {"prediction_mse": [True, True], "coefficient_mse": [True, True]}
    if with_intervals:
        by_term |= {"coverage": of_ols, "power": of_ols}
        overall |= {"prediction_coverage": [True, False]}
    summary = {name: np.array([value]) for name, value in result.summary.items()}
    for table, known in (
        (result.tables["performance"], by_term),
        (result.tables["prediction"], overall),
        (summary, {"noise_variance": [True], "noise_variance_naive": [True]}),
    ):
        assert {key.removeprefix("theory_") for key in table if key.startswith("theory_")} == set(known)
        for name, rows in known.items():
            assert_array_equal(np.isfinite(table[f"theory_{name}"]), rows, err_msg=name)
            gap, mcse = abs(table[name] - table[f"theory_{name}"])[rows], table[f"{name}_mcse"][rows]
            assert np.all(gap <= 4 * mcse + 1e-9), name
            assert np.isfinite(mcse).all(), name
    assert result.summary["disagreements"] == 0 < result.summary["comparisons"]
    assert result.tables["histogram"]["count"].sum() == 2 * b * 30_000


def test_a_wrong_estimator_is_said_to_disagree(monkeypatch):
    sound = LeastSquaresBlocks.answers

    def skewed(self, projected):
        return sound(self, projected._replace(coordinates=1.02 * projected.coordinates))

    monkeypatch.setattr(LeastSquaresBlocks, "answers", skewed)
    result = lsqlab.montecarlo(reps=5000)
    assert result.summary["disagreements"] > 0
    assert "DISAGREE" in repr(result)


@pytest.mark.parametrize("noise", ["gaussian", "laplace"])
def test_standard_errors_match_the_spread_over_seeds(noise):
    keys = {
        "design": "grid",
        "noise": noise,
        "estimators": "ols,ridge",
        "penalty": 2.0,
        "truth": [0.1, -0.3, 0.8],
        "b": 3,
    }
    runs = [lsqlab.montecarlo(seed=seed, **keys) for seed in range(200)]
    for tables in (
        [run.tables[name] for run in runs]
        for name in ("estimates", "performance", "prediction", "differences")
    ):
        for name in (key for key in tables[0] if key.endswith("_mcse")):
            values, claimed = (
                np.array([table[key] for table in tables]) for key in (name.removesuffix("_mcse"), name)
            )
            telling = np.mean(claimed > 0, axis=0) > 0.95  # a rate of almost 0 or 1 has no spread to match
            assert_allclose(
                np.sqrt(np.mean(claimed**2, axis=0))[telling],
                values.std(axis=0)[telling],
                rtol=0.2,
                err_msg=name,
            )
    assert sum(run.summary["disagreements"] > 0 for run in runs) <= 1


@pytest.mark.parametrize("noise", NOISES)
def test_noise_has_the_stated_size_and_tails(noise):
    y = lsqlab.sweep(n=400_000, max_b=1, truth=[0], sigma=2, noise=noise, noise_df=12).tables["points"]["y"]
    family = NOISES[noise].build(Settings(noise_df=12))
    assert_allclose(np.mean(y**2), 4, rtol=0.025)
    if family.profile is None:
        assert_allclose(stats.kurtosis(y), family.excess_kurtosis, rtol=0.1, atol=0.03)
    short, long = (family.draw(np.random.default_rng(0), (reps, 7), 0) for reps in (3, 9))
    assert_array_equal(short, long[:3])


def test_compiled_draws_are_numpys_own(monkeypatch):
    monkeypatch.setattr(normals, "worth_compiling", lambda *_: True)
    ours, numpys = np.random.default_rng(5), np.random.default_rng(5)
    for shape in ((1000, 3000), (1,), (0, 4), (7, 3)):  # the first meets the tail some 800 times
        assert_array_equal(normals.standard_normal(ours, shape, 1), numpys.standard_normal(shape))
        assert ours.integers(1000, dtype=np.uint32) == numpys.integers(1000, dtype=np.uint32)
    assert ours.bit_generator.state == numpys.bit_generator.state


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [
        (lsqlab.montecarlo, {"estimators": "ols,ridge,huber", "reps": 2500}),
        (lsqlab.montecarlo, {"resample_x": True, "reps": 2500}),
        (
            lsqlab.biasvar,
            {"estimators": "ols,ridge,spline", "resample_x": True, "max_b": 4, "dfs": [3], "reps": 600},
        ),
    ],
)
def test_workers_change_nothing(experiment, keys):
    first, *others = (experiment(n=600, workers=workers, **keys) for workers in (1, 2, 5))
    for other in others:
        np.testing.assert_equal(other.tables, first.tables)
        np.testing.assert_equal(other.summary, first.summary)


@given(seed=st.integers(0, 1000), cut=st.integers(0, 50))
def test_moments_merge(seed, cut):
    values = np.random.default_rng(seed).exponential(size=50) + 100
    with np.errstate(all="ignore"):
        merged = moments(values[:cut], higher=True).merged(moments(values[cut:], higher=True))
    assert_allclose(merged[1:], [values.mean(), *(50 * stats.moment(values, [2, 3, 4]))], rtol=1e-9)


def test_with_data_the_fit_is_the_truth():
    keys = {"data": sample(1), "x": "x0,x1", "weights": "w"}
    result, fit = lsqlab.montecarlo(reps=5000, **keys), lsqlab.fit(**keys).tables["coefficients"]
    assert_allclose(result.tables["estimates"]["truth"], fit["estimate"], rtol=1e-10)
    assert_allclose(result.tables["estimates"]["theory_sd"], fit["se"], rtol=1e-10)
    assert result.summary["disagreements"] == 0
    assert any(note.startswith("Assumed") for note in result.notes)


def test_ridge_without_a_constant_scales_as_ridge_does():
    keys = {"terms": "x + 3, x**2", "penalty": 2.0}
    means = lsqlab.montecarlo(sigma=0, estimators="ridge", **keys).tables["estimates"]["mean"]
    assert_allclose(means, lsqlab.ridge(sigma=0, **keys).tables["coefficients"]["estimate"], rtol=1e-10)


def test_failed_repetitions_are_counted():
    result = lsqlab.montecarlo(terms="1, x, x > 0.9", resample_x=True, reps=500)
    empty = sum(x.max() <= 0.9 for x, _ in training_sets(500, resample_x=True))
    assert result.summary["failed"] == empty > 0
    assert any(f"failed in {empty} repetitions" in note for note in result.notes)


def test_second_moments_have_no_standard_error_without_a_fourth():
    table = lsqlab.montecarlo(noise="student_t", noise_df=3).tables["performance"]
    assert np.isnan(table["mse_mcse"]).all()
    assert np.isfinite(table["bias_mcse"]).all()


def test_a_model_that_is_too_small_shows_its_bias():
    x, signal, _ = demo_stream()
    table = lsqlab.montecarlo(b=2).tables["performance"]
    assert_allclose(table["theory_bias"], np.polyfit(x, signal, 1)[::-1] - TRUTH[:2], rtol=1e-10)
