"""What every estimator promises: it works in every experiment, equals its own loop, and can be saved."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.estimators import ESTIMATORS, estimator_class
from lsqlab.estimators.base import Estimator
from tests.oracles import sample

VARIANTS = [
    *(f"ols(covariance={name})" for name in ("hc0", "hc1", "hc2", "hc3", "hac", "hac, lags=3")),
    "ols(covariance=bootstrap, resamples=50)",
    "ols(errors=ar1)",
    "ridge(select=gcv, standardize=false)",
    "ridge(select=reml)",
    "ridge(select=one_se)",
    "ridge(df=2.5, intervals=posterior)",
    "ridge(penalty=0.7)",
    "ridge(penalty=0)",
    "ridge(penalties=[0.01, 1, 5])",
    "spline(df=4)",
    "spline(select=gcv)",
    "lasso(penalty=0.02)",
    "knn(k=3)",
]
EVERY = [*ESTIMATORS, *VARIANTS]
DATA = sample(1, n=35)
SOURCES = {
    "simulated": {"truth": "sin(3*x)"},
    "redrawn": {"truth": "sin(3*x)", "resample_x": True, "noise": "laplace"},
    "weighted rows": {"data": DATA, "weights": "w", "truth": "sin(x0)", "sigma": 0.5},
    "weighted rows, redrawn": {
        "data": DATA,
        "weights": "w",
        "truth": "sin(x0)",
        "sigma": 0.5,
        "resample_x": True,
    },
}


def kind_of(label):
    return estimator_class(label.partition("(")[0])


def model_for(label, x="x"):
    if kind_of(label).takes == "smooths":
        return {"formula": f"y ~ s({x}, k=6)"}
    return {"b": 4} | ({} if x == "x" else {"x": x})


def settings(label, source):
    return (
        SOURCES[source]
        | model_for(label, "x0" if "data" in SOURCES[source] else "x")
        | {"estimators": [label]}
    )


def assert_same_numbers(fast, plain):
    """Undefined in the same places, and otherwise equal. Only the fast path knows its exact theory."""
    for name, column in plain.items():
        if column.dtype.kind in "fi" and not name.startswith("theory_"):
            assert_array_equal(np.isnan(fast[name]), np.isnan(column), err_msg=name)
            floor = 1e-9 * np.nanmax(np.abs(column), initial=1e-3)
            assert_allclose(fast[name], column, rtol=2e-6, atol=floor, err_msg=name)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("label", [each for each in EVERY if kind_of(each).solver is not Estimator.solver])
def test_the_fast_path_equals_the_loop_intervals_included(label, source, monkeypatch):
    kind = kind_of(label)
    keys = settings(label, source) | {"reps": 40, "level": 0.6}  # near a half, coverage tells the most
    fast = lsqlab.montecarlo(**keys)
    monkeypatch.setattr(kind, "solver", Estimator.solver)
    plain = lsqlab.montecarlo(**keys)
    assert np.isfinite(plain.tables["prediction"]["prediction_mse"]).all()
    coverage = {name: plain.tables.get(name, {}) for name in ("performance", "prediction")}
    rates = np.r_[coverage["performance"].get("coverage", []), coverage["prediction"]["prediction_coverage"]]
    assert np.any((rates > 0) & (rates < 1))
    assert list(fast.tables) == list(plain.tables)
    for name in {"performance", "prediction", "selection"} & plain.tables.keys():
        assert_same_numbers(fast.tables[name], plain.tables[name])


def step_by_step(self, stage, own_path):
    """The steps of an estimator's own path, each as a loop over `fit`."""
    for steps in own_path(self, stage):
        for at in range(max(map(len, steps.labels.values()), default=1)):
            labels = {name: column[at : at + 1] for name, column in steps.labels.items()}
            fixed = {
                name: labels[name].item()
                for name in ("penalty", "k")
                if name in labels and hasattr(self, name)
            }
            step = type(self)(**{name: getattr(self, name) for name in self.__struct_fields__} | fixed)
            yield step.one_step(stage.sized(labels["b"].item()) if self.complexity == "b" else stage, labels)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("label", [*ESTIMATORS, "ridge(select=gcv)", "spline(select=reml)"])
def test_a_path_equals_a_loop_over_its_steps(label, source, monkeypatch):
    kind, keys = kind_of(label), settings(label, source) | {"reps": 8}
    if label == "knn" and source == "weighted rows, redrawn":
        pytest.skip("a row that is drawn twice ties with itself, and either copy may be the neighbour")
    keys |= {"max_b": 4} if kind().complexity == "b" else {}
    fast = lsqlab.biasvar(**keys)
    own_path = kind.path
    monkeypatch.setattr(kind, "solver", Estimator.solver)
    monkeypatch.setattr(kind, "path", lambda self, stage: step_by_step(self, stage, own_path))
    plain = lsqlab.biasvar(**keys).tables["decomposition"]
    assert np.isfinite(plain["total"]).all()
    names = ["df", "bias2", "variance", "total", "test_mse", "train_mse", "variance_mcse"]
    assert_same_numbers(fast.tables["decomposition"], {name: plain[name] for name in names})


@pytest.mark.parametrize("label", EVERY)
def test_a_saved_run_predicts_as_the_fit_did(label, tmp_path):
    (path := tmp_path / "train.csv").write_text(
        "x0,y,w\n" + "".join(f"{x},{y},{w}\n" for x, y, w in zip(DATA["x0"], DATA["y"], DATA["w"]))
    )
    new = {"x0": [0.3, -9.0, 1.1], "w": [1.0, 2.0, 0.5]}
    fresh = lsqlab.fit(data=path, weights="w", estimator=label, predict=new, **model_for(label, "x0"))
    fresh.save(tmp_path / "run.json")
    path.unlink()
    expected = fresh.tables["predictions"]
    assert np.isfinite(expected["predicted"]).all()
    for result in (fresh, lsqlab.load(tmp_path / "run.json")):
        found = result.predict(new)
        assert list(found) == list(expected)
        for name, column in expected.items():
            assert_allclose(found[name], column, rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("label", EVERY)
def test_predictions_at_the_points_are_the_fitted_values(label):
    result = lsqlab.fit(data=DATA, estimator=label, **model_for(label, "x0"))
    assert_allclose(result.predict(DATA)["predicted"], result.tables["points"]["fitted"], atol=1e-9)


@pytest.mark.parametrize("label", ESTIMATORS)
def test_it_runs_in_a_study(label):
    result = lsqlab.study(
        experiment="montecarlo", estimators=[label], reps=3, grid={"n": [20, 25]}, **model_for(label)
    )
    assert result.summary["failed"] == 0
    assert np.isfinite(result.tables["prediction"]["prediction_mse"]).all()
