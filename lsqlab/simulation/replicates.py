"""The tables of single repetitions: every estimate, and the first few intervals."""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Table
from lsqlab.machine.memory import require_memory
from lsqlab.simulation.outcomes import Simulation
from lsqlab.simulation.performance import Performance

SHOWN_REPS = 100
SHOWN_TERMS = 12  # more than a picture can show
_NUMBERS_PER_ROW = 7  # rep, and the estimate and its standard error, each as kept, joined and in order


def require_room_for_replicates(simulation: Simulation) -> None:
    terms = [term for each in simulation.entrants.values() for term in each.stage.design.terms]
    rows = simulation.repetitions.settings.reps * len(terms)
    characters = max(map(len, terms)) + max(map(len, simulation.entrants))  # two to a number
    require_memory(
        rows * (_NUMBERS_PER_ROW + characters / 2),
        f"Keeping {rows:,} replicates",
        "Use fewer reps, or leave out replicates.",
    )


def replicates(found: Sequence[Performance]) -> Table:
    """A row for each repetition, estimator and term, in that order. A failed repetition is undefined."""
    estimate, se = np.concatenate(
        [np.concatenate(each.trial.tally["replicates"], axis=-1) for each in found], axis=1
    )
    rows, reps = estimate.shape
    keys = {key: np.tile(np.concatenate([each.keys[key] for each in found]), reps) for key in found[0].keys}
    numbers = np.repeat(np.arange(1, reps + 1), rows)
    return {"rep": numbers, **keys, "estimate": estimate.T.ravel(), "se": se.T.ravel()}


def first_intervals(found: Performance) -> Table:
    pilot, truth = found.trial.pilot, found.entrant.truth
    terms = np.flatnonzero(np.isfinite(found.estimates.mean))[:SHOWN_TERMS]
    reps = np.flatnonzero(pilot.sound)[:SHOWN_REPS]
    estimate, reach = pilot.estimate[np.ix_(terms, reps)], pilot.reach[np.ix_(terms, reps)]
    return {key: np.repeat(column[terms], len(reps)) for key, column in found.keys.items()} | {
        "rep": np.tile(reps + 1, len(terms)),
        "estimate": estimate.ravel(),
        "ci_low": (estimate - reach).ravel(),
        "ci_high": (estimate + reach).ravel(),
        "covered": (np.abs(estimate - truth[terms, None]) <= reach).ravel(),
    }
