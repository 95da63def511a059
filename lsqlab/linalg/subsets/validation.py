"""Cross-validation of a search, which is run again on each training set.

Scoring only the subsets that all the rows chose would let each held-out row vote for its own model. So the
shortcut through the leverages serves the nested order alone. Hastie, Tibshirani and Friedman, The Elements
of Statistical Learning (2009), section 7.10.2.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.linalg.folds import relative_se, training_factors
from lsqlab.linalg.smoother import LEVERAGE_ONE
from lsqlab.linalg.subsets.candidates import Candidates
from lsqlab.linalg.subsets.orthogonal import orthonormal
from lsqlab.linalg.subsets.problems import Found, Problems, basis_of, leading_sums, searched
from lsqlab.linalg.triangle import block_rows
from lsqlab.machine.parallel import on_threads, slices

_UNSUPPORTED = 1e-5  # a training set with less of a direction than this cannot estimate it
_NO_ROOM = 1e-12  # 1 − leverage below this is rounding
_LOOCV_SECONDS = 1.5  # by the estimate below, which is the same on every machine
_MANY_ROWS = 10**5  # from which factoring the folds repays threads
_NUMBERS_AT_ONCE = 2**17  # in the terms of one task's training sets


class Validated(NamedTuple):
    """For each problem and size: (G, L)."""

    score: Array  # the weighted mean squared error of the held-out rows
    se: Array


def search_seconds(candidates: Candidates, rank: int) -> float:
    """About how long it takes to search one training set, and to score its models. Fitted to timings."""
    count, most = int(candidates.widths.sum()), candidates.most
    if candidates.search != "best":
        return most * (3e-6 + 2e-9 * rank * (count + rank))
    branching = 2e-8 * 2 ** (0.8 * len(candidates.groups))  # between a usual search and the hardest
    return most**2 * (1e-6 + 1e-9 * rank * most) + branching


def loocv_is_quick(found: Found) -> bool:
    problems, candidates = found.problems, found.candidates
    seconds = problems.n * search_seconds(candidates, problems.target.shape[1])
    return candidates.search == "nested" or seconds <= _LOOCV_SECONDS


def leave_one_out(found: Found) -> Validated:
    problems = found.problems
    nested, (count, rank) = found.candidates.search == "nested", problems.target.shape
    size = max(block_rows(rank) // count, 1) if nested else _at_once(found)

    def errors(some: slice) -> tuple[Array, Array]:
        frame, residual, weights = problems.rows(some)
        if nested:
            return _by_leverages(found, frame, residual), weights.T
        rows = _augmented(frame, residual).transpose(1, 0, 2)
        return _held_out(found, _without(rows), rows[:, :, None], problems.n), weights.T

    return _pooled(found, on_threads(errors, slices(problems.n, size)))


def k_fold(found: Found, folds: Sequence[Array]) -> Validated:
    problems = found.problems
    if len(folds) == problems.n:
        return leave_one_out(found)
    parts, weights = zip(
        *on_threads(lambda rows: _factor(problems, rows), folds, worthwhile=problems.n > _MANY_ROWS)
    )
    trained, tasks = training_factors(parts, _merged), slices(len(folds), _at_once(found))
    stacks = [(np.stack(list(islice(trained, task.stop - task.start))), task) for task in tasks]

    def errors(stack: tuple[Array, slice]) -> tuple[Array, Array]:
        training, task = stack
        return _held_out(found, training[..., :-1, :], np.stack(parts[task]), len(folds)), np.stack(
            weights[task]
        )

    return _pooled(found, on_threads(errors, stacks))


def _at_once(found: Found) -> int:
    """How many training sets of each problem make one task."""
    count, rank = found.problems.target.shape
    return max(_NUMBERS_AT_ONCE // (count * rank * len(found.problems.terms.scales)), 1)


def _augmented(frame: Array, residual: Array) -> Array:
    whole = np.broadcast_to(frame, (*residual.shape, frame.shape[-1]))
    return np.concatenate([whole, residual[..., None]], axis=-1)


def _merged(factors: Sequence[Array]) -> Array:
    return triangular(np.concatenate(factors, axis=-2))


def _factor(problems: Problems, rows: Array) -> tuple[Array, Array]:
    """The square factor of [frame, residual] at these rows, and their total weight."""
    count, rank = problems.target.shape
    factor, weight = np.zeros((count, rank + 1, rank + 1)), np.zeros(count)
    for some in slices(len(rows), block_rows(rank + 1)):
        frame, residual, weights = problems.rows(rows[some])
        factor, weight = _merged([factor, _augmented(frame, residual)]), weight + weights.sum(axis=1)
    return factor, weight


def _without(rows: Array) -> Array:
    """From a row (f, e) of [frame, residual], the first k rows of the factor of all the others.

    With tⱼ = 1 − f₁² − ... − fⱼ², that is Cholesky's factor of I − ffᵀ, in closed form: √(tⱼ/tⱼ₋₁) on the
    diagonal, and −fⱼ·fₗ/√(tⱼ·tⱼ₋₁) beyond it. If the row has leverage 1, one row of the factor is 0.
    """
    frame, rank = rows[..., :-1], rows.shape[-1] - 1
    after = 1 - np.cumsum(frame**2, axis=-1)
    before = np.concatenate([np.ones_like(after[..., :1]), after[..., :-1]], axis=-1)
    shares = -frame / np.sqrt(np.where(after > _NO_ROOM, after * before, np.inf))
    factor: Array = np.triu(shares[..., None] * rows[..., None, :], 1)
    kept = np.where(after > _NO_ROOM, after, 0.0) / np.maximum(before, _NO_ROOM)
    factor[..., range(rank), range(rank)] = np.where(before > _NO_ROOM, np.sqrt(kept), 1.0)
    return factor


def _held_out(found: Found, training: Array, held: Array, folds: int) -> Array:
    """The squared errors (K, G, L) of K folds, each given as rows of [frame, residual]: (K, G, m, k + 1)."""
    problems, (count, _, rank, _) = found.problems, training.shape
    terms, whole = problems.terms, np.tile(problems.target, (count, 1))
    if len(terms.vectors) > 1:
        terms = terms._replace(vectors=np.tile(terms.vectors, (count, 1, 1)))
    training, held = (each.reshape(-1, *each.shape[2:]).mT for each in (training, held))
    to_training, target = training[:, :-1], (whole[:, None] @ training[:, :-1])[:, 0] + training[:, -1]
    lost = np.abs(np.diagonal(to_training, axis1=1, axis2=2)).min(axis=1, keepdims=True) < _UNSUPPORTED
    floors, errors = np.where(lost, terms.rounding, terms.floors), []
    for chain in searched(
        found.candidates, terms.vectors @ to_training, target, floors, problems.planned * folds
    ):
        basis = np.broadcast_to(basis_of(terms, chain.order), (len(whole), chain.order.shape[1], rank))
        both = orthonormal(np.concatenate([basis @ to_training, basis], axis=2), _UNSUPPORTED, rank)
        steps = both[..., rank:] * (both[..., :rank] @ target[..., None])
        steps[basis.any(axis=2) & ~both.any(axis=2)] = np.nan
        missed = (whole[:, None] - leading_sums(chain, steps)) @ held[:, :-1] + held[:, -1:]
        errors.append(np.vecdot(missed, missed))
    return np.reshape(np.concatenate(errors, axis=1), (count, len(problems.target), -1))


def _by_leverages(found: Found, frame: Array, residual: Array) -> Array:
    """The squared errors (m, G, L) of leaving out each of m rows, when the models do not depend on y."""
    (chain,), (basis,) = found.chains, found.bases
    room = 1 - leading_sums(chain, (basis @ frame.mT) ** 2)
    missed = residual[:, None] + (found.problems.target[:, None] - found.fitted) @ frame.mT
    squares: Array = (missed / np.where(room < LEVERAGE_ONE, np.nan, room)) ** 2
    return squares.transpose(2, 0, 1)


def _pooled(found: Found, blocks: Iterable[tuple[Array, Array]]) -> Validated:
    """From blocks of weighted squared errors (K, G, L) and their weights (K, G), for K rows or folds."""
    unit = np.where(found.rss > 0, found.rss, 1.0)  # so that fourth powers do not overflow
    sums, weighing, count = np.zeros((3, *unit.shape)), np.zeros((2, len(unit), 1)), 0
    for errors, weights in blocks:
        errors, weights = errors / unit, weights[..., None]
        sums += np.sum([errors, errors**2, errors * weights], axis=1)
        weighing += np.sum([weights, weights**2], axis=1)
        count += len(errors)
    score = sums[0] * unit / weighing[0]
    # An exact fit with rows to spare predicts each of them, to rounding.
    score[(found.rss == 0) & (score * weighing[0] * _UNSUPPORTED**2 <= found.problems.exact_below)] = 0.0
    return Validated(score, score * relative_se(sums, weighing[0], weighing[1], count))
