"""The contract of a linear smoother, ŷ = S·y. Criteria, λ search, influence and intervals rest on it."""

from typing import NamedTuple, Protocol

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset

LEVERAGE_ONE = 1e-8  # closer to 1 than this, r/(1 − h) is rounding noise


class Scores(NamedTuple):
    """The sums behind every criterion, for any array of fits to the same points."""

    data: Dataset
    rss: Array  # Σ w·r²
    press: Array  # Σ w·(r/(1 − h))²
    df: Array  # tr S
    residual_df: Array  # n − tr S, found without subtracting

    @property
    def train_mse(self) -> Array:
        return self.rss / self.data.n

    @property
    def noise_variance(self) -> Array:
        return noise_variance(self.rss, self.residual_df)

    @property
    def loocv(self) -> Array:
        return self.press / self.data.total_weight

    @property
    def gcv(self) -> Array:
        """train_mse / (1 − df/n)². Craven and Wahba (1979)."""
        criterion: Array = self.data.n * self.rss / self.residual_df**2
        return criterion

    def information(self, price: float) -> Array:
        """−2·log-likelihood + price·(df + 1): R's `AIC` at price 2, and `BIC` at price log n."""
        n, weights = self.data.n, self.data.weights
        shift = 0.0 if weights is None else np.log(weights).sum()
        criterion = n * (np.log(2 * np.pi * self.rss / n) + 1) - shift + price * (self.df + 1)
        return np.where(self.rss > 0, criterion, np.nan)


def noise_variance(rss: Array | float, residual_df: Array | float) -> Array:
    return np.where(residual_df > LEVERAGE_ONE, np.divide(rss, residual_df), np.nan)


class Points(NamedTuple):
    """A fit at some of its own rows."""

    residual: Array
    leverage: Array
    room: Array  # 1 − leverage; NaN where a point cannot be left out
    sensitivity: Array | None = None  # (terms, rows): ∂β/∂(√w·y), in unit standard errors


class Prediction(NamedTuple):
    mean: Array
    unit_variance: Array  # per unit of noise variance; NaN where the data do not determine the mean


class Fit(Protocol):
    """One fitted smoother."""

    @property
    def data(self) -> Dataset: ...
    @property
    def rss(self) -> float: ...
    @property
    def df(self) -> float: ...
    @property
    def residual_df(self) -> float: ...
    @property
    def block_rows(self) -> int: ...
    def points(self, rows: slice) -> Points: ...
    def predict(self, inputs: Array) -> Prediction: ...


class Path(Protocol):
    """A smoother for every penalty λ ≥ 0."""

    @property
    def scan(self) -> Array:
        """Evenly spaced log λ, from nearly no smoothing to nearly all."""

    @property
    def df_range(self) -> tuple[int, int]:
        """The df at λ = ∞ and at λ = 0."""

    @property
    def interpolates(self) -> bool:
        """Whether the fit at λ = 0 passes through the data."""

    def degrees(self, penalties: Array) -> Array: ...
    def scores(self, penalties: Array) -> Scores: ...
    def at(self, penalty: float) -> Fit: ...
