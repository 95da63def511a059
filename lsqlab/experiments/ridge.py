"""What does shrinking the coefficients buy, and how much is best?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.predictor import predictor_of
from lsqlab.estimators.ridge import Ridge, linear_path
from lsqlab.experiments import parts
from lsqlab.experiments.penalised import report
from lsqlab.experiments.points import points
from lsqlab.experiments.predictions import predictions
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.ridge import RidgePath
from lsqlab.linalg.search import Choice, choose
from lsqlab.linalg.smoother import Scores
from lsqlab.notes import Routine
from lsqlab.record import Record, View
from lsqlab.simulation.risk import exact_risk
from lsqlab.simulation.target import true_coefficients
from lsqlab.simulation.truth import Truth, known_truth
from lsqlab.tables import taken

_HUGGING = 1e6  # LOOCV over GCV, past which one point's 1 − h leaves it under seven digits


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    (ridge,) = estimators.values()
    assert isinstance(ridge, Ridge)
    design = build_design(settings, data)
    path = ridge.every_penalty(design, data)
    choice = choose(path, ridge.wanted)
    cut = 0 if settings.penalties else _unresolved(path, choice)
    choice = _without_first(choice, cut)
    fit = ridge.fit_at(path, choice.penalty)
    predictor, own = predictor_of(ridge, fit.model, data, settings.level), points(fit.smoother)
    summary, steps, path_view, notes = report(
        choice, fit.smoother, own.tables["points"], settings, ("least squares", "no fit")
    )
    found = [_coefficients(ridge, path, fit, steps["penalty"])]
    if truth := known_truth(settings, data):
        plain = 0.0 if path.reaches_least_squares else np.nan
        risk = _risk(path, truth, settings, np.r_[plain, choice.penalty, steps["penalty"]])
        steps |= taken(risk, slice(2, None))
        found.append(_trade(taken(risk, slice(2)), steps))
    rest = parts.joined(*found, predictions(predictor, data, settings, design=design), own._replace(views=[]))
    if not path.reaches_least_squares:
        notes.append(
            "Least squares would pass through every point, with terms that cancel to rounding. It is left "
            "undefined, and the path ends where its values are resolved."
        )
    elif path.df_range[1] < design.size:
        notes.append(
            f"The {design.size} terms have rank {path.df_range[1]}, so least squares has the least norm."
        )
    if cut and path.reaches_least_squares:
        notes.append(Routine("The path ends where its values are resolved."))
    views = [View("Ridge", None, ["n", "penalty", "df", "loocv", "gcv", "noise_variance"]), path_view]
    return Record(
        summary | dict(rest.summary),
        {"path": steps, **rest.tables},
        views + rest.views + [msgspec.structs.replace(view, extra=True) for view in own.views],
        notes + rest.notes,
        {"b": design.size},
        model=predictor,
    )


def _unresolved(path: RidgePath, choice: Choice) -> int:
    """How many of the scan's first λ, below the chosen one, leave some point only rounding for 1 − h."""
    shaky = (choice.scores.loocv > _HUGGING * choice.scores.gcv) & (choice.penalties < choice.penalty)
    shaky &= choice.penalties < path.core.resolved_from
    return int(np.flatnonzero(shaky).max(initial=-1)) + 1


def _without_first(choice: Choice, count: int) -> Choice:
    data, *sums = choice.scores
    kept: list[Any] = [None if each is None else each[count:] for each in sums]
    return choice._replace(penalties=choice.penalties[count:], scores=Scores(data, *kept))


def _coefficients(ridge: Ridge, path: RidgePath, fit: Fit, penalties: Array) -> parts.Part:
    design, found = path.directions.design, fit.model.coefficients()
    assert found is not None
    terms, plain = np.array(design.terms), path.directions.least_squares_coefficients
    table = {
        "term": terms,
        "estimate": found.estimate,
        "se": found.se,
        "ols_estimate": plain if path.reaches_least_squares else np.full(design.size, np.nan),
        "scale": np.where(np.arange(design.size) == design.constant, 0.0, path.directions.scales),
    }
    along_path = {
        "penalty": np.repeat(penalties, design.size),
        "term": np.tile(terms, len(penalties)),
        "estimate": path.coefficients(penalties).ravel(),
    }
    shrunk, whole = (np.linalg.norm(table[name] * table["scale"]) for name in ("estimate", "ols_estimate"))
    against = f", against {whole:.4g} for least squares" if np.isfinite(whole) else ""
    errors = "leave out" if ridge.intervals == "sampling" else "allow, on average, for"
    caption = (
        f"Times their scales, the estimates have length {shrunk:.4g}{against}. "
        f"The standard errors {errors} the bias that shrinking brings."
    )
    digits = {"estimate": parts.digits_for(design, fit.smoother.data, found.estimate)}
    view = View("Coefficients", "coefficients", list(table), caption, digits=digits)
    return parts.Part({"coefficients": table, "coefficient_path": along_path}, [view], [])


def _risk(path: RidgePath, truth: Truth, settings: Settings, penalties: Array) -> Table:
    data, design = path.directions.data, path.directions.design
    noiseless = least_squares(design, replace(data, y=truth.function(data.inputs)))
    test = truth.test_points(data, max(256, 4 * path.df_range[1]))
    linear = linear_path(path, noiseless.data.y, penalties, test.inputs)
    return exact_risk(linear, test, true_coefficients(settings, noiseless).values, truth.covariance(data))


def _trade(risk: Table, path: Table) -> parts.Part:
    """Least squares beside ridge at the λ in use."""
    best = int(np.argmin(path["test_mse"]))
    caption = (
        f"The best λ on the path, {path['penalty'][best]:.3g}, has test MSE {path['test_mse'][best]:.4g}."
    )
    bias2, variance = (np.diff(risk[name]).item() for name in ("bias2", "variance"))
    if np.isfinite(variance):
        change = f"the predictions' bias² by {bias2:+.3g} and their variance by {variance:+.3g}"
        caption = f"Ridge changes {change}. {caption}"
    columns = ["estimator", "bias2", "variance", "test_mse", "coefficient_bias2", "coefficient_variance"]
    table = {"estimator": np.array(["ols", "ridge"])} | risk
    return parts.Part({"risk": table}, [View("Exact error at this λ", "risk", columns, caption)], [])
