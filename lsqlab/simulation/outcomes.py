"""What each estimator of `montecarlo` makes of each repetition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.estimators.answers import Solver
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.inference.intervals import critical_value
from lsqlab.simulation import resolution
from lsqlab.simulation.integration import points_error
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.streams import Purpose, stream

SOLVED_TOGETHER = 4  # blocks; on shorter arrays, threads spend their time waiting for the interpreter
_REPS_AT_POINTS = 32  # they show where the curves miss the truth, which is all that `points_errors` needs
_TEST_CHOICES = 4096  # places for a new observation
_CHOICES_PER_POINT = 8  # of a population, whose many points differ in weight
_WORSE_DESIGN = 1e3  # how many times the rounding of the first design a redrawn one may have


class Entrant(NamedTuple):
    """An estimator, ready to run."""

    stage: Stage
    solver: Solver
    truth: Array  # of each term; NaN for one whose coefficient means nothing
    sampled: bool = False  # whether the test points give its curve's error only as a sample would


class PointsError(NamedTuple):
    """What the sampling of the test points adds to a Monte Carlo standard error."""

    own: float  # of the curve's MSE
    paired: float  # of that less the first estimator's


class Outcome(NamedTuple):
    """One estimator's results, with repetitions along the last axis."""

    estimate: Array  # (b, R)
    se: Array
    reach: Array  # half the length of the confidence interval
    prediction_mse: Array  # (R,)
    offered: Array  # whether there was a prediction interval
    predicted: Array  # whether it held a new observation
    df: Array
    kept: Array  # how many terms; empty, of shape (0, R), unless the estimator selects
    sound: Array

    def only(self, chosen: Array) -> "Outcome":
        return self if chosen.all() else Outcome(*(values[..., chosen] for values in self))


class Piece(NamedTuple):
    """A few repetitions."""

    rss: Array  # of least squares, where that did not fail
    outcomes: dict[str, Outcome]


class _Drawn(NamedTuple):
    """Training sets, and the one new observation that each meets."""

    sets: TrainingSets
    at: Array  # its test point
    observed: Array


