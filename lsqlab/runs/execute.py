"""Running a job: config → dataset → experiment → result."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from lsqlab.config.keys import DEFAULTS, USUAL_B, USUAL_MAX_B
from lsqlab.data.dataset import Dataset
from lsqlab.deferred import Deferred, as_held
from lsqlab.design import left_out, mentions
from lsqlab.estimators import pinning
from lsqlab.experiments import EXPERIMENTS, runner
from lsqlab.machine.memory import require_memory
from lsqlab.notes import Routine
from lsqlab.record import Record
from lsqlab.runs.plan import Job
from lsqlab.simulation.truth import simulate
from lsqlab.tables import finite_only
from lsqlab.version import __version__

_PER_POINT = 12  # numbers, whatever the design
_PER_INPUT = 3  # for each further input: itself, and what is made in drawing or reading it


def dataset_of(job: Job) -> Dataset:
    settings = job.settings
    if not settings.data and settings.predict is None:
        return simulate(settings)
    from lsqlab.data.load import load_dataset, with_new_rows

    if settings.data:
        return load_dataset(settings, job.table, mentions(settings))
    return with_new_rows(simulate(settings), settings)


def _require_room(job: Job, n: int, inputs: int) -> None:
    settings = job.settings
    usual = USUAL_MAX_B if "max_b" in job.used else 0 if settings.data else USUAL_B
    listed = len(settings.terms or ()) or (inputs + 1 if inputs > 1 else max(usual, 2))
    size = max(settings.b or 0, settings.max_b or 0) or listed
    numbers = (EXPERIMENTS[job.experiment].copies * size + _PER_POINT + _PER_INPUT * (inputs - 1)) * n
    require_memory(numbers, f"{job.experiment} on {n:,} points", "Use fewer points, or fewer terms.")


def provenance() -> dict[str, Any]:
    versions = {"lsqlab": __version__, "python": sys.version.split()[0], "numpy": np.__version__}
    return versions | {"time": datetime.now(UTC).isoformat(timespec="seconds")}


def unused_note(keys: tuple[str, ...], experiment: str) -> list[str]:
    return [f"Not used by {experiment} with these settings: {', '.join(keys)}."] if keys else []


def execute(job: Job, data: Dataset | None = None) -> Record:
    """Call within `computing`. `data` spares reading a file again."""
    if not job.settings.data:
        _require_room(job, job.settings.n, job.settings.predictors or 1)
    data = data or dataset_of(job)
    _require_room(job, data.n, len(data.names))
    for label, estimator in job.estimators.items():
        pinning.require_within(estimator.heaviest, data, label)
    result = runner(job.experiment)(job.settings, data, job.estimators)
    named = {"x_name": data.names[0], "y_name": data.y_name} if job.settings.data else {}
    config, unused = job.config | result.config, job.unused
    if "basis" in config and len(data.names) > 1 and config.pop("basis") != DEFAULTS.basis:
        unused += ("basis",)
    picks_its_own = "max_b" in config or all(each.searches for each in job.estimators.values())
    shortened = [] if picks_its_own else left_out(job.settings, data)
    result = replace(
        result,
        experiment=job.experiment,
        config={key: config[key] for key in job.used if key in config},
        summary=result.summary | named | dict(data.summary),
        notes=[*unused_note(unused, job.experiment), *data.notes, *shortened, *result.notes],
    )
    return finished(result, dict(data.provenance) | ({"own_estimators": list(job.own)} if job.own else {}))


def finished(result: Record, origins: dict[str, Any]) -> Record:
    """In built-in types, with a note on each undefined value, and with its provenance."""
    tables = (each.sample if isinstance(each, Deferred) else each for each in as_held(result.tables).values())
    summary, undefined = finite_only(result.summary, tables)
    notes = [*result.notes, *undefined]
    return replace(
        result,
        summary=summary,
        notes=[str(note) for note in notes],
        routine={str(note): note.brief for note in notes if isinstance(note, Routine)},
        provenance=provenance() | origins,
    )
