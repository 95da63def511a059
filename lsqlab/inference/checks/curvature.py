"""Would a few curved terms improve a least-squares fit?

They are the squares and cubes of the fitted values (Ramsey 1969) and of the numeric inputs. As they
depend on y only through the fit, their F test is exact (Milliken and Graybill 1970).
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.inference.covariance import Covariance
from lsqlab.inference.wald import Estimated, Test
from lsqlab.linalg.ar1 import LARGEST_RHO, best_rho, lagged
from lsqlab.linalg.generalised import Rows, frame_at
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import series_of
from lsqlab.linalg.smoother import LEVERAGE_ONE

_MOST_INPUTS = 12  # with more, their squares would drown the fitted values' own evidence
_CAUTION = 1.5  # standard errors added to ρ for the test: in a short series the curved terms hide some of it
_CLEAR_GAIN = 4.0  # residual variances, which one term explains by chance once in twenty times
_NEW = 1e-7  # the least share of a column's square, outside the model, that is more than rounding
_FLAT = 1e-7  # fitted values that vary by less than this share of the noise are a constant and rounding


class Source(NamedTuple):
    """An input or the fitted values, with what maps them to [−1, 1]."""

    input: int | None
    values: Array
    centre: float
    reach: float


def _sources(fit: LeastSquares, fitted: Array) -> list[Source]:
    """Those that vary. The row numbers, which stand in when a model has no input, are not one."""
    data, found = fit.data, []
    numbers = [at for at, each in enumerate(data.schema.variables) if each.kind != "factor"]
    if len(numbers) > _MOST_INPUTS or not data.schema.columns:
        numbers = []
    is_line = fit.span.design.known_rank == 2 and len(numbers) == 1  # whose fitted values only repeat x
    for at in [*numbers] if is_line else [*numbers, None]:
        values = fitted if at is None else data.inputs[at]
        low, high = map(float, (values.min(), values.max()) if at is None else data.ranges[at])
        if high - low > (_FLAT * np.sqrt(fit.rss / data.total_weight) if at is None else 0):
            found.append(Source(at, values, (low + high) / 2, (high - low) / 2))
    return found


def _scatter_df(scores: Array) -> float:
    """Satterthwaite's df for the sum of the scores' squares, which are few if a few rows make most of it.

    A squared normal score has variance 2/3 of its fourth power's mean.
    """
    shares = np.einsum("kn,kn->n", np.linalg.pinv(inner(scores, scores), hermitian=True) @ scores, scores)
    return float(3 * len(scores) / (shares @ shares))


class Curvature:
    def __init__(self, fit: LeastSquares, fitted: Array, weighted_residual: Array) -> None:
        self.fit, self._weighted_residual, self.sources = fit, weighted_residual, _sources(fit, fitted)
        of_one = len(self.sources) <= 2 and any(source.input is not None for source in self.sources[:1])
        self.powers = [  # a source's position, and its power
            (at, power)
            for power in (1, 2, 3)
            for at, source in enumerate(self.sources)
            if power == 2 or (of_one if source.input is not None else power == 3)
        ]

    def residual(self, rows: Rows) -> Array:
        """Weighted, and of length 1 over all the rows."""
        unit: Array = self._weighted_residual[rows] / math.sqrt(self.fit.rss)
        return unit

    def candidates(self, rows: Rows) -> Array:
        """Weighted: (candidates, rows). The constant is the first, for a model that lacks it."""
        scaled = [(values[rows] - centre) / reach for _, values, centre, reach in self.sources]
        out = np.empty((1 + len(self.powers), len(self._weighted_residual[rows])))
        out[0] = 1.0 if self.fit.data.root_weights is None else self.fit.data.root_weights[rows]
        lower = dict.fromkeys(range(len(scaled)), (0, out[0]))  # each source's highest power so far
        for row, (source, power) in zip(out[1:], self.powers):
            known, values = lower[source]
            for _ in range(power - known):
                values = np.multiply(values, scaled[source], out=row)
            lower[source] = power, row
        return out

    @cached_property
    def _sums(self) -> tuple[Array, Array, Array]:
        """The candidates' products with the frame, with each other, and with the unit residual."""
        fit, span = self.fit, self.fit.span

        def block(rows: slice) -> Array:
            own = self.candidates(rows)
            working = fit.working.against(fit.data.weighted(own, rows), rows)
            return np.column_stack([working, inner(own, own), inner(own, self._weighted_residual[rows])])

        sums = np.sum(list(fit.working.over_blocks(block)), axis=0)
        return sums[:, : span.rank] @ span.inverse, sums[:, span.rank : -1], sums[:, -1] / math.sqrt(fit.rss)

    @cached_property
    def _to_added(self) -> Array:
        """From what the model leaves of the candidates to orthonormal functions: (added, candidates)."""
        inside, products, _ = self._sums
        outside, found = products - inside @ inside.T, np.empty((0, len(products)))
        for at, unit in enumerate(np.eye(len(products))):
            rest = unit - (found @ outside[at]) @ found
            square = rest @ outside @ rest
            if square > _NEW * products[at, at] and 2 * len(found) + 3 <= self.fit.residual_df:
                found = np.r_[found, [rest / np.sqrt(square)]]
        return found

    @property
    def df(self) -> int:
        return len(self._to_added)

    @property
    def _gains(self) -> Array:
        gains: Array = self._to_added @ self._sums[2]
        return gains

    @property
    def noise_ratio(self) -> float:
        """The residual sd with the curved terms, over that without."""
        df = self.fit.residual_df
        return float(np.sqrt(max(1 - self._gains @ self._gains, 0.0) * df / (df - self.df)))

    @cached_property
    def _gains_alone(self) -> Array:
        """The share of the RSS that each candidate would explain if it alone were added."""
        inside, products, along = self._sums
        left = np.diagonal(products) - np.vecdot(inside, inside)
        return np.where(left > _NEW * np.diagonal(products), along**2 / left, 0.0)

    @property
    def lacks_constant(self) -> bool:
        """Whether a constant would explain most of what all the added terms do."""
        return bool(self._gains_alone[0] > self._gains @ self._gains / 2)

    def most_curved(self) -> int | None:
        """The input whose own powers explain the most. Of several, only one whose powers clearly help."""
        least = _CLEAR_GAIN / self.fit.residual_df if len(self.fit.data.inputs) > 1 else 0.0
        own = [
            (gain, at)
            for gain, (source, _) in zip(self._gains_alone[1:], self.powers)
            if (at := self.sources[source].input) is not None and gain >= least
        ]
        return max(own)[1] if own else None

    def _test(self, gains: Array, covariance: Array, df: float) -> Test:
        estimated = Estimated(self.fit.span, np.empty(0), gains, Covariance(covariance), df)
        return estimated.test(np.eye(len(gains)))

    def _frames(self, rows: Rows) -> tuple[Array, Array]:
        frame = frame_at(self.fit, rows)
        return frame, self._to_added @ (self.candidates(rows) - self._sums[0] @ frame)

    def test(self) -> Test:
        df, left = self.fit.residual_df - self.df, max(1 - self._gains @ self._gains, np.finfo(float).eps)
        return self._test(self._gains, np.array(left / df), df)

    def robust_test(self, cluster: Array | None) -> Test:
        """Under HC3; or by cluster, from the model's own residuals, which errs towards no alarm."""

        def block(rows: slice) -> Array:
            frame, added = self._frames(rows)
            if cluster is not None:
                return np.asarray(added * self.residual(rows))
            room = 1 - np.sum(frame**2, axis=0) - np.sum(added**2, axis=0)
            left = self.residual(rows) - self._gains @ added
            return np.asarray(added * np.where(room < LEVERAGE_ONE, self.residual(rows), left / room))

        scores = np.concatenate(list(self.fit.over_blocks(block)), axis=1)
        if cluster is not None:
            scores = np.array([np.bincount(cluster, row) for row in scores])
        df = min(self.fit.residual_df - self.df, _scatter_df(scores)) if cluster is None else cluster.max()
        return self._test(self._gains, scores @ scores.T, df)

    def under_ar1(self) -> tuple[float, Test]:
        """ρ and the test. ρ is found anew, since a missed curve passes for correlation."""
        series, rank = series_of(self.fit.data), self.fit.df
        series = series if series.gaps.all() else series._replace(gaps=np.ones(len(series.gaps)))
        pairs = lagged(series, lambda rows: np.concatenate([*self._frames(rows), [self.residual(rows)]]))
        rho, df = best_rho(pairs.deviance, series), self.fit.residual_df - self.df
        plausible = min(rho + _CAUTION * np.sqrt((1 - rho**2) / df), LARGEST_RHO)
        last = pairs.triangle(plausible)[:, -1]
        return rho, self._test(last[rank:-1], np.array(max(last[-1] ** 2, np.finfo(float).eps) / df), df)


class GroupMeans(Curvature):
    """The added terms give each group of replicates a mean of its own."""

    def __init__(self, curvature: Curvature, groups: Array) -> None:
        self.fit, self._weighted_residual, self.groups = curvature.fit, curvature._weighted_residual, groups
        self.numbers = np.arange(groups.max() + 1)[:, None]

    def candidates(self, rows: Rows) -> Array:
        return self.fit.data.weighted((self.groups[rows] == self.numbers).astype(float), rows)
