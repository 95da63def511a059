import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import lsqlab
from lsqlab.sklearn import Regressor
from tests.oracles import sample

FRAME = pd.DataFrame(sample(1, n=60)).assign(g=list("abc") * 20)
X, Y = FRAME[["x0", "x1", "x2"]].to_numpy(), FRAME["y"].to_numpy()


@pytest.mark.parametrize("estimator", ["ridge", "ols", "huber"])
def test_passes_scikit_learns_own_checks(estimator):
    check_estimator(Regressor(estimator), on_skip=None)


def test_matches_scikit_learns_ridge():
    ours = Regressor("ridge(penalty=3)").fit(X, Y)
    peer = make_pipeline(StandardScaler(), Ridge(alpha=3)).fit(X, Y)
    assert_allclose(ours.predict(X + 1), peer.predict(X + 1), rtol=1e-10)
    assert_allclose(ours.intercept_ + X @ ours.coef_, peer.predict(X), rtol=1e-10)


@pytest.mark.parametrize("formula", ["y ~ x0 * g + I(x1^2)", "~ x0 * g + I(x1^2)"])
@pytest.mark.parametrize("frame", [FRAME, pl.from_pandas(FRAME)], ids=["pandas", "polars"])
def test_a_formula_on_a_frame_with_text(formula, frame):
    columns = frame[["x0", "x1", "g"]]
    expected = smf.ols("y ~ x0 * g + I(x1**2)", FRAME).fit().fittedvalues
    assert_allclose(Regressor("ols", formula).fit(columns, Y).predict(columns), expected, rtol=1e-9)


def test_in_a_grid_search():
    grid = {"formula": ["~ x1", "~ x1 + x2 + x3"], "estimator": ["ols", "ridge(df=1.2)"]}
    best = GridSearchCV(Regressor(), grid, cv=3).fit(X, Y).best_params_
    assert best == {"estimator": "ols", "formula": "~ x1 + x2 + x3"}


def test_nothing_is_changed_or_dropped_without_a_word():
    with pytest.raises(lsqlab.LsqlabError, match="TransformedTargetRegressor"):
        Regressor(formula="log(y) ~ x1").fit(X, Y)
    with pytest.raises(lsqlab.LsqlabError, match="missing value"):
        Regressor().fit(FRAME[["x0"]].mask(np.arange(60)[:, None] == 3), Y)


def test_a_spline_refuses_a_formula_that_it_would_ignore():
    x = np.arange(1.0, 21)
    with pytest.raises(lsqlab.errors.LsqlabError, match="as it stands"):
        Regressor("spline", "~ log(x1)").fit(x[:, None], np.sin(x))


def test_a_second_fit_leaves_no_coefficients_of_the_first():
    model = Regressor("ols").fit(X, Y).set_params(estimator="knn").fit(X, Y)
    assert not any(hasattr(model, name) for name in ("terms_", "coef_", "intercept_"))


def test_no_column_of_x_is_taken_for_the_response():
    frame = pd.DataFrame(X, columns=["y", "_response", "_response_"])
    assert_allclose(Regressor("ols").fit(frame, Y).coef_, Regressor("ols").fit(X, Y).coef_, rtol=1e-10)
