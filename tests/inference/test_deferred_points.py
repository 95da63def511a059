"""A large fit works out its table of points when that is read. Nothing else may tell."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.experiments import points
from tests.estimators.test_strata import assert_same, columns


@pytest.fixture
def whole_tables(monkeypatch):
    """Makes every fit of over 10,000 rows bulky, and counts the whole tables that are worked out."""
    found, influence = [], points.influence

    def watched(fit, names):
        found.extend(name for name in names if name == "dffits")
        return influence(fit, names)

    monkeypatch.setattr(points, "_BULKY", 0)
    monkeypatch.setattr(points, "influence", watched)
    return found


def exact_but_for_one():
    x = np.arange(12_000.0) % 7
    return {"a": x, "y": np.where(np.arange(len(x)) == 77, 5.0, 2 * x)}


CASES = [
    {"formula": "y ~ a"},
    {"formula": "y ~ a * h + g", "weights": "w"},  # with a row of leverage 1
    {"formula": "y ~ a + I(2 * a)"},  # with terms that have no DFBETAS
    {"formula": "y ~ a + h", "errors": "ar1", "time": "a"},
    {"formula": "y ~ a + t + k", "estimator": "ols(select=bic, search=best)"},
    {"formula": "I(3 * a) ~ a"},
    {"formula": "y ~ a", "data": exact_but_for_one()},
]


@pytest.mark.parametrize("keys", CASES)
def test_it_gives_and_saves_what_an_eager_fit_does(keys, request, tmp_path):
    keys = {"data": columns(), **keys}
    eager = lsqlab.fit(**keys)
    whole_tables = request.getfixturevalue("whole_tables")
    deferred = lsqlab.fit(**keys)
    assert repr(deferred) == repr(eager)
    deferred.save(tmp_path / "deferred.json")
    deferred.plot()
    assert not whole_tables
    eager.save(tmp_path / "eager.json")
    assert_same(lsqlab.load(tmp_path / "deferred.json"), lsqlab.load(tmp_path / "eager.json"))
    assert_same(deferred, eager)
    assert list(deferred.tables["points"]) == list(eager.tables["points"])
    assert list(deferred.tables) == list(eager.tables)
    assert len(whole_tables) == 1


def test_its_influence_is_that_of_leaving_a_row_out(whole_tables):
    frame = pd.DataFrame(columns())
    found = lsqlab.fit(data=frame, formula="y ~ a + t").to_frame("points").iloc[123]
    fit, without = (smf.ols("y ~ a + t", rows).fit() for rows in (frame, frame.drop(123)))
    se = np.sqrt(without.scale * fit.normalized_cov_params.loc["a", "a"])
    assert_allclose(found["dfbetas_a"], (fit.params["a"] - without.params["a"]) / se, 1e-6)
    assert_allclose(found["loo_residual"], frame["y"][123] - without.predict(frame)[123], 1e-9)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_copy_is_whole(copied, whole_tables):
    tables = copied(lsqlab.fit(data=columns(), formula="y ~ a")).tables
    assert type(tables) is dict
    assert len(tables["points"]["dfbetas_a"]) == len(columns()["y"])


@pytest.mark.parametrize(
    "read",
    [
        lambda tables: dict(tables)["points"],
        lambda tables: {**tables}["points"],
        lambda tables: (tables | {})["points"],
        lambda tables: ({} | tables)["points"],
        lambda tables: tables.copy()["points"],
        lambda tables: tables.get("points"),
        lambda tables: tables.pop("points"),
        lambda tables: list(tables.values())[list(tables).index("points")],
        lambda tables: dict(tables.items())["points"],
        lambda tables: json.loads(json.dumps(tables, default=len))["points"],
    ],
)
def test_the_tables_are_a_dict_however_they_are_read(read, whole_tables):
    tables = lsqlab.fit(data=columns(), formula="y ~ a").tables
    assert isinstance(tables, dict) and "points" in tables and not whole_tables
    assert "dfbetas_a" in read(tables)


def test_later_changes_to_the_users_arrays_do_not_reach_it(whole_tables):
    data = columns()
    result, expected = (lsqlab.fit(data=each, formula="y ~ a", weights="w") for each in (data, columns()))
    for name in "yaw":
        data[name][:] = 1
    assert_same(result, expected)


def test_the_command_exports_and_checks_it(cli, whole_tables):
    pd.DataFrame(columns()).to_csv("d.csv", index=False)
    fit = ["fit", "--data", "d.csv", "--formula", "y ~ a + h"]
    assert (
        len(json.loads(cli(*fit, "--json", "--out", "run.json").out)["tables"]["points"]["dffits"]) == 10**4
    )
    assert cli("check", "run.json").status == 0
    assert not whole_tables
    assert cli(*fit, "--export", "out").status == 0
    assert pd.read_csv("out/points.csv")["dfbetas_h[q]"].count() == len(columns()["y"])
