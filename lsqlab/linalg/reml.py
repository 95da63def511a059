"""Several λ at once, by Newton's method on the restricted likelihood. Wood, JRSS B 73 (2011).

The unpenalised columns are gone, and the p others are scaled so that each penalty is λ·‖β‖² on its own group
of them. With A = columns/√λ, a fit minimises D = rss + ‖target − A·u‖² + ‖u‖², and −2·log-likelihood is
contrasts·log D + log|I + AᵀA|. One QR of A over I gives both, so no cross-product is formed, and λ = ∞ is
just a group of zero columns. R responses are solved side by side, and each takes its own steps.
The deviance can have several minima, so each λ is then scanned for a clearly better one.
"""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, triangular

_NO_DF = 1e-6  # a group with less df than this is a straight line, and its λ is infinite
_NO_PENALTY = 1e-14  # of a group's weakest column's squares: below this, λ changes nothing
_LONGEST_STEP = 5.0  # in log λ
_SETTLED = 1e-6  # after a step this short, Newton's method is within rounding
_LEVEL = 1e-10  # a slope that only a plateau has
_NOISE = 1e-14  # of the deviance, for each contrast
_FADING = 0.05  # df, below which a Newton step only ever changes λ by a factor of e
_BEYOND, _SCANNED = 5.0, 32  # a scan of log λ, from where a group keeps every column to where it keeps none
_CLEARLY_BETTER = 2.0  # in deviance; between minima closer than this, the data hardly choose
_MOST_STEPS, _MOST_HALVINGS, _MOST_RESTARTS = 200, 25, 50  # far more than any fit was seen to need


class Reduced(NamedTuple):
    columns: Array  # (rows, p)
    groups: Array  # (m, p): 1 where a column belongs to a group, and else 0
    targets: Array  # (R, rows)
    rss: Array  # (R,): what no column can fit; never quite 0
    contrasts: int  # n less the unpenalised columns

    def of(self, responses: Array) -> "Reduced":
        return self._replace(targets=self.targets[responses], rss=self.rss[responses])


class _Point(NamedTuple):
    """The deviance at log λ (R, m), with its derivatives."""

    deviance: Array
    slope: Array
    curvature: Array  # (R, m, m)
    df: Array  # of each group
    u: Array  # (R, p), in units of √D
    posterior: Array  # (R, p, p): (I + AᵀA)⁻¹

    def of(self, responses: Array) -> "_Point":
        return _Point(*(each[responses] for each in self))


def best_penalties(problem: Reduced, least: Array | float = 0.0) -> tuple[Array, Array]:
    """Each response's λ, (R, m), which is no less than its group's `least`; and its deviance there."""
    squares = np.maximum(np.sum(problem.columns**2, axis=0), np.finfo(float).tiny / _NO_PENALTY)
    own = [squares[group > 0] for group in problem.groups]
    marks = np.array([[_NO_PENALTY * s.min(), np.median(s), s.sum() / _NO_DF] for s in own])
    low, middle, high = np.log(np.maximum(marks.T, least))
    logs = np.tile(middle, (len(problem.rss), 1))
    here, going = _point(problem, logs), np.arange(len(logs))
    scans = [
        np.linspace(max(np.log(s.min()) - _BEYOND, end), np.log(s.max()) + _BEYOND, _SCANNED)
        for s, end in zip(own, low)
    ]
    for _ in range(_MOST_RESTARTS):
        _converge(problem, logs, here, going, (low, high))
        gains, trial = _best_elsewhere(problem, logs[going], here.of(going), scans)
        if not len(going := going[gains > _CLEARLY_BETTER]):
            break
        _descend(problem, logs, here, going, trial[gains > _CLEARLY_BETTER])
    return np.where(logs >= high, np.inf, np.exp(logs)), here.deviance


def _converge(problem: Reduced, logs: Array, here: _Point, going: Array, limits: tuple[Array, Array]) -> None:
    """Move `logs` and `here` to the nearest minimum, for the responses `going`."""
    low, high = limits
    for _ in range(_MOST_STEPS):
        now = here.of(going)
        held = ((logs[going] >= high) & (now.slope <= 0)) | ((logs[going] <= low) & (now.slope >= 0))
        steps = _newton_steps(now, held | (np.abs(now.slope) < _LEVEL))
        moved = _descend(problem, logs, here, going, np.clip(logs[going] + steps, low, high))
        if not len(going := going[moved > _SETTLED]):
            return


