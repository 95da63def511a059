"""Nearest neighbours, by scikit-learn: the weighted mean of y over the k training rows nearest a point."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from lsqlab.arrays import Array
from lsqlab.config.keys import Listed
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.estimators.adapter import Scaled, scaled_features, scikit_learn
from lsqlab.estimators.answers import Linear, Steps, Traced
from lsqlab.estimators.base import Estimator, traced_in_turn
from lsqlab.estimators.fit import Fit, Residuals
from lsqlab.estimators.model import Model, Predicted
from lsqlab.estimators.penalised import USUAL_STEPS
from lsqlab.estimators.stage import Stage, TrainingSets

Count = Annotated[int, Meta(ge=1)]
USUAL_K = 5  # as in scikit-learn
_STIFFEST = 50  # the most neighbours on the usual path
_NUMBERS_AT_ONCE = 2**20


class KnnModel(Model, frozen=True, kw_only=True, dict=True):
    """The model of nearest neighbours is its training points."""

    features: Scaled
    rows: Array  # (n, features), scaled
    y: Array
    weights: Array
    k: int

    @cached_property
    def _index(self) -> Any:
        return scikit_learn("neighbors").NearestNeighbors(n_neighbors=self.k).fit(self.rows)

    def neighbours(self, inputs: Array) -> Array:
        """The k nearest rows to each point, the nearest first: (m, k)."""
        found: Array = self._index.kneighbors(self.features.at(inputs), return_distance=False)
        return found

    def means(self, near: Array, y: Array) -> Array:
        """Of y (..., n) over the first 1, 2, ... of each point's neighbours: (..., m, k)."""
        weights = self.weights[near]
        means: Array = np.cumsum(weights * y[..., near], axis=-1) / np.cumsum(weights, axis=-1)
        return means

    def predict(self, inputs: Array) -> Predicted:
        mean = self.means(self.neighbours(inputs), self.y)[:, -1]
        return Predicted(mean, np.full(len(mean), np.nan))

    def degrees(self, near: Array) -> Array:
        """The smoother's trace for 1, 2, ... neighbours, given those of the training rows themselves."""
        weights = self.weights[near]
        own = np.where(near == np.arange(len(near))[:, None], weights, 0.0)
        df: Array = np.sum(np.cumsum(own, axis=1) / np.cumsum(weights, axis=1), axis=0)
        return df

    def rows_at_once(self) -> int:
        return max(1, _NUMBERS_AT_ONCE // max(self.k, self.rows.shape[1]))


class Knn(Estimator, frozen=True, kw_only=True):
    """Distance is Euclidean, over the design's terms. Without `k`, a simulation follows the path `ks`."""

    k: Count | None = None
    ks: Annotated[tuple[Count, ...], Listed] | None = None
    standardize: bool = True

    title: ClassVar[str] = "Nearest neighbours"
    model_type: ClassVar[type[Model]] = KnnModel

    def __post_init__(self) -> None:
        scikit_learn("neighbors")

    @property
    def complexity(self) -> str:
        return "k"

    def fit(self, design: Design, data: Dataset) -> Fit:
        model = self._model(design, data, self.k or min(USUAL_K, data.n))
        near = model.neighbours(data.inputs)
        residual = data.y - model.means(near, data.y)[:, -1]
        return Fit(Residuals(data, residual, float(model.degrees(near)[-1])), model, {"k": model.k})

    def _model(self, design: Design, data: Dataset, k: int) -> KnnModel:
        if k > data.n:
            raise LsqlabError(f"k is {k}, but there are only {data.n} points. Give {data.n} or fewer.")
        features = scaled_features(design, data, self.standardize)
        if not len(features.scales):
            raise LsqlabError("knn needs a term that varies, to measure distance by. Give b of 2 or more.")
        weights = np.ones(data.n) if data.weights is None else data.weights
        return KnnModel(features=features, rows=features.at(data.inputs), y=data.y, weights=weights, k=k)

    def path(self, stage: Stage) -> Iterator[Steps]:
        usual = np.geomspace(1, min(stage.data.n, _STIFFEST), USUAL_STEPS).round().astype(int)
        ks = np.unique([self.k] if self.k else self.ks or usual)[::-1]
        labels = {"b": np.full(len(ks), stage.design.size), "k": ks}

        def search(data: Dataset) -> _Search:
            return _Search(self._model(stage.design, data, int(ks[0])), data, stage.test.inputs, ks)

        if stage.redraws:
            yield traced_in_turn(stage, labels, lambda data: search(data).traced(data.y))
            return
        fixed, data = search(stage.data), stage.data

        def trace(sets: TrainingSets) -> Traced:
            curves, rss, _ = fixed.traced(data.y + data.unweighted(sets.noise))
            return Traced(np.moveaxis(curves, 0, -1), rss.T)

        at_once = max(1, _NUMBERS_AT_ONCE // (int(ks[0]) * (data.n + len(stage.test.weights))))
        yield Steps(labels | {"df": fixed.df}, trace, at_once, lambda: map(fixed.linear, ks))


class _Search:
    """One search for neighbours serves every k, and on a fixed design every repetition."""

    def __init__(self, model: KnnModel, data: Dataset, test_inputs: Array, ks: Array) -> None:
        self.model, self.data, self.places = model, data, ks - 1
        self.near_own, near = model.neighbours(data.inputs), model.neighbours(test_inputs)
        # Along one x, most test points have the same neighbours as the one before, and so share its means.
        differs = np.r_[True, (near[1:] != near[:-1]).any(axis=1)]
        self.near_test, self.of_test = near[differs], np.cumsum(differs) - 1
        self.df = model.degrees(self.near_own)[self.places]

    def traced(self, y: Array) -> Traced:
        """For y (..., n): curves (..., L, T) and RSS (..., L)."""
        fitted, curves = (
            self.model.means(near, y)[..., self.places].mT for near in (self.near_own, self.near_test)
        )
        residuals = self.data.weighted(y[..., None, :] - fitted)
        return Traced(curves[..., self.of_test], np.vecdot(residuals, residuals), self.df)

    def linear(self, k: int) -> Linear:
        near, data = self.near_test[self.of_test, :k], self.data
        shares = np.zeros((len(near), data.n))
        np.put_along_axis(shares, near, self.model.weights[near], axis=1)
        readout = data.unweighted(shares / shares.sum(axis=1, keepdims=True))
        return Linear(data.weighted(data.y), None, np.ones((1, data.n)), readout)
