"""Are neighbouring residuals alike? Durbin and Watson (1950, 1971)."""

from collections.abc import Callable

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.data.dataset import Dataset
from lsqlab.inference.checks.durbin_watson import moments, nearer_tail
from lsqlab.inference.checks.evidence import ALARM, Check, Evidence, impossible
from lsqlab.inference.checks.followed_noise import CLEAR, followed_noise
from lsqlab.inference.checks.reach import beyond_reach
from lsqlab.inference.sandwich import lag_one
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import MANY_TO_SORT, likely_order_source, row_order
from lsqlab.linalg.smoother import Smoother
from lsqlab.linalg.span import lengths
from lsqlab.machine.passes import in_parts

_MANY_ROWS = 20_000
_SMALL_SHIFT = 0.05  # fitting moves the statistic by at most rank/√n standard deviations; less is ignored
_WORTH_A_TEST = 1.0  # standard errors of the neighbours' correlation, below which none could be clear
_BY_CHANCE = 7  # this many rows are sorted by chance once in 2,520 times


def autocorrelation(evidence: Evidence, unequal: bool) -> Check:
    """`unequal` says that the noise's size varies, which widens the statistic's scatter.

    If the residuals pass, there are two second looks, at a stricter level.
    """
    data = evidence.fit.data
    order = _neighbours(data)
    if order is None and _sorted_by_y(data):
        return impossible("autocorrelation", "the rows are sorted by the response, and `time` is not given")
    residual = evidence.residual if order is None else evidence.residual[order]
    found = _durbin_watson(evidence, residual, order, unequal)
    if found.p < ALARM and found.allowed and (why := beyond_reach(evidence.allowance, residual, order)):
        found = found._replace(allowed=False, facts={**found.facts, **why})
    if found.failed:
        return found
    return _in_the_files_order(evidence, unequal) or _followed(evidence, residual, found, unequal) or found


def _durbin_watson(evidence: Evidence, residual: Array, order: Array | None, unequal: bool) -> Check:
    """Of the residuals, which have been put in that order."""
    fit, data, n = evidence.fit, evidence.fit.data, len(residual)

    def sums(rows: slice) -> Array:
        steps = np.diff(residual[rows.start : rows.stop + 1])
        return np.array([inner(steps, steps), inner(residual[rows], residual[rows])])

    of_steps, squares = np.sum(in_parts(sums, n), axis=0)
    statistic, ends = float(of_steps / squares), (residual[0] ** 2 + residual[-1] ** 2) / squares
    p_of = _p_value(fit, n, order, _scatter(residual) if unequal else 1.0)
    if (p := p_of(statistic)) < ALARM and unequal:
        # Each end enters only one difference, so a noisy end lowers the statistic without any correlation.
        p = max(p, p_of(statistic + ends - 2 / n))
    facts: dict[str, object] = {"correlation": float(1 - (statistic + ends) / 2)}
    if n < data.n:
        facts["among"] = f"the {n:,} rows of middling {data.names[0]}"
    return Check("autocorrelation", statistic, p, evidence.allowance.correlated, facts)


def _p_value(fit: Smoother, n: int, order: Array | None, spread: float) -> Callable[[float], float]:
    """Of a statistic from n rows, whose scatter is `spread` times that under noise of one size."""
    from scipy.special import ndtr

    scale = np.sqrt(n) / 2 / spread
    if not isinstance(fit, LeastSquares):
        # A smoother's residuals alternate of themselves, so only a likeness of neighbours is evidence.
        return lambda statistic: min(1.0, 2 * float(ndtr((statistic - 2) * scale)))
    if n < fit.data.n or (n > _MANY_ROWS and fit.df < _SMALL_SHIFT * np.sqrt(n)):
        return lambda statistic: 2 * float(ndtr(-abs(statistic - 2) * scale))
    mean, variance = moments(fit, np.arange(n) if order is None else order)
    return lambda statistic: 2 * nearer_tail(mean + (statistic - mean) / spread, mean, variance)


def _in_the_files_order(evidence: Evidence, unequal: bool) -> Check | None:
    """Where one series is fitted to another, x is not time, and the file's order most likely is."""
    data, residual = evidence.fit.data, evidence.residual
    if likely_order_source(data) != "x":
        return None
    if lag_one(residual) * np.sqrt(data.n) < _WORTH_A_TEST or _is_sorted(data.x) or _sorted_by_y(data):
        return None
    found = _durbin_watson(evidence, residual, None, unequal)
    why: dict[str, int] = {}
    if evidence.allowance.cluster is not None and not (
        why := beyond_reach(evidence.allowance, residual, None)
    ):
        return None
    facts = {**found.facts, "in_file": True, **why}
    return found._replace(allowed=False, facts=facts) if found.p < CLEAR else None


def _followed(evidence: Evidence, residual: Array, found: Check, unequal: bool) -> Check | None:
    serial = followed_noise(evidence.fit, residual)
    if unequal and serial.p < CLEAR:
        serial = serial._replace(statistic=serial.statistic / _scatter(residual) ** 2)
    is_clear = serial.rho > 0 and serial.p < CLEAR
    return found._replace(p=serial.p, facts={"followed": serial.rho}) if is_clear else None


def _neighbours(data: Dataset) -> Array | None:
    """The rows in order, or None for their own. Of very many along a shuffled x, only the middle ones."""
    source = likely_order_source(data)
    if source == "x" and data.n > MANY_TO_SORT and np.any(data.x[1:] < data.x[:-1]):
        share = MANY_TO_SORT / 8 / data.n
        low, high = np.quantile(data.x[:: data.n // _MANY_ROWS], [0.5 - share, 0.5 + share])
        rows = np.flatnonzero((data.x >= low) & (data.x <= high))
        return rows[np.argsort(data.x[rows])]
    return None if source == "rows" else row_order(data)[0]


def _scatter(residual: Array) -> float:
    """The standard deviation of the sum of neighbours' products, over that under noise of one size."""
    n, length = len(residual), lengths(residual)

    def products(rows: slice) -> Array:
        shares = np.square(residual[rows.start : rows.stop + 1] / length)
        return inner(shares[1:], shares[:-1])

    return float(np.sqrt(max(n * np.sum(in_parts(products, n)), 1.0)))


def _sorted_by_y(data: Dataset) -> bool:
    """Rather than in time, as a rising series would be, with an input that rises too."""
    return data.n >= _BY_CHANCE and _is_sorted(data.y) and not any(map(_is_sorted, data.inputs))


def _is_sorted(values: Array) -> bool:
    start = values[:100]  # settles nearly every case at no cost
    ways = (np.greater_equal, np.less_equal)
    return any(np.all(way(start[1:], start[:-1])) and np.all(way(values[1:], values[:-1])) for way in ways)
