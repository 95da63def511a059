"""Installed estimators under labels of the user's choosing, and options that have no effect."""

import shlex

import pytest
from numpy.testing import assert_array_equal

import lsqlab
from lsqlab.cli.app import run
from lsqlab.render.command import command

LABELLED = {"ridge": "ols", "mine": "ridge(df=2, standardize=false)"}
STUDY = {"experiment": "montecarlo", "reps": 5}


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [
        ("fit", {"estimator": {"ridge": "huber"}}),
        ("montecarlo", {"estimators": LABELLED, "reps": 5}),
        ("biasvar", {"estimators": LABELLED, "reps": 5, "max_b": 3}),
        ("study", STUDY | {"estimators": LABELLED, "grid": {"n": [10, 20]}}),
        ("study", STUDY | {"grid": {"estimators": [{"ridge": "ols"}, {"mine": "huber"}]}}),
    ],
)
def test_the_run_checks_and_its_command_repeats_it(experiment, keys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = getattr(lsqlab, experiment)(**keys)
    result.save("first.json")
    assert run(["check", "first.json"]) == 0
    assert run([*shlex.split(command(result))[1:], "--out", "second.json"]) == 0
    assert run(["diff", "first.json", "second.json", "--exit-code"]) == 0


def test_a_cell_is_not_reused_for_another_estimator_of_the_same_label(tmp_path):
    def errors(text, cache):
        result = lsqlab.study(STUDY, estimators={"mine": text}, grid={"n": [10, 20]}, cache=cache)
        return result.tables["prediction"]["prediction_mse"]

    errors("ridge(df=2)", tmp_path)
    assert_array_equal(errors("ridge(df=4)", tmp_path), errors("ridge(df=4)", None))


def test_an_option_without_effect_is_named():
    assert any("lags in ols(lags=3)" in note for note in lsqlab.fit(estimator="ols(lags=3)").notes)
    for written in ("ols(covariance=hac, lags=3)", "ols(b=2)"):
        assert not any("Not used" in note for note in lsqlab.fit(estimator=written).notes)


@pytest.mark.parametrize(
    ("name", "key", "values"),
    [("ridge", "dfs", [2, 3]), ("ridge", "penalties", [1, 2]), ("spline", "dfs", [3, 4])],
)
def test_a_path_in_brackets_is_followed_like_the_key(name, key, values):
    in_brackets = lsqlab.biasvar(estimators=f"{name}({key}={values})", reps=5).tables["decomposition"]
    by_key = lsqlab.biasvar({key: values}, estimators=name, reps=5).tables["decomposition"]
    assert len(in_brackets["total"]) == len(values)
    assert_array_equal(in_brackets["total"], by_key["total"])


def test_the_key_select_chooses_among_penalties_in_brackets():
    result = lsqlab.fit(estimator="ridge(penalties=[0.1, 1, 10])", select="gcv")
    assert result.config["select"] == "gcv"
