"""What every check is shown of a fit, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.additive import AdditiveFit
from lsqlab.linalg.ar1 import whitening
from lsqlab.linalg.generalised import Generalised
from lsqlab.linalg.least_squares import LeastSquares, least_squares, rounding_rss
from lsqlab.linalg.series import series_of
from lsqlab.linalg.smoother import Smoother
from lsqlab.machine.passes import filled
from lsqlab.streams import Purpose, stream

# Four checks at this level, a second look for lack of fit at half of it, and three others at a quarter,
# alarm at most 4.2% of sound fits. That leaves room under 5% for the p-values that are approximate.
ALARM = 0.008
FEWEST_DF = 3  # with fewer residual degrees of freedom, the design alone all but fixes every statistic
TIED = 1e-9  # values this close differ by rounding, which must not decide between them
_ENOUGH_ROWS = 2**16  # to show any fault that matters, and spare a second fit of them all
_MEDIAN_ABSOLUTE_NORMAL = 0.6745
_WILD = 3.0  # standard deviations, at which a fit that resists outliers has its residuals cut
_NO_SCALE = 1e-6  # a median residual this small, against the largest, is that of an exact fit


class Check(NamedTuple):
    name: str
    statistic: float = np.nan
    p: float = np.nan
    allowed: bool = False  # whether the fit's intervals hold in spite of what it finds
    facts: Mapping[str, Any] = {}  # the size of what it found; or `why` it could not be made

    @property
    def failed(self) -> bool:
        return self.p < ALARM and not self.allowed

    @property
    def verdict(self) -> str:
        if np.isnan(self.p):
            return "not checked"
        return "failed" if self.failed else "allowed for" if self.p < ALARM else "passed"


def impossible(name: str, why: str) -> Check:
    return Check(name, facts={"why": why})


class Allowance(NamedTuple):
    """What a fit's intervals allow for. Any covariance but the classical allows for unequal noise."""

    covariance: str = "classical"
    rho: float | None = None  # of AR(1) errors
    cluster: Array | None = None  # each row's, if the covariance is by cluster
    outliers: bool = False
    lags: int | None = None  # of hac

    @property
    def unequal(self) -> bool:
        return self.covariance != "classical"

    @property
    def serial(self) -> bool:
        """Whether it takes the rows for a series in time."""
        return self.rho is not None or self.covariance == "hac"

    @property
    def correlated(self) -> bool:
        """Whether it is meant for any correlation of neighbours, not only AR(1)."""
        return self.covariance == "hac" or self.cluster is not None


@dataclass(frozen=True, eq=False)
class Evidence:
    fit: Smoother
    points: Table  # as `influence` gives them
    design: Design  # what the noise's size may depend on
    allowance: Allowance
    in_terms: bool = False  # whether the fit is a combination of the design's terms

    @property
    def plain(self) -> LeastSquares | None:
        """The least-squares fit with independent errors, if the fit is least squares at all."""
        if isinstance(self.fit, Generalised):
            return self.fit.base
        return self.fit if isinstance(self.fit, LeastSquares) else None

    @property
    def noise_df(self) -> float:
        """The residual df. An estimator that does not know its own is taken to spend one on each term."""
        known = self.fit.residual_df
        return known if np.isfinite(known) else float(np.count_nonzero(self.whitened) - self.design.size)

    @cached_property
    def sample(self) -> Array | slice:
        """The rows of any further fit that a check needs: all, unless they are very many."""
        if self.plain is not None or self.fit.data.n <= 2 * _ENOUGH_ROWS:
            return slice(None)
        return np.sort(stream(0, Purpose.CHECKS).choice(self.fit.data.n, _ENOUGH_ROWS, replace=False))

    @cached_property
    def sampled(self) -> Dataset:
        data = self.fit.data
        if self.allowance.outliers:
            data = replace(data, y=self.points["fitted"] + data.unweighted(self.residual))
        return data if isinstance(self.sample, slice) else data.taken(self.sample)

    @cached_property
    def least_squares(self) -> LeastSquares:
        """The fit itself; or for another estimator, least squares on its design and the sample's rows."""
        known = (
            self.fit.whole if isinstance(self.fit, AdditiveFit) and self.sampled is self.fit.data else None
        )
        return self.plain or least_squares(self.design, self.sampled, None if known is None else [known])

    @cached_property
    def residual(self) -> Array:
        """As `whitened`; but cut short if the fit resists outliers, so that one trips no other check."""
        if not self.allowance.outliers:
            return self.whitened
        sizes = np.abs(self.whitened)
        if (median := float(np.median(sizes))) <= _NO_SCALE * sizes.max():
            return self.whitened
        most = _WILD * median / _MEDIAN_ABSOLUTE_NORMAL
        return np.clip(self.whitened, -most, most)

    @cached_property
    def whitened(self) -> Array:
        """Weighted, and whitened under AR(1) errors: what should look like independent noise of one size."""
        data, rho = self.fit.data, self.allowance.rho
        weighted = residual = self.points["residual"]
        if (roots := data.root_weights) is not None:
            weighted = filled(lambda rows, out: np.multiply(residual[rows], roots[rows], out=out), data.n)
        return weighted if rho is None else whitening(series_of(data), rho)(lambda rows: weighted[rows])

    @property
    def obstacle(self) -> str | None:
        """Why nothing can be checked, if so."""
        data, fit = self.fit.data, self.fit
        if fit.residual_df < FEWEST_DF or data.n <= FEWEST_DF:
            return "too few rows are left over from fitting"
        exact = not fit.rss
        if self.plain is None:
            mean = data.mean(data.y)
            exact = fit.rss <= rounding_rss(data, mean, float(np.sum(data.weighted(data.y - mean) ** 2)))
        return "the fit is exact" if exact else None
