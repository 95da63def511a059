"""Objects with scikit-learn's `fit` and `predict`. They see the design less its constant."""

import copy
from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError, LsqlabError, quoted
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit, Residuals
from lsqlab.estimators.model import Coefficients, Model, Predicted, rows_in_cache
from lsqlab.estimators.stage import Stage
from lsqlab.machine.parallel import users_settings

_SAME_FIT = 1e-6  # `coef_` gives the object's predictions to within this share of their size, or is not used


def scikit_learn(module: str) -> Any:
    try:
        return import_module(f"sklearn.{module}")
    except ImportError:
        raise LsqlabError(
            "lasso and knn need scikit-learn. Install lsqlab with its `sklearn` extra."
        ) from None


def features(design: Design, inputs: Array) -> Array:
    """The design without its constant, a row to each point."""
    return np.ascontiguousarray(without_constant(design, design.matrix(inputs)).T)


def without_constant(design: Design, values: Array) -> Array:
    """Of values for every term, along the first axis, those of the features."""
    return values if design.constant is None else np.delete(values, design.constant, 0)


def with_constant(design: Design, intercept: Array, slopes: Array) -> Array:
    """The coefficients of every term, from those of the features, which run along the last axis."""
    if design.constant is None:
        return slopes
    return np.insert(slopes, design.constant, intercept / design.from_user[0, design.constant], axis=-1)


class Scaled(Struct, frozen=True):
    """The features, centred if the design has a constant, and each divided by a scale."""

    design: Design
    centres: Array
    scales: Array

    def at(self, inputs: Array) -> Array:
        rows: Array = (features(self.design, inputs) - self.centres) / self.scales
        return rows


def scaled_features(design: Design, data: Dataset, standardize: bool) -> Scaled:
    """Scaled as ridge scales: by the weighted standard deviation, with divisor Σw."""
    rows = features(design, data.inputs)
    if not rows.shape[1]:
        return Scaled(design, np.empty(0), np.empty(0))
    means = np.average(rows, axis=0, weights=data.weights)
    scales = np.ones(len(means))
    if standardize:
        spreads = np.sqrt(np.average((rows - means) ** 2, axis=0, weights=data.weights))
        scales = np.where(np.ptp(rows, axis=0) > without_constant(design, design.term_rounding), spreads, 1.0)
    return Scaled(design, np.zeros(len(means)) if design.constant is None else means, scales)


def _guarded(call: Callable[[], Any], learner: Any, method: str, when: str) -> Any:
    """Run a user's code under the user's own NumPy settings, and say where it failed."""
    try:
        with users_settings():
            return call()
    except Exception as error:
        raise LsqlabError(
            f"{type(learner).__name__}.{method} failed{when}: {type(error).__name__}: {error}"
        ) from error


def _real(values: Any) -> Array:
    """What is masked or infinite is undefined."""
    if np.iscomplexobj(values):
        raise TypeError("it gave complex numbers")
    numbers: Array = np.ma.filled(np.ma.asarray(values, float), np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


class ObjectModel(Model, frozen=True, kw_only=True, dict=True):
    design: Design
    learner: Any
    estimates: Array | None = None
    when: str = ""  # the repetition, for a message

    def predict(self, inputs: Array) -> Predicted:
        rows, learner = features(self.design, inputs), self.learner
        mean = _guarded(lambda: _real(learner.predict(rows)), learner, "predict", self.when)
        if mean.size != len(rows):
            raise LsqlabError(
                f"{type(learner).__name__}.predict gave shape {mean.shape} for {len(rows):,} rows"
                f"{self.when}. Return one number for each row."
            )
        return Predicted(mean.ravel(), np.full(len(rows), np.nan))

    def coefficients(self) -> Coefficients | None:
        if self.estimates is None:
            return None
        return Coefficients(self.estimates, np.full(self.design.size, np.nan))

    def rows_at_once(self) -> int:
        return rows_in_cache(self.design)

    def for_saving(self) -> None:
        return None


class _Mean:
    """What any object would fit to a design that is only the constant. Most refuse to see no columns."""

    coef_ = np.empty(0)

    def fit(self, rows: Array, y: Array, sample_weight: Array | None = None) -> None:
        self.intercept_ = np.average(y, weights=sample_weight)

    def predict(self, rows: Array) -> Array:
        return np.full(len(rows), self.intercept_)


def fit_object(learner: Any, design: Design, data: Dataset, when: str = "") -> Fit:
    """Fit the object itself. It gets copies of the data, which it may overwrite."""
    rows = features(design, data.inputs)
    if not rows.shape[1]:
        learner = _Mean()
    weights = {} if data.weights is None else {"sample_weight": data.weights.copy()}
    _guarded(lambda: learner.fit(rows.copy(), data.y.copy(), **weights), learner, "fit", when)
    fitted = ObjectModel(design=design, learner=learner, when=when).predict(data.inputs).mean
    if undefined := np.count_nonzero(np.isnan(fitted)):
        raise FitError(
            f"{type(learner).__name__}.predict gave no finite number at {undefined:,} of the {data.n:,} rows "
            "that it was fitted to. Return one for each row."
        )
    estimates = _coefficients(learner, design, rows, fitted)
    model = ObjectModel(design=design, learner=learner, estimates=estimates, when=when)
    return Fit(Residuals(data, data.y - fitted), model)


def _coefficients(learner: Any, design: Design, rows: Array, fitted: Array) -> Array | None:
    """From `coef_` and `intercept_`, if those are really the fit, in the design's own terms."""
    try:
        slopes, intercept = _real(learner.coef_).ravel(), _real(getattr(learner, "intercept_", 0.0)).ravel()
    except Exception:  # the contract asks for neither, so they may be absent or mean something else
        return None
    if slopes.shape != rows.shape[1:] or intercept.size != 1:
        return None
    if design.constant is None:
        intercept = np.zeros(1)
    if not np.abs(intercept + rows @ slopes - fitted).max() <= _SAME_FIT * np.abs(fitted).max():
        return None
    return with_constant(design, intercept, slopes)


class Adapted(Estimator, frozen=True, kw_only=True):
    """Each fit is of a fresh copy, so that none leans on the last, and the user's object stays as it was."""

    learner: Any

    model_type: ClassVar[type[Model]] = ObjectModel

    def fit(self, design: Design, data: Dataset) -> Fit:
        return fit_object(self._fresh(), design, data)

    def fit_repetition(self, stage: Stage, data: Dataset, number: int) -> Fit | None:
        try:
            return fit_object(self._fresh(), stage.design, data, f" in repetition {number + 1:,}")
        except FitError:
            return None

    def _fresh(self) -> Any:
        return _guarded(lambda: copy.deepcopy(self.learner), self.learner, "__deepcopy__", "")


def adapted(learner: Any) -> Estimator:
    if isinstance(learner, Estimator):
        return learner
    if isinstance(learner, type) or not all(
        callable(getattr(learner, name, None)) for name in ("fit", "predict")
    ):
        raise LsqlabError(
            f"{quoted(learner)} is not an estimator. Give a name, or an object with fit and predict."
        )
    return Adapted(learner=learner)
