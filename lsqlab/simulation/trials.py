"""Running the repetitions of `montecarlo`, and tallying what each estimator did."""

from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.simulation.histograms import bin_counts, bin_edges
from lsqlab.simulation.moments import moments, total
from lsqlab.simulation.outcomes import SOLVED_TOGETHER, Outcome, Piece, Simulation

PILOT_REPS = 2000  # whole blocks with at least this many are kept, for medians and the histograms' ranges
_BLOCKS_TOGETHER = 16  # blocks of few repetitions are tallied together, as a tally has a fixed cost
_FEWEST_TASKS = 16  # so that a slow estimator's few blocks still reach every core
_SAME_ERROR = 1e-10  # two ways to one fit differ by less, and enough repetitions would call even that clear
Tally: TypeAlias = dict[str, Any]  # values that `total` can combine


class Trial(NamedTuple):
    """One estimator's."""

    tally: Tally
    pilot: Outcome  # the first repetitions, failed ones too
    edges: Array  # of its estimates' histograms


class Trials(NamedTuple):
    each: dict[str, Trial]
    noise: Tally  # of least squares' RSS
    noise_edges: Array


def run_trials(simulation: Simulation) -> Trials:
    repetitions = simulation.repetitions
    blocks, first = repetitions.blocks, -(-PILOT_REPS // repetitions.size)
    in_blocks = repetitions.run(lambda block: list(simulation.pieces([block])), blocks[:first])
    pilot = _joined(list(chain.from_iterable(in_blocks)))
    edges = {name: bin_edges(each.only(each.sound).estimate) for name, each in pilot.outcomes.items()}
    noise_edges = bin_edges(pilot.rss[None])
    together = max(min(first, _BLOCKS_TOGETHER), min(len(blocks) // _FEWEST_TASKS, SOLVED_TOGETHER))

    def tallied(start: int) -> dict[tuple[str | None, str], Any]:
        pieces = list(simulation.pieces(blocks[start : start + together]))
        return _tally(simulation, _joined(pieces), edges, noise_edges)

    rest = repetitions.run(tallied, blocks[first::together])
    tallies: dict[str | None, Tally] = {}
    for (name, measure), value in total(chain([_tally(simulation, pilot, edges, noise_edges)], rest)).items():
        tallies.setdefault(name, {})[measure] = value
    each = {name: Trial(tallies[name], outcome, edges[name]) for name, outcome in pilot.outcomes.items()}
    return Trials(each, tallies[None], noise_edges)


def _joined(pieces: list[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]

    def joined(name: str) -> Outcome:
        outcomes = [piece.outcomes[name] for piece in pieces]
        if any(len(each.kept) for each in outcomes):  # a piece that failed throughout does not say so
            outcomes = [each if len(each.kept) else each._replace(kept=each.df[None]) for each in outcomes]
        return Outcome(*(np.concatenate(parts, axis=-1) for parts in zip(*outcomes)))

    rss = np.concatenate([piece.rss for piece in pieces])
    return Piece(rss, {name: joined(name) for name in pieces[0].outcomes})


def _tally(
    simulation: Simulation, piece: Piece, edges: dict[str, Array], noise_edges: Array
) -> dict[tuple[str | None, str], Any]:
    """By estimator and measure. The noise's measures have no estimator."""
    tallies: dict[str | None, Tally] = {
        None: {"rss": moments(piece.rss), "histogram": bin_counts(piece.rss[None], noise_edges)}
    }
    reference = next(iter(piece.outcomes.values()))
    first_truth = next(iter(simulation.entrants.values())).truth[:, None]
    for name, whole in piece.outcomes.items():
        truth = simulation.entrants[name].truth[:, None]
        tallies[name] = _measures(whole.only(whole.sound), truth, edges[name])
        if whole is not reference:
            tallies[name] |= _differences(whole, reference, truth, first_truth)
        if simulation.repetitions.settings.replicates:
            tallies[name]["replicates"] = [np.where(whole.sound, (whole.estimate, whole.se), np.nan)]
    return {(name, measure): value for name, tally in tallies.items() for measure, value in tally.items()}


def _measures(outcome: Outcome, truth: Array, edges: Array) -> Tally:
    estimate, reach = outcome.estimate, outcome.reach
    miss = np.abs(estimate - truth)
    tally = {
        "estimate": moments(estimate, higher=True),
        "model_variance": moments(outcome.se * outcome.se),
        "hits": _counts([miss <= reach, np.abs(estimate) > reach, estimate * np.sign(truth) < 0]),
        "coefficient_mse": moments(np.einsum("jr,jr->r", miss, miss)),
        "prediction_mse": moments(outcome.prediction_mse),
        "df": moments(outcome.df),
        "predicted": np.count_nonzero(outcome.predicted),
        "offered": np.count_nonzero(outcome.offered),
        "histogram": bin_counts(estimate, edges),
    }
    if len(outcome.kept):
        tally["sizes"] = np.bincount(outcome.kept[0].astype(np.intp), minlength=len(truth) + 1)
        tally["kept"] = _counts(estimate != 0)
    return tally


def _counts(flags: Array | list[Array]) -> Array:
    """Along the last axis. Packing the flags first is several times as fast as summing them."""
    counts: Array = np.bitwise_count(np.packbits(flags, axis=-1)).sum(axis=-1, dtype=np.int64)
    return counts


def _differences(outcome: Outcome, reference: Outcome, truth: Array, its_truth: Array) -> Tally:
    """Paired, over the repetitions in which neither failed, and over the terms that both have.

    A term's truth differs between the two if it is the projection on models of different sizes.
    """
    both = outcome.sound & reference.sound
    own, other = outcome.only(both), reference.only(both)
    misses, others = own.estimate - truth, np.full_like(own.estimate, np.nan)
    others[: len(other.estimate)] = (other.estimate - its_truth)[: len(others)]
    gap = misses - others
    error_gap = without_rounding(own.prediction_mse - other.prediction_mse, other.prediction_mse, _SAME_ERROR)
    return {
        "bias_difference": moments(gap),
        "mse_difference": moments(gap * (misses + others)),
        "prediction_mse_difference": moments(error_gap),
    }
