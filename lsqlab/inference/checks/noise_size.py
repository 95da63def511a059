"""Is the noise of one size throughout?"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.inference.checks.evidence import ALARM, FEWEST_DF, TIED, Check, Evidence, impossible
from lsqlab.linalg.least_squares import LeastSquares, least_squares, over_blocks
from lsqlab.machine.parallel import slices
from lsqlab.streams import Purpose, stream

_DRAWS = 1000  # of sound noise; a statistic that 8 of them reach is no alarm
_FEW_ROWS, _FEW_ROWS_A_TERM = 2000, 50  # below either, χ² is not trusted to raise an alarm
_NUMBERS_AT_ONCE = 2**20
_HOLDS_CONSTANT = 1e-9  # the share of the constant's square that a span may lack through rounding


class NoiseSize:
    """The regression of the squared residuals on the design and a constant, without weights."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.rows = evidence, evidence.sample
        if evidence.fit.data.weights is None:
            plain = evidence.least_squares
        else:
            plain = least_squares(evidence.design, replace(evidence.sampled, weights=None))
        self.even, data = plain, plain.data
        ones = plain.constant_in_frame
        self.ones = plain.project(np.ones(data.n)) if ones is None else ones
        lacking = data.n - float(self.ones @ self.ones)
        self.lacking = lacking if ones is None and lacking > _HOLDS_CONSTANT * data.n else None
        self.df = plain.df - 1 if self.lacking is None else plain.df
        self.squares = _squares(evidence)

    def statistic(self, squares: Array) -> Array:
        """n·R², for squares (..., n). Koenker (1981)."""
        span, inputs = self.even.span, self.even.data.inputs
        mean = squares.mean(axis=-1, keepdims=True)

        def sums(rows: slice) -> Array:
            centred = squares[..., rows] - mean
            products = inner(centred, span.working(inputs[:, rows]))
            return np.concatenate([products, np.vecdot(centred, centred)[..., None]], axis=-1)

        found = self.even.summed(sums)
        along, total = found[..., :-1] @ span.inverse, found[..., -1]
        explained = np.vecdot(along, along)
        if self.lacking is not None:
            explained += (along @ self.ones) ** 2 / self.lacking
        statistic: Array = squares.shape[-1] * explained / total
        return statistic

    @cached_property
    def expected(self) -> Array:
        """Each row's squared residual as the design predicts it, less the mean."""
        return self._expected_at(self.evidence.fit.data.inputs)

    def _expected_at(self, inputs: Array) -> Array:
        even, squares = self.even, self.squares[self.rows]
        along = even.project(squares - squares.mean()) @ even.span.inverse.T
        blocks = over_blocks(
            lambda rows: along @ even.span.working(inputs[:, rows]), inputs.shape[1], even.block_rows
        )
        return np.concatenate(list(blocks))

    @cached_property
    def by_noise(self) -> Array:
        """The regression's rows from quiet to noisy. Rounded, so that replicates stay in their order."""
        expected = self.expected if isinstance(self.rows, slice) else self._expected_at(self.even.data.inputs)
        return np.argsort(np.round(expected / np.abs(expected).max(), 9), kind="stable")

    def share_of_sound_fits(self, statistic: float) -> float:
        """How often normal noise of one size reaches the statistic, on this very design."""
        fit = self.evidence.fit if isinstance(self.evidence.fit, LeastSquares) else self.even
        frame = np.concatenate(list(fit.over_blocks(fit.frame)), axis=1)
        rng, reached = stream(0, Purpose.CHECKS), 0
        for part in slices(_DRAWS, max(1, _NUMBERS_AT_ONCE // fit.data.n)):
            noise = rng.standard_normal((part.stop - part.start, fit.data.n))
            squares = (noise - noise @ frame.T @ frame) ** 2
            reached += int(np.count_nonzero(self.statistic(squares) >= statistic * (1 - TIED)))
        return reached / _DRAWS


def _squares(evidence: Evidence) -> Array:
    """At most 1, so that their own squares stay in range."""
    residual = evidence.residual
    if evidence.plain is None and "leverage" in evidence.points:  # a smoother hugs the rows at its ends
        residual = np.nan_to_num(residual / np.sqrt(1 - evidence.points["leverage"]), posinf=0, neginf=0)
    squares: Array = residual / max(residual.max(), -residual.min())
    squares *= squares
    return squares


def unequal_noise(size: NoiseSize) -> Check:
    from scipy.special import chdtrc

    squares = size.squares[size.rows]
    n, allowed = len(squares), size.evidence.allowance.unequal
    if not size.df:
        return impossible("unequal_noise", "the model has no term for the noise to vary with")
    if n - size.df <= FEWEST_DF:
        return impossible("unequal_noise", "too few rows are left over from fitting")
    # Residuals that are all of one size, as rounding can make them, vary with nothing.
    statistic = float(size.statistic(squares)) if np.ptp(squares) > TIED else 0.0
    p = float(chdtrc(size.df, statistic))
    if p < ALARM and n < max(_FEW_ROWS, _FEW_ROWS_A_TERM * size.df):
        share = size.share_of_sound_fits(statistic)
        p = share if share >= ALARM else p
    facts = {} if n == len(size.squares) else {"among": f"{n:,} rows drawn at random"}
    if p >= ALARM or allowed:
        return Check("unequal_noise", statistic, p, allowed, facts)
    ordered, third = squares[size.by_noise], n // 3
    ratio = float(np.sqrt(ordered[-third:].sum() / ordered[:third].sum()))
    return Check("unequal_noise", statistic, p, facts=facts | {"ratio": ratio})
