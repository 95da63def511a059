"""The checks of fits that are not least squares."""

import re
import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import lsqlab

_RNG = np.random.default_rng(0)
A, Z = _RNG.uniform(size=(2, 200))
NOISE = _RNG.normal(size=200) / 10
WILD = np.where(np.arange(200) == A.argmax(), 3.0, 0.0)


def checked(y, formula, **keys):
    result = lsqlab.fit(data={"a": A, "z": Z, "y": y}, formula=formula, **keys)
    table = result.tables["checks"]
    return dict(zip(table["check"], table["verdict"])), " ".join(str(result).split()), result


@pytest.mark.parametrize("estimator", ["lasso", "knn", LinearRegression()])
def test_an_outlier_is_named_without_leverages(estimator):
    assert checked(A + NOISE, "y ~ a", estimator=estimator)[0]["outlier"] == "passed"
    _, said, result = checked(A + NOISE + WILD, "y ~ a", estimator=estimator)
    assert f"Row {A.argmax() + 1} is an outlier" in said and "the other rows" not in said
    residual, df = result.tables["points"]["residual"], result.summary.get("residual_df", 198)
    others = np.delete(residual, A.argmax())
    assert result.tables["checks"]["statistic"][2] == approx(
        residual.max() / np.sqrt(others @ others / (df - 1))
    )


def test_huber_allows_for_an_outlier_which_trips_nothing_else():
    assert not set(checked(A + NOISE + 9 * WILD, "y ~ a")[0].values()) <= {"passed"}
    verdicts, said, _ = checked(A + NOISE + 9 * WILD, "y ~ a", estimator="huber")
    assert verdicts.pop("outlier") == "allowed for" and set(verdicts.values()) == {"passed"}
    assert "Found, and allowed for: outliers." in said


def test_a_fit_through_nearly_every_row_has_no_outliers():
    y, x = A + NOISE, np.r_[A[1], A[1:]]
    table = lsqlab.fit(x=x, y=y, estimator=DecisionTreeRegressor()).tables["checks"]
    assert table["verdict"][2] == "not checked"


def test_an_additive_model_is_told_which_term_needs_a_smooth():
    y = np.sin(6 * A) + 2 * Z**2 + NOISE
    assert "try --formula 'y ~ s(a) + s(z)'" in checked(y, "y ~ s(a) + z")[1]
    assert checked(y, "y ~ s(a) + s(z)")[0]["lack_of_fit"] == "passed"


def test_the_curvature_of_a_penalised_fit_is_that_of_its_terms():
    y = A**2 + NOISE
    line, cubic = (sm.OLS(y, np.vander(A, size)).fit() for size in (2, 4))
    table = checked(y, "y ~ a", estimator="ridge(penalty=50)")[2].tables["checks"]
    assert table["statistic"][3] == approx(cubic.compare_f_test(line)[0])


@pytest.mark.parametrize("terms", ["log(a)", "1", "poly(a, 3)", "0 + a", "s(a, k=5)"])
def test_a_spline_refuses_terms_that_it_would_ignore(terms):
    keys = {"data": {"a": A, "y": A + NOISE}, "formula": f"y ~ {terms}"}
    for run in (lambda: lsqlab.fit(**keys, estimator="spline"), lambda: lsqlab.spline(**keys)):
        with pytest.raises(lsqlab.LsqlabError, match="smooths one column as it stands"):
            run()


def test_a_spline_takes_a_formula_for_its_response():
    data = {"a": A, "y": np.exp(np.sin(6 * A) + NOISE)}
    found = lsqlab.spline(data=data, formula="log(y) ~ a").summary["df"]
    assert found == approx(lsqlab.spline(x=A, y=np.log(data["y"])).summary["df"])


def _series(rho, seed):
    t, noise = np.arange(150.0), np.random.default_rng(seed).normal(size=200)
    return {"t": t, "y": 2 * np.sin(t / 50) + lfilter([1], [1, -rho], noise)[50:] * np.sqrt(1 - rho**2)}


@pytest.mark.parametrize("keys", [{"formula": "y ~ s(t)"}, {"formula": "y ~ t", "estimator": "spline"}])
def test_correlated_noise_is_found_though_the_curve_follows_it(keys):
    def found(rho):
        return [lsqlab.fit(data=_series(rho, seed), **keys).tables["checks"] for seed in range(12)]

    hidden = [table for table in found(0.8) if table["statistic"][1] > 1.7]
    assert len(hidden) >= 3 and all(table["failed"][1] for table in hidden)
    assert not any(table["failed"][1] for table in found(0.0))


def test_followed_noise_is_sought_along_time_and_its_rho_is_that_of_the_remedy():
    shuffle = np.random.default_rng(0).permutation(150)
    data = {name: values[shuffle] for name, values in _series(0.8, 1).items()} | {"z": Z[:150]}
    keys = {"data": data, "formula": "y ~ s(t, k=50) + z", "time": "t"}
    said = " ".join(str(lsqlab.fit(**keys)).split())
    remedied = lsqlab.fit(**keys, errors="ar1")
    assert "--errors ar1" in said and not remedied.tables["checks"]["failed"].any()
    assert float(re.search(r"along t \(ρ ≈ ([\d.]+)", said)[1]) == approx(remedied.summary["rho"], abs=0.03)


def test_a_fine_wave_is_not_taken_for_correlated_noise():
    t = np.arange(200.0)
    table = lsqlab.fit(data={"t": t, "y": np.sin(t / 3) + 5 * NOISE}, formula="y ~ s(t)").tables["checks"]
    assert not table["failed"].any()


def test_the_remedy_for_a_spline_keeps_its_time():
    data = _series(0.8, 0) | {"x": A[:150]}
    assert "time='t'" in str(lsqlab.fit(data=data, formula="y ~ x", estimator="spline", time="t"))


def test_huber_claims_no_certainty_when_most_of_y_is_zero():
    _, said, result = checked(np.where(Z < 0.8, 0.0, 3 + NOISE), "y ~ a", estimator="huber", predict=[0.5])
    assert np.isnan(result.tables["coefficients"]["se"]).all()
    assert np.isnan(result.tables["predictions"]["ci_low"]).all()
    assert "Over half of the rows lie exactly on Huber's fit" in said
    assert "Over half" not in checked(1 + 2 * A, "y ~ a", estimator="huber")[1]


def test_a_robust_additive_fit_with_no_residuals_left_has_no_test():
    x = np.arange(6.0)
    result = lsqlab.fit(data={"x": x, "y": np.sin(x / 2)}, formula="y ~ s(x)", covariance="hc3")
    assert result.summary["residual_df"] < 1e-8 and np.isnan(result.tables["smooths"]["p"]).all()


def test_a_lasso_that_does_not_settle_says_so_in_our_words_alone():
    keys = {"n": 30, "b": 14, "estimator": "lasso(penalty=1e-9)"}
    lsqlab.fit(**keys | {"estimator": "lasso(penalty=1)"})  # imports may add filters of their own
    with warnings.catch_warnings(action="error"):
        filters = list(warnings.filters)
        with pytest.raises(lsqlab.LsqlabError, match=r"did not settle.*Give a larger penalty"):
            lsqlab.fit(**keys)
        assert warnings.filters == filters
