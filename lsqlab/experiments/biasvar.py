"""How does test error split into bias², variance and noise as complexity grows?"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.errors import LsqlabError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Stage
from lsqlab.experiments import parts
from lsqlab.experiments.biasvar_views import Studied, cautions, views
from lsqlab.experiments.sizes import path_sizes, reported
from lsqlab.experiments.spline_series import require_plain_x
from lsqlab.linalg.search import lowest
from lsqlab.record import Record
from lsqlab.simulation import agreement
from lsqlab.simulation.decomposition import Decomposition, decompose, with_points_error
from lsqlab.simulation.failures import cause
from lsqlab.simulation.integration import is_curved, is_sampled
from lsqlab.simulation.moments import Estimate
from lsqlab.simulation.repetitions import Repetitions, repetitions_of
from lsqlab.tables import row_count, stacked, taken

_TEST_POINTS = (64, 512)  # the fewest and the most that a path's flexibility asks for
_TEST_POINTS_PER_DF = 4
_MOST_LISTED = 512  # test points in `pointwise`
_MOST_DRAWN = 48  # and on a curve of `fits`
_LABELS = ("b", "k", "penalty", "df")


class _Places(NamedTuple):
    """The test points that get rows."""

    listed: Array  # in `pointwise`
    drawn: Array  # in `fits`


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    if settings.truth is None or settings.sigma is None:
        raise LsqlabError(
            "With data, biasvar needs truth and sigma: a fit has no bias against itself. Give both."
        )
    if all(each.takes == "x" for each in estimators.values()):
        require_plain_x(settings)
    sizes, config = _sizes(settings, data, estimators)
    repetitions = repetitions_of(replace(settings, **config), data)
    flexibility = max(*config.values(), 0, *(each.flexibility for each in estimators.values()))
    count = int(np.clip(_TEST_POINTS_PER_DF * flexibility, *_TEST_POINTS))
    stage = repetitions.stage(estimators.values(), count, sizes)
    places = _places(repetitions, stage)
    found = [_study(name, estimator, repetitions, stage, places) for name, estimator in estimators.items()]
    verdict = agreement.verdict({key: z for each in found for key, z in each.scores.items()}, settings.reps)
    summary = {"n": data.n, "reps": settings.reps, "sigma": settings.sigma} | _bests(found)
    summary |= {"comparisons": verdict.compared, "disagreements": len(verdict.disagreeing)}
    tables = {name: stacked([each.tables[name] for each in found]) for name in found[0].tables}
    notes = [*_assumptions(repetitions), *(note for each in found for note in each.notes)]
    notes += repetitions.placement.notes(stage.test, is_curved(estimators.values()))
    return Record(summary, tables, views(found, repetitions, verdict), list(dict.fromkeys(notes)), config)


def _sizes(
    settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes of a path that grows the design, and the resolved `max_b` and `b` where they matter."""
    grows = [each.complexity == "b" for each in estimators.values() if each.takes != "x"]
    sizes = tuple(path_sizes(settings, data).tolist()) if any(grows) else ()
    config = {"max_b": sizes[-1]} if sizes else {}
    return sizes, config if all(grows) else config | {"b": build_design(settings, data).size}


