"""Running a saved run again from its own config."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from lsqlab.config.tables import IN_MEMORY
from lsqlab.data.dataset import NewRows
from lsqlab.errors import LsqlabError, suggestion
from lsqlab.experiments import EXPERIMENTS
from lsqlab.record import Record, abridged
from lsqlab.runs import store
from lsqlab.runs.compare import Difference, apart_from_additions, compare, compare_tables
from lsqlab.runs.execute import dataset_of, execute
from lsqlab.runs.plan import plan, read_keys
from lsqlab.runs.study import run_study
from lsqlab.runs.tolerance import Tolerance

_MODEL_ROWS = 1000  # enough to meet every term, in a few milliseconds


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
        differences, additions = apart_from_additions(compare(saved, abridged(fresh)), saved, fresh)
        differences = differences or _of_models(saved, fresh)
    except LsqlabError as error:
        return Checked([], [], None, str(error).removeprefix(f"{path}: "))
    return Checked(differences, additions, fresh, gains_model=saved.model is None and fresh.model is not None)


def _of_models(saved: Record, fresh: Record) -> list[Difference]:
    """Models are compared by what they predict at the training rows, as their parts are not unique."""
    if saved.model is None or fresh.model is None:
        return []
    from lsqlab.estimators.predictor import opened
    from lsqlab.experiments.predictions import at_new_rows

    # The fresh one is saved too, since saving may thin it.
    old, new = opened(saved.model), opened(msgspec.Raw(fresh.model.as_saved()[0]))
    if old.schema != new.schema:
        return [Difference("model", "", "schema", "as in the file", "differs")]
    data = dataset_of(plan(saved.experiment, saved.config, {}))
    rows = np.arange(0, data.n, max(1, data.n // _MODEL_ROWS))
    probe = NewRows(data.inputs[:, rows], np.ones(len(rows)), rows + 1)
    tables = [at_new_rows(each, probe).tables["predictions"] for each in (old, new)]
    return list(compare_tables("model", tables[0], tables[1], Tolerance(fresh)))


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
