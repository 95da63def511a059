"""Predicting from a run, without its training data."""

import csv
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from tests.oracles import ROOT, sample

FRAME = pd.DataFrame(sample(1, n=60)).assign(g=list("abc") * 20)
NEW = pd.DataFrame(
    {"x0": [0.5, np.nan, -4], "x1": [1.0, 2, 3], "g": ["c", "a", "b"], "unused": [True, None, "?"]}
)


@pytest.fixture
def run(cli):
    FRAME.to_csv("train.csv", index=False)
    assert (
        cli("fit", "--data", "train.csv", "--formula", "y ~ poly(x0, 2) + x1 * g", "--out", "run.json").status
        == 0
    )
    Path("train.csv").unlink()
    return Path("run.json")


def test_a_saved_formula_predicts_as_statsmodels_does(cli, run):
    peer = smf.ols("y ~ x0 + I(x0**2) + x1 * g", FRAME).fit().get_prediction(NEW.iloc[[0, 2]]).summary_frame()
    NEW.to_csv("new.csv", index=False)
    status, out, _ = cli("predict", run, "new.csv", "--json", "--export", "tables")
    exported = list(csv.DictReader(Path("tables/predictions.csv").read_text().splitlines()))
    assert (status, [row["x_g"] for row in exported[::2]]) == (0, ["c", "b"])
    for table in (lsqlab.load(run).predict(NEW), json.loads(out)["tables"]["predictions"]):
        assert_array_equal(table["row"], [1, 2, 3])
        for name, column in zip(
            ("predicted", "se", "ci_low", "ci_high", "pi_low", "pi_high"), peer, strict=True
        ):
            assert_allclose(np.array(table[name], float), np.insert(peer[column], 1, np.nan), rtol=1e-9)
        assert list(table["extrapolated"]) == [False, False, True]


@pytest.mark.parametrize("experiment", ["fit", "ridge", "spline"])
def test_at_listed_x_even_negative_ones(cli, experiment):
    fitted = json.loads(cli(experiment, "--predict=-0.5,2", "--out", "run.json", "--json").out)
    found = json.loads(cli("predict", "run.json", "-0.5,2", "--json").out)
    for name, values in fitted["tables"]["predictions"].items():
        assert_allclose(found["tables"]["predictions"][name], values, rtol=1e-9)
    status, out, err = cli("predict", "run.json", "2")
    assert (status, "Predictions" in out, "Extrapolating" in err) == (0, True, True)


def test_dates_keep_their_origin(tmp_path):
    days = pd.to_datetime(["2024-01-05", "2024-01-25", "2024-03-05"])
    lsqlab.fit(data={"day": days, "y": [0, 40, 120]}).save(tmp_path / "run.json")
    assert_allclose(lsqlab.load(tmp_path / "run.json").predict("2024-01-15")["predicted"], [20])


def test_no_complete_row():
    assert np.isnan(lsqlab.fit().predict({"x": [np.nan]})["predicted"]).all()


def test_messages(cli, run):
    Path("new.csv").write_text("x0,x1,g\n1,2,z\n")
    cli("sweep", "--out", "sweep.json")
    for arguments, words in [
        ((run, "new.csv"), "'z'"),
        ((run, "1,2"), "x0"),
        ((run, "absent.csv"), "no such file"),
        (("sweep.json", "1"), "has no model"),
        ((ROOT / "tests/runs/released/1-fit.json", "1"), "check --update"),
    ]:
        status, _, err = cli("predict", *arguments)
        assert (status, words in err) == (2, True), err


def test_a_format_1_run_gets_its_model_as_the_message_says(cli):
    Path("old.json").write_bytes((ROOT / "runs/baseline/inference.json").read_bytes())
    assert cli("check", "--update", "old.json").status == 0
    expected = lsqlab.load(ROOT / "runs/baseline/inference.json").tables["predictions"]["ci_low"]
    assert_allclose(lsqlab.load("old.json").predict([0, 0.5, 2])["ci_low"], expected, rtol=1e-9)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, inner in list(value.items() if isinstance(value, dict) else enumerate(value))[:12]:
            yield from places(inner, (*path, key))


@pytest.mark.parametrize("damage", [None, [], "text", 7])
def test_a_damaged_model_is_a_message_or_harmless(cli, damage):
    cli("fit", "--b", 2, "--out", "run.json")
    text = Path("run.json").read_text()
    statuses = set()
    for *route, last in list(places(json.loads(text)["model"]))[1:]:
        inner = (document := json.loads(text))["model"]
        for key in route:
            inner = inner[key]
        inner[last] = damage
        Path("run.json").write_text(json.dumps(document))
        statuses.add(cli("predict", "run.json", "0.5", "--json").status)
    assert {2} <= statuses <= {0, 2}


def test_many_rows_are_predicted_in_blocks():
    result, x = lsqlab.fit(n=400, basis="fourier", b=200), np.linspace(-1, 1, 100_000)
    tracemalloc.start()
    found = result.predict(x)["predicted"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * x.nbytes / 3  # the design itself never exists whole
    assert_allclose(found[::9999], result.predict(x[::9999])["predicted"], rtol=1e-9)


def test_a_prediction_in_an_empty_cell_is_called_arbitrary(cli):
    rows = [f"{g},{h},{at % 5 + at / 4}" for at, (g, h) in enumerate(["au", "av", "bu"] * 4 + ["bv"])]
    Path("cells.csv").write_text("\n".join(["g,h,y", *rows]))
    Path("new.csv").write_text("g,h\na,u\nb,v\nb,\n")
    for formula, is_open in (("y ~ g * h", True), ("y ~ g + h", False)):
        held = 'g == "b" and h == "v"'
        fitted = cli("fit", "--data", "cells.csv", "--formula", formula, "--test", held, "--out", "run.json")
        later = cli("predict", "run.json", "new.csv")
        assert fitted.status == later.status == 0
        assert ("determine the prediction at 1 of 1 held-out row" in fitted.err) == is_open
        assert ("determine the prediction at 1 of 3 new points" in later.err) == is_open