def _places(repetitions: Repetitions, stage: Stage) -> _Places:
    """Evenly thinned. Points that stand for a population get rows only along one x, within the data."""
    x, data = stage.test.inputs[0], repetitions.data
    points, none = np.arange(len(x)), np.empty(0, np.intp)
    if repetitions.truth.population is not None:
        points = points[(x >= data.domain[0]) & (x <= data.domain[1])] if len(data.names) == 1 else none
    listed = points[:: -(-len(points) // _MOST_LISTED) or 1]
    if not len(points) or not parts.is_one_number(data):
        return _Places(listed, none)
    ordered = points[np.argsort(x[points], kind="stable")]
    grid = np.linspace(x[ordered[0]], x[ordered[-1]], _MOST_DRAWN)
    nearest = np.interp(grid, x[ordered], np.arange(len(ordered))).round().astype(np.intp)
    return _Places(listed, ordered[np.unique(nearest)])


def _study(
    name: str, estimator: Estimator, repetitions: Repetitions, stage: Stage, places: _Places
) -> Studied:
    settings, truth = repetitions.settings, repetitions.truth
    path = list(estimator.path(stage))
    whole = _joined([decompose(steps, repetitions, stage.test, places.drawn) for steps in path])
    selects = getattr(estimator, "select", None) is not None and "select" not in estimator.idle_options()
    table, chooses = whole.averaged, selects or not path[0].labels
    step = estimator.complexity if estimator.complexity in table and not chooses else "df"
    if repetitions.placement.is_in_sample:
        table |= {"in_sample_mse": table["test_mse"], "in_sample_mse_mcse": table["test_mse_mcse"]}
    best = table[step][lowest(table["total"])].item() if np.isfinite(table["total"]).any() else math.nan
    scores = _scores(name, table, step, settings.reps, truth.noise.excess_kurtosis) if truth.sigma else {}
    rows, largest = np.arange(row_count(table)), stage.sized(int(table["b"].max())) if step == "b" else stage
    of_every_term = getattr(estimator, "plain", estimator) if step == "b" else estimator
    why = partial(cause, of_every_term, largest, repetitions)
    notes = cautions(name, table, None if chooses else step, settings.reps, why)
    if is_sampled(stage.test, estimator):  # not before: theory shares the points, and so their error
        table = table | with_points_error(whole, stage.test)
    if step == "b":
        shown, skipped = reported(settings, table["b"])
        rows, notes = rows[shown], notes + skipped
    tables = {"decomposition": taken(table, rows)}
    if len(places.listed):
        tables["pointwise"] = {
            key: grid[np.ix_(rows, places.listed)].ravel() for key, grid in whole.pointwise.items()
        }
    if len(places.drawn):
        tables["fits"] = _fits(whole, rows, stage.test.inputs[0, places.drawn])
    named = {key: {"estimator": np.full(row_count(each), name)} | each for key, each in tables.items()}
    return Studied(name, named, step, chooses, best, notes, scores)


def _joined(found: list[Decomposition]) -> Decomposition:
    if len(found) == 1:
        return found[0]
    reps = min(each.curves.shape[-1] for each in found)
    names = dict.fromkeys(name for each in found for name in each.pointwise)
    grids = {
        name: np.concatenate([each.pointwise.get(name, np.nan * each.pointwise["x"]) for each in found])
        for name in names
    }
    curves = np.concatenate([each.curves[..., :reps] for each in found])
    return Decomposition(stacked([each.averaged for each in found]), grids, curves)


def _fits(whole: Decomposition, rows: Array, x: Array) -> Table:
    """The first training sets' curves at the stiffest, the best and the most flexible of these rows."""
    totals = whole.averaged["total"][rows]
    best = rows[lowest(totals)] if np.isfinite(totals).any() else rows[0]
    steps = np.unique([rows[0], best, rows[-1]])
    curves = whole.curves[steps].mT
    step, rep, point = np.indices(curves.shape).reshape(3, -1)
    labels = {name: whole.averaged[name][steps][step] for name in _LABELS if name in whole.averaged}
    return labels | {"rep": rep + 1, "x": x[point], "predicted": curves.ravel()}


def _bests(found: list[Studied]) -> dict[str, float]:
    bests: dict[str, float] = {}
    for each in found:
        if not each.chooses:
            bests.setdefault(f"best_{each.step}", each.best)
            if each.step == "df":
                bests[f"best_df_{each.name}"] = each.best
    return bests


def _assumptions(repetitions: Repetitions) -> list[str]:
    if not repetitions.settings.data:
        return []
    notes = ["Assumed: the data's x, with the given truth and sigma. The data's y is not used."]
    if repetitions.placement.is_in_sample:
        notes.append(
            "Every error here is in-sample: it is taken at the training rows, with new noise. "
            "At new rows it can be many times as large. Hold some out with `test`."
        )
    return notes


def _scores(name: str, table: Table, step: str, reps: int, kurtosis: float) -> dict[str, float]:
    """How many standard errors each simulated value lies from what it should be."""
    found = {"test_mse against total": table["gap"] / table["gap_mcse"]}
    if "theory_total" in table:
        variance = Estimate(table["variance"], table["variance_mcse"])
        found["variance"] = agreement.ratio_score(
            variance, table["theory_variance"], np.sqrt((2 + kurtosis) / reps)
        )
        # The estimate of a small bias² is skewed like a χ², so its root is compared: it lies within the
        # mean's own error.
        size = np.sqrt(np.maximum(table["bias2"] + table["variance"] / reps, 0))
        found["bias2"] = (size - np.sqrt(table["theory_bias2"])) / np.sqrt(table["theory_variance"] / reps)
    return {
        f"{name} {what} at {step} = {at:g}": score
        for what, each in found.items()
        for at, score in zip(table[step], each)
    }
