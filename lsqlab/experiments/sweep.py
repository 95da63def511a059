"""How do training error and prediction error move as basis functions are added?"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import has_smooths
from lsqlab.errors import LsqlabError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.selection import folds_of
from lsqlab.experiments import parts
from lsqlab.experiments.points import observations
from lsqlab.experiments.sizes import reported
from lsqlab.experiments.sweep_models import Models, by_search, in_order
from lsqlab.experiments.sweep_views import Sweep
from lsqlab.linalg.folds import least, within_one_se
from lsqlab.machine.parallel import slices
from lsqlab.record import Record
from lsqlab.simulation.truth import known_truth
from lsqlab.tables import stacked, taken

CRITERIA = ("loocv", "gcv", "kfold", "aic", "bic", "test_mse")
_TEST_POINTS = 512  # at least; and enough for each of the largest model's wiggles
_TEST_POINTS_PER_TERM = 8
_TEST_NUMBERS_AT_ONCE = 2**22
_TEST_ROUNDING = 1e-26  # without noise, a test error below this share of y's variance is rounding


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    if settings.formula and has_smooths(settings.formula):
        raise LsqlabError(
            "sweep would fit the s() terms without their penalty. Write ns(x, df) for a regression spline, "
            "or use fit."
        )
    folds = folds_of(settings.folds, settings.seed, data.n)
    models = (in_order if settings.search == "nested" else by_search)(settings, data, folds)
    shown, notes = reported(settings, models.sizes)
    table = _criteria(models) | _test_error(settings, data, models) | models.described
    best = _choices(table, models)
    summary = _summary(data, models, table, best)
    sweep = Sweep(settings.search, data, models, table, shown, best)
    tables = {"sweep": taken(table, shown), "points": observations(data)} | sweep.tables()
    tables |= _curves(settings, data, models, shown, best.get(models.chooser))
    config = {"max_b": models.most} | ({"folds": len(folds)} if len(folds) > 1 else {})
    return Record(summary, tables, sweep.views(), [*notes, *sweep.notes(), *models.notes], config)


def _criteria(models: Models) -> Table:
    scores = models.scores
    return {
        "b": models.sizes,
        "rank": scores.df,
        "residual_df": scores.residual_df,
        "train_mse": scores.train_mse,
        "noise_variance": scores.noise_variance,
        "loocv": scores.loocv,
        "gcv": scores.gcv,
        "kfold": models.kfold,
        "aic": scores.information(2.0),
        "bic": scores.information(math.log(scores.data.n)),
        f"{models.chooser}_se": models.se,
    }


def _test_error(settings: Settings, data: Dataset, models: Models) -> Table:
    """On the held-out rows, or against the truth behind simulated data."""
    if (test := data.test) is not None:
        inputs, y, noise = test.inputs, test.y, 0.0
        weights = test.weighted(np.ones(test.n)) ** 2 / test.total_weight
    elif truth := known_truth(settings, data):
        points = truth.test_points(data, max(_TEST_POINTS, _TEST_POINTS_PER_TERM * models.most))
        inputs, y, weights, noise = points.inputs, points.truth, points.weights, points.noise
    else:
        return {}
    blocks = slices(len(y), _TEST_NUMBERS_AT_ONCE // models.most)
    errors = [(models.predict(inputs[:, rows]) - y[rows]) ** 2 @ weights[rows] for rows in blocks]
    return {"test_mse": np.sum(errors, axis=0) + noise}


def _choices(table: Table, models: Models) -> dict[str, int]:
    """The row that each rule chooses, if it is defined anywhere. A tie goes to the smaller model."""
    slack = {"test_mse": _TEST_ROUNDING * table["train_mse"][0]}
    rows = {name: int(least(table[name], slack.get(name, 0.0))) for name in CRITERIA if name in table}
    rows["one_se"] = int(within_one_se(table[models.chooser], models.se))
    return {name: row for name, row in rows.items() if row >= 0}


def _summary(data: Dataset, models: Models, table: Table, best: dict[str, int]) -> dict[str, Any]:
    def size(rule: str) -> float:
        return int(models.sizes[best[rule]]) if rule in best else math.nan

    rules = [name for name in CRITERIA[1:] if name in table]
    summary: dict[str, Any] = {"n": data.n, "best_b": size(models.chooser)}
    summary |= {f"best_b_{rule}": size(rule) for rule in (*rules, "one_se")}
    summary |= {"nested": models.nested, "train_mse_never_rose": not models.rises.any()}
    if models.chooser != "loocv":
        summary["best_b_criterion"] = models.chooser
    return summary if data.test is None else summary | {"test_n": data.test.n}


def _curves(
    settings: Settings, data: Dataset, models: Models, shown: Array, best: int | None
) -> dict[str, Table]:
    """`curve` has a stiff fit, the best and the largest. `curves` has those of `sizes`."""
    if (grid := parts.curve_inputs(data)) is None:
        return {}
    values, truth, last = models.predict(grid), parts.true_curve(settings, data, grid), len(shown) - 1

    def of_rows(rows: list[int]) -> Table:
        curves = [
            {"b": np.full(grid.size, models.sizes[row]), "x": grid[0], "predicted": values[row]}
            for row in rows
        ]
        return stacked([curve | truth for curve in curves])

    usual = {"curve": of_rows(sorted({min(1, last), last, last if best is None else best}))}
    return usual | {"curves": of_rows(np.flatnonzero(shown).tolist())} if settings.sizes else usual
