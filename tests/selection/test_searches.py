"""`sweep` with a search, against brute force and published values."""

import shutil
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.linalg.subsets import best, branching
from lsqlab.streams import random_folds
from tests.selection import brute

both_searches = pytest.mark.parametrize("search", ["forward", "best"])
PROSTATE = {"x": ["lcavol", "lweight", "age", "lbph", "svi", "lcp", "gleason", "pgg45"], "y": "lpsa"}


def test_the_best_subsets_of_the_prostate_data(reference):
    """Values from R's leaps."""
    result = lsqlab.sweep(
        data=reference / "textbook/prostate.data", test={"train": "F"}, search="best", **PROSTATE
    )
    table = result.tables["sweep"]
    rss = [44.528583, 37.091846, 34.907749, 32.814995, 32.069447, 30.539778, 29.437300, 29.426384]
    assert_allclose(table["train_mse"][1:] * 67, rss, atol=5e-7)
    assert table["terms"][2] == "1, lcavol, lweight"
    assert_allclose(table["test_mse"][[2, 8]], [0.49248235, 0.52127401], atol=5e-9)
    assert result.summary["test_n"] == 30


def test_the_nested_order_scores_the_held_out_rows(reference):
    result = lsqlab.sweep(data=reference / "textbook/prostate.data", test={"train": "F"}, **PROSTATE)
    assert_allclose(result.tables["sweep"]["test_mse"][[2, 8]], [0.49248235, 0.52127401], atol=5e-9)
    assert "terms" not in result.tables["sweep"]


@both_searches
@pytest.mark.parametrize("weighted", [False, True])
def test_cross_validation_repeats_the_search(search, weighted):
    keys, matrix, y = brute.table_of(3, 24, 5)
    w = keys["data"]["w"] if weighted else np.ones(24)
    matrix, y, groups = matrix * np.sqrt(w)[:, None], y * np.sqrt(w), brute.singly(5)
    result = lsqlab.sweep(search=search, folds=4, seed=5, weights="w" if weighted else None, **keys)
    table, found = result.tables["sweep"], brute.SEARCHES[search](matrix, y, groups)
    assert table["terms"].tolist() == [
        ", ".join(np.array(["1", *keys["x"]])[each]) for each in found.values()
    ]
    assert_allclose(
        table["train_mse"] * 24, [brute.rss_of(matrix, y, each) for each in found.values()], rtol=1e-9
    )
    for name, folds in (("kfold", random_folds(5, 24, 4)), ("loocv", np.arange(24)[:, None])):
        squares = brute.held_out(search, matrix, y, groups, folds, table["b"]) ** 2
        assert_allclose(table[name], squares.sum(axis=1) / w.sum(), rtol=1e-9)
    se = np.linalg.norm(squares - np.outer(table["loocv"], w), axis=1) * np.sqrt(24 / 23) / w.sum()
    assert_allclose(table["loocv_se"], se, rtol=1e-8)
    at = table["loocv"].argmin()
    assert result.summary["best_b_one_se"] == table["b"][table["loocv"] <= table["loocv"][at] + se[at]][0]


def test_a_search_among_noise_does_not_seem_to_predict():
    rng = np.random.default_rng(0)
    data = {f"v{j}": rng.normal(size=40) for j in range(200)}
    keys = {"data": data | {"y": rng.normal(size=40)}, "x": list(data), "y": "y"}
    table = lsqlab.sweep(search="forward", max_b=12, **keys).tables["sweep"]
    assert table["train_mse"][-1] < 0.1 * table["train_mse"][0]
    assert min(table["loocv"][-1], table["kfold"][-1]) > table["loocv"][0]


