"""Is the noise of one size throughout?"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from lsqlab.arrays import Array, least_rows
from lsqlab.inference.checks.evidence import ALARM, FEWEST_DF, TIED, Check, Evidence, impossible
from lsqlab.inference.checks.followed_noise import CLEAR
from lsqlab.inference.checks.weighting import against_weights
from lsqlab.linalg.least_squares import LeastSquares, least_squares
from lsqlab.linalg.span import lengths
from lsqlab.linalg.working import Working
from lsqlab.machine.parallel import slices
from lsqlab.streams import Purpose, stream

_DRAWS = 1000  # of sound noise; a statistic that 8 of them reach is no alarm
_FEW_ROWS, _FEW_ROWS_A_TERM = 2000, 50  # below either, χ² is not trusted to raise an alarm
_HARMLESS = 1.5  # the heaviest third's sd over the lightest's, which moves a standard error by about 6%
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
        self._residual = _comparable(evidence)
        self.unit = float(lengths(self._residual[self.rows])) / math.sqrt(data.n)  # the residuals' rms

    @cached_property
    def squares(self) -> Array:
        """Of every row's residual, in units that give the regression's rows a mean square of 1."""
        squares: Array = (self._residual / self.unit) ** 2
        return squares

    @property
    def observed(self) -> float:
        residual = self._residual[self.rows]
        return float(self._statistic(lambda rows: (residual[None, rows] / self.unit) ** 2)[0])

    def _statistic(self, squares: Callable[[slice], Array]) -> Array:
        """n·R², for squares (k, rows) whose mean over all n rows is 1. Koenker (1981)."""
        even, n = self.even, self.even.data.n

        def sums(rows: slice) -> Array:
            centred = squares(rows) - 1
            return np.column_stack([even.working.against(centred, rows), np.vecdot(centred, centred)])

        found = np.sum(list(even.working.over_blocks(sums)), axis=0)
        along, total = found[:, :-1] @ even.span.inverse, found[:, -1]
        explained = np.vecdot(along, along)
        if self.lacking is not None:
            explained += (along @ self.ones) ** 2 / self.lacking
        # Residuals that are all of one size, as rounding can make them, vary with nothing.
        return np.where(total > n * TIED**2, n * explained / total, 0.0)

    @cached_property
    def expected(self) -> Array:
        """Each row's squared residual as the design predicts it, less the mean."""
        even, squares, inputs = self.even, self.squares[self.rows], self.evidence.fit.data.inputs
        working = even.working if isinstance(self.rows, slice) else Working(even.span, inputs)
        return working.along(even.project(squares - squares.mean()))

    @property
    def ratio(self) -> float:
        """The sd of the noisiest third of the regression's rows, over that of the quietest."""
        expected, squares = self.expected[self.rows], self.squares[self.rows]
        places = np.nan_to_num(np.round(expected / np.abs(expected).max(), 9))  # so that replicates tie
        third = len(squares) // 3
        noisy, quiet = squares[::-1][least_rows(-places[::-1], third)], squares[least_rows(places, third)]
        return float(np.sqrt(noisy.sum() / quiet.sum()))

    def share_of_sound_fits(self, statistic: float) -> float:
        """How often normal noise of one size reaches the statistic, on this very design."""
        fit = self.evidence.fit if isinstance(self.evidence.fit, LeastSquares) else self.even
        frame = np.concatenate(list(fit.over_blocks(fit.frame)), axis=1)
        rng, reached = stream(0, Purpose.CHECKS), 0
        for part in slices(_DRAWS, max(1, _NUMBERS_AT_ONCE // fit.data.n)):
            noise = rng.standard_normal((part.stop - part.start, fit.data.n))
            squares = (noise - noise @ frame.T @ frame) ** 2
            squares /= squares.mean(axis=1, keepdims=True)
            found = self._statistic(partial(_columns, squares))
            reached += int(np.count_nonzero(found >= statistic * (1 - TIED)))
        return reached / _DRAWS


def _columns(matrix: Array, rows: slice) -> Array:
    return matrix[:, rows]


def _comparable(evidence: Evidence) -> Array:
    """The residuals, allowing for how a smoother hugs the rows at its ends."""
    if evidence.plain is not None or "leverage" not in evidence.points:
        return evidence.residual
    scaled: Array = evidence.residual / np.sqrt(1 - evidence.points["leverage"])
    return np.nan_to_num(scaled, posinf=0, neginf=0)


def unequal_noise(size: NoiseSize) -> Check:
    """Along the terms; and if that passes, along the weights, at a stricter level."""
    found = _along_the_terms(size)
    if found.p < ALARM:
        return found
    p, ratio = against_weights(size.evidence)
    if not p < CLEAR or 1 / _HARMLESS < ratio < _HARMLESS:
        return found
    return found._replace(p=p, allowed=size.evidence.allowance.unequal, facts={"by_weight": ratio})


def _along_the_terms(size: NoiseSize) -> Check:
    from scipy.special import chdtrc

    n, allowed = size.even.data.n, size.evidence.allowance.unequal
    if not size.df:
        return impossible("unequal_noise", "the model has no term for the noise to vary with")
    if n - size.df <= FEWEST_DF:
        return impossible("unequal_noise", "too few rows are left over from fitting")
    statistic = size.observed
    p = float(chdtrc(size.df, statistic))
    if p < ALARM and n < max(_FEW_ROWS, _FEW_ROWS_A_TERM * size.df):
        share = size.share_of_sound_fits(statistic)
        p = share if share >= ALARM else p
    facts = {} if n == size.evidence.fit.data.n else {"among": f"{n:,} rows drawn at random"}
    if p >= ALARM or allowed:
        return Check("unequal_noise", statistic, p, allowed, facts)
    return Check("unequal_noise", statistic, p, facts=facts | {"ratio": size.ratio})
