"""How do training error and prediction error move as basis functions are added?"""

import math
from collections.abc import Mapping

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design, is_nested
from lsqlab.errors import LsqlabError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import TestPoints
from lsqlab.experiments import parts
from lsqlab.linalg.nested import NestedFits, nested_fits
from lsqlab.record import Record, View
from lsqlab.simulation.streams import random_folds
from lsqlab.simulation.truth import known_truth
from lsqlab.tables import stacked, taken

USUAL_FOLDS = 10
CRITERIA = ("loocv", "gcv", "kfold", "aic", "bic", "test_mse")


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    max_b, fold_count = parts.largest_size(settings, data), settings.folds or min(USUAL_FOLDS, data.n)
    if fold_count > data.n:
        raise LsqlabError(
            f"folds is {fold_count}, but there are only {data.n} points. Give {data.n} or fewer."
        )
    sizes, nested = np.arange(1, max_b + 1), is_nested(settings, data)
    shown, notes = parts.reported(settings, sizes)
    folds, truth = random_folds(settings.seed, data.n, fold_count), known_truth(settings, data)
    test = truth.test_points(data, max(512, 8 * max_b)) if truth else None
    families = [
        nested_fits(build_design(settings, data, int(group[-1])), data, group, folds)
        for group in ([sizes] if nested else sizes[:, None])
    ]
    table = {"b": sizes} | stacked([_criteria(fits, test) for fits in families])
    floor = 1e-26 * table["train_mse"][0]  # without noise, test errors below this are rounding
    best = {name: _best(table[name], floor * (name == "test_mse")) for name in CRITERIA if name in table}
    measured = np.concatenate([fits.measured_rss for fits in families])
    rounding = (
        1e-10 * measured[:-1] + 1e-12 * np.sqrt(measured[:-1] * measured[0]) + families[-1].fit.exact_below
    )
    rises = sizes[1:][np.diff(measured) > rounding]
    summary = {"n": data.n, "best_b": best["loocv"]} | {
        f"best_b_{name}": best[name] for name in list(best)[1:]
    }
    summary |= {"nested": nested, "train_mse_never_rose": not len(rises)}
    tables = {"sweep": taken(table, shown), "points": parts.observations(data)}
    if (grid := parts.curve_inputs(data)) is not None:
        curves = np.concatenate([fits.predict(grid) for fits in families])
        drawn = sorted({min(2, max_b), max_b, *([] if math.isnan(best["loocv"]) else [int(best["loocv"])])})
        truth_on_grid = parts.true_curve(settings, data, grid)
        tables["curve"] = stacked(
            [
                {"b": np.full(grid.size, b), "x": grid[0], "predicted": curves[b - 1]} | truth_on_grid
                for b in drawn
            ]
        )
    listed = sizes[shown].tolist()
    marks = {name: listed.index(b) for name, b in best.items() if b in listed}
    views = [
        View("Training error", "sweep", ["b", "residual_df", "train_mse"], _fall(table, rises, nested)),
        View(
            "Model selection (* marks each choice)",
            "sweep",
            ["b", "noise_variance", *best],
            _choices(table, best),
            marks=marks,
        ),
    ]
    if table["rank"][-1] < max_b:
        notes.append(
            f"The rank is only {table['rank'][-1]} at b = {max_b}: a term that adds no rank changes no fit."
        )
    config = {"max_b": max_b} | ({"folds": fold_count} if fold_count > 1 else {})
    return Record(summary, tables, views, notes, config)


def _criteria(fits: NestedFits, test: TestPoints | None) -> Table:
    scores = fits.scores
    table = {
        "rank": scores.df,
        "residual_df": scores.residual_df,
        "train_mse": scores.train_mse,
        "noise_variance": scores.noise_variance,
        "loocv": scores.loocv,
        "gcv": scores.gcv,
        "kfold": fits.kfold,
        "aic": scores.information(2.0),
        "bic": scores.information(math.log(scores.data.n)),
    }
    if test is not None:
        table["test_mse"] = (fits.predict(test.inputs) - test.truth) ** 2 @ test.weights + test.noise
    return table


def _best(values: Array, floor: float) -> float:
    """The smallest b whose value is the least, to rounding. An undefined value is never chosen."""
    defined = np.isfinite(values)
    if not defined.any():
        return math.nan
    least = values[defined].min()
    return int(np.argmax(values <= least + 1e-12 * abs(least) + floor)) + 1


def _fall(table: Table, rises: Array, nested: bool) -> str:
    first, last, max_b = table["train_mse"][0], table["train_mse"][-1], table["b"][-1]
    course = f"Training MSE went from {first:.4g} at b = 1 to {last:.4g} at b = {max_b}, and "
    course += f"rose at b = {rises[0]}" if len(rises) else "never rose"
    if not nested:
        return (
            f"{course}. A steady fall is not promised here: this family is not nested, as its functions "
            "move with b."
        )
    if len(rises):
        return f"{course}. It cannot in exact arithmetic, so this design is too ill-conditioned to trust."
    return f"{course}. Each model contains the one before it, so the fall says nothing about prediction."


def _choices(table: Table, best: dict[str, float]) -> str:
    if math.isnan(best["loocv"]):
        return "LOOCV is undefined at every b, so it chooses none."
    chosen, loocv = int(best["loocv"]), table["loocv"]
    sentence = f"LOOCV is least at b = {chosen}, where it is {loocv[chosen - 1]:.4g}"
    if chosen == len(loocv):
        sentence += "; that is the largest b tried"
    elif np.isfinite(loocv[-1]):
        sentence += f"; at b = {len(loocv)} it is {loocv[-1]:.4g}"
    if "test_mse" in best:
        return f"{sentence}. The true test error is least at b = {best['test_mse']}."
    agree = sum(b == chosen for b in best.values()) - 1
    return f"{sentence}. Of the other {len(best) - 1} criteria, {agree} make the same choice."
