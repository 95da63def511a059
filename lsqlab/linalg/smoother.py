"""The contract of a linear smoother, ŷ = S·y. Criteria, λ search, influence and intervals rest on it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset

LEVERAGE_ONE = 1e-8  # closer to 1 than this, r/(1 − h) is rounding noise


def noise_variance(rss: Array | float, residual_df: Array | float) -> Array:
    return np.where(residual_df > LEVERAGE_ONE, np.divide(rss, residual_df), np.nan)


def gcv(rss: Array, n: int, residual_df: Array) -> Array:
    """(RSS/n)/(1 − df/n)². Craven and Wahba (1979)."""
    criterion: Array = n * rss / residual_df**2
    return criterion


def reml(penalised_rss: Array, log_determinant: Array, contrasts: Array | int) -> Array:
    """A variance that is least where the restricted likelihood is greatest. Wahba (1985).

    `penalised_rss` is RSS plus the penalty, `contrasts` is n less the unpenalised directions, and
    `log_determinant` is −log det(I − S) over those contrasts.
    """
    criterion: Array = penalised_rss / contrasts * np.exp(log_determinant / contrasts)
    return criterion


class Scores(NamedTuple):
    """The sums behind every criterion, for any array of fits to the same points."""

    data: Dataset
    rss: Array  # Σ w·r²
    press: Array  # Σ w·(r/(1 − h))²
    df: Array  # tr S
    residual_df: Array  # n − tr S, found without subtracting
    reml: Array | None = None  # for penalised fits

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
        return gcv(self.rss, self.data.n, self.residual_df)

    def information(self, price: float) -> Array:
        """−2·log-likelihood + price·(df + 1): R's `AIC` at price 2, and `BIC` at price log n."""
        n, weights = self.data.n, self.data.weights
        shift = 0.0 if weights is None else np.log(weights).sum()
        criterion = n * (np.log(2 * np.pi * self.rss / n) + 1) - shift + price * (self.df + 1)
        return np.where(self.rss > 0, criterion, np.nan)


def loocv_se(data: Dataset, left_out: Array) -> Array:
    """The standard error of LOOCV, as a weighted mean of the squared left-out residuals (..., n)."""
    weights = np.ones(data.n) if data.weights is None else data.weights
    squares = left_out**2
    deviations = (squares - (squares @ weights / data.total_weight)[..., None]) * weights
    se: Array = np.sqrt(np.vecdot(deviations, deviations) * data.n / (data.n - 1)) / data.total_weight
    return se


# Writes a matrix into the second argument, with each of its columns times a number of the first.
Writer: TypeAlias = Callable[[Array, Array], object]


class Points(NamedTuple):
    """A fit at some of its own rows."""

    residual: Array
    leverage: Array
    room: Array  # 1 − leverage; NaN where a point cannot be left out
    write_sensitivity: Writer | None = None  # of ∂β/∂(√w·y), in unit standard errors: (terms, rows)


class Smoother(Protocol):
    """One fitted smoother, at its own points."""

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

    def favours_interpolation(self, penalty: float) -> bool:
        """Whether the data speak so clearly for the scan's first λ that it should replace this one."""

    def degrees(self, penalties: Array) -> Array: ...
    def criterion(self, name: str, penalties: Array) -> Array:
        """One of `Scores`, at no more cost than it needs."""

    def scores(self, penalties: Array) -> Scores: ...
    def at(self, penalty: float) -> Smoother: ...
