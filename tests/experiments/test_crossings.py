"""Settings that work alone, used together."""

import numpy as np
import pytest

import lsqlab
from lsqlab import LsqlabError

_RNG = np.random.default_rng(5)
A, Z = _RNG.normal(size=(2, 40))
DATA = {"a": A, "z": Z, "y": 1 + A + 0.3 * Z + _RNG.normal(size=40)}


def said(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("keys", "against", "formula"),
    [
        ({"x": "a,z"}, "y ~ a", "y ~ a + z"),
        ({"x": "a,z"}, ". ~ . - z", "y ~ a + z"),
        ({"x": "a"}, ". ~ . - a", "y ~ a"),
        ({"x": "a", "b": 4}, "y ~ poly(a, 2)", "y ~ poly(a, 3)"),
        ({"x": "a", "terms": "1, x, sin(x)"}, "y ~ a", "y ~ a + sin(a)"),
    ],
)
def test_against_knows_the_columns_of_x_by_name(keys, against, formula):
    found = lsqlab.fit(data=DATA, y="y", against=against, **keys).summary
    expected = lsqlab.fit(data=DATA, formula=formula, against=against).summary
    assert found["against_df"] == expected["against_df"] == 1
    assert found["against_f"] == pytest.approx(expected["against_f"], rel=1e-9)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"b": 4, "against": ". ~ . - I(x^3)"}, "no `formula` for the dot"),
        ({"terms": "1, x, x**2, z", "against": ". ~ . - z"}, "no `formula` for the dot"),
        ({"against": "y ~ z"}, "against names z, but the model reads only a"),
    ],
)
def test_against_never_stands_for_another_model(keys, message):
    with pytest.raises(LsqlabError, match=message):
        lsqlab.fit(data=DATA, x="a", y="y", **keys)


@pytest.mark.parametrize("experiment", [lsqlab.montecarlo, lsqlab.biasvar])
def test_a_column_of_the_truth_does_not_join_the_model(experiment):
    with pytest.raises(LsqlabError, match="truth reads z, which x does not list"):
        experiment(data=DATA, x="a", y="y", truth="a + z", sigma=1, reps=5)


@pytest.mark.parametrize("keys", [{"formula": "y ~ a"}, {"x": "a", "y": "y", "terms": "1, a"}])
def test_a_column_of_the_truth_can_be_left_out(keys):
    result = lsqlab.montecarlo(data=DATA, truth="a + z", sigma=1, reps=5, **keys)
    assert result.tables["estimates"]["term"].tolist() == ["1", "a"]


@pytest.mark.parametrize("basis", ["legendre", "chebyshev", "fourier", "gaussian", "natural_spline"])
def test_a_subset_of_any_basis_has_the_coefficients_of_its_columns(basis):
    data = {"a": A, "y": np.sin(3 * A) + A**2 + 0.1 * Z}
    keys = {"data": data, "x": "a", "y": "y", "basis": basis, "b": 6}
    result = lsqlab.fit(**keys, estimator="ols(b=3, search=best)")
    assert np.count_nonzero(result.tables["coefficients"]["estimate"]) == 3
    assert abs(result.tables["points"]["residual"].sum()) < 1e-10


def test_a_selected_line_of_a_basis_is_the_plain_line():
    keys = {"data": DATA, "x": "a", "y": "y", "basis": "legendre"}
    chosen = lsqlab.fit(**keys, estimator="ols(select=aic, search=best)").tables["coefficients"]
    assert chosen["estimate"] == pytest.approx(lsqlab.fit(**keys).tables["coefficients"]["estimate"])


def test_where_offers_only_labels_that_some_row_has():
    with pytest.raises(LsqlabError, match=r"no row has flag = true\. It has: false\.$"):
        lsqlab.fit(data=DATA | {"flag": A > 99}, x="a", y="y", where="flag=true")


def test_no_repetition_gives_no_spread():
    data = DATA | {"g": np.array([*"abcdef" * 2, *"ghijklmn" * 2, *"z" * 12])}
    result = lsqlab.montecarlo(data=data, formula="y ~ g", covariance="bootstrap", resamples=50, reps=3)
    assert result.tables["prediction"]["failed"][0] == 3
    assert np.isnan(result.tables["performance"]["empirical_se"]).all()
    assert np.isnan(result.tables["estimates"]["sd"]).all()


def test_inverse_of_a_mean_is_refused():
    with pytest.raises(LsqlabError, match="the model reads no column"):
        lsqlab.fit(data=DATA, formula="y ~ 1", inverse=[1])


@pytest.mark.parametrize(
    ("experiment", "keys", "sentence"),
    [
        ("hat", {"n": 1, "b": 1}, "H = Hᵀ exactly, so H is a projection: it keeps all of y."),
        ("montecarlo", {"truth": [0], "estimators": "ols(select=bic)"}, "The truth is 0 for every term;"),
        ("montecarlo", {"truth": "sin(x)"}, "Note: The truth is projected"),
        ("montecarlo", {"estimators": "ols,knn", "reps": 2}, "Note: knn has no"),
        ("biasvar", {"n": 3, "b": 3, "estimators": "additive", "reps": 2}, "no training set gave a fit."),
    ],
)
def test_sentences_at_the_edges(experiment, keys, sentence):
    assert sentence in said(getattr(lsqlab, experiment)(**keys))