@dataclass(frozen=True, eq=False)
class Simulation:
    repetitions: Repetitions
    stage: Stage
    entrants: Mapping[str, Entrant]
    with_least_squares: bool  # whether its RSS is wanted, as an estimate of the noise

    @cached_property
    def _test_choices(self) -> Array:
        """Test points, each as often as its weight says."""
        weights, count = self.stage.test.weights, _TEST_CHOICES
        if self.repetitions.truth.population is not None or self.stage.test.sampled:
            count = max(count, _CHOICES_PER_POINT * len(weights))
        return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)

    def pieces(self, blocks: Sequence[int]) -> Iterator[Piece]:
        """The outcomes of consecutive blocks."""
        repetitions, level = self.repetitions, self.repetitions.settings.level
        at_once = min(self.stage.at_once(), *(each.solver.at_once for each in self.entrants.values()))
        together = 1 if self.stage.redraws else min(max(at_once // repetitions.size, 1), SOLVED_TOGETHER)
        drawn = (each for block in blocks for each in self._drawn(block, at_once))
        while some := list(islice(drawn, together)):
            whole = _as_one(some)
            outcomes = {
                name: _outcome(each, whole, level, noisy=bool(repetitions.truth.sigma))
                for name, each in self.entrants.items()
            }
            yield Piece(self._least_squares_rss(whole.sets), outcomes)

    def points_errors(self) -> dict[str, PointsError]:
        if not any(each.sampled for each in self.entrants.values()):
            return dict.fromkeys(self.entrants, PointsError(0.0, 0.0))
        test = self.stage.test
        misses = {name: self._squared_misses(each) for name, each in self.entrants.items()}
        first = next(iter(misses.values()))
        return {
            name: PointsError(float(points_error(own, test)), float(points_error(own - first, test)))
            for name, own in misses.items()
        }

    def _squared_misses(self, entrant: Entrant) -> Array:
        """At each test point, over the first repetitions; 0 if the points' sampling does not matter."""
        test, repetitions = self.stage.test, self.repetitions
        squares, count = np.zeros(len(test.weights)), 0
        drawn = (sets for block in repetitions.blocks for sets in repetitions.draws(block, 1))
        for sets in islice(drawn, _REPS_AT_POINTS if entrant.sampled else 0):
            answers = entrant.solver.solve(sets)
            if answers.totals.sound.all():
                squares += (answers.curves()[:, 0] - test.truth) ** 2
                count += 1
        return squares / max(count, 1)

    def _drawn(self, block: int, at_once: int) -> Iterator[_Drawn]:
        repetitions, test, choices = self.repetitions, self.stage.test, self._test_choices
        seed = repetitions.settings.seed
        places, noises = stream(seed, Purpose.TEST_POINTS, block), stream(seed, Purpose.TEST_NOISE, block)
        for sets in repetitions.draws(block, at_once):
            at = choices[np.asarray(places.random(len(sets)) * len(choices), np.intp)]
            noise = repetitions.truth.noise.draw(noises, at.shape, repetitions.settings.reps)
            yield _Drawn(sets, at, test.truth[at] + test.spread[at] * noise)

    def _least_squares_rss(self, sets: TrainingSets) -> Array:
        if not (self.with_least_squares and self.stage.in_one_frame):
            return np.empty(0)
        projected = self.stage.project(sets)
        rss: Array = projected.rss[projected.frames.sound].ravel()
        return rss if self.repetitions.truth.sigma else np.where(_is_exact(rss, self.stage), 0.0, rss)


def _as_one(some: list[_Drawn]) -> _Drawn:
    """Consecutive draws on a fixed design."""
    if len(some) == 1:
        return some[0]
    sets, at, observed = zip(*some)
    whole = TrainingSets(np.concatenate([each.noise for each in sets]), None, sets[0].first)
    return _Drawn(whole, np.concatenate(at), np.concatenate(observed))


def _outcome(entrant: Entrant, drawn: _Drawn, level: float, noisy: bool) -> Outcome:
    sets, at, observed = drawn
    answers = entrant.solver.solve(sets)
    totals, (estimate, se), errors = answers.totals, answers.coefficients(), answers.curve_errors()
    critical = _critical_values(level, totals.interval_df)
    centre, variance = answers.new_observations(at)
    if not noisy:  # nothing then swamps rounding, which would pass for bias, spread and intervals
        exact = _is_exact(totals.rss, entrant.stage)
        estimate, errors = _less_rounding(entrant, estimate, errors, exact)
        se, variance = np.where(exact, 0 * se, se), np.where(exact, 0.0, variance)
    offered = (variance > 0) & np.isfinite(critical)
    return Outcome(
        estimate=estimate,
        se=se,
        reach=se * critical,
        prediction_mse=errors,
        offered=offered,
        predicted=offered & ((centre - observed) ** 2 <= critical**2 * variance),
        df=np.broadcast_to(totals.df, len(sets)),
        kept=np.empty((0, len(sets))) if totals.b is None else totals.b[None],
        sound=totals.sound & np.isfinite(errors),
    )


def _is_exact(rss: Array, stage: Stage) -> Array:
    return rss <= stage.noiseless.exact_below


def _less_rounding(entrant: Entrant, estimate: Array, errors: Array, exact: Array) -> tuple[Array, Array]:
    """An estimate or a curve that misses the truth only by rounding does not miss it."""
    stage, truth = entrant.stage, entrant.truth[:, None]
    slack = np.where(exact & stage.redraws, _WORSE_DESIGN, 1.0)
    of_terms = slack * resolution.of_coefficients(stage.noiseless)[:, None]
    of_curve = slack * resolution.relative(stage.test.truth) * np.abs(stage.test.truth).max()
    return np.where(np.abs(estimate - truth) <= of_terms, truth, estimate), without_rounding(
        errors, of_curve**2, 1.0
    )


def _critical_values(level: float, df: Array | float) -> Array:
    """Each distinct one is found once, since it costs more than a small fit."""
    if np.ndim(df) == 0:
        return critical_value(level, df)
    distinct, which = np.unique(df, return_inverse=True)
    found: Array = critical_value(level, distinct)[which]
    return found