@both_searches
def test_a_factor_enters_whole(search):
    keys, matrix, y = brute.table_of(1, 45, 2)
    g, h = np.arange(45) % 4, np.arange(45) // 15
    y = y + (g == 2) + 0.4 * h
    data = keys["data"] | {"g": np.array(list("abcd"))[g], "h": h, "y": y}
    matrix = np.c_[matrix, g[:, None] == [1, 2, 3], h[:, None] == [1, 2]]
    groups = [[1], [2], [3, 4, 5], [6, 7]]
    table = lsqlab.sweep(data=data, formula="y ~ v1 + v2 + g + factor(h)", search=search, folds=5).tables[
        "sweep"
    ]
    found = brute.SEARCHES[search](matrix, y, groups)
    assert table["b"].tolist() == list(found)
    assert_allclose(
        table["train_mse"] * 45, [brute.rss_of(matrix, y, each) for each in found.values()], rtol=1e-9
    )
    assert {terms.count("g[") for terms in table["terms"]} == {0, 3}
    assert any("+ g" in change for change in table["change"])
    errors = brute.held_out(search, matrix, y, groups, random_folds(11, 45, 5), table["b"])
    assert_allclose(table["kfold"], np.mean(errors**2, axis=1), rtol=1e-9)


@both_searches
@given(seed=st.integers(0, 10**6), n=st.integers(4, 14), most=st.integers(1, 7))
def test_short_rank_has_the_least_rss_too(search, seed, n, most):
    keys, matrix, y = brute.table_of(seed, n, 6)
    matrix[:, 3], matrix[:, 5] = matrix[:, 1] * 2, matrix[:, 2] - matrix[:, 4]
    keys["data"] |= {"v3": matrix[:, 3], "v5": matrix[:, 5]}
    table = lsqlab.sweep(search=search, max_b=min(most, n), **keys).tables["sweep"]
    found = brute.SEARCHES[search](matrix / np.linalg.norm(matrix, axis=0), y, brute.singly(6))
    expected = [brute.rss_of(matrix / np.linalg.norm(matrix, axis=0), y, found[b]) for b in table["b"]]
    assert_allclose(table["train_mse"] * n, expected, rtol=1e-7, atol=1e-12)
    assert table["rank"][-1] == min(most, n, 5)


@both_searches
def test_folds_of_a_design_wider_than_it_is_long(search):
    keys, matrix, y = brute.table_of(2, 7, 8)
    table = lsqlab.sweep(search=search, max_b=4, folds=3, **keys).tables["sweep"]
    for name, folds in (("loocv", np.arange(7)[:, None]), ("kfold", random_folds(11, 7, 3))):
        errors = brute.held_out(search, matrix, y, brute.singly(8), folds, [1, 2, 3])
        assert_allclose(table[name][:3], np.mean(errors**2, axis=1), rtol=1e-7)


@both_searches
def test_of_two_equal_columns_the_first_is_taken(search):
    keys, _, y = brute.table_of(0, 30, 4)
    keys["data"] |= {"v2": y + np.sin(np.arange(30)), "v4": 3 * (y + np.sin(np.arange(30)))}
    assert lsqlab.sweep(search=search, **keys).tables["sweep"]["terms"][1] == "1, v2"


def exact_rss(columns, y):
    left = [[Fraction(value) for value in column] for column in (*columns, y)]
    while len(left) > 1:
        pivot, *left = left
        square = sum(a * a for a in pivot)
        shares = [sum(a * b for a, b in zip(pivot, column)) / square for column in left]
        left = [[b - share * a for a, b in zip(pivot, column)] for share, column in zip(shares, left)]
    return float(sum(a * a for a in left[0]))


@both_searches
def test_subsets_of_powers_of_calendar_years_keep_their_digits(search):
    years = np.arange(1961, 1991)
    data = {"x": years, "y": np.sin(years / 4.0)}
    table = lsqlab.sweep(data=data, max_b=8, search=search).tables["sweep"]
    for terms, train_mse in zip(table["terms"], table["train_mse"]):
        powers = [{"1": 0, "x": 1}.get(term, term[-1]) for term in terms.split(", ")]
        columns = [[int(year) ** int(power) for year in years] for power in powers]
        assert train_mse * 30 == pytest.approx(exact_rss(columns, data["y"]), rel=1e-9)
    fit = lsqlab.fit(data=data, formula="y ~ poly(x, 7)", b=7, search=search)
    assert fit.summary["residual_sd"] ** 2 * 23 == pytest.approx(table["train_mse"][6] * 30, rel=1e-9)


@pytest.mark.parametrize("shared", [0.0, 1.0, 30.0])
def test_pruning_loses_no_subset(shared):
    """With enough terms for the prices to be used."""
    keys, matrix, y = brute.table_of(7, 40, 12, shared)
    table = lsqlab.sweep(search="best", folds=2, **keys).tables["sweep"]
    found = brute.best(matrix, y, brute.singly(12))
    assert_allclose(
        table["train_mse"] * 40, [brute.rss_of(matrix, y, each) for each in found.values()], rtol=1e-8
    )


