"""An estimator as it is written, with its options in brackets."""

import contextlib

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.estimators import ESTIMATORS
from lsqlab.estimators.labels import configured
from tests.oracles import sample


def means(**keys):
    table = lsqlab.montecarlo(reps=20, **keys).tables["estimates"]
    return {label: table["mean"][table["estimator"] == label] for label in dict.fromkeys(table["estimator"])}


def test_the_text_is_the_label_and_brackets_beat_keys():
    found = means(estimators="ridge(select=gcv, standardize=false), ridge(df=3), ridge", penalty=2)
    assert list(found) == ["ridge(select=gcv, standardize=false)", "ridge(df=3)", "ridge"]
    alone = [{"select": "gcv", "standardize": False}, {"df": 3}, {"penalty": 2}]
    for values, keys in zip(found.values(), alone, strict=True):
        assert_allclose(values, means(estimators="ridge", **keys)["ridge"], rtol=1e-12)


def test_least_squares_selects_only_in_its_own_brackets():
    assert_allclose(means(estimators="ols, ridge", select="gcv")["ols"], means()["ols"], rtol=1e-12)


def test_the_config_keeps_each_default_that_was_used():
    assert lsqlab.montecarlo(reps=2, estimators="ridge").config["select"] == "loocv"
    assert "select" not in lsqlab.montecarlo(reps=2, estimators="ridge(df=3)").config
    result = lsqlab.montecarlo(reps=2, estimators="huber", df=3)
    assert "Not used by montecarlo with these settings: df." in result.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rigde", "Did you mean 'ridge'"),
        ("os.system", "is not an estimator"),
        ("ridge(select=gcv", "is not an estimator"),
        ("ridge(gcv)", "as name=value"),
        ("ridge(selct=gcv)", "Did you mean 'select'"),
        ("ridge(select=bic)", "select cannot be 'bic'. Choose from: loocv, gcv, reml, one_se"),
        ("ridge(df=3, penalty=1)", "Give only one"),
        ("ridge(df=-1)", r"In ridge\(df=-1\), df is"),
        ("huber(k=2)", "It takes none"),
        ("knn(k=0)", "k cannot be '0'"),
        ("knn(k=31)", "only 30 points"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        lsqlab.fit(estimator=text)


PIECES = [
    *"(),=[] '",
    "df",
    "k",
    "ks",
    "select",
    "penalties",
    "gcv",
    "1",
    "-2.5",
    "1e999",
    "nan",
    "null",
    "`",
]


@settings(max_examples=300)
@given(st.sampled_from(list(ESTIMATORS)), st.lists(st.sampled_from(PIECES), max_size=9))
def test_any_text_is_an_estimator_or_a_message(name, pieces):
    with contextlib.suppress(lsqlab.LsqlabError):
        assert type(configured(f"{name}({''.join(pieces)})", {}).estimator).__name__.lower() == name


def test_huber_matches_statsmodels():
    data = sample(3)
    data["y"][[4, 9]] += 15
    design = sm.add_constant(np.c_[data["x0"], data["x1"]])
    peer = sm.RLM(data["y"], design).fit(conv="coefs", tol=1e-13, maxiter=5000)
    table = lsqlab.fit(data=data, x="x0,x1", estimator="huber").tables["coefficients"]
    assert_allclose([table["estimate"], table["se"]], [peer.params, peer.bse], rtol=1e-7)


def test_huber_fits_exact_data():
    result = lsqlab.montecarlo(truth=[1, 2], b=2, sigma=0, estimators="huber")
    assert result.summary["failed"] == 0
    assert_allclose(result.tables["estimates"]["mean"], [1, 2])
    x = np.arange(20.0)
    table = lsqlab.fit(data={"x": x, "y": np.where(x == 7, 99, 1 + 2 * x)}, estimator="huber").tables[
        "coefficients"
    ]
    assert_allclose(table["estimate"], [1, 2], rtol=1e-7)
