"""Running the repetitions of `montecarlo`, and tallying what each estimator did."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.linalg.span import lengths
from lsqlab.simulation.estimators import ESTIMATORS, Solver
from lsqlab.simulation.frames import Frames, Model, Projected
from lsqlab.simulation.moments import median, moments, total
from lsqlab.simulation.streams import Purpose, stream

BINS = 41
PILOT_REPS = 2000  # whole blocks with at least this many are kept, for medians and the histogram's range
_TEST_CHOICES = 4096
Tally: TypeAlias = dict[tuple[str, str], Any]


class Outcome(NamedTuple):
    """One estimator's results, with repetitions along the last axis."""

    estimate: Array
    se: Array
    reach: Array  # of the confidence interval
    prediction_mse: Array
    predicted: Array  # whether the prediction interval held a new observation
    sound: Array

    def only(self, chosen: Array) -> "Outcome":
        return self if chosen.all() else Outcome(*(values[..., chosen] for values in self))


class Piece(NamedTuple):
    rss: Array
    outcomes: dict[str, Outcome]


class _Ready(NamedTuple):
    solver: Solver
    error_factor: Array  # the squared prediction error is ‖factor·(coordinates, −1)‖²
    unit_se: Array


class Trials(NamedTuple):
    tally: Tally
    medians: dict[str, tuple[Array, Array]]  # of the estimates and of the prediction error
    edges: dict[str, Array]  # (b, BINS + 1)


