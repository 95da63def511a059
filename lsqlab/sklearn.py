"""lsqlab's estimators and formulas as a scikit-learn regressor."""

from typing import Any, Self

import narwhals as nw
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from lsqlab.arrays import Array
from lsqlab.data.new_rows import read_new_rows
from lsqlab.design import build_design
from lsqlab.errors import LsqlabError, counted, quoted
from lsqlab.estimators.predictor import predictor_of
from lsqlab.experiments.spline_series import require_plain_x
from lsqlab.machine.parallel import Resources, computing
from lsqlab.runs.execute import dataset_of
from lsqlab.runs.plan import plan

_COEFFICIENTS = ("terms_", "coef_", "intercept_")


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`estimator` is written as for `fit`, such as `ridge(select=gcv)`.

    Without a `formula`, the model is a constant and every column of X. A formula names the columns of a data
    frame, or x1, x2, ... of an array. Its response is the y of `fit`, so its left side is a name, or empty.

    After `fit`, `terms_` and `coef_` give each term but the constant, and `intercept_` the constant, if the
    estimator has coefficients.
    """

    def __init__(self, estimator: str = "ridge", formula: str | None = None) -> None:
        self.estimator = estimator
        self.formula = formula

    def fit(self, X: Any, y: Any) -> Self:
        y = validate_data(self, y=y, y_numeric=True)
        columns = self._columns(X, fitting=True)
        check_consistent_length(X, y)
        response = "_response"
        while response in columns:
            response += "_"
        keys: dict[str, Any] = {"x": list(columns), "y": response}
        if self.formula is not None:
            keys = {"formula": f"{response} ~ {self._right_side()}"}
        with computing(Resources()):
            job = plan("fit", None, keys | {"data": columns | {response: y}, "estimator": self.estimator})
            data, (estimator,) = dataset_of(job), job.estimators.values()
            if dropped := data.summary["rows_dropped"]:
                raise LsqlabError(
                    f"X has a missing value (NaN, or text such as NA) in {counted(dropped, 'row')}. "
                    "Drop, impute or rename them first."
                )
            if estimator.takes == "x":
                require_plain_x(job.settings)
            design = build_design(job.settings, data)
            model = estimator.fit(design, data).model
            coefficients = model.coefficients()
        self._settings, self._predictor = (
            job.settings,
            predictor_of(estimator, model, data, job.settings.level),
        )
        for name in _COEFFICIENTS:  # of an earlier fit, by an estimator that had them
            if hasattr(self, name):
                delattr(self, name)
        if coefficients is not None and len(coefficients.estimate) == design.size:
            varies = np.arange(design.size) != design.constant
            self.terms_, self.coef_ = np.array(design.terms)[varies], coefficients.estimate[varies]
            self.intercept_ = float(coefficients.estimate[~varies].sum())
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        columns = self._columns(X, fitting=False)
        with computing(Resources()):
            new = read_new_rows(columns, self._predictor.schema, self._settings)[0]
            return self._predictor.predict(new.inputs).mean

    def _columns(self, X: Any, fitting: bool) -> dict[str, Any]:
        """A data frame's columns stay as they are, so that text and categories become factors."""
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame) and all(isinstance(name, str) for name in frame.columns):
            validate_data(self, X, reset=fitting, skip_check_array=True)
            return {name: frame[name].to_native() for name in frame.columns}
        matrix = validate_data(
            self, X, reset=fitting, dtype=np.float64, ensure_min_samples=2 if fitting else 1
        )
        names = getattr(self, "feature_names_in_", [f"x{j + 1}" for j in range(matrix.shape[1])])
        return dict(zip(names, matrix.T))

    def _right_side(self) -> str:
        left, _, right = str(self.formula).rpartition("~")
        if left.strip() and not left.strip().isidentifier():
            raise LsqlabError(
                f"formula has {quoted(left.strip())} on its left. Transform y itself, or use scikit-learn's "
                "TransformedTargetRegressor, so that predictions come back in y's units."
            )
        return right