def test_the_compiled_search_is_the_plain_one(monkeypatch):
    keys, tables = brute.table_of(4, 25, 11)[0], []
    for compiled in (False, True):
        monkeypatch.setattr(best, "worth_compiling", lambda *_, answer=compiled: answer)
        tables.append(lsqlab.sweep(search="best", **keys).tables["sweep"])
    assert sys.modules["lsqlab.linalg.subsets.kernels"].search is not branching.search
    for name, column in tables[0].items():
        assert_array_equal(column, tables[1][name])


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_thirty_terms_agree_with_leaps(tmp_path):
    keys, matrix, y = brute.table_of(5, 500, 30)
    np.savetxt(tmp_path / "d", np.c_[y, matrix[:, 1:]])
    code = 'd <- as.matrix(read.table("d")); found <- leaps::regsubsets(d[, -1], d[, 1], nvmax = 30)'
    code += '; cat(sprintf("%.12g", summary(found)$rss))'
    ran = subprocess.run(["Rscript", "-e", code], cwd=tmp_path, capture_output=True, text=True)
    if "no package called" in ran.stderr:
        pytest.skip("R's leaps is not installed")
    result = lsqlab.sweep(search="best", **keys)
    assert_allclose(
        result.tables["sweep"]["train_mse"][1:] * 500, np.array(ran.stdout.split(), float), rtol=1e-9
    )


def test_a_large_search_says_that_k_fold_chose():
    result = lsqlab.sweep(search="forward", **brute.table_of(0, 60_000, 12)[0])
    assert np.isnan(result.tables["sweep"]["loocv"]).all()
    assert result.summary["best_b"] == result.summary["best_b_kfold"] >= result.summary["best_b_one_se"]
    assert result.summary["best_b_criterion"] == "kfold"
    assert any("k-fold chooses b instead" in note for note in result.notes)


@both_searches
def test_the_constant_stays_wherever_it_is_listed(search):
    table = lsqlab.sweep(terms=["x", "x**2", "1", "sin(9*x)"], search=search).tables["sweep"]
    assert all("1" in terms.split(", ") for terms in table["terms"])


@both_searches
def test_without_a_constant_the_search_starts_from_nothing(search):
    table = lsqlab.sweep(terms=["x", "x**2", "x**3"], truth="x**2", sigma=0.01, search=search).tables["sweep"]
    assert table["terms"][0] == "x**2"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"predictors": 31, "n": 50, "search": "best"}, "exact for up to 30 terms .* there are 31"),
        (
            {"predictors": 20, "n": 10, "max_b": 12, "search": "forward"},
            "nothing to choose by. Give 10 or fewer",
        ),
        ({"predictors": 5, "max_b": 7}, "only 6 terms"),
        ({"formula": "y ~ s(x)"}, "without their penalty"),
        ({"folds": 31}, "only 30 points"),
        ({"formula": "y ~ ns(x, 3)", "sizes": [2]}, "Choose from: 1, 4"),
        ({"formula": "y ~ 0 + ns(x, 3)", "max_b": 2}, "Give 3 or more"),
        ({"formula": "y ~ 0 + ns(x, 3)", "max_b": 2, "search": "best"}, "No model has at most 2 terms"),
    ],
)
def test_refusals(keys, words):
    with pytest.raises(lsqlab.LsqlabError, match=words):
        lsqlab.sweep(**keys)


@pytest.mark.parametrize("search", ["nested", "forward", "best"])
def test_a_small_sweep_loads_neither_scipy_nor_numba(search):
    code = f"import sys, lsqlab; lsqlab.sweep(search={search!r}, max_b=8)"
    code += "; print({'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_an_interaction_without_its_parts_is_named():
    keys = {"predictors": 2, "formula": "y ~ x1 * x2", "search": "best"}
    assert any("took x1:x2 without x1" in note for note in lsqlab.sweep(truth="x1*x2", **keys).notes)
    assert not any("without" in note for note in lsqlab.sweep(truth="x1 + x2", **keys).notes)
