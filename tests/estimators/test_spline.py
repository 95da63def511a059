import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline, make_smoothing_spline

import lsqlab
from lsqlab.linalg.search import lowest_minimum
from lsqlab.linalg.spline import filters
from tests import oracles


def wave(seed, n):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 1, n))
    return {"x": x, "y": 3 * np.sin(7 * x) + rng.normal(0, 0.5, n), "w": rng.uniform(0.2, 4, n)}


def assert_exact(data, weights=None, **keys):
    result = lsqlab.spline(data=data, weights=weights, spectrum=False, **keys)
    fitted, leverage, loocv = oracles.spline(
        data["x"], data["y"], result.summary["penalty"], data.get(weights)
    )
    assert_allclose(result.tables["points"]["fitted"], fitted, atol=1e-10, rtol=0)
    assert_allclose(result.tables["points"]["leverage"], leverage, rtol=1e-10)
    assert_allclose(result.summary["loocv"], loocv, rtol=1e-10)


@pytest.mark.parametrize("penalty", [1e-40, 1e-20, 1e-12, 1e-6, 1e-2, 1e3, 1e18])
@pytest.mark.parametrize("weights", [None, "w"])
def test_exact_from_interpolation_to_the_line(penalty, weights):
    assert_exact(wave(1, 300), weights, penalty=penalty)


@pytest.mark.parametrize("keys", [{"select": "gcv"}, {"penalty": 1e-22}, {"penalty": 1e9}])
def test_exact_at_a_hundred_thousand_points(keys):
    assert_exact(wave(2, 100_000), **keys)


def test_exact_at_three_points():
    assert_exact(wave(3, 3), penalty=0.01)


def test_compiled_and_plain_filters_give_the_same_bits(monkeypatch):
    data = wave(4, 333)
    data["x"], results = np.round(data["x"], 3), []
    for compiled in (False, True):
        monkeypatch.setattr(filters, "worth_compiling", lambda *_, answer=compiled: answer)
        results.append(lsqlab.spline(data=data, predict=[-1, 0.3]))
    for name, table in results[0].tables.items():
        for column, values in table.items():
            assert_array_equal(values, results[1].tables[name][column])


def test_a_small_spline_does_not_load_the_compiler():
    code = "import sys, lsqlab; lsqlab.spline(n=200); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_curve_and_derivatives_match_scipy_and_are_straight_outside():
    data = wave(5, 40) | {"x": np.linspace(2, 9, 40)}
    peer, at = (
        make_smoothing_spline(data["x"], data["y"], data["w"], lam=0.3),
        np.r_[-5, 2, 3.21, data["x"][9], 9, 14],
    )
    result = lsqlab.spline(data=data, weights="w", penalty=0.3, predict=at)
    edge = np.clip(at, 2, 9)
    expected = [peer(edge) + (at - edge) * peer(edge, 1), peer(edge, 1), peer(edge, 2)]
    for order, name in enumerate(["predicted", "first_derivative", "second_derivative"]):
        assert_allclose(result.tables["predictions"][name], expected[order], atol=1e-9)
        assert_allclose(result.curve(at, order), expected[order], atol=1e-9)
    assert any("straight line" in note for note in result.notes)


def test_zero_penalty_interpolates():
    data, at = wave(6, 15), np.linspace(0.4, 0.6, 7)
    result = lsqlab.spline(data=data, df=15, predict=at)
    peer = CubicSpline(data["x"], data["y"], bc_type="natural")
    assert result.summary["penalty"] == 0
    assert_allclose(result.tables["predictions"]["predicted"], peer(at), rtol=1e-9)
    assert_allclose(result.tables["predictions"]["second_derivative"], peer(at, 2), rtol=1e-8)


def test_bands_are_the_posterior_variance():
    data = wave(7, 30)
    result = lsqlab.spline(data=data, weights="w", df=6, predict=data["x"])
    variance = result.summary["noise_variance"] * result.tables["points"]["leverage"] / data["w"]
    assert_allclose(result.tables["predictions"]["se"] ** 2, variance, rtol=1e-10)


