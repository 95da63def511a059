"""`ols(select=...)`: against a loop over statsmodels, and its blocks against its own loop."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.estimators import searching
from lsqlab.estimators.ols import Ols
from lsqlab.streams import random_folds
from tests.selection import brute

CRITERIA = ["aic", "bic", "gcv", "loocv", "kfold", "one_se"]
every_search = pytest.mark.parametrize("search", list(brute.SEARCHES))
KEYS, MATRIX, Y = brute.table_of(8, 30, 4)
LEVELS = KEYS["data"] | {"g": np.array(list("abc"))[np.arange(30) % 3]}
SOURCES = {
    "fixed": {"predictors": 4, "n": 20, "truth": [1, 1, 0, 0.4], "sigma": 1, "correlation": 0.5},
    "redrawn": {"b": 5, "n": 20, "resample_x": True},
    "weighted": {"data": LEVELS, "formula": "y ~ v1 + g + v2", "weights": "w", "truth": "1", "sigma": 1},
}
SOURCES["resampled"] = SOURCES["weighted"] | {"resample_x": True}


def by_statsmodels(select, search, matrix, y, covariance="nonrobust"):
    """The estimates and standard errors of every term."""
    n, groups = len(y), brute.singly(matrix.shape[1] - 1)
    models = brute.SEARCHES[search](matrix, y, groups)
    fits = [sm.OLS(y, matrix[:, columns]).fit(cov_type=covariance) for columns in models.values()]
    if select in ("aic", "bic", "gcv"):
        at = np.argmin(
            [fit.ssr / fit.df_resid**2 if select == "gcv" else getattr(fit, select) for fit in fits]
        )
    else:
        folds = random_folds(11, n, 10) if select == "kfold" else np.arange(n)[:, None]
        squares = brute.held_out(search, matrix, y, groups, folds, list(models)) ** 2
        at = squares.mean(axis=1).argmin()
        if select == "one_se":
            at = np.argmax(squares.mean(axis=1) <= squares[at].mean() + squares[at].std(ddof=1) / np.sqrt(n))
    every = np.zeros((2, matrix.shape[1]))
    every[:, list(models.values())[at]] = fits[at].params, fits[at].bse
    return every


@every_search
@pytest.mark.parametrize("select", CRITERIA)
def test_repetitions_agree_with_statsmodels(select, search):
    keys = {"n": 16, "b": 4, "truth": [1, 0.3, 0, 0.5]}
    result = lsqlab.montecarlo(
        reps=8, estimators=[f"ols(select={select}, search={search})"], replicates=True, **keys
    )
    rng = np.random.default_rng(11)
    matrix = np.vander(np.sort(rng.uniform(-1, 1, 16)), 4, increasing=True)
    responses = matrix @ keys["truth"] + 0.3 * rng.normal(size=(9, 16))[1:]
    expected = np.array([by_statsmodels(select, search, matrix, y) for y in responses])
    table = result.tables["replicates"]
    assert_allclose(table["estimate"].reshape(8, 4), expected[:, 0], rtol=1e-8)
    assert_allclose(table["se"].reshape(8, 4), expected[:, 1], rtol=1e-8)
    rates = dict(zip(result.tables["selection"]["b"], result.tables["selection"]["rate"]))
    assert all(rates[b] == np.mean(np.count_nonzero(expected[:, 1], axis=1) == b) for b in rates)


def assert_same(fast, plain):
    for name, column in plain.items():
        if column.dtype.kind in "fi":
            assert_allclose(fast[name], column, rtol=1e-6, atol=1e-9, err_msg=name)


@every_search
@pytest.mark.parametrize("source", SOURCES)
def test_blocks_equal_the_loop(search, source, monkeypatch):
    labels = [f"ols(select={select}, search={search})" for select in CRITERIA]
    keys = SOURCES[source] | {
        "reps": 10,
        "estimators": [*labels, f"ols(b=3, search={search})"],
        "replicates": True,
    }
    with monkeypatch.context() as patch:
        patch.setattr(Ols, "selected_fit", None)  # so the blocks cannot have fallen back on it
        fast = lsqlab.montecarlo(**keys)
    monkeypatch.setattr(Ols, "solver", Ols.looped)
    for name, table in lsqlab.montecarlo(**keys).tables.items():
        assert_same(fast.tables[name], table)


@pytest.mark.parametrize("search", ["forward", "best"])
@pytest.mark.parametrize("source", SOURCES)
def test_the_path_of_a_search_equals_its_loop(search, source, monkeypatch):
    keys = SOURCES[source] | {"reps": 10, "max_b": 4, "estimators": [f"ols(search={search})"]}
    fast = lsqlab.biasvar(**keys).tables["decomposition"]
    monkeypatch.setattr(searching.Blocks, "found", lambda self, sets: None)
    assert_same(fast, lsqlab.biasvar(**keys).tables["decomposition"])


def test_the_path_searches_every_term_in_each_training_set():
    keys = {"predictors": 5, "n": 25, "truth": [0, 0, 0, 0, 0.3, 0.3], "sigma": 1, "reps": 30}
    path = lsqlab.biasvar(max_b=3, estimators=["ols(search=best)"], **keys).tables["decomposition"]
    fits = lsqlab.montecarlo(estimators=["ols(search=best, b=3)"], replicates=True, **keys).tables[
        "replicates"
    ]
    estimates = fits["estimate"].reshape(30, 6)
    assert len(np.unique(estimates != 0, axis=0)) > 2
    assert path["total"][2] == pytest.approx(1 + np.mean(np.sum((estimates - keys["truth"]) ** 2, axis=1)))


def test_a_selecting_ols_is_one_step_of_a_path():
    table = lsqlab.biasvar(b=8, reps=50, estimators=["ols(select=bic)"]).tables["decomposition"]
    rates = lsqlab.montecarlo(b=8, reps=50, estimators=["ols(select=bic)"]).tables["selection"]
    assert_allclose(table["df"], [rates["b"] @ rates["rate"]])


@every_search
def test_a_fit_takes_any_covariance_and_says_what_it_ignores(search):
    result = lsqlab.fit(estimator=f"ols(select=bic, search={search}, covariance=hc3)", **KEYS)
    table, expected = result.tables["coefficients"], by_statsmodels("bic", search, MATRIX, Y, "HC3")
    assert_allclose([table["estimate"], table["se"]], expected, rtol=1e-9)
    assert result.summary["b"] == table["kept"].sum() == np.count_nonzero(expected[0])
    assert_array_equal(table["ci_high"] == 0, ~table["kept"])
    assert any("ignore that these data chose the terms" in note for note in result.notes)
    assert not any("chose the terms" in note for note in lsqlab.fit(**KEYS).notes)


def test_b_terms_are_picked_from_all_that_are_listed():
    table = lsqlab.fit(b=2, search="best", **KEYS | {"data": KEYS["data"] | {"y": MATRIX[:, 4] + Y / 1e4}})
    assert table.tables["coefficients"]["kept"].tolist() == [True, False, False, False, True]


def test_a_saved_selection_predicts_as_the_smaller_model_does(tmp_path):
    data = LEVELS | {"y": Y / 10 + 3 * (LEVELS["g"] == "b") + MATRIX[:, 2] / MATRIX[:, 2].std()}
    result = lsqlab.fit(data=data, formula="y ~ sin(w) + g + v2", estimator="ols(b=4, search=best)")
    result.save(tmp_path / "run.json")
    found = lsqlab.load(tmp_path / "run.json").predict(data)
    assert_same(
        found,
        {
            name: column
            for name, column in lsqlab.fit(data=data, formula="y ~ g + v2").predict(data).items()
            if name in ("predicted", "ci_low", "pi_high")
        },
    )


@pytest.mark.parametrize("select", CRITERIA)
@every_search
def test_without_noise_the_true_terms_are_selected(select, search):
    keys = {"truth": [1, 2, 3], "sigma": 0, "b": 6, "estimator": f"ols(select={select}, search={search})"}
    assert_allclose(lsqlab.fit(**keys).tables["coefficients"]["estimate"], [1, 2, 3, 0, 0, 0], atol=1e-12)


def test_the_folds_come_from_the_seed_alone():
    def scores(**keys):
        return lsqlab.fit(**KEYS, **keys).tables["choice"]["kfold"]

    assert_allclose(
        scores(estimator="ols(select=kfold)", seed=3), lsqlab.sweep(**KEYS, seed=3).tables["sweep"]["kfold"]
    )
    assert_array_equal(
        scores(estimator="ols(select=kfold, seed=3)"), scores(estimator="ols(select=kfold)", seed=3)
    )
    assert not np.allclose(
        scores(estimator="ols(select=kfold, seed=4)"), scores(estimator="ols(select=kfold, seed=3)")
    )
    keys = {"n": 3000, "b": 6, "sigma": 3, "reps": 100, "estimators": ["ols(select=kfold, search=forward)"]}
    one, three = (lsqlab.montecarlo(workers=count, **keys).tables["estimates"]["mean"] for count in (1, 3))
    assert_array_equal(one, three)


def test_the_key_select_leaves_ols_alone():
    assert len(lsqlab.fit(b=8, select="aic").tables["coefficients"]["se"].nonzero()[0]) == 8


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"estimator": "ols(select=reml)"}, "Choose from: aic, bic"),
        ({"estimator": "ols(select=aic)", "basis": "bspline"}, "move with b"),
        ({"estimator": "ols(select=loocv)", "n": 1}, "loocv is undefined for every model"),
        ({"estimator": "ols(select=kfold, folds=40)"}, "only 30 points"),
    ],
)
def test_refusals(keys, words):
    with pytest.raises(lsqlab.LsqlabError, match=words):
        lsqlab.fit(**keys)


@pytest.mark.parametrize(("b", "flagged"), [(None, True), (5, False)])
def test_a_choice_that_nearly_interpolates_is_flagged(b, flagged):
    notes = lsqlab.fit(predictors=40, n=20, b=b, estimator="ols(select=bic, search=forward)").notes
    assert any("nearly passes through" in note for note in notes) == flagged


def test_a_dropped_term_says_why_it_has_no_test():
    result = lsqlab.fit(n=60, b=9, estimator="ols(select=bic)")
    table = result.tables["coefficients"]
    assert not table["kept"].all() and np.isnan(table["p"][~table["kept"]]).all()
    for name in "t", "p":
        (note,) = [note for note in result.notes if note.startswith(f"Undefined values in {name}:")]
        assert "selection dropped the term" in note


def test_selection_gives_the_same_numbers_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    keys = {"b": 6, "reps": 200, "estimators": ["ols(select=bic, search=best)", "ols(select=kfold)"]}
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        found = lsqlab.montecarlo(scheduler=cluster.scheduler_address, **keys)
    np.testing.assert_equal(found.tables, lsqlab.montecarlo(**keys).tables)
