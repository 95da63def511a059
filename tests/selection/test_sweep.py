"""The nested sweep's one-standard-error rule, and what every sweep says."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from tests.selection import brute

RUNS = {
    "demo": {"sizes": [1, 2, 3, 5, 8, 12]},
    "one row": {"sizes": [7]},
    "middle": {"sizes": [4, 5], "basis": "gaussian"},
    "rising": {"basis": "bspline", "max_b": 14},
    "best": {"predictors": 6, "search": "best", "sizes": [2, 4]},
    "forward": {"predictors": 25, "search": "forward"},
    "twelve": {"predictors": 11, "n": 40, "search": "best", "sigma": 2, "truth": [1, 2, 0.5, 0.5, 0.4]},
    "past n": {"predictors": 60, "n": 20, "max_b": 61},
    "one point": {"n": 1},
    "exact": {"sigma": 0, "search": "best", "max_b": 7},
}


@pytest.mark.parametrize("scale", [1e-90, 1.0, 1e90])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_one_standard_error_rule(scale, weighted):
    keys, matrix, y = brute.table_of(11, 25, 6)
    w = keys["data"]["w"] if weighted else np.ones(25)
    keys["data"]["y"] = y * scale
    result = lsqlab.sweep(weights="w" if weighted else None, **keys)
    roots, rows = np.sqrt(w), np.arange(25)[:, None]
    squares = (
        brute.held_out("nested", matrix * roots[:, None], y * roots, brute.singly(6), rows, range(1, 8)) ** 2
    )
    loocv = squares.sum(axis=1) / w.sum()
    se = np.linalg.norm(squares - np.outer(loocv, w), axis=1) * np.sqrt(25 / 24) / w.sum()
    assert_allclose(result.tables["sweep"]["loocv_se"] / scale**2, se, rtol=1e-9)
    assert result.summary["best_b_one_se"] == 1 + np.argmax(loocv <= loocv.min() + se[loocv.argmin()])


@pytest.mark.parametrize("name", RUNS)
def test_a_sentence_names_only_rows_of_its_table(name):
    result = lsqlab.sweep(**RUNS[name])
    for view in result.views:
        named = {int(b) for b in re.findall(r"\bb = (\d+)", view.caption)}
        assert named <= set(result.tables[view.table]["b"].tolist())


@pytest.mark.parametrize("name", RUNS)
def test_what_is_printed_is_short_and_holds_each_row_that_is_named(name, cli):
    flags = [f"--{key.replace('_', '-')}={str(value).strip('[]')}" for key, value in RUNS[name].items()]
    ran = cli("sweep", *flags)
    assert ran.status == 0 and len(ran.out.splitlines()) <= 45
    assert "change" not in ran.out or " rows)" not in ran.out  # changes make sense only in a whole table
    named = re.findall(r"\bb\s=\s(\d+)", ran.out)
    assert set(named) <= set(re.findall(r"^ *\*?(\d+)  ", ran.out, re.MULTILINE))


def test_a_choice_that_sizes_leaves_out_is_shown_and_marked():
    result = lsqlab.sweep(**RUNS["demo"])
    view = result.views[1]
    assert result.tables["sweep"]["b"].tolist() == [1, 2, 3, 5, 8, 12]
    assert result.tables[view.table]["b"][view.marks["test_mse"]] == result.summary["best_b_test_mse"] == 6
    assert np.unique(result.tables["curves"]["b"]).tolist() == [1, 2, 3, 5, 8, 12]
    assert not {"choices", "curves"} & set(lsqlab.sweep().tables)


def test_a_rise_is_reported_where_it_happens():
    result = lsqlab.sweep(**RUNS["rising"])
    b = 2 + np.argmax(np.diff(result.tables["sweep"]["train_mse"]) > 0)
    assert f"rose at b = {b}." in result.views[0].caption
    assert "not shown" in lsqlab.sweep(**RUNS["rising"], sizes=[1, 2]).views[0].caption
    assert "never rose" in lsqlab.sweep().views[0].caption


def test_only_a_search_is_said_to_be_repeated():
    assert "repeats the search" in lsqlab.sweep(search="forward").views[1].caption
    assert "search" not in lsqlab.sweep().views[1].caption


def test_a_factor_is_one_step_of_the_nested_order():
    keys, matrix, y = brute.table_of(0, 30, 2)
    data = keys["data"] | {"g": np.array(list("abc"))[np.arange(30) % 3]}
    result = lsqlab.sweep(data=data, formula="y ~ v1 + g + v2", sizes=[2, 3, 4])
    matrix = np.c_[matrix[:, :2], np.arange(30)[:, None] % 3 == [1, 2]]
    assert_allclose(
        result.tables["sweep"]["train_mse"] * 30, [brute.rss_of(matrix, y, range(b)) for b in (2, 4)]
    )
    assert any("Left out of sizes, as some columns enter together: 3." in note for note in result.notes)