@pytest.mark.parametrize("weights", [None, "w"])
def test_ties_in_any_order_match_refitting(weights):
    rng = np.random.default_rng(8)
    x, y = rng.permutation(np.repeat(np.arange(10.0), 3)), rng.normal(size=30)
    w = rng.integers(1, 3, 30) * 1.5 if weights else np.ones(30)

    def peer(rows):
        total = np.bincount(x[rows].astype(int), w[rows])
        return make_smoothing_spline(
            np.arange(10.0), np.bincount(x[rows].astype(int), (w * y)[rows]) / total, total, 2.0
        )

    result = lsqlab.spline(data={"x": x, "y": y, "w": w}, weights=weights, penalty=2.0, penalties=[2.0])
    errors = np.array([y[i] - peer(np.arange(30) != i)(x[i]) for i in range(30)])
    assert_allclose(result.tables["points"]["fitted"], peer(slice(None))(x), atol=1e-11)
    assert_allclose(result.tables["points"]["loo_residual"], errors, atol=1e-11)
    for name in ("loocv", "gcv", "df"):
        assert_allclose(result.tables["path"][name], result.summary[name], rtol=1e-12)
    assert_allclose(result.summary["loocv"], np.average(errors**2, weights=w), rtol=1e-11)
    matrix = np.column_stack(list(result.tables["matrix"].values())[1:])
    assert_allclose(matrix @ y, peer(slice(None))(x), atol=1e-11)
    vector = result.tables["eigenvectors"]["vector_4"]
    assert_allclose(matrix @ vector, result.tables["spectrum"]["shrinkage"][3] * vector, atol=1e-11)
    assert result.summary["rank"] == 10


@pytest.mark.parametrize("keys", [{}, {"select": "gcv"}, {"df": 7}])
def test_a_near_tie_gives_the_curve_of_a_tie(keys):
    data, fits = wave(9, 50), []
    for gap in (0, 1e-12):
        data["x"][21] = data["x"][20] + gap
        fits.append(lsqlab.spline(data=data, **keys).tables["points"]["fitted"])
    assert_allclose(*fits, atol=1e-9)


def test_spectrum_matches_high_precision_even_when_x_nearly_tie():
    data = wave(10, 25)
    data["x"][7] = data["x"][6] + 1e-9
    for df in (2.001, 6, 24):
        result = lsqlab.spline(data=data, df=df)
        assert_allclose(
            result.tables["spectrum"]["d"][2:], oracles.penalty_eigenvalues(data["x"])[2:], rtol=1e-7
        )
        assert (result.summary["rank"], result.summary["eigenvalues_one"]) == (25, 2)


def test_the_smoother_shrinks_where_a_projection_selects():
    result = lsqlab.spline(data=wave(11, 600), df=8)
    table = result.tables["smoother"]
    assert_allclose(table["trace"], 8, rtol=1e-10)
    assert (table["rank"].tolist(), table["eigenvalues_one"].tolist()) == ([600, 8], [2, 8])
    assert table["idempotence_error"][0] > 1e-3 > 1e-12 > table["idempotence_error"][1]
    assert min(table["smallest_eigenvalue"].min(), table["smallest_slack"].min()) > -1e-12
    assert max(table["symmetry_error"].max(), result.summary["eigenvector_drift"]) < 1e-12


@pytest.mark.parametrize(
    ("keys", "given"),
    [({"n": 1001}, False), ({"n": 1001, "spectrum": True}, True), ({"n": 3001, "spectrum": True}, False)],
)
def test_a_large_spectrum_must_be_asked_for(keys, given):
    result = lsqlab.spline(**keys)
    assert ("spectrum" in result.tables) == given
    assert any("left out" in note for note in result.notes) != given


@given(
    seed=st.integers(0, 1000),
    keys=st.sampled_from([{}, {"select": "gcv"}, {"df": 5.5}]),
    x_unit=st.sampled_from([1e-20, -3.0, 1e15]),
    y_unit=st.sampled_from([-1e-30, 1e30]),
    origin=st.floats(-100, 100),
)
def test_units_origin_and_row_order_change_nothing(seed, keys, x_unit, y_unit, origin):
    data, order = wave(seed, 40), np.random.default_rng(seed).permutation(40)
    moved = {"x": (data["x"][order] + origin) * x_unit, "y": (data["y"][order] + origin) * y_unit}
    first, second = (lsqlab.spline(data=each, spectrum=False, **keys) for each in (data, moved))
    assert_allclose(second.summary["df"], first.summary["df"], rtol=1e-7)
    assert_allclose(
        second.tables["points"]["residual"] / y_unit, first.tables["points"]["residual"][order], atol=1e-7
    )


