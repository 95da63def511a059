"""Users' own objects, and the two estimators that are scikit-learn's."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import lsqlab
from lsqlab.streams import random_folds
from tests.oracles import sample

DATA, NEW, XS = sample(1, n=50), sample(2, n=4), ["x0", "x1", "x2"]
X, NEW_X = (np.column_stack([each[name] for name in XS]) for each in (DATA, NEW))


class Recorder:
    """Predicts the mean, and tells a list that no copy separates what it saw."""

    def __init__(self, look):
        self.look = look

    def fit(self, rows, y):
        self.look(rows, y)
        self.mean = y.mean()

    def predict(self, rows):
        return np.full(len(rows), self.mean)


@pytest.mark.parametrize("resample_x", [False, True])
def test_linear_regression_is_least_squares_without_standard_errors(resample_x):
    estimators = {"ols": "ols", "mine": LinearRegression()}
    result = lsqlab.montecarlo(estimators=estimators, reps=30, b=3, resample_x=resample_x)
    table = result.tables["performance"]
    assert_allclose(table["mse"][3:], table["mse"][:3], rtol=1e-9)
    assert_array_equal(np.isnan(table["coverage"]), [False] * 3 + [True] * 3)
    assert any("coverage" in note for note in result.notes)
    assert not hasattr(estimators["mine"], "coef_")
    table = lsqlab.biasvar(estimators=estimators, reps=10, max_b=3, resample_x=resample_x).tables[
        "decomposition"
    ]
    assert_allclose(table["total"][3:], table["total"][:3], rtol=1e-9)


def test_an_object_sees_the_design_without_its_constant():
    seen = []
    data = DATA | {"g": np.array(list("ab") * 25)}
    lsqlab.fit(data=data, formula="y ~ x0 + g", estimator=Recorder(lambda rows, y: seen.append(rows)))
    assert_array_equal(seen[0], np.c_[DATA["x0"], np.arange(50) % 2])


def test_an_object_without_coefficients_still_predicts(tmp_path):
    tree = DecisionTreeRegressor(max_depth=2, random_state=0)
    result = lsqlab.fit(data=DATA, x=XS, weights="w", estimator=tree)
    found = result.predict(NEW)
    assert_allclose(found["predicted"], tree.fit(X, DATA["y"], sample_weight=DATA["w"]).predict(NEW_X))
    assert np.isnan(found["ci_low"]).all()
    result.save(tmp_path / "run.json")
    with pytest.raises(lsqlab.LsqlabError, match="holds no user's object"):
        lsqlab.load(tmp_path / "run.json").predict(NEW)


@pytest.mark.parametrize("workers", [1, 2])
def test_it_runs_under_the_users_own_error_settings(workers):
    seen = set()
    mine = Recorder(lambda rows, y: seen.add(np.geterr()["divide"]))
    with np.errstate(divide="raise"):
        lsqlab.montecarlo(n=2**15, b=2, reps=12, estimators={"mine": mine}, workers=workers)
    assert seen == {"raise"}


@pytest.mark.parametrize("experiment", [lsqlab.montecarlo, lsqlab.biasvar])
def test_its_exception_is_reported_with_the_repetition(experiment):
    calls = []

    def fail_third(rows, y):
        calls.append(1)
        if len(calls) == 3:
            raise KeyError("oops")

    with pytest.raises(lsqlab.LsqlabError, match=r"Recorder\.fit failed in repetition 3: KeyError") as error:
        experiment(reps=5, estimators={"mine": Recorder(fail_third)})
    assert isinstance(error.value.__cause__, KeyError)


def test_what_is_no_estimator():
    wrong_shape = Recorder(lambda rows, y: None)
    wrong_shape.predict = lambda rows: np.zeros((len(rows), 2))
    for mine, message in [
        (LinearRegression, "not an estimator"),
        (3, "not an estimator"),
        (wrong_shape, "one number"),
    ]:
        with pytest.raises(lsqlab.LsqlabError, match=message):
            lsqlab.montecarlo(reps=2, estimators={"mine": mine})


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("standardize", [False, True])
def test_lasso_is_scikit_learns(weights, standardize):
    w = DATA.get(weights)
    scale = np.sqrt(np.diag(np.cov(X.T, aweights=w, bias=True))) if standardize else 1.0
    peer = Lasso(alpha=0.9, tol=1e-14).fit(X / scale, DATA["y"], sample_weight=w)
    result = lsqlab.fit(
        data=DATA, x=XS, weights=weights, estimator="lasso(penalty=0.9)", standardize=standardize
    )
    assert_allclose(
        result.tables["coefficients"]["estimate"], [peer.intercept_, *peer.coef_ / scale], atol=1e-7
    )


def test_lasso_chooses_by_refitting_each_fold():
    data, penalties = (
        DATA | {"y": DATA["x0"] + 2 * NEW["y"].std() * sample(9, n=50)["x0"] / 4},
        [0.003, 0.1, 0.3, 2],
    )

    def held_out(penalty):
        model = make_pipeline(StandardScaler(), Lasso(alpha=penalty))
        return sum(
            np.sum(
                (
                    model.fit(np.delete(X, fold, 0), np.delete(data["y"], fold)).predict(X[fold])
                    - data["y"][fold]
                )
                ** 2
            )
            for fold in random_folds(11, 50, 5)
        )

    chosen = lsqlab.fit(data=data, x=XS, estimator="lasso", penalties=penalties, folds=5).summary["penalty"]
    assert chosen == min(penalties, key=held_out)


def test_knn_is_scikit_learns():
    peer = make_pipeline(StandardScaler(), KNeighborsRegressor(7)).fit(X, DATA["y"])
    result = lsqlab.fit(data=DATA, x=XS, estimator="knn(k=7)", predict=NEW)
    assert_allclose(result.tables["predictions"]["predicted"], peer.predict(NEW_X), rtol=1e-12)
    assert_allclose(result.summary["df"], 50 / 7)


def test_knn_weights_its_neighbours():
    nearest = np.argsort(np.linalg.norm(NEW_X[:, None] - X, axis=2), axis=1)[:, :4]
    result = lsqlab.fit(data=DATA, x=XS, weights="w", estimator="knn(k=4, standardize=false)")
    expected = np.average(DATA["y"][nearest], weights=DATA["w"][nearest], axis=1)
    assert_allclose(result.predict(NEW)["predicted"], expected, rtol=1e-12)


def test_the_variance_of_k_neighbours_is_sigma_squared_over_k():
    table = lsqlab.biasvar(estimators="knn", b=2, sigma=2, reps=2000).tables["decomposition"]
    assert_allclose(table["theory_variance"], 4 / table["k"])
    assert np.all(abs(table["variance"] - 4 / table["k"]) < 4 * table["variance_mcse"])


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.neighbors", None)
    with pytest.raises(lsqlab.LsqlabError, match="`sklearn` extra"):
        lsqlab.fit(estimator="knn")


class Giving:
    """Predicts the mean, after a change."""

    def __init__(self, change):
        self.change = change

    def fit(self, rows, y):
        self.mean = y.mean()

    def predict(self, rows):
        return self.change(np.full(len(rows), self.mean), rows[:, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda means, x: means * np.nan, "no finite number at 30 of the 30 rows"),
        (lambda means, x: np.where(x == x.max(), np.inf, means), "no finite number at 1 of the 30 rows"),
        (lambda means, x: np.ma.array(means, mask=x == x.max()), "no finite number at 1 of the 30 rows"),
        (lambda means, x: means + 1j, "complex numbers"),
    ],
)
def test_predictions_that_are_not_real_numbers_are_named(change, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        lsqlab.fit(estimator=Giving(change))


def test_a_repetition_without_finite_predictions_counts_as_failed():
    estimators = {"ols": "ols", "mine": Giving(lambda means, x: means * np.nan)}
    result = lsqlab.montecarlo(estimators=estimators, reps=4)
    assert_array_equal(result.tables["prediction"]["failed"], [0, 4])
    assert any("no finite number" in note for note in result.notes)


@pytest.mark.parametrize(
    "attributes",
    [
        {"coef_": property(lambda self: 1 / 0)},
        {"coef_": [np.ones(2), np.ones(3)]},
        {"coef_": np.zeros(2), "intercept_": None},
    ],
)
def test_attributes_that_are_no_coefficients_are_passed_over(attributes):
    odd = type("Odd", (Giving,), attributes)(lambda means, x: means)
    result = lsqlab.fit(data=DATA, x="x0", y="y", b=3, estimator=odd)
    assert_allclose(result.predict([0.0])["predicted"], np.mean(DATA["y"]))


def test_two_objects_of_one_class_need_labels():
    with pytest.raises(lsqlab.LsqlabError, match="both be labelled Lasso"):
        lsqlab.montecarlo(estimators=[Lasso(0.1), Lasso(1)], reps=3)


def test_a_config_does_not_take_an_objects_label_for_an_installed_estimator():
    result = lsqlab.montecarlo(estimators={"ridge": Lasso()}, reps=3)
    with pytest.raises(lsqlab.LsqlabError, match="Pass the object again"):
        lsqlab.montecarlo(result.config)