def test_a_ratio_that_rounds_to_one_is_not_called_a_difference():
    result = lsqlab.montecarlo(estimators="ols,ridge(penalty=1e-9)", reps=20)
    assert any(view.caption == "It is much the same for every estimator." for view in result.views)


def test_many_estimators_share_one_legend():
    figure = lsqlab.biasvar(
        estimators="ols,huber,ridge,knn,spline,spline(select=gcv)", max_b=7, reps=10
    ).plot()
    assert [axes.get_legend() for axes in figure.axes] == [None] * 6
    (legend,) = figure.legends
    assert "bias², where clear of 0" in [text.get_text() for text in legend.get_texts()]


def test_a_remedy_that_additive_lacks_is_offered_by_least_squares():
    t = np.arange(120.0)
    data = {"t": t, "y": np.sin(t / 2) + 0.05 * np.random.default_rng(1).normal(size=120)}
    result = lsqlab.fit(data=data, formula="y ~ t", estimator="additive", errors="ar1")
    assert "Least squares does: --estimator ols --covariance hac." in said(result)


@pytest.mark.parametrize(
    ("x", "keys", "advice"),
    [
        (A, {"b": 1}, "try --b 2 or --estimator spline."),
        (np.sign(A), {"b": 1}, "try --b 2."),
        (A, {"b": 3, "estimator": "ols(b=1)"}, "try keeping more terms or --estimator spline."),
    ],
)
def test_a_better_shape_is_one_that_can_be_fitted(x, keys, advice):
    assert advice in said(lsqlab.fit(x=x, y=5 * x + 0.1 * Z, **keys))


@pytest.mark.parametrize("keys", [{"hypotheses": ["z = 0"]}, {"against": "y ~ a"}])
def test_a_test_of_a_dropped_term_says_that_it_was_dropped(keys):
    with pytest.raises(LsqlabError, match=r"^Selection dropped z, so"):
        lsqlab.fit(data=DATA, formula="y ~ a + z", estimator="ols(b=2)", **keys)


def test_the_lasso_of_a_constant_keeps_no_term():
    for weights in np.random.default_rng(0).uniform(0.1, 4, (8, 6)):
        data = {"x": A[:6], "y": np.full(6, 3.0), "w": weights}
        result = lsqlab.fit(data=data, x="x", y="y", weights="w", b=3, estimator="lasso")
        assert result.tables["coefficients"]["estimate"][1:].tolist() == [0, 0]


@pytest.mark.parametrize("estimator", ["ols", "ols(covariance=hac)", "additive"])
def test_training_error_under_ar1_errors_is_of_y_itself(estimator):
    """A line through a parabola leaves smooth residuals, so ρ is near 1, and whitening inflates them."""
    keys = {"truth": "x**2", "sigma": 1e-7, "design": "grid", "formula": "y ~ x", "errors": "ar1"}
    found = lsqlab.biasvar(**keys, estimators=[estimator], reps=3).tables["decomposition"]["train_mse"][-1]
    residual = lsqlab.fit(**keys, estimator=estimator).tables["points"]["residual"]
    assert found == pytest.approx(np.mean(residual**2), rel=1e-4)


def test_a_size_that_always_fails_is_named_with_its_cause():
    result = lsqlab.biasvar(n=6, b=2, errors="ar1", reps=2)
    assert "ols: no training set gave a fit at b = 5, 6. In the first: errors: ar1 needs" in said(result)


def test_ridge_without_a_penalty_simulates_as_least_squares_on_dependent_terms():
    result = lsqlab.montecarlo(terms="1, x, 2*x", estimators="ols,ridge(penalty=0)", reps=5)
    for table, column in (("estimates", "mean"), ("performance", "model_se")):
        ols, ridge = result.tables[table][column].reshape(2, 3)
        assert ridge == pytest.approx(ols, nan_ok=True)


def test_a_formula_names_the_columns_of_a_simulated_spline():
    keys = {"data": DATA | {"x": A}, "truth": "sin(z)", "sigma": 1, "estimators": "spline(df=4)", "reps": 5}
    named, plain = lsqlab.biasvar(formula="y ~ z", **keys), lsqlab.biasvar(x="z", **keys)
    assert named.summary["x_name"] == "z"
    assert named.tables["decomposition"]["total"] == pytest.approx(plain.tables["decomposition"]["total"])
    with pytest.raises(LsqlabError, match="cannot fit"):
        lsqlab.biasvar(formula="y ~ exp(z)", **keys)


def test_keys_that_the_estimators_leave_idle_are_named():
    assert "these settings: b, basis." in said(lsqlab.fit(estimator="spline", b=3, basis="fourier"))
    clustered = {"data": DATA | {"g": np.arange(40) % 5}, "x": "a", "cluster": "g", "reps": 5}
    assert "these settings: cluster." in said(lsqlab.montecarlo(estimators="ridge", **clustered))
    assert "Not used" not in said(lsqlab.montecarlo(estimators="ols(covariance=cluster)", **clustered))


def test_ridge_on_nearly_as_many_terms_as_rows_lists_only_resolved_values():
    """Shuffling the rows changes only the rounding."""
    points = lsqlab.fit().tables["points"]
    paths = [
        lsqlab.ridge(x=points["x"][rows], y=points["y"][rows], b=28).tables["path"]
        for rows in (np.arange(30), np.random.default_rng(0).permutation(30))
    ]
    assert paths[0]["loocv"] == pytest.approx(paths[1]["loocv"], rel=1e-6)
