"""Running a saved run again from its own config."""

from pathlib import Path
from typing import NamedTuple

from lsqlab.config.tables import IN_MEMORY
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
    gains_model: bool = False


def check(path: Path) -> Checked:
    """Call within `computing`."""
    try:
        saved = store.read(path)
        fresh = _rerun(saved)
    except LsqlabError as error:
        return Checked([], [], None, str(error).removeprefix(f"{path}: "))
    differences, additions = apart_from_additions(compare(saved, abridged(fresh)), saved, fresh)
    return Checked(differences, additions, fresh, gains_model=saved.model is None and fresh.model is not None)


def _rerun(saved: Record) -> Record:
    if saved.provenance.get("own_estimators"):
        raise LsqlabError("It used a user's own estimator. Only a run of installed ones can be checked.")
    if store.reads_standard_input(saved.config) or IN_MEMORY in map(saved.config.get, store.FILE_KEYS):
        raise LsqlabError("Its data came from memory or standard input. Only a run on files can be checked.")
    if saved.experiment == "study":
        return run_study(read_keys(saved.config, {}), cache=None)
    if saved.experiment not in EXPERIMENTS:
        raise LsqlabError(
            f"There is no experiment {saved.experiment!r}. {suggestion(saved.experiment, EXPERIMENTS)}"
        )
    return execute(plan(saved.experiment, saved.config, {}))
