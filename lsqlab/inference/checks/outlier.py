"""Is any one row far outside the noise? Cook and Weisberg (1982), section 2.2.2."""

import numpy as np

from lsqlab.arrays import Array, least_rows
from lsqlab.inference.checks.evidence import ALARM, FEWEST_DF, TIED, Check, Evidence, impossible
from lsqlab.inference.checks.noise_size import NoiseSize
from lsqlab.inference.influence import EXACT_WITHOUT
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.smoother import LEVERAGE_ONE
from lsqlab.machine.parallel import slices

_NEVER_AN_OUTLIER = 2.5  # a residual within this passes at any n, and needs no p
_RUN = 2**16  # rows that stay in cache
_FEWEST_NEIGHBOURS = 8
_FAR_OFF = 0.5  # a leverage past which one wrong row tilts the fit, and so trips the other checks
_NOISIER = 0.01  # the p at which replicates are noisier; as often, a true outlier is excused by chance


def outlier(size: NoiseSize, by_weight: bool) -> Check:
    """The largest studentized residual, with Bonferroni's p. `by_weight`: the noise follows the weights."""
    from scipy.special import stdtr

    evidence, allowance = size.evidence, size.evidence.allowance
    if evidence.noise_df < FEWEST_DF:
        return impossible("outlier", "the fit passes through nearly every row")

    def bonferroni(t: Array) -> Array:
        return np.asarray(np.minimum(1.0, 2 * evidence.fit.data.n * stdtr(evidence.noise_df - 1, -np.abs(t))))

    studentized = _studentized(evidence) if "studentized" in evidence.points else _without_leverages(evidence)
    at = _farthest(studentized)
    if (p := float(bonferroni(studentized[at]))) >= ALARM:
        return Check("outlier", float(studentized[at]), p)
    nearby = max(p, _among_neighbours(size, at, by_weight))
    beyond = np.count_nonzero(bonferroni(studentized[np.abs(studentized) > _NEVER_AN_OUTLIER]) < ALARM)
    far_off = "leverage" in evidence.points and evidence.points["leverage"][at] > _FAR_OFF
    facts = {"at": at, "others": max(beyond - 1, 0), "alone": nearby < ALARM or far_off}
    # An object that hugs some rows more than others leaves residuals of unequal size, whatever the noise.
    if allowance.unequal or (np.isnan(evidence.fit.df) and not evidence.in_terms):
        p = nearby
    return Check("outlier", float(studentized[at]), p, allowance.outliers, facts)


def _farthest(values: Array) -> int:
    """The first row of those tied for the largest size. Only the run that holds it is read again."""
    runs = slices(len(values), _RUN)
    sizes = np.array([max(np.fmax.reduce(values[run]), -np.fmin.reduce(values[run])) for run in runs])
    least = np.fmax.reduce(sizes) * (1 - TIED)
    run = runs[int(np.argmax(sizes >= least))]
    return int(run.start + np.argmax(np.abs(values[run]) >= least))


def _studentized(evidence: Evidence) -> Array:
    """Infinite at a row without which the fit is exact."""
    studentized, leverage = evidence.points["studentized"], evidence.points["leverage"]
    unjudged = np.flatnonzero(np.isnan(studentized))
    if not len(alone := unjudged[leverage[unjudged] < 1]):
        return studentized
    studentized = studentized.copy()
    studentized[alone] = np.copysign(np.inf, evidence.residual[alone])
    return studentized


def _without_leverages(evidence: Evidence) -> Array:
    """Each residual over the sd of the others. A row that pulls the fit to itself may pass."""
    residual = evidence.whitened / np.abs(evidence.whitened).max()
    others = residual @ residual - residual**2
    scores: Array = residual / np.sqrt(
        np.where(others > EXACT_WITHOUT, others, 0.0) / (evidence.noise_df - 1)
    )
    return scores


def _among_neighbours(size: NoiseSize, at: int, by_weight: bool) -> float:
    """Bonferroni's p of a row, against only the rows that should be about as noisy."""
    from scipy.special import stdtr

    n = len(size.squares)
    others = np.delete(np.arange(n), at)
    count = min(n - 1, max(_FEWEST_NEIGHBOURS, int(2 * np.sqrt(n))))
    weights = size.evidence.fit.data.weights if by_weight else None
    places = size.expected if weights is None else np.log(weights)
    distances = np.abs(places[others] - places[at]) / np.abs(places).max()
    near = others[least_rows(np.round(np.nan_to_num(distances), 9), count)]
    squares = _without(size, at)
    near = _noisier_replicates(size.evidence.fit.data.inputs, at, squares, near)
    t = np.sqrt(size.squares[at] / squares[near].mean())

    def bonferroni(t: float) -> float:
        return min(1.0, 2 * n * float(stdtr(len(near), -t)))

    if weights is not None:  # which say nothing of the noise, and so scale each residual by their root
        return bonferroni(t / np.exp(abs(places[at] - places[near].mean()) / 2))
    return p if (p := bonferroni(t)) >= ALARM else bonferroni(t / _growth(size, at, squares, near))


def _growth(size: NoiseSize, at: int, squares: Array, near: Array) -> float:
    """How much noisier than its neighbours a row should be, as one far past them is if the noise grows.

    The other rows' absolute residuals are regressed on the design. Glejser (1969).
    """
    even = size.even
    if not isinstance(size.rows, slice):
        return 1.0
    own = even.frame(slice(at, at + 1))[:, 0]
    if (room := 1 - own @ own) < LEVERAGE_ONE:
        return 1.0
    sizes = np.sqrt(squares)
    sizes[at] = 0.0
    found = even.project(sizes)
    found += own * (own @ found) / room  # the fit without the row
    usual = found @ even.frame(near).mean(axis=1)
    return float(max(found @ own / usual, 1.0)) if usual > 0 else 1.0


def _noisier_replicates(inputs: Array, at: int, squares: Array, near: Array) -> Array:
    """The row's replicates in place of `near`, if they are clearly noisier: one cell can be, on its own."""
    from scipy.special import fdtrc

    same = np.flatnonzero(np.all(inputs == inputs[:, at, None], axis=0))
    same, rest = same[same != at], np.setdiff1d(near, same)
    if len(same) < 2 or not len(rest):
        return near
    return (
        same if fdtrc(len(same), len(rest), squares[same].mean() / squares[rest].mean()) < _NOISIER else near
    )


def _without(size: NoiseSize, at: int) -> Array:
    """The squares as they would be if the row had not pulled a least-squares fit away from the others."""
    evidence, fit = size.evidence, size.evidence.fit
    if not isinstance(fit, LeastSquares):
        return size.squares
    own = fit.frame(slice(at, at + 1))[:, 0]
    pull = own * evidence.residual[at] / (1 - own @ own)
    moved = np.concatenate(list(fit.over_blocks(lambda rows: pull @ fit.frame(rows))))
    squares: Array = ((evidence.residual + moved) / size.unit) ** 2
    return squares