def _best_elsewhere(problem: Reduced, logs: Array, at: _Point, scans: list[Array]) -> tuple[Array, Array]:
    """The most that the deviance falls when one λ moves along its whole scan; and the log λ there.

    Multiplying a λ by t adds (t − 1)·I to its own block, so that block's eigenvalues give every t at once.
    """
    gains, trial = np.zeros(len(logs)), logs.copy()
    for j, (group, scan) in enumerate(zip(problem.groups > 0, scans)):
        values, vectors = np.linalg.eigh(at.posterior[:, group][:, :, group])
        shifts = scan - logs[:, j, None]
        added = np.expm1(shifts)[:, :, None]
        stretch = 1 + added * values[:, None]
        of_fit = np.log1p(np.sum(added * (at.u[:, None, group] @ vectors) ** 2 / stretch, axis=2))
        falls = group.sum() * shifts - problem.contrasts * of_fit - np.log(stretch).sum(axis=2)
        falls = np.where(np.isfinite(falls), falls, 0.0)
        better = falls.max(axis=1) > gains
        gains[better], trial[better] = falls.max(axis=1)[better], logs[better]
        trial[better, j] = scan[falls.argmax(axis=1)[better]]
    return gains, trial


def _point(problem: Reduced, logs: Array) -> _Point:
    (rows, p), groups = problem.columns.shape, problem.groups
    stacked = np.zeros((len(logs), rows + p + 1, p + 1))
    stacked[:, :rows, :p] = problem.columns * (np.exp(-logs / 2) @ groups)[:, None]
    stacked[:, :rows, p], stacked[:, rows:-1, :p] = problem.targets, np.eye(p)
    stacked[:, -1, p] = np.sqrt(problem.rss)
    factor = triangular(stacked)
    diagonal, inverse = np.abs(np.diagonal(factor, axis1=1, axis2=2)), np.linalg.inv(factor[:, :p, :p])
    deviance = 2 * (problem.contrasts * np.log(diagonal[:, p]) + np.log(diagonal[:, :p]).sum(axis=1))
    u = (inverse @ factor[:, :p, p:])[:, :, 0] / diagonal[:, p:]
    posterior, by_group = inverse @ inverse.mT, groups * u[:, None]
    penalty, lost = (u * u) @ groups.T, np.diagonal(posterior, axis1=1, axis2=2) @ groups.T
    df = groups.sum(axis=1) - lost
    of_fit = 2 * by_group @ posterior @ by_group.mT + penalty[:, None] * penalty[:, :, None]
    curvature = -problem.contrasts * of_fit - groups @ posterior**2 @ groups.T
    curvature += (problem.contrasts * penalty + lost)[:, None] * np.eye(len(groups))
    return _Point(deviance, problem.contrasts * penalty - df, curvature, df, u, posterior)


def _newton_steps(at: _Point, held: Array) -> Array:
    """Downhill even where the curvature is negative, and longer where a smooth is fading out or in."""
    slope, apart = np.where(held, 0.0, at.slope), held[:, None] | held[:, :, None]
    values, vectors = np.linalg.eigh(np.where(apart, np.eye(held.shape[1]), at.curvature))
    along = (slope[:, None] @ vectors) / np.maximum(np.abs(values), _LEVEL)[:, None]
    steps = -(along @ vectors.mT)[:, 0]
    steps = np.where((at.df < _FADING) & (np.abs(steps) > 0.8) & (steps * slope < 0), 4 * steps, steps)
    shortened: Array = steps / np.maximum(np.abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP, 1.0)
    return np.where(held, 0.0, shortened)


def _descend(problem: Reduced, logs: Array, here: _Point, going: Array, trial: Array) -> Array:
    """Move `logs` and `here` to the trial, halving each step until it does not climb. How far each moved."""
    moved, pending = np.zeros(len(going)), np.arange(len(going))
    for _ in range(_MOST_HALVINGS):
        who = going[pending]
        there = _point(problem.of(who), trial[pending])
        noise = _NOISE * (problem.contrasts + np.abs(there.deviance))
        better = there.deviance <= here.deviance[who] + noise
        moved[pending[better]] = np.abs(trial[pending] - logs[who]).max(axis=1)[better]
        logs[who[better]] = trial[pending[better]]
        for old, new in zip(here, there):
            old[who[better]] = new[better]
        if not len(pending := pending[~better]):
            break
        trial[pending] = (trial[pending] + logs[going[pending]]) / 2
    return moved