@pytest.mark.parametrize(
    ("values", "best"),
    [
        ([0, 5, 3, 5, 2, 6, 7], 4),
        ([0, 5, 3, 5, 4, 2, 1], 6),
        ([0, 5, 9, 8, 7, 7, 7], 4),
        ([0, 1, 2, 3, 4, 5, 6], 0),
        ([1, 1, 1, 1, 1, 1, 1], 6),
    ],
)
def test_the_interpolating_end_is_the_last_resort(values, best):
    with np.errstate(all="ignore"):
        assert lowest_minimum(np.array(values, float), interpolates=True) == best


@pytest.mark.parametrize(
    ("keys", "word"), [({"truth": "sin(5*x)"}, "interpolation"), ({"truth": [1, 2]}, "straight line")]
)
def test_either_end_is_reported(keys, word):
    assert any(word in note for note in lsqlab.spline(sigma=0, design="grid", **keys).notes)


@pytest.mark.parametrize(
    ("x", "keys", "message"),
    [([1, 2, 3, 4, 5, 6, 6], {"df": 10}, "from 2 to 6"), ([1, 1, 2, 2], {}, "at least 3 distinct x")],
)
def test_impossible_requests(x, keys, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        lsqlab.spline(data={"x": x, "y": np.arange(len(x)) ** 2}, **keys)


def test_a_factor_is_refused():
    with pytest.raises(lsqlab.LsqlabError, match="g is a factor"):
        lsqlab.spline(data={"g": list("abcdabcd"), "y": np.arange(8.0)}, x="g", y="y")


def test_a_saved_spline_gives_the_same_predictions_and_curve(tmp_path):
    data, at = wave(12, 500), {"x": [-2, 0.123, 0.5, 3], "w": [1, 2, 3, 4]}
    data["x"] = np.round(data["x"], 2)
    fresh = lsqlab.spline(data=data, weights="w", predict=at, spectrum=False)
    fresh.save(tmp_path / "run.json")
    saved = lsqlab.load(tmp_path / "run.json")
    for name, column in fresh.tables["predictions"].items():
        assert_allclose(saved.predict(at)[name], column, rtol=1e-12, err_msg=name)
    assert_allclose(saved.curve(at["x"], 1), fresh.tables["predictions"]["first_derivative"], rtol=1e-9)


def test_a_prediction_does_not_depend_on_the_other_rows():
    result, x = lsqlab.spline(data=wave(13, 50)), np.random.default_rng(0).uniform(-1, 2, 20_000)
    assert_array_equal(result.predict({"x": x})["se"][-3:], result.predict({"x": x[-3:]})["se"])


@pytest.mark.parametrize("power", [1, 2])
def test_a_very_large_spline_is_saved_thinned_to_its_stated_error(tmp_path, power):
    data = wave(14, 150_000)
    data["x"] = data["x"] ** power
    fresh = lsqlab.spline(data=data, weights="w")
    fresh.save(tmp_path / "run.json")
    saved, at = lsqlab.load(tmp_path / "run.json"), {"x": np.r_[data["x"][::37], -0.5, 1.5]}
    (note,) = [note for note in saved.notes if "thinned" in note]
    stated, (exact, near) = (
        float(re.search(r"at most (\S+)", note)[1]),
        (r.predict(at) for r in (fresh, saved)),
    )
    assert stated <= 1e-3
    for name in ("predicted", "se"):
        assert np.max(np.abs(near[name] - exact[name]) / exact["se"]) < 1.5 * stated
    assert (tmp_path / "run.json").stat().st_size < 6e6


@pytest.mark.parametrize("plain", [True, False])
def test_the_textbook_matrices_give_the_smoother(plain):
    data = wave(15, 7) | ({} if plain else {"x": np.array([3, 1, 1, 2, 7, 9, 9.0])})
    result = lsqlab.spline(data=data, weights=None if plain else "w", df=3.5)
    basis, penalty, reinsch = (
        np.column_stack(list(result.tables[f"{name}_matrix"].values())[1:])
        for name in ("basis", "penalty", "reinsch")
    )
    assert max(result.summary["basis_error"], result.summary["reinsch_error"]) < 1e-10
    x, first = np.unique(data["x"], return_index=True)
    fine = np.linspace(x[0], x[-1], 20_001)
    bends = CubicSpline(x, basis[first], bc_type="natural")(fine, 2)
    assert_allclose(
        np.trapezoid(bends[:, None] * bends[:, :, None], fine, axis=0), penalty, atol=1e-5 * penalty.max()
    )
    assert_allclose(basis[first].T @ reinsch @ basis[first], penalty, atol=1e-8 * penalty.max())
    (view,) = [view for view in result.views if view.name == "identities"]
    assert ("(I + λK)⁻¹ to within" in view.caption) == plain


def test_formulas_that_rounding_spoils_are_not_called_verified():
    result = lsqlab.spline(data={"x": [0, 1, 1 + 1e-9, 2, 3], "y": [1, 3, 2, 5, 4]}, df=3)
    assert "rounding spoils" in next(view.caption for view in result.views if view.name == "identities")


@pytest.mark.parametrize("own_data", [True, False])
def test_the_default_output_is_short_and_leads_with_the_fit(own_data):
    text = repr(lsqlab.spline(predict=[0.5], **({"data": wave(16, 60)} if own_data else {})))
    assert len(text.splitlines()) <= 45
    assert ("beside a projection" in text) != own_data


@pytest.mark.parametrize("select", ["reml", "gcv", "loocv", "one_se"])
@pytest.mark.parametrize("periods", [2, 3, 5])
@pytest.mark.parametrize("sigma", [0, 0.05])
def test_waves_with_hardly_any_noise_are_not_smoothed_away(select, periods, sigma):
    x = np.linspace(0, 1, 30)
    wave = np.sin(2 * np.pi * periods * x)
    data = {"x": x, "y": np.random.default_rng(1).normal(wave, sigma)}
    assert np.abs(lsqlab.spline(data=data, select=select).tables["points"]["fitted"] - wave).max() < 0.3


@pytest.mark.parametrize("keys", [{}, {"resample_x": True}])
def test_nor_are_they_in_a_simulation(keys):
    keys |= {"truth": "sin(6*pi*x)", "domain": [0, 1], "n": 30, "sigma": 0.01, "reps": 40}
    assert lsqlab.biasvar(estimators="spline(select=reml)", **keys).to_frame()["df"][0] > 20


@pytest.mark.parametrize(
    ("x", "periods", "sigma"),
    [
        (np.repeat(np.linspace(0, 1, 15), 3), 3, 0.001),
        (np.r_[np.linspace(0, 1, 30), 7 / 29], 3, 0.01),
        (np.linspace(0, 1, 8), 1, 0.02),
        (np.r_[np.random.default_rng(0).uniform(size=100), 1e9], 2, 0.1),
    ],
    ids=["replicates", "one tie", "few", "one far x"],
)
def test_nor_are_they_with_ties_or_a_far_x(x, periods, sigma):
    wave = np.sin(2 * np.pi * periods * np.minimum(x, 1))
    data = {"x": x, "y": np.random.default_rng(1).normal(wave, sigma)}
    assert np.std(lsqlab.spline(data=data).tables["points"]["fitted"] - wave) < 0.1


def test_a_copied_row_is_no_evidence_against_noise():
    x, rows = np.linspace(0, 1, 10), [*range(10), 3]
    for seed in range(30):
        y = np.random.default_rng(seed).normal(x, 0.3)
        alone, copied = (
            lsqlab.spline(data={"x": x[at], "y": y[at]}).summary["df"] for at in (rows[:-1], rows)
        )
        assert alone > 2.1 or copied < 9


def test_a_choice_that_loocv_contradicts_is_noted():
    x = np.logspace(-9, -3, 13)
    result = lsqlab.spline(data={"x": x, "y": np.random.default_rng(0).normal(x / (x + 1e-7), 0.02)})
    path = result.tables["path"]
    ratio, df = result.summary["loocv"] / np.nanmin(path["loocv"]), path["df"][np.nanargmin(path["loocv"])]
    assert any(note.startswith(f"LOOCV is {ratio:.3g} times lower at {df:.1f} df") for note in result.notes)
