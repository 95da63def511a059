"""Running the repetitions of `montecarlo`, and tallying what each estimator did."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lsqlab.arrays import Array
from lsqlab.estimators.answers import Answers, Solver
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.inference.intervals import critical_value
from lsqlab.simulation.moments import median, moments, total
from lsqlab.simulation.repetitions import Repetitions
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
    offered: Array  # whether there was a prediction interval
    predicted: Array  # whether it held a new observation
    sound: Array

    def only(self, chosen: Array) -> "Outcome":
        return self if chosen.all() else Outcome(*(values[..., chosen] for values in self))


class Piece(NamedTuple):
    rss: Array
    outcomes: dict[str, Outcome]


class Trials(NamedTuple):
    tally: Tally
    medians: dict[str, tuple[Array, Array]]  # of the estimates and of the prediction error
    edges: dict[str, Array]  # (b, BINS + 1)


@dataclass(frozen=True, eq=False)
class Simulation:
    repetitions: Repetitions
    stage: Stage
    solvers: Mapping[str, Solver]
    truth: Array  # the true coefficients

    @cached_property
    def _test_choices(self) -> Array:
        """Test points, each as often as its weight says."""
        shares = (np.arange(_TEST_CHOICES) + 0.5) / _TEST_CHOICES
        return np.searchsorted(np.cumsum(self.stage.test.weights), shares)

    def pieces(self, block: int) -> Iterator[Piece]:
        """A block's outcomes, a few repetitions at a time. Each repetition also meets one new observation."""
        repetitions, test = self.repetitions, self.stage.test
        seed, level = repetitions.settings.seed, repetitions.settings.level
        places, noises = stream(seed, Purpose.TEST_POINTS, block), stream(seed, Purpose.TEST_NOISE, block)
        at_once = min(self.stage.at_once(), *(solver.at_once for solver in self.solvers.values()))
        for sets in repetitions.draws(block, at_once):
            at = self._test_choices[np.asarray(places.random(len(sets)) * _TEST_CHOICES, np.intp)]
            observed = test.truth[at] + test.spread[at] * repetitions.truth.noise.draw(noises, at.shape, 1)
            outcomes = {
                name: _outcome(solver.solve(sets), level, at, observed)
                for name, solver in self.solvers.items()
            }
            yield Piece(self._least_squares_rss(sets), outcomes)

    def _least_squares_rss(self, sets: TrainingSets) -> Array:
        if not self.stage.in_one_frame:
            return np.empty(0)
        projected = self.stage.project(sets)
        rss: Array = projected.rss[projected.frames.sound].ravel()
        return rss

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
                (name, "offered"): np.count_nonzero(each.offered),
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
        repetitions = self.repetitions
        blocks, first = repetitions.blocks, -(-PILOT_REPS // repetitions.size)
        pilot = list(
            chain.from_iterable(repetitions.run(lambda block: list(self.pieces(block)), blocks[:first]))
        )
        medians, edges = {}, {}
        for name in self.solvers:
            kept = [piece.outcomes[name].only(piece.outcomes[name].sound) for piece in pilot]
            estimates = np.concatenate([each.estimate for each in kept], axis=-1)
            medians[name] = median(estimates), median(np.concatenate([each.prediction_mse for each in kept]))
            edges[name] = _edges(estimates)
        rest = repetitions.run(
            lambda block: total(self.tally(each, edges) for each in self.pieces(block)), blocks[first:]
        )
        return Trials(total(chain((self.tally(piece, edges) for piece in pilot), rest)), medians, edges)


def _outcome(answers: Answers, level: float, at: Array, observed: Array) -> Outcome:
    (estimate, se), critical = answers.coefficients(), critical_value(level, answers.totals.interval_df)
    centre, variance = answers.new_observations(at)
    errors = answers.curve_errors()
    held = (centre - observed) ** 2 <= critical**2 * variance
    sound = answers.totals.sound & np.isfinite(errors)
    return Outcome(estimate, se, se * critical, errors, variance > 0, held & (variance > 0), sound)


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
    if not np.isfinite(edges.sum()):  # coefficients that overflowed, or that the estimator does not have
        return np.zeros((len(edges), BINS), int)
    position = estimates - edges[:, :1]
    position *= BINS / (edges[:, -1:] - edges[:, :1])
    index = np.clip(position, 0, BINS - 1, out=position).astype(np.intp)
    index += BINS * np.arange(len(edges))[:, None]
    return np.bincount(index.ravel(), minlength=BINS * len(edges)).reshape(-1, BINS)
