"""Running a saved run again from its own config."""

from pathlib import Path
from typing import NamedTuple

from lsqlab.config.layers import IN_MEMORY, STANDARD_INPUT
from lsqlab.errors import LsqlabError, suggestion
from lsqlab.experiments import EXPERIMENTS
from lsqlab.record import Record, abridged
from lsqlab.runs import store
from lsqlab.runs.compare import Difference, apart_from_additions, compare
from lsqlab.runs.execute import execute
from lsqlab.runs.plan import plan, read_keys
from lsqlab.runs.study import run_study


class Checked(NamedTuple):
    differences: list[Difference]
    additions: list[Difference]  # what this release has, and the older one that saved the run had not
    fresh: Record | None
    problem: str = ""  # why it could not be run again


def check(path: Path) -> Checked:
    """Call within `computing`."""
    try:
        saved = store.read(path)
        fresh = _rerun(saved)
    except LsqlabError as error:
        return Checked([], [], None, str(error).removeprefix(f"{path}: "))
    return Checked(*apart_from_additions(compare(saved, abridged(fresh)), saved, fresh), fresh)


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
