"""Running a saved run again from its own config."""

from pathlib import Path
from typing import NamedTuple

from lsqlab.config.layers import IN_MEMORY, STANDARD_INPUT
from lsqlab.errors import LsqlabError, suggestion
from lsqlab.experiments import EXPERIMENTS
from lsqlab.record import Record, abridged
from lsqlab.runs import store
from lsqlab.runs.compare import Difference, compare
from lsqlab.runs.execute import execute
from lsqlab.runs.plan import plan, read_keys
from lsqlab.runs.study import run_study


class Checked(NamedTuple):
    differences: list[Difference]
    fresh: Record | None
    problem: str = ""  # why it could not be run again


def check(path: Path) -> Checked:
    """Call within `computing`."""
    saved = store.read(path)
    try:
        fresh = _rerun(saved)
    except LsqlabError as error:
        return Checked([], None, str(error))
    return Checked(list(compare(saved, abridged(fresh))), fresh)


def _rerun(saved: Record) -> Record:
    if any(saved.config.get(key) in (STANDARD_INPUT, IN_MEMORY) for key in ("data", "predict")):
        raise LsqlabError("Its data came from memory or standard input. Only a run on files can be checked.")
    if saved.experiment == "study":
        return run_study(read_keys(saved.config, {}), cache=None)
    if saved.experiment not in EXPERIMENTS:
        raise LsqlabError(
            f"There is no experiment {saved.experiment!r}. {suggestion(saved.experiment, EXPERIMENTS)}"
        )
    return execute(plan(saved.experiment, saved.config, {}))
