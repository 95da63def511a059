"""Drawing training sets in blocks, and running through the blocks in order."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design, is_nested, listed_terms
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Designs, Redrawn, Stage, TrainingSets
from lsqlab.linalg.series import row_order
from lsqlab.machine.parallel import Value, on_threads, resources, slices
from lsqlab.simulation.integration import fewest_points, is_curved
from lsqlab.simulation.noise import NoiseCovariance
from lsqlab.simulation.placement import Placement
from lsqlab.simulation.truth import Truth, stated_truth
from lsqlab.streams import Purpose, stream

_BLOCK_NUMBERS = 2**17
_BLOCKS_PER_TASK = 32


@dataclass(frozen=True, eq=False)
class Repetitions:
    settings: Settings
    data: Dataset
    truth: Truth

    @cached_property
    def noiseless(self) -> Dataset:
        return replace(self.data, y=self.truth.function(self.data.inputs))

    @cached_property
    def covariance(self) -> NoiseCovariance:
        return self.truth.covariance(self.data)

    @property
    def size(self) -> int:
        """Repetitions in a block. Each block has its own streams, so this depends on n alone."""
        return max(1, _BLOCK_NUMBERS // self.data.n)

    @property
    def blocks(self) -> range:
        return range(-(-self.settings.reps // self.size))

    @property
    def placement(self) -> Placement:
        return self.truth.placement(self.data)

    def stage(self, estimators: Collection[Estimator], count: int, sizes: tuple[int, ...] = ()) -> Stage:
        """What they are shown, with at least `count` test points. `sizes` are those of a growing design."""
        settings, data = self.settings, self.noiseless
        count, curved = max(count, fewest_points(estimators)), is_curved(estimators)
        test = self.truth.test_points(self.data, count, curved, repeated=True)
        designs = Designs(
            partial(build_design, settings, data),
            sizes,
            is_nested(settings, data),
            listed_terms(settings, data),
        )
        return Stage(data, designs, test, settings.resample_x, settings.reps)

    def draws(self, block: int, at_once: int) -> Iterator[TrainingSets]:
        """A block's repetitions, a few at a time. A short block draws the start of a whole one."""
        data, seed = self.data, self.settings.seed
        rng = stream(seed, Purpose.NOISE, block) if block else np.random.default_rng(seed)
        if block == 0 and data.random_state is not None:
            rng.bit_generator.state = data.random_state
        new_x = Purpose.NEW_X if self.truth.population is None else Purpose.NEW_PREDICTORS
        x_stream = stream(seed, new_x, block) if self.settings.resample_x else None
        for part in slices(min(self.size, self.settings.reps - block * self.size), at_once):
            shape = (part.stop - part.start, data.n)
            noise = self.truth.noise.draw(rng, shape, self.settings.reps * data.n)
            redrawn = None if x_stream is None else self._redraw(x_stream, shape)
            covariance = self.covariance if redrawn is None else self._covariance_at(redrawn)
            yield TrainingSets(covariance.shaped(noise), redrawn, block * self.size + part.start)

    def _covariance_at(self, redrawn: Redrawn) -> NoiseCovariance:
        """Redrawn points come in the order of their series."""
        return NoiseCovariance(self.truth.spread(redrawn.inputs[0]), self.truth.noise.correlation)

    @cached_property
    def _series(self) -> Array | None:
        """A user's rows from first to last, if the noise or `time` makes a series of them."""
        return row_order(self.data)[0] if self.truth.noise.correlation or self.data.time is not None else None

    def _redraw(self, rng: "np.random.Generator", shape: tuple[int, int]) -> Redrawn:
        """Predictors from their population, uniform x on the domain, or a user's rows with replacement."""
        data, roots = self.data, np.ones(shape)
        if self.settings.data:
            rows = (rng.random(shape) * data.n).astype(np.intp)
            if self._series is not None:
                rows = self._series[np.sort(rows, axis=1)]
            return Redrawn(data.inputs[:, rows], data.weighted(roots, rows), self.noiseless.y[rows], rows)
        if (population := self.truth.population) is not None:
            inputs = population.draw(rng, shape, self.settings.reps * data.inputs.size)
        else:
            inputs = np.sort(rng.uniform(*data.domain, shape), axis=1)[None]
        return Redrawn(inputs, roots, self.truth.function(inputs.reshape(len(inputs), -1)).reshape(shape))

    def run(self, function: Callable[[int], Value], blocks: range) -> Iterator[Value]:
        """A function of each of these blocks, in order: on threads, or on the cluster if there is one."""
        available = resources.get()
        results: Iterator[Value] = on_threads(function, blocks)
        if available.scheduler and len(blocks) > 1:
            from lsqlab.machine.cluster import on_processes

            tasks = [blocks[part] for part in slices(len(blocks), -(-_BLOCKS_PER_TASK // blocks.step))]
            results = (value for done in on_processes(_each, function, tasks) for value in done)
        for value, block in zip(results, blocks):
            available.progress(min((block + blocks.step) * self.size, self.settings.reps), self.settings.reps)
            yield value

    def description(self) -> str:
        """What changes from one repetition to the next."""
        if not self.settings.resample_x:
            return "x fixed"
        if self.settings.data:
            return "rows redrawn with replacement"
        return "x redrawn uniformly" if self.truth.population is None else "x redrawn"


def repetitions_of(settings: Settings, data: Dataset) -> Repetitions:
    """Of the truth and the noise that the settings state."""
    truth = stated_truth(settings, data, settings.sigma or 0.0)
    if settings.formula and build_design(settings, data).discrete:
        truth = truth._replace(terms=truth.terms._replace(only_levels=True))
    # Rows that are redrawn with independent noise make no series, whatever the columns.
    if settings.data and truth.terms.written and (truth.noise.correlation or not settings.resample_x):
        from lsqlab.simulation.omitted import as_modelled, in_series_of  # only a file needs its readers

        data = in_series_of(as_modelled(settings, data, truth.terms.design()), data)
    return Repetitions(settings, data, truth)


def _each(function: Callable[[int], Value], blocks: range) -> list[Value]:
    return [function(block) for block in blocks]