@dataclass(frozen=True, eq=False)
class Simulation:
    model: Model
    truth: Array  # the true coefficients

    def _prepare(self, frames: Frames) -> dict[str, _Ready]:
        settings, test, ready = self.model.repetitions.settings, self.model.test, {}
        for name in settings.estimators:
            solver = ESTIMATORS[name](frames, settings)
            wanted = np.broadcast_to(test.truth[:, None], (*solver.readout.shape[:2], 1))
            weighted = np.concatenate([solver.readout, wanted], axis=2) * np.sqrt(test.weights)[:, None]
            unit_se = np.where(solver.identified, lengths(solver.to_terms), np.nan)[..., None]
            ready[name] = _Ready(solver, triangular(weighted), unit_se)
        return ready

    @cached_property
    def fixed(self) -> dict[str, _Ready]:
        return self._prepare(self.model.fixed)

    @cached_property
    def _test_choices(self) -> Array:
        """Test points, each as often as its weight says."""
        return np.searchsorted(
            np.cumsum(self.model.test.weights), (np.arange(_TEST_CHOICES) + 0.5) / _TEST_CHOICES
        )

    def pieces(self, block: int) -> Iterator[Piece]:
        model, repetitions = self.model, self.model.repetitions
        seed, test = repetitions.settings.seed, model.test
        places, noises = stream(seed, Purpose.TEST_POINTS, block), stream(seed, Purpose.TEST_NOISE, block)
        for draw in repetitions.draws(block, model.at_once()):
            frames = model.frames(draw.redrawn)
            projected = model.project(frames, draw)
            shape = projected.rss.shape
            at = self._test_choices[np.asarray(places.random(shape) * _TEST_CHOICES, np.intp)]
            observed = test.truth[at] + test.spread[at] * repetitions.truth.noise.draw(noises, shape, 1)
            ready = self.fixed if draw.redrawn is None else self._prepare(frames)
            outcomes = {name: _outcome(each, frames, projected, at, observed) for name, each in ready.items()}
            yield Piece(projected.rss[frames.sound].ravel(), outcomes)

    def tally(self, piece: Piece, edges: dict[str, Array]) -> Tally:
        found: Tally = {("", "rss"): moments(piece.rss)}
        truth, (first, reference) = self.truth[:, None], next(iter(piece.outcomes.items()))
        for name, whole in piece.outcomes.items():
            each = whole.only(whole.sound)
            tests = (np.abs(each.estimate - truth) <= each.reach, np.abs(each.estimate) > each.reach)
            hits = [*tests, each.estimate * np.sign(truth) < 0]
            found |= {
                (name, "estimate"): moments(each.estimate, higher=True),
                (name, "model_variance"): moments(each.se * each.se),
                (name, "hits"): np.bitwise_count(np.packbits(hits, axis=-1)).sum(axis=-1, dtype=np.int64),
                (name, "prediction_mse"): moments(each.prediction_mse),
                (name, "predicted"): np.count_nonzero(each.predicted),
                (name, "histogram"): _histogram(each.estimate, edges[name]),
            }
            if name != first:
                both = whole.sound & reference.sound
                own, other = whole.only(both), reference.only(both)
                gap = own.estimate - other.estimate
                found[name, "bias_difference"] = moments(gap)
                found[name, "mse_difference"] = moments(gap * (own.estimate + other.estimate - 2 * truth))
                found[name, "prediction_mse_difference"] = moments(own.prediction_mse - other.prediction_mse)
        return found

    def run(self) -> Trials:
        repetitions = self.model.repetitions
        blocks, first = repetitions.blocks, -(-PILOT_REPS // repetitions.size)
        pilot = list(
            chain.from_iterable(repetitions.run(lambda block: list(self.pieces(block)), blocks[:first]))
        )
        medians, edges = {}, {}
        for name in self.fixed:
            kept = [piece.outcomes[name].only(piece.outcomes[name].sound) for piece in pilot]
            estimates = np.concatenate([each.estimate for each in kept], axis=-1)
            medians[name] = median(estimates), median(np.concatenate([each.prediction_mse for each in kept]))
            edges[name] = _edges(estimates)
        rest = repetitions.run(
            lambda block: total(self.tally(each, edges) for each in self.pieces(block)), blocks[first:]
        )
        return Trials(total(chain((self.tally(piece, edges) for piece in pilot), rest)), medians, edges)


def _outcome(ready: _Ready, frames: Frames, projected: Projected, at: Array, observed: Array) -> Outcome:
    solver, factor = ready.solver, ready.error_factor
    coordinates, scale, noise_sd, critical, keep = solver.solve(projected)
    unit_se = ready.unit_se if keep is None else np.sqrt(solver.to_terms**2 @ keep**2)
    se = unit_se * scale[:, None]
    errors = factor[:, :, :-1] @ coordinates
    errors -= factor[:, :, -1:]
    prediction_mse = np.einsum("gjk,gjk->gk", errors, errors)
    if len(at) == 1:
        rows = solver.readout[0].T.take(at[0], axis=1)[None]
    else:
        rows = np.take_along_axis(solver.readout, at[..., None], axis=1).mT
    miss = np.einsum("gjk,gjk->gk", rows, coordinates) - observed
    rows = rows if keep is None else rows * keep
    predicted = miss**2 <= critical**2 * (noise_sd**2 + scale**2 * np.einsum("gjk,gjk->gk", rows, rows))
    reach = se * (critical[:, None] if critical.ndim else critical)
    estimate, se, reach = (
        np.moveaxis(values, 1, 0).reshape(values.shape[1], -1)
        for values in (solver.to_terms @ coordinates, se, reach)
    )
    sound = frames.sound[:, None] & np.isfinite(prediction_mse)
    return Outcome(estimate, se, reach, prediction_mse.ravel(), predicted.ravel(), sound.ravel())


def _edges(estimates: Array) -> Array:
    """Bins over the central 98% of the estimates, and a third as far again on each side."""
    ordered = np.sort(estimates) if estimates.size else np.zeros((len(estimates), 1))
    cut = ordered.shape[1] // 100
    low, high = ordered[:, cut, None], ordered[:, -1 - cut, None]
    width = np.maximum(high - low, 1e-9 * np.abs(high) + 1e-300)
    edges: Array = (low + high) / 2 + width * np.linspace(-5 / 6, 5 / 6, BINS + 1)
    return edges


def _histogram(estimates: Array, edges: Array) -> Array:
    """Counts, with the estimates beyond the range in the two end bins."""
    position = estimates - edges[:, :1]
    position *= BINS / (edges[:, -1:] - edges[:, :1])
    index = np.clip(position, 0, BINS - 1, out=position).astype(np.intp)
    index += BINS * np.arange(len(edges))[:, None]
    if not np.isfinite(edges.sum()):  # coefficients that overflowed
        return np.zeros((len(edges), BINS), int)
    return np.bincount(index.ravel(), minlength=BINS * len(edges)).reshape(-1, BINS)
